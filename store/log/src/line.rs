//! A checksummed line of JSON: `{"crc":"89abcdef","record":...}`. The journal, sled's values and the
//! snapshots all use it, so nothing that was garbled is ever believed.

use serde::Serialize;
use serde::de::DeserializeOwned;

const OPENING: &[u8] = br#"{"crc":""#;
const MIDDLE: &[u8] = br#"","record":"#;
const DIGITS: usize = 8;
pub const PREFIX_LENGTH: usize = OPENING.len() + DIGITS + MIDDLE.len();

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("its checksum does not match")]
    Garbled,
    #[error("it cannot be understood ({0})")]
    Foreign(#[from] serde_json::Error),
}

pub fn encode(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = [OPENING, &[0; DIGITS], MIDDLE].concat();
    serde_json::to_writer(&mut line, value)?;
    let checksum = format!("{:08x}", crc32fast::hash(&line[PREFIX_LENGTH..]));
    line[OPENING.len()..][..DIGITS].copy_from_slice(checksum.as_bytes());
    line.extend(b"}\n");
    Ok(line)
}

pub fn decode<T: DeserializeOwned>(line: &[u8]) -> Result<T, Unreadable> {
    let body = line.strip_suffix(b"\n").and_then(|line| line.trim_ascii_end().strip_suffix(b"}")?.get(PREFIX_LENGTH..));
    let body = body.filter(|body| checksum(line) == Some(crc32fast::hash(body)));
    let text = body.and_then(|body| str::from_utf8(body).ok()).ok_or(Unreadable::Garbled)?;
    Ok(serde_json::from_str(text)?)
}

/// The checksum that a line claims. Its first [`PREFIX_LENGTH`] bytes are enough.
pub fn checksum(line: &[u8]) -> Option<u32> {
    let digits = line.get(..PREFIX_LENGTH)?.strip_prefix(OPENING)?.strip_suffix(MIDDLE)?;
    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
