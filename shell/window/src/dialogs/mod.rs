//! Dialogs. One is shown at a time; those under it wait.

mod connect;
mod context_map;
mod export;
mod files;
mod finder;
mod help;
mod manager;
mod path_field;
mod questions;
mod sql;

pub use connect::Connect;
pub use context_map::ContextMapDialog;
use egui::{Align2, Color32, Frame, Id, Modal, Ui, vec2};
pub use export::Export;
#[cfg(test)]
pub use export::FORMATS;
pub use files::{NewDiagram, Open, SaveAs};
pub use finder::Finder;
pub use help::Help;
pub use manager::Manager;
pub use path_field::{Browse, PathField};
pub use questions::{Confirm, Prompt};
pub use sql::{RunSql, Skipped};

use crate::{App, kit};

/// Escape and the close button drop it. It closes itself with `ui.close()`.
pub trait Dialog {
    fn title(&self) -> String;

    fn width(&self) -> f32 {
        440.0
    }

    /// A list to pick from has no title bar, and a click beside it closes it.
    fn is_light(&self) -> bool {
        false
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App);
}

impl App {
    pub(crate) fn show_dialog(&mut self, dialog: impl Dialog + 'static) {
        self.dialogs.push(Box::new(dialog));
        self.context.memory_mut(|memory| memory.stop_text_input());
        self.context.request_repaint();
    }
}

pub fn show(ui: &Ui, app: &mut App) {
    let Some(mut dialog) = app.dialogs.pop() else { return };
    let (place, title, is_light, room) = (app.dialogs.len(), dialog.title(), dialog.is_light(), ui.content_rect());
    let id = Id::unique(("dialog", &title));
    // It hangs from the top, so that it stays still as its content grows.
    let top = (room.height() * 0.14).min((room.height() - 560.0).max(16.0));
    let area =
        Modal::default_area(id).accessible_name(&title).anchor(Align2::CENTER_TOP, vec2(0.0, top)).fade_in(false);
    let shade = Color32::from_black_alpha(if is_light { 24 } else { 70 } * if kit::theme(ui).is_dark { 2 } else { 1 });
    let frame = Frame::window(ui.style()).inner_margin(if is_light { 8 } else { 18 });
    let focused = ui.memory(|memory| memory.focused());
    let shown = Modal::new(id).area(area).frame(frame).backdrop_color(shade).show(ui, |ui| {
        ui.set_width(dialog.width().min(room.width() - 72.0));
        ui.set_max_height(room.height() - top - 56.0);
        if !is_light && kit::heading_row(ui, &title, 16.0) {
            ui.close();
        }
        egui::ScrollArea::vertical().show(ui, |ui| dialog.show(ui, app));
    });
    if shown.should_close() && (is_light || !shown.backdrop_response.clicked()) {
        // Its field would keep the keyboard for another pass, and swallow a shortcut that follows at once.
        focused.into_iter().for_each(|field| ui.memory_mut(|memory| memory.surrender_focus(field)));
        ui.request_repaint();
    } else {
        app.dialogs.insert(place.min(app.dialogs.len()), dialog);
    }
}

/// A dialog's main button with Cancel beside it. Says whether that button or Enter was pressed.
pub fn confirmed(ui: &mut Ui, button: kit::Button, is_possible: bool) -> bool {
    kit::footer(ui, |ui| {
        let is_clicked = ui.add_enabled(is_possible, button).clicked();
        if ui.add(kit::Button::new("Cancel")).clicked() {
            ui.close();
        }
        is_clicked || (is_possible && kit::submitted(ui))
    })
}
