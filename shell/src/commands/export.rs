//! `crowfoot export`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use crowfoot_export::{Exported, Format};
use crowfoot_schema::Dialect;

use crate::pictures::{PictureOptions, write_png};
use crate::source::SourceOptions;
use crate::{store, terminal};

/// Write a source as a picture, as DDL, as a data dictionary or in another format
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  crowfoot export db/structure.sql --to svg -o schema.svg\n  crowfoot export schema.prisma --to sql --as mysql"
)]
pub struct Arguments {
    source: String,
    #[arg(long, value_name = "FORMAT")]
    to: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Convert the schema to this dialect first, and list on stderr what is lost
    #[arg(long = "as", value_name = "DIALECT")]
    convert_to: Option<Dialect>,
    #[command(flatten)]
    drawing: PictureOptions,
    #[command(flatten)]
    reading: SourceOptions,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut diagram = arguments.reading.load(&arguments.source)?.diagram;
    if let Some(dialect) = arguments.convert_to {
        let converted = crowfoot_plan::convert(&diagram.schema, dialect);
        converted.losses.iter().for_each(|loss| terminal::warn(format_args!("lost: {loss}")));
        diagram.schema = converted.schema;
    }
    let output = arguments.output.as_deref();
    match arguments.to.export(&diagram, &folder_of(output)?, || arguments.drawing.scene(&diagram))? {
        Exported::Text { text, warning } => {
            warning.into_iter().for_each(terminal::warn);
            terminal::write_text(output, &text)?;
        }
        Exported::Png(scene) => write_png(output, &scene)?,
        Exported::Journal => terminal::write_text(output, &store::journal(&arguments.source)?)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Where the result will lie, which a diagram file's relative paths start from.
fn folder_of(output: Option<&Path>) -> Result<PathBuf> {
    let mut path = std::path::absolute(output.unwrap_or(Path::new("-")))?;
    path.pop();
    Ok(path)
}
