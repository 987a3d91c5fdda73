//! Keeps input in order when several keys or clicks arrive within one frame.
//!
//! egui shows a frame's events to every widget at once, so a fast typist's `T`, name and Enter would
//! all reach whatever had the keyboard before the `T`. Each therefore gets a pass of its own, and
//! only the last pass is painted.

use egui::{Context, Event, FullOutput, RawInput, Ui};

pub fn run(context: &Context, mut input: RawInput, mut show: impl FnMut(&mut Ui)) -> FullOutput {
    let events = std::mem::take(&mut input.events);
    let mut output = FullOutput::default();
    let mut pass = |events: &[Event]| {
        let dropped_files = std::mem::take(&mut input.dropped_files);
        output.append(context.run_ui(RawInput { events: events.to_vec(), dropped_files, ..input.clone() }, &mut show));
    };
    let mut batches = events.chunk_by(belong_together);
    let mut batch = batches.next().unwrap_or_default();
    for next in batches {
        pass(batch);
        if batch.iter().any(is_decisive) {
            // What this opened spends a pass on measuring itself, and takes no input until the next.
            pass(&[]);
        }
        batch = next;
    }
    pass(batch);
    output
}

fn is_decisive(event: &Event) -> bool {
    matches!(
        event,
        Event::Key { pressed: true, .. } | Event::PointerButton { .. } | Event::Paste(_) | Event::Copy | Event::Cut
    )
}

fn belong_together(earlier: &Event, later: &Event) -> bool {
    match (earlier, later) {
        (Event::Key { pressed: true, .. }, Event::Text(_)) => true,
        (Event::Text(_), _) | (_, Event::ModifiersChanged(_)) => false,
        _ => !is_decisive(earlier) && !is_decisive(later),
    }
}

#[cfg(test)]
mod tests {
    use egui::{Key, Modifiers};

    use super::*;

    #[test]
    fn each_key_is_seen_alone_with_its_text() {
        let press =
            |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
        let events =
            vec![press(Key::T), Event::Text("t".into()), press(Key::A), Event::Text("a".into()), press(Key::Enter)];
        let mut seen = Vec::new();
        let count = |ui: &mut Ui| seen.push(ui.input(|input| input.events.len()));
        run(&Context::default(), RawInput { events, ..RawInput::default() }, count).drop_without_applying_deltas();
        assert_eq!(seen, [2, 0, 2, 0, 1]);
    }
}
