//! The diagram itself, a group, a note or several things at once in the inspector.

use crowfoot_schema::{GroupId, Note, NoteId};
use crowfoot_workspace::edit::Command;
use egui::{Color32, Role, Sense, Ui, WidgetInfo, vec2};
use itertools::Itertools;

use crate::bars::tool;
use crate::kit::{self, LiveField, Row};
use crate::{Action, App};

fn actions(ui: &mut Ui, app: &mut App, actions: &[Action]) {
    let possible = actions.iter().copied().filter(|&action| app.can(action)).collect_vec();
    ui.add_space(4.0);
    kit::rows(ui, possible.len(), |ui, place| {
        let action = possible[place];
        if ui.add(Row::new(action.label()).icon(action.icon()).detail(&action.shortcut_text(ui))).clicked() {
            app.perform(action);
        }
    });
}

/// Gives the colour that was clicked.
fn swatches(ui: &mut Ui, current: u8, colour_of: impl Fn(u8) -> Color32) -> Option<u8> {
    kit::caption(ui, "Colour");
    let count = kit::theme(ui).palette.len() as u8;
    let swatch = |ui: &mut Ui, index: u8| {
        let ((rect, response), is_current) =
            (ui.allocate_exact_size(vec2(24.0, 28.0), Sense::click()), index == current % count);
        response
            .widget_info(|| WidgetInfo::selected(Role::RadioButton, true, is_current, format!("Colour {}", index + 1)));
        ui.painter().circle(rect.center(), 8.0, colour_of(index), (1.0, kit::colours(ui).hairline));
        if is_current || response.hovered() || response.has_focus() {
            ui.painter().circle_stroke(
                rect.center(),
                11.0,
                (1.5, if is_current { kit::colours(ui).text } else { kit::colours(ui).faint }),
            );
        }
        response.clicked()
    };
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        (0..count).filter(|&index| swatch(ui, index)).max()
    });
    row.inner
}

pub fn group(ui: &mut Ui, app: &mut App, id: GroupId) -> Option<()> {
    let (group, theme) = (app.view()?.picture().group(id)?.clone(), kit::theme(ui));
    let change = |colour, rename_to| Command::SetGroup { name: group.name.clone(), tables: None, colour, rename_to };
    LiveField::new("Name", &group.name)
        .uncaptioned()
        .style(|field| field.font(kit::strong(14.0)))
        .show(ui, |name| app.command(change(None, Some(name))));
    if let Some(colour) = swatches(ui, group.colour, |index| kit::colour(theme.group(index))) {
        app.try_command(change(Some(colour), None));
    }
    actions(ui, app, &[Action::ArrangeSelection, Action::NewView, Action::Focus, Action::Export, Action::Ungroup]);
    Some(())
}

pub fn note(ui: &mut Ui, app: &mut App, id: NoteId) -> Option<()> {
    let (note, theme) = (app.view()?.note(id)?.clone(), kit::theme(ui));
    let rewrite = |text| app.edit(|sheet| sheet.set_note(id, Some(Note { text, ..note.clone() })));
    LiveField::new("Text", &note.text).uncaptioned().style(|field| field.lines(5)).show(ui, rewrite);
    if let Some(colour) = swatches(ui, note.colour, |index| kit::colour(theme.note(index))) {
        app.rearrange(0, move |sheet| sheet.set_note(id, Some(Note { colour, ..note })));
    }
    actions(ui, app, &[Action::Delete]);
    Some(())
}

pub fn several(ui: &mut Ui, app: &mut App) -> Option<()> {
    use Action::*;
    kit::muted(ui, format!("{} selected", kit::counted(app.view()?.selection.len(), "item")));
    kit::section(ui, "Align", None);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        [AlignLeft, AlignCentre, AlignRight, AlignTop, AlignMiddle, AlignBottom, SpreadAcross, SpreadDown]
            .map(|action| tool(ui, app, action))
    });
    actions(
        ui,
        app,
        &[Group, Ungroup, NewView, RemoveFromView, ArrangeSelection, Pin, Focus, JoinPath, Copy, Export, Delete],
    );
    Some(())
}

pub fn diagram(ui: &mut Ui, app: &mut App) -> Option<()> {
    let (state, context) = (app.state()?, app.tab()?.context());
    let rename = |name: String| app.workspace.rename(state.id, &app.author, &name);
    LiveField::new("Name", state.name()).uncaptioned().style(|field| field.font(kit::strong(14.0))).show(ui, rename);
    if let Some(view) = context.and_then(|id| state.diagram.contexts.get(&id)) {
        let describe = |text| {
            app.command(Command::SetContextView {
                name: view.name.clone(),
                tables: None,
                description: Some(text),
                rename_to: None,
            })
        };
        LiveField::new("What this context view is for", view.description.as_deref().unwrap_or_default())
            .style(|field| field.lines(3))
            .show(ui, describe);
    }
    if let Some(file) = &state.file {
        kit::caption(ui, "File");
        kit::code(ui, &file.display().to_string());
    }
    if let Some(origin) = &state.diagram.properties.origin {
        kit::caption(ui, if origin.is_database { "Database" } else { "Source" });
        kit::code(ui, &origin.location);
        let mut is_production = origin.production;
        if origin.is_database && kit::switch(ui, "This is production", &mut is_production) {
            let outcome = app.edit(|sheet| {
                sheet.diagram.properties.origin.iter_mut().for_each(|origin| origin.production = is_production);
                Ok(format!("Mark the database as {}production", if is_production { "" } else { "not " }))
            });
            app.accept(outcome);
        }
    }
    actions(
        ui,
        app,
        &[
            Action::Refresh,
            Action::ShowSkipped,
            Action::NewEnum,
            Action::InferRelations,
            Action::RunSql,
            Action::SuggestGroups,
        ],
    );
    Some(())
}
