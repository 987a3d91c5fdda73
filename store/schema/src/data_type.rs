//! A column's type, spelled as its engine's catalog prints it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Name;

/// For example `character varying(12)[]`, `timestamp(3) with time zone`, `int unsigned` or
/// `billing."Mood"`. Readers resolve aliases, so equal types have equal text. It is empty where
/// there is no type: an untyped SQLite column, or a view's column read from a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DataType(pub Name);

/// What kind of value a built-in type holds, whatever the dialect calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeFamily {
    Boolean,
    Integer,
    Decimal,
    Float,
    Text,
    Binary,
    Date,
    Time,
    Timestamp,
    Uuid,
    Json,
    Other,
}

impl DataType {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_array(&self) -> bool {
        self.0.ends_with("[]")
    }

    /// The type without its array brackets.
    pub fn element(&self) -> &str {
        self.0.trim_end_matches("[]")
    }

    /// Splits `timestamp(3) with time zone` into `timestamp`, `3` and ` with time zone`.
    fn parts(&self) -> (&str, &str, &str) {
        let text = self.element();
        match (text.find('('), text.rfind(')')) {
            (Some(open), Some(close)) if open < close && !text.ends_with('"') => {
                (text[..open].trim_end(), &text[open + 1..close], &text[close + 1..])
            }
            _ => (text, "", ""),
        }
    }

    /// The type without arguments or brackets, in lower case: `timestamp with time zone`.
    pub fn base(&self) -> String {
        let (head, _, tail) = self.parts();
        [head, tail].concat().to_lowercase()
    }

    /// What stands between the parentheses: `10,2`, `max` or `'a','b'`.
    pub fn arguments(&self) -> &str {
        self.parts().1
    }

    /// The numeric arguments: a length, or a precision and a scale.
    pub fn sizes(&self) -> Vec<i64> {
        self.arguments().split(',').filter_map(|size| size.trim().parse().ok()).collect()
    }

    pub fn family(&self) -> TypeFamily {
        if self.is_array() {
            return TypeFamily::Other;
        }
        match self.base().split(' ').next().unwrap_or_default() {
            "boolean" | "bool" => TypeFamily::Boolean,
            "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "bigint" => TypeFamily::Integer,
            "numeric" | "decimal" | "money" | "smallmoney" => TypeFamily::Decimal,
            "real" | "float" | "double" => TypeFamily::Float,
            "character" | "char" | "varchar" | "nchar" | "nvarchar" | "text" | "ntext" | "tinytext" | "mediumtext"
            | "longtext" | "citext" | "clob" | "bpchar" => TypeFamily::Text,
            "bytea" | "binary" | "varbinary" | "blob" | "tinyblob" | "mediumblob" | "longblob" | "image" => {
                TypeFamily::Binary
            }
            "date" => TypeFamily::Date,
            "time" => TypeFamily::Time,
            "timestamp" | "datetime" | "datetime2" | "smalldatetime" | "datetimeoffset" => TypeFamily::Timestamp,
            "uuid" | "uniqueidentifier" => TypeFamily::Uuid,
            "json" | "jsonb" => TypeFamily::Json,
            _ => TypeFamily::Other,
        }
    }

    /// The spelling on a card, where room is short: `varchar(12)`, `timestamptz`.
    pub fn abbreviated(&self) -> String {
        if !self.0.contains(' ') && !self.0.starts_with("character") {
            return self.0.to_string();
        }
        [
            ("character varying", "varchar"),
            ("character", "char"),
            (" without time zone", ""),
            ("double precision", "float8"),
        ]
        .into_iter()
        .fold(self.zone_as_suffix(), |text, (long, short)| {
            let is_whole_word = text.split(['(', '[']).next() == Some(long) || long.starts_with(' ');
            if is_whole_word { text.replacen(long, short, 1) } else { text }
        })
    }

    fn zone_as_suffix(&self) -> String {
        match self.0.split_once(" with time zone") {
            Some((head, tail)) => {
                let (word, arguments) = head.split_at(head.find('(').unwrap_or(head.len()));
                format!("{word}tz{arguments}{tail}")
            }
            None => self.0.to_string(),
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_splits_into_base_and_arguments() {
        let zoned = DataType::new("timestamp(3) with time zone[]");
        assert_eq!((zoned.base().as_str(), zoned.sizes()), ("timestamp with time zone", vec![3]));
        assert_eq!(zoned.abbreviated(), "timestamptz(3)[]");
        assert_eq!(DataType::new("DECIMAL(10, 2) UNSIGNED").family(), TypeFamily::Decimal);
        assert_eq!(DataType::new("character varying(12)").abbreviated(), "varchar(12)");
        assert_eq!(DataType::new("character_class").abbreviated(), "character_class");
    }
}
