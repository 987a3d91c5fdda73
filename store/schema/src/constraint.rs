//! Keys, relations and checks.

use serde::{Deserialize, Serialize};

use crate::{ColumnId, ConstraintId, Name, Options, TableId, is_default};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constraint {
    pub id: ConstraintId,
    /// The name that the engine gave it, or `None` where the engine gives none that can be known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Name>,
    pub kind: ConstraintKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deferral: Deferral,
    /// `NOT VALID` or `WITH NOCHECK`: existing rows were not checked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_valid: bool,
    /// The engine copied it from a parent table.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Options,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConstraintKind {
    PrimaryKey(Key),
    Unique(Key),
    ForeignKey(ForeignKey),
    /// A relation that the database does not know: drawn dashed, and never in DDL.
    VirtualRelation(ForeignKey),
    Check(Check),
    /// The text is what follows `EXCLUDE`.
    Exclusion(Check),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub columns: Vec<ColumnId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub included: Vec<ColumnId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub nulls_not_distinct: bool,
    /// The columns that sort in descending order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub descending: Vec<ColumnId>,
    /// MySQL's prefix lengths.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefixes: Vec<(ColumnId, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub expression: String,
    /// The columns that the expression names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<ColumnId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub columns: Vec<ColumnId>,
    pub parent: TableId,
    pub parent_columns: Vec<ColumnId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_delete: Action,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_update: Action,
    /// The list in PostgreSQL's `ON DELETE SET NULL (a, b)`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_delete_columns: Vec<ColumnId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub match_full: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deferral {
    #[default]
    NotDeferrable,
    InitiallyImmediate,
    InitiallyDeferred,
}

impl Constraint {
    pub fn new(name: Option<Name>, kind: ConstraintKind) -> Self {
        Self {
            id: ConstraintId::random(),
            name,
            kind,
            deferral: Deferral::default(),
            not_valid: false,
            inherited: false,
            options: Options::new(),
            comment: None,
        }
    }

    /// The columns of its own table that it constrains.
    pub fn columns(&self) -> &[ColumnId] {
        match &self.kind {
            ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) => &key.columns,
            ConstraintKind::ForeignKey(key) | ConstraintKind::VirtualRelation(key) => &key.columns,
            ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) => &check.columns,
        }
    }

    pub fn key(&self) -> Option<&Key> {
        match &self.kind {
            ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) => Some(key),
            _ => None,
        }
    }

    pub fn relation(&self) -> Option<&ForeignKey> {
        match &self.kind {
            ConstraintKind::ForeignKey(key) | ConstraintKind::VirtualRelation(key) => Some(key),
            _ => None,
        }
    }

    pub fn is_virtual(&self) -> bool {
        matches!(self.kind, ConstraintKind::VirtualRelation(_))
    }
}

impl ConstraintKind {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::PrimaryKey(_) => "primary key",
            Self::Unique(_) => "unique constraint",
            Self::ForeignKey(_) => "foreign key",
            Self::VirtualRelation(_) => "virtual relation",
            Self::Check(_) => "check",
            Self::Exclusion(_) => "exclusion constraint",
        }
    }
}

impl Key {
    pub fn new(columns: Vec<ColumnId>) -> Self {
        Self { columns, ..Self::default() }
    }
}

impl ForeignKey {
    pub fn new(columns: Vec<ColumnId>, parent: TableId, parent_columns: Vec<ColumnId>) -> Self {
        Self {
            columns,
            parent,
            parent_columns,
            on_delete: Action::default(),
            on_update: Action::default(),
            on_delete_columns: Vec::new(),
            match_full: false,
        }
    }
}

impl Action {
    pub const ALL: [Self; 5] = [Self::NoAction, Self::Restrict, Self::Cascade, Self::SetNull, Self::SetDefault];

    /// Its SQL words, in lower case.
    pub fn words(self) -> &'static str {
        match self {
            Self::NoAction => "no action",
            Self::Restrict => "restrict",
            Self::Cascade => "cascade",
            Self::SetNull => "set null",
            Self::SetDefault => "set default",
        }
    }

    pub fn from_words(words: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|action| action.words().eq_ignore_ascii_case(words))
    }
}
