//! Checks of one column at a time.

use crowfoot_schema::{Column, DataType, Dialect, Table, TypeFamily, TypeKind};
use crowfoot_sql::tokens::tokens;
use heck::ToSnakeCase;

use crate::lint::{Fault, Fix, Lint};

const MONEY_WORDS: &str = "amount balance budget charge cost discount fare fee fees money payment price refund revenue salary subtotal tax wage";
const FUTURE_WORDS: &str = "deadline due end ends expiration expire expires expiry until";
/// A code such as a currency's really has a fixed length.
const LONGEST_CODE: i64 = 3;

fn name_has(column: &Column, list: &str) -> bool {
    column.name.to_snake_case().split('_').any(|word| list.split(' ').any(|listed| listed == word))
}

fn retype(table: &Table, column: &Column, better: &str) -> Fault {
    let better = format!("{better}{}", if column.data_type.is_array() { "[]" } else { "" });
    Fault::new(format!("is {}", column.data_type)).fixed_by(Fix::set_type(table, column, &better))
}

/// `None` for what is not an integer.
pub fn largest_integer(data_type: &DataType, dialect: Dialect) -> Option<u64> {
    let base = data_type.base();
    let bits = match base.split(' ').next()? {
        "tinyint" => 8,
        "smallint" => 16,
        "mediumint" => 24,
        "int" | "integer" => 32,
        "bigint" => 64,
        _ => return None,
    };
    let is_unsigned = base.contains("unsigned") || (bits == 8 && dialect == Dialect::SqlServer);
    Some(u64::MAX >> (64 - bits + u32::from(!is_unsigned)))
}

pub fn key_near_its_end(lint: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    if table.primary_key() != [column.id] || (column.identity.is_none() && column.default.is_none()) {
        return None;
    }
    let estimate = lint.estimates.get(&table.id).copied().unwrap_or_default();
    let start = column.identity.as_ref().and_then(|identity| u64::try_from(identity.sequence.start?).ok());
    let (used, largest) =
        (estimate.rows.max(estimate.last_number).max(start)?, largest_integer(&column.data_type, lint.dialect())?);
    let percent = u128::from(used) * 100 / u128::from(largest);
    let fix = (largest <= u64::from(u32::MAX)).then(|| Fix::set_type(table, column, "bigint"));
    (percent >= 50)
        .then(|| Fault::new(format!("has used {percent}% of the range of {}", column.data_type)).fixed_by(fix))
}

pub fn default_does_not_fit(lint: &Lint, _: &Table, column: &Column) -> Option<Fault> {
    let (default, data_type) = (column.default.as_deref()?, &column.data_type);
    let mut parts = tokens(default, lint.dialect());
    let (first, is_alone) = (parts.next()?, parts.next().is_none_or(|next| next.is("::")));
    let fits = match (first.string().filter(|_| is_alone && !data_type.is_array()), data_type.family()) {
        (Some(text), TypeFamily::Text) => {
            data_type.sizes().first().is_none_or(|&most| text.trim_end().chars().count() as i64 <= most)
        }
        (Some(text), TypeFamily::Other) => match lint.schema.user_type(data_type).map(|named| &named.kind) {
            Some(TypeKind::Enum(labels)) => labels.iter().any(|label| label.name == text),
            _ if data_type.base() == "enum" => tokens(data_type.arguments(), lint.dialect())
                .filter_map(|token| token.string())
                .any(|label| label.eq_ignore_ascii_case(&text)),
            _ => true,
        },
        (None, TypeFamily::Integer) => default.parse::<u64>().ok() <= largest_integer(data_type, lint.dialect()),
        _ => true,
    };
    (!fits).then(|| Fault::new(format!("is {data_type}, which cannot hold its default {default}")))
}

pub fn auto_increment_not_key(lint: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    column.identity.as_ref()?;
    let is_allowed = match lint.dialect() {
        Dialect::Sqlite => table.primary_key() == [column.id] && column.data_type.base() == "integer",
        _ => table.primary_key().contains(&column.id) || table.is_indexed(&[column.id]),
    };
    (!is_allowed).then(|| Fault::new("is numbered automatically, and is not a key that can be"))
}

pub fn timestamp_ends_in_2038(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let text = column.data_type.as_str();
    (text.starts_with("timestamp") && name_has(column, FUTURE_WORDS))
        .then(|| retype(table, column, &text.replace("timestamp", "datetime")))
}

