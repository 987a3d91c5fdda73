//! Lowers PostgreSQL statements, which squawk-syntax parses, and holds that engine's rules.

mod alter;
mod amend;
mod block;
mod constraint;
mod guard;
mod naming;
mod node;
mod object;
mod revoke;
mod routine;
mod session;
mod table;
#[cfg(test)]
mod tests;
mod types;

use std::panic::catch_unwind;

use crowfoot_schema::{DataType, Dialect};
use itertools::Itertools;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::syntax_error::SyntaxError;
use squawk_syntax::{SourceFile, SyntaxNode};

pub(crate) use self::amend::amended;
pub(crate) use self::naming::{Postgres, default_name, index_name, not_null_name};
use self::node::{Lowered, MASKED_OR, Node};
pub(crate) use self::revoke::remaining_grants;
pub(crate) use self::types::{
    brings_known_types, common_types, internal_type_name, is_built_in_type, is_extension_type, serial_type,
    without_sizes,
};
use crate::split::Splitter;
use crate::statement::Statement;
use crate::tokens::{Token, tokens};
use crate::{ErrorKind, Refusal};

/// Bounds the stack, which the parser uses without a check of its own.
const MAX_TOKENS: usize = 1_000_000;
/// The parser's time grows with the square of a tree's depth, and this bounds the depth.
const MAX_CHAIN: usize = 50_000;
const STACK_PER_TOKEN: usize = 2 << 10;
const STACK_BASE: usize = 512 << 10;

pub(crate) fn lower(text: &str) -> Statement {
    with_tree(text, statement).unwrap_or_else(|cause| unparsed(text, cause))
}

/// Scripts fill in the names of roles and databases with psql's variables, which no grammar takes.
fn unparsed(text: &str, cause: String) -> Statement {
    let words = tokens(text, Dialect::Postgres).collect_vec();
    let kind = match &words[..] {
        // Old dumps begin with it.
        [_, noun, ..] if noun.is("procedural") => Some("CREATE LANGUAGE".to_owned()),
        _ if !words.iter().any(|word| word.is(":")) => None,
        [verb, ..] if verb.is_any("grant revoke") => Some(verb.text.to_uppercase()),
        [verb, noun, ..] if noun.is_any("role user database default") => {
            Some([verb.text, noun.text].join(" ").to_uppercase())
        }
        [.., owner, to, colon, _] if owner.is("owner") && to.is("to") && colon.is(":") => Some("OWNER TO".to_owned()),
        _ => None,
    };
    kind.map_or_else(|| Statement::not_understood(cause), |kind| Statement::Skipped(kind.into()))
}

/// The text without what PostgreSQL takes and squawk does not: `exclude` as a column's name, and an `OR`
/// after `BETWEEN`, which squawk makes part of the upper bound.
fn eased(text: &str) -> Option<String> {
    let mut follows_between = false;
    let changes = tokens(text, Dialect::Postgres).tuple_windows().filter_map(|(word, next)| {
        follows_between |= word.is("between");
        if word.is("exclude") && !next.is_any("( using") {
            return Some((word.span(), "\"exclude\"".to_owned()));
        }
        (follows_between && word.is("or")).then(|| (word.span(), MASKED_OR.join(word.text)))
    });
    let changes = changes.collect_vec();
    (!changes.is_empty()).then(|| crate::mentions::replaced(text, changes))
}

fn syntax_tree(text: &str) -> Lowered<SyntaxNode> {
    let parsed = catch_unwind(|| {
        let parsed = SourceFile::parse(text);
        (parsed.errors(), parsed)
    });
    let (errors, parsed) = parsed.map_err(|_| "the parser gave up on it")?;
    let root = parsed.syntax_node();
    errors.iter().find(|error| !is_inside_body(&root, error)).map_or(Ok(root.clone()), |it| Err(describe(text, it)))
}

pub(crate) fn parse_type(text: &str) -> Result<DataType, Refusal> {
    within("ALTER TABLE t ADD c ", text, "a type", |node| {
        let data_type = node.need(ADD_COLUMN)?.type_node()?;
        if data_type.written() == text.trim() { types::data_type(&data_type) } else { Err("more follows it".into()) }
    })
}

pub(crate) fn check_expression(text: &str) -> Result<(), Refusal> {
    within("ALTER TABLE t ALTER c TYPE t USING ", text, "one expression", |node| {
        let expression = node.need(ALTER_COLUMN)?.need(SET_TYPE)?.need(USING_EXPR)?.expression()?;
        if expression == text.trim() { Ok(()) } else { Err("more follows it".into()) }
    })
}

/// Parses a fragment as the end of a statement.
fn within<T>(start: &str, text: &str, what: &str, read: impl FnOnce(&SyntaxNode) -> Lowered<T>) -> Result<T, Refusal> {
    let statement = [start, text].concat();
    // The splitter holds the limits of size and nesting.
    let fault = Splitter::new(statement.as_bytes(), Dialect::Postgres).find_map(Result::err);
    let parsed = fault.map_or_else(|| with_tree(&statement, read), |error| Err(error.fault.to_string()));
    parsed.map_err(|cause| ErrorKind::NotUnderstood.because(format!("{text:?} is not {what}: {cause}")))
}

