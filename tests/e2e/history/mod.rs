//! Stored diagrams from the terminal: history, Git, crashes and changes of owner.

mod durability;
mod formats;
mod git;
mod owners;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Home, SHOP};

const BOOKS: &str = "CREATE TABLE book (id int PRIMARY KEY, title text, pages int);";

/// Imports `books.sql`.
fn with_books() -> Home {
    let home = Home::new();
    home.write("books.sql", BOOKS);
    home.ok(&["import", "books.sql"]);
    home
}

/// Changes `books.sql`, and refreshes the diagram from it.
fn alter(home: &Home, statements: &str) -> (String, String) {
    home.write("books.sql", format!("{BOOKS} {statements}"));
    home.exits(0, &["refresh", "books"])
}

fn steps(home: &Home, name: &str) -> Vec<Value> {
    serde_json::from_str(&home.ok(&["history", name, "--json"])).unwrap()
}

fn causes(home: &Home, name: &str) -> Vec<String> {
    steps(home, name).iter().map(|step| step["cause"].as_str().unwrap().to_owned()).collect()
}

fn catalog(home: &Home, source: &str) -> String {
    home.ok(&["export", source, "--to", "catalog"])
}

/// The folder of the only stored diagram.
fn diagram_folder(home: &Home) -> PathBuf {
    std::fs::read_dir(home.data().join("diagrams")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn the_sample_is_stored_listed_exported_and_deleted() {
    let home = Home::new();
    assert_eq!(home.ok(&["import", SHOP, "--name", "my shop"]), "Imported my shop\n");
    assert_eq!(home.ok(&["import", SHOP]), "my shop is up to date\n");
    assert_eq!(catalog(&home, "my shop"), catalog(&home, SHOP));
    let listed: Value = serde_json::from_str(&home.ok(&["list", "--json"])).unwrap();
    assert_eq!((&listed[0]["name"], &listed[0]["steps"]), (&"my shop".into(), &1.into()));
    assert!(home.fails(&["undo", "my shop"]).contains("nothing to undo"));
    assert!(home.fails(&["export", "my shup", "--to", "catalog"]).contains("did you mean my shop?"));
    assert!(home.fails(&["delete", "my shop"]).contains("--yes"));
    home.ok(&["delete", "my shop", "--yes"]);
    assert_eq!(home.ok(&["list"]), "");
}

#[test]
fn reading_a_file_never_touches_the_store() {
    let home = Home::new();
    catalog(&home, SHOP);
    assert!(home.fails(&["export", "missing.sql", "--to", "catalog"]).contains("missing.sql"));
    assert!(!home.data().exists());
}

#[test]
fn steps_are_undone_redone_reverted_named_and_restored() {
    let home = with_books();
    let start = catalog(&home, "books");
    assert_eq!(alter(&home, "ALTER TABLE book ADD isbn text;").0, "Step 2: Refresh: + column book.isbn text\n");
    alter(&home, "ALTER TABLE book ADD isbn text UNIQUE;");
    let end = catalog(&home, "books");
    home.ok(&["undo", "books"]);
    assert_eq!(catalog(&home, "books"), catalog(&home, "books@2"));
    home.ok(&["redo", "books"]);
    home.ok(&["name-step", "books", "5", "unique"]);

    assert!(home.fails(&["revert", "books", "2"]).contains("later steps depend on step 2"));
    home.ok(&["revert", "books", "2", "--with-dependents"]);
    assert_eq!(catalog(&home, "books"), start);
    home.ok(&["restore", "books", "unique"]);
    assert_eq!(catalog(&home, "books"), end);
    assert_eq!(causes(&home, "books"), ["import", "refresh", "refresh", "undo", "redo", "revert", "restore"]);
    assert_eq!(home.ok(&["history", "books", "--of", "book.isbn"]).lines().count(), 3);
    assert_eq!(home.ok(&["history", "books", "--agents"]), "");
}

#[test]
fn a_journal_carries_a_history_to_another_machine() {
    let (home, other) = (with_books(), Home::new());
    alter(&home, "CREATE TABLE shelf (id int);");
    other.write("books.journal", home.ok(&["export", "books", "--to", "journal"]));
    assert_eq!(catalog(&other, "books.journal"), catalog(&home, "books"));
    other.ok(&["import", "books.journal"]);
    assert_eq!(steps(&other, "books"), steps(&home, "books"));
    other.ok(&["undo", "books"]);
    assert_eq!(catalog(&other, "books"), catalog(&home, "books@1"));
}
