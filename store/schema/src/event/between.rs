//! Derives the events that turn one diagram into another.

use std::sync::Arc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use rustc_hash::FxHashMap;

use crate::*;

/// Applied in order to `before`, the events give exactly `after`.
pub fn events_between(before: &Diagram, after: &Diagram) -> Vec<Event> {
    let mut events = Vec::new();
    if before.properties != after.properties {
        events.push(Event::Properties {
            before: Box::new(before.properties.clone()),
            after: Box::new(after.properties.clone()),
        });
    }
    schema_events(&before.schema, &after.schema, &mut events);
    sheet_events(None, &before.sheet, &after.sheet, &mut events);
    for (context, change) in map_changes(&before.contexts, &after.contexts) {
        let Some((old, new)) = change.both() else {
            events.push(Event::Context { context, change: Box::new(change) });
            continue;
        };
        let heads = Change { before: Some(old.head()), after: Some(new.head()) };
        if heads.before != heads.after {
            events.push(Event::Context { context, change: Box::new(heads) });
        }
        sheet_events(Some(context), &old.sheet, &new.sheet, &mut events);
    }
    events
}

fn schema_events(old: &Schema, new: &Schema, events: &mut Vec<Event>) {
    if old.dialect != new.dialect {
        events.push(Event::Dialect { before: old.dialect, after: new.dialect });
    }
    events.extend(old.namespaces.changes(&new.namespaces).into_iter().map(Event::Namespace));
    events.extend(old.extensions.changes(&new.extensions).into_iter().map(Event::Extension));
    events.extend(old.types.changes(&new.types).into_iter().map(Event::Type));
    events.extend(old.sequences.changes(&new.sequences).into_iter().map(Event::Sequence));
    for change in old.tables.changes(&new.tables) {
        match change.both() {
            Some((before, after)) => table_events(before, after, events),
            None => events.push(Event::Table(change)),
        }
    }
    events.extend(old.views.changes(&new.views).into_iter().map(Event::View));
    events.extend(old.functions.changes(&new.functions).into_iter().map(Event::Function));
    events.extend(old.triggers.changes(&new.triggers).into_iter().map(Event::Trigger));
    events.extend(old.attachments.changes(&new.attachments).into_iter().map(Event::Attachment));
}

fn table_events(old: &Table, new: &Table, events: &mut Vec<Event>) {
    let (before, after, table) = (old.head(), new.head(), new.id);
    if before != after {
        events.push(Event::Table(Change { before: Some(Arc::new(before)), after: Some(Arc::new(after)) }));
    }
    events.extend(list_events(&old.columns, &new.columns).map(|event| Event::Column { table, event }));
    events.extend(list_events(&old.constraints, &new.constraints).map(|event| Event::Constraint { table, event }));
    events.extend(list_events(&old.indexes, &new.indexes).map(|event| Event::Index { table, event }));
}

/// Removals run from the end and additions from the start, so that each position is exact both
/// forwards and in reverse.
fn list_events<T: Identified + Clone + Eq>(old: &[T], new: &[T]) -> impl Iterator<Item = ListEvent<T, T::Id>> {
    let [old_items, new_items] =
        [old, new].map(|list| list.iter().map(|item| (item.id(), item)).collect::<FxHashMap<_, _>>());
    let boxed = |item: &T| Box::new(item.clone());
    let mut events = Vec::new();
    for (at, item) in old.iter().enumerate().rev() {
        if !new_items.contains_key(&item.id()) {
            events.push(ListEvent::Removed { at, item: boxed(item) });
        }
    }
    let before: Vec<_> = old.iter().map(T::id).filter(|id| new_items.contains_key(id)).collect();
    let after: Vec<_> = new.iter().map(T::id).filter(|id| old_items.contains_key(id)).collect();
    if before != after {
        events.push(ListEvent::Reordered { before, after });
    }
    for (at, item) in new.iter().enumerate() {
        match old_items.get(&item.id()) {
            None => events.push(ListEvent::Added { at, item: boxed(item) }),
            Some(&was) if was != item => events.push(ListEvent::Changed { before: boxed(was), after: boxed(item) }),
            Some(_) => {}
        }
    }
    events.into_iter()
}

fn sheet_events(context: Option<ContextId>, old: &Sheet, new: &Sheet, events: &mut Vec<Event>) {
    let placements =
        map_changes(&old.placements, &new.placements).map(|(table, change)| SheetEvent::Placement { table, change });
    let routes = map_changes(&old.routes, &new.routes).map(|(relation, change)| SheetEvent::Route { relation, change });
    let groups = map_changes(&old.groups, &new.groups).map(|(group, change)| SheetEvent::Group { group, change });
    let notes = map_changes(&old.notes, &new.notes).map(|(note, change)| SheetEvent::Note { note, change });
    events.extend(placements.chain(routes).chain(groups).chain(notes).map(|event| Event::Sheet { context, event }));
}

/// The entries that differ. Nodes that the two maps share are skipped, not compared.
pub fn map_changes<K: Ord + Copy, V: Clone + Eq>(
    before: &OrdMap<K, V>,
    after: &OrdMap<K, V>,
) -> impl Iterator<Item = (K, Change<V>)> {
    before.diff(after).map(|item| match item {
        DiffItem::Add(key, value) => (*key, Change { before: None, after: Some(value.clone()) }),
        DiffItem::Remove(key, value) => (*key, Change { before: Some(value.clone()), after: None }),
        DiffItem::Update { old, new } => (*new.0, Change { before: Some(old.1.clone()), after: Some(new.1.clone()) }),
    })
}
