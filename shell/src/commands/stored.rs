//! The commands that do one thing to a stored diagram.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use crowfoot_schema::{Conflict, Dialect, Origin};
use crowfoot_workspace::{Import, Side};

use crate::store::requests::Action;
use crate::{source, store, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Take back a diagram's latest step
    #[command(after_help = "Example:\n  crowfoot undo shop")]
    Undo { name: String },
    /// Bring back what undo took back
    #[command(after_help = "Example:\n  crowfoot redo shop")]
    Redo { name: String },
    /// Take back earlier steps, and keep later work
    #[command(after_help = "Examples:\n  crowfoot revert shop 12\n  crowfoot revert shop --agent claude-code")]
    Revert {
        name: String,
        #[arg(value_name = "STEP", required_unless_present = "agent")]
        steps: Vec<String>,
        /// Everything that this agent did since the last save
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Also revert the later steps that depend on them
        #[arg(long)]
        with_dependents: bool,
    },
    /// Make a diagram what it was after a step, as a new step
    #[command(after_help = "Example:\n  crowfoot restore shop 12")]
    Restore { name: String, step: String },
    /// Give a step a name that NAME@STEP accepts; an empty one removes it
    #[command(after_help = "Example:\n  crowfoot name-step shop 12 launch")]
    NameStep { name: String, step: String, step_name: String },
    /// Read a diagram's source again, keeping the layout and unsaved edits
    #[command(after_help = "Example:\n  crowfoot refresh shop")]
    Refresh { name: String },
    /// List the conflicts that a refresh or a change to the file left, or settle them
    #[command(after_help = "Example:\n  crowfoot conflicts shop --keep theirs")]
    Conflicts {
        name: String,
        #[arg(long, value_name = "SIDE")]
        keep: Option<Keep>,
    },
    /// Write a diagram's file, which at first is NAME.crowfoot.json in this folder
    #[command(after_help = "Example:\n  crowfoot save shop -o docs/shop.crowfoot.json")]
    Save {
        name: String,
        /// Save here from now on
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Delete a stored diagram and its history; a saved file stays
    #[command(after_help = "Example:\n  crowfoot delete shop --yes")]
    Delete {
        name: String,
        /// Confirm that the history is to be lost
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Keep {
    Yours,
    Theirs,
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Undo { name } => act(&name, Action::Undo),
        Command::Redo { name } => act(&name, Action::Redo),
        Command::Revert { name, steps, agent, with_dependents } => {
            act(&name, Action::Revert { steps, agent, with_dependents })
        }
        Command::Restore { name, step } => act(&name, Action::Restore { step }),
        Command::NameStep { name, step, step_name } => act(&name, Action::NameStep { step, name: step_name }),
        Command::Refresh { name } => refresh(&name),
        Command::Conflicts { name, keep: None } => conflicts(&name)?.iter().try_for_each(terminal::print),
        Command::Conflicts { name, keep: Some(Keep::Yours) } => act(&name, Action::Settle(Side::Ours)),
        Command::Conflicts { name, keep: Some(Keep::Theirs) } => act(&name, Action::Settle(Side::Theirs)),
        Command::Save { name, output } => {
            let working_folder = std::env::current_dir()?;
            act(&name, Action::Save { to: output.map(|path| working_folder.join(path)), working_folder })
        }
        Command::Delete { name, yes } => {
            ensure!(yes, "deleting {name} loses its history for good; confirm with --yes");
            act(&name, Action::Delete)
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

fn act(name: &str, action: Action) -> Result<()> {
    terminal::print(store::ask_about::<String>(name, action)?)
}

fn conflicts(name: &str) -> Result<Vec<Conflict>> {
    store::ask_about(name, Action::Conflicts)
}

/// The source is read here and not in the owner, which lacks this terminal's environment.
fn refresh(name: &str) -> Result<()> {
    let (origin, dialect): (Option<Origin>, Dialect) = store::ask_about(name, Action::Origin)?;
    let origin = origin.with_context(|| format!("{name} was not made from a source that can be read again"))?;
    act(name, Action::Refresh(Import::from(source::load_origin(&origin, dialect)?)))?;
    store::warn_of_conflicts(name, &conflicts(name)?);
    Ok(())
}
