//! Diagram files in a real Git repository, with `crowfoot merge` as its merge driver.

use std::fs;
use std::process::{Command, Output};

use super::{Home, alter, catalog, causes, with_books};

const FILE: &str = "books.crowfoot.json";

fn try_git(home: &Home, arguments: &[&str]) -> Output {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments).current_dir(home.path());
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").output().expect("git is not installed")
}

#[track_caller]
fn git(home: &Home, arguments: &[&str]) -> String {
    let output = try_git(home, arguments);
    assert!(output.status.success(), "git {arguments:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Leaves `main` checked out, with one change on it and another on `theirs`.
fn two_branches(ours: &str, theirs: &str) -> Home {
    let home = with_books();
    git(&home, &["init", "-b", "main"]);
    git(&home, &["config", "merge.crowfoot.driver", &format!("'{}' merge %O %A %B", env!("CARGO_BIN_EXE_crowfoot"))]);
    home.write(".gitattributes", "*.crowfoot.json merge=crowfoot\n");
    home.ok(&["save", "books"]);
    git(&home, &["add", FILE, ".gitattributes"]);
    git(&home, &["commit", "-m", "Start"]);
    for (checkout, statements) in [(&["checkout", "-b", "theirs"][..], theirs), (&["checkout", "main"], ours)] {
        git(&home, checkout);
        alter(&home, "");
        alter(&home, statements);
        home.ok(&["save", "books"]);
        git(&home, &["commit", "-am", statements]);
    }
    home
}

#[test]
fn branches_that_edit_different_columns_of_one_table_merge_cleanly() {
    let (ours, theirs) =
        ("ALTER TABLE book ALTER title SET DEFAULT 'x';", "ALTER TABLE book ALTER pages SET DEFAULT 7;");
    let home = two_branches(ours, theirs);
    assert_eq!(git(&home, &["show", "--numstat", "--format="]), format!("1\t1\t{FILE}\n"));
    git(&home, &["merge", "theirs", "-m", "Merge"]);

    home.write("both.sql", format!("{} {ours} {theirs}", super::BOOKS));
    assert_eq!(catalog(&home, "books"), catalog(&home, "both.sql"));
    assert_eq!(causes(&home, "books").last().unwrap(), "file_changed");

    let clone = Home::new();
    clone.write(FILE, fs::read(home.path().join(FILE)).unwrap());
    clone.ok(&["import", FILE]);
    assert_eq!((catalog(&clone, "books"), causes(&clone, "books")), (catalog(&home, "books"), vec!["import".into()]));
}

#[test]
fn branches_that_disagree_stop_the_merge_and_leave_a_valid_file() {
    let home = two_branches("ALTER TABLE book ALTER pages TYPE bigint;", "ALTER TABLE book ALTER pages TYPE real;");
    let merge = try_git(&home, &["merge", "theirs"]);
    let said = String::from_utf8_lossy(&merge.stderr);
    assert!(!merge.status.success() && said.contains("book.pages: yours: type bigint; theirs: type real"), "{said}");
    assert_eq!(catalog(&home, FILE), catalog(&home, "books.sql"));
}

#[test]
fn a_pull_that_clashes_with_unsaved_edits_is_settled_from_the_terminal() {
    let home = two_branches("CREATE TABLE shelf (id int);", "ALTER TABLE book ALTER pages TYPE real;");
    alter(&home, "CREATE TABLE shelf (id int); ALTER TABLE book ALTER pages TYPE bigint;");
    git(&home, &["merge", "theirs", "-m", "Merge"]);
    assert!(home.fails(&["save", "books"]).contains("settle these conflicts first"));
    assert!(home.ok(&["conflicts", "books"]).starts_with("column book.pages"));
    home.ok(&["conflicts", "books", "--keep", "theirs"]);
    home.ok(&["save", "books"]);
    assert_eq!(git(&home, &["diff"]), "");
}

#[test]
fn a_view_of_a_column_that_the_other_branch_renamed_or_dropped_stops_the_merge() {
    let view = "CREATE VIEW thick AS SELECT title FROM book WHERE pages > 500;";
    let change = |home: &Home, from: &str, to: &str| {
        let text = fs::read_to_string(home.path().join(FILE)).unwrap();
        home.write(FILE, text.replace(from, to));
    };
    let dropping = two_branches("ALTER TABLE book DROP pages;", view);
    let renaming = two_branches("CREATE TABLE shelf (id int);", view);
    change(&renaming, "\"pages\"", "\"leaves\"");
    git(&renaming, &["commit", "-am", "Rename"]);
    for (home, words) in [(dropping, "needs column book.pages"), (renaming, "calls column book.leaves by another name")]
    {
        let merge = try_git(&home, &["merge", "theirs"]);
        let said = String::from_utf8_lossy(&merge.stderr);
        assert!(!merge.status.success() && said.contains(&format!("view thick {words}")), "{said}");
    }
}
