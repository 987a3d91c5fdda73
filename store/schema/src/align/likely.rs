//! Finds, among what was left unpaired, the drops and additions that look like a rename.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pairing::Pairing;
use crate::*;

type Pairs<'a, T> = Vec<(&'a T, &'a T)>;

/// Past this many comparisons, only tables with exactly the same columns are suggested.
const MOST_COMPARISONS: usize = 10_000;

fn leftovers<'a, T>(pairing: &Pairing<'a, T>, is_wanted: impl Fn(&T) -> bool) -> Pairing<'a, T> {
    let wanted = |items: &[&'a T]| items.iter().copied().filter(|item| is_wanted(item)).collect();
    Pairing { old: wanted(&pairing.old), new: wanted(&pairing.new), pairs: Vec::new() }
}

pub(super) fn types<'a>(pairing: &Pairing<'a, UserType>) -> Pairs<'a, UserType> {
    let mut likely = leftovers(pairing, |_| true);
    likely.by_key(|user_type| match &user_type.kind {
        TypeKind::Enum(labels) => Some(labels.iter().map(|label| &label.name).collect::<Vec<_>>()),
        _ => None,
    });
    likely.pairs
}

/// Tables that moved to another schema, or that share more than two thirds of their columns.
pub(super) fn tables<'a>(pairing: &Pairing<'a, Table>) -> Pairs<'a, Table> {
    let columns = |table: &'a Table| table.columns.iter().map(|column| &column.name);
    let mut likely = leftovers(pairing, |table| table.partition_of.is_none());
    likely.by_key(|table| Some(&table.name.name));
    likely.by_key(|table| Some(columns(table).collect::<Vec<_>>()));
    if likely.old.len() * likely.new.len() <= MOST_COMPARISONS {
        for old in likely.old {
            let names: FxHashSet<_> = columns(old).collect();
            let is_alike = |new: &&'a Table| {
                3 * columns(new).filter(|name| names.contains(name)).count() > 2 * names.len().max(new.columns.len())
            };
            if let Some(position) = likely.new.iter().position(is_alike) {
                likely.pairs.push((old, likely.new.remove(position)));
            }
        }
    }
    likely.pairs
}

/// Columns with much the same name, or of one type.
pub(super) fn columns<'a>(pairing: &Pairing<'a, Column>, old: &'a Table, new: &'a Table) -> Pairs<'a, Column> {
    let mut likely = leftovers(pairing, |column| !column.inherited && column.generated.is_none());
    likely.by_key(|column| Some(column.name.to_lowercase().replace('_', "")));
    let (before, after) = (places(&old.columns), places(&new.columns));
    likely.by_keys(
        |column| Some((before.get(&column.id), &column.data_type)),
        |column| Some((after.get(&column.id), &column.data_type)),
    );
    likely.by_key(|column| Some((&column.data_type, column.nullable, &column.default)));
    likely.pairs
}

pub(super) fn in_same_place<'a, T: Identified>(pairing: &Pairing<'a, T>, old: &[T], new: &[T]) -> Pairs<'a, T> {
    let mut likely = leftovers(pairing, |_| true);
    let (before, after) = (places(old), places(new));
    likely.by_keys(|item| before.get(&item.id()), |item| after.get(&item.id()));
    likely.pairs
}

fn places<T: Identified>(items: &[T]) -> FxHashMap<T::Id, usize> {
    items.iter().enumerate().map(|(place, item)| (item.id(), place)).collect()
}
