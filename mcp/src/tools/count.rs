//! Counting rows, with the person's consent. An agent learns numbers, and never a value.

use crowfoot_analysis::impact::Probe;
use crowfoot_db::{ProbeLimits, Prober};
use crowfoot_schema::counted;
use crowfoot_sql::quote;
use crowfoot_workspace::State;
use crowfoot_workspace::edit::Target;
use crowfoot_workspace::impact::count;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::impact::Analysis;
use super::{Tool, cards};
use crate::call::Call;
use crate::database::{Database, told};
use crate::text::{Text, on_one_line};
use crate::wire::{Result, refuse};
use crate::{Querying, Subject};

/// The person has to be able to read them all.
const MAX_PROBES: usize = 200;

/// Gives the impact analysis with read-only counts from the diagram's database, which turn "can fail" into "will
/// fail on 37 rows" or "safe". It is for the pending edits, unless you give `sql`. You get numbers, never values.
/// The person may first be asked to allow the queries.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CountRows {
    diagram: String,
    /// A migration's text.
    sql: Option<String>,
    #[serde(default)]
    in_transaction: bool,
    /// Counts all the rows of these instead.
    #[serde(default)]
    tables: Vec<Target>,
}

impl Tool for CountRows {
    fn run(self, call: &Call) -> Result {
        let state = call.state(&self.diagram)?;
        call.require_database(&state)?;
        match (self.sql.as_deref(), &self.tables[..]) {
            (sql, []) => with_counts(call, Analysis::of(call, &self.diagram, sql, self.in_transaction)?),
            (None, tables) => whole_tables(call, &state, tables),
            (Some(_), _) => refuse("give `sql` or `tables`, not both"),
        }
    }
}

fn with_counts(call: &Call, mut analysis: Analysis) -> Result {
    let state = &analysis.reading.state;
    let probes = analysis.impact.probes().into_iter().map(|it| (it.sql.clone(), it.holds_expression)).collect_vec();
    if !probes.is_empty() {
        allow(call, state, &probes)?;
        let Database { target, secrets, .. } = call.reach(state)?;
        // One that is not listed asks the catalog whether an expression is safe to evaluate.
        let was_allowed = |probe: &Probe| !probe.holds_expression || probes.iter().any(|(sql, _)| *sql == probe.sql);
        for (probe, _) in count(&mut analysis.impact, &target, &secrets, call.progress, was_allowed).map_err(told)? {
            record(call, state, &probe.sql)?;
        }
    }
    analysis.answer(call)
}

fn whole_tables(call: &Call, state: &State, targets: &[Target]) -> Result {
    let schema = state.baseline();
    let tables = cards(schema, targets)?.into_iter().map(|id| match schema.tables.get(id) {
        Some(table) => Ok(&table.name),
        None => refuse(format!("{} is a view, and only tables are counted", schema.short_name(id))),
    });
    let tables: Vec<_> = tables.try_collect()?;
    let probes = tables.iter().map(|name| format!("SELECT count(*) FROM {}", quote::qualified(name, schema.dialect)));
    let probes = probes.map(|sql| (sql, false)).collect_vec();
    allow(call, state, &probes)?;
    let database = call.reach(state)?;
    let mut prober =
        Prober::open(&database.target, &database.secrets, ProbeLimits::default(), call.progress).map_err(told)?;
    let mut text = Text::default();
    for (name, (sql, _)) in tables.iter().zip(&probes) {
        let count = prober.count(sql).map_or_else(|cause| format!("not counted: {cause}"), |rows| counted(rows, "row"));
        record(call, state, sql)?;
        call.progress.check()?;
        text.line(format_args!("{}: {count}", name.short(schema.dialect)));
    }
    Ok(text.into())
}

/// Takes each probe's SQL, and whether it holds an expression. Whatever the permission, such a one needs a
/// yes, because a count of the right expression spells out a value.
fn allow(call: &Call, state: &State, probes: &[(String, bool)]) -> Result<()> {
    if probes.len() > MAX_PROBES {
        return refuse(format!(
            "this needs {} counts, and one call runs {MAX_PROBES}; take a part of it",
            probes.len()
        ));
    }
    let asks_always = call.settings.query_databases != Querying::Allowed;
    let asked = probes.iter().filter(|(_, holds_expression)| *holds_expression || asks_always);
    let asked = Some(asked.map(|(sql, _)| on_one_line(sql)).collect_vec()).filter(|asked| !asked.is_empty());
    let request = asked.and_then(|asked| call.needs_consent(state, Subject::Probes(asked), ""));
    request.map_or(Ok(()), |request| call.get_consent(state, request))
}

/// Without its result, which is the database's data and not the diagram's.
fn record(call: &Call, state: &State, sql: &str) -> Result<()> {
    Ok(call.workspace.record_probe(state.id, &call.author(), &on_one_line(sql))?)
}
