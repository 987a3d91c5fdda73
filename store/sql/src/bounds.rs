//! PostgreSQL's partition bounds, and whether two of them overlap.

use std::cmp::Ordering;

use crowfoot_schema::{Dialect, Schema, Table, TypeFamily};
use itertools::Itertools;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::casts::underlying;
use crate::phrase::Phrase;

/// No time zone is further from UTC.
const WIDEST_OFFSET: SignedDuration = SignedDuration::from_hours(16);
const DECIMALS: usize = 12;

#[derive(Clone, Debug)]
pub enum Bound<T> {
    Default,
    List(Vec<T>),
    Range(Vec<T>, Vec<T>),
    /// The modulus and the remainder.
    Hash(Option<(u64, u64)>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Least,
    /// With [`DECIMALS`] digits after the point.
    Number(i128),
    /// One that names no zone is held as if it were in UTC.
    Moment {
        at: Timestamp,
        names_zone: bool,
    },
    /// Text depends on its collation and an expression on the engine, so these can only be told to be equal.
    Other(String),
    Greatest,
}

/// The expressions that a table is partitioned by.
pub fn partition_keys(parent: &Table) -> Vec<Phrase<'_>> {
    let clause = Phrase::new(parent.partition_by.as_deref().unwrap_or_default(), Dialect::Postgres);
    clause.groups().into_iter().flat_map(|it| it.split(",")).map(|key| key.before("collate")).collect()
}

impl<'a> Bound<Phrase<'a>> {
    pub fn written(text: &'a str) -> Self {
        let phrase = Phrase::new(text, Dialect::Postgres);
        match &phrase.groups()[..] {
            [from, to] => Self::Range(from.split(","), to.split(",")),
            [list] if phrase.after("for values in").is_some() => Self::List(list.split(",")),
            [numbers] => Self::Hash(
                numbers
                    .split(",")
                    .into_iter()
                    .sorted_by_key(|it| it.has("remainder"))
                    .filter_map(|it| it.tokens().last()?.text.parse().ok())
                    .collect_tuple(),
            ),
            _ => Self::Default,
        }
    }

    pub fn is_default(&self) -> bool {
        matches!(self, Self::Default)
    }
}

impl Bound<Value> {
    /// The bound with its values read as the types of the parent's key.
    pub fn within(parent: &Table, text: &str, schema: &Schema) -> Self {
        let family = |key: Phrase| {
            let column = parent.column_named(&key.column()?, Dialect::Postgres)?;
            Some(underlying(schema, &column.data_type).family())
        };
        let families = partition_keys(parent).into_iter().map(family).collect_vec();
        let read = |values: Vec<Phrase>| {
            values.into_iter().zip(families.iter().cycle()).map(|(value, &family)| Value::of(value, family)).collect()
        };
        match Bound::written(text) {
            Bound::Default => Self::Default,
            Bound::List(values) => Self::List(read(values)),
            Bound::Range(from, to) => Self::Range(read(from), read(to)),
            Bound::Hash(numbers) => Self::Hash(numbers),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Range(from, to) if is_below(from, to) == Some(false))
    }

    /// `None` where the values cannot be compared without the engine.
    pub fn overlaps(&self, other: &Self) -> Option<bool> {
        Some(match (self, other) {
            (Self::Default, Self::Default) => true,
            (Self::List(left), Self::List(right)) => left.iter().any(|value| right.contains(value)),
            (Self::Range(a, b), Self::Range(c, d)) => match (is_below(a, d), is_below(c, b)) {
                (Some(false), _) | (_, Some(false)) => false,
                (first, second) => first? && second?,
            },
            (Self::Hash(Some(left)), Self::Hash(Some(right))) => {
                let modulus = left.0.min(right.0).max(1);
                left.0.max(right.0) % modulus == 0 && left.1 % modulus == right.1 % modulus
            }
            _ => false,
        })
    }
}

impl Value {
    /// `family` is that of the key, if the key is a plain column.
    fn of(written: Phrase, family: Option<TypeFamily>) -> Self {
        use TypeFamily::*;
        if written.is("minvalue maxvalue") {
            return if written.is("minvalue") { Self::Least } else { Self::Greatest };
        }
        let string = written.string();
        let text = string.as_deref().unwrap_or(written.text);
        let value = match family {
            Some(Integer | Decimal | Float) => number(text),
            Some(Date | Timestamp) => moment(text),
            None if string.is_some() => moment(text),
            None => number(text),
            Some(_) => None,
        };
        value.unwrap_or_else(|| Self::Other(written.text.to_owned()))
    }

    fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Moment { at: left, names_zone: one }, Self::Moment { at: right, names_zone: other }) => {
                let is_clear = one == other || left == right || left.duration_since(*right).abs() > WIDEST_OFFSET;
                is_clear.then(|| left.cmp(right))
            }
            (Self::Number(_), Self::Number(_))
            | (Self::Least | Self::Greatest, _)
            | (_, Self::Least | Self::Greatest) => Some(self.cmp(other)),
            _ => (self == other).then_some(Ordering::Equal),
        }
    }
}

fn number(text: &str) -> Option<Value> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    format!("{whole}{fraction:0<DECIMALS$}").parse().ok().filter(|_| fraction.len() <= DECIMALS).map(Value::Number)
}

fn moment(text: &str) -> Option<Value> {
    let zoned = text.parse().ok().map(|at| Value::Moment { at, names_zone: true });
    zoned.or_else(|| {
        let at = TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()?;
        Some(Value::Moment { at, names_zone: false })
    })
}

fn is_below(left: &[Value], right: &[Value]) -> Option<bool> {
    let mut orders = left.iter().zip(right).map(|(left, right)| left.compare(right));
    orders.find(|order| *order != Some(Ordering::Equal)).map_or(Some(false), |order| order.map(Ordering::is_lt))
}
