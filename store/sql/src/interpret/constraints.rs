//! Adds, changes and drops constraints.

use crowfoot_schema::*;
use itertools::Itertools;

use super::find::{Target, has_index};
use super::{Interpreter, Result, unless};
use crate::statement::*;
use crate::{ErrorKind, Refusal, postgres};

impl Interpreter {
    /// Gives the new constraint, unless nothing was added.
    pub(super) fn add_constraint(
        &mut self,
        id: TableId,
        definition: &ConstraintDefinition,
        recurse: bool,
    ) -> Result<Option<ConstraintId>> {
        let mut name = definition.name.clone();
        if let Rule::NotNull(column) = &definition.rule {
            let change = ColumnChange::SetNullable(false);
            return self.alter_column(&*self.table(id)?, column, &change, recurse).map(|()| None);
        }
        let kind = self.constraint_kind(id, &definition.rule, &mut name)?;
        let table = self.table(id)?;
        let is_primary = |kind: &ConstraintKind| matches!(kind, ConstraintKind::PrimaryKey(_));
        if let Some(Err(refusal)) = name.as_ref().map(|name| self.expect_free_constraint(&table, &kind, name)) {
            // A table may restate a check that it inherits.
            let restated = name.and_then(|name| self.constraint_of(&table, &name).ok().filter(|it| it.inherited));
            if let Some(restated) = restated.filter(|_| matches!(kind, ConstraintKind::Check(_))) {
                self.edit_constraint(id, restated.id, |it| it.inherited = table.partition_of.is_some());
                return Ok(None);
            }
            if !is_primary(&kind) || table.primary_key().is_empty() || definition.if_not_exists {
                return unless(definition.if_not_exists, refusal).map(|()| None);
            }
            name = None;
        }
        if is_primary(&kind) && table.constraints.iter().any(|other| is_primary(&other.kind)) {
            let message = format!("{} already has a primary key", self.said(&table.name));
            return unless(definition.if_not_exists, ErrorKind::InvalidDefinition.because(message)).map(|()| None);
        }
        let is_taken = |name: &str| {
            self.expect_free_constraint(&table, &kind, name).is_err()
                || (self.is_postgres() && self.has_constraint_at(table.name.schema.as_deref(), name))
        };
        let name = name.or_else(|| self.rules().constraint_name(&table, &kind, &is_taken));
        let constraint = Constraint {
            deferral: definition.deferral,
            not_valid: definition.not_valid,
            options: definition.options.clone(),
            comment: definition.comment.clone(),
            ..Constraint::new(name, kind)
        };
        if let Some(key) = constraint.key() {
            self.expect_partition_columns(&table, &key.columns)?;
        }
        self.edit(id, |table| table.constraints.push(constraint.clone()));
        self.follow_constraint(&table, &constraint, definition, recurse)?;
        Ok(Some(constraint.id))
    }

    /// What a new constraint brings about elsewhere.
    fn follow_constraint(
        &mut self,
        table: &Table,
        added: &Constraint,
        definition: &ConstraintDefinition,
        recurse: bool,
    ) -> Result {
        if matches!(added.kind, ConstraintKind::PrimaryKey(_)) && self.habits().primary_key_forbids_null {
            for name in table.column_names(added.columns()) {
                self.alter_column(table, name, &ColumnChange::SetNullable(false), recurse)?;
            }
        }
        match &definition.rule {
            Rule::ForeignKey(reference) => {
                self.connect_key(table.id, added.id, reference)?;
                let table = self.table(table.id)?;
                let mut partitions = self.partitions(&table).into_iter();
                partitions.try_for_each(|partition| self.absorb_foreign_keys(&table, Some(added.id), partition))
            }
            Rule::PrimaryKey(_) | Rule::Unique(_) if table.partition_by.is_none() || !recurse => {
                self.attach_waiting_keys(table.id)
            }
            _ if !recurse => Ok(()),
            Rule::Check(_) => {
                let heirs = self.family(table.id, true).into_iter().skip(1);
                heirs.into_iter().try_for_each(|heir| self.give_check(table, added, heir))
            }
            _ => self.partitions(table).into_iter().try_for_each(|partition| self.give_key(table, added, partition)),
        }
    }

