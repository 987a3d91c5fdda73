//! One connection, with blocking calls that end on time and can be cancelled.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crowfoot_schema::{Dialect, Progress};

use crate::driver::{Access, Driver, Options, within};
use crate::secrets::keep_until_exit;
use crate::{Error, Failure, Row, Secrets, Target};

/// Unless the URL's `connect_timeout` or `PGCONNECT_TIMEOUT` says otherwise.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a statement may take until [`Session::watch`] says otherwise.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a statement gets to stop once it is told to.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// SQLite looks whether it should stop after this many steps of its virtual machine.
const SQLITE_STEPS: i32 = 10_000;

pub struct Session {
    /// `None` once an answer was lost, since the next one could be mistaken for it.
    driver: Option<Driver>,
    stopper: Stopper,
    dialect: Dialect,
    version: String,
    progress: Progress,
    limit: Duration,
}

/// How to stop a statement that is running. Closing the connection would leave it running.
enum Stopper {
    Statement { options: Box<Options>, sql: String },
    Flag(Arc<AtomicBool>),
}

impl Session {
    pub fn open(target: &Target, secrets: &Secrets, access: Access, progress: &Progress) -> Result<Self, Error> {
        progress.report("Connecting", 0.0)?;
        let candidates = secrets.candidates(target, progress)?;
        let mut passwords = candidates.passwords.iter().map(String::as_str).peekable();
        let cause = loop {
            match Self::connect(target, passwords.next(), access, progress) {
                Ok(session) => {
                    keep_until_exit(target);
                    return Ok(session);
                }
                Err(failure) if failure.is_wrong_password() && passwords.peek().is_some() => {}
                Err(failure) => break failure,
            }
        };
        Err(match target.server() {
            _ if cause == Failure::Cancelled => Error::Cancelled,
            Some(server) if cause.is_wrong_password() => candidates.withheld.map_or_else(
                || Error::NeedsPassword { endpoint: server.endpoint(), refused: !candidates.passwords.is_empty() },
                Error::NeedsApproval,
            ),
            _ => Error::Connect { location: target.location(), cause },
        })
    }

