//! PostgreSQL's partition bounds, as conditions on rows and as ranges that may overlap.

use std::cmp::Ordering;

use crowfoot_schema::{Dialect, Table};
use itertools::Itertools;

use super::Told;
use crate::impact::phrase::Phrase;
use crate::impact::walk::Analyser;

enum Bound<'a> {
    Default,
    List(Vec<Phrase<'a>>),
    Range(Vec<Phrase<'a>>, Vec<Phrase<'a>>),
    Hash(Option<(u64, u64)>),
}

fn read(text: &str) -> Bound<'_> {
    let phrase = Phrase::new(text, Dialect::Postgres);
    match &phrase.groups()[..] {
        [from, to] => Bound::Range(from.split(","), to.split(",")),
        [list] if phrase.after("for values in").is_some() => Bound::List(list.split(",")),
        [numbers] => Bound::Hash(numbers.tokens().filter_map(|token| token.text.parse().ok()).collect_tuple()),
        _ => Bound::Default,
    }
}

pub fn is_default(bound: &str) -> bool {
    matches!(read(bound), Bound::Default)
}

/// Orders numbers, and dates as ISO writes them. Other text depends on its collation.
fn compare(left: Phrase, right: Phrase) -> Option<Ordering> {
    let rank = |it: Phrase| i8::from(it.is("maxvalue")) - i8::from(it.is("minvalue"));
    if rank(left) != 0 || rank(right) != 0 {
        return Some(rank(left).cmp(&rank(right)));
    }
    let text = |it: Phrase| it.string().unwrap_or_else(|| it.text.to_owned());
    let (left, right) = (text(left), text(right));
    let moment = |text: &str| text.trim_end_matches("+00").parse::<jiff::civil::DateTime>().ok();
    match (left.parse::<f64>(), right.parse::<f64>()) {
        (Ok(left), Ok(right)) => left.partial_cmp(&right),
        _ if left == right => Some(Ordering::Equal),
        _ => Some(moment(&left)?.cmp(&moment(&right)?)),
    }
}

fn is_below(left: &[Phrase], right: &[Phrase]) -> Option<bool> {
    let mut orders = left.iter().zip(right).map(|(&left, &right)| compare(left, right));
    orders.find(|order| *order != Some(Ordering::Equal)).map_or(Some(false), |order| order.map(Ordering::is_lt))
}

pub fn is_empty_range(bound: &str) -> bool {
    matches!(read(bound), Bound::Range(from, to) if is_below(&from, &to) == Some(false))
}

/// `None` where the values cannot be compared without the engine.
pub fn overlap(left: &str, right: &str) -> Option<bool> {
    Some(match (read(left), read(right)) {
        (Bound::Default, Bound::Default) => true,
        (Bound::List(left), Bound::List(right)) => {
            left.iter().cartesian_product(&right).any(|(&a, &b)| compare(a, b) == Some(Ordering::Equal))
        }
        (Bound::Range(a, b), Bound::Range(c, d)) => is_below(&a, &d)? && is_below(&c, &b)?,
        (Bound::Hash(Some(left)), Bound::Hash(Some(right))) => {
            let modulus = left.0.min(right.0).max(1);
            left.0.max(right.0) % modulus != 0 || left.1 % modulus == right.1 % modulus
        }
        _ => false,
    })
}

impl Analyser<'_> {
    /// The condition, never NULL, that a row of its parent belongs in this partition.
    pub fn bound_condition(&self, partition: &Table) -> Told<String> {
        let Some(own) = &partition.partition_of else { return Ok("true".into()) };
        let parent = self.schema().tables.get(own.parent).ok_or("its parent is not known")?;
        let keys = self
            .phrase(parent.partition_by.as_deref().unwrap_or_default())
            .groups()
            .into_iter()
            .flat_map(|it| it.split(","));
        let keys = keys.map(|key| format!("({})", key.before("collate").text)).collect_vec();
        let condition = |bound: &str| match read(bound) {
            Bound::Default => Ok("false".to_owned()),
            Bound::Hash(_) => Err("the partitions are by hash".to_owned()),
            Bound::List(values) => {
                let key = keys.join("");
                Ok(values.iter().map(|value| format!("{key} IS NOT DISTINCT FROM {}", value.text)).join(" OR "))
            }
            Bound::Range(from, to) => {
                Ok(format!("({} AND NOT {}) IS TRUE", at_least(&keys, &from), at_least(&keys, &to))
                    + &keys.iter().map(|key| format!(" AND {key} IS NOT NULL")).join(""))
            }
        };
        if !is_default(&own.bound) {
            return Ok(format!("({})", condition(&own.bound)?));
        }
        let siblings = self.partitions(parent);
        let taken = siblings.iter().filter_map(|it| it.partition_of.as_ref()).map(|it| condition(&it.bound));
        Ok(format!("(NOT ({}))", taken.collect::<Told<Vec<_>>>()?.join(" OR ")))
    }

    /// The same for a row of the table at the top.
    pub fn path_condition(&self, partition: &Table) -> Told<String> {
        let line = [partition].into_iter().chain(self.schema().ancestors(partition));
        Ok(line.map(|table| self.bound_condition(table)).collect::<Told<Vec<_>>>()?.join(" AND "))
    }

    pub fn partitions(&self, parent: &Table) -> Vec<std::sync::Arc<Table>> {
        self.interpreter.children(parent.id).into_iter().filter_map(|id| self.table(id)).collect()
    }
}

fn at_least(keys: &[String], values: &[Phrase]) -> String {
    keys.iter().zip(values).rev().fold("true".to_owned(), |rest, (key, value)| match value.text {
        _ if value.is("minvalue") => "true".into(),
        _ if value.is("maxvalue") => "false".into(),
        value if rest == "true" => format!("({key} >= {value})"),
        value => format!("({key} > {value} OR {key} = {value} AND {rest})"),
    })
}
