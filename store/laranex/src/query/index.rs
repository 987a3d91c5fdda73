//! Where each table and model is, and what refers to it, so that a call costs what it returns.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use crate::Snapshot;
use crate::fields::{IDENTIFIED_MEMBERS, TABLE_MEMBERS};
use crate::json::Json;

/// The arrays of the root whose items can refer to a table.
pub const REFERRERS: [&str; 5] = ["models", "relationships", "links", "derivedLinks", "diagnostics"];

/// Every number here is a place in document order.
#[derive(Default)]
pub struct TableIndex {
    pub tables: Vec<TableEntry>,
    pub by_id: FxHashMap<CompactString, usize>,
    /// Each model's place, and the places of its relationships.
    pub models: FxHashMap<CompactString, (usize, Vec<usize>)>,
    /// The table of each foreign key, and the key's place in it.
    pub foreign_keys: Vec<(usize, usize)>,
    /// The sizes of the [`TABLE_MEMBERS`], summed over all tables.
    pub member_counts: [usize; 4],
}

#[derive(Default)]
pub struct TableEntry {
    connection: usize,
    place: usize,
    /// How many of the table and its members have drift.
    pub drift: usize,
    /// One list for each of the [`REFERRERS`].
    pub referrers: [Vec<usize>; 5],
    /// The keys that it owns or is the target of.
    pub foreign_keys: Vec<usize>,
}

impl Snapshot {
    pub(super) fn index(&self) -> &TableIndex {
        self.tables.get_or_init(|| TableIndex::new(&self.root))
    }
}

impl TableEntry {
    pub fn connection<'a>(&self, root: &'a Json) -> &'a Json {
        &root["connections"].items()[self.connection]
    }

    pub fn table<'a>(&self, root: &'a Json) -> &'a Json {
        &self.connection(root)["tables"].items()[self.place]
    }
}

impl TableIndex {
    fn new(root: &Json) -> Self {
        let mut index = Self::default();
        for (connection, holder) in root["connections"].items().iter().enumerate() {
            for (place, table) in holder["tables"].items().iter().enumerate() {
                index.add_table(table, TableEntry { connection, place, ..TableEntry::default() });
            }
        }
        for (place, &(owner, key)) in index.foreign_keys.iter().enumerate() {
            let target = index.tables[owner].table(root)["foreignKeys"].items()[key]["foreignTable"].text();
            for &table in index.by_id.get(target).into_iter().chain([&owner]) {
                push_once(&mut index.tables[table].foreign_keys, place);
            }
        }
        index.add_referrers(root);
        index.add_models(root);
        index
    }

    fn add_table(&mut self, table: &Json, entry: TableEntry) {
        let number = self.tables.len();
        let members = TABLE_MEMBERS.map(|array| table[array].items());
        let drift = members.into_iter().flatten().chain([table]).filter(|object| !object["drift"].is_null()).count();
        self.member_counts.iter_mut().zip(members).for_each(|(count, members)| *count += members.len());
        self.foreign_keys.extend((0..table["foreignKeys"].items().len()).map(|key| (number, key)));
        self.by_id.insert(table.id().into(), number);
        self.tables.push(TableEntry { drift, ..entry });
    }

    fn add_referrers(&mut self, root: &Json) {
        // Ids are unique only within a kind, so one id can lead to several tables.
        let mut member_owners: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (number, entry) in self.tables.iter().enumerate() {
            let table = entry.table(root);
            for member in IDENTIFIED_MEMBERS.into_iter().flat_map(|(_, array)| table[array].items()) {
                member_owners.entry(member.id()).or_default().push(number);
            }
        }
        for (list, array) in REFERRERS.into_iter().enumerate() {
            for (place, item) in root[array].items().iter().enumerate() {
                for id in named_ids(array, item).into_iter().filter_map(Json::as_text) {
                    let owners = member_owners.get(id).filter(|_| array == "diagnostics");
                    for &table in owners.into_iter().flatten().chain(self.by_id.get(id)) {
                        push_once(&mut self.tables[table].referrers[list], place);
                    }
                }
            }
        }
    }

    fn add_models(&mut self, root: &Json) {
        let models = root["models"].items().iter().enumerate();
        self.models = models.map(|(place, model)| (model.id().into(), (place, Vec::new()))).collect();
        for (place, relationship) in root["relationships"].items().iter().enumerate() {
            if let Some((_, relationships)) = self.models.get_mut(relationship["model"].text()) {
                relationships.push(place);
            }
        }
    }
}

/// The ids by which an item of one of the [`REFERRERS`] names tables or their members.
fn named_ids<'a>(array: &str, item: &'a Json) -> Vec<&'a Json> {
    let with_list = |ids: &[&'a Json], list| ids.iter().copied().chain(item[list].items()).collect();
    match (array, item["subject"]["type"].text()) {
        ("models", _) => with_list(&[], "tables"),
        ("relationships", _) => with_list(&[&item["table"], &item["relatedTable"], &item["pivot"]["table"]], "through"),
        ("links", _) => vec![&item["from"]["table"], &item["to"]["table"]],
        ("derivedLinks", _) => with_list(&[&item["from"], &item["to"]], "via"),
        (_, "table" | "column" | "index" | "foreignKey" | "constraint") => vec![&item["subject"]["id"]],
        _ => Vec::new(),
    }
}

fn push_once(places: &mut Vec<usize>, place: usize) {
    if places.last() != Some(&place) {
        places.push(place);
    }
}
