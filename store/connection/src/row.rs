//! A result row as text, whatever the engine.

use std::str::FromStr;
use std::sync::Arc;

/// Values are found by lower-case column name. A column that an engine's version lacks reads as NULL.
pub struct Row {
    pub(crate) names: Arc<[String]>,
    pub(crate) values: Vec<Option<String>>,
}

impl Row {
    pub fn optional(&self, column: &str) -> Option<&str> {
        self.values.get(self.names.iter().position(|name| name == column)?)?.as_deref()
    }

    /// Empty for NULL.
    pub fn text(&self, column: &str) -> &str {
        self.optional(column).unwrap_or_default()
    }

    /// `None` for NULL and for empty text.
    pub fn filled(&self, column: &str) -> Option<&str> {
        self.optional(column).filter(|text| !text.is_empty())
    }

    pub fn number<T: FromStr>(&self, column: &str) -> Option<T> {
        self.optional(column)?.parse().ok()
    }

    pub fn flag(&self, column: &str) -> bool {
        matches!(self.text(column), "t" | "1" | "YES")
    }

    /// The values that are not NULL, for results whose columns have no fixed names.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.values.iter().flatten().map(String::as_str)
    }
}
