//! Workspaces: folders of diagram files that the manager lists.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crowfoot_formats::diagram_file::SUFFIX;
use crowfoot_schema::Diagram;

use crate::{Listing, Refusal, Result, Workspace, file};

const FOLDERS_FILE: &str = "workspaces.json";

impl Workspace {
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        let path = self.folder().join(FOLDERS_FILE);
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(Refusal::cannot("read", &path)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(cause) => Err(Refusal::cannot("read", &path)(cause)),
        }
    }

    pub fn add_folder(&self, folder: &Path) -> Result<()> {
        let folder =
            fs::read_dir(folder).and_then(|_| folder.canonicalize()).map_err(Refusal::cannot("read", folder))?;
        self.change_folders(|folders| folders.push(folder))
    }

    /// The folder and its files stay where they are.
    pub fn remove_folder(&self, folder: &Path) -> Result<()> {
        self.change_folders(|folders| folders.retain(|other| other != folder))
    }

    fn change_folders(&self, change: impl FnOnce(&mut Vec<PathBuf>)) -> Result<()> {
        let _naming = self.0.naming.lock();
        let (path, mut folders) = (self.folder().join(FOLDERS_FILE), self.folders()?);
        change(&mut folders);
        folders.sort();
        folders.dedup();
        file::write_atomically(&path, &serde_json::to_string_pretty(&folders).map_err(Refusal::cannot("write", &path))?)
    }

    /// A folder that cannot be read, on a drive that is not plugged in perhaps, has none.
    pub(crate) fn unopened_files(&self, stored: &[Listing]) -> Result<Vec<Listing>> {
        let entries = self.folders()?.into_iter().flat_map(fs::read_dir).flatten().flatten();
        let listing = |entry: fs::DirEntry| {
            let stem = entry.file_name().to_str()?.strip_suffix(SUFFIX)?.to_owned();
            let path = entry.path().canonicalize().ok()?;
            if stored.iter().any(|listing| listing.file.as_ref() == Some(&path)) {
                return None;
            }
            Some(match file::read_diagram(&path) {
                Ok((diagram, _)) => Listing::of_diagram(&diagram, Some(path)),
                Err(refusal) => {
                    let unreadable = Listing::of_diagram(&Diagram::default(), Some(path));
                    Listing { name: stem, problem: Some(refusal.message), ..unreadable }
                }
            })
        };
        Ok(entries.filter_map(listing).collect())
    }
}
