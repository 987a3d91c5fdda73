//! Live databases and their passwords, from the command line.

use std::fs;

use crowfoot_schema::Dialect;
use crowfoot_tests::TestDatabase;

use crate::support::Home;

const PASSWORD: &str = "hayloft";

/// A database with one table, which `user` may read.
fn farm(user: &str) -> TestDatabase {
    let sql = format!(
        "CREATE TABLE barn (id int); CREATE USER {user} PASSWORD '{PASSWORD}'; GRANT pg_read_all_data TO {user};"
    );
    TestDatabase::with(Dialect::Postgres, &sql)
}

#[test]
fn a_password_in_a_url_is_written_nowhere() {
    let (home, database) = (Home::new(), farm("importer"));
    let url = database.url_as(&format!("importer:{PASSWORD}"));
    let (_, notices) = home.exits(0, &["import", &url, "--name", "farm"]);
    assert!(notices.contains("the password is not saved"), "{notices}");
    home.ok(&["save", "farm", "-o", "farm.crowfoot.json"]);
    assert!(!home.holds(PASSWORD));
    assert!(home.fails(&["refresh", "farm"]).contains("needs a password"));
    for wrong in [format!("{url}_missing"), url.replace("postgres", "oracle"), url.replace("importer", "nobody")] {
        assert!(!home.fails(&["export", &wrong, "--to", "catalog"]).contains(PASSWORD));
    }
}

#[test]
fn a_teammates_password_command_does_not_run_unasked() {
    let (home, teammate, database) = (Home::new(), Home::new(), farm("commander"));
    let script = home.write("password.sh", format!("touch ran; echo {PASSWORD}"));
    let command = format!("sh '{}'", script.display());
    home.ok(&["import", &database.url_as("commander"), "--name", "farm", "--password-command", &command]);
    database.run("CREATE TABLE hen (id int);");
    home.ok(&["refresh", "farm"]);
    assert!(home.ok(&["export", "farm", "--to", "catalog"]).contains("hen"));

    teammate.write("farm.crowfoot.json", home.ok(&["export", "farm", "--to", "diagram"]));
    teammate.ok(&["import", "farm.crowfoot.json"]);
    assert!(teammate.fails(&["refresh", "farm"]).contains("needs your approval"));
    assert!(!teammate.path().join("ran").exists());
}

#[test]
fn a_sqlite_file_is_known_by_its_contents() {
    let (home, database) = (Home::new(), TestDatabase::with(Dialect::Sqlite, "CREATE TABLE barn (id int);"));
    home.write("farm.data", fs::read(database.url().trim_start_matches("sqlite:")).unwrap());
    assert!(home.ok(&["export", "farm.data", "--to", "catalog"]).contains("barn"));
    assert!(home.fails(&["export", "sqlite:other.db", "--to", "catalog"]).contains("other.db"));
    assert!(!home.path().join("other.db").exists());
}
