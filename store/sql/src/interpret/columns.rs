//! Adds, changes and drops columns, in a table and in all that inherit from it.

use crowfoot_schema::*;

use super::alter_table::set_option;
use super::find::Target;
use super::inheritance::{inherited_copy, parents};
use super::{Interpreter, Result, Strictness, unless};
use crate::statement::*;
use crate::{ErrorKind, MAX_COLUMNS, Refusal, casts, postgres, quote};

impl Interpreter {
    /// A declared column with its type and default as they are stored. `serial` is still to be expanded.
    pub(super) fn read_column(&mut self, declared: &Column) -> Result<Column> {
        let (data_type, default) =
            (self.read_type(&declared.data_type)?, self.read_default(declared.default.as_deref()));
        // A SQL Server column that says nothing takes its alias type's NOT NULL.
        let mut column = Column { data_type, default, ..declared.clone() };
        if column.options.shift_remove(NULLS_AS_TYPE_OPTION).is_some() {
            let kind = self.schema.user_type(&column.data_type).map(|user_type| &user_type.kind);
            column.nullable &= !matches!(kind, Some(TypeKind::Domain(domain)) if domain.not_null);
        }
        Ok(column)
    }

    /// Does what needs the column to be in its table: its sequence, and its expression's names.
    pub(super) fn finish_column(&mut self, id: TableId, column: &Column) -> Result {
        if let Some(integer) = postgres::serial_type(&column.data_type).filter(|_| self.is_postgres()) {
            self.make_serial(&*self.table(id)?, column, integer);
        }
        if let Some(identity) = column.identity.as_deref().filter(|_| self.is_postgres()) {
            self.make_identity(&*self.table(id)?, column, identity)?;
        }
        if let Some(generated) = column.generated.as_deref() {
            let (expression, _) = self.read_expression(&generated.expression, &*self.table(id)?)?;
            self.edit_column(id, column.id, |it| it.generated = Some(Box::new(Generated { expression, ..*generated })));
        }
        Ok(())
    }

    pub(super) fn edit_column(&mut self, table: TableId, column: ColumnId, change: impl FnOnce(&mut Column)) {
        self.edit(table, |table| table.column_mut(column).map_or((), change));
    }

    pub(super) fn duplicate_column(&self, table: &Table, name: &str) -> Refusal {
        ErrorKind::DuplicateColumn.because(format!("column \"{name}\" of {} already exists", self.said(&table.name)))
    }

    /// Refuses a change that only a parent table may make.
    pub(super) fn expect_own_column(&self, table: &Table, column: &Column, verb: &str) -> Result {
        let mut parents = parents(table).filter_map(|parent| self.schema.tables.get(parent));
        let Some(parent) = parents.find(|it| it.column_named(&column.name, self.dialect()).is_some()) else {
            return Ok(());
        };
        let (name, parent) = (&column.name, self.said(&parent.name));
        Err(ErrorKind::InvalidDefinition.because(format!("column \"{name}\" is inherited; {verb} it in {parent}")))
    }

    fn expect_outside_partition_key(&self, table: &Table, name: &str) -> Result {
        for (member, column) in self.column_family(table.id, name, table.partition_by.is_some()) {
            let member = self.table(member)?;
            if self.partition_columns(&member).contains(&column) {
                let message = format!("{} is partitioned by column \"{name}\"", self.said(&member.name));
                return Err(ErrorKind::InvalidDefinition.because(message));
            }
        }
        Ok(())
    }

    /// The column of this name in the table and, if asked, in each table below it.
    pub(super) fn column_family(&self, table: TableId, name: &str, recurse: bool) -> Vec<(TableId, ColumnId)> {
        let column = |id| self.schema.columns_of(id).iter().find(|it| self.same(&it.name, name)).map(|it| (id, it.id));
        self.family(table, recurse).into_iter().filter_map(column).collect()
    }

    pub(super) fn add_column(&mut self, table: &Table, definition: &ColumnDefinition, if_not_exists: bool) -> Result {
        let name = &definition.column.name;
        if table.column_named(name, self.dialect()).is_some() {
            return unless(if_not_exists, self.duplicate_column(table, name));
        }
        if table.partition_of.is_some() {
            let message = format!("{} is a partition; add the column to its parent", self.said(&table.name));
            return Err(ErrorKind::WrongObjectType.because(message));
        }
        if table.columns.len() >= MAX_COLUMNS {
            return Err(ErrorKind::InvalidDefinition.because(format!("a table has at most {MAX_COLUMNS} columns")));
        }
        let column = self.read_column(&definition.column)?;
        self.edit(table.id, |table| table.columns.push(column.clone()));
        self.finish_column(table.id, &column)?;
        let finished = self.column_of(&*self.table(table.id)?, name)?.clone();
        for child in self.family(table.id, true).into_iter().skip(1) {
            match self.table(child)?.column_named(name, self.dialect()) {
                Some(own) => self.expect_same_type(&finished, own)?,
                None => self.edit(child, |child| child.columns.push(inherited_copy(&finished))),
            }
        }
        self.finish_definition(table.id, column.id, definition)
    }

