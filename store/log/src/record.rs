//! One line of the journal. It is stored whole or not at all.

use std::path::PathBuf;
use std::sync::Arc;

use crowfoot_schema::{Conflict, Estimates, Event};
use serde::{Deserialize, Serialize};

use crate::{Step, is_default};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// `None` for bookkeeping that History does not list, such as a save.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Option<Step>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub events: Vec<Event>,
    /// Applied after the events.
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks: Vec<Mark>,
    /// The marks that go with undoing the step.
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks_on_undo: Vec<Mark>,
}

/// A change to what is known about a diagram. A baseline is stored as the `delta` that turns the
/// diagram into it, which is nearly always short.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Saved { delta: Vec<Event> },
    Linked { file: Option<FileLink> },
    Read { reading: Arc<Reading>, delta: Vec<Event> },
    Unread,
    Settled { conflicts: Vec<Conflict> },
    Named { step: u64, name: Option<String> },
}

/// The diagram file, as it was when last read or written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileLink {
    pub path: PathBuf,
    pub digest: String,
    /// The name inside the file, where this store knows the diagram by another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub conflicts: Vec<Conflict>,
}

/// What the last read of the source gave, besides the schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    #[serde(default, skip_serializing_if = "is_default")]
    pub estimates: Estimates,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: Vec<Skipped>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub conflicts: Vec<Conflict>,
}

/// A statement of the source that was not understood.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub file: String,
    pub line: usize,
    pub cause: String,
}

impl Record {
    pub fn of_marks(marks: Vec<Mark>) -> Self {
        Self { marks, ..Self::default() }
    }

    pub fn of_step(step: Step, events: Vec<Event>) -> Self {
        let changes_schema = events.iter().any(Event::changes_schema);
        Self { step: Some(Step { changes_schema, ..step }), events, ..Self::default() }
    }
}
