//! Renames and moves. Ids stay, and every text that names the object follows.

use crowfoot_schema::*;
use itertools::Itertools;

use super::find::{Target, relation_names};
use super::lookup::Holder;
use super::routines::{with_bare_name, with_name};
use super::text::{name_of, respelled};
use super::{Interpreter, Result, Strictness, unless};
use crate::mentions::{Mention, Mentions, Role, TextKind, replaced};
use crate::search::{leading_name, spelled};
use crate::statement::ObjectName;
use crate::tokens::tokens;
use crate::{ErrorKind, quote};

impl Interpreter {
    pub(super) fn rename_object(
        &mut self,
        object: &ObjectName,
        schema: Option<&Name>,
        name: Option<&Name>,
        if_exists: bool,
    ) -> Result {
        // PostgreSQL's ALTER TABLE and ALTER INDEX each take any kind of relation.
        let any = match object {
            ObjectName::Table(name) | ObjectName::Index { name, table: None } => self.find_any_relation(name),
            _ => None,
        };
        match any.map_or_else(|| self.object(object, if_exists), |target| Ok(Some(target)))? {
            Some(target) => self.rename_target(target, schema, name),
            None => Ok(()),
        }
    }

    /// What is `None` stays as it is.
    pub(super) fn rename_target(&mut self, target: Target, schema: Option<&Name>, name: Option<&Name>) -> Result {
        let Some(current) = self.dropped(target) else { return Ok(()) };
        let (bare, dialect) = (name.unwrap_or(&current.name), self.dialect());
        if schema.is_none() && *bare == current.name {
            return self.unchanged_name(ErrorKind::DuplicateTable, target);
        }
        match target {
            Target::Relation(id) => self.move_object(Dependency::Table(id), schema, bare),
            Target::Type(id) => self.move_object(Dependency::Type(id), schema, bare),
            Target::Sequence(id) => self.move_object(Dependency::Sequence(id), schema, bare),
            Target::Function(id) => self.move_object(Dependency::Function(id), schema, bare),
            Target::Namespace(_) | Target::DefaultNamespace => self.rename_namespace(target, &current.name, bare),
            Target::Column(table, column) | Target::Default(table, column) => {
                self.rename_column(&*self.table(table)?, column, bare)
            }
            Target::Constraint(table, id) => self.rename_constraint(&*self.table(table)?, id, bare),
            Target::Index(table, id) => self.rename_index(&*self.table(table)?, id, &current.name, bare),
            Target::Identity(table, column) => {
                self.expect_free_index(&*self.table(table)?, bare)?;
                self.edit_column(table, column, |column| {
                    let sequence = column.identity.as_mut().and_then(|identity| identity.sequence_name.as_mut());
                    sequence.into_iter().for_each(|sequence| sequence.name = bare.clone());
                });
                Ok(())
            }
            Target::Extension(id) => {
                let name = self.place(&QualifiedName { schema: schema.cloned(), name: bare.clone() }, false)?;
                self.schema.extensions.update(id, |extension| extension.name = name);
                Ok(())
            }
            Target::Trigger(id) => {
                self.schema.triggers.update(id, |it| {
                    (it.name.name, it.definition) = (bare.clone(), with_bare_name(&it.definition, bare, dialect));
                });
                Ok(())
            }
            Target::Attachment(id) => {
                self.schema.attachments.update(id, |it| {
                    (it.name.name, it.definition) = (bare.clone(), with_bare_name(&it.definition, bare, dialect));
                });
                Ok(())
            }
        }
    }

    /// PostgreSQL alone finds an object's own name taken.
    fn unchanged_name(&self, kind: ErrorKind, target: Target) -> Result {
        let is_excused = !self.is_postgres() || self.strictness == Strictness::Design;
        unless(is_excused, kind.because(format!("{} already has that name", self.describe(target))))
    }

