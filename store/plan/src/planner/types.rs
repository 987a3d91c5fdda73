//! Enums, domains and composite types.

use crowfoot_schema::*;
use itertools::Itertools;

use super::alteration::Parts;
use super::rename::{Move, untangled};
use super::{Phase, Planner};
use crate::write::{Subject, type_keyword};

/// The types that this one is built from.
pub fn parts(user_type: &UserType) -> impl Iterator<Item = &DataType> {
    let (base, attributes) = match &user_type.kind {
        TypeKind::Domain(domain) => (Some(&domain.base), &[][..]),
        TypeKind::Composite(attributes) => (None, &attributes[..]),
        TypeKind::Enum(_) | TypeKind::Other(_) => (None, &[][..]),
    };
    base.into_iter().chain(attributes.iter().map(|attribute| &attribute.data_type))
}

/// The SQL in which it may name a function.
pub fn texts(user_type: &UserType) -> Vec<&String> {
    match &user_type.kind {
        TypeKind::Domain(domain) => {
            domain.checks.iter().map(|check| &check.expression).chain(&domain.default).collect()
        }
        TypeKind::Other(definition) => vec![definition],
        TypeKind::Enum(_) | TypeKind::Composite(_) => Vec::new(),
    }
}

/// Whether the engine can change the type in place. If not, its columns move to a new one.
pub fn can_alter(old: &UserType, new: &UserType, dialect: Dialect) -> bool {
    match (&old.kind, &new.kind) {
        (TypeKind::Enum(before), TypeKind::Enum(after)) => {
            let kept = Parts::between(before, after).kept;
            kept.iter().map(|(label, _)| label.id).eq(before.iter().map(|label| label.id))
        }
        (TypeKind::Domain(before), TypeKind::Domain(after)) if dialect == Dialect::Postgres => {
            (&before.base, &before.collation) == (&after.base, &after.collation)
        }
        (TypeKind::Composite(before), TypeKind::Composite(after)) => {
            Parts::between(before, after).kept.iter().all(|(old, new)| old.data_type == new.data_type)
        }
        (before, after) => before == after,
    }
}

