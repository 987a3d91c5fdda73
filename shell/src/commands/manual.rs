//! `crowfoot manual`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

/// Write the man pages into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  crowfoot manual ~/.local/share/man/man1")]
pub struct Arguments {
    folder: PathBuf,
}

pub fn run(Arguments { folder }: Arguments) -> Result<ExitCode> {
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(super::Crowfoot::command(), &folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
