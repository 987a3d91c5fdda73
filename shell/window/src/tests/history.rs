//! History, the timeline, reverting, and changes from outside.

use crowfoot_workspace::edit::{Command, apply};
use crowfoot_workspace::{Author, EditOptions};
use egui::{Key, vec2};
use egui_kittest::kittest::Queryable;

use super::{COMMAND, LIBRARY, Person};
use crate::Action;

impl Person {
    fn has_done_by(&mut self, author: &Author, sql: &str) {
        let (id, workspace) = (self.app().state().unwrap().id, self.app().workspace.clone());
        let edit = |diagram: &mut _| apply(diagram, Command::Sql { sql: sql.to_owned() }).map(|_| sql.to_owned());
        workspace.edit(id, author, &EditOptions::default(), edit).unwrap();
    }

    /// The step's summary is the SQL.
    pub fn runs(&mut self, sql: &str) {
        self.has_done_by(&Author::person(), sql);
        self.wait();
    }

    pub fn is_sent(&mut self, agent: &str, sql: &str) {
        self.has_done_by(&Author::agent(agent, Some(agent)), sql);
        self.wait();
    }

    /// Clicks the first thing that holds these words.
    pub fn clicks_on(&mut self, words: &str) {
        let at = self.harness.get_all_by_label_contains(words).next().unwrap().rect().left_center() + vec2(12.0, 0.0);
        self.click_at(at);
    }

    pub fn overlay_title(&mut self) -> Option<String> {
        Some(self.app().tab()?.overlay.as_ref()?.title.clone())
    }

    fn listed_steps(&self) -> Vec<u64> {
        let rows = self.harness.query_all_by_label_contains("  ·  Step ");
        let number = |label: String| label.split("  ·  Step ").nth(1)?.split(' ').next()?.parse().ok();
        rows.filter_map(|row| number(egui_kittest::kittest::NodeT::accesskit_node(&row).label()?)).collect()
    }

    fn saves(&mut self) -> std::path::PathBuf {
        let (id, folder) = (self.app().state().unwrap().id, self.home.path().to_owned());
        let file = self.app().workspace.save(id, Some(&folder)).unwrap();
        self.wait();
        file
    }

    /// Rewrites the file as a pull would.
    fn pulls(&mut self, file: &std::path::Path, text: &str) {
        std::fs::write(file, text).unwrap();
        let id = self.app().state().unwrap().id;
        self.app().workspace.check_file(id).unwrap();
        self.wait();
    }
}

/// Steps 2 to 5, with History open.
fn with_a_past() -> Person {
    let mut person = Person::with(LIBRARY);
    person.is_sent("wren", "ALTER TABLE books ADD isbn text");
    person.runs("CREATE INDEX by_isbn ON books (isbn)");
    person.is_sent("wren", "CREATE TABLE shelves (id int PRIMARY KEY)");
    person.runs("DROP TABLE loans");
    person.press(Key::F6);
    person
}

#[test]
fn steps_are_listed_with_their_authors_and_filtered() {
    let mut person = with_a_past();
    assert_eq!(person.listed_steps(), [5, 4, 3, 2, 1]);
    assert!(person.sees("ALTER TABLE books ADD isbn text  ·  Step 2  ·  wren (MCP)"));
    person.clicks("People");
    assert_eq!(person.listed_steps(), [5, 3, 1]);

    person.clicks("MCP");
    let id = person.app().state().unwrap().id;
    person.app().workspace.record_probe(id, &Author::agent("wren", None), "Counted rows of books").unwrap();
    person.wait();
    assert_eq!(person.listed_steps(), [6, 4, 2]);
    person.clicks("Everyone");
    person.chord(COMMAND, Key::B);
    person.clicks("Filter by table");
    person.clicks("shelves");
    assert_eq!(person.listed_steps(), [4]);

    person.press(Key::Num0);
    person.selects(&["books.isbn"]);
    person.asks_for("who changed");
    assert_eq!(person.listed_steps(), [2]);
}

#[test]
fn a_long_history_builds_only_the_rows_in_sight() {
    let mut person = Person::with("CREATE TABLE a (id int)");
    (0..400).for_each(|turn| person.has_done_by(&Author::person(), &format!("COMMENT ON TABLE a IS '{turn}'")));
    person.press(Key::F6);
    let listed = person.listed_steps();
    assert!(listed[0] == 401 && listed.len() < 30, "{listed:?}");
    let track = person.harness.get_by_label("Timeline").rect();
    person.drag(track.right_center() - vec2(12.0, 0.0), track.center());
    assert_eq!(person.overlay_title().unwrap(), "After step 201");
    assert!(person.listed_steps().contains(&201));
}

