//! `schema_get_table`, `schema_get_model` and `schema_get_relationships`.

use itertools::Itertools;

use super::index::{REFERRERS, TableEntry};
use super::tools::Request;
use super::{Answer, CONNECTION_HEAD};
use crate::Snapshot;
use crate::fields::TABLE_MEMBERS;
use crate::json::{Json, object};

/// The [`TABLE_MEMBERS`], then the [`REFERRERS`], as arguments spell them.
pub(super) const SECTIONS: [&str; 9] = [
    "columns",
    "indexes",
    "foreign_keys",
    "constraints",
    "models",
    "relationships",
    "links",
    "derived_links",
    "diagnostics",
];

/// The items of an array: all of them, or those at some places.
struct Selection<'a, T>(&'a [T], Option<&'a [usize]>);

impl<'a, T> Selection<'a, T> {
    fn iter(&self) -> impl ExactSizeIterator<Item = &'a T> + use<'a, T> {
        let Self(items, places) = *self;
        (0..places.map_or(items.len(), <[usize]>::len)).map(move |n| &items[places.map_or(n, |places| places[n])])
    }
}

fn find<'a>(snapshot: &'a Snapshot, id: &str) -> Option<&'a TableEntry> {
    snapshot.index().tables.get(*snapshot.index().by_id.get(id)?)
}

pub(super) fn table(request: &Request) -> Answer {
    let (root, wanted) = (&request.snapshot.root, request.text("section"));
    let entry = find(request.snapshot, request.text("table"));
    let entry = entry.ok_or("Unknown table ID; use schema_overview or schema_search")?;
    let table = entry.table(root);
    let own = TABLE_MEMBERS.into_iter().map(|array| Selection(table[array].items(), None));
    let referrers = REFERRERS.into_iter().zip(&entry.referrers);
    let referring = referrers.map(|(array, places)| Selection(root[array].items(), Some(places)));
    let sections = SECTIONS.into_iter().zip(own.chain(referring)).collect_vec();
    let context = object! {
        "table": table.without(&TABLE_MEMBERS),
        "connection": entry.connection(root).only(CONNECTION_HEAD),
        "section": wanted,
        "counts": Json::from_iter(sections.iter().map(|(name, items)| (*name, items.iter().len()))),
    };
    let items = sections.into_iter().find(|(name, _)| *name == wanted).map_or(Selection(&[], None), |(_, items)| items);
    request.page(context, items.iter(), Json::clone)
}

pub(super) fn model(request: &Request) -> Answer {
    let root = &request.snapshot.root;
    let found = request.snapshot.index().models.get(request.text("model"));
    let (place, relationships) = found.ok_or("Unknown model ID; use schema_search")?;
    let context = object! { "model": &root["models"].items()[*place] };
    request.page(context, Selection(root["relationships"].items(), Some(relationships)).iter(), Json::clone)
}

pub(super) fn relationships(request: &Request) -> Answer {
    let (root, index) = (&request.snapshot.root, request.snapshot.index());
    let entry = request.given("table").map(|id| find(request.snapshot, id).ok_or("Unknown table ID")).transpose()?;
    let context = object! { "kind": request.text("kind"), "table": request.given("table") };
    if request.text("kind") == "orm" {
        let places = entry.map(|TableEntry { referrers: [_, relationships, ..], .. }| relationships.as_slice());
        return request.page(context, Selection(root["relationships"].items(), places).iter(), Json::clone);
    }
    let keys = Selection(&index.foreign_keys, entry.map(|entry| entry.foreign_keys.as_slice()));
    request.page(context, keys.iter(), |&(owner, key)| {
        let table = index.tables[owner].table(root);
        object! { "table": table.id(), "foreignKey": &table["foreignKeys"].items()[key] }
    })
}
