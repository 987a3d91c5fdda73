//! The command line: one module for each subcommand.

mod bench;
mod completions;
mod diff;
mod export;
mod history;
mod impact;
mod import;
mod layout;
mod lint;
mod list;
mod manual;
mod mcp;
mod merge;
mod owner;
mod serve;
mod stored;
mod verify;
mod window;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  crowfoot db/structure.sql                     Open a schema in the window
  crowfoot import prisma/migrations --name app  Store it, one history step for each migration
  crowfoot export app --to svg -o app.svg       Draw it
  crowfoot diff old.sql new.sql --to sql        Write the migration between two sources
  crowfoot impact next.sql --against app        Learn what a migration would cost
  crowfoot mcp                                  Serve an agent on stdio

A SOURCE is a .sql, .dbml, .prisma, .crowfoot.json or laranex-schema file, - for stdin, a folder of
migrations, a postgres://, mysql:// or sqlite: URL, a SQLite file, or a stored diagram's NAME or NAME@STEP.";

/// A desktop designer for database schemas.
#[derive(Parser)]
#[command(name = "crowfoot", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Crowfoot {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Arguments,
}

#[derive(Subcommand)]
enum Command {
    Import(import::Arguments),
    Export(export::Arguments),
    Diff(diff::Arguments),
    Lint(lint::Arguments),
    Impact(impact::Arguments),
    List(list::Arguments),
    History(history::Arguments),
    #[command(flatten)]
    Stored(stored::Command),
    Verify(verify::Arguments),
    Layout(layout::Arguments),
    Merge(merge::Arguments),
    #[command(hide = true)]
    Owner(owner::Arguments),
    Bench(bench::Arguments),
    Completions(completions::Arguments),
    Manual(manual::Arguments),
    Mcp(mcp::Arguments),
    Serve(serve::Arguments),
}

impl Crowfoot {
    pub fn run(self) -> Result<ExitCode> {
        let Some(command) = self.command else { return window::run(self.window) };
        match command {
            Command::Export(arguments) => export::run(arguments),
            Command::Diff(arguments) => diff::run(arguments),
            Command::Impact(arguments) => impact::run(arguments),
            Command::Import(arguments) => import::run(arguments),
            Command::Lint(arguments) => lint::run(arguments),
            Command::List(arguments) => list::run(arguments),
            Command::History(arguments) => history::run(arguments),
            Command::Stored(command) => stored::run(command),
            Command::Verify(arguments) => verify::run(arguments),
            Command::Layout(arguments) => layout::run(arguments),
            Command::Merge(arguments) => merge::run(arguments),
            Command::Owner(arguments) => owner::run(arguments),
            Command::Bench(arguments) => bench::run(arguments),
            Command::Completions(arguments) => completions::run(arguments),
            Command::Manual(arguments) => manual::run(arguments),
            Command::Mcp(arguments) => mcp::run(arguments),
            Command::Serve(arguments) => serve::run(arguments),
        }
    }
}
