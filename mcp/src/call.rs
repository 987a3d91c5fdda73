//! One call of a tool: who makes it, and the diagrams that they may see.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crowfoot_schema::{Diagram, Progress, counted, suggestion};
use crowfoot_workspace::{Author, Listing, State, Workspace};
use serde_json::Value;

use crate::service::Service;
use crate::wire::{Caller, Result, ToolCall, refuse};
use crate::{Settings, Shown, Window, secret};

pub struct Call<'a> {
    pub service: &'a Service,
    pub workspace: &'a Workspace,
    pub window: Option<&'a dyn Window>,
    pub progress: &'a Progress,
    /// The same when a change of owner has this call sent again.
    pub key: &'a str,
    pub caller: Caller,
    pub settings: Settings,
    /// The same for the same tool and arguments from an agent of the same name.
    pub fingerprint: String,
    pub approved: RefCell<Vec<String>>,
    pub can_start_window: bool,
    /// The revision of the first page, when a later one is asked for.
    pinned: Option<u64>,
    revision_read: Cell<u64>,
}

/// A diagram as a reader sees it: now, or when its first page was read.
pub struct Reading {
    pub state: Arc<State>,
    pub diagram: Diagram,
    pub revision: u64,
}

impl<'a> Call<'a> {
    pub fn new(
        service: &'a Service,
        origin: &'a crowfoot_owner::Call,
        request: ToolCall,
        arguments: &Value,
        settings: Settings,
        pinned: Option<u64>,
    ) -> Self {
        Self {
            service,
            workspace: &service.workspace,
            window: service.window.as_deref(),
            progress: &origin.progress,
            key: &origin.key,
            fingerprint: secret::digest(&format!("{}\n{}\n{arguments}", request.caller.name, request.tool)),
            caller: request.caller,
            settings,
            approved: RefCell::new(request.approved),
            can_start_window: request.can_start_window,
            pinned,
            revision_read: Cell::new(0),
        }
    }

    pub fn author(&self) -> Author {
        Author::agent(&self.caller.name, self.caller.identity.as_deref())
    }

    pub fn visible(&self, mut listings: Vec<Listing>) -> Vec<Listing> {
        listings.retain(|listing| self.settings.shows(listing.file.as_deref()));
        listings
    }

    /// A diagram outside the permitted workspaces is refused as one that does not exist.
    pub fn state(&self, name_or_id: &str) -> Result<Arc<State>> {
        let missing = |hint: &str| refuse(format!("there is no diagram named {name_or_id}{hint}"));
        if self.settings.workspaces.is_some() {
            let visible = self.visible(self.workspace.list()?);
            let is_meant = |listing: &Listing| {
                listing.name.to_lowercase() == name_or_id.to_lowercase()
                    || listing.id.is_some_and(|id| id.to_string() == name_or_id)
            };
            if !visible.iter().any(is_meant) {
                let hint = suggestion(name_or_id, visible.iter().map(|listing| &listing.name));
                return missing(&format!(" in the workspaces that the person lets agents see{hint}"));
            }
        }
        let id = match self.workspace.find(name_or_id) {
            Ok(id) => id,
            Err(refusal) => return refuse(format!("{refusal} (list_diagrams names them all)")),
        };
        let state = self.workspace.state(id)?;
        if self.settings.shows(state.file.as_deref()) { Ok(state) } else { missing("") }
    }

    pub fn read(&self, name_or_id: &str) -> Result<Reading> {
        let state = self.state(name_or_id)?;
        let revision = self.pinned.unwrap_or(state.revision);
        let diagram = match revision == state.revision {
            true => state.diagram.clone(),
            false => self.workspace.diagram_at(state.id, revision)?,
        };
        self.revision_read.set(revision);
        Ok(Reading { state, diagram, revision })
    }

    pub fn revision_read(&self) -> u64 {
        self.revision_read.get()
    }

    /// Gives whether there is a window to show it in.
    pub fn show(&self, state: &State, shown: impl FnOnce() -> Shown) -> bool {
        if let (Some(window), None) = (self.window, self.pinned) {
            window.show(state.id, &self.caller.name, shown());
        }
        self.window.is_some()
    }
}

impl Reading {
    /// The first line of an answer.
    pub fn heading(&self) -> String {
        let (name, schema) = (&self.diagram.properties.name, &self.diagram.schema);
        format!("{name}: {}, {}, revision {}", schema.dialect, counted(schema.tables.len(), "table"), self.revision)
    }
}
