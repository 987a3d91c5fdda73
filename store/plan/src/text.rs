//! Small questions about SQL text that its tokens can answer.

use crowfoot_schema::{Dialect, Name};
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::tokens::{Token, TokenKind, tokens};

/// A name in a form that is equal wherever the dialect takes two names to be the same.
pub fn folded_name(token: &Token<'_>, dialect: Dialect) -> Option<Name> {
    token.name().map(|name| dialect.fold(&name))
}

/// The names and keywords in `text`, folded.
pub fn names(text: &str, dialect: Dialect) -> impl Iterator<Item = Name> {
    Phrase::new(text, dialect).names()
}

pub fn mentions(text: &str, name: &str, dialect: Dialect) -> bool {
    let name = dialect.fold(name);
    names(text, dialect).any(|word| word == name)
}

/// The tokens without their spelling: no quotes, letter case, noise words or default schema.
pub fn words(text: &str, dialect: Dialect) -> Vec<Name> {
    let mut words: Vec<Name> = Vec::new();
    for token in tokens(text, dialect).filter(|token| !token.is_any("as asc inner outer")) {
        let is_implied =
            |schema: &mut Name| Some(schema.as_str()) == dialect.default_schema() || *schema == "pg_catalog";
        if token.is(".") && words.pop_if(is_implied).is_some() {
            continue;
        }
        words.push(match token.string() {
            Some(value) => format!("'{value}").into(),
            None => folded_name(&token, dialect).unwrap_or_else(|| token.text.into()),
        });
    }
    words.pop_if(|last| last == ";");
    words
}

/// The text with each token replaced for which `replacement` gives something.
pub fn replace_tokens(
    text: &str,
    dialect: Dialect,
    mut replacement: impl FnMut(&Token<'_>) -> Option<String>,
) -> String {
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for token in tokens(text, dialect) {
        if let Some(new) = replacement(&token) {
            replaced.extend([&text[copied..token.start], &new]);
            copied = token.end();
        }
    }
    replaced + &text[copied..]
}

/// Each token with the number of parentheses and brackets around it. A pair is outside itself.
pub fn with_depth(text: &str, dialect: Dialect) -> impl Iterator<Item = (usize, Token<'_>)> {
    tokens(text, dialect).scan(0_usize, |depth, token| {
        let is_symbol = token.kind == TokenKind::Symbol;
        *depth = depth.saturating_sub((is_symbol && token.is_any(") ]")).into());
        let own = *depth;
        *depth += usize::from(is_symbol && token.is_any("( ["));
        Some((own, token))
    })
}

/// What stands before, inside and after the first pair of parentheses.
pub fn around_parentheses(text: &str, dialect: Dialect) -> Option<(&str, &str, &str)> {
    let mut pair = with_depth(text, dialect).filter(|(depth, token)| *depth == 0 && token.is_any("( )"));
    let ((_, open), (_, close)) = (pair.next()?, pair.next()?);
    Some((&text[..open.start], &text[open.end()..close.start], &text[close.end()..]))
}

/// Cuts the text before each token, outside parentheses, that `starts` a piece.
pub fn pieces(text: &str, dialect: Dialect, mut starts: impl FnMut(&Token<'_>) -> bool) -> Vec<&str> {
    let cuts = with_depth(text, dialect).filter(|(depth, token)| *depth == 0 && starts(token));
    let bounds: Vec<_> = [0].into_iter().chain(cuts.map(|(_, token)| token.start)).chain([text.len()]).collect();
    bounds.windows(2).map(|bound| text[bound[0]..bound[1]].trim()).filter(|piece| !piece.is_empty()).collect()
}

/// The items of a list with commas.
pub fn items(text: &str, dialect: Dialect) -> Vec<&str> {
    let pieces = pieces(text, dialect, |token| token.is(","));
    pieces.into_iter().map(|piece| piece.trim_start_matches(',').trim_start()).collect()
}

/// The text without a comment at its end, which would swallow whatever is written after it.
pub fn trimmed(text: &str, dialect: Dialect) -> &str {
    if !text.contains("--") && !text.contains('#') {
        return text.trim();
    }
    text[..tokens(text, dialect).last().map_or(0, |token| token.end())].trim_start()
}

/// The expression in exactly the parentheses that it needs to stand as one operand.
pub fn parenthesized(text: &str, dialect: Dialect) -> String {
    let text = trimmed(text, dialect);
    match text.starts_with('(').then(|| around_parentheses(text, dialect)).flatten() {
        Some(("", _, "")) => text.to_owned(),
        _ => format!("({text})"),
    }
}
