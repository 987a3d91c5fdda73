//! Follows the statements in order, and hands each to the part that knows it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::statement::{Statement, Tolerance};
use crowfoot_sql::{ErrorKind, Interpreter, Refusal, opening_words, quote};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cost::Costs;
use super::evidence::{Evidence, Hazard, Note, Test};
use super::loss::Damage;
use super::model::{Counter, Position, Rows, Told};
use super::transaction::Transaction;
use super::{Finding, Kind, Script};

const WORDS_QUOTED: usize = 12;

/// The starts of statements that the interpreter passes over, but which may do anything.
const OPAQUE: [&str; 8] = [
    "execute|exec|load|bulk|repair|source|reassign",
    "explain analyze|analyse|(",
    "drop database|schema",
    "begin not atomic",
    "\\ i|ir|include|include_relative|copy|gexec",
    ". read|import|restore",
    "alter extension",
    "merge",
];

pub struct Analyser<'a> {
    pub before: &'a Schema,
    pub estimates: &'a Estimates,
    pub dialect: Dialect,
    /// Answers questions about `before`.
    pub start: Interpreter,
    pub interpreter: Interpreter,
    pub state: State,
    pub transaction: Transaction,
    pub costs: Costs,
    pub evidence: Evidence,
    pub place: Arc<Place>,
    /// The hazards of this statement by their message, so that those of partitions fold into one.
    reported: FxHashMap<String, usize>,
    /// Every name that the scripts spell out.
    pub named: FxHashSet<Name>,
    /// Rows that the statement at hand can name besides tables, such as those that fired its trigger.
    pub named_rows: Vec<(Name, Rows)>,
    /// The state of each sequence that a probe reads, by the name that it has there.
    pub sequences: FxHashMap<Name, Rows>,
    pub written: FxHashSet<TableId>,
    pub refreshed: FxHashSet<TableId>,
    /// Each statement that changed the schema, with the schema after it.
    pub history: Vec<(Arc<Place>, Schema)>,
    /// `ctid` or `rowid`, if the scripts use it.
    pub row_address: Option<&'static str>,
    /// A probe may now be refused where the statement would not be.
    pub is_approximate: Cell<bool>,
    /// The schema may differ from the interpreter's.
    pub has_lost_track: bool,
    /// The triggers, cascades and blocks that the statement at hand runs inside.
    pub depth: usize,
    /// How many of those it has set off.
    pub consequences: usize,
    pub now: String,
    pub views_read: Cell<usize>,
    pub parsed_types: RefCell<FxHashMap<Name, Told<DataType>>>,
    numbers: Cell<usize>,
}

/// What a rollback takes back.
#[derive(Clone, Default)]
pub struct State {
    /// Each with the number of blind spots that had been passed when it was set.
    pub rows: imbl::HashMap<TableId, (usize, Rows)>,
    /// The statements so far that may have changed any row.
    pub blind_spots: usize,
    pub damages: imbl::Vector<Damage>,
    /// The sequences that have been drawn from or set.
    pub counters: imbl::HashMap<Counter, Position>,
    /// The tables that were given rows.
    pub inserted: imbl::HashSet<TableId>,
}

#[derive(Debug, Default)]
pub struct Place {
    pub order: usize,
    pub file: String,
    pub line: usize,
    pub text: String,
    words: String,
}

impl<'a> Analyser<'a> {
    pub fn new(before: &'a Schema, estimates: &'a Estimates, scripts: &[Script]) -> Self {
        let dialect = before.dialect;
        let named: FxHashSet<_> = scripts.iter().flat_map(|script| Phrase::new(&script.sql, dialect).names()).collect();
        let address = if dialect == Dialect::Postgres { "ctid" } else { "rowid" };
        let mut evidence = Evidence::default();
        evidence.may_run_own_code = dialect == Dialect::Postgres;
        Self {
            before,
            estimates,
            dialect,
            start: Interpreter::new(before.clone()),
            interpreter: Interpreter::new(before.clone()),
            state: State::default(),
            transaction: Transaction::default(),
            costs: Costs::default(),
            evidence,
            place: Arc::default(),
            reported: FxHashMap::default(),
            row_address: Some(address).filter(|it| named.contains(*it) && !dialect.is_mysql_family()),
            named,
            named_rows: Vec::new(),
            sequences: FxHashMap::default(),
            written: FxHashSet::default(),
            refreshed: FxHashSet::default(),
            history: Vec::new(),
            is_approximate: Cell::new(false),
            has_lost_track: false,
            depth: 0,
            consequences: 0,
            now: jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M:%S").to_string(),
            views_read: Cell::new(0),
            parsed_types: RefCell::default(),
            numbers: Cell::new(0),
        }
    }

    pub fn follow_script(&mut self, script: &Script) {
        if script.in_transaction {
            self.follow(&Statement::Transaction(crowfoot_sql::statement::Transaction::Begin));
        }
        for located in crowfoot_sql::parse(&script.sql, self.dialect) {
            let words = opening_words(&located.text, self.dialect, WORDS_QUOTED);
            let (order, file) = (self.place.order + 1, script.file.clone());
            self.move_to(Arc::new(Place { order, file, line: located.line, text: located.text, words }));
            self.follow(&self.interpreter.called_body(&located.statement).unwrap_or(located.statement));
            self.finish_statement();
        }
        self.finish_session();
    }

