//! Lowers the DDL of MySQL, MariaDB, SQLite and SQL Server, and holds those engines' rules.
//!
//! One parser serves all four, since their DDL differs less than it agrees. It keeps expressions,
//! queries and bodies as text, so it does not depend on knowing their grammar.

mod alter;
mod body;
mod column;
mod constraint;
mod expression;
mod guard;
mod objects;
mod parser;
mod partitions;
mod procedures;
mod rows;
mod rules;
mod session;
mod table;
#[cfg(test)]
mod tests;
mod types;

use crowfoot_schema::{DataType, Dialect, FunctionKind};

pub(crate) use self::body::procedure_body;
pub(crate) use self::guard::{decide, taken};
use self::objects::Opening;
use self::parser::{Parsed, Parser};
pub(crate) use self::partitions::repartitioned;
pub use self::rules::character_width;
pub(crate) use self::rules::{MySql, SqlServer, Sqlite};
use crate::statement::*;
use crate::{ErrorKind, Refusal};

/// Statements that never shape a schema.
const HARMLESS_VERBS: &str = "values|show|describe|desc|explain|lock|unlock|flush|grant|revoke|deny|analyze|check|\
    checksum|repair|vacuum|reindex|attach|detach|load|bulk|do|execute|deallocate|install|uninstall|reset|change|start|stop|\
    print|declare|raiserror|throw|return|goto|dbcc|checkpoint|backup|restore|open|close|fetch|waitfor|reconfigure|\
    break|continue|enable|disable|setuser|revert|prepare|handler|xa|kill|cache|purge|(";

/// What `CREATE`, `ALTER` and `DROP` may name that is no part of a diagram.
const FOREIGN_OBJECTS: &str = "database|schema|user|role|login|server|tablespace|undo|logfile|instance|resource|\
    statistics|authorization|application|master|certificate|symmetric|asymmetric|credential|column|fulltext|xml|\
    partition|assembly|queue|service|contract|message|route|endpoint|external|workload|search|prepare";

pub(crate) fn lower(text: &str, dialect: Dialect) -> Statement {
    Parser::new(text, dialect).whole_statement().unwrap_or_else(Statement::not_understood)
}

pub(crate) fn parse_type(text: &str, dialect: Dialect) -> Result<DataType, Refusal> {
    parse_all(text, dialect, Parser::data_type)
}

pub(crate) fn check_expression(text: &str, dialect: Dialect) -> Result<(), Refusal> {
    parse_all(text, dialect, |parser| {
        let expression = parser.expression()?;
        // A comment could swallow what is written after it, or hold code that MySQL runs.
        let is_hidden = |pair: &[crate::tokens::Token]| text[pair[0].end()..pair[1].start].contains("!");
        let is_clean = !parser.tokens.iter().any(|token| token.is(";")) && !parser.tokens.windows(2).any(is_hidden);
        parser.expect_end()?;
        (is_clean && expression == text.trim()).then_some(()).ok_or("expected one expression, without comments".into())
    })
}

fn parse_all<'a, T>(
    text: &'a str,
    dialect: Dialect,
    parse: impl FnOnce(&mut Parser<'a>) -> Parsed<T>,
) -> Result<T, Refusal> {
    let mut parser = Parser::new(text, dialect);
    let parsed = parse(&mut parser).and_then(|value| parser.expect_end().map(|()| value));
    parsed.map_err(|cause| ErrorKind::NotUnderstood.because(cause))
}

