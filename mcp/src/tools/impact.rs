//! What a migration would cost: on request, and for what a change introduced.

use std::sync::Arc;

use crowfoot_analysis::impact::{Finding, Impact, Script};
use crowfoot_schema::{Diagram, counted};
use crowfoot_source::Loaded;
use crowfoot_workspace::State;
use crowfoot_workspace::impact::{Change, assess};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use super::preview::migrated_schema;
use crate::Shown;
use crate::call::{Call, Reading};
use crate::database::{has_database, told};
use crate::text::Text;
use crate::wire::{Result, Stop, refuse};

const MOST_LINES_LISTED: usize = 40;

/// Says what migrating the pending edits would cost: data loss, failures on existing rows, rewrites, locks and
/// dependents, each with the safer way. It reads the database's catalog again, if there is one, and runs nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OfPending {
    diagram: String,
}

impl Tool for OfPending {
    fn run(self, call: &Call) -> Result {
        Analysis::of(call, &self.diagram, None, false)?.answer(call)
    }
}

/// Says what a migration would cost, as analyze_impact does, against the diagram's database or, with none, the
/// diagram. Nothing is run or staged. Use it to review a migration file: read the file yourself and pass its SQL.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OfMigration {
    diagram: String,
    /// The SQL text itself, never a path.
    sql: String,
    /// Its migration tool wraps it in a transaction.
    #[serde(default)]
    in_transaction: bool,
}

impl Tool for OfMigration {
    fn run(self, call: &Call) -> Result {
        Analysis::of(call, &self.diagram, Some(&self.sql), self.in_transaction)?.answer(call)
    }
}

pub struct Analysis {
    pub reading: Reading,
    pub impact: Impact,
    title: String,
    text: Text,
}

impl Analysis {
    /// Of the SQL or, with none, of the pending edits.
    pub fn of(call: &Call, diagram: &str, sql: Option<&str>, in_transaction: bool) -> Result<Self> {
        let reading = call.read(diagram)?;
        let (state, agent) = (&reading.state, &call.caller.name);
        let (baseline, change, title) = match sql {
            Some(sql) if !sql.trim().contains(char::is_whitespace) && sql.contains(['/', '.']) => {
                return refuse("`sql` takes the migration's text, and Crowfoot opens no path; read the file yourself");
            }
            Some(sql) => {
                let script = Script { in_transaction, ..Script::new("sql", sql) };
                (migrated_schema(state), Change::Scripts(vec![script]), format!("Migration from {agent}"))
            }
            None => (state.baseline(), Change::Pending, format!("Pending changes, analysed by {agent}")),
        };
        let mut text = Text::starting(reading.heading());
        let fresh = match has_database(state).then(|| read_again(call, state)).transpose() {
            Err(Stop::Refused(cause)) => {
                text.line(format_args!("This uses the database as last read, since it was not read again: {cause}"));
                None
            }
            fresh => fresh?,
        };
        let assessment = assess(&reading.diagram, baseline, state.estimates(), fresh.as_ref(), change);
        text.short_list("The database has changed since the diagram was read", &assessment.drift, MOST_LINES_LISTED);
        Ok(Self { reading, impact: assessment.impact, title, text })
    }

    pub fn answer(self, call: &Call) -> Result {
        let Self { reading, impact, title, mut text } = self;
        text.block(&impact.report().to_string());
        if has_database(&reading.state) && !impact.probes().is_empty() {
            text.line("Some findings depend on the rows. count_rows settles them.");
        }
        call.show(&reading.state, || Shown::Impact { title, impact: Box::new(impact) });
        Ok(text.into())
    }
}

fn read_again(call: &Call, state: &State) -> Result<Loaded> {
    call.reach(state)?;
    let origin = state.diagram.properties.origin.clone().unwrap_or_default();
    crowfoot_source::read_origin(&origin, state.diagram.dialect(), call.workspace.folder(), call.progress).map_err(
        |error| match error {
            crowfoot_source::Error::Database(error) => told(error),
            other => Stop::Refused(other.to_string()),
        },
    )
}

/// Both migrations start from the baseline, so changing a table that is itself still pending costs nothing.
pub fn report_introduced(text: &mut Text, call: &Call, state: &State, before: &Diagram, after: &Diagram) {
    let findings = |diagram: &Diagram| -> Arc<Vec<Finding>> {
        call.service.impacts.get_or([state.baseline().clone(), diagram.schema.clone()], || {
            assess(diagram, state.baseline(), state.estimates(), None, Change::Pending).impact.findings()
        })
    };
    let (known, now) = (findings(before), findings(after));
    let known = known.iter().map(|finding| &finding.message).collect::<std::collections::HashSet<_>>();
    let introduced = now.iter().filter(|finding| !known.contains(&finding.message));
    let introduced = introduced.sorted_by_key(|finding| std::cmp::Reverse(finding.severity)).collect_vec();
    text.line(format_args!("Impact of migrating: {} introduced.", counted(introduced.len(), "finding")));
    for finding in introduced.iter().take(MOST_LINES_LISTED) {
        let safer = finding.safer.as_ref().map(|safer| format!(" Safer: {safer}")).unwrap_or_default();
        let message = finding.message.trim_end_matches('.');
        text.line(format_args!("{} {}: {message}.{safer}", finding.severity.word(), finding.kind.id()));
    }
    if introduced.len() > MOST_LINES_LISTED {
        text.line("analyze_impact gives the rest.");
    }
}
