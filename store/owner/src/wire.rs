//! A connection carries one call: two lines of JSON in each direction, a heading and a body.

use std::io::{self, BufRead, BufWriter, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The service by which a window, or a newer Crowfoot, asks a headless owner to exit.
pub const LEAVE: &str = "leave";
const MAX_LINE_BYTES: u64 = 1 << 30;

#[derive(Default, Serialize, Deserialize)]
pub struct Heading {
    pub version: String,
    pub service: String,
    pub key: String,
    pub identity: String,
}

#[derive(Serialize, Deserialize)]
pub enum Status {
    Done,
    Failed(String),
    /// The owner is leaving. The next one should get the call.
    Retry,
}

pub fn send(stream: impl Write, heading: &impl Serialize, body: &[u8]) -> io::Result<()> {
    let mut stream = BufWriter::new(stream);
    [&serde_json::to_vec(heading)?[..], b"\n", body, b"\n"].into_iter().try_for_each(|part| stream.write_all(part))?;
    stream.flush()
}

/// Whenever the stream's read time-out passes, `keep_waiting` is asked.
pub fn receive<Head: DeserializeOwned>(
    stream: &mut impl BufRead,
    keep_waiting: impl Fn() -> bool,
) -> io::Result<(Head, Vec<u8>)> {
    let mut next_line = || {
        let (mut line, mut limited) = (Vec::new(), stream.by_ref().take(MAX_LINE_BYTES));
        while let Err(error) = limited.read_until(b'\n', &mut line) {
            if !matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) || !keep_waiting() {
                return Err(error);
            }
        }
        line.pop_if(|last| *last == b'\n').ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(line)
    };
    Ok((serde_json::from_slice(&next_line()?)?, next_line()?))
}
