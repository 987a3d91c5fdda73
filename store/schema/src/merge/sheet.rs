//! Merges how a diagram is drawn. Where both sides moved a card or a line, ours stays unasked.

use imbl::OrdMap;
use rustc_hash::FxHashSet;

use super::{Merger, Sides, undisputed};
use crate::*;

impl Merger<'_> {
    pub(super) fn sheets(&mut self, merged: &mut Diagram) {
        let [base, _, theirs] = self.sides;
        self.sheet(&mut merged.sheet, &base.sheet, &theirs.sheet);
        each_entry(&mut merged.contexts, &base.contexts, &theirs.contexts, |id, sides| {
            let heads = sides.map(|side| side.map(ContextView::head));
            let head = self.value(Part::Context(id), heads.each_ref().map(Option::as_ref))?;
            let [base, mut sheet, theirs] = sides.map(|side| side.map(|view| view.sheet.clone()).unwrap_or_default());
            match sides {
                [_, None, _] => sheet = theirs,
                [_, _, None] => {}
                _ => self.sheet(&mut sheet, &base, &theirs),
            }
            Some(ContextView { sheet, ..head })
        });
    }

    fn sheet(&mut self, merged: &mut Sheet, base: &Sheet, theirs: &Sheet) {
        fn quietly<K, V: Clone + PartialEq>(_: K, sides: Sides<Option<&V>>) -> Option<V> {
            undisputed(sides).unwrap_or(sides[1]).cloned()
        }
        each_entry(&mut merged.placements, &base.placements, &theirs.placements, quietly);
        each_entry(&mut merged.routes, &base.routes, &theirs.routes, quietly);
        each_entry(&mut merged.groups, &base.groups, &theirs.groups, |id, sides| self.value(Part::Group(id), sides));
        each_entry(&mut merged.notes, &base.notes, &theirs.notes, |id, sides| self.value(Part::Note(id), sides));
    }
}

/// Decides each entry that they changed. `merged` starts as ours.
fn each_entry<K: Ord + Copy, V: Clone + Eq>(
    merged: &mut OrdMap<K, V>,
    base: &OrdMap<K, V>,
    theirs: &OrdMap<K, V>,
    mut decide: impl FnMut(K, Sides<Option<&V>>) -> Option<V>,
) {
    for (key, change) in map_changes(base, theirs) {
        let decided = decide(key, [change.before.as_ref(), merged.get(&key), change.after.as_ref()]);
        set_entry(merged, key, decided);
    }
}

pub(super) fn set_entry<K: Ord + Clone, V: Clone>(map: &mut OrdMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}

/// Drops what the sheets say of things that are gone, and gives a table that outlived its removal on
/// one side the place that it has on the other.
pub(super) fn tidy(merged: &mut Diagram, sides: [&Diagram; 2]) {
    let schema = &merged.schema;
    for [side, other] in [sides, [sides[1], sides[0]]] {
        for (&table, &placement) in &side.sheet.placements {
            if other.schema.name_of(table).is_none() && !merged.sheet.placements.contains_key(&table) {
                merged.sheet.placements.insert(table, placement);
            }
        }
    }
    let relations: FxHashSet<_> = schema.relations().map(|(_, constraint, _)| constraint.id).collect();
    tidy_sheet(&mut merged.sheet, &sides[0].sheet, |table| schema.name_of(table).is_some(), &relations);
    for (id, mut view) in merged.contexts.clone() {
        view.tables.retain(|&table| schema.name_of(table).is_some());
        let ours = sides[0].sheet_of(Some(id)).cloned().unwrap_or_default();
        tidy_sheet(&mut view.sheet, &ours, |table| schema.name_of(table).is_some(), &relations);
        merged.contexts.insert(id, view);
    }
}

fn tidy_sheet(sheet: &mut Sheet, ours: &Sheet, exists: impl Fn(TableId) -> bool, relations: &FxHashSet<ConstraintId>) {
    let before = sheet.clone();
    for table in before.placements.keys().filter(|&&table| !exists(table)) {
        sheet.placements.remove(table);
    }
    for relation in before.routes.keys().filter(|relation| !relations.contains(relation)) {
        sheet.routes.remove(relation);
    }
    // A table that each side put into a different group stays in ours.
    let is_ours = |id: &GroupId, table: &TableId| ours.groups.get(id).is_some_and(|group| group.tables.contains(table));
    let kept: FxHashSet<_> =
        before.groups.iter().flat_map(|(id, group)| group.tables.iter().filter(|table| is_ours(id, table))).collect();
    for (id, group) in &before.groups {
        let stays = |table: &TableId| exists(*table) && (is_ours(id, table) || !kept.contains(table));
        if !group.tables.iter().all(stays) {
            let tables = group.tables.iter().copied().filter(stays).collect();
            sheet.groups.insert(*id, Group { tables, ..Group::clone(group) }.into());
        }
    }
}
