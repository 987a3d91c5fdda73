//! `crowfoot lint`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use crowfoot_analysis::lint::{self, Finding, Severity};
use crowfoot_schema::{LintIgnore, suggestion};
use itertools::Itertools;

use crate::source::SourceOptions;
use crate::terminal;

/// Find what in a schema will fail, is not enforced, or costs more than it should
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  crowfoot lint db/structure.sql\n  crowfoot lint migrations --json --fail-on warning"
)]
pub struct Arguments {
    #[arg(required_unless_present = "rules")]
    source: Option<String>,
    #[arg(long)]
    json: bool,
    /// Exit 1 if a finding is this severe or more
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<Level>,
    /// List every place of a hint that is found in many
    #[arg(long)]
    all: bool,
    /// Leave out a rule; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Print the rules, as Markdown
    #[arg(long, exclusive = true)]
    rules: bool,
    #[command(flatten)]
    reading: SourceOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    #[value(alias = "info")]
    Hint,
    Warning,
    Error,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Some(source) = &arguments.source else {
        terminal::write_text(None, &lint::reference())?;
        return Ok(ExitCode::SUCCESS);
    };
    let rules = || lint::all_rules().map(|(_, rule)| rule.id);
    if let Some(unknown) = arguments.ignore.iter().find(|id| !rules().contains(id.as_str())) {
        bail!("there is no rule {unknown}{}", suggestion(unknown, rules()));
    }
    let mut loaded = arguments.reading.load(source)?;
    let ignores = arguments.ignore.iter().map(|rule| LintIgnore { rule: rule.into(), table: None, column: None });
    loaded.diagram.properties.lint_ignores.extend(ignores);
    let findings = lint::lint(&loaded.diagram, &loaded.estimates);
    let findings = if arguments.all { findings } else { lint::fold(findings) };
    if arguments.json {
        let named = findings.iter().map(|finding| finding.named(&loaded.diagram.schema)).collect_vec();
        terminal::print_json(&serde_json::json!({"findings": named}))?;
    } else {
        terminal::print(report(&findings))?;
    }
    let threshold = arguments.fail_on.map(|level| match level {
        Level::Hint => Severity::Hint,
        Level::Warning => Severity::Warning,
        Level::Error => Severity::Error,
    });
    let fails = threshold.is_some_and(|threshold| findings.iter().any(|finding| finding.rule.severity >= threshold));
    Ok(ExitCode::from(u8::from(fails)))
}

/// Each rule's reason is given once, above its findings.
fn report(findings: &[Finding]) -> String {
    let mut lines = Vec::new();
    for group in findings.chunk_by(|a, b| a.consequence == b.consequence) {
        lines.push(group[0].consequence.title().to_owned());
        for run in group.chunk_by(|a, b| a.rule.id == b.rule.id) {
            let rule = run[0].rule;
            lines.push(format!("  {} {}: {}", rule.severity.word(), rule.id, rule.reason));
            lines.extend(run.iter().map(|finding| format!("    {}", finding.message.replace('\n', "\\n"))));
        }
        lines.push(String::new());
    }
    let counts = [Severity::Error, Severity::Warning, Severity::Hint].map(|severity| {
        let count = findings.iter().filter(|finding| finding.rule.severity == severity).count();
        format!("{count} {}{}", severity.word(), if count == 1 { "" } else { "s" })
    });
    lines.push(counts.join(", "));
    lines.join("\n")
}
