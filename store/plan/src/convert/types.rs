//! Types, by way of a description that belongs to no engine.

use crowfoot_schema::{DataType, Dialect, Name, Schema, TypeFamily, TypeKind};
use crowfoot_sql::quote;
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;

/// A domain may be built on a domain; a file edited by hand could make that a cycle.
const MOST_DOMAINS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Portable {
    Boolean,
    /// The bytes that a signed integer needs to hold it.
    Integer(u8),
    Decimal(Option<(i64, i64)>),
    Float,
    Double,
    Fixed(i64),
    Text(Option<i64>),
    Binary(Option<i64>),
    Date,
    Time(Option<i64>),
    Timestamp {
        digits: Option<i64>,
        is_zoned: bool,
    },
    Uuid,
    Json,
    Enum(Vec<Name>),
    /// It has no counterpart, and is held as JSON or as text.
    Array,
    Unknown,
}

pub fn read(data_type: &DataType, schema: &Schema) -> Portable {
    let bases = std::iter::successors(Some(data_type), |own| match &schema.user_type(own)?.kind {
        TypeKind::Domain(domain) if !own.is_array() => Some(&domain.base),
        _ => None,
    });
    let data_type = bases.take(MOST_DOMAINS).last().unwrap_or(data_type);
    let (base, sizes, dialect) = (data_type.base(), data_type.sizes(), schema.dialect);
    let (word, size) = (base.split(' ').next().unwrap_or_default(), sizes.first().copied());
    let is_unsigned = base.contains("unsigned");
    if data_type.is_array() {
        return Portable::Array;
    }
    if let Some(TypeKind::Enum(labels)) = schema.user_type(data_type).map(|own| &own.kind) {
        return Portable::Enum(labels.iter().map(|label| label.name.clone()).collect());
    }
    match (word, data_type.family()) {
        ("enum", _) => {
            Portable::Enum(tokens(data_type.arguments(), dialect).filter_map(|own| own.string()).map_into().collect())
        }
        ("tinyint", _) if size == Some(1) && dialect.is_mysql_family() => Portable::Boolean,
        ("bit", _) if size.is_none_or(|bits| bits == 1) && base == "bit" => Portable::Boolean,
        ("tinyint" | "year", _) => Portable::Integer(2),
        ("smallint", _) => Portable::Integer(if is_unsigned { 4 } else { 2 }),
        ("mediumint", _) => Portable::Integer(4),
        ("int" | "integer", _) => Portable::Integer(if is_unsigned || dialect == Dialect::Sqlite { 8 } else { 4 }),
        ("bigint" | "int8" | "oid", _) => Portable::Integer(8),
        ("money" | "smallmoney", _) => Portable::Decimal(Some((19, 4))),
        ("real", _) if dialect != Dialect::Sqlite => Portable::Float,
        ("float", _) if dialect.is_mysql_family() => Portable::Float,
        ("character" | "char" | "nchar", _) if !base.contains("varying") && size.is_some() => {
            Portable::Fixed(size.unwrap_or(1))
        }
        ("rowversion", _) => Portable::Binary(Some(8)),
        ("sysname" | "name", _) => Portable::Text(Some(128)),
        ("tinytext", _) => Portable::Text(Some(255)),
        (_, TypeFamily::Boolean) => Portable::Boolean,
        (_, TypeFamily::Decimal) => Portable::Decimal(size.map(|digits| (digits, sizes.get(1).copied().unwrap_or(0)))),
        (_, TypeFamily::Float) => Portable::Double,
        (_, TypeFamily::Text) => Portable::Text(size.filter(|&length| length > 0)),
        (_, TypeFamily::Binary) => Portable::Binary(size.filter(|&length| length > 0)),
        (_, TypeFamily::Date) => Portable::Date,
        (_, TypeFamily::Time) => Portable::Time(size),
        (_, TypeFamily::Timestamp) => Portable::Timestamp {
            digits: size.or((!dialect.is_mysql_family() && dialect != Dialect::Sqlite).then_some(6)),
            is_zoned: base.ends_with("with time zone")
                || word == "datetimeoffset"
                || word == "timestamp" && dialect.is_mysql_family(),
        },
        (_, TypeFamily::Uuid) => Portable::Uuid,
        (_, TypeFamily::Json) => Portable::Json,
        _ => Portable::Unknown,
    }
}

