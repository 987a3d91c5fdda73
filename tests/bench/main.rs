//! The benchmark: every feature, through the command line, MCP and the window, on schemas of growing size.
//! It needs Linux, GNU time, Xvfb and xdotool. `cargo bench -- --help` lists its options.

mod agent;
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../e2e/desktop.rs"]
mod desktop;
mod frames;
mod library;
mod meter;
mod report;
mod subject;
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../e2e/support.rs"]
mod support;
mod terminal;
mod window;

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};

use crate::report::Report;
use crate::subject::Subject;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times Crowfoot, and prints Markdown. CROWFOOT_BINARY names another build to time.
#[derive(Parser)]
struct Arguments {
    /// PostgreSQL schema files to time besides the sample. The last one gets the long history
    files: Vec<PathBuf>,
    /// The sizes of the generated schemas. Growth is to the last, from the last file or else the first size
    #[arg(long, value_delimiter = ',', num_args = 0.., default_value = "1000,10000")]
    tables: Vec<usize>,
    /// How many schemas of each size. Those after the first are only read and imported; the worst counts
    #[arg(long, default_value_t = 3)]
    seeds: u64,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// The length of the long history
    #[arg(long, default_value_t = 100_000)]
    steps: u64,
    /// Also read this PostgreSQL database, in turns with pg_dump
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Commands,
    Exports,
    Library,
    Mcp,
    Canvas,
    Window,
    Frames,
    History,
}

fn title_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let wants = |part| arguments.only.is_empty() || arguments.only.contains(&part);
    let parts: [(_, fn(&mut Subject)); 7] = [
        (Part::Commands, terminal::commands),
        (Part::Exports, terminal::exports),
        (Part::Canvas, terminal::canvas),
        (Part::Library, library::analyses),
        (Part::Mcp, agent::tools),
        (Part::Window, window::sessions),
        (Part::Frames, frames::gestures),
    ];
    let mut report = Report::default();
    let mut run = |title: &str, sql: &str, is_thorough: bool| {
        let mut subject = Subject::import(title, sql, &mut report);
        parts.iter().filter(|(part, _)| is_thorough && wants(*part)).for_each(|(_, time)| time(&mut subject));
    };
    let files: Vec<&Path> =
        [support::SHOP.as_ref()].into_iter().chain(arguments.files.iter().map(AsRef::as_ref)).collect();
    for file in &files {
        run(&title_of(file), &std::fs::read_to_string(file)?, true);
    }
    let titles: Vec<_> = arguments.tables.iter().map(|tables| format!("{tables} tables")).collect();
    for (&tables, title) in arguments.tables.iter().zip(&titles) {
        for seed in 1..=arguments.seeds {
            run(title, &crowfoot_plan::write(&crowfoot_layout::generate_schema(tables, seed)), seed == 1);
        }
    }
    let given = arguments.files.last().map(|file| title_of(file));
    report.print(given.as_ref().or(titles.first()).zip(titles.last()).filter(|(small, large)| small != large));
    if let Some(url) = &arguments.database {
        terminal::live_database(url);
    }
    if wants(Part::History) {
        library::long_history(files[files.len() - 1], arguments.steps)?;
    }
    Ok(())
}
