//! Reading the history, and taking back one's own step.

use crowfoot_schema::diff;
use crowfoot_workspace::edit::{Target, find_card};
use crowfoot_workspace::{AuthorKind, Cause, EditOptions, HistoryQuery, State, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use super::propose::report;
use crate::call::Call;
use crate::text::Text;
use crate::wire::{Result, refuse};

const USUAL_STEPS: usize = 50;
const MAX_STEPS: usize = 5_000;
/// A revert is planned and then stored, and planned again if somebody wrote in between.
const MAX_ATTEMPTS: usize = 50;

/// Lists who changed the diagram and how, newest first, marking your own steps. Use it to catch up on the
/// person's edits, or to find a step to revert.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    diagram: String,
    /// Only steps that touch this table.
    table: Option<Target>,
    /// Only steps with a lower number.
    before: Option<u64>,
    /// 50 unless given.
    limit: Option<usize>,
    /// Gives this one step's changes in full instead.
    step: Option<u64>,
}

impl Tool for History {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let (state, schema) = (&reading.state, &reading.diagram.schema);
        let mut text = Text::starting(reading.heading());
        if let Some(number) = self.step {
            text.line(line_of(call, state, &call.workspace.step(state.id, number)?));
            let before = call.workspace.diagram_at(state.id, number.saturating_sub(1))?;
            let after = call.workspace.diagram_at(state.id, number)?;
            text.list("Changes", diff(&before.schema, &after.schema).lines(after.dialect()));
            return Ok(text.into());
        }
        let table = self.table.map(|table| find_card(schema, &table).or_else(|_| find_card(state.baseline(), &table)));
        let limit = self.limit.unwrap_or(USUAL_STEPS).clamp(1, MAX_STEPS);
        let query = HistoryQuery {
            before: self.before,
            limit: Some(limit + 1),
            table: table.transpose()?,
            ..Default::default()
        };
        let steps = call.workspace.history(state.id, &query)?;
        steps.iter().take(limit).for_each(|step| text.line(line_of(call, state, step)));
        if let Some(next) = steps.get(limit) {
            text.line(format_args!("For older steps, repeat the call with \"before\": {}.", next.number + 1));
        }
        Ok(text.into())
    }
}

fn is_own(call: &Call, step: &Step) -> bool {
    step.author.identity.is_some() && step.author.identity == call.caller.identity
}

fn line_of(call: &Call, state: &State, step: &Step) -> String {
    let Step { number, author, summary, .. } = step;
    let who = match author.kind {
        _ if is_own(call, step) => "you",
        AuthorKind::Agent => "agent",
        AuthorKind::Person => "person",
    };
    let unsaved = if *number > state.saved_step && step.cause != Cause::Probe { ", unsaved" } else { "" };
    format!("step {number}, {:.0}, {author} ({who}), {}{unsaved}: {summary}", step.time, step.cause.word())
}

/// Takes back one step that you made on this connection, and keeps everyone's later work. It is refused if a
/// later step depends on it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revert {
    diagram: String,
    step: u64,
}

impl Tool for Revert {
    fn run(self, call: &Call) -> Result {
        let id = call.state(&self.diagram)?.id;
        let step = call.workspace.step(id, self.step)?;
        let Step { number, author, summary, .. } = &step;
        // With no identity on either side, only the person can say whether it is the same agent.
        let may_be_own = call.caller.identity.is_none() && *author == call.author();
        if !is_own(call, &step) && !may_be_own {
            return refuse(format!(
                "step {number} was made by {author}, and not on this connection; ask the person to revert it in \
                 History, or propose the opposite change"
            ));
        }
        let unproven = may_be_own.then(|| format!("the changes of step {number} ({summary})"));
        for _ in 0..MAX_ATTEMPTS {
            let state = call.workspace.state(id)?;
            let revert = |dry_run| {
                let (expected_revision, key) = (Some(state.revision), Some(call.key.to_owned()));
                let options = EditOptions { expected_revision, dry_run, key };
                match call.workspace.revert(id, &call.author(), &options, &[self.step]) {
                    Err(_) if call.workspace.state(id)?.revision != state.revision => Ok(None),
                    outcome => outcome.map(Some),
                }
            };
            let Some(planned) = revert(true)? else { continue };
            let deletions = call.deletions(&state, &planned.before, &planned.after)?;
            let request = call.needs_consent_to(&state, unproven.clone(), &deletions);
            if let Some(request) = request.filter(|_| !planned.repeated) {
                call.get_consent(&state, request)?;
            } else if let Some(outcome) = revert(false)? {
                return Ok(report(call, &state, &outcome).into());
            }
        }
        refuse("the diagram keeps changing; try again")
    }
}
