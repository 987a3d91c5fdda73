//! Connects foreign keys to their parents, at once or when the parent comes.
//!
//! A key that waits is already on its table, so that it can be named, renamed and dropped, but its
//! parent is an id that no table has.

use crowfoot_schema::*;
use itertools::Itertools;

use super::lookup::Question;
use super::{Interpreter, Result, Strictness};
use crate::statement::Reference;
use crate::tokens::is_listed;
use crate::{ErrorKind, Refusal};

#[derive(Clone)]
pub(super) struct WaitingKey {
    pub table: TableId,
    pub constraint: ConstraintId,
    parent: QualifiedName,
    parent_columns: Vec<Name>,
}

/// By the parent's bare name in lower case.
#[derive(Clone, Default)]
pub(super) struct WaitingKeys(imbl::OrdMap<Name, imbl::Vector<WaitingKey>>);

impl WaitingKeys {
    pub fn all(&self) -> impl Iterator<Item = &WaitingKey> {
        self.0.values().flatten()
    }

    fn add(&mut self, key: WaitingKey) {
        self.0.entry(key.parent.name.to_lowercase()).or_default().push_back(key);
    }
}

impl Interpreter {
    /// Whether a foreign key may outlive its parent, or come before it.
    pub(super) fn allows_dangling_keys(&self) -> bool {
        // A program may turn MySQL's checks off before it runs a file.
        let may_be_off = self.dialect().is_mysql_family() && self.strictness == Strictness::File;
        self.habits().dangling_references || may_be_off || self.skips_key_checks()
    }

    fn skips_key_checks(&self) -> bool {
        self.is_set_to("foreign_key_checks", "0 off false")
    }

    /// Whether a setting has one of a list of values that spaces separate.
    pub fn is_set_to(&self, setting: &str, values: &str) -> bool {
        self.setting(setting).is_some_and(|it| it.iter().any(|value| is_listed(value.as_bytes(), values)))
    }

    /// Under SQLite's old rules, references stay with the name when a table is renamed.
    pub(super) fn leave_keys_behind(&mut self, parent: &Table) {
        let is_on = |setting| self.is_set_to(setting, "1 on true yes");
        if is_on("legacy_alter_table") && !is_on("foreign_keys") {
            for (child, key) in self.keys_to(parent.id).into_iter().filter(|(_, key)| !key.is_virtual()) {
                self.disconnect_key(child, key.id, parent);
            }
        }
    }

    pub(super) fn unconnected_key(&self, table: &Table, reference: &Reference) -> Result<ForeignKey> {
        Ok(ForeignKey {
            on_delete: reference.on_delete,
            on_update: reference.on_update,
            on_delete_columns: self.column_ids(table, &reference.on_delete_columns)?,
            match_full: reference.match_full,
            ..ForeignKey::new(self.column_ids(table, &reference.columns)?, TableId::random(), Vec::new())
        })
    }

    pub(super) fn connect_key(&mut self, table: TableId, constraint: ConstraintId, reference: &Reference) -> Result {
        let (parent, parent_columns) = (reference.parent.clone(), reference.parent_columns.clone());
        let key = WaitingKey { table, constraint, parent, parent_columns };
        let may_wait = self.strictness == Strictness::File || self.allows_dangling_keys();
        if may_wait && self.find_relation(&key.parent).is_none() {
            self.wait(key);
            return Ok(());
        }
        match self.connect(&key, may_wait) {
            Err(refusal) if may_wait && refusal.kind != ErrorKind::TypeMismatch => self.wait(key),
            result => return result,
        }
        Ok(())
    }

    fn wait(&mut self, key: WaitingKey) {
        self.outcome.waiting.push(key.constraint);
        self.waiting.add(key);
    }

    /// The copy of a key that waits must wait too.
    pub(super) fn wait_like(&mut self, original: ConstraintId, table: TableId, constraint: ConstraintId) {
        let waiting = self.waiting.all().find(|key| key.constraint == original).cloned();
        if let Some(key) = waiting {
            self.wait(WaitingKey { table, constraint, ..key });
        }
    }

    /// Makes a key wait for another table of its parent's name.
    pub(super) fn disconnect_key(&mut self, table: TableId, constraint: ConstraintId, parent: &Table) {
        let mut parent_columns = Vec::new();
        self.edit_constraint(table, constraint, |constraint| {
            if let ConstraintKind::ForeignKey(key) = &mut constraint.kind {
                parent_columns = parent.column_names(&key.parent_columns).into_iter().map_into().collect();
                (key.parent, key.parent_columns) = (TableId::random(), Vec::new());
            }
        });
        self.wait(WaitingKey { table, constraint, parent: parent.name.clone(), parent_columns });
    }

