//! Times the real window, on an X server of its own.

use std::time::Duration;

use crate::desktop::{Desktop, wait_for};
use crate::meter::{self, Cost};
use crate::subject::{FILE, NAME, Subject};

const IDLE: Duration = Duration::from_secs(1);
/// Using no CPU for this long, it has finished whatever opening started.
const REST: Duration = Duration::from_millis(300);

pub fn sessions(subject: &mut Subject) {
    let (mut desktop, file) = (Desktop::new(), subject.home.path().join(FILE));
    let mut open = |desktop: &mut Desktop, feature, source| {
        let wall = meter::waiting(|| desktop.open(&[source], NAME)).wall;
        let window = desktop.window_process();
        let spent_in = |time| meter::including(&[window], || meter::waiting(|| std::thread::sleep(time)));
        let cost = Cost { wall, ..meter::so_far(window) };
        wait_for("the window to rest", || (spent_in(REST).cpu == 0.0).then_some(()));
        subject.record(feature, cost);
        subject.record("Window: a second of idling", spent_in(IDLE));
        desktop.quit();
    };
    open(&mut desktop, "Window: SQL file to a routed diagram on screen", file.to_str().unwrap());
    open(&mut desktop, "Window: reopen", NAME);
}
