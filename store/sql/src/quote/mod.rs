//! Writes names and strings so that an engine reads back exactly the same text.

mod reserved;

use std::borrow::Cow;

use crowfoot_schema::{Dialect, QualifiedName};
pub use reserved::is_reserved;

/// The name, in quotes only if it needs them.
pub fn identifier(name: &str, dialect: Dialect) -> Cow<'_, str> {
    let is_letter = |byte: u8| byte.is_ascii_lowercase() || (byte.is_ascii_uppercase() && dialect != Dialect::Postgres);
    // MySQL reads `_utf8` and its like as the character set of a string.
    let may_start = |byte: u8| is_letter(byte) || (byte == b'_' && !dialect.is_mysql_family());
    let is_plain = name.bytes().next().is_some_and(may_start)
        && name.bytes().all(|byte| is_letter(byte) || byte.is_ascii_digit() || byte == b'_');
    if is_plain && !is_reserved(name, dialect) {
        return name.into();
    }
    match dialect {
        Dialect::Postgres | Dialect::Sqlite => format!("\"{}\"", name.replace('"', "\"\"")),
        Dialect::MySql | Dialect::MariaDb => format!("`{}`", name.replace('`', "``")),
        Dialect::SqlServer => format!("[{}]", name.replace(']', "]]")),
    }
    .into()
}

/// The name with its schema, if it has one.
pub fn qualified(name: &QualifiedName, dialect: Dialect) -> String {
    match &name.schema {
        Some(schema) => format!("{}.{}", identifier(schema, dialect), identifier(&name.name, dialect)),
        None => identifier(&name.name, dialect).into_owned(),
    }
}

/// A string literal.
pub fn literal(text: &str, dialect: Dialect) -> String {
    let inside = text.replace('\'', "''");
    match dialect {
        Dialect::Postgres | Dialect::Sqlite => format!("'{inside}'"),
        Dialect::MySql | Dialect::MariaDb => {
            format!("'{}'", inside.replace('\\', "\\\\").replace('\0', "\\0").replace('\r', "\\r").replace('\n', "\\n"))
        }
        Dialect::SqlServer => format!("N'{inside}'"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::tokens;

    #[test]
    fn only_names_that_need_quotes_get_them() {
        let quoted = |dialect| ["name", "Name", "user", "key", "a b"].map(|name| identifier(name, dialect)).join(" ");
        assert_eq!(quoted(Dialect::Postgres), r#"name "Name" "user" key "a b""#);
        assert_eq!(quoted(Dialect::MySql), "name Name user `key` `a b`");
        assert_eq!(quoted(Dialect::SqlServer), "name Name [user] [key] [a b]");
    }

    #[test]
    fn any_name_or_string_is_read_back_as_one_token() {
        let alphabet: Vec<char> = "aZ_1$'\"`[]\\;- \n%é".chars().collect();
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2_000 {
            let text: String = (0..random.usize(1..6)).filter_map(|_| random.choice(&alphabet)).collect();
            for dialect in Dialect::ALL {
                let names: Vec<_> = tokens(&identifier(&text, dialect), dialect).map(|token| token.name()).collect();
                assert_eq!(names, [Some(text.as_str().into())]);
                let strings: Vec<_> = tokens(&literal(&text, dialect), dialect).map(|token| token.string()).collect();
                assert_eq!(strings, [Some(text.clone())]);
            }
        }
    }
}
