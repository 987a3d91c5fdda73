//! What readers see of one diagram.

use std::path::PathBuf;
use std::sync::Arc;

use crowfoot_log::{Head, Skipped};
use crowfoot_schema::{Conflict, Diagram, DiagramId, Estimates, Schema};

/// Never changes: each step publishes a new one.
#[derive(Clone, Debug)]
pub struct State {
    pub id: DiagramId,
    /// The last step that changed the diagram.
    pub revision: u64,
    pub last_step: u64,
    pub diagram: Diagram,
    /// The last save or, if there was none, the import.
    pub saved: Diagram,
    pub saved_step: u64,
    /// The database as last read, with the diagram's ids.
    pub database: Option<Schema>,
    pub unsaved: bool,
    /// The summaries of what undo and redo would act on.
    pub undo: Option<String>,
    pub redo: Option<String>,
    pub file: Option<PathBuf>,
    /// Why the file, as it now is on disk, cannot be used.
    pub file_problem: Option<String>,
    /// From Refresh or a change to the file. The person's side is in place until they settle it.
    pub conflicts: Vec<Conflict>,
    pub(crate) head: Arc<Head>,
}

impl State {
    pub(crate) fn new(id: DiagramId, head: Arc<Head>, file_problem: Option<String>) -> Self {
        let ledger = &head.ledger;
        let has_database = head.diagram.properties.origin.as_ref().is_some_and(|origin| origin.is_database);
        let of_file = ledger.file.iter().flat_map(|file| &file.conflicts);
        Self {
            id,
            revision: ledger.revision,
            last_step: ledger.last_step,
            diagram: head.diagram.clone(),
            saved: head.saved.clone(),
            saved_step: ledger.saved_step,
            database: head.source.clone().filter(|_| has_database),
            unsaved: head.diagram != head.saved,
            undo: ledger.stacks.undo.as_ref().map(|span| span.summary.clone()),
            redo: ledger.stacks.redo.as_ref().map(|span| span.summary.clone()),
            file: ledger.file.as_ref().map(|file| file.path.clone()),
            file_problem,
            conflicts: of_file.chain(&ledger.reading.conflicts).cloned().collect(),
            head,
        }
    }

    pub fn name(&self) -> &str {
        &self.diagram.properties.name
    }

    /// What pending changes are measured from: the database as last read, or else the last save.
    pub fn baseline(&self) -> &Schema {
        self.database.as_ref().unwrap_or(&self.saved.schema)
    }

    /// The database's row and size estimates, as last read.
    pub fn estimates(&self) -> &Estimates {
        &self.head.ledger.reading.estimates
    }

    /// What the last read of the source left out.
    pub fn skipped(&self) -> &[Skipped] {
        &self.head.ledger.reading.skipped
    }
}