    fn finish_definition(&mut self, table: TableId, column: ColumnId, definition: &ColumnDefinition) -> Result {
        if let Some(position) = &definition.position {
            self.move_column(table, column, position)?;
        }
        let constraints = self.without_repeated_keys(definition.constraints.clone());
        constraints.iter().try_for_each(|constraint| self.add_constraint(table, constraint, true).map(drop))
    }

    fn move_column(&mut self, id: TableId, column: ColumnId, position: &Position) -> Result {
        let after = match position {
            Position::First => None,
            Position::After(name) => Some(self.column_of(&*self.table(id)?, name)?.id),
        };
        self.edit(id, |table| {
            let Some(from) = table.columns.iter().position(|it| it.id == column) else { return };
            let moved = table.columns.remove(from);
            let to = after.map_or(Some(0), |after| table.columns.iter().position(|it| it.id == after).map(|at| at + 1));
            table.columns.insert(to.unwrap_or(from), moved);
        });
        Ok(())
    }

    pub(super) fn redefine_column(
        &mut self,
        table: &Table,
        name: &str,
        definition: &ColumnDefinition,
        if_exists: bool,
    ) -> Result {
        let Some(old) = table.column_named(name, self.dialect()) else {
            return unless(if_exists, self.no_column(table, name));
        };
        if old.name != definition.column.name {
            self.rename_column(table, old.id, &definition.column.name)?;
        }
        let mut column = self.read_column(&definition.column)?;
        (column.id, column.former_names) = (old.id, old.former_names.clone());
        column.nullable &= !(self.habits().primary_key_forbids_null && table.primary_key().contains(&old.id));
        self.edit_column(table.id, old.id, |it| *it = column.clone());
        let is_own = |check: &Constraint| {
            check.options.contains_key(COLUMN_CHECK_OPTION) && check.name.as_ref() == Some(&old.name)
        };
        self.edit(table.id, |table| table.constraints.retain(|check| !is_own(check)));
        self.finish_column(table.id, &column)?;
        self.finish_definition(table.id, old.id, definition)
    }

    pub(super) fn drop_column(
        &mut self,
        table: &Table,
        name: &str,
        if_exists: bool,
        cascade: bool,
        recurse: bool,
    ) -> Result {
        let Some(column) = table.column_named(name, self.dialect()) else {
            return if if_exists { Ok(()) } else { Err(self.no_column(table, name)) };
        };
        self.expect_own_column(table, column, "drop")?;
        self.expect_outside_partition_key(table, name)?;
        if !recurse {
            for (child, column) in self.column_family(table.id, name, true) {
                self.edit_column(child, column, |column| column.inherited = false);
            }
        }
        self.drop_targets(&[Target::Column(table.id, column.id)], cascade)
    }

    pub(super) fn alter_column(&mut self, table: &Table, name: &str, change: &ColumnChange, recurse: bool) -> Result {
        let column = self.column_of(table, name)?;
        let subject = format!("column \"{}\" of {}", column.name, self.said(&table.name));
        let invalid = |fault: &str| ErrorKind::InvalidDefinition.because(format!("{subject} {fault}"));
        let apply = |interpreter: &mut Self, change: &dyn Fn(&mut Column)| {
            for (member, column) in interpreter.column_family(table.id, name, recurse) {
                interpreter.edit_column(member, column, change);
            }
            Ok(())
        };
        match change {
            ColumnChange::SetType { data_type, collation, using } => {
                self.set_type(table, column, data_type, collation)?;
                if using.is_some() { Ok(()) } else { self.expect_assignable(table.id, column) }
            }
            ColumnChange::SetNullable(nullable) => self.set_nullable(table, name, *nullable, recurse),
            ColumnChange::SetDefault(Some(_)) if column.identity.is_some() || column.generated.is_some() => {
                Err(invalid("is generated, so it cannot have a default"))
            }
            ColumnChange::SetDefault(default) => {
                let default = self.read_default(default.as_deref());
                apply(self, &|it| {
                    it.default = default.clone();
                    it.options.shift_remove(DEFAULT_NAME_OPTION);
                })
            }
            ColumnChange::SetNamedDefault { name, expression } => apply(self, &|it| {
                it.default = Some(expression.clone());
                set_option(&mut it.options, DEFAULT_NAME_OPTION, Some(name));
            }),
            ColumnChange::AddIdentity(_) if column.identity.is_some() => Err(invalid("is already an identity")),
            ColumnChange::AddIdentity(_) if column.default.is_some() => Err(invalid("already has a default")),
            ColumnChange::AddIdentity(identity) => {
                let column = Column { identity: Some(Box::new(identity.clone())), ..column.clone() };
                self.edit_column(table.id, column.id, |it| *it = column.clone());
                self.finish_column(table.id, &column)
            }
            ColumnChange::AlterIdentity { always, settings } if column.identity.is_some() => {
                self.alter_identity(table.id, column.id, *always, settings);
                Ok(())
            }
            ColumnChange::AlterIdentity { .. } => Err(invalid("is not an identity")),
            ColumnChange::DropIdentity { if_exists } => {
                unless(*if_exists || column.identity.is_some(), invalid("is not an identity"))?;
                apply(self, &|it| it.identity = None)
            }
            ColumnChange::SetExpression(expression) => {
                let stored = column.generated.as_ref().ok_or_else(|| invalid("is not generated"))?.stored;
                let generated = Generated { expression: self.read_expression(expression, table)?.0, stored };
                apply(self, &|it| it.generated = Some(Box::new(generated.clone())))
            }
            ColumnChange::DropExpression { if_exists } => {
                unless(*if_exists || column.generated.is_some(), invalid("is not generated"))?;
                apply(self, &|it| it.generated = None)
            }
            ColumnChange::SetOption(name, value) => {
                apply(self, &|it| set_option(&mut it.options, name, value.as_deref()))
            }
            ColumnChange::Move(position) => self.move_column(table.id, column.id, position),
        }
    }