pub fn nullable_primary_key(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let key = table.primary_key();
    let is_row_id = || key.len() == 1 && column.data_type.base() == "integer";
    (column.nullable && key.contains(&column.id) && !is_row_id() && !table.options.contains_key("strict"))
        .then(|| Fault::new("is in the primary key, and takes NULL").fixed_by(Fix::set_nullable(table, column, false)))
}

/// SQLite's rules, in its order.
pub fn affinity(data_type: &DataType) -> &'static str {
    let name = data_type.base();
    let has = |fragments: &[&str]| fragments.iter().any(|fragment| name.contains(fragment));
    match () {
        () if has(&["int"]) => "integer",
        () if has(&["char", "clob", "text"]) => "text",
        () if has(&["blob"]) || name.is_empty() => "blob",
        () if has(&["real", "floa", "doub"]) => "real",
        () => "numeric",
    }
}

pub fn affinity_trap(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let meant = match column.data_type.base().as_str() {
        "string" | "str" | "uuid" | "guid" | "uniqueidentifier" | "json" | "enum" | "point" | "interval" => "text",
        "floating point" => "real",
        "binary" | "varbinary" | "bytea" => "blob",
        _ => return None,
    };
    let fault =
        Fault::new(format!("is {}, which has {} affinity, not {meant}", column.data_type, affinity(&column.data_type)));
    Some(fault.fixed_by(Fix::set_type(table, column, meant)))
}

pub fn untyped(_: &Lint, _: &Table, column: &Column) -> Option<Fault> {
    (column.data_type.as_str().is_empty() && column.generated.is_none()).then(|| Fault::new("has no type"))
}

pub fn integer_key_not_rowid(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let is_near_miss =
        || affinity(&column.data_type) == "integer" && !column.data_type.as_str().eq_ignore_ascii_case("integer");
    (table.primary_key() == [column.id] && is_near_miss() && !table.options.contains_key("without rowid"))
        .then(|| retype(table, column, "integer"))
}

pub fn nullable_boolean(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    // A default shows that only two states were meant.
    (column.nullable
        && column.default.is_some()
        && matches!(column.data_type.as_str(), "boolean" | "tinyint(1)" | "bit"))
    .then(|| Fault::new("has a default, and can still be NULL").fixed_by(Fix::set_nullable(table, column, false)))
}

pub fn time_as_text(_: &Lint, _: &Table, column: &Column) -> Option<Fault> {
    let names_a_time = ["_at", "_date", "At", "Date"].iter().any(|ending| column.name.ends_with(ending));
    (names_a_time && column.data_type.family() == TypeFamily::Text)
        .then(|| Fault::new(format!("is named as a time, and is {}", column.data_type)))
}

fn exact_money(lint: &Lint) -> &'static str {
    if lint.dialect() == Dialect::Postgres { "numeric(19,4)" } else { "decimal(19,4)" }
}

pub fn money_as_float(lint: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let names_money =
        || name_has(column, MONEY_WORDS) && !name_has(column, "factor rate ratio percent percentage multiplier");
    (column.data_type.family() == TypeFamily::Float && names_money()).then(|| retype(table, column, exact_money(lint)))
}

pub fn money_type(lint: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    matches!(column.data_type.element(), "money" | "smallmoney").then(|| retype(table, column, exact_money(lint)))
}

pub fn float_key(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    (table.primary_key().contains(&column.id) && column.data_type.family() == TypeFamily::Float)
        .then(|| Fault::new(format!("is in the primary key, and is {}", column.data_type)))
}

pub fn timestamp_without_zone(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let text = column.data_type.element();
    (text.starts_with("timestamp") && text.ends_with("without time zone"))
        .then(|| retype(table, column, &text.replace("without", "with")))
}

pub fn time_with_zone(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let text = column.data_type.element();
    (text.ends_with("with time zone") && !text.starts_with("timestamp"))
        .then(|| retype(table, column, &text.replace("with", "without")))
}

pub fn json_not_jsonb(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    (column.data_type.element() == "json").then(|| retype(table, column, "jsonb"))
}

pub fn padded_text(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let (padded, rest) = column.data_type.element().split_once('(')?;
    let varying = match padded {
        "character" => "character varying",
        "char" => "varchar",
        "nchar" => "nvarchar",
        _ => return None,
    };
    (*column.data_type.sizes().first()? > LONGEST_CODE).then(|| retype(table, column, &format!("{varying}({rest}")))
}

pub fn deprecated_type(_: &Lint, table: &Table, column: &Column) -> Option<Fault> {
    let better = match column.data_type.as_str() {
        "text" => "varchar(max)",
        "ntext" => "nvarchar(max)",
        "image" => "varbinary(max)",
        _ => return None,
    };
    Some(retype(table, column, better))
}