    fn move_object(&mut self, object: Dependency, schema: Option<&Name>, bare: &Name) -> Result {
        let Some(old) = name_of(&self.schema, object).cloned() else { return Ok(()) };
        let new =
            self.place(&QualifiedName { schema: schema.or(old.schema.as_ref()).cloned(), name: bare.clone() }, false)?;
        if !self.search().is_at(&old, new.schema.as_deref(), &new.name) {
            self.expect_room(object, &new)?;
        }
        let dialect = self.dialect();
        let alias = quote::identifier(&old.name, dialect);
        self.rewrite_mentions(object, |text, found| {
            Some(renamed(text.text, found, object, Some(&alias), |it| respelled(it, text.kind, &new, dialect)))
        });
        match object {
            Dependency::Table(id) | Dependency::Column(id, _) => return self.move_relation(id, &old, new),
            Dependency::Type(id) => self.schema.types.update(id, |user_type| user_type.name = new),
            Dependency::Sequence(id) => self.schema.sequences.update(id, |sequence| sequence.name = new),
            Dependency::Function(id) => self.schema.functions.update(id, |function| {
                function.definition = with_name(&function.definition, &spelled(&new, dialect), dialect);
                function.name = new;
            }),
        };
        Ok(())
    }

    fn expect_room(&self, object: Dependency, name: &QualifiedName) -> Result {
        match object {
            Dependency::Table(_) | Dependency::Column(..) => {
                self.expect_free_relation(name).and_then(|()| self.expect_free_type(name))
            }
            Dependency::Sequence(_) => self.expect_free_relation(name),
            Dependency::Type(_) => self.expect_new_type(name),
            Dependency::Function(id) => {
                let arguments = self.schema.functions.get(id).map(|function| function.arguments.clone());
                match self.find_object(&ObjectName::Function { name: name.clone(), arguments }) {
                    Some(it) => {
                        Err(ErrorKind::DuplicateFunction.because(format!("{} already exists", self.describe(it))))
                    }
                    None => Ok(()),
                }
            }
        }
    }

    /// A table takes its indexes, sequences, triggers and attachments along.
    fn move_relation(&mut self, id: TableId, old: &QualifiedName, new: QualifiedName) -> Result {
        if old.schema != new.schema {
            for name in relation_names(&*self.table(id)?).filter(|_| !self.habits().indexes_per_table) {
                self.expect_free_relation(&QualifiedName::new(new.schema.as_deref(), name))?;
            }
            for sequence in self.owned_sequences(id, None) {
                self.rename_target(Target::Sequence(sequence), new.schema.as_ref(), None)?;
            }
        }
        for trigger in self.triggers_of(id).map(|trigger| trigger.id).collect_vec() {
            let (dialect, is_rewritten) = (self.dialect(), self.habits().renames_follow);
            self.schema.triggers.update(trigger, |trigger| {
                trigger.name.schema = new.schema.clone();
                if !is_rewritten {
                    trigger.definition = on_table(&trigger.definition, &new, dialect);
                }
            });
        }
        self.leave_keys_behind(&*self.table(id)?);
        for attachment in self.attachments_of(id).map(|attachment| attachment.id).collect_vec() {
            self.schema.attachments.update(attachment, |it| match it.kind {
                AttachmentKind::Grant | AttachmentKind::Owner => it.name = new.clone(),
                _ => it.name.schema = new.schema.clone(),
            });
        }
        self.edit(id, |table| {
            let identities = table.columns.iter_mut().filter_map(|it| it.identity.as_mut()?.sequence_name.as_mut());
            identities.for_each(|sequence| sequence.schema = new.schema.clone());
            table.name = new;
        });
        self.attach_waiting_keys(id)
    }

    fn rename_namespace(&mut self, target: Target, old: &str, new: &Name) -> Result {
        let is_default = self.dialect().default_schema() == Some(new);
        if self.has_namespace(new) && !is_default {
            return Err(ErrorKind::DuplicateSchema.because(format!("schema \"{new}\" already exists")));
        }
        self.create_namespace(new, true)?;
        for (object, _) in self.contents(old) {
            self.rename_target(object, Some(new), None)?;
        }
        if let Target::Namespace(id) = target
            && let Some(namespace) = self.schema.namespaces.remove(id)
            && !is_default
        {
            self.schema.namespaces.retain(|other| other.name.name != *new);
            let name = QualifiedName::new(None, new);
            self.schema.namespaces.insert(Namespace { name, ..Namespace::clone(&namespace) });
        }
        Ok(())
    }

