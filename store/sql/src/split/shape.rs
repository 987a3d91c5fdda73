//! As much of a statement's grammar as it takes to find its end.

use crowfoot_schema::Dialect;
use smallvec::SmallVec;

use crate::tokens::is_listed;

/// A token's first bytes, which are enough to tell keywords apart.
#[derive(Clone, Default)]
pub(super) struct Word(SmallVec<[u8; 16]>);

impl Word {
    pub fn new(token: &[u8]) -> Self {
        Self(SmallVec::from_slice(&token[..token.len().min(16)]))
    }

    pub fn is(&self, list: &str) -> bool {
        is_listed(&self.0, list)
    }
}

/// What is known of the statement so far.
#[derive(Default)]
pub(super) struct Shape {
    pub first: Word,
    /// The kind of object that it creates or alters.
    pub object: Option<Word>,
    pub previous: Word,
    pub count: usize,
    pub parentheses: usize,
    /// `BEGIN` blocks open in a routine's body.
    blocks: usize,
    /// `IF` blocks open in a MySQL trigger's body that has no `BEGIN`.
    branches: usize,
    pub open_cases: usize,
    /// T-SQL: the statement has had its `VALUES`, `SELECT`, `SET` or `TO`.
    pub is_complete: bool,
    pub reads_stdin: bool,
}

const OBJECTS: &str = "table view index trigger function procedure proc event rule schema database type sequence package publication extension";

impl Shape {
    /// Notes the next token. `next` gives the one after it.
    pub fn push<'a>(&mut self, token: &[u8], dialect: Dialect, next: impl Fn() -> &'a [u8]) {
        match token {
            b"(" => self.parentheses += 1,
            b")" => self.parentheses = self.parentheses.saturating_sub(1),
            _ if self.count == 0 => self.first = Word::new(token),
            [first, ..] if first.is_ascii_alphabetic() && self.previous.0.as_slice() != b"." => {
                self.push_word(token, dialect, next);
            }
            _ => {}
        }
        self.previous = Word::new(token);
        self.count += 1;
    }

    fn push_word<'a>(&mut self, word: &[u8], dialect: Dialect, next: impl Fn() -> &'a [u8]) {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        // MySQL's DEFINER and its like come before the kind of object.
        let may_be_object =
            if dialect == Dialect::SqlServer { self.previous.is("create alter") } else { self.count < 24 };
        if self.object.is_none() && may_be_object && self.first.is("create alter") && is_listed(word, OBJECTS) {
            self.object = Some(Word::new(word));
        } else if self.parentheses > 0 {
        } else if dialect == Dialect::SqlServer {
            self.open_cases = (self.open_cases + usize::from(is("case"))).saturating_sub(usize::from(is("end")));
            let completers = if self.first.is("revoke") { "from to" } else { "values select set to exec execute" };
            self.is_complete |= is_listed(word, if self.first.is("grant deny") { "to" } else { completers });
        } else if is("stdin") {
            self.reads_stdin = self.first.is("copy") && self.previous.is("from");
        } else if is("begin") && self.is_routine() {
            // A column may be called `begin`. SQLite's blocks do not nest.
            self.blocks += usize::from(match dialect {
                Dialect::Postgres => is_listed(next(), "atomic"),
                Dialect::Sqlite => self.blocks == 0,
                _ => !is_listed(next(), "= , ; ) < > <= >= <> from and or is"),
            });
        } else if is("atomic") && self.count == 2 && self.first.is("begin") {
            // MariaDB's BEGIN NOT ATOMIC.
            (self.object, self.blocks) = (Some(Word::new(b"procedure")), 1);
        } else if is("end") && self.previous.is("; begin atomic") {
            // The END of a CASE expression never follows a semicolon.
            if is_listed(next(), "if") {
                self.branches = self.branches.saturating_sub(1);
            } else if !is_listed(next(), "loop while repeat case for") {
                self.blocks = self.blocks.saturating_sub(1);
            }
        } else if is("if") && self.is_routine() {
            self.branches += usize::from(self.previous.is(if self.branches > 0 { "; then else begin" } else { "row" }));
        }
    }

    pub fn defines(&self, objects: &str) -> bool {
        self.object.as_ref().is_some_and(|object| object.is(objects))
    }

    /// Whether it has a body, which may hold other statements.
    pub fn is_routine(&self) -> bool {
        self.defines("trigger function procedure proc event package")
    }

    pub fn is_in_block(&self) -> bool {
        self.blocks > 0 || self.branches > 0
    }

    /// Whether this token, first on its line, can only start another statement.
    pub fn lacks_semicolon_before<'a>(&self, token: &[u8], dialect: Dialect, next: impl Fn() -> &'a [u8]) -> bool {
        let starts = is_listed(token, "create")
            || (is_listed(token, "alter drop") && is_listed(next(), "table") && !self.defines("publication extension"))
            || (is_listed(token, "comment") && is_listed(next(), "on") && self.first.is("insert"));
        starts
            && self.parentheses == 0
            && !self.is_in_block()
            && !self.previous.is(", grant revoke for show explain do")
            && !(dialect == Dialect::Postgres && self.defines("schema") && is_listed(token, "create"))
            && !(self.defines("procedure") && self.previous.is(")"))
    }
}
