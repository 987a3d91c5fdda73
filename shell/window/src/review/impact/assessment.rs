//! A change with all that can be said of it. It is made off the window's thread.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crowfoot_analysis::impact::{Finding, Impact, Script, Severity, analyse};
use crowfoot_plan::{Plan, compare, plan};
use crowfoot_schema::{Aligned, Diagram, Rename, Schema, diff};
use crowfoot_workspace::State;
use egui::mutex::Mutex;

pub struct Assessment {
    /// The two share ids.
    pub old: Schema,
    pub new: Schema,
    pub changes: Vec<String>,
    /// `None` if the SQL came from a file or an agent.
    pub plan: Option<Plan>,
    pub sql: String,
    /// Drops and additions that look like renames, and have not been confirmed as such.
    pub likely_renames: Vec<Rename>,
    /// Whether it starts from the database, so that its rows can be counted.
    pub is_live: bool,
    pub is_counting: AtomicBool,
    /// Counting rows replaces it.
    outlook: Mutex<Arc<Outlook>>,
}

/// An impact, with what the panels show of it.
pub struct Outlook {
    pub impact: Impact,
    /// The gravest kind first, and last those that were counted safe.
    pub findings: Vec<Finding>,
    pub verdict: String,
    pub can_be_counted: bool,
}

impl Outlook {
    fn of(impact: Impact) -> Arc<Self> {
        let mut findings = impact.findings();
        findings.sort_by_key(|finding| {
            (finding.severity == Severity::Safe, finding.kind, std::cmp::Reverse(finding.severity))
        });
        let (verdict, can_be_counted) = (impact.summary().verdict(), !impact.probes().is_empty());
        Arc::new(Self { impact, findings, verdict, can_be_counted })
    }
}

fn impact_on(old: &Schema, state: &State, script: Script) -> Impact {
    analyse(&Diagram { schema: old.clone(), ..state.diagram.clone() }, state.estimates(), &[script])
}

/// A rename that was confirmed, and has since been edited away, is forgotten.
fn align(old: &Schema, new: &Schema, mut renames: Vec<Rename>) -> Aligned {
    loop {
        match compare(old, new, &renames) {
            Ok(aligned) => return aligned,
            Err(unknown) if renames.contains(&unknown.0) => renames.retain(|rename| *rename != unknown.0),
            Err(_) => return Aligned { schema: new.clone(), likely_renames: Vec::new() },
        }
    }
}

impl Assessment {
    /// From the database as last read, or else the last save, to the diagram.
    pub fn of_pending(state: &State, renames: Vec<Rename>) -> Self {
        let Aligned { schema, likely_renames } = align(state.baseline(), &state.diagram.schema, renames);
        let is_live = state.database.is_some();
        Self { likely_renames, is_live, ..Self::of_change(state, state.baseline().clone(), schema) }
    }

    pub fn of_change(state: &State, old: Schema, new: Schema) -> Self {
        let plan = plan(&old, &new);
        let sql = plan.script();
        let impact = impact_on(&old, state, Script::new("", &sql));
        Self { plan: Some(plan), sql, ..Self::between(old, new, impact, false) }
    }

    /// It runs on the database as last read or, with none, on the diagram.
    pub fn of_script(state: &State, script: Script) -> Self {
        let (sql, old) = (script.sql.clone(), state.database.as_ref().unwrap_or(&state.diagram.schema));
        Self { sql, ..Self::of_impact(state, impact_on(old, state, script)) }
    }

    pub fn of_impact(state: &State, impact: Impact) -> Self {
        Self::between(impact.before.clone(), impact.after.clone(), impact, state.database.is_some())
    }

    fn between(old: Schema, new: Schema, impact: Impact, is_live: bool) -> Self {
        Self {
            changes: diff(&old, &new).lines(new.dialect),
            old,
            new,
            plan: None,
            sql: String::new(),
            likely_renames: Vec::new(),
            is_live,
            is_counting: AtomicBool::new(false),
            outlook: Mutex::new(Outlook::of(impact)),
        }
    }

    pub fn outlook(&self) -> Arc<Outlook> {
        self.outlook.lock().clone()
    }

    pub fn set_counted(&self, impact: Impact) {
        let outlook = Outlook::of(impact);
        *self.outlook.lock() = outlook;
    }
}
