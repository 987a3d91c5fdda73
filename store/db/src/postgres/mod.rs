//! PostgreSQL: `pg_catalog`, read in one snapshot.

mod attachments;
mod catalog;
mod indexes;
mod objects;
mod queries;
mod tables;

use crowfoot_connection::{Failure, Row, Session};
use crowfoot_schema::{Dialect, Estimates, Schema, counted};
use itertools::Itertools;

use crate::{Found, version};
use catalog::{Catalog, oid};

/// How many names a warning lists.
const EXAMPLES: usize = 5;

pub(crate) fn read(session: &mut Session) -> Result<Found, Failure> {
    let rows = queries::fetch(session, version(session).0)?;
    session.run("ROLLBACK")?;
    let catalog = Catalog::new(&rows);
    let schema = Schema {
        dialect: Dialect::Postgres,
        namespaces: rows.namespaces.iter().filter_map(|row| catalog.namespace(row)).collect(),
        extensions: rows.extensions.iter().map(objects::extension).collect(),
        types: rows.types.iter().filter_map(|row| catalog.user_type(row)).collect(),
        sequences: rows.sequences.iter().filter_map(|row| catalog.sequence(row)).collect(),
        tables: rows.relations.iter().filter_map(|row| catalog.table(row)).collect(),
        views: catalog.views().collect(),
        functions: rows.functions.iter().filter_map(|row| catalog.function(row)).collect(),
        triggers: rows.triggers.iter().filter_map(|row| catalog.trigger(row)).collect(),
        attachments: catalog.attachments().collect(),
    };
    Ok(Found { schema, estimates: estimates(&catalog), warnings: warnings(&catalog), not_understood: Vec::new() })
}

/// A partitioned table's are the sums over its partitions.
fn estimates(catalog: &Catalog) -> Estimates {
    let mut estimates = Estimates::default();
    let add = |sum: Option<u64>, more: Option<u64>| sum.into_iter().chain(more).reduce(u64::saturating_add);
    for row in catalog.rows.relations.iter().filter(|row| matches!(row.text("relkind"), "r" | "m" | "f")) {
        let rows = row.number::<u64>("rows");
        let files = catalog.indexes.all(oid(row, "oid")).chain([row]);
        // Until a table is first analysed or vacuumed, the catalog gives it no pages.
        let is_measured = row.number::<u64>("bytes") > Some(0) || rows == Some(0);
        let bytes = is_measured.then(|| files.filter_map(|file| file.number::<u64>("bytes")).sum());
        for id in catalog.with_partition_parents(row).filter_map(|row| catalog.table_id(oid(row, "oid"))) {
            let sum = estimates.entry(id).or_default();
            (sum.rows, sum.bytes) = (add(sum.rows, rows), add(sum.bytes, bytes));
        }
    }
    for row in &catalog.rows.last_numbers {
        if let Some(id) = catalog.table_id(oid(row, "relation")) {
            let estimate = estimates.entry(id).or_default();
            estimate.last_number = estimate.last_number.max(row.number("last_number"));
        }
    }
    estimates
}

fn warnings(catalog: &Catalog) -> Vec<String> {
    let is_shown = |row: &Row, column| catalog.table_id(oid(row, column)).is_some();
    let is_users = |row: &Row| {
        catalog.namespaces.one(oid(row, "namespace")).is_some() && !catalog.is_of_extension("pg_class", row)
    };
    let hidden = catalog.rows.relations.iter().filter(|row| is_users(row) && !is_shown(row, "oid"));
    let (views, tables): (Vec<_>, Vec<_>) = hidden.partition(|row| row.optional("query").is_some());
    let closed = catalog.rows.namespaces.iter().filter(|row| !row.flag("is_usable")).count();
    let own = |rows: &'_ [Row], is_wanted: &dyn Fn(&Row) -> bool| {
        let names = rows.iter().filter(|row| is_shown(row, "relation") && is_wanted(row)).map(|row| row.text("name"));
        let names: Vec<_> = names.collect();
        let more = if names.len() > EXAMPLES { ", ..." } else { "" };
        (!names.is_empty()).then(|| names.iter().take(EXAMPLES).join(", ") + more)
    };
    let partial = (tables.len() + views.len() + closed > 0).then(|| {
        let counts = [(tables.len(), "table"), (views.len(), "view"), (closed, "schema")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        let parts = counts.map(|(count, noun)| counted(count, noun)).join(", ");
        format!("this role sees only part of the database: left out {parts} on which it has no privilege")
    });
    let loose_keys = own(&catalog.rows.constraints, &|row| row.text("contype") == "f" && !is_shown(row, "confrelid"));
    let invalid_indexes = own(&catalog.rows.indexes, &|row| !row.flag("is_valid"));
    let loose_keys = loose_keys.map(|names| format!("left out foreign keys to tables that are not shown: {names}"));
    let invalid_indexes =
        invalid_indexes.map(|names| format!("left out indexes that are unfinished or invalid: {names}"));
    [partial, loose_keys, invalid_indexes].into_iter().flatten().collect()
}
