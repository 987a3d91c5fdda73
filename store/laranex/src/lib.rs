//! The laranex-schema 2.x format: checking a document, its six read-only queries, import and export.
//! Knows nothing of MCP's transport, the log or databases. The format's peculiarities end here.

mod export;
mod fields;
mod ids;
mod import;
mod json;
mod query;
mod rules;
mod shape;
mod snapshot;
#[cfg(test)]
mod tests;

pub use export::{export, export_comparison};
pub use import::Imported;
pub use query::{TOOLS, Tool};
pub use snapshot::{Snapshot, is_document};

use crowfoot_schema::Dialect;

const FORMAT: &str = "laranex-schema";

/// The format's name for an engine.
fn driver(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Postgres => "postgresql",
        Dialect::SqlServer => "sqlsrv",
        other => other.keyword(),
    }
}

/// The format's own limit for a document that is served.
pub const MAX_SNAPSHOT_BYTES: u64 = 32 << 20;

/// What to tell the person about an export that is too large to be served.
pub fn size_warning(document: &str) -> Option<String> {
    (document.len() as u64 > MAX_SNAPSHOT_BYTES).then(|| {
        let limit = MAX_SNAPSHOT_BYTES >> 20;
        format!(
            "the document is larger than the {limit} MiB that its servers read; narrow it with --include or --exclude"
        )
    })
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the file is larger than the limit of {} MiB", MAX_SNAPSHOT_BYTES >> 20)]
    TooLarge,
    #[error("the file is not {0} text")]
    Encoding(&'static str),
    #[error("invalid JSON at line {line}, column {column}: {cause}")]
    Syntax { line: usize, column: usize, cause: String },
    #[error("not a {FORMAT} document: its format is {0}")]
    Format(String),
    #[error("unsupported {FORMAT} version {0}: it must be a string \"2.N\"")]
    Version(String),
    #[error("invalid {FORMAT} document: {0}")]
    Invalid(String),
    #[error("the document has no connection")]
    NoConnection,
    #[error("the document has several connections; pick one with --connection: {0:?}")]
    SeveralConnections(Vec<String>),
    #[error("the document has no connection named {wanted:?}; it has {names:?}")]
    UnknownConnection { wanted: String, names: Vec<String> },
}
