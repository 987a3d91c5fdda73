//! Replays a whole journal, and checks sled and the snapshots against it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::index::{Entry, Mismatch};
use crate::journal::{Next, Position, Reader};
use crate::line::Unreadable;
use crate::{Head, Log, Record, Result, snapshot};

/// A sound journal, and what had to be done about the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    pub steps: u64,
    pub rebuilt_sled: bool,
    pub discarded_snapshots: usize,
    /// Torn records that were set aside at some time.
    pub torn: Vec<PathBuf>,
}

/// The head of a journal that is in no store, from its records alone.
pub fn replay(journal: &Path) -> Result<Head> {
    replay_until(Reader::of_copy(journal)?, u64::MAX, |_, _| Ok(()))
}

fn replay_until(mut reader: Reader, length: u64, mut visit: impl FnMut(&Record, &Head) -> Result<()>) -> Result<Head> {
    let mut head = Head::default();
    while reader.position.end < length {
        let record = match reader.next_record()? {
            Next::Record(record) => record,
            Next::Torn => return Err(reader.damage(Unreadable::Garbled).into()),
            Next::End => break,
        };
        head.apply(&record, reader.position).map_err(|cause| reader.damage(cause))?;
        visit(&record, &head)?;
    }
    Ok(head)
}

impl Log {
    /// Fails only on damage to the journal; everything else is mended.
    pub fn verify(&self) -> Result<Verified> {
        if let Some(damage) = self.damage() {
            return Err(damage.clone().into());
        }
        let length = self.head().ledger.position.end;
        let reader = || Reader::open(&self.journal(), Position::default(), 0);
        // The journal comes first: while it is in doubt, no copy of a step may be thrown away.
        let steps = replay_until(reader()?, length, |_, _| Ok(()))?.ledger.last_step;
        let mut unproven = snapshot::list(&self.folder);
        unproven.retain(|snapshot| snapshot.covers <= length);
        replay_until(reader()?, length, |record, head| {
            let position = head.ledger.position;
            unproven.retain(|it| it.covers != position.end || it.head(&self.folder).as_ref() != Some(head));
            let Some(step) = &record.step else { return Ok(()) };
            self.read(|index, _| {
                let is_same = index.entry(step.number)? == Entry { step: step.clone(), position }
                    && index.record(step.number)? == *record
                    && index.tagged(step.number..=step.number, &[]).next().transpose()?.is_some();
                if is_same { Ok(()) } else { Err(Mismatch::Missing(step.number)) }
            })
        })?;
        unproven.iter().for_each(snapshot::Snapshot::discard);
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let torn = files.filter(|file| file.file_name().to_string_lossy().starts_with("torn-")).map(|file| file.path());
        Ok(Verified {
            steps,
            rebuilt_sled: std::mem::take(&mut self.index.lock().rebuilds) > 0,
            discarded_snapshots: unproven.len(),
            torn: torn.collect(),
        })
    }
}
