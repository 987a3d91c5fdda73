//! The six read-only tools. Their error messages, and the order of the checks, are protocol.

mod compare;
mod index;
mod lookup;
mod overview;
mod page;
mod search;
mod tools;

pub use index::TableIndex;
pub use search::SearchIndex;
pub use tools::{TOOLS, Tool};

use serde_json::{Map, Value};

use crate::Snapshot;

/// The text of an answer, or of a refusal.
type Answer = Result<String, String>;

impl Snapshot {
    pub fn call(&self, name: &str, arguments: &Map<String, Value>) -> Answer {
        let tool = TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| format!("Unknown tool: {name}"))?;
        tool.run(self, arguments).map_err(|message| format!("Error executing tool {name}: {message}"))
    }
}

/// The fields that stand for a connection in answers.
const CONNECTION_HEAD: &[&str] = &["id", "name", "driver", "defaultSchema"];
