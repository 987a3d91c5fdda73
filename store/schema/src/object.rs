//! What a schema holds besides tables.

use serde::{Deserialize, Serialize};

use crate::{
    AttachmentId, Column, ColumnId, DataType, ExtensionId, FunctionId, Index, LabelId, Name, NamespaceId, Options,
    QualifiedName, SequenceId, TableId, TriggerId, TypeId, is_default,
};

/// What SQL calls a schema. The dialect's default one is never listed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Namespace {
    pub id: NamespaceId,
    pub name: QualifiedName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extension {
    pub id: ExtensionId,
    /// With the schema that it is installed in.
    pub name: QualifiedName,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserType {
    pub id: TypeId,
    pub name: QualifiedName,
    pub kind: TypeKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_names: Vec<QualifiedName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TypeKind {
    Enum(Vec<Label>),
    Domain(Domain),
    Composite(Vec<Column>),
    /// Any other, such as a range: what follows the name in `CREATE TYPE`.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub id: LabelId,
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_names: Vec<Name>,
}

impl Label {
    pub fn new(name: &str) -> Self {
        Self { id: LabelId::random(), name: name.into(), former_names: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domain {
    pub base: DataType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_null: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub collation: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checks: Vec<DomainCheck>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DomainCheck {
    pub name: Name,
    pub expression: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sequence {
    pub id: SequenceId,
    pub name: QualifiedName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: SequenceOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub owned_by: Option<(TableId, ColumnId)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
}

/// Each is `None` where it has the engine's default, even if the source spelled that out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SequenceOptions {
    #[serde(default, skip_serializing_if = "is_default")]
    pub data_type: Option<DataType>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub increment: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cache: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cycle: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub id: TableId,
    pub name: QualifiedName,
    /// What follows `AS`.
    pub query: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub materialized: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<Column>,
    /// The columns' names were listed after the view's name, so the query alone does not give them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lists_columns: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub indexes: Vec<Index>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub depends_on: Vec<Dependency>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Options,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_names: Vec<QualifiedName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub id: FunctionId,
    pub name: QualifiedName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: FunctionKind,
    /// The input types, which tell overloads apart.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: Vec<DataType>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub returns: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub language: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub volatility: Volatility,
    /// The whole `CREATE` statement, without a closing semicolon or delimiter.
    pub definition: String,
    /// What the engine itself tracks. A body held as a string depends on nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depends_on: Vec<Dependency>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FunctionKind {
    #[default]
    Function,
    Procedure,
    Aggregate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Volatility {
    #[default]
    Volatile,
    Stable,
    Immutable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trigger {
    pub id: TriggerId,
    /// With its table's schema. On PostgreSQL, several tables may each have one of this name.
    pub name: QualifiedName,
    pub table: TableId,
    /// The whole `CREATE` statement, without a closing semicolon or delimiter.
    pub definition: String,
    /// Its function, and the columns that `UPDATE OF` and `WHEN` name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depends_on: Vec<Dependency>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Options,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
}

/// Something that Crowfoot does not design but must not lose, kept as the statement that makes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub id: AttachmentId,
    pub name: QualifiedName,
    pub kind: AttachmentKind,
    /// The table or view that it goes with, if any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub table: Option<TableId>,
    pub definition: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub depends_on: Vec<Dependency>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttachmentKind {
    Policy,
    Grant,
    Owner,
    Rule,
    Other,
}

impl AttachmentKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Grant => "grant",
            Self::Owner => "owner",
            Self::Rule => "rule",
            Self::Other => "object",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dependency {
    /// A table or a view.
    Table(TableId),
    Column(TableId, ColumnId),
    Type(TypeId),
    Sequence(SequenceId),
    Function(FunctionId),
}

impl Dependency {
    /// The table or view depended on, as a whole or through a column.
    pub fn table(self) -> Option<TableId> {
        match self {
            Self::Table(table) | Self::Column(table, _) => Some(table),
            _ => None,
        }
    }
}
