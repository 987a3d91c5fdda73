//! The bars at the top and the bottom, and the buttons and menu items that stand for actions.

mod menus;
mod status;
mod tabs;

use egui::{Panel, Ui};
pub use menus::menu_items;
pub use status::{progress_bar, stage, status, visible_job};

use crate::kit::{self, Button, Icon};
use crate::{Action, App, review};

/// In a narrower window, search is an icon.
const ROOMY: f32 = 1100.0;

/// Shows `button` for an action: disabled when that is not possible, with its shortcut in the tooltip.
pub fn action_button(ui: &mut Ui, app: &mut App, action: Action, button: Button) {
    let summary = app.tab().and_then(|tab| match action {
        Action::Undo => tab.state.undo.as_deref(),
        Action::Redo => tab.state.redo.as_deref(),
        _ => None,
    });
    let tip = summary.map_or(action.short_label().to_owned(), |summary| format!("{}: {summary}", action.label()));
    let button = if app.is_on(action) && action != Action::ToggleSidebar { button.selected(true) } else { button };
    if ui.add_enabled(app.can(action), button.tooltip(&tip, &action.shortcut_text(ui))).clicked() {
        app.perform(action);
    }
}

/// An action's icon as a button.
pub fn tool(ui: &mut Ui, app: &mut App, action: Action) {
    action_button(ui, app, action, Button::tool(action.icon().unwrap_or(Icon::DOT), action.short_label()));
}

pub fn top(ui: &mut Ui, app: &mut App) {
    let is_roomy = ui.available_width() > ROOMY;
    Panel::top("top").frame(kit::bar(ui)).exact_size(44.0).show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.add_space(2.0);
            kit::logo(ui, 22.0);
            ui.add_space(6.0);
            menus::bar(ui, app);
            kit::divider(ui);
            kit::trailing(ui, |ui| {
                if app.tab().is_some() {
                    tools(ui, app, is_roomy);
                }
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| tabs::show(ui, app));
            });
        });
    });
}

/// From right to left.
fn tools(ui: &mut Ui, app: &mut App, is_roomy: bool) {
    let needs_saving = app.tab().is_some_and(|tab| tab.state.unsaved);
    action_button(
        ui,
        app,
        Action::Save,
        if needs_saving { Button::new("Save").primary() } else { Button::new("Save") }.width(56.0),
    );
    ui.add_space(4.0);
    for action in [Action::Export, Action::ToggleInspector] {
        tool(ui, app, action);
    }
    kit::divider(ui);
    review::tools(ui, app);
    kit::divider(ui);
    tool(ui, app, Action::Redo);
    tool(ui, app, Action::Undo);
    kit::divider(ui);
    tool(ui, app, Action::Palette);
    if is_roomy && app.tab().is_some_and(|tab| !tab.review.has_agent_changes()) {
        search_box(ui, app)
    } else {
        tool(ui, app, Action::Search)
    }
    ui.add_space(8.0);
    review::agent_changes_button(ui, app, is_roomy);
}

/// It looks like a field, and opens the search.
fn search_box(ui: &mut Ui, app: &mut App) {
    let (rect, response) = ui.allocate_exact_size(egui::vec2(190.0, 28.0), egui::Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Search"));
    let (colours, painter) = (kit::colours(ui), ui.painter());
    let border = if response.hovered() || response.has_focus() { colours.faint } else { colours.hairline };
    painter.rect(rect, 7, colours.canvas, (1.0, border), egui::StrokeKind::Inside);
    Icon::SEARCH.paint(painter, rect.left_center() + egui::vec2(15.0, 0.0), 14.0, colours.muted);
    let inner = rect.shrink2(egui::vec2(9.0, 0.0));
    painter.text(
        inner.left_center() + egui::vec2(20.0, 0.0),
        egui::Align2::LEFT_CENTER,
        "Search",
        kit::sans(13.0),
        colours.muted,
    );
    painter.text(
        inner.right_center(),
        egui::Align2::RIGHT_CENTER,
        Action::Search.shortcut_text(ui),
        kit::sans(11.5),
        colours.muted,
    );
    if response.clicked() {
        app.perform(Action::Search);
    }
}
