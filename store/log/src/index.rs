//! The steps in sled, which follows the journal.
//!
//! sled alone does not survive a power cut, has no repair tool, and may lose keys or panic when its
//! files are damaged. So it is never believed: each value is checksummed, step numbers have no gaps,
//! and on any surprise it is thrown away and filled again.

use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use serde::{Deserialize, Serialize};

use crate::journal::{Next, Position, Reader};
use crate::line::{self, Unreadable};
use crate::{Damage, Error, JOURNAL_FILE, Record, Result, Step};

const FOLDER: &str = "sled";
const CACHE_BYTES: u64 = 1 << 20;
/// sled moves a larger value to a file that it never syncs, and rewrites it along with its neighbours.
/// Such a record is read from the journal instead.
const MAX_VALUE_BYTES: usize = 32 << 10;
/// So many consecutive steps are read several times faster from the journal, where they lie together.
const LONG_RUN: u64 = 32;
/// A database that was just dropped keeps its lock until sled's own threads let go of it.
const LOCK_ATTEMPTS: u32 = 200;

// The first byte of each key. A step number follows, or a request's key.
const TIP: &[u8] = b"!";
const ENTRY: u8 = b'e';
const KEY: u8 = b'k';
const RECORD: u8 = b'r';
const TAGS: u8 = b't';

fn numbered(kind: u8, step: u64) -> Vec<u8> {
    [&[kind], &step.to_be_bytes()[..]].concat()
}

/// Why an answer from sled cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error(transparent)]
    Sled(#[from] sled::Error),
    #[error("a value is unreadable: {0}")]
    Unreadable(#[from] Unreadable),
    #[error("step {0} is missing or differs from the journal")]
    Missing(u64),
    #[error("sled panicked")]
    Panicked,
    /// The fault is the journal's, so rebuilding would not help.
    #[error(transparent)]
    Journal(#[from] Error),
}

/// A step without its events.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub step: Step,
    pub position: Position,
}

/// The last record that was indexed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tip {
    position: Position,
    last_step: u64,
}

pub struct Index {
    db: sled::Db,
    journal: PathBuf,
    tip: Tip,
    /// Where catching up had to stop.
    damage: Option<Damage>,
}

/// Opens the index on first use, and rebuilds it when it fails.
pub struct LazyIndex {
    folder: PathBuf,
    index: Option<Index>,
    is_closed: bool,
    pub rebuilds: u32,
}

impl LazyIndex {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), index: None, is_closed: false, rebuilds: 0 }
    }

    /// Runs `read` on an index that holds the first `length` bytes of the journal.
    pub fn with<T>(&mut self, length: u64, mut read: impl FnMut(&mut Index) -> Result<T, Mismatch>) -> Result<T> {
        if self.is_closed {
            return Err(Error::Closed);
        }
        let mut outcome = self.attempt(length, &mut read);
        if matches!(&outcome, Err(mismatch) if !matches!(mismatch, Mismatch::Journal(_))) {
            self.release();
            self.rebuilds += 1;
            let path = self.folder.join(FOLDER);
            // If it cannot be removed, the second attempt says what is wrong.
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
            outcome = self.attempt(length, &mut read);
        }
        outcome.map_err(|mismatch| match mismatch {
            Mismatch::Journal(error) => error,
            other => Error::Index(other.to_string()),
        })
    }

    fn attempt<T>(
        &mut self,
        length: u64,
        read: &mut impl FnMut(&mut Index) -> Result<T, Mismatch>,
    ) -> Result<T, Mismatch> {
        let run = AssertUnwindSafe(|| {
            let index = match &mut self.index {
                Some(index) => index,
                unopened => unopened.insert(Index::open(&self.folder)?),
            };
            index.catch_up(length)?;
            read(index)
        });
        catch_unwind(run).unwrap_or(Err(Mismatch::Panicked))
    }

    fn release(&mut self) {
        let index = self.index.take();
        // Whatever sled fails to write now is caught up from the journal.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(index)));
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.release();
    }
}

impl Index {
    fn open(folder: &Path) -> Result<Self, Mismatch> {
        let journal = folder.join(JOURNAL_FILE);
        // sled would create the folder of a diagram that has been deleted.
        fs::metadata(&journal).map_err(crate::error::failed("open", &journal))?;
        let config = sled::Config::new().path(folder.join(FOLDER)).cache_capacity(CACHE_BYTES);
        let is_locked = |error: &sled::Error| error.to_string().contains("could not acquire lock");
        let mut opened = config.open();
        for _ in 0..LOCK_ATTEMPTS {
            if opened.as_ref().is_err_and(is_locked) {
                thread::sleep(Duration::from_millis(2));
                opened = config.open();
            }
        }
        let db = opened?;
        let tip: Option<Tip> = db.get(TIP)?.map(|value| line::decode(&value)).transpose()?;
        match tip {
            Some(tip) if !tip.position.is_in(&journal) => Err(Mismatch::Missing(tip.last_step)),
            _ => Ok(Self { db, journal, tip: tip.unwrap_or_default(), damage: None }),
        }
    }

