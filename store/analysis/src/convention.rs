//! How a diagram names things, learnt from what it already holds, so that new names fit in.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use crowfoot_schema::{Column, DataType, Dialect, Identity, Schema, Table};
use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use rustc_hash::FxBuildHasher;

/// A sample of this many tables tells a larger schema's habits, within a frame.
const MOST_VOTERS: usize = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Case {
    #[default]
    Snake,
    Camel,
    Pascal,
    Upper,
}

impl Case {
    /// `None` for a name that fits several, such as `id`.
    pub fn of(name: &str) -> Option<Self> {
        match (name.contains(char::is_lowercase), name.contains(char::is_uppercase)) {
            (true, false) => name.trim_matches('_').contains('_').then_some(Self::Snake),
            (false, true) => (name.len() > 2).then_some(Self::Upper),
            (true, true) if name.starts_with(char::is_uppercase) => Some(Self::Pascal),
            (true, true) => Some(Self::Camel),
            (false, false) => None,
        }
    }

    pub fn spell(self, words: &str) -> String {
        match self {
            Self::Snake => words.to_snake_case(),
            Self::Camel => words.to_lower_camel_case(),
            Self::Pascal => words.to_upper_camel_case(),
            Self::Upper => words.to_shouty_snake_case(),
        }
    }
}

/// On an empty diagram: plural tables in snake case, each with a numbered `id`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convention {
    pub table_case: Case,
    pub column_case: Case,
    pub plural_tables: bool,
    /// A primary key is `order_id`, not `id`.
    pub keys_name_their_table: bool,
    key: KeyStyle,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct KeyStyle {
    data_type: String,
    default: Option<String>,
    /// Whether it is `GENERATED ALWAYS`, if it is an identity.
    identity: Option<bool>,
}

impl Convention {
    pub fn of(schema: &Schema) -> Self {
        let mut tables: Vec<&Table> =
            schema.tables.iter().map(|table| &**table).filter(|table| table.partition_of.is_none()).collect();
        if tables.len() > MOST_VOTERS {
            // By name and not by the random ids, so that the same schema always gives the same answer.
            let mut lots: Vec<_> = tables.iter().map(|&table| (FxBuildHasher.hash_one(&table.name), table)).collect();
            let (drawn, ..) = lots.select_nth_unstable_by_key(MOST_VOTERS, |(lot, _)| *lot);
            tables = drawn.iter().map(|(_, table)| *table).collect();
        }
        let names = || tables.iter().map(|table| table.name.name.as_str());
        let columns = tables.iter().flat_map(|table| &table.columns);
        let keys = || tables.iter().filter_map(|table| own_key(table));
        Self {
            table_case: commonest(names().map(|name| Case::of(name).unwrap_or_default())).unwrap_or_default(),
            column_case: commonest(columns.filter_map(|column| Case::of(&column.name))).unwrap_or_default(),
            plural_tables: commonest(names().map(|name| Reverse(looks_plural(name)))).is_none_or(|plural| plural.0),
            keys_name_their_table: commonest(keys().map(|key| !key.name.eq_ignore_ascii_case("id"))).unwrap_or(false),
            key: commonest(keys().map(KeyStyle::of)).unwrap_or_else(|| KeyStyle::usual(schema.dialect)),
        }
    }

    /// A table's name for a thing such as `order item`.
    pub fn table_name(&self, thing: &str) -> String {
        self.table_case.spell(&inflect(thing, self.plural_tables))
    }

    /// The primary key that a new table gets.
    pub fn key_column(&self, table: &str) -> Column {
        let words = if self.keys_name_their_table { format!("{}_id", singular(table)) } else { "id".to_owned() };
        Column {
            nullable: false,
            default: self.key.default.clone(),
            identity: self.key.identity.map(|always| Box::new(Identity { always, ..Identity::default() })),
            ..Column::new(&self.column_case.spell(&words), DataType::new(&self.key.data_type))
        }
    }

    /// The column that refers to a parent's column: `customer_id` for `customers.id`.
    pub fn reference_name(&self, parent: &str, column: &str) -> String {
        let (thing, words) = (singular(parent), column.to_snake_case());
        let is_specific = words.replace('_', "").starts_with(&thing.replace('_', "")) || words.ends_with("_id");
        if is_specific { column.to_owned() } else { self.column_case.spell(&format!("{thing}_{words}")) }
    }
}

impl KeyStyle {
    fn of(key: &Column) -> Self {
        let data_type = key.serial_type().unwrap_or(key.data_type.as_str());
        let default = key.default.clone().filter(|default| !default.starts_with("nextval("));
        Self {
            data_type: data_type.to_owned(),
            default,
            identity: key.identity.as_ref().map(|identity| identity.always),
        }
    }

    fn usual(dialect: Dialect) -> Self {
        match dialect {
            // SQLite numbers an INTEGER primary key without being asked.
            Dialect::Sqlite => Self { data_type: "INTEGER".to_owned(), default: None, identity: None },
            _ => Self { data_type: "bigint".to_owned(), default: None, identity: Some(dialect == Dialect::Postgres) },
        }
    }
}

/// A one-column primary key that is an id of the table's own, not a reference or a natural key.
fn own_key(table: &Table) -> Option<&Column> {
    let &[key] = table.primary_key() else { return None };
    let refers = table.relations().any(|(_, relation)| relation.columns.contains(&key));
    table.column(key).filter(|column| !refers && column.name.to_ascii_lowercase().ends_with("id"))
}

/// The smallest wins a tie, so the answer does not depend on the order of the tables.
fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0_usize) += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(value, _)| value)
}

/// A quick test, good enough for a vote among many names.
fn looks_plural(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with('s') && !["ss", "us", "is"].iter().any(|ending| name.ends_with(ending))
}

/// In snake case: `order_item` for `OrderItems`.
pub fn singular(name: &str) -> String {
    inflect(name, false)
}

fn inflect(name: &str, plural: bool) -> String {
    let words = name.to_snake_case();
    let (head, last) = words.split_at(words.rfind('_').map_or(0, |underscore| underscore + 1));
    // The library tries a hundred patterns on each word, and lint asks again after every edit.
    static KNOWN: Mutex<BTreeMap<(String, bool), String>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let word = known
        .entry((last.to_owned(), plural))
        .or_insert_with(|| pluralizer::pluralize(last, if plural { 2 } else { 1 }, false));
    format!("{head}{word}")
}
