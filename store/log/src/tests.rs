//! Logs are written, harmed in the ways that disks harm them, and opened again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crowfoot_schema::*;

use crate::journal::Medium;
use crate::{Author, AuthorKind, Cause, Error, HistoryQuery, JOURNAL_FILE, Log, Record, Step, replay, snapshot};

/// Step `number` rewrites the description of one of three tables, at a length that soon calls for snapshots.
fn record(diagram: &Diagram, number: u64) -> Record {
    let mut after = diagram.clone();
    let (id, name) = (TableId(number % 3), after.schema.qualify(&format!("t{}", number % 3)));
    let comment = Some(format!("{number} ").repeat(if number.is_multiple_of(25) { 12_000 } else { 700 }));
    after.schema.tables.insert(Table { id, comment, ..Table::new(name) });
    let author = if number.is_multiple_of(2) { Author::agent("robot", Some("session")) } else { Author::person() };
    let step = Step { key: Some(format!("key {number}")), ..Step::new(number, &author, Cause::Edit, "Edit".into()) };
    Record::of_step(step, events_between(diagram, &after))
}

fn append(log: &Log) -> crate::Result<Diagram> {
    let head = log.head();
    Ok(log.append(&record(&head.diagram, head.ledger.last_step + 1))?.diagram.clone())
}

struct Written {
    _home: tempfile::TempDir,
    folder: PathBuf,
    /// The diagram after each step, from step 0.
    states: Vec<Diagram>,
}

impl Written {
    fn new(steps: u64) -> Self {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("log");
        let log = Log::create(&folder, [Ok(record(&Diagram::default(), 1))]).unwrap();
        let mut states = vec![Diagram::default(), log.head().diagram.clone()];
        states.extend((1..steps).map(|_| append(&log).unwrap()));
        Self { _home: home, folder, states }
    }

    fn journal(&self) -> PathBuf {
        self.folder.join(JOURNAL_FILE)
    }

