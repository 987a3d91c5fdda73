//! `crowfoot verify`.

use std::process::ExitCode;

use anyhow::Result;
use crowfoot_workspace::Verdict;

use crate::store::requests::Request;
use crate::{store, terminal};

/// Check every journal, and rebuild what is derived from it if need be; exits 1 on damage
#[derive(clap::Args)]
#[command(after_help = "Example:\n  crowfoot verify")]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<ExitCode> {
    let verdicts: Vec<Verdict> = store::ask(&Request::Verify)?;
    if verdicts.is_empty() {
        terminal::print("No diagrams are stored")?;
    }
    verdicts.iter().try_for_each(|verdict| terminal::print(format_args!("{}: {}", verdict.name, verdict.message)))?;
    Ok(ExitCode::from(u8::from(verdicts.iter().any(|verdict| !verdict.is_sound))))
}
