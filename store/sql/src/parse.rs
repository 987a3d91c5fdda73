//! From text to statements, in any dialect.

use crowfoot_schema::{DataType, Dialect};
use itertools::Itertools;
use rayon::prelude::*;

use crate::split::{Piece, PieceKind, SplitError, Splitter};
use crate::statement::Statement;
use crate::tokens::{TokenKind, tokens};
use crate::{Refusal, dialects, postgres};

#[derive(Clone, Debug, PartialEq)]
pub struct Located {
    /// Counted from 1.
    pub line: usize,
    pub text: String,
    pub statement: Statement,
}

/// Every statement of a script, those that change rows included. One that cannot be read is
/// [`Statement::NotUnderstood`].
pub fn parse(text: &str, dialect: Dialect) -> Vec<Located> {
    lower_all(Splitter::new(text.as_bytes(), dialect).keeping_data().collect(), dialect, true)
}

/// The type as the engine's catalog would print it. `serial` is left for the interpreter to expand.
pub fn parse_type(dialect: Dialect, text: &str) -> Result<DataType, Refusal> {
    match dialect {
        Dialect::Postgres => postgres::parse_type(text),
        _ => dialects::parse_type(text, dialect),
    }
}

/// Refuses anything but one whole expression, so that the text is safe to place in a statement.
pub fn check_expression(dialect: Dialect, text: &str) -> Result<(), Refusal> {
    match dialect {
        Dialect::Postgres => postgres::check_expression(text),
        _ => dialects::check_expression(text, dialect),
    }
}

pub(crate) fn lower_all(pieces: Vec<Result<Piece, SplitError>>, dialect: Dialect, has_data: bool) -> Vec<Located> {
    let locate = |piece: Result<Piece, SplitError>| match piece {
        Ok(piece) => Located { statement: lower(&piece, dialect, has_data), line: piece.line, text: piece.text },
        Err(SplitError { line, fault }) => {
            Located { line, text: String::new(), statement: Statement::not_understood(fault.to_string()) }
        }
    };
    pieces.into_par_iter().with_min_len(64).map(locate).collect()
}

fn lower(piece: &Piece, dialect: Dialect, has_data: bool) -> Statement {
    let statement = match (piece.kind, dialect) {
        (PieceKind::Command, _) => Statement::Skipped("client command".into()),
        (PieceKind::Condition, _) => dialects::decide(&piece.text, piece.branch),
        (PieceKind::Data, _) if !has_data => Statement::Skipped(piece.text.to_uppercase().into()),
        (_, Dialect::Postgres) => postgres::lower(&piece.text),
        _ => dialects::lower(&piece.text, dialect),
    };
    match piece.branch {
        Some(branch) if statement.skipped_as().is_none() => {
            Statement::If { condition: dialects::taken(branch), then: vec![statement], otherwise: Vec::new() }
        }
        _ => statement,
    }
}

/// The start of some text, for a message. Strings are left out, since one may hold a secret or a row's value.
pub fn opening_words(text: &str, dialect: Dialect, most: usize) -> String {
    const MOST_CHARACTERS: usize = 80;
    let words = tokens(text, dialect)
        .take(most)
        .take_while(|it| !matches!(it.kind, TokenKind::String | TokenKind::Unterminated));
    let opening = &text[..words.last().map_or(0, |word| word.end())];
    opening.split_whitespace().join(" ").chars().take(MOST_CHARACTERS).collect()
}
