//! Writes virtual relations, which the format knows only as relationships between ORM models, and links.

use std::collections::BTreeMap;

use crowfoot_schema::Table;
use itertools::Itertools;

use super::table::{names, resolve};
use super::{Connection, by_id, non_empty};
use crate::ids::{Edge, link_state};
use crate::json::{Json, object};

/// A model for each table that has a virtual relation at either end, and the relationships by id.
pub(super) fn mappings(connections: &[Connection]) -> (Vec<Json>, Vec<Json>) {
    let (mut models, mut relationships) = (BTreeMap::new(), Vec::new());
    for connection in connections {
        let mut model_of = |table: &Table| {
            let id = format!("model:{}", connection.table_id(table));
            models.entry(id.clone()).or_insert_with(|| {
                object! {
                    "id": id.as_str(), "className": non_empty(&table.name.name), "source": Json::Null,
                    "tables": vec![connection.table_id(table)], "primaryKey": names(table, table.primary_key()),
                }
            });
            id
        };
        for child in connection.schema.tables.iter() {
            for (place, (constraint, key)) in child.relations().filter(|(item, _)| item.is_virtual()).enumerate() {
                let Some((parent, from, to)) = resolve(connection, child, key) else { continue };
                let (child_id, parent_id) = (connection.table_id(child), connection.table_id(parent));
                relationships.push(object! {
                    "id": format!("{child_id}:relation:{place}"), "type": "virtual",
                    "name": non_empty(constraint.name.as_deref().unwrap_or(&parent.name.name)),
                    "model": model_of(child), "table": child_id.as_str(),
                    "relatedModel": model_of(parent), "relatedTable": parent_id.as_str(),
                    "cardinality": if child.is_unique(&key.columns) { "one-to-one" } else { "many-to-one" },
                    "keys": object! { "from": endpoint(child_id, from), "to": endpoint(parent_id, to) },
                    "collection": false, "readOnly": false, "note": constraint.comment.as_deref(),
                    "constraints": Json::empty_array(), "pivot": Json::Null, "polymorphic": Json::Null,
                    "through": Json::Null, "join": Json::Null, "inverse": Json::Null, "source": Json::Null,
                });
            }
        }
    }
    (models.into_values().collect(), by_id(relationships))
}

fn endpoint(table: impl Into<Json>, columns: impl Into<Json>) -> Json {
    object! { "table": table.into(), "columns": columns.into() }
}

struct Link<'a> {
    edge: Edge<'a>,
    foreign_key: Option<&'a str>,
    relationships: Vec<&'a Json>,
}

/// Keys and relationships come in the order of their ids, so the first one of a link is the smallest.
pub(super) fn links<'a>(tables: impl Iterator<Item = &'a Json>, relationships: &'a [Json]) -> Vec<Json> {
    let mut links = BTreeMap::new();
    let new = |edge, foreign_key| Link { edge, foreign_key, relationships: Vec::new() };
    for table in tables {
        for key in table["foreignKeys"].items() {
            let edge = Edge::of_foreign_key(table, key);
            links.entry(edge.link_id()).or_insert(new(edge, Some(key.id())));
        }
    }
    for relationship in relationships {
        for edge in Edge::of_relationship(relationship) {
            links.entry(edge.link_id()).or_insert(new(edge, None)).relationships.push(relationship);
        }
    }
    let write = |(id, Link { edge: Edge { from, to }, foreign_key, relationships }): (String, Link)| {
        object! {
            "id": id, "from": endpoint(from.0, from.1), "to": endpoint(to.0, to.1), "foreignKey": foreign_key,
            "relationships": relationships.iter().map(|item| item.id()).collect_vec(), "polymorphic": false,
            "state": link_state(foreign_key.is_some(), !relationships.is_empty()),
            "note": relationships.iter().map(|item| item["note"].text()).find(|note| !note.is_empty()),
        }
    };
    links.into_iter().map(write).collect()
}
