//! Drives the app with a pointer and keys through egui_kittest, on a real store.

mod around;
mod arranging;
mod designing;
mod finding;
mod history;
mod migrating;
mod reviewing;

use std::time::{Duration, Instant};

use crowfoot_render::Item;
use crowfoot_schema::{Diagram, Table, TableId};
use crowfoot_workspace::{Import, Workspace};
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{Queryable, by};

use crate::{App, View};

/// Only a hung job takes this long, however loaded the machine.
const PATIENCE: Duration = Duration::from_secs(120);
const COMMAND: Modifiers = Modifiers { ctrl: true, command: true, ..Modifiers::NONE };

const LIBRARY: &str = "
    CREATE TABLE authors (id bigserial PRIMARY KEY, name text NOT NULL);
    CREATE TABLE books (id bigserial PRIMARY KEY, author_id bigint REFERENCES authors, title text, pages integer);
    CREATE TABLE readers (id bigserial PRIMARY KEY, favourite bigint);
    CREATE TABLE loans (id bigserial PRIMARY KEY, book_id bigint REFERENCES books, reader_id bigint REFERENCES readers);";

pub struct Person {
    pub harness: Harness<'static, Option<App>>,
    pub home: tempfile::TempDir,
}

impl Person {
    pub fn new() -> Self {
        let show = |ui: &mut egui::Ui, app: &mut Option<App>| app.iter_mut().for_each(|app| app.show(ui));
        let builder =
            Harness::builder().with_size([1500.0, 1000.0]).with_step_dt(0.05).with_os(egui::os::OperatingSystem::Nix);
        let harness = builder.allow_missing_glyphs().with_context_setup(crate::kit::install).build_ui_state(show, None);
        let mut person = Self { harness, home: tempfile::tempdir().unwrap() };
        person.start(Workspace::open(person.home.path()).unwrap());
        person
    }

    /// With a diagram of this PostgreSQL script open.
    pub fn with(sql: &str) -> Self {
        let mut person = Self::new();
        person.import("library", sql);
        person
    }

    pub fn import(&mut self, name: &str, sql: &str) {
        let options =
            crowfoot_source::Options { dialect: Some(crowfoot_schema::Dialect::Postgres), ..Default::default() };
        self.app().import(Import::new(crowfoot_source::read_sql(name, sql, &options).unwrap().diagram));
        self.wait();
    }

    fn start(&mut self, workspace: Workspace) {
        *self.harness.state_mut() = Some(App::new(&self.harness.ctx, workspace, self.home.path()));
        self.app().restore_tabs();
        self.wait();
    }

    pub fn restart(&mut self) {
        self.app().leave();
        let workspace = self.app().workspace.clone();
        self.start(workspace);
    }

    pub fn app(&mut self) -> &mut App {
        self.harness.state_mut().as_mut().unwrap()
    }

    pub fn view(&self) -> &View {
        self.harness.state().as_ref().unwrap().view().unwrap()
    }

    pub fn diagram(&mut self) -> Diagram {
        self.app().state().unwrap().diagram.clone()
    }

    pub fn table(&self, name: &str) -> Table {
        Table::clone(self.view().diagram().schema.find_table(name).unwrap_or_else(|| panic!("no table {name}")))
    }

    /// The summary of the step that Undo would take back.
    pub fn last_step(&mut self) -> String {
        self.app().state().unwrap().undo.clone().unwrap_or_default()
    }

    pub fn names(&self, cards: impl IntoIterator<Item = TableId>) -> String {
        let mut names: Vec<_> = cards.into_iter().map(|id| self.view().diagram().schema.short_name(id)).collect();
        names.sort();
        names.join(" ")
    }

    pub fn shown_tables(&self) -> String {
        self.names(self.view().picture().cards().map(|card| card.id))
    }

