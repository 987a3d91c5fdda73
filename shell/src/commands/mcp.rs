//! `crowfoot mcp`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

/// Serve an agent over MCP on stdio
#[derive(clap::Args)]
#[command(after_help = "Example:\n  crowfoot mcp --snapshot schema.json")]
pub struct Arguments {
    /// Serve this laranex-schema document, read-only, and nothing else
    #[arg(long, value_name = "FILE")]
    snapshot: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    crowfoot_mcp::snapshot::serve(&arguments.snapshot)?;
    Ok(ExitCode::SUCCESS)
}
