//! Times the real window, on an X server of its own.

use std::thread::sleep;
use std::time::Duration;

use crate::desktop::{Desktop, wait_for};
use crate::meter::{self, Cost};
use crate::subject::{FILE, NAME, Subject};

const IDLE: Duration = Duration::from_secs(1);
/// Using no CPU for this long, it has finished whatever opening started.
const REST: Duration = Duration::from_millis(300);

/// The wall time ends when the title names the diagram, which the frame that draws it brings about.
/// CPU time and memory are counted on, until the window rests.
pub fn sessions(subject: &mut Subject) {
    let (mut desktop, file) = (Desktop::new(), subject.home.path().join(FILE));
    let mut open = |desktop: &mut Desktop, feature, source| {
        let wall = meter::waiting(|| desktop.open(&[source], NAME)).wall;
        let window = desktop.window_process();
        let cost = wait_for("the window to rest", || {
            let before = meter::so_far(window);
            sleep(REST);
            Some(meter::so_far(window)).filter(|after| after.cpu == before.cpu)
        });
        subject.record(feature, Cost { wall, ..cost });
        subject.record("Window: a second of idling", meter::including(&[window], || meter::waiting(|| sleep(IDLE))));
        desktop.quit();
    };
    open(&mut desktop, "Window: SQL file to a routed diagram on screen", file.to_str().unwrap());
    open(&mut desktop, "Window: reopen", NAME);
}
