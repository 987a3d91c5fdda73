//! The list of rules. Each check is in the module for what it looks at.

mod columns;
mod graph;
mod indexes;
mod names;
mod relations;
mod tables;

use crowfoot_schema::Dialect::{self, MariaDb, MySql, Postgres, SqlServer, Sqlite};
pub(super) use relations::Relation;

use super::Check::{self, Column, Key, Schema, Table};
use super::Severity::{self, Error, Hint, Warning};
use super::{Consequence, Rule};

pub(super) const GROUPS: [(Consequence, &[Rule]); 4] = [
    (Consequence::FailsAtRunTime, FAILS_AT_RUN_TIME),
    (Consequence::Unenforced, UNENFORCED),
    (Consequence::LastingCost, LASTING_COST),
    (Consequence::Convention, CONVENTION),
];

const ALL: &[Dialect] = &Dialect::ALL;
const MYSQL: &[Dialect] = &[MySql, MariaDb];
/// SQLite has few types, and keeps any value in any of them.
const TYPED: &[Dialect] = &[Postgres, MySql, MariaDb, SqlServer];

const fn rule(
    id: &'static str,
    severity: Severity,
    dialects: &'static [Dialect],
    check: Check,
    reason: &'static str,
) -> Rule {
    Rule { id, severity, dialects, reason, check }
}

#[rustfmt::skip]
const FAILS_AT_RUN_TIME: &[Rule] = &[
    rule("set-null-on-not-null", Error, ALL, Key(relations::set_null_on_not_null),
        "Deleting or updating the parent row fails, because the child's column cannot take NULL."),
    rule("set-default-without-default", Error, ALL, Key(relations::set_default_without_default),
        "With no default the column would become NULL, which it cannot."),
    rule("set-default-unsupported", Error, MYSQL, Key(relations::set_default_unsupported),
        "InnoDB does not carry out SET DEFAULT."),
    rule("foreign-key-type-mismatch", Warning, ALL, Key(relations::type_mismatch),
        "The engine refuses the key, or the child cannot hold every value of the parent."),
    rule("foreign-key-collation-mismatch", Error, &[MySql, MariaDb, SqlServer], Key(relations::collation_mismatch),
        "The engine refuses a key between text columns that compare differently."),
    rule("foreign-key-target-not-unique", Error, ALL, Key(relations::target_not_unique),
        "A child must refer to one row. Most engines refuse the key, and SQLite fails on each write."),
    rule("foreign-key-to-unlogged", Error, &[Postgres], Key(relations::to_unlogged),
        "An unlogged table is emptied after a crash, so a logged one may not refer to it."),
    rule("required-key-cycle", Error, ALL, Schema(graph::required_cycle),
        "Each table needs a row in the next, so none can take its first row."),
    rule("required-self-reference", Warning, ALL, Key(relations::required_self_reference),
        "The first row has nothing to refer to but itself."),
    rule("multiple-cascade-paths", Error, &[SqlServer], Schema(graph::multiple_cascade_paths),
        "SQL Server refuses cascades that reach one table twice, or that loop."),
    rule("key-near-its-end", Error, TYPED, Column(columns::key_near_its_end),
        "Inserts fail once the numbers run out, and widening a key on a large table takes planning."),
    rule("default-does-not-fit", Error, TYPED, Column(columns::default_does_not_fit),
        "An insert that relies on the default fails."),
    rule("auto-increment-not-key", Error, &[MySql, MariaDb, Sqlite], Column(columns::auto_increment_not_key),
        "The engine numbers only a key: on SQLite, only an INTEGER PRIMARY KEY."),
    rule("index-on-unbounded-column", Error, &[MySql, SqlServer], Table(indexes::on_unbounded_column),
        "The engine cannot index the whole of a text or binary column that has no length."),
    rule("index-key-too-long", Warning, &[MySql, SqlServer], Table(indexes::key_too_long),
        "MySQL refuses a key over 3,072 bytes; SQL Server refuses the rows whose key is over 1,700."),
    rule("row-too-wide", Error, MYSQL, Table(tables::row_too_wide),
        "The engine refuses a table whose columns, apart from TEXT and BLOB, may pass 65,535 bytes."),
    rule("unique-without-partition-key", Error, &[Postgres, MySql, MariaDb], Table(indexes::unique_without_partition_key),
        "Each partition checks only its own rows, so every unique key must hold the partition key."),
    rule("no-partitions", Hint, &[Postgres], Schema(tables::no_partitions),
        "Every insert fails until something creates a partition."),
    rule("no-columns", Error, ALL, Table(tables::no_columns),
        "Only PostgreSQL allows a table with no columns, and it can hold nothing."),
    rule("name-too-long", Error, TYPED, Table(names::too_long),
        "PostgreSQL cuts the name short, and the other engines refuse it."),
    rule("timestamp-ends-in-2038", Hint, &[MySql], Column(columns::timestamp_ends_in_2038),
        "TIMESTAMP cannot hold a time after January 2038, which a date in the future soon needs."),
];

