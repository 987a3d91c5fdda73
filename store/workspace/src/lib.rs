//! The one write path and the queries, shared by the window, the command line and MCP.
//! Knows nothing of pixels or protocols.
//!
//! An edit changes a copy of the diagram. The workspace lays out what that disturbed, derives the
//! events, appends them as one step and publishes a new immutable [`State`].

pub mod bench;
mod catalogue;
pub mod edit;
mod file;
mod folders;
pub mod impact;
mod import;
mod listing;
mod past;
mod refresh;
mod refusal;
mod replayed;
mod revert;
mod state;
#[cfg(test)]
mod tests;
mod undo;
mod watch;
mod workspace;
mod write;

pub use crowfoot_log::{Author, AuthorKind, Cause, HistoryQuery, Skipped, Span, Step};
pub use import::{Import, Imported};
pub use listing::Listing;
pub use past::Verdict;
pub use refresh::Side;
pub use refusal::Refusal;
pub use state::State;
pub use workspace::{Subscription, Workspace};
pub use write::{EditOptions, Outcome};

type Result<T> = std::result::Result<T, Refusal>;
