//! Reaching a diagram's own database for an agent, which names no location and learns no secret.

use std::thread;
use std::time::Instant;

use crowfoot_db::{Error, Secrets, Target, test_connection};
use crowfoot_workspace::State;

use crate::call::Call;
use crate::wire::{Result, Stop, refuse};
use crate::{Querying, Subject};

const SWITCHED_OFF: &str = "the person has switched off database queries by agents in the MCP panel";
const NEEDS_PERSON: &str = "the database needs a password or an approval, which only the person can give";

pub struct Database {
    pub target: Target,
    pub secrets: Secrets,
    /// With its version.
    pub engine: String,
}

pub fn has_database(state: &State) -> bool {
    state.diagram.properties.origin.as_ref().is_some_and(|origin| origin.is_database)
}

impl Call<'_> {
    pub fn require_database(&self, state: &State) -> Result<()> {
        match self.settings.query_databases {
            _ if !has_database(state) => refuse(format!("{} was not read from a database", state.name())),
            Querying::Off => refuse(SWITCHED_OFF),
            Querying::Ask | Querying::Allowed => Ok(()),
        }
    }

    /// Tests the connection. Whatever it lacks is asked of the person in the window, once.
    pub fn reach(&self, state: &State) -> Result<Database> {
        self.require_database(state)?;
        let origin = state.diagram.properties.origin.clone().unwrap_or_default();
        let mut target = Target::from_origin(&origin).map_err(told)?;
        let secrets = Secrets::new(self.workspace.folder(), self.service.keychain.clone());
        let (mut has_approval, mut has_password) = (false, false);
        loop {
            match self.test(&target, &secrets)? {
                Ok(engine) => {
                    if has_password {
                        secrets.remember(&target).map_err(told)?;
                    }
                    return Ok(Database { target, secrets, engine });
                }
                Err(Error::NeedsApproval(approval)) if !has_approval => {
                    self.prompt(state, Subject::Approval(approval.to_string()))?;
                    secrets.approve(&approval).map_err(told)?;
                    has_approval = true;
                }
                Err(error @ Error::NeedsPassword { .. }) if !has_password => {
                    target = target.with_password(&self.prompt(state, Subject::Password(error.to_string()))?);
                    has_password = true;
                }
                Err(error) => return Err(told(error)),
            }
        }
    }

    /// On a thread of its own, because a keychain's prompt cannot be cancelled.
    fn test(&self, target: &Target, secrets: &Secrets) -> Result<std::result::Result<String, Error>> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let (target, secrets, progress) = (target.clone(), secrets.clone(), self.progress.clone());
        let spawned =
            thread::Builder::new().spawn(move || sender.send(test_connection(&target, &secrets, &progress)).is_ok());
        spawned.or_else(|cause| refuse(format!("cannot test the connection: {cause}")))?;
        self.wait(&receiver, Instant::now() + self.settings.patience())?.or_else(|_| {
            refuse("the keychain, the password command or the database did not answer in time; tell the person")
        })
    }

    fn prompt(&self, state: &State, subject: Subject) -> Result<String> {
        let Some(window) = self.window else {
            return refuse(format!("{NEEDS_PERSON}; ask them to refresh {} in Crowfoot", state.name()));
        };
        let roster = &self.service.roster;
        if roster.was_dismissed(&self.caller, state.id) {
            return refuse(format!("{NEEDS_PERSON}, and they have dismissed the prompt; do not try again"));
        }
        self.ask_in(window, state, subject).inspect_err(|_| roster.dismiss(&self.caller, state.id))
    }
}

/// The error as an agent may hear it: with no password command, and nothing that one printed.
pub fn told(error: Error) -> Stop {
    Stop::Refused(match error {
        Error::NeedsApproval(_) | Error::NeedsPassword { .. } | Error::Approvals { .. } => NEEDS_PERSON.to_owned(),
        Error::PasswordCommand(_) => "the password command failed; tell the person, and do not try again".to_owned(),
        Error::InvalidUrl(_) => "the diagram's database URL is not valid".to_owned(),
        Error::Connect { cause, .. } => format!("cannot connect to the database: {cause}"),
        Error::Read { cause, .. } => format!("cannot read the database: {cause}"),
        Error::Cancelled => error.to_string(),
    })
}
