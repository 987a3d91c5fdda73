//! `NAME.crowfoot.json`, the file that a team commits.
//!
//! Equal diagrams give equal bytes. The schema comes first, ordered by name, with one line for each
//! column, constraint and index; geometry follows apart from it, one line for each card and line.

mod origin;
mod print;
#[cfg(test)]
mod tests;

use std::path::Path;

use crowfoot_schema::{Diagram, FaultKind, Part, Point, Sheet, faults};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

pub const SUFFIX: &str = ".crowfoot.json";
const VERSION: u32 = 1;
const VERSION_KEY: &str = "crowfoot_diagram";
/// Far beyond any arrangement, and small enough that sums of coordinates cannot overflow.
pub const MAX_COORDINATE: u32 = 100_000_000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    #[error("line {0} is a merge conflict marker; settle the conflict first (`crowfoot merge` can do it for Git)")]
    ConflictMarkers(usize),
    #[error("it comes from a newer Crowfoot (diagram format {0}; this one reads up to {VERSION}); upgrade to open it")]
    Newer(u32),
    #[error("it is not a Crowfoot diagram: it has no \"{VERSION_KEY}\" version")]
    NotADiagram,
    #[error("it is damaged: {0}")]
    Damaged(String),
}

#[derive(Serialize)]
struct Written<'a> {
    crowfoot_diagram: u32,
    #[serde(flatten)]
    diagram: &'a Diagram,
}

#[derive(Deserialize)]
struct Versioned {
    crowfoot_diagram: Option<u32>,
}

/// The file's name for a diagram, with whatever a path cannot hold replaced.
pub fn file_name(diagram: &str) -> String {
    let is_awkward = |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
    format!("{}{SUFFIX}", diagram.trim_start_matches('.').replace(is_awkward, "_"))
}

/// Judges by the file's first bytes.
pub fn is_diagram_file(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(&start[..start.len().min(256)]);
    let members = text.trim_start_matches('\u{feff}').trim_start().strip_prefix('{');
    members.is_some_and(|members| members.trim_start().starts_with(&format!("\"{VERSION_KEY}\"")))
}

/// An absolute path to the diagram's source is written relative to `folder`, where the file will be.
pub fn write(diagram: &Diagram, folder: &Path) -> String {
    let mut diagram = diagram.clone();
    diagram.properties.origin.iter_mut().for_each(|origin| origin::make_relative(origin, folder));
    let written = Written { crowfoot_diagram: VERSION, diagram: &diagram };
    print::spread(&serde_json::to_string(&written).expect("a diagram's maps have text for keys"))
}

/// With the file's `folder`, a relative path to the diagram's source becomes absolute.
pub fn read(bytes: &[u8], folder: Option<&Path>) -> Result<Diagram, FileError> {
    let damaged = |cause: &dyn ToString| FileError::Damaged(cause.to_string());
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let line_of = |found: fn(&str) -> bool| text.lines().position(found).map(|index| index + 1);
    if is_malformed {
        let line = line_of(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(1);
        return Err(damaged(&format_args!("line {line} is not UTF-8")));
    }
    let versioned = serde_json::from_str(&text).map_err(|cause| match line_of(|line| line.starts_with("<<<<<<<")) {
        Some(line) => FileError::ConflictMarkers(line),
        None if serde_json::from_str::<IgnoredAny>(&text).is_ok() => FileError::NotADiagram,
        None => damaged(&cause),
    });
    match versioned? {
        Versioned { crowfoot_diagram: Some(VERSION) } => {}
        Versioned { crowfoot_diagram: Some(version) } if version > VERSION => return Err(FileError::Newer(version)),
        _ => return Err(FileError::NotADiagram),
    }
    let mut diagram: Diagram = serde_json::from_str(&text).map_err(|cause| damaged(&cause))?;
    check(&diagram).map_err(FileError::Damaged)?;
    if let (Some(origin), Some(folder)) = (&mut diagram.properties.origin, folder) {
        origin::make_absolute(origin, folder);
    }
    Ok(diagram)
}

/// Catches what a merge by lines, or an edit by hand, can do to a file that still parses.
fn check(diagram: &Diagram) -> Result<(), String> {
    let breaks_tables = |kind, holder| {
        matches!(
            (kind, holder),
            (FaultKind::Dangling, Part::Table(_) | Part::Constraint(..) | Part::Index(..))
                | (FaultKind::Duplicate, Part::Table(_) | Part::Column(..))
        )
    };
    let mut faults = faults(&diagram.schema).into_iter();
    if let Some(fault) = faults.find(|fault| fault.holder == fault.other || breaks_tables(fault.kind, fault.holder)) {
        return Err(fault.to_string());
    }
    let sheets = diagram.contexts.values().map(|view| &view.sheet).chain([&diagram.sheet]);
    match sheets.flat_map(points).find(|point| point.x.unsigned_abs().max(point.y.unsigned_abs()) > MAX_COORDINATE) {
        Some(Point { x, y }) => Err(format!("the point [{x}, {y}] is more than {MAX_COORDINATE} from the origin")),
        None => Ok(()),
    }
}

fn points(sheet: &Sheet) -> impl Iterator<Item = Point> {
    let corners = sheet.routes.values().flat_map(|route| route.points.iter().chain(&route.pinned).copied());
    let notes = sheet.notes.values().flat_map(|note| [note.at, note.size]);
    sheet.placements.values().map(|placement| placement.at).chain(corners).chain(notes)
}
