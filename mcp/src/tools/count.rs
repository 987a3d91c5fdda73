//! Counting rows, with the person's consent. An agent learns numbers, and never a value.

use crowfoot_db::{ProbeLimits, Prober};
use crowfoot_schema::counted;
use crowfoot_sql::quote;
use crowfoot_workspace::State;
use crowfoot_workspace::edit::Target;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, cards};
use crate::call::Call;
use crate::database::told;
use crate::text::{Text, on_one_line};
use crate::wire::{Result, refuse};
use crate::{Querying, Subject};

/// The person has to be able to read them all.
const MAX_PROBES: usize = 200;

/// Counts rows in the diagram's database, read-only. The person may be asked first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CountRows {
    diagram: String,
    /// Counts all the rows of these instead.
    #[serde(default)]
    tables: Vec<Target>,
}

impl Tool for CountRows {
    fn run(self, call: &Call) -> Result {
        let state = call.state(&self.diagram)?;
        call.require_database(&state)?;
        whole_tables(call, &state, &self.tables)
    }
}

fn whole_tables(call: &Call, state: &State, targets: &[Target]) -> Result {
    let schema = state.baseline();
    let tables = cards(schema, targets)?.into_iter().map(|id| match schema.tables.get(id) {
        Some(table) => Ok(&table.name),
        None => refuse(format!("{} is a view, and only tables are counted", schema.short_name(id))),
    });
    let tables: Vec<_> = tables.try_collect()?;
    let probes = tables.iter().map(|name| format!("SELECT count(*) FROM {}", quote::qualified(name, schema.dialect)));
    let probes = probes.collect_vec();
    allow(call, state, probes.iter().map(|sql| (sql.as_str(), false)))?;
    let database = call.reach(state)?;
    let mut prober =
        Prober::open(&database.target, &database.secrets, ProbeLimits::default(), call.progress).map_err(told)?;
    let mut text = Text::default();
    for (name, sql) in tables.iter().zip(&probes) {
        let count = prober.count(sql).map_or_else(|cause| format!("not counted: {cause}"), |rows| counted(rows, "row"));
        record(call, state, sql)?;
        call.progress.check()?;
        text.line(format_args!("{}: {count}", name.short(schema.dialect)));
    }
    Ok(text.into())
}

/// Takes each probe's SQL, and whether it holds an expression. Whatever the permission, such a one needs a
/// yes, because a count of the right expression spells out a value.
fn allow<'a>(call: &Call, state: &State, probes: impl Iterator<Item = (&'a str, bool)>) -> Result<()> {
    let probes = probes.collect_vec();
    if probes.len() > MAX_PROBES {
        return refuse(format!(
            "this needs {} counts, and one call runs {MAX_PROBES}; take a part of it",
            probes.len()
        ));
    }
    let asks_always = call.settings.query_databases != Querying::Allowed;
    let asked = probes.into_iter().filter(|&(_, holds_expression)| holds_expression || asks_always);
    let asked = Some(asked.map(|(sql, _)| on_one_line(sql)).collect_vec()).filter(|asked| !asked.is_empty());
    let request = asked.and_then(|asked| call.needs_consent(state, Subject::Probes(asked), ""));
    request.map_or(Ok(()), |request| call.get_consent(state, request))
}

/// Without its result, which is the database's data and not the diagram's.
fn record(call: &Call, state: &State, sql: &str) -> Result<()> {
    Ok(call.workspace.record_probe(state.id, &call.author(), &on_one_line(sql))?)
}