    pub(super) fn rename_column(&mut self, table: &Table, id: ColumnId, to: &Name) -> Result {
        let Some(column) = table.column(id) else { return Ok(()) };
        if column.name == *to {
            return self.unchanged_name(ErrorKind::DuplicateColumn, Target::Column(table.id, id));
        }
        self.expect_own_column(table, column, "rename")?;
        let dialect = self.dialect();
        let (old, new) = (quote::identifier(&column.name, dialect), quote::identifier(to, dialect));
        // SQLite's views take their columns' names anew from their text.
        let kept = Some(&*old).filter(|_| dialect != Dialect::Sqlite);
        for (member, id) in self.column_family(table.id, &column.name, true) {
            let owner = self.table(member)?;
            if owner.column_named(to, dialect).is_some_and(|other| other.id != id) {
                return Err(self.duplicate_column(&owner, to));
            }
            let target = Dependency::Column(member, id);
            self.rewrite_mentions(target, |text, found| {
                Some(match dialect == Dialect::Postgres && found.paired.contains(&(member, id)) {
                    true => with_column_lists(text.text, found, &owner),
                    false => renamed(text.text, found, target, kept, |_| new.to_string()),
                })
            });
            self.edit_column(member, id, |column| column.name = to.clone());
            self.schema.views.update(member, |view| view.lists_columns = true);
            if kept.is_none() {
                self.rename_view_columns(target);
            }
        }
        Ok(())
    }

    fn rename_view_columns(&mut self, renamed: Dependency) {
        for holder in self.mentioners(renamed) {
            let Holder::Relation(id) = holder else { continue };
            let Some(view) = self.schema.views.get(id).filter(|view| !view.lists_columns) else { continue };
            let outputs = self.read_text(&view.query, TextKind::Query, None).1.rows.columns;
            self.schema.views.update(id, |view| {
                view.columns.iter_mut().zip(outputs).for_each(|(column, output)| column.name = output.name);
            });
        }
    }

    fn rename_constraint(&mut self, table: &Table, id: ConstraintId, to: &Name) -> Result {
        let Some(constraint) = table.constraint(id) else { return Ok(()) };
        if !constraint.name.as_ref().is_some_and(|own| self.same(own, to)) {
            self.expect_free_constraint(table, &constraint.kind, to)?;
        }
        if let (Some(name), ConstraintKind::Check(_)) = (&constraint.name, &constraint.kind) {
            return self.change_constraint(table, name, |check| check.name = Some(to.clone()));
        }
        self.edit_constraint(table.id, id, |constraint| constraint.name = Some(to.clone()));
        Ok(())
    }

    fn rename_index(&mut self, table: &Table, id: IndexId, from: &Name, to: &Name) -> Result {
        if !self.same(from, to) {
            self.expect_free_index(table, to)?;
        }
        self.edit_index(table.id, id, |index| (index.name, index.implicit) = (to.clone(), false));
        for partition in self.partitions(table) {
            self.edit(partition, |partition| {
                let parents = partition.indexes.iter_mut().filter_map(|index| index.attached_to.as_mut());
                parents.filter(|parent| *parent == from).for_each(|parent| *parent = to.clone());
            });
        }
        Ok(())
    }
}

/// A trigger's definition with another table after `ON`.
fn on_table(definition: &str, table: &QualifiedName, dialect: Dialect) -> String {
    let Some(name) = tokens(definition, dialect).skip_while(|it| !it.is("on")).nth(1) else { return definition.into() };
    let rest = leading_name(&definition[name.start..], dialect).1;
    format!("{}{}{rest}", &definition[..name.start], quote::qualified(table, dialect))
}

/// A join pairs columns by name, so the query goes on calling the table's columns what they were, as PostgreSQL prints it.
fn with_column_lists(text: &str, found: &Mentions, table: &Table) -> String {
    let quoted = |name| quote::identifier(name, Dialect::Postgres);
    let list = table.columns.iter().map(|column| quoted(&column.name)).join(", ");
    let lists = found.unlisted.iter().filter(|(id, ..)| *id == table.id).map(|&(_, end, has_alias)| {
        (end..end, if has_alias { format!("({list})") } else { format!(" {}({list})", quoted(&table.name.name)) })
    });
    replaced(text, lists.collect())
}

/// `text` with each mention of `target` respelled. Given `old`, a result column named after it keeps that name.
fn renamed(
    text: &str,
    found: &Mentions,
    target: Dependency,
    old: Option<&str>,
    spell: impl Fn(&Mention) -> String,
) -> String {
    let written = || found.found.iter().filter(|it| it.target == target && it.role != Role::Implied);
    let aliases = written().filter_map(|it| it.alias_at.zip(old)).map(|(end, old)| (end..end, format!(" AS {old}")));
    replaced(text, written().map(|it| (it.span.clone(), spell(it))).chain(aliases).collect())
}
