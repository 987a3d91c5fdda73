//! A cursor over one statement's tokens, with the pieces of grammar that every statement uses.
//!
//! A pattern is words and symbols in a row, where `|` offers a choice: `"drop key|index"`.

use crowfoot_schema::{Dialect, Name, QualifiedName};

use crate::tokens::{Token, TokenKind, tokens};

/// The error is the cause, in words for the person who wrote the statement.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub dialect: Dialect,
    pub tokens: Vec<Token<'a>>,
    pub at: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text, dialect, tokens: tokens(text, dialect).collect(), at: 0 }
    }

    pub fn is_mysql(&self) -> bool {
        self.dialect.is_mysql_family()
    }

    pub fn is_sqlite(&self) -> bool {
        self.dialect == Dialect::Sqlite
    }

    pub fn is_sql_server(&self) -> bool {
        self.dialect == Dialect::SqlServer
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.at).copied()
    }

    pub fn remaining(&self) -> &[Token<'a>] {
        &self.tokens[self.at..]
    }

    pub fn is_done(&self) -> bool {
        self.at == self.tokens.len()
    }

    /// Whether an item of a list ends here.
    pub fn is_item_done(&self) -> bool {
        self.is_done() || self.sees(",|)")
    }

    pub fn sees_kind(&self, kind: TokenKind) -> bool {
        self.peek().is_some_and(|token| token.kind == kind)
    }

    /// How many tokens the pattern matches from the one at `start`. `_` matches any.
    fn matched(&self, start: usize, pattern: &str) -> Option<usize> {
        let mut rest = self.tokens.get(start..)?.iter();
        pattern.as_bytes().split(|&byte| byte == b' ').try_fold(0, |count, choices| {
            let text = rest.next()?.text.as_bytes();
            let mut choices = choices.split(|&byte| byte == b'|');
            choices.any(|choice| choice.eq_ignore_ascii_case(text) || choice == b"_").then_some(count + 1)
        })
    }

    pub fn sees(&self, pattern: &str) -> bool {
        self.matched(self.at, pattern).is_some()
    }

    pub fn eat(&mut self, pattern: &str) -> bool {
        self.matched(self.at, pattern).inspect(|count| self.at += count).is_some()
    }

    /// Takes the pattern and gives its words in lower case.
    pub fn take(&mut self, pattern: &str) -> Option<Name> {
        let start = self.at;
        self.eat(pattern).then(|| self.words_since(start).to_lowercase().into())
    }

    /// Moves past the next match of the pattern, however deep in parentheses.
    pub fn seek(&mut self, pattern: &str) -> bool {
        let found = (self.at..self.tokens.len()).find_map(|start| Some(start + self.matched(start, pattern)?));
        found.inspect(|&end| self.at = end).is_some()
    }

    pub fn expect(&mut self, pattern: &str) -> Parsed<()> {
        match self.eat(pattern) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{}`", pattern.to_uppercase().replace('|', "` or `")))),
        }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn expected(&self, what: &str) -> String {
        let Some(token) = self.peek() else { return format!("expected {what}, but the statement ends") };
        // A string may hold a secret or a row's value.
        let found: String =
            if token.kind == TokenKind::String { "'...'".into() } else { token.text.chars().take(40).collect() };
        match self.text[..token.start].matches('\n').count() {
            0 => format!("expected {what}, found `{found}`"),
            lines => format!("expected {what}, found `{found}` on line {} of the statement", lines + 1),
        }
    }

    /// Takes the next token if `read` makes something of it.
    pub fn token<T>(&mut self, what: &str, read: impl FnOnce(Token<'a>) -> Option<T>) -> Parsed<T> {
        self.peek().and_then(read).inspect(|_| self.at += 1).ok_or_else(|| self.expected(what))
    }

    /// SQLite takes a string where a name is due, and so does MySQL with `ANSI_QUOTES`.
    pub fn name(&mut self) -> Parsed<Name> {
        self.token("a name", |token| token.name().or_else(|| token.string().map(Name::from)))
    }

    /// A name, a string or a number, as text.
    pub fn value(&mut self) -> Parsed<String> {
        let sign = self.take("-|+").unwrap_or_default();
        match self.peek() {
            Some(token) if matches!(token.kind, TokenKind::Number | TokenKind::Variable) => {
                self.at += 1;
                Ok(format!("{sign}{}", token.text))
            }
            _ => self.name().map(String::from).map_err(|_| self.expected("a value")),
        }
    }

    pub fn string(&mut self) -> Parsed<String> {
        let mut text = self.token("a string", |token| token.string())?;
        while self.is_mysql() && self.sees_kind(TokenKind::String) {
            text += &self.token("a string", |token| token.string())?;
        }
        Ok(text)
    }

    pub fn integer<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let sign = self.take("-|+").unwrap_or_default();
        self.token("a whole number", |token| format!("{sign}{}", token.text).parse().ok())
    }

    /// The parts of `a.b.c`. One that T-SQL leaves out, as in `a..c`, is empty.
    pub fn path(&mut self) -> Parsed<Vec<Name>> {
        let mut parts = vec![self.name()?];
        while self.eat(".") {
            parts.push(if self.sees(".") { Name::default() } else { self.name()? });
        }
        Ok(parts)
    }

    /// The path that a T-SQL string holds, in which a name with a space needs no brackets.
    pub fn path_in(&self, text: &str) -> Parsed<Vec<Name>> {
        match text.contains(['[', '"']) {
            true => Parser::new(text, self.dialect).path(),
            false => Ok(text.split('.').map(Name::from).collect()),
        }
    }

    pub fn qualified(&mut self) -> Parsed<QualifiedName> {
        let path = self.path()?;
        Ok(self.qualify(&path))
    }

    /// A diagram is of one database, so the name of a database goes.
    pub fn qualify(&self, path: &[Name]) -> QualifiedName {
        let mut parts = path.iter().rev().cloned();
        let name = parts.next().unwrap_or_default();
        let schema = parts.next().filter(|schema| self.is_sql_server() && !schema.is_empty());
        QualifiedName {
            schema: schema.map(|schema| if schema.eq_ignore_ascii_case("dbo") { "dbo".into() } else { schema }),
            name,
        }
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = self.list(item)?;
        self.expect(")").map_err(|_| self.expected("`,` or `)`"))?;
        Ok(items)
    }

    /// A list of names in parentheses, or none.
    pub fn names(&mut self) -> Parsed<Vec<Name>> {
        if self.sees("(") { self.parenthesized(Self::name) } else { Ok(Vec::new()) }
    }

    /// The text from the token at `start` to the last one taken.
    pub fn since(&self, start: usize) -> &'a str {
        match &self.tokens[start..self.at] {
            [] => "",
            taken => &self.text[taken[0].start..taken[taken.len() - 1].end()],
        }
    }

    pub fn words_since(&self, start: usize) -> String {
        self.tokens[start..self.at].iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
    }

    /// Takes the text up to a pattern outside parentheses, an unmatched `)` or the end.
    pub fn until(&mut self, pattern: &str) -> &'a str {
        let (start, mut depth) = (self.at, 0_usize);
        while let Some(token) = self.peek() {
            match token.text {
                _ if depth == 0 && (token.text == ")" || self.sees(pattern)) => break,
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            self.at += 1;
        }
        self.since(start)
    }

    pub fn rest(&mut self) -> &'a str {
        let start = std::mem::replace(&mut self.at, self.tokens.len());
        self.since(start)
    }

    /// Takes a pair of parentheses and gives what is inside.
    pub fn group(&mut self) -> Parsed<&'a str> {
        self.expect("(")?;
        let inside = self.until(")");
        self.expect(")")?;
        Ok(inside)
    }

    pub fn optional_group(&mut self) -> Parsed<Option<&'a str>> {
        self.sees("(").then(|| self.group()).transpose()
    }
}
