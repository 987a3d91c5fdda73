//! Results on stdout; warnings and progress on stderr.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use crowfoot_schema::Progress;
use indicatif::ProgressBar;

#[derive(Debug)]
pub struct StdoutError(pub io::Error);

impl Display for StdoutError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot write the result: {}", self.0)
    }
}

impl std::error::Error for StdoutError {}

/// Spells out control characters, so that a name in a schema cannot drive the terminal.
fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Prints a line meant for a person.
pub fn print(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", harmless(&text.to_string())).map_err(StdoutError)?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    write_text(None, &(serde_json::to_string_pretty(value)? + "\n"))
}

pub fn warn(text: impl Display) {
    // With stderr closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", harmless(&text.to_string()));
}

/// Writes a text result: exact in a file or a pipe, and harmless on a terminal.
pub fn write_text(file: Option<&Path>, text: &dyn Display) -> Result<()> {
    let shown = (file.is_none() && io::stdout().is_terminal()).then(|| harmless(&text.to_string()));
    write_output(file, |out| write!(out, "{}", shown.as_ref().map_or(text, |shown| shown)))
}

/// Writes a result to stdout, or to a file that is replaced only once the result is whole.
pub fn write_output(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        write(&mut out)?;
        out.flush()
    };
    let Some(path) = file.filter(|path| *path != Path::new("-")) else {
        let mut stdout = Watched { out: io::stdout().lock(), failure: None };
        let written = buffered(&mut stdout);
        return Ok(written.map_err(|error| StdoutError(stdout.failure.unwrap_or(error)))?);
    };
    let written = if path.exists() && !path.is_file() {
        // A device or a pipe must be written to, not replaced.
        std::fs::File::create(path).and_then(|mut out| buffered(&mut out))
    } else {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        AtomicWriteFile::open(target).and_then(|mut out| buffered(&mut out).and_then(|()| out.commit()))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Remembers why writing failed, which an encoder on top of it may hide.
struct Watched<W> {
    out: W,
    failure: Option<io::Error>,
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).map_err(|error| self.failure.insert(error).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Runs long work, showing its stage if stderr is a terminal and the work is not over at once.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    if !io::stderr().is_terminal() {
        return work(&progress);
    }
    let (working, finished) = mpsc::channel::<()>();
    let watched = progress.clone();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let spinner = ProgressBar::new_spinner();
            while finished.recv_timeout(Duration::from_millis(150)) == Err(RecvTimeoutError::Timeout) {
                match watched.stage() {
                    ("", _) => {}
                    (stage, done) if done > 0.0 => spinner.set_message(format!("{stage} {:.0}%", done * 100.0)),
                    (stage, _) => spinner.set_message(stage),
                }
            }
            spinner.finish_and_clear();
        });
        let _ends_the_spinner = working;
        work(&progress)
    })
}
