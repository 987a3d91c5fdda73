//! Which passwords a server may be sent.
//!
//! A location can come from a pulled diagram file or an agent, so it proves nothing. Each password
//! is bound to an endpoint (host, port and user), and those that are not, `PGPASSWORD` and wildcard
//! lines of `.pgpass`, go only to endpoints that the person typed or approved on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use crowfoot_schema::Progress;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::target::{Protocol, Server};
use crate::{Error, Keychain, Target, password_command, pgpass};

/// Passwords that were typed and worked, by endpoint, until the process ends.
static TYPED: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub struct Secrets {
    approvals: Option<PathBuf>,
    keychain: Keychain,
}

/// A question for the person, never for an agent. [`Secrets::approve`] records a yes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approval {
    endpoint: String,
    /// `None` asks about the passwords of the environment.
    command: Option<String>,
}

/// Where a typed password is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remembered {
    NoPassword,
    InKeychain,
    UntilExit,
}

/// The passwords to try, in order.
#[derive(Default)]
pub(crate) struct Candidates {
    pub passwords: Vec<String>,
    /// The approval that would add one more.
    pub withheld: Option<Approval>,
}

impl Secrets {
    /// With no data folder, nothing is approved and no approval is kept.
    pub fn new<'a>(data_folder: impl Into<Option<&'a Path>>, keychain: Keychain) -> Self {
        Self { approvals: data_folder.into().map(|folder| folder.join("approvals")), keychain }
    }

    /// After an import: lets later runs reach the server that the person typed, as this one did.
    pub fn remember(&self, target: &Target) -> Result<Remembered, Error> {
        let Some(server) = target.server() else { return Ok(Remembered::NoPassword) };
        if target.is_typed {
            self.approve(&Approval::of(server, target.password_command.as_deref()))?;
        }
        let own = target.password.as_ref().filter(|password| password.is_typed).map(|password| password.text.clone());
        let Some(password) = own.or_else(|| TYPED.lock().get(&server.endpoint()).cloned()) else {
            return Ok(Remembered::NoPassword);
        };
        Ok(self.keychain.set(&server.endpoint(), &password).map_or(Remembered::UntilExit, |()| Remembered::InKeychain))
    }

    pub fn approve(&self, approval: &Approval) -> Result<(), Error> {
        let Some(folder) = &self.approvals else { return Ok(()) };
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(approval.file(folder), approval.record()));
        written.map_err(|cause| Error::Approvals { folder: folder.clone(), cause })
    }

    fn is_approved(&self, approval: &Approval) -> bool {
        self.approvals.as_ref().is_some_and(|folder| approval.file(folder).exists())
    }

    pub(crate) fn candidates(&self, target: &Target, progress: &Progress) -> Result<Candidates, Error> {
        let only = |password| Ok(Candidates { passwords: vec![password], withheld: None });
        let Some(server) = target.server() else { return Ok(Candidates::default()) };
        if let Some(password) = &target.password {
            return only(password.text.clone());
        }
        if let Some(command) = &target.password_command {
            let approval = Approval::of(server, Some(command));
            if !target.is_typed && !self.is_approved(&approval) {
                return Err(Error::NeedsApproval(approval));
            }
            return only(password_command::run(command, progress)?);
        }
        let endpoint = server.endpoint();
        let typed = TYPED.lock().get(&endpoint).cloned();
        // With no keychain there is no saved password, which the server's answer then brings to light.
        let saved = || self.keychain.get(&endpoint).ok().flatten();
        let mut candidates = Candidates { passwords: typed.or_else(saved).into_iter().collect(), withheld: None };
        if server.protocol == Protocol::Postgres {
            self.add_environment(target, server, &mut candidates);
        }
        candidates.passwords.dedup();
        Ok(candidates)
    }

    fn add_environment(&self, target: &Target, server: &Server, candidates: &mut Candidates) {
        let approval = Approval::of(server, None);
        let named_by_variables = Target::parse("postgres://").ok();
        let is_trusted = target.is_typed
            || named_by_variables.as_ref().and_then(Target::server).map(Server::endpoint) == Some(server.endpoint())
            || self.is_approved(&approval);
        let variable = env::var("PGPASSWORD").ok().map(|password| (password, false));
        let file = pgpass::lookup(server).map(|entry| (entry.password, entry.names_host));
        for (password, is_bound) in variable.into_iter().chain(file) {
            if is_bound || is_trusted {
                candidates.passwords.push(password);
            } else {
                candidates.withheld = Some(approval.clone());
            }
        }
    }
}

/// Keeps the target's typed password, which has just worked, for the rest of the process.
pub(crate) fn keep_until_exit(target: &Target) {
    if let (Some(server), Some(password)) = (target.server(), &target.password)
        && password.is_typed
    {
        TYPED.lock().insert(server.endpoint(), password.text.clone());
    }
}

impl Approval {
    fn of(server: &Server, command: Option<&str>) -> Self {
        Self { endpoint: server.endpoint(), command: command.map(str::to_owned) }
    }

    /// One file for each approval, so that processes need no lock, and deleting it withdraws it.
    fn file(&self, folder: &Path) -> PathBuf {
        folder.join(hex::encode(Sha256::digest(self.record())))
    }

    fn record(&self) -> String {
        let command = self.command.as_ref().map(|command| format!("run {command}\n"));
        format!("{}\n{}", self.endpoint, command.unwrap_or_default())
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The command is escaped, so that control characters cannot hide a part of it.
        match &self.command {
            Some(command) => write!(formatter, "running {command:?} and sending what it prints")?,
            None => write!(formatter, "sending the password from PGPASSWORD or .pgpass")?,
        }
        write!(formatter, " to {} needs your approval on this machine", self.endpoint)
    }
}

impl Remembered {
    /// What to tell the person, if anything.
    pub fn notice(self) -> Option<&'static str> {
        match self {
            Self::NoPassword => None,
            Self::InKeychain => Some("the password is saved in the keychain"),
            Self::UntilExit => {
                Some("no keychain is available, so the password is not saved; Refresh will need it again")
            }
        }
    }
}
