//! The tools that float at the bottom of the canvas.

use egui::{Align2, Popup, Rect, Ui, vec2};

use super::INSET;
use crate::bars::{menu_items, tool};
use crate::kit::{self, Button};
use crate::{Action, App};

const ROW_MODES: [Action; 3] = [Action::AllColumns, Action::KeysOnly, Action::TitlesOnly];
/// On a narrower canvas the tools lose their words.
const ROOMY: f32 = 820.0;

/// Gives the room that it takes.
pub fn show(ui: &Ui, app: &mut App, canvas: Rect) -> Rect {
    let at = canvas.center_bottom() - vec2(0.0, INSET);
    let tools = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        if app.can(Action::NewTable) {
            editing_tools(ui, app, canvas.width() > ROOMY);
        }
        tool(ui, app, Action::ZoomOut);
        let zoom = app.view().map_or(1.0, |view| view.camera.zoom) * 100.0;
        let percentage = if zoom < 1.0 { format!("{zoom:.1}%") } else { format!("{zoom:.0}%") };
        let button = Button::new(&percentage)
            .quiet()
            .width(48.0)
            .tooltip(Action::ActualSize.label(), &Action::ActualSize.shortcut_text(ui));
        if ui.add(button).clicked() {
            app.perform(Action::ActualSize);
        }
        tool(ui, app, Action::ZoomIn);
        tool(ui, app, Action::Fit);
    };
    kit::bubble(ui, "Tools", Align2::CENTER_BOTTOM, at, |ui| ui.horizontal(tools)).response.rect
}

fn editing_tools(ui: &mut Ui, app: &mut App, is_roomy: bool) {
    for (action, word) in [
        (Action::NewTable, "Table"),
        (Action::NewNote, "Note"),
        (Action::Group, "Group"),
        (Action::ArrangeAll, "Arrange"),
    ] {
        match action.icon().filter(|_| is_roomy) {
            Some(icon) => crate::bars::action_button(ui, app, action, Button::new(word).icon(icon).quiet()),
            None => tool(ui, app, action),
        }
    }
    kit::divider(ui);
    let current = ROW_MODES.into_iter().find(|&mode| app.is_on(mode)).unwrap_or(Action::AllColumns);
    let opener = ui.add(Button::new(current.label()).icon(kit::Icon::EYE).quiet());
    Popup::menu(&opener).align(egui::RectAlign::TOP_START).gap(10.0).show(|ui| menu_items(ui, app, &[ROW_MODES]));
    kit::divider(ui);
}
