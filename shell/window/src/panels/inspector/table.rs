//! A table or a view in the inspector.

use std::rc::Rc;

use crowfoot_analysis::search::Found;
use crowfoot_render::Item;
use crowfoot_schema::{ConstraintId, Schema, Table, TableId};
use crowfoot_workspace::edit::Command;
use egui::Ui;

use super::{column, constraints};
use crate::bars::action_button;
use crate::kit::{self, Button, Icon, LiveField, Row};
use crate::{Action, App};

/// A relation as one of its two tables sees it.
pub struct Related {
    line: ConstraintId,
    other: TableId,
    name: String,
    columns: String,
    is_outward: bool,
}

fn relations(schema: &Schema, id: TableId) -> Rc<[Related]> {
    let own = schema.relations().filter(|(child, _, key)| child.id == id || key.parent == id);
    let related = own.map(|(child, relation, key)| {
        let (is_outward, other) = if child.id == id { (true, key.parent) } else { (false, child.id) };
        Related {
            line: relation.id,
            other,
            name: schema.short_name(other),
            columns: child.column_names(&key.columns).join(", "),
            is_outward,
        }
    });
    let mut related: Vec<_> = related.collect();
    related.sort_by(|a, b| (!a.is_outward, &a.name, &a.columns).cmp(&(!b.is_outward, &b.name, &b.columns)));
    related.into()
}

pub fn show(ui: &mut Ui, app: &mut App, id: TableId) -> Option<()> {
    let state = app.state()?;
    let schema = &state.diagram.schema;
    let (table, view) = (schema.tables.get(id), schema.views.get(id));
    let name = schema.short_name(id);
    let rename = |to| app.command(Command::RenameTable { table: id.into(), to });
    LiveField::new("Name", &name).uncaptioned().style(|field| field.font(kit::strong(14.0))).show(ui, rename);
    let comment = table.map_or(view.and_then(|view| view.comment.as_deref()), |table| table.comment.as_deref());
    let describe = |text| app.command(Command::Describe { table: id.into(), column: None, text });
    LiveField::new("Description", comment.unwrap_or_default())
        .uncaptioned()
        .style(|field| field.hint("Add a description").lines(2))
        .show(ui, describe);

    if let Some(view) = view {
        kit::section(ui, "Columns", None);
        kit::rows(ui, view.columns.len(), |ui, place| {
            let column = &view.columns[place];
            ui.add(Row::new(&column.name).icon(Icon::COLUMN).mono_detail(&column.data_type.abbreviated()));
        });
        kit::section(ui, if view.materialized { "Materialized query" } else { "Query" }, None);
        kit::code(ui, &view.query);
        return None;
    }
    let table = table?;
    ui.horizontal(|ui| {
        action_button(ui, app, Action::Focus, Button::new("Neighbours").icon(Icon::FOCUS));
        action_button(ui, app, Action::NewRelatedTable, Button::new("Related table").icon(Icon::PLUS));
        crate::bars::tool(ui, app, Action::WhoChanged);
    });
    if let Some(rows) = state.estimates().get(&id).and_then(|estimate| estimate.rows) {
        kit::muted(ui, format!("About {}", kit::counted(rows as usize, "row")));
    }
    if kit::section(ui, "Columns", Some("Add column")) {
        app.perform(Action::AddColumn);
    }
    column::list(ui, app, table);
    related(ui, app, schema, id);
    constraints::show(ui, app, table);
    engine_details(ui, schema, table);
    Some(())
}

fn related(ui: &mut Ui, app: &mut App, schema: &Schema, id: TableId) -> Option<()> {
    if kit::section(ui, "Relations", Some("Add relation")) {
        app.perform(Action::Relate);
    }
    let tab = app.tab_mut()?;
    let related = tab.inspector.relations.get((tab.outline, id), || relations(schema, id)).clone();
    if related.is_empty() {
        kit::muted(ui, "Drag a column to another table to relate them.");
    }
    let mut row = |ui: &mut Ui, place: usize| {
        let relation = &related[place];
        let icon = if relation.is_outward { Icon::ARROW_RIGHT } else { Icon::ARROW_LEFT };
        let response = ui.add(Row::new(&relation.name).icon(icon).mono_detail(&relation.columns));
        match app.view_mut().filter(|_| response.clicked()) {
            Some(view) if view.picture().line(relation.line).is_some() => view.select([Item::Line(relation.line)]),
            Some(_) => app.go_to(Found::Table(relation.other)),
            None => {}
        }
    };
    super::folding(ui, "relations", related.len(), 0, |ui, count| _ = kit::rows(ui, count, &mut row));
    Some(())
}

/// What is shown but edited only through SQL.
fn engine_details(ui: &mut Ui, schema: &Schema, table: &Table) {
    let partitioning = table.partition_by.iter().map(|by| format!("PARTITION BY {by}"));
    let parents = table.inherits.iter().map(|&parent| format!("INHERITS {}", schema.short_name(parent)));
    let options = table.options.iter().map(|(name, value)| format!("{name} {value}"));
    let mut triggers: Vec<_> = schema
        .triggers
        .iter()
        .filter(|it| it.table == table.id)
        .map(|it| format!("TRIGGER {}", it.name.name))
        .collect();
    triggers.sort();
    let lines: Vec<_> = partitioning.chain(parents).chain(options).chain(triggers).collect();
    if !lines.is_empty() {
        kit::section(ui, "More", None);
        kit::code(ui, &lines.join("\n"));
    }
}
