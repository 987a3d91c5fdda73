//! The write path: every step of every cause goes through [`Workspace::write`].

use std::sync::Arc;

use crowfoot_formats::diagram_file::MAX_COORDINATE;
use crowfoot_layout::{Picture, Settler};
use crowfoot_log::{Author, Cause, Head, Log, Mark, Record, Stacks, Step};
use crowfoot_schema::{
    ContextId, Diagram, DiagramId, Point, Progress, diff, events_between, map_changes, merge, remember_renames,
};

use crate::workspace::Stored;
use crate::{Refusal, Result, Workspace};

/// Of a summary, an author's name or a step's name. Longer text is cut.
pub const MAX_LABEL_CHARACTERS: usize = 400;

#[derive(Clone, Debug, Default)]
pub struct EditOptions {
    /// Refuses the edit if the diagram is at any other revision.
    pub expected_revision: Option<u64>,
    /// Gives the outcome, and stores nothing.
    pub dry_run: bool,
    /// A second request with this key gets the first one's outcome, even from another owner.
    pub key: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// `None` for a dry run, or if nothing changed.
    pub step: Option<u64>,
    pub summary: String,
    pub before: Diagram,
    pub after: Diagram,
    /// The key had been seen before.
    pub repeated: bool,
}

/// What a decision sees, with the diagram locked.
pub(crate) struct Turn<'a> {
    pub log: &'a Log,
    pub head: Arc<Head>,
    settler: &'a mut Settler,
}

pub(crate) struct Decision {
    pub cause: Cause,
    pub summary: String,
    pub after: Diagram,
    pub stacks: Option<Stacks>,
    pub marks: Vec<Mark>,
    pub marks_on_undo: Vec<Mark>,
}

impl Decision {
    pub fn new(cause: Cause, summary: impl Into<String>, after: Diagram) -> Self {
        Self { cause, summary: summary.into(), after, stacks: None, marks: Vec::new(), marks_on_undo: Vec::new() }
    }
}

impl Turn<'_> {
    /// Remembers former names, and places and routes what the change disturbed.
    pub fn finish(&mut self, mut after: Diagram) -> Result<Diagram> {
        let before = &self.head.diagram;
        let is_far = |at: Point| at.x.unsigned_abs().max(at.y.unsigned_abs()) > MAX_COORDINATE / 2;
        let (old, new) = (&before.sheet.placements, &after.sheet.placements);
        if map_changes(old, new).any(|(_, change)| change.after.is_some_and(|placement| is_far(placement.at))) {
            return Err(Refusal::new(format!("a table cannot be more than {} from the origin", MAX_COORDINATE / 2)));
        }
        remember_renames(&before.schema, &mut after.schema);
        self.settler.settle(before, &mut after, &Progress::default())?;
        Ok(after)
    }

    /// For a decision that only leaves marks.
    pub fn marking(&self, summary: &str, marks: Vec<Mark>) -> Decision {
        Decision { marks, ..Decision::new(Cause::Edit, summary, self.head.diagram.clone()) }
    }
}

impl Workspace {
    /// Makes one step of whatever `change` does to the diagram, under the summary that it returns.
    /// Other writers of this diagram wait for it, so long work belongs in [`Self::commit`].
    pub fn edit(
        &self,
        id: DiagramId,
        author: &Author,
        options: &EditOptions,
        change: impl FnOnce(&mut Diagram) -> Result<String>,
    ) -> Result<Outcome> {
        self.write(id, author, options, |turn| {
            let mut after = turn.head.diagram.clone();
            let summary = change(&mut after)?;
            Ok(Decision::new(Cause::Edit, summary, turn.finish(after)?))
        })
    }

    /// Stores work that was done on `base` with no lock held. Edits made in the meantime win.
    pub fn commit(
        &self,
        id: DiagramId,
        author: &Author,
        options: &EditOptions,
        base: &Diagram,
        result: &Diagram,
        summary: &str,
    ) -> Result<Outcome> {
        self.edit(id, author, options, |diagram| {
            let merged = merge(base, diagram, result);
            if let Some(conflict) = merged.conflicts.first() {
                return Err(Refusal::new(format!("{} was changed in the meantime; try again", conflict.subject)));
            }
            *diagram = merged.diagram;
            Ok(summary.to_owned())
        })
    }

