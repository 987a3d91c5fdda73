//! Listing, finding, naming and deleting diagrams.

use std::cmp::Reverse;
use std::fs;

use crowfoot_log::Author;
use crowfoot_schema::{DiagramId, Progress, suggestion};

use crate::workspace::DELETED_EXTENSION;
use crate::{EditOptions, Import, Listing, Outcome, Refusal, Result, Workspace, listing};

/// Leaves room for a suffix in a file's name.
pub const MAX_NAME_BYTES: usize = 200;

impl Workspace {
    /// The stored diagrams, and the files in the workspace folders that have not been opened; by name.
    pub fn list(&self) -> Result<Vec<Listing>> {
        let mut listings = self.stored_listings()?;
        listings.extend(self.unopened_files(&listings)?);
        listings.sort_by_cached_key(|listing| listing.name.to_lowercase());
        Ok(listings)
    }

    /// Best first. Each word must be in the name of the diagram, its database or its workspace.
    pub fn search(&self, query: &str) -> Result<Vec<Listing>> {
        let mut scored: Vec<_> = self.list()?.into_iter().filter_map(|it| Some((it.score(query)?, it))).collect();
        scored.sort_by_key(|(score, _)| Reverse(*score));
        Ok(scored.into_iter().map(|(_, listing)| listing).collect())
    }

    pub(crate) fn stored_listings(&self) -> Result<Vec<Listing>> {
        self.require_open()?;
        let folder = self.diagrams_folder();
        let entries = fs::read_dir(&folder).map_err(Refusal::cannot("read", &folder))?.flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let mut listings: Vec<_> = ids.map(|id| self.listing_of(id)).collect();
        listings.sort_by(|a, b| (&a.name, a.id).cmp(&(&b.name, b.id)));
        Ok(listings)
    }

    fn listing_of(&self, id: DiagramId) -> Listing {
        let cached = match self.if_loaded(id).filter(|stored| stored.log.damage().is_none()) {
            Some(stored) => return Listing::of_stored(&stored),
            None => listing::recall(&self.folder_of(id)),
        };
        let problem = match (&cached, || self.stored(id)) {
            (Some((listing, true)), _) => return Listing { id: Some(id), ..listing.clone() },
            (_, load) => match load().map(|stored| Listing::of_stored(&stored)) {
                Ok(listing) if listing.problem.is_none() || (cached.is_none() && listing.steps > 0) => return listing,
                Ok(listing) => listing.problem,
                Err(refusal) => Some(refusal.message),
            },
        };
        let known =
            cached.map_or_else(|| Listing { name: id.to_string(), ..Listing::default() }, |(listing, _)| listing);
        Listing { id: Some(id), problem, ..known }
    }

    /// By id or name, in any letter case. A workspace folder's file of that name is opened.
    pub fn find(&self, text: &str) -> Result<DiagramId> {
        let mut listings = self.stored_listings()?;
        let is_exact = |it: &Listing| it.name == text || it.id.is_some_and(|id| id.to_string() == text);
        if !listings.iter().any(is_exact) {
            listings.extend(self.unopened_files(&listings)?);
        }
        let mut found: Vec<_> = listings.iter().filter(|it| is_exact(it)).collect();
        if found.is_empty() {
            found.extend(listings.iter().filter(|it| it.name.to_lowercase() == text.to_lowercase()));
        }
        match found[..] {
            [&Listing { id: Some(id), .. }] => {
                self.unload_if_stale(id);
                Ok(id)
            }
            [Listing { file: Some(file), .. }] => self.open_file(file, &Author::person()),
            [] => {
                let hint = suggestion(text, listings.iter().map(|listing| &listing.name));
                Err(Refusal::new(format!("there is no diagram named {text}{hint}")))
            }
            _ => {
                let handle =
                    |it: &&Listing| it.id.map(|id| id.to_string()).or(Some(it.file.as_ref()?.display().to_string()));
                let choices = found.iter().filter_map(handle).collect::<Vec<_>>().join(", ");
                Err(Refusal::new(format!("several diagrams are named {text}; use one of {choices}")))
            }
        }
    }

    pub fn rename(&self, id: DiagramId, author: &Author, name: &str) -> Result<Outcome> {
        let _naming = self.0.naming.lock();
        let others: Vec<_> = self.stored_listings()?.into_iter().filter(|other| other.id != Some(id)).collect();
        let name = chosen_name(name, &others)?;
        self.edit(id, author, &EditOptions::default(), |diagram| {
            let former = std::mem::replace(&mut diagram.properties.name, name.clone());
            Ok(format!("Rename the diagram from {former} to {name}"))
        })
    }

    /// A copy as it is now, with a history of its own and no file.
    pub fn duplicate(&self, id: DiagramId, author: &Author) -> Result<DiagramId> {
        Ok(self.import(Import::copy_of(&*self.state(id)?), author, None, &Progress::default())?.id)
    }

    /// Deletes the diagram with its history. Its saved file stays.
    pub fn delete(&self, id: DiagramId) -> Result<()> {
        let _naming = self.0.naming.lock();
        self.require_open()?;
        let folder = self.folder_of(id);
        // Under this name it is no longer listed, however far the removal gets.
        let doomed = folder.with_extension(DELETED_EXTENSION);
        let removed = self.unload(id, || fs::rename(&folder, &doomed).and_then(|()| fs::remove_dir_all(&doomed)));
        self.announce(id);
        removed.map_err(Refusal::cannot("delete", &folder))
    }
}

fn is_taken(name: &str, others: &[Listing]) -> bool {
    others.iter().any(|other| other.name.to_lowercase() == name.to_lowercase())
}

/// A name that somebody asked for is used as it is, or refused.
pub(crate) fn chosen_name(name: &str, others: &[Listing]) -> Result<String> {
    let name = name.trim();
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        Err(Refusal::new(format!("a diagram's name must be 1 to {MAX_NAME_BYTES} bytes, with no control characters")))
    } else if is_taken(name, others) {
        Err(Refusal::new(format!("there is already a diagram named {name}; choose another name, or delete that one")))
    } else {
        Ok(name.to_owned())
    }
}

/// A name that nobody asked for is made valid, and numbered if it is taken.
pub(crate) fn free_name(wanted: &str, others: &[Listing]) -> String {
    let wanted = wanted[..wanted.floor_char_boundary(MAX_NAME_BYTES - 8)].replace(char::is_control, " ");
    let stem = Some(wanted.trim()).filter(|stem| !stem.is_empty()).unwrap_or("diagram");
    let mut candidates = (1..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") });
    candidates.find(|name| !is_taken(name, others)).unwrap_or_default()
}
