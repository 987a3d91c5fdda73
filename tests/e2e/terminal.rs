//! Manners on the command line.

use crate::support::{Home, SHOP};

#[test]
fn completions_and_man_pages_are_generated() {
    let home = Home::new();
    assert!(home.ok(&["completions", "bash"]).contains("_crowfoot"));
    home.ok(&["manual", "man"]);
    assert!(home.path().join("man/crowfoot.1").is_file());
}

#[test]
fn an_error_names_the_path_and_spells_out_control_characters() {
    let home = Home::new();
    home.write("taken\u{1b}[2J", SHOP);
    let error = home.fails(&["manual", "taken\u{1b}[2J"]);
    assert!(error.contains(r"taken\u{1b}[2J") && !error.contains('\u{1b}'), "{error}");
}
