//! Transactions: what they hold, what they put off, and what cannot run inside one.

use crowfoot_schema::{Constraint, ConstraintId, Deferral, Dialect, Name, TableId, TypeId};
use crowfoot_sql::phrase::is_among;
use crowfoot_sql::statement::{self, MaintenanceKind, Statement, TableAction, TypeAction};
use indexmap::IndexSet;

use super::evidence::{Note, Test};
use super::model::casts;
use super::model::charsets::is_inno_db;
use super::walk::{Analyser, State};
use super::{Kind, Severity};

#[derive(Default)]
pub struct Transaction {
    /// The transaction, which has no name, and then its savepoints.
    savepoints: Vec<(Option<Name>, State)>,
    /// The labels that it added to enums.
    new_labels: Vec<(TypeId, Name)>,
    /// The foreign keys to check when it ends.
    deferred_keys: IndexSet<(TableId, ConstraintId)>,
    /// The tables whose changed rows wait for such a check.
    pending_events: Vec<(TableId, Test)>,
    /// The last word of `SET CONSTRAINTS`.
    defers_all: Option<bool>,
}

impl Transaction {
    pub fn is_open(&self) -> bool {
        !self.savepoints.is_empty()
    }
}

impl Analyser<'_> {
    pub fn take_transaction_step(&mut self, step: &statement::Transaction) {
        use statement::Transaction::*;
        let savepoints = &mut self.transaction.savepoints;
        let position = |name: &Name| savepoints.iter().rposition(|(own, _)| own.as_ref() == Some(name));
        match step {
            Begin if !savepoints.is_empty() => {}
            Begin => savepoints.push((None, self.state.clone())),
            Savepoint(name) => savepoints.push((Some(name.clone()), self.state.clone())),
            Release(name) => savepoints.truncate(position(name).unwrap_or(savepoints.len())),
            RollbackTo(name) => {
                if let Some(at) = position(name) {
                    savepoints.truncate(at + 1);
                    self.state = savepoints[at].1.clone();
                }
            }
            Rollback => {
                if let Some((_, state)) = std::mem::take(&mut self.transaction).savepoints.into_iter().next() {
                    self.state = state;
                }
            }
            Commit => self.commit(),
        }
        let is_lasting =
            |id: &&TableId| self.dialect.is_mysql_family() && self.table(**id).is_some_and(|it| !is_inno_db(&it));
        if matches!(step, Rollback | RollbackTo(_))
            && let Some(name) = self.written.iter().filter(is_lasting).map(|&id| self.schema().short_name(id)).min()
        {
            self.not_analysed(&format!("the engine of {name} does not roll back its rows"), Test::Always);
        }
    }

    fn commit(&mut self) {
        self.check_deferred_keys();
        self.transaction = Transaction::default();
        self.costs.release_locks();
    }

    fn check_deferred_keys(&mut self) {
        self.transaction.pending_events.clear();
        for (table, id) in std::mem::take(&mut self.transaction.deferred_keys) {
            if let Some((table, key)) =
                self.table(table).and_then(|table| Some((table.clone(), table.constraint(id)?.clone())))
            {
                self.require_parents(&table, &key, &self.rows(table.id), None);
            }
        }
    }

    pub fn finish_statement(&mut self) {
        self.report_costs();
        if !self.transaction.is_open() {
            self.commit();
        }
    }

    pub fn finish_session(&mut self) {
        self.commit();
        let old = self.schema().clone();
        self.interpreter.end_session();
        for gone in old.tables.changes(&self.schema().tables).into_iter().filter(|it| it.after.is_none()) {
            self.state.rows.remove(&gone.before.map_or(TableId(0), |table| table.id));
        }
    }

    /// Whether the key is checked only at the commit, which it then will be.
    pub fn defers(&mut self, table: TableId, key: &Constraint) -> bool {
        let is_deferred = match key.deferral {
            _ if self.interpreter.is_set_to("defer_foreign_keys", "1 on true yes") => true,
            Deferral::NotDeferrable => false,
            deferral => self.transaction.defers_all.unwrap_or(deferral == Deferral::InitiallyDeferred),
        };
        let is_deferred = is_deferred && self.transaction.is_open();
        self.transaction.deferred_keys.extend(is_deferred.then_some((table, key.id)));
        is_deferred
    }

    pub fn leave_events(&mut self, table: TableId, test: Test) {
        self.transaction.pending_events.push((table, test));
    }

    /// SQLite's own shell starts with them off, but most programs turn them on.
    pub fn enforces_keys(&self) -> bool {
        !["foreign_keys", "foreign_key_checks"].iter().any(|name| self.interpreter.is_set_to(name, "0 off false no"))
            && !self.is_replica()
    }

    pub fn is_replica(&self) -> bool {
        self.interpreter.is_set_to("session_replication_role", "replica")
    }

    pub fn report_idle_pragma(&mut self, values: &[String]) {
        if values.iter().any(|value| is_among(value, "0 off false no")) && self.enforces_keys() {
            let note = Note::new(
                Kind::Dependent,
                "PRAGMA foreign_keys does nothing inside a transaction, so the keys stay on",
            );
            self.report(note.safer("Turn them off before BEGIN."));
        }
    }

    pub fn check_transaction(&mut self, statement: &Statement) {
        if !self.transaction.is_open() && self.depth == 0 {
            return;
        }
        if self.dialect.is_mysql_family()
            && (statement.skipped_as().is_none() || matches!(statement, Statement::Truncate { .. }))
        {
            let message =
                format!("{} commits the transaction here, so a later failure undoes nothing before it", self.dialect);
            self.report(
                Note::new(Kind::Lock, message).severity(Severity::Note).safer("Make one change in each migration."),
            );
            return self.commit();
        }
        if let Some(what) = self.runs_alone(statement) {
            let note = Note::failure("25001", format!("{what} cannot run inside a transaction"));
            self.report(note.safer("Give it a migration of its own that runs outside a transaction."));
        }
        if self.dialect != Dialect::Postgres {
            return;
        }
        if let Some(rest) = self.statement_text().after("set constraints") {
            let is_deferred = rest.has("deferred");
            self.transaction.defers_all = Some(is_deferred).filter(|_| is_deferred || rest.has("all"));
            if !is_deferred {
                self.check_deferred_keys();
            }
        }
        self.check_new_labels(statement);
        let altered = match statement {
            Statement::AlterTable(alter) => vec![&alter.table],
            Statement::CreateIndex(create) => vec![&create.table],
            Statement::Truncate { tables, .. } => tables.iter().collect(),
            _ => Vec::new(),
        };
        for table in altered.into_iter().filter_map(|name| self.table_named(name)).collect::<Vec<_>>() {
            let events =
                self.transaction.pending_events.iter().filter(|(id, _)| *id == table.id).map(|(_, test)| test.clone());
            let message = format!(
                "{} cannot be altered while rows changed in this transaction wait for a deferred check",
                self.table_words(&table)
            );
            let note = Note::failure("55006", message).on(table.id).when(Test::Any(events.collect()));
            self.report(
                note.safer("Run SET CONSTRAINTS ALL IMMEDIATE first, or change the rows in a migration of their own."),
            );
        }
    }

    fn runs_alone(&self, statement: &Statement) -> Option<&'static str> {
        let detaches = |action: &TableAction| matches!(action, TableAction::DetachPartition { concurrently: true, .. });
        match statement {
            Statement::CreateIndex(create) if create.concurrently => Some("CREATE INDEX CONCURRENTLY"),
            Statement::Drop(drop) if drop.concurrently => Some("DROP INDEX CONCURRENTLY"),
            Statement::AlterTable(alter) if alter.actions.iter().any(detaches) => Some("DETACH PARTITION CONCURRENTLY"),
            Statement::Maintain(work) if work.concurrently && work.kind != MaintenanceKind::RefreshView => {
                Some("REINDEX CONCURRENTLY")
            }
            _ if self.statement_text().after("vacuum").is_some() => Some("VACUUM"),
            _ if self.dialect == Dialect::Postgres => self
                .statement_text()
                .after("create|alter database|system|tablespace")
                .filter(|_| self.statement_text().after("alter database|tablespace").is_none())
                .map(|_| "This statement"),
            _ => None,
        }
    }

    fn check_new_labels(&mut self, statement: &Statement) {
        let table = match statement {
            Statement::AlterType { name, action: TypeAction::AddLabel { label, .. } } => {
                let id = self.interpreter.find_type(name);
                let has_it = |id: &TypeId| matches!(self.schema().types.get(*id).map(|it| &it.kind), Some(crowfoot_schema::TypeKind::Enum(all)) if all.iter().any(|it| it.name == label));
                let id = id.filter(|id| !has_it(id));
                return self.transaction.new_labels.extend(id.map(|id| (id, label.clone())));
            }
            Statement::AlterType { .. }
            | Statement::CreateType { .. }
            | Statement::CreateFunction(_)
            | Statement::Comment { .. } => return,
            Statement::AlterTable(alter) => self.table_named(&alter.table),
            _ => None,
        };
        let text = self.statement_text();
        let uses = |(id, label): &&(TypeId, Name)| {
            let names: Vec<_> = text.names().collect();
            let tables = names.iter().flat_map(|name| self.schema().tables.alike(name)).chain(&table);
            let has_type = |column: &crowfoot_schema::Column| {
                self.schema()
                    .user_type(&casts::underlying(self.schema(), &column.data_type))
                    .is_some_and(|it| it.id == *id)
            };
            let is_typed = tables
                .flat_map(|table| &table.columns)
                .any(|it| has_type(it) && (names.contains(&it.name) || text.after("insert").is_some()));
            let is_cast = self.schema().types.get(*id).is_some_and(|it| names.contains(&it.name.name));
            (is_typed || is_cast)
                && !text.has_run(":: text")
                && text.tokens().any(|token| token.string().is_some_and(|it| it == *label))
        };
        if let Some((_, label)) = self.transaction.new_labels.iter().find(uses) {
            let note = Note::failure(
                "55P04",
                format!("the new label '{label}' cannot be used in the transaction that adds it"),
            );
            self.report(note.safer("Add the label in a migration of its own, and use it in the next."));
        }
    }
}