    fn connect(target: &Target, password: Option<&str>, access: Access, progress: &Progress) -> Result<Self, Failure> {
        let name = format!("crowfoot {:016x}", fastrand::u64(..));
        let options = Options::new(&target.place, password, access, &name)?;
        within(connect_timeout(target), progress, async {
            let mut driver = options.connect().await?;
            let (dialect, version, stopper) = greet(&mut driver, options, &name).await?;
            let progress = progress.clone();
            Ok(Self { driver: Some(driver), stopper, dialect, version, progress, limit: STATEMENT_TIMEOUT })
        })?
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The engine's version, such as `15.8`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// From now on, a statement is stopped when `progress` is cancelled or `limit` has passed.
    pub fn watch(&mut self, progress: &Progress, limit: Duration) {
        (self.progress, self.limit) = (progress.clone(), limit);
    }

    /// Makes later statements give up after waiting this long for a lock. On PostgreSQL it holds to the
    /// end of the current transaction, so that it never stays behind on a pooler's connection.
    pub fn limit_lock_waits(&mut self, limit: Duration) -> Result<(), Failure> {
        let (milliseconds, seconds) = (limit.as_millis().max(1), limit.as_secs().max(1));
        self.run(&match self.dialect {
            Dialect::Postgres => format!("SET LOCAL lock_timeout = {milliseconds}"),
            Dialect::Sqlite => format!("PRAGMA busy_timeout = {milliseconds}"),
            _ => format!("SET SESSION lock_wait_timeout = {seconds}, innodb_lock_wait_timeout = {seconds}"),
        })
    }

    pub fn run(&mut self, sql: &str) -> Result<(), Failure> {
        self.rows(sql).map(drop)
    }

    /// `TimedOut` and `Cancelled` mean that the engine confirmed that it stopped the statement.
    pub fn rows(&mut self, sql: &str) -> Result<Vec<Row>, Failure> {
        let lost = || Failure::Disconnected("the database stopped answering".to_owned());
        let mut answer = Box::pin(self.driver.as_mut().ok_or_else(lost)?.rows(sql));
        let result = within(self.limit, &self.progress, &mut answer).unwrap_or_else(|reason| {
            match within(STOP_TIMEOUT, &Progress::default(), self.stopper.stop(&mut answer)) {
                Ok(Err(Failure::Refused { .. })) => Err(reason),
                Ok(finished_anyway) => finished_anyway,
                Err(_) => Err(lost()),
            }
        });
        drop(answer);
        // An engine that is ending the session has not said what became of the statement.
        let result = result.map_err(|failure| match failure.ends_session() {
            true => Failure::Disconnected(failure.to_string()),
            false => failure,
        });
        if matches!(result, Err(Failure::Disconnected(_))) {
            self.driver = None;
        }
        result
    }
}

fn connect_timeout(target: &Target) -> Duration {
    let stated = target.server().and_then(|server| server.parameters.get("connect_timeout").cloned());
    let seconds = stated.or_else(|| std::env::var("PGCONNECT_TIMEOUT").ok()).and_then(|seconds| seconds.parse().ok());
    seconds.filter(|&seconds| seconds > 0).map_or(CONNECT_TIMEOUT, Duration::from_secs)
}

/// Learns which engine answered, and how to stop its statements.
async fn greet(driver: &mut Driver, options: Options, name: &str) -> Result<(Dialect, String, Stopper), Failure> {
    let question = match driver {
        Driver::Postgres(_) => "SELECT pg_catalog.current_setting('server_version') AS version",
        Driver::MySql(_) => "SELECT VERSION() AS version, CONNECTION_ID() AS id",
        // Naming a table makes SQLite look at the file.
        Driver::Sqlite(_) => "SELECT sqlite_version() AS version, count(*) FROM sqlite_master",
    };
    let rows = driver.rows(question).await?;
    let row = rows.first().ok_or_else(|| Failure::Disconnected("the server did not give its version".to_owned()))?;
    let statement = |sql| Stopper::Statement { options: Box::new(options), sql };
    let (dialect, stopper) = match driver {
        // By name: behind a pooler, a process id may be serving somebody else by then.
        Driver::Postgres(_) => {
            let sessions = format!("pg_catalog.pg_stat_activity WHERE application_name = '{name}'");
            let sql = format!("SELECT pg_cancel_backend(pid) FROM {sessions} AND pid <> pg_backend_pid()");
            (Dialect::Postgres, statement(sql))
        }
        Driver::MySql(_) => {
            let dialect = if row.text("version").contains("MariaDB") { Dialect::MariaDb } else { Dialect::MySql };
            (dialect, statement(format!("KILL QUERY {}", row.number::<u64>("id").unwrap_or_default())))
        }
        Driver::Sqlite(connection) => {
            let flag = Arc::new(AtomicBool::new(false));
            let should_stop = flag.clone();
            connection
                .lock_handle()
                .await?
                .set_progress_handler(SQLITE_STEPS, move || !should_stop.load(Ordering::Relaxed));
            (Dialect::Sqlite, Stopper::Flag(flag))
        }
    };
    Ok((dialect, row.text("version").split([' ', '-']).next().unwrap_or_default().to_owned(), stopper))
}

impl Stopper {
    /// Asks the engine to stop, and waits for the statement's own answer.
    async fn stop<T>(&self, answer: impl Future<Output = T>) -> T {
        match self {
            Self::Statement { options, sql } => {
                let ask = async {
                    let mut second = options.connect().await?;
                    second.rows(sql).await?;
                    second.close().await
                };
                // Whether or not the request got through, the answer says what happened.
                tokio::join!(ask, answer).1
            }
            Self::Flag(should_stop) => {
                should_stop.store(true, Ordering::Relaxed);
                let answer = answer.await;
                should_stop.store(false, Ordering::Relaxed);
                answer
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // A goodbye only keeps the server's log quiet; either way an open transaction is rolled back.
        if let Some(driver) = self.driver.take() {
            within(CLOSE_TIMEOUT, &Progress::default(), driver.close()).ok();
        }
    }
}
