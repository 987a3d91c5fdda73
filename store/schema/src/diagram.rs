//! A diagram: a schema, and how it is drawn. Geometry is in whole canvas units, with y downwards.

use std::collections::BTreeSet;
use std::sync::Arc;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{ColumnId, ConstraintId, ContextId, Dialect, GroupId, Name, NoteId, Schema, TableId, is_default};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagram {
    pub properties: Properties,
    pub schema: Schema,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sheet: Sheet,
    #[serde(default, skip_serializing_if = "is_default")]
    pub contexts: OrdMap<ContextId, ContextView>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Properties {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lint_ignores: BTreeSet<LintIgnore>,
}

/// What Refresh reads again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// A path, or a database URL that holds no password.
    pub location: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_database: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub production: bool,
    /// Prints the password. It runs only after the person approved it on this machine.
    #[serde(default, skip_serializing_if = "is_default")]
    pub password_command: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub include: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exclude: Vec<String>,
    /// Which connection of a laranex-schema document was read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub connection: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LintIgnore {
    pub rule: Name,
    /// `None` silences the rule everywhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub table: Option<TableId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub column: Option<ColumnId>,
}

/// One arrangement of cards: the diagram's own, or a context view's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    /// A partition has none: it folds into its parent's card.
    #[serde(default, skip_serializing_if = "is_default")]
    pub placements: OrdMap<TableId, Placement>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub routes: OrdMap<ConstraintId, Arc<Route>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub groups: OrdMap<GroupId, Arc<Group>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: OrdMap<NoteId, Arc<Note>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[i32; 2]", into = "[i32; 2]")]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }
}

impl From<[i32; 2]> for Point {
    fn from([x, y]: [i32; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Point> for [i32; 2] {
    fn from(point: Point) -> Self {
        [point.x, point.y]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Placement {
    /// The card's top-left corner.
    pub at: Point,
    /// Arranging leaves it where it is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pinned: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// The corners that the router chose, from the child's row to the parent's, both ends included.
    pub points: Vec<Point>,
    /// Waypoints that a person chose, in the same order. The router passes through them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pinned: Vec<Point>,
}

/// A legend: a named, coloured box around its tables. A table is in at most one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    /// An index into the theme's palette, so that it suits both light and dark.
    pub colour: u8,
    pub tables: BTreeSet<TableId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    pub at: Point,
    pub size: Point,
    #[serde(default, skip_serializing_if = "is_default")]
    pub colour: u8,
}

/// A named part of the diagram with an arrangement of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContextView {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    pub tables: BTreeSet<TableId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sheet: Sheet,
}

impl ContextView {
    /// The view without its arrangement.
    pub fn head(&self) -> Self {
        Self { sheet: Sheet::default(), ..self.clone() }
    }
}

impl Diagram {
    /// A diagram on which nothing is placed yet.
    pub fn new(name: &str, schema: Schema) -> Self {
        Self { properties: Properties { name: name.to_owned(), ..Properties::default() }, schema, ..Self::default() }
    }

    pub fn dialect(&self) -> Dialect {
        self.schema.dialect
    }

    /// A context view's sheet, or the diagram's own for `None`.
    pub fn sheet_of(&self, context: Option<ContextId>) -> Option<&Sheet> {
        match context {
            Some(id) => self.contexts.get(&id).map(|view| &view.sheet),
            None => Some(&self.sheet),
        }
    }

    pub fn sheet_of_mut(&mut self, context: Option<ContextId>) -> Option<&mut Sheet> {
        match context {
            Some(id) => self.contexts.get_mut(&id).map(|view| &mut view.sheet),
            None => Some(&mut self.sheet),
        }
    }
}
