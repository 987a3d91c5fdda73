//! Merges one value field by field. It works on the stored form, so a new field needs no new code.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Sides, undisputed};

/// Lists whose order means little, and whose members come and go on their own.
const SETS: [&str; 5] = ["tables", "lint_ignores", "former_names", "depends_on", "expression_columns"];
/// Where these differ, ours stays and nobody is asked.
const MINOR: [&str; 3] = ["at", "size", "former_names"];

pub(super) trait Mergeable: Clone + PartialEq + Serialize + DeserializeOwned {}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned> Mergeable for T {}

/// A field that both sides set differently. `None` is the field's default.
pub(super) struct Clash {
    pub field: String,
    pub ours: Option<Value>,
    pub theirs: Option<Value>,
}

fn fields_of(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

fn keys<'a>(ours: &'a Map<String, Value>, theirs: &'a Map<String, Value>) -> impl Iterator<Item = &'a String> {
    ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)))
}

/// With no base, both sides created the value, and every difference is a clash.
pub(super) fn merge_fields<T: Mergeable>(base: Option<&T>, ours: &T, theirs: &T) -> (T, Vec<Clash>) {
    let (base, our_fields, their_fields) = (base.map(fields_of), fields_of(ours), fields_of(theirs));
    let clash = |field: &String| Clash {
        field: field.clone(),
        ours: our_fields.get(field).cloned(),
        theirs: their_fields.get(field).cloned(),
    };
    let differing = || keys(&our_fields, &their_fields).filter(|key| our_fields.get(*key) != their_fields.get(*key));
    let (mut merged, mut clashes) = (our_fields.clone(), Vec::new());
    for field in differing() {
        let sides = base.as_ref().map(|base| [base.get(field), our_fields.get(field), their_fields.get(field)]);
        match sides.ok_or(Disputed).and_then(|sides| merge_value(field, sides)) {
            Ok(value) => set(&mut merged, field, value),
            Err(Disputed) if MINOR.contains(&field.as_str()) => {}
            Err(Disputed) => clashes.push(clash(field)),
        }
    }
    match serde_json::from_value(Value::Object(merged)) {
        Ok(value) => (value, clashes),
        // The sides chose different variants of an enum, which cannot be mixed.
        Err(_) => (ours.clone(), differing().map(clash).collect()),
    }
}

/// `current` with the named fields as they are in `wanted`.
pub(super) fn with_fields<T: Mergeable>(current: &T, wanted: &T, fields: &[String]) -> T {
    let (mut merged, source) = (fields_of(current), fields_of(wanted));
    for field in fields {
        set(&mut merged, field, source.get(field).cloned());
    }
    serde_json::from_value(Value::Object(merged)).unwrap_or_else(|_| wanted.clone())
}

fn set(fields: &mut Map<String, Value>, field: &str, value: Option<Value>) {
    match value {
        Some(value) => fields.insert(field.to_owned(), value),
        None => fields.remove(field),
    };
}

struct Disputed;

fn merge_value(field: &str, sides: Sides<Option<&Value>>) -> Result<Option<Value>, Disputed> {
    if let Some(clear) = undisputed(sides) {
        return Ok(clear.cloned());
    }
    let lists = sides.map(|side| side.and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
    let has_ids = || lists.iter().copied().flatten().all(|item| item.get("id").is_some());
    match sides {
        _ if SETS.contains(&field) => merge_list(lists, Value::to_string),
        [_, Some(Value::Array(_)), Some(Value::Array(_))] if has_ids() => {
            merge_list(lists, |item| item["id"].to_string())
        }
        [Some(Value::Object(_)), Some(Value::Object(_)), Some(Value::Object(_))] => merge_map(sides),
        _ if field == "options" => merge_map(sides),
        _ => Err(Disputed),
    }
}

fn merge_map(sides: Sides<Option<&Value>>) -> Result<Option<Value>, Disputed> {
    let empty = Map::new();
    let maps = sides.map(|side| side.and_then(Value::as_object).unwrap_or(&empty));
    let mut merged = Map::new();
    for key in keys(maps[1], maps[2]) {
        set(&mut merged, key, merge_value(key, maps.map(|map| map.get(key)))?);
    }
    Ok(Some(Value::Object(merged)))
}

fn merge_list(lists: Sides<&[Value]>, identify: fn(&Value) -> String) -> Result<Option<Value>, Disputed> {
    let by_id = lists.map(|list| list.iter().map(|item| (identify(item), item)).collect::<FxHashMap<_, _>>());
    let mut merged = Vec::new();
    for id in merge_order(lists.map(|list| list.iter().map(identify).collect())) {
        merged.extend(merge_value("", by_id.each_ref().map(|items| items.get(&id).copied()))?);
    }
    Ok(Some(Value::Array(merged)))
}

/// Every id that either side has, in the order of the side that reordered (ours, if both did). What
/// only the other side has follows the item that it followed there.
pub(super) fn merge_order<Id: Clone + Eq + Hash>([base, ours, theirs]: Sides<Vec<Id>>) -> Vec<Id> {
    let is_reordered = |list: &[Id]| {
        let (in_base, in_list): (FxHashSet<_>, FxHashSet<_>) = (base.iter().collect(), list.iter().collect());
        !list.iter().filter(|id| in_base.contains(id)).eq(base.iter().filter(|id| in_list.contains(id)))
    };
    let (leading, other) = if is_reordered(&theirs) && !is_reordered(&ours) { (theirs, ours) } else { (ours, theirs) };
    let led: FxHashSet<_> = leading.iter().collect();
    let mut followers: FxHashMap<Option<&Id>, Vec<&Id>> = FxHashMap::default();
    let mut anchor = None;
    for id in &other {
        if led.contains(id) { anchor = Some(id) } else { followers.entry(anchor).or_default().push(id) }
    }
    std::iter::once(None)
        .chain(leading.iter().map(Some))
        .flat_map(|id| id.into_iter().chain(followers.remove(&id).unwrap_or_default()))
        .cloned()
        .collect()
}
