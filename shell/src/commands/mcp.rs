//! `crowfoot mcp`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::store;

/// Serve an agent over MCP on stdio
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  claude mcp add crowfoot -- crowfoot mcp\n  crowfoot mcp --snapshot schema.json")]
pub struct Arguments {
    /// Serve this laranex-schema document, read-only, and nothing else
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    match arguments.snapshot {
        Some(file) => crowfoot_mcp::snapshot::serve(&file)?,
        None => crowfoot_mcp::serve_stdio(store::client()?)?,
    }
    Ok(ExitCode::SUCCESS)
}
