//! Locks, rewrites and scans of the tables that existed before the migration.

mod mysql;
mod postgres;

use std::collections::BTreeSet;

use crowfoot_schema::{Dialect, Schema, TableId};
use crowfoot_sql::statement::{ColumnChange, LockMode, Statement, TableAction};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::Note;
use super::walk::Analyser;
use super::{Kind, Severity, Summary};

/// What a statement does to one table.
#[derive(Clone, Copy)]
pub struct Toll {
    table: TableId,
    lock: LockMode,
    work: Work,
    safer: Option<&'static str>,
    doubt: Option<Doubt>,
}

/// What makes a statement rewrite a table after all.
#[derive(Clone, Copy)]
enum Doubt {
    OutsideUtc,
    /// A default calls a function that the schema does not describe.
    Volatile,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    None,
    Scan,
    Rewrite,
}

#[derive(Default)]
pub struct Costs {
    /// Those of the statement at hand.
    due: Vec<Toll>,
    held: FxHashMap<TableId, LockMode>,
    strongest: FxHashMap<TableId, LockMode>,
    rewritten: FxHashSet<TableId>,
    scanned_while_closed: FxHashSet<TableId>,
    /// A statement could not be followed, so there may be more.
    pub is_incomplete: bool,
}

impl Toll {
    fn lock(table: TableId, lock: LockMode) -> Self {
        Self { table, lock, work: Work::None, safer: None, doubt: None }
    }

    fn scanning(self, safer: &'static str) -> Self {
        Self { work: Work::Scan, safer: Some(safer), ..self }
    }

    fn rewriting(self, safer: &'static str) -> Self {
        Self { work: Work::Rewrite, safer: Some(safer), ..self }
    }
}

impl Costs {
    pub fn release_locks(&mut self) {
        self.held.clear();
    }

    pub fn mark(&self) -> usize {
        self.due.len()
    }

    pub fn return_to(&mut self, mark: usize) {
        self.due.truncate(mark);
    }
}

fn closes(lock: LockMode) -> bool {
    lock >= LockMode::Share
}

fn lock_name(lock: LockMode) -> &'static str {
    [
        "AccessShareLock",
        "RowShareLock",
        "RowExclusiveLock",
        "ShareUpdateExclusiveLock",
        "ShareLock",
        "ShareRowExclusiveLock",
        "ExclusiveLock",
        "AccessExclusiveLock",
    ][lock as usize]
}

const FILL_IN_BATCHES: &str =
    "Add the column without a default, then set the default, and fill the old rows in batches.";
const COPY_IN_BATCHES: &str = "Add a new column, fill it in batches, and swap the two.";

