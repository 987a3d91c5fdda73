//! `schema_search`: one scan of all names, case-folded and laid end to end.

use memchr::memmem::Finder;
use unicase::UniCase;

use super::Answer;
use super::tools::Request;
use crate::Snapshot;
use crate::fields::IDENTIFIED_MEMBERS;
use crate::json::{Json, object};

/// No UTF-8 text has this byte, so no match spans two names.
const SEPARATOR: u8 = 0xff;

#[derive(Default)]
pub struct SearchIndex {
    names: Vec<u8>,
    /// Where each target's text ends in `names`.
    ends: Vec<usize>,
    targets: Vec<Target>,
}

enum Target {
    Table(usize),
    Member { table: usize, place: usize, kind: &'static (&'static str, &'static str) },
    Model(usize),
    Relationship(usize),
}

pub(super) fn search(request: &Request) -> Answer {
    let (snapshot, query) = (request.snapshot, request.text("query_text"));
    if !(1..=200).contains(&query.chars().count()) {
        return Err("query must contain 1 to 200 characters".into());
    }
    let matches = snapshot.search.get_or_init(|| SearchIndex::new(snapshot)).find(query);
    request.page(object! { "query": query }, matches.into_iter(), |target| target.item(snapshot))
}

fn folded(text: &str) -> String {
    UniCase::new(text).to_folded_case()
}

impl SearchIndex {
    fn new(snapshot: &Snapshot) -> Self {
        let (root, mut index) = (&snapshot.root, Self::default());
        for (number, entry) in snapshot.index().tables.iter().enumerate() {
            let table = entry.table(root);
            let mut path = vec![entry.connection(root).name(), table["schema"].text(), table.name()];
            path.retain(|part| !part.is_empty());
            index.add(&path.join("."), Target::Table(number));
            for kind in [&("column", "columns")].into_iter().chain(&IDENTIFIED_MEMBERS) {
                for (place, member) in table[kind.1].items().iter().enumerate() {
                    index.add(member.name(), Target::Member { table: number, place, kind });
                }
            }
        }
        for (place, model) in root["models"].items().iter().enumerate() {
            index.add(model["className"].text(), Target::Model(place));
        }
        for (place, relationship) in root["relationships"].items().iter().enumerate() {
            index.add(&format!("{} {}", relationship.name(), relationship["type"].text()), Target::Relationship(place));
        }
        index
    }

    fn add(&mut self, text: &str, target: Target) {
        self.names.extend(folded(text).as_bytes());
        self.names.push(SEPARATOR);
        self.ends.push(self.names.len());
        self.targets.push(target);
    }

    fn find(&self, query: &str) -> Vec<&Target> {
        let needle = folded(query);
        let finder = Finder::new(&needle);
        let (mut matches, mut from) = (Vec::new(), 0);
        let mut rest = self.ends.iter().zip(&self.targets);
        while let Some(distance) = finder.find(&self.names[from..])
            && let Some((&end, target)) = rest.find(|&(&end, _)| end > from + distance)
        {
            matches.push(target);
            from = end;
        }
        matches
    }
}

impl Target {
    fn item(&self, snapshot: &Snapshot) -> Json {
        let table_at = |number: usize| snapshot.index().tables[number].table(&snapshot.root);
        let (kind, object, table) = match *self {
            Self::Table(number) => ("table", table_at(number), &table_at(number)["id"]),
            Self::Member { table, place, kind: &(kind, array) } => {
                (kind, &table_at(table)[array].items()[place], &table_at(table)["id"])
            }
            Self::Model(place) => ("model", &snapshot.root["models"].items()[place], &Json::Null),
            Self::Relationship(place) => {
                let relationship = &snapshot.root["relationships"].items()[place];
                ("relationship", relationship, &relationship["table"])
            }
        };
        let name = &object[if kind == "model" { "className" } else { "name" }];
        object! { "kind": kind, "id": &object["id"], "table": table, "name": name }
    }
}
