//! Rules for models, relationships, links and diagnostics.

use super::{Catalog, Verdict, hashed_id, paired, require};
use crate::ids::{self, Edge};
use crate::json::Json;

pub(super) fn model(catalog: &Catalog, model: &Json) -> Verdict {
    catalog.exist("table", &model["tables"])
}

pub(super) fn relationship(catalog: &Catalog, relationship: &Json) -> Verdict {
    for (kind, field) in [
        ("model", "model"),
        ("model", "relatedModel"),
        ("table", "table"),
        ("table", "relatedTable"),
        ("table", "through"),
        ("relationship", "inverse"),
    ] {
        catalog.exist(kind, &relationship[field])?;
    }
    let may_lack_target = !relationship["polymorphic"].is_null()
        || catalog.diagnosed.contains(&("unresolved_relationship", relationship.id()));
    require!(may_lack_target || !relationship["relatedModel"].is_null(), "it has no relatedModel");
    let keys = &relationship["keys"];
    if !keys.is_null() {
        endpoints(catalog, keys)?;
        paired(&keys["from"]["columns"], &keys["to"]["columns"])?;
    }
    let pivot = &relationship["pivot"];
    if !pivot.is_null() {
        let lists = ["parentPivotColumns", "relatedPivotColumns", "columns"];
        catalog.has_columns(&pivot["table"], lists.into_iter().flat_map(|list| pivot[list].texts()))?;
        paired(&pivot["parentColumns"], &pivot["parentPivotColumns"])?;
        paired(&pivot["relatedColumns"], &pivot["relatedPivotColumns"])?;
    }
    Ok(())
}

fn endpoints(catalog: &Catalog, holder: &Json) -> Verdict {
    let Edge { from, to } = Edge::of_endpoints(holder);
    [from, to].into_iter().try_for_each(|(table, columns)| catalog.has_columns(table, columns.texts()))
}

pub(super) fn link(catalog: &Catalog, link: &Json) -> Verdict {
    endpoints(catalog, link)?;
    catalog.exist("foreignKey", &link["foreignKey"])?;
    catalog.exist("relationship", &link["relationships"])?;
    let state = ids::link_state(!link["foreignKey"].is_null(), !link["relationships"].items().is_empty());
    let state = state.ok_or("it has neither a foreign key nor a relationship")?;
    require!(link["state"] == state, "its state must be {state}");
    Ok(())
}

pub(super) fn derived_link(catalog: &Catalog, link: &Json) -> Verdict {
    ["from", "to", "via"].into_iter().try_for_each(|field| catalog.exist("table", &link[field]))?;
    catalog.exist("relationship", &link["relationship"])
}

pub(super) fn diagnostic(catalog: &Catalog, diagnostic: &Json) -> Verdict {
    hashed_id(diagnostic, &ids::diagnostic(diagnostic))?;
    let subject = &diagnostic["subject"];
    let may_dangle = matches!(diagnostic["kind"].text(), "unresolved_foreign_key" | "unresolved_relationship");
    match subject["type"].text() {
        "document" => require!(subject["id"].is_null(), "a document subject has no id"),
        "column" => {
            require!(!subject["columns"].items().is_empty(), "a column subject needs a column");
            if !may_dangle && !subject["id"].is_null() || catalog.find("table", &subject["id"]).is_ok() {
                catalog.has_columns(&subject["id"], subject["columns"].texts())?;
            }
        }
        kind if !may_dangle => catalog.exist(kind, &subject["id"])?,
        _ => {}
    }
    Ok(())
}
