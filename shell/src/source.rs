//! What a command takes as SOURCE.

use anyhow::Result;
use crowfoot_db::{Keychain, Secrets, Target};
use crowfoot_owner::Home;
use crowfoot_schema::{Dialect, Origin};
use crowfoot_source::{Kind, Loaded, Options};

use crate::{credentials, store, terminal};

/// `auto`, or a dialect.
#[derive(Clone, Copy, Default)]
struct DialectChoice(Option<Dialect>);

fn dialect_choice(text: &str) -> Result<DialectChoice, String> {
    Ok(DialectChoice((text != "auto").then(|| text.parse()).transpose()?))
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Reading a source")]
pub struct SourceOptions {
    /// The dialect of SQL text: auto, postgres, mysql, mariadb, sqlite or sqlserver
    #[arg(long, default_value = "auto", value_parser = dialect_choice)]
    dialect: DialectChoice,
    /// Make a statement that was not understood an error
    #[arg(long)]
    strict: bool,
    /// Keep only the tables or schemas that match, with * and ?; may be repeated
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    include: Vec<String>,
    /// Leave out the tables or schemas that match; may be repeated
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    exclude: Vec<String>,
    /// The connection to read from a laranex-schema document that has several
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// A command that prints the database's password; it runs without a shell
    #[arg(long, value_name = "COMMAND")]
    password_command: Option<String>,
}

impl SourceOptions {
    pub fn options(&self) -> Options {
        let Self { dialect, strict, include, exclude, connection, password_command } = self.clone();
        // Without a data folder, sources can still be read; only approvals cannot be kept.
        let home = Home::from_environment().ok().map(|home| home.path().to_owned());
        Options { dialect: dialect.0, strict, include, exclude, connection, home, typed: true, password_command }
    }

    /// Reads the source, and says on stderr what was chosen and what was left out.
    pub fn load(&self, source: &str) -> Result<Loaded> {
        self.load_quietly(source).inspect(report)
    }

    /// Reads two sources that are to be compared. Plain SQL fits several dialects, so a text whose
    /// dialect was guessed takes the other source's, if it reads as well in that.
    pub fn load_pair(&self, sources: [&str; 2]) -> Result<[Loaded; 2]> {
        let mut pair = [self.load_quietly(sources[0])?, self.load_quietly(sources[1])?];
        // PostgreSQL is the guess for a text that gives nothing away.
        let order = if pair[0].diagram.schema.dialect == Dialect::Postgres { [0, 1] } else { [1, 0] };
        for side in order.into_iter().filter(|&side| self.dialect.0.is_none() && sources[side] != "-") {
            let (own, wanted) = (&pair[side], pair[1 - side].diagram.schema.dialect);
            if own.diagram.schema.dialect != wanted
                && matches!(own.kind, Kind::Sql | Kind::Migrations | Kind::Dbml)
                && let Ok(again) =
                    (Self { dialect: DialectChoice(Some(wanted)), ..self.clone() }).load_quietly(sources[side])
                && again.problems.len() <= own.problems.len()
            {
                pair[side] = again;
            }
        }
        pair.iter().for_each(report);
        Ok(pair)
    }

    fn load_quietly(&self, source: &str) -> Result<Loaded> {
        if let Some(diagram) = store::diagram_named(source)? {
            return Ok(crowfoot_source::of_diagram(diagram, source, &self.options())?);
        }
        let options = self.options();
        let read = |progress: &_| crowfoot_source::read(source, &options, progress);
        credentials::read_asking(&options.secrets(), || options.target(source), read)
    }
}

/// Reads again what a diagram was made from, which a pulled file may have changed.
pub fn load_origin(origin: &Origin, dialect: Dialect) -> Result<Loaded> {
    let home = Home::from_environment()?;
    let read = |progress: &_| crowfoot_source::read_origin(origin, dialect, home.path(), progress);
    let secrets = Secrets::new(home.path(), Keychain::system());
    let loaded = credentials::read_asking(&secrets, || Target::from_origin(origin), read).inspect(report)?;
    if loaded.kind == Kind::Database {
        credentials::remember(&secrets, &Target::from_origin(origin)?)?;
    }
    Ok(loaded)
}

fn report(loaded: &Loaded) {
    for notice in &loaded.notices {
        terminal::warn(format_args!("{}: {notice}", loaded.diagram.properties.name));
    }
    loaded.problems.iter().for_each(|problem| terminal::warn(format_args!("warning: {problem}")));
}
