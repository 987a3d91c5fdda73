//! Rules for migration tracks.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Catalog, Verdict, ascending, each, hashed_id, require};
use crate::ids;
use crate::json::Json;

pub(super) fn track(catalog: &Catalog, track: &Json) -> Verdict {
    hashed_id(track, &ids::migration(track))?;
    catalog.exist("connection", &track["connection"])?;
    if track["versionTable"].is_null() {
        require!(track["current"] == Json::empty_array(), "it has no versionTable, so current must be empty");
    } else {
        catalog.table_in_scope(&track["versionTable"], track)?;
    }
    ascending("current", track["current"].texts())?;

    let history = (!track["history"].is_null()).then(|| History::check(&track["history"])).transpose()?;
    let (status, pending, unknown) = progress(&track["current"], history.as_ref());
    require!(track["status"] == status, "its status must be {status}");
    require!(track["pending"] == Json::from(pending), "pending does not follow from its history");
    require!(track["unknownRevisions"].texts().eq(unknown), "unknownRevisions does not follow from its history");

    let rows = track["coverage"].items().iter();
    ascending("coverage", rows.map(|row| (row.name(), row["table"].as_text())))?;
    each("coverage row", &track["coverage"], |row| coverage_row(catalog, track, row))
}

fn coverage_row(catalog: &Catalog, track: &Json, row: &Json) -> Verdict {
    if !row["table"].is_null() {
        require!(catalog.table_in_scope(&row["table"], track)?.name() == row.name(), "its table has another name");
    }
    let has_unknown = row["autogenerate"] == "unknown" || row["migrationManaged"] == "unknown";
    require!(!has_unknown || row["certainty"] == "likely", "it has an unknown, so it cannot be certain");
    ascending("evidence", row["evidence"].items().iter().map(|item| (item["kind"].text(), item["detail"].text())))
}

/// The status, the pending revisions and the unknown ones.
fn progress<'a>(
    current: &'a Json,
    history: Option<&History<'a>>,
) -> (&'static str, Option<Vec<&'a str>>, Vec<&'a str>) {
    let to_do = history.and_then(|history| history.to_do(current));
    let history = match history {
        _ if *current == Json::empty_array() => return ("uninitialized", to_do, Vec::new()),
        Some(history) if !current.is_null() => history,
        _ => return ("unknown", None, Vec::new()),
    };
    let unknown = current.texts().filter(|id| !history.parents.contains_key(id)).collect_vec();
    let descends_from_another = |id: &str| {
        let lineage = history.with_ancestors([id]);
        current.texts().any(|other| other != id && lineage.contains(other))
    };
    match to_do {
        _ if !unknown.is_empty() => ("unknown", None, unknown),
        _ if current.texts().any(descends_from_another) => ("diverged", None, unknown),
        None => ("unknown", None, unknown),
        Some(pending) => (if pending.is_empty() { "up_to_date" } else { "behind" }, Some(pending), unknown),
    }
}

struct History<'a> {
    parents: BTreeMap<&'a str, &'a Json>,
    heads: &'a Json,
}

impl<'a> History<'a> {
    fn check(history: &'a Json) -> Verdict<Self> {
        let revisions = history["revisions"].items();
        ascending("revisions", revisions.iter().map(Json::id))?;
        each("revision", &history["revisions"], |revision| {
            ["parents", "branchLabels"].into_iter().try_for_each(|list| ascending(list, revision[list].texts()))
        })?;
        let parents: BTreeMap<_, _> = revisions.iter().map(|revision| (revision.id(), &revision["parents"])).collect();
        let listed: BTreeSet<_> = parents.keys().copied().collect();
        let named: BTreeSet<_> = parents.values().flat_map(|ids| ids.texts()).collect();
        require!(history["heads"].texts().eq(&listed - &named), "heads must be the revisions that have no child");
        require!(history["missing"].texts().eq(&named - &listed), "missing must be the parents that are not listed");
        Ok(Self { parents, heads: &history["heads"] })
    }

    fn with_ancestors<'b>(&self, ids: impl IntoIterator<Item = &'b str>) -> BTreeSet<&'b str>
    where
        'a: 'b,
    {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(ids));
        while let Some(id) = waiting.pop() {
            if let (true, Some(&parents)) = (found.insert(id), self.parents.get(id)) {
                waiting.extend(parents.texts());
            }
        }
        found
    }

    /// `None` if the way to the heads leads through a revision that is not listed.
    fn to_do(&self, current: &'a Json) -> Option<Vec<&'a str>> {
        let to_do = &self.with_ancestors(self.heads.texts()) - &self.with_ancestors(current.texts());
        to_do.into_iter().map(|id| self.parents.contains_key(id).then_some(id)).collect()
    }
}
