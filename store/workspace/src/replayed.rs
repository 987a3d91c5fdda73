//! Draws the past of a migrations folder. Every table has its final place from the step that creates it,
//! so nothing jumps about while the history plays.

use std::sync::Arc;

use crowfoot_layout::Settler;
use crowfoot_schema::{Diagram, Event, Progress, Sheet, TableId, apply};
use rustc_hash::FxHashMap;

use crate::{Refusal, Result};

/// The diagram after each migration but the last, which gives `last` itself.
pub(crate) fn stages(last: &Diagram, migrations: &[(String, Vec<Event>)], progress: &Progress) -> Result<Vec<Diagram>> {
    let (mut stages, mut diagram) = (Vec::new(), Diagram::default());
    let mut with_dropped = last.clone();
    for (name, events) in migrations.iter().take(migrations.len().saturating_sub(1)) {
        for event in events {
            apply(&mut diagram, event).map_err(|cause| Refusal::new(format!("{name}: {cause}")))?;
        }
        for id in events.iter().filter_map(Event::table).filter(|&id| last.schema.name_of(id).is_none()) {
            diagram.schema.tables.get(id).inspect(|&table| with_dropped.schema.tables.insert(table.clone()));
            diagram.schema.views.get(id).inspect(|&view| with_dropped.schema.views.insert(view.clone()));
        }
        stages.push(diagram.clone());
    }
    if with_dropped != *last {
        Settler::default().settle(last, &mut with_dropped, progress)?;
    }
    let mut whole = last.sheet.clone();
    for (&table, &placement) in &with_dropped.sheet.placements {
        whole.placements.entry(table).or_insert(placement);
    }
    draw(&mut stages, &whole);
    Ok(stages)
}

/// Gives each stage its share of the whole sheet, at the cost of what changed in it.
fn draw(stages: &mut [Diagram], whole: &Sheet) {
    let groups =
        whole.groups.iter().flat_map(|(&id, group)| group.tables.iter().map(move |&table| (table, (id, group))));
    let group_of: FxHashMap<TableId, _> = groups.collect();
    let mut before = Diagram::default();
    for stage in stages {
        let (old, new, mut sheet) = (&before.schema, &stage.schema, before.sheet.clone());
        let (tables, views) = (old.tables.changes(&new.tables), old.views.changes(&new.views));
        for (constraint, _) in tables.iter().flat_map(|change| &change.before).flat_map(|table| table.relations()) {
            sheet.routes.remove(&constraint.id);
        }
        for (constraint, _) in tables.iter().flat_map(|change| &change.after).flat_map(|table| table.relations()) {
            sheet.routes.extend(whole.routes.get(&constraint.id).map(|route| (constraint.id, route.clone())));
        }
        let views = views.iter().filter_map(|change| Some(change.latest()?.id));
        for id in tables.iter().filter_map(|change| Some(change.latest()?.id)).chain(views) {
            match whole.placements.get(&id).filter(|_| new.name_of(id).is_some()) {
                Some(&placement) => sheet.placements.insert(id, placement),
                None => sheet.placements.remove(&id),
            };
            if let Some(&(group, last)) = group_of.get(&id) {
                let empty = || Arc::new(crowfoot_schema::Group { tables: [].into(), ..(**last).clone() });
                Arc::make_mut(sheet.groups.entry(group).or_insert_with(empty)).tables.insert(id);
            }
        }
        stage.sheet = sheet;
        before = stage.clone();
    }
}
