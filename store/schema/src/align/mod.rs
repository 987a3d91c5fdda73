//! Gives one schema the ids of another, so that a diff by id can compare a file with a database.

mod former;
mod likely;
mod pairing;
mod parts;
mod remap;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub use former::remember_renames;
use pairing::{Answers, Named, Pairing};
use remap::IdMap;

use crate::*;

/// `OLD=NEW`, as in `orders=purchases`, `orders.total=amount` or, for an enum, `mood.sad=blue`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rename {
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the rename {0} matches nothing: {old:?} must be a table, view, type, TABLE.COLUMN or ENUM.LABEL of the old \
     schema, and {new:?} its name in the new one",
    old = .0.old,
    new = .0.new
)]
pub struct UnknownRename(pub Rename);

#[derive(Clone, Debug)]
pub struct Aligned {
    pub schema: Schema,
    /// Drops and additions that look like a rename. They stay apart until someone confirms them.
    pub likely_renames: Vec<Rename>,
}

impl fmt::Display for Rename {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.old, self.new)
    }
}

impl FromStr for Rename {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=') {
            Some((old, new)) if !old.is_empty() && !new.is_empty() => Ok(Self { old: old.into(), new: new.into() }),
            _ => Err(format!("{text:?} is not a rename; write OLD=NEW, such as orders.total=amount")),
        }
    }
}

/// Returns `other` with the ids of `reference` wherever the two hold the same object. Objects are
/// the same by id, else by `renames`, by a former name, by name, and lastly by shape.
pub fn align(reference: &Schema, other: &Schema, renames: &[Rename]) -> Result<Aligned, UnknownRename> {
    let mut aligner = Aligner {
        old: reference,
        new: other,
        answers: Answers::new(renames, reference.dialect),
        ids: IdMap::default(),
        likely_renames: Vec::new(),
    };
    aligner.types();
    aligner.tables();
    aligner.views();
    aligner.other_objects();
    if let Some(unused) = aligner.answers.first_unused() {
        return Err(UnknownRename(unused.clone()));
    }
    aligner.likely_renames.sort();
    Ok(Aligned { schema: aligner.ids.apply(other), likely_renames: aligner.likely_renames })
}

struct Aligner<'a> {
    old: &'a Schema,
    new: &'a Schema,
    answers: Answers<'a>,
    ids: IdMap,
    likely_renames: Vec<Rename>,
}

fn by_id<'a, T: Object>(old: &'a Objects<T>, new: &'a Objects<T>) -> Pairing<'a, T> {
    let sorted = |objects: &'a Objects<T>| objects.sorted().into_iter().map(Arc::as_ref);
    Pairing::by_id(sorted(old), sorted(new))
}

