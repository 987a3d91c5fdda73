//! Applies statements to a schema as its engine would, and refuses what the engine would refuse.

mod alter_table;
mod bounds;
mod columns;
mod comment;
mod condition;
mod constraints;
mod create_table;
mod dependents;
mod drop;
mod find;
mod indexes;
mod inheritance;
mod lookup;
mod missing;
mod references;
mod rename;
mod routines;
mod sequences;
mod session;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod views;

use std::sync::Arc;

use crowfoot_schema::{ConstraintId, Dialect, Name, Schema, Table, TableId};

use self::lookup::Lookup;
use self::references::WaitingKeys;
use self::session::Session;
use crate::rules::{self, Habits, Rules};
use crate::statement::{Statement, Tolerance};
use crate::{ErrorKind, Refusal};

type Result<T = ()> = std::result::Result<T, Refusal>;

#[derive(Clone)]
pub struct Interpreter {
    schema: Schema,
    waiting: WaitingKeys,
    strictness: Strictness,
    session: Session,
    lookup: Lookup,
    /// For each table that was given a partition.
    siblings: imbl::HashMap<TableId, bounds::Siblings>,
    /// The tables that the current statement has made or changed.
    touched: Vec<TableId>,
    outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Refuses whatever the engine would.
    Engine,
    /// Only warns where the result is still a sound model, such as a new type for a column that a view reads.
    Design,
    /// As `Design`, and also takes things out of order: a schema that was never created, or a
    /// foreign key to a table that comes later.
    File,
}

