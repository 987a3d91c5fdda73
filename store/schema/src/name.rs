//! Names, and the engines whose rules decide when two of them are the same.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An identifier as the engine's catalog holds it: unquoted, and already case-folded.
pub type Name = compact_str::CompactString;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct QualifiedName {
    /// Always set on PostgreSQL and SQL Server; `None` on MySQL, MariaDB and SQLite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Name>,
    pub name: Name,
}

impl QualifiedName {
    pub fn new(schema: Option<&str>, name: &str) -> Self {
        Self { schema: schema.map(Name::from), name: name.into() }
    }

    /// The name as people say it: without the dialect's default schema. Not SQL.
    pub fn short(&self, dialect: Dialect) -> String {
        if self.schema.as_deref() == dialect.default_schema() { self.name.to_string() } else { self.to_string() }
    }
}

impl fmt::Display for QualifiedName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.schema {
            Some(schema) => write!(formatter, "{schema}.{}", self.name),
            None => formatter.write_str(&self.name),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Postgres,
    MySql,
    MariaDb,
    Sqlite,
    SqlServer,
}

impl Dialect {
    pub const ALL: [Self; 5] = [Self::Postgres, Self::MySql, Self::MariaDb, Self::Sqlite, Self::SqlServer];

    /// The word used on the command line and in files.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::MySql => "mysql",
            Self::MariaDb => "mariadb",
            Self::Sqlite => "sqlite",
            Self::SqlServer => "sqlserver",
        }
    }

    pub fn default_schema(self) -> Option<&'static str> {
        match self {
            Self::Postgres => Some("public"),
            Self::SqlServer => Some("dbo"),
            Self::MySql | Self::MariaDb | Self::Sqlite => None,
        }
    }

    /// The longest name that the engine keeps whole, as [`Self::name_length`] measures it.
    pub fn longest_name(self) -> usize {
        match self {
            Self::Postgres => 63,
            Self::MySql | Self::MariaDb => 64,
            Self::SqlServer => 128,
            Self::Sqlite => usize::MAX,
        }
    }

    /// PostgreSQL counts bytes, and the others characters.
    pub fn name_length(self, name: &str) -> usize {
        if self == Self::Postgres { name.len() } else { name.chars().count() }
    }

    pub fn is_mysql_family(self) -> bool {
        matches!(self, Self::MySql | Self::MariaDb)
    }

    /// The name in a form that is equal wherever [`Self::same_name`] holds.
    pub fn fold(self, name: &str) -> Name {
        match self {
            Self::Postgres => name.into(),
            Self::Sqlite => Name::from(name).to_ascii_lowercase(),
            _ => Name::from_str_to_lowercase(name),
        }
    }

    /// Whether two names of columns, indexes or constraints name the same thing.
    pub fn same_name(self, left: &str, right: &str) -> bool {
        match self {
            Self::Postgres => left == right,
            _ if left.is_ascii() || right.is_ascii() || self == Self::Sqlite => left.eq_ignore_ascii_case(right),
            _ => left.to_lowercase() == right.to_lowercase(),
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Postgres => "PostgreSQL",
            Self::MySql => "MySQL",
            Self::MariaDb => "MariaDB",
            Self::Sqlite => "SQLite",
            Self::SqlServer => "SQL Server",
        })
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|dialect| dialect.keyword().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("{text:?} is not a dialect; use {}", Self::ALL.map(Self::keyword).join(", ")))
    }
}

/// `; did you mean orders?`, or nothing if no known name is close to the wanted one.
pub fn suggestion<T: AsRef<str>>(wanted: &str, known: impl IntoIterator<Item = T>) -> String {
    const CLOSE_ENOUGH: f64 = 0.8;
    // Comparing costs the product of the lengths, and nothing this long is a slip of the finger.
    let wanted: String = wanted.chars().take(200).flat_map(char::to_lowercase).collect();
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&wanted, &name.as_ref().to_lowercase()), name));
    let nearest = scored.max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.as_ref().cmp(a.1.as_ref())));
    let nearest = nearest.filter(|(score, _)| *score >= CLOSE_ENOUGH);
    nearest.map(|(_, name)| format!("; did you mean {}?", name.as_ref())).unwrap_or_default()
}

/// `1 table`, `2 tables`.
pub fn counted<N: fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}
