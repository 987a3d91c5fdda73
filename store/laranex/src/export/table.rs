//! Writes a table with its indexes, keys and constraints.

use crowfoot_schema::{
    ColumnId, Constraint, ConstraintKind, Deferral, ForeignKey, Index, IndexPart, IndexTarget, Key, Table,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Connection, by_id, column, non_empty, provenance};
use crate::json::{Json, object};

pub(super) fn table(connection: &Connection, table: &Table) -> Json {
    let mut writer = Writer { table, id: connection.table_id(table), uses: FxHashMap::default() };
    let (mut indexes, mut foreign_keys, mut constraints) = (Vec::new(), Vec::new(), Vec::new());
    for constraint in &table.constraints {
        match &constraint.kind {
            ConstraintKind::PrimaryKey(key) => indexes.push(writer.backing_index(constraint, key, "primary_key", None)),
            ConstraintKind::Unique(key) if !table.column_names(&key.columns).is_empty() => {
                let unique = writer.constraint(constraint, "unique", None);
                indexes.push(writer.backing_index(constraint, key, "unique_constraint", Some(unique.id())));
                constraints.push(unique);
            }
            ConstraintKind::Check(check) => {
                constraints.push(writer.constraint(constraint, "check", Some(&check.expression)));
            }
            ConstraintKind::ForeignKey(key) => foreign_keys.extend(writer.foreign_key(connection, constraint, key)),
            _ => {}
        }
    }
    indexes.extend(table.indexes.iter().map(|index| writer.index(index, None)));
    object! {
        "id": writer.id, "name": non_empty(&table.name.name), "comment": table.comment.as_deref(),
        "schema": table.name.schema.as_deref().filter(|schema| !schema.is_empty()),
        "note": Json::Null, "owner": object! { "kind": "application", "package": Json::Null },
        "provenance": provenance(), "primaryKey": names(table, table.primary_key()),
        "columns": Json::from_iter(table.columns.iter().map(|item| column::column(connection.schema, item))),
        "indexes": by_id(indexes), "foreignKeys": by_id(foreign_keys), "constraints": by_id(constraints),
    }
}

pub(super) fn names<'a>(table: &'a Table, columns: &[ColumnId]) -> Vec<&'a str> {
    table.column_names(columns).into_iter().map(non_empty).collect()
}

/// The parent table, the child's columns and the parent's. `None` while a design is unfinished.
pub(super) fn resolve<'a>(
    connection: &Connection<'a>,
    child: &'a Table,
    key: &ForeignKey,
) -> Option<(&'a Table, Vec<&'a str>, Vec<&'a str>)> {
    let parent = connection.schema.tables.get(key.parent)?;
    let (from, to) = (names(child, &key.columns), names(parent, &key.parent_columns));
    (!from.is_empty() && from.len() == to.len()).then_some((parent, from, to))
}

struct Writer<'a> {
    table: &'a Table,
    id: String,
    uses: FxHashMap<String, usize>,
}

impl Writer<'_> {
    /// Built from the name, or from the columns if there is none, and numbered where that repeats.
    fn member_id(&mut self, kind: &str, name: Option<&str>, columns: &[&str]) -> String {
        let label =
            name.filter(|name| !name.is_empty()).map_or_else(|| format!("({})", columns.join(",")), str::to_owned);
        match *self.uses.entry(format!("{kind}:{label}")).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => format!("{}:{kind}:{label}", self.id),
            nth => format!("{}:{kind}{nth}:{label}", self.id),
        }
    }

    fn constraint(&mut self, constraint: &Constraint, kind: &str, expression: Option<&str>) -> Json {
        let (name, columns) = (constraint.name.as_deref(), names(self.table, constraint.columns()));
        object! {
            "id": self.member_id("constraint", name, &columns), "kind": kind, "name": name, "columns": columns,
            "expression": expression, "provenance": provenance(),
        }
    }

    fn foreign_key(&mut self, connection: &Connection, constraint: &Constraint, key: &ForeignKey) -> Option<Json> {
        let (parent, columns, parent_columns) = resolve(connection, self.table, key)?;
        let name = constraint.name.as_deref();
        Some(object! {
            "id": self.member_id("foreign_key", name, &columns), "name": name, "columns": columns,
            "foreignTable": connection.table_id(parent), "foreignColumns": parent_columns,
            "onUpdate": key.on_update.words().to_uppercase(), "onDelete": key.on_delete.words().to_uppercase(),
            "deferrable": constraint.deferral != Deferral::NotDeferrable, "provenance": provenance(),
            "initially": if constraint.deferral == Deferral::InitiallyDeferred { "DEFERRED" } else { "IMMEDIATE" },
        })
    }

    /// The format lists the index behind a key, and only there has room for a primary key's name.
    fn backing_index(&mut self, constraint: &Constraint, key: &Key, kind: &str, backed: Option<&str>) -> Json {
        let parts = key.columns.iter().map(|&column| IndexPart {
            descending: key.descending.contains(&column),
            prefix: key.prefixes.iter().find(|(id, _)| *id == column).map(|&(_, length)| length),
            ..IndexPart::new(IndexTarget::Column(column))
        });
        let name = constraint.name.as_deref().unwrap_or_default();
        let index = Index { unique: true, included: key.included.clone(), ..Index::new(name, parts.collect()) };
        self.index(&index, Some(object! { "kind": kind, "constraint": backed }))
    }

    fn index(&mut self, index: &Index, backs: Option<Json>) -> Json {
        let name = Some(index.name.as_str()).filter(|name| !name.is_empty());
        let parts = index.parts.iter().filter_map(|part| self.index_part(part)).collect_vec();
        object! {
            "id": self.member_id("index", name, &parts.iter().map(|part| part["column"].text()).collect_vec()),
            "name": name, "unique": index.unique, "backs": backs, "method": index.method.as_deref(),
            "expression": parts.iter().any(|part| part["column"].is_null()), "parts": parts,
            "partial": index.predicate.is_some(), "predicate": index.predicate.as_deref(),
            "included": names(self.table, &index.included), "provenance": provenance(),
        }
    }

    fn index_part(&self, part: &IndexPart) -> Option<Json> {
        let (column, expression) = match &part.target {
            IndexTarget::Column(id) => (Some(non_empty(&self.table.column(*id)?.name)), None),
            IndexTarget::Expression(text) => (None, Some(non_empty(text))),
        };
        Some(object! {
            "column": column, "expression": expression, "order": part.descending.then_some("desc"),
            "nulls": part.nulls_first.map(|first| if first { "first" } else { "last" }),
            "length": part.prefix.filter(|&length| length > 0), "collation": part.collation.as_deref(),
            "opclass": part.operator_class.as_deref(),
        })
    }
}
