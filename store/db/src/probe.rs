//! Counting rows without ever seeing one.

use std::time::Duration;

use crowfoot_connection::{Access, Failure, Session};
use crowfoot_schema::{Dialect, Progress};
use crowfoot_sql::tokens::{TokenKind, tokens};

use crate::{Error, Secrets, Target, begin_read_only};

/// How long after the server's own time-out the client steps in.
const SERVER_MARGIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub struct ProbeLimits {
    pub statement: Duration,
    pub lock: Duration,
}

impl Default for ProbeLimits {
    fn default() -> Self {
        Self { statement: Duration::from_secs(15), lock: Duration::from_secs(2) }
    }
}

/// Why a probe gave no count. An engine's message may quote a row, so only its code is kept.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotCounted {
    #[error("a probe must be one statement that starts with SELECT count(*) FROM")]
    NotACount,
    #[error("counting took too long")]
    TimedOut,
    #[error("another session holds a lock on the table")]
    Locked,
    #[error("the role may not read all of the rows")]
    Denied,
    #[error("the expression fails on at least one row (code {code})")]
    InvalidValue { code: String },
    #[error("the database refused the count (code {code})")]
    Failed { code: String },
    #[error("the connection was lost")]
    Disconnected,
    #[error("cancelled")]
    Cancelled,
}

/// Runs any number of probes on one connection, each in a read-only transaction of its own.
pub struct Prober {
    session: Session,
    limits: ProbeLimits,
    progress: Progress,
}

impl Prober {
    pub fn open(target: &Target, secrets: &Secrets, limits: ProbeLimits, progress: &Progress) -> Result<Self, Error> {
        Ok(Self {
            session: Session::open(target, secrets, Access::Read, progress)?,
            limits,
            progress: progress.clone(),
        })
    }

    /// `sql` is one statement that starts with `SELECT count(*) FROM`.
    pub fn count(&mut self, sql: &str) -> Result<u64, NotCounted> {
        self.progress.check().map_err(|_| NotCounted::Cancelled)?;
        let query = count_query(sql, self.session.dialect()).ok_or(NotCounted::NotACount)?;
        let counted = self.begin().and_then(|()| self.session.rows(&query));
        // SQLite may have rolled back by itself; a lost connection shows in the next probe.
        self.session.run("ROLLBACK").ok();
        counted?.first().and_then(|row| row.number("n")).ok_or(NotCounted::NotACount)
    }

    /// The server keeps the time limit itself, so that it holds even if this process dies.
    fn begin(&mut self) -> Result<(), Failure> {
        let milliseconds = self.limits.statement.as_millis().max(1);
        let settings = match self.session.dialect() {
            // Without row security, a count that a policy would falsify is an error.
            Dialect::Postgres => Some(format!(
                "SET LOCAL statement_timeout = {milliseconds}; SET LOCAL row_security = off; \
                 SET LOCAL standard_conforming_strings = on"
            )),
            Dialect::MySql => Some(format!("SET SESSION max_execution_time = {milliseconds}")),
            Dialect::MariaDb => Some(format!("SET SESSION max_statement_time = {milliseconds} / 1000")),
            Dialect::Sqlite | Dialect::SqlServer => None,
        };
        let margin = if settings.is_some() { SERVER_MARGIN } else { Duration::ZERO };
        self.session.watch(&self.progress, self.limits.statement + margin);
        begin_read_only(&mut self.session, self.limits.lock)?;
        settings.map_or(Ok(()), |settings| self.session.run(&settings))
    }
}

/// The probe as a scalar subquery, in which it can neither select `INTO` anything nor give a second row.
fn count_query(sql: &str, dialect: Dialect) -> Option<String> {
    let mut words: Vec<_> = tokens(sql, dialect).collect();
    words.pop_if(|word| word.is(";"));
    let opening = ["select", "count", "(", "*", ")", "from"];
    let is_count = words.len() > opening.len() && words.iter().zip(opening).all(|(word, wanted)| word.is(wanted));
    let mut depth = 0_usize;
    let mut query = String::from("SELECT (");
    let mut end = 0;
    for word in &words {
        depth = (depth + usize::from(word.is("("))).checked_sub(usize::from(word.is(")")))?;
        if word.is(";") || word.kind == TokenKind::Unterminated || (depth == 0 && word.is_any("union intersect except"))
        {
            return None;
        }
        // Only what was checked is sent: MySQL would run the inside of some comments.
        query.extend([if word.start > end { " " } else { "" }, word.text]);
        end = word.end();
    }
    (is_count && depth == 0).then(|| query + ") AS n")
}

impl From<Failure> for NotCounted {
    fn from(failure: Failure) -> Self {
        match failure {
            _ if failure.is_lock_timeout() => Self::Locked,
            Failure::TimedOut(_) => Self::TimedOut,
            Failure::Cancelled => Self::Cancelled,
            Failure::Disconnected(_) => Self::Disconnected,
            Failure::Refused { code, number, .. } => match (code.as_str(), number) {
                ("57014", _) | (_, Some(1969 | 3024)) => Self::TimedOut,
                ("42501", _) | (_, Some(1142 | 1143)) => Self::Denied,
                (state, _) if state.len() == 5 && state.starts_with("22") => Self::InvalidValue { code },
                _ => Self::Failed { code },
            },
        }
    }
}