impl Aligner<'_> {
    fn types(&mut self) {
        let mut types = by_id(&self.old.types, &self.new.types);
        types.by_names(&mut self.answers, &[]);
        self.suggest(None, likely::types(&types));
        self.ids.types.extend(types.id_changes());
        for &(old, new) in &types.pairs {
            let owners = [&old.name, &new.name];
            match (&old.kind, &new.kind) {
                (TypeKind::Enum(before), TypeKind::Enum(after)) => {
                    let mut labels = Pairing::by_id(before, after);
                    labels.by_names(&mut self.answers, &owners);
                    self.suggest(Some(&old.name), likely::in_same_place(&labels, before, after));
                    self.ids.labels.extend(labels.id_changes());
                }
                (TypeKind::Composite(before), TypeKind::Composite(after)) => {
                    let mut attributes = Pairing::by_id(before, after);
                    attributes.by_names(&mut self.answers, &owners);
                    self.ids.attributes.extend(attributes.id_changes());
                }
                _ => {}
            }
        }
    }

    fn tables(&mut self) {
        let mut tables = by_id(&self.old.tables, &self.new.tables);
        tables.by_names(&mut self.answers, &[]);
        self.suggest(None, likely::tables(&tables));
        self.ids.tables.extend(tables.id_changes());
        // An inherited column follows its parent's rename, so parents go first.
        let mut pairs = tables.pairs;
        pairs.sort_by_cached_key(|(_, new)| self.new.ancestors(new).len());
        for &(old, new) in &pairs {
            self.columns(old, new);
        }
        for (old, new) in pairs.into_iter().filter(|&(old, new)| !std::ptr::eq(old, new)) {
            parts::pair_constraints(old, new, self.old.dialect, &mut self.ids);
            parts::pair_indexes(&old.indexes, &new.indexes, new.id, self.old.dialect, &mut self.ids);
        }
    }

    fn columns(&mut self, old: &Table, new: &Table) {
        if std::ptr::eq(old, new) {
            return;
        }
        let mut columns = Pairing::by_id(&old.columns, &new.columns);
        for parent in self.new.ancestors(new) {
            let Some(old_parent) = self.old.tables.get(self.ids.table(parent.id)) else { continue };
            let old_name = |column: &Column| {
                let id = self.ids.column(parent.id, parent.column_named(&column.name, self.new.dialect)?.id);
                Some(old_parent.column(id)?.name.clone())
            };
            columns.by_keys(|column| Some(column.name.clone()), old_name);
        }
        columns.by_names(&mut self.answers, &[&old.name, &new.name]);
        self.suggest(Some(&old.name), likely::columns(&columns, old, new));
        self.ids.columns.extend(columns.id_changes().map(|(from, to)| ((new.id, from), to)));
    }

    fn views(&mut self) {
        let mut views = by_id(&self.old.views, &self.new.views);
        views.by_names(&mut self.answers, &[]);
        self.ids.tables.extend(views.id_changes());
        for &(old, new) in &views.pairs {
            let mut columns = Pairing::by_id(&old.columns, &new.columns);
            columns.by_current_name(self.old.dialect);
            self.ids.columns.extend(columns.id_changes().map(|(from, to)| ((new.id, from), to)));
            parts::pair_indexes(&old.indexes, &new.indexes, new.id, self.old.dialect, &mut self.ids);
        }
    }

    fn other_objects(&mut self) {
        let (old, new, ids) = (self.old, self.new, &mut self.ids);

        let mut namespaces = by_id(&old.namespaces, &new.namespaces);
        namespaces.by_current_name(old.dialect);
        ids.namespaces.extend(namespaces.id_changes());

        let mut extensions = by_id(&old.extensions, &new.extensions);
        extensions.by_key(|extension| Some(&extension.name.name));
        ids.extensions.extend(extensions.id_changes());

        let mut sequences = by_id(&old.sequences, &new.sequences);
        sequences.by_names(&mut self.answers, &[]);
        sequences.by_keys(|sequence| sequence.owned_by, |sequence| sequence.owned_by.map(|owner| ids.owner(owner)));
        ids.sequences.extend(sequences.id_changes());

        let mut functions = by_id(&old.functions, &new.functions);
        functions.by_key(|function| Some((&function.name, &function.arguments)));
        if old.dialect != Dialect::Postgres {
            functions.by_current_name(old.dialect);
        }
        ids.functions.extend(functions.id_changes());

        let mut triggers = by_id(&old.triggers, &new.triggers);
        let name = |trigger: &Trigger| old.dialect.fold(&trigger.name.name);
        triggers.by_keys(|old| Some((old.table, name(old))), |new| Some((ids.table(new.table), name(new))));
        ids.triggers.extend(triggers.id_changes());

        let mut attachments = by_id(&old.attachments, &new.attachments);
        attachments.by_key(|attachment| Some(&attachment.definition));
        attachments.by_keys(
            |old| Some((old.kind, old.table, &old.name.name)),
            |new| Some((new.kind, new.table.map(|table| ids.table(table)), &new.name.name)),
        );
        ids.attachments.extend(attachments.id_changes());
    }

    fn suggest<T: Named>(&mut self, owner: Option<&QualifiedName>, pairs: Vec<(&T, &T)>) {
        let dialect = self.old.dialect;
        let prefix = owner.map(|owner| format!("{}.", owner.short(dialect))).unwrap_or_default();
        self.likely_renames.extend(
            pairs
                .into_iter()
                .map(|(old, new)| Rename { old: format!("{prefix}{}", old.spoken(dialect)), new: new.spoken(dialect) }),
        );
    }
}
