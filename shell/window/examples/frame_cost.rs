//! Measures the CPU that the window spends before it draws, panels included, on a generated schema.
//!
//! `cargo run --release -p crowfoot-window --example frame_cost -- 10000`

use std::time::Duration;

use crowfoot_analysis::search::Found;
use crowfoot_schema::Diagram;
use crowfoot_window::{Action, App};
use crowfoot_workspace::edit::{Command, NewColumn};
use crowfoot_workspace::{Import, Workspace};
use egui::{Event, RawInput, pos2, vec2};
use rustix::time::{ClockId, clock_gettime};

fn frame(app: &mut App, events: Vec<Event>) {
    let screen_rect = Some(egui::Rect::from_min_size(pos2(0.0, 0.0), vec2(1920.0, 1080.0)));
    let context = app.context.clone();
    let mut output = context.run_ui(RawInput { screen_rect, events, ..RawInput::default() }, |ui| app.show(ui));
    output.textures_delta.clear();
    context.tessellate(output.shapes, output.pixels_per_point);
}

/// `act` does something, and gives the input of the frame that follows.
fn measure(app: &mut App, name: &str, rounds: usize, mut act: impl FnMut(&mut App, usize) -> Vec<Event>) {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    (0..30).for_each(|_| frame(app, Vec::new()));
    let time = |round| {
        let start = now();
        let events = act(app, round);
        frame(app, events);
        (now() - start).as_secs_f64() * 1000.0
    };
    let mut times: Vec<_> = (0..rounds).map(time).collect();
    times.sort_by(f64::total_cmp);
    println!("{name:<34} median {:6.2} ms, worst {:6.2} ms", times[rounds / 2], times[rounds - 1]);
}

fn main() -> anyhow::Result<()> {
    let tables = std::env::args().nth(1).map_or(Ok(10_000), |text| text.parse())?;
    let (home, context) = (tempfile::tempdir()?, egui::Context::default());
    crowfoot_window::kit::install(&context);
    let app = &mut App::new(&context, Workspace::open(home.path())?, home.path());
    let schema = crowfoot_layout::generate_schema(tables, 1);
    let chosen = schema.tables.sorted()[tables / 2].clone();
    app.import(Import::new(Diagram::new("generated", schema)));
    while app.tab().is_none() {
        std::thread::sleep(Duration::from_millis(50));
        app.receive();
    }

    // As a person would, give it a moment before the first edit.
    std::thread::sleep(Duration::from_secs(3));

    let wander = |_: &mut App, round: usize| vec![Event::PointerMoved(pos2(500.0 + 4.0 * round as f32, 500.0))];
    measure(app, "Pointer over the whole map", 200, wander);
    app.go_to(Found::Table(chosen.id));
    measure(app, "Pointer, with the inspector open", 200, wander);
    measure(app, "Add a column", 20, |app, round| {
        let column = NewColumn { name: format!("added_{round}"), data_type: "text".to_owned(), ..NewColumn::default() };
        app.try_command(Command::AddColumn { table: chosen.id.into(), column });
        Vec::new()
    });
    let perform = |action| {
        move |app: &mut App, _| {
            app.perform(action);
            Vec::new()
        }
    };
    measure(app, "Undo", 20, perform(Action::Undo));
    measure(app, "Open the search", 1, perform(Action::Search));
    let letters: Vec<_> = chosen.name.name.chars().collect();
    measure(app, "A keystroke of the search", letters.len(), |_, round| vec![Event::Text(letters[round].to_string())]);
    Ok(())
}
