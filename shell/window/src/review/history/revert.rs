//! Taking steps back, and going back to an earlier state.

use crowfoot_schema::DiagramId;
use crowfoot_workspace::{EditOptions, Outcome, State, Step};
use egui::Ui;

use super::row::{STEP_HEIGHT, step_row};
use crate::App;
use crate::dialogs::{Dialog, confirmed};
use crate::kit::{self, Button};
use crate::review::widgets;

enum Reverted {
    Done(Box<Outcome>),
    Blocked(Dependents),
}

impl App {
    pub(in crate::review) fn restore(&mut self, id: DiagramId, step: u64) {
        let (workspace, author) = (self.workspace.clone(), self.author.clone());
        let restore = move |_: &_| Ok(workspace.restore(id, &author, &EditOptions::default(), step)?);
        self.attempt("Restoring", restore, |app, outcome| app.return_with(outcome));
    }

    /// If later steps depend on these, it offers to revert them too.
    pub(in crate::review) fn revert(&mut self, id: DiagramId, steps: Vec<u64>) {
        let (workspace, author) = (self.workspace.clone(), self.author.clone());
        let revert = move |_: &_| {
            let later = workspace.plan_revert(id, &steps)?;
            Ok(if later.is_empty() {
                Reverted::Done(Box::new(workspace.revert(id, &author, &EditOptions::default(), &steps)?))
            } else {
                Reverted::Blocked(Dependents { diagram: id, asked: steps, later })
            })
        };
        self.attempt("Reverting", revert, |app, reverted| match reverted {
            Reverted::Done(outcome) => app.return_with(*outcome),
            Reverted::Blocked(dependents) => app.show_dialog(dependents),
        });
    }

    /// Reverts all that an agent of this name did since the last save.
    pub(super) fn revert_agent(&mut self, state: &State, name: String) {
        let (workspace, id) = (self.workspace.clone(), state.id);
        self.attempt(
            "Reverting",
            move |_| Ok(workspace.unsaved_steps_of(id, &name)?),
            move |app, steps| app.revert(id, steps),
        );
    }

    fn return_with(&mut self, outcome: Outcome) {
        self.leave_the_past();
        self.notify(if outcome.step.is_some() { &outcome.summary } else { "The diagram is like that already" });
    }
}

struct Dependents {
    diagram: DiagramId,
    asked: Vec<u64>,
    later: Vec<Step>,
}

impl Dialog for Dependents {
    fn title(&self) -> String {
        "Later steps depend on this".to_owned()
    }

    fn width(&self) -> f32 {
        480.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let subject = match self.asked[..] {
            [only] => format!("Step {only}"),
            _ => format!("Those {}", kit::counted(self.asked.len(), "step")),
        };
        ui.label(format!("{subject} can only be reverted together with what was built on top. All other work stays."));
        widgets::bounded(ui, 6.5 * STEP_HEIGHT, |ui| {
            kit::rows_of(ui, STEP_HEIGHT, self.later.len(), |ui, place| {
                _ = step_row(ui, &self.later[place], None, false, 0.0)
            });
        });
        let label = format!("Revert all {}", kit::counted(self.asked.len() + self.later.len(), "step"));
        if confirmed(ui, Button::new(&label).primary(), true) {
            ui.close();
            app.revert(
                self.diagram,
                self.asked.iter().copied().chain(self.later.iter().map(|step| step.number)).collect(),
            );
        }
    }
}
