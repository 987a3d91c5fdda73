//! Reads the body of a MySQL procedure that a migration makes only to guard its DDL.

use crowfoot_schema::Dialect;

use super::guard::condition_in;
use super::parser::Parser;
use crate::statement::{Statement, Tolerance};

const MOST_LEVELS: usize = 64;

/// What a call runs. `None` unless the procedure has no parameters, and only plain statements, `IF`s and a handler
/// that passes over every error.
pub(crate) fn procedure_body(definition: &str, dialect: Dialect) -> Option<Statement> {
    let mut parser = Parser::new(definition, dialect);
    parser.eat("create procedure").then_some(())?;
    parser.until("(");
    parser.eat("( )").then_some(())?;
    parser.until("begin");
    parser.eat("begin").then_some(())?;
    let is_tolerant = parser.eat("declare continue handler for sqlexception begin end ;");
    let tolerates = if is_tolerant { Tolerance::Everything } else { Tolerance::Nothing };
    let body = parser.steps(&tolerates, 0)?;
    (parser.eat("end") && parser.is_done()).then(|| Statement::block(body))
}

impl Parser<'_> {
    fn steps(&mut self, tolerates: &Tolerance, depth: usize) -> Option<Vec<Statement>> {
        let mut steps = Vec::new();
        while !self.sees("end|else|elseif") {
            let step = if self.eat("if") {
                self.branches(tolerates, depth)?
            } else if self.sees("create|alter|drop|rename|insert|update|delete|set|select") {
                let body = vec![super::lower(self.until(";"), self.dialect)];
                Statement::Block { body, tolerates: tolerates.clone() }
            } else {
                return None;
            };
            steps.push(self.eat(";").then_some(step)?);
        }
        Some(steps)
    }

    /// From after `IF` or `ELSEIF` to after `END IF`.
    fn branches(&mut self, tolerates: &Tolerance, depth: usize) -> Option<Statement> {
        let condition = condition_in(self.until("then"), self.dialect);
        (self.eat("then") && depth < MOST_LEVELS).then_some(())?;
        let then = self.steps(tolerates, depth + 1)?;
        if self.eat("elseif") {
            return Some(Statement::If { condition, then, otherwise: vec![self.branches(tolerates, depth + 1)?] });
        }
        let otherwise = if self.eat("else") { self.steps(tolerates, depth + 1)? } else { Vec::new() };
        self.eat("end if").then_some(Statement::If { condition, then, otherwise })
    }
}