    /// The rule by ids. An index that becomes a key is taken from the table, and lends its name.
    fn constraint_kind(&mut self, id: TableId, rule: &Rule, name: &mut Option<Name>) -> Result<ConstraintKind> {
        let table = self.table(id)?;
        let mut key = |interpreter: &mut Self, key: &KeyDefinition| match &key.using_index {
            Some(index) => {
                name.get_or_insert(index.clone());
                interpreter.take_index(&table, index)
            }
            None => interpreter.key(&table, key),
        };
        let check = |(expression, columns)| Check { expression, columns };
        Ok(match rule {
            Rule::PrimaryKey(definition) => ConstraintKind::PrimaryKey(key(self, definition)?),
            Rule::Unique(definition) => ConstraintKind::Unique(key(self, definition)?),
            Rule::ForeignKey(reference) => ConstraintKind::ForeignKey(self.unconnected_key(&table, reference)?),
            Rule::Check(text) => ConstraintKind::Check(check(self.read_expression(text, &table)?)),
            Rule::Exclusion(text) => ConstraintKind::Exclusion(check(self.read_expression(text, &table)?)),
            Rule::NotNull(_) => return Err(ErrorKind::InvalidDefinition.because("NOT NULL is a fact of its column")),
        })
    }

    fn key(&self, table: &Table, definition: &KeyDefinition) -> Result<Key> {
        let included = self.column_ids(table, &definition.included)?;
        let mut key = Key { included, nulls_not_distinct: definition.nulls_not_distinct, ..Key::default() };
        for part in &definition.parts {
            let name =
                part.column_name().ok_or_else(|| ErrorKind::InvalidDefinition.because("a key lists only columns"))?;
            let column = self.column_of(table, name)?.id;
            if key.columns.contains(&column) && self.dialect() != Dialect::Sqlite {
                return Err(ErrorKind::DuplicateColumn.because(format!("column \"{name}\" is in the key twice")));
            }
            key.columns.push(column);
            key.descending.extend(part.descending.then_some(column));
            key.prefixes.extend(part.prefix.map(|prefix| (column, prefix)));
        }
        unless(!key.columns.is_empty(), ErrorKind::InvalidDefinition.because("a key needs a column"))?;
        Ok(key)
    }

    fn take_index(&mut self, table: &Table, name: &str) -> Result<Key> {
        let index = table.indexes.iter().find(|index| self.same(&index.name, name));
        let wanted = || ObjectName::Index { name: QualifiedName::new(None, name), table: None };
        let index = index.ok_or_else(|| self.no_object(&wanted()))?;
        let columns: Option<Vec<_>> = index.parts.iter().map(IndexPart::column).collect();
        let Some(columns) = columns.filter(|_| index.unique && index.predicate.is_none()) else {
            let message =
                format!("index \"{name}\" cannot become a key: it must be unique, whole and on plain columns");
            return Err(ErrorKind::WrongObjectType.because(message));
        };
        self.edit(table.id, |table| table.indexes.retain(|other| other.id != index.id));
        Ok(Key { included: index.included.clone(), nulls_not_distinct: index.nulls_not_distinct, ..Key::new(columns) })
    }

    pub(super) fn expect_free_constraint(&self, table: &Table, kind: &ConstraintKind, name: &str) -> Result {
        // SQLite keeps no register of constraint names.
        if self.dialect() == Dialect::Sqlite {
            return Ok(());
        }
        if has_index(kind) {
            self.expect_free_index(table, name)?;
        }
        // MySQL lets a foreign key and the index under it share a name.
        let clashes =
            |other: &Constraint| !self.dialect().is_mysql_family() || has_index(&other.kind) == has_index(kind);
        let is_it = |other: &Constraint| other.name.as_ref().is_some_and(|own| self.same(own, name));
        if table.constraints.iter().any(|other| is_it(other) && clashes(other)) {
            let message = format!("constraint \"{name}\" of {} already exists", self.said(&table.name));
            return Err(ErrorKind::DuplicateObject.because(message));
        }
        Ok(())
    }

