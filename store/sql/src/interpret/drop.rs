//! `DROP`: finds all that must go with an object, and then removes it.

use crowfoot_schema::*;
use indexmap::IndexSet;
use itertools::Itertools;

use super::dependents::Bond;
use super::find::Target;
use super::lookup::Holder;
use super::{Interpreter, Result};
use crate::mentions::{Mentions, replaced};
use crate::statement::{DropObjects, ObjectName};
use crate::{ErrorKind, Refusal};

const MOST_DEPENDENTS_NAMED: usize = 5;

/// The objects that go, in the order found.
#[derive(Default)]
struct Doomed(IndexSet<Target>);

impl Doomed {
    fn is_inside_another(&self, target: Target) -> bool {
        match target {
            Target::Default(table, column) if self.0.contains(&Target::Column(table, column)) => true,
            Target::Column(table, _)
            | Target::Default(table, _)
            | Target::Constraint(table, _)
            | Target::Index(table, _) => self.0.contains(&Target::Relation(table)),
            _ => false,
        }
    }

    fn covers(&self, target: Target) -> bool {
        self.0.contains(&target) || self.is_inside_another(target)
    }
}

impl Interpreter {
    pub(super) fn drop_objects(&mut self, drop: &DropObjects) -> Result {
        let mut targets = Vec::new();
        for object in &drop.objects {
            let is_database = matches!(object, ObjectName::Namespace(_)) && self.dialect().default_schema().is_none();
            if let Some(target) = self.object(object, drop.if_exists || is_database)? {
                match self.expect_droppable(object, target) {
                    // To MySQL a view is a table that does not exist, and the other way round.
                    Err(_) if drop.if_exists && self.dialect().is_mysql_family() => {}
                    checked => checked.map(|()| targets.push(target))?,
                }
            }
        }
        self.drop_targets(&targets, drop.cascade)
    }

