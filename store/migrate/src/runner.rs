//! Sending a plan's statements, and keeping account of each.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use crowfoot_connection::{Failure, Row, Session};
use crowfoot_plan::{Plan, Planned};
use crowfoot_schema::{Dialect, Progress};
use itertools::Itertools;

use crate::{State, Stop};

const FOREIGN_KEY_CHECK: &str = "PRAGMA foreign_key_check";

/// Modes in which MySQL would read the plan's quotes, backslashes or syntax differently.
const MISREADING_MODES: [&str; 8] =
    ["ANSI", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "ORACLE", "MSSQL", "DB2", "MAXDB", "POSTGRESQL"];

/// How many rows of each SQLite table have no parent row in another.
type Orphans = HashMap<(String, String), usize>;

struct Runner<'a> {
    session: Session,
    statements: &'a [Planned],
    states: Vec<State>,
    lock_timeout: Duration,
    progress: &'a Progress,
    orphans_before: Orphans,
}

/// Closes the session at the end, which also releases its locks.
pub(crate) fn run(
    session: Session,
    plan: &Plan,
    lock_timeout: Duration,
    progress: &Progress,
) -> (Vec<State>, Option<Stop>) {
    let (statements, states) = (&plan.statements[..], vec![State::NotRun; plan.statements.len()]);
    let mut runner = Runner { session, statements, states, lock_timeout, progress, orphans_before: Orphans::new() };
    let stop = runner.all().err();
    if stop.is_some() {
        // A pragma's effect ends with the connection.
        let pragmas =
            statements.iter().zip(&mut runner.states).filter(|(planned, _)| planned.sql.starts_with("PRAGMA"));
        pragmas.filter(|(_, state)| **state == State::Applied).for_each(|(_, state)| *state = State::RolledBack);
    }
    (runner.states, stop)
}

impl Runner<'_> {
    fn all(&mut self) -> Result<(), Stop> {
        self.session.watch(self.progress, Duration::MAX);
        self.prepare().map_err(|failure| self.stop(None, failure))?;
        let mut start = 0;
        for batch in self.statements.chunk_by(|first, next| first.runs_in_transaction && next.runs_in_transaction) {
            if batch[0].runs_in_transaction {
                self.transaction(start..start + batch.len())?;
            } else {
                self.alone(start)?;
            }
            start += batch.len();
        }
        Ok(())
    }

    fn prepare(&mut self) -> Result<(), Failure> {
        match self.session.dialect() {
            Dialect::Postgres => return Ok(()),
            Dialect::Sqlite => {
                // As in SQLite's own shell: with keys enforced, dropping a table deletes its children's rows.
                self.session.run("PRAGMA foreign_keys = OFF")?;
                if self.statements.iter().any(|planned| planned.sql.starts_with(FOREIGN_KEY_CHECK)) {
                    // A key with no unique target fails the whole check, and may be what the plan mends.
                    self.orphans_before = orphans(&self.session.rows(FOREIGN_KEY_CHECK).unwrap_or_default());
                }
            }
            _ => {
                let modes = self.session.rows("SELECT @@sql_mode")?;
                let kept = modes.iter().flat_map(Row::values).flat_map(|modes| modes.split_terminator(','));
                // Outside strict mode, a narrower type cuts values short without an error.
                let modes = kept.filter(|mode| !MISREADING_MODES.contains(mode)).chain(["STRICT_ALL_TABLES"]).join(",");
                self.session.run(&format!("SET SESSION sql_mode = '{modes}', autocommit = 1"))?;
            }
        }
        self.session.limit_lock_waits(self.lock_timeout)
    }

    /// The plan's names were read with `public` first on the search path.
    fn configure_postgres(&mut self, in_transaction: bool) -> Result<(), Failure> {
        if self.session.dialect() != Dialect::Postgres {
            return Ok(());
        }
        self.session.run(&format!(
            "SELECT pg_catalog.set_config(name, value, {in_transaction}) FROM (VALUES
               ('lock_timeout'::text, '{}'::text), ('standard_conforming_strings', 'on'),
               ('search_path', pg_catalog.concat_ws(', ', 'public', nullif(current_setting('search_path'), '')))
             ) settings (name, value)",
            self.lock_timeout.as_millis().max(1)
        ))
    }

    fn transaction(&mut self, positions: Range<usize>) -> Result<(), Stop> {
        let begin = if self.session.dialect() == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" };
        self.session
            .run(begin)
            .and_then(|()| self.configure_postgres(true))
            .map_err(|failure| self.stop(None, failure))?;
        for position in positions.clone() {
            // Whatever stops it from here on, closing the session rolls the transaction back.
            self.statement(position, State::RolledBack, State::Failed)?;
        }
        self.progress.check().map_err(|_| self.stop(None, Failure::Cancelled))?;
        let committed = self.session.run("COMMIT");
        self.states[positions].fill(match committed {
            Ok(()) => State::Applied,
            Err(Failure::Disconnected(_)) => State::Unknown,
            Err(_) => State::RolledBack,
        });
        committed.map_err(|failure| self.stop(None, failure))
    }

    fn alone(&mut self, position: usize) -> Result<(), Stop> {
        self.configure_postgres(false).map_err(|failure| self.stop(None, failure))?;
        let result = self.statement(position, State::Applied, State::Unknown);
        if self.session.dialect() == Dialect::Postgres {
            // For a pooler's next client. If it fails, so does the next statement.
            self.session.run("RESET lock_timeout; RESET standard_conforming_strings; RESET search_path").ok();
        }
        result
    }

    fn statement(&mut self, position: usize, if_done: State, if_unanswered: State) -> Result<(), Stop> {
        let done = position as f32 / self.statements.len() as f32;
        self.progress.report("Migrating", done).map_err(|_| self.stop(Some(position), Failure::Cancelled))?;
        let sql = &self.statements[position].sql;
        let result = self.session.rows(sql).and_then(|rows| match sql.starts_with(FOREIGN_KEY_CHECK) {
            true => self.refuse_new_orphans(&rows),
            false => Ok(()),
        });
        self.states[position] = match result {
            Ok(()) => if_done,
            Err(Failure::Disconnected(_)) => if_unanswered,
            Err(_) => State::Failed,
        };
        result.map_err(|failure| self.stop(Some(position), failure))
    }

    /// Many SQLite files have never had their keys enforced, and their old orphans are not the plan's doing.
    fn refuse_new_orphans(&self, violations: &[Row]) -> Result<(), Failure> {
        let grown = orphans(violations).into_iter().filter(|(pair, count)| Some(count) > self.orphans_before.get(pair));
        grown.min().map_or(Ok(()), |((child, parent), count)| {
            let message = format!("{child} has rows with no parent in {parent} ({count} in all)");
            Err(Failure::Refused { code: String::new(), number: None, message })
        })
    }

    fn stop(&self, statement: Option<usize>, failure: Failure) -> Stop {
        let cause = match failure.is_lock_timeout() {
            true => format!("another session held a lock for more than {} s", self.lock_timeout.as_secs_f32()),
            false => failure.to_string(),
        };
        Stop { statement, was_cancelled: failure == Failure::Cancelled, cause }
    }
}

fn orphans(violations: &[Row]) -> Orphans {
    violations.iter().map(|row| (row.text("table").to_owned(), row.text("parent").to_owned())).counts()
}
