//! InnoDB's online DDL: which algorithm MySQL 8 and MariaDB 10.4 or later choose for a change.

use crowfoot_schema::*;
use crowfoot_sql::phrase::is_among;
use crowfoot_sql::statement::*;

use super::{Toll, Work};
use crate::impact::evidence::Note;
use crate::impact::model::casts;
use crate::impact::model::charsets::{character_set, is_inno_db, widest_character};
use crate::impact::walk::Analyser;

const ONLINE_TOOL: &str = "Use an online schema change tool, such as gh-ost or pt-online-schema-change.";

/// From the cheapest to the dearest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Algorithm {
    Instant,
    /// In place, without rebuilding the table.
    NoCopy,
    Rebuild,
    Copy,
}

/// An algorithm, and whether it keeps writers out although it works in place.
type Way = (Algorithm, bool);

impl Analyser<'_> {
    pub(super) fn mysql_tolls(&mut self, statement: &Statement) -> Vec<Toll> {
        let (name, ways) = match statement {
            Statement::AlterTable(alter) => {
                let actions = self
                    .table_named(&alter.table)
                    .into_iter()
                    .flat_map(|table| alter.actions.iter().map(move |it| (table.clone(), it)));
                (&alter.table, actions.map(|(table, action)| self.way_of(&table, alter, action)).collect())
            }
            Statement::CreateIndex(create) => {
                (&create.table, Vec::from_iter(self.table_named(&create.table).map(|it| index_way(&it, &create.index))))
            }
            Statement::Maintain(work) => {
                let tables = work.targets.iter().filter_map(|name| self.table_named(name));
                return tables.map(|table| toll_of(&table, (Algorithm::Rebuild, has_full_text(&table)))).collect();
            }
            _ => return Vec::new(),
        };
        let Some(table) = self.table_named(name) else { return Vec::new() };
        let (algorithm, closes) =
            ways.into_iter().fold((Algorithm::Instant, false), |sum, way| (sum.0.max(way.0), sum.1 || way.1));
        let only_renames = matches!(statement, Statement::AlterTable(alter) if matches!(alter.actions[..], [TableAction::RenameTo(_)]));
        let algorithm =
            if (is_inno_db(&table) && !self.ignores_errors()) || only_renames { algorithm } else { Algorithm::Copy };
        let closes =
            closes || algorithm == Algorithm::Copy || (algorithm == Algorithm::Rebuild && has_full_text(&table));
        let asks = |option: &str, value: &str| {
            [format!("{option} = {value}"), format!("{option} {value}")]
                .iter()
                .any(|it| self.statement_text().has_run(it))
        };
        let most = [("instant", Algorithm::Instant), ("nocopy", Algorithm::NoCopy), ("inplace", Algorithm::Rebuild)]
            .into_iter()
            .find(|(word, _)| asks("algorithm", word));
        let way = (
            if asks("algorithm", "copy") { Algorithm::Copy } else { algorithm },
            closes || asks("algorithm", "copy") || asks("lock", "shared|exclusive"),
        );
        let refused = match most {
            Some((word, most)) if algorithm > most => Some(format!("ALGORITHM={}", word.to_uppercase())),
            _ => (way.1 && asks("lock", "none")).then(|| "LOCK=NONE".to_owned()),
        };
        if let Some(clause) = refused {
            let note = Note::failure(
                "",
                format!("{} cannot make this change to {} with {clause}", self.dialect, self.table_words(&table)),
            );
            self.report(note.on(table.id).safer(ONLINE_TOOL));
        }
        vec![toll_of(&table, way)]
    }

    fn way_of(&self, table: &Table, alter: &AlterTable, action: &TableAction) -> Way {
        use Algorithm::*;
        let is_maria = self.dialect == Dialect::MariaDb;
        let has = |is_it: fn(&TableAction) -> bool| alter.actions.iter().any(is_it);
        // Columns come and go in an instant only where nothing else is built.
        let builds_index = has(|it| matches!(it, TableAction::AddIndex(_) | TableAction::AddConstraint(_)));
        let is_compressed = table.options.get("row_format").is_some_and(|it| it.eq_ignore_ascii_case("compressed"));
        let reshaped = if has_full_text(table) || is_compressed || builds_index { Rebuild } else { Instant };
        let algorithm = match action {
            TableAction::AddColumn { definition: ColumnDefinition { column, constraints, .. }, .. } => {
                let is_computed = column
                    .default
                    .as_deref()
                    .is_some_and(|it| self.phrase(it).called().any(|name| !is_among(&name, "now current_timestamp")));
                let own = match &column.generated {
                    Some(generated) => {
                        if generated.stored {
                            Copy
                        } else {
                            Instant
                        }
                    }
                    None if column.identity.is_some() => return (Rebuild, true),
                    None if is_computed => Copy,
                    None if !constraints.is_empty() => Rebuild,
                    None => reshaped,
                };
                let is_own_check = |it: &&ConstraintDefinition| is_maria && matches!(it.rule, Rule::Check(_));
                let others = constraints.iter().filter(|it| !is_own_check(it)).map(|it| self.constraint_algorithm(it));
                others.fold(
                    if constraints.iter().all(|it| is_own_check(&it)) && own == Rebuild { reshaped } else { own },
                    Ord::max,
                )
            }
            TableAction::DropColumn { name, .. } => {
                let id = table.column_named(name, self.dialect).map(|it| it.id);
                let is_indexed = table
                    .indexes
                    .iter()
                    .flat_map(Index::columns)
                    .chain(
                        table.constraints.iter().filter(|it| it.key().is_some()).flat_map(|it| it.columns().to_vec()),
                    )
                    .any(|it| Some(it) == id);
                match is_indexed {
                    _ if id.is_some_and(|id| table.primary_key().contains(&id)) => Copy,
                    true => reshaped.max(if is_maria { NoCopy } else { Rebuild }),
                    false => reshaped,
                }
            }
            TableAction::RedefineColumn { name, definition, .. } => {
                let own = table
                    .column_named(name, self.dialect)
                    .map_or(Instant, |old| self.redefinition_algorithm(table, old, &definition.column));
                let moved = if definition.position.is_none() {
                    Instant
                } else if is_maria {
                    reshaped
                } else {
                    Rebuild
                };
                definition.constraints.iter().map(|it| self.constraint_algorithm(it)).fold(own.max(moved), Ord::max)
            }
            TableAction::AddConstraint(constraint) => self.constraint_algorithm(constraint),
            TableAction::AddIndex(index) => return index_way(table, index),
            TableAction::DropPrimaryKey
                if has(|it| {
                    matches!(it, TableAction::AddConstraint(ConstraintDefinition { rule: Rule::PrimaryKey(_), .. }))
                }) =>
            {
                Rebuild
            }
            TableAction::DropPrimaryKey | TableAction::SetPartitioning(_) => Copy,
            TableAction::DropIndex { .. } => NoCopy,
            TableAction::SetOptions(options) => match options.get("engine") {
                _ if options.contains_key("converted") => Copy,
                Some(engine) if !engine.eq_ignore_ascii_case("innodb") => Copy,
                _ if options.keys().any(|it| is_among(it, "engine row_format key_block_size")) => Rebuild,
                _ => Instant,
            },
            TableAction::Skipped(words) if words == "FORCE" => Rebuild,
            TableAction::Skipped(words) if words == "ORDER BY" => Copy,
            _ => Instant,
        };
        (algorithm, false)
    }

    fn constraint_algorithm(&self, constraint: &ConstraintDefinition) -> Algorithm {
        match constraint.rule {
            Rule::PrimaryKey(_) => Algorithm::Rebuild,
            Rule::ForeignKey(_) if self.enforces_keys() => Algorithm::Copy,
            Rule::Check(_) if !constraint.options.contains_key("not enforced") => Algorithm::Copy,
            _ => Algorithm::NoCopy,
        }
    }

    fn redefinition_algorithm(&self, table: &Table, old: &Column, new: &Column) -> Algorithm {
        let (from, to) = (&old.data_type, &new.data_type);
        let [charset, new_charset] = [old, new].map(|it| character_set(table, it).unwrap_or("utf8mb4"));
        let width = widest_character(charset);
        let bytes =
            |it: &DataType| it.sizes().first().map(|length| length * if it.base() == "varbinary" { 1 } else { width });
        // A value's length takes one byte up to 255, and two beyond. MariaDB tells the two apart below 128.
        let keeps_length_bytes = |(old, new): (i64, i64)| {
            old <= new && (new <= 255 || old > 255 || (self.dialect == Dialect::MariaDb && old < 128))
        };
        let labels = casts::listed_labels(from, self.dialect).zip(casts::listed_labels(to, self.dialect));
        let is_extended = from.base() == to.base()
            && match labels {
                Some((old, new)) => new.starts_with(&old),
                None => {
                    from.family() == TypeFamily::Integer
                        || (is_among(&from.base(), "varchar varbinary")
                            && bytes(from).zip(bytes(to)).is_some_and(keeps_length_bytes))
                }
            };
        let is_recoded = charset != new_charset && to.family() == TypeFamily::Text;
        let is_nullable = new.nullable && !table.primary_key().contains(&old.id);
        if (from != to && !is_extended)
            || is_recoded
            || old.generated != new.generated
            || (old.identity.is_none() && new.identity.is_some())
        {
            Algorithm::Copy
        } else if old.nullable != is_nullable {
            Algorithm::Rebuild
        } else if from != to && self.dialect == Dialect::MySql {
            Algorithm::NoCopy
        } else {
            Algorithm::Instant
        }
    }
}

fn has_full_text(table: &Table) -> bool {
    table.indexes.iter().any(|index| index.method.as_deref() == Some("fulltext"))
}

fn index_way(table: &Table, index: &IndexDefinition) -> Way {
    match index.method.as_deref() {
        Some("fulltext") if !has_full_text(table) => (Algorithm::Rebuild, true),
        method => (Algorithm::NoCopy, matches!(method, Some("fulltext" | "spatial"))),
    }
}

fn toll_of(table: &Table, (algorithm, closes): Way) -> Toll {
    let work = match algorithm {
        Algorithm::Instant => Work::None,
        Algorithm::NoCopy => Work::Scan,
        Algorithm::Rebuild | Algorithm::Copy => Work::Rewrite,
    };
    let lock = if closes { LockMode::Share } else { LockMode::ShareUpdateExclusive };
    Toll { work, safer: Some(ONLINE_TOOL), ..Toll::lock(table.id, lock) }
}
