//! Applies an event. It never validates the design again, so old logs always replay.

use std::mem::take;
use std::sync::Arc;

use imbl::OrdMap;
use rustc_hash::FxHashMap;

use crate::*;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an event names {0} that the diagram does not have")]
pub struct DamagedLog(&'static str);

pub fn apply(diagram: &mut Diagram, event: &Event) -> Result<(), DamagedLog> {
    let schema = &mut diagram.schema;
    match event {
        Event::Properties { after, .. } => diagram.properties = (**after).clone(),
        Event::Dialect { after, .. } => schema.dialect = *after,
        Event::Table(Change { before: Some(_), after: Some(head) }) => in_table(schema, head.id, |table| {
            let (columns, constraints, indexes) =
                (take(&mut table.columns), take(&mut table.constraints), take(&mut table.indexes));
            *table = Table { columns, constraints, indexes, ..head.head() };
            Ok(())
        })?,
        Event::Table(change) => set_object(&mut schema.tables, change),
        Event::Column { table, event } => in_table(schema, *table, |table| edit_list(&mut table.columns, event))?,
        Event::Constraint { table, event } => {
            in_table(schema, *table, |table| edit_list(&mut table.constraints, event))?;
        }
        Event::Index { table, event } => in_table(schema, *table, |table| edit_list(&mut table.indexes, event))?,
        Event::Namespace(change) => set_object(&mut schema.namespaces, change),
        Event::Extension(change) => set_object(&mut schema.extensions, change),
        Event::Type(change) => set_object(&mut schema.types, change),
        Event::Sequence(change) => set_object(&mut schema.sequences, change),
        Event::View(change) => set_object(&mut schema.views, change),
        Event::Function(change) => set_object(&mut schema.functions, change),
        Event::Trigger(change) => set_object(&mut schema.triggers, change),
        Event::Attachment(change) => set_object(&mut schema.attachments, change),
        Event::Context { context, change } => match change.both() {
            Some((_, head)) => {
                let view = diagram.contexts.get_mut(context).ok_or(DamagedLog("a context view"))?;
                *view = ContextView { sheet: take(&mut view.sheet), ..head.clone() };
            }
            None => set_entry(&mut diagram.contexts, *context, change),
        },
        Event::Sheet { context, event } => {
            let sheet = diagram.sheet_of_mut(*context).ok_or(DamagedLog("a context view"))?;
            match event {
                SheetEvent::Placement { table, change } => set_entry(&mut sheet.placements, *table, change),
                SheetEvent::Route { relation, change } => set_entry(&mut sheet.routes, *relation, change),
                SheetEvent::Group { group, change } => set_entry(&mut sheet.groups, *group, change),
                SheetEvent::Note { note, change } => set_entry(&mut sheet.notes, *note, change),
            }
        }
    }
    Ok(())
}

fn in_table(
    schema: &mut Schema,
    id: TableId,
    edit: impl FnOnce(&mut Table) -> Result<(), DamagedLog>,
) -> Result<(), DamagedLog> {
    schema.tables.update(id, edit).ok_or(DamagedLog("a table"))?
}

fn set_object<T: Object>(objects: &mut Objects<T>, change: &Change<Arc<T>>) {
    match (&change.before, &change.after) {
        (_, Some(after)) => objects.insert(after.clone()),
        (Some(before), None) => drop(objects.remove(before.id())),
        (None, None) => {}
    }
}

fn set_entry<K: Ord + Clone, V: Clone>(map: &mut OrdMap<K, V>, key: K, change: &Change<V>) {
    match &change.after {
        Some(after) => map.insert(key, after.clone()),
        None => map.remove(&key),
    };
}

fn edit_list<T: Identified + Clone>(list: &mut Vec<T>, event: &ListEvent<T, T::Id>) -> Result<(), DamagedLog> {
    let position = |list: &[T], item: &T| {
        list.iter().position(|other| other.id() == item.id()).ok_or(DamagedLog("a part of a table"))
    };
    match event {
        ListEvent::Added { at, item } => list.insert((*at).min(list.len()), (**item).clone()),
        ListEvent::Removed { item, .. } => drop(list.remove(position(list, item)?)),
        ListEvent::Changed { after, .. } => {
            let at = position(list, after)?;
            list[at] = (**after).clone();
        }
        ListEvent::Reordered { after, .. } => {
            let ranks: FxHashMap<_, _> = after.iter().zip(0..).collect();
            list.sort_by_key(|item| ranks.get(&item.id()).copied().unwrap_or(usize::MAX));
        }
    }
    Ok(())
}