impl Planner<'_> {
    pub(super) fn put_type(&mut self, new: &UserType) {
        let old = self.old.schema.types.get(new.id).filter(|_| !self.work.is_created(Dependency::Type(new.id)));
        let subject = Subject::new(type_keyword(new, self.dialect), &new.name);
        let clauses = match (old.map(|old| &old.kind), &new.kind) {
            (None, _) => {
                self.add(Phase::Create, self.new.create_type(new));
                Vec::new()
            }
            (Some(TypeKind::Domain(before)), TypeKind::Domain(after)) => self.domain_changes(before, after),
            (Some(TypeKind::Composite(before)), TypeKind::Composite(after)) => {
                self.attribute_changes(new, before, after)
            }
            _ => Vec::new(),
        };
        for clause in clauses {
            self.add(
                Phase::Create,
                format!("ALTER {} {} {clause}", type_keyword(new, self.dialect), self.new.qualified(&new.name)),
            );
        }
        self.describe(Phase::Create, subject, old.and_then(|old| old.comment.as_ref()), new.comment.as_ref());
        let attributes = Parts::between(old.map_or(&[][..], |old| attributes(old)), attributes(new));
        self.describe_parts(Phase::Create, subject, "COLUMN", &attributes, |own| (Some(&own.name), &own.comment));
    }

    fn domain_changes(&self, old: &Domain, new: &Domain) -> Vec<String> {
        let dropped = old.checks.iter().filter(|check| !new.checks.contains(check));
        let mut clauses: Vec<_> =
            dropped.map(|check| format!("DROP CONSTRAINT {}", self.old.name(&check.name))).collect();
        if old.default != new.default {
            clauses.push(
                new.default.as_ref().map_or("DROP DEFAULT".to_owned(), |default| format!("SET DEFAULT {default}")),
            );
        }
        if old.not_null != new.not_null {
            clauses.push(if new.not_null { "SET NOT NULL" } else { "DROP NOT NULL" }.to_owned());
        }
        let added = new.checks.iter().filter(|check| !old.checks.contains(check));
        clauses.extend(added.map(|check| format!("ADD {}", self.new.domain_check(check))));
        clauses
    }

    fn attribute_changes(&mut self, user_type: &UserType, old: &[Column], new: &[Column]) -> Vec<String> {
        let (Parts { dropped, added, kept }, sql) = (Parts::between(old, new), self.new);
        let mut clauses = Vec::new();
        for attribute in dropped {
            let statement =
                format!("ALTER TYPE {} DROP ATTRIBUTE {}", sql.qualified(&user_type.name), sql.name(&attribute.name));
            self.add_losing(Phase::Create, statement, self.attribute_losses(user_type.id, attribute));
        }
        for Move { from, to, .. } in
            untangled(kept.iter().map(|(old, new)| Move::bare((), &old.name, &new.name)), self.dialect)
        {
            clauses.push(format!("RENAME ATTRIBUTE {} TO {}", sql.name(&from.name), sql.name(&to.name)));
        }
        clauses.extend(added.iter().map(|attribute| format!("ADD ATTRIBUTE {}", sql.attribute(attribute))));
        clauses
    }

    /// Runs last, to see whether the rest of the plan uses a label that it adds.
    pub(super) fn change_labels(&mut self) {
        for (old, new) in self.work.diff.types.iter().filter_map(Change::both) {
            let (TypeKind::Enum(before), TypeKind::Enum(after)) = (&old.kind, &new.kind) else { continue };
            let (labels, sql, name) = (Parts::between(before, after), self.new, self.old.qualified(&old.name));
            let moves = labels.kept.iter().map(|(old, new)| Move::bare((), &old.name, &new.name));
            // A dropped label that gives up its name must not pass for its successor when rows are cast.
            let in_the_way =
                labels.dropped.iter().filter(|label| labels.kept.iter().any(|(_, new)| new.name == label.name));
            let moves = moves
                .chain(in_the_way.map(|label| Move::bare((), &label.name, &super::rename::aside(&label.name, "old"))));
            for Move { from, to, .. } in untangled(moves, self.dialect) {
                let (from, to) = (sql.literal(&from.name), sql.literal(&to.name));
                self.add(Phase::Labels, format!("ALTER TYPE {name} RENAME VALUE {from} TO {to}"));
            }
            if !self.work.is_created(Dependency::Type(new.id)) {
                self.add_labels(&name, before, after);
            }
        }
    }

    fn add_labels(&mut self, type_name: &str, old: &[Label], new: &[Label]) {
        let is_old = |label: &Label| old.iter().any(|before| before.id == label.id);
        for (position, label) in new.iter().enumerate().filter(|(_, label)| !is_old(label)) {
            let next = new[position..].iter().find(|later| is_old(later));
            let place = next.map(|next| format!("BEFORE {}", self.new.literal(&next.name)));
            let clauses = ["ADD VALUE".to_owned(), self.new.literal(&label.name)].into_iter().chain(place).join(" ");
            // Rows that are cast to the type may hold the label too.
            let is_used = |sql: &str| sql.contains(label.name.as_str()) || sql.contains(" USING ");
            let sql = format!("ALTER TYPE {type_name} {clauses}");
            if self.steps.iter().any(|(phase, step)| *phase > Phase::Labels && is_used(&step.sql)) {
                self.add_outside_transaction(Phase::Labels, sql);
            } else {
                self.add(Phase::Labels, sql);
            }
        }
    }
}

fn attributes(user_type: &UserType) -> &[Column] {
    match &user_type.kind {
        TypeKind::Composite(attributes) => attributes,
        _ => &[],
    }
}
