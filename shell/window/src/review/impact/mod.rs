//! The Impact drawer: what migrating the pending edits would do and cost.

mod assessment;
pub mod findings;
pub mod freshness;
mod migrate;
pub mod sql;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use assessment::Assessment;
use crowfoot_schema::Rename;
use crowfoot_workspace::State;
use egui::{Frame, Margin, Panel, Ui};
use freshness::{Freshness, database_of};
use migrate::Migrate;

use super::derived::{Derived, Design};
use super::{lend, widgets};
use crate::bars::action_button;
use crate::kit::{self, Button, Icon};
use crate::panels::Drawer;
use crate::{Action, App};

#[derive(Default)]
pub struct Pending {
    freshness: Freshness,
    /// For each likely rename that the person was asked about, whether it is one.
    answers: BTreeMap<Rename, bool>,
    assessment: Derived<(Design, Vec<Rename>), Assessment>,
    shows_sql: bool,
}

impl Pending {
    pub fn renames(&self) -> Vec<Rename> {
        self.answers.iter().filter(|(_, is_rename)| **is_rename).map(|(rename, _)| rename.clone()).collect()
    }

    /// The drawer's assessment, with any counts, if it is of this state.
    pub fn known(&self, state: &Arc<State>) -> Option<Arc<Assessment>> {
        self.assessment.known(&(Design(state.clone()), self.renames()))
    }

    pub fn is_settled(&self, assessment: &Assessment) -> bool {
        assessment.likely_renames.iter().all(|rename| self.answers.contains_key(rename))
    }

    /// Why Migrate must wait, if it must.
    fn obstacle(&self, state: &Arc<State>) -> Option<&'static str> {
        let Some(assessment) = self.known(state) else { return Some("The plan is being worked out") };
        match self.freshness {
            Freshness::Reading => Some("The database is being read"),
            Freshness::Drifted { .. } => Some("The database has changed; refresh first"),
            _ if !assessment.is_live => Some("The database has not been read yet"),
            _ if !state.conflicts.is_empty() => Some("Settle the conflicts first"),
            _ if !self.is_settled(&assessment) => Some("Say first what is a rename"),
            _ => assessment
                .plan
                .as_ref()
                .is_none_or(|plan| plan.statements.is_empty())
                .then_some("There is nothing to migrate"),
        }
    }
}

impl App {
    pub(crate) fn toggle_impact(&mut self) -> Option<()> {
        self.toggle_drawer(Drawer::Impact);
        self.drawer?;
        self.read_database_again(self.tab()?.id())
    }
}

/// Says whether the person closed it.
pub fn show(ui: &mut Ui, app: &mut App) -> bool {
    let assessment = lend(
        app,
        |review| &mut review.impact,
        |pending, app, state| {
            let (assessed, renames) = (state.clone(), pending.renames());
            let key = (Design(state.clone()), renames.clone());
            pending.assessment.get(app, key, move |_| Assessment::of_pending(&assessed, renames))
        },
    );
    if let Some(tab) = app.tab().filter(|tab| matches!(tab.review.impact.freshness, Freshness::NotRead)) {
        app.read_database_again(tab.id());
    }
    kit::drawer(ui, "Impact", |ui| {
        let frame = Frame::new().inner_margin(Margin::symmetric(0, 10));
        Panel::bottom("impact footer").frame(frame).resizable(false).show(ui, |ui| ui.horizontal(|ui| footer(ui, app)));
        widgets::scrolled(ui, "impact", |ui| {
            freshness::show(ui, app);
            match assessment.flatten() {
                None => _ = kit::muted(ui, "Working it out…"),
                Some(assessment) if assessment.changes.is_empty() => {
                    widgets::empty(ui, Icon::IMPACT, "No pending changes", "Edit the schema, and its cost shows here.");
                    ui.vertical_centered(|ui| {
                        action_button(ui, app, Action::OpenMigration, Button::new("Preview a migration file…"))
                    });
                }
                Some(assessment) => _ = content(ui, app, &assessment),
            }
        });
    })
}

fn content(ui: &mut Ui, app: &mut App, assessment: &Arc<Assessment>) -> Option<()> {
    ask_about_renames(ui, app, assessment);
    let tab = app.tab_mut()?;
    let (state, pending) = (tab.state.clone(), &mut tab.review.impact);
    ui.add_space(2.0);
    pending.shows_sql =
        kit::segmented(ui, pending.shows_sql, &[(false, "Findings"), (true, "SQL")]).unwrap_or(pending.shows_sql);
    if pending.shows_sql {
        let is_settled = pending.is_settled(assessment);
        sql::show(ui, app, &state, assessment, is_settled);
    } else {
        planned_changes(ui, assessment);
        kit::section(ui, "What it costs", None);
        findings::show(ui, app, &state, assessment);
    }
    Some(())
}

pub fn planned_changes(ui: &mut Ui, assessment: &Assessment) {
    kit::section(ui, &kit::counted(assessment.changes.len(), "change"), None);
    widgets::changes(ui, "changes", &assessment.changes);
}

/// A wrong guess would either lose data or keep what should go, so none is made.
pub fn ask_about_renames(ui: &mut Ui, app: &mut App, assessment: &Assessment) -> Option<()> {
    let answers = &mut app.tab_mut()?.review.impact.answers;
    let open: Vec<_> = assessment.likely_renames.iter().filter(|rename| !answers.contains_key(rename)).collect();
    widgets::paged(ui, "renames", &open, |ui, _, &rename| {
        widgets::notice(ui, Icon::EDIT, kit::colours(ui).accent, |ui| {
            widgets::lead(ui, format_args!("Was {} renamed to {}?", rename.old, rename.new));
            ui.horizontal_wrapped(|ui| {
                for (label, is_rename) in [("Yes, keep its data", true), ("No, drop and add", false)] {
                    answers.extend(widgets::small_button(ui, label).then(|| (rename.clone(), is_rename)));
                }
            });
        });
    });
    let label = format!("Ask again about {}", kit::counted(answers.len(), "rename"));
    if !answers.is_empty() && ui.add(Button::new(&label).icon(Icon::UNDO).small().quiet()).clicked() {
        answers.clear();
    }
    Some(())
}

fn footer(ui: &mut Ui, app: &mut App) -> Option<()> {
    let tab = app.tab()?;
    let (state, pending) = (tab.state.clone(), &tab.review.impact);
    let obstacle = migrate::is_running(app).then_some("A migration is running").or(pending.obstacle(&state));
    let (assessment, has_changes) =
        (pending.known(&state), pending.assessment.latest().is_some_and(|latest| !latest.changes.is_empty()));
    ui.add_enabled_ui(has_changes, |ui| {
        action_button(ui, app, Action::PreviewChanges, Button::new("Preview changes").icon(Icon::EYE))
    });
    database_of(&state)?;
    let button =
        Button::new("Migrate…").primary().tooltip(obstacle.unwrap_or("Shows the SQL before anything runs"), "");
    if kit::trailing(ui, |ui| ui.add_enabled(obstacle.is_none(), button).clicked()) {
        let dialog = Migrate::new(app, &state, assessment?)?;
        app.show_dialog(dialog);
    }
    Some(())
}
