//! `crowfoot import`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use crowfoot_db::Target;
use crowfoot_workspace::{Author, Import, Imported};

use crate::source::SourceOptions;
use crate::store::requests::Request;
use crate::{credentials, store, terminal};

/// Store a source as a diagram, laid out and routed, or a journal with its whole history
#[derive(clap::Args)]
#[command(
    after_help = "Importing the same source again refreshes its diagram.\n\nExample:\n  crowfoot import prisma/migrations --name app"
)]
pub struct Arguments {
    source: String,
    /// The diagram's name; by default, the source's
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    reading: SourceOptions,
}

pub fn run(Arguments { source, name, reading }: Arguments) -> Result<ExitCode> {
    let Imported { name, reopened, conflicts, .. } = import(&source, name.as_deref(), &reading)?;
    store::warn_of_conflicts(&name, &conflicts);
    terminal::print(if reopened { format!("{name} is up to date") } else { format!("Imported {name}") })?;
    Ok(ExitCode::SUCCESS)
}

pub fn import(source: &str, name: Option<&str>, reading: &SourceOptions) -> Result<Imported> {
    let import = read(source, reading)?;
    store(if let Some(name) = name { import.named(name) } else { import })
}

pub fn read(source: &str, reading: &SourceOptions) -> Result<Import> {
    let options = reading.options();
    let is_whole = options.include.is_empty() && options.exclude.is_empty();
    let import = match Import::of_path(Path::new(source)).filter(|_| is_whole) {
        Some(import) => import,
        None => Import::from(reading.load(source)?),
    };
    if Target::is_database(source) {
        credentials::remember(&options.secrets(), &options.target(source)?)?;
    }
    Ok(import)
}

pub fn store(import: Import) -> Result<Imported> {
    terminal::with_progress(|progress| {
        progress.report("Arranging", 0.0)?;
        store::ask(&Request::Import(Author::person(), import))
    })
}
