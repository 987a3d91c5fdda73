//! Rules for stored comparisons.

use super::{Catalog, Verdict, ascending, each, hashed_id, require};
use crate::fields::CHANGES;
use crate::ids;
use crate::json::Json;

pub(super) fn comparison(catalog: &Catalog, comparison: &Json) -> Verdict {
    let (baseline, target) = (&comparison["baseline"], &comparison["target"]);
    hashed_id(comparison, &ids::comparison(baseline, target))?;
    require!(baseline != target, "it compares a scope with itself");
    [baseline, target].into_iter().try_for_each(|scope| catalog.exist("connection", &scope["connection"]))?;
    each("difference", &comparison["differences"], |item| difference(catalog, comparison, item))?;
    ascending("differences", comparison["differences"].items().iter().map(ids::difference_order))?;
    summary(comparison)
}

fn summary(comparison: &Json) -> Verdict {
    let mut unlisted = 0_i128;
    for &change in CHANGES {
        let listed = comparison["differences"].items().iter().filter(|item| item["change"] == change).count() as i128;
        let stated = comparison["summary"][change].whole_number().unwrap_or_default();
        require!(stated >= listed, "its summary counts {stated} {change}, but {listed} are listed");
        unlisted = unlisted.saturating_add(stated - listed);
    }
    let omitted = comparison["omitted"].whole_number().unwrap_or_default();
    require!(unlisted == omitted, "its summary counts {unlisted} unlisted differences, but omitted is {omitted}");
    require!(omitted == 0 || !comparison["complete"].is_true(), "it omits differences, so it cannot be complete");
    Ok(())
}

fn difference(catalog: &Catalog, comparison: &Json, difference: &Json) -> Verdict {
    hashed_id(difference, &ids::difference(comparison.id(), difference))?;
    let change = difference["change"].text();
    let fields = difference["fields"].items();
    require!(fields.is_empty() != (change == "changed"), "fields must be listed exactly when the change is changed");
    ascending("fields", fields.iter().map(|entry| entry["field"].text()))?;
    for (name, absent_when) in [("baseline", "extra"), ("target", "missing")] {
        require!(difference[name].is_null() == (change == absent_when), "its {name} does not fit the change {change}");
        if change != absent_when {
            side(catalog, difference, &difference[name], &comparison[name])?;
        }
    }
    Ok(())
}

fn side(catalog: &Catalog, difference: &Json, side: &Json, scope: &Json) -> Verdict {
    let table = catalog.table_in_scope(&side["table"], scope)?;
    let mut key = difference["key"].texts();
    require!(key.next() == Some(table.name()), "its key must start with {:?}", table.name());
    match difference["objectType"].text() {
        kind @ ("index" | "foreignKey" | "constraint") => {
            require!(catalog.find(kind, &side["id"])?.owner.id() == table.id(), "its {kind} belongs to another table");
        }
        kind if !side["id"].is_null() => return Err(format!("the side of a {kind} has no id")),
        "column" => catalog.has_columns(&side["table"], [key.next().unwrap_or_default()])?,
        _ => {}
    }
    Ok(())
}
