//! An index and its parts.

use serde::{Deserialize, Serialize};

use crate::{ColumnId, IndexId, Name, Options, is_default};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    pub id: IndexId,
    pub name: Name,
    pub parts: Vec<IndexPart>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unique: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub nulls_not_distinct: bool,
    /// In lower case (`gin`, `fulltext`, `clustered`); `None` for the engine's ordinary B-tree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub method: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub included: Vec<ColumnId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub predicate: Option<String>,
    /// The columns that its expressions and predicate name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expression_columns: Vec<ColumnId>,
    /// For a partition's index, the name of the parent table's index that it is attached to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attached_to: Option<Name>,
    /// MySQL made it because a foreign key had no index.
    #[serde(default, skip_serializing_if = "is_default")]
    pub implicit: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Options,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexPart {
    pub target: IndexTarget,
    #[serde(default, skip_serializing_if = "is_default")]
    pub descending: bool,
    /// Set only where it differs from the default for the direction.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nulls_first: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub operator_class: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub collation: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefix: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IndexTarget {
    Column(ColumnId),
    Expression(String),
}

impl Index {
    pub fn new(name: &str, parts: Vec<IndexPart>) -> Self {
        Self {
            id: IndexId::random(),
            name: name.into(),
            parts,
            unique: false,
            nulls_not_distinct: false,
            method: None,
            included: Vec::new(),
            predicate: None,
            expression_columns: Vec::new(),
            attached_to: None,
            implicit: false,
            options: Options::new(),
            comment: None,
        }
    }

    /// The expressions among its parts, and its predicate.
    pub fn expressions(&self) -> impl Iterator<Item = &str> {
        let parts = self.parts.iter().filter_map(|part| match &part.target {
            IndexTarget::Expression(expression) => Some(expression),
            IndexTarget::Column(_) => None,
        });
        parts.chain(&self.predicate).map(String::as_str)
    }

    /// Every column that it names, in any role.
    pub fn columns(&self) -> impl Iterator<Item = ColumnId> {
        let others = self.included.iter().chain(&self.expression_columns).copied();
        self.parts.iter().filter_map(IndexPart::column).chain(others)
    }
}

impl IndexPart {
    pub fn new(target: IndexTarget) -> Self {
        Self { target, descending: false, nulls_first: None, operator_class: None, collation: None, prefix: None }
    }

    pub fn column(&self) -> Option<ColumnId> {
        match self.target {
            IndexTarget::Column(id) => Some(id),
            IndexTarget::Expression(_) => None,
        }
    }
}
