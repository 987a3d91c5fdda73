//! Compares two written connections, one SQL schema at a time.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashMap;

use super::Connection;
use crate::fields::CHANGES;
use crate::ids;
use crate::json::{Json, Style, object};

/// A table or one of its members, reduced to what is compared.
struct Item<'a> {
    table: &'a Json,
    id: &'a Json,
    label: String,
    fields: Json,
}

/// By object type and key.
type Items<'a> = BTreeMap<(&'static str, Vec<String>), Item<'a>>;

pub(super) fn comparisons(old: &Connection, new: &Connection) -> Vec<Json> {
    let (old_side, new_side) = (Side::new(old), Side::new(new));
    let schemas = old_side.scopes.keys().chain(new_side.scopes.keys()).copied().sorted().dedup().collect_vec();
    let schemas = if schemas.is_empty() { vec![None] } else { schemas };
    schemas.into_iter().map(|schema| comparison(&old_side, &new_side, schema)).collect()
}

fn comparison(old: &Side, new: &Side, schema: Option<&str>) -> Json {
    let [baseline, target] = [old, new].map(|side| object! { "connection": side.connection.id(), "schema": schema });
    let id = ids::comparison(&baseline, &target);
    let is_same_engine = old.connection.schema.dialect == new.connection.schema.dialect;
    let mut differences = Vec::new();
    for tables in old.tables(schema).merge_join_by(new.tables(schema), |a, b| a.name().cmp(b.name())) {
        // The members of a table that only one side has are not listed one by one.
        let with_members = tables.is_both();
        let (before, after) =
            tables.map_any(|table| old.items(table, with_members), |table| new.items(table, with_members)).or_default();
        for pair in before.iter().merge_join_by(&after, |a, b| a.0.cmp(b.0)) {
            let (object_type, key) = pair.clone().into_left().0;
            let Some(rest) = difference(object_type, pair.map_any(|a| a.1, |b| b.1), is_same_engine) else { continue };
            let identity = object! { "objectType": *object_type, "key": key.clone() };
            differences.push(object! { "id": ids::difference(&id, &identity) }.followed_by(identity).followed_by(rest));
        }
    }
    differences.sort_by(|a, b| ids::difference_order(a).cmp(&ids::difference_order(b)));
    let differences = Json::from(differences);
    object! {
        "id": id, "baseline": baseline, "target": target, "complete": true, "omitted": 0_usize,
        "summary": differences.tally("change", CHANGES), "differences": differences,
    }
}

fn difference(object_type: &str, pair: EitherOrBoth<&Item>, is_same_engine: bool) -> Option<Json> {
    let (change, fields) = match pair {
        EitherOrBoth::Left(_) => ("missing", Vec::new()),
        EitherOrBoth::Right(_) => ("extra", Vec::new()),
        EitherOrBoth::Both(before, after) if before.fields == after.fields => return None,
        EitherOrBoth::Both(before, after) => ("changed", field_entries(&before.fields, &after.fields)),
    };
    let severity = match object_type {
        "table" | "column" if fields.is_empty() => "error",
        _ if matches!(fields.as_slice(), [only] if only["field"] == "comment") => "info",
        _ => "warning",
    };
    let side = |item: &Item| object! { "table": item.table.id(), "id": item.id, "label": item.label.as_str() };
    let (baseline, target) = pair.map_any(side, side).left_and_right();
    Some(object! {
        "change": change, "baseline": baseline, "target": target, "severity": severity,
        // Two engines can spell one thing in two ways.
        "certainty": if is_same_engine || fields.is_empty() { "certain" } else { "likely" }, "fields": fields,
    })
}

fn field_entries(before: &Json, after: &Json) -> Vec<Json> {
    let changed = before.members().iter().filter(|(field, value)| after[field] != *value);
    let sorted = changed.sorted_by_key(|(field, _)| field);
    sorted
        .map(|(field, value)| object! { "field": field.as_str(), "baseline": value, "target": &after[field] })
        .collect()
}

struct Side<'a> {
    connection: &'a Connection<'a>,
    scopes: FxHashMap<Option<&'a str>, Vec<&'a Json>>,
    by_id: FxHashMap<&'a str, &'a Json>,
}

impl<'a> Side<'a> {
    fn new(connection: &'a Connection) -> Self {
        let mut scopes: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for table in connection.tables.iter().sorted_by_key(|table| table.name()) {
            scopes.entry(connection.scope_of(table["schema"].as_text())).or_default().push(table);
        }
        Self { connection, scopes, by_id: connection.tables.iter().map(|table| (table.id(), table)).collect() }
    }

    fn tables(&self, schema: Option<&'a str>) -> impl Iterator<Item = &'a Json> {
        self.scopes.get(&schema).into_iter().flatten().copied()
    }

    fn short_name(&self, table: &Json) -> String {
        self.connection.scope_of(table["schema"].as_text()).into_iter().chain([table.name()]).join(".")
    }

    fn items(&self, table: &'a Json, with_members: bool) -> Items<'a> {
        let mut items = Items::new();
        let mut add = |object_type, member: &'a Json, key: &[&str], fields| {
            let mut key = [table.name()].iter().chain(key).map(|&part| part.to_owned()).collect_vec();
            let name = member["name"].as_text().filter(|name| !name.is_empty());
            let label = [self.short_name(table).as_str()].into_iter().chain(name).join(".");
            while items.contains_key(&(object_type, key.clone())) {
                key.push("again".to_owned());
            }
            items.insert((object_type, key), Item { table, id: &member["id"], label, fields });
        };
        add("table", &Json::Null, &[], table.only(&["comment"]));
        if !with_members {
            return items;
        }
        if !table["primaryKey"].items().is_empty() {
            add("primaryKey", &Json::Null, &[], object! { "columns": &table["primaryKey"] });
        }
        for column in table["columns"].items() {
            add("column", column, &[column.name()], column.without(&["typeName", "timezone"]));
        }
        for index in table["indexes"].items().iter().filter(|index| index["backs"].is_null()) {
            let fields = index.only(&["parts", "unique", "method", "predicate", "included"]);
            add("index", index, &["name", super::non_empty(index.name())], fields);
        }
        for key in table["foreignKeys"].items() {
            let parent = self.by_id.get(key["foreignTable"].text()).map(|parent| self.short_name(parent));
            let [from, to] = ["columns", "foreignColumns"].map(|list| key[list].texts().join(","));
            let fields = key.only(&["name", "onUpdate", "onDelete", "deferrable", "initially"]);
            add("foreignKey", key, &["references", &format!("{from}->{}({to})", parent.unwrap_or_default())], fields);
        }
        for constraint in table["constraints"].items() {
            let fields = constraint.only(if constraint["kind"] == "check" { &["expression"] } else { &["columns"] });
            let kind = constraint["kind"].text();
            match constraint.name() {
                "" => add("constraint", constraint, &[kind, "definition", &fields.to_text(Style::Compact)], fields),
                name => add("constraint", constraint, &[kind, "name", name], fields),
            }
        }
        items
    }
}
