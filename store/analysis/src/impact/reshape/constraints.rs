//! The keys, checks, indexes and partition bounds that a table's rows must newly suit.

use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::bounds::{Bound, partition_keys};
use itertools::Itertools;

use crate::impact::evidence::{Note, Test};
use crate::impact::model::Nulls;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    pub(super) fn follow_constraints(&mut self, before: &Table, table: &Table, converted: &[ColumnId]) {
        let mut rows = self.own_rows(table.id);
        let is_new = |constraint: &&Constraint| {
            !constraint.not_valid && before.constraint(constraint.id).is_none_or(|old| old.not_valid)
        };
        let is_converted = |columns: &[ColumnId]| columns.iter().any(|it| converted.contains(it));
        if self.enforces_keys() || self.dialect == Dialect::Postgres {
            let is_due = |key: &&Constraint| {
                is_new(key) || (!key.not_valid && is_converted(key.columns()) && self.dialect == Dialect::Postgres)
            };
            for key in table.foreign_keys().map(|(key, _)| key).filter(is_due).collect_vec() {
                let whole = if self.is_partitioned(table) { self.rows(table.id) } else { rows.clone() };
                self.require_parents(table, key, &whole, None);
            }
        }
        if rows.is_empty() {
            return;
        }
        for column in table.columns.iter().filter(|it| before.column(it.id).is_none_or(|old| old.nullable)) {
            if self.forbids_null(column) {
                self.require_not_null(table, column, &rows, None);
                rows.columns.entry(self.key(&column.name)).and_modify(|content| content.nulls = Nulls::None);
            }
        }
        let sorts_anew = |new: &&Column| {
            before.column(new.id).is_some_and(|old| old.collation != new.collation)
                || (self.statement_text().has_run("convert to") && new.data_type.family() == TypeFamily::Text)
        };
        let changed =
            table.columns.iter().filter(sorts_anew).map(|it| it.id).chain(converted.iter().copied()).collect_vec();
        self.require_all(table, &changed, &rows, None);
        for constraint in table.constraints.iter().filter(is_new).filter(|it| !is_converted(it.columns())) {
            self.require_check(table, constraint, &rows, None);
            self.require_exclusion(table, constraint, &rows);
            let takes_index = before.indexes.iter().any(|index| {
                index.unique && index.columns().eq(constraint.columns().iter().copied()) && index.predicate.is_none()
            });
            self.key_uniqueness(table, constraint)
                .iter()
                .filter(|_| !takes_index)
                .for_each(|unique| self.require_unique(table, unique, &rows));
        }
        for index in table.indexes.iter().filter(|index| before.indexes.iter().all(|old| old.id != index.id)) {
            match index.unique {
                true => self.require_unique(table, &self.index_uniqueness(table, index), &rows),
                false => self.require_indexable(table, index, &rows),
            }
        }
        self.set_rows(table.id, rows);
        self.follow_referrers(table, converted);
    }

    /// The foreign keys that refer to converted columns are checked again.
    fn follow_referrers(&mut self, table: &Table, converted: &[ColumnId]) {
        let keys = if converted.is_empty() || self.dialect != Dialect::Postgres {
            Vec::new()
        } else {
            self.interpreter.keys_to(table.id)
        };
        for (child, key) in keys {
            let is_converted =
                key.relation().is_some_and(|it| it.parent_columns.iter().any(|it| converted.contains(it)));
            if let Some(child) = self.table(child).filter(|_| is_converted && !key.not_valid) {
                self.require_parents(&child, &key, &self.rows(child.id), None);
            }
        }
    }

    fn require_valid_bound(&mut self, parent: &Table, bound: &str) {
        let keys = partition_keys(parent);
        for list in self.phrase(bound).groups() {
            for (value, key) in list.split(",").into_iter().zip(keys.iter().cycle()) {
                let column = key.column().and_then(|name| parent.column_named(&name, self.dialect));
                column.into_iter().for_each(|column| self.require_valid_constant(parent, column, value));
            }
        }
    }

    /// A table that has just become a partition.
    pub(super) fn follow_attachment(&mut self, table: &Arc<Table>) {
        let Some((own, parent)) = table.partition_of.as_ref().and_then(|own| Some((own, self.table(own.parent)?)))
        else {
            return;
        };
        let (name, rows) = (table.name.short(self.dialect), self.rows(table.id));
        self.require_bound(
            table,
            self.path_condition(table),
            &rows,
            None,
            &format!("rows of {name} outside its bounds"),
        );
        parent.foreign_keys().for_each(|(key, _)| self.require_parents(&parent, key, &rows, None));
        let bound = Bound::within(&parent, &own.bound, self.schema());
        self.require_valid_bound(&parent, &own.bound);
        for sibling in self.partitions(&parent).iter().filter(|it| it.id != table.id) {
            let (Some(other), other_name) = (&sibling.partition_of, sibling.name.short(self.dialect)) else { continue };
            let other = Bound::within(&parent, &other.bound, self.schema());
            // The interpreter has refused the bounds that surely overlap.
            if bound.overlaps(&other).is_none() {
                let note = Note::failure("42P17", format!("the bounds of {name} may overlap those of {other_name}"));
                self.report(note.on(parent.id).when(Test::Untold("the bounds cannot be compared".into())));
            }
            if matches!(other, Bound::Default) {
                let outside = self.bound_condition(table).map(|inside| format!("NOT {inside}"));
                self.require_bound(
                    sibling,
                    outside,
                    &self.rows(sibling.id),
                    None,
                    &format!("rows of {other_name} that belong in {name}"),
                );
            }
        }
    }
}
