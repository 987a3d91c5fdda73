//! Introspection and probes through sqlx, all read-only. Knows nothing of the log.
//!
//! Every call blocks, and may come from any thread that is not running an async task.

mod definitions;
mod mysql;
mod postgres;
mod probe;
mod sqlite;

use std::time::Duration;

use crowfoot_connection::{Access, Failure, Session};
pub use crowfoot_connection::{Approval, Error, Keychain, NoKeychain, Remembered, Secrets, Target};
use crowfoot_schema::{Dialect, Estimates, Progress, Schema};
pub use probe::{NotCounted, ProbeLimits, Prober};

/// How long reading the catalog waits for a table that another session is altering.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Reading {
    pub schema: Schema,
    pub estimates: Estimates,
    /// What was left out, such as what the role may not see.
    pub warnings: Vec<String>,
    /// The name of each object whose definition was not understood, and why.
    pub not_understood: Vec<(String, String)>,
    /// Such as `PostgreSQL 15.8`.
    pub engine: String,
}

/// What an engine's reader finds.
#[derive(Default)]
struct Found {
    schema: Schema,
    estimates: Estimates,
    warnings: Vec<String>,
    not_understood: Vec<(String, String)>,
}

/// Connects and leaves again. Gives the engine and its version.
pub fn test_connection(target: &Target, secrets: &Secrets, progress: &Progress) -> Result<String, Error> {
    Ok(engine(&Session::open(target, secrets, Access::Read, progress)?))
}

/// Reads as much of the schema as the role may see.
pub fn read(target: &Target, secrets: &Secrets, progress: &Progress) -> Result<Reading, Error> {
    let mut session = Session::open(target, secrets, Access::Read, progress)?;
    let unreadable = |cause| Error::Read { location: target.location(), cause };
    let oldest = oldest_version(session.dialect());
    if version(&session) < oldest {
        return Err(unreadable(format!(
            "{} is older than {}.{}, the first that is supported",
            engine(&session),
            oldest.0,
            oldest.1
        )));
    }
    progress.report("Reading the catalog", 0.1)?;
    let found = begin_read_only(&mut session, LOCK_TIMEOUT).and_then(|()| match session.dialect() {
        Dialect::Postgres => postgres::read(&mut session),
        Dialect::Sqlite => sqlite::read(&mut session, progress),
        _ => mysql::read(&mut session, target.database(), progress),
    });
    progress.check()?;
    let Found { schema, estimates, warnings, not_understood } =
        found.map_err(|failure| match failure.is_lock_timeout() {
            true => unreadable(format!("another session held a lock for more than {} s", LOCK_TIMEOUT.as_secs())),
            false => unreadable(failure.to_string()),
        })?;
    Ok(Reading { schema, estimates, warnings, not_understood, engine: engine(&session) })
}

/// Starts a transaction that sees one snapshot and cannot write.
fn begin_read_only(session: &mut Session, lock_timeout: Duration) -> Result<(), Failure> {
    session.run(match session.dialect() {
        Dialect::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        // The file itself is open for reading only.
        Dialect::Sqlite => "BEGIN",
        // The server's modes could change what quotes and backslashes mean.
        _ => "SET SESSION sql_mode = ''; START TRANSACTION READ ONLY",
    })?;
    session.limit_lock_waits(lock_timeout)
}

fn engine(session: &Session) -> String {
    format!("{} {}", session.dialect(), session.version())
}

/// The major and minor version; `18beta1` is 18.0.
fn version(session: &Session) -> (u32, u32) {
    let mut numbers = session.version().split(|character: char| !character.is_ascii_digit());
    let mut next = || numbers.next().and_then(|number| number.parse().ok()).unwrap_or_default();
    (next(), next())
}

fn oldest_version(dialect: Dialect) -> (u32, u32) {
    match dialect {
        Dialect::Postgres => (12, 0),
        Dialect::MySql => (8, 0),
        Dialect::MariaDb => (10, 5),
        Dialect::Sqlite | Dialect::SqlServer => (0, 0),
    }
}
