//! What the tools write inside a script: marks for up and down, revisions and placeholders.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::find::{flyway_name, read};
use super::{Migration, Tool};

/// What a migration file runs on the way up, as UTF-8. Every line keeps its number.
pub fn up_part(file: &Path, bytes: &[u8]) -> Vec<u8> {
    let up = without_down(&as_utf8(bytes));
    match file.parent().filter(|_| flyway_name(file).is_some()) {
        Some(folder) => Placeholders::near(folder).fill(&up),
        None => up,
    }
}

/// A migration file's up part, and whether its marks say that it runs in one transaction.
pub fn read_up(file: &Path) -> Result<(String, bool), crate::Error> {
    let mut bytes = Vec::new();
    if file == Path::new("-") {
        let mut input = std::io::Read::take(std::io::stdin(), crate::MAX_DOCUMENT_BYTES);
        std::io::Read::read_to_end(&mut input, &mut bytes).map_err(|cause| crate::Error::at("-", cause))?;
    } else {
        bytes = read(file)?;
    }
    let up = String::from_utf8_lossy(&up_part(file, &bytes)).into_owned();
    let opts_out =
        ["no transaction", "notransaction", "transaction:false"].iter().any(|it| up.to_lowercase().contains(it));
    Ok((up, has_down_part(&bytes) && !opts_out))
}

/// Undecodable bytes stay, since they are an error only where they are part of the schema.
pub(super) fn as_utf8(bytes: &[u8]) -> Vec<u8> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => bytes[mark..].to_vec(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes(),
        None => bytes.to_vec(),
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.chunk_by(|&byte, &next| byte != b'\n' && (byte != b'\r' || next == b'\n'))
}

/// The tool whose mark a line is, and whether what follows goes up.
fn mark(line: &[u8]) -> Option<(Tool, bool)> {
    let comment = String::from_utf8_lossy(line.trim_ascii().strip_prefix(b"--")?).to_lowercase();
    let (tool, direction) = match comment.split_whitespace().collect::<Vec<_>>()[..] {
        ["+goose" | "+migrate", direction, ..] => (Tool::Goose, direction),
        ["running", "upgrade", ..] if comment.contains("->") => (Tool::Alembic, "up"),
        [word, ..] => (Tool::Dbmate, word.strip_prefix("migrate:")?),
        [] => return None,
    };
    matches!(direction, "up" | "down").then_some((tool, direction == "up"))
}

pub(super) fn marked_by(bytes: &[u8]) -> Option<Tool> {
    lines(bytes).find_map(mark).map(|(tool, _)| tool)
}

/// Whether a script that starts like this goes both up and down.
pub(crate) fn has_down_part(start: &[u8]) -> bool {
    matches!(marked_by(&as_utf8(start)), Some(Tool::Goose | Tool::Dbmate))
}

pub(super) fn without_down(bytes: &[u8]) -> Vec<u8> {
    let (mut up, mut goes_up) = (Vec::with_capacity(bytes.len()), true);
    for line in lines(bytes) {
        goes_up = mark(line).map_or(goes_up, |(_, is_up)| is_up);
        up.extend_from_slice(if goes_up { line } else { b"\n" });
    }
    up
}

/// The revisions in Alembic's offline SQL, each with those that it follows.
pub(super) fn revisions(file: &Path, bytes: &[u8]) -> Vec<(Vec<String>, Migration)> {
    let mut revisions: Vec<(Vec<String>, Migration)> = Vec::new();
    let mut preamble = Vec::new();
    for (index, line) in lines(bytes).enumerate() {
        if mark(line) == Some((Tool::Alembic, true))
            && let Some((parents, name)) = String::from_utf8_lossy(line).split_once("->")
        {
            let parents = parents.split([' ', ',']).map(String::from).collect();
            let lines_before = if revisions.is_empty() { 0 } else { index };
            let up = std::mem::take(&mut preamble);
            revisions.push((parents, Migration { name: name.trim().into(), file: file.into(), up, lines_before }));
        }
        revisions.last_mut().map_or(&mut preamble, |(_, revision)| &mut revision.up).extend_from_slice(line);
    }
    revisions
}

/// The `key = value` lines of a properties or TOML file, each key with its section in front.
pub(super) fn settings(bytes: &[u8]) -> HashMap<String, String> {
    let (mut settings, mut section) = (HashMap::new(), String::new());
    for line in String::from_utf8_lossy(bytes).lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        if let Some((key, value)) = line.split_once('=') {
            settings.insert(format!("{section}{}", key.trim()), value.trim().trim_matches('"').to_owned());
        } else if line.starts_with('[') {
            section = format!("{}.", line.trim_matches(['[', ']']));
        }
    }
    settings
}

/// Flyway's `${name}`.
pub(super) struct Placeholders {
    settings: HashMap<String, String>,
    unknown: BTreeSet<String>,
}

impl Placeholders {
    /// With the values that Flyway's configuration gives, in the folder or the one above.
    pub fn near(folder: &Path) -> Self {
        let files = ["../flyway.conf", "../flyway.toml", "flyway.conf", "flyway.toml"].map(|name| folder.join(name));
        let settings = files.iter().filter_map(|file| read(file).ok()).flat_map(|bytes| settings(&bytes)).collect();
        Self { settings, unknown: BTreeSet::new() }
    }

    /// One without a value gets a stand-in that keeps the statement readable.
    pub fn fill(&mut self, bytes: &[u8]) -> Vec<u8> {
        static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i-u)(default\s+|["`\['])?\$\{([\w:.-]+)\}(["`\]]?\.)?"#).expect("the pattern is valid")
        });
        let filled = PLACEHOLDER.replace_all(bytes, |found: &Captures| {
            let [before, name, dot] =
                [1, 2, 3].map(|group| String::from_utf8_lossy(found.get(group).map_or(&[], |part| part.as_bytes())));
            if let Some(value) = self.settings.get(&format!("flyway.placeholders.{name}")) {
                return format!("{before}{value}{dot}");
            }
            self.unknown.insert(name.to_string());
            match before.as_bytes() {
                [b'\''] => format!("'${{{name}}}{dot}"),
                // A schema's name: the default schema stands in.
                [] | [_] if !dot.is_empty() => String::new(),
                _ if !dot.is_empty() => before.into_owned(),
                [_, _, ..] => format!("{before}'${{{name}}}'"),
                _ => format!("{before}_{}_", name.replace([':', '.', '-'], "_")),
            }
        });
        filled.into_owned()
    }

    pub fn notice(self) -> Option<String> {
        let names = Vec::from_iter(self.unknown).join(", ");
        (!names.is_empty())
            .then(|| format!("these placeholders have no value in flyway.conf, and got stand-ins: {names}"))
    }
}
