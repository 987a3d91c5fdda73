//! A column. Expressions are SQL text in the schema's dialect.

use serde::{Deserialize, Serialize};

use crate::{ColumnId, DataType, Name, Options, QualifiedName, SequenceOptions, is_default};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub id: ColumnId,
    pub name: Name,
    #[serde(rename = "type")]
    pub data_type: DataType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub nullable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub identity: Option<Box<Identity>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub generated: Option<Box<Generated>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub collation: Option<Name>,
    /// MySQL's `ON UPDATE` expression.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_update: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Options,
    /// It comes from a parent table, and the table does not declare it itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_names: Vec<Name>,
}

/// A column that the engine numbers: `GENERATED AS IDENTITY`, `AUTO_INCREMENT`, `AUTOINCREMENT` or
/// `IDENTITY`. PostgreSQL's `serial` is not one: it is a default and an owned sequence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    #[serde(default, skip_serializing_if = "is_default")]
    pub always: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sequence_name: Option<QualifiedName>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sequence: SequenceOptions,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generated {
    pub expression: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stored: bool,
}

impl Column {
    /// A nullable column with nothing else set.
    pub fn new(name: &str, data_type: DataType) -> Self {
        Self {
            id: ColumnId::random(),
            name: name.into(),
            data_type,
            nullable: true,
            default: None,
            identity: None,
            generated: None,
            collation: None,
            on_update: None,
            options: Options::new(),
            inherited: false,
            comment: None,
            former_names: Vec::new(),
        }
    }

    /// The `serial` type that makes such a column, if it is an integer numbered by a sequence.
    pub fn serial_type(&self) -> Option<&'static str> {
        self.default.as_deref().filter(|default| default.starts_with("nextval("))?;
        match self.data_type.as_str() {
            "smallint" => Some("smallserial"),
            "integer" => Some("serial"),
            "bigint" => Some("bigserial"),
            _ => None,
        }
    }
}
