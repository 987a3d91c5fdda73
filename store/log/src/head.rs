//! The projection of every record so far: the diagram, its baselines and the bookkeeping.

use std::sync::Arc;

use crowfoot_schema::{DamagedLog, Diagram, Event, Schema, apply, events_between};
use imbl::OrdMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::journal::Position;
use crate::{FileLink, Mark, Reading, Record, Stacks};

/// Cheap to clone; the three schemas share what they have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    pub diagram: Diagram,
    /// The last save, or the import.
    pub saved: Diagram,
    /// The file, folder or database that the diagram came from, as last read.
    pub source: Option<Schema>,
    pub ledger: Ledger,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    pub(crate) position: Position,
    pub last_step: u64,
    /// The last step that changed the diagram.
    pub revision: u64,
    pub changed: Option<Timestamp>,
    /// The last step at which everything was saved.
    pub saved_step: u64,
    pub stacks: Stacks,
    pub file: Option<FileLink>,
    pub reading: Arc<Reading>,
    pub step_names: OrdMap<u64, String>,
}

impl Ledger {
    pub fn journal_length(&self) -> u64 {
        self.position.end
    }
}

impl Head {
    pub(crate) fn apply(&mut self, record: &Record, position: Position) -> Result<(), DamagedLog> {
        record.events.iter().try_for_each(|event| apply(&mut self.diagram, event))?;
        self.ledger.position = position;
        if let Some(step) = &record.step {
            self.ledger.last_step = step.number;
            self.ledger.stacks = step.stacks_after();
            if !record.events.is_empty() {
                (self.ledger.revision, self.ledger.changed) = (step.number, Some(step.time));
            }
        }
        record.marks.iter().try_for_each(|mark| self.apply_mark(mark))
    }

    fn apply_mark(&mut self, mark: &Mark) -> Result<(), DamagedLog> {
        let ledger = &mut self.ledger;
        match mark {
            Mark::Saved { delta } => {
                self.saved = changed(&self.diagram, delta)?;
                if delta.is_empty() {
                    ledger.saved_step = ledger.last_step;
                }
            }
            Mark::Linked { file } => ledger.file = file.clone(),
            Mark::Read { reading, delta } => {
                (self.source, ledger.reading) = (Some(changed(&self.diagram, delta)?.schema), reading.clone());
            }
            Mark::Unread => (self.source, ledger.reading) = (None, Arc::default()),
            Mark::Settled { conflicts } => {
                let of_file = ledger.file.iter_mut().map(|file| &mut file.conflicts);
                for open in of_file.chain([&mut Arc::make_mut(&mut ledger.reading).conflicts]) {
                    open.retain(|conflict| !conflicts.contains(conflict));
                }
            }
            Mark::Named { step, name: Some(name) } => drop(ledger.step_names.insert(*step, name.clone())),
            Mark::Named { step, name: None } => drop(ledger.step_names.remove(step)),
        }
        Ok(())
    }

    /// The mark that makes the source's baseline what it is now, on the diagram as it is now.
    pub fn source_mark(&self) -> Mark {
        match &self.source {
            Some(source) => Mark::read(&self.diagram, source, self.ledger.reading.clone()),
            None => Mark::Unread,
        }
    }
}

impl Mark {
    pub fn saved(diagram: &Diagram, saved: &Diagram) -> Self {
        Self::Saved { delta: events_between(diagram, saved) }
    }

    pub fn read(diagram: &Diagram, source: &Schema, reading: Arc<Reading>) -> Self {
        Self::Read { reading, delta: schema_delta(diagram, source) }
    }
}

pub(crate) fn schema_delta(diagram: &Diagram, schema: &Schema) -> Vec<Event> {
    events_between(diagram, &Diagram { schema: schema.clone(), ..diagram.clone() })
}

pub(crate) fn changed(diagram: &Diagram, events: &[Event]) -> Result<Diagram, DamagedLog> {
    let mut changed = diagram.clone();
    events.iter().try_for_each(|event| apply(&mut changed, event))?;
    Ok(changed)
}
