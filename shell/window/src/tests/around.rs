//! Tabs, the manager, files, databases and the frame itself.

use crowfoot_workspace::edit::{Command, apply};
use crowfoot_workspace::{Author, EditOptions};

use super::*;
use crate::Action;

fn tabs(person: &mut Person) -> Vec<String> {
    person.app().tabs.iter().map(|tab| tab.state.name().to_owned()).collect()
}

#[test]
fn tabs_return_after_a_restart_with_their_edits_and_cameras() {
    let mut person = Person::with(LIBRARY);
    person.import("second", "CREATE TABLE a (x int)");
    person.clicks("library");
    person.selects(&["loans"]);
    person.press(Key::Delete);
    person.press(Key::Minus);
    let camera = person.view().camera;
    person.restart();
    assert_eq!(tabs(&mut person), ["library", "second"]);
    assert_eq!((person.shown_tables().as_str(), person.view().camera), ("authors books readers", camera));
    person.chord(COMMAND, Key::Z);
    assert_eq!(person.shown_tables(), "authors books loans readers");
}

#[test]
fn the_manager_finds_renames_duplicates_and_deletes() {
    let mut person = Person::with(LIBRARY);
    person.import("second", "CREATE TABLE a (x int)");
    person.chord(COMMAND, Key::P);
    person.types("sec");
    person.clicks("Duplicate diagram");
    person.clicks("Rename diagram");
    person.types("secondary\n");
    person.fills("Search diagrams", "libr");
    person.clicks("Delete diagram");
    assert_eq!(tabs(&mut person), ["library", "secondary"]);
    person.clicks("Delete");
    person.fills("Search diagrams", "copy\n");
    assert_eq!(tabs(&mut person), ["secondary", "second copy"]);
}

#[test]
fn a_file_is_opened_with_its_skipped_statements_listed_and_is_refreshed() {
    let mut person = Person::new();
    let path = person.home.path().join("farm.sql");
    std::fs::write(&path, "CREATE TABLE hens (id serial);\nCREATE TABLE broken (;").unwrap();
    person.chord(COMMAND, Key::O);
    person.types(&format!("{}\n", path.display()));
    person.clicks("1 statement skipped");
    assert!(person.sees("Copy the list"));
    person.press(Key::Escape);
    std::fs::write(&path, "CREATE TABLE hens (id serial);\nCREATE TABLE eggs (id serial);").unwrap();
    person.press(Key::F5);
    assert_eq!(person.shown_tables(), "eggs hens");
    assert!(!person.sees("skipped"));
}

#[test]
fn a_selection_is_exported_in_every_format_and_no_file_is_replaced_unasked() {
    let mut person = Person::with(LIBRARY);
    person.pins_inspector();
    person.selects(&["authors", "books"]);
    for (number, (_, format, _)) in crate::dialogs::FORMATS.into_iter().enumerate() {
        let path = person.home.path().join(format!("out{number}"));
        person.chord(COMMAND, Key::E);
        person.clicks("Format");
        person.clicks(format);
        person.fills("File", &format!("{}\n", path.display()));
        let text = String::from_utf8_lossy(&std::fs::read(path).expect(format)).into_owned();
        assert!(text.contains(if format.contains("PNG") { "PNG" } else { "books" }), "{format}");
        assert_eq!(text.contains("loans"), format.contains("history"), "{format}");
    }
    let taken = person.home.path().join("out1");
    person.chord(COMMAND, Key::E);
    person.fills("File", &format!("{}\n", taken.display()));
    assert!(std::fs::read(&taken).unwrap().starts_with(b"\x89PNG"));
    person.clicks("Replace");
    assert!(std::fs::read_to_string(&taken).unwrap().contains("CREATE TABLE"));
}

