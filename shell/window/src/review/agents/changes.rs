//! The agents' unsaved steps, each of which the person keeps or reverts.

use std::collections::BTreeSet;
use std::sync::Arc;

use crowfoot_schema::DiagramId;
use crowfoot_workspace::{AuthorKind, Cause, HistoryQuery, Refusal, Step, Workspace};
use egui::Ui;

use crate::App;
use crate::kit::{self, Button, Icon};
use crate::review::derived::Derived;
use crate::review::{history, lend, widgets};

/// They are read again after each edit. What an agent did before these is still in History.
const MOST_RECENT_STEPS: usize = 2000;

#[derive(Default)]
pub struct Changes {
    standing: Derived<(u64, u64, usize), Arc<Vec<Step>>>,
    kept: BTreeSet<u64>,
    is_unsaved: bool,
}

impl Changes {
    /// Newest first.
    pub fn steps(&self) -> Arc<Vec<Step>> {
        self.standing.latest().filter(|_| self.is_unsaved).map(Arc::unwrap_or_clone).unwrap_or_default()
    }
}

pub fn follow(app: &mut App) {
    lend(
        app,
        |review| &mut review.agent_changes,
        |changes, app, state| {
            changes.is_unsaved = state.unsaved;
            let key = (state.revision, state.saved_step, changes.kept.len());
            let (workspace, id, after, kept) =
                (app.workspace.clone(), state.id, state.saved_step, changes.kept.clone());
            changes.standing.get(app, key, move |_| {
                // A log that cannot be read is reported by History, and by the next edit.
                let steps = standing(&workspace, id, after).unwrap_or_default();
                Arc::new(steps.into_iter().filter(|step| !kept.contains(&step.number)).collect())
            });
        },
    );
}

/// The agents' edits after a step that nothing has taken back.
fn standing(workspace: &Workspace, id: DiagramId, after: u64) -> Result<Vec<Step>, Refusal> {
    let recent = HistoryQuery { after, limit: Some(MOST_RECENT_STEPS), ..HistoryQuery::default() };
    if workspace
        .history(id, &HistoryQuery { kind: Some(AuthorKind::Agent), limit: Some(1), ..recent.clone() })?
        .is_empty()
    {
        return Ok(Vec::new());
    }
    // From the newest back, since a step that was itself taken back takes nothing back.
    let (mut taken_back, mut restored, mut steps) = (BTreeSet::new(), u64::MAX, Vec::new());
    for step in workspace.history(id, &recent)? {
        match &step.cause {
            _ if step.number > restored || taken_back.contains(&step.number) => {}
            Cause::Undo { of } => taken_back.extend(of.first..=of.last),
            Cause::Redo { of } => taken_back.extend([of]),
            Cause::Revert { of } => taken_back.extend(of),
            Cause::Restore { to } => restored = *to,
            Cause::Edit | Cause::Refine { .. } if step.author.kind == AuthorKind::Agent => steps.push(step),
            _ => {}
        }
    }
    Ok(steps)
}

fn keep_or_revert(ui: &mut Ui, app: &mut App, steps: &[Step], [keep, revert]: [Button; 2]) -> Option<()> {
    let numbers = || steps.iter().map(|step| step.number);
    let [keeps, reverts] = ui
        .horizontal(|ui| [keep.icon(Icon::CHECK), revert.icon(Icon::UNDO)].map(|button| ui.add(button).clicked()))
        .inner;
    if keeps {
        app.tab_mut()?.review.agent_changes.kept.extend(numbers());
    } else if reverts {
        app.revert(app.tab()?.id(), numbers().collect());
    }
    Some(())
}

pub fn steps(ui: &mut Ui, app: &mut App) -> Option<()> {
    let steps = app.tab()?.review.agent_changes.steps();
    if steps.iter().all(|step| !step.changes_schema) {
        widgets::notice(ui, Icon::INFO, kit::colours(ui).accent, |ui| {
            widgets::paragraph(ui, "Only the layout changed. The schema is as it was.")
        });
    }
    kit::muted(ui, "These edits are in the diagram, unsaved. Reverting one keeps all other work.");
    if steps.len() > 1 {
        keep_or_revert(ui, app, &steps, [Button::new("Keep all"), Button::new("Revert all")]);
    }
    widgets::paged(ui, "agent steps", &steps, |ui, place, step| {
        let (icon, colour) = history::icon(ui, step);
        widgets::card(ui, |ui| {
            widgets::beside(ui, icon, colour, |ui| {
                widgets::paragraph(ui, &step.summary);
                ui.add_space(-3.0);
                kit::muted(ui, history::byline(step));
                keep_or_revert(
                    ui,
                    app,
                    &steps[place..=place],
                    [Button::new("Keep").small(), Button::new("Revert").small()],
                );
            });
        });
    });
    Some(())
}
