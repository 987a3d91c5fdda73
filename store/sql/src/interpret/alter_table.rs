//! `ALTER TABLE`: orders the actions as the engines do, and applies those about the table itself.

use crowfoot_schema::{AttachmentKind, ConstraintKind, Name, Options, QualifiedName, Table, TableId};
use itertools::Itertools;

use super::find::Target;
use super::{Interpreter, Result, unless};
use crate::statement::*;
use crate::{ErrorKind, dialects, quote};

/// Engines run one statement's actions in passes, whatever their written order.
fn pass(action: &TableAction) -> u8 {
    use TableAction::*;
    match action {
        DropForeignKey { .. } => 0,
        DropConstraint { .. } | DropPrimaryKey | DropIndex { .. } => 1,
        DropColumn { .. } => 2,
        AddColumn { .. } | RedefineColumn { .. } | RenameColumn { .. } => 3,
        AddConstraint(ConstraintDefinition { rule: Rule::ForeignKey(_), .. }) => 6,
        AddConstraint(_) | AddIndex(_) => 5,
        ValidateConstraint(_) | SetDeferral { .. } => 7,
        RenameTo(_) => 8,
        _ => 4,
    }
}

impl Interpreter {
    pub(super) fn alter_table(&mut self, alter: &AlterTable) -> Result {
        let found =
            if alter.if_exists { self.find_relation(&alter.table) } else { self.find_required_relation(&alter.table) };
        let Some(id) = found else { return self.alter_other_relation(alter) };
        let mut actions = alter.actions.iter().sorted_by_key(|action| pass(action));
        actions.try_for_each(|action| self.alter(&*self.table(id)?, action, !alter.only))
    }

    /// PostgreSQL lets `ALTER TABLE` rename or give away a sequence or an index.
    fn alter_other_relation(&mut self, alter: &AlterTable) -> Result {
        match (self.find_any_relation(&alter.table), &alter.actions[..]) {
            (Some(target), [TableAction::RenameTo(to)]) => {
                self.rename_target(target, to.schema.as_ref(), Some(&to.name))
            }
            (Some(_), [TableAction::SetOwner(_) | TableAction::Skipped(_)]) => Ok(()),
            _ if alter.if_exists => Ok(()),
            (_, [TableAction::SetOwner(_)]) if self.may_be_foreign(&alter.table) => Ok(()),
            _ => Err(self.no_table(&alter.table)),
        }
    }

    fn alter(&mut self, table: &Table, action: &TableAction, recurse: bool) -> Result {
        use TableAction::*;
        let id = table.id;
        let suits_view = matches!(
            action,
            RenameColumn { .. }
                | RenameTo(_)
                | SetOptions(_)
                | ResetOptions(_)
                | SetComment(_)
                | SetOwner(_)
                | Skipped(_)
        ) || matches!(
            action,
            AlterColumn { change: ColumnChange::SetDefault(_) | ColumnChange::SetOption(..), .. }
        ) || matches!(action, SetTablespace(_) | SetAccessMethod(_));
        if !suits_view && self.schema.views.contains(id) {
            return Err(
                ErrorKind::WrongObjectType.because(format!("{} is a view, not a table", self.said(&table.name)))
            );
        }
        match action {
            AddColumn { definition, if_not_exists } => self.add_column(table, definition, *if_not_exists),
            DropColumn { name, if_exists, cascade } => self.drop_column(table, name, *if_exists, *cascade, recurse),
            AlterColumn { name, change } => self.alter_column(table, name, change, recurse),
            RedefineColumn { name, definition, if_exists } => self.redefine_column(table, name, definition, *if_exists),
            RenameColumn { from, to } => self.rename_column(table, self.column_of(table, from)?.id, to),
            AddConstraint(definition) => self.add_constraint(id, definition, recurse).map(drop),
            DropConstraint { name, if_exists, cascade } => self.drop_constraint(table, name, *if_exists, *cascade),
            DropForeignKey { name, if_exists } => {
                let is_it = |own: &Option<Name>| own.as_ref().is_some_and(|own| self.same(own, name));
                let key = table.relations().find(|(constraint, _)| is_it(&constraint.name));
                let what = format!("foreign key \"{name}\"");
                self.drop_part(table, key.map(|(key, _)| Target::Constraint(id, key.id)), &what, *if_exists)
            }
            DropPrimaryKey => {
                let key = table.constraints.iter().find(|key| matches!(key.kind, ConstraintKind::PrimaryKey(_)));
                self.drop_part(table, key.map(|key| Target::Constraint(id, key.id)), "primary key", false)
            }
            DropIndex { name, if_exists } => {
                self.drop_part(table, self.owned_relation_of(table, name), &format!("index \"{name}\""), *if_exists)
            }
            RenameConstraint { from, to } => {
                self.rename_target(Target::Constraint(id, self.constraint_of(table, from)?.id), None, Some(to))
            }
            RenameIndex { from, to } => {
                let name = QualifiedName::new(None, from);
                self.rename_object(&ObjectName::Index { name, table: Some(table.name.clone()) }, None, Some(to), false)
            }
            ValidateConstraint(name) => self.change_constraint(table, name, |it| it.not_valid = false),
            SetDeferral { constraint, deferral } => {
                self.change_constraint(table, constraint, |it| it.deferral = *deferral)
            }
            AddIndex(index) => self.add_index(id, index, recurse).map(drop),
            RenameTo(to) => self.rename_target(Target::Relation(id), to.schema.as_ref(), Some(&to.name)),
            AttachPartition { partition, bound } => self.attach_partition(table, partition, bound),
            DetachPartition { partition, .. } => {
                self.expect_partitioned(table).and_then(|()| self.disinherit(&*self.relation_named(partition)?, table))
            }
            Inherit(parent) => self.inherit(table, &*self.relation_named(parent)?),
            NoInherit(parent) => {
                self.expect_unpartitioned(table).and_then(|()| self.disinherit(table, &*self.relation_named(parent)?))
            }
            SetOwner(owner) => self.set_owner(table, owner),
            SetTriggerState { trigger, state } => self.set_trigger_state(table, trigger.as_ref(), state.as_ref()),
            ChangePartitions(change) => self.change_partitions(table, change),
            SetFlag { part, flag, is_set } => self.set_flag(table, part, flag, *is_set),
            Skipped(_) => Ok(()),
            SetPartitioning(_) | SetComment(_) | SetLogged(_) | SetTablespace(_) | SetAccessMethod(_)
            | SetOptions(_) | ResetOptions(_) => {
                self.edit(id, |table| change_setting(table, action));
                Ok(())
            }
        }
    }

