//! PostgreSQL's partition bounds as conditions on rows.

use crowfoot_schema::Table;
use crowfoot_sql::bounds::{Bound, partition_keys};
use crowfoot_sql::phrase::Phrase;
use itertools::Itertools;

use super::Told;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    /// The condition, never NULL, that a row of its parent belongs in this partition.
    pub fn bound_condition(&self, partition: &Table) -> Told<String> {
        let Some(own) = &partition.partition_of else { return Ok("true".into()) };
        let parent = self.schema().tables.get(own.parent).ok_or("its parent is not known")?;
        let keys = partition_keys(parent).iter().map(|key| format!("({})", key.text)).collect_vec();
        let condition = |bound: &str| match Bound::written(bound) {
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
        if !Bound::written(&own.bound).is_default() {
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
