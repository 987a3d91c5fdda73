//! What becomes of values when their type changes.

use crowfoot_schema::{DataType, Dialect, Label, Schema, TypeFamily, TypeKind};
pub use crowfoot_sql::casts::{domains, element, is_assignable, is_castable, underlying};
use crowfoot_sql::phrase::is_among;

pub fn labels<'a>(schema: &'a Schema, data_type: &DataType) -> Option<&'a [Label]> {
    match &schema.user_type(&underlying(schema, data_type))?.kind {
        TypeKind::Enum(labels) => Some(labels),
        _ => None,
    }
}

/// The least and the greatest value of an integer type.
pub fn integer_range(data_type: &DataType, dialect: Dialect) -> Option<(i128, i128)> {
    let base = Some(data_type.base()).filter(|_| data_type.family() == TypeFamily::Integer)?;
    let bits = match base.split(' ').next()? {
        _ if dialect == Dialect::Sqlite => 64,
        "tinyint" => 8,
        "smallint" => 16,
        "mediumint" => 24,
        "bigint" => 64,
        _ => 32,
    };
    let is_unsigned = base.contains("unsigned") || (dialect == Dialect::SqlServer && bits == 8);
    Some(if is_unsigned { (0, (1 << bits) - 1) } else { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) })
}

/// The digits before and after the point of a decimal type that has limits.
pub fn digits(data_type: &DataType) -> Option<(i64, i64)> {
    let sizes = Some(data_type.sizes()).filter(|_| data_type.family() == TypeFamily::Decimal)?;
    let scale = sizes.get(1).copied().unwrap_or(0);
    Some((sizes.first()? - scale, scale))
}

/// The most characters, or for MySQL's large types bytes, of a text or binary type.
pub fn length_limit(data_type: &DataType, dialect: Dialect) -> Option<i64> {
    match data_type.base().as_str() {
        _ if dialect == Dialect::Sqlite || !matches!(data_type.family(), TypeFamily::Text | TypeFamily::Binary) => None,
        "tinytext" | "tinyblob" => Some(255),
        "text" | "blob" if dialect.is_mysql_family() => Some(65_535),
        "mediumtext" | "mediumblob" => Some(16_777_215),
        _ => data_type.sizes().first().copied(),
    }
}

/// The labels of MySQL's `enum` or `set`, as written.
pub fn listed_labels(data_type: &DataType, dialect: Dialect) -> Option<Vec<String>> {
    let labels = crowfoot_sql::tokens::tokens(data_type.arguments(), dialect).filter_map(|token| token.string());
    (dialect.is_mysql_family() && is_among(&data_type.base(), "enum set")).then(|| labels.collect())
}

fn fraction_digits(data_type: &DataType, dialect: Dialect) -> i64 {
    data_type.sizes().first().copied().unwrap_or(if dialect.is_mysql_family() { 0 } else { 6 })
}

/// SQLite's affinity, by its own rules.
pub fn affinity(data_type: &DataType) -> TypeFamily {
    let text = data_type.as_str().to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
    match () {
        () if has(&["int"]) => TypeFamily::Integer,
        () if has(&["char", "clob", "text"]) => TypeFamily::Text,
        () if has(&["blob"]) || text.is_empty() || text == "any" => TypeFamily::Binary,
        () if has(&["real", "floa", "doub"]) => TypeFamily::Float,
        () => TypeFamily::Decimal,
    }
}