    /// Connects the keys that wait for a table of this one's name.
    pub(super) fn attach_waiting_keys(&mut self, id: TableId) -> Result {
        if self.waiting.0.is_empty() {
            return Ok(());
        }
        for key in self.waiting.0.remove(&self.table(id)?.name.name.to_lowercase()).unwrap_or_default() {
            if self.connect(&key, true).is_err() {
                self.waiting.add(key);
            }
        }
        Ok(())
    }

    /// Connects what can be connected at the end of the input, and says what is wrong with each key that
    /// was connected to columns that are not unique, or that still waits.
    pub(crate) fn settle_keys(&mut self) -> Vec<(ConstraintId, Refusal)> {
        let mut faults = Vec::new();
        for key in std::mem::take(&mut self.waiting).all() {
            let result = self.connect(key, false);
            let warnings = std::mem::take(&mut self.outcome).warnings;
            faults.extend(warnings.into_iter().chain(result.clone().err()).map(|fault| (key.constraint, fault)));
            if result.is_err() {
                self.waiting.add(key.clone());
            }
        }
        self.touched.clear();
        faults
    }

    /// Where `can_wait`, a parent that still lacks its key is a refusal at any strictness.
    fn connect(&mut self, key: &WaitingKey, can_wait: bool) -> Result {
        let Some(table) = self.schema.tables.get(key.table).cloned() else { return Ok(()) };
        let Some(columns) = table.constraint(key.constraint).map(Constraint::columns) else { return Ok(()) };
        let parent = self.relation_named(&key.parent)?;
        // A table of exactly this name may still come.
        if can_wait && self.skips_key_checks() && self.find_relation(&key.parent).is_none() {
            return Err(self.no_table(&key.parent));
        }
        let (child_name, parent_name) = (self.said(&table.name), self.said(&parent.name));
        let invalid = |fault: String| {
            ErrorKind::InvalidForeignKey.because(format!("the foreign key from {child_name} to {parent_name} {fault}"))
        };
        if self.schema.views.contains(parent.id) {
            return Err(ErrorKind::WrongObjectType.because(format!("{parent_name} is a view, not a table")));
        }
        let parent_columns = match &key.parent_columns[..] {
            [] if parent.primary_key().is_empty() => {
                return Err(invalid("needs a primary key there, or a column list".into()));
            }
            [] => parent.primary_key().to_vec(),
            names => self.column_ids(&parent, names)?,
        };
        if parent_columns.len() != columns.len() {
            return Err(invalid(format!("has {} columns, but refers to {}", columns.len(), parent_columns.len())));
        }
        if self.habits().references_need_key && !parent.unique_column_sets().any(|set| same_set(&set, &parent_columns))
        {
            let names = parent.column_names(&parent_columns).join(", ");
            let refusal = invalid(format!("refers to ({names}), which no key or unique index covers"));
            if can_wait { Err(refusal) } else { self.object_to(refusal) }?;
        }
        let pairs = columns.iter().zip(&parent_columns).filter_map(|(&a, &b)| table.column(a).zip(parent.column(b)));
        for (own, other) in pairs.filter(|(own, other)| !are_comparable(&own.data_type, &other.data_type)) {
            if self.is_postgres() {
                self.object_to(ErrorKind::TypeMismatch.because(format!(
                    "column \"{}\" of {child_name} is {}, so it cannot refer to \"{}\" of {parent_name}, which is {}",
                    own.name, own.data_type, other.name, other.data_type
                )))?;
            }
        }
        self.edit_constraint(key.table, key.constraint, |constraint| {
            if let ConstraintKind::ForeignKey(key) | ConstraintKind::VirtualRelation(key) = &mut constraint.kind {
                (key.parent, key.parent_columns) = (parent.id, parent_columns);
            }
        });
        Ok(())
    }

    /// The foreign keys and virtual relations that refer to a table, each with its own table.
    pub fn keys_to(&self, parent: TableId) -> Vec<(TableId, Constraint)> {
        let mut keys = Vec::new();
        for table in self.tables_answering(Question::ForeignKeyTo(parent)) {
            let own = table.relations().filter(|(_, key)| key.parent == parent);
            keys.extend(own.map(|(constraint, _)| (table.id, constraint.clone())));
        }
        keys
    }
}

pub(super) fn same_set(left: &[ColumnId], right: &[ColumnId]) -> bool {
    left.len() == right.len() && left.iter().all(|column| right.contains(column))
}

fn are_comparable(child: &DataType, parent: &DataType) -> bool {
    use TypeFamily::*;
    child == parent
        || match (child.family(), parent.family()) {
            (Other, _) | (_, Other) | (Integer, Decimal | Float) | (Decimal, Float) => true,
            (Date, Timestamp) | (Timestamp, Date) => true,
            (child, parent) => child == parent,
        }
}
