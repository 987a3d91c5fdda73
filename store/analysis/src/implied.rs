//! Relations that names imply and nothing declares.

use crowfoot_schema::{Column, ForeignKey, Schema, Table};
use heck::ToSnakeCase;
use rustc_hash::FxHashMap;

use crate::convention::singular;

/// Tables with a one-column key, by what a column would call them, in lower case without underscores.
type Parents<'a> = FxHashMap<String, Vec<(&'a Table, &'a Column)>>;

/// Each column whose name and type point to another table's key, and that is in no relation yet.
pub fn implied_relations(schema: &Schema) -> Vec<(&Table, ForeignKey)> {
    let mut tables = schema.tables.sorted();
    tables.retain(|table| table.partition_of.is_none());
    let mut parents = Parents::default();
    for table in &tables {
        if let &[key] = table.primary_key() {
            let entry = parents.entry(singular(&table.name.name).replace('_', "")).or_default();
            entry.extend(table.column(key).map(|key| (&***table, key)));
        }
    }
    let mut implied = Vec::new();
    for table in tables {
        let is_unrelated = |column: &&Column| table.relations().all(|(_, key)| !key.columns.contains(&column.id));
        for column in table.columns.iter().filter(|column| column.name.ends_with(['d', 'D'])).filter(is_unrelated) {
            if let Some((parent, key)) = parent_of(&parents, table, column).filter(|_| !is_polymorphic(table, column)) {
                implied.push((&**table, ForeignKey::new(vec![column.id], parent.id, vec![key.id])));
            }
        }
    }
    implied
}

/// What a column such as `billing_address_id` refers to, in snake case.
fn subject(column: &Column) -> Option<String> {
    let words = column.name.to_snake_case();
    let subject = ["_id", "_uuid", "id"].iter().find_map(|suffix| words.strip_suffix(suffix))?;
    (!subject.is_empty()).then(|| subject.to_owned())
}

/// `owner_id` beside `owner_type` may refer to any table.
fn is_polymorphic(table: &Table, column: &Column) -> bool {
    subject(column).is_some_and(|subject| {
        table.columns.iter().any(|other| other.name.to_snake_case() == format!("{subject}_type"))
    })
}

/// Tries `billing_address`, then `address`. Two tables that fit equally well give no guess.
fn parent_of<'a>(parents: &Parents<'a>, table: &Table, column: &Column) -> Option<(&'a Table, &'a Column)> {
    let subject =
        subject(column).map(|subject| if subject == "parent" { singular(&table.name.name) } else { subject })?;
    let words: Vec<_> = subject.split('_').collect();
    let named = (0..words.len()).find_map(|skipped| parents.get(&words[skipped..].concat()))?;
    let fitting: Vec<_> = named
        .iter()
        .filter(|(_, key)| key.id != column.id && key.data_type.family() == column.data_type.family())
        .collect();
    match fitting.as_slice() {
        [only] => Some(**only),
        several => several.iter().find(|(parent, _)| parent.name.schema == table.name.schema).map(|found| **found),
    }
}
