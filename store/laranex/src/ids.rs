//! What the format derives from content, for checking and for writing: ids, edges and order.

use itertools::Itertools;

use crate::fields::{CHANGES, OBJECT_TYPES};
use crate::json::{Json, Style};

fn hashed<const N: usize>(letter: char, kind: &str, parts: [&Json; N]) -> String {
    let array: Json = std::iter::once(kind.into()).chain(parts.map(Json::clone)).collect();
    format!("{letter}{:.16}", array.digest(Style::Compact))
}

/// A line from referencing to referenced columns. Each end is a table's id and a list of names.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub from: (&'a Json, &'a Json),
    pub to: (&'a Json, &'a Json),
}

impl<'a> Edge<'a> {
    pub fn of_foreign_key(table: &'a Json, key: &'a Json) -> Self {
        Self { from: (&table["id"], &key["columns"]), to: (&key["foreignTable"], &key["foreignColumns"]) }
    }

    /// Of a link, or of a relationship's `keys`.
    pub fn of_endpoints(holder: &'a Json) -> Self {
        let [from, to] = ["from", "to"].map(|end| (&holder[end]["table"], &holder[end]["columns"]));
        Self { from, to }
    }

    /// A relationship through other tables has none, and one with a pivot table has two.
    pub fn of_relationship(relationship: &'a Json) -> Vec<Self> {
        let pivot = &relationship["pivot"];
        let from_pivot = |pivot_columns, table, columns| Self {
            from: (&pivot["table"], &pivot[pivot_columns]),
            to: (&relationship[table], &pivot[columns]),
        };
        match &relationship["keys"] {
            _ if !relationship["through"].items().is_empty() => Vec::new(),
            _ if !pivot.is_null() => vec![
                from_pivot("parentPivotColumns", "table", "parentColumns"),
                from_pivot("relatedPivotColumns", "relatedTable", "relatedColumns"),
            ],
            Json::Null => Vec::new(),
            keys => vec![Self::of_endpoints(keys)],
        }
    }

    pub fn link_id(&self) -> String {
        let pairs = self.from.1.texts().zip(self.to.1.texts()).sorted();
        hashed('l', "link", [self.from.0, self.to.0, &pairs.map(|(from, to)| Json::from(vec![from, to])).collect()])
    }
}

pub fn diagnostic(diagnostic: &Json) -> String {
    let subject = &diagnostic["subject"];
    let parts = [&diagnostic["kind"], &subject["type"], &subject["id"], &subject["columns"], &diagnostic["message"]];
    hashed('n', "diagnostic", parts)
}

pub fn comparison(baseline: &Json, target: &Json) -> String {
    hashed('c', "comparison", [&baseline["connection"], &baseline["schema"], &target["connection"], &target["schema"]])
}

pub fn difference(comparison_id: &str, difference: &Json) -> String {
    hashed('x', "difference", [&comparison_id.into(), &difference["objectType"], &difference["key"]])
}

pub fn migration(track: &Json) -> String {
    hashed('m', "migration", [&track["provider"], &track["connection"], &track["schema"]])
}

pub fn association(association: &Json) -> String {
    let keys = association["foreignKeys"].texts().sorted().collect_vec().into();
    hashed('i', "inferred", [&association["kind"], &keys, &association["via"]])
}

pub fn link_state(has_foreign_key: bool, has_relationships: bool) -> Option<&'static str> {
    match (has_foreign_key, has_relationships) {
        (true, true) => Some("both"),
        (true, false) => Some("foreign_key"),
        (false, true) => Some("relationship"),
        (false, false) => None,
    }
}

/// What the differences of a comparison are sorted by.
pub fn difference_order(difference: &Json) -> impl Ord {
    let rank = |order: &[&str], field| order.iter().position(|&word| difference[field] == word);
    (rank(OBJECT_TYPES, "objectType"), difference["key"].texts().collect_vec(), rank(CHANGES, "change"))
}