    pub fn move_to(&mut self, place: Arc<Place>) {
        (self.place, self.consequences) = (place, 0);
        self.reported.clear();
    }

    pub fn follow(&mut self, statement: &Statement) {
        if let Err(refusal) = self.attempt(statement) {
            self.refused(refusal);
        }
    }

    fn attempt(&mut self, statement: &Statement) -> Result<(), Refusal> {
        match statement {
            Statement::Block { body, tolerates } => return self.attempt_block(body, tolerates),
            Statement::If { condition, then, otherwise } => {
                let unsettled =
                    || ErrorKind::NotUnderstood.because("it runs under a condition that the schema does not settle");
                let branch = if self.interpreter.answer(condition).ok_or_else(unsettled)? { then } else { otherwise };
                return branch.iter().try_for_each(|statement| self.attempt(statement));
            }
            Statement::ChangeRows(change) if self.is_bookkeeping(&change.table) => return Ok(()),
            Statement::AlterTable(alter)
                if self.is_bookkeeping(&alter.table) && self.table_named(&alter.table).is_none() =>
            {
                return Ok(());
            }
            _ if self.sets_utc_in_vain(statement) => return Ok(()),
            // SQLite passes over this in silence.
            Statement::Set { name, values, .. }
                if self.dialect == Dialect::Sqlite && name == "foreign_keys" && self.transaction.is_open() =>
            {
                self.report_idle_pragma(values);
                return Ok(());
            }
            _ => {}
        }
        let old = self.schema().clone();
        self.check_transaction(statement);
        self.check_refusals(statement);
        let cost = self.cost_of(statement);
        self.before_change(statement);
        let outcome = self.interpreter.apply(statement)?;
        self.pay(cost);
        match statement {
            Statement::Transaction(step) => self.take_transaction_step(step),
            Statement::ChangeRows(change) => self.change_rows(change),
            Statement::Truncate { tables, cascade } => self.truncate(tables, *cascade),
            Statement::Run(query) => self.run_query(query),
            Statement::Raise(condition) => self.raise(condition.as_deref()),
            Statement::Skipped(_) if OPAQUE.iter().any(|start| self.statement_text().after(start).is_some()) => {
                return Err(ErrorKind::NotUnderstood.because("what it does is not in the script"));
            }
            Statement::Skipped(_)
                if self.statement_text().after("select|with|do").is_some() && self.dialect != Dialect::Postgres =>
            {
                self.check_calls(&self.place.clone().text, Test::Always);
            }
            Statement::Skipped(_)
            | Statement::Note(_)
            | Statement::Set { .. }
            | Statement::Lock { .. }
            | Statement::Maintain(_) => {}
            _ => {
                self.pay_for_changes(&old, statement);
                self.reshape(&old, statement);
                self.check_expressions(&old);
                self.check_mysql_tables(&old);
                self.report_cascade(&outcome, &old);
                self.history.push((self.place.clone(), self.schema().clone()));
            }
        }
        Ok(())
    }

    fn attempt_block(&mut self, body: &[Statement], tolerates: &Tolerance) -> Result<(), Refusal> {
        let is_procedural = self.statement_text().after("do").is_some();
        let was_approximate = self.is_approximate.replace(self.is_approximate.get() || is_procedural);
        let saved = (*tolerates != Tolerance::Nothing)
            .then(|| (self.interpreter.clone(), self.state.clone(), self.costs.mark()));
        let first_hazard = self.evidence.hazards.len();
        self.depth += usize::from(is_procedural);
        let result = body.iter().try_for_each(|statement| self.attempt(statement));
        self.depth -= usize::from(is_procedural);
        self.is_approximate.set(was_approximate || !is_procedural && self.is_approximate.get());
        let Some((interpreter, state, costs)) = saved else { return result };
        match (result, tolerates) {
            (Err(refusal), Tolerance::Kinds(kinds)) if !kinds.contains(&refusal.kind) => return Err(refusal),
            (Err(refusal), _) if refusal.kind == ErrorKind::NotUnderstood => return Err(refusal),
            (Err(_), _) => {
                (self.interpreter, self.state) = (interpreter, state);
                self.costs.return_to(costs);
                self.evidence.hazards.truncate(first_hazard);
                self.reported.retain(|_, at| *at < first_hazard);
            }
            // The handler may catch what the rows cause, and then undoes the block.
            (Ok(()), Tolerance::Everything) => {
                let hazards = self.evidence.hazards.iter_mut().skip(first_hazard);
                hazards.filter(|it| it.finding.kind == Kind::CanFail).for_each(|it| it.test = it.test.clone().maybe());
            }
            (Ok(()), _) => {}
        }
        Ok(())
    }

