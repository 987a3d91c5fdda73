//! Lint: on request, and for what a change introduced.

use std::collections::HashSet;
use std::sync::Arc;

use crowfoot_analysis::lint::{self, Finding};
use crowfoot_schema::{Diagram, counted};
use crowfoot_workspace::State;
use crowfoot_workspace::edit::Target;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, cards};
use crate::Shown;
use crate::call::Call;
use crate::text::Text;
use crate::wire::Result;

/// Checks the design for what will fail at run time, is not enforced, costs for ever or breaks the diagram's
/// conventions, with a reason and often a fix. Use it to review a schema or your own edits.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lint {
    diagram: String,
    /// Only findings on these.
    #[serde(default)]
    tables: Vec<Target>,
}

impl Tool for Lint {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let schema = &reading.diagram.schema;
        let wanted: HashSet<_> = cards(schema, &self.tables)?.into_iter().map(|id| schema.partition_root(id)).collect();
        let all = findings(call, &reading.state, &reading.diagram);
        let findings = match wanted.is_empty() {
            true => lint::fold(all.to_vec()),
            false => all.iter().filter(|it| it.table.is_some_and(|table| wanted.contains(&table))).cloned().collect(),
        };
        let mut text = Text::starting(reading.heading());
        text.line(counted(findings.len(), "finding"));
        report(&mut text, &findings, usize::MAX);
        call.show(&reading.state, || Shown::Lint);
        Ok(text.into())
    }
}

fn findings(call: &Call, state: &State, diagram: &Diagram) -> Arc<Vec<Finding>> {
    let key = (diagram.clone(), state.estimates().clone());
    call.service.findings.get_or(key, || lint::lint(diagram, state.estimates()))
}

pub fn report_introduced(text: &mut Text, call: &Call, state: &State, before: &Diagram, after: &Diagram) {
    const MOST_OF_A_RULE: usize = 10;
    let introduced = lint::introduced(&findings(call, state, before), findings(call, state, after).to_vec());
    text.line(format_args!("Lint: {} introduced.", counted(introduced.len(), "finding")));
    report(text, &introduced, MOST_OF_A_RULE);
}

/// Each rule's reason is given once.
fn report(text: &mut Text, findings: &[Finding], most_of_a_rule: usize) {
    for run in findings.chunk_by(|a, b| a.rule.id == b.rule.id) {
        let rule = run[0].rule;
        let lines = run.iter().map(|finding| match &finding.fix {
            Some(fix) => format!("{}. Fix: {}", finding.message.trim_end_matches('.'), fix.summary),
            None => finding.message.clone(),
        });
        let heading = format!("{} {} ({})", rule.severity.word(), rule.id, rule.reason.trim_end_matches('.'));
        text.short_list(&heading, lines, most_of_a_rule);
    }
}
