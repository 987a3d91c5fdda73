//! The `crowfoot` binary. It wires the other crates to a terminal, and holds no schema logic.

mod commands;
mod credentials;
mod pictures;
mod source;
mod store;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match commands::Crowfoot::parse().run() {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::warn(format_args!("crowfoot: {error:#}"));
            ExitCode::from(2)
        }
    }
}

/// A reader such as `head` that has seen enough is no error.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<terminal::StdoutError>().is_some_and(|error| error.0.kind() == ErrorKind::BrokenPipe)
}
