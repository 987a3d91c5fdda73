//! What constraints ask of rows, each as a hazard with its probe.

use crowfoot_schema::*;
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::tokens::TokenKind;
use itertools::Itertools;

use super::evidence::{Note, Test};
use super::model::{Addition, Frame, Nulls, Origin as OldColumn, Rows, casts};
use super::walk::Analyser;

/// A key or a unique index.
pub struct Uniqueness {
    pub words: String,
    /// Columns or expressions, as SQL.
    pub parts: Vec<String>,
    pub predicate: Option<String>,
    pub columns: Vec<ColumnId>,
    pub is_deferrable: bool,
    nulls_not_distinct: bool,
    /// It holds no expression.
    is_plain: bool,
}

pub fn words_for(constraint: &Constraint) -> String {
    [constraint.kind.noun()].into_iter().chain(constraint.name.as_deref()).join(" ")
}

/// Joins the conditions that are there.
pub fn all_of<'a>(conditions: impl IntoIterator<Item = Option<&'a str>>) -> Option<String> {
    Some(conditions.into_iter().flatten().map(|it| format!("({it})")).join(" AND ")).filter(|it| !it.is_empty())
}

impl Analyser<'_> {
    pub fn forbids_null(&self, column: &Column) -> bool {
        !column.nullable || casts::domains(self.schema(), &column.data_type).iter().any(|domain| domain.not_null)
    }

    /// `among` picks the rows that are checked.
    pub fn require_not_null(&mut self, table: &Table, column: &Column, rows: &Rows, among: Option<&str>) {
        let (key, subject) = (self.key(&column.name), self.column_words(table, column));
        let is_proven =
            |it: OldColumn| self.before.tables.get(it.0).is_some_and(|old| self.is_checked_not_null(old, it.1));
        let Some(content) =
            rows.columns.get(&key).filter(|it| it.nulls != Nulls::None && !it.copy_of.is_some_and(is_proven))
        else {
            return;
        };
        let is_null = format!("{} IS NULL", self.quoted(&key));
        let condition = all_of([among, (content.nulls != Nulls::All).then_some(&is_null)]);
        let test = self.finds_plainly(
            &format!("rows where {subject} is NULL"),
            &self.selecting(Frame::PLAIN, "1", condition.as_deref()),
            &[("_rows", rows)],
        );
        let safer = match content.nulls {
            Nulls::All => "Give the column a default, or add it as nullable, fill it, and then make it NOT NULL.",
            _ => "Fill the NULLs first; a default does not fill the rows that exist.",
        };
        let message = format!("{subject} is NOT NULL, which fails on rows that have no value for it");
        self.report(Note::failure("23502", message).at(table.id, column.id).when(test).safer(safer));
    }

    /// Whether a valid check says that the column is not NULL.
    pub fn is_checked_not_null(&self, table: &Table, column: ColumnId) -> bool {
        let name = table.column(column).map(|it| self.key(&it.name));
        table.constraints.iter().filter(|it| !it.not_valid).any(|constraint| match &constraint.kind {
            ConstraintKind::Check(check) => {
                self.phrase(&check.expression).conjuncts().iter().any(|it| it.column_that("not null") == name)
            }
            _ => false,
        })
    }

    /// The old table of which these columns are plain copies, and those old columns.
    fn originals(&self, table: &Table, columns: &[ColumnId], rows: &Rows) -> Option<(&Table, Vec<ColumnId>)> {
        let origins = table.column_names(columns).into_iter().map(|name| rows.columns.get(&self.key(name))?.copy_of);
        let (tables, columns): (Vec<_>, Vec<_>) = origins.collect::<Option<Vec<_>>>()?.into_iter().unzip();
        Some((self.before.tables.get(tables.into_iter().all_equal_value().ok()?)?, columns))
    }

    pub fn require_check(&mut self, table: &Table, constraint: &Constraint, rows: &Rows, among: Option<&str>) {
        let (ConstraintKind::Check(check), false) = (&constraint.kind, constraint.options.contains_key("not enforced"))
        else {
            return;
        };
        let expression = self.phrase(&check.expression);
        let spelled =
            |it: Phrase| {
                it.bare()
                    .tokens()
                    .map(|it| {
                        if it.kind == TokenKind::String { it.text.into() } else { it.name().unwrap_or(it.text.into()) }
                    })
                    .collect_vec()
            };
        let held_before = self.originals(table, &check.columns, rows).is_some_and(|(old, columns)| {
            let is_same =
                |it: &Check| it.columns == columns && spelled(self.phrase(&it.expression)) == spelled(expression);
            old.constraints
                .iter()
                .any(|it| !it.not_valid && matches!(&it.kind, ConstraintKind::Check(it) if is_same(it)))
        });
        let nulls = |name: &str| rows.columns.get(&self.key(name)).map(|it| it.nulls);
        let is_filled = expression
            .conjuncts()
            .iter()
            .all(|it| it.column_that("not null").is_some_and(|it| nulls(&it) == Some(Nulls::None)));
        // A comparison with NULL is NULL, which passes.
        let is_unknown = !check.columns.is_empty()
            && table.column_names(&check.columns).into_iter().all(|name| nulls(name) == Some(Nulls::All))
            && !expression.has("is case coalesce ifnull num_nonnulls num_nulls isnull notnull concat");
        if held_before || is_filled || is_unknown {
            return;
        }
        let (words, subject) = (words_for(constraint), self.table_words(table));
        let broken = format!("NOT ({})", check.expression);
        let test = self.any_row(
            &format!("rows of {subject} that break {words}"),
            rows,
            Frame::of(table),
            all_of([among, Some(&broken)]).as_deref(),
        );
        let safer = match self.dialect {
            Dialect::Postgres if among.is_none() => {
                "Correct the rows first, or add the check as NOT VALID and validate it later."
            }
            _ => "Correct those rows first.",
        };
        self.report(
            Note::failure("23514", format!("{words} fails on rows of {subject} that break it"))
                .on(table.id)
                .when(test)
                .safer(safer),
        );
    }

    fn key_part(&self, table: &Table, column: ColumnId, prefix: Option<u32>, collation: Option<&str>) -> String {
        let Some(column) = table.column(column) else { return "NULL".into() };
        let name = self.quoted(&column.name);
        let value = prefix.map_or(name.clone(), |length| format!("left({name}, {length})"));
        let is_text = column.data_type.family() == TypeFamily::Text;
        let of_table = || {
            table
                .options
                .get("collate")
                .map(String::as_str)
                .filter(|_| is_text && !column.options.contains_key("charset"))
        };
        match (self.dialect, collation.or(column.collation.as_deref()).or_else(of_table)) {
            (Dialect::Postgres, _) if column.data_type.base() == "citext" => format!("lower(CAST({name} AS text))"),
            (Dialect::Sqlite, Some(collation)) => format!("{value} COLLATE {}", self.quoted(collation)),
            (Dialect::MySql | Dialect::MariaDb, Some(collation)) => {
                let charset = collation.split('_').next().unwrap_or_default();
                format!("CONVERT({value} USING {}) COLLATE {}", self.quoted(charset), self.quoted(collation))
            }
            _ => value,
        }
    }

    pub fn key_uniqueness(&self, table: &Table, constraint: &Constraint) -> Option<Uniqueness> {
        let key = constraint.key()?;
        let part = |&id: &ColumnId| {
            let prefix = key.prefixes.iter().find(|(own, _)| *own == id).map(|&(_, length)| length);
            let collation =
                table.column(id).and_then(|it| constraint.options.get(format!("collate {}", it.name).as_str()));
            self.key_part(table, id, prefix, collation.map(String::as_str))
        };
        Some(Uniqueness {
            words: if table.partition_of.is_some() { constraint.kind.noun().into() } else { words_for(constraint) },
            parts: key.columns.iter().map(part).collect(),
            predicate: None,
            columns: key.columns.clone(),
            is_deferrable: constraint.deferral != Deferral::NotDeferrable,
            nulls_not_distinct: key.nulls_not_distinct,
            is_plain: key.prefixes.is_empty(),
        })
    }

    /// What it would keep unique, if it were unique.
    pub fn index_uniqueness(&self, table: &Table, index: &Index) -> Uniqueness {
        let part = |part: &IndexPart| match &part.target {
            IndexTarget::Column(id) => self.key_part(table, *id, part.prefix, part.collation.as_deref()),
            IndexTarget::Expression(expression) => format!("({expression})"),
        };
        Uniqueness {
            words: format!("unique index {}", index.attached_to.as_ref().unwrap_or(&index.name)),
            parts: index.parts.iter().map(part).collect(),
            predicate: index.predicate.clone(),
            columns: index
                .parts
                .iter()
                .filter_map(IndexPart::column)
                .chain(index.expression_columns.iter().copied())
                .collect(),
            is_deferrable: false,
            nulls_not_distinct: index.nulls_not_distinct,
            is_plain: index.predicate.is_none()
                && index.parts.iter().all(|part| part.column().is_some() && part.prefix.is_none()),
        }
    }

    pub fn uniquenesses(&self, table: &Table) -> Vec<Uniqueness> {
        let keys = table.constraints.iter().filter_map(|constraint| self.key_uniqueness(table, constraint));
        keys.chain(table.indexes.iter().filter(|it| it.unique).map(|index| self.index_uniqueness(table, index)))
            .collect()
    }

    pub fn require_unique(&mut self, table: &Table, unique: &Uniqueness, rows: &Rows) {
        let contents = unique.parts.iter().filter_map(|part| self.content_of(self.phrase(part), rows)).collect_vec();
        let is_proven = !unique.nulls_not_distinct
            && (contents.iter().any(|it| it.is_distinct || it.nulls == Nulls::All)
                || self.originals(table, &unique.columns, rows).is_some_and(|(old, columns)| {
                    let is_same = |it: &Uniqueness| {
                        it.columns == columns && (&it.parts, &it.predicate) == (&unique.parts, &unique.predicate)
                    };
                    (contents.len() == unique.parts.len() && old.is_unique(&columns))
                        || self.uniquenesses(old).iter().any(is_same)
                }));
        if is_proven {
            return;
        }
        let filled = unique
            .parts
            .iter()
            .filter(|_| !unique.nulls_not_distinct)
            .map(|part| format!("{part} IS NOT NULL"))
            .collect_vec();
        let condition = all_of(filled.iter().map(|it| Some(it.as_str())).chain([unique.predicate.as_deref()]));
        let copies = format!("count(*) OVER (PARTITION BY {}) AS copies", unique.parts.join(", "));
        let sql = format!(
            "SELECT 1 FROM ({}) AS keyed WHERE copies > 1",
            self.selecting(Frame::of(table), &copies, condition.as_deref())
        );
        let what = format!(
            "rows of {} that share ({})",
            self.table_words(table),
            table.column_names(&unique.columns).join(", ")
        );
        let test = self.probe(&what, &sql, &[("_rows", rows)], !unique.is_plain);
        let note = Note::failure("23505", format!("{} fails on {what}", unique.words)).on(table.id).when(test);
        self.report(note.safer("Remove or merge the duplicates first."));
    }

    /// An index that is not unique fails only where its expressions do.
    pub fn require_indexable(&mut self, table: &Table, index: &Index, rows: &Rows) {
        let indexed = self.index_uniqueness(table, index);
        let expressions = indexed.parts.iter().chain(&indexed.predicate).filter(|it| !self.is_total(self.phrase(it)));
        let computed = expressions.map(|it| format!("length(CAST({it} AS text)) < 0")).join(" OR ");
        if !computed.is_empty() && self.dialect == Dialect::Postgres {
            let name = format!("rows on which index {} cannot be computed", index.name);
            let condition = format!("CASE WHEN {} THEN {computed} END", indexed.predicate.as_deref().unwrap_or("true"));
            let test = self.any_row(&name, rows, Frame::of(table), Some(&condition)).raising();
            self.report(Note::failure("22000", format!("the statement fails on {name}")).on(table.id).when(test));
        }
    }

    pub fn require_exclusion(&mut self, table: &Table, constraint: &Constraint, rows: &Rows) {
        let ConstraintKind::Exclusion(check) = &constraint.kind else { return };
        let definition = self.phrase(&check.expression);
        let elements = definition.groups().first().map(|list| list.split(",")).unwrap_or_default();
        let elements = elements.into_iter().filter_map(|element| element.cut("with")).collect_vec();
        let predicate = definition.cut("where").and_then(|(_, rest)| rest.groups().first().map(|it| it.text));
        let list = elements.iter().enumerate().map(|(at, (value, _))| format!(", {} AS v{at}", value.text)).join("");
        let clash = elements
            .iter()
            .enumerate()
            .map(|(at, (_, operator))| format!(" AND a.v{at} {} b.v{at}", operator.text))
            .join("");
        let numbered =
            self.extended(rows, Frame::PLAIN, vec![Addition::hidden("#number", "row_number() OVER ()".into())]);
        let values = self.selecting(Frame::of(table), &format!("\"#number\" AS n{list}"), predicate);
        let sql = format!(
            "SELECT 1 FROM ({values}) AS a WHERE EXISTS (SELECT 1 FROM ({values}) AS b WHERE a.n <> b.n{clash})"
        );
        let what = format!("rows of {} that conflict", self.table_words(table));
        let test = self.finds(&what, &sql, &[("_rows", &numbered)]);
        let note = Note::failure("23P01", format!("{} fails on {what}", words_for(constraint))).on(table.id).when(test);
        self.report(note.safer("Settle the conflicts first."));
    }

    /// The query for what the row `t` of `child` refers to among the rows named `_parents`.
    pub fn refers_to(&self, child: &Table, key: &ForeignKey, parent: &Table) -> String {
        let pairs = child.column_names(&key.columns).into_iter().zip(parent.column_names(&key.parent_columns));
        let mut equal = pairs.map(|(own, other)| format!("parent.{} = t.{}", self.quoted(other), self.quoted(own)));
        format!("SELECT 1 FROM _parents AS parent WHERE {}", equal.join(" AND "))
    }

    pub fn require_parents(&mut self, table: &Table, constraint: &Constraint, rows: &Rows, among: Option<&str>) {
        let ConstraintKind::ForeignKey(key) = &constraint.kind else { return };
        let names = table.column_names(&key.columns);
        let is_all_null = |name: &&str| rows.columns.get(&self.key(name)).is_some_and(|it| it.nulls == Nulls::All);
        let Some(parent) = self.table(key.parent).filter(|_| !rows.is_empty() && !names.iter().all(is_all_null)) else {
            return;
        };
        let parents = self.rows(parent.id);
        let held_before = self.originals(table, &key.columns, rows).is_some_and(|(old, columns)| {
            let is_kept = |old: &ForeignKey| {
                let now = parent
                    .column_names(&key.parent_columns)
                    .into_iter()
                    .map(|name| parents.columns.get(&self.key(name)));
                now.zip(&old.parent_columns)
                    .all(|(content, &id)| content.is_some_and(|it| it.keeps.contains(&(old.parent, id))))
            };
            old.foreign_keys().any(|(constraint, old)| !constraint.not_valid && old.columns == columns && is_kept(old))
        });
        let filled = names.iter().map(|name| format!("t.{} IS NOT NULL", self.quoted(name))).join(if key.match_full {
            " OR "
        } else {
            " AND "
        });
        let orphaned = format!("NOT EXISTS ({})", self.refers_to(table, key, &parent));
        let sql = self.selecting(Frame::PLAIN, "1", all_of([among, Some(&filled), Some(&orphaned)]).as_deref());
        let what = format!(
            "rows of {} whose ({}) is not in {}",
            self.table_words(table),
            names.join(", "),
            self.table_words(&parent)
        );
        let test = self.finds_plainly(&what, &sql, &[("_rows", rows), ("_parents", &parents)]).presumed_if(held_before);
        let safer = match self.dialect {
            Dialect::Postgres if among.is_none() => {
                "Delete or correct the orphans first, or add the key as NOT VALID and validate it later."
            }
            _ => "Delete or correct the orphans first.",
        };
        self.report(
            Note::failure("23503", format!("{} fails on {what}", words_for(constraint)))
                .on(table.id)
                .when(test)
                .safer(safer),
        );
    }

    /// Whether `condition` holds for each row that `among` picks.
    pub fn require_bound(
        &mut self,
        table: &Table,
        condition: Result<String, String>,
        rows: &Rows,
        among: Option<&str>,
        what: &str,
    ) {
        let test = match condition {
            _ if rows.is_empty() => Test::Never,
            Ok(inside) => {
                self.any_row(what, rows, Frame::PLAIN, all_of([among, Some(&format!("NOT ({inside})"))]).as_deref())
            }
            Err(reason) => Test::Untold(reason),
        };
        let note = Note::failure("23514", format!("the statement fails on {what}")).on(table.id).when(test);
        self.report(note.safer("Move those rows first, or change the bounds."));
    }

    /// Everything that the table asks of the rows that `among` picks, once these columns have new values.
    pub fn require_all(&mut self, table: &Table, changed: &[ColumnId], rows: &Rows, among: Option<&str>) {
        self.require_of_each(table, changed, rows, among);
        self.require_of_all(table, changed, rows);
    }

    /// What it asks of each row by itself.
    pub fn require_of_each(&mut self, table: &Table, changed: &[ColumnId], rows: &Rows, among: Option<&str>) {
        for column in table.columns.iter().filter(|it| changed.contains(&it.id)) {
            if self.forbids_null(column) {
                self.require_not_null(table, column, rows, among);
            }
        }
        // A check that is not valid applies to every row that is written, whichever column changes.
        for constraint in table
            .constraints
            .iter()
            .filter(|it| if it.not_valid { among.is_some() } else { meet(it.columns(), changed) })
        {
            self.require_check(table, constraint, rows, among);
        }
        for index in table.indexes.iter().filter(|it| !it.unique && meet(&it.expression_columns, changed)) {
            self.require_indexable(table, index, rows);
        }
    }

    /// What it asks of its rows together.
    pub fn require_of_all(&mut self, table: &Table, changed: &[ColumnId], rows: &Rows) {
        for unique in self.uniquenesses(table).iter().filter(|it| meet(&it.columns, changed)) {
            self.require_unique(table, unique, rows);
        }
        for constraint in table.constraints.iter().filter(|it| meet(it.columns(), changed)) {
            self.require_exclusion(table, constraint, rows);
        }
    }
}

pub fn meet(left: &[ColumnId], right: &[ColumnId]) -> bool {
    left.iter().any(|column| right.contains(column))
}
