//! Cuts a script into statements as the engine's own client does, reading it as a stream.

mod client;
mod input;
mod shape;
#[cfg(test)]
mod tests;
mod tsql;

use std::collections::VecDeque;
use std::io::{self, Read};

use crowfoot_schema::Dialect;
use memchr::{memchr_iter, memchr2, memmem};

use self::input::Input;
pub(crate) use self::input::decoded;
use self::shape::{Shape, Word};
pub use self::tsql::Branch;
use crate::tokens::{Lexer, TokenKind, is_listed};

/// The longest statement that is kept. Statements that only hold rows may have any length.
pub const MAX_STATEMENT_BYTES: usize = 16 << 20;
/// The longest single string or comment, rows included. `COPY` rows may have any length.
pub const MAX_VALUE_BYTES: usize = 256 << 20;
/// The deepest nesting of parentheses.
pub const MAX_NESTING: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub kind: PieceKind,
    /// From the first token to the last, with LF line ends.
    pub text: String,
    pub line: usize,
    /// The innermost T-SQL `IF` that it stands in.
    pub branch: Option<Branch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    Statement,
    /// It changes rows only. Its text is its first word, unless data is kept.
    Data,
    /// T-SQL's `IF` or `WHILE`, without what it guards.
    Condition,
    /// A line for the client, or the rest of T-SQL's flow of control.
    Command,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {fault}")]
pub struct SplitError {
    pub line: usize,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Io(io::Error),
    #[error("this is not SQL text: it is binary, compressed, or UTF-16 without a byte-order mark")]
    NotText,
    #[error("these bytes are not UTF-8; save the file as UTF-8, or as UTF-16 with a byte-order mark")]
    Undecodable,
    #[error("the statement is longer than the limit of {} MiB", MAX_STATEMENT_BYTES >> 20)]
    TooLong,
    #[error("a string or comment is never closed, or is longer than the limit of {} MiB", MAX_VALUE_BYTES >> 20)]
    ValueTooLong,
    #[error("parentheses nest deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("{0} starts here and is never closed, so the rest of the file was not read")]
    Unterminated(&'static str),
    #[error("a semicolon is missing before this statement")]
    MissingSemicolon,
    #[error("this line runs SQL that is not in the file, which was not read")]
    Include,
}

impl SplitError {
    /// Whether the file as a whole is refused. After any other error, the rest is still read.
    pub fn is_fatal(&self) -> bool {
        matches!(self.fault, Fault::Io(_) | Fault::NotText | Fault::Undecodable | Fault::TooLong | Fault::ValueTooLong)
    }
}

pub struct Splitter<R> {
    input: Input<R>,
    keeps_data: bool,
    draft: Draft,
    ready: VecDeque<Result<Piece, SplitError>>,
    finished: bool,
    at_line_start: bool,
    /// What MySQL's `DELIMITER` set, unless it is the semicolon.
    delimiter: Option<Vec<u8>>,
    /// Inside a `/*! */` comment that this engine runs.
    in_conditional: bool,
    /// sqlcmd's variables, as `$(name)` and its value.
    variables: Vec<(String, String)>,
    flow: tsql::Flow,
    constants: tsql::Constants,
}

/// The statement being gathered.
#[derive(Default)]
struct Draft {
    shape: Shape,
    bytes: Vec<u8>,
    /// Where its last token ends.
    end: usize,
    line: usize,
    is_data: bool,
    too_deep: bool,
    undecodable_line: Option<usize>,
}

impl<R: Read> Splitter<R> {
    pub fn new(input: R, dialect: Dialect) -> Self {
        Self {
            input: Input::new(input, Lexer::new(dialect)),
            keeps_data: false,
            draft: Draft::default(),
            ready: VecDeque::new(),
            finished: false,
            at_line_start: true,
            delimiter: None,
            in_conditional: false,
            variables: Vec::new(),
            flow: tsql::Flow::default(),
            constants: tsql::Constants::default(),
        }
    }

