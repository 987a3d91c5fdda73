//! Rules for inferred associations.

use std::collections::BTreeSet;

use super::{Catalog, Verdict, ascending, hashed_id, require};
use crate::ids::{self, Edge};
use crate::json::Json;

pub(super) fn association(catalog: &Catalog, association: &Json) -> Verdict {
    hashed_id(association, &ids::association(association))?;
    let has_pivot = association["kind"] == "association_table";
    let fits_kind = association["via"].is_null() != has_pivot
        && association["foreignKeys"].items().len() == if has_pivot { 2 } else { 1 }
        && (association["cardinality"] == "many-to-many") == has_pivot;
    require!(fits_kind, "via, foreignKeys and cardinality do not fit its kind");
    catalog.exist("table", &association["via"])?;
    for (model, table) in [("model", "table"), ("relatedModel", "relatedTable")] {
        let mapped = catalog.find("model", &association[model])?.object["tables"].items();
        require!(mapped.contains(&association[table]), "its {model} does not map its {table}");
    }
    ["foreignKeys", "ambiguities"].into_iter().try_for_each(|list| ascending(list, association[list].texts()))?;
    links(catalog, association)?;
    evidence(catalog, association)
}

fn links(catalog: &Catalog, association: &Json) -> Verdict {
    let mut expected = BTreeSet::new();
    for id in association["foreignKeys"].items() {
        let key = catalog.find("foreignKey", id)?;
        let link_id = Edge::of_foreign_key(key.owner, key.object).link_id();
        let is_undeclared =
            catalog.find("link", &link_id.as_str().into())?.object["relationships"] == Json::empty_array();
        require!(is_undeclared, "the link {link_id} already has a relationship");
        expected.insert(link_id);
    }
    require!(association["links"].texts().eq(&expected), "links must be the sorted links of its foreign keys");
    Ok(())
}

fn evidence(catalog: &Catalog, association: &Json) -> Verdict {
    let evidence = association["evidence"].items();
    ascending("evidence", evidence.iter().map(|item| (item["kind"].text(), item.id())))?;
    for item in evidence {
        let kind = match item["kind"].text() {
            "foreign_key" => "foreignKey",
            "primary_key" => "table",
            "unique_constraint" => "constraint",
            "unique_index" => "index",
            _ => "model",
        };
        catalog.exist(kind, &item["id"])?;
    }
    let keys = evidence.iter().filter(|item| item["kind"] == "foreign_key").map(Json::id);
    require!(keys.eq(association["foreignKeys"].texts()), "its evidence must name its foreign keys and no other");
    Ok(())
}
