//! `crowfoot diff`, and `crowfoot export --to sql`.

use crowfoot_schema::Dialect;
use crowfoot_tests::{ENGINES, TestDatabase};

use crate::support::{Home, SHOP};

fn home_with_a_rename() -> Home {
    let home = Home::new();
    home.write("old.sql", "CREATE TABLE book (id int PRIMARY KEY, name text);");
    home.write("new.sql", "CREATE TABLE book (id int PRIMARY KEY, title text);");
    home
}

#[test]
fn a_migration_waits_for_the_answer_about_a_rename() {
    let home = home_with_a_rename();
    let question = home.fails(&["diff", "old.sql", "new.sql", "--to", "sql"]);
    assert!(question.contains("--rename 'book.name=title'") && question.contains("--no-rename"), "{question}");
    let renamed = home.ok(&["diff", "old.sql", "new.sql", "--to", "sql", "--rename", "book.name=title"]);
    assert_eq!(renamed, "ALTER TABLE public.book RENAME COLUMN name TO title;\n");
    let (script, warnings) = home.exits(0, &["diff", "old.sql", "new.sql", "--to", "sql", "--no-rename"]);
    assert!(script.contains("DROP COLUMN name") && warnings.contains("the values of book.name are deleted"));
    assert!(home.fails(&["diff", "old.sql", "new.sql", "--rename", "book.nmae=title"]).contains("matches nothing"));
}

#[test]
fn a_change_is_given_in_words_as_json_and_as_a_picture() {
    let home = home_with_a_rename();
    let words = home.exits(1, &["diff", "old.sql", "new.sql", "--exit-code"]).0;
    assert_eq!(words, "- column book.name\n+ column book.title text\n");
    assert_eq!(home.ok(&["diff", "old.sql", "old.sql", "--exit-code"]), "");
    let json: serde_json::Value = home.ok(&["diff", "old.sql", "new.sql", "--to", "json"]).parse().unwrap();
    assert_eq!(
        (&json["changes"][0]["change"], &json["likely_renames"][0]),
        (&"dropped".into(), &"book.name=title".into())
    );
    assert!(home.ok(&["diff", "old.sql", "new.sql", "--to", "svg"]).contains("data-table=\"book\""));
    home.ok(&["diff", "old.sql", "new.sql", "--to", "png", "-o", "change.png"]);
    assert!(std::fs::read(home.path().join("change.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_migration_is_saved_as_the_next_of_its_folder() {
    let home = home_with_a_rename();
    home.write("db/0001_start.up.sql", "CREATE TABLE book (id int PRIMARY KEY, name text);");
    home.write("db/0001_start.down.sql", "DROP TABLE book;");
    home.ok(&["diff", "db", "new.sql", "--rename", "name=title", "--save-as", "Retitle books"]);
    let down = std::fs::read_to_string(home.path().join("db/0002_retitle_books.down.sql")).unwrap();
    assert_eq!(down, "ALTER TABLE public.book RENAME COLUMN title TO name;\n");
    home.ok(&["diff", "db", "new.sql", "--exit-code"]);
}

#[test]
fn an_export_that_was_run_does_not_differ_from_its_database() {
    let home = Home::new();
    for engine in ENGINES {
        let (script, losses) = home.exits(0, &["export", SHOP, "--to", "sql", "--as", engine.keyword()]);
        assert_eq!(losses.contains("lost: "), engine != Dialect::Postgres);
        let database = TestDatabase::with(engine, &script);
        home.write("shop.sql", script);
        home.ok(&["diff", "shop.sql", &database.url(), "--exit-code"]);
    }
}
