//! Rules for connections, tables and their members.

use super::{Catalog, Verdict, each, paired, require};
use crate::fields::{SOURCES, TABLE_MEMBERS};
use crate::json::Json;

pub(super) fn connection(catalog: &Catalog, connection: &Json) -> Verdict {
    let driver = connection["driver"].text();
    require!(!matches!(driver, "pgsql" | "postgres"), "the driver {driver} must be spelled postgresql");
    require!(!matches!(driver, "mssql" | "sqlserver"), "the driver {driver} must be spelled sqlsrv");
    for &source in SOURCES {
        let coverage = &connection["coverage"][source];
        let is_expected = has_source(catalog, source);
        require!(coverage.is_null() != is_expected, "coverage.{source} does not fit a {} document", catalog.source);
        for (feature, state) in coverage["features"].members() {
            let has_gaps = matches!(state.text(), "partial" | "unavailable");
            require!(!(has_gaps && coverage["complete"].is_true()), "coverage is complete, but {feature:?} is not");
        }
    }
    each("table", &connection["tables"], |table| {
        sources(catalog, table)?;
        for array in TABLE_MEMBERS {
            each("member", &table[array], |member| sources(catalog, member))?;
        }
        catalog
            .has_columns(&table["id"], table["primaryKey"].texts())
            .map_err(|cause| format!("primary key: {cause}"))?;
        each("index", &table["indexes"], |item| index(catalog, table, item))?;
        each("constraint", &table["constraints"], |item| constraint(catalog, table, item))?;
        each("foreign key", &table["foreignKeys"], |item| foreign_key(catalog, connection, table, item))
    })
}

fn has_source(catalog: &Catalog, source: &str) -> bool {
    catalog.source == "combined" || catalog.source == source
}

fn sources(catalog: &Catalog, object: &Json) -> Verdict {
    for source in object["provenance"].texts() {
        require!(has_source(catalog, source), "a {} document cannot have the provenance {source}", catalog.source);
    }
    let has_both = object["provenance"].items().len() == SOURCES.len();
    require!(object["drift"].is_null() || has_both, "it has drift, but only one source in its provenance");
    Ok(())
}

fn index(catalog: &Catalog, table: &Json, index: &Json) -> Verdict {
    let parts = index["parts"].items();
    for part in parts {
        let is_column = part["expression"].is_null();
        require!(part["column"].is_null() != is_column, "each part needs either a column or an expression");
        require!(is_column || index["expression"].is_true(), "it has an expression part, but expression is false");
    }
    let columns = || parts.iter().filter_map(|part| part["column"].as_text());
    catalog.has_columns(&table["id"], columns().chain(index["included"].texts()))?;
    require!(index["predicate"].is_null() || index["partial"].is_true(), "it has a predicate, but partial is false");

    let backs = &index["backs"];
    require!(backs.is_null() || index["unique"].is_true(), "it backs a key, but is not unique");
    if backs["kind"] == "primary_key" {
        let is_same = !index["expression"].is_true() && columns().eq(table["primaryKey"].texts());
        require!(is_same, "it backs the primary key, but has other columns");
    } else if !backs["constraint"].is_null() {
        let backed = catalog.find("constraint", &backs["constraint"])?;
        let fits = backed.owner.id() == table.id() && backed.object["kind"] == "unique";
        require!(fits, "what it backs is no unique constraint of its table");
    }
    Ok(())
}

fn constraint(catalog: &Catalog, table: &Json, constraint: &Json) -> Verdict {
    let is_empty = constraint["columns"].items().is_empty() && constraint["expression"].is_null();
    require!(!(is_empty && constraint["kind"] == "unique"), "it needs columns or an expression");
    catalog.has_columns(&table["id"], constraint["columns"].texts())
}

fn foreign_key(catalog: &Catalog, connection: &Json, table: &Json, key: &Json) -> Verdict {
    paired(&key["columns"], &key["foreignColumns"])?;
    catalog.has_columns(&table["id"], key["columns"].texts())?;
    if let Ok(target) = catalog.find("table", &key["foreignTable"]) {
        require!(target.owner.id() == connection.id(), "its target is in another connection");
    }
    if catalog.diagnosed.contains(&("unresolved_foreign_key", key.id())) {
        return Ok(());
    }
    catalog.has_columns(&key["foreignTable"], key["foreignColumns"].texts())
}
