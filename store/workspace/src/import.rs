//! Brings a diagram into the store: from a source, a diagram file, a journal or nothing.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crowfoot_formats::diagram_file;
use crowfoot_log::{Author, Cause, FileLink, Log, Mark, Reading, Record, Skipped, Stacks, Step};
use crowfoot_schema::{Conflict, Diagram, DiagramId, Event, Origin, Progress, Schema, counted, events_between};
use crowfoot_source::{Kind, Loaded};
use serde::{Deserialize, Serialize};

use crate::catalogue::{chosen_name, free_name};
use crate::write::clipped;
use crate::{EditOptions, Listing, Refusal, Result, State, Workspace, file, listing, replayed};

/// What to import. It is read where the person's environment is, and can be sent to the store's owner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    name: Option<String>,
    pub(crate) content: Content,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Content {
    File(PathBuf),
    Journal(PathBuf),
    /// A design that was not just read from its origin, with that origin as it was last read.
    Design {
        diagram: Box<Diagram>,
        source: Option<Box<Schema>>,
    },
    Source(Box<Source>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Source {
    pub diagram: Diagram,
    /// Each migration's name and events.
    migrations: Vec<(String, Vec<Event>)>,
    pub reading: Reading,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Imported {
    pub id: DiagramId,
    pub name: String,
    /// It was in the store already, and has been brought up to date.
    pub reopened: bool,
    pub conflicts: Vec<Conflict>,
}

impl Import {
    /// A diagram on which nothing is placed gets arranged.
    pub fn new(diagram: Diagram) -> Self {
        Self { name: None, content: Content::Design { diagram: Box::new(diagram), source: None } }
    }

    /// `None` unless the path is a diagram file or a journal, which the store reads by itself.
    pub fn of_path(path: &Path) -> Option<Self> {
        let has_suffix = path.to_string_lossy().ends_with(diagram_file::SUFFIX);
        let path = path.canonicalize().ok().filter(|path| path.is_file())?;
        let mut start = Vec::new();
        File::open(&path).ok()?.take(256).read_to_end(&mut start).ok()?;
        let content = match has_suffix || diagram_file::is_diagram_file(&start) {
            true => Content::File(path),
            false => crowfoot_log::is_journal(&path).then_some(Content::Journal(path))?,
        };
        Some(Self { name: None, content })
    }

    pub(crate) fn copy_of(state: &State) -> Self {
        let mut diagram = Box::new(state.diagram.clone());
        diagram.properties.name.push_str(" copy");
        Self { name: None, content: Content::Design { diagram, source: state.head.source.clone().map(Box::new) } }
    }

    /// The import is refused if another diagram has this name. With none given, a free one is chosen.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Whether importing would only make a second diagram of what this one was made from.
    fn is_behind(&self, listing: &Listing) -> bool {
        fn identity(origin: &Origin) -> impl PartialEq {
            (&origin.location, &origin.include, &origin.exclude, &origin.connection)
        }
        let is_same = match &self.content {
            Content::File(path) => listing.file.as_ref() == Some(path),
            Content::Source(source) => {
                let origins = source.diagram.properties.origin.as_ref().zip(listing.origin.as_ref());
                origins.is_some_and(|(a, b)| identity(a) == identity(b)) && source.diagram.dialect() == listing.dialect
            }
            Content::Journal(_) | Content::Design { .. } => false,
        };
        is_same && listing.problem.is_none() && self.name.as_ref().is_none_or(|name| *name == listing.name)
    }
}

impl From<Loaded> for Import {
    fn from(loaded: Loaded) -> Self {
        if loaded.kind == Kind::DiagramFile {
            return Self::new(loaded.diagram);
        }
        let mut before = Diagram::default();
        let migrations = loaded.migrations.into_iter().map(|(name, schema)| {
            let after = Diagram::new("", schema);
            (name, events_between(&std::mem::replace(&mut before, after.clone()), &after))
        });
        let skipped = loaded.problems.into_iter().map(|it| Skipped { file: it.file, line: it.line, cause: it.cause });
        let reading = Reading { estimates: loaded.estimates, skipped: skipped.collect(), conflicts: Vec::new() };
        let source = Source { diagram: loaded.diagram, migrations: migrations.collect(), reading };
        Self { name: None, content: Content::Source(Box::new(source)) }
    }
}

impl Workspace {
    /// The same file, folder or database a second time reopens its diagram and refreshes it. With a
    /// `key`, a repeated request finds the diagram that the first one made.
    pub fn import(&self, import: Import, author: &Author, key: Option<&str>, progress: &Progress) -> Result<Imported> {
        let keyed = key.and_then(|key| file::digest(key.as_bytes()).get(..16)?.parse().ok());
        let id = keyed.unwrap_or_else(DiagramId::random);
        if self.folder_of(id).exists() {
            return self.imported(id, false);
        }
        let listings = self.stored_listings()?;
        let earlier = listings.iter().filter(|listing| import.is_behind(listing));
        if let Some(id) = earlier.min_by_key(|listing| listing.name.len()).and_then(|listing| listing.id) {
            self.check_file(id)?;
            if let Some(problem) =
                self.state(id)?.file_problem.clone().filter(|_| matches!(import.content, Content::File(_)))
            {
                return Err(Refusal::new(problem));
            } else if matches!(import.content, Content::Source(_)) {
                self.refresh(
                    id,
                    author,
                    &EditOptions { key: key.map(str::to_owned), ..EditOptions::default() },
                    import,
                )?;
            }
            return self.imported(id, true);
        }
        // Checked now as well, so that a taken name is refused before the layout and not after it.
        import.name.as_deref().map(|name| chosen_name(name, &listings)).transpose()?;
        self.create(id, import, author, progress)?;
        self.announce(id);
        self.imported(id, false)
    }

    /// Opens a diagram file, in the diagram that it was opened in before if there is one.
    pub fn open_file(&self, path: &Path, author: &Author) -> Result<DiagramId> {
        let content = Content::File(path.canonicalize().map_err(Refusal::cannot("read", path))?);
        Ok(self.import(Import { name: None, content }, author, None, &Progress::default())?.id)
    }

    fn imported(&self, id: DiagramId, reopened: bool) -> Result<Imported> {
        let state = self.state(id)?;
        Ok(Imported { id, name: state.name().to_owned(), reopened, conflicts: state.conflicts.clone() })
    }

    fn create(&self, id: DiagramId, import: Import, author: &Author, progress: &Progress) -> Result<()> {
        let mut draft = match import.content {
            Content::Journal(path) => return self.create_from_journal(id, &path, import.name.as_deref(), author),
            Content::File(path) => Draft::of_file(path)?,
            Content::Design { diagram, source } => {
                Draft { source: source.map(|source| (*source, Reading::default())), ..Draft::new(*diagram, "Create") }
            }
            Content::Source(source) => Draft::of_source(*source),
        };
        if draft.diagram.sheet.placements.is_empty() {
            crowfoot_layout::arrange_import(&mut draft.diagram, progress)?;
        }
        let earlier = replayed::stages(&draft.diagram, &draft.migrations, progress)?;
        progress.check()?;
        let _naming = self.0.naming.lock();
        let name = self.name_for(import.name.as_deref(), &draft.diagram)?;
        let has_file = draft.file.is_some();
        self.store(id, draft.records(&name, earlier, author).into_iter().map(Ok))?;
        if has_file {
            self.watch_files();
        }
        Ok(())
    }

    /// The file that the journal's diagram was saved to is on another machine, so the link is cut.
    fn create_from_journal(&self, id: DiagramId, path: &Path, name: Option<&str>, author: &Author) -> Result<()> {
        let head = crowfoot_log::replay(path)?;
        let _naming = self.0.naming.lock();
        let (name, mut renamed, mut saved) = (self.name_for(name, &head.diagram)?, head.diagram.clone(), head.saved);
        let mut last = Record::default();
        if let Some(former) = file::adopt_name(&mut renamed, &name) {
            let summary = format!("Import the history of {former} as {name}");
            let step = Step::new(head.ledger.last_step + 1, author, Cause::Import, summary);
            // Undo passes over it, to the steps that came with the journal.
            let step = Step { stacks: Some(head.ledger.stacks), ..step };
            last = Record::of_step(step, events_between(&head.diagram, &renamed));
            saved.properties.name = name;
            last.marks.push(Mark::saved(&renamed, &saved));
        }
        last.marks.extend(head.ledger.file.map(|_| Mark::Linked { file: None }));
        let last = Some(last).filter(|last| *last != Record::default());
        self.store(id, crowfoot_log::records(path)?.chain(last.map(Ok)))
    }

    fn name_for(&self, chosen: Option<&str>, diagram: &Diagram) -> Result<String> {
        let others = self.stored_listings()?;
        chosen.map_or_else(|| Ok(free_name(&diagram.properties.name, &others)), |name| chosen_name(name, &others))
    }

    fn store(&self, id: DiagramId, records: impl Iterator<Item = crowfoot_log::Result<Record>>) -> Result<()> {
        self.load(id, |folder| Ok(Log::create(folder, records)?)).map(|stored| listing::remember(&stored))
    }
}

/// A diagram about to be stored.
struct Draft {
    diagram: Diagram,
    summary: String,
    migrations: Vec<(String, Vec<Event>)>,
    source: Option<(Schema, Reading)>,
    file: Option<FileLink>,
}

impl Draft {
    fn new(diagram: Diagram, what: &str) -> Self {
        let summary = format!("{what} with {}", counted(diagram.schema.tables.len(), "table"));
        Self { diagram, summary, migrations: Vec::new(), source: None, file: None }
    }

    fn of_file(path: PathBuf) -> Result<Self> {
        let (diagram, digest) = file::read_diagram(&path)?;
        let draft = Self::new(diagram, &format!("Open {}", path.file_name().unwrap_or_default().display()));
        Ok(Self { file: Some(FileLink { path, digest, title: None, conflicts: Vec::new() }), ..draft })
    }

    fn of_source(Source { diagram, migrations, reading }: Source) -> Self {
        let (source, what) = (Some((diagram.schema.clone(), reading)), format!("Import {}", diagram.properties.name));
        Self { migrations, source, ..Self::new(diagram, &what) }
    }

    /// One record for each of the `earlier` stages, and one for the diagram itself.
    fn records(mut self, name: &str, earlier: Vec<Diagram>, author: &Author) -> Vec<Record> {
        let title = file::adopt_name(&mut self.diagram, name);
        let mut summaries = self.migrations.into_iter().map(|(name, _)| name).chain([self.summary]);
        let (mut before, mut records) = (Diagram::default(), Vec::new());
        for (number, stage) in (1..).zip(earlier.into_iter().chain([self.diagram.clone()])) {
            let after = Diagram { properties: self.diagram.properties.clone(), ..stage };
            let step = Step::new(number, author, Cause::Import, clipped(&summaries.next().unwrap_or_default()));
            let stacks = (number == 1).then(Stacks::default);
            records.push(Record::of_step(Step { stacks, ..step }, events_between(&before, &after)));
            before = after;
        }
        if let Some(last) = records.last_mut() {
            last.marks.push(Mark::Saved { delta: Vec::new() });
            last.marks.extend(self.source.map(|(schema, reading)| Mark::read(&before, &schema, Arc::new(reading))));
            last.marks.extend(self.file.map(|file| Mark::Linked { file: Some(FileLink { title, ..file }) }));
        }
        records
    }
}
