//! `crowfoot history`.

use std::process::ExitCode;

use anyhow::Result;
use crowfoot_workspace::{AuthorKind, HistoryQuery, Step};
use jiff::tz::TimeZone;
use serde_json::json;

use crate::store::requests::Action;
use crate::{store, terminal};

/// List a diagram's steps, oldest first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  crowfoot history shop --agents\n  crowfoot history shop --of orders.total")]
pub struct Arguments {
    name: String,
    /// Print an array of {step, time, author, author_kind, cause, summary, name}
    #[arg(long)]
    json: bool,
    /// Only steps by agents
    #[arg(long, conflicts_with = "people")]
    agents: bool,
    /// Only steps by people
    #[arg(long)]
    people: bool,
    /// Only steps by this person or agent
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only steps that changed this table or column
    #[arg(long, value_name = "TABLE[.COLUMN]")]
    of: Option<String>,
    /// Only the latest COUNT steps
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<usize>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let kind = arguments.agents.then_some(AuthorKind::Agent).or(arguments.people.then_some(AuthorKind::Person));
    let query = HistoryQuery { kind, author: arguments.author, limit: arguments.last, ..HistoryQuery::default() };
    let mut steps: Vec<Step> = store::ask_about(&arguments.name, Action::History { query, part: arguments.of })?;
    steps.reverse();
    if arguments.json {
        terminal::print_json(&steps.iter().map(as_json).collect::<Vec<_>>())?;
    } else {
        let zone = TimeZone::system();
        steps.iter().try_for_each(|step| terminal::print(as_line(step, &zone)))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn as_json(step: &Step) -> serde_json::Value {
    json!({
        "step": step.number,
        "time": step.time,
        "author": step.author.name,
        "author_kind": step.author.kind,
        "cause": step.cause.word(),
        "summary": step.summary,
        "name": step.name,
    })
}

fn as_line(step: &Step, zone: &TimeZone) -> String {
    let time = step.time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M:%S");
    let agent = if step.author.kind == AuthorKind::Agent { " (agent)" } else { "" };
    let name = step.name.as_ref().map(|name| format!("  [{name}]")).unwrap_or_default();
    // An agent chooses its name and summary, and must not be able to forge a line with them.
    format!("{:>5}  {time}  {}{agent}  {}{name}", step.number, step.author, step.summary).replace('\n', " ")
}
