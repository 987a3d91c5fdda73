//! One tab for each open diagram.

use egui::{Popup, Rect, Role, ScrollArea, Sense, StrokeKind, Ui, WidgetInfo, vec2};

use super::menu_items;
use crate::kit::{self, Button, Icon};
use crate::{Action, App, Tab};

const LONGEST_NAME: f32 = 170.0;

pub fn show(ui: &mut Ui, app: &mut App) {
    let (mut chosen, mut closed) = (None, None);
    let strip = ScrollArea::horizontal().max_width(ui.available_width() - 32.0);
    strip.scroll_bar_visibility(egui::scroll_area::ScrollBarVisibility::AlwaysHidden).show(ui, |ui| {
        let revealed = ui.data_mut(|data| {
            std::mem::replace(data.get_temp_mut_or_default(ui.scope_id()), (app.active, app.tabs.len()))
        });
        for (place, tab) in app.tabs.iter().enumerate() {
            let (response, closes) = one(ui, tab, place == app.active);
            if place == app.active && revealed != (app.active, app.tabs.len()) {
                response.scroll_to_me(None);
            }
            chosen = chosen.or(response.clicked().then_some(place));
            closed = closed.or((closes || response.middle_clicked()).then_some(place));
        }
    });
    let opener = ui.add(Button::tool(Icon::PLUS, "New tab"));
    Popup::menu(&opener)
        .gap(4.0)
        .show(|ui| menu_items(ui, app, &[[Action::NewDiagram, Action::Open, Action::Connect, Action::Diagrams]]));
    match (closed, chosen) {
        (Some(place), _) => app.close_tab(place),
        (_, Some(place)) => app.activate(place),
        _ => {}
    }
}

/// Also says whether its close button was clicked.
fn one(ui: &mut Ui, tab: &Tab, is_active: bool) -> (egui::Response, bool) {
    let (colours, name) = (kit::colours(ui), tab.state.name());
    let galley = kit::one_line(ui, name, if is_active { kit::strong(12.5) } else { kit::sans(13.0) }, LONGEST_NAME);
    let (rect, response) = ui.allocate_exact_size(vec2(galley.size().x + 42.0, 30.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_active, name));
    let is_pointed = response.contains_pointer();
    if is_active || is_pointed || response.has_focus() {
        let border = if is_active { colours.hairline } else { egui::Color32::TRANSPARENT };
        ui.painter().rect(rect, 7, colours.hover, (1.0, border), StrokeKind::Inside);
    }
    ui.painter().galley(
        rect.left_center() + vec2(12.0, -galley.size().y / 2.0),
        galley,
        if is_active { colours.text } else { colours.muted },
    );
    let corner = Rect::from_center_size(rect.right_center() - vec2(15.0, 0.0), vec2(22.0, 22.0));
    if tab.state.unsaved && !is_pointed {
        ui.painter().circle_filled(corner.center(), 3.5, colours.accent);
    }
    let closes = (is_pointed || (is_active && !tab.state.unsaved))
        && ui
            .place(corner, Button::tool(Icon::CLOSE, "Close tab").small().tooltip("Close. Unsaved edits are kept.", ""))
            .clicked();
    (response, closes)
}
