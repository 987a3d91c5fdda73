//! A window that moves over a script's bytes, so that memory does not grow with the file.

use std::io::Read;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::{memchr_iter, memchr2};

use super::{Fault, MAX_VALUE_BYTES, SplitError};
use crate::tokens::{Lexeme, Lexer, TokenKind};

const CHUNK_BYTES: usize = 256 * 1024;
/// How far the splitter may look past the token in hand.
const LOOKAHEAD_BYTES: usize = 4096;

/// UTF-16 becomes UTF-8 and a byte-order mark goes; other bytes pass as they are.
pub(crate) fn decoded<R: Read>(reader: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

pub(super) struct Input<R> {
    reader: DecodeReaderBytes<R, Vec<u8>>,
    pub lexer: Lexer,
    bytes: Vec<u8>,
    at: usize,
    ended: bool,
    /// Lines are counted on demand: `line` is that of the byte at `counted`.
    counted: usize,
    line: usize,
}

impl<R: Read> Input<R> {
    pub fn new(reader: R, lexer: Lexer) -> Self {
        Self { reader: decoded(reader), lexer, bytes: Vec::new(), at: 0, ended: false, counted: 0, line: 1 }
    }

    pub fn rest(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    pub fn advance(&mut self, length: usize) {
        self.at += length;
    }

    pub fn line(&mut self) -> usize {
        self.line += memchr_iter(b'\n', &self.bytes[self.counted..self.at]).count();
        self.counted = self.at;
        self.line
    }

    pub fn error(&mut self, fault: Fault) -> SplitError {
        SplitError { line: self.line(), fault }
    }

    /// The next token, blank or comment, which is then whole at the start of [`Self::rest`].
    pub fn peek(&mut self) -> Result<Option<Lexeme>, SplitError> {
        loop {
            let lexeme = (self.at < self.bytes.len()).then(|| self.lexer.scan(&self.bytes, self.at));
            if self.ended || lexeme.is_some_and(|(_, length)| length + LOOKAHEAD_BYTES <= self.rest().len()) {
                return Ok(lexeme);
            }
            self.fill()?;
        }
    }

    /// The tokens from here on, as far as they are in the window.
    pub fn ahead(&self) -> impl Iterator<Item = &[u8]> {
        let mut at = self.at;
        let lexemes = std::iter::from_fn(move || {
            let (kind, length): (Option<TokenKind>, usize) =
                (at < self.bytes.len()).then(|| self.lexer.scan(&self.bytes, at))?;
            at += length;
            Some(kind.map(|_| &self.bytes[at - length..at]))
        });
        lexemes.flatten()
    }

    /// The rest of the line, as far as it is in the window.
    pub fn rest_of_line(&self) -> &[u8] {
        let rest = self.rest();
        &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]
    }

    /// The fast path through the rows of an `INSERT`: passes lists of plain values, and gives the last byte passed.
    /// It stops after a comma or a parenthesis, before anything that needs a closer look.
    pub fn skip_values(&mut self, parentheses: &mut usize) -> Option<u8> {
        let (mut at, start) = (self.at, self.at);
        while let Some(&byte) = self.bytes.get(at) {
            match byte {
                b',' | b'(' | b')' => {
                    *parentheses = (*parentheses + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
                    at += 1;
                    self.at = at;
                }
                // What follows the last comma is scanned again, so it is kept short.
                _ if at - self.at > 128 => break,
                b' ' => at += 1,
                _ if *parentheses == 0 => break,
                b'\'' if at > start && matches!(self.bytes[at - 1], b'e' | b'E') => break,
                b'\'' | b'[' | b'"' | b'`' => at += self.lexer.scan(&self.bytes, at).1,
                b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'.' => at += 1,
                b'-' if self.bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => at += 1,
                _ => break,
            }
        }
        (self.at > start).then(|| self.bytes[self.at - 1])
    }

    /// Skips the rows of a `COPY` and the `\.` line after them. False if the file ends first.
    pub fn skip_rows(&mut self) -> Result<bool, SplitError> {
        loop {
            let rest = self.rest();
            // The marker and the byte on each side of it must be in the window.
            let usable = if self.ended { rest.len() } else { rest.len().saturating_sub(3) };
            let marker = memchr::memmem::find_iter(rest, b"\\.").take_while(|&at| at <= usable).find(|&at| {
                let before = at.checked_sub(1).map(|before| rest[before]);
                matches!(before, Some(b'\n' | b'\r')) && matches!(rest.get(at + 2), None | Some(b'\n' | b'\r' | b' '))
            });
            self.advance(marker.map_or(usable, |at| at + 2));
            if marker.is_some() || self.ended {
                return Ok(marker.is_some());
            }
            self.fill()?;
        }
    }

    fn fill(&mut self) -> Result<(), SplitError> {
        let kept = self.rest().len();
        if kept > MAX_VALUE_BYTES {
            return Err(self.error(Fault::ValueTooLong));
        }
        self.line();
        // One byte stays, since the lexer looks behind.
        let passed = self.at.saturating_sub(1);
        self.bytes.drain(..passed);
        self.at -= passed;
        self.counted = self.at;
        // Doubling keeps the rescans of one long token linear.
        let wanted = kept.max(CHUNK_BYTES).min(MAX_VALUE_BYTES + 1 - kept);
        let read = (&mut self.reader).take(wanted as u64).read_to_end(&mut self.bytes);
        self.ended = read.map_err(|error| self.error(Fault::Io(error)))? < wanted;
        Ok(())
    }
}
