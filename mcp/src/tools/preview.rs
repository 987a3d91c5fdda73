//! A change in words, as a migration and as a picture.

use base64::prelude::{BASE64_STANDARD, Engine};
use crowfoot_analysis::impact::Script;
use crowfoot_render::{Preview, Theme};
use crowfoot_schema::{Schema, counted, diff};
use crowfoot_sql::statement::TableAction;
use crowfoot_sql::{ErrorKind, Interpreter, Located, Statement, Strictness};
use crowfoot_workspace::State;
use crowfoot_workspace::edit::Target;
use crowfoot_workspace::impact::{Change, assess};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, cards, names};
use crate::Shown;
use crate::call::{Call, Reading};
use crate::database::has_database;
use crate::text::Text;
use crate::wire::{Answer, Result, refuse};

/// Hosts scale down or refuse anything larger.
const LONGEST_SIDE: u32 = 1568;
const MOST_LINES_LISTED: usize = 200;

/// Gives the edits that are not in the database yet or, with no database, not saved yet: in words and as the
/// migration's SQL. Use it to hand the person a migration. Only they can run it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pending {
    diagram: String,
}

impl Tool for Pending {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let mut text = Text::starting(reading.heading());
        if pending_in_words(&mut text, &reading, usize::MAX) {
            let plan = crowfoot_plan::plan(reading.state.baseline(), &reading.diagram.schema);
            text.list("Loses data", plan.statements.iter().flat_map(|it| &it.losses).map(|loss| &loss.message));
            text.list("Warnings", &plan.warnings);
            text.line("Migration:");
            text.block(&plan.script());
        }
        Ok(text.into())
    }
}

/// Gives whether the schema has changed.
fn pending_in_words(text: &mut Text, Reading { state, diagram, .. }: &Reading, most: usize) -> bool {
    let since = if state.database.is_some() { "the database as last read" } else { "the last save" };
    let lines = diff(state.baseline(), &diagram.schema).lines(diagram.dialect());
    if lines.is_empty() {
        let is_layout = *diagram != state.saved && diagram.schema == state.saved.schema;
        let layout = if is_layout { " Only the layout or the context views have changed." } else { "" };
        text.line(format_args!("The schema does not differ from {since}.{layout}"));
    }
    text.short_list(&format!("Changes from {since}"), &lines, most);
    !lines.is_empty()
}

/// Draws the changed tables and their neighbours: added in green, dropped in red, changed in blue. It returns
/// the change in words and a PNG, and shows it in the window if that is open. It shows the pending edits, unless
/// you give `sql` or `tables`. Use it after proposing, so that the person sees the result.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    diagram: String,
    /// A migration's text. It is neither staged nor run.
    sql: Option<String>,
    /// Draws these as they are.
    #[serde(default)]
    tables: Vec<Target>,
}

impl Tool for Show {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let (state, schema) = (&reading.state, &reading.diagram.schema);
        let mut text = Text::starting(reading.heading());
        let (preview, shown) = match (self.sql, &self.tables[..]) {
            (Some(_), [_, ..]) => return refuse("give `sql` or `tables`, not both"),
            (Some(sql), []) => {
                let (old, script) = (migrated_schema(state), Change::Scripts(vec![Script::new("sql", &sql)]));
                let mut impact = Box::new(assess(&reading.diagram, old, state.estimates(), None, script).impact);
                impact.after = after_migration(call, &mut text, old, &sql)?;
                text.line(format_args!("Impact: {}", impact.summary().verdict()));
                let preview = Preview::of_change(old, &impact.after, Theme::LIGHT, call.progress)?;
                (preview, Shown::Impact { title: format!("Migration from {}", call.caller.name), impact })
            }
            (None, []) if !pending_in_words(&mut text, &reading, MOST_LINES_LISTED) => return Ok(text.into()),
            (None, []) => (Preview::of_change(state.baseline(), schema, Theme::LIGHT, call.progress)?, Shown::Pending),
            (None, tables) => {
                let tables = cards(schema, tables)?;
                text.line(format_args!("Shown with their neighbours: {}", names(schema, tables.iter().copied())));
                (Preview::of_tables(schema, &tables, Theme::LIGHT, call.progress)?, Shown::Tables(tables))
            }
        };
        if preview.scene.picture().bounds().is_none() {
            text.line("No table or view changes, so there is nothing to draw.");
            return Ok(text.into());
        }
        if preview.left_out > 0 {
            text.line(format_args!("The picture has no room for {}.", counted(preview.left_out, "more table")));
        }
        let png = preview.scene.bounded_png(LONGEST_SIDE).or_else(|cause| refuse(cause.to_string()))?;
        if call.show(state, || shown) {
            text.line("The person sees it in the window.");
        }
        Ok(Answer { text: text.end(), png: Some(BASE64_STANDARD.encode(png)) })
    }
}

/// What a migration file would run on: the database as last read or, with none, the diagram.
pub fn migrated_schema(state: &State) -> &Schema {
    if has_database(state) { state.baseline() } else { &state.diagram.schema }
}

/// Draws as much as it can: a statement that fails is named and passed over, and a drop that dependents
/// stand in the way of is shown with them.
fn after_migration(call: &Call, text: &mut Text, old: &Schema, sql: &str) -> Result<Schema> {
    let (mut interpreter, mut problems) = (Interpreter::with_strictness(old.clone(), Strictness::Design), Vec::new());
    for Located { line, statement, .. } in crowfoot_sql::parse(sql, old.dialect) {
        call.progress.check()?;
        match interpreter.apply(&statement) {
            Ok(outcome) => problems.extend(outcome.warnings.iter().map(|cause| format!("line {line}: {cause}"))),
            Err(cause) => {
                let is_shown =
                    cause.kind == ErrorKind::HasDependents && interpreter.apply(&cascading(statement)).is_ok();
                let fate = if is_shown { "shown with what depends on it" } else { "not shown" };
                problems.push(format!("line {line} ({fate}): {cause}"));
            }
        }
    }
    let new = interpreter.into_schema();
    let lines = diff(old, &new).lines(old.dialect);
    text.short_list("The SQL would change", &lines, MOST_LINES_LISTED);
    text.short_list("As written, these would fail or are not understood", &problems, MOST_LINES_LISTED);
    if lines.is_empty() && !problems.is_empty() {
        return refuse(std::mem::take(text).end());
    }
    Ok(new)
}

fn cascading(mut statement: Statement) -> Statement {
    match &mut statement {
        Statement::Drop(drop) => drop.cascade = true,
        Statement::AlterTable(alter) => {
            for action in &mut alter.actions {
                if let TableAction::DropColumn { cascade, .. } | TableAction::DropConstraint { cascade, .. } = action {
                    *cascade = true;
                }
            }
        }
        _ => {}
    }
    statement
}
