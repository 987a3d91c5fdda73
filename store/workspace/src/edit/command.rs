//! The edits that the designer and agents can ask for. The comments are what an agent reads.

use std::fmt;

use crowfoot_schema::{Action, ConstraintId, IndexId, TableId, TypeId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A name (`orders`, `sales.orders`) or an id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Target(pub String);

macro_rules! target_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Target {
            fn from(source: $source) -> Self {
                Self(source.to_string())
            }
        }
    )*};
}
target_from!(&str, TableId, TypeId, ConstraintId, IndexId);

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Without `primary_key`, the table gets the diagram's usual id column; `[]` means no key.
    CreateTable {
        name: String,
        #[serde(default)]
        columns: Vec<NewColumn>,
        primary_key: Option<Vec<String>>,
        description: Option<String>,
    },
    /// A name with a schema also moves the table there.
    RenameTable {
        table: Target,
        to: String,
    },
    DuplicateTable {
        table: Target,
    },
    /// Also drops a view. Relations to it go too; views that use it go only with `cascade`.
    DropTable {
        table: Target,
        #[serde(default)]
        cascade: bool,
    },
    AddColumn {
        table: Target,
        column: NewColumn,
    },
    AlterColumn {
        table: Target,
        column: String,
        set: ColumnChanges,
    },
    /// `position` counts from 0.
    MoveColumn {
        table: Target,
        column: String,
        position: usize,
    },
    /// Relations and indexes on it go too; views that use it go only with `cascade`.
    DropColumn {
        table: Target,
        column: String,
        #[serde(default)]
        cascade: bool,
    },
    /// Describes a table, a view or a column. Empty text removes the description.
    Describe {
        table: Target,
        column: Option<String>,
        text: String,
    },
    /// Replaces the primary key; `[]` removes it.
    SetPrimaryKey {
        table: Target,
        columns: Vec<String>,
    },
    AddUnique {
        table: Target,
        columns: Vec<String>,
        name: Option<String>,
    },
    AddCheck {
        table: Target,
        expression: String,
        name: Option<String>,
    },
    AddIndex {
        table: Target,
        /// Columns or expressions, each of which may end in DESC.
        on: Vec<String>,
        name: Option<String>,
        #[serde(default)]
        unique: bool,
        #[serde(rename = "where")]
        predicate: Option<String>,
    },
    /// Renames a constraint or an index.
    RenameConstraint {
        table: Target,
        constraint: Target,
        to: String,
    },
    /// Drops a key, a check, a relation or an index.
    DropConstraint {
        table: Target,
        constraint: Target,
    },
    /// Makes `child` refer to `parent`, adding the columns, index or link table that this needs.
    Relate(NewRelation),
    AlterRelation {
        table: Target,
        constraint: Target,
        on_delete: Option<OnChange>,
        on_update: Option<OnChange>,
        #[serde(rename = "virtual")]
        is_virtual: Option<bool>,
    },
    /// Adds a virtual relation wherever a column's name and type point to another table's key.
    InferRelations {},
    /// Creates a PostgreSQL enum, or gives an existing one exactly these values in this order.
    SetEnum {
        name: Target,
        values: Vec<String>,
    },
    RenameEnumValue {
        name: Target,
        from: String,
        to: String,
    },
    RenameType {
        name: Target,
        to: String,
    },
    DropType {
        name: Target,
    },
    /// Creates a context view (a named sub-diagram), or changes the one of that name.
    SetContextView {
        name: String,
        tables: Option<Vec<Target>>,
        description: Option<String>,
        rename_to: Option<String>,
    },
    DropContextView {
        name: String,
    },
    /// Creates a named, coloured box of tables, or changes the one of that name. A table leaves its old one.
    SetGroup {
        name: String,
        tables: Option<Vec<Target>>,
        colour: Option<u8>,
        rename_to: Option<String>,
    },
    /// Removes the box and keeps its tables.
    DropGroup {
        name: String,
    },
    /// DDL in the diagram's dialect, for what the other actions do not cover.
    Sql {
        sql: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: String,
    /// True unless given.
    pub nullable: Option<bool>,
    /// A SQL expression: quote a string.
    pub default: Option<String>,
    #[serde(default)]
    pub auto_increment: bool,
    #[serde(default)]
    pub unique: bool,
    pub description: Option<String>,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ColumnChanges {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub data_type: Option<String>,
    pub nullable: Option<bool>,
    /// A SQL expression; empty removes the default.
    pub default: Option<String>,
    pub auto_increment: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRelation {
    pub child: Target,
    pub parent: Target,
    #[serde(default)]
    pub kind: Cardinality,
    /// The child's columns, created if missing. Left out, they are named after the parent.
    #[serde(default)]
    pub columns: Vec<String>,
    /// The parent's primary key unless given.
    #[serde(default)]
    pub parent_columns: Vec<String>,
    /// Makes the child's columns NOT NULL.
    #[serde(default)]
    pub required: bool,
    pub on_delete: Option<OnChange>,
    pub on_update: Option<OnChange>,
    /// The constraint's name or, for many_to_many, the link table's.
    pub name: Option<String>,
    /// Drawn dashed, and never in DDL.
    #[serde(default, rename = "virtual")]
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cardinality {
    #[default]
    OneToMany,
    OneToOne,
    ManyToMany,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OnChange(pub Action);

impl JsonSchema for OnChange {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "OnChange".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "enum": Action::ALL})
    }
}
