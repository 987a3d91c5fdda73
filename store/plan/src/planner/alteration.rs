//! What happens to the parts of a table that is kept.

use crowfoot_schema::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::work::Work;
use crate::meaning::Scope;
use crate::text::mentions;

/// A part that cannot be changed in place is both dropped and added.
pub struct Parts<'a, T> {
    pub dropped: Vec<&'a T>,
    pub added: Vec<&'a T>,
    pub kept: Vec<(&'a T, &'a T)>,
}

impl<'a, T: Identified> Parts<'a, T> {
    pub fn between(old: impl IntoIterator<Item = &'a T>, new: impl IntoIterator<Item = &'a T>) -> Self {
        let mut dropped: Vec<_> = old.into_iter().collect();
        let mut unpaired: FxHashMap<_, _> = dropped.iter().map(|&part| (part.id(), part)).collect();
        let (mut added, mut kept) = (Vec::new(), Vec::new());
        for part in new {
            match unpaired.remove(&part.id()) {
                Some(before) => kept.push((before, part)),
                None => added.push(part),
            }
        }
        dropped.retain(|part| unpaired.contains_key(&part.id()));
        Self { dropped, added, kept }
    }

    pub fn remake(&mut self, mut must: impl FnMut(&T, &T) -> bool) {
        for (old, new) in self.kept.extract_if(.., |(old, new)| must(old, new)) {
            self.dropped.push(old);
            self.added.push(new);
        }
    }

    pub fn comes_or_goes(&self) -> bool {
        !self.dropped.is_empty() || !self.added.is_empty()
    }
}

pub struct Alteration<'a> {
    pub old: &'a Table,
    pub new: &'a Table,
    pub columns: Parts<'a, Column>,
    pub constraints: Parts<'a, Constraint>,
    pub indexes: Parts<'a, Index>,
    /// The old and new name of each column that is renamed.
    pub renamed: Vec<(Name, Name)>,
    /// Kept columns whose type or collation changes.
    pub retyped: FxHashSet<ColumnId>,
    /// Columns that go, or change so much that whatever is built on them must be made again.
    pub upset: FxHashSet<ColumnId>,
}

impl<'a> Alteration<'a> {
    pub fn between(old: &'a Table, new: &'a Table, work: &Work<'a>) -> Self {
        let real = |table: &'a Table| table.constraints.iter().filter(|constraint| !constraint.is_virtual());
        let columns = Parts::between(&old.columns, &new.columns);
        let renamed = columns.kept.iter().filter(|(old, new)| old.name != new.name);
        let mut alteration = Self {
            old,
            new,
            renamed: renamed.map(|(old, new)| (old.name.clone(), new.name.clone())).collect(),
            columns,
            constraints: Parts::between(real(old), real(new)),
            indexes: Parts::between(&old.indexes, &new.indexes),
            retyped: FxHashSet::default(),
            upset: FxHashSet::default(),
        };
        alteration.sort_columns(work);
        alteration.sort_keys_and_indexes(work);
        alteration
    }

    pub fn scope<'s>(&'s self, schema: &'s Schema) -> Scope<'s> {
        Scope::new(schema, &self.new.columns).with_renames(&self.renamed)
    }

    /// Whether the engine can keep the column as it is, but for its name and description.
    pub fn is_same_column(&self, schema: &Schema, old: &Column, new: &Column) -> bool {
        let essence = |column: &Column| {
            let Column { data_type, nullable, default, identity, collation, on_update, options, .. } = column.clone();
            (data_type, nullable, default, identity, collation, on_update, options)
        };
        essence(old) == essence(new) && same_generation(&self.scope(schema), old, new)
    }

    fn sort_columns(&mut self, work: &Work<'a>) {
        let dialect = work.new.dialect;
        let scope = Scope::new(work.new, &self.new.columns).with_renames(&self.renamed);
        for &(old, new) in &self.columns.kept {
            if work.is_retyped(&old.data_type, &new.data_type) || old.collation != new.collation {
                self.retyped.insert(old.id);
            }
            let is_upset = match dialect {
                Dialect::Postgres => {
                    self.retyped.contains(&old.id)
                        && (old.data_type.base() != new.data_type.base() || work.has_remade_type(&old.data_type))
                }
                Dialect::SqlServer => self.retyped.contains(&old.id) || old.nullable != new.nullable,
                Dialect::MySql | Dialect::MariaDb | Dialect::Sqlite => false,
            };
            self.upset.extend(is_upset.then_some(old.id));
        }
        let is_blocking = |column: &&Column| {
            self.retyped.contains(&column.id)
                || dialect == Dialect::SqlServer
                    && self.new.column(column.id).is_some_and(|new| new.name != column.name)
        };
        let blocking: Vec<_> = self.old.columns.iter().filter(is_blocking).collect();
        self.columns.remake(|old, new| match (dialect, &old.generated, &new.generated) {
            (Dialect::Sqlite, ..) | (_, None, None) => false,
            // Only stored values can be kept or computed in place.
            (Dialect::MySql | Dialect::MariaDb, before, after) => {
                let is_virtual = |generated: &Option<Box<Generated>>| generated.as_ref().is_some_and(|own| !own.stored);
                is_virtual(before) != is_virtual(after)
            }
            (Dialect::Postgres, Some(before), None) => !before.stored,
            (_, Some(before), Some(_)) => {
                !same_generation(&scope, old, new)
                    || work.calls_remade_function(&before.expression)
                    || blocking
                        .iter()
                        .any(|column| column.id == old.id || mentions(&before.expression, &column.name, dialect))
            }
            _ => true,
        });
        self.upset.extend(self.columns.dropped.iter().map(|column| column.id));
    }

