//! Context views, and what depends on what.

use crowfoot_analysis::dependencies::{ContextMap, Relations, Towards};
use crowfoot_schema::{ContextId, Dependency, Diagram, Schema, TableId, counted};
use crowfoot_workspace::edit::{Target, find_card};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, names};
use crate::call::Call;
use crate::text::Text;
use crate::wire::{Result, refuse};

/// Lists the context views (named sub-diagrams) and the groups (coloured boxes), with their tables. Use it to
/// learn how the person divides the schema.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContextViews {
    diagram: String,
}

impl Tool for ContextViews {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let Diagram { schema, sheet, contexts, .. } = &reading.diagram;
        let mut text = Text::starting(reading.heading());
        text.line(format_args!(
            "{}, {}",
            counted(contexts.len(), "context view"),
            counted(sheet.groups.len(), "group")
        ));
        for view in contexts.values().sorted_by_key(|view| &view.name) {
            let description = view.description.as_ref().map(|words| format!(" -- {words}")).unwrap_or_default();
            text.line(format_args!("context view {}{description}", view.name));
            text.line(format_args!("  {}", names(schema, view.tables.iter().copied())));
        }
        for group in sheet.groups.values().sorted_by_key(|group| &group.name) {
            text.line(format_args!("group {}", group.name));
            text.line(format_args!("  {}", names(schema, group.tables.iter().copied())));
        }
        Ok(text.into())
    }
}

/// With `table`: what it refers to, and the tables, views, functions and triggers that depend on it. Use it before
/// you change or drop a table. Without: the foreign keys between context views, and their cycles, indirect ones too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dependencies {
    diagram: String,
    table: Option<Target>,
    /// How many foreign keys away to look; 1 unless given.
    depth: Option<usize>,
    /// Gives the shortest chain of joins from `table` to this one instead.
    path_to: Option<Target>,
}

impl Tool for Dependencies {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let schema = &reading.diagram.schema;
        let mut text = Text::starting(reading.heading());
        let card = |target: &Target| find_card(schema, target).map(|id| schema.partition_root(id));
        let relations = || call.service.relations.get_or(schema.clone(), || Relations::of(schema));
        match (&self.table, &self.path_to) {
            (None, Some(_)) => return refuse("`path_to` needs `table`, where the path starts"),
            (None, None) => between_contexts(&mut text, &reading.diagram),
            (Some(from), Some(to)) => match relations().join_path(card(from)?, card(to)?) {
                Some(links) => text.list("Joins", links.into_iter().map(|link| link.condition(schema))),
                None => text.line(format_args!("No chain of relations joins {from} to {to}.")),
            },
            (Some(table), None) => {
                let table = card(table)?;
                of_table(&mut text, schema, table);
                if let Some(depth @ 2..) = self.depth {
                    further(&mut text, schema, &relations(), table, depth);
                }
            }
        }
        Ok(text.into())
    }
}

fn of_table(text: &mut Text, schema: &Schema, table: TableId) {
    let relations = |is_wanted: &dyn Fn(TableId, TableId) -> bool| {
        let found = schema.relations().filter(|(child, _, key)| is_wanted(child.id, key.parent));
        let lines = found.map(|(child, constraint, key)| {
            let columns = child.column_names(&key.columns).join(", ");
            let rule =
                if constraint.is_virtual() { "virtual".into() } else { format!("on delete {}", key.on_delete.words()) };
            format!("{}({columns}) -> {}, {rule}", schema.short_name(child.id), schema.short_name(key.parent))
        });
        lines.sorted().collect_vec()
    };
    let is_it = |id| schema.partition_root(id) == table;
    let uses = |dependencies: &[Dependency]| dependencies.iter().any(|dependency| dependency.table() == Some(table));
    let views = schema.views.iter().filter(|view| uses(&view.depends_on)).map(|view| ("view", &view.name));
    let functions = schema.functions.iter().filter(|it| uses(&it.depends_on)).map(|it| ("function", &it.name));
    let triggers = schema.triggers.iter().filter(|it| it.table == table).map(|it| ("trigger", &it.name));
    let heirs = schema.tables.iter().filter(|it| it.inherits.contains(&table)).map(|it| ("heir", &it.name));
    let users = views.chain(functions).chain(triggers).chain(heirs);
    let read = schema.views.get(table).into_iter().flat_map(|view| &view.depends_on).filter_map(|it| it.table());
    let lists = [
        ("Refers to", relations(&|child, _| is_it(child))),
        ("Reads", read.map(|id| schema.short_name(id)).sorted().dedup().collect()),
        ("Referenced by", relations(&|_, parent| is_it(parent))),
        ("Used by", users.map(|(kind, name)| format!("{kind} {}", name.short(schema.dialect))).sorted().collect()),
    ];
    if lists.iter().all(|(_, lines)| lines.is_empty()) {
        text.line(format_args!("{} depends on nothing, and nothing on it.", schema.short_name(table)));
    }
    lists.into_iter().for_each(|(heading, lines)| text.list(heading, lines));
}

fn further(text: &mut Text, schema: &Schema, relations: &Relations, table: TableId, depth: usize) {
    for (heading, towards) in
        [("Refers indirectly to", Towards::Parents), ("Referenced indirectly by", Towards::Children)]
    {
        let rings = relations.neighbours(&[table], depth, towards).into_iter().chunk_by(|&(_, distance)| distance);
        let rings = rings.into_iter().filter(|&(distance, _)| distance > 1);
        text.list(heading, rings.map(|(hops, ring)| format!("{hops} away: {}", names(schema, ring.map(|(id, _)| id)))));
    }
}

fn between_contexts(text: &mut Text, diagram: &Diagram) {
    if diagram.contexts.is_empty() {
        return text.line("There are no context views. Name a `table`, or make some with set_context_view actions.");
    }
    let map = ContextMap::of(diagram);
    let name = |id: &ContextId| diagram.contexts.get(id).map_or("", |view| &view.name);
    let counts = [(map.views.len(), "context view"), (map.arrows.len(), "arrow"), (map.cycles.len(), "cycle")];
    text.line(counts.map(|(count, noun)| counted(count, noun)).join(", "));
    text.list("Cycles", map.cycles.iter().map(|cycle| cycle.iter().chain(cycle.first()).map(name).join(" -> ")));
    for arrow in &map.arrows {
        let heading = format!("{} depends on {}", name(&arrow.from), name(&arrow.to));
        text.list(&heading, arrow.links.iter().map(|link| link.condition(&diagram.schema)));
    }
}
