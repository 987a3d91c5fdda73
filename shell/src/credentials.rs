//! Asking at the terminal for what a database needs: a password, or the person's approval.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use console::Term;
use crowfoot_db::{Error, Secrets, Target, test_connection};
use crowfoot_schema::Progress;
use crowfoot_source::Loaded;

use crate::terminal;

const OTHER_WAYS: &str = "give it in the URL, by --password-command, or for PostgreSQL in PGPASSWORD or .pgpass";

/// Reads a source, and again after each answer. `target` is asked for only if the source is a database.
pub fn read_asking(
    secrets: &Secrets,
    target: impl Fn() -> Result<Target, Error>,
    read: impl Fn(&Progress) -> Result<Loaded, crowfoot_source::Error>,
) -> Result<Loaded> {
    let can_ask = io::stdin().is_terminal() && io::stderr().is_terminal();
    loop {
        match terminal::with_progress(&read) {
            Err(crowfoot_source::Error::Database(Error::NeedsApproval(approval))) => {
                ensure!(can_ask, "{approval}; run this command in a terminal to be asked");
                terminal::warn(format_args!("{approval}.\nApprove? [y/N]"));
                let answer = Term::stderr().read_line()?;
                ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "not approved");
                secrets.approve(&approval)?;
            }
            Err(crowfoot_source::Error::Database(error @ Error::NeedsPassword { .. })) => {
                let target = target()?;
                ensure!(!target.brings_password(), error);
                ensure!(can_ask, "{error}; run this command in a terminal to be asked, or {OTHER_WAYS}");
                terminal::warn(format_args!("{error}.\nPassword:"));
                let target = target.with_password(&Term::stderr().read_secure_line()?);
                // One that works is kept until the process ends.
                terminal::with_progress(|progress| test_connection(&target, secrets, progress))?;
            }
            loaded => return Ok(loaded?),
        }
    }
}

/// Lets later runs reach a database that has just been read for a stored diagram.
pub fn remember(secrets: &Secrets, target: &Target) -> Result<()> {
    secrets.remember(target)?.notice().into_iter().for_each(terminal::warn);
    Ok(())
}
