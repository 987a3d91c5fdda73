//! The types to offer someone who is typing a column.

use crowfoot_schema::{Dialect, Schema};

/// Each list starts with the usual types for text, a moment, a truth value and a reference.
fn built_in(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    let names = match dialect {
        Dialect::Postgres => {
            "text;timestamptz;boolean;bigint;integer;smallint;numeric(12,2);numeric;varchar(255);varchar;uuid;date;\
             jsonb;json;timestamp;time;interval;bytea;real;double precision;char;bigserial;serial;text[];integer[];\
             inet;cidr;macaddr;tsvector;daterange;tstzrange;point;xml;bit;money"
        }
        Dialect::MySql | Dialect::MariaDb => {
            "varchar(255);datetime;boolean;bigint;int;smallint;tinyint;mediumint;int unsigned;bigint unsigned;\
             decimal(12,2);text;mediumtext;longtext;char(36);date;timestamp;time;year;json;double;float;binary(16);\
             varbinary(255);blob;longblob;bit;point;geometry"
        }
        Dialect::Sqlite => "TEXT;DATETIME;BOOLEAN;INTEGER;REAL;NUMERIC;BLOB;DATE;ANY",
        Dialect::SqlServer => {
            "nvarchar(255);datetimeoffset;bit;bigint;int;smallint;tinyint;decimal(12,2);nvarchar(max);varchar(255);\
             nchar(2);uniqueidentifier;date;datetime2;datetime;time;float;real;money;varbinary(max);rowversion;xml;\
             geography;hierarchyid"
        }
    };
    names.split(';')
}

/// The dialect's types, the commonest first, and then the schema's own.
pub fn type_names(schema: &Schema) -> Vec<String> {
    let own = schema.types.sorted().into_iter().map(|user_type| {
        let name = &user_type.name;
        let namespace = name.schema.as_deref().filter(|&own| Some(own) != schema.dialect.default_schema());
        let parts = namespace.into_iter().chain([name.name.as_str()]);
        parts.map(|part| crowfoot_sql::quote::identifier(part, schema.dialect)).collect::<Vec<_>>().join(".")
    });
    built_in(schema.dialect).map(str::to_owned).chain(own).collect()
}

/// The type that a column of this name usually has.
pub fn likely_type(dialect: Dialect, column: &str) -> &'static str {
    let name = heck::AsSnakeCase(column).to_string();
    let place = match (name.split('_').next(), name.rsplit('_').next()) {
        (_, Some("at")) => 1,
        (Some("is" | "has" | "can"), _) => 2,
        (_, Some("id" | "count")) => 3,
        _ => 0,
    };
    built_in(dialect).nth(place).unwrap_or_default()
}