#[test]
fn the_past_is_read_only_plays_forward_and_can_be_restored() {
    let mut person = with_a_past();
    person.clicks_on("Step 2");
    assert_eq!(person.shown_tables(), "authors books loans readers");
    assert!([Action::Save, Action::Undo, Action::NewTable].iter().all(|&action| !person.app().can(action)));

    person.clicks("Play");
    while person.sees("Pause") {
        person.wait();
    }
    assert_eq!(person.overlay_title().unwrap(), "After step 5");
    assert_eq!(person.shown_tables(), "authors books loans readers shelves", "what a step drops is still shown");
    person.press(Key::Escape);
    assert_eq!(person.shown_tables(), "authors books readers shelves");

    person.clicks_on("Step 4");
    person.clicks("Previous step");
    person.clicks("Restore this state");
    assert_eq!((person.overlay_title(), person.shown_tables()), (None, "authors books loans readers".to_owned()));
    assert_eq!(person.listed_steps()[0], 6);
}

#[test]
fn two_steps_are_compared_by_name_as_a_migration() {
    let mut person = with_a_past();
    person.clicks_on("Step 2");
    person.clicks("Name…");
    person.types("launch\n");
    assert!(person.sees("  ·  launch"));
    person.clicks("Compare…");
    person.fills("From step", "lunch");
    assert!(person.sees("launch?"));
    person.fills("From step", "launch");
    person.fills("To step", "4");
    person.clicks("As a migration");
    assert_eq!(person.overlay_title().unwrap(), "From step 2 to step 4");
    assert!(person.sees("CREATE INDEX by_isbn") && !person.sees("DROP TABLE"));
}

#[test]
fn a_revert_offers_the_steps_that_depend_on_it_and_keeps_the_rest() {
    let mut person = with_a_past();
    person.clicks_on("Step 2");
    person.clicks("Revert");
    assert!(person.sees("Later steps depend on this"));
    person.clicks("Revert all 2 steps");
    assert!(!person.ddl().contains("isbn"));
    assert_eq!(person.shown_tables(), "authors books readers shelves");
}

#[test]
fn one_agents_unsaved_work_is_reverted() {
    let mut person = Person::with(LIBRARY);
    person.is_sent("wren", "CREATE TABLE saved (id int)");
    person.saves();
    person.is_sent("wren", "CREATE TABLE first (id int)");
    person.is_sent("lark", "CREATE TABLE other (id int)");
    person.is_sent("wren", "CREATE TABLE second (id int)");
    person.press(Key::F6);
    person.clicks_on("Step 3");
    person.clicks("Step actions");
    person.clicks("Revert this agent's unsaved work");
    assert_eq!(person.shown_tables(), "authors books loans other readers saved");
}

#[test]
fn a_pull_that_clashes_is_settled_and_a_damaged_file_is_reported() {
    let mut person = Person::with(LIBRARY);
    let file = person.saves();
    let saved = std::fs::read_to_string(&file).unwrap();
    person.runs("ALTER TABLE books ALTER pages TYPE numeric");
    person.pulls(&file, &saved.replace("\"integer\"", "\"smallint\""));
    assert!(person.sees("Settle conflicts") && person.sees("books.pages"));
    person.clicks("Decide later");
    person.clicks("Settle…");
    person.clicks("Take theirs");
    person.assert_ddl_has(&["pages smallint"]);
    assert!(!person.sees("conflict"));

    person.pulls(&file, "{\"cut short\":");
    assert!(person.sees("the file is never overwritten"));
    person.chord(COMMAND, Key::S);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "{\"cut short\":");
}

#[test]
fn agent_changes_are_kept_or_reverted_one_by_one() {
    let mut person = Person::with(LIBRARY);
    person.is_sent("wren", "ALTER TABLE readers ADD email text");
    person.runs("CREATE TABLE mine (id int)");
    person.is_sent("wren", "CREATE TABLE shelves (id int PRIMARY KEY)");
    person.clicks("Agent changes");
    assert_eq!(person.shown_tables(), "loans readers shelves");
    person.clicks("Revert");
    assert_eq!(person.shown_tables(), "shelves");
    person.clicks("Keep");
    assert!(person.overlay_title().is_none() && !person.sees("Agent changes"));
    assert_eq!(person.shown_tables(), "authors books loans mine readers shelves");
    assert!(!person.ddl().contains("email"));
}

#[test]
fn the_agent_changes_button_goes_on_undo_and_on_save_and_says_when_only_the_layout_changed() {
    let mut person = Person::with(LIBRARY);
    person.runs("CREATE TABLE mine (id int)");
    person.is_sent("wren", "CREATE TABLE shelves (id int)");
    for (action, is_there) in [(Action::Undo, false), (Action::Redo, true), (Action::Undo, false), (Action::Redo, true)]
    {
        person.app().perform(action);
        person.wait();
        assert_eq!(person.sees("Agent changes"), is_there);
    }
    person.saves();
    assert!(!person.sees("Agent changes"));

    let (id, books) = (person.app().state().unwrap().id, person.table("books").id);
    let moved = person.app().workspace.edit(id, &Author::agent("wren", None), &EditOptions::default(), |diagram| {
        diagram.sheet.placements[&books].at.y += 2000;
        Ok("Move books".to_owned())
    });
    moved.unwrap();
    person.wait();
    person.clicks("Agent changes: layout only");
    assert!(person.sees("Only the layout changed"));
}
