//! What can go wrong with a log.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Damaged(#[from] Damage),
    #[error("{} is not a Crowfoot journal, or its first line is damaged", .0.display())]
    NotAJournal(PathBuf),
    #[error("{} comes from a newer Crowfoot (journal format {version}); upgrade to open it", path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error("{} was changed by another program; open the diagram again", .0.display())]
    ChangedOutside(PathBuf),
    #[error("there is no step {asked}; the last is {last}")]
    NoSuchStep { asked: u64, last: u64 },
    #[error("the step cannot be stored: {0}")]
    Unfit(String),
    #[error("the history's index cannot be rebuilt: {0}")]
    Index(String),
    #[error("the store is closed")]
    Closed,
}

/// A record of the journal that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is damaged at step {step} (byte {offset}): {cause}", path.display())]
pub struct Damage {
    pub path: PathBuf,
    /// The first step that cannot be reached.
    pub step: u64,
    pub offset: u64,
    pub cause: String,
}

/// For `map_err`: names what was being done, and to which file.
pub(crate) fn failed(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Io { action, path: path.to_owned(), cause }
}
