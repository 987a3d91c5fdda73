//! One diagram's history: steps in sled, behind a journal that is synced before a step is acknowledged.
//! Knows nothing of what a command means.
//!
//! The journal is the only file that must survive. sled serves reads by step, author, table and request
//! key; snapshots bound the cost of opening and of jumping. Both are checked against the journal before
//! they are trusted, and made again from it when they do not match.

mod error;
mod head;
mod index;
mod journal;
mod line;
mod log;
mod read;
mod record;
mod snapshot;
mod step;
#[cfg(test)]
mod tests;
mod verify;

pub use error::{Damage, Error, Result};
pub use head::{Head, Ledger};
pub use journal::{JOURNAL_FILE, is_journal, records};
pub use log::{DRAFT_EXTENSION, Log};
pub use read::HistoryQuery;
pub use record::{FileLink, Mark, Reading, Record, Skipped};
pub use step::{Author, AuthorKind, Cause, Span, Stacks, Step};
pub use verify::{Verified, replay};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
