//! Who made a step, when and why, and where undo and redo stand after it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuthorKind {
    Person,
    Agent,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    pub kind: AuthorKind,
    /// An agent's name is whatever its client claims.
    pub name: String,
    /// Issued by the server for one connection or session, so it can be trusted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub identity: Option<String>,
}

impl Author {
    /// Whoever is logged in.
    pub fn person() -> Self {
        let name = std::env::var("USER").ok().filter(|name| !name.is_empty());
        Self { kind: AuthorKind::Person, name: name.unwrap_or_else(|| "you".to_owned()), identity: None }
    }

    pub fn agent(name: &str, identity: Option<&str>) -> Self {
        Self { kind: AuthorKind::Agent, name: name.to_owned(), identity: identity.map(str::to_owned) }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Import,
    Edit,
    /// Finishes an earlier step, and is undone together with it.
    Refine {
        of: u64,
    },
    Undo {
        of: Span,
    },
    /// Takes back the undo that is step `of`.
    Redo {
        of: u64,
    },
    Revert {
        of: Vec<u64>,
    },
    Restore {
        to: u64,
    },
    Refresh,
    FileChanged,
    /// A migration ran. Undo stops here.
    Migrated,
    /// An agent counted rows. It changes nothing.
    Probe,
}

impl Cause {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Import => "import",
            Self::Edit => "edit",
            Self::Refine { .. } => "refine",
            Self::Undo { .. } => "undo",
            Self::Redo { .. } => "redo",
            Self::Revert { .. } => "revert",
            Self::Restore { .. } => "restore",
            Self::Refresh => "refresh",
            Self::FileChanged => "file_changed",
            Self::Migrated => "migrated",
            Self::Probe => "probe",
        }
    }
}

/// Consecutive steps that are taken back as one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub first: u64,
    pub last: u64,
    pub summary: String,
}

/// The tops of the undo and redo stacks. What lies under a span is the top as of the step before it,
/// so both stacks are lists linked through the log, and take no memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stacks {
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo: Option<Span>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub redo: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Counts from 1, with no gaps.
    pub number: u64,
    pub time: Timestamp,
    pub author: Author,
    pub cause: Cause,
    pub summary: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes_schema: bool,
    /// The request that made it, so that a retry is recognised.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    /// `None` for an ordinary step, which is next to be undone and leaves nothing to redo.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stacks: Option<Stacks>,
    /// Given afterwards by a record of its own, and filled in when the step is read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
}

impl Step {
    pub fn new(number: u64, author: &Author, cause: Cause, summary: String) -> Self {
        let now = Timestamp::now();
        Self {
            number,
            time: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
            author: author.clone(),
            cause,
            summary,
            changes_schema: false,
            key: None,
            stacks: None,
            name: None,
        }
    }

    pub fn stacks_after(&self) -> Stacks {
        self.stacks.clone().unwrap_or_else(|| Stacks {
            undo: Some(Span { first: self.number, last: self.number, summary: self.summary.clone() }),
            redo: None,
        })
    }
}
