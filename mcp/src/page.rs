//! Cuts a long answer into pages. Tools know nothing of it.
//!
//! A cursor names the revision that was read, a checksum of the whole answer and a place in it. The
//! owner keeps the last few long answers; one that it has lost is made again from that revision, and
//! the checksum proves it the same.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::wire::{Result, refuse};

/// Of a whole result as JSON, without its picture.
pub const MAX_ANSWER_BYTES: usize = 64 << 10;
/// Leaves room for the last line and the protocol's envelope.
const PAGE_BYTES: usize = MAX_ANSWER_BYTES - 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursor {
    pub revision: u64,
    pub checksum: u64,
    offset: usize,
}

impl Cursor {
    pub fn start(revision: u64, whole: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        whole.hash(&mut hasher);
        Self { revision, checksum: hasher.finish(), offset: 0 }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (revision, rest) = text.split_once('-')?;
        let (checksum, offset) = rest.split_once('-')?;
        let checksum = u64::from_str_radix(checksum, 16).ok()?;
        Some(Self { revision: revision.parse().ok()?, checksum, offset: offset.parse().ok()? })
    }

    pub fn page_of(self, whole: &str) -> Result<String> {
        let Some(rest) = whole.get(self.offset..) else { return refuse(UNKNOWN_CURSOR) };
        let end = page_end(rest);
        if end == rest.len() {
            return Ok(rest.to_owned());
        }
        let (next, left) = (Self { offset: self.offset + end, ..self }, (rest.len() - end).div_ceil(1024));
        Ok(format!("{}\n[{left} KiB more: repeat the call with \"cursor\": \"{next}\"]", &rest[..end]))
    }
}

pub const UNKNOWN_CURSOR: &str = "this is not a cursor that Crowfoot gave; leave it out to start at the first page";

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{:x}-{}", self.revision, self.checksum, self.offset)
    }
}

pub fn fits(text: &str) -> bool {
    page_end(text) == text.len()
}

/// For what has no second page.
pub fn clip(mut text: String) -> String {
    let end = page_end(&text);
    if end < text.len() {
        text.replace_range(end.., "\n[cut off here]");
    }
    text
}

/// Ends before an unindented line if it can, so that a table stays whole; else before any line.
fn page_end(text: &str) -> usize {
    let sizes = text.bytes().scan(0, |size, byte| {
        *size += match byte {
            b'"' | b'\\' | b'\n' | b'\t' | b'\r' => 2,
            ..b' ' => 6,
            _ => 1,
        };
        Some(*size)
    });
    let most = text.floor_char_boundary(sizes.take_while(|&size| size <= PAGE_BYTES).count());
    if most == text.len() {
        return most;
    }
    let starts = text[..most].rmatch_indices('\n').map(|(at, _)| at + 1).take_while(|&start| start > most / 2);
    starts.clone().find(|&start| !text[start..].starts_with(' ')).or(starts.max()).unwrap_or(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_stay_under_the_cap_and_add_up_to_the_whole() {
        let mut random = fastrand::Rng::with_seed(8);
        for pieces in [&["table\n", "  a \"b\"\n"][..], &["é", "\u{1}", "\\"], &["  x\n", "🦀"]] {
            let whole: String = (0..60_000).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (mut cursor, mut joined) = (Some(Cursor::start(7, &whole)), String::new());
            while let Some(current) = cursor {
                let page = current.page_of(&whole).unwrap();
                assert!(serde_json::to_string(&page).unwrap().len() < MAX_ANSWER_BYTES - 512);
                let (body, last_line) = page.rsplit_once("\n[").unwrap_or((&page, ""));
                joined.push_str(body);
                cursor = last_line.rsplit('"').nth(1).and_then(Cursor::parse);
            }
            assert!(joined == whole);
        }
    }
}