impl Parser<'_> {
    fn whole_statement(&mut self) -> Parsed<Statement> {
        let statement = self.statement()?;
        self.expect_end()?;
        Ok(statement)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        if let Some(verb) = self.take("create|alter") {
            let opening = self.opening(verb == "alter")?;
            return if verb == "alter" { self.alter(opening) } else { self.create(opening) };
        }
        // A batch may start with a procedure's name alone.
        let is_bare_call = self
            .tokens
            .iter()
            .take(3)
            .any(|token| token.name().is_some_and(|name| name.to_lowercase().starts_with("sp_")));
        if self.eat("drop") {
            self.drop_objects()
        } else if self.eat("rename table|tables") {
            self.rename_tables()
        } else if self.is_sql_server() && (self.eat("exec|execute") || is_bare_call) {
            self.execute()
        } else if self.eat("begin not atomic") {
            let holds_ddl = self.holds_dynamic_ddl() || self.seek("create|alter|drop|rename");
            if holds_ddl {
                Err("the block may change the schema, and is not run".into())
            } else {
                Ok(self.skip_as("BEGIN NOT ATOMIC"))
            }
        } else if self.eat("call") {
            let procedure = self.qualified()?;
            Ok(self.call(&procedure.name))
        } else if self.sees("select") {
            self.select()
        } else if let Some(statement) = self.session_statement()? {
            Ok(statement)
        } else if self.sees("prepare|execute|declare") && self.holds_dynamic_ddl() {
            self.prepared_ddl()
        } else if let Some(verb) = self.take(HARMLESS_VERBS) {
            Ok(self.skip_as(&verb.to_uppercase()))
        } else if self.is_sql_server() && self.eat("_ :") {
            // A label.
            if self.is_done() { Ok(self.skip_as("LABEL")) } else { Err(self.expected("a statement")) }
        } else {
            Err(self.expected("a statement"))
        }
    }

    fn create(&mut self, opening: Opening) -> Parsed<Statement> {
        if self.eat("table") {
            let Opening { or_replace, temporary, .. } = opening;
            return self.create_table(CreateTable { or_replace, temporary, ..CreateTable::default() });
        }
        if self.eat("fulltext index on") {
            let table = self.qualified()?;
            return Ok(self.attachment(table.clone(), Some(table), opening));
        }
        if self.eat("event|synonym") || self.eat("xml schema collection") || self.eat("security policy") {
            self.eat("if not exists");
            let name = self.qualified()?;
            return Ok(self.attachment(name, None, opening));
        }
        let (start, mut index) = (self.at, IndexDefinition::default());
        self.index_kind(&mut index);
        if self.eat("index") {
            return self.create_index(index, opening.or_replace);
        }
        self.at = start;
        if self.is_sql_server() && self.eat("schema") {
            self.eat("authorization");
            let name = self.name()?;
            self.eat("authorization _");
            Ok(Statement::CreateNamespace { name, if_not_exists: false })
        } else if self.is_sql_server() && self.eat("type") {
            self.create_type()
        } else if self.eat("sequence") {
            self.sequence(false)
        } else {
            self.define(opening)
        }
    }

    fn alter(&mut self, opening: Opening) -> Parsed<Statement> {
        if self.eat("table") {
            self.alter_table()
        } else if self.eat("sequence") {
            self.sequence(true)
        } else if self.sees("schema _ transfer") {
            self.transfer()
        } else if self.sees("index|event") {
            Ok(self.skip_as_opened())
        } else if self.is_mysql() && self.sees("function|procedure") {
            Err("a change to a routine's characteristics is not followed".into())
        } else {
            self.define(opening)
        }
    }

    /// The objects whose `ALTER` is a whole new definition.
    fn define(&mut self, opening: Opening) -> Parsed<Statement> {
        if self.eat("view") {
            self.create_view(opening)
        } else if self.eat("trigger") {
            self.create_trigger(opening)
        } else if self.eat("function") {
            self.create_routine(FunctionKind::Function, opening)
        } else if self.eat("procedure|proc") {
            self.create_routine(FunctionKind::Procedure, opening)
        } else {
            self.skip_known()
        }
    }

    /// SQL Server's `ALTER SCHEMA a TRANSFER b.c`.
    fn transfer(&mut self) -> Parsed<Statement> {
        self.expect("schema")?;
        let schema = self.name()?;
        self.expect("transfer")?;
        let is_type = self.take("_ ::").is_some_and(|class| class == "type ::");
        let name = self.qualified()?;
        let moving = |object| Statement::SetSchema { object, schema: schema.clone(), if_exists: false };
        Ok(if is_type {
            moving(ObjectName::Type(name))
        } else {
            procedures::on_any_object(&name, moving(ObjectName::Table(name.clone())), moving)
        })
    }

    /// Skips a statement about something that is no part of a diagram, and refuses any other.
    fn skip_known(&mut self) -> Parsed<Statement> {
        if self.sees(FOREIGN_OBJECTS) {
            Ok(self.skip_as_opened())
        } else {
            Err(self.expected("a kind of object, such as TABLE"))
        }
    }

    fn skip_as_opened(&mut self) -> Statement {
        self.at = self.tokens.len().min(2);
        self.skip_as(&self.words_since(0).to_uppercase())
    }

    fn skip_as(&mut self, words: &str) -> Statement {
        self.rest();
        Statement::Skipped(words.into())
    }
}