/// What a statement did besides what it said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// What was dropped along with the objects that it named.
    pub cascaded: Vec<Dropped>,
    /// What the engine would have refused, and the [`Strictness`] let through.
    pub warnings: Vec<Refusal>,
    /// The foreign keys that it left without a parent.
    pub(crate) waiting: Vec<ConstraintId>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dropped {
    pub kind: DroppedKind,
    pub name: Name,
    /// The table that it was part of or attached to; for a table or a view, its own id.
    pub table: Option<TableId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DroppedKind {
    Namespace,
    Extension,
    Table,
    View,
    MaterializedView,
    Column,
    /// A column's default; the name is the column's.
    Default,
    ForeignKey,
    Constraint,
    Index,
    Type,
    Sequence,
    Function,
    Trigger,
    Attachment,
}

/// All that a refused statement or a rolled-back transaction must restore.
#[derive(Clone)]
struct Snapshot(Schema, WaitingKeys);

impl Interpreter {
    pub fn new(schema: Schema) -> Self {
        Self::with_strictness(schema, Strictness::Engine)
    }

    pub fn with_strictness(schema: Schema, strictness: Strictness) -> Self {
        let (waiting, session, siblings, touched, outcome) = Default::default();
        let lookup = if strictness == Strictness::File { Lookup::default() } else { Lookup::resume(&schema) };
        Self { schema, waiting, strictness, session, lookup, siblings, touched, outcome }
    }

    /// The schema in mid-session: with temporary tables, and foreign keys whose parent is still to come.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn into_schema(mut self) -> Schema {
        self.end_session();
        if self.strictness != Strictness::File {
            std::mem::take(&mut self.lookup).leave_behind();
        }
        self.settled_schema()
    }

    /// Applies the whole statement, or nothing.
    pub fn apply(&mut self, statement: &Statement) -> Result<Outcome> {
        let result = self.atomically(statement);
        let mut outcome = std::mem::take(&mut self.outcome);
        outcome.cascaded.sort();
        result.map(|()| outcome)
    }

    fn atomically(&mut self, statement: &Statement) -> Result {
        let (before, outcome) = (self.snapshot(), self.outcome.clone());
        let result = self.run(statement);
        let mut touched = std::mem::take(&mut self.touched);
        if result.is_err() {
            self.restore(before);
            self.outcome = outcome;
            return result;
        }
        touched.sort_unstable();
        touched.dedup();
        let rules = self.rules();
        for id in touched {
            self.schema.tables.update(id, |table| rules.finish_table(before.0.tables.get(id).map(Arc::as_ref), table));
        }
        result
    }

    fn run(&mut self, statement: &Statement) -> Result {
        match statement {
            Statement::CreateNamespace { name, if_not_exists } => self.create_namespace(name, *if_not_exists),
            Statement::CreateExtension { name, if_not_exists } => self.create_extension(name, *if_not_exists),
            Statement::CreateTable(create) => self.create_table(create),
            Statement::AlterTable(alter) => self.alter_table(alter),
            Statement::CreateIndex(create) => self.create_index(create),
            Statement::AlterIndex { name, if_exists, action } => self.alter_index(name, *if_exists, action),
            Statement::CreateView(create) => self.create_view(create),
            Statement::CreateType { name, definition } => self.create_type(name, definition),
            Statement::AlterType { name, action } => self.alter_type(name, action),
            Statement::CreateSequence { name, if_not_exists, settings } => {
                self.create_sequence(name, *if_not_exists, settings)
            }
            Statement::AlterSequence { name, if_exists, settings } => self.alter_sequence(name, *if_exists, settings),
            Statement::CreateFunction(create) => self.create_function(create),
            Statement::CreateTrigger(create) => self.create_trigger(create),
            Statement::CreateAttachment(create) => self.create_attachment(create),
            Statement::Amend { object, clauses } => self.amend(object, clauses),
            Statement::Drop(drop) => self.drop_objects(drop),
            Statement::Rename { object, to, if_exists } => {
                self.rename_object(object, to.schema.as_ref(), Some(&to.name), *if_exists)
            }
            Statement::SetSchema { object, schema, if_exists } => {
                self.rename_object(object, Some(schema), None, *if_exists)
            }
            Statement::Comment { object, text } => self.comment(object, text.clone().filter(|text| !text.is_empty())),
            Statement::Transaction(step) => self.transaction(step),
            Statement::Set { name, values, local } => self.set(name, values, *local),
            // A file's rows are not read, so neither are their faults.
            Statement::Lock { .. } | Statement::Truncate { .. } | Statement::ChangeRows(_)
                if self.strictness == Strictness::File =>
            {
                Ok(())
            }
            Statement::Lock { tables, .. } | Statement::Truncate { tables, .. } => self.expect_tables(tables),
            Statement::ChangeRows(change) => self.expect_tables(std::slice::from_ref(&change.table)),
            Statement::Run(query) => self.expect_no_hidden_changes(query),
            Statement::Block { body, tolerates: Tolerance::Nothing } => self.run_all(body),
            Statement::Block { body, tolerates } => self.run_tolerantly(body, tolerates),
            Statement::If { condition, then, otherwise } => match self.answer(condition) {
                Some(holds) => self.run_all(if holds { then } else { otherwise }),
                None => self.run_on_a_guess(then),
            },
            Statement::Note(conditions) => {
                let answers: Vec<_> = conditions.iter().map(|(name, it)| (name.clone(), self.answer(it))).collect();
                self.session.answers.extend(answers);
                Ok(())
            }
            Statement::Use(name) => self.use_database(name),
            Statement::Maintain(_) | Statement::Raise(_) | Statement::Skipped(_) => Ok(()),
            Statement::NotUnderstood { cause } => Err(ErrorKind::NotUnderstood.because(cause)),
        }
    }

    fn run_all(&mut self, body: &[Statement]) -> Result {
        body.iter().try_for_each(|statement| self.atomically(statement))
    }

    fn run_tolerantly(&mut self, body: &[Statement], tolerates: &Tolerance) -> Result {
        let (before, outcome) = (self.snapshot(), self.outcome.clone());
        match (self.run_all(body), tolerates) {
            (Err(refusal), Tolerance::Kinds(kinds)) if !kinds.contains(&refusal.kind) => Err(refusal),
            (Err(refusal), _) if refusal.kind == ErrorKind::NotUnderstood => Err(refusal),
            (Err(_), _) => {
                self.restore(before);
                self.outcome = outcome;
                Ok(())
            }
            (Ok(()), _) => Ok(()),
        }
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot(self.schema.clone(), self.waiting.clone())
    }

    fn restore(&mut self, Snapshot(schema, waiting): Snapshot) {
        (self.schema, self.waiting) = (schema, waiting);
    }

    /// Refuses, or only warns, as the strictness has it.
    fn object_to(&mut self, refusal: Refusal) -> Result {
        if self.strictness == Strictness::Engine {
            return Err(refusal);
        }
        self.outcome.warnings.push(refusal);
        Ok(())
    }

    fn dialect(&self) -> Dialect {
        self.schema.dialect
    }

    fn is_postgres(&self) -> bool {
        self.dialect() == Dialect::Postgres
    }

    fn rules(&self) -> &'static dyn Rules {
        rules::of(self.dialect())
    }

    fn habits(&self) -> Habits {
        self.rules().habits()
    }

    /// A table, or a view in the shape of one, so that columns, indexes and comments have one code path.
    pub fn table(&self, id: TableId) -> Result<Arc<Table>> {
        let view = || {
            let view = self.schema.views.get(id)?;
            let (columns, indexes) = (view.columns.clone(), view.indexes.clone());
            let (options, comment) = (view.options.clone(), view.comment.clone());
            Some(Arc::new(Table { id, columns, indexes, options, comment, ..Table::new(view.name.clone()) }))
        };
        let found = self.schema.tables.get(id).cloned().or_else(view);
        found.ok_or_else(|| ErrorKind::UndefinedTable.because("the table no longer exists"))
    }

    /// Changes what [`Self::table`] gives.
    fn edit(&mut self, id: TableId, change: impl FnOnce(&mut Table)) {
        if self.schema.tables.contains(id) {
            self.schema.tables.update(id, change);
            self.touched.push(id);
        } else if let Ok(mut table) = self.table(id).map(Arc::unwrap_or_clone) {
            change(&mut table);
            self.schema.views.update(id, |view| {
                (view.name, view.columns, view.indexes) = (table.name, table.columns, table.indexes);
                (view.options, view.comment) = (table.options, table.comment);
            });
        }
    }
}

/// The end of `IF EXISTS` and `IF NOT EXISTS`: nothing happens, or the statement is refused.
fn unless(is_excused: bool, refusal: Refusal) -> Result {
    if is_excused { Ok(()) } else { Err(refusal) }
}
