//! Running a command that prints a password.

use std::process::Stdio;
use std::time::Duration;

use crowfoot_schema::Progress;
use tokio::process::Command;

use crate::driver::within;
use crate::{Error, Failure};

/// Long enough for a password manager to ask for a fingerprint.
const TIMEOUT: Duration = Duration::from_secs(60);

/// The first line that the command prints. No shell is involved, and nothing printed is ever shown.
pub(crate) fn run(command: &str, progress: &Progress) -> Result<String, Error> {
    let fail = Error::PasswordCommand;
    let words = shell_words::split(command).map_err(|_| fail("has an unclosed quote".to_owned()))?;
    let (program, arguments) = words.split_first().ok_or_else(|| fail("is empty".to_owned()))?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
    let output = match within(TIMEOUT, progress, async { command.output().await }) {
        Ok(output) => output.map_err(|error| fail(format!("{program:?} cannot start: {error}")))?,
        Err(Failure::Cancelled) => return Err(Error::Cancelled),
        Err(failure) => return Err(fail(format!("{program:?} gave {failure}"))),
    };
    if !output.status.success() {
        return Err(fail(format!("{program:?} failed ({})", output.status)));
    }
    let first_line = str::from_utf8(&output.stdout).ok().and_then(|text| text.lines().next());
    first_line.map(str::to_owned).ok_or_else(|| fail(format!("{program:?} printed no password")))
}
