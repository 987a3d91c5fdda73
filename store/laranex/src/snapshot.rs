//! A document that was read once and found valid.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};

use crate::json::{self, Json, Style};
use crate::query::{SearchIndex, TableIndex};
use crate::{Error, FORMAT, MAX_SNAPSHOT_BYTES, fields, rules};

pub struct Snapshot {
    /// In the form that answers have: known keys only, in their fixed order.
    pub(crate) root: Json,
    pub(crate) revision: String,
    pub(crate) tables: OnceLock<TableIndex>,
    pub(crate) search: OnceLock<SearchIndex>,
}

impl Snapshot {
    /// Reads a file of at most [`MAX_SNAPSHOT_BYTES`].
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_SNAPSHOT_BYTES) as usize);
        if file.take(MAX_SNAPSHOT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_SNAPSHOT_BYTES {
            return Err(Error::TooLarge);
        }
        Self::parse(&bytes)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
        let mut root = json::parse(&text.ok_or(Error::Encoding(encoding.name()))?)?;
        if root["format"] != FORMAT {
            return Err(Error::Format(root["format"].excerpt()));
        }
        if !root["version"].text().strip_prefix("2.").is_some_and(is_minor_version) {
            return Err(Error::Version(root["version"].excerpt()));
        }
        let revision = root.digest(Style::Canonical);
        fields::DOCUMENT.conform(&mut root)?;
        rules::check(&root)?;
        Ok(Self { root, revision, tables: OnceLock::new(), search: OnceLock::new() })
    }
}

fn is_minor_version(text: &str) -> bool {
    text == "0" || !text.is_empty() && !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether JSON text says that it is such a document. It may still be invalid, or cut short.
pub fn is_document(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), &format!("\"{FORMAT}\"")).any(|start| {
        let before_colon = text[..start].trim_end().strip_suffix(':');
        before_colon.is_some_and(|before| before.trim_end().ends_with("\"format\""))
    })
}
