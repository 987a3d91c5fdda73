//! Decides whether two pieces of SQL mean the same, when an engine has respelled one of them.
//!
//! Both are parsed and brought to one normal form ([`tree`]), then matched node by node
//! ([`matching`]). The match is not plain equality: a cast on one side alone passes only where the
//! engine would have added it by itself. Text that does not parse is compared token by token, so
//! doubt always shows as a difference.

mod literal;
mod matching;
mod query;
mod routine;
#[cfg(test)]
mod tests;
mod tree;

use crowfoot_schema::{Column, DataType, Dialect, IndexTarget, Name, Schema, View};
use crowfoot_sql::tokens::tokens;
pub use literal::truth;
pub use query::{flatten, implied_name};
use sqlparser::ast::{Expr, Query};
use sqlparser::dialect::{MsSqlDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;
pub use tree::identifier;

use crate::text::{replace_tokens, trimmed, words};

/// Longer text is not parsed: its tree could be too deep to walk.
const MOST_TOKENS: usize = 20_000;
/// Engines put every operation in parentheses, so their text nests far deeper than people's.
const MOST_NESTING: usize = 400;

fn parse<T>(text: &str, dialect: Dialect, rule: fn(&mut Parser<'_>) -> Result<T, ParserError>) -> Option<T> {
    if text.len() > MOST_TOKENS && tokens(text, dialect).count() > MOST_TOKENS {
        return None;
    }
    let grammar: &dyn sqlparser::dialect::Dialect = match dialect {
        Dialect::Postgres => &PostgreSqlDialect {},
        Dialect::MySql | Dialect::MariaDb => &MySqlDialect {},
        Dialect::Sqlite => &SQLiteDialect {},
        Dialect::SqlServer => &MsSqlDialect {},
    };
    let text = replace_tokens(text, dialect, |token| match token.text {
        "!" if dialect.is_mysql_family() => Some(" NOT ".to_owned()),
        "MOD" | "mod" if dialect.is_mysql_family() && !text[token.end()..].starts_with('(') => Some("%".to_owned()),
        hex if dialect.is_mysql_family() && hex.starts_with("0x") => Some(format!("x'{}'", &hex[2..])),
        // MySQL adds the connection's character set to `CAST(a AS char)`.
        "charset" if text[token.end()..].starts_with(" utf8mb") => Some(String::new()),
        "utf8mb3" | "utf8mb4" if text[..token.start].ends_with("charset ") => Some(String::new()),
        _ => None,
    });
    let mut parser = Parser::new(grammar).with_recursion_limit(MOST_NESTING).try_with_sql(&text).ok()?;
    rule(&mut parser).ok().filter(|_| parser.peek_token().token == Token::EOF)
}

pub fn parse_expression(text: &str, dialect: Dialect) -> Option<Expr> {
    parse(text, dialect, |parser| parser.parse_expr())
}

pub fn parse_query(text: &str, dialect: Dialect) -> Option<Box<Query>> {
    parse(text, dialect, |parser| parser.parse_query())
}

/// The type as the catalog prints it.
fn parse_type(text: &str, dialect: Dialect) -> Option<DataType> {
    let data_type = crowfoot_sql::parse_type(dialect, trimmed(text, dialect)).ok()?;
    let bare = dialect.default_schema().and_then(|schema| data_type.as_str().strip_prefix(schema)?.strip_prefix('.'));
    Some(bare.map(DataType::new).unwrap_or(data_type))
}

/// Where two pieces of SQL stand.
#[derive(Clone)]
pub struct Scope<'a> {
    schema: &'a Schema,
    /// The columns that they can name, by their new names.
    columns: Vec<&'a [Column]>,
    /// Columns that the old piece calls by the first name, and the new piece by the second.
    renamed: &'a [(Name, Name)],
}

impl<'a> Scope<'a> {
    pub fn new(schema: &'a Schema, columns: &'a [Column]) -> Self {
        Self { schema, columns: vec![columns], renamed: &[] }
    }

    pub fn with_columns(&self, columns: &'a [Column]) -> Self {
        Self::new(self.schema, columns)
    }

    pub fn with_renames(self, renamed: &'a [(Name, Name)]) -> Self {
        Self { renamed, ..self }
    }

    fn dialect(&self) -> Dialect {
        self.schema.dialect
    }

    fn new_name(&self, old: &Name) -> Name {
        let rename = self.renamed.iter().find(|(from, _)| self.dialect().same_name(from, old));
        rename.map_or_else(|| old.clone(), |(_, to)| self.dialect().fold(to))
    }

    pub fn same_words(&self, old: &str, new: &str) -> bool {
        words(old, self.dialect()).iter().map(|word| self.new_name(word)).eq(words(new, self.dialect()))
    }

    /// `target` is the type of the column that takes the value, if one does.
    pub fn same_expression(&self, old: &str, new: &str, target: Option<&DataType>) -> bool {
        if old == new && self.renamed.is_empty() {
            return true;
        }
        let tree = |text| tree::of(&mut parse_expression(text, self.dialect())?, self.dialect());
        match tree(old).zip(tree(new)) {
            Some((old, new)) => self.same_value(&old, &new, target),
            None => self.same_words(old, new),
        }
    }

    pub fn same_target(&self, old: &IndexTarget, new: &IndexTarget) -> bool {
        match (old, new) {
            (IndexTarget::Expression(old), IndexTarget::Expression(new)) => self.same_expression(old, new, None),
            _ => old == new,
        }
    }

    /// As [`Self::same_expression`], where there may be none.
    pub fn same_optional(&self, old: Option<&str>, new: Option<&str>, target: Option<&DataType>) -> bool {
        old.is_none() && new.is_none() || self.same_expression(old.unwrap_or("NULL"), new.unwrap_or("NULL"), target)
    }
}

/// `schemas` are the old view's and the new view's.
pub fn same_query(schemas: [&Schema; 2], old: &View, new: &View) -> bool {
    let [old_schema, new_schema] = schemas;
    let dialect = new_schema.dialect;
    // A list of names after the view's own overrides those in its query.
    let is_listed = old.lists_columns || new.lists_columns;
    let names = |view: &View| view.columns.iter().map(|column| dialect.fold(&column.name)).collect::<Vec<_>>();
    if is_listed && names(old) != names(new) {
        return false;
    }
    let mut read: Vec<_> = old.depends_on.iter().chain(&new.depends_on).filter_map(|needed| needed.table()).collect();
    read.sort();
    read.dedup();
    let columns = read.into_iter().map(|table| new_schema.columns_of(table)).collect();
    let scope = Scope { schema: new_schema, columns, renamed: &[] };
    scope.same_select(old_schema, &old.query, &new.query, is_listed)
}

impl Scope<'_> {
    fn same_select(&self, old_schema: &Schema, old: &str, new: &str, ignores_names: bool) -> bool {
        let trees = || {
            let old_tree = query::tree(old, new, old_schema, ignores_names)?;
            Some((old_tree, query::tree(new, old, self.schema, ignores_names)?))
        };
        self.same_words(old, new) || trees().is_some_and(|(old, new)| self.same_value(&old, &new, None))
    }
}
