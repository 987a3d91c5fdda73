//! `crowfoot merge`, the Git merge driver.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use crowfoot_formats::diagram_file;
use crowfoot_layout::Settler;
use crowfoot_schema::{Diagram, Merged, Progress, merge_by_name};

use crate::terminal;

const SET_UP: &str = "\
On a conflict, OURS keeps its own side of it and stays a valid diagram.

Set-up, once for each clone:
  git config merge.crowfoot.driver 'crowfoot merge %O %A %B'
  echo '*.crowfoot.json merge=crowfoot' >> .gitattributes";

/// Merge two versions of a diagram file into OURS; exits 1 on a conflict
#[derive(clap::Args)]
#[command(after_help = SET_UP)]
pub struct Arguments {
    base: PathBuf,
    ours: PathBuf,
    theirs: PathBuf,
}

pub fn run(paths: Arguments) -> Result<ExitCode> {
    // Git gives an empty base where both branches added the file.
    let is_new = paths.base.metadata().is_ok_and(|base| base.len() == 0);
    let (ours, theirs) = (read(&paths.ours)?, read(&paths.theirs)?);
    let base = if is_new {
        Diagram::new(&ours.properties.name, crowfoot_schema::Schema::new(ours.dialect()))
    } else {
        read(&paths.base)?
    };
    let Merged { mut diagram, conflicts } = merge_by_name(&base, &ours, &theirs);
    if diagram != ours && diagram != theirs {
        Settler::default().settle(&ours, &mut diagram, &Progress::default())?;
    }
    terminal::write_text(Some(&paths.ours), &diagram_file::write(&diagram, Path::new(".")))?;
    conflicts.iter().for_each(|conflict| terminal::warn(format_args!("conflict: {conflict}")));
    Ok(ExitCode::from(u8::from(!conflicts.is_empty())))
}

fn read(path: &Path) -> Result<Diagram> {
    let context = || format!("cannot read {}", path.display());
    diagram_file::read(&std::fs::read(path).with_context(context)?, None).with_context(context)
}
