//! SQL text from a file or a stream.

use std::io::Read;

use crowfoot_schema::{Progress, Schema};
use crowfoot_sql::detect::{DETECT_BYTES, detect};
use crowfoot_sql::{Reader, Report};

use crate::{Error, Kind, Loaded, Options, Problem};

pub fn read(file: &str, mut input: impl Read, options: &Options, progress: &Progress) -> Result<Loaded, Error> {
    let mut start = Vec::new();
    input.by_ref().take(DETECT_BYTES as u64).read_to_end(&mut start).map_err(|error| Error::at(file, error))?;
    let mut reader = Reader::new(Schema::new(options.dialect.unwrap_or_else(|| detect(&start))));
    let read = reader.read(file, start.as_slice().chain(input), progress);
    progress.check()?;
    read.map_err(|error| Error::Unreadable(error.to_string()))?;
    Ok(loaded(Kind::Sql, reader, options))
}

/// What the reader has read, with what it left out.
pub fn loaded(kind: Kind, reader: Reader, options: &Options) -> Loaded {
    let (schema, report) = reader.finish();
    let chosen = options.dialect.is_none().then(|| format!("read as {}", schema.dialect));
    let notices = chosen.into_iter().chain(skipped(&report)).collect();
    let problems = report.problems.into_iter().map(|problem| Problem {
        cause: match problem.statement.as_str() {
            "" => problem.refusal.to_string(),
            statement => format!("{statement}: {}", problem.refusal),
        },
        file: problem.file,
        line: problem.line,
    });
    Loaded { notices, problems: problems.collect(), ..Loaded::new(kind, schema) }
}

fn skipped(report: &Report) -> Option<String> {
    let counts: Vec<_> = report.skipped.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    (!counts.is_empty()).then(|| format!("skipped what does not shape the schema: {}", counts.join(", ")))
}
