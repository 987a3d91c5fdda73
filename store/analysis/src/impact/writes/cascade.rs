//! What foreign keys do, and refuse, when rows on either side of them change.

use std::sync::Arc;

use crowfoot_schema::{Action, ColumnId, Constraint, Dialect, ForeignKey, Name, Table};
use itertools::Itertools;

use super::Selection;
use super::triggers::OLD;
use crate::impact::evidence::{Note, Test};
use crate::impact::model::{Frame, Rows};
use crate::impact::requirements::words_for;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    /// The table and the partitioned tables above it, whose keys and triggers are also its own.
    pub(super) fn lineage(&self, table: &Arc<Table>) -> Vec<Arc<Table>> {
        let above = self.schema().ancestors(table).into_iter().filter(|it| it.partition_by.is_some());
        [table.clone()].into_iter().chain(above.filter_map(|it| self.table(it.id))).collect()
    }

    /// The rows that were written must have their parents.
    pub(super) fn require_references(&mut self, table: &Arc<Table>, changed: &[ColumnId], rows: &Rows, touched: &Test) {
        let names = table.column_names(changed);
        for owner in self.lineage(table).iter().filter(|_| self.enforces_keys()).collect_vec() {
            for (constraint, key) in owner
                .foreign_keys()
                .filter(|(_, key)| owner.column_names(&key.columns).iter().any(|it| names.contains(it)))
            {
                if self.defers(owner.id, constraint) {
                    self.leave_events(table.id, touched.clone());
                    continue;
                }
                // A key that an update leaves as it was is not checked.
                let olds = owner
                    .column_names(&key.columns)
                    .into_iter()
                    .map(|name| (self.key(name), self.key(&format!("{OLD}{name}"))));
                let same = olds
                    .filter(|(_, old)| rows.columns.contains_key(old))
                    .map(|(new, old)| format!("t.{} = t.{}", self.quoted(&new), self.quoted(&old)))
                    .join(" AND ");
                let differs = if same.is_empty() { same } else { format!(" AND ({same}) IS NOT TRUE") };
                self.require_parents(owner, constraint, rows, Some(&format!("t.{}{differs}", self.is_hit(true))));
            }
        }
    }

    /// The rows that refer to those which were deleted or, if `changed` is given, updated.
    pub(super) fn follow_references(
        &mut self,
        table: &Arc<Table>,
        marked: &Rows,
        changed: Option<&[ColumnId]>,
        touched: &Test,
    ) {
        if !self.enforces_keys() || marked.is_empty() {
            return;
        }
        let names = changed.map(|changed| table.column_names(changed));
        let mut keys = Vec::new();
        for parent in self.lineage(table) {
            for (child, constraint) in self.interpreter.keys_to(parent.id) {
                let Some((child, key)) =
                    self.table(child).zip(constraint.relation().filter(|_| !constraint.is_virtual()).cloned())
                else {
                    continue;
                };
                if names
                    .as_ref()
                    .is_none_or(|names| parent.column_names(&key.parent_columns).iter().any(|it| names.contains(it)))
                {
                    let action = if changed.is_some() { key.on_update } else { key.on_delete };
                    keys.push(Reference { parent: parent.clone(), child, constraint, key, action });
                }
            }
        }
        // NO ACTION is checked once the cascades have run.
        keys.sort_by_key(|it| (it.action != Action::Restrict, it.action == Action::NoAction, it.child.name.clone()));
        for reference in keys {
            self.follow_reference(&reference, marked, changed.is_some(), touched);
        }
    }

    fn follow_reference(&mut self, reference: &Reference, marked: &Rows, is_update: bool, touched: &Test) {
        let Reference { parent, child, constraint, key, action } = reference;
        if *action == Action::NoAction && self.defers(child.id, constraint) {
            return self.leave_events(parent.id, touched.clone());
        }
        let (own, referred) = (child.column_names(&key.columns), parent.column_names(&key.parent_columns));
        let new = |name: &str| format!("parent.{}", self.quoted(name));
        let old = |name: &str| {
            new(Some(self.key(&format!("{OLD}{name}")))
                .filter(|it| marked.columns.contains_key(it))
                .as_deref()
                .unwrap_or(name))
        };
        let mut filter = own
            .iter()
            .zip(&referred)
            .map(|(own, other)| format!("{} = t.{}", old(other), self.quoted(own)))
            .join(" AND ");
        filter += &format!(" AND parent.{}", self.is_hit(true));
        if is_update {
            filter += &format!(
                " AND ({}) IS NOT TRUE",
                referred.iter().map(|name| format!("{} = {}", new(name), old(name))).join(" AND ")
            );
        }
        let new_values = referred.iter().map(|name| new(name)).collect_vec();
        let name = Name::from(format!("_changed{}", self.next_number()));
        let from = format!("{name} AS parent");
        let selection = Selection { from: Some(&from), filter: Some(&filter) };
        let words = words_for(constraint);
        self.named_rows.push((name, marked.clone()));
        let members = self
            .interpreter
            .family(child.id, self.is_partitioned(child))
            .into_iter()
            .filter_map(|id| self.table(id))
            .collect_vec();
        for member in members.iter().filter(|member| !self.own_rows(member.id).is_empty()).collect_vec() {
            let what = format!(
                "rows of {} that refer to the {} rows of {}",
                self.table_words(child),
                if is_update { "changed" } else { "deleted" },
                self.table_words(parent)
            );
            let (rows, mut condition) = (self.own_rows(member.id), selection.condition().unwrap_or_default());
            if *action == Action::NoAction && is_update {
                condition += &format!(" AND NOT EXISTS ({})", self.refers_to(child, key, parent));
            }
            let bound = [("_rows", &rows), ("_parents", &self.rows(parent.id))];
            let referring = self.finds(&what, &self.selecting(Frame::PLAIN, "1", Some(&condition)), &bound);
            let assignments = own.iter().zip(&new_values).zip(&key.columns).filter_map(|((&name, value), id)| {
                let value = if *action == Action::Cascade {
                    value
                } else if *action == Action::SetNull {
                    "NULL"
                } else {
                    "DEFAULT"
                };
                (is_update || key.on_delete_columns.is_empty() || key.on_delete_columns.contains(id))
                    .then(|| (name.into(), value.into()))
            });
            match action {
                Action::NoAction | Action::Restrict => {
                    let safer = match self.dialect {
                        Dialect::Sqlite if self.statement_text().after("drop").is_some() => {
                            "Run PRAGMA foreign_keys = OFF before the transaction begins."
                        }
                        _ => "Delete or repoint the referring rows first.",
                    };
                    self.report(
                        Note::failure("23503", format!("{words} fails on {what}"))
                            .on(child.id)
                            .when(referring)
                            .safer(safer),
                    );
                }
                // A table that refers to itself would be followed for ever.
                _ if self.named_rows.len() > MOST_ROUNDS && child.id == parent.id => {
                    self.not_followed(&words, referring)
                }
                Action::Cascade if !is_update => {
                    self.consequently(&words, &referring, |it| it.delete(member, Frame::PLAIN, selection, Some(&words)))
                }
                _ => self.consequently(&words, &referring, |it| {
                    it.update(member, Frame::PLAIN, &assignments.collect_vec(), selection)
                }),
            }
        }
        self.named_rows.pop();
    }

    fn not_followed(&mut self, key: &str, referring: Test) {
        let message = format!("{key} may cascade through more than {MOST_ROUNDS} levels, which are not followed");
        self.report(Note::new(crate::impact::Kind::NotAnalysed, message).when(referring));
    }
}

const MOST_ROUNDS: usize = 3;

struct Reference {
    parent: Arc<Table>,
    child: Arc<Table>,
    constraint: Constraint,
    key: ForeignKey,
    action: Action,
}
