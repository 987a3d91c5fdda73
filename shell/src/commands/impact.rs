//! `crowfoot impact`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use crowfoot_analysis::impact::{Kind, Script, Severity};
use crowfoot_db::Target;
use crowfoot_workspace::impact::{Change, assess, count, script_of};
use itertools::Itertools;

use crate::source::{SourceOptions, load_origin};
use crate::terminal;

/// Tell what a migration would cost, without running any of it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  crowfoot impact next.sql --against db/structure.sql\n  \
    crowfoot impact V7__slugs.sql V8__index.sql --against postgres://localhost/shop --count --fail-on data-loss")]
pub struct Arguments {
    /// Migration files, in the order in which they run; - for stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The schema or the database that they start from
    #[arg(long, value_name = "SOURCE")]
    against: String,
    /// Count the affected rows with read-only queries
    #[arg(long)]
    count: bool,
    /// Print the queries that --count would run, and run none
    #[arg(long, conflicts_with_all = ["count", "json"])]
    probes: bool,
    /// Take each file as one transaction, as most migration tools run it
    #[arg(long)]
    in_transaction: bool,
    #[arg(long)]
    json: bool,
    /// Exit 1 on a warning or a danger of this kind; can-fail includes will-fail; may be repeated
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kinds())]
    fail_on: Vec<Option<Kind>>,
    #[command(flatten)]
    reading: SourceOptions,
}

/// `None` is any kind.
fn kinds() -> impl TypedValueParser<Value = Option<Kind>> {
    let words = Kind::ALL.map(Kind::id).into_iter().chain(["any"]);
    PossibleValuesParser::new(words).map(|word| Kind::ALL.into_iter().find(|kind| kind.id() == word))
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let wrapped =
        |script: Script| Script { in_transaction: script.in_transaction || arguments.in_transaction, ..script };
    let scripts = arguments.files.iter().map(|file| script_of(file).map(wrapped)).try_collect()?;
    let (loaded, options) = (arguments.reading.load(&arguments.against)?, arguments.reading.options());
    let (diagram, is_live) = (&loaded.diagram, loaded.kind == crowfoot_source::Kind::Database);
    let origin = diagram.properties.origin.as_ref().filter(|origin| origin.is_database && !is_live && arguments.count);
    ensure!(
        is_live || origin.is_some() || !arguments.count,
        "--count needs a database, or a diagram that was made from one"
    );
    let fresh = origin.map(|origin| load_origin(origin, diagram.schema.dialect)).transpose()?;
    let mut assessment = assess(diagram, &diagram.schema, &loaded.estimates, fresh.as_ref(), Change::Scripts(scripts));
    if !assessment.drift.is_empty() {
        terminal::warn(format_args!("the database differs from the diagram:\n  {}", assessment.drift.join("\n  ")));
    }
    if arguments.probes {
        let probes = assessment.impact.probes().into_iter();
        terminal::print(
            probes
                .map(|probe| format!("-- {}\n{};", probe.name.replace(char::is_control, " "), probe.sql))
                .join("\n\n"),
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    if arguments.count {
        let target = origin.map_or_else(|| options.target(&arguments.against), Target::from_origin)?;
        terminal::with_progress(|progress| {
            count(&mut assessment.impact, &target, &options.secrets(), progress, |_| true)
        })
        .context("cannot count rows")?;
    }
    let report = assessment.impact.report();
    if arguments.json { terminal::print_json(&report) } else { terminal::print(&report) }?;
    let is_asked = |kind| {
        arguments
            .fail_on
            .iter()
            .any(|it| it.is_none_or(|it| it == kind || (it, kind) == (Kind::CanFail, Kind::WillFail)))
    };
    let fails = report.findings.iter().any(|finding| finding.severity >= Severity::Warning && is_asked(finding.kind));
    Ok(ExitCode::from(u8::from(fails)))
}
