//! Data loss. An old column's values are kept if, at the end, all of them are still in that column
//! or all are in one column that the migration added.

use std::sync::Arc;

use crowfoot_schema::{Column, ColumnId, DataType, Dialect, Table, TableId, TypeFamily, TypeKind};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Kind;
use super::evidence::{Note, Test};
use super::model::{Content, Frame, Nulls, Origin, Rows, casts};
use super::walk::{Analyser, Place};

/// A statement that may have destroyed values of some old columns.
#[derive(Clone)]
pub struct Damage {
    place: Arc<Place>,
    table: TableId,
    column: Option<ColumnId>,
    origins: Vec<Origin>,
    /// Whether it touched a row.
    touched: Test,
    removes_rows: bool,
    message: String,
    safer: &'static str,
}

#[derive(Clone, Copy)]
pub enum Harm {
    Dropped,
    Converted,
    Overwritten,
}

/// A column that may hold an old column's values at the end.
type Home = (TableId, ColumnId);

impl Analyser<'_> {
    pub fn note_harm(&mut self, table: &Table, column: &Column, content: &Content, harm: Harm, touched: Test) {
        let subject = self.column_words(table, column);
        let (message, safer) = match harm {
            Harm::Dropped => (
                format!("dropping {subject} loses its values"),
                "Rename the column, or copy its values before you drop it.",
            ),
            Harm::Converted => (
                format!(
                    "changing {subject} to {} loses values that do not convert exactly",
                    column.data_type.abbreviated()
                ),
                "Choose a type that holds them, or convert into a new column and keep the old one.",
            ),
            Harm::Overwritten => (
                format!("overwriting {subject} loses its old values"),
                "Fill only the NULLs, or keep the old values in a new column.",
            ),
        };
        // While the old column is whole, nothing that happens to a copy matters.
        let is_at_risk = |origin: &Origin| *origin == (table.id, column.id) || !self.is_whole(*origin);
        let origins =
            content.sources.iter().copied().filter(is_at_risk).filter(|_| content.nulls != Nulls::All).collect();
        let place = self.place.clone();
        self.state.damages.push_back(Damage {
            place,
            table: table.id,
            column: Some(column.id),
            origins,
            touched,
            removes_rows: false,
            message,
            safer,
        });
    }

    /// Notes that these rows leave the table.
    pub fn note_removal(&mut self, table: &Table, gone: &Rows, message: String) {
        let test = self.any_row(&format!("rows of {}", table.name.short(self.dialect)), gone, Frame::PLAIN, None);
        self.note_deletion(table, gone, test, message);
    }

    pub fn note_deletion(&mut self, table: &Table, rows: &Rows, touched: Test, message: String) {
        let contents = rows.columns.values().sorted_by_key(|content| content.nulls != Nulls::None);
        let origins = contents.flat_map(|content| &content.sources).copied().unique();
        let origins = origins.filter(|origin| origin.0 == table.id || !self.is_whole(*origin)).collect();
        let (place, safer) = (
            self.place.clone(),
            "Copy the rows to another table first, or rename the table and drop it in a later release.",
        );
        self.state.damages.push_back(Damage {
            place,
            table: table.id,
            column: None,
            origins,
            touched,
            removes_rows: true,
            message,
            safer,
        });
    }

    fn is_whole(&self, origin: Origin) -> bool {
        let keeps = |(_, rows): &(usize, Rows)| rows.columns.values().any(|content| content.keeps.contains(&origin));
        self.schema().tables.get(origin.0).is_some_and(|it| it.column(origin.1).is_some())
            && self.state.rows.get(&origin.0).is_none_or(keeps)
    }

    pub fn judge_losses(&mut self) {
        let (mut kept, mut homes) = (FxHashSet::default(), FxHashMap::<Origin, Vec<Home>>::default());
        let tables = self.state.rows.keys().filter_map(|&id| self.table(id)).filter(|_| !self.state.damages.is_empty());
        for table in tables.sorted_by(|a, b| a.name.cmp(&b.name)) {
            let rows = self.own_rows(table.id);
            let root =
                self.table(self.schema().partition_root(table.id)).filter(|root| !self.before.tables.contains(root.id));
            for (column, content) in
                table.columns.iter().filter_map(|it| Some((it, rows.columns.get(&self.key(&it.name))?)))
            {
                let is_added = self.before.tables.get(table.id).is_none_or(|old| old.column(column.id).is_none());
                let is_home = |origin: &&Origin| is_added || **origin == (table.id, column.id);
                let home =
                    root.as_ref().and_then(|root| Some((root.id, root.column_named(&column.name, self.dialect)?.id)));
                kept.extend(content.keeps.iter().filter(is_home).copied());
                content
                    .sources
                    .iter()
                    .filter(is_home)
                    .for_each(|&origin| homes.entry(origin).or_default().push(home.unwrap_or((table.id, column.id))));
            }
        }
        let mut tests = FxHashMap::<Origin, Test>::default();
        for damage in std::mem::take(&mut self.state.damages) {
            let origins = damage
                .origins
                .iter()
                .copied()
                .filter(|it| !kept.contains(it) && !self.is_whole(*it) && !self.is_derived(*it));
            let origins = origins.collect_vec();
            let is_surely_lost = |origin: &Origin| {
                self.old_column(*origin).is_some_and(|(_, column)| !column.nullable)
                    && homes.get(origin).is_none_or(|homes| *homes == [*origin])
            };
            let test = if damage.removes_rows
                && origins.iter().any(is_surely_lost)
                && !self.state.inserted.contains(&damage.table)
            {
                damage.touched
            } else {
                let mut lost = |origin| {
                    tests
                        .entry(origin)
                        .or_insert_with(|| self.is_lost(origin, homes.get(&origin).map_or(&[], Vec::as_slice)))
                        .clone()
                };
                Test::All(vec![damage.touched, Test::Any(origins.into_iter().map(&mut lost).collect())])
            };
            if damage.place.order != self.place.order {
                self.move_to(damage.place);
            }
            let note = Note { column: damage.column, ..Note::new(Kind::DataLoss, damage.message).on(damage.table) };
            self.report(note.when(test).safer(damage.safer));
        }
    }

    fn old_column(&self, (table, column): Origin) -> Option<(&Arc<Table>, &Column)> {
        self.before.tables.get(table).and_then(|table| Some((table, table.column(column)?)))
    }

    /// A generated column that is not stored has no values of its own.
    fn is_derived(&self, origin: Origin) -> bool {
        self.old_column(origin).is_some_and(|(_, column)| column.generated.as_ref().is_some_and(|it| !it.stored))
    }

    fn is_lost(&mut self, origin: Origin, homes: &[Home]) -> Test {
        let Some((table, column)) = self.old_column(origin).map(|(table, column)| (table.clone(), column.clone()))
        else {
            return Test::Never;
        };
        let (old, name) = (self.stored_rows(&table, true), self.quoted(&column.name));
        let subject = format!("{}.{}", table.name.short(self.dialect), column.name);
        let mut tests = Vec::new();
        for (home, new) in homes
            .iter()
            .unique()
            .filter_map(|&(table, column)| Some((table, self.table(table)?.column(column)?.clone())))
            .collect_vec()
        {
            let rows = if self.table(home).is_some_and(|it| self.is_partitioned(&it)) {
                self.rows(home)
            } else {
                self.own_rows(home)
            };
            let (was, is) = self.comparable(&name, &column.data_type, &self.quoted(&new.name), &new.data_type);
            let signed = format!(
                "SELECT {was} AS v, 1 AS n FROM _old WHERE {name} IS NOT NULL UNION ALL SELECT {is}, -1 FROM _new"
            );
            let ranked = format!(
                "SELECT sum(n) OVER (PARTITION BY v) AS missing, row_number() OVER (PARTITION BY v) AS place FROM ({signed}) AS signed_values"
            );
            let sql = format!("SELECT 1 FROM ({ranked}) AS ranked WHERE place <= missing");
            let words = format!(
                "values of {subject} that are not in {}.{} afterwards",
                self.schema().short_name(home),
                new.name
            );
            tests.push(self.finds(&words, &sql, &[("_old", &old), ("_new", &rows)]));
        }
        if tests.is_empty() {
            let sql = self.selecting(Frame::PLAIN, "1", Some(&format!("{name} IS NOT NULL")));
            tests.push(self.finds_plainly(&format!("values in {subject}"), &sql, &[("_rows", &old)]));
        }
        Test::All(tests)
    }

    /// An old value and a new one in forms that are equal if the new one converts back to the old.
    fn comparable(&self, old: &str, old_type: &DataType, new: &str, new_type: &DataType) -> (String, String) {
        let old_type = casts::underlying(self.before, old_type);
        let both = |form: &dyn Fn(&str) -> String| (form(old), form(new));
        if self.dialect == Dialect::Sqlite {
            return both(&|value| format!("quote({})", self.converted(value, &old_type, false)));
        }
        if self.dialect != Dialect::Postgres {
            let is_scalar = !matches!(
                old_type.family(),
                TypeFamily::Text | TypeFamily::Binary | TypeFamily::Json | TypeFamily::Other
            );
            let is_text = |it: &DataType| it.family() == TypeFamily::Text;
            return both(&|value| match is_scalar {
                true => format!("CAST({} AS binary)", self.converted(value, &old_type, false)),
                false if is_text(&old_type) && is_text(new_type) => {
                    format!("CAST(CONVERT({value} USING utf8mb4) AS binary)")
                }
                false => format!("CAST({value} AS binary)"),
            });
        }
        let text = |value: &str| format!("CAST({value} AS text)");
        match self
            .before
            .user_type(&old_type)
            .map(|old| (&old.kind, self.schema().types.get(old.id).map(|new| &new.kind)))
        {
            Some((TypeKind::Enum(labels), Some(TypeKind::Enum(now)))) if !old_type.is_array() => {
                (self.relabelled(old, labels, now), text(new))
            }
            Some(_) => both(&text),
            None if old_type.family() == TypeFamily::Json => {
                both(&|value| text(&format!("CAST({} AS jsonb)", text(value))))
            }
            None if old_type == *new_type => both(&text),
            // With no way back, what the values read as must be the same.
            None if !casts::is_castable(self.schema(), new_type, &old_type) => both(&text),
            None => (text(old), text(&format!("CAST({new} AS {old_type})"))),
        }
    }
}
