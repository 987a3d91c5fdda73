//! The menu bar.

use egui::{Popup, Ui};

use crate::Action::*;
use crate::kit::{self, Button, Icon, Row};
use crate::{Action, App};

const MENU_WIDTH: f32 = 272.0;

const MENUS: [(&str, &[&[Action]]); 6] = [
    (
        "File",
        &[&[NewDiagram, Open, Connect, Diagrams], &[Save, SaveAs, Export], &[Refresh, ShowSkipped], &[CloseTab, Quit]],
    ),
    (
        "Edit",
        &[
            &[Undo, Redo],
            &[NewTable, NewRelatedTable, AddColumn, Relate, NewEnum, NewNote],
            &[InferRelations, RunSql],
            &[Cut, Copy, Paste, Duplicate, Rename, Delete, SelectAll],
        ],
    ),
    (
        "View",
        &[
            &[Search, Focus, JoinPath],
            &[Fit, ZoomToSelection, ActualSize],
            &[AllColumns, KeysOnly, TitlesOnly],
            &[ToggleSidebar, ToggleInspector, ToggleMinimap, ToggleWheel, ToggleBars],
            &[SystemTheme, LightTheme, DarkTheme],
        ],
    ),
    (
        "Organise",
        &[
            &[Group, Ungroup, SuggestGroups],
            &[NewView, AddToView, RemoveFromView, ContextMap],
            &[ArrangeAll, ArrangeSelection, RouteLines, Pin, ToggleSnap],
            &[AlignLeft, AlignCentre, AlignRight, AlignTop, AlignMiddle, AlignBottom, SpreadAcross, SpreadDown],
        ],
    ),
    (
        "Review",
        &[
            &[History, WhoChanged, CompareSteps, Conflicts],
            &[Lint, Impact, PreviewChanges, OpenMigration],
            &[AgentChanges, Mcp],
        ],
    ),
    ("Help", &[&[Palette, Help, OpenSample]]),
];

pub fn bar(ui: &mut Ui, app: &mut App) {
    let popup_of = |title: &str| egui::Id::unique(("menu", title));
    let open = MENUS.iter().map(|(title, _)| popup_of(title)).find(|&id| Popup::is_id_open(ui, id));
    for (title, sections) in MENUS {
        let id = popup_of(title);
        let opener = ui.add(Button::new(title).quiet().selected(open == Some(id)));
        // With one menu open, the others open as the pointer passes.
        if opener.hovered() && open.is_some_and(|open| open != id) {
            Popup::open_id(ui, id);
        }
        Popup::menu(&opener).id(id).gap(4.0).show(|ui| {
            egui::ScrollArea::vertical()
                .min_scrolled_height(ui.content_rect().height() - 70.0)
                .show(ui, |ui| menu_items(ui, app, sections));
        });
    }
}

/// The rows of a menu, with a line between its sections.
pub fn menu_items(ui: &mut Ui, app: &mut App, sections: &[impl AsRef<[Action]>]) {
    ui.set_width(MENU_WIDTH);
    ui.spacing_mut().item_spacing.y = 0.0;
    for (place, section) in sections.iter().enumerate() {
        if place > 0 {
            kit::divider(ui);
        }
        for &action in section.as_ref() {
            let (shortcut, is_on) = (action.shortcut_text(ui), app.is_on(action));
            let row = Row::new(action.label()).icon(if is_on { Some(Icon::CHECK) } else { action.icon() });
            let row = row.icon_colour(is_on.then_some(kit::colours(ui).accent)).detail(&shortcut);
            if ui.add_enabled(app.can(action), row).clicked() {
                app.perform(action);
                ui.close();
            }
        }
    }
}