    fn catch_up(&mut self, length: u64) -> Result<(), Mismatch> {
        if self.tip.position.end >= length || self.damage.is_some() {
            return Ok(());
        }
        let mut reader = Reader::open(&self.journal, self.tip.position, self.tip.last_step)?;
        while reader.position.end < length && self.damage.is_none() {
            match reader.next_record() {
                Ok(Next::Record(record)) => self.add(&record, &reader.line, reader.position)?,
                Ok(Next::Torn | Next::End) => self.damage = Some(reader.damage("the journal ends too soon")),
                Err(Error::Damaged(damage)) => self.damage = Some(damage),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Adds the next record, unless catching up has done so already.
    pub fn add(&mut self, record: &Record, line: &[u8], position: Position) -> Result<(), Mismatch> {
        if self.tip.position.end > position.start || self.damage.is_some() {
            return Ok(());
        }
        let mut batch = sled::Batch::default();
        let mut tip = Tip { position, ..self.tip };
        if let Some(step) = &record.step {
            tip.last_step = step.number;
            batch.insert(numbered(ENTRY, step.number), encode(&Entry { step: step.clone(), position })?);
            let tags: Vec<_> = crate::read::tags(step, &record.events).flat_map(u32::to_be_bytes).collect();
            batch.insert(numbered(TAGS, step.number), tags);
            if line.len() <= MAX_VALUE_BYTES {
                batch.insert(numbered(RECORD, step.number), line);
            }
            if let Some(key) = &step.key {
                batch.insert([&[KEY], key.as_bytes()].concat(), encode(&step.number)?);
            }
        }
        batch.insert(TIP, encode(&tip)?);
        self.db.apply_batch(batch)?;
        self.tip = tip;
        Ok(())
    }

    fn missing(&self, step: u64) -> Mismatch {
        match &self.damage {
            Some(damage) if step >= damage.step => Error::from(damage.clone()).into(),
            _ => Mismatch::Missing(step),
        }
    }

    pub fn entry(&self, step: u64) -> Result<Entry, Mismatch> {
        let value = self.db.get(numbered(ENTRY, step))?.ok_or_else(|| self.missing(step))?;
        Ok(line::decode(&value)?)
    }

    pub fn record(&self, step: u64) -> Result<Record, Mismatch> {
        match self.db.get(numbered(RECORD, step))? {
            Some(value) => Ok(line::decode(&value)?),
            None => self.read_journal(step..=step)?.pop().ok_or(Mismatch::Missing(step)),
        }
    }

    /// Oldest first.
    pub fn records(&self, steps: RangeInclusive<u64>) -> Result<Vec<Record>, Mismatch> {
        if steps.end() - steps.start() < LONG_RUN {
            steps.map(|step| self.record(step)).collect()
        } else {
            self.read_journal(steps)
        }
    }

    fn read_journal(&self, steps: RangeInclusive<u64>) -> Result<Vec<Record>, Mismatch> {
        let (&first, count) = (steps.start(), steps.clone().count());
        let before = Position { end: self.entry(first)?.position.start, ..Position::default() };
        let (mut reader, mut records) = (Reader::open(&self.journal, before, first - 1)?, Vec::new());
        while records.len() < count {
            match reader.next_record()? {
                Next::Record(record) => records.extend(record.step.is_some().then_some(*record)),
                Next::Torn | Next::End => return Err(Error::from(reader.damage(Unreadable::Garbled)).into()),
            }
        }
        Ok(records)
    }

    pub fn step_of_key(&self, key: &str) -> Result<Option<u64>, Mismatch> {
        Ok(self.db.get([&[KEY], key.as_bytes()].concat())?.map(|value| line::decode(&value)).transpose()?)
    }

    /// The steps of the range that carry all of the tags, newest first.
    pub fn tagged(&self, steps: RangeInclusive<u64>, wanted: &[u32]) -> impl Iterator<Item = Result<u64, Mismatch>> {
        let mut values = self.db.range(numbered(TAGS, *steps.start())..=numbered(TAGS, *steps.end())).rev();
        let mut check = move |step| match values.next().transpose()? {
            Some((key, tags)) if key[1..] == u64::to_be_bytes(step) => {
                let has = |tag: &u32| tags.as_chunks().0.contains(&tag.to_be_bytes());
                Ok(wanted.iter().all(has).then_some(step))
            }
            _ => Err(self.missing(step)),
        };
        steps.rev().filter_map(move |step| check(step).transpose())
    }
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>, Unreadable> {
    Ok(line::encode(value)?)
}
