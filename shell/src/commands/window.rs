//! `crowfoot [SOURCE]`, which opens the window.

use std::process::ExitCode;

use anyhow::{Context, Result};
use crowfoot_formats::diagram_file;
use crowfoot_layout::{Picture, Rows};
use crowfoot_owner::{Call, Claim, Home, Role, claim};
use crowfoot_render::{Scene, Theme};
use crowfoot_schema::Diagram;
use crowfoot_window::{App, Desktop, SAMPLE_NAME};
use crowfoot_workspace::{Import, Listing, Workspace};

use super::import;
use crate::source::SourceOptions;
use crate::store::requests::Request;
use crate::{store, terminal};

/// Served only while a window owns the store. The request is the diagram to show, if any.
const SERVICE: &str = "window";

#[derive(clap::Args)]
pub struct Arguments {
    /// What to open in the window; by default, the tabs of last time
    source: Option<String>,
    #[command(flatten)]
    reading: SourceOptions,
}

enum Wanted {
    Stored(String),
    Read(Import),
}

impl Wanted {
    /// It is read here, where the terminal can be asked for a password and told of a mistake.
    fn of(source: &str, reading: &SourceOptions) -> Result<Self> {
        if !crowfoot_source::is_location(source) && stored(source)?.is_some() {
            return Ok(Self::Stored(source.to_owned()));
        }
        import::read(source, reading).map(Self::Read)
    }

    /// Has the store's owner take it in. Gives its name.
    fn store(self) -> Result<String> {
        match self {
            Self::Stored(name) => Ok(name),
            Self::Read(read) => import::store(read).map(|imported| imported.name),
        }
    }
}

fn stored(name: &str) -> Result<Option<Listing>> {
    Ok(store::ask::<Vec<Listing>>(&Request::List)?.into_iter().find(|listing| listing.name.eq_ignore_ascii_case(name)))
}

pub fn run(Arguments { source, reading }: Arguments) -> Result<ExitCode> {
    let wanted = source.map(|source| Wanted::of(&source, &reading)).transpose()?;
    let home = Home::from_environment()?;
    match Desktop::connect() {
        None => draw_instead(&home, wanted)?,
        Some(desktop) => open_or_hand_over(desktop, &home, wanted)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn open(desktop: Desktop, claim: Claim, home: &Home, wanted: Option<Wanted>) -> Result<()> {
    let workspace = Workspace::open(home.path())?;
    let mut app = App::new(desktop.context(), workspace.clone(), home.path());
    let ((mut services, agents), remote) = (store::services(&workspace, Some(app.window_for_agents())), app.remote());
    services.add(SERVICE, move |_: &Call, diagram: Option<String>| {
        remote.run(|app| {
            diagram.into_iter().for_each(|name| app.open_named(name));
            app.raise();
        });
    });
    let _owner = claim.serve(services)?;
    agents.start_http(store::client()?);
    app.set_agents(agents);
    app.restore_tabs();
    match wanted {
        Some(Wanted::Stored(name)) => app.open_named(name),
        Some(Wanted::Read(import)) => app.import(import),
        None if app.is_first_run() => app.perform(crowfoot_window::Action::OpenSample),
        None => {}
    }
    desktop.run(app)
}

fn open_or_hand_over(desktop: Desktop, home: &Home, wanted: Option<Wanted>) -> Result<()> {
    if let Some(claim) = claim(home, Role::Window)? {
        return open(desktop, claim, home, wanted);
    }
    let name = wanted.map(Wanted::store).transpose()?;
    if let Err(error) = store::client()?.call::<()>(SERVICE, &name) {
        // The other window may have been closing.
        let claim = claim(home, Role::Window)?.ok_or(error).context("the window that is open did not answer")?;
        return open(desktop, claim, home, name.map(Wanted::Stored));
    }
    terminal::warn(name.map_or("Crowfoot is open already.".to_owned(), |name| format!("Opened {name} in the window.")));
    Ok(())
}

fn draw_instead(home: &Home, wanted: Option<Wanted>) -> Result<()> {
    terminal::warn("There is no display, so no window opens.");
    let name = match wanted {
        Some(wanted) => wanted.store()?,
        None if stored(SAMPLE_NAME)?.is_some() => SAMPLE_NAME.to_owned(),
        None => Wanted::Read(crowfoot_window::sample()?).store()?,
    };
    let diagram: Diagram = store::ask(&Request::Resolve(name.clone()))?;
    let scene = Scene::new(Picture::new(&diagram, None, Rows::All), Theme::LIGHT);
    let picture = home.path().join(diagram_file::file_name(&name).replace(diagram_file::SUFFIX, ".png"));
    crate::pictures::write_png(Some(&picture), &scene)?;
    terminal::print(format_args!("Stored the diagram {name:?}.\nIts picture: {}", picture.display()))?;
    terminal::print(format_args!(
        "To connect an agent, have it run `crowfoot mcp`. For Claude Code:\n  {}",
        crowfoot_mcp::connect_command()
    ))
}
