//! A table's columns in the inspector. The current one opens to show everything about it.

use std::ops::Range;

use crowfoot_analysis::search::Found;
use crowfoot_schema::{Column, Table};
use crowfoot_workspace::edit::{ColumnChanges, ColumnDraft, Command};
use egui::Ui;

use crate::bars::action_button;
use crate::kit::{self, Button, Icon, LiveField, Row};
use crate::{Action, App};

/// The place of the column that is being dragged.
struct Dragged(usize);

pub fn list(ui: &mut Ui, app: &mut App, table: &Table) -> Option<()> {
    let tab = app.tab_mut()?;
    // The editor on the canvas already shows the column, and steps through them quickly.
    let current = tab.view().row.filter(|_| tab.editor.is_none()).map(|(_, column)| column);
    let is_newly_current = std::mem::replace(&mut tab.inspector.revealed, current) != current;
    let open = table.columns.iter().position(|column| Some(column.id) == current);
    super::folding(ui, "columns", table.columns.len(), open.map_or(0, |place| place + 1), |ui, count| {
        let split = open.map_or(count, |place| place + 1);
        rows(ui, app, table, 0..split, open);
        if let Some(column) = open.map(|place| &table.columns[place]) {
            let shown = ui.push_id(column.id, |ui| super::details(ui, |ui| details(ui, app, table, column)));
            if is_newly_current {
                ui.scroll_to_rect(shown.response.rect.expand(kit::ROW_HEIGHT), None);
            }
        }
        rows(ui, app, table, split..count, open);
    });
    Some(())
}

fn rows(ui: &mut Ui, app: &mut App, table: &Table, places: Range<usize>, open: Option<usize>) {
    let colours = kit::colours(ui);
    kit::rows(ui, places.len(), |ui, offset| {
        let place = places.start + offset;
        let (column, is_open) = (&table.columns[place], open == Some(place));
        let (icon, colour) = if table.primary_key().contains(&column.id) {
            (Icon::KEY, colours.key)
        } else if table.relations().any(|(_, key)| key.columns.contains(&column.id)) {
            (Icon::REFERENCE, colours.accent)
        } else {
            (if column.nullable { Icon::COLUMN } else { Icon::REQUIRED }, colours.faint)
        };
        let data_type = format!("{}{}", column.data_type.abbreviated(), if column.nullable { "?" } else { "" });
        let response = ui.add(
            Row::new(&column.name).icon(icon).icon_colour(colour).mono_detail(&data_type).selected(is_open).draggable(),
        );
        if let Some(view) = app.view_mut().filter(|_| response.clicked()) {
            view.select_row(table.id, Some(column.id).filter(|_| !is_open));
        }
        response.dnd_set_drag_payload(Dragged(place));
        if let Some(dragged) = response.dnd_hover_payload::<Dragged>().filter(|dragged| dragged.0 != place) {
            let y = if dragged.0 < place { response.rect.bottom() } else { response.rect.top() };
            ui.painter().hline(response.rect.x_range(), y, (2.0, colours.accent));
        }
        if let Some(moved) = response.dnd_release_payload::<Dragged>().and_then(|dragged| table.columns.get(dragged.0))
        {
            app.try_command(Command::MoveColumn {
                table: table.id.into(),
                column: moved.name.to_string(),
                position: place,
            });
        }
    });
}

fn details(ui: &mut Ui, app: &mut App, table: &Table, column: &Column) {
    let alter = |set| Command::AlterColumn { table: table.id.into(), column: column.name.to_string(), set };
    let nothing = ColumnChanges::default;
    LiveField::new("Column", &column.name)
        .show(ui, |name| app.command(alter(ColumnChanges { name: Some(name), ..nothing() })));
    LiveField::new("Type", column.data_type.as_str())
        .style(|field| field.mono())
        .show(ui, |text| app.command(alter(ColumnChanges { data_type: Some(text), ..nothing() })));
    let user_type =
        app.state().and_then(|state| state.diagram.schema.user_type(&column.data_type).map(|found| found.id));
    if let Some(id) =
        user_type.filter(|_| ui.add(Button::new("Show this type").icon(Icon::ENUM).quiet().small()).clicked())
    {
        app.go_to(Found::Type(id));
    }
    match &column.generated {
        Some(generated) => {
            kit::caption(ui, "Generated as");
            kit::code(ui, &generated.expression);
        }
        None => {
            LiveField::new("Default", column.default.as_deref().unwrap_or_default())
                .style(|field| field.mono().hint("now(), 0, 'text'"))
                .show(ui, |text| app.command(alter(ColumnChanges { default: Some(text), ..nothing() })));
        }
    }
    LiveField::new("Column description", column.comment.as_deref().unwrap_or_default()).show(ui, |text| {
        app.command(Command::Describe { table: table.id.into(), column: Some(column.name.to_string()), text })
    });

    ui.spacing_mut().item_spacing.y = 2.0;
    ui.add_space(2.0);
    let mut draft = ColumnDraft::of(table, column);
    let flags = [("Primary key", &mut draft.primary), ("Not null", &mut draft.required), ("Unique", &mut draft.unique)];
    if flags.map(|(label, is_on)| kit::switch(ui, label, is_on)).contains(&true) {
        let outcome = app.edit(|sheet| draft.store(sheet.diagram, table.id, Some(column.id)));
        app.accept(outcome);
    }
    let mut is_numbered = column.identity.is_some();
    if column.data_type.family() == crowfoot_schema::TypeFamily::Integer
        && column.serial_type().is_none()
        && kit::switch(ui, "Numbered automatically", &mut is_numbered)
    {
        app.try_command(alter(ColumnChanges { auto_increment: Some(is_numbered), ..nothing() }));
    }
    ui.add_space(4.0);
    action_button(
        ui,
        app,
        Action::Delete,
        Button::new("Drop column").icon(Icon::TRASH).quiet().small().colour(kit::colours(ui).danger),
    );
}