impl Analyser<'_> {
    /// What the statement will cost if the engine takes it, told from the schema before it.
    pub fn cost_of(&mut self, statement: &Statement) -> Vec<Toll> {
        match self.dialect {
            Dialect::Postgres => self.postgres_tolls(statement),
            Dialect::MySql | Dialect::MariaDb => self.mysql_tolls(statement),
            Dialect::Sqlite | Dialect::SqlServer => self.plain_tolls(statement),
        }
    }

    /// SQLite and SQL Server close a table for any change to it.
    fn plain_tolls(&self, statement: &Statement) -> Vec<Toll> {
        let is_sqlite = self.dialect == Dialect::Sqlite;
        let toll = |name, lock| {
            self.table_named(name).map(|table| Toll::lock(table.id, if is_sqlite { LockMode::Exclusive } else { lock }))
        };
        let quiet = "Run it when the database is quiet.";
        match statement {
            Statement::CreateIndex(create) => {
                Vec::from_iter(toll(&create.table, LockMode::Share).map(|it| it.scanning(quiet)))
            }
            Statement::AlterTable(alter) => {
                let tolls = alter.actions.iter().zip(toll(&alter.table, LockMode::AccessExclusive).into_iter().cycle());
                let work = |(action, toll): (&TableAction, Toll)| match action {
                    TableAction::DropColumn { .. } if is_sqlite => toll.rewriting(quiet),
                    TableAction::RedefineColumn { .. }
                    | TableAction::AlterColumn { change: ColumnChange::SetType { .. }, .. } => {
                        toll.rewriting(COPY_IN_BATCHES)
                    }
                    TableAction::AddConstraint(constraint) if !constraint.not_valid => toll.scanning(quiet),
                    _ => toll,
                };
                tolls.map(work).collect()
            }
            _ if is_sqlite && self.statement_text().after("vacuum").is_some() => self
                .schema()
                .tables
                .sorted()
                .iter()
                .map(|table| Toll::lock(table.id, LockMode::Exclusive).rewriting(quiet))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The costs that show only in what the statement changed.
    pub fn pay_for_changes(&mut self, old: &Schema, statement: &Statement) {
        if self.dialect == Dialect::Postgres {
            return self.pay(self.postgres_side_tolls(old, statement));
        }
        let lock = if self.dialect == Dialect::Sqlite { LockMode::Exclusive } else { LockMode::AccessExclusive };
        for change in old.tables.changes(&self.schema().tables) {
            self.pay(
                change
                    .before
                    .iter()
                    .filter(|_| change.after.is_none())
                    .map(|table| Toll::lock(table.id, lock))
                    .collect(),
            );
            // A table that takes the name of one that was dropped, with its rows, is that table rebuilt.
            let replaced = change
                .after
                .as_ref()
                .filter(|it| self.state.inserted.contains(&it.id))
                .and_then(|it| self.before.tables.named(&it.name));
            let renamed_away = change
                .before
                .as_ref()
                .filter(|it| change.after.is_none() && self.before.tables.contains(it.id))
                .and_then(|it| self.before.tables.get(it.id));
            let successor = |old: &&std::sync::Arc<crowfoot_schema::Table>| {
                self.schema().tables.named(&old.name).is_some_and(|it| self.state.inserted.contains(&it.id))
            };
            if let Some(old) =
                replaced.or(renamed_away.filter(successor)).filter(|it| !self.schema().tables.contains(it.id))
            {
                self.pay(vec![Toll::lock(old.id, lock).rewriting("Run it when the database is quiet.")]);
            }
        }
    }

    pub fn pay(&mut self, tolls: Vec<Toll>) {
        self.costs.due.extend(tolls.into_iter().filter(|toll| self.before.tables.contains(toll.table)));
    }

    pub fn lock(&mut self, table: TableId, lock: LockMode) {
        self.pay(vec![Toll::lock(table, lock)]);
    }

    pub fn scan(&mut self, table: TableId) {
        self.pay(vec![
            Toll::lock(table, LockMode::AccessShare)
                .scanning("Change the rows in batches, in a migration of their own."),
        ]);
    }

    pub fn report_costs(&mut self) {
        let mut tolls = IndexMap::<TableId, Toll>::new();
        for toll in std::mem::take(&mut self.costs.due) {
            let sum = tolls.entry(toll.table).or_insert(toll);
            let (lock, heavier) = (sum.lock.max(toll.lock), if toll.work > sum.work { toll } else { *sum });
            *sum = Toll { lock, doubt: sum.doubt.or(toll.doubt), ..heavier };
        }
        for toll in tolls.into_values() {
            let Costs { held, strongest, rewritten, scanned_while_closed, .. } = &mut self.costs;
            let earlier = held.get(&toll.table).copied();
            let lock = earlier.map_or(toll.lock, |earlier| earlier.max(toll.lock));
            let is_news = strongest.get(&toll.table).is_none_or(|&known| known < toll.lock);
            held.insert(toll.table, lock);
            strongest.entry(toll.table).and_modify(|known| *known = lock.max(*known)).or_insert(lock);
            rewritten.extend((toll.work == Work::Rewrite).then_some(toll.table));
            scanned_while_closed.extend((toll.work != Work::None && closes(lock)).then_some(toll.table));
            if toll.work == Work::Rewrite || (closes(lock) && (toll.work == Work::Scan || is_news)) {
                self.report_toll(Toll { lock, ..toll }, earlier.is_some_and(|earlier| earlier > toll.lock));
            }
            toll.doubt
                .filter(|_| toll.work != Work::Rewrite)
                .into_iter()
                .for_each(|doubt| self.report_doubt(toll.table, doubt));
        }
    }

    fn report_doubt(&mut self, table: TableId, doubt: Doubt) {
        let (condition, safer, test) = match doubt {
            Doubt::OutsideUtc => (
                "the session's time zone is other than UTC",
                "SET timezone = 'UTC' first, if the values are in UTC.",
                self.is_outside_utc(),
            ),
            Doubt::Volatile => {
                ("a function in the default is volatile", FILL_IN_BATCHES, self.calls_volatile_stranger())
            }
        };
        let schema = self.schema_with(table);
        let name = schema.short_name(schema.partition_root(table));
        let message = format!("{name} is rewritten, which blocks reads and writes until it is done, if {condition}");
        self.evidence.rewrites.extend(self.before.name_of(table).map(|it| (it.name.to_string(), test.clone())));
        self.report(Note::new(Kind::Rewrite, message).on(table).when(test).safer(safer));
    }

    fn report_toll(&mut self, toll: Toll, is_held_over: bool) {
        let schema = self.schema_with(toll.table);
        let name = schema.short_name(schema.partition_root(toll.table));
        let blocked = match toll.lock {
            _ if self.dialect == Dialect::Sqlite => "all writes to the database",
            LockMode::AccessExclusive => "reads and writes",
            _ => "writes",
        };
        let mode =
            if self.dialect == Dialect::Postgres { format!(" ({})", lock_name(toll.lock)) } else { String::new() };
        let held = if is_held_over { ", because the transaction still holds an earlier lock" } else { "" };
        let note = match toll.work {
            Work::Rewrite if !closes(toll.lock) => {
                Note::new(Kind::Rewrite, format!("{name} is rebuilt online, while reads and writes go on"))
                    .severity(Severity::Note)
            }
            Work::Rewrite => {
                Note::new(Kind::Rewrite, format!("{name} is rewritten, which blocks {blocked} until it is done{mode}"))
            }
            Work::Scan => Note::new(
                Kind::Lock,
                format!("{name} is read whole, which blocks {blocked} until it is done{held}{mode}"),
            ),
            Work::None => Note::new(Kind::Lock, format!("{name} is locked, which blocks {blocked} for a moment{mode}"))
                .severity(Severity::Note),
        };
        let waits = self.dialect == Dialect::Postgres && self.interpreter.setting("lock_timeout").is_none();
        let safer = match toll.safer {
            _ if is_held_over => Some("Commit before this statement, or move it to a migration of its own."),
            None if waits => Some("SET lock_timeout first, so that queries do not queue behind it while it waits."),
            safer => safer.filter(|_| closes(toll.lock)),
        };
        self.report(Note { safer: safer.map(Into::into), ..note.on(toll.table) });
    }

    pub fn cost_summary(&self) -> Summary {
        let name = |id: &TableId| self.before.name_of(*id).map(|it| it.name.to_string()).unwrap_or_default();
        let names = |ids: &FxHashSet<TableId>| Vec::from_iter(ids.iter().map(name).collect::<BTreeSet<_>>());
        let Costs { strongest, rewritten, scanned_while_closed, is_incomplete, .. } = &self.costs;
        let blocks_writes = strongest.values().any(|&lock| closes(lock))
            || (self.dialect == Dialect::Sqlite && !self.history.is_empty());
        let mut locks = Vec::from_iter(strongest);
        locks.sort_by_key(|(_, lock)| **lock);
        Summary {
            rewrites: Some(names(rewritten)).filter(|names| !is_incomplete || !names.is_empty()),
            locks: locks.into_iter().map(|(id, &lock)| (name(id), lock_name(lock))).collect(),
            blocks_writes: Some(blocks_writes).filter(|&blocks| blocks || !is_incomplete),
            blocking_scans: names(scanned_while_closed),
            ..Summary::default()
        }
    }
}
