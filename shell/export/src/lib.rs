//! The formats that a diagram is exported in, for the command line and the window alike.
//! Knows nothing of where the result goes.

use std::path::Path;

use anyhow::Result;
use crowfoot_formats::{catalog, dbml, diagram_file, dictionary, mermaid};
use crowfoot_render::Scene;
use crowfoot_schema::Diagram;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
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

pub enum Exported {
    Text {
        text: String,
        warning: Option<String>,
    },
    /// It is left to be streamed, since it may be far larger than memory.
    Png(Box<Scene>),
    /// Only the store has it.
    Journal,
}

impl Format {
    /// `folder` is where the result will lie. `scene` is asked for only by the formats that draw.
    pub fn export(self, diagram: &Diagram, folder: &Path, scene: impl FnOnce() -> Result<Scene>) -> Result<Exported> {
        let text = match self {
            Self::Png => return Ok(Exported::Png(Box::new(scene()?))),
            Self::Journal => return Ok(Exported::Journal),
            Self::Svg => scene()?.svg(),
            Self::Sql => crowfoot_plan::write(&diagram.schema),
            Self::Dbml => dbml::write(diagram),
            Self::Mermaid => mermaid::write(&diagram.schema),
            Self::Markdown => dictionary::markdown(diagram),
            Self::Html => dictionary::html(diagram, &scene()?.svg()),
            Self::Laranex => crowfoot_laranex::export(&diagram.schema),
            Self::Diagram => diagram_file::write(diagram, folder),
            Self::Catalog => catalog::write(&diagram.schema),
            Self::Geometry => scene()?.picture().geometry().to_json()?,
        };
        let warning = (self == Self::Laranex).then(|| crowfoot_laranex::size_warning(&text)).flatten();
        Ok(Exported::Text { text, warning })
    }
}
