//! The one statement type to which every dialect lowers.
//!
//! Objects are named, not identified. A name is already unquoted and case-folded; where its `schema`
//! is `None` the interpreter looks along the search path. Expressions and queries are SQL text.

mod data;
mod object;
mod table;

use crowfoot_schema::{Name, Options, QualifiedName};
pub use data::*;
pub use object::*;
pub use table::*;

use crate::ErrorKind;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    CreateNamespace {
        name: Name,
        if_not_exists: bool,
    },
    CreateExtension {
        name: QualifiedName,
        if_not_exists: bool,
    },
    CreateTable(Box<CreateTable>),
    /// Also `ALTER VIEW`, for the actions that a view allows.
    AlterTable(AlterTable),
    CreateIndex(Box<CreateIndex>),
    AlterIndex {
        name: QualifiedName,
        if_exists: bool,
        action: IndexAction,
    },
    CreateView(Box<CreateView>),
    CreateType {
        name: QualifiedName,
        definition: TypeDefinition,
    },
    /// Also `ALTER DOMAIN`.
    AlterType {
        name: QualifiedName,
        action: TypeAction,
    },
    CreateSequence {
        name: QualifiedName,
        if_not_exists: bool,
        settings: Vec<SequenceSetting>,
    },
    AlterSequence {
        name: QualifiedName,
        if_exists: bool,
        settings: Vec<SequenceSetting>,
    },
    CreateFunction(Box<CreateFunction>),
    CreateTrigger(Box<CreateTrigger>),
    CreateAttachment(Box<CreateAttachment>),
    /// `ALTER POLICY` or `ALTER FUNCTION`, whose clauses replace those of the object's definition.
    Amend {
        object: ObjectName,
        clauses: Vec<String>,
    },
    Drop(DropObjects),
    /// Where `to` has a schema, the object also moves there.
    Rename {
        object: ObjectName,
        to: QualifiedName,
        if_exists: bool,
    },
    SetSchema {
        object: ObjectName,
        schema: Name,
        if_exists: bool,
    },
    Comment {
        object: ObjectName,
        text: Option<String>,
    },
    Transaction(Transaction),
    /// `SET`, `RESET` (no values) or `PRAGMA`. The name is in lower case and the values are unquoted.
    Set {
        name: Name,
        values: Vec<String>,
        local: bool,
    },
    /// `USE database`.
    Use(Name),
    Lock {
        tables: Vec<QualifiedName>,
        mode: LockMode,
    },
    Maintain(Maintenance),
    Truncate {
        tables: Vec<QualifiedName>,
        cascade: bool,
    },
    ChangeRows(Box<ChangeRows>),
    /// A query or a procedure call, run for what its functions do.
    Run(String),
    /// An error that a block raises itself where this condition holds. `None` if that cannot be told.
    Raise(Option<String>),
    /// Several statements that stand or fall together: a `DO` block, or one statement that does
    /// several things. A refusal of a kind in `tolerates` undoes the block and is not an error.
    Block {
        body: Vec<Statement>,
        tolerates: Tolerance,
    },
    /// Where the schema does not settle the condition, `then` is applied if it can be.
    If {
        condition: Condition,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// Keeps the answers to some conditions, as they are now, for [`Condition::Noted`].
    Note(Vec<(Name, Condition)>),
    /// Leaves the schema as it is. The words say what it was, in capitals: `SELECT`, `CREATE ROLE`.
    Skipped(Name),
    /// It may shape the schema or change rows, and Crowfoot cannot tell how.
    NotUnderstood {
        cause: String,
    },
}

/// An existing object.
#[derive(Clone, Debug, PartialEq)]
pub enum ObjectName {
    Namespace(Name),
    Extension(Name),
    Table(QualifiedName),
    /// Plain or materialized.
    View(QualifiedName),
    /// The table is given where the engine names indexes per table.
    Index {
        name: QualifiedName,
        table: Option<QualifiedName>,
    },
    Sequence(QualifiedName),
    /// Also a domain.
    Type(QualifiedName),
    /// Without arguments, the only function of that name.
    Function {
        name: QualifiedName,
        arguments: Option<Vec<crowfoot_schema::DataType>>,
    },
    /// The table is given where the engine names triggers per table.
    Trigger {
        name: QualifiedName,
        table: Option<QualifiedName>,
    },
    Column {
        table: QualifiedName,
        name: Name,
    },
    /// The table's own name is empty where only its schema is known, as in SQL Server's `sp_rename`.
    Constraint {
        table: QualifiedName,
        name: Name,
    },
    Attachment {
        kind: crowfoot_schema::AttachmentKind,
        name: Name,
        table: Option<QualifiedName>,
    },
}

