//! Times the window's own thread, panels included, with no display: all that it does before it draws.

use std::time::Duration;

use crowfoot_analysis::search::Found;
use crowfoot_window::{Action, App};
use crowfoot_workspace::Workspace;
use egui::{Event, RawInput, pos2, vec2};
use rustix::time::ClockId;
use serde_json::{Value, json};

use crate::meter;
use crate::subject::{NAME, Subject};

const POINTER_MOVES: usize = 200;
const EDITS: usize = 7;
/// Enough for the camera to land.
const CALMING_FRAMES: usize = 60;

fn frame(app: &mut App, events: Vec<Event>) {
    let screen_rect = Some(egui::Rect::from_min_size(pos2(0.0, 0.0), vec2(1920.0, 1080.0)));
    let context = app.context.clone();
    let mut output = context.run_ui(RawInput { screen_rect, events, ..RawInput::default() }, |ui| app.show(ui));
    output.textures_delta.clear();
    context.tessellate(output.shapes, output.pixels_per_point);
}

/// Does something in a round, and gives the input of the frame that follows.
type Act<'a> = &'a dyn Fn(&mut App, usize) -> Vec<Event>;

fn edit(app: &mut App, command: Value) -> Vec<Event> {
    app.command(serde_json::from_value(command).unwrap()).unwrap();
    Vec::new()
}

fn perform(app: &mut App, action: Action) -> Vec<Event> {
    app.perform(action);
    Vec::new()
}

pub fn gestures(subject: &mut Subject) {
    subject.stop_owner();
    let (data, context) = (subject.home.data(), egui::Context::default());
    crowfoot_window::kit::install(&context);
    let app = &mut App::new(&context, Workspace::open(&data).unwrap(), &data);
    app.open_named(NAME.to_owned());
    while app.tab().is_none() {
        std::thread::sleep(Duration::from_millis(10));
        app.receive();
    }
    let (hub, table) = (subject.hub.clone(), subject.ordinary.clone());
    let [hub_found, table_found] =
        [&hub, &table].map(|name| Found::Table(app.state().unwrap().diagram.schema.find_table(name).unwrap().id));
    let mut time = |app: &mut App, feature: &str, rounds: usize, act: Act| {
        (0..CALMING_FRAMES).for_each(|_| frame(app, Vec::new()));
        let round = |round| {
            meter::here(ClockId::ThreadCPUTime, || {
                let events = act(app, round);
                frame(app, events);
            })
        };
        subject.record(&format!("Frame: {feature}"), meter::median((0..rounds).map(round)));
    };

    let wander: Act = &|_, round| vec![Event::PointerMoved(pos2(500.0 + 4.0 * round as f32, 500.0))];
    time(app, "the pointer over the whole map", POINTER_MOVES, wander);
    time(app, "select the hub", EDITS, &|app, round| {
        app.go_to([hub_found, table_found][round % 2]);
        Vec::new()
    });
    time(app, "the pointer, with the hub in the inspector", POINTER_MOVES, wander);
    app.go_to(table_found);
    time(app, "add a column", EDITS, &|app, round| {
        edit(
            app,
            json!({"action": "add_column", "table": table, "column": {"name": format!("added_{round}"), "type": "text"}}),
        )
    });
    time(app, "undo", EDITS, &|app, _| perform(app, Action::Undo));
    time(app, "create a table", EDITS, &|app, round| {
        edit(app, json!({"action": "create_table", "name": format!("made_{round}")}))
    });
    time(app, "relate a table to the hub", EDITS, &|app, round| {
        edit(app, json!({"action": "relate", "child": format!("made_{round}"), "parent": hub}))
    });
    time(app, "rename a table", EDITS, &|app, round| {
        edit(app, json!({"action": "rename_table", "table": format!("made_{round}"), "to": format!("named_{round}")}))
    });
    time(app, "drop a table", EDITS, &|app, round| {
        edit(app, json!({"action": "drop_table", "table": format!("named_{round}")}))
    });
    time(app, "open the search", 1, &|app, _| perform(app, Action::Search));
    let letters: Vec<_> = table.chars().collect();
    time(app, "a keystroke of the search", letters.len(), &|_, round| vec![Event::Text(letters[round].to_string())]);
    app.workspace.close();
}
