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
    TypeMismatch,
    WrongObjectType,
}

impl ErrorKind {
    /// PostgreSQL's code for it.
    pub fn sqlstate(self) -> &'static str {
        match self {
            Self::NotUnderstood => "42601",
            Self::UndefinedSchema => "3F000",
            Self::UndefinedTable => "42P01",
            Self::UndefinedColumn => "42703",
            Self::UndefinedFunction => "42883",
            Self::UndefinedObject => "42704",
            Self::DuplicateSchema => "42P06",
            Self::DuplicateTable => "42P07",
            Self::DuplicateColumn => "42701",
            Self::DuplicateFunction => "42723",
            Self::DuplicateObject => "42710",
            Self::HasDependents => "2BP01",
            Self::NotSupported => "0A000",
            Self::InvalidForeignKey => "42830",
            Self::InvalidDefinition => "42P16",
            Self::TypeMismatch => "42804",
            Self::WrongObjectType => "42809",
        }
    }

    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { kind: self, message: message.into() }
    }
}
