//! `crowfoot completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::terminal;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  crowfoot completions bash > ~/.local/share/bash-completion/completions/crowfoot")]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Crowfoot::command(), "crowfoot", &mut script);
    terminal::write_output(None, |out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