    /// Keeps the text of statements that change rows. The rows of a `COPY` are never kept.
    pub fn keeping_data(self) -> Self {
        Self { keeps_data: true, ..self }
    }

    fn dialect(&self) -> Dialect {
        self.input.lexer.dialect
    }

    fn is_skipping(&self) -> bool {
        self.draft.is_data && !self.keeps_data
    }

    fn step(&mut self) -> Result<(), SplitError> {
        if self.is_skipping()
            && self.delimiter.is_none()
            && let Some(last) = self.input.skip_values(&mut self.draft.shape.parentheses)
        {
            (self.draft.shape.previous, self.at_line_start) = (Word::new(&[last]), false);
        }
        let Some((kind, mut length)) = self.input.peek()? else {
            self.finished = true;
            if self.draft.shape.is_in_block() && self.delimiter.is_none() {
                return Err(SplitError { line: self.draft.line, fault: Fault::Unterminated("a body with BEGIN") });
            }
            return self.end_statement();
        };
        if self.take_no_break_space(kind, &mut length) || self.take_client_syntax(kind, &mut length)? {
            return Ok(());
        }
        let token = &self.input.rest()[..length];
        match kind {
            None => self.take_blank(length),
            Some(TokenKind::Unterminated) => {
                let what = if token.starts_with(b"/*") { "a comment" } else { "a quotation" };
                return Err(self.input.error(Fault::Unterminated(what)));
            }
            Some(_) if token == b"\0" => return Err(self.input.error(Fault::NotText)),
            Some(_) if token == b";" && self.semicolon_ends() => {
                self.input.advance(1);
                self.end_statement()?;
            }
            Some(kind) => {
                if self.draft.shape.count > 0 {
                    self.end_unmarked_statement(kind, length)?;
                }
                self.take_token(length)?;
            }
        }
        Ok(())
    }

    /// Text copied from a web page has no-break spaces, which an engine would take for letters. One ends a word.
    fn take_no_break_space(&mut self, kind: Option<TokenKind>, length: &mut usize) -> bool {
        const SPACE: &[u8] = "\u{a0}".as_bytes();
        let token = &self.input.rest()[..*length];
        let may_hold = matches!(kind, Some(TokenKind::Word | TokenKind::Variable)) && !token.is_ascii();
        match may_hold.then(|| memmem::find(token, SPACE)).flatten() {
            Some(0) => {
                self.take_space(SPACE.len());
                return true;
            }
            Some(at) => *length = at,
            None => {}
        }
        false
    }

    /// Passes over something that is not SQL, and leaves a space in its place.
    fn take_space(&mut self, length: usize) {
        if self.draft.bytes.last().is_some_and(|byte| !byte.is_ascii_whitespace()) && !self.is_skipping() {
            self.draft.bytes.push(b' ');
        }
        self.input.advance(length);
    }

    fn semicolon_ends(&self) -> bool {
        let shape = &self.draft.shape;
        if self.dialect() == Dialect::SqlServer || self.delimiter.is_some() {
            return !shape.is_routine();
        }
        !(shape.is_in_block() || (shape.parentheses > 0 && shape.defines("rule")))
    }

    /// Ends the statement if the token in hand starts another one.
    fn end_unmarked_statement(&mut self, kind: TokenKind, length: usize) -> Result<(), SplitError> {
        let shape = &self.draft.shape;
        if kind != TokenKind::Word || shape.parentheses > 0 {
            return Ok(());
        }
        if self.dialect() == Dialect::SqlServer {
            if tsql::starts_statement(shape, self.input.ahead()) {
                self.end_statement()?;
            }
        } else if self.at_line_start && shape.first.is("use") {
            // The mysql client needs no semicolon after it.
            self.end_statement()?;
        } else if self.at_line_start
            && !(self.delimiter.is_some() && shape.is_routine())
            && shape.lacks_semicolon_before(&self.input.rest()[..length], self.dialect(), || {
                self.input.ahead().nth(1).unwrap_or_default()
            })
        {
            self.end_statement()?;
            let error = self.input.error(Fault::MissingSemicolon);
            self.ready.push_back(Err(error));
        }
        Ok(())
    }