    fn set_nullable(&mut self, table: &Table, name: &str, nullable: bool, recurse: bool) -> Result {
        for (id, column) in self.column_family(table.id, name, recurse) {
            let member = self.table(id)?;
            let parent = member.partition_of.as_ref().map_or(&[][..], |it| self.schema.columns_of(it.parent));
            let reason = if !nullable {
                None
            } else if self.habits().primary_key_forbids_null && member.primary_key().contains(&column) {
                Some("is in the primary key")
            } else if self.is_postgres() && member.column(column).is_some_and(|it| it.identity.is_some()) {
                Some("is an identity")
            } else {
                parent.iter().any(|it| it.name == name && !it.nullable).then_some("is NOT NULL in the parent table")
            };
            if let Some(reason) = reason {
                let message = format!("{} {reason}, so it cannot be null", self.describe(Target::Column(id, column)));
                return Err(ErrorKind::InvalidDefinition.because(message));
            }
            self.edit_column(id, column, |column| column.nullable = nullable);
        }
        Ok(())
    }

    /// Objects if PostgreSQL cannot turn the column as it was into what it is now. A design leaves that to its plan.
    fn expect_assignable(&mut self, table: TableId, old: &Column) -> Result {
        let table = self.table(table)?;
        let to = &self.column_of(&table, &old.name)?.data_type;
        let is_checked = self.is_postgres() && self.strictness != Strictness::Design;
        if !is_checked || casts::is_assignable(&self.schema, &old.data_type, to) {
            return Ok(());
        }
        let (subject, name) =
            (self.describe(Target::Column(table.id, old.id)), quote::identifier(&old.name, self.dialect()));
        let (from, to) = (old.data_type.abbreviated(), to.abbreviated());
        let message = format!("{subject} cannot change from {from} to {to} without a cast; add USING {name}::{to}");
        self.object_to(ErrorKind::TypeMismatch.because(message))
    }

    fn set_type(&mut self, table: &Table, column: &Column, data_type: &DataType, collation: &Option<Name>) -> Result {
        self.expect_own_column(table, column, "change")?;
        self.expect_outside_partition_key(table, &column.name)?;
        let data_type = self.read_type(data_type)?;
        let serial = postgres::serial_type(&data_type).filter(|_| self.is_postgres());
        if serial.is_some() {
            let message =
                format!("{data_type} is not a type that a column can change to; use an integer with a default");
            self.object_to(ErrorKind::UndefinedObject.because(message))?;
        }
        for (member, id) in self.column_family(table.id, &column.name, true) {
            if let Some(reader) = self.fixes_type_of(member, id) {
                let (column, reader) = (self.describe(Target::Column(member, id)), self.describe(reader));
                let message = format!("cannot change the type of {column}, because {reader} uses it");
                self.object_to(ErrorKind::NotSupported.because(message))?;
            }
            self.edit_column(member, id, |it| {
                (it.data_type, it.collation) = (serial.clone().unwrap_or(data_type.clone()), collation.clone());
            });
        }
        if let Some(integer) = serial.filter(|_| column.default.is_none() && column.identity.is_none()) {
            self.make_serial(table, column, integer);
        }
        Ok(())
    }
}
