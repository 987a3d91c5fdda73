//! Runs a migration: the only code that writes to a database. Only the window depends on this crate,
//! so no command and no agent can reach it. Knows nothing of the log.

mod report;
mod runner;

use std::collections::BTreeSet;
use std::time::Duration;

use crowfoot_connection::{Access, Session};
use crowfoot_db::{Error, Reading, Secrets, Target};
use crowfoot_plan::{Plan, compare};
use crowfoot_schema::{Dialect, Origin, Progress, Schema, diff};
use crowfoot_source::{Options, narrow_schema};
pub use report::{Report, State, Stop};

/// While a statement waits for a lock, every other session queues behind it, so the wait is short.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Migration<'a> {
    /// Says whether this is production, and which tables the diagram covers.
    pub origin: &'a Origin,
    pub target: &'a Target,
    pub secrets: &'a Secrets,
    /// The database as last read, which the plan starts from.
    pub baseline: &'a Schema,
    pub plan: &'a Plan,
    /// What the person typed when asked for the database's name.
    pub typed_name: &'a str,
    pub lock_timeout: Duration,
}

/// Why nothing was run.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{reason}; type the database's name, {name}, to go on")]
    NeedsName { reason: &'static str, name: String },
    #[error("the plan is for {plan}, but the database is {database}")]
    OtherEngine { plan: Dialect, database: Dialect },
    /// The changes are in words, one to a line.
    #[error("the database has changed since it was last read; refresh, and look at the plan again")]
    Drifted { changes: Vec<String> },
    #[error(transparent)]
    Database(#[from] Error),
}

impl Migration<'_> {
    /// Why the person must type [`Target::database`] first, if they must.
    pub fn reason_to_ask_for_name(&self) -> Option<&'static str> {
        match (self.plan.loses_data(), self.origin.production) {
            (true, true) => Some("this migration loses data in production"),
            (true, false) => Some("this migration loses data"),
            (false, true) => Some("this database is marked as production"),
            (false, false) => None,
        }
    }

    /// Blocks until the end. Cancelling `progress` stops the statement that is running, and rolls
    /// back what can be. Once a statement may have been sent, the answer is a [`Report`].
    pub fn run(&self, progress: &Progress) -> Result<Report, Refusal> {
        let name = self.target.database();
        if let Some(reason) = self.reason_to_ask_for_name().filter(|_| self.typed_name != name) {
            return Err(Refusal::NeedsName { reason, name: name.to_owned() });
        }
        // Connecting comes first, so that the plan follows its check as closely as it can.
        let session = Session::open(self.target, self.secrets, Access::Write, progress)?;
        if session.dialect() != self.plan.dialect {
            return Err(Refusal::OtherEngine { plan: self.plan.dialect, database: session.dialect() });
        }
        self.refuse_drift(&self.read(progress)?.schema)?;
        let (states, stop) = runner::run(session, self.plan, self.lock_timeout, progress);
        // A cancelled migration is read again like any other.
        progress.report("Reading the database again", 1.0).ok();
        Ok(Report { states, stop, after: self.read(&Progress::default()) })
    }

    fn read(&self, progress: &Progress) -> Result<Reading, Error> {
        let mut reading = crowfoot_db::read(self.target, self.secrets, progress)?;
        let (include, exclude) = (self.origin.include.clone(), self.origin.exclude.clone());
        narrow_schema(&mut reading.schema, &Options { include, exclude, ..Options::default() });
        Ok(reading)
    }

    fn refuse_drift(&self, now: &Schema) -> Result<(), Refusal> {
        let aligned =
            compare(self.baseline, now, &[]).map_err(|error| Refusal::Drifted { changes: vec![error.to_string()] })?;
        let mut changes = diff(self.baseline, &aligned.schema).lines(now.dialect);
        // A diff leaves out grants and policies, but a plan that rebuilds a view puts back those that it knew.
        let (known, current) = (attachments(self.baseline), attachments(now));
        changes.extend(known.difference(&current).map(|definition| format!("- {definition}")));
        changes.extend(current.difference(&known).map(|definition| format!("+ {definition}")));
        if changes.is_empty() { Ok(()) } else { Err(Refusal::Drifted { changes }) }
    }
}

fn attachments(schema: &Schema) -> BTreeSet<&str> {
    schema.attachments.iter().map(|attachment| attachment.definition.as_str()).collect()
}