    fn expect_droppable(&self, object: &ObjectName, target: Target) -> Result {
        let wrong = |kind: ErrorKind, advice: &str| Err(kind.because(format!("{} {advice}", self.describe(target))));
        match (object, target) {
            (ObjectName::Table(_), Target::Relation(id)) if self.schema.views.contains(id) => {
                wrong(ErrorKind::WrongObjectType, "is not a table; use DROP VIEW")
            }
            (ObjectName::View(_), Target::Relation(id)) if self.schema.tables.contains(id) => {
                wrong(ErrorKind::WrongObjectType, "is not a view; use DROP TABLE")
            }
            (ObjectName::Index { .. }, Target::Constraint(..)) if !self.dialect().is_mysql_family() => {
                wrong(ErrorKind::HasDependents, "needs this index; drop the constraint instead")
            }
            (_, Target::Identity(..)) => wrong(ErrorKind::HasDependents, "is an identity's; drop the identity instead"),
            (_, Target::Index(table, id))
                if self.table(table)?.indexes.iter().any(|index| index.id == id && index.attached_to.is_some()) =>
            {
                wrong(ErrorKind::HasDependents, "is part of its parent table's index; drop that instead")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn drop_contents(&mut self, namespace: &str) {
        let contents = self.contents(namespace).into_iter().map(|(target, _)| target).collect_vec();
        let (doomed, _) = self.doom(&contents, true);
        self.remove(&doomed);
    }

    pub(super) fn drop_targets(&mut self, named: &[Target], cascade: bool) -> Result {
        let (doomed, blockers) = self.doom(named, cascade);
        if !blockers.is_empty() {
            return Err(self.blocked(&blockers));
        }
        let along = doomed.0.iter().filter(|target| !named.contains(target) && !doomed.is_inside_another(**target));
        let cascaded = along.filter_map(|&target| self.dropped(target)).collect_vec();
        self.outcome.cascaded.extend(cascaded);
        self.remove(&doomed);
        Ok(())
    }

    /// All that would go, and each object with a dependent that keeps it from going.
    fn doom(&self, named: &[Target], cascade: bool) -> (Doomed, Vec<(Target, Target)>) {
        let (mut doomed, mut blockers, mut next) = (Doomed(named.iter().copied().collect()), Vec::new(), 0);
        while let Some(&target) = doomed.0.get_index(next) {
            next += 1;
            if doomed.is_inside_another(target) {
                continue;
            }
            for (other, bond) in self.bonds(target) {
                // Not even CASCADE drops a table for a column of its partition key.
                let is_own_table =
                    matches!((target, other), (Target::Column(table, _), Target::Relation(id)) if table == id);
                if bond == Bond::Part || (cascade && !is_own_table) {
                    doomed.0.insert(other);
                } else {
                    blockers.push((target, other));
                }
            }
        }
        blockers.retain(|&(_, dependent)| !doomed.covers(dependent));
        (doomed, blockers)
    }

    fn blocked(&self, blockers: &[(Target, Target)]) -> Refusal {
        let Some(&(target, _)) = blockers.first() else { return ErrorKind::HasDependents.because("") };
        let own = blockers.iter().filter(|(other, _)| *other == target).map(|&(_, dependent)| self.describe(dependent));
        let names = own.sorted().dedup().collect_vec();
        let mut list = names.iter().take(MOST_DEPENDENTS_NAMED).join(", ");
        if names.len() > MOST_DEPENDENTS_NAMED {
            list += &format!(" and {} more", names.len() - MOST_DEPENDENTS_NAMED);
        }
        let (verb, them) = if names.len() == 1 { ("depends", "that") } else { ("depend", "those") };
        let or_cascade = if self.is_postgres() { ", or use CASCADE" } else { "" };
        let message =
            format!("cannot drop {}: {list} {verb} on it; drop {them} first{or_cascade}", self.describe(target));
        ErrorKind::HasDependents.because(message)
    }

    fn remove(&mut self, doomed: &Doomed) {
        for &target in doomed.0.iter().filter(|&&target| !doomed.is_inside_another(target)) {
            match target {
                Target::Namespace(id) => drop(self.schema.namespaces.remove(id)),
                Target::Extension(id) => drop(self.schema.extensions.remove(id)),
                Target::Type(id) => drop(self.schema.types.remove(id)),
                Target::Sequence(id) => drop(self.schema.sequences.remove(id)),
                Target::Function(id) => drop(self.schema.functions.remove(id)),
                Target::Trigger(id) => drop(self.schema.triggers.remove(id)),
                Target::Attachment(id) => drop(self.schema.attachments.remove(id)),
                Target::Relation(id) => self.remove_relation(id, doomed),
                Target::Column(table, id) => self.remove_column(table, id),
                Target::Default(table, id) => self.edit_column(table, id, |column| column.default = None),
                Target::Constraint(table, id) => self.edit(table, |table| table.constraints.retain(|it| it.id != id)),
                Target::Index(table, id) => self.edit(table, |table| table.indexes.retain(|it| it.id != id)),
                Target::DefaultNamespace | Target::Identity(..) => {}
            }
            self.forget(target);
        }
    }

    fn remove_relation(&mut self, id: TableId, doomed: &Doomed) {
        self.schema.views.remove(id);
        let Some(table) = self.schema.tables.remove(id).filter(|_| self.allows_dangling_keys()) else { return };
        for (child, key) in self.keys_to(id) {
            if !doomed.covers(Target::Constraint(child, key.id)) {
                self.disconnect_key(child, key.id, &table);
            }
        }
    }

    /// Whatever the column leaves behind goes on without it.
    fn remove_column(&mut self, table: TableId, id: ColumnId) {
        if let Some(position) =
            self.schema.columns_of(table).iter().position(|it| it.id == id).filter(|_| self.is_postgres())
        {
            self.rewrite_mentions(Dependency::Column(table, id), |text, found| {
                without_label(text.text, found, table, position)
            });
        }
        self.edit(table, |table| {
            table.columns.retain(|column| column.id != id);
            table.indexes.iter_mut().for_each(|index| index.parts.retain(|part| part.column() != Some(id)));
            for constraint in &mut table.constraints {
                if let ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) = &mut constraint.kind {
                    key.columns.retain(|&column| column != id);
                    key.descending.retain(|&column| column != id);
                    key.prefixes.retain(|&(column, _)| column != id);
                }
            }
        });
    }

    /// Where views and triggers outlive what they read, they stop listing it.
    fn forget(&mut self, target: Target) {
        let gone = match target {
            _ if self.habits().views_bind => return,
            Target::Relation(id) => Dependency::Table(id),
            Target::Column(table, column) => Dependency::Column(table, column),
            Target::Function(id) => Dependency::Function(id),
            Target::Sequence(id) => Dependency::Sequence(id),
            Target::Type(id) => Dependency::Type(id),
            _ => return,
        };
        let forget =
            |all: &mut Vec<Dependency>| all.retain(|it| *it != gone && it.table().map(Dependency::Table) != Some(gone));
        for holder in self.mentioners(gone) {
            match holder {
                Holder::Relation(id) => self.schema.views.update(id, |view| forget(&mut view.depends_on)),
                Holder::Trigger(id) => self.schema.triggers.update(id, |trigger| forget(&mut trigger.depends_on)),
                _ => None,
            };
        }
    }
}

/// A query that names a table's columns by their places, without the name of the column at `position`.
fn without_label(text: &str, found: &Mentions, table: TableId, position: usize) -> Option<String> {
    let lists = found.listed.iter().filter(|(own, _, names)| *own == table && position < names.len());
    let shortened = lists.map(|(_, list, names)| {
        let kept =
            names.iter().enumerate().filter(|(at, _)| *at != position).map(|(_, name)| &text[name.clone()]).join(", ");
        (list.clone(), if kept.is_empty() { kept } else { format!("({kept})") })
    });
    Some(shortened.collect_vec()).filter(|lists| !lists.is_empty()).map(|lists| replaced(text, lists))
}
