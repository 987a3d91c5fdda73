//! What a migration has to do, before any of it is put into words.

use std::sync::Arc;

use crowfoot_schema::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::alteration::Alteration;
use super::{sqlite, types};
use crate::meaning::Scope;
use crate::text::names;

pub struct Work<'a> {
    pub old: &'a Schema,
    pub new: &'a Schema,
    pub diff: Diff,
    pub alterations: FxHashMap<TableId, Alteration<'a>>,
    /// Kept objects that are dropped and created again: views, functions, types and SQLite's tables.
    pub remade: FxHashSet<Dependency>,
    pub remade_triggers: FxHashSet<TriggerId>,
    /// The names of the functions that are dropped, for good or for a moment.
    lost_functions: FxHashSet<Name>,
}

impl<'a> Work<'a> {
    pub fn between(old: &'a Schema, new: &'a Schema) -> Self {
        let mut work = Self {
            old,
            new,
            diff: diff(old, new),
            alterations: FxHashMap::default(),
            remade: FxHashSet::default(),
            remade_triggers: FxHashSet::default(),
            lost_functions: FxHashSet::default(),
        };
        work.find_remade_types();
        work.find_remade_functions();
        work.find_alterations();
        work.find_disturbed_keys();
        if new.dialect == Dialect::Sqlite {
            let rebuilt = work.alterations.values().filter(|alteration| sqlite::needs_rebuild(alteration, new));
            work.remade.extend(rebuilt.map(|alteration| Dependency::Table(alteration.new.id)));
        }
        work.find_dependents();
        work
    }

    /// Whether the old schema's object is dropped, for good or for a moment.
    pub fn is_dropped(&self, object: Dependency) -> bool {
        self.remade.contains(&object) || !holds(self.new, object)
    }

    /// Whether the new schema's object is created, for the first time or again.
    pub fn is_created(&self, object: Dependency) -> bool {
        self.remade.contains(&object) || !holds(self.old, object)
    }

    pub fn has_remade_type(&self, old: &DataType) -> bool {
        !self.remade.is_empty()
            && self.old.user_type(old).is_some_and(|own| self.remade.contains(&Dependency::Type(own.id)))
    }

    /// A type that is only renamed is the same type.
    pub fn is_retyped(&self, old: &DataType, new: &DataType) -> bool {
        if self.diff.types.is_empty() {
            return old != new;
        }
        match (self.old.user_type(old), self.new.user_type(new)) {
            (Some(before), Some(after)) => {
                before.id != after.id || old.is_array() != new.is_array() || self.has_remade_type(old)
            }
            _ => old != new,
        }
    }

    pub fn calls_remade_function(&self, expression: &str) -> bool {
        !self.lost_functions.is_empty()
            && expression.contains('(')
            && names(expression, self.old.dialect).any(|name| self.lost_functions.contains(&name))
    }

    /// In the order of their names.
    pub fn sorted_alterations(&self) -> Vec<&Alteration<'a>> {
        let mut alterations: Vec<_> = self.alterations.values().collect();
        alterations.sort_by_key(|alteration| &alteration.new.name);
        alterations
    }

    fn find_remade_types(&mut self) {
        let changed = self.diff.types.iter().filter_map(Change::both);
        let remade = changed.filter(|(old, new)| !types::can_alter(old, new, self.new.dialect));
        self.remade.extend(remade.map(|(old, _)| Dependency::Type(old.id)));
        if self.remade.is_empty() {
            return;
        }
        let is_built_on_one = |user_type: &&Arc<UserType>| {
            self.new.types.contains(user_type.id) && types::parts(user_type).any(|part| self.has_remade_type(part))
        };
        let built_on: Vec<_> =
            self.old.types.iter().filter(is_built_on_one).map(|own| Dependency::Type(own.id)).collect();
        self.remade.extend(built_on);
    }

    fn find_remade_functions(&mut self) {
        let (dialect, scope) = (self.new.dialect, Scope::new(self.new, &[]));
        for old in self.old.functions.iter() {
            let can_stay = self.new.functions.get(old.id).is_some_and(|new| {
                let can_replace = || match dialect {
                    Dialect::Postgres => scope.same_signature(&old.definition, &new.definition),
                    other => other != Dialect::MySql,
                };
                let returned = old.returns.as_ref().map(|text| DataType::new(text.trim_start_matches("SETOF ")));
                (&old.name, old.kind) == (&new.name, new.kind)
                    && (old.definition == new.definition || can_replace())
                    && !old.arguments.iter().chain(&returned).any(|data_type| self.has_remade_type(data_type))
            });
            if !can_stay {
                self.remade.insert(Dependency::Function(old.id));
                self.lost_functions.insert(dialect.fold(&old.name.name));
            }
        }
    }

    fn find_alterations(&mut self) {
        let changed: FxHashSet<_> = self.diff.tables.iter().map(|table| table.id).collect();
        let is_in_the_way = |table: &Table| {
            !self.remade.is_empty()
                && (table.columns.iter().any(|column| self.has_remade_type(&column.data_type))
                    || super::order::expressions(table).any(|expression| self.calls_remade_function(expression)))
        };
        let altered = self.old.tables.iter().filter(|table| changed.contains(&table.id) || is_in_the_way(table));
        self.alterations = altered.filter_map(|table| Some((table.id, self.alteration(table.id)?))).collect();
    }

    fn alteration(&self, table: TableId) -> Option<Alteration<'a>> {
        Some(Alteration::between(self.old.tables.get(table)?, self.new.tables.get(table)?, self))
    }

    /// Foreign keys that do not change, but whose columns or indexes do.
    fn find_disturbed_keys(&mut self) {
        if self.alterations.is_empty() {
            return;
        }
        let disturbs = |table, columns, is_parent| {
            self.alterations
                .get(&table)
                .is_some_and(|own: &Alteration<'_>| own.disturbs_key(self.new, columns, is_parent))
        };
        let mut disturbed: FxHashMap<TableId, FxHashSet<ConstraintId>> = FxHashMap::default();
        for (table, constraint, key) in self.old.relations().filter(|(_, constraint, _)| !constraint.is_virtual()) {
            if disturbs(table.id, &key.columns, false) || disturbs(key.parent, &key.parent_columns, true) {
                disturbed.entry(table.id).or_default().insert(constraint.id);
            }
        }
        for (table, keys) in disturbed {
            if let Some(mut alteration) = self.alterations.remove(&table).or_else(|| self.alteration(table)) {
                alteration.constraints.remake(|old, _| keys.contains(&old.id));
                self.alterations.insert(table, alteration);
            }
        }
    }
}

pub fn holds(schema: &Schema, object: Dependency) -> bool {
    match object {
        Dependency::Table(table) => schema.name_of(table).is_some(),
        Dependency::Column(table, id) => schema.columns_of(table).iter().any(|column| column.id == id),
        Dependency::Type(id) => schema.types.contains(id),
        Dependency::Sequence(id) => schema.sequences.contains(id),
        Dependency::Function(id) => schema.functions.contains(id),
    }
}
