//! Statements about views, types, sequences, functions, triggers and attachments.

use crowfoot_schema::{
    AttachmentKind, Column, DataType, FunctionKind, Name, Options, QualifiedName, SequenceOptions, Volatility,
};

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
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateTrigger {
    pub name: Name,
    pub table: QualifiedName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub definition: String,
    pub function: Option<QualifiedName>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateAttachment {
    pub kind: AttachmentKind,
    pub name: QualifiedName,
    pub table: Option<QualifiedName>,
    pub or_replace: bool,
    pub definition: String,
}

impl SequenceSetting {
    /// Ownership is not an option, and is left out.
    pub(crate) fn apply_to(&self, options: &mut SequenceOptions) {
        match self {
            Self::DataType(data_type) => options.data_type = Some(data_type.clone()),
            Self::Start(start) => options.start = Some(*start),
            Self::Increment(increment) => options.increment = Some(*increment),
            Self::Min(min) => options.min = *min,
            Self::Max(max) => options.max = *max,
            Self::Cache(cache) => options.cache = Some(*cache),
            Self::Cycle(cycle) => options.cycle = *cycle,
            Self::OwnedBy(_) => {}
        }
    }
}
