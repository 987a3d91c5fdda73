//! Plans the migration between two schemas that share ids.
//!
//! First [`Work`] finds what must go, come or be altered, including what is unchanged but stands in
//! the way. Then each part of the planner adds its statements to a [`Phase`]. Phases before
//! [`Phase::Rename`] use the old names, and those after it the new.

mod alteration;
mod attachments;
mod create;
mod dependents;
mod drop;
mod loss;
mod mysql;
mod order;
mod postgres;
mod rename;
mod sqlite;
mod sqlserver;
mod types;
mod work;

use crowfoot_schema::{Dialect, QualifiedName, Schema, Table};
pub use order::views_in_order;
use work::Work;

use crate::script::{Loss, Plan, Planned};
use crate::write::{Subject, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// An enum's new label cannot be used until it is committed, so it comes before all else.
    Labels,
    Begin,
    DropTriggers,
    DropViews,
    DropForeignKeys,
    Detach,
    DropTables,
    DropParts,
    DropColumns,
    DropFunctions,
    Namespaces,
    Rename,
    /// Types, functions, tables and views, each after what it needs.
    Create,
    /// What could not stand inside a table's statement.
    Complete,
    ForeignKeys,
    Triggers,
    Attachments,
    DropRest,
    End,
}

/// The statements that turn a database with the schema `old` into one with `new`. The way back is
/// `plan(new, old)`. Schemas that were read apart go through [`crate::compare`] first.
pub fn plan(old: &Schema, new: &Schema) -> Plan {
    let work = Work::between(old, new);
    let mut planner = Planner {
        old: Writer::new(old),
        new: Writer::new(new),
        dialect: new.dialect,
        work: &work,
        steps: Vec::new(),
        warnings: Vec::new(),
    };
    planner.drop_all();
    planner.rename_all();
    planner.create_all();
    planner.keep_attachments();
    planner.change_labels();
    let Planner { mut steps, warnings, dialect, .. } = planner;
    steps.sort_by_key(|(phase, _)| *phase);
    Plan { dialect, statements: steps.into_iter().map(|(_, statement)| statement).collect(), warnings }
}

struct Planner<'a> {
    old: Writer<'a>,
    new: Writer<'a>,
    dialect: Dialect,
    work: &'a Work<'a>,
    steps: Vec<(Phase, Planned)>,
    warnings: Vec<String>,
}

impl Planner<'_> {
    fn add(&mut self, phase: Phase, sql: String) {
        self.add_losing(phase, sql, []);
    }

    fn add_losing(&mut self, phase: Phase, sql: String, losses: impl IntoIterator<Item = Loss>) {
        let runs_in_transaction = !self.dialect.is_mysql_family();
        self.steps.push((phase, Planned { sql, runs_in_transaction, losses: losses.into_iter().collect() }));
    }

    fn add_outside_transaction(&mut self, phase: Phase, sql: String) {
        self.steps.push((phase, Planned { sql, runs_in_transaction: false, losses: Vec::new() }));
    }

    fn alter_sql(&self, table: &Table, clause: &str) -> String {
        format!("ALTER TABLE {} {clause}", self.new.qualified(&table.name))
    }

    /// `table` is the old or the new one, whichever has the name that it bears in this phase.
    fn alter(&mut self, phase: Phase, table: &Table, clause: impl AsRef<str>) {
        self.add(phase, self.alter_sql(table, clause.as_ref()));
    }

    fn describe(&mut self, phase: Phase, subject: Subject<'_>, old: Option<&String>, new: Option<&String>) {
        if let Some(sql) = self.new.comment(subject, old.map(String::as_str), new.map(String::as_str)) {
            self.add(phase, sql);
        }
    }

    /// A name as people say it, for messages.
    fn spoken(&self, name: &QualifiedName) -> String {
        name.short(self.dialect)
    }
}
