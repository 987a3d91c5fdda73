//! What earlier releases wrote keeps opening. Never regenerate a version's files; add a folder.

use std::fs;
use std::path::Path;

use super::{Home, catalog, causes};

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/samples/formats/v1");
const CAUSES: [&str; 8] = ["import", "refresh", "undo", "redo", "file_changed", "refresh", "revert", "restore"];

fn sample(name: &str) -> String {
    format!("{VERSION_1}/{name}")
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

#[test]
fn a_version_1_diagram_file_opens_and_is_saved_as_it_was() {
    let home = Home::new();
    let text = fs::read_to_string(sample("library.crowfoot.json")).unwrap();
    let file = home.write("library.crowfoot.json", &text);
    home.ok(&["import", "library.crowfoot.json"]);
    assert_eq!(catalog(&home, "library"), catalog(&home, &sample("library.sql")));
    home.ok(&["save", "library"]);
    assert_eq!(fs::read_to_string(file).unwrap(), text);
}

#[test]
fn a_version_1_log_opens_and_its_journal_imports() {
    let home = Home::new();
    copy_folder(Path::new(&sample("log")), &home.data().join("diagrams/0000000000000001"));
    assert_eq!(home.ok(&["verify"]), "library: 8 steps intact\n");
    let other = Home::new();
    other.ok(&["import", &sample("log/journal.jsonl")]);
    for home in [home, other] {
        assert_eq!(causes(&home, "library"), CAUSES);
        assert_eq!(catalog(&home, "library"), catalog(&home, &sample("library.sql")));
        home.ok(&["undo", "library"]);
    }
}
