//! Statements that change rows, with the cascades and triggers that they set off.

mod cascade;
mod conflicts;
mod insert;
mod triggers;
mod update;

use std::sync::Arc;

use crowfoot_schema::{Dialect, QualifiedName, Table};
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::statement::{ChangeRows, LockMode, RowChange};
use indexmap::IndexSet;
use itertools::Itertools;

use self::triggers::Event;
use super::evidence::{Note, Test};
use super::model::{Addition, Frame, Rows};
use super::walk::Analyser;

/// How deep cascades and triggers are followed, and how many of them for one statement.
const MOST_LEVELS: usize = 8;
const MOST_CONSEQUENCES: usize = 300;

/// The rows that an `UPDATE` or a `DELETE` touches.
#[derive(Clone, Copy, Default)]
struct Selection<'a> {
    /// The other tables.
    from: Option<&'a str>,
    filter: Option<&'a str>,
}

impl Selection<'_> {
    fn condition(self) -> Option<String> {
        match self.from {
            Some(_) => Some(format!("EXISTS (SELECT 1 {})", self.clauses())),
            None => self.filter.map(|filter| format!("({filter})")),
        }
    }

    fn clauses(self) -> String {
        [("FROM", self.from), ("WHERE", self.filter)]
            .into_iter()
            .filter_map(|(word, text)| Some(format!("{word} {}", text?)))
            .join(" ")
    }
}

