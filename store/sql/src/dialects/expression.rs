//! Finds where an expression ends. Its text is kept, so it needs no tree.

use super::parser::{Parsed, Parser};
use crate::quote::literal;
use crate::tokens::TokenKind;

const WORD_OPERATORS: &str = "and|or|xor|like|in|is|between|collate|regexp|rlike|glob|match|escape|div|mod";

impl<'a> Parser<'a> {
    /// Takes a whole expression.
    pub fn expression(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        loop {
            while self.eat("not") {}
            self.arithmetic()?;
            if self.eat("isnull|notnull") && self.is_done() {
                break;
            }
            let is_negated = self.eat("not");
            if self.eat("is not distinct from") || self.eat("is distinct from") || self.eat("at time zone") {
            } else if is_negated {
                self.expect(WORD_OPERATORS)?;
            } else if !self.eat(WORD_OPERATORS) {
                break;
            }
        }
        Ok(self.since(start))
    }

    /// Takes operands and the signs between them, and so stops before `NOT NULL` and `COLLATE`.
    pub fn arithmetic(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        loop {
            while self.eat("+|-|~|!|interval") {}
            self.operand()?;
            self.eat("microsecond|second|minute|hour|day|week|month|quarter|year");
            let operators = self.at;
            while self.peek().is_some_and(|token| token.is_any("+ - * / % & | ^ = < > <= >= <> != || -> ->>")) {
                self.at += 1;
            }
            if self.at == operators {
                return Ok(self.since(start));
            }
        }
    }

    fn operand(&mut self) -> Parsed<()> {
        if self.sees("(") {
            return self.inner_expression().map(drop);
        }
        if self.eat("case") {
            let mut open = 1;
            while open > 0 {
                open += self.token("`END`", |token| Some(i32::from(token.is("case")) - i32::from(token.is("end"))))?;
            }
            return Ok(());
        }
        if self.sees_kind(TokenKind::String) {
            return self.string().map(drop);
        }
        self.eat("next value for");
        let is_operand = |kind| !matches!(kind, TokenKind::Symbol | TokenKind::Unterminated);
        let first =
            self.token("an expression", |token| (is_operand(token.kind) && !token.is("not")).then_some(token))?;
        // `_utf8mb4'a'` and `DATE '2001-01-01'`.
        if self.sees_kind(TokenKind::String) && (first.text.starts_with('_') || first.is_any("date time timestamp")) {
            return self.string().map(drop);
        }
        self.optional_group()?;
        while self.eat(".|::") {
            self.name()?;
            self.optional_group()?;
        }
        Ok(())
    }

    /// Takes an expression in parentheses and gives it without them.
    pub fn inner_expression(&mut self) -> Parsed<&'a str> {
        match self.group()? {
            "" => Err("a pair of parentheses is empty where an expression is due".into()),
            inside => Ok(inside),
        }
    }

    /// What follows `DEFAULT`; `None` for `NULL`, which is the same as no default.
    pub fn default_value(&mut self) -> Parsed<Option<String>> {
        let start = self.at;
        self.arithmetic()?;
        let end = self.at;
        let (text, bare) = (self.since(start), self.without_parentheses(start, end));
        Ok(match self.tokens[start..end] {
            _ if bare.eq_ignore_ascii_case("null") => None,
            _ if self.is_sql_server() => Some(bare.into()),
            [only] if only.text.starts_with('"') => {
                only.string().or(only.name().map(String::from)).map(|value| literal(&value, self.dialect))
            }
            _ => Some(text.into()),
        })
    }

    /// SQL Server wraps what it scripts in parentheses, often twice.
    pub fn without_parentheses(&mut self, mut start: usize, mut end: usize) -> &'a str {
        let resume = self.at;
        loop {
            self.at = start;
            if !self.sees("(") || self.group().is_err() || self.at != end {
                break;
            }
            (start, end) = (start + 1, end - 1);
        }
        self.at = end;
        let text = self.since(start);
        self.at = resume;
        text
    }
}
