//! `crowfoot bench`.

use std::process::ExitCode;

use anyhow::Result;
use crowfoot_render::{SceneTimes, bench};

use crate::pictures::PictureOptions;
use crate::source::SourceOptions;
use crate::terminal;

/// Time panning, zooming and dragging on the real canvas, offscreen at 1920x1080
#[derive(clap::Args)]
#[command(after_help = "Example:\n  crowfoot bench db/structure.sql")]
pub struct Arguments {
    source: String,
    /// Print the times as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drawing: PictureOptions,
    #[command(flatten)]
    reading: SourceOptions,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let diagram = arguments.reading.load(&arguments.source)?.diagram;
    let report = bench(&mut arguments.drawing.scene(&diagram)?)?;
    if arguments.json {
        terminal::print_json(&report)?;
    } else {
        terminal::print(format_args!("Milliseconds a frame on {}\n", report.adapter))?;
        terminal::print(format_args!("{:14}{:>8}{:>8}{:>8}", "", "median", "p95", "CPU"))?;
        for (name, SceneTimes { median_ms, p95_ms, cpu_ms }) in report.scenes {
            terminal::print(format_args!("{name:14}{median_ms:8.1}{p95_ms:8.1}{cpu_ms:8.2}"))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
