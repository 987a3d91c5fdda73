//! `crowfoot layout`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use crowfoot_layout::{Geometry, arrange_geometry};

use crate::terminal;

/// Place and route a geometry file of bare boxes and lines
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  crowfoot export app --to geometry -o app.json\n  crowfoot layout app.json --keep-positions"
)]
pub struct Arguments {
    /// A JSON file of tables and relations, or - for stdin
    geometry: String,
    /// Leave the tables where they are, and only route
    #[arg(long)]
    keep_positions: bool,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let file = &arguments.geometry;
    let text = crowfoot_source::read_text(file)?;
    let mut geometry: Geometry =
        serde_json::from_str(&text).with_context(|| format!("{file} is not a geometry file"))?;
    terminal::with_progress(|progress| arrange_geometry(&mut geometry, arguments.keep_positions, progress))
        .with_context(|| format!("cannot lay out {file}"))?;
    terminal::write_text(arguments.output.as_deref(), &geometry.to_json()?)?;
    Ok(ExitCode::SUCCESS)
}
