//! `crowfoot export`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use crowfoot_formats::{catalog, dbml, diagram_file, dictionary, mermaid};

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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Svg,
    Png,
    Sql,
    Dbml,
    Mermaid,
    Markdown,
    /// The data dictionary and the picture, as one page
    Html,
    Laranex,
    Diagram,
    /// A stored diagram's whole history
    Journal,
    Catalog,
    /// The boxes and lines that the window draws
    Geometry,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut diagram = arguments.reading.load(&arguments.source)?.diagram;
    if let Some(dialect) = arguments.convert_to {
        let converted = crowfoot_plan::convert(&diagram.schema, dialect);
        converted.losses.iter().for_each(|loss| terminal::warn(format_args!("lost: {loss}")));
        diagram.schema = converted.schema;
    }
    let scene = || arguments.drawing.scene(&diagram);
    let text = match arguments.to {
        Format::Svg => scene()?.svg(),
        Format::Png => return write_png(arguments.output.as_deref(), &scene()?).map(|()| ExitCode::SUCCESS),
        Format::Sql => crowfoot_plan::write(&diagram.schema),
        Format::Dbml => dbml::write(&diagram),
        Format::Mermaid => mermaid::write(&diagram.schema),
        Format::Markdown => dictionary::markdown(&diagram),
        Format::Html => dictionary::html(&diagram, &scene()?.svg()),
        Format::Laranex => warn_of_size(crowfoot_laranex::export(&diagram.schema)),
        Format::Diagram => diagram_file::write(&diagram, &folder_of(arguments.output.as_deref())?),
        Format::Journal => store::journal(&arguments.source)?,
        Format::Geometry => scene()?.picture().geometry().to_json()?,
        Format::Catalog => catalog::write(&diagram.schema),
    };
    terminal::write_text(arguments.output.as_deref(), &text)?;
    Ok(ExitCode::SUCCESS)
}

/// Passes on a laranex-schema document.
pub fn warn_of_size(document: String) -> String {
    crowfoot_laranex::size_warning(&document).into_iter().for_each(terminal::warn);
    document
}

/// Where the result will lie, which a diagram file's relative paths start from.
fn folder_of(output: Option<&Path>) -> Result<PathBuf> {
    let mut path = std::path::absolute(output.unwrap_or(Path::new("-")))?;
    path.pop();
    Ok(path)
}