/// The nearest type of the dialect. On PostgreSQL an enum needs a type of its own instead.
pub fn spell(portable: &Portable, dialect: Dialect) -> DataType {
    use Portable::*;
    let pick = |[postgres, mysql, sqlite, sqlserver]: [&str; 4]| match dialect {
        Dialect::Postgres => postgres.to_owned(),
        Dialect::MySql | Dialect::MariaDb => mysql.to_owned(),
        Dialect::Sqlite => sqlite.to_owned(),
        Dialect::SqlServer => sqlserver.to_owned(),
    };
    let limit = |mysql: i64, sqlserver: i64| match dialect {
        Dialect::MySql | Dialect::MariaDb => mysql,
        Dialect::SqlServer => sqlserver,
        Dialect::Postgres | Dialect::Sqlite => 10_485_760,
    };
    let precision = |digits: Option<i64>| {
        let is_default = |&digits: &i64| digits == 6 && dialect == Dialect::Postgres || dialect == Dialect::Sqlite;
        digits
            .map(|digits| digits.min(6))
            .filter(|own| !is_default(own))
            .map(|digits| format!("({digits})"))
            .unwrap_or_default()
    };
    let text = match *portable {
        Boolean => pick(["boolean", "tinyint(1)", "boolean", "bit"]),
        Integer(2) => pick(["smallint", "smallint", "integer", "smallint"]),
        Integer(4) => pick(["integer", "int", "integer", "int"]),
        Integer(_) => pick(["bigint", "bigint", "integer", "bigint"]),
        Decimal(Some((digits, scale))) => {
            let digits = digits.clamp(1, limit(65, 38).min(1000));
            format!(
                "{}({digits},{})",
                pick(["numeric", "decimal", "numeric", "decimal"]),
                scale.clamp(0, digits.min(limit(30, 38)))
            )
        }
        Decimal(None) => pick(["numeric", "decimal(65,30)", "numeric", "decimal(38,10)"]),
        Float => pick(["real", "float", "real", "real"]),
        Double => pick(["double precision", "double", "real", "float"]),
        Fixed(length) if length <= limit(255, 4000) => {
            format!("{}({length})", pick(["character", "char", "char", "nchar"]))
        }
        Fixed(length) | Text(Some(length)) if length <= limit(16_000, 4000) => {
            format!("{}({length})", pick(["character varying", "varchar", "varchar", "nvarchar"]))
        }
        Binary(Some(length))
            if length <= limit(16_000, 8000) && !matches!(dialect, Dialect::Postgres | Dialect::Sqlite) =>
        {
            format!("varbinary({length})")
        }
        Binary(_) => pick(["bytea", "longblob", "blob", "varbinary(max)"]),
        Date => "date".to_owned(),
        Time(digits) => format!("time{}", precision(digits)),
        Timestamp { digits, is_zoned: true } => {
            pick(["timestamp{} with time zone", "datetime{}", "datetime", "datetimeoffset{}"])
                .replace("{}", &precision(digits))
        }
        Timestamp { digits, .. } => pick(["timestamp", "datetime", "datetime", "datetime2"]) + &precision(digits),
        Uuid if dialect == Dialect::MariaDb => "uuid".to_owned(),
        Uuid => pick(["uuid", "char(36)", "text", "uniqueidentifier"]),
        Json | Array => pick(["jsonb", "json", "text", "nvarchar(max)"]),
        Enum(ref labels) if dialect.is_mysql_family() && !labels.is_empty() => {
            format!("enum({})", labels.iter().map(|label| quote::literal(label, dialect)).join(","))
        }
        Enum(_) => pick(["text", "varchar(255)", "text", "nvarchar(255)"]),
        Fixed(_) | Text(_) | Unknown => pick(["text", "longtext", "text", "nvarchar(max)"]),
    };
    crowfoot_sql::parse_type(dialect, &text).unwrap_or_else(|_| DataType::new(&text))
}