#[rustfmt::skip]
const UNENFORCED: &[Rule] = &[
    rule("no-primary-key", Warning, ALL, Table(tables::no_primary_key),
        "Nothing tells two rows apart, and replication and most ORMs need something that does."),
    rule("link-table-not-unique", Warning, ALL, Table(tables::link_not_unique),
        "The same pair can be linked twice, and joins then repeat rows."),
    rule("nullable-in-unique-key", Hint, &[Postgres, MySql, MariaDb, Sqlite], Table(indexes::nullable_in_unique_key),
        "NULLs differ from each other, so rows that hold one are never duplicates."),
    rule("nullable-primary-key", Warning, &[Sqlite], Column(columns::nullable_primary_key),
        "SQLite lets NULL into any primary key but an INTEGER one, unless it is declared NOT NULL."),
    rule("partly-nullable-foreign-key", Hint, ALL, Key(relations::partly_nullable),
        "If any one of its columns is NULL, the others are not checked."),
    rule("foreign-key-to-inheritance-parent", Warning, &[Postgres], Schema(relations::to_inheritance_parent),
        "The key sees only the parent's own rows, not those of the tables that inherit from it."),
    rule("missing-foreign-key", Hint, ALL, Schema(relations::missing),
        "The column looks like a reference, and nothing stops it from naming a row that is gone."),
    rule("constraint-not-validated", Hint, &[Postgres, SqlServer], Table(tables::not_validated),
        "Rows from before the constraint were never checked, and the planner cannot rely on it."),
    rule("check-compares-with-null", Warning, ALL, Table(tables::check_compares_with_null),
        "A comparison with NULL is never false, so that part of the check passes every row."),
    rule("disabled-trigger", Warning, &[Postgres], Schema(tables::disabled_trigger),
        "Whatever the trigger keeps true is not being kept true."),
    rule("policy-without-row-security", Warning, &[Postgres], Schema(tables::policy_without_row_security),
        "Policies do nothing until row level security is enabled on the table."),
    rule("non-transactional-engine", Warning, MYSQL, Table(tables::non_transactional_engine),
        "The table ignores foreign keys and rollbacks."),
    rule("sqlite-affinity-trap", Warning, &[Sqlite], Column(columns::affinity_trap),
        "SQLite picks an affinity from letters in the type's name, and converts values to it."),
    rule("untyped-column", Hint, &[Sqlite], Column(columns::untyped),
        "With no affinity, 1 and '1' are different values."),
    rule("nullable-boolean", Hint, TYPED, Column(columns::nullable_boolean),
        "It has three states, and `WHERE NOT flag` misses the rows that are NULL."),
    rule("time-as-text", Hint, TYPED, Column(columns::time_as_text),
        "Text takes any spelling, so such times neither sort nor compare reliably."),
];

#[rustfmt::skip]
const LASTING_COST: &[Rule] = &[
    rule("foreign-key-without-index", Warning, &[Postgres, Sqlite, SqlServer], Key(relations::without_index),
        "Each delete from the parent, and each join from it, reads the whole child table."),
    rule("duplicate-index", Warning, ALL, Table(indexes::duplicate),
        "Every write pays for both, and reads gain nothing."),
    rule("redundant-index", Hint, ALL, Table(indexes::redundant),
        "An index that starts with the same columns serves the same reads."),
    rule("duplicate-foreign-key", Warning, ALL, Table(relations::duplicate),
        "Every write is checked twice, and the two may disagree on what a delete does."),
    rule("deep-cascade", Hint, ALL, Schema(graph::deep_cascade),
        "One delete can remove and lock rows in tables that its author never thought of."),
    rule("too-many-indexes", Hint, ALL, Table(indexes::too_many),
        "Every insert, and most updates, write to each index."),
    rule("money-as-float", Warning, ALL, Column(columns::money_as_float),
        "Binary fractions cannot hold most prices exactly, so sums drift."),
    rule("money-type", Hint, &[Postgres, SqlServer], Column(columns::money_type),
        "It rounds in the middle of a calculation, and on PostgreSQL its meaning follows a server setting."),
    rule("float-key", Warning, ALL, Column(columns::float_key),
        "Two computations of one number may differ in the last bit, so lookups miss."),
    rule("timestamp-without-zone", Hint, &[Postgres], Column(columns::timestamp_without_zone),
        "It holds a reading of some clock, not a moment, so writers in two zones disagree."),
    rule("time-with-zone", Hint, &[Postgres], Column(columns::time_with_zone),
        "Without a date, an offset cannot follow daylight saving."),
    rule("json-not-jsonb", Hint, &[Postgres], Column(columns::json_not_jsonb),
        "`json` is parsed on every use, and cannot be compared or indexed."),
    rule("padded-text", Hint, &[Postgres, SqlServer], Column(columns::padded_text),
        "Shorter values are padded with spaces, which some operations keep and others drop."),
    rule("deprecated-type", Warning, &[SqlServer], Column(columns::deprecated_type),
        "`text`, `ntext` and `image` are deprecated, and most functions refuse them."),
    rule("utf8mb3", Warning, MYSQL, Table(tables::utf8mb3),
        "It cannot hold emoji or many CJK characters, and is deprecated."),
    rule("integer-key-not-rowid", Hint, &[Sqlite], Column(columns::integer_key_not_rowid),
        "Only a key spelled INTEGER is the row's id. Any other is not numbered, and needs a second index."),
    rule("wide-table", Hint, ALL, Table(tables::wide),
        "A table this wide usually holds several things, and each update rewrites them all."),
    rule("repeating-columns", Hint, ALL, Table(names::repeating),
        "A list kept as columns has a fixed length, and every query must name them all."),
];

#[rustfmt::skip]
const CONVENTION: &[Rule] = &[
    rule("reserved-name", Hint, ALL, Table(names::reserved),
        "Every query must quote it, and one that does not may mean something else."),
    rule("name-needs-quotes", Hint, ALL, Table(names::needs_quotes),
        "Every query must quote it, and many tools do not."),
    rule("names-differ-only-in-case", Warning, &[Postgres], Table(names::differ_only_in_case),
        "An unquoted name silently picks the one in lower case."),
    rule("name-off-convention", Hint, ALL, Schema(names::off_convention),
        "People guess a name from the others, and this one they guess wrong."),
];
