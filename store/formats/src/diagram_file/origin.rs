//! The path to a diagram's source: absolute in the store, and relative to the file in the file.

use std::path::{Component, Path, PathBuf};

use crowfoot_schema::Origin;

const SQLITE: &str = "sqlite:";

/// The location's scheme and path, unless it is a server's URL.
fn local_path(location: &str) -> Option<(&'static str, &Path)> {
    match location.strip_prefix(SQLITE) {
        Some(path) => Some((SQLITE, Path::new(path.strip_prefix("//").unwrap_or(path)))),
        None => (!location.contains("://")).then(|| ("", Path::new(location))),
    }
}

fn absolute(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    folder.canonicalize().or_else(|_| std::path::absolute(&folder)).unwrap_or(folder)
}

pub fn make_relative(origin: &mut Origin, folder: &Path) {
    let Some((scheme, path)) = local_path(&origin.location).filter(|(_, path)| path.is_absolute()) else { return };
    let folder = absolute(folder);
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(path.components().skip(shared)).collect();
    let relative = if relative.as_os_str().is_empty() { Path::new(".") } else { &relative };
    origin.location = format!("{scheme}{}", relative.display());
}

pub fn make_absolute(origin: &mut Origin, folder: &Path) {
    let Some((scheme, path)) = local_path(&origin.location) else { return };
    let mut whole = absolute(folder);
    for component in path.components() {
        match component {
            Component::ParentDir => drop(whole.pop()),
            Component::CurDir => {}
            other => whole.push(other),
        }
    }
    origin.location = format!("{scheme}{}", whole.display());
}