    fn take_blank(&mut self, length: usize) {
        let blank = &self.input.rest()[..length];
        self.at_line_start |= memchr2(b'\n', b'\r', blank).is_some();
        if self.draft.shape.count > 0 && !self.is_skipping() {
            self.draft.bytes.extend_from_slice(blank);
        }
        self.input.advance(length);
    }

    fn take_token(&mut self, length: usize) -> Result<(), SplitError> {
        let is_kept = !self.is_skipping();
        if self.draft.shape.count == 0 {
            self.draft.line = self.input.line();
            self.draft.is_data = self.starts_data(length);
        }
        let (draft, input) = (&mut self.draft, &self.input);
        let token = &input.rest()[..length];
        draft.shape.push(token, input.lexer.dialect, || input.ahead().nth(1).unwrap_or_default());
        if is_kept {
            if draft.undecodable_line.is_none()
                && let Err(error) = std::str::from_utf8(token)
            {
                let lines = |bytes| memchr_iter(b'\n', bytes).count();
                draft.undecodable_line = Some(draft.line + lines(&draft.bytes) + lines(&token[..error.valid_up_to()]));
            }
            draft.bytes.extend_from_slice(token);
            draft.end = draft.bytes.len();
            draft.too_deep |= draft.shape.parentheses > MAX_NESTING;
            if draft.end > MAX_STATEMENT_BYTES {
                return Err(SplitError { line: draft.line, fault: Fault::TooLong });
            }
        }
        self.input.advance(length);
        self.at_line_start = false;
        Ok(())
    }

    fn starts_data(&self, length: usize) -> bool {
        // SQLite's `.dump` makes a virtual table by writing to the catalog.
        let is_catalog = |token| is_listed(token, "sqlite_master sqlite_schema");
        is_listed(&self.input.rest()[..length], "insert update delete replace merge copy bulk")
            && !(self.dialect() == Dialect::Sqlite && self.input.ahead().nth(2).is_some_and(is_catalog))
    }

    fn end_statement(&mut self) -> Result<(), SplitError> {
        let Draft { shape, bytes, end, line, is_data, too_deep, undecodable_line } = std::mem::take(&mut self.draft);
        if shape.count == 0 {
            return Ok(());
        }
        if let Some(line) = undecodable_line
            && shape.first.is("create alter drop rename comment do exec execute")
        {
            return Err(SplitError { line, fault: Fault::Undecodable });
        }
        let (mut kind, mut branch) = (if is_data { PieceKind::Data } else { PieceKind::Statement }, None);
        let mut text = self.text_of(&bytes[..end]);
        if self.dialect() == Dialect::SqlServer {
            (kind, branch) = self.flow.pass(&shape, kind);
            if kind == PieceKind::Statement && shape.first.is("set declare select exec execute") {
                text = self.constants.pass(text);
            }
        }
        if shape.first.is("set") {
            self.follow_setting(&text);
        }
        self.ready.push_back(match too_deep {
            true => Err(SplitError { line, fault: Fault::TooDeep }),
            false => Ok(Piece { kind, text, line, branch }),
        });
        if shape.reads_stdin { self.skip_rows(line) } else { Ok(()) }
    }

    fn skip_rows(&mut self, line: usize) -> Result<(), SplitError> {
        let is_closed = self.input.skip_rows()?;
        is_closed.then_some(()).ok_or(SplitError { line, fault: Fault::Unterminated("the data of a COPY") })
    }
}

impl<R: Read> Iterator for Splitter<R> {
    type Item = Result<Piece, SplitError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.finished {
            if let Err(error) = self.step() {
                self.finished = true;
                self.ready.push_back(Err(error));
            }
        }
        self.ready.pop_front()
    }
}
