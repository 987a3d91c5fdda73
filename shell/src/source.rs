//! What a command takes as SOURCE.

use anyhow::Result;
use crowfoot_schema::Dialect;
use crowfoot_source::{Loaded, Options};

use crate::{store, terminal};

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
}

impl SourceOptions {
    pub fn options(&self) -> Options {
        let Self { dialect, strict, include, exclude, connection } = self.clone();
        Options { dialect: dialect.0, strict, include, exclude, connection, typed: true, ..Options::default() }
    }

    /// Reads the source, and says on stderr what was chosen and what was left out.
    pub fn load(&self, source: &str) -> Result<Loaded> {
        if let Some(diagram) = store::diagram_named(source)? {
            return Ok(crowfoot_source::of_diagram(diagram, source, &self.options())?);
        }
        let loaded = terminal::with_progress(|progress| crowfoot_source::read(source, &self.options(), progress))?;
        for notice in &loaded.notices {
            terminal::warn(format_args!("{}: {notice}", loaded.diagram.properties.name));
        }
        loaded.problems.iter().for_each(|problem| terminal::warn(format_args!("warning: {problem}")));
        Ok(loaded)
    }
}
