//! Asks which two steps to compare.

use crowfoot_schema::DiagramId;
use crowfoot_workspace::{Refusal, State, Step};
use egui::Ui;

use super::row::step_row;
use crate::App;
use crate::dialogs::Dialog;
use crate::kit::{self, Button, Field};
use crate::review::derived::Derived;
use crate::review::preview::Subject;

pub struct Compare {
    diagram: DiagramId,
    from: End,
    to: End,
}

struct End {
    text: String,
    step: Derived<String, Result<Step, Refusal>>,
}

impl End {
    /// Gives the step's number once the text has been found to name one.
    fn show(&mut self, ui: &mut Ui, app: &mut App, id: DiagramId, label: &str) -> Option<u64> {
        Field::new(&mut self.text, label).hint("A step's number or name").autofocus().captioned(ui);
        let (workspace, text) = (app.workspace.clone(), self.text.trim().to_owned());
        let found = self.step.get(app, text.clone(), move |_| workspace.step(id, workspace.step_number(id, &text)?))?;
        let step = (*found).as_ref().map_err(|refusal| kit::problem(ui, refusal)).ok()?;
        step_row(ui, step, step.name.as_deref(), false, 0.0);
        self.step.known(&self.text.trim().to_owned()).and(Some(step.number))
    }
}

impl Compare {
    /// From this step, or from the last save, to the present.
    pub fn new(state: &State, from: Option<u64>) -> Self {
        let end = |number: u64| End { text: number.max(1).to_string(), step: Derived::default() };
        let from = from.filter(|&from| from < state.last_step).unwrap_or(state.saved_step.min(state.last_step - 1));
        Self { diagram: state.id, from: end(from), to: end(state.last_step) }
    }
}

impl Dialog for Compare {
    fn title(&self) -> String {
        "Compare two steps".to_owned()
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let ends =
            self.from.show(ui, app, self.diagram, "From step").zip(self.to.show(ui, app, self.diagram, "To step"));
        let [as_preview, as_sql] = kit::footer(ui, |ui| {
            let buttons = [Button::new("As a preview").primary(), Button::new("As a migration")];
            buttons.map(|button| ui.add_enabled(ends.is_some(), button).clicked())
        });
        if let Some((from, to)) = ends.filter(|_| as_preview || as_sql || kit::submitted(ui)) {
            ui.close();
            app.preview(self.diagram, Subject::Steps { from, to, as_sql });
        }
    }
}
