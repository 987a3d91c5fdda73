//! Whether two literals are the same value of a type, as `'1 hour'` and `'01:00:00'` are.

use std::collections::BTreeSet;

use crowfoot_schema::{DataType, Dialect, TypeFamily};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::text::words;

pub fn same(left: &str, right: &str, data_type: &DataType, dialect: Dialect) -> bool {
    let base = data_type.base();
    let both = [left.trim(), right.trim()];
    left == right
        || match data_type.family() {
            _ if data_type.is_array() => agree(both, |text| Some(elements(text))),
            TypeFamily::Boolean => agree(both, truth),
            TypeFamily::Integer | TypeFamily::Decimal if left.contains(['e', 'E']) || right.contains(['e', 'E']) => {
                agree(both, |text| text.parse::<f64>().ok())
            }
            TypeFamily::Integer | TypeFamily::Decimal => agree(both, |text| Some(decimal(text))),
            _ if base == "set" => agree(both, |text| Some(text.split(',').map(str::to_owned).collect::<BTreeSet<_>>())),
            TypeFamily::Float => agree(both, |text| text.parse::<f64>().ok()),
            TypeFamily::Json if base == "jsonb" => agree(both, |text| text.parse::<serde_json::Value>().ok()),
            TypeFamily::Uuid => agree(both, |text| Some(text.to_lowercase().replace(['-', '{', '}'], ""))),
            TypeFamily::Binary if dialect == Dialect::Postgres => agree([left, right], |text| Some(bytes(text))),
            _ if dialect == Dialect::Sqlite => false,
            TypeFamily::Timestamp if base.ends_with("with time zone") => agree(both, instant),
            TypeFamily::Date | TypeFamily::Timestamp => agree(both, civil) || agree(both, zero_date),
            // MySQL pads a `binary` value and trims a `char` one.
            _ if base == "binary" => agree([left, right], |text| Some(text.trim_end_matches('\0').to_owned())),
            _ if base == "char" => agree([left, right], |text| Some(text.trim_end_matches(' ').to_owned())),
            TypeFamily::Time => agree(both, |text| padded(text).parse::<Time>().ok()),
            _ if base.starts_with("interval") => agree(both, interval),
            _ if base.starts_with("reg") => agree(both, |text| Some(words(text, dialect))),
            _ => false,
        }
}

fn agree<T: PartialEq>([left, right]: [&str; 2], value: impl Fn(&str) -> Option<T>) -> bool {
    value(left).is_some_and(|left| Some(left) == value(right))
}

pub fn truth(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "t" | "true" | "y" | "yes" | "on" | "1" => Some(true),
        "f" | "false" | "n" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// Without zeros that say nothing. A float would lose the last digits of a long number.
fn decimal(text: &str) -> (bool, String, String) {
    let digits = text.trim_start_matches(['+', '-']);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    (text.starts_with('-'), whole.trim_start_matches('0').to_owned(), fraction.trim_end_matches('0').to_owned())
}

fn elements(text: &str) -> Vec<String> {
    let is_plain = |element: &str| element.chars().all(char::is_alphanumeric) && !element.eq_ignore_ascii_case("null");
    let inside = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(text);
    let unquoted = |element: &str| match element.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(bare) if !bare.is_empty() && is_plain(bare) => Some(bare.to_owned()),
        _ => (!element.contains('"')).then(|| element.to_owned()),
    };
    let plain: Option<Vec<_>> = inside.split(',').map(|element| unquoted(element.trim())).collect();
    plain.unwrap_or_else(|| vec![text.to_owned()])
}

fn bytes(text: &str) -> String {
    text.strip_prefix("\\x").map_or_else(|| hex::encode(text), str::to_lowercase)
}

fn civil(text: &str) -> Option<DateTime> {
    padded(if text.eq_ignore_ascii_case("epoch") { "1970-01-01" } else { text }).parse().ok()
}

/// `2020-01-05 09:00` for `2020-1-5 9:00`.
fn padded(text: &str) -> String {
    let runs = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let mut result = Vec::new();
    for run in runs {
        if matches!(run, [digit] if digit.is_ascii_digit()) && result.last() != Some(&b'.') {
            result.push(b'0');
        }
        result.extend(run);
    }
    String::from_utf8_lossy(&result).into_owned()
}

fn zero_date(text: &str) -> Option<()> {
    text.chars().all(|letter| "0-:. ".contains(letter)).then_some(())
}

/// A time without a zone is taken as UTC, in which Crowfoot reads a database.
fn instant(text: &str) -> Option<Timestamp> {
    padded(text).parse().ok().or_else(|| TimeZone::UTC.to_timestamp(civil(text)?).ok())
}

/// Months, days and seconds, which PostgreSQL keeps apart.
fn interval(text: &str) -> Option<(i64, i64, f64)> {
    let text = text.to_lowercase().replace("mons", "months").replace("mon ", "month ");
    let text = if text.parse::<f64>().is_ok() { text + " seconds" } else { text };
    let span: Span = if text.ends_with("mon") { text + "th" } else { text }.parse().ok()?;
    let seconds = i64::from(span.get_hours()) * 3600 + span.get_minutes() * 60 + span.get_seconds();
    let fraction = span.get_milliseconds() as f64 / 1e3 + span.get_microseconds() as f64 / 1e6;
    Some((
        i64::from(span.get_years()) * 12 + i64::from(span.get_months()),
        i64::from(span.get_weeks()) * 7 + i64::from(span.get_days()),
        seconds as f64 + fraction,
    ))
}
