//! Statements about transactions and settings.

use itertools::Itertools;

use super::guard::{condition_in, not};
use super::parser::{Parsed, Parser};
use crate::statement::*;
use crate::tokens::{Token, tokens};

impl Parser<'_> {
    /// `None` if the statement is of another kind.
    pub fn session_statement(&mut self) -> Parsed<Option<Statement>> {
        Ok(Some(if self.eat("set|pragma") {
            self.setting()?
        } else if self.eat("use") {
            Statement::Use(self.rest().trim_matches(['`', '"', '[', ']']).into())
        } else if let Some(transaction) = self.transaction()? {
            self.rest();
            Statement::Transaction(transaction)
        } else if self.eat("truncate") {
            self.eat("table");
            let tables = vec![self.qualified()?];
            self.rest();
            Statement::Truncate { tables, cascade: false }
        } else if self.eat("optimize table") {
            let targets = self.list(Self::qualified)?;
            Statement::Maintain(Maintenance { kind: MaintenanceKind::VacuumFull, targets, concurrently: false })
        } else if self.sees("insert|replace|update|delete|merge") {
            self.change_rows(None)?
        } else if self.sees("with") {
            let with = self.until("select|insert|replace|update|delete|merge");
            if self.sees("select") || self.is_done() { self.skip_as("WITH") } else { self.change_rows(Some(with))? }
        } else {
            return Ok(None);
        }))
    }

    fn transaction(&mut self) -> Parsed<Option<Transaction>> {
        Ok(Some(if self.eat("begin") || self.eat("start transaction") {
            Transaction::Begin
        } else if self.eat("commit|end") {
            Transaction::Commit
        } else if self.eat("rollback") {
            self.eat("work|tran|transaction");
            let is_partial = self.eat("to savepoint") || self.eat("to") || (self.is_sql_server() && !self.is_done());
            if is_partial { Transaction::RollbackTo(self.name()?) } else { Transaction::Rollback }
        } else if self.eat("savepoint") || self.eat("save tran|transaction") {
            Transaction::Savepoint(self.name()?)
        } else if self.eat("release savepoint") || self.eat("release") {
            Transaction::Release(self.name()?)
        } else {
            return Ok(None);
        }))
    }

    /// Whether a string in the rest of the statement holds DDL, which may be run later.
    pub fn holds_dynamic_ddl(&self) -> bool {
        self.remaining().iter().any(|token| self.ddl_in(token).is_some())
    }

    fn ddl_in(&self, token: &Token) -> Option<String> {
        token.string().filter(|text| {
            let mut pairs = tokens(text, self.dialect).tuple_windows();
            pairs.any(|(verb, noun)| {
                verb.is_any("create alter drop rename") && noun.is_any("table index unique view fulltext")
            })
        })
    }

    /// MySQL has no `IF` outside routines, so a guarded change is written as
    /// `SET @sql = IF(condition, 'ALTER ...', 'SELECT 1')`, and then prepared. It is made at once.
    pub fn prepared_ddl(&mut self) -> Parsed<Statement> {
        let rest = self.remaining();
        let is_whole =
            self.is_mysql() && !rest.iter().any(|token| token.is_any("concat concat_ws group_concat replace ||"));
        let is_guarded = rest.iter().any(|token| token.is_any("if case select"));
        let held = rest.iter().filter_map(|token| Some((token.start, self.ddl_in(token)?)));
        let (start, ddl) = held.exactly_one().ok().filter(|_| is_whole).ok_or(DYNAMIC)?;
        let then = self.nested(&ddl);
        let condition = self.choice_of(start).unwrap_or(Condition::Unknown);
        self.rest();
        Ok(if is_guarded { Statement::If { condition, then, otherwise: Vec::new() } } else { Statement::block(then) })
    }

    /// The condition under which an `IF()` gives the string at this offset.
    fn choice_of(&mut self, start: usize) -> Option<Condition> {
        self.seek("if (").then_some(())?;
        let test = self.until(",");
        self.eat(",");
        let is_first = self.peek()?.start == start;
        self.until(",");
        (self.eat(",") && (is_first || self.peek()?.start == start)).then_some(())?;
        self.until(")");
        self.eat(")");
        // `SELECT IF(COUNT(*) = 0, ...) FROM catalog` counts the rows of the query around it.
        let test = match test.split_once(')').filter(|_| self.sees("from")) {
            Some((count, comparison)) => format!("(SELECT {count}) {}){comparison}", self.until(")")),
            None => test.to_owned(),
        };
        let condition = condition_in(&test, self.dialect);
        Some(if is_first { condition } else { not(condition) })
    }

    /// The statements that a string holds. Each level doubles the quotes, which bounds the depth.
    pub fn nested(&self, sql: &str) -> Vec<Statement> {
        crate::parse(sql, self.dialect).into_iter().map(|located| located.statement).collect()
    }

    fn setting(&mut self) -> Parsed<Statement> {
        if self.holds_dynamic_ddl() {
            return self.prepared_ddl();
        }
        let settings = self.list(|parser| {
            parser.eat("session|local");
            parser.eat("_ .");
            let name = parser.take("_").unwrap_or_default();
            parser.eat("=|:=");
            let value = parser.until(",");
            if parser.is_mysql() && name.starts_with('@') && value.starts_with('(') {
                return Ok(Statement::Note(vec![(name, condition_in(value, parser.dialect))]));
            }
            let value = value.trim_matches(['\'', '"', '(', ')', ' ']);
            Ok(Statement::Set { name: name.trim_start_matches("@@").into(), values: vec![value.into()], local: false })
        })?;
        Ok(Statement::block(settings))
    }

    /// `.dump` makes a virtual table by inserting its statement into the catalog.
    pub fn catalog_write(&mut self, verb: &str) -> Parsed<Statement> {
        match self.remaining().iter().rev().find_map(|token| token.string()).filter(|_| verb == "insert") {
            Some(sql) => {
                self.rest();
                Parser::new(&sql, self.dialect).whole_statement()
            }
            None => Err("it edits SQLite's catalog directly".into()),
        }
    }
}

pub(super) const DYNAMIC: &str = "it builds DDL as text, which cannot be read without running it";
