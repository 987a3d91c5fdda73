//! What psql, mysql, sqlite3 and sqlcmd read themselves, and settings that change how SQL is cut.

use std::io::Read;

use crowfoot_schema::Dialect;

use super::{Fault, Piece, PieceKind, SplitError, Splitter, tsql};
use crate::tokens::{TokenKind, is_listed, run, tokens};

impl<R: Read> Splitter<R> {
    /// Takes what is in hand if it is not SQL. It may shorten a token that runs into a delimiter.
    pub(super) fn take_client_syntax(
        &mut self,
        kind: Option<TokenKind>,
        length: &mut usize,
    ) -> Result<bool, SplitError> {
        if self.dialect().is_mysql_family() && (self.take_conditional_mark() || self.take_delimiter(kind, length)?) {
            return Ok(true);
        }
        // The mysql client drops a backslash at the end of a line.
        if self.dialect().is_mysql_family() && matches!(self.input.rest(), [b'\\', b'\n' | b'\r', ..]) {
            self.input.advance(1);
            return Ok(true);
        }
        let token = &self.input.rest()[..*length];
        let is_first = self.draft.shape.count == 0;
        let is_command = match self.dialect() {
            _ if kind.is_none() => false,
            Dialect::Postgres => token == b"\\",
            Dialect::MySql | Dialect::MariaDb => is_first && is_listed(token, "delimiter source \\"),
            Dialect::Sqlite => is_first && token == b".",
            Dialect::SqlServer => {
                self.at_line_start
                    && (token == b":" || (is_listed(token, "go") && tsql::is_batch_end(self.input.rest_of_line())))
            }
        };
        if is_command {
            self.take_command()?;
        }
        Ok(is_command)
    }

    /// Drops the marks around `/*!50001 ... */` if the engine runs what is between them.
    fn take_conditional_mark(&mut self) -> bool {
        let rest = self.input.rest();
        let is_mariadb = self.dialect() == Dialect::MariaDb;
        let opening = match rest {
            [b'*', b'/', ..] if self.in_conditional => 2,
            [b'/', b'*', b'!', ..] => 3,
            [b'/', b'*', b'M', b'!', ..] if is_mariadb => 4,
            _ => return false,
        };
        let length = if opening == 2 { 2 } else { run(rest, opening, |byte| byte.is_ascii_digit()) };
        let version: u32 = String::from_utf8_lossy(&rest[opening..length]).parse().unwrap_or(0);
        // MariaDB leaves alone what is meant for MySQL 5.7 and later; 999999 is meant for no server.
        let is_for_mysql = opening == 3 && (50_700..100_000).contains(&version);
        if version == 999_999 || (if is_mariadb { is_for_mysql } else { version >= 100_000 }) {
            return false;
        }
        self.in_conditional = opening > 2;
        self.take_space(length);
        true
    }

    fn take_delimiter(&mut self, kind: Option<TokenKind>, length: &mut usize) -> Result<bool, SplitError> {
        let Some(delimiter) = &self.delimiter else { return Ok(false) };
        let is_bare =
            matches!(kind, Some(TokenKind::Word | TokenKind::Number | TokenKind::Variable | TokenKind::Symbol));
        let rest = self.input.rest();
        match (0..if is_bare { *length } else { 1 }).find(|&at| rest[at..].starts_with(delimiter)) {
            Some(0) => {
                self.input.advance(delimiter.len());
                self.end_statement()?;
                return Ok(true);
            }
            // `END$$` is one word to the lexer.
            Some(at) => *length = at,
            None => {}
        }
        Ok(false)
    }

    fn take_command(&mut self) -> Result<(), SplitError> {
        let line = self.input.line();
        let length = self.input.rest_of_line().len();
        let text = String::from_utf8_lossy(self.input.rest_of_line()).trim_end().to_owned();
        self.input.advance(length);
        let (command, argument) = text.split_once([' ', '\t']).unwrap_or((&text, ""));
        let (is, argument) = (|list| is_listed(command.as_bytes(), list), argument.trim());
        if self.dialect() == Dialect::SqlServer || is("\\g \\gset \\gx \\gexec") {
            self.end_statement()?;
        }
        if tsql::is_batch_end(text.as_bytes()) {
            (self.flow, self.constants) = Default::default();
            return Ok(());
        } else if is("\\i \\ir \\include \\include_relative \\gexec source \\. .read :r") {
            self.ready.push_back(Err(SplitError { line, fault: Fault::Include }));
            return Ok(());
        } else if is("delimiter") {
            let delimiter = argument.split_whitespace().next().unwrap_or(";").trim_matches(['\'', '"']);
            self.delimiter = (!matches!(delimiter, ";" | "")).then(|| delimiter.into());
        } else if is(":setvar")
            && let Some((name, value)) = argument.split_once([' ', '\t'])
        {
            let name = format!("$({name})");
            self.variables.retain(|(known, _)| *known != name);
            self.variables.push((name, value.trim().trim_matches('"').to_owned()));
        } else if is("\\copy") && tokens(argument, Dialect::Postgres).any(|token| token.is("stdin")) {
            self.skip_rows(line)?;
        }
        self.ready.push_back(Ok(Piece { kind: PieceKind::Command, text, line, branch: None }));
        Ok(())
    }

    pub(super) fn text_of(&self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes);
        let text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into_owned() };
        self.variables.iter().fold(text, |text, (name, value)| {
            let grown = text.len() + text.matches(name).count() * value.len();
            if grown > text.len() && grown <= super::MAX_STATEMENT_BYTES { text.replace(name, value) } else { text }
        })
    }

    /// Follows a `SET` that changes what a backslash means in a string.
    pub(super) fn follow_setting(&mut self, text: &str) {
        let text = text.to_ascii_lowercase();
        if self.dialect() == Dialect::Postgres && text.contains("standard_conforming_strings") {
            self.input.lexer.backslashes = text.contains("off") || text.contains("false");
        } else if self.dialect().is_mysql_family() && text.contains("sql_mode") {
            self.input.lexer.backslashes = !text.contains("no_backslash_escapes");
        }
    }
}
