//! `schema_compare`: selects from the comparisons that a document stores.

use itertools::Itertools;

use super::Answer;
use super::tools::Request;
use crate::fields::{CERTAINTIES, SEVERITIES};
use crate::json::{Json, object};

const SIDES: [&str; 2] = ["baseline", "target"];
/// The field of a difference that each argument filters by.
const DIFFERENCE_FILTERS: [(&str, &str); 4] =
    [("objectType", "object_type"), ("change", "change"), ("severity", "severity"), ("certainty", "certainty")];

pub(super) fn compare(request: &Request) -> Answer {
    let selected = select(request)?;
    let filters = DIFFERENCE_FILTERS.map(|(field, argument)| (field, request.given(argument)));
    let selectors = ["comparison", "baseline", "target"].map(|argument| (argument, request.given(argument)));
    let section = request.text("section");
    let context = object! { "section": section, "filters": Json::from_iter(selectors.into_iter().chain(filters)) };
    let filters = filters.into_iter().filter_map(|(field, wanted)| Some((field, wanted?))).collect_vec();

    if section == "comparisons" {
        if !filters.is_empty() {
            return Err(
                "object_type, change, severity and certainty filter differences; use section differences".into()
            );
        }
        return request.page(context, selected.into_iter(), |comparison| summary(&request.snapshot.root, comparison));
    }
    let context = context.followed_by(object! { "comparisons": selected.len(), "omitted": omitted(&selected) });
    let matches = selected
        .iter()
        .flat_map(|comparison| comparison["differences"].items().iter().map(move |item| (comparison, item)))
        .filter(|(_, difference)| filters.iter().all(|&(field, wanted)| difference[field] == wanted));
    request.page(context, matches.collect_vec().into_iter(), |(comparison, difference)| {
        object! { "comparison": comparison.id(), "difference": difference }
    })
}

fn select<'a>(request: &Request<'a>) -> Result<Vec<&'a Json>, String> {
    let root = &request.snapshot.root;
    let mut selected = root["comparisons"].items().iter().collect_vec();
    if let Some(id) = request.given("comparison") {
        selected.retain(|comparison| comparison.id() == id);
        if selected.is_empty() {
            return Err("Unknown comparison ID; use schema_compare".into());
        }
    }
    for side in SIDES {
        let Some(text) = request.given(side) else { continue };
        let (name, schema) = text.split_once(':').map_or((text, None), |(name, schema)| (name, Some(schema)));
        if schema == Some("") {
            return Err(format!("{side} must be CONNECTION or CONNECTION:SCHEMA"));
        }
        let connection = root["connections"].items().iter().find(|connection| connection.name() == name);
        let connection = connection.ok_or_else(|| format!("Unknown {side} connection; use schema_overview"))?;
        let scope = object! { "connection": connection.id(), "schema": schema };
        selected.retain(|comparison| comparison[side] == scope);
    }
    Ok(selected)
}

fn summary(root: &Json, comparison: &Json) -> Json {
    let label = |scope: &Json| {
        let connection = root["connections"].items().iter().find(|connection| connection["id"] == scope["connection"]);
        connection.map(Json::name).into_iter().chain(scope["schema"].as_text()).join(":")
    };
    let differences = &comparison["differences"];
    let counts = object! { "differences": differences.items().len() }
        .followed_by(differences.tally("severity", SEVERITIES))
        .followed_by(differences.tally("certainty", CERTAINTIES));
    let labels = Json::from_iter(SIDES.map(|side| (side, label(&comparison[side]))));
    comparison.without(&["differences"]).followed_by(object! { "labels": labels, "counts": counts })
}

/// A count may be written `2.0`, and then so is the sum.
fn omitted(comparisons: &[&Json]) -> Json {
    let counts = || comparisons.iter().map(|comparison| &comparison["omitted"]);
    let sum = counts().filter_map(Json::whole_number).fold(0, i128::saturating_add);
    if counts().any(|count| matches!(count, Json::Float(_))) {
        Json::Float(sum as f64)
    } else {
        Json::Integer(sum.to_string().into())
    }
}
