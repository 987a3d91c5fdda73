//! Grouping tables, routing lines and checking them. Arranging and routing are done with no lock held.

use std::cmp::Reverse;

use crowfoot_layout::{LineCheck, Picture, Scope, arrange, route, suggest_groups};
use crowfoot_schema::{ConstraintId, ContextId, Diagram, GroupId, Part, counted};
use crowfoot_workspace::edit::{self, Command, Target};
use crowfoot_workspace::{EditOptions, State};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::propose::{heading, retry_key};
use super::{Tool, cards, context};
use crate::call::Call;
use crate::text::Text;
use crate::wire::{Result, refuse};

const MOST_CROSSED_LISTED: usize = 10;

/// Puts tables in named, coloured boxes and moves each box's tables together, as one unsaved step. Use it to
/// organise a diagram by domain. A table is in one group at most.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupEntities {
    diagram: String,
    /// Left out, Crowfoot groups the ungrouped tables by their names and relations.
    groups: Option<Vec<NewGroup>>,
    /// Leaves every table where it is.
    #[serde(default)]
    keep_positions: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewGroup {
    name: String,
    tables: Vec<Target>,
}

impl Tool for GroupEntities {
    fn run(self, call: &Call) -> Result {
        let state = call.state(&self.diagram)?;
        let mut diagram = state.diagram.clone();
        if self.groups.is_none() {
            let suggested = suggest_groups(&diagram, None).into_iter();
            diagram.sheet.groups.extend(suggested.map(|group| (GroupId::random(), std::sync::Arc::new(group))));
        }
        for NewGroup { name, tables } in self.groups.into_iter().flatten() {
            edit::apply(&mut diagram, Command::SetGroup { name, tables: Some(tables), colour: None, rename_to: None })?;
        }
        let old: Vec<_> = state.diagram.sheet.groups.values().collect();
        let new = diagram.sheet.groups.values().filter(|group| !old.contains(group)).cloned();
        let new = new.sorted_by(|a, b| a.name.cmp(&b.name)).collect_vec();
        if !self.keep_positions && !new.is_empty() {
            let members = new.iter().flat_map(|group| &group.tables).copied().collect_vec();
            arrange(&mut diagram, None, Scope::Tables(&members), call.progress)?;
        }
        let summary = format!("Group the tables: {}", new.iter().map(|group| &group.name).join(", "));
        let mut text = commit(call, &state, &diagram, None, &summary)?;
        text.list("Groups", new.iter().map(|it| format!("{}: {}", it.name, counted(it.tables.len(), "table"))));
        Ok(text.into())
    }
}

/// Routes relation lines afresh round the tables, as one unsaved step. Use it when check_relation_lines finds
/// faults. What the person pinned stays.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RouteRelations {
    diagram: String,
    /// Works in this context view, not the main diagram.
    context: Option<String>,
    /// Only the lines of these.
    #[serde(default)]
    tables: Vec<Target>,
    /// Also places the tables anew, which mends overlaps and cuts crossings.
    #[serde(default)]
    move_tables: bool,
}

impl Tool for RouteRelations {
    fn run(self, call: &Call) -> Result {
        let state = call.state(&self.diagram)?;
        let mut diagram = state.diagram.clone();
        let view = context(&diagram, self.context.as_deref())?;
        let tables = cards(&diagram.schema, &self.tables)?.into_iter().map(|id| diagram.schema.partition_root(id));
        let tables = tables.collect_vec();
        let (before, absent, lines) = call.workspace.with_picture(state.id, &diagram, view, |picture| {
            let lines = tables.iter().flat_map(|&id| picture.lines_of(id)).map(|line| line.id).unique().collect_vec();
            (picture.check(), tables.iter().find(|&&id| picture.card(id).is_none()), lines)
        })?;
        if let Some(&absent) = absent {
            return refuse(format!("{} is not in this context view", diagram.schema.short_name(absent)));
        }
        let summary = if self.move_tables {
            let scope = if tables.is_empty() { Scope::Everything } else { Scope::Tables(&tables) };
            arrange(&mut diagram, view, scope, call.progress)?;
            "Arrange the tables"
        } else {
            route(&mut diagram, view, (!tables.is_empty()).then_some(&lines), call.progress)?;
            "Route the lines"
        };
        let mut text = commit(call, &state, &diagram, view, summary)?;
        text.line(format_args!("Before: {}", tally(&before)));
        Ok(text.into())
    }
}

fn commit(call: &Call, state: &State, result: &Diagram, view: Option<ContextId>, summary: &str) -> Result<Text> {
    let options = EditOptions { key: Some(retry_key(call, state)?), ..EditOptions::default() };
    let outcome = call.workspace.commit(state.id, &call.author(), &options, &state.diagram, result, summary)?;
    let mut text = heading(state, &outcome);
    text.line(format_args!(
        "Now: {}",
        tally(&call.workspace.with_picture(state.id, &outcome.after, view, Picture::check)?)
    ));
    Ok(text)
}

fn tally(check: &LineCheck) -> String {
    format!(
        "{} of tables, {} through a table, {} on one track, {}",
        counted(check.overlaps.len(), "overlap"),
        counted(check.through_tables.len(), "line"),
        counted(check.on_top.len(), "pair"),
        counted(check.crossings.len(), "crossing")
    )
}

/// Checks the drawing for tables that overlap, and lines that run through a table, lie on each other or cross.
/// Use it after grouping or routing. Some crossings cannot be avoided.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckLines {
    diagram: String,
    /// Checks this context view, not the main diagram.
    context: Option<String>,
}

impl Tool for CheckLines {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let view = context(&reading.diagram, self.context.as_deref())?;
        let mut text = Text::starting(reading.heading());
        call.workspace.with_picture(reading.state.id, &reading.diagram, view, |picture| report(picture, &mut text))?;
        Ok(text.into())
    }
}

fn report(picture: &Picture, text: &mut Text) {
    let (check, diagram) = (picture.check(), picture.diagram());
    let table = |id| diagram.schema.short_name(id);
    let line = |id: ConstraintId| {
        picture.line(id).and_then(|line| Part::Constraint(line.owner, id).label(diagram)).unwrap_or_default()
    };
    text.line(format_args!("{}: {}", counted(picture.lines().count(), "line"), tally(&check)));
    text.list("Overlaps", check.overlaps.iter().map(|&(a, b)| format!("{} and {}", table(a), table(b))));
    text.list("Through a table", check.through_tables.iter().map(|&(a, b)| format!("{}: {}", line(a), table(b))));
    text.list("On one track", check.on_top.iter().map(|&(a, b)| format!("{} and {}", line(a), line(b))));
    let counts = check.crossings.iter().flat_map(|crossing| crossing.lines).counts();
    let least = counts.values().copied().k_largest(MOST_CROSSED_LISTED).min().unwrap_or_default();
    let crossed = counts.into_iter().filter(|&(_, count)| count >= least);
    let crossed = crossed.map(|(id, count)| (Reverse(count), line(id))).k_smallest(MOST_CROSSED_LISTED);
    text.list("Most crossed", crossed.map(|(Reverse(count), line)| format!("{line}: {count}")));
}
