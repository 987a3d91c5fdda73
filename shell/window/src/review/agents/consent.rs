//! The dialog in which the person answers an agent. Closing it in any way declines.

use std::rc::Rc;
use std::time::Instant;

use crowfoot_mcp::{Question, Subject};
use egui::Ui;

use crate::App;
use crate::dialogs::Dialog;
use crate::kit::{self, Button, Field, Icon, Row};
use crate::review::widgets;

/// It appears unasked, so a click that was meant for something else must not approve.
const GUARD_SECONDS: f64 = 0.6;

pub struct Consent {
    title: String,
    question: Option<Question>,
    password: String,
    /// In egui's seconds.
    shown_since: Option<f64>,
    /// While it is held, the next question waits.
    _turn: Rc<()>,
}

impl Consent {
    pub fn new(question: Question, turn: Rc<()>) -> Self {
        Self {
            title: question.title(),
            question: Some(question),
            password: String::new(),
            shown_since: None,
            _turn: turn,
        }
    }
}

/// Gives the button that agrees.
fn subject(ui: &mut Ui, subject: &Subject, password: &mut String) -> Button<'static> {
    match subject {
        Subject::Deletions(deletions) => {
            ui.label("Its plan removes these from the diagram. No database is touched, and you can undo it.");
            let danger = kit::colours(ui).danger;
            widgets::card(ui, |ui| {
                widgets::bounded(ui, 8.5 * kit::ROW_HEIGHT, |ui| {
                    kit::rows(ui, deletions.len(), |ui, place| {
                        _ = ui.add(Row::new(&deletions[place]).icon(Icon::MINUS).icon_colour(danger))
                    });
                });
            });
            Button::new("Allow the deletion").danger()
        }
        Subject::Probes(probes) => {
            ui.label("These run read-only, and the agent gets only the counts. Read them first: a count can give away a value.");
            widgets::bounded(ui, 280.0, |ui| kit::code(ui, &probes.join(";\n\n")));
            Button::new("Run the counts").primary()
        }
        Subject::Approval(text) => {
            ui.label(kit::sentence(text));
            Button::new("Allow").danger()
        }
        Subject::Password(text) => {
            ui.label(kit::sentence(text));
            Field::new(password, "Password").secret().autofocus().captioned(ui);
            kit::muted(ui, "The agent never sees it.");
            Button::new("Connect").primary()
        }
    }
}

impl Dialog for Consent {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn width(&self) -> f32 {
        if matches!(self.question, Some(Question { subject: Subject::Probes(_), .. })) { 660.0 } else { 520.0 }
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let Some(question) = self.question.as_ref().filter(|question| question.is_open()) else {
            app.notify("The agent no longer waits for an answer, and nothing was changed");
            return ui.close();
        };
        let (button, wants_password) =
            (subject(ui, &question.subject, &mut self.password), matches!(question.subject, Subject::Password(_)));
        let left = question.deadline.saturating_duration_since(Instant::now()).as_secs();
        kit::muted(ui, format!("With no answer, it is declined in {}:{:02}.", left / 60, left % 60));
        let guarded_for = *self.shown_since.get_or_insert(ui.time()) + GUARD_SECONDS - ui.time();
        ui.request_repaint_after_secs(if guarded_for > 0.0 { guarded_for as f32 } else { 1.0 });
        let agrees = widgets::chosen(ui, button, "Decline", guarded_for <= 0.0)
            || (wants_password && guarded_for <= 0.0 && kit::submitted(ui));
        if let Some(question) = self.question.take_if(|_| agrees) {
            ui.close();
            if wants_password { question.give_password(std::mem::take(&mut self.password)) } else { question.approve() }
        }
    }
}