    fn sort_keys_and_indexes(&mut self, work: &Work<'a>) {
        let dialect = work.new.dialect;
        let scope = Scope::new(work.new, &self.new.columns).with_renames(&self.renamed);
        let gone: FxHashSet<_> = self.columns.dropped.iter().map(|column| column.id).collect();
        // PostgreSQL rebuilds a plain index by itself; an expression may no longer fit the type.
        let plain = if dialect == Dialect::Postgres { &gone } else { &self.upset };
        let touches = |set: &FxHashSet<ColumnId>, ids: &[ColumnId]| ids.iter().any(|id| set.contains(id));
        // These two refuse to rename a column that an expression names.
        let follows_renames = !matches!(dialect, Dialect::MySql | Dialect::SqlServer);
        let is_stuck = |text: &str| {
            work.calls_remade_function(text)
                || !follows_renames && self.renamed.iter().any(|(name, _)| mentions(text, name, dialect))
        };
        self.constraints.remake(|old, new| {
            !same_constraint(&scope, old, new, dialect)
                || match &old.kind {
                    ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) => {
                        touches(plain, &key.columns) || touches(plain, &key.included)
                    }
                    ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) => {
                        touches(&self.upset, &check.columns) || is_stuck(&check.expression)
                    }
                    ConstraintKind::ForeignKey(_) | ConstraintKind::VirtualRelation(_) => false,
                }
        });
        self.indexes.remake(|old, new| {
            let has_class = old.parts.iter().any(|part| part.operator_class.is_some());
            !same_index(&scope, old, new, dialect)
                || touches(if has_class { &self.upset } else { plain }, &old.columns().collect::<Vec<_>>())
                || touches(&self.upset, &old.expression_columns)
                || old.expressions().any(is_stuck)
        });
    }

    /// Whether a foreign key that has `columns` in this table must be taken off while the table changes.
    pub fn disturbs_key(&self, schema: &Schema, columns: &[ColumnId], is_parent: bool) -> bool {
        let keys = self.constraints.dropped.iter().filter_map(|constraint| constraint.key());
        let indexes =
            self.indexes.dropped.iter().map(|index| index.parts.iter().filter_map(IndexPart::column).collect());
        let mut lost_indexes = keys.map(|key| key.columns.clone()).chain(indexes);
        let is_upset = columns.iter().any(|column| self.upset.contains(column));
        match schema.dialect {
            Dialect::Sqlite => false,
            Dialect::MySql | Dialect::MariaDb => {
                let changed = || self.columns.kept.iter().filter(|(old, new)| !self.is_same_column(schema, old, new));
                // A table that is copied cannot have a foreign key's column renamed at the same time.
                let is_renamed =
                    self.columns.kept.iter().any(|(old, new)| old.name != new.name && columns.contains(&old.id));
                is_upset
                    || lost_indexes.any(|index| index.starts_with(columns))
                    || changed().any(|(old, _)| columns.contains(&old.id))
                    || is_renamed && (changed().next().is_some() || self.comes_or_goes())
            }
            Dialect::Postgres | Dialect::SqlServer => {
                let is_key =
                    |index: Vec<_>| index.len() == columns.len() && columns.iter().all(|id| index.contains(id));
                is_upset || is_parent && lost_indexes.any(is_key)
            }
        }
    }

    fn comes_or_goes(&self) -> bool {
        self.columns.comes_or_goes() || self.constraints.comes_or_goes() || self.indexes.comes_or_goes()
    }
}

fn same_generation(scope: &Scope<'_>, old: &Column, new: &Column) -> bool {
    match (&old.generated, &new.generated) {
        (Some(before), Some(after)) => {
            before.stored == after.stored
                && scope.same_expression(&before.expression, &after.expression, Some(&new.data_type))
        }
        (before, after) => before == after,
    }
}

/// Whether the engine can get from one to the other without dropping it.
fn same_constraint(scope: &Scope<'_>, old: &Constraint, new: &Constraint, dialect: Dialect) -> bool {
    let same_rule = match (&old.kind, &new.kind) {
        (ConstraintKind::Check(old), ConstraintKind::Check(new)) => {
            scope.same_expression(&old.expression, &new.expression, None)
        }
        (ConstraintKind::Exclusion(old), ConstraintKind::Exclusion(new)) => {
            scope.same_lists(&old.expression, &new.expression, &[])
        }
        (old, new) => old == new,
    };
    let can_rename = match dialect {
        Dialect::Postgres | Dialect::SqlServer => old.name.is_some(),
        Dialect::MySql | Dialect::MariaDb => old.key().is_some() || old.options.contains_key("column"),
        Dialect::Sqlite => false,
    };
    same_rule
        && (old.deferral, &old.options) == (new.deferral, &new.options)
        && (old.not_valid || !new.not_valid)
        && (old.name == new.name || new.has_made_up_name(dialect) && old.has_made_up_name(dialect) || can_rename)
        && (old.comment == new.comment || !dialect.is_mysql_family() || old.key().is_none())
}

pub fn same_index(scope: &Scope<'_>, old: &Index, new: &Index, dialect: Dialect) -> bool {
    let same_part = |(old, new): (&IndexPart, &IndexPart)| {
        scope.same_target(&old.target, &new.target) && *old == IndexPart { target: old.target.clone(), ..new.clone() }
    };
    (old.unique, old.nulls_not_distinct, &old.method) == (new.unique, new.nulls_not_distinct, &new.method)
        && (&old.included, &old.options, old.parts.len()) == (&new.included, &new.options, new.parts.len())
        && old.parts.iter().zip(&new.parts).all(same_part)
        && scope.same_optional(old.predicate.as_deref(), new.predicate.as_deref(), None)
        && (old.name == new.name || dialect != Dialect::Sqlite)
        && (old.comment == new.comment || !dialect.is_mysql_family())
}
