//! Typed events with before and after values. They are what the log stores.

mod apply;
mod between;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use apply::{DamagedLog, apply};
pub use between::{events_between, map_changes};

use crate::*;

/// One thing's value before and after. `None` means that it did not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound(deserialize = "T: Deserialize<'de>"))]
pub struct Change<T> {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<T>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<T>,
}

impl<T> Change<T> {
    /// The value after or, if it was dropped, before.
    pub fn latest(&self) -> Option<&T> {
        self.after.as_ref().or(self.before.as_ref())
    }

    /// Both values, if it was neither created nor dropped.
    pub fn both(&self) -> Option<(&T, &T)> {
        self.before.as_ref().zip(self.after.as_ref())
    }

    fn reversed(self) -> Self {
        Self { before: self.after, after: self.before }
    }
}

/// A change to one of a table's ordered lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListEvent<T, Id> {
    Added { at: usize, item: Box<T> },
    Removed { at: usize, item: Box<T> },
    Changed { before: Box<T>, after: Box<T> },
    Reordered { before: Vec<Id>, after: Vec<Id> },
}

impl<T, Id> ListEvent<T, Id> {
    fn reversed(self) -> Self {
        match self {
            Self::Added { at, item } => Self::Removed { at, item },
            Self::Removed { at, item } => Self::Added { at, item },
            Self::Changed { before, after } => Self::Changed { before: after, after: before },
            Self::Reordered { before, after } => Self::Reordered { before: after, after: before },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SheetEvent {
    Placement { table: TableId, change: Change<Placement> },
    Route { relation: ConstraintId, change: Change<Arc<Route>> },
    Group { group: GroupId, change: Change<Arc<Group>> },
    Note { note: NoteId, change: Change<Arc<Note>> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Properties {
        before: Box<Properties>,
        after: Box<Properties>,
    },
    Dialect {
        before: Dialect,
        after: Dialect,
    },
    /// A created or dropped table is held whole; a changed one as its [`Table::head`].
    Table(Change<Arc<Table>>),
    Column {
        table: TableId,
        event: ListEvent<Column, ColumnId>,
    },
    Constraint {
        table: TableId,
        event: ListEvent<Constraint, ConstraintId>,
    },
    Index {
        table: TableId,
        event: ListEvent<Index, IndexId>,
    },
    Namespace(Change<Arc<Namespace>>),
    Extension(Change<Arc<Extension>>),
    Type(Change<Arc<UserType>>),
    Sequence(Change<Arc<Sequence>>),
    View(Change<Arc<View>>),
    Function(Change<Arc<Function>>),
    Trigger(Change<Arc<Trigger>>),
    Attachment(Change<Arc<Attachment>>),
    /// A created or dropped view is held whole; a changed one as its [`ContextView::head`].
    Context {
        context: ContextId,
        change: Box<Change<ContextView>>,
    },
    Sheet {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        context: Option<ContextId>,
        event: SheetEvent,
    },
}

impl Event {
    /// The event that takes this one back. A step's events are taken back last to first.
    pub fn reversed(self) -> Self {
        match self {
            Self::Properties { before, after } => Self::Properties { before: after, after: before },
            Self::Dialect { before, after } => Self::Dialect { before: after, after: before },
            Self::Table(change) => Self::Table(change.reversed()),
            Self::Column { table, event } => Self::Column { table, event: event.reversed() },
            Self::Constraint { table, event } => Self::Constraint { table, event: event.reversed() },
            Self::Index { table, event } => Self::Index { table, event: event.reversed() },
            Self::Namespace(change) => Self::Namespace(change.reversed()),
            Self::Extension(change) => Self::Extension(change.reversed()),
            Self::Type(change) => Self::Type(change.reversed()),
            Self::Sequence(change) => Self::Sequence(change.reversed()),
            Self::View(change) => Self::View(change.reversed()),
            Self::Function(change) => Self::Function(change.reversed()),
            Self::Trigger(change) => Self::Trigger(change.reversed()),
            Self::Attachment(change) => Self::Attachment(change.reversed()),
            Self::Context { context, change } => Self::Context { context, change: Box::new(change.reversed()) },
            Self::Sheet { context, event } => Self::Sheet { context, event: event.reversed() },
        }
    }

    /// The table or view that it concerns, if any.
    pub fn table(&self) -> Option<TableId> {
        match self {
            Self::Table(change) => change.latest().map(|table| table.id),
            Self::View(change) => change.latest().map(|view| view.id),
            Self::Trigger(change) => change.latest().map(|trigger| trigger.table),
            Self::Column { table, .. }
            | Self::Constraint { table, .. }
            | Self::Index { table, .. }
            | Self::Sheet { event: SheetEvent::Placement { table, .. }, .. } => Some(*table),
            _ => None,
        }
    }

    /// Whether it changes the schema, and not just how that is drawn or described.
    pub fn changes_schema(&self) -> bool {
        !matches!(self, Self::Properties { .. } | Self::Context { .. } | Self::Sheet { .. })
    }
}

impl SheetEvent {
    fn reversed(self) -> Self {
        match self {
            Self::Placement { table, change } => Self::Placement { table, change: change.reversed() },
            Self::Route { relation, change } => Self::Route { relation, change: change.reversed() },
            Self::Group { group, change } => Self::Group { group, change: change.reversed() },
            Self::Note { note, change } => Self::Note { note, change: change.reversed() },
        }
    }
}