    #[track_caller]
    fn assert_whole(&self, random: &mut fastrand::Rng) -> Log {
        let log = Log::open(&self.folder).unwrap();
        assert_eq!(*log.head(), replay(&self.journal()).unwrap());
        assert_eq!(log.history(&HistoryQuery::default()).unwrap().len(), self.states.len() - 1);
        for _ in 0..12 {
            let step = random.usize(..self.states.len());
            assert!(log.diagram_at(step as u64).unwrap() == self.states[step], "step {step}");
        }
        assert_eq!(log.verify().unwrap().steps as usize, self.states.len() - 1);
        log
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn everything_comes_back_when_sled_and_snapshots_are_deleted_truncated_or_garbled() {
    let (written, mut random) = (Written::new(100), fastrand::Rng::with_seed(1));
    assert!(snapshot::list(&written.folder).len() > 1);
    for round in 0..15 {
        written.assert_whole(&mut random).close();
        for file in files_under(&written.folder).into_iter().filter(|file| *file != written.journal()) {
            let Ok(mut bytes) = fs::read(&file) else { continue };
            // sled's settings are spared at times, so that it gets as far as reading its data.
            if bytes.is_empty() || (file.ends_with("conf") && round >= 3) {
                continue;
            }
            match round % 3 {
                0 => bytes.truncate(random.usize(..bytes.len())),
                1 => (0..round * 3).for_each(|_| {
                    let at = random.usize(..bytes.len());
                    bytes[at] ^= random.u8(1..);
                }),
                _ if random.bool() => {
                    fs::remove_file(&file).unwrap();
                    continue;
                }
                _ => random.fill(&mut bytes),
            }
            fs::write(&file, bytes).unwrap();
        }
    }
    written.assert_whole(&mut random);
}

#[test]
fn history_is_filtered_and_paged() {
    let written = Written::new(12);
    let log = Log::open(&written.folder).unwrap();
    let numbers = |query| log.history(&query).unwrap().iter().map(|step| step.number).collect::<Vec<_>>();
    let agents = HistoryQuery { kind: Some(AuthorKind::Agent), ..HistoryQuery::default() };
    assert_eq!(numbers(HistoryQuery { limit: Some(2), before: Some(10), ..agents.clone() }), [8, 6]);
    assert_eq!(numbers(HistoryQuery { table: Some(TableId(1)), ..agents.clone() }), [10, 4]);
    assert_eq!(numbers(HistoryQuery { identity: Some("session".into()), after: 8, ..agents.clone() }), [12, 10]);
    assert_eq!(numbers(HistoryQuery { author: Some("session".into()), ..agents.clone() }), [0; 0]);
    assert_eq!(numbers(HistoryQuery { after: 40, ..agents }), [0; 0]);
    assert_eq!(log.step_of_key("key 7").unwrap().unwrap().number, 7);
    assert!(matches!(log.diagram_at(13), Err(Error::NoSuchStep { asked: 13, last: 12 })));
}

/// A write that was not synced may be cut short, or reach the disk with holes in it.
#[test]
fn a_power_cut_during_an_append_loses_only_that_step() {
    let (mut written, mut random) = (Written::new(3), fastrand::Rng::with_seed(2));
    for round in 1..=8 {
        let acknowledged = fs::read(written.journal()).unwrap().len();
        append(&Log::open(&written.folder).unwrap()).unwrap();
        let mut bytes = fs::read(written.journal()).unwrap();
        let (at, end) = (random.usize(acknowledged + 1..bytes.len() - 1), bytes.len());
        match round % 3 {
            0 => bytes.truncate(at),
            1 => bytes[at..].fill(0),
            _ => bytes[at..end - 1].fill(0),
        }
        fs::write(written.journal(), &bytes).unwrap();
        let log = written.assert_whole(&mut random);
        let torn = log.verify().unwrap().torn;
        assert!(torn.len() == round && torn.iter().any(|file| fs::read(file).unwrap() == bytes[acknowledged..]));
        written.states.push(append(&log).unwrap());
    }
}

#[test]
fn damage_in_the_middle_names_its_step_and_changes_nothing() {
    for steps in [9, 60] {
        let written = Written::new(steps);
        let text = fs::read_to_string(written.journal()).unwrap().replacen("5 5 5", "5 6 5", 1);
        fs::write(written.journal(), &text).unwrap();
        let log = Log::open(&written.folder).unwrap();
        assert!(matches!(log.verify(), Err(Error::Damaged(damage)) if damage.step == 5));
        assert!(log.diagram_at(4).unwrap() == written.states[4]);
        if log.damage().is_some() {
            assert!(matches!(append(&log), Err(Error::Damaged(_))));
        }
        assert!(fs::read_to_string(written.journal()).unwrap() == text);
    }
}

#[test]
fn a_missing_line_and_a_newer_format_are_refused() {
    let written = Written::new(6);
    let text = fs::read_to_string(written.journal()).unwrap();
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.remove(3);
    fs::write(written.journal(), lines.concat()).unwrap();
    assert_eq!(Log::open(&written.folder).unwrap().damage().unwrap().step, 3);
    fs::write(written.journal(), text.replacen(":1}", ":2}", 1)).unwrap();
    assert!(matches!(Log::open(&written.folder), Err(Error::Newer { version: 2, .. })));
}

#[test]
fn a_copy_of_a_journal_may_have_other_line_ends() {
    let written = Written::new(3);
    let (text, copy) = (fs::read_to_string(written.journal()).unwrap(), written.folder.join("copy"));
    fs::write(&copy, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n\r\n"))).unwrap();
    assert!(replay(&copy).unwrap().diagram == written.states[3]);
}

/// Takes half of the first write and then is full, until room is made.
struct FillsUp(File, bool);

impl Medium for FillsUp {
    fn write_durably(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if std::mem::take(&mut self.1) {
            self.0.write_durably(offset, &bytes[..bytes.len() / 2])?;
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.0.write_durably(offset, bytes)
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.0.truncate(length)
    }
}

#[test]
fn a_full_disk_refuses_the_step_and_keeps_the_state() {
    let mut written = Written::new(3);
    let log = Log::open(&written.folder).unwrap();
    let file = File::options().write(true).open(written.journal()).unwrap();
    log.writer.lock().as_mut().unwrap().medium = Box::new(FillsUp(file, true));
    let before = log.head();
    assert!(matches!(append(&log), Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::StorageFull));
    assert_eq!(log.head(), before);
    written.states.push(append(&log).unwrap());
    log.close();
    assert_eq!(
        written.assert_whole(&mut fastrand::Rng::with_seed(3)).verify().unwrap().torn,
        [""; 0].map(PathBuf::from)
    );
}
