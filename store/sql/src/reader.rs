//! Reads SQL files into one schema, and reports what it could not take.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use crowfoot_schema::{Cancelled, ConstraintId, Name, Progress, QualifiedName, Schema};
use rustc_hash::FxHashMap;

use crate::interpret::{Interpreter, Outcome, Strictness};
use crate::parse::{Located, lower_all, opening_words};
use crate::split::{SplitError, Splitter};
use crate::statement::{ObjectName, Statement, TableAction};
use crate::{ErrorKind, Refusal, parse};

/// Statements are lowered in batches, one while the one before is applied. This bounds the memory they take.
const BATCH_STATEMENTS: usize = 512;
const BATCH_BYTES: usize = 4 << 20;
const WORDS_QUOTED: usize = 6;

/// A statement that was not understood, or that the engine would refuse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    /// Its first few words.
    pub statement: String,
    pub refusal: Refusal,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub problems: Vec<Problem>,
    pub applied: usize,
    /// How many statements of each kind left the schema as it was.
    pub skipped: BTreeMap<Name, usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{file}:{}: {}", .error.line, .error.fault)]
    Unreadable { file: String, error: SplitError },
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

pub struct Reader {
    interpreter: Interpreter,
    ignored: Vec<Name>,
    report: Report,
    /// Where each foreign key that had to wait was declared, in case its parent never comes.
    waiting: FxHashMap<ConstraintId, Problem>,
}

/// Applies a script as its engine would, whole or not at all.
pub fn apply_sql(schema: &mut Schema, text: &str) -> Result<Outcome, Problem> {
    let (mut interpreter, mut total) = (Interpreter::new(schema.clone()), Outcome::default());
    let mut waiting = FxHashMap::default();
    let statements = parse(text, schema.dialect);
    let problem = |located, refusal| Problem::new("", located, schema, refusal);
    for located in &statements {
        let outcome = interpreter.apply(&located.statement).map_err(|refusal| problem(located, refusal))?;
        waiting.extend(outcome.waiting.into_iter().map(|key| (key, located)));
        total.cascaded.extend(outcome.cascaded);
    }
    let mut faults = interpreter.settle_keys().into_iter();
    if let Some((located, refusal)) = faults.find_map(|(key, refusal)| Some((waiting.get(&key)?, refusal))) {
        return Err(problem(located, refusal));
    }
    *schema = interpreter.into_schema();
    Ok(total)
}

impl Reader {
    pub fn new(schema: Schema) -> Self {
        let (ignored, report, waiting) = Default::default();
        Self { interpreter: Interpreter::with_strictness(schema, Strictness::File), ignored, report, waiting }
    }

    /// Leaves out the statements on these tables, in which a migration tool keeps its own records.
    pub fn ignoring(self, tables: &[&str]) -> Self {
        Self { ignored: tables.iter().map(|&table| table.into()).collect(), ..self }
    }

    /// Reads one file as one session: its settings and temporary tables end with it.
    pub fn read(&mut self, file: &str, input: impl Read, progress: &Progress) -> Result<(), ReadError> {
        let dialect = self.interpreter.schema().dialect;
        let (mut pieces, mut lowered) = (Splitter::new(input, dialect), Vec::new());
        loop {
            progress.check()?;
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while batch.len() < BATCH_STATEMENTS && bytes < BATCH_BYTES {
                match pieces.next() {
                    Some(Err(error)) if error.is_fatal() => {
                        return Err(ReadError::Unreadable { file: file.into(), error });
                    }
                    Some(piece) => {
                        bytes += piece.as_ref().map_or(0, |piece| piece.text.len());
                        batch.push(piece);
                    }
                    None => break,
                }
            }
            if batch.is_empty() && lowered.is_empty() {
                break;
            }
            let apply = || lowered.into_iter().for_each(|located| self.apply(file, &located));
            lowered = rayon::join(apply, || lower_all(batch, dialect, false)).1;
        }
        self.interpreter.end_session();
        Ok(())
    }

    pub fn schema(&self) -> Schema {
        self.interpreter.settled_schema()
    }

    pub fn finish(mut self) -> (Schema, Report) {
        for (key, refusal) in self.interpreter.settle_keys() {
            self.report.problems.extend(self.waiting.get(&key).map(|place| Problem { refusal, ..place.clone() }));
        }
        (self.interpreter.into_schema(), self.report)
    }

    fn apply(&mut self, file: &str, located: &Located) {
        let body = self.interpreter.called_body(&located.statement);
        let statement = body.as_ref().unwrap_or(&located.statement);
        if self.is_ignored(statement) {
            return self.skip("bookkeeping");
        }
        let result = self.interpreter.apply(statement);
        let schema = self.interpreter.schema();
        let problem = |refusal| Problem::new(file, located, schema, refusal);
        match (result, statement.skipped_as()) {
            (Ok(_), Some(kind)) => self.skip(kind),
            (Ok(outcome), None) => {
                self.report.applied += 1;
                self.report.problems.extend(outcome.warnings.into_iter().map(problem));
                let unsettled = || problem(ErrorKind::UndefinedTable.because(""));
                self.waiting.extend(outcome.waiting.into_iter().map(|key| (key, unsettled())));
            }
            // A dump may begin by dropping all that it is about to create.
            (Err(refusal), _) if refusal.kind.is_undefined() && schema.tables.is_empty() && only_drops(statement) => {
                self.skip("DROP");
            }
            (Err(refusal), _) => self.report.problems.push(problem(refusal)),
        }
    }

    fn skip(&mut self, kind: &str) {
        *self.report.skipped.entry(kind.into()).or_default() += 1;
    }

    fn is_ignored(&self, statement: &Statement) -> bool {
        let is_listed = |table: &QualifiedName| self.ignored.iter().any(|name| name.eq_ignore_ascii_case(&table.name));
        let names_one = |object: &ObjectName| match object {
            ObjectName::Table(table) | ObjectName::Column { table, .. } => is_listed(table),
            _ => false,
        };
        match statement {
            Statement::CreateTable(create) => is_listed(&create.name),
            Statement::AlterTable(alter) => is_listed(&alter.table),
            Statement::CreateIndex(create) => is_listed(&create.table),
            Statement::CreateAttachment(create) => create.table.as_ref().is_some_and(is_listed),
            Statement::Drop(drop) => drop.objects.iter().all(names_one),
            Statement::Comment { object, .. } => names_one(object),
            _ => false,
        }
    }
}

fn only_drops(statement: &Statement) -> bool {
    use crate::statement::ColumnChange::SetDefault;
    let drops = |action: &TableAction| {
        matches!(action, TableAction::DropConstraint { .. } | TableAction::DropForeignKey { .. })
            || matches!(action, TableAction::AlterColumn { change: SetDefault(None), .. })
    };
    match statement {
        Statement::AlterTable(alter) => alter.actions.iter().all(drops),
        statement => matches!(statement, Statement::Drop(_)),
    }
}

impl Problem {
    fn new(file: &str, located: &Located, schema: &Schema, refusal: Refusal) -> Self {
        let head = located.text.split(['(', '\n']).next().unwrap_or_default();
        let statement = opening_words(head, schema.dialect, WORDS_QUOTED);
        Self { file: file.to_owned(), line: located.line, statement, refusal }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.as_str() {
            "" => write!(formatter, "line {}: {}", self.line, self.refusal),
            file => write!(formatter, "{file}:{}: {}", self.line, self.refusal),
        }
    }
}
