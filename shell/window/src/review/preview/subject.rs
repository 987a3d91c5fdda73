//! What a preview can be of, and how each is prepared off the window's thread.

use std::sync::Arc;

use crowfoot_analysis::impact::{Impact, Script};
use crowfoot_analysis::lint::{Finding, lint};
use crowfoot_layout::{Picture, Rows};
use crowfoot_render::{Preview, Scene, Theme};
use crowfoot_schema::{Diagram, Progress, Rename, Schema, TableId};
use crowfoot_workspace::{Author, EditOptions, Refusal, State, Step, Workspace};

use crate::review::impact::Assessment;
use crate::review::lint::alerts;
use crate::{App, Tab, kit};

#[derive(Clone)]
pub enum Subject {
    Pending,
    AgentChanges,
    Steps {
        from: u64,
        to: u64,
        as_sql: bool,
    },
    Script(Arc<Script>),
    /// What an agent had analysed.
    Analysed {
        title: String,
        impact: Arc<Impact>,
    },
    Tables {
        title: String,
        tables: Vec<TableId>,
    },
}

/// All that a preview is made from.
pub struct Order {
    pub subject: Subject,
    pub state: Arc<State>,
    pub renames: Vec<Rename>,
    pub agent_steps: Arc<Vec<Step>>,
    /// The Impact drawer's, which may hold counts.
    pending: Option<Arc<Assessment>>,
    workspace: Workspace,
    theme: Theme,
}

pub struct Prepared {
    pub order: Order,
    /// `None` for a plain list of tables.
    pub assessment: Option<Arc<Assessment>>,
    /// For the tables that are shown.
    pub lint: Vec<Finding>,
    pub left_out: usize,
    /// No table changed, so the whole diagram stands in.
    pub shows_everything: bool,
}

impl Order {
    pub fn new(app: &App, tab: &Tab, subject: Subject) -> Self {
        Self {
            subject,
            state: tab.state.clone(),
            renames: tab.review.impact.renames(),
            agent_steps: tab.review.agent_changes.steps(),
            pending: tab.review.impact.known(&tab.state),
            workspace: app.workspace.clone(),
            theme: kit::theme(&app.context),
        }
    }

    pub fn title(&self) -> String {
        match &self.subject {
            Subject::Pending if self.state.database.is_some() => "Changes to the database".to_owned(),
            Subject::Pending => "Unsaved changes".to_owned(),
            Subject::AgentChanges => "Agent changes".to_owned(),
            Subject::Steps { from, to, .. } if from + 1 == *to => format!("Step {to}"),
            Subject::Steps { from, to, .. } => format!("From step {from} to step {to}"),
            Subject::Script(script) => {
                std::path::Path::new(&script.file).file_name().unwrap_or_default().display().to_string()
            }
            Subject::Analysed { title, .. } | Subject::Tables { title, .. } => title.clone(),
        }
    }

    /// The schema without the agents' steps or, if nothing else was done since the first or later work
    /// rests on them, as it was before the first.
    fn before_agents(&self) -> Result<Schema, Refusal> {
        let steps: Vec<_> =
            self.agent_steps.iter().filter(|step| step.changes_schema).map(|step| step.number).collect();
        let Some(first) = steps.iter().min() else { return Ok(self.state.diagram.schema.clone()) };
        if first + self.agent_steps.len() as u64 > self.state.revision && steps.len() == self.agent_steps.len() {
            return Ok(self.workspace.diagram_at(self.state.id, first - 1)?.schema);
        }
        let trial = EditOptions { dry_run: true, ..EditOptions::default() };
        let without =
            self.workspace.revert(self.state.id, &Author::person(), &trial, &steps).map(|outcome| outcome.after);
        Ok(without.or_else(|_| self.workspace.diagram_at(self.state.id, first - 1))?.schema)
    }

    fn assess(&self) -> Result<Option<Arc<Assessment>>, Refusal> {
        let state = &*self.state;
        let schema_at = |step| self.workspace.diagram_at(state.id, step).map(|diagram| diagram.schema);
        Ok(Some(Arc::new(match &self.subject {
            Subject::Tables { .. } => return Ok(None),
            Subject::Pending if self.pending.is_some() => return Ok(self.pending.clone()),
            Subject::Pending => Assessment::of_pending(state, self.renames.clone()),
            Subject::AgentChanges => Assessment::of_change(state, self.before_agents()?, state.diagram.schema.clone()),
            Subject::Steps { from, to, .. } => Assessment::of_change(state, schema_at(*from)?, schema_at(*to)?),
            Subject::Script(script) => Assessment::of_script(state, Script::clone(script)),
            Subject::Analysed { impact, .. } => Assessment::of_impact(state, Impact::clone(impact)),
        })))
    }

    pub fn prepare(self, progress: &Progress) -> Result<(Scene, Prepared), Refusal> {
        let (assessment, diagram) = (self.assess()?, &self.state.diagram);
        let listed = if let Subject::Tables { tables, .. } = &self.subject { &tables[..] } else { &[] };
        let Preview { mut scene, left_out, .. } = match &assessment {
            Some(change) => Preview::of_change(&change.old, &change.new, self.theme, progress)?,
            None => Preview::of_tables(&diagram.schema, listed, self.theme, progress)?,
        };
        let schema = assessment.as_ref().map_or(&diagram.schema, |change| &change.new).clone();
        let mut lint = lint(&Diagram { schema, ..diagram.clone() }, self.state.estimates());
        lint.retain(|finding| finding.table.is_some_and(|table| scene.picture().card(table).is_some()));
        scene.set_alerts(alerts(lint.iter()));
        let shows_everything = scene.picture().cards().next().is_none();
        if shows_everything {
            scene.set_picture(Picture::new(diagram, None, Rows::All));
        }
        progress.check()?;
        Ok((scene, Prepared { order: self, assessment, lint, left_out, shows_everything }))
    }
}
