//! The schema model, its ids, the events that change it, and the difference between two schemas.
//! Knows nothing of I/O or SQL syntax.
//!
//! Every value here is immutable in spirit: a clone shares structure with its original, so an edit
//! is "clone, change, then ask [`events_between`] what happened", and costs what it changes.

mod align;
mod column;
mod constraint;
mod data_type;
mod diagram;
mod diff;
mod event;
mod id;
mod index;
mod integrity;
mod merge;
mod name;
mod narrow;
mod object;
mod objects;
mod part;
mod progress;
mod schema;
mod table;
mod words;

pub use align::{Aligned, Rename, UnknownRename, align, remember_renames};
pub use column::*;
pub use constraint::*;
pub use data_type::{DataType, TypeFamily};
pub use diagram::*;
pub use diff::{Diff, TableDiff, diff};
pub use event::{Change, DamagedLog, Event, ListEvent, SheetEvent, apply, events_between, map_changes};
pub use id::*;
pub use index::*;
pub use integrity::{Fault, FaultKind, faults};
pub use merge::{Conflict, Merged, merge, merge_by_name, take_theirs};
pub use name::{Dialect, Name, QualifiedName, counted, suggestion};
pub use object::*;
pub use objects::{Identified, Object, Objects};
pub use part::Part;
pub use progress::{Cancelled, Progress};
pub use schema::{Estimate, Estimates, Schema};
pub use table::*;
pub use words::{DiffEntry, Fate};

/// Keeps stored JSON short: a field at its default is left out, and read back as that default.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