/// Columns and constraints are dropped by a [`TableAction`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DropObjects {
    pub objects: Vec<ObjectName>,
    pub if_exists: bool,
    pub cascade: bool,
    pub concurrently: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum IndexAction {
    AttachPartition(QualifiedName),
    SetOptions(Options),
    ResetOptions(Vec<Name>),
    SetTablespace(Name),
}

/// The refusals that a block's exception handlers swallow.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Tolerance {
    #[default]
    Nothing,
    Kinds(Vec<ErrorKind>),
    Everything,
}

/// A question about the schema that guards some statements.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Exists(ObjectName),
    /// Whether one of the engine's catalogs has a row with all these values.
    Catalog(CatalogQuery),
    Noted(Name),
    /// It asks about something else, such as rows or the server.
    Unknown,
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// Each field that is `None` matches anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CatalogQuery {
    pub catalog: Catalog,
    pub schema: Option<Name>,
    /// The table, or for a label the enum type.
    pub owner: Option<QualifiedName>,
    pub name: Option<Name>,
    /// Facts of a column, a constraint or a trigger.
    pub facts: Vec<Fact>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Catalog {
    /// Tables, views, indexes and sequences.
    #[default]
    Relations,
    Tables,
    Views,
    Indexes,
    Sequences,
    Columns,
    Constraints,
    Types,
    Labels,
    Namespaces,
    Extensions,
    Functions,
    Triggers,
    Policies,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// A column's type without its arguments, or the bare name of its user type.
    Type(String),
    Nullable(bool),
    /// As [`crowfoot_schema::ConstraintKind::noun`] gives it.
    ConstraintKind(&'static str),
    /// Whether a trigger's state is or is not this one, as [`TableAction::SetTriggerState`] names it.
    TriggerState(Option<&'static str>, bool),
}

/// The setting that puts a schema first on the search path while `CREATE SCHEMA` makes its elements.
pub(crate) const CREATING_SCHEMA: &str = "creating schema";

impl Statement {
    /// What kind of statement it is, if it is of a kind that leaves the schema alone.
    pub fn skipped_as(&self) -> Option<&str> {
        Some(match self {
            Self::Skipped(kind) => kind,
            Self::Transaction(_) => "transaction control",
            Self::Set { .. } => "SET",
            Self::Note(_) => "condition",
            Self::Use(_) => "USE",
            Self::Lock { .. } => "LOCK",
            Self::Maintain(_) => "maintenance",
            Self::Truncate { .. } | Self::ChangeRows(_) => "data",
            Self::Run(_) => "SELECT",
            Self::Raise(_) => "RAISE",
            _ => return None,
        })
    }

    pub fn alter_table(table: QualifiedName, actions: impl IntoIterator<Item = TableAction>) -> Self {
        Self::AlterTable(AlterTable { table, actions: actions.into_iter().collect(), ..AlterTable::default() })
    }

    pub fn drop(object: ObjectName, cascade: bool) -> Self {
        Self::Drop(DropObjects { objects: vec![object], cascade, ..DropObjects::default() })
    }

    pub fn rename(object: ObjectName, to: &str) -> Self {
        Self::Rename { object, to: QualifiedName::new(None, to), if_exists: false }
    }

    /// The statements as one, all or nothing.
    pub fn block(mut body: Vec<Statement>) -> Self {
        match body.pop() {
            Some(only) if body.is_empty() => only,
            last => Self::Block { body: body.into_iter().chain(last).collect(), tolerates: Tolerance::Nothing },
        }
    }

    pub fn not_understood(cause: impl Into<String>) -> Self {
        Self::NotUnderstood { cause: cause.into() }
    }
}
