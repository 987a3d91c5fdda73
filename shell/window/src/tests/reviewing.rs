//! Lint, previews and the MCP panel.

use std::net::TcpListener;

use crowfoot_db::Keychain;
use crowfoot_mcp::{Agents, HttpStatus, Querying, Shown};
use crowfoot_owner::{Client, Home, Role, Services, claim};
use egui::{Key, Modifiers};

use super::{COMMAND, LIBRARY, Person};
use crate::Action;

#[test]
fn a_lint_finding_is_visited_ignored_and_fixed() {
    let mut person = Person::with("CREATE TABLE prices (id bigint PRIMARY KEY, amount double precision)");
    person.press(Key::F2);
    person.clicks_on("prices.amount");
    let prices = person.table("prices");
    assert_eq!(person.view().row, Some((prices.id, prices.columns[1].id)));

    person.clicks("Ignore");
    assert!(person.sees("Nothing to report"));
    assert_eq!(person.diagram().properties.lint_ignores.len(), 1);
    person.clicks("Ignored");
    person.clicks("Stop ignoring");
    person.clicks("Fix");
    person.assert_ddl_has(&["amount numeric(19,4)"]);
    assert!(person.sees("Nothing to report"));
}

#[test]
fn marks_follow_an_edit() {
    let mut person = Person::with("CREATE TABLE prices (id bigint PRIMARY KEY)");
    let clean = person.view().scene.svg().to_string();
    person.runs("ALTER TABLE prices DROP CONSTRAINT prices_pkey");
    let marked = person.view().scene.svg().to_string();
    person.clicks("1 warning");
    person.clicks("Ignore");
    assert!(marked != clean && person.view().scene.svg().to_string().len() < marked.len());
}

#[test]
fn a_preview_is_read_only_and_holds_only_what_changed() {
    let mut person = Person::with(LIBRARY);
    person.press(Key::F8);
    assert!(person.sees("no pending changes"));
    person.runs("ALTER TABLE authors ADD fee real, DROP name");
    person.press(Key::F8);
    assert_eq!(person.shown_tables(), "authors books");
    assert!(person.sees("column authors.fee real") && person.sees("Money as float") && person.sees("Data loss"));
    for action in [Action::Save, Action::History, Action::Undo, Action::NewTable] {
        assert!(!person.app().can(action), "{action:?}");
    }
    person.chord(COMMAND, Key::F);
    person.types("readers");
    assert!(person.sees("0 results"));
    person.press(Key::Escape);

    person.is_sent("wren", "CREATE TABLE shelves (id int)");
    assert_eq!(person.shown_tables(), "authors books shelves");
    person.clicks("Findings");
    assert!(!person.sees("Data loss"));
    person.press(Key::Escape);
    assert_eq!(person.overlay_title(), None);
}

#[test]
fn a_migration_file_opens_as_a_preview_and_changes_nothing() {
    let mut person = Person::with(LIBRARY);
    let (file, before) = (person.home.path().join("0002_trim.sql"), person.diagram());
    std::fs::write(&file, "-- migrate:up\nDROP TABLE loans;\n-- migrate:down\nDROP TABLE authors;\n").unwrap();
    person.asks_for("preview a migration");
    person.types(&format!("{}\n", file.display()));
    assert_eq!(person.overlay_title().unwrap(), "0002_trim.sql");
    assert_eq!(person.shown_tables(), "books loans readers");
    assert!(person.sees("Line 2"));
    person.clicks("Close");

    person.app().open_dropped(file);
    person.wait();
    person.clicks("Preview the migration");
    assert_eq!(person.overlay_title().unwrap(), "0002_trim.sql");
    assert_eq!(person.diagram(), before);
}

#[test]
fn the_pending_plan_is_saved_with_its_down_once_a_likely_rename_is_answered() {
    let mut person = Person::with(LIBRARY);
    let folder = person.home.path().join("migrations");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("0001_start.up.sql"), LIBRARY).unwrap();
    person.runs("ALTER TABLE books DROP pages; ALTER TABLE books ADD page_count integer");
    person.press(Key::F7);
    person.clicks("SQL");
    person.clicks("Save as a migration…");
    assert!(person.app().dialogs.is_empty() && person.sees("DROP COLUMN pages"));

    person.clicks("Yes, keep its data");
    person.clicks("Save as a migration…");
    person.types("count pages");
    person.fills("Folder of migrations", &format!("{}\n", folder.display()));
    let [up, down] =
        ["up", "down"].map(|way| std::fs::read_to_string(folder.join(format!("0002_count_pages.{way}.sql"))).unwrap());
    assert!(
        up.contains("RENAME COLUMN pages TO page_count") && down.contains("RENAME COLUMN page_count TO pages"),
        "{up}{down}"
    );
}

#[test]
fn what_an_agent_shows_comes_to_its_own_tab() {
    let mut person = Person::with(LIBRARY);
    let (library, authors) = (person.app().state().unwrap().id, person.table("authors").id);
    person.import("farm", "CREATE TABLE hens (id int)");
    let window = person.app().window_for_agents();
    window.show(library, "wren", Shown::Tables(vec![authors]));
    person.wait();
    assert_eq!((window.tabs().open.len(), window.tabs().active), (2, Some(library)));
    assert_eq!(person.shown_tables(), "authors books");
    person.press(Key::Escape);
    window.show(library, "wren", Shown::Lint);
    person.wait();
    assert!(person.app().is_on(Action::Lint));
}

#[test]
fn the_mcp_panel_sets_permissions_and_runs_the_http_server() {
    let mut person = Person::new();
    let (home, mut services) = (Home::at(person.home.path()), Services::default());
    let app = person.app();
    let agents = Agents::new(&mut services, &app.workspace, Some(app.window_for_agents()), Keychain::in_memory());
    let _owner = claim(&home, Role::Window).unwrap().unwrap().serve(services).unwrap();
    agents.start_http(Client::new(home, || unreachable!("a window needs no other owner")));
    app.set_agents(agents.clone());

    person.chord(COMMAND | Modifiers::SHIFT, Key::A);
    assert!(person.sees("claude mcp add"));
    person.clicks("Permissions");
    person.clicks("Stage edits");
    person.clicks("Off");
    let settings = agents.settings().unwrap();
    assert!(!settings.stage_edits && settings.query_databases == Querying::Off);

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    person.clicks("HTTP");
    person.fills("Port", &format!("{}\n", taken.local_addr().unwrap().port()));
    person.clicks("Serve over HTTP");
    assert!(person.sees("in use"));
    drop(taken);
    person.clicks("Serve over HTTP");
    person.clicks("Serve over HTTP");
    assert!(matches!(agents.http_status(), HttpStatus::Listening { url } if person.sees(&url)));
    person.clicks("Test the connection");
    assert!(person.sees("over HTTP") && !person.sees("failed"));

    let token = || agents.reveal_token().unwrap().text().unwrap().to_owned();
    let first = token();
    assert!(!person.sees(&first));
    person.clicks("Reveal");
    assert!(person.sees(&first));
    person.clicks("Regenerate…");
    person.clicks("Regenerate");
    assert!(!person.sees(&first) && person.sees(&token()));
}
