//! Reads JSON text, with what the format's producers may add to it: `NaN`, `Infinity` and repeated keys.

use compact_str::CompactString;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Json, Member};
use crate::Error;

const MAX_DEPTH: usize = 1000;

pub fn parse(text: &str) -> Result<Json, Error> {
    let mut parser = Parser { text, at: 0, items: Vec::new(), members: Vec::new() };
    let value = parser.value(0).and_then(|value| match parser.peek() {
        None => Ok(value),
        Some(_) => Err(Problem::Expected("the end of the file")),
    });
    value.map_err(|problem| {
        let before = &text[..text.floor_char_boundary(parser.at)];
        let cause = match problem {
            Problem::Expected(what) if parser.at >= text.len() => format!("the file ends where {what} should be"),
            Problem::Expected(what) => format!("expected {what}"),
            Problem::BadString => "this string has a control character, a bad escape or a lone surrogate".to_owned(),
            Problem::TooDeep => format!("values nest deeper than the limit of {MAX_DEPTH} levels"),
        };
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        Error::Syntax { line: before.matches('\n').count() + 1, column, cause }
    })
}

enum Problem {
    Expected(&'static str),
    BadString,
    TooDeep,
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// The contents of the arrays and objects that are still open, so that each is allocated once.
    items: Vec<Json>,
    members: Vec<Member>,
}

impl Parser<'_> {
    fn rest(&self) -> &[u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn peek(&mut self) -> Option<u8> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'));
        self.rest().first().copied()
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn take_word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn value(&mut self, depth: usize) -> Result<Json, Problem> {
        match self.peek() {
            Some(b'"') => self.string().map(Json::Text),
            Some(b'{' | b'[') if depth == MAX_DEPTH => Err(Problem::TooDeep),
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self.array(depth + 1),
            _ if self.take_word("null") => Ok(Json::Null),
            _ if self.take_word("false") => Ok(Json::Bool(false)),
            _ if self.take_word("true") => Ok(Json::Bool(true)),
            _ if self.take_word("NaN") => Ok(Json::Float(f64::NAN)),
            _ if self.take_word("Infinity") => Ok(Json::Float(f64::INFINITY)),
            _ if self.take_word("-Infinity") => Ok(Json::Float(f64::NEG_INFINITY)),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ => Err(Problem::Expected("a value")),
        }
    }

    /// Reads from an opening bracket to `close`, with `element` between the commas.
    fn list(&mut self, close: u8, element: impl Fn(&mut Self) -> Result<(), Problem>) -> Result<(), Problem> {
        self.at += 1;
        if self.take(close) {
            return Ok(());
        }
        element(self)?;
        while self.take(b',') {
            element(self)?;
        }
        self.take(close).then_some(()).ok_or(Problem::Expected("a comma or a closing bracket"))
    }

    fn array(&mut self, depth: usize) -> Result<Json, Problem> {
        let first = self.items.len();
        self.list(b']', |parser| parser.value(depth).map(|item| parser.items.push(item)))?;
        Ok(self.items.drain(first..).collect())
    }

    fn object(&mut self, depth: usize) -> Result<Json, Problem> {
        let first = self.members.len();
        self.list(b'}', |parser| {
            if parser.peek() != Some(b'"') {
                return Err(Problem::Expected("a key in double quotes"));
            }
            let key = parser.string()?;
            if !parser.take(b':') {
                return Err(Problem::Expected("a colon"));
            }
            parser.value(depth).map(|value| parser.members.push((key, value)))
        })?;
        let members = self.members.drain(first..);
        if members.as_slice().is_sorted_by(|a, b| a.0 < b.0) {
            return Ok(Json::Object(members.collect()));
        }
        // A repeated key keeps its first place and its last value.
        Ok(Json::Object(members.collect::<IndexMap<_, _, FxBuildHasher>>().into_iter().collect()))
    }

    fn string(&mut self) -> Result<CompactString, Problem> {
        let (start, mut is_plain) = (self.at, true);
        self.at += 1;
        loop {
            self.skip_while(|byte| byte >= b' ' && byte != b'"' && byte != b'\\');
            match self.rest().first() {
                Some(b'"') => break,
                Some(b'\\') => (self.at, is_plain) = (self.at + 2, false),
                Some(_) => return Err(Problem::BadString),
                None => return Err(Problem::Expected("a closing quote")),
            }
        }
        self.at += 1;
        if is_plain {
            return Ok(self.text[start + 1..self.at - 1].into());
        }
        serde_json::from_str(&self.text[start..self.at]).map_err(|_| {
            self.at = start;
            Problem::BadString
        })
    }

    fn digits(&mut self) -> Result<(), Problem> {
        let start = self.at;
        self.skip_while(|byte| byte.is_ascii_digit());
        (self.at > start).then_some(()).ok_or(Problem::Expected("a digit"))
    }

    fn number(&mut self) -> Result<Json, Problem> {
        let start = self.at;
        self.take_word("-");
        if !self.take_word("0") {
            self.digits()?;
        }
        let integer_end = self.at;
        if self.take_word(".") {
            self.digits()?;
        }
        if ["e+", "e-", "e", "E+", "E-", "E"].into_iter().any(|mark| self.take_word(mark)) {
            self.digits()?;
        }
        match &self.text[start..self.at] {
            "-0" => Ok(Json::Integer("0".into())),
            digits if self.at == integer_end => Ok(Json::Integer(digits.into())),
            number => number.parse().map(Json::Float).map_err(|_| Problem::Expected("a number")),
        }
    }
}
