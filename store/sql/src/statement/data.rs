//! Statements that leave the schema alone but matter to what a migration costs.

use crowfoot_schema::{Name, QualifiedName};

#[derive(Clone, Debug, PartialEq)]
pub enum Transaction {
    Begin,
    Commit,
    Rollback,
    Savepoint(Name),
    Release(Name),
    RollbackTo(Name),
}

/// PostgreSQL's table locks, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LockMode {
    AccessShare,
    RowShare,
    RowExclusive,
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Maintenance {
    pub kind: MaintenanceKind,
    /// Tables, or what the kind says. Empty for a whole schema or database.
    pub targets: Vec<QualifiedName>,
    pub concurrently: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaintenanceKind {
    Analyze,
    Vacuum,
    /// Also MySQL's `OPTIMIZE TABLE`.
    VacuumFull,
    Cluster,
    ReindexTable,
    ReindexIndex,
    RefreshView,
}

/// `INSERT`, `UPDATE`, `DELETE` or `MERGE` in outline.
#[derive(Clone, Debug, PartialEq)]
pub struct ChangeRows {
    pub table: QualifiedName,
    pub alias: Option<Name>,
    pub change: RowChange,
    /// The leading `WITH ...` clause, whole.
    pub with: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowChange {
    /// `source` is the `VALUES` list or the query; `on_conflict` is that whole clause. `IGNORE` is
    /// given as `ON CONFLICT DO NOTHING`, and `REPLACE` as `ON CONFLICT REPLACE`.
    Insert {
        columns: Vec<Name>,
        source: String,
        on_conflict: Option<String>,
    },
    /// `from` is the list of other tables, and `filter` what follows `WHERE`.
    Update {
        assignments: Vec<(Name, String)>,
        from: Option<String>,
        filter: Option<String>,
    },
    Delete {
        using: Option<String>,
        filter: Option<String>,
    },
    /// `MERGE`, or a form whose outline is not kept: any row may come, change or go.
    Other,
}
