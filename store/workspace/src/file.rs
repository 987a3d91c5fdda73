//! Saving the diagram file, and merging what others do to it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;
use crowfoot_formats::diagram_file;
use crowfoot_layout::Settler;
use crowfoot_log::{Author, Cause, FileLink, Mark, Record};
use crowfoot_schema::{Diagram, DiagramId, Merged, merge_by_name};
use crowfoot_source::MAX_DOCUMENT_BYTES;
use sha2::{Digest, Sha256};

use crate::workspace::Stored;
use crate::write::{Decision, Turn, in_words};
use crate::{EditOptions, Refusal, Result, State, Workspace};

impl Workspace {
    /// Writes the diagram to its file, or to `to`, which becomes its file. A change from outside is
    /// merged first, and a file that cannot be read as a diagram is never overwritten.
    pub fn save(&self, id: DiagramId, to: Option<&Path>) -> Result<PathBuf> {
        let path = self.writing(id, |stored, settler| {
            let state = stored.state.load_full();
            let path = match (to, &state.file) {
                (Some(to), _) => destination(to, state.name())?,
                (None, Some(file)) => file.clone(),
                (None, None) => return Err(Refusal::new(format!("{} has no file yet; choose one", state.name()))),
            };
            if Some(&path) == state.file.as_ref() {
                stored.merge_outside_change(settler)?;
                require_settled(&stored.state.load())?;
            } else if fs::metadata(&path).is_ok_and(|existing| existing.len() > 0 || !existing.is_file()) {
                read_diagram(&path).map_err(|refusal| left_alone(&refusal.message))?;
            }
            stored.save_to(&path).map(|()| path)
        })?;
        self.watch_files();
        Ok(path)
    }

    /// Merges a change to the diagram's file now, without waiting for the watcher to notice it.
    pub fn check_file(&self, id: DiagramId) -> Result<()> {
        self.writing(id, Stored::merge_outside_change)
    }
}

fn left_alone(problem: &str) -> Refusal {
    Refusal::new(format!("{problem}. It was not overwritten; mend it, or save to another file"))
}

fn require_settled(state: &State) -> Result<()> {
    if let Some(problem) = &state.file_problem {
        return Err(left_alone(problem));
    }
    let conflicts = state.head.ledger.file.iter().flat_map(|file| &file.conflicts);
    match conflicts.map(|conflict| format!("\n  {conflict}")).collect::<String>() {
        list if list.is_empty() => Ok(()),
        list => Err(Refusal::new(format!("the file was changed from outside; settle these conflicts first:{list}"))),
    }
}

/// Links are followed, so that saving replaces the file and not the link.
fn destination(to: &Path, name: &str) -> Result<PathBuf> {
    let path = if to.is_dir() { to.join(diagram_file::file_name(name)) } else { Path::new(".").join(to) };
    let in_folder = |cause| match (path.parent(), path.file_name()) {
        (Some(folder), Some(file)) => Ok(folder.canonicalize()?.join(file)),
        _ => Err(cause),
    };
    path.canonicalize().or_else(in_folder).map_err(Refusal::cannot("write", to))
}

impl Stored {
    fn save_to(&self, path: &Path) -> Result<()> {
        let head = self.log.head();
        let mut diagram = head.diagram.clone();
        let is_renamed = diagram.properties.name != head.saved.properties.name;
        let title = head.ledger.file.as_ref().and_then(|file| file.title.clone()).filter(|_| !is_renamed);
        diagram.properties.name = title.clone().unwrap_or(diagram.properties.name);
        let text = diagram_file::write(&diagram, path.parent().unwrap_or(path));
        write_atomically(path, &text)?;
        let file = FileLink { path: path.to_owned(), digest: digest(text.as_bytes()), title, conflicts: Vec::new() };
        self.append(&Record::of_marks(vec![Mark::Saved { delta: Vec::new() }, Mark::Linked { file: Some(file) }]))?;
        self.set_file_problem(None);
        Ok(())
    }

    fn merge_outside_change(&self, settler: &mut Settler) -> Result<()> {
        let Some(link) = self.log.head().ledger.file.clone() else { return Ok(()) };
        // A branch without the file is no reason to forget the diagram.
        let changed = link.path.exists().then(|| read_if_changed(&link)).transpose();
        self.set_file_problem(changed.as_ref().err().map(|refusal| refusal.message.clone()));
        let Ok(Some(Some((theirs, digest)))) = changed else { return Ok(()) };
        let decide = |turn: &mut Turn| turn.merge_file(theirs, FileLink { digest, ..link });
        self.write(settler, &Author::person(), &EditOptions::default(), decide).map(drop)
    }

    fn set_file_problem(&self, file_problem: Option<String>) {
        let state = self.state.load();
        if state.file_problem != file_problem {
            self.state.store(Arc::new(State { file_problem, ..State::clone(&state) }));
        }
    }
}

impl Turn<'_> {
    fn merge_file(&mut self, mut theirs: Diagram, mut link: FileLink) -> Result<Decision> {
        let head = self.head.clone();
        link.title = adopt_name(&mut theirs, &head.saved.properties.name);
        let after = if head.diagram == head.saved || head.diagram == theirs {
            link.conflicts.clear();
            theirs.clone()
        } else {
            let Merged { diagram, conflicts } = merge_by_name(&head.saved, &head.diagram, &theirs);
            link.conflicts.retain(|earlier| conflicts.iter().all(|conflict| conflict.parts != earlier.parts));
            link.conflicts.extend(conflicts);
            self.finish(diagram)?
        };
        let file = link.path.file_name().unwrap_or_default().to_string_lossy();
        let summary = format!("{file} changed outside Crowfoot: {}", in_words(&head.diagram, &after));
        let marks = vec![Mark::saved(&after, &theirs), Mark::Linked { file: Some(link) }];
        Ok(Decision { marks, ..Decision::new(Cause::FileChanged, summary, after) })
    }
}

/// Gives a file's diagram the name that this store knows it by, and returns its own if that differs.
pub(crate) fn adopt_name(diagram: &mut Diagram, name: &str) -> Option<String> {
    Some(std::mem::replace(&mut diagram.properties.name, name.to_owned())).filter(|title| title != name)
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.exists() && !path.is_file() {
        return Err(Refusal::cannot("read", path)("it is not a regular file"));
    }
    let read = File::open(path).and_then(|file| file.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(Refusal::cannot("read", path))? as u64 > MAX_DOCUMENT_BYTES {
        return Err(Refusal::cannot("read", path)(format!("it is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20)));
    }
    Ok(bytes)
}

fn parse(path: &Path, bytes: &[u8]) -> Result<(Diagram, String)> {
    Ok((diagram_file::read(bytes, path.parent()).map_err(Refusal::cannot("read", path))?, digest(bytes)))
}

/// The diagram in the file, and the file's digest.
pub(crate) fn read_diagram(path: &Path) -> Result<(Diagram, String)> {
    parse(path, &read_bytes(path)?)
}

fn read_if_changed(link: &FileLink) -> Result<Option<(Diagram, String)>> {
    let bytes = read_bytes(&link.path)?;
    (digest(&bytes) != link.digest).then(|| parse(&link.path, &bytes)).transpose()
}

pub(crate) fn write_atomically(path: &Path, text: &str) -> Result<()> {
    let written =
        AtomicWriteFile::open(path).and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.commit()));
    written.map_err(Refusal::cannot("write", path))
}
