//! Creating, opening and appending.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use arc_swap::ArcSwap;
use crowfoot_schema::Diagram;
use parking_lot::Mutex;

use crate::error::failed;
use crate::index::LazyIndex;
use crate::journal::{self, MAX_RECORD_BYTES, Medium, Next, Position, Reader};
use crate::{Damage, Error, Head, JOURNAL_FILE, Record, Result, line, snapshot};

/// Of a log's folder, until it is whole.
pub const DRAFT_EXTENSION: &str = "new";

/// Readers never wait for a writer. Only one process may have a folder open.
pub struct Log {
    pub(crate) folder: PathBuf,
    head: ArcSwap<Head>,
    /// `None` once closed.
    pub(crate) writer: Mutex<Option<Writer>>,
    pub(crate) index: Mutex<LazyIndex>,
    /// The past state that was last asked for. Scrubbing moves on from it.
    pub(crate) cursor: Mutex<Option<(u64, Diagram)>>,
    damage: Option<Damage>,
}

pub(crate) struct Writer {
    pub medium: Box<dyn Medium>,
    snapshot_due: u64,
    snapshot_in_progress: Option<JoinHandle<u64>>,
}

impl Log {
    /// Makes the folder with all of the records in it, or leaves no folder.
    pub fn create(folder: &Path, records: impl IntoIterator<Item = Result<Record>>) -> Result<Self> {
        let draft = folder.with_extension(DRAFT_EXTENSION);
        // Left by a crash, if it is there at all.
        let _ = fs::remove_dir_all(&draft);
        fs::create_dir_all(&draft).map_err(failed("create", &draft))?;
        let publish = || fs::rename(&draft, folder).and_then(|()| sync_folder(folder.parent().unwrap_or(folder)));
        let (head, snapshot_due) = write_journal(&draft, records)
            .and_then(|written| publish().map(|()| written).map_err(failed("create", folder)))
            .inspect_err(|_| drop(fs::remove_dir_all(&draft)))?;
        Self::new(folder, head, snapshot_due, None)
    }

    /// Loads the newest sound snapshot and replays the rest. A torn last record is set aside. Damage
    /// elsewhere leaves every file alone, and the log readable up to that point: see [`Self::damage`].
    pub fn open(folder: &Path) -> Result<Self> {
        let mut snapshots = snapshot::list(folder).into_iter().rev();
        let newest = snapshots.find_map(|snapshot| Some((snapshot.head(folder)?, snapshot.size())));
        let (mut head, size) = newest.unwrap_or_default();
        let mut snapshot_due = snapshot::next_due(head.ledger.position.end, size);
        let mut reader = Reader::open(&folder.join(JOURNAL_FILE), head.ledger.position, head.ledger.last_step)?;
        let damage = loop {
            match reader.next_record() {
                Ok(Next::Record(record)) => {
                    if let Err(cause) = head.apply(&record, reader.position) {
                        return Err(reader.damage(cause).into());
                    }
                    if reader.position.end >= snapshot_due {
                        snapshot_due = snapshot::write(folder, &head);
                    }
                }
                Ok(Next::Torn) if head.ledger.last_step == 0 => break Some(reader.damage(line::Unreadable::Garbled)),
                Ok(Next::Torn) => break reader.set_aside().map(|()| None)?,
                Ok(Next::End) if head.ledger.last_step == 0 => break Some(reader.damage("it is missing")),
                Ok(Next::End) => break None,
                Err(Error::Damaged(damage)) => break Some(damage),
                Err(error) => return Err(error),
            }
        };
        Self::new(folder, head, snapshot_due, damage)
    }

    fn new(folder: &Path, head: Head, snapshot_due: u64, damage: Option<Damage>) -> Result<Self> {
        let path = folder.join(JOURNAL_FILE);
        let medium = Box::new(File::options().write(true).open(&path).map_err(failed("open", &path))?);
        Ok(Self {
            folder: folder.to_owned(),
            head: ArcSwap::from_pointee(head),
            writer: Mutex::new(Some(Writer { medium, snapshot_due, snapshot_in_progress: None })),
            index: Mutex::new(LazyIndex::new(folder)),
            cursor: Mutex::default(),
            damage,
        })
    }

    pub fn head(&self) -> Arc<Head> {
        self.head.load_full()
    }

    /// If set, the head is only the state before the damage, and nothing can be appended.
    pub fn damage(&self) -> Option<&Damage> {
        self.damage.as_ref()
    }

    pub fn journal(&self) -> PathBuf {
        self.folder.join(JOURNAL_FILE)
    }

