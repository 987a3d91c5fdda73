//! How a command reaches the store, which another process owns.

pub mod requests;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use crowfoot_db::Keychain;
use crowfoot_mcp::{Agents, Window};
use crowfoot_owner::{Client, Home, Services};
use crowfoot_schema::{Conflict, Diagram};
use crowfoot_workspace::{Author, Refusal, Workspace};
use requests::{Action, Request};
use serde::de::DeserializeOwned;

use crate::terminal;

/// Starts a headless owner whenever there is no owner.
pub fn client() -> Result<Client> {
    let program = std::env::current_exe()?;
    Ok(Client::new(Home::from_environment()?, move || {
        let mut command = Command::new(&program);
        command.arg("owner");
        command
    }))
}

/// What every owner serves, headless or not.
pub fn services(workspace: &Workspace, window: Option<Arc<dyn Window>>) -> (Services, Agents) {
    let mut services = Services::default();
    requests::add_to(&mut services, workspace);
    let agents = Agents::new(&mut services, workspace, window, Keychain::system());
    (services, agents)
}

pub fn ask<Reply: DeserializeOwned>(request: &Request) -> Result<Reply> {
    Ok(client()?.call::<Result<Reply, Refusal>>(requests::SERVICE, request)??)
}

pub fn ask_about<Reply: DeserializeOwned>(diagram: &str, action: Action) -> Result<Reply> {
    ask(&Request::About { diagram: diagram.to_owned(), author: Author::person(), action })
}

/// The stored diagram or the journal that a SOURCE names. A file or a URL never touches the store.
pub fn diagram_named(source: &str) -> Result<Option<Diagram>> {
    if crowfoot_source::is_location(source) {
        let journal = Some(Path::new(source)).filter(|path| crowfoot_log::is_journal(path));
        return Ok(journal.map(crowfoot_log::replay).transpose()?.map(|head| head.diagram));
    }
    let has_store = Home::from_environment().is_ok_and(|home| Workspace::exists_in(home.path()));
    ensure!(has_store, "{source}: there is no such file, folder or stored diagram");
    match client()?.call::<Result<Diagram, Refusal>>(requests::SERVICE, &Request::Resolve(source.to_owned()))? {
        Err(refusal) if source.contains(['.', '/']) => bail!("{source}: there is no such file, and {refusal}"),
        found => Ok(Some(found?)),
    }
}

pub fn journal(diagram: &str) -> Result<String> {
    ask_about(diagram, Action::Journal).context("only a stored diagram, given by its NAME, has a journal")
}

pub fn warn_of_conflicts(diagram: &str, conflicts: &[Conflict]) {
    conflicts.iter().for_each(|conflict| terminal::warn(format_args!("conflict: {conflict}")));
    if !conflicts.is_empty() {
        terminal::warn(format_args!(
            "Your side was kept. Settle with: crowfoot conflicts {diagram} --keep yours|theirs"
        ));
    }
}
