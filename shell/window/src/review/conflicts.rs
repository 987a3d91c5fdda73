//! What a pull or a Refresh left for the person: conflicts to settle, or a file that cannot be read.

use crowfoot_schema::{Conflict, DiagramId};
use crowfoot_workspace::Side;
use egui::{Align, Color32, Label, Layout, Panel, RichText, Ui, vec2};

use super::widgets;
use crate::bars::action_button;
use crate::dialogs::Dialog;
use crate::kit::{self, Button, Icon};
use crate::{Action, App};

/// Opens the dialog when conflicts arrive, unless the person is in the middle of something.
pub fn announce(app: &mut App) -> Option<()> {
    let is_free = app.dialogs.is_empty() && !app.was_typing;
    let tab = app.tab_mut().filter(|tab| is_free && tab.gesture.is_none() && !tab.is_read_only())?;
    let count = tab.state.conflicts.len();
    if std::mem::replace(&mut tab.review.announced_conflicts, count) < count {
        app.perform(Action::Conflicts);
    }
    Some(())
}

/// They stay under the top bar for as long as the trouble does.
pub fn banners(ui: &mut Ui, app: &mut App) -> Option<()> {
    let (state, colours) = (app.state()?, kit::colours(ui));
    if let Some(problem) = &state.file_problem {
        let text = format!("{}. Your edits are kept here, and the file is never overwritten.", kit::sentence(problem));
        banner(ui, "damaged file", colours.danger, &text, |ui| {
            action_button(ui, app, Action::SaveAs, Button::new("Save to another file…").small());
            if widgets::small_button(ui, "Check again") {
                let (workspace, id) = (app.workspace.clone(), state.id);
                app.attempt("Reading the file", move |_| Ok(workspace.check_file(id)?), |_, ()| {});
            }
        });
    }
    if !state.conflicts.is_empty() {
        let count = kit::counted(state.conflicts.len(), "conflict");
        banner(
            ui,
            "conflicts",
            colours.warning,
            &format!("{count} with a change from outside. Your side is in place for now."),
            |ui| {
                action_button(ui, app, Action::Conflicts, Button::new("Settle…").small());
            },
        );
    }
    Some(())
}

fn banner(ui: &mut Ui, name: &str, colour: Color32, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let frame = kit::bar(ui).fill(kit::colours(ui).panel.lerp_to_gamma(colour, 0.13));
    Panel::top(egui::Id::unique(name)).frame(frame).exact_size(36.0).show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            let place = ui.allocate_space(vec2(22.0, 22.0)).1;
            Icon::ALERT.paint(ui.painter(), place.center(), 15.0, colour);
            kit::trailing(ui, |ui| {
                buttons(ui);
                let text = RichText::new(text.replace(char::is_control, " ")).font(kit::sans(12.5));
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(text).truncate()));
            });
        });
    });
}

pub struct Conflicts(pub DiagramId);

impl Conflicts {
    fn settle(&self, app: &mut App, conflicts: &[Conflict], side: Side) {
        let (workspace, author, id, conflicts) =
            (app.workspace.clone(), app.author.clone(), self.0, conflicts.to_vec());
        app.attempt("Settling", move |_| Ok(workspace.settle(id, &author, &conflicts, side)?), |_, _| {});
    }

    fn card(&self, ui: &mut Ui, app: &mut App, conflict: &Conflict) {
        widgets::lead(ui, &conflict.subject);
        let sides = [
            ("Yours", &conflict.ours, "Keep yours", Side::Ours),
            ("Theirs", &conflict.theirs, "Take theirs", Side::Theirs),
        ];
        ui.columns(2, |columns| {
            for (ui, (owner, words, verb, side)) in columns.iter_mut().zip(sides) {
                ui.vertical(|ui| {
                    kit::caption(ui, owner);
                    kit::code(ui, words);
                    if widgets::small_button(ui, verb) {
                        self.settle(app, std::slice::from_ref(conflict), side);
                    }
                });
            }
        });
    }
}

impl Dialog for Conflicts {
    fn title(&self) -> String {
        "Settle conflicts".to_owned()
    }

    fn width(&self) -> f32 {
        600.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let Some(state) = app.state().filter(|state| state.id == self.0 && !state.conflicts.is_empty()) else {
            return ui.close();
        };
        ui.label("The file or the source changed where you had changed it too. Everything else has been merged.");
        widgets::bounded(ui, 380.0, |ui| {
            widgets::paged(ui, "conflicts", &state.conflicts, |ui, _, conflict| {
                widgets::card(ui, |ui| self.card(ui, app, conflict))
            });
        });
        kit::footer(ui, |ui| {
            for (label, side) in [("Take all theirs", Side::Theirs), ("Keep all yours", Side::Ours)] {
                if state.conflicts.len() > 1 && ui.add(Button::new(label)).clicked() {
                    self.settle(app, &state.conflicts, side);
                }
            }
            if ui.add(Button::new("Decide later").quiet()).clicked() {
                ui.close();
            }
        });
    }
}