/// Hands the syntax tree of one statement to `read`, on a stack that is deep enough for it.
fn with_tree<T>(text: &str, read: impl FnOnce(&SyntaxNode) -> Lowered<T>) -> Lowered<T> {
    // The parser also descends into a function's body, which is one string here.
    let weight = |token: Token| {
        token.string().filter(|_| token.text.len() > 256).map_or(1, |it| tokens(&it, Dialect::Postgres).count())
    };
    let count = if text.len() < 256 { text.len() } else { tokens(text, Dialect::Postgres).map(weight).sum() };
    if count > MAX_TOKENS {
        return Err(format!("the statement has more words and symbols than the limit of {MAX_TOKENS}"));
    }
    if count > MAX_CHAIN && longest_chain(text, true) > MAX_CHAIN {
        return Err(format!("one expression has more words and symbols than the limit of {MAX_CHAIN}"));
    }
    let stack = STACK_BASE + count * STACK_PER_TOKEN;
    stacker::maybe_grow(stack, stack, || {
        let root = syntax_tree(text).or_else(|cause| eased(text).and_then(|it| syntax_tree(&it).ok()).ok_or(cause))?;
        let mut statements = root.children();
        match (statements.next(), statements.next()) {
            (Some(only), None) => read(&only),
            (_, Some(second)) => Err(format!("a semicolon is missing before {}", excerpt(&second.written()))),
            (None, _) => Err("there is no statement".into()),
        }
    })
}

/// The most tokens that are open at once. A list's items, and what is in closed brackets, do not add up.
fn longest_chain(text: &str, reads_bodies: bool) -> usize {
    let (mut starts, mut open, mut longest) = (Vec::new(), 0, 0);
    for token in tokens(text, Dialect::Postgres) {
        open += 1;
        match token.text {
            "(" | "[" => starts.push(open),
            ")" | "]" => open = starts.pop().unwrap_or(open),
            "," | ";" => open = starts.last().copied().unwrap_or_default(),
            _ => {}
        }
        let body = token.string().filter(|_| reads_bodies).map_or(0, |body| longest_chain(&body, false));
        longest = longest.max(open + body);
    }
    longest
}

/// PostgreSQL need not check a body that is a string, and dumps tell it not to.
fn is_inside_body(root: &SyntaxNode, error: &SyntaxError) -> bool {
    root.descendants().any(|node| node.kind() == AS_DEFINITION && node.text_range().contains_range(error.range()))
}

fn describe(text: &str, error: &SyntaxError) -> String {
    match text.get(error.range().start().into()..).map(str::trim_start) {
        Some("") | None => format!("syntax error at the end: {}", error.message()),
        Some(rest) => format!("syntax error at {}: {}", excerpt(rest), error.message()),
    }
}

fn excerpt(text: &str) -> String {
    format!("{:?}", crate::parse::opening_words(text, Dialect::Postgres, 3))
}

fn statement(node: &SyntaxNode) -> Lowered<Statement> {
    match node.kind() {
        CREATE_TABLE | CREATE_FOREIGN_TABLE | CREATE_TABLE_AS => table::create_table(node),
        SELECT_INTO => table::select_into(node),
        CREATE_INDEX => table::create_index(node),
        ALTER_TABLE | ALTER_FOREIGN_TABLE | ALTER_VIEW | ALTER_MATERIALIZED_VIEW => alter::alter_table(node),
        ALTER_INDEX => alter::alter_index(node),
        ALTER_SEQUENCE | ALTER_TYPE | ALTER_DOMAIN | ALTER_SCHEMA | ALTER_EXTENSION | ALTER_FUNCTION
        | ALTER_PROCEDURE | ALTER_ROUTINE | ALTER_AGGREGATE | ALTER_TRIGGER | ALTER_POLICY | ALTER_RULE => {
            object::alter(node)
        }
        DROP_TABLE
        | DROP_FOREIGN_TABLE
        | DROP_VIEW
        | DROP_MATERIALIZED_VIEW
        | DROP_INDEX
        | DROP_SEQUENCE
        | DROP_TYPE
        | DROP_DOMAIN
        | DROP_SCHEMA
        | DROP_EXTENSION
        | DROP_FUNCTION
        | DROP_PROCEDURE
        | DROP_ROUTINE
        | DROP_AGGREGATE
        | DROP_TRIGGER
        | DROP_POLICY
        | DROP_RULE => object::drop(node),
        COMMENT_ON => object::comment(node),
        CREATE_SCHEMA => object::create_schema(node),
        CREATE_EXTENSION => object::create_extension(node),
        CREATE_VIEW | CREATE_MATERIALIZED_VIEW => object::create_view(node),
        CREATE_TYPE => object::create_type(node),
        CREATE_DOMAIN => object::create_domain(node),
        CREATE_SEQUENCE => object::create_sequence(node),
        CREATE_FUNCTION | CREATE_PROCEDURE | CREATE_AGGREGATE => routine::create_function(node),
        CREATE_TRIGGER => routine::create_trigger(node),
        CREATE_POLICY | CREATE_RULE => routine::create_policy_or_rule(node),
        GRANT | REVOKE => routine::grant(node),
        CREATE_COLLATION
        | CREATE_STATISTICS
        | CREATE_EVENT_TRIGGER
        | CREATE_TEXT_SEARCH_CONFIGURATION
        | CREATE_TEXT_SEARCH_DICTIONARY
        | ALTER_TEXT_SEARCH_CONFIGURATION
        | CREATE_CAST
        | CREATE_OPERATOR
        | CREATE_OPERATOR_CLASS
        | CREATE_OPERATOR_FAMILY => Ok(routine::create_other(node)),
        DROP_COLLATION
        | DROP_STATISTICS
        | DROP_EVENT_TRIGGER
        | DROP_TEXT_SEARCH_CONFIG
        | DROP_TEXT_SEARCH_DICT
        | DROP_CAST => Ok(routine::drop_other(node)),
        DO => block::do_block(node),
        IMPORT_FOREIGN_SCHEMA => Err("the tables that it imports are on another server".into()),
        DROP_OWNED => Err("what a role owns is not known".into()),
        _ => session::statement(node),
    }
}
