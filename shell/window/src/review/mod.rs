//! Looking over work instead of doing it: history, previews, lint, impact, Migrate and agents.

mod agents;
mod conflicts;
mod derived;
mod history;
mod impact;
mod lint;
mod preview;
mod widgets;

use std::sync::Arc;

pub use agents::{AgentDesk, Panel as McpPanel, status_button as mcp_button};
pub use conflicts::{Conflicts, banners};
use crowfoot_analysis::search::Found;
use crowfoot_schema::{ColumnId, Progress, TableId};
use crowfoot_workspace::State;
use egui::Ui;
pub use history::{Compare, show as history};
pub use impact::show as impact;
pub use lint::show as lint;
pub use preview::{OpenMigration, Subject};

use crate::bars::{action_button, tool};
use crate::kit::{self, Button, Icon};
use crate::{Action, App};

/// A tab's part of all this.
#[derive(Default)]
pub struct Review {
    history: history::History,
    lint: lint::Lint,
    impact: impact::Pending,
    agent_changes: agents::Changes,
    announced_conflicts: usize,
    /// The job that prepares a preview. A later one cancels it.
    preparing: Progress,
}

impl Review {
    pub fn has_agent_changes(&self) -> bool {
        !self.agent_changes.steps().is_empty()
    }
}

/// Takes a part out of the active tab while `work` runs, so that it can be used together with the app.
fn lend<Part: Default, R>(
    app: &mut App,
    part: fn(&mut Review) -> &mut Part,
    work: impl FnOnce(&mut Part, &mut App, &Arc<State>) -> R,
) -> Option<R> {
    let tab = app.tab_mut()?;
    let (state, mut lent) = (tab.state.clone(), std::mem::take(part(&mut tab.review)));
    let result = work(&mut lent, app, &state);
    *part(&mut app.tab_of(state.id)?.review) = lent;
    Some(result)
}

/// Keeps up with the diagram and the agents. It comes last in a frame, so that it sees that frame's edit.
pub fn follow(app: &mut App) {
    lint::follow(app);
    agents::follow(app);
    conflicts::announce(app);
}

fn go_to(app: &mut App, table: Option<TableId>, column: Option<ColumnId>) {
    if let Some(table) = table {
        app.go_to(column.map_or(Found::Table(table), |column| Found::Column(table, column)));
    }
}

/// The top bar's buttons, from right to left.
pub fn tools(ui: &mut Ui, app: &mut App) -> Option<()> {
    tool(ui, app, Action::History);
    tool(ui, app, Action::Impact);
    let tally = app.tab()?.review.lint.tally();
    let corner = ui.cursor().right_center() + egui::vec2(-6.0, -8.0);
    tool(ui, app, Action::Lint);
    if let Some((worst, _)) = tally {
        ui.painter().circle(corner, 4.0, lint::look(ui, worst).1, (1.5, kit::colours(ui).panel));
    }
    Some(())
}

/// Stands in the top bar for as long as an agent's edits are unsaved and not kept.
pub fn agent_changes_button(ui: &mut Ui, app: &mut App, is_roomy: bool) -> Option<()> {
    let steps = Some(app.tab()?.review.agent_changes.steps()).filter(|steps| !steps.is_empty())?;
    let is_layout_only = steps.iter().all(|step| !step.changes_schema);
    let label = if is_layout_only { "Agent changes: layout only" } else { "Agent changes" };
    let button = if is_roomy { Button::new(label).icon(Icon::AGENT) } else { Button::tool(Icon::AGENT, label) };
    action_button(ui, app, Action::AgentChanges, button.selected(true));
    ui.add_space(8.0);
    Some(())
}

/// The status bar's count of errors and warnings.
pub fn lint_button(ui: &mut Ui, app: &mut App) -> Option<()> {
    let (worst, label) = app.tab()?.review.lint.tally()?;
    let (icon, colour) = lint::look(ui, worst);
    action_button(ui, app, Action::Lint, Button::new(&label).icon(icon).small().quiet().colour(colour));
    Some(())
}