    /// Lends the picture that is kept between edits, brought up to this state of the diagram. Writers wait for `look`.
    pub fn with_picture<T>(
        &self,
        id: DiagramId,
        diagram: &Diagram,
        context: Option<ContextId>,
        look: impl FnOnce(&Picture) -> T,
    ) -> Result<T> {
        Ok(look(self.stored(id)?.writing.lock().picture(diagram, context)))
    }

    /// Returns once an edit that is under way has been stored or refused.
    pub fn wait_for_writer(&self, id: DiagramId) {
        self.stored(id).iter().for_each(|stored| drop(stored.writing.lock()));
    }

    /// Notes in History that an agent queried the database.
    pub fn record_probe(&self, id: DiagramId, author: &Author, summary: &str) -> Result<()> {
        let outcome = self.write(id, author, &EditOptions::default(), |turn| {
            let stacks = Some(turn.head.ledger.stacks.clone());
            Ok(Decision { cause: Cause::Probe, stacks, ..turn.marking(summary, Vec::new()) })
        });
        outcome.map(drop)
    }

    pub(crate) fn write(
        &self,
        id: DiagramId,
        author: &Author,
        options: &EditOptions,
        decide: impl FnOnce(&mut Turn) -> Result<Decision>,
    ) -> Result<Outcome> {
        self.writing(id, |stored, settler| stored.write(settler, author, options, decide))
    }

    /// Runs `work` with the diagram locked, then tells the listeners if it published anything.
    pub(crate) fn writing<T>(&self, id: DiagramId, work: impl FnOnce(&Stored, &mut Settler) -> Result<T>) -> Result<T> {
        self.unload_if_stale(id);
        let stored = self.stored(id)?;
        stored.require_sound()?;
        let mut settler = stored.writing.lock();
        let before = stored.state.load_full();
        let result = work(&stored, &mut settler);
        let has_changed = !Arc::ptr_eq(&before, &stored.state.load());
        drop(settler);
        if has_changed {
            self.announce(id);
        }
        result
    }
}

impl Stored {
    pub fn write(
        &self,
        settler: &mut Settler,
        author: &Author,
        options: &EditOptions,
        decide: impl FnOnce(&mut Turn) -> Result<Decision>,
    ) -> Result<Outcome> {
        if let Some(step) = options.key.as_deref().map(|key| self.log.step_of_key(key)).transpose()?.flatten() {
            let (before, after) = (self.log.diagram_at(step.number - 1)?, self.log.diagram_at(step.number)?);
            return Ok(Outcome { step: Some(step.number), summary: step.summary, before, after, repeated: true });
        }
        let head = self.log.head();
        let revision = head.ledger.revision;
        if let Some(expected) = options.expected_revision.filter(|&expected| expected != revision) {
            return Err(Refusal::new(format!("the diagram is at revision {revision}, not {expected}; read it again")));
        }
        let decision = decide(&mut Turn { log: &self.log, head: head.clone(), settler })?;
        let (summary, before) = (decision.summary.clone(), head.diagram.clone());
        if options.dry_run {
            return Ok(Outcome { step: None, summary, before, after: decision.after, repeated: false });
        }
        let record = record_of(decision, &head, author, options);
        if record != Record::default() {
            self.append(&record)?;
        }
        let (step, after) = (record.step.map(|step| step.number), self.log.head().diagram.clone());
        Ok(Outcome { step, summary, before, after, repeated: false })
    }
}

/// A decision that changes neither the diagram nor the stacks is no step.
fn record_of(decision: Decision, head: &Head, author: &Author, options: &EditOptions) -> Record {
    let Decision { cause, summary, after, stacks, marks, marks_on_undo } = decision;
    let events = events_between(&head.diagram, &after);
    if events.is_empty() && stacks.is_none() {
        return Record::of_marks(marks);
    }
    let author = Author { name: clipped(&author.name), ..author.clone() };
    let step = Step::new(head.ledger.last_step + 1, &author, cause, clipped(&summary));
    Record { marks, marks_on_undo, ..Record::of_step(Step { key: options.key.clone(), stacks, ..step }, events) }
}

pub(crate) fn clipped(text: &str) -> String {
    match text.char_indices().nth(MAX_LABEL_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A change in a few words, for a step that nobody described.
pub(crate) fn in_words(before: &Diagram, after: &Diagram) -> String {
    const NAMED: usize = 3;
    let lines = diff(&before.schema, &after.schema).lines(after.dialect());
    match lines.len() {
        0 => "no change to the schema".to_owned(),
        1..=NAMED => lines.join(", "),
        count => format!("{} and {} more", lines[..NAMED].join(", "), count - NAMED),
    }
}
