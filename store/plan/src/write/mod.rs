//! Spells one object, or one clause, in a schema's dialect. The planner decides which, and when.

mod column;
mod comment;
mod index;
mod object;
mod table;

use std::borrow::Cow;

pub use comment::Subject;
use crowfoot_schema::{Column, ColumnId, Dialect, Name, QualifiedName, Schema, TableId};
use crowfoot_sql::quote;
use itertools::Itertools;
pub use object::{function_keyword, sequence_clauses, type_keyword, view_keyword};
pub use table::{Inline, is_table_clause};

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub schema: &'a Schema,
    pub dialect: Dialect,
}

/// Words that are joined by spaces, leaving out the empty ones.
#[derive(Default)]
pub struct Words(String);

impl Words {
    pub fn new(first: impl Into<String>) -> Self {
        Self(first.into())
    }

    pub fn and(mut self, word: impl AsRef<str>) -> Self {
        let word = word.as_ref();
        let gap = if self.0.is_empty() || word.is_empty() { "" } else { " " };
        self.0.extend([gap, word]);
        self
    }

    pub fn when(self, is_wanted: bool, word: &str) -> Self {
        if is_wanted { self.and(word) } else { self }
    }

    /// The keyword and the value, if there is a value.
    pub fn with(self, keyword: &str, value: Option<impl AsRef<str>>) -> Self {
        match value {
            Some(value) => self.and(keyword).and(value),
            None => self,
        }
    }

    /// The keyword and the text in parentheses, unless the text is empty.
    pub fn list(self, keyword: &str, items: impl AsRef<str>) -> Self {
        let items = items.as_ref();
        self.with(keyword, (!items.is_empty()).then(|| format!("({items})")))
    }

    pub fn end(self) -> String {
        self.0
    }
}

impl<'a> Writer<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, dialect: schema.dialect }
    }

    pub fn name<'n>(&self, name: &'n str) -> Cow<'n, str> {
        quote::identifier(name, self.dialect)
    }

    pub fn qualified(&self, name: &QualifiedName) -> String {
        quote::qualified(name, self.dialect)
    }

    /// The name of a table's index or trigger, which lives in the table's schema.
    pub fn beside(&self, table: &QualifiedName, name: &str) -> String {
        self.qualified(&QualifiedName::new(table.schema.as_deref(), name))
    }

    pub fn literal(&self, text: &str) -> String {
        quote::literal(text, self.dialect)
    }

    /// The name of a table or a view.
    pub fn relation(&self, id: TableId) -> String {
        self.schema.name_of(id).map(|name| self.qualified(name)).unwrap_or_default()
    }

    fn column_name(&self, columns: &[Column], id: ColumnId) -> String {
        let column = columns.iter().find(|column| column.id == id);
        column.map(|column| self.name(&column.name).into_owned()).unwrap_or_default()
    }

    pub fn column_list(&self, columns: &[Column], ids: &[ColumnId]) -> String {
        ids.iter().map(|&id| self.column_name(columns, id)).join(", ")
    }

    /// `fillfactor = 70, autovacuum_enabled = off`.
    pub fn settings<'o>(&self, options: impl IntoIterator<Item = (&'o Name, &'o String)>) -> String {
        options.into_iter().map(|(name, value)| self.setting(name, value)).join(", ")
    }

    pub fn setting(&self, name: &str, value: &str) -> String {
        let name = if self.dialect == Dialect::Postgres { name.to_owned() } else { name.to_uppercase() };
        let is_plain = value.chars().all(|letter| letter.is_ascii_alphanumeric() || "._".contains(letter));
        match value {
            "" => name,
            // SQL Server's values are keywords, and some have settings of their own.
            _ if is_plain || value.starts_with(['\'', '(']) || self.dialect == Dialect::SqlServer => {
                format!("{name} = {value}")
            }
            _ => format!("{name} = {}", self.literal(value)),
        }
    }
}
