//! What a change of the schema does to the rows, and asks of them. It goes by the difference that the
//! statement made, so each dialect's many ways of saying one thing have one path.

mod columns;
mod constraints;
mod types;

use crowfoot_schema::*;
use crowfoot_sql::statement::{ObjectName, Statement, TableAction, TypeAction};
use itertools::Itertools;

use super::evidence::{Note, Test};
use super::model::Frame;
use super::walk::Analyser;

impl Analyser<'_> {
    /// What must be done while the schema is still the old one.
    pub fn before_change(&mut self, statement: &Statement) {
        let Statement::Drop(drop) = statement else { return };
        for object in &drop.objects {
            if let (ObjectName::Table(name), Dialect::Sqlite) = (object, self.dialect)
                && let Some(table) = self.table_named(name)
            {
                self.delete_for_drop(&table);
            }
        }
    }

    pub fn reshape(&mut self, old: &Schema, statement: &Statement) {
        if self.ignores_errors() {
            self.not_analysed("IGNORE deletes the rows that break a new key", Test::Always);
        }
        for change in old.types.changes(&self.schema().types) {
            change.both().into_iter().for_each(|(old, new)| self.follow_type(old, new, statement));
        }
        let mut changes = old.tables.changes(&self.schema().tables);
        // USING may change every value and leave the definition as it was.
        if let (Statement::AlterTable(alter), true) =
            (statement, changes.is_empty() && self.statement_text().has("using"))
        {
            let family = self.table_named(&alter.table).into_iter().flat_map(|it| self.interpreter.family(it.id, true));
            changes.extend(family.map(|id| Change { before: self.table(id), after: self.table(id) }));
        }
        let changes = changes.into_iter();
        let changes = changes.sorted_by_key(|change| change.latest().map(|table| table.name.clone())).collect_vec();
        let mut changed_columns = Vec::new();
        for change in &changes {
            match (&change.before, &change.after) {
                (Some(before), Some(after)) => changed_columns.push(self.follow_columns(before, after, statement)),
                (None, Some(table)) => self.set_rows(table.id, self.no_rows(table)),
                (Some(table), None) => {
                    self.note_removal(
                        table,
                        &self.own_rows(table.id),
                        format!("dropping {} loses its rows", table.name.short(self.dialect)),
                    );
                    self.state.rows.remove(&table.id);
                }
                (None, None) => {}
            }
        }
        // Keys read other tables, so they come after every table's columns.
        for ((before, after), changed) in changes.iter().filter_map(Change::both).zip(changed_columns) {
            self.follow_constraints(before, after, &changed);
        }
        for change in &changes {
            let was_partition = change.before.as_ref().is_some_and(|table| table.partition_of.is_some());
            change.after.iter().filter(|_| !was_partition).for_each(|table| self.follow_attachment(table));
        }
        self.follow_restarts(statement);
        self.follow_statement(statement);
    }

    fn follow_statement(&mut self, statement: &Statement) {
        match statement {
            Statement::CreateTable(create) => {
                let query = create.query.as_ref().filter(|query| query.with_data);
                if let Some((table, query)) = self
                    .table_named(&create.name)
                    .zip(query)
                    .filter(|(table, _)| !self.before.tables.contains(table.id))
                {
                    self.insert(&table, Frame::of(&table), &[], &query.query, None);
                }
            }
            Statement::CreateIndex(create) if create.index.unique => {
                let view = self.interpreter.find_relation(&create.table).filter(|&id| self.schema().views.contains(id));
                if let Some(view) = view.and_then(|id| self.interpreter.table(id).ok())
                    && let Some(index) = view.indexes.last()
                {
                    self.require_unique(&view, &self.index_uniqueness(&view, index), &self.rows(view.id));
                }
            }
            Statement::AlterType { name, action: TypeAction::ValidateCheck(wanted) } => {
                let Some(domain) = self.interpreter.find_type(name).and_then(|id| self.schema().types.get(id).cloned())
                else {
                    return;
                };
                let TypeKind::Domain(Domain { checks, .. }) = &domain.kind else { return };
                let checks = checks.iter().filter(|check| check.name == *wanted);
                for (check, (table, column)) in checks.cartesian_product(self.columns_of_type(&domain)) {
                    self.require_domain_check(&table, &column, check, &self.own_rows(table.id));
                }
            }
            Statement::CreateView(create) if create.materialized && !self.statement_text().has_run("no data") => {
                self.fill_view(&create.name)
            }
            Statement::AlterTable(alter) => {
                let moves_rows = |action: &TableAction| {
                    matches!(action, TableAction::Skipped(words) if ["TRUNCATE", "EXCHANGE", "DISCARD", "IMPORT"].iter().any(|it| words.starts_with(it)))
                        || matches!(action, TableAction::ChangePartitions(change) if !change.removed.is_empty())
                        || matches!(action, TableAction::SetPartitioning(Some(_)))
                };
                if alter.actions.iter().any(moves_rows) && self.dialect.is_mysql_family() {
                    self.not_analysed("which rows a partition holds is not followed", Test::Always);
                }
            }
            _ => {}
        }
    }

    /// A materialized view runs its query, and its rows must suit its indexes.
    pub fn fill_view(&mut self, name: &QualifiedName) {
        let Some(view) = self.interpreter.find_relation(name).and_then(|id| self.interpreter.table(id).ok()) else {
            return;
        };
        self.refreshed.insert(view.id);
        let (rows, what) = (self.rows(view.id), format!("rows of {name} that cannot be computed"));
        let computed =
            rows.columns.keys().map(|name| format!("length(CAST({} AS text)) < 0", self.quoted(name))).join(" OR ");
        let is_sound = self.schema().views.get(view.id).is_some_and(|it| !self.phrase(&it.query).has(":: cast / %"));
        let test = self.any_row(&what, &rows, Frame::PLAIN, Some(&computed)).raising().presumed_if(is_sound);
        self.report(Note::failure("22000", format!("the statement fails on {what}")).on(view.id).when(test));
        self.uniquenesses(&view).iter().for_each(|unique| self.require_unique(&view, unique, &rows));
    }
}
