//! `crowfoot owner`, which other commands start when no process owns the store.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use crowfoot_owner::{Home, Role, claim};
use crowfoot_workspace::Workspace;

use crate::store;

/// Own the store until it is idle, or a window takes over
#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, env = "CROWFOOT_IDLE_SECONDS", default_value_t = 60)]
    idle_seconds: u64,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let home = Home::from_environment()?;
    if let Some(claim) = claim(&home, Role::Headless)? {
        let (services, _) = store::services(&Workspace::open(home.path())?, None);
        let owner = claim.serve(services)?;
        // With no time at all, it would be gone before the command that started it could connect.
        owner.wait_until_idle(Duration::from_secs(arguments.idle_seconds.max(1)));
    }
    Ok(ExitCode::SUCCESS)
}
