//! Impact and Migrate, on real databases.

use crowfoot_schema::{Dialect, Progress};
use crowfoot_tests::{ENGINES, TestDatabase};
use crowfoot_workspace::Import;
use egui::Key;

use super::Person;
use crate::Action;

const FARM: &str = "
    CREATE TABLE hens (id integer PRIMARY KEY, name varchar(20), eggs integer);
    INSERT INTO hens VALUES (1, 'Henrietta', 3), (2, NULL, 4), (3, NULL, 5);";

fn connected(dialect: Dialect) -> (Person, TestDatabase) {
    let (mut person, database) = (Person::new(), TestDatabase::with(dialect, FARM));
    let loaded = crowfoot_source::read(&database.url(), &Default::default(), &Progress::default()).unwrap();
    person.app().import(Import::from(loaded));
    person.wait();
    (person, database)
}

fn database_name(person: &mut Person) -> String {
    crowfoot_db::Target::from_origin(&person.diagram().properties.origin.unwrap()).unwrap().database().to_owned()
}

#[test]
fn a_rename_is_migrated_with_its_rows_and_becomes_a_step_that_undo_stops_at() {
    for dialect in ENGINES {
        let (mut person, database) = connected(dialect);
        person.runs("ALTER TABLE hens RENAME COLUMN eggs TO laid");
        person.press(Key::F7);
        assert!(person.sees("no change from outside"));
        person.clicks("Migrate…");
        person.press(Key::Enter);
        assert!(database.try_run("SELECT laid FROM hens").is_err(), "only a click migrates");
        person.clicks("Run the migration");
        assert!(person.sees("Applied statement"));
        assert_eq!(database.value("SELECT sum(laid) FROM hens"), "12");
        person.clicks("Done");
        assert!(person.sees("No pending changes") && !person.app().can(Action::Undo));
        person.press(Key::F6);
        assert!(person.sees("Applied statement"));
    }
}

#[test]
fn losing_data_or_touching_production_takes_the_databases_name() {
    let (mut person, database) = connected(Dialect::Postgres);
    let name = database_name(&mut person);
    person.runs("ALTER TABLE hens DROP eggs");
    person.press(Key::F7);
    person.clicks("Migrate…");
    person.types("another");
    person.clicks("Run the migration");
    assert_eq!(database.value("SELECT sum(eggs) FROM hens"), "12");
    person.fills("Database name", &name);
    person.clicks("Run the migration");
    person.clicks("Done");
    assert!(database.try_run("SELECT eggs FROM hens").is_err());

    person.press(Key::F4);
    person.clicks("This is production");
    person.runs("ALTER TABLE hens ADD breed text");
    person.press(Key::F7);
    person.clicks("Migrate…");
    assert!(person.sees("marked as production. Type the database's name"));
}

#[test]
fn counting_rows_foretells_a_failure_that_is_then_reported_exactly() {
    let (mut person, database) = connected(Dialect::Postgres);
    person.runs("CREATE TABLE coops (id integer); ALTER TABLE hens ALTER name SET NOT NULL");
    person.press(Key::F7);
    assert!(person.sees("Can fail"));
    person.clicks("Count rows");
    assert!(person.sees("2 rows counted"));
    let before = database.dump();
    person.clicks("Migrate…");
    person.clicks("Run the migration");
    assert!(
        person.sees("The migration failed") && person.sees("contains null values") && person.sees("applied nothing")
    );
    assert_eq!(database.dump(), before);
    person.clicks("Done");
    assert!(person.sees("2 changes"));
}

#[test]
fn a_count_with_an_expression_is_shown_before_it_runs() {
    let (mut person, _database) = connected(Dialect::Postgres);
    person.is_sent("wren", "ALTER TABLE hens ADD CHECK (eggs > 3)");
    person.press(Key::F7);
    person.clicks("Count rows");
    assert!(person.sees("SELECT count(*)") && !person.sees("1 row counted"));
    person.clicks("Run the counts");
    assert!(person.sees("1 row counted"));
}

#[test]
fn drift_is_shown_and_refused_until_a_refresh() {
    let (mut person, database) = connected(Dialect::Postgres);
    person.runs("ALTER TABLE hens ADD breed text");
    database.run("ALTER TABLE hens ADD age integer");
    person.press(Key::F7);
    person.clicks("Migrate…");
    assert!(person.sees("column hens.age") && person.app().dialogs.is_empty());
    person.clicks("Refresh the diagram");

    person.clicks("Migrate…");
    database.run("CREATE TABLE foxes (id integer)");
    person.clicks("Run the migration");
    assert!(person.sees("Nothing was run") && database.try_run("SELECT breed FROM hens").is_err());
    person.clicks("Refresh the diagram");
    person.clicks("Migrate…");
    person.clicks("Run the migration");
    database.run("SELECT breed, age FROM hens, foxes");
}

#[test]
fn the_window_stays_open_while_a_migration_runs() {
    let mut person = Person::new();
    let (running, stopped) = std::sync::mpsc::channel::<()>();
    person.app().spawn("Migrating", move |_| stopped.recv(), |_, _| {});
    person.app().quit();
    assert!(!person.app().wants_to_quit);
    drop(running);
    person.wait();
    person.app().quit();
    assert!(person.app().wants_to_quit);
}
