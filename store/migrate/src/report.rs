//! What a migration did.

use crowfoot_db::{Error, Reading};
use itertools::Itertools;

#[derive(Debug)]
pub struct Report {
    /// One for each statement of the plan.
    pub states: Vec<State>,
    /// `None` if all of it was applied.
    pub stop: Option<Stop>,
    /// The database afterwards, narrowed as the diagram is, with fresh ids.
    pub after: Result<Reading, Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Applied,
    /// It ran, and was undone with its transaction.
    RolledBack,
    /// The engine refused it, or stopped it on request.
    Failed,
    /// The connection was lost before the answer came. [`Report::after`] tells.
    Unknown,
    NotRun,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The position in the plan; `None` if it stopped between statements, as at a `COMMIT`.
    pub statement: Option<usize>,
    pub was_cancelled: bool,
    /// The engine's words, which may quote a row: for the person's eyes, never for the log.
    pub cause: String,
}

impl Report {
    /// One sentence with no word of the engine's, so that it may go into the history.
    pub fn summary(&self) -> String {
        let Some(stop) = &self.stop else {
            return format!("Applied {}", self.numbered(State::Applied).unwrap_or("nothing".into()));
        };
        let verb = if stop.was_cancelled { "Cancelled" } else { "Failed" };
        let place = stop.statement.map(|position| format!(" at statement {} of {}", position + 1, self.states.len()));
        let parts = [
            Some(format!("applied {}", self.numbered(State::Applied).unwrap_or("nothing".into()))),
            self.numbered(State::RolledBack).map(|list| format!("rolled back {list}")),
            self.numbered(State::Unknown).map(|list| format!("got no answer for {list}")),
        ];
        format!("{verb}{}: {}", place.unwrap_or_default(), parts.into_iter().flatten().join("; "))
    }

    /// Such as `statements 1 to 3`. Those in one state always follow each other.
    fn numbered(&self, state: State) -> Option<String> {
        let (first, last) = self.states.iter().positions(|&other| other == state).minmax().into_option()?;
        Some(if first == last {
            format!("statement {}", first + 1)
        } else {
            format!("statements {} to {}", first + 1, last + 1)
        })
    }
}
