//! Statements about tables and their indexes.

use crowfoot_schema::{Action, Column, DataType, Deferral, ForeignKey, Identity, Name, Options, QualifiedName, Table};

use super::SequenceSetting;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateTable {
    pub name: QualifiedName,
    pub if_not_exists: bool,
    pub or_replace: bool,
    pub temporary: bool,
    /// In the order written, which decides the order of columns and the numbering of default names.
    pub elements: Vec<TableElement>,
    pub inherits: Vec<QualifiedName>,
    /// The parent, and `FOR VALUES ...` or `DEFAULT`.
    pub partition_of: Option<(QualifiedName, String)>,
    pub partition_by: Option<String>,
    /// The composite type after `OF`.
    pub of_type: Option<QualifiedName>,
    /// The query of `CREATE TABLE AS` or `SELECT INTO`.
    pub query: Option<TableQuery>,
    pub options: Options,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableQuery {
    pub query: String,
    pub column_names: Vec<Name>,
    pub with_data: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableElement {
    Column(ColumnDefinition),
    Constraint(ConstraintDefinition),
    Index(IndexDefinition),
    Like(Like),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    /// Its id is kept. The type may be `serial`, or empty where a partition only adds to a parent's column.
    pub column: Column,
    /// The constraints written on the column, with their column lists filled in.
    pub constraints: Vec<ConstraintDefinition>,
    pub position: Option<Position>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Position {
    First,
    After(Name),
}

/// `LIKE table`, and what it copies besides names, types and `NOT NULL`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Like {
    pub table: QualifiedName,
    pub defaults: bool,
    pub checks: bool,
    pub indexes: bool,
    pub identity: bool,
    pub generated: bool,
    pub comments: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConstraintDefinition {
    pub name: Option<Name>,
    pub rule: Rule,
    pub if_not_exists: bool,
    pub deferral: Deferral,
    pub not_valid: bool,
    pub options: Options,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    PrimaryKey(KeyDefinition),
    Unique(KeyDefinition),
    ForeignKey(Reference),
    Check(String),
    /// What follows `EXCLUDE`.
    Exclusion(String),
    /// PostgreSQL 18's `NOT NULL column`.
    NotNull(Name),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyDefinition {
    /// Columns only; each may have a direction and a prefix.
    pub parts: Vec<PartDefinition>,
    pub included: Vec<Name>,
    pub nulls_not_distinct: bool,
    /// `USING INDEX`: that index becomes the key, and `parts` is empty.
    pub using_index: Option<Name>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reference {
    pub columns: Vec<Name>,
    pub parent: QualifiedName,
    /// Empty for the parent's primary key.
    pub parent_columns: Vec<Name>,
    pub on_delete: Action,
    pub on_update: Action,
    pub on_delete_columns: Vec<Name>,
    pub match_full: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateIndex {
    pub table: QualifiedName,
    pub index: IndexDefinition,
    pub only: bool,
    pub concurrently: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IndexDefinition {
    pub name: Option<Name>,
    pub if_not_exists: bool,
    pub parts: Vec<PartDefinition>,
    pub unique: bool,
    pub nulls_not_distinct: bool,
    pub method: Option<Name>,
    pub included: Vec<Name>,
    pub predicate: Option<String>,
    pub options: Options,
    pub comment: Option<String>,
}

/// As [`crowfoot_schema::IndexPart`], by name.
#[derive(Clone, Debug, PartialEq)]
pub struct PartDefinition {
    pub target: PartTarget,
    pub descending: bool,
    pub nulls_first: Option<bool>,
    pub operator_class: Option<String>,
    pub collation: Option<Name>,
    pub prefix: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PartTarget {
    Column(Name),
    Expression(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlterTable {
    pub table: QualifiedName,
    pub if_exists: bool,
    pub only: bool,
    pub actions: Vec<TableAction>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableAction {
    AddColumn {
        definition: ColumnDefinition,
        if_not_exists: bool,
    },
    DropColumn {
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    AlterColumn {
        name: Name,
        change: ColumnChange,
    },
    /// MySQL's `MODIFY` and `CHANGE`: the column keeps its id and takes everything else anew.
    RedefineColumn {
        name: Name,
        definition: ColumnDefinition,
        if_exists: bool,
    },
    RenameColumn {
        from: Name,
        to: Name,
    },
    AddConstraint(ConstraintDefinition),
    /// Also drops SQL Server's named defaults.
    DropConstraint {
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    /// MySQL's form, which leaves an index of the same name alone.
    DropForeignKey {
        name: Name,
        if_exists: bool,
    },
    DropPrimaryKey,
    RenameConstraint {
        from: Name,
        to: Name,
    },
    ValidateConstraint(Name),
    SetDeferral {
        constraint: Name,
        deferral: Deferral,
    },
    AddIndex(IndexDefinition),
    /// Drops an index, or the unique constraint that it stands behind.
    DropIndex {
        name: Name,
        if_exists: bool,
    },
    RenameIndex {
        from: Name,
        to: Name,
    },
    /// Where the name has a schema, the table also moves there.
    RenameTo(QualifiedName),
    AttachPartition {
        partition: QualifiedName,
        bound: String,
    },
    DetachPartition {
        partition: QualifiedName,
        concurrently: bool,
    },
    /// MySQL's `PARTITION BY` and `REMOVE PARTITIONING`.
    SetPartitioning(Option<String>),
    ChangePartitions(PartitionChange),
    /// Sets or clears an option without a value on the index or constraint of this name: `invisible`, `not enforced`.
    SetFlag {
        part: Name,
        flag: Name,
        is_set: bool,
    },
    Inherit(QualifiedName),
    NoInherit(QualifiedName),
    SetLogged(bool),
    SetTablespace(Name),
    SetAccessMethod(Name),
    SetOptions(Options),
    ResetOptions(Vec<Name>),
    SetComment(Option<String>),
    SetOwner(Name),
    /// `ENABLE` or `DISABLE TRIGGER`: one or all, and `disabled`, `always`, `replica` or, if ordinary, `None`.
    SetTriggerState {
        trigger: Option<Name>,
        state: Option<Name>,
    },
    /// Leaves the model as it is. The words say what it was, in capitals: `CLUSTER ON`.
    Skipped(Name),
}

/// MySQL's `ADD`, `DROP`, `REORGANIZE` or `COALESCE PARTITION`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PartitionChange {
    /// Their rows go with them, unless others are added in their place.
    pub removed: Vec<Name>,
    /// Each from its word `PARTITION`.
    pub added: Vec<String>,
    /// How many numbered partitions are added, or if negative merged away.
    pub unnamed: i64,
    /// `IF EXISTS` or `IF NOT EXISTS`.
    pub is_optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange {
    SetType {
        data_type: DataType,
        collation: Option<Name>,
        using: Option<String>,
    },
    SetNullable(bool),
    SetDefault(Option<String>),
    /// SQL Server's `ADD CONSTRAINT name DEFAULT expression FOR column`.
    SetNamedDefault {
        name: Name,
        expression: String,
    },
    AddIdentity(Identity),
    AlterIdentity {
        always: Option<bool>,
        settings: Vec<SequenceSetting>,
    },
    DropIdentity {
        if_exists: bool,
    },
    SetExpression(String),
    DropExpression {
        if_exists: bool,
    },
    /// Sets or removes one of the column's options, such as `storage` or `statistics`.
    SetOption(Name, Option<String>),
    Move(Position),
}

/// The column option that holds the name of a SQL Server default constraint.
pub const DEFAULT_NAME_OPTION: &str = "default name";

/// Marks a MariaDB check that was written on a column, and goes when the column is redefined.
pub const COLUMN_CHECK_OPTION: &str = "column";

/// Marks a declared column that says neither `NULL` nor `NOT NULL`, where its type then decides.
pub(crate) const NULLS_AS_TYPE_OPTION: &str = "nulls as type";

impl From<Column> for ColumnDefinition {
    fn from(column: Column) -> Self {
        Self { column, constraints: Vec::new(), position: None }
    }
}

impl ConstraintDefinition {
    pub fn new(name: Option<Name>, rule: Rule) -> Self {
        Self {
            name,
            rule,
            if_not_exists: false,
            deferral: Deferral::default(),
            not_valid: false,
            options: Options::new(),
            comment: None,
        }
    }
}

impl Reference {
    pub fn of(child: &Table, parent: &Table, key: &ForeignKey) -> Self {
        let names = |table: &Table, ids| table.column_names(ids).into_iter().map(Name::from).collect();
        Self {
            columns: names(child, &key.columns),
            parent: parent.name.clone(),
            parent_columns: names(parent, &key.parent_columns),
            on_delete: key.on_delete,
            on_update: key.on_update,
            on_delete_columns: names(child, &key.on_delete_columns),
            match_full: key.match_full,
        }
    }
}

impl KeyDefinition {
    pub fn new<T: AsRef<str>>(columns: impl IntoIterator<Item = T>) -> Self {
        let parts = columns.into_iter().map(|column| PartDefinition::column(column.as_ref())).collect();
        Self { parts, ..Self::default() }
    }
}

impl PartDefinition {
    pub fn new(target: PartTarget) -> Self {
        Self { target, descending: false, nulls_first: None, operator_class: None, collation: None, prefix: None }
    }

    pub fn column(name: &str) -> Self {
        Self::new(PartTarget::Column(name.into()))
    }

    pub fn column_name(&self) -> Option<&Name> {
        match &self.target {
            PartTarget::Column(name) => Some(name),
            PartTarget::Expression(_) => None,
        }
    }
}
