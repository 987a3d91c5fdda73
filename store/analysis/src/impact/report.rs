//! The result by names: for scripts and agents as JSON, and for people as text.

use std::collections::BTreeMap;
use std::fmt;

use crowfoot_schema::{Diagram, Schema, TableId, counted};
use itertools::Itertools;
use serde::Serialize;

use super::{Finding, Impact, Severity, Spread};

const MOST_NAMES_PRINTED: usize = 12;

/// `None` stands for "cannot be told". Tables are those that existed before, under their old names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub fails: Option<bool>,
    /// PostgreSQL's code for the first failure.
    pub sqlstate: Option<String>,
    pub rewrites: Option<Vec<String>>,
    /// Each table's strongest lock, as `pg_locks` spells it.
    pub locks: BTreeMap<String, &'static str>,
    pub blocks_writes: Option<bool>,
    /// The tables that are read whole while they are closed to writers.
    pub blocking_scans: Vec<String>,
    pub loses_data: Option<bool>,
    /// `kind:name` of each object that goes although the migration never names it.
    pub drops_dependents: Vec<String>,
    pub breaks_functions: Vec<String>,
    pub not_analysed: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub summary: Summary,
    pub findings: Vec<Finding>,
    spread: NamedSpread,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct NamedSpread {
    changed: Vec<String>,
    referring: Vec<Referrer>,
    views: Vec<String>,
    context_views: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct Referrer {
    table: String,
    hops: usize,
}

impl NamedSpread {
    pub fn of(spread: &Spread, diagram: &Diagram, after: &Schema) -> Self {
        let name =
            |&id: &TableId| if diagram.schema.name_of(id).is_some() { &diagram.schema } else { after }.short_name(id);
        Self {
            changed: spread.changed.iter().map(name).collect(),
            referring: spread.referring.iter().map(|(id, hops)| Referrer { table: name(id), hops: *hops }).collect(),
            views: spread.views.iter().map(name).collect(),
            context_views: spread
                .contexts
                .iter()
                .filter_map(|id| diagram.contexts.get(id))
                .map(|it| it.name.to_string())
                .collect(),
        }
    }
}

impl Impact {
    pub fn report(&self) -> Report {
        Report { summary: self.summary(), findings: self.findings(), spread: self.named_spread.clone() }
    }
}

impl Summary {
    /// The four main answers in one line.
    pub fn verdict(&self) -> String {
        let said = |answer: Option<bool>, [yes, unknown, no]: [&str; 3]| {
            answer.map_or(unknown, |is_so| if is_so { yes } else { no }).to_owned()
        };
        let mut parts = vec![
            said(self.fails, ["Will fail", "Can fail", "Will not fail"]),
            said(self.loses_data, ["loses data", "can lose data", "loses no data"]),
            match self.rewrites.as_deref() {
                None => "can rewrite tables".into(),
                Some([]) => "rewrites no table".into(),
                Some(tables) => format!("rewrites {}", counted(tables.len(), "table")),
            },
            match (self.blocks_writes, self.blocking_scans.len()) {
                (Some(true), scans @ 1..) => format!("blocks writes while it reads {}", counted(scans, "table")),
                (blocks, _) => said(blocks, ["blocks writes briefly", "can block writes", "blocks no writes"]),
            },
        ];
        parts.extend((self.not_analysed > 0).then(|| format!("{} not analysed", counted(self.not_analysed, "part"))));
        parts.join(", ") + "."
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one_line = |text: &str| text.replace('\n', "\\n");
        let is_one_statement =
            |a: &Finding, b: &Finding| (&a.file, a.line, &a.statement) == (&b.file, b.line, &b.statement);
        for findings in self.findings.chunk_by(is_one_statement) {
            let Finding { file, line, statement, .. } = &findings[0];
            let place = if file.is_empty() { format!("line {line}") } else { format!("{file}:{line}") };
            writeln!(out, "{}: {statement}", one_line(&place))?;
            for finding in findings {
                let label = match finding.severity {
                    Severity::Safe => "safe".to_owned(),
                    severity => format!("{}, {}", severity.word(), finding.kind.title().to_lowercase()),
                };
                let estimate = finding.estimated_rows.filter(|_| finding.counted_rows.is_none());
                let estimate =
                    estimate.map(|rows| format!(" [about {} in all]", counted(rows, "row"))).unwrap_or_default();
                writeln!(out, "  {label}: {}{estimate}", one_line(&finding.message))?;
                finding.safer.iter().try_for_each(|way| writeln!(out, "    safer: {}", one_line(way)))?;
            }
            writeln!(out)?;
        }
        let NamedSpread { changed, referring, views, context_views } = &self.spread;
        let (near, far): (Vec<_>, Vec<_>) = referring.iter().partition_map(|it| match it.hops {
            1 => itertools::Either::Left(it.table.clone()),
            _ => itertools::Either::Right(it.table.clone()),
        });
        let lists = [
            ("Changes", changed),
            ("Referred to by", &near),
            ("And through those by", &far),
            ("Read by views", views),
            ("Shown in context views", context_views),
        ];
        for (heading, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            let more = names.len().saturating_sub(MOST_NAMES_PRINTED);
            let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
            writeln!(out, "{heading}: {}{rest}", one_line(&names.iter().take(MOST_NAMES_PRINTED).join(", ")))?;
        }
        out.write_str(&self.summary.verdict())
    }
}