    pub(super) fn edit_constraint(&mut self, table: TableId, id: ConstraintId, change: impl FnOnce(&mut Constraint)) {
        self.edit(table, |table| table.constraints.iter_mut().find(|it| it.id == id).map_or((), change));
    }

    /// Changes a constraint, and the copies of that name in the tables below.
    pub(super) fn change_constraint(&mut self, table: &Table, name: &str, change: impl Fn(&mut Constraint)) -> Result {
        if self.constraint_of(table, name).is_err() && self.not_null_named(table, name).is_some() {
            return Ok(());
        }
        self.edit_constraint(table.id, self.constraint_of(table, name)?.id, &change);
        for heir in self.family(table.id, true).into_iter().skip(1) {
            if let Some(copy) = self.constraint_of(&*self.table(heir)?, name).ok().filter(|it| it.inherited) {
                self.edit_constraint(heir, copy.id, &change);
            }
        }
        Ok(())
    }

    /// PostgreSQL 18 names each `NOT NULL`, which the model keeps on the column.
    fn not_null_named<'a>(&self, table: &'a Table, name: &str) -> Option<&'a Column> {
        let is_it = |column: &&Column| postgres::not_null_name(&table.name.name, &column.name) == name;
        table.columns.iter().filter(|column| !column.nullable && self.is_postgres()).find(is_it)
    }

    pub(super) fn drop_constraint(&mut self, table: &Table, name: &str, if_exists: bool, cascade: bool) -> Result {
        let refusal = match self.constraint_of(table, name) {
            Ok(constraint) if constraint.inherited => return Err(self.inherited_part(table, name)),
            Ok(constraint) => return self.drop_targets(&[Target::Constraint(table.id, constraint.id)], cascade),
            Err(refusal) => refusal,
        };
        let is_default = |it: &&Column| it.options.get(DEFAULT_NAME_OPTION).is_some_and(|own| self.same(own, name));
        if let Some(column) = table.columns.iter().find(is_default) {
            self.alter_column(table, &column.name, &ColumnChange::SetDefault(None), true)
        } else if let Some(column) = self.not_null_named(table, name).filter(|_| !if_exists) {
            self.alter_column(table, &column.name, &ColumnChange::SetNullable(true), true)
        } else {
            unless(if_exists, refusal)
        }
    }

    pub(super) fn inherited_part(&self, table: &Table, name: &str) -> Refusal {
        let message = format!("\"{name}\" of {} is inherited; drop it in the parent table", self.said(&table.name));
        ErrorKind::InvalidDefinition.because(message)
    }
}

/// The constraint by names, as another table could take it. Relations are never copied.
pub(super) fn definition_of(table: &Table, constraint: &Constraint) -> Option<ConstraintDefinition> {
    let key = |key: &Key| {
        let part = |id: &ColumnId| {
            let prefix = key.prefixes.iter().find(|(column, _)| column == id).map(|&(_, prefix)| prefix);
            let part = PartDefinition::column(&table.column(*id)?.name);
            Some(PartDefinition { descending: key.descending.contains(id), prefix, ..part })
        };
        KeyDefinition {
            parts: key.columns.iter().filter_map(part).collect(),
            included: table.column_names(&key.included).into_iter().map_into().collect(),
            nulls_not_distinct: key.nulls_not_distinct,
            using_index: None,
        }
    };
    let rule = match &constraint.kind {
        ConstraintKind::PrimaryKey(own) => Rule::PrimaryKey(key(own)),
        ConstraintKind::Unique(own) => Rule::Unique(key(own)),
        ConstraintKind::Check(check) => Rule::Check(check.expression.clone()),
        ConstraintKind::Exclusion(check) => Rule::Exclusion(check.expression.clone()),
        ConstraintKind::ForeignKey(_) | ConstraintKind::VirtualRelation(_) => return None,
    };
    let definition = ConstraintDefinition::new(constraint.name.clone(), rule);
    Some(ConstraintDefinition { deferral: constraint.deferral, options: constraint.options.clone(), ..definition })
}
