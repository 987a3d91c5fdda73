//! Tables and what they own. Expressions are SQL text in the schema's dialect.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    ColumnId, ConstraintId, DataType, Dialect, IndexId, Name, QualifiedName, SequenceOptions, TableId, is_default,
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
