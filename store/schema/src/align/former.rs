//! Keeps former names, by which a database that has not seen a rename is still recognised.

use rustc_hash::FxHashMap;

use crate::*;

/// Records in `after` every name that the edit from `before` replaced. It looks only at what changed.
pub fn remember_renames(before: &Schema, after: &mut Schema) {
    remember_in(&before.tables, &mut after.tables, |old, new| {
        remember(&old.name, &old.former_names, &new.name, &mut new.former_names);
        remember_columns(&old.columns, &mut new.columns);
    });
    remember_in(&before.views, &mut after.views, |old, new| {
        remember(&old.name, &old.former_names, &new.name, &mut new.former_names);
    });
    remember_in(&before.types, &mut after.types, |old, new| {
        remember(&old.name, &old.former_names, &new.name, &mut new.former_names);
        match (&old.kind, &mut new.kind) {
            (TypeKind::Enum(old), TypeKind::Enum(new)) => for_each_kept(old, new, |old, new| {
                remember(&old.name, &old.former_names, &new.name, &mut new.former_names);
            }),
            (TypeKind::Composite(old), TypeKind::Composite(new)) => remember_columns(old, new),
            _ => {}
        }
    });
}

fn remember_in<T: Object>(before: &Objects<T>, after: &mut Objects<T>, remember: impl Fn(&T, &mut T)) {
    for change in before.changes(after) {
        if let Change { before: Some(old), after: Some(new) } = change {
            after.update(new.id(), |new| remember(&old, new));
        }
    }
}

fn remember_columns(old: &[Column], new: &mut [Column]) {
    for_each_kept(old, new, |old, new| remember(&old.name, &old.former_names, &new.name, &mut new.former_names));
}

fn for_each_kept<T: Identified>(old: &[T], new: &mut [T], visit: impl Fn(&T, &mut T)) {
    let old: FxHashMap<_, _> = old.iter().map(|item| (item.id(), item)).collect();
    for item in new {
        if let Some(before) = old.get(&item.id()) {
            visit(before, item);
        }
    }
}

/// Going back to a former name forgets that name and all that came after it.
fn remember<N: Clone + PartialEq>(old: &N, old_former: &[N], new: &N, former: &mut Vec<N>) {
    if former.is_empty() {
        former.extend_from_slice(old_former);
    }
    if old != new && !former.contains(old) {
        former.push(old.clone());
    }
    if let Some(position) = former.iter().position(|name| name == new) {
        former.truncate(position);
    }
}
