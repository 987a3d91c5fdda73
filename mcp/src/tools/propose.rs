//! Staging a proposal as one step.

use crowfoot_schema::{Diagram, Schema, diff};
use crowfoot_sql::{Interpreter, Statement};
use crowfoot_workspace::edit::{self, Command, join_summaries};
use crowfoot_workspace::{EditOptions, Outcome, Refusal, State};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, findings, impact};
use crate::call::Call;
use crate::text::Text;
use crate::wire::{Result, refuse};

const MAX_ACTIONS: usize = 5_000;
/// The person is asked again if what the plan deletes has changed while they were deciding.
const MAX_QUESTIONS: usize = 3;
const MOST_LINES_LISTED: usize = 100;

/// Edits the diagram with either `sql` (DDL) or `actions`, all or nothing, as one unsaved step that the person
/// can undo. It never touches a database or a file. The answer gives the lint and impact findings that the
/// edit introduced. Deleting what you did not make asks the person first. Follow the diagram's naming; on an
/// empty one a primary key is `id`, and a foreign key is the singular table name plus `_id`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Propose {
    diagram: String,
    sql: Option<String>,
    actions: Option<Vec<Command>>,
    /// One line for the person's history.
    summary: Option<String>,
    /// Answers the same, but stores nothing and asks nobody.
    #[serde(default)]
    dry_run: bool,
    /// Refuses if the diagram is no longer at the revision that you read.
    expected_revision: Option<u64>,
    /// Any unique text. The same call with it is applied only once, however late it is retried.
    request_id: Option<String>,
}

impl Tool for Propose {
    fn run(self, call: &Call) -> Result {
        let commands = match (self.sql, self.actions) {
            (Some(sql), None) => vec![Command::Sql { sql }],
            (None, Some(actions)) if (1..=MAX_ACTIONS).contains(&actions.len()) => actions,
            (None, Some(_)) => return refuse(format!("give 1 to {MAX_ACTIONS} actions")),
            _ => return refuse("give either `sql` or `actions`; to mix them, use an action of the kind `sql`"),
        };
        let state = call.state(&self.diagram)?;
        let key = match self.request_id {
            _ if self.dry_run => None,
            Some(_) => Some(call.fingerprint.clone()),
            None => Some(retry_key(call, &state)?),
        };
        let options = EditOptions { expected_revision: self.expected_revision, dry_run: self.dry_run, key };
        let summary = self.summary.map(|words| words.trim().replace(char::is_control, " ")).filter(|it| !it.is_empty());
        for _ in 0..MAX_QUESTIONS {
            let (mut remarks, mut deletions, mut request) = (Vec::new(), Vec::new(), None);
            let outcome = call.workspace.edit(state.id, &call.author(), &options, |diagram| {
                let before = diagram.clone();
                let done = apply(diagram, &commands, &mut remarks)?;
                // This is judged with the diagram locked, so it is the plan that is stored.
                let now = call.workspace.state(state.id)?;
                deletions = call.deletions(&now, &before, diagram)?;
                request = call.needs_consent_to(&now, None, &deletions).filter(|_| !self.dry_run);
                call.progress.check()?;
                if request.is_some() {
                    Err(Refusal::new("consent is needed"))
                } else {
                    Ok(summary.clone().unwrap_or(done))
                }
            });
            if let Some(request) = request {
                call.get_consent(&state, request)?;
                continue;
            }
            let mut text = report(call, &state, &outcome?);
            text.short_list("Not staged", remarks, MOST_LINES_LISTED);
            let asked = deletions.iter().map(|deletion| &deletion.label).filter(|_| self.dry_run);
            text.short_list("The person would be asked about deleting", asked, MOST_LINES_LISTED);
            return Ok(text.into());
        }
        refuse("what the plan deletes kept changing while the person was asked; read the diagram again")
    }
}

/// A call that repeats the one that made the latest step is taken for its retry.
pub fn retry_key(call: &Call, state: &State) -> Result<String> {
    let latest = call.workspace.step(state.id, state.revision)?.key;
    let repeated = latest.filter(|key| key.starts_with(&call.fingerprint));
    Ok(repeated.unwrap_or_else(|| format!("{}-{}", call.fingerprint, call.key)))
}

fn apply(
    diagram: &mut Diagram,
    commands: &[Command],
    remarks: &mut Vec<String>,
) -> std::result::Result<String, Refusal> {
    let (before, mut summaries) = (diagram.clone(), Vec::new());
    for (index, command) in commands.iter().enumerate() {
        let place = if commands.len() > 1 { format!("actions[{index}]: ") } else { String::new() };
        let schema = diagram.schema.clone();
        let summary = edit::apply(diagram, command.clone());
        summaries.push(summary.map_err(|cause| Refusal::new(format!("nothing was changed: {place}{cause}")))?);
        if let Command::Sql { sql } = command {
            remarks.extend(idle_statements(schema, sql).into_iter().map(|remark| format!("{place}{remark}")));
        }
    }
    if *diagram == before {
        let mut text = Text::starting("nothing was staged: the proposal leaves the diagram as it is");
        text.short_list("Of its SQL", &*remarks, MOST_LINES_LISTED);
        return Err(Refusal::new(text.end()));
    }
    summaries.retain(|summary| !summary.is_empty());
    Ok(join_summaries(summaries))
}

/// What a diagram cannot hold of this SQL, which is known to apply.
fn idle_statements(schema: Schema, sql: &str) -> Vec<String> {
    let statements = crowfoot_sql::parse(sql, schema.dialect);
    let mut interpreter = Interpreter::new(schema);
    let remark = |located: crowfoot_sql::Located| {
        let before = interpreter.schema().clone();
        interpreter.apply(&located.statement).ok()?;
        let words = match &located.statement {
            statement if changes_rows(statement) => "changes rows, which a diagram does not hold; it was not run",
            Statement::Transaction(_) => return None,
            _ if *interpreter.schema() == before => "does nothing to the schema, and was not run",
            _ => return None,
        };
        Some(format!("the statement on line {} {words}", located.line))
    };
    statements.into_iter().filter_map(remark).collect()
}

fn changes_rows(statement: &Statement) -> bool {
    match statement {
        Statement::ChangeRows(_) | Statement::Truncate { .. } => true,
        Statement::Block { body, .. } => body.iter().any(changes_rows),
        Statement::If { then, otherwise, .. } => then.iter().chain(otherwise).any(changes_rows),
        _ => false,
    }
}

pub fn heading(state: &State, outcome: &Outcome) -> Text {
    let (name, summary) = (state.name(), &outcome.summary);
    Text::starting(match outcome.step {
        Some(step) if outcome.repeated => {
            format!("Already staged in {name} as step {step}, and not repeated: {summary}")
        }
        Some(step) => format!("Staged in {name} as step {step}, unsaved; now at revision {step}: {summary}"),
        None if outcome.before == outcome.after => format!("Nothing in {name} had to change."),
        None => format!("Dry run on {name} at revision {}; nothing was stored: {summary}", state.revision),
    })
}

pub fn report(call: &Call, state: &State, outcome: &Outcome) -> Text {
    let Outcome { before, after, .. } = outcome;
    let mut text = heading(state, outcome);
    if before.schema != after.schema {
        text.short_list("Changes", diff(&before.schema, &after.schema).lines(after.dialect()), MOST_LINES_LISTED);
        findings::report_introduced(&mut text, call, state, before, after);
        impact::report_introduced(&mut text, call, state, before, after);
    }
    text
}
