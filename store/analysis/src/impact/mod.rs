//! What a migration will cost, told without running any of it.
//!
//! The interpreter follows the schema from statement to statement, and [`model`] follows the rows.
//! Whatever depends on the rows becomes a test over probes, which the caller may count.

mod cost;
mod dependents;
mod evidence;
mod loss;
mod model;
mod refusals;
mod report;
mod requirements;
mod reshape;
mod routine;
#[cfg(test)]
mod tests;
mod transaction;
mod walk;
mod writes;
mod zone;

use crowfoot_schema::{ColumnId, ContextId, Diagram, Estimates, Schema, TableId};
pub use evidence::{Count, Probe};
pub use report::{Report, Summary};
use serde::Serialize;

/// One file of a migration, which is one session.
#[derive(Clone, Debug)]
pub struct Script {
    pub file: String,
    pub sql: String,
    /// The tool that runs it wraps it in a transaction.
    pub in_transaction: bool,
}

impl Script {
    pub fn new(file: &str, sql: &str) -> Self {
        Self { file: file.into(), sql: sql.into(), in_transaction: false }
    }
}

#[derive(Clone, Debug)]
pub struct Impact {
    pub before: Schema,
    /// It shares ids with `before`.
    pub after: Schema,
    pub spread: Spread,
    evidence: evidence::Evidence,
    /// All of the summary that does not depend on rows.
    settled: Summary,
    named_spread: report::NamedSpread,
}

#[derive(Clone, Debug, Default)]
pub struct Spread {
    /// The tables whose definition or rows change, by name.
    pub changed: Vec<TableId>,
    /// The tables that refer to them, each with its distance in foreign keys.
    pub referring: Vec<(TableId, usize)>,
    /// The views that read them, at any remove.
    pub views: Vec<TableId>,
    pub contexts: Vec<ContextId>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub file: String,
    pub line: usize,
    /// Its first words.
    pub statement: String,
    pub table: Option<String>,
    pub column: Option<String>,
    #[serde(skip)]
    pub table_id: Option<TableId>,
    #[serde(skip)]
    pub column_id: Option<ColumnId>,
    pub message: String,
    pub safer: Option<String>,
    /// The catalog's estimate for the whole table.
    pub estimated_rows: Option<u64>,
    /// The rows that a probe found to be affected.
    pub counted_rows: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    WillFail,
    CanFail,
    DataLoss,
    Rewrite,
    Lock,
    Dependent,
    NotAnalysed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It was counted, and no row is affected.
    Safe,
    Note,
    Warning,
    Danger,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::WillFail, Self::CanFail, Self::DataLoss, Self::Rewrite, Self::Lock, Self::Dependent, Self::NotAnalysed];

    pub fn title(self) -> &'static str {
        ["Will fail", "Can fail", "Data loss", "Rewrite", "Lock", "Dependent", "Not analysed"][self as usize]
    }

    /// As JSON and the command line spell it.
    pub fn id(self) -> &'static str {
        ["will-fail", "can-fail", "data-loss", "rewrite", "lock", "dependent", "not-analysed"][self as usize]
    }
}

impl Severity {
    pub fn word(self) -> &'static str {
        ["safe", "note", "warning", "danger"][self as usize]
    }
}

/// Follows the scripts in order, from the diagram's schema.
pub fn analyse(diagram: &Diagram, estimates: &Estimates, scripts: &[Script]) -> Impact {
    let mut analyser = walk::Analyser::new(&diagram.schema, estimates, scripts);
    scripts.iter().for_each(|script| analyser.follow_script(script));
    analyser.judge_losses();
    let breaks_functions = analyser.judge_broken_bodies();
    let spread = analyser.spread(diagram);
    let settled =
        Summary { breaks_functions, drops_dependents: analyser.dropped_dependents(), ..analyser.cost_summary() };
    let (before, after) = (diagram.schema.clone(), analyser.interpreter.into_schema());
    let named_spread = report::NamedSpread::of(&spread, diagram, &after);
    Impact { before, after, spread, evidence: analyser.evidence, settled, named_spread }
}
