//! Times the window's own thread, panels and canvas together: all that it does before it submits a frame.

use std::time::Duration;

use crowfoot_analysis::search::Found;
use crowfoot_render::{Item, Offscreen};
use crowfoot_schema::{Point, TableId};
use crowfoot_window::{Action, App, View};
use crowfoot_workspace::Workspace;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, RawInput, pos2, vec2};
use itertools::Itertools;
use rustix::time::ClockId;
use serde_json::{Value, json};

use crate::meter::{self, Cost};
use crate::subject::{NAME, Subject};

const SIZE: [u32; 2] = [1920, 1080];
const POINTER_MOVES: usize = 60;
const ROUNDS: usize = 5;
/// Enough for whatever waits until the scene is still.
const CALM_FRAMES: usize = 16;

struct Window {
    app: App,
    screen: Offscreen,
}

impl Window {
    fn open(subject: &Subject) -> Self {
        let (data, context) = (subject.home.data(), egui::Context::default());
        crowfoot_window::kit::install(&context);
        let app = App::new(&context, Workspace::open(&data).unwrap(), &data);
        let mut window = Self { app, screen: Offscreen::new(SIZE).unwrap() };
        window.until_rest(|app| app.open_named(NAME.to_owned()), Vec::new());
        window
    }

    fn view(&mut self) -> &mut View {
        self.app.view_mut().unwrap()
    }

    fn frame(&mut self, act: impl FnOnce(&mut App), events: Vec<Event>) -> Cost {
        let screen_rect = Some(egui::Rect::from_min_size(Pos2::ZERO, SIZE.map(|side| side as f32).into()));
        let (context, app) = (self.app.context.clone(), &mut self.app);
        let panels = meter::here(ClockId::ThreadCPUTime, || {
            act(app);
            let mut output = context.run_ui(RawInput { screen_rect, events, ..RawInput::default() }, |ui| app.show(ui));
            output.textures_delta.clear();
            context.tessellate(output.shapes, output.pixels_per_point);
        });
        let drawn = self.app.view_mut().map(|view| self.screen.draw(&mut view.canvas, &view.scene, &view.camera));
        let canvas = drawn.map_or(0.0, |time| meter::milliseconds(time.unwrap().before_submit));
        Cost { wall: panels.wall + canvas, cpu: panels.cpu + canvas, memory: 0.0 }
    }

    /// The slowest frame, from the one that acts until all that it started has ended.
    fn until_rest(&mut self, act: impl FnOnce(&mut App), events: Vec<Event>) -> Cost {
        let (mut slowest, mut calm_frames) = (self.frame(act, events), 0);
        while calm_frames < CALM_FRAMES {
            if self.app.is_working() {
                std::thread::sleep(Duration::from_millis(16));
            }
            slowest = slowest.worst(self.frame(|_| {}, Vec::new()));
            let is_busy = self.app.is_working() || self.app.view().is_some_and(View::is_flying);
            calm_frames = if is_busy { 0 } else { calm_frames + 1 };
        }
        slowest
    }

    fn act(&mut self, act: impl FnOnce(&mut App)) -> Cost {
        self.until_rest(act, Vec::new())
    }

    fn edit(&mut self, command: Value) -> Cost {
        self.act(|app| _ = app.command(serde_json::from_value(command).unwrap()).unwrap())
    }

    fn perform(&mut self, action: Action) -> Cost {
        self.act(|app| app.perform(action))
    }

    fn press(&mut self, key: Key) -> Cost {
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
        self.until_rest(|_| {}, vec![event(true), event(false)])
    }

    fn select(&mut self, table: Option<TableId>) -> Cost {
        self.act(|app| app.view_mut().unwrap().select(table.map(Item::Card)))
    }

    fn wander(&mut self, from: Pos2) -> Vec<Cost> {
        let places = (1..=POINTER_MOVES).map(|step| from + vec2(5.0, 2.0) * step as f32);
        places.map(|at| self.frame(|_| {}, vec![Event::PointerMoved(at)])).collect()
    }

    /// Takes the table by its header, and gives the frames of the drag and the slowest after letting go.
    fn drag(&mut self, table: TableId) -> (Vec<Cost>, Cost) {
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let corner = self.view().picture().card(table).unwrap().rect.min;
        let header = self.view().window_from_canvas(Point::new(corner.x + 40, corner.y + 12));
        self.frame(|_| {}, vec![Event::PointerMoved(header)]);
        self.frame(|_| {}, vec![button(header, true)]);
        let frames = self.wander(header);
        let pointer = self.app.context.pointer_latest_pos().unwrap();
        let drop = self.until_rest(|_| {}, vec![button(pointer, false)]);
        assert_ne!(self.view().picture().card(table).unwrap().rect.min, corner);
        (frames, drop)
    }
}

