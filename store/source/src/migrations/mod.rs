//! Folders of migrations: which tool made one, what it would run, and in which order.

mod find;
mod save;
mod script;
#[cfg(test)]
mod tests;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use crowfoot_schema::{Dialect, Progress, Schema};
use crowfoot_sql::Reader;
use crowfoot_sql::detect::{DETECT_BYTES, detect};
pub use find::is_down;
pub use save::NewMigration;
pub(crate) use script::has_down_part;
pub use script::{read_up, up_part};

use crate::{Error, Kind, Loaded, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Prisma,
    Drizzle,
    Flyway,
    /// Also sqlx's reversible migrations, whose files are named the same way.
    GolangMigrate,
    Goose,
    Dbmate,
    /// Also any other folder of numbered scripts.
    Sqlx,
    Diesel,
    Alembic,
}

#[derive(Clone, Debug)]
pub struct Folder {
    pub path: PathBuf,
    pub tool: Tool,
    /// In the order that the tool runs them.
    pub migrations: Vec<Migration>,
    /// What was left out or guessed at.
    pub notices: Vec<String>,
    /// What the tool's own files say.
    declared_dialect: Option<Dialect>,
}

#[derive(Clone, Debug)]
pub struct Migration {
    pub name: String,
    pub file: PathBuf,
    pub up: Vec<u8>,
    /// The lines of the file before `up`, where one file holds many migrations.
    lines_before: usize,
}

impl Tool {
    /// Where the tool notes what it has run. Alembic's script creates that table itself, so it stays.
    fn bookkeeping_tables(self) -> &'static [&'static str] {
        match self {
            Self::Prisma => &["_prisma_migrations"],
            Self::Drizzle => &["__drizzle_migrations"],
            Self::Flyway => &["flyway_schema_history"],
            Self::GolangMigrate => &["schema_migrations", "_sqlx_migrations"],
            Self::Goose => &["goose_db_version"],
            Self::Dbmate => &["schema_migrations"],
            Self::Sqlx => &["_sqlx_migrations"],
            Self::Diesel => &["__diesel_schema_migrations"],
            Self::Alembic => &[],
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Prisma => "Prisma",
            Self::Drizzle => "Drizzle",
            Self::Flyway => "Flyway",
            Self::GolangMigrate => "golang-migrate or sqlx",
            Self::Goose => "goose",
            Self::Dbmate => "dbmate",
            Self::Sqlx => "sqlx or numbered scripts",
            Self::Diesel => "Diesel",
            Self::Alembic => "Alembic",
        })
    }
}

impl Folder {
    /// `None` if the folder holds no migrations.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        find::folder(path)
    }

    /// By the tool's own files, else by the folder's name, else by the SQL.
    pub fn dialect(&self) -> Dialect {
        let scripts = self.migrations.iter().flat_map(|migration| migration.up.iter().chain(b"\n;\n"));
        let detected = detect(&scripts.take(DETECT_BYTES).copied().collect::<Vec<_>>());
        match self.declared_dialect.or_else(|| dialect_named(&find::name_of(&self.path))) {
            // Tools call MariaDB `mysql` too.
            Some(Dialect::MySql) if detected == Dialect::MariaDb => detected,
            named => named.unwrap_or(detected),
        }
    }

    /// Applies each migration in turn, keeping the schema after each.
    pub(crate) fn replay(self, options: &Options, progress: &Progress) -> Result<Loaded, Error> {
        let dialect = options.dialect.unwrap_or_else(|| self.dialect());
        let mut reader = Reader::new(Schema::new(dialect)).ignoring(self.tool.bookkeeping_tables());
        let mut states = Vec::with_capacity(self.migrations.len());
        for migration in &self.migrations {
            progress.report("Replaying migrations", states.len() as f32 / self.migrations.len() as f32)?;
            let script = std::io::repeat(b'\n').take(migration.lines_before as u64).chain(migration.up.as_slice());
            let read = reader.read(&migration.file.display().to_string(), script, progress);
            progress.check()?;
            read.map_err(|error| Error::Unreadable(error.to_string()))?;
            states.push((migration.name.clone(), reader.schema()));
        }
        let mut loaded = crate::sql::loaded(Kind::Migrations, reader, options);
        let count =
            format!("replayed {} migration{} ({})", states.len(), if states.len() == 1 { "" } else { "s" }, self.tool);
        loaded.notices.extend([count].into_iter().chain(self.notices));
        Ok(Loaded { migrations: states, ..loaded })
    }
}

/// By the words that migration tools use for engines.
fn dialect_named(word: &str) -> Option<Dialect> {
    match word.to_lowercase().as_str() {
        "postgresql" | "pg" | "cockroachdb" => Some(Dialect::Postgres),
        "sqlite3" | "turso" | "libsql" => Some(Dialect::Sqlite),
        "mssql" => Some(Dialect::SqlServer),
        "singlestore" => Some(Dialect::MySql),
        other => other.parse().ok(),
    }
}