    /// Runs frames until jobs have ended and the camera has landed.
    pub fn wait(&mut self) {
        let start = Instant::now();
        let mut calm_frames = 0;
        while calm_frames < 3 {
            assert!(start.elapsed() < PATIENCE, "the app never came to rest");
            self.harness.step();
            let app = self.app();
            let is_working = app.is_working();
            calm_frames = if is_working || app.view().is_some_and(View::is_flying) { 0 } else { calm_frames + 1 };
            if is_working {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        self.harness.check_accessibility();
    }

    pub fn chord(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.wait();
    }

    pub fn press(&mut self, key: Key) {
        self.chord(Modifiers::NONE, key);
    }

    pub fn send(&mut self, event: Event) {
        self.harness.event(event);
        self.wait();
    }

    /// A tab is the Tab key, and a line break is Enter.
    pub fn types(&mut self, text: &str) {
        for part in text.split_inclusive(['\t', '\n']) {
            self.send(Event::Text(part.trim_end_matches(['\t', '\n']).to_owned()));
            match part.chars().last() {
                Some('\t') => self.press(Key::Tab),
                Some('\n') => self.press(Key::Enter),
                _ => {}
            }
        }
    }

    /// Runs an action from the palette.
    pub fn asks_for(&mut self, command: &str) {
        self.chord(COMMAND, Key::K);
        self.types(&format!("{command}\n"));
    }

    /// Clicks the last control of this name, which is the one in a dialog or a menu if one is open.
    pub fn clicks(&mut self, label: &str) {
        let is_control = |node: &egui_kittest::kittest::AccessKitNode<'_>| {
            matches!(
                node.role(),
                Role::Button
                    | Role::ComboBox
                    | Role::Switch
                    | Role::Tab
                    | Role::TextInput
                    | Role::PasswordInput
                    | Role::MultilineTextInput
            )
        };
        let at = self.harness.get_all(by().label(label).predicate(is_control)).last().unwrap().rect().center();
        self.click_at(at);
    }

    pub fn fills(&mut self, label: &str, text: &str) {
        self.clicks(label);
        self.chord(COMMAND, Key::A);
        self.types(text);
    }

    pub fn sees(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    fn button(&mut self, pos: Pos2, pressed: bool, modifiers: Modifiers) {
        self.harness.event(Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers });
    }

    pub fn click_at(&mut self, at: Pos2) {
        self.drag_with(Modifiers::NONE, at, at);
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.drag_with(Modifiers::NONE, from, to);
    }

    pub fn drag_with(&mut self, modifiers: Modifiers, from: Pos2, to: Pos2) {
        self.harness.event(Event::ModifiersChanged(modifiers));
        self.harness.hover_at(from);
        self.button(from, true, modifiers);
        self.harness.hover_at(from.lerp(to, 0.5));
        self.harness.hover_at(to);
        self.button(to, false, modifiers);
        self.harness.event(Event::ModifiersChanged(Modifiers::NONE));
        // Long enough for the next click not to count as this one's second.
        self.harness.run_steps(10);
        self.wait();
    }

    pub fn card(&self, table: &str) -> crowfoot_layout::Rect {
        self.view().scene.bounds_of(Item::Card(self.table(table).id)).unwrap()
    }

    /// Where in the window a table's header is, or with `table.column` a row.
    pub fn spot(&self, name: &str) -> Pos2 {
        let Some((table, column)) = name.split_once('.') else {
            return self.view().window_rect(self.card(name)).center_top() + vec2(0.0, 8.0);
        };
        let table = self.table(table);
        let column = table.columns.iter().find(|found| found.name == column).unwrap();
        self.view().window_rect(self.view().row_bounds(table.id, column.id).unwrap()).center()
    }

    /// Opens the inspector for good and fits the diagram beside it, so that no card is ever under it.
    pub fn pins_inspector(&mut self) {
        self.press(Key::F4);
        self.press(Key::Num0);
    }

    pub fn selects(&mut self, names: &[&str]) {
        self.click_at(self.spot(names[0]));
        for name in &names[1..] {
            self.drag_with(Modifiers::SHIFT, self.spot(name), self.spot(name));
        }
    }

    pub fn ddl(&mut self) -> String {
        crowfoot_plan::write(&self.diagram().schema)
    }

    #[track_caller]
    pub fn assert_ddl_has(&mut self, parts: &[&str]) {
        let ddl = self.ddl().replace("public.", "");
        parts.iter().for_each(|part| assert!(ddl.contains(part), "no {part} in\n{ddl}"));
    }
}