impl Analyser<'_> {
    pub fn change_rows(&mut self, change: &ChangeRows) {
        let Some(table) = self.table_named(&change.table) else {
            return self.not_analysed(&format!("it writes through {}, which is no table", change.table), Test::Always);
        };
        if let (RowChange::Insert { columns, .. }, Dialect::Sqlite) = (&change.change, self.dialect) {
            let names = |wanted: &str| {
                columns.iter().any(|it| self.dialect.same_name(it, wanted))
                    && table.column_named(wanted, self.dialect).is_none()
            };
            // A full-text table takes commands through a hidden column of its own name.
            if names(&table.name.name) && table.options.contains_key("using") {
                return self.note_write(&table);
            } else if names("rowid") {
                return self.not_analysed(&format!("it sets the rowid of {}", self.table_words(&table)), Test::Always);
            }
        }
        let frame = Frame {
            alias: change.alias.as_ref().unwrap_or(&table.name.name),
            with: change.with.as_deref().unwrap_or_default(),
        };
        let is_only = self.statement_text().has_run("update|from only");
        let members =
            self.interpreter.family(table.id, !is_only).into_iter().filter_map(|id| self.table(id)).collect_vec();
        if self.depth == 0 {
            let place = self.place.clone();
            self.check_calls(&place.text, Test::Always);
            self.check_foreign_calls(self.phrase(&place.text));
        }
        self.check_change(&table, frame, &change.change);
        match &change.change {
            RowChange::Insert { columns, source, on_conflict } => {
                self.insert(&table, frame, columns, source, on_conflict.as_deref())
            }
            RowChange::Update { assignments, from, filter } => {
                let selection = Selection { from: from.as_deref(), filter: filter.as_deref() };
                members.iter().for_each(|member| self.update(member, frame, assignments, selection));
            }
            RowChange::Delete { using, filter } => {
                let selection = Selection { from: using.as_deref(), filter: filter.as_deref() };
                members.iter().for_each(|member| self.delete(member, frame, selection, None));
            }
            RowChange::Other => {
                self.note_write(&table);
                self.not_analysed(
                    &format!("it changes rows of {} in a way that is not followed", self.table_words(&table)),
                    Test::Always,
                );
            }
        }
    }

    fn note_write(&mut self, table: &Table) {
        self.written.insert(table.id);
        self.lock(table.id, if self.dialect == Dialect::Sqlite { LockMode::Exclusive } else { LockMode::RowExclusive });
    }

    /// Whether the selection picks a row. Also notes that picking them may fail.
    fn touches(&mut self, table: &Table, rows: &Rows, frame: Frame, selection: Selection, verb: &str) -> Test {
        self.note_write(table);
        self.scan(table.id);
        let (subject, condition) = (self.table_words(table), selection.condition());
        let touched = self.any_row(&format!("rows of {subject} that are {verb}"), rows, frame, condition.as_deref());
        if let Some(condition) = condition.filter(|_| self.dialect == Dialect::Postgres) {
            let test = touched.raising().presumed_if(self.is_total(self.phrase(&condition)));
            self.report(
                Note::failure("22000", format!("the condition cannot be computed for some rows of {subject}"))
                    .on(table.id)
                    .when(test),
            );
        }
        touched
    }

    /// `cause` is the foreign key that the deletion comes through.
    fn delete(&mut self, table: &Arc<Table>, frame: Frame, selection: Selection, cause: Option<&str>) {
        let rows = self.own_rows(table.id);
        let touched = self.touches(table, &rows, frame, selection, "deleted");
        if rows.is_empty() {
            return;
        }
        let message = match cause {
            Some(key) => format!("{key} cascades, which deletes rows of {}", self.table_words(table)),
            None => format!("deleting from {} loses those rows", self.table_words(table)),
        };
        self.note_deletion(table, &rows, touched.clone(), message);
        let marked =
            self.extended(&rows, frame, vec![Addition::hit_where(selection.condition().as_deref().unwrap_or("1 = 1"))]);
        let mut left = match selection.condition() {
            Some(_) => self.filtered(&marked, Frame::PLAIN, &self.is_hit(false), &[]),
            None => self.no_rows(table),
        };
        let tests = selection
            .filter
            .filter(|_| selection.from.is_none())
            .map(|it| self.phrase(it).bare().split("or"))
            .unwrap_or_default();
        for name in tests.iter().filter_map(|test| test.column_that("null")) {
            if let Some((content, old)) = left.columns.get_mut(&name).zip(rows.columns.get(&name)) {
                content.nulls = super::model::Nulls::None;
                content.keeps = if tests.len() == 1 { old.keeps.clone() } else { Vec::new() };
            }
        }
        let marked = self.fire_before(table, Event::Delete, marked, &touched, &mut Vec::new());
        self.set_rows(table.id, left);
        self.follow_references(table, &marked, None, &touched);
        self.fire(table, Event::Delete, &marked, &[], &touched);
    }

    /// With foreign keys on, SQLite deletes a table's rows before it drops the table.
    pub fn delete_for_drop(&mut self, table: &Arc<Table>) {
        let rows = self.own_rows(table.id);
        let touched = self.any_row(&format!("rows of {}", self.table_words(table)), &rows, Frame::PLAIN, None);
        let marked = self.extended(&rows, Frame::PLAIN, vec![Addition::hit_where("1 = 1")]);
        self.set_rows(table.id, self.no_rows(table));
        self.follow_references(table, &marked, None, &touched);
        self.set_rows(table.id, rows);
    }

    pub fn truncate(&mut self, names: &[QualifiedName], cascade: bool) {
        let is_only = self.statement_text().has("only");
        let named = names.iter().filter_map(|name| self.interpreter.find_relation(name));
        let mut doomed: IndexSet<_> = named.flat_map(|id| self.interpreter.family(id, !is_only)).collect();
        let (mut next, checks_keys) = (0, self.dialect == Dialect::Postgres || self.enforces_keys());
        while let Some(&id) = doomed.get_index(next).filter(|_| checks_keys) {
            next += 1;
            for (child, _) in self.interpreter.keys_to(id).into_iter().filter(|(_, key)| !key.is_virtual()) {
                if !cascade && !doomed.contains(&child) {
                    let [child, parent] = [child, id].map(|id| self.schema().short_name(id));
                    let note =
                        Note::failure("0A000", format!("{parent} cannot be truncated, because {child} refers to it"))
                            .on(id);
                    return self.report(note.safer("Truncate both tables together, or use DELETE."));
                }
                doomed.extend(self.interpreter.family(child, true));
            }
        }
        for table in doomed.into_iter().filter_map(|id| self.table(id)).collect_vec() {
            if self.statement_text().has("restart") {
                self.restart_numbers(table.id);
            }
            self.written.insert(table.id);
            self.lock(table.id, LockMode::AccessExclusive);
            self.note_removal(
                &table,
                &self.own_rows(table.id),
                format!("truncating {} loses its rows", self.table_words(&table)),
            );
            self.set_rows(table.id, self.no_rows(&table));
            self.fire(&table, Event::Truncate, &self.no_rows(&table), &[], &Test::Always);
        }
    }

    /// Follows something that a change sets off, unless there has been too much of that.
    fn consequently(&mut self, what: &str, happens: &Test, follow: impl FnOnce(&mut Self)) {
        self.consequences += 1;
        if self.depth >= MOST_LEVELS || self.consequences > MOST_CONSEQUENCES {
            return self.not_analysed(&format!("{what} goes further than is followed"), happens.clone());
        }
        self.depth += 1;
        follow(self);
        self.depth -= 1;
    }

    /// Reports the faults that need no rows: unknown columns, and values of the wrong type.
    fn check_change(&mut self, table: &Table, frame: Frame, change: &RowChange) {
        let (names, values, selection) = match change {
            RowChange::Update { assignments, from, filter } => {
                let (names, values) = assignments.iter().map(|(name, value)| (name, value.as_str())).unzip();
                (names, values, Selection { from: from.as_deref(), filter: filter.as_deref() })
            }
            RowChange::Delete { using, filter } => {
                (Vec::new(), Vec::new(), Selection { from: using.as_deref(), filter: filter.as_deref() })
            }
            RowChange::Insert { columns, source, .. } => {
                if self.depth == 0 {
                    self.check_names(&format!("{} {source}", frame.with));
                }
                (columns.iter().collect(), Vec::new(), Selection::default())
            }
            RowChange::Other => return,
        };
        let rows = self.own_rows(table.id);
        for (at, name) in names.into_iter().enumerate() {
            match (table.column_named(name, self.dialect), values.get(at).map(|value| self.phrase(value))) {
                (None, _) if name == "rowid" || self.has_lost_track => {}
                (None, _) => self.report(
                    Note::failure("42703", format!("{} has no column \"{name}\"", self.table_words(table)))
                        .on(table.id),
                ),
                (Some(column), Some(value)) if !self.is_of_another_table(value, frame) => {
                    self.check_value(table, column, value, &rows)
                }
                (Some(_), _) => {}
            }
        }
        if let Some(filter) = selection.filter.filter(|_| selection.from.is_none()) {
            self.check_comparisons(table, self.phrase(filter));
        }
        if self.depth == 0 {
            let list =
                values.into_iter().filter(|it| !Phrase::new(it, self.dialect).is("default")).chain(["1"]).join(", ");
            let from = [format!(
                "{} AS {}",
                crowfoot_sql::quote::qualified(&table.name, self.dialect),
                self.quoted(frame.alias)
            )];
            let from = from.iter().map(String::as_str).chain(selection.from).join(", ");
            self.check_names(&format!(
                "{} SELECT {list} {}",
                frame.with,
                Selection { from: Some(&from), ..selection }.clauses()
            ));
        }
    }

    pub fn check_names(&mut self, query: &str) {
        // What a change of rows inside `WITH` brings into sight is not followed.
        if self.phrase(query).has_run("( insert|update|delete") {
            return;
        }
        if let (Err(refusal), false) = (self.interpreter.expect_readable(query), self.has_lost_track) {
            self.report(Note::failure(refusal.kind.sqlstate(), refusal.message));
        }
    }
}
