//! The gestures, which no menu can show, beside every shortcut.

use egui::Ui;

use super::Dialog;
use crate::kit::{self, Row};
use crate::{Action, App};

const GESTURES: [(&str, &str); 14] = [
    ("Pan", "Drag the background"),
    ("Zoom", "Wheel or pinch"),
    ("Select several", "Shift-click, Shift-drag"),
    ("Move a table", "Drag its header"),
    ("Nudge", "Arrow keys"),
    ("Relate two tables", "Drag from row to row"),
    ("Add a table", "Double-click the background"),
    ("Edit a name or a column", "Double-click it"),
    ("Reorder columns", "Alt+↑↓, or drag in the inspector"),
    ("Join a group", "Drop a table in its box"),
    ("Pin a line", "Drag a segment"),
    ("Unpin a line", "Double-click it"),
    ("Follow a relation", "Click the line's end"),
    ("Add tables from SQL", "Paste it"),
];

pub struct Help;

impl Dialog for Help {
    fn title(&self) -> String {
        "Gestures and shortcuts".to_owned()
    }

    fn width(&self) -> f32 {
        780.0
    }

    fn show(&mut self, ui: &mut Ui, _: &mut App) {
        let actions: Vec<_> = Action::ALL.iter().filter(|action| !action.shortcuts().is_empty()).collect();
        ui.columns_const(|[left, right]| {
            kit::rows(left, GESTURES.len(), |ui, place| {
                _ = ui.add(Row::new(GESTURES[place].0).detail(GESTURES[place].1))
            });
            egui::ScrollArea::vertical().max_height(GESTURES.len() as f32 * kit::ROW_HEIGHT).show(right, |ui| {
                kit::rows(ui, actions.len(), |ui, place| {
                    let action = actions[place];
                    ui.add(Row::new(action.short_label()).icon(action.icon()).detail(&action.shortcut_text(ui)));
                });
            });
        });
    }
}
