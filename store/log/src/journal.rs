//! The journal file: a header line, then one checksummed record a line.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::failed;
use crate::line::{self, Unreadable};
use crate::{Damage, Error, Record, Result};

pub const JOURNAL_FILE: &str = "journal.jsonl";
const VERSION: u32 = 1;
/// A step that creates 10,000 tables takes about 40 MB.
pub const MAX_RECORD_BYTES: u64 = 1 << 30;
const MAX_HEADER_BYTES: u64 = 256;

#[derive(Serialize, Deserialize)]
struct Header {
    crowfoot_journal: u32,
}

pub fn header() -> String {
    format!("{{\"crowfoot_journal\":{VERSION}}}\n")
}

/// Where a record lies. Whatever is derived from the journal keeps the position of the last record
/// that it saw, and is trusted only while that record is still there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub start: u64,
    pub end: u64,
    pub checksum: u32,
}

impl Position {
    pub fn of_line(start: u64, line: &[u8]) -> Self {
        Self { start, end: start + line.len() as u64, checksum: line::checksum(line).unwrap_or_default() }
    }

    pub fn is_in(self, journal: &Path) -> bool {
        let holds = || -> io::Result<bool> {
            let (mut file, mut prefix) = (File::open(journal)?, [0; line::PREFIX_LENGTH]);
            file.seek(SeekFrom::Start(self.start))?;
            file.read_exact(&mut prefix)?;
            Ok(line::checksum(&prefix) == Some(self.checksum) && self.end <= file.metadata()?.len())
        };
        holds().unwrap_or(false)
    }
}

pub fn is_journal(path: &Path) -> bool {
    path.is_file() && matches!(Reader::open(path, Position::default(), 0), Ok(_) | Err(Error::Newer { .. }))
}

/// Every record of a journal. A torn last one is an error here, since the file may be a cut-off copy.
pub fn records(path: &Path) -> Result<impl Iterator<Item = Result<Record>> + use<>> {
    let mut reader = Reader::of_copy(path)?;
    Ok(std::iter::from_fn(move || match reader.next_record() {
        Ok(Next::Record(record)) => Some(Ok(*record)),
        Ok(Next::End) => None,
        Ok(Next::Torn) => Some(Err(reader.damage("the last record is incomplete").into())),
        Err(error) => Some(Err(error)),
    }))
}

pub enum Next {
    Record(Box<Record>),
    /// The last line is not whole: its write never finished, so it was never acknowledged.
    Torn,
    End,
}

pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    /// The line last read, and where it lies.
    pub line: Vec<u8>,
    pub position: Position,
    /// The step that this line has, or would have.
    step: u64,
    last_step: u64,
    is_copy: bool,
}

impl Reader {
    /// Reads on from the record at `after`, by which time there were `last_step` steps.
    pub fn open(path: &Path, after: Position, last_step: u64) -> Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(failed("open", path))?);
        let mut line = Vec::new();
        (&mut file).take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).map_err(failed("read", path))?;
        match serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line)) {
            Ok(Header { crowfoot_journal: VERSION }) => {}
            Ok(Header { crowfoot_journal: version }) if version > VERSION => {
                return Err(Error::Newer { path: path.to_owned(), version });
            }
            _ => return Err(Error::NotAJournal(path.to_owned())),
        }
        let position = Position { end: after.end.max(line.len() as u64), ..after };
        file.seek(SeekFrom::Start(position.end)).map_err(failed("read", path))?;
        Ok(Self { path: path.to_owned(), file, line, position, step: last_step + 1, last_step, is_copy: false })
    }

    /// Reads an exported journal, which may have gained blank lines or lost its last newline on the way.
    pub fn of_copy(path: &Path) -> Result<Self> {
        Ok(Self { is_copy: true, ..Self::open(path, Position::default(), 0)? })
    }

    fn read_line(&mut self) -> io::Result<()> {
        loop {
            self.line.clear();
            let length = (&mut self.file).take(MAX_RECORD_BYTES).read_until(b'\n', &mut self.line)? as u64;
            if length == 0 || length == MAX_RECORD_BYTES || !self.is_copy {
                return Ok(());
            } else if !self.line.trim_ascii().is_empty() {
                self.line.extend((!self.line.ends_with(b"\n")).then_some(b'\n'));
                return Ok(());
            }
            self.position.end += self.line.len() as u64;
        }
    }

    pub fn next_record(&mut self) -> Result<Next> {
        self.read_line().map_err(failed("read", &self.path))?;
        if self.line.is_empty() {
            return Ok(Next::End);
        }
        (self.position, self.step) = (Position::of_line(self.position.end, &self.line), self.last_step + 1);
        let record: Box<Record> = match line::decode(&self.line) {
            Ok(record) => record,
            Err(_) if self.line.len() as u64 >= MAX_RECORD_BYTES => {
                let limit = MAX_RECORD_BYTES >> 20;
                return Err(self.damage(format_args!("it is larger than the limit of {limit} MiB")).into());
            }
            Err(Unreadable::Garbled) if self.file.fill_buf().map_err(failed("read", &self.path))?.is_empty() => {
                return Ok(Next::Torn);
            }
            Err(cause) => return Err(self.damage(cause).into()),
        };
        match &record.step {
            Some(step) if step.number != self.step => {
                return Err(self.damage(format_args!("step {} stands in its place", step.number)).into());
            }
            Some(_) => self.last_step = self.step,
            None => {}
        }
        Ok(Next::Record(record))
    }

    /// Blames the line last read.
    pub fn damage(&self, cause: impl ToString) -> Damage {
        Damage { path: self.path.clone(), step: self.step, offset: self.position.start, cause: cause.to_string() }
    }

    /// Moves the torn line last read into a file of its own.
    pub fn set_aside(&self) -> Result<()> {
        let aside = self.path.with_file_name(format!("torn-{}-{:08x}", self.step, crc32fast::hash(&self.line)));
        let keep = || File::create(&aside).and_then(|mut file| file.write_all(&self.line).and(file.sync_all()));
        keep().map_err(failed("write", &aside))?;
        let cut = |file: File| file.set_len(self.position.start).and(file.sync_all());
        File::options().write(true).open(&self.path).and_then(cut).map_err(failed("write", &self.path))
    }
}

/// What the journal is appended to. Tests put a disk here that fills up or loses power.
pub trait Medium: Send {
    /// Writes the bytes at `offset`, and returns once they would survive a power cut.
    fn write_durably(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    fn truncate(&mut self, length: u64) -> io::Result<()>;
}

impl Medium for File {
    fn write_durably(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.write_all(bytes)?;
        self.sync_data()
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.set_len(length).and_then(|()| self.sync_data())
    }
}

pub fn length(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.len())
}
