//! `crowfoot diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use crowfoot_plan::{Plan, compare, plan, storable};
use crowfoot_render::{Preview, Scene, Theme};
use crowfoot_schema::{Rename, Schema, diff};
use crowfoot_source::Kind;
use crowfoot_source::migrations::{Folder, NewMigration};
use serde_json::json;

use crate::pictures::write_png;
use crate::source::SourceOptions;
use crate::terminal;

/// Show the change between two sources in words, as a migration, or as a tinted picture
#[derive(clap::Args)]
#[command(after_help = "Examples:
  crowfoot diff postgres://localhost/shop shop.crowfoot.json --exit-code
  crowfoot diff old.sql new.sql --to sql --rename orders.total=amount
  crowfoot diff db/migrations shop.crowfoot.json --save-as \"add coupons\"")]
pub struct Arguments {
    old: String,
    new: String,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    to: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Take two names for the same table, view, type, TABLE.COLUMN or ENUM.LABEL; may be repeated
    #[arg(long, value_name = "OLD=NEW")]
    rename: Vec<Rename>,
    /// Take whatever else looks like a rename as a drop and an addition
    #[arg(long)]
    no_rename: bool,
    /// Exit with 1 if the sources differ
    #[arg(long)]
    exit_code: bool,
    /// Save the migration, and the one that undoes it, as the next in a folder of migrations
    #[arg(long, value_name = "NAME", conflicts_with_all = ["to", "output"])]
    save_as: Option<String>,
    /// The folder for --save-as, if it is not OLD
    #[arg(long, value_name = "FOLDER", requires = "save_as")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    reading: SourceOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sql,
    Svg,
    Png,
    Laranex,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let pair = arguments.reading.load_pair([&arguments.old, &arguments.new])?;
    let has_database = pair.iter().any(|loaded| matches!(loaded.kind, Kind::Database | Kind::Sql | Kind::Migrations));
    let [old, new] =
        pair.map(|loaded| if has_database { storable(&loaded.diagram.schema) } else { loaded.diagram.schema });
    if old.dialect != new.dialect {
        terminal::warn(format_args!("the new schema is converted from {} to {} first", new.dialect, old.dialect));
    }
    let compared = compare(&old, &new, &arguments.rename)?;
    let (new, open) = (compared.schema, if arguments.no_rename { Vec::new() } else { compared.likely_renames });
    let changes = diff(&old, &new);
    ask_about(&open, arguments.to == Format::Sql || arguments.save_as.is_some())?;

    let output = arguments.output.as_deref();
    match (&arguments.save_as, arguments.to) {
        (Some(name), _) => save(arguments.folder.as_deref().unwrap_or(Path::new(&arguments.old)), name, &old, &new)?,
        (_, Format::Text) => {
            let lines = changes.lines(old.dialect).into_iter().map(|line| line.replace(char::is_control, " ") + "\n");
            terminal::write_text(output, &lines.collect::<String>())?;
        }
        (_, Format::Json) => {
            let likely_renames: Vec<_> = open.iter().map(Rename::to_string).collect();
            let report = json!({"changes": changes.entries(old.dialect), "likely_renames": likely_renames});
            terminal::write_text(output, &format!("{report:#}\n"))?;
        }
        (_, Format::Sql) => terminal::write_text(output, &plan_aloud(&old, &new).script())?,
        (_, Format::Svg) => terminal::write_text(output, &preview(&old, &new)?.svg())?,
        (_, Format::Png) => write_png(output, &preview(&old, &new)?)?,
        (_, Format::Laranex) => {
            terminal::write_text(output, &warn_of_size(crowfoot_laranex::export_comparison(&old, &new)))?
        }
    }
    Ok(if arguments.exit_code && !changes.is_empty() { ExitCode::from(1) } else { ExitCode::SUCCESS })
}

/// A migration would lose data or keep it depending on the answer, so none is written without one.
fn ask_about(likely_renames: &[Rename], needs_answer: bool) -> Result<()> {
    if likely_renames.is_empty() {
        return Ok(());
    }
    let flags = likely_renames.iter().map(|rename| format!("\n  --rename {}", shell_words::quote(&rename.to_string())));
    let question = format!(
        "these drops and additions look like renames. Confirm each that is one, which keeps its data:{}\n\
         Add --no-rename to take the others as a drop and an addition.",
        flags.collect::<String>()
    );
    if needs_answer {
        bail!(question);
    }
    terminal::warn(format_args!("note: {question}"));
    Ok(())
}

fn plan_aloud(old: &Schema, new: &Schema) -> Plan {
    let plan = plan(old, new);
    let losses = plan.statements.iter().flat_map(|statement| &statement.losses).map(|loss| &loss.message);
    plan.warnings.iter().chain(losses).for_each(|warning| terminal::warn(format_args!("warning: {warning}")));
    plan
}

fn save(path: &Path, name: &str, old: &Schema, new: &Schema) -> Result<()> {
    let folder = path.is_dir().then(|| Folder::open(path)).transpose()?.flatten();
    let folder = folder.context("--save-as needs a folder of migrations: give one as OLD, or with --folder")?;
    let (up, down) = (plan_aloud(old, new), plan(new, old));
    if up.statements.is_empty() {
        terminal::warn("there is nothing to migrate, so no file was written");
        return Ok(());
    }
    let migration = NewMigration {
        name,
        up: &up.script(),
        down: Some(&down.script()),
        dialect: old.dialect,
        runs_in_transaction: up.fits_one_transaction() && down.fits_one_transaction(),
    };
    folder.save_next(&migration)?.iter().try_for_each(|file| terminal::print(file.display()))
}

fn preview(old: &Schema, new: &Schema) -> Result<Scene> {
    let preview = terminal::with_progress(|progress| Preview::of_change(old, new, Theme::LIGHT, progress))?;
    if preview.left_out > 0 {
        terminal::warn(format_args!(
            "note: the picture leaves out {} tables; --to text lists every change",
            preview.left_out
        ));
    }
    Ok(preview.scene)
}

/// Passes on a laranex-schema document.
fn warn_of_size(document: String) -> String {
    crowfoot_laranex::size_warning(&document).into_iter().for_each(terminal::warn);
    document
}