pub fn gestures(subject: &mut Subject) {
    subject.stop_owner();
    let window = &mut Window::open(subject);
    let names = [subject.ordinary.clone(), subject.hub.clone()];
    let mut record =
        |feature: &str, costs: Vec<Cost>| subject.record(&format!("Frame: {feature}"), meter::median(costs));
    record("the pointer over the whole map", window.wander(pos2(500.0, 500.0)));
    for (name, which) in names.iter().zip(["a table", "the hub"]) {
        let id = window.view().diagram().schema.find_table(name).unwrap().id;
        on_one_table(window, id, name, &mut |feature, costs| record(&feature.replace("{}", which), costs));
    }

    let mut rounds = |feature, command: &dyn Fn(usize) -> Value| {
        record(feature, (0..ROUNDS).map(|round| window.edit(command(round))).collect());
    };
    let [made, named] = ["made", "named"].map(|word| move |round| format!("{word}_{round}"));
    rounds("create a table", &|round| json!({"action": "create_table", "name": made(round)}));
    rounds("relate a table to the hub", &|round| json!({"action": "relate", "child": made(round), "parent": names[1]}));
    rounds("rename a table", &|round| json!({"action": "rename_table", "table": made(round), "to": named(round)}));
    rounds("drop a table", &|round| json!({"action": "drop_table", "table": named(round)}));

    record("open the search", vec![window.perform(Action::Search)]);
    let keystroke = |letter: char| window.frame(|_| {}, vec![Event::Text(letter.to_string())]);
    record("a keystroke of the search", names[0].chars().map(keystroke).collect());
    window.press(Key::Escape);
    on_many_tables(window, &names[0], &mut record);
    window.app.workspace.close();
}

/// In a feature's name, `{}` stands for the table.
fn on_one_table(window: &mut Window, id: TableId, name: &str, record: &mut dyn FnMut(&str, Vec<Cost>)) {
    window.perform(Action::Fit);
    record("fly from the map to {}", vec![window.act(|app| app.go_to(Found::Table(id)))]);
    let reselect = |_| {
        window.select(None);
        window.select(Some(id))
    };
    record("select {}", (0..ROUNDS).map(reselect).collect());
    record("the pointer, with {} in the inspector", window.wander(pos2(500.0, 500.0)));
    let column = |round| json!({"name": format!("added_{round}"), "type": "text"});
    let add = |round| window.edit(json!({"action": "add_column", "table": name, "column": column(round)}));
    record("add a column to {}", (0..ROUNDS).map(add).collect());
    record("undo a column of {}", (0..ROUNDS).map(|_| window.perform(Action::Undo)).collect());
    let (frames, drop) = window.drag(id);
    record("drag {}, at worst", frames.iter().copied().reduce(Cost::worst).into_iter().collect_vec());
    record("drag {}", frames);
    record("let go of {}", vec![drop]);
    record("undo a move of {}", vec![window.perform(Action::Undo)]);
    let mut deleting = window.perform(Action::Delete);
    if window.view().picture().card(id).is_some() {
        // It asks whether to drop the views too.
        (0..2).for_each(|_| _ = window.press(Key::Tab));
        deleting = deleting.worst(window.press(Key::Space));
    }
    assert!(window.view().picture().card(id).is_none());
    record("delete {}", vec![deleting]);
    record("undo deleting {}", vec![window.perform(Action::Undo)]);
}

fn on_many_tables(window: &mut Window, name: &str, record: &mut dyn FnMut(&str, Vec<Cost>)) {
    let id = window.view().diagram().schema.find_table(name).unwrap().id;
    window.act(|app| app.go_to(Found::Table(id)));
    let picture = window.view().picture();
    let around = picture.card(id).unwrap().rect.grown(1000);
    let neighbours = picture.cards_in(around).map(|card| Item::Card(card.id)).collect_vec();
    window.act(|app| app.view_mut().unwrap().select(neighbours));
    let (frames, drop) = window.drag(id);
    record("drag a screenful of tables", frames);
    record("let go of a screenful of tables", vec![drop]);
    record("select everything", vec![window.perform(Action::SelectAll)]);
    record("the pointer, with everything selected", window.wander(pos2(500.0, 500.0)));
    let (frames, drop) = window.drag(id);
    record("drag everything", frames);
    record("let go of everything", vec![drop]);
}
