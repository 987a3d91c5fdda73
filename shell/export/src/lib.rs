//! The formats that a diagram is exported in, for the command line and the window alike.
//! Knows nothing of where the result goes.

use std::fmt::{self, Display};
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

/// The pictures are left to be streamed, since they may be far larger than the diagram.
pub enum Exported<'a> {
    Text {
        text: Box<dyn Display + 'a>,
        warning: Option<String>,
    },
    Png(Box<Scene>),
    /// Only the store has it.
    Journal,
}

impl Format {
    /// `folder` is where the result will lie. `scene` is asked for only by the formats that draw.
    pub fn export<'a>(
        self,
        diagram: &'a Diagram,
        folder: &Path,
        scene: impl FnOnce() -> Result<Scene>,
    ) -> Result<Exported<'a>> {
        let svg = |scene: Scene| fmt::from_fn(move |out| scene.svg().fmt(out));
        let mut warning = None;
        let text: Box<dyn Display> = match self {
            Self::Png => return Ok(Exported::Png(Box::new(scene()?))),
            Self::Journal => return Ok(Exported::Journal),
            Self::Svg => Box::new(svg(scene()?)),
            Self::Sql => Box::new(crowfoot_plan::write(&diagram.schema)),
            Self::Dbml => Box::new(dbml::write(diagram)),
            Self::Mermaid => Box::new(mermaid::write(&diagram.schema)),
            Self::Markdown => Box::new(dictionary::markdown(diagram)),
            Self::Html => Box::new(dictionary::html(diagram, svg(scene()?))),
            Self::Laranex => {
                let document = crowfoot_laranex::export(&diagram.schema);
                warning = crowfoot_laranex::size_warning(&document);
                Box::new(document)
            }
            Self::Diagram => Box::new(diagram_file::write(diagram, folder)),
            Self::Catalog => Box::new(catalog::write(&diagram.schema)),
            Self::Geometry => Box::new(scene()?.picture().geometry().to_json()?),
        };
        Ok(Exported::Text { text, warning })
    }
}
