//! `schema_overview`.

use super::index::{REFERRERS, TableEntry};
use super::tools::Request;
use super::{Answer, CONNECTION_HEAD};
use crate::Snapshot;
use crate::fields::{CATEGORIES, CERTAINTIES, SEVERITIES, TABLE_MEMBERS};
use crate::json::{Json, object};

pub(super) fn overview(request: &Request) -> Answer {
    let root = &request.snapshot.root;
    let connections = root["connections"].items().iter().map(|connection| {
        let rest = object! { "coverage": &connection["coverage"], "tables": connection["tables"].items().len() };
        connection.only(CONNECTION_HEAD).followed_by(rest)
    });
    let diagnostic_counts = [("category", CATEGORIES), ("severity", SEVERITIES), ("certainty", CERTAINTIES)]
        .map(|(field, words)| (field, root["diagnostics"].tally(field, words)));
    let context = root.only(&["version", "source", "generator", "note"]).followed_by(object! {
        "connections": Json::from_iter(connections),
        "counts": counts(request.snapshot),
        "diagnosticCounts": Json::from_iter(diagnostic_counts),
    });
    request.page(context, request.snapshot.index().tables.iter(), |entry| table_summary(root, entry))
}

fn counts(snapshot: &Snapshot) -> Json {
    let index = snapshot.index();
    let length = |array| (array, snapshot.root[array].items().len());
    [length("connections"), ("tables", index.tables.len())]
        .into_iter()
        .chain(TABLE_MEMBERS.into_iter().zip(index.member_counts))
        .chain(REFERRERS.map(length))
        .chain([("drift", index.tables.iter().map(|entry| entry.drift).sum())])
        .chain(["comparisons", "migrations", "inferredAssociations"].map(length))
        .collect()
}

fn table_summary(root: &Json, entry: &TableEntry) -> Json {
    let table = entry.table(root);
    let [.., diagnostics] = &entry.referrers;
    let members = TABLE_MEMBERS.into_iter().map(|array| (array, table[array].items().len()));
    object! {
        "id": table.id(), "connection": entry.connection(root).id(), "name": table.name(), "schema": &table["schema"],
        "provenance": &table["provenance"],
        "counts": Json::from_iter(members.chain([("drift", entry.drift), ("diagnostics", diagnostics.len())])),
    }
}
