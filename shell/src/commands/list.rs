//! `crowfoot list`.

use std::process::ExitCode;

use anyhow::Result;
use crowfoot_workspace::Listing;

use crate::store::requests::Request;
use crate::{store, terminal};

/// List the stored diagrams
#[derive(clap::Args)]
#[command(after_help = "Example:\n  crowfoot list --json")]
pub struct Arguments {
    /// Print an array of {id, name, dialect, tables, steps, changed, unsaved, file, ...}
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let listings: Vec<Listing> = store::ask(&Request::List)?;
    if arguments.json {
        terminal::print_json(&listings)?;
        return Ok(ExitCode::SUCCESS);
    } else if listings.is_empty() {
        terminal::warn("No diagrams yet. Store one with: crowfoot import SOURCE");
    }
    let width = listings.iter().map(|listing| listing.name.chars().count()).max().unwrap_or_default();
    for Listing { name, dialect, tables, steps, unsaved, file, problem, .. } in listings {
        let mut notes = Vec::from_iter(file.map(|file| file.display().to_string()));
        notes.extend(unsaved.then(|| "(unsaved)".to_owned()).into_iter().chain(problem));
        let line = format!(
            "{name:width$}  {:10}  tables: {tables:<5} steps: {steps:<6} {}",
            dialect.to_string(),
            notes.join(" ")
        );
        terminal::print(line.trim_end())?;
    }
    Ok(ExitCode::SUCCESS)
}
