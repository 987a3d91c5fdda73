//! What the person allows, kept in the data folder and read again for every call.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use atomic_write_file::AtomicWriteFile;
use crowfoot_workspace::Refusal;
use serde::{Deserialize, Serialize};

const FILE: &str = "agents.json";
const MAX_PATIENCE_SECONDS: u64 = 3600;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether the window serves Streamable HTTP.
    pub http: bool,
    pub port: u16,
    pub stage_edits: bool,
    pub query_databases: Querying,
    /// The folders whose diagrams agents see; `None` for every diagram.
    pub workspaces: Option<Vec<PathBuf>>,
    /// How long a question waits for the person.
    pub patience_seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Querying {
    Off,
    /// The catalog may be read, and each count of rows needs a yes.
    Ask,
    Allowed,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            http: false,
            port: 7332,
            stage_edits: true,
            query_databases: Querying::Ask,
            workspaces: None,
            patience_seconds: 120,
        }
    }
}

impl Settings {
    /// A damaged file allows nothing.
    pub(crate) fn read(folder: &Path) -> Result<Self, Refusal> {
        let path = folder.join(FILE);
        let settings = match std::fs::read_to_string(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => text.and_then(|text| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)),
        };
        settings.map_err(|cause| {
            Refusal::new(format!("cannot read {}: {cause}; the person must mend or delete it", path.display()))
        })
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<(), Refusal> {
        let text = serde_json::to_string_pretty(self).map_err(|cause| Refusal::new(cause.to_string()))?;
        store(&folder.join(FILE), &text)
    }

    /// Whether agents may see the diagram that is saved in this file, or in none.
    pub(crate) fn shows(&self, file: Option<&Path>) -> bool {
        let holds = |folder: &PathBuf| file.and_then(Path::parent) == Some(folder);
        self.workspaces.as_ref().is_none_or(|folders| folders.iter().any(holds))
    }

    pub(crate) fn permissions(&self) -> (bool, bool, Option<&[PathBuf]>) {
        (self.stage_edits, self.query_databases == Querying::Off, self.workspaces.as_deref())
    }

    pub(crate) fn patience(&self) -> Duration {
        Duration::from_secs(self.patience_seconds.min(MAX_PATIENCE_SECONDS))
    }
}

/// Readers in other processes see the old text or the new.
pub(crate) fn store(path: &Path, text: &str) -> Result<(), Refusal> {
    let write = || -> io::Result<()> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let mut file = AtomicWriteFile::open(path)?;
        writeln!(file, "{text}")?;
        file.commit()
    };
    write().map_err(|cause| Refusal::new(format!("cannot write {}: {cause}", path.display())))
}
