//! Refuses a partition whose bounds do not suit its parent, or overlap a sibling's.

use crowfoot_schema::{Dialect, Table, TableId};

use super::{Interpreter, Result};
use crate::ErrorKind;
use crate::bounds::{Bound, Value};
use crate::phrase::Phrase;

/// A table's partitions by each listed value, or by where their ranges start, so that a new one is compared with
/// its neighbours alone. An entry may be out of date, and is then passed over.
pub(super) type Siblings = imbl::OrdMap<Vec<Value>, TableId>;

/// Hash partitions go by modulus and then by remainder.
fn hash_entry(modulus: u64, remainder: u64) -> Vec<Value> {
    vec![Value::Number(modulus.into()), Value::Number(remainder.into())]
}

fn entries(bound: &Bound<Value>) -> Vec<Vec<Value>> {
    match bound {
        Bound::Default => vec![Vec::new()],
        Bound::List(values) => values.iter().map(|value| vec![value.clone()]).collect(),
        Bound::Range(from, _) => vec![from.clone()],
        Bound::Hash(numbers) => numbers.iter().map(|&(modulus, remainder)| hash_entry(modulus, remainder)).collect(),
    }
}

impl Interpreter {
    /// Takes note of a new partition's bound, and objects if the parent has no room for it.
    pub(super) fn claim_bound(&mut self, parent: &Table, partition: &Table, text: &str) -> Result {
        let (bound, name) = (Bound::within(parent, text, &self.schema), self.said(&partition.name));
        let strategy = match bound {
            Bound::Default => "list range",
            Bound::List(_) => "list",
            Bound::Range(..) => "range",
            Bound::Hash(_) => "hash",
        };
        let clause = Phrase::new(parent.partition_by.as_deref().unwrap_or_default(), Dialect::Postgres);
        if !clause.before("(").has(strategy) {
            let message = format!("the bound of {name} does not suit {}", clause.text);
            return self.object_to(ErrorKind::InvalidDefinition.because(message));
        }
        if bound.is_empty() {
            return self.object_to(ErrorKind::InvalidPartition.because(format!("the range of {name} is empty")));
        }
        let mut siblings = self.siblings.remove(&parent.id).unwrap_or_else(|| {
            let bounds = self.children(parent.id).into_iter().filter_map(|id| Some((self.bound_of(parent, id)?, id)));
            bounds.flat_map(|(bound, id)| entries(&bound).into_iter().map(move |entry| (entry, id))).collect()
        });
        let rival = self.rival(parent, &bound, &siblings);
        if rival.is_none() {
            siblings.extend(entries(&bound).into_iter().map(|entry| (entry, partition.id)));
        }
        self.siblings.insert(parent.id, siblings);
        let Some(rival) = rival.and_then(|id| self.schema.name_of(id)) else { return Ok(()) };
        let message = format!("the bounds of {name} overlap those of {}", self.said(rival));
        self.object_to(ErrorKind::InvalidPartition.because(message))
    }

    fn bound_of(&self, parent: &Table, id: TableId) -> Option<Bound<Value>> {
        let own = self.schema.tables.get(id)?.partition_of.as_ref().filter(|own| own.parent == parent.id)?;
        Some(Bound::within(parent, &own.bound, &self.schema))
    }

    fn rival(&self, parent: &Table, bound: &Bound<Value>, siblings: &Siblings) -> Option<TableId> {
        let is_current = |(entry, id): &(&Vec<Value>, &TableId)| {
            self.bound_of(parent, **id).is_some_and(|own| entries(&own).contains(entry))
        };
        let candidates: Vec<_> = match bound {
            Bound::Range(_, to) => siblings.range(..to.clone()).rev().find(is_current).into_iter().collect(),
            // Those of the same modulus are passed over, but for one with the same remainder.
            Bound::Hash(Some((modulus, remainder))) => siblings
                .range(..hash_entry(*modulus, 0))
                .chain(siblings.get_key_value(&hash_entry(*modulus, *remainder)))
                .chain(siblings.range(hash_entry(*modulus, u64::MAX)..))
                .collect(),
            _ => entries(bound).iter().filter_map(|entry| siblings.get_key_value(entry)).collect(),
        };
        let overlaps = |id: &TableId| self.bound_of(parent, *id).and_then(|own| own.overlaps(bound)) == Some(true);
        candidates.into_iter().map(|(_, id)| *id).find(overlaps)
    }
}
