//! Statements about views, types, sequences, functions, triggers and attachments.

use crowfoot_schema::{AttachmentKind, Column, DataType, FunctionKind, Name, Options, QualifiedName, Volatility};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateView {
    pub name: QualifiedName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub temporary: bool,
    pub materialized: bool,
    pub column_names: Vec<Name>,
    /// What follows `AS`. The interpreter finds the columns and dependencies in it.
    pub query: String,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeDefinition {
    Enum(Vec<Name>),
    /// A check with an empty name gets the engine's default one.
    Domain(crowfoot_schema::Domain),
    Composite(Vec<Column>),
    /// What follows the name.
    Other(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeAction {
    AddLabel { label: Name, if_not_exists: bool, place: Option<LabelPlace> },
    RenameLabel { from: Name, to: Name },
    SetDefault(Option<String>),
    SetNotNull(bool),
    AddCheck { name: Option<Name>, expression: String, not_valid: bool },
    DropCheck { name: Name, if_exists: bool },
    RenameCheck { from: Name, to: Name },
    ValidateCheck(Name),
    AddAttribute(Box<Column>),
    DropAttribute { name: Name, if_exists: bool },
    RenameAttribute { from: Name, to: Name },
    SetAttributeType { name: Name, data_type: DataType },
}

#[derive(Clone, Debug, PartialEq)]
pub enum LabelPlace {
    Before(Name),
    After(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SequenceSetting {
    DataType(DataType),
    Start(i64),
    Increment(i64),
    Min(Option<i64>),
    Max(Option<i64>),
    Cache(i64),
    Cycle(bool),
    /// A table and its column.
    OwnedBy(Option<(QualifiedName, Name)>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateFunction {
    pub name: QualifiedName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub kind: FunctionKind,
    pub arguments: Vec<DataType>,
    pub returns: Option<String>,
    pub language: Option<Name>,
    pub volatility: Volatility,
    pub definition: String,
    /// The other types in its signature: of output arguments and of the result.
    pub result_types: Vec<DataType>,
    /// The queries of a body that the engine parses at once (`BEGIN ATOMIC`), and so tracks.
    pub tracked_queries: Vec<String>,
    /// The functions that an aggregate is made of.
    pub calls: Vec<QualifiedName>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateTrigger {
    pub name: Name,
    pub table: QualifiedName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub definition: String,
    pub function: Option<QualifiedName>,
    /// The list after `UPDATE OF`.
    pub columns: Vec<Name>,
    /// The expression after `WHEN`.
    pub condition: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateAttachment {
    pub kind: AttachmentKind,
    pub name: QualifiedName,
    pub table: Option<QualifiedName>,
    pub or_replace: bool,
    pub definition: String,
    /// Expressions over the table's columns, such as a policy's `USING`, whose dependencies are tracked.
    pub expressions: Vec<String>,
}
