//! The rules between the parts of a document whose shape is already known to be right.

mod associations;
mod comparisons;
mod mappings;
mod migrations;
mod tables;

use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::fields::IDENTIFIED_MEMBERS;
use crate::json::Json;

type Verdict<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($cause)+));
        }
    }};
}
use require;

pub fn check(root: &Json) -> Result<(), Error> {
    let verdict = Catalog::new(root).and_then(|catalog| {
        let each_in =
            |array, noun, rule: fn(&Catalog, &Json) -> Verdict| each(noun, &root[array], |item| rule(&catalog, item));
        each_in("connections", "connection", tables::connection)?;
        each_in("models", "model", mappings::model)?;
        each_in("relationships", "relationship", mappings::relationship)?;
        each_in("links", "link", mappings::link)?;
        each_in("derivedLinks", "derived link", mappings::derived_link)?;
        each_in("diagnostics", "diagnostic", mappings::diagnostic)?;
        each_in("comparisons", "comparison", comparisons::comparison)?;
        each_in("migrations", "migration track", migrations::track)?;
        each_in("inferredAssociations", "inferred association", associations::association)?;
        ["comparisons", "migrations", "inferredAssociations"]
            .into_iter()
            .try_for_each(|array| ascending(array, root[array].items().iter().map(Json::id)))
    });
    verdict.map_err(Error::Invalid)
}

/// Applies a rule to every item, and names the one that breaks it.
fn each(noun: &str, array: &Json, rule: impl Fn(&Json) -> Verdict) -> Verdict {
    array.items().iter().try_for_each(|item| {
        rule(item).map_err(|cause| format!("{noun} {:?}: {cause}", item["name"].as_text().unwrap_or(item.id())))
    })
}

fn ascending<T: Ord>(what: impl Display, keys: impl Iterator<Item = T>) -> Verdict {
    require!(keys.is_sorted_by(|a, b| a < b), "{what} must be sorted, without repeats");
    Ok(())
}

fn hashed_id(object: &Json, expected: &str) -> Verdict {
    require!(object.id() == expected, "its content gives the id {expected}");
    Ok(())
}

/// An object, with the connection of a table or the table of a member.
#[derive(Clone, Copy)]
struct Entry<'a> {
    object: &'a Json,
    owner: &'a Json,
}

/// Everything that has an id, under the word that a diagnostic's subject uses for its kind.
struct Catalog<'a> {
    source: &'a str,
    entries: FxHashMap<(&'a str, &'a str), Entry<'a>>,
    columns: FxHashMap<&'a str, FxHashSet<&'a str>>,
    /// The kind and the subject's id of each diagnostic.
    diagnosed: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> Catalog<'a> {
    fn new(root: &'a Json) -> Verdict<Self> {
        let diagnostics = root["diagnostics"].items().iter();
        let diagnosed = diagnostics.map(|diagnostic| (diagnostic["kind"].text(), diagnostic["subject"].id())).collect();
        let (entries, columns) = Default::default();
        let mut catalog = Self { source: root["source"].text(), entries, columns, diagnosed };
        for (kind, array) in [
            ("connection", "connections"),
            ("model", "models"),
            ("relationship", "relationships"),
            ("link", "links"),
            ("link", "derivedLinks"),
            ("diagnostic", "diagnostics"),
            ("comparison", "comparisons"),
            ("migration", "migrations"),
            ("inferredAssociation", "inferredAssociations"),
        ] {
            catalog.add(kind, root, array)?;
        }
        let mut names = FxHashSet::default();
        for connection in root["connections"].items() {
            require!(names.insert(connection.name()), "two connections are named {:?}", connection.name());
            catalog.add("table", connection, "tables")?;
            connection["tables"].items().iter().try_for_each(|table| catalog.add_members(table))?;
        }
        root["comparisons"].items().iter().try_for_each(|owner| catalog.add("difference", owner, "differences"))?;
        Ok(catalog)
    }

    fn add(&mut self, kind: &'a str, owner: &'a Json, array: &str) -> Verdict {
        for object in owner[array].items() {
            let twin = self.entries.insert((kind, object.id()), Entry { object, owner });
            require!(twin.is_none(), "the {kind} id {:?} is used twice", object.id());
        }
        Ok(())
    }

    fn add_members(&mut self, table: &'a Json) -> Verdict {
        let columns = self.columns.entry(table.id()).or_default();
        columns.reserve(table["columns"].items().len());
        for name in table["columns"].items().iter().map(Json::name) {
            require!(columns.insert(name), "table {:?} has two columns named {name:?}", table.name());
        }
        IDENTIFIED_MEMBERS.into_iter().try_for_each(|(kind, array)| self.add(kind, table, array))
    }

    fn find<'b>(&'b self, kind: &'b str, id: &'b Json) -> Verdict<Entry<'b>> {
        let entry = self.entries.get(&(kind, id.text())).copied();
        entry.ok_or_else(|| format!("there is no {kind} with the id {:?}", id.text()))
    }

    /// Takes one id, a list of ids, or null for none.
    fn exist(&self, kind: &str, ids: &Json) -> Verdict {
        let ids = if ids.as_text().is_some() { std::slice::from_ref(ids) } else { ids.items() };
        ids.iter().try_for_each(|id| self.find(kind, id).map(drop))
    }

    fn has_columns<'b>(&self, table_id: &Json, names: impl IntoIterator<Item = &'b str>) -> Verdict {
        let table = self.find("table", table_id)?.object;
        let columns = self.columns.get(table_id.text());
        for name in names {
            require!(columns.is_some_and(|all| all.contains(name)), "table {:?} has no column {name:?}", table.name());
        }
        Ok(())
    }

    /// The table of that id, if it lies in the `connection` and `schema` that `scope` names.
    fn table_in_scope<'b>(&'b self, id: &'b Json, scope: &Json) -> Verdict<&'b Json> {
        let Entry { object: table, owner: connection } = self.find("table", id)?;
        let [actual, wanted] =
            [table, scope].map(|holder| holder["schema"].as_text().or(connection["defaultSchema"].as_text()));
        require!(
            connection["id"] == scope["connection"] && actual == wanted,
            "table {:?} is out of scope",
            table.name()
        );
        Ok(table)
    }
}

fn paired(left: &Json, right: &Json) -> Verdict {
    let (left, right) = (left.items().len(), right.items().len());
    require!(left == right, "it pairs {left} columns with {right}");
    Ok(())
}
