//! A table, and the questions that are asked of its parts together.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    Column, ColumnId, Constraint, ConstraintId, ConstraintKind, Dialect, ForeignKey, Index, IndexPart, IndexTarget,
    Name, QualifiedName, TableId, is_default,
};

/// Engine settings that have no field of their own, by lower-case name: `engine`, `fillfactor`,
/// `without rowid`. A flag has an empty value. Their order is kept, as the engine keeps it, but
/// is no difference.
pub type Options = IndexMap<Name, String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    pub id: TableId,
    pub name: QualifiedName,
    /// In table order, with inherited columns and those that a partition gets from its parent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<Column>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub constraints: Vec<Constraint>,
    /// Without the indexes that stand behind a primary key, unique or exclusion constraint.
    #[serde(default, skip_serializing_if = "is_default")]
    pub indexes: Vec<Index>,
    /// What follows `PARTITION BY`, such as `RANGE (created_at)`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partition_by: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub partition_of: Option<Partition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherits: Vec<TableId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Options,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_names: Vec<QualifiedName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partition {
    pub parent: TableId,
    /// `FOR VALUES ...` or `DEFAULT`.
    pub bound: String,
}

impl Table {
    pub fn new(name: QualifiedName) -> Self {
        Self {
            id: TableId::random(),
            name,
            columns: Vec::new(),
            constraints: Vec::new(),
            indexes: Vec::new(),
            partition_by: None,
            partition_of: None,
            inherits: Vec::new(),
            options: Options::new(),
            comment: None,
            former_names: Vec::new(),
        }
    }

    /// The table's own facts, without its columns, constraints and indexes.
    pub fn head(&self) -> Self {
        Self {
            id: self.id,
            name: self.name.clone(),
            columns: Vec::new(),
            constraints: Vec::new(),
            indexes: Vec::new(),
            partition_by: self.partition_by.clone(),
            partition_of: self.partition_of.clone(),
            inherits: self.inherits.clone(),
            options: self.options.clone(),
            comment: self.comment.clone(),
            former_names: self.former_names.clone(),
        }
    }

    pub fn column(&self, id: ColumnId) -> Option<&Column> {
        self.columns.iter().find(|column| column.id == id)
    }

    pub fn column_mut(&mut self, id: ColumnId) -> Option<&mut Column> {
        self.columns.iter_mut().find(|column| column.id == id)
    }

    pub fn column_named(&self, name: &str, dialect: Dialect) -> Option<&Column> {
        self.columns.iter().find(|column| dialect.same_name(&column.name, name))
    }

    pub fn column_names(&self, ids: &[ColumnId]) -> Vec<&str> {
        ids.iter().filter_map(|&id| self.column(id)).map(|column| column.name.as_str()).collect()
    }

    pub fn constraint(&self, id: ConstraintId) -> Option<&Constraint> {
        self.constraints.iter().find(|constraint| constraint.id == id)
    }

    /// The primary key's columns in key order; empty if there is none.
    pub fn primary_key(&self) -> &[ColumnId] {
        let key = self.constraints.iter().find(|constraint| matches!(constraint.kind, ConstraintKind::PrimaryKey(_)));
        key.map_or(&[], Constraint::columns)
    }

    /// The foreign keys that the database enforces.
    pub fn foreign_keys(&self) -> impl Iterator<Item = (&Constraint, &ForeignKey)> {
        self.relations().filter(|(constraint, _)| !constraint.is_virtual())
    }

    /// Foreign keys and virtual relations.
    pub fn relations(&self) -> impl Iterator<Item = (&Constraint, &ForeignKey)> {
        self.constraints.iter().filter_map(|constraint| Some((constraint, constraint.relation()?)))
    }

    /// What an index is on, in words: `lower(email)`, `placed_at DESC`.
    pub fn index_parts(&self, index: &Index) -> Vec<String> {
        let words = |part: &IndexPart| {
            let target = match &part.target {
                IndexTarget::Column(id) => self.column(*id).map_or("", |column| &column.name),
                IndexTarget::Expression(expression) => expression,
            };
            format!("{target}{}", if part.descending { " DESC" } else { "" })
        };
        index.parts.iter().map(words).collect()
    }

    /// Each list of columns that a key or a whole, plain unique index keeps unique.
    pub fn unique_column_sets(&self) -> impl Iterator<Item = Vec<ColumnId>> {
        let keys = self.constraints.iter().filter_map(Constraint::key).map(|key| key.columns.clone());
        let indexes = self.indexes.iter().filter(|index| index.unique && index.predicate.is_none());
        keys.chain(indexes.filter_map(|index| index.parts.iter().map(IndexPart::column).collect()))
    }

    /// Whether an index finds the rows that have given values in these columns.
    pub fn is_indexed(&self, columns: &[ColumnId]) -> bool {
        let leads = |leading: &[ColumnId]| {
            leading.get(..columns.len()).is_some_and(|leading| columns.iter().all(|column| leading.contains(column)))
        };
        let serves = |index: &Index| {
            // An index of the rows where the columns are not NULL holds every row that a value can find.
            let is_whole = index.predicate.as_ref().is_none_or(|predicate| {
                predicate.to_ascii_lowercase().contains("is not null")
                    && index.expression_columns.iter().all(|column| columns.contains(column))
            });
            is_whole && leads(&index.parts.iter().map_while(IndexPart::column).collect::<Vec<_>>())
        };
        self.constraints.iter().filter_map(Constraint::key).any(|key| leads(&key.columns))
            || self.indexes.iter().any(serves)
            || self.is_unique(columns)
    }

    /// Whether no two rows can agree on all of these columns.
    pub fn is_unique(&self, columns: &[ColumnId]) -> bool {
        self.unique_column_sets().any(|set| set.iter().all(|column| columns.contains(column)))
    }
}