    /// Whether the journal still ends where this log left it, and was not restored from a backup, say.
    pub fn is_current(&self) -> bool {
        let _no_append_meanwhile = self.writer.lock();
        self.damage.is_none() && self.ends_with(&self.head())
    }

    fn ends_with(&self, head: &Head) -> bool {
        journal::length(&self.journal()) == Some(head.ledger.position.end)
    }

    /// Returns once the record would survive a power cut. On an error nothing has changed.
    pub fn append(&self, record: &Record) -> Result<Arc<Head>> {
        let mut writer = self.writer.lock();
        let writer = writer.as_mut().ok_or(Error::Closed)?;
        let mut head = Head::clone(&self.head.load());
        if let Some(damage) = &self.damage {
            return Err(damage.clone().into());
        } else if !self.ends_with(&head) {
            return Err(Error::ChangedOutside(self.journal()));
        }
        let line = advance(&mut head, record)?;
        let position = head.ledger.position;
        if let Err(cause) = writer.medium.write_durably(position.start, &line) {
            // If this fails too, the next append notices the length, and opening sets the rest aside.
            let _ = writer.medium.truncate(position.start);
            return Err(failed("write", &self.journal())(cause));
        }
        let head = Arc::new(head);
        self.head.store(head.clone());
        // The step is safe. If the index is busy or failing, its next reader catches it up.
        if let Some(mut index) = self.index.try_lock() {
            let _ = index.with(position.start, |index| index.add(record, &line, position));
        }
        writer.snapshot_if_due(&self.folder, &head);
        Ok(head)
    }

    /// Finishes what is being written and lets go of every file.
    pub fn close(&self) {
        if let Some(thread) = self.writer.lock().take().and_then(|writer| writer.snapshot_in_progress) {
            let _ = thread.join();
        }
        self.index.lock().close();
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.close();
    }
}

impl Writer {
    fn snapshot_if_due(&mut self, folder: &Path, head: &Arc<Head>) {
        if let Some(finished) = self.snapshot_in_progress.take_if(|thread| thread.is_finished()) {
            self.snapshot_due = finished.join().unwrap_or(self.snapshot_due);
        }
        if self.snapshot_in_progress.is_none() && head.ledger.position.end >= self.snapshot_due {
            let (folder, head) = (folder.to_owned(), head.clone());
            self.snapshot_in_progress = thread::Builder::new().spawn(move || snapshot::write(&folder, &head)).ok();
        }
    }
}

/// Applies a record that is about to be stored, so that only what replays gets in, and gives its line.
fn advance(head: &mut Head, record: &Record) -> Result<Vec<u8>> {
    let unfit = |cause: &dyn ToString| Error::Unfit(cause.to_string());
    if record.step.as_ref().map_or(!record.events.is_empty(), |step| step.number != head.ledger.last_step + 1) {
        return Err(unfit(&"it is out of sequence"));
    }
    let line = line::encode(record).map_err(|cause| unfit(&cause))?;
    if line.len() as u64 > MAX_RECORD_BYTES {
        return Err(unfit(&format_args!("it is larger than {} MiB", MAX_RECORD_BYTES >> 20)));
    }
    head.apply(record, Position::of_line(head.ledger.position.end, &line)).map_err(|cause| unfit(&cause))?;
    Ok(line)
}

/// Gives the head, and when the next snapshot is due.
fn write_journal(folder: &Path, records: impl IntoIterator<Item = Result<Record>>) -> Result<(Head, u64)> {
    let path = folder.join(JOURNAL_FILE);
    let failure = failed("write", &path);
    let mut file = BufWriter::new(File::create(&path).map_err(&failure)?);
    let (mut head, header) = (Head::default(), journal::header());
    file.write_all(header.as_bytes()).map_err(&failure)?;
    head.ledger.position.end = header.len() as u64;
    let mut snapshot_due = snapshot::next_due(0, 0);
    for record in records {
        file.write_all(&advance(&mut head, &record?)?).map_err(&failure)?;
        if head.ledger.position.end >= snapshot_due {
            snapshot_due = snapshot::write(folder, &head);
        }
    }
    if head.ledger.last_step == 0 {
        return Err(Error::Unfit("the journal holds no step".to_owned()));
    }
    file.flush().and_then(|()| file.get_ref().sync_all()).and_then(|()| sync_folder(folder)).map_err(&failure)?;
    Ok((head, snapshot_due))
}

fn sync_folder(folder: &Path) -> std::io::Result<()> {
    // Windows cannot open a folder as a file, and journals its entries itself.
    if cfg!(windows) { Ok(()) } else { File::open(folder)?.sync_all() }
}
