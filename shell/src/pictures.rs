//! What the commands that draw share.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use crowfoot_layout::arranged_picture;
use crowfoot_render::{Scene, Theme};
use crowfoot_schema::{ContextId, Diagram, suggestion};

use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct PictureOptions {
    /// Draw this context view instead of the whole diagram
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
    /// Use the dark theme
    #[arg(long)]
    dark: bool,
}

impl PictureOptions {
    /// Lays out whatever the diagram has not placed yet.
    pub fn scene(&self, diagram: &Diagram) -> Result<Scene> {
        let context = self.view.as_deref().map(|name| context_named(diagram, name)).transpose()?;
        let picture = terminal::with_progress(|progress| arranged_picture(diagram, context, progress))?;
        Ok(Scene::new(picture, if self.dark { Theme::DARK } else { Theme::LIGHT }))
    }
}

fn context_named(diagram: &Diagram, name: &str) -> Result<ContextId> {
    let found = diagram.contexts.iter().find(|(_, view)| view.name == name);
    found.map(|(&id, _)| id).with_context(|| {
        let known = diagram.contexts.values().map(|view| view.name.as_str());
        format!("{} has no context view named {name}{}", diagram.properties.name, suggestion(name, known))
    })
}

pub fn write_png(file: Option<&Path>, scene: &Scene) -> Result<()> {
    ensure!(file.is_some() || !io::stdout().is_terminal(), "a terminal cannot show a PNG; name a file with -o");
    terminal::write_output(file, |out| scene.write_png(out).map_err(io::Error::other))
}