/// Whether every value of one built-in type is also a value of the other, and comes back unchanged.
pub fn widens(from: &DataType, to: &DataType, dialect: Dialect) -> bool {
    use TypeFamily::*;
    if dialect == Dialect::Sqlite {
        return affinity(from) == affinity(to)
            || matches!((affinity(from), affinity(to)), (_, Binary) | (Integer, Decimal | Text));
    }
    if from == to || from.as_str().is_empty() {
        return !from.as_str().is_empty();
    }
    if from.is_array() && to.is_array() {
        return widens(&element(from), &element(to), dialect);
    }
    if let Some((old, new)) = listed_labels(from, dialect).zip(listed_labels(to, dialect)) {
        return old.iter().all(|label| new.contains(label)) && from.base() == to.base();
    }
    let (old_base, new_base) = (from.base(), to.base());
    let range = |data_type| integer_range(data_type, dialect);
    let holds =
        |length: Option<i64>| length_limit(to, dialect).is_none_or(|limit| length.is_some_and(|it| it <= limit));
    let is_padded = is_among(&new_base, "character char nchar binary") && old_base != new_base;
    let loses_sign = new_base.contains("unsigned") && !old_base.contains("unsigned");
    match (from.family(), to.family()) {
        _ if is_padded || loses_sign || new_base.contains("money") => false,
        (Integer, Integer) => range(from).zip(range(to)).is_some_and(|(old, new)| new.0 <= old.0 && old.1 <= new.1),
        (Integer, Decimal) => {
            digits(to).is_none_or(|(whole, _)| range(from).is_some_and(|it| i64::from(it.1.ilog10()) < whole))
        }
        (Integer, Float) => new_base.starts_with("double") && !old_base.starts_with("bigint"),
        (Decimal, Decimal) => {
            digits(to).is_none_or(|new| digits(from).is_some_and(|old| old.0 <= new.0 && old.1 <= new.1))
        }
        (Float, Float) => new_base.starts_with("double") && to.sizes().is_empty(),
        (Text, Text) | (Binary, Binary) => holds(length_limit(from, dialect)),
        (Integer, Text) => holds(Some(20)),
        (Uuid | Boolean | Date | Time | Timestamp, Text) => holds(Some(36)),
        (Binary, Text) => false,
        (_, Text) => {
            holds(listed_labels(from, dialect).map(|labels| labels.iter().map(|it| it.len() as i64 + 1).sum()))
        }
        (Date, Timestamp) => new_base != "timestamp",
        (Timestamp, Timestamp) | (Time, Time) => {
            let keeps_range = old_base == new_base
                || (dialect == Dialect::Postgres && from.family() == Timestamp)
                || new_base == "datetime";
            keeps_range && fraction_digits(from, dialect) <= fraction_digits(to, dialect)
        }
        (Json, Json) => true,
        _ => old_base == "cidr" && new_base == "inet",
    }
}

/// Whether PostgreSQL leaves the stored values of one built-in type as they are for the other.
pub fn is_relabelled(from: &DataType, to: &DataType, is_utc: bool) -> bool {
    let (old, new) = (from.base(), to.base());
    let is_unlimited = to.sizes().is_empty();
    let is_text = |base: &str| ["text", "character varying", "citext"].contains(&base);
    match () {
        () if from == to => true,
        () if from.is_array() || to.is_array() => from.is_array() && to.is_array() && old == new && is_unlimited,
        () if old == new && old == "numeric" => {
            is_unlimited || digits(from).zip(digits(to)).is_some_and(|(a, b)| a.1 == b.1 && a.0 <= b.0)
        }
        () if old == new && is_among(old.split(' ').next().unwrap_or_default(), "timestamp time interval") => {
            fraction_digits(from, Dialect::Postgres) <= fraction_digits(to, Dialect::Postgres)
        }
        () if old == new && old.ends_with("varying") => {
            is_unlimited || (!from.sizes().is_empty() && from.sizes() <= to.sizes())
        }
        () if from.family() == TypeFamily::Timestamp && to.family() == TypeFamily::Timestamp => {
            is_utc && fraction_digits(to, Dialect::Postgres) == 6
        }
        () if is_text(&old) || old == "xml" => (is_text(&new) || new == "bpchar") && is_unlimited,
        () => {
            is_unlimited
                && [
                    ("cidr", "inet"),
                    ("bit", "bit varying"),
                    ("character", "bpchar"),
                    ("integer", "oid"),
                    ("oid", "integer"),
                ]
                .contains(&(&old, &new))
        }
    }
}