    fn refused(&mut self, refusal: Refusal) {
        if refusal.kind == ErrorKind::NotUnderstood {
            self.not_analysed(&refusal.message, Test::Always);
            self.costs.is_incomplete = true;
        } else if self.has_lost_track {
            let message = format!("{refusal}, unless an earlier statement that could not be followed changes that");
            self.report(Note::new(Kind::NotAnalysed, message));
        } else {
            let safer = match refusal.kind {
                ErrorKind::HasDependents | ErrorKind::NotSupported => {
                    Some("Drop what depends on it first, and create that again afterwards.")
                }
                _ => None,
            };
            self.report(Note {
                safer: safer.map(Into::into),
                ..Note::failure(refusal.kind.sqlstate(), refusal.message)
            });
        }
        self.has_lost_track = true;
    }

    /// Notes something that may change any row, if the test comes true.
    pub fn not_analysed(&mut self, cause: &str, test: Test) {
        self.state.blind_spots += usize::from(!test.is_never());
        let note = Note::new(Kind::NotAnalysed, cause).when(test);
        self.report(note.safer("Review it yourself, and try it on a copy of the database."));
    }

    pub fn report(&mut self, note: Note) {
        if note.test.is_never() {
            return;
        }
        if let Some(&earlier) = self.reported.get(&note.message) {
            match &mut self.evidence.hazards[earlier].test {
                Test::Sum(tests) => tests.push(note.test),
                Test::Always => {}
                test => *test = Test::Sum(vec![test.clone(), note.test]),
            }
            return;
        }
        self.reported.insert(note.message.clone(), self.evidence.hazards.len());
        let table = note.table.map(|id| self.schema_with(id).partition_root(id));
        let column = note.table.zip(note.column).and_then(|(table, column)| {
            let named = |schema: &Schema| {
                schema.columns_of(table).iter().find(|it| it.id == column).map(|it| it.name.to_string())
            };
            named(self.schema()).or_else(|| named(self.before))
        });
        let Place { order, file, line, words, .. } = &*self.place;
        let finding = Finding {
            kind: note.kind,
            severity: note.severity,
            file: file.clone(),
            line: *line,
            statement: words.clone(),
            table: table.map(|id| self.schema_with(id).short_name(id)),
            column,
            table_id: table,
            column_id: note.column.filter(|_| table == note.table),
            message: note.message,
            safer: note.safer,
            estimated_rows: table.and_then(|id| self.estimated_rows(id)),
            counted_rows: None,
        };
        let sqlstate = note.sqlstate.filter(|_| self.dialect == Dialect::Postgres);
        self.evidence.hazards.push(Hazard {
            order: *order,
            finding,
            test: note.test,
            sqlstate,
            is_quiet: note.is_quiet,
        });
    }

    fn estimated_rows(&self, id: TableId) -> Option<u64> {
        let rows = |id| self.estimates.get(&id).and_then(|estimate| estimate.rows);
        rows(id).or_else(|| {
            self.start.family(id, !self.estimates.is_empty()).into_iter().filter_map(rows).reduce(u64::saturating_add)
        })
    }

    /// Alembic's scripts note their own revision in a table.
    fn is_bookkeeping(&self, table: &QualifiedName) -> bool {
        let tools = ["schema_migrations", "django_migrations", "__EFMigrationsHistory", "_prisma_migrations"];
        table.name == "alembic_version"
            || (tools.contains(&table.name.as_str()) && self.interpreter.find_relation(table).is_none())
    }

    pub fn schema(&self) -> &Schema {
        self.interpreter.schema()
    }

    /// The present schema or, for a table that is gone, the first.
    pub fn schema_with(&self, id: TableId) -> &Schema {
        if self.schema().name_of(id).is_some() { self.schema() } else { self.before }
    }

    pub fn table(&self, id: TableId) -> Option<Arc<Table>> {
        self.schema().tables.get(id).cloned()
    }

    pub fn table_named(&self, name: &QualifiedName) -> Option<Arc<Table>> {
        self.table(self.interpreter.find_relation(name)?)
    }

    /// A table's name in a message. A partition goes by its parent's.
    pub fn table_words(&self, table: &Table) -> String {
        let schema = self.schema_with(table.id);
        let root = schema.name_of(schema.partition_root(table.id)).filter(|_| table.partition_of.is_some());
        root.unwrap_or(&table.name).short(self.dialect)
    }

    pub fn column_words(&self, table: &Table, column: &Column) -> String {
        format!("{}.{}", self.table_words(table), column.name)
    }

    pub fn phrase<'t>(&self, text: &'t str) -> Phrase<'t> {
        Phrase::new(text, self.dialect)
    }

    pub fn statement_text(&self) -> Phrase<'_> {
        self.phrase(&self.place.text)
    }

    /// MySQL's `IGNORE` makes warnings of errors.
    pub fn ignores_errors(&self) -> bool {
        self.statement_text().after("insert|update|alter ignore").is_some()
    }

    pub fn quoted(&self, name: &str) -> String {
        quote::identifier(name, self.dialect).into_owned()
    }

    /// The name under which [`Rows`] holds a column.
    pub fn key(&self, name: &str) -> Name {
        self.dialect.fold(name)
    }

    pub fn next_number(&self) -> usize {
        self.numbers.replace(self.numbers.get() + 1) + 1
    }
}
