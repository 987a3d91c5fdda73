//! Writes schemas as canonical 2.0 documents.

mod column;
mod comparison;
mod relations;
mod table;

use crowfoot_schema::{Schema, Table};
use itertools::Itertools;

use crate::fields::FEATURES;
use crate::json::{Json, Style, object};
use crate::{FORMAT, driver};

pub fn export(schema: &Schema) -> String {
    document(vec![Connection::new("default", schema)], Vec::new())
}

/// The connections `old` and `new`, and one comparison for each SQL schema. Objects pair up by name.
pub fn export_comparison(old: &Schema, new: &Schema) -> String {
    let (old, new) = (Connection::new("old", old), Connection::new("new", new));
    let comparisons = comparison::comparisons(&old, &new);
    document(vec![new, old], comparisons)
}

/// `connections` are in the order of their names.
fn document(connections: Vec<Connection>, comparisons: Vec<Json>) -> String {
    let (models, relationships) = relations::mappings(&connections);
    let links = relations::links(connections.iter().flat_map(|connection| &connection.tables), &relationships);
    let root = object! {
        "format": FORMAT, "version": "2.0", "source": SOURCE, "note": Json::Null,
        "generator": object! { "name": "crowfoot", "orm": Json::Null },
        "connections": Json::from_iter(connections.into_iter().map(Connection::into_json)),
        "models": by_id(models), "relationships": relationships, "links": links, "comparisons": by_id(comparisons),
        "derivedLinks": Json::empty_array(), "diagnostics": Json::empty_array(), "migrations": Json::empty_array(),
        "inferredAssociations": Json::empty_array(),
    };
    root.to_text(Style::Canonical)
}

/// A schema holds what a catalog would, whatever it was read from.
const SOURCE: &str = "database";

fn provenance() -> Json {
    vec![SOURCE].into()
}

fn by_id(mut objects: Vec<Json>) -> Vec<Json> {
    objects.sort_by(|a, b| a.id().cmp(b.id()));
    objects
}

/// SQLite allows an empty name, and the format does not.
fn non_empty(name: &str) -> &str {
    if name.is_empty() { "\"\"" } else { name }
}

/// One schema under a connection's name, with its tables already written.
struct Connection<'a> {
    name: &'static str,
    schema: &'a Schema,
    tables: Vec<Json>,
}

impl<'a> Connection<'a> {
    fn new(name: &'static str, schema: &'a Schema) -> Self {
        let mut connection = Self { name, schema, tables: Vec::new() };
        connection.tables = by_id(schema.tables.iter().map(|table| table::table(&connection, table)).collect());
        connection
    }

    fn id(&self) -> String {
        format!("connection:{}", self.name)
    }

    /// `None` stands for the default schema, as it does in a scope.
    fn scope_of<'b>(&self, schema: Option<&'b str>) -> Option<&'b str> {
        schema.filter(|&schema| !schema.is_empty() && Some(schema) != self.schema.dialect.default_schema())
    }

    /// Spelled as the format's other producers spell it, so that ids survive a change of tool.
    fn table_id(&self, table: &Table) -> String {
        let parts = vec![Some(self.name), self.scope_of(table.name.schema.as_deref()), Some(table.name.name.as_str())];
        Json::from(parts).to_text(Style::Compact)
    }

    fn into_json(self) -> Json {
        let features = FEATURES.iter().map(|&feature| {
            (feature, if matches!(feature, "models" | "relationships") { "not_applicable" } else { "complete" })
        });
        let schemas = self.tables.iter().filter_map(|table| table["schema"].as_text()).sorted().dedup().collect_vec();
        let coverage = object! {
            "complete": true, "schemas": (!schemas.is_empty()).then_some(schemas), "features": Json::from_iter(features),
        };
        object! {
            "id": self.id(), "name": self.name, "driver": driver(self.schema.dialect),
            "defaultSchema": self.schema.dialect.default_schema(),
            "coverage": object! { "database": coverage, "declared": Json::Null }, "tables": self.tables,
        }
    }
}
