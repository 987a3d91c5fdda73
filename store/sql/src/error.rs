//! Why a statement was refused.

/// The engine would refuse the statement, or Crowfoot cannot tell what it does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    NotUnderstood,
    UndefinedSchema,
    /// A table, view, index or sequence.
    UndefinedTable,
    UndefinedColumn,
    UndefinedFunction,
    UndefinedObject,
    DuplicateSchema,
    /// A table, view, index or sequence.
    DuplicateTable,
    DuplicateColumn,
    DuplicateFunction,
    DuplicateObject,
    /// Something depends on the object, and there was no `CASCADE`.
    HasDependents,
    /// A view, trigger or generated column stands in the way of a change of type.
    NotSupported,
    InvalidForeignKey,
    InvalidDefinition,
    InvalidPartition,
    TypeMismatch,
    WrongObjectType,
}

/// Each kind with PostgreSQL's code and name for it.
const CONDITIONS: [(ErrorKind, &str, &str); 18] = [
    (ErrorKind::NotUnderstood, "42601", "syntax_error"),
    (ErrorKind::UndefinedSchema, "3F000", "invalid_schema_name"),
    (ErrorKind::UndefinedTable, "42P01", "undefined_table"),
    (ErrorKind::UndefinedColumn, "42703", "undefined_column"),
    (ErrorKind::UndefinedFunction, "42883", "undefined_function"),
    (ErrorKind::UndefinedObject, "42704", "undefined_object"),
    (ErrorKind::DuplicateSchema, "42P06", "duplicate_schema"),
    (ErrorKind::DuplicateTable, "42P07", "duplicate_table"),
    (ErrorKind::DuplicateColumn, "42701", "duplicate_column"),
    (ErrorKind::DuplicateFunction, "42723", "duplicate_function"),
    (ErrorKind::DuplicateObject, "42710", "duplicate_object"),
    (ErrorKind::HasDependents, "2BP01", "dependent_objects_still_exist"),
    (ErrorKind::NotSupported, "0A000", "feature_not_supported"),
    (ErrorKind::InvalidForeignKey, "42830", "invalid_foreign_key"),
    (ErrorKind::InvalidDefinition, "42P16", "invalid_table_definition"),
    (ErrorKind::InvalidPartition, "42P17", "invalid_object_definition"),
    (ErrorKind::TypeMismatch, "42804", "datatype_mismatch"),
    (ErrorKind::WrongObjectType, "42809", "wrong_object_type"),
];

impl ErrorKind {
    /// PostgreSQL's code for it.
    pub fn sqlstate(self) -> &'static str {
        CONDITIONS.iter().find(|(kind, ..)| *kind == self).map_or("", |(_, code, _)| code)
    }

    /// By PostgreSQL's code or name for it.
    pub(crate) fn from_condition(condition: &str) -> Option<Self> {
        CONDITIONS.iter().find(|(_, code, name)| [*code, *name].contains(&condition)).map(|&(kind, ..)| kind)
    }

    pub(crate) fn is_undefined(self) -> bool {
        use ErrorKind::*;
        matches!(self, UndefinedSchema | UndefinedTable | UndefinedColumn | UndefinedFunction | UndefinedObject)
    }

    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { kind: self, message: message.into() }
    }
}
