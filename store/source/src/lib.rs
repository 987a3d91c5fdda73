//! Turns what a person names (a file, a folder, a URL) into a schema. Knows nothing of the log.

mod database;
mod declared;
mod file;
mod filter;
mod json;
pub mod migrations;
mod sql;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use crowfoot_db::Target;
use crowfoot_schema::{Cancelled, Diagram, Dialect, Estimates, Origin, Progress, Schema};
pub use file::read_text;
pub use filter::{narrow, narrow_schema};

/// The most of a DBML, Prisma or JSON file that is read. SQL is streamed, and has no such limit.
pub const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `None` detects it.
    pub dialect: Option<Dialect>,
    /// Anything that was not understood is an error.
    pub strict: bool,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Which connection of a laranex-schema document to read.
    pub connection: Option<String>,
    /// The data folder, which holds what the person approved on this machine.
    pub home: Option<PathBuf>,
    /// The person typed the location and the password command, so a database may be sent `PGPASSWORD`
    /// and the command may run. Never set for what a diagram file or an agent says.
    pub typed: bool,
    pub password_command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sql,
    Migrations,
    Dbml,
    Prisma,
    Laranex,
    DiagramFile,
    Database,
}

/// Something that shapes the schema and was left out.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.cause)
    }
}

#[derive(Clone, Debug)]
pub struct Loaded {
    pub kind: Kind,
    /// Only a diagram file gives it positions.
    pub diagram: Diagram,
    /// For a folder, each migration's name and the schema after it. They share ids.
    pub migrations: Vec<(String, Schema)>,
    pub problems: Vec<Problem>,
    /// What the person should know, though nothing went wrong.
    pub notices: Vec<String>,
    pub estimates: Estimates,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unreadable(String),
    /// Among them, that a password or an approval is needed.
    #[error(transparent)]
    Database(crowfoot_db::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    fn at(place: &str, cause: impl fmt::Display) -> Self {
        Self::Unreadable(format!("{place}: {cause}"))
    }

    fn listing(heading: String, problems: &[Problem]) -> Self {
        Self::Unreadable(problems.iter().fold(heading, |text, problem| format!("{text}\n  {problem}")))
    }
}

impl Loaded {
    fn new(kind: Kind, schema: Schema) -> Self {
        let diagram = Diagram::new("", schema);
        Self {
            kind,
            diagram,
            migrations: Vec::new(),
            problems: Vec::new(),
            notices: Vec::new(),
            estimates: Estimates::default(),
        }
    }
}

/// Whether the text is `-`, a URL or a path that exists. Otherwise it may name a stored diagram.
pub fn is_location(text: &str) -> bool {
    text == "-" || Target::is_database(text) || Path::new(text).exists()
}

/// Reads a file, a folder, standard input or a database.
pub fn read(location: &str, options: &Options, progress: &Progress) -> Result<Loaded, Error> {
    if Target::is_database(location) {
        let target = options.target(location).map_err(Error::Database)?;
        // Only the target's own text is free of the password.
        return finish(database::read(&target, options, progress)?, &target.location(), options);
    }
    finish(file::read(location, options, progress)?, location, options)
}

/// Reads again what a diagram was made from.
pub fn read_origin(origin: &Origin, dialect: Dialect, home: &Path, progress: &Progress) -> Result<Loaded, Error> {
    let options = Options {
        dialect: Some(dialect),
        strict: false,
        include: origin.include.clone(),
        exclude: origin.exclude.clone(),
        connection: origin.connection.clone(),
        home: Some(home.to_owned()),
        typed: false,
        password_command: origin.password_command.clone(),
    };
    let mut loaded = read(&origin.location, &options, progress)?;
    loaded.diagram.properties.origin = Some(origin.clone());
    Ok(loaded)
}

/// Reads SQL text into a diagram of this name, which has nothing to be refreshed from.
pub fn read_sql(name: &str, text: &str, options: &Options) -> Result<Loaded, Error> {
    let mut loaded = sql::read(name, text.as_bytes(), options, &Progress::default())?;
    name.clone_into(&mut loaded.diagram.properties.name);
    finish(loaded, name, options)
}

/// Narrows a diagram that was at hand already, such as a stored one, as any other source is.
pub fn of_diagram(diagram: Diagram, place: &str, options: &Options) -> Result<Loaded, Error> {
    finish(Loaded { diagram, ..Loaded::new(Kind::DiagramFile, Schema::default()) }, place, options)
}

fn finish(mut loaded: Loaded, place: &str, options: &Options) -> Result<Loaded, Error> {
    if options.strict && !loaded.problems.is_empty() {
        return Err(Error::listing(format!("{place}: not all of it was understood:"), &loaded.problems));
    }
    // An empty database, or a diagram that someone saved empty, is a place to start from.
    let may_be_empty = matches!(loaded.kind, Kind::Database | Kind::DiagramFile);
    if loaded.diagram.schema.tables.is_empty() && !may_be_empty {
        let why = if loaded.problems.is_empty() {
            "nothing in it creates one that lasts"
        } else {
            "these parts were not understood:"
        };
        let notices: String = loaded.notices.iter().map(|notice| format!(" ({notice})")).collect();
        return Err(Error::listing(format!("{place}: no tables{notices}; {why}"), &loaded.problems));
    }
    narrow(&mut loaded.diagram, options).map_err(|cause| Error::at(place, cause))?;
    loaded.migrations.iter_mut().for_each(|(_, schema)| filter::narrow_schema(schema, options));
    if let Some(origin) = loaded.diagram.properties.origin.as_mut().filter(|_| loaded.kind != Kind::DiagramFile) {
        (origin.include, origin.exclude) = (options.include.clone(), options.exclude.clone());
    }
    Ok(loaded)
}
