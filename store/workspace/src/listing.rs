//! A diagram's line in the manager. It is cached beside the journal, so that listing opens no log.

use std::fs;
use std::path::{Path, PathBuf};

use crowfoot_log::JOURNAL_FILE;
use crowfoot_schema::{Diagram, DiagramId, Dialect, Origin};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::workspace::Stored;

const CACHE_FILE: &str = "listing.json";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// `None` for a file in a workspace folder that has not been opened yet.
    pub id: Option<DiagramId>,
    pub name: String,
    pub dialect: Dialect,
    pub tables: usize,
    pub steps: u64,
    pub changed: Option<Timestamp>,
    pub unsaved: bool,
    pub file: Option<PathBuf>,
    /// The name of the folder that the file is in.
    pub workspace: Option<String>,
    pub origin: Option<Origin>,
    /// The database's name; for SQLite, its file's name.
    pub database: Option<String>,
    /// Why it cannot be opened.
    pub problem: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    journal_length: u64,
    listing: Listing,
}

fn last_component(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

impl Listing {
    pub(crate) fn of_diagram(diagram: &Diagram, file: Option<PathBuf>) -> Self {
        let origin = diagram.properties.origin.clone();
        Self {
            name: diagram.properties.name.clone(),
            dialect: diagram.dialect(),
            tables: diagram.schema.tables.len(),
            workspace: file.as_deref().and_then(Path::parent).and_then(last_component),
            file,
            database: origin.as_ref().filter(|origin| origin.is_database).and_then(database_name),
            origin,
            ..Self::default()
        }
    }

    pub(crate) fn of_stored(stored: &Stored) -> Self {
        let state = stored.state.load();
        Self {
            id: Some(stored.id),
            steps: state.last_step,
            changed: state.head.ledger.changed,
            unsaved: state.unsaved,
            problem: stored.require_sound().err().map(|refusal| refusal.message),
            ..Self::of_diagram(&state.diagram, state.file.clone())
        }
    }

    /// How well every word of the query matches, or `None` if one does not.
    pub(crate) fn score(&self, query: &str) -> Option<u32> {
        let fields = [(Some(&self.name), 100), (self.database.as_ref(), 10), (self.workspace.as_ref(), 1)];
        let score = |word: &str| {
            let scores =
                fields.iter().filter_map(|&(text, weight)| Some(weight * closeness(&text?.to_lowercase(), word)?));
            scores.max()
        };
        query.to_lowercase().split_whitespace().map(score).sum()
    }
}

fn closeness(text: &str, word: &str) -> Option<u32> {
    let starts_a_word = text.split(|letter: char| !letter.is_alphanumeric()).any(|part| part.starts_with(word));
    text.contains(word)
        .then(|| 1 + u32::from(starts_a_word) + u32::from(text.starts_with(word)) + u32::from(text == word))
}

fn database_name(origin: &Origin) -> Option<String> {
    let location = origin.location.split('?').next()?;
    let path = match location.strip_prefix("sqlite:") {
        Some(path) => path,
        None => location.split_once("://").map_or(Some(location), |(_, rest)| Some(rest.split_once('/')?.1))?,
    };
    Some(percent_encoding::percent_decode_str(&last_component(Path::new(path))?).decode_utf8_lossy().into_owned())
}

/// A cache that cannot be written costs only the time to open the log.
pub(crate) fn remember(stored: &Stored) {
    let cached =
        Cached { journal_length: stored.log.head().ledger.journal_length(), listing: Listing::of_stored(stored) };
    if let (None, Ok(text)) = (stored.log.damage(), serde_json::to_vec(&cached)) {
        let _ = fs::write(stored.log.journal().with_file_name(CACHE_FILE), text);
    }
}

/// The cached listing, and whether the journal is still as it was then.
pub(crate) fn recall(folder: &Path) -> Option<(Listing, bool)> {
    let cached: Cached = serde_json::from_slice(&fs::read(folder.join(CACHE_FILE)).ok()?).ok()?;
    let is_fresh = fs::metadata(folder.join(JOURNAL_FILE)).is_ok_and(|journal| journal.len() == cached.journal_length);
    Some((cached.listing, is_fresh))
}