    fn drop_part(&mut self, table: &Table, part: Option<Target>, what: &str, if_exists: bool) -> Result {
        let refusal = || ErrorKind::UndefinedObject.because(format!("{} has no {what}", self.said(&table.name)));
        match part {
            Some(part) => self.drop_targets(&[part], false),
            None => unless(if_exists, refusal()),
        }
    }

    fn change_partitions(&mut self, table: &Table, change: &PartitionChange) -> Result {
        self.expect_partitioned(table)?;
        let changed =
            dialects::repartitioned(table.partition_by.as_deref().unwrap_or_default(), change, self.dialect());
        let changed = changed.map_err(|cause| ErrorKind::InvalidDefinition.because(cause))?;
        self.edit(table.id, |table| table.partition_by = Some(changed));
        Ok(())
    }

    fn set_flag(&mut self, table: &Table, part: &str, flag: &str, is_set: bool) -> Result {
        let change = |options: &mut Options| set_option(options, flag, is_set.then_some(""));
        match self.owned_relation_of(table, part).filter(|_| flag == "invisible") {
            Some(Target::Index(_, id)) => self.edit_index(table.id, id, |index| change(&mut index.options)),
            _ => self.edit_constraint(table.id, self.constraint_of(table, part)?.id, |it| change(&mut it.options)),
        }
        Ok(())
    }

    fn set_owner(&mut self, table: &Table, owner: &str) -> Result {
        let (name, owner) = (quote::qualified(&table.name, self.dialect()), quote::identifier(owner, self.dialect()));
        self.create_attachment(&CreateAttachment {
            kind: AttachmentKind::Owner,
            name: table.name.clone(),
            table: Some(table.name.clone()),
            or_replace: true,
            definition: format!("ALTER TABLE {name} OWNER TO {owner}"),
        })
    }

    fn set_trigger_state(&mut self, table: &Table, name: Option<&Name>, state: Option<&Name>) -> Result {
        let triggers = self.triggers_of(table.id).filter(|it| name.is_none_or(|name| self.same(name, &it.name.name)));
        let triggers = triggers.map(|trigger| trigger.id).collect_vec();
        // A partition has its parent's triggers, which the model does not copy.
        if let Some(name) = name.filter(|_| triggers.is_empty() && table.partition_of.is_none()) {
            return Err(self.no_object(&ObjectName::Trigger { name: QualifiedName::new(None, name), table: None }));
        }
        for id in triggers {
            self.schema.triggers.update(id, |it| set_option(&mut it.options, "state", state.map(Name::as_str)));
        }
        Ok(())
    }

    /// A table and, if asked, everything below it, parents first.
    pub fn family(&self, id: TableId, recurse: bool) -> Vec<TableId> {
        let mut family = indexmap::IndexSet::from([id]);
        let mut next = 0;
        while let Some(&member) = family.get_index(next).filter(|_| recurse) {
            family.extend(self.children(member));
            next += 1;
        }
        family.into_iter().collect()
    }
}

fn change_setting(table: &mut Table, action: &TableAction) {
    match action {
        TableAction::SetPartitioning(key) => table.partition_by = key.clone(),
        TableAction::SetComment(comment) => table.comment = comment.clone().filter(|text| !text.is_empty()),
        TableAction::SetLogged(logged) => set_option(&mut table.options, "unlogged", (!logged).then_some("")),
        TableAction::SetTablespace(name) => set_tablespace(&mut table.options, name),
        TableAction::SetAccessMethod(name) => {
            set_option(&mut table.options, "access method", Some(name.as_str()).filter(|&name| name != "heap"));
        }
        TableAction::SetOptions(options) => table.options.extend(options.clone()),
        TableAction::ResetOptions(names) => table.options.retain(|name, _| !names.contains(name)),
        _ => {}
    }
}

pub(super) fn set_tablespace(options: &mut Options, name: &str) {
    set_option(options, "tablespace", Some(name).filter(|&name| name != "pg_default"));
}

pub(super) fn set_option(options: &mut Options, name: &str, value: Option<&str>) {
    match value {
        Some(value) => options.insert(name.into(), value.to_owned()),
        None => options.shift_remove(name),
    };
}
