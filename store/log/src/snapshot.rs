//! Snapshots: disposable files that each hold the head as of one record.
//!
//! One is taken whenever the journal has grown by a fixed share of a snapshot's own size. So replaying
//! from the nearest one costs less than loading it, however long the history and large the diagram.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use crowfoot_schema::{Diagram, Event, events_between};
use serde::de::DeserializeOwned;

use crate::head::{changed, schema_delta};
use crate::{Head, JOURNAL_FILE, Ledger, line};

const FOLDER: &str = "snapshots";
const LEAST_SPACING_BYTES: u64 = 256 << 10;
const SPACINGS_IN_A_SNAPSHOT: u64 = 3;

/// A file of three lines: the ledger, the diagram, and the deltas to the baselines.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub step: u64,
    /// How much of the journal it covers.
    pub covers: u64,
    path: PathBuf,
}

/// From the diagram to the last save, and from there to the source.
type Deltas = (Vec<Event>, Option<Vec<Event>>);

/// The journal's length at which the next snapshot is due.
pub fn next_due(covers: u64, size: u64) -> u64 {
    covers + (size / SPACINGS_IN_A_SNAPSHOT).max(LEAST_SPACING_BYTES)
}

/// Oldest first.
pub fn list(folder: &Path) -> Vec<Snapshot> {
    let parse = |path: PathBuf| {
        let (step, covers) = path.file_name()?.to_str()?.split_once('-')?;
        Some(Snapshot { step: step.parse().ok()?, covers: covers.parse().ok()?, path })
    };
    let entries = fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten();
    let mut snapshots: Vec<_> = entries.filter_map(|entry| parse(entry.path())).collect();
    snapshots.sort_by_key(|snapshot| snapshot.covers);
    snapshots
}

/// Returns when the next one is due. A failure costs only time later, so it is not an error.
pub fn write(folder: &Path, head: &Head) -> u64 {
    let (ledger, snapshots) = (&head.ledger, folder.join(FOLDER));
    let unfinished = snapshots.join("unfinished");
    let attempt = || -> io::Result<u64> {
        let to_source = head.source.as_ref().map(|source| schema_delta(&head.saved, source));
        let deltas: Deltas = (events_between(&head.diagram, &head.saved), to_source);
        let lines = [line::encode(ledger)?, line::encode(&head.diagram)?, line::encode(&deltas)?];
        if !snapshots.exists() {
            fs::create_dir(&snapshots)?;
        }
        let mut file = File::create(&unfinished)?;
        lines.iter().try_for_each(|line| file.write_all(line))?;
        fs::rename(&unfinished, snapshots.join(format!("{}-{}", ledger.last_step, ledger.position.end)))?;
        Ok(file.metadata()?.len())
    };
    let size = attempt().unwrap_or_else(|_| {
        // On a full disk, the room is better left to the journal.
        let _ = fs::remove_file(&unfinished);
        0
    });
    next_due(ledger.position.end, size)
}

impl Snapshot {
    pub fn size(&self) -> u64 {
        crate::journal::length(&self.path).unwrap_or_default()
    }

    /// `None` if it is damaged, or does not belong to this journal.
    pub fn diagram(&self, folder: &Path) -> Option<Diagram> {
        next_line(&mut self.open(folder)?.1)
    }

    pub fn head(&self, folder: &Path) -> Option<Head> {
        let (ledger, mut file) = self.open(folder)?;
        let diagram = next_line(&mut file)?;
        let (to_saved, to_source): Deltas = next_line(&mut file)?;
        let saved = changed(&diagram, &to_saved).ok()?;
        let source = to_source.map(|delta| changed(&saved, &delta)).transpose().ok()?;
        Some(Head { diagram, saved, source: source.map(|source| source.schema), ledger })
    }

    pub fn discard(&self) {
        // One that cannot be removed is found wanting again next time.
        let _ = fs::remove_file(&self.path);
    }

    fn open(&self, folder: &Path) -> Option<(Ledger, BufReader<File>)> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(&self.path).ok()?);
        let ledger: Ledger = next_line(&mut file)?;
        (ledger.last_step == self.step && ledger.position.is_in(&folder.join(JOURNAL_FILE))).then_some((ledger, file))
    }
}

fn next_line<T: DeserializeOwned>(file: &mut impl BufRead) -> Option<T> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line).ok()?;
    line::decode(&line).ok()
}
