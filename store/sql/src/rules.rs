//! What the engines do differently, as far as the interpreter needs to know.

use crowfoot_schema::{ConstraintKind, DataType, Dialect, Index, Name, Table};

pub(crate) trait Rules: Sync {
    fn habits(&self) -> Habits;

    /// The name of a constraint that was given none. It is not yet on `table`.
    fn constraint_name(
        &self,
        _table: &Table,
        _kind: &ConstraintKind,
        _is_taken: &dyn Fn(&str) -> bool,
    ) -> Option<Name> {
        None
    }

    /// The name of an index that was given none. It is not yet on `table`.
    fn index_name(&self, table: &Table, index: &Index, is_taken: &dyn Fn(&str) -> bool) -> Name {
        // Engines that insist on a name borrow PostgreSQL's, for the indexes that a designer adds.
        crate::postgres::index_name(table, index, is_taken)
    }

    /// The type of a column that `CREATE TABLE AS` makes from one of this type.
    fn copied_type(&self, data_type: DataType) -> DataType {
        data_type
    }

    /// Does what the engine does unasked, after a statement made or changed `table`.
    fn finish_table(&self, _before: Option<&Table>, _table: &mut Table) {}
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Habits {
    /// `Orders` finds the table `orders`.
    pub tables_ignore_case: bool,
    /// Two tables may each have an index of one name.
    pub indexes_per_table: bool,
    /// Two tables may each have a trigger of one name.
    pub triggers_per_table: bool,
    /// A view keeps what it reads from being dropped, and must name things that exist.
    pub views_bind: bool,
    /// A rename reaches into the text of views and triggers.
    pub renames_follow: bool,
    /// A foreign key may name a table that does not exist.
    pub dangling_references: bool,
    /// The columns that a foreign key refers to must be unique.
    pub references_need_key: bool,
    pub primary_key_forbids_null: bool,
    pub dropped_column: DroppedColumn,
}

/// What becomes of the table's own keys and indexes when one of their columns is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DroppedColumn {
    TakesThem,
    LeavesThem,
    IsRefused,
}

pub(crate) fn of(dialect: Dialect) -> &'static dyn Rules {
    match dialect {
        Dialect::Postgres => &crate::postgres::Postgres,
        Dialect::MySql => &crate::dialects::MySql(Dialect::MySql),
        Dialect::MariaDb => &crate::dialects::MySql(Dialect::MariaDb),
        Dialect::Sqlite => &crate::dialects::Sqlite,
        Dialect::SqlServer => &crate::dialects::SqlServer,
    }
}