#[test]
fn a_database_is_tested_and_read_with_its_password_in_no_file() {
    let database = crowfoot_tests::TestDatabase::with(
        crowfoot_schema::Dialect::Postgres,
        "CREATE TABLE hens (id int); CREATE ROLE keeper LOGIN PASSWORD 'a/s3cret'; GRANT ALL ON hens TO keeper;",
    );
    let mut person = Person::new();
    person.chord(COMMAND | Modifiers::SHIFT, Key::O);
    person.types(&database.url_as("keeper"));
    person.fills("Password", "wrong");
    person.clicks("Test");
    assert!(person.sees("refused the password"));
    person.fills("Password", "a/s3cret");
    person.clicks("Test");
    assert!(person.sees("Connected to PostgreSQL"));
    person.clicks("Connect");
    database.run("CREATE TABLE eggs (id int); GRANT ALL ON eggs TO keeper;");
    person.press(Key::F5);
    assert_eq!(person.shown_tables(), "eggs hens");
    let mut journal = Vec::new();
    let id = person.app().tab().unwrap().id();
    person.app().workspace.export_journal(id, &mut journal).unwrap();
    assert!(!String::from_utf8_lossy(&journal).contains("s3cret"));
}

#[test]
fn a_password_command_from_a_diagram_runs_only_once_it_is_allowed() {
    let dialect = crowfoot_schema::Dialect::Postgres;
    let database = crowfoot_tests::TestDatabase::with(
        dialect,
        "CREATE ROLE guest LOGIN PASSWORD 'open'; CREATE TABLE hens (id int); GRANT ALL ON hens TO guest;",
    );
    let mut person = Person::new();
    let (mut diagram, trace) =
        (Diagram::new("farm", crowfoot_schema::Schema::new(dialect)), person.home.path().join("ran"));
    let password_command = Some(format!("sh -c 'touch {}; echo open'", trace.display()));
    let origin = crowfoot_schema::Origin {
        location: database.url_as("guest"),
        is_database: true,
        password_command,
        ..Default::default()
    };
    diagram.properties.origin = Some(origin);
    person.app().import(Import::new(diagram));
    person.wait();
    person.press(Key::F5);
    person.press(Key::Enter);
    assert!(person.sees("echo open") && !trace.exists());
    person.clicks("Allow");
    assert_eq!(person.shown_tables(), "hens");
}

#[test]
fn a_dropped_file_opens() {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &std::path::Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            std::fs::read(&self.0).map_err(|cause| cause.to_string())
        }
    }
    let mut person = Person::new();
    let path = person.home.path().join("farm.dbml");
    std::fs::write(&path, "Table hens {\n  id int\n}").unwrap();
    person.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path)));
    person.wait();
    assert_eq!(person.shown_tables(), "hens");
}

#[test]
fn an_idle_window_asks_for_no_frames_until_someone_else_edits() {
    let mut person = Person::with(LIBRARY);
    person.harness.run_steps(40);
    assert!(!person.harness.ctx.has_requested_repaint());
    let (id, workspace) = (person.app().tab().unwrap().id(), person.app().workspace.clone());
    let create = |diagram: &mut Diagram| apply(diagram, Command::Sql { sql: "CREATE TABLE fines (id int)".to_owned() });
    workspace.edit(id, &Author::agent("test", None), &EditOptions::default(), create).unwrap();
    assert!(person.harness.ctx.has_requested_repaint());
    person.harness.step();
    assert!(person.shown_tables().contains("fines"));
}

#[test]
fn every_action_can_be_performed_and_left_on_any_selection() {
    let mut person = Person::new();
    let mut random = fastrand::Rng::with_seed(6);
    let mut actions = Action::ALL.repeat(2);
    random.shuffle(&mut actions);
    for action in actions {
        if person.app().tab().is_none() {
            person.import("library", LIBRARY);
        }
        let picture = person.view().picture();
        let cards = picture.sorted_cards().into_iter().map(|card| Item::Card(card.id));
        let items: Vec<_> = cards.chain(picture.sorted_lines().into_iter().map(|line| Item::Line(line.id))).collect();
        let count = random.usize(..4);
        person.app().view_mut().unwrap().select(random.choose_multiple(items, count));
        person.app().perform(action);
        person.wait();
        person.press(Key::Escape);
        assert!(person.app().dialogs.is_empty(), "{action:?}");
        assert!(person.app().tab().is_none_or(|tab| tab.editor.is_none() && crowfoot_schema::faults(&tab.state.diagram.schema).is_empty()));
    }
}
