//! Several writers keep working while the store's owner is killed or replaced.

// The service that the binary runs, so that a test can stand in for the window.
#[path = "../../../shell/src/store/requests.rs"]
mod requests;

use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use crowfoot_owner::{Client, Role, Services, claim};
use crowfoot_workspace::{Author, Cause, HistoryQuery, Refusal, Workspace};
use requests::{Action, Request};

use super::{Home, alter, with_books};

const WRITERS: usize = 4;
/// Steps 1 to 6 are the states that the writers restore.
const STATES: u64 = 6;

fn with_states() -> Home {
    let home = with_books();
    for state in 2..=STATES {
        alter(&home, &format!("ALTER TABLE book ADD c{state} text; CREATE TABLE t{state} (book int REFERENCES book);"));
    }
    home
}

/// Takes the store from any headless owner, as a window does.
pub(super) fn as_window<T>(home: &Home, work: impl FnOnce(&Workspace) -> T) -> T {
    let claim = claim(&crowfoot_owner::Home::at(&home.data()), Role::Window).unwrap().unwrap();
    let (workspace, mut services) = (Workspace::open(&home.data()).unwrap(), Services::default());
    requests::add_to(&mut services, &workspace);
    let _owner = claim.serve(services).unwrap();
    work(&workspace)
}

#[derive(Default)]
struct Traffic {
    answers: AtomicUsize,
    is_over: AtomicBool,
}

impl Traffic {
    fn wait_for(&self, answers: usize) {
        let wanted = self.answers.load(Ordering::SeqCst) + answers;
        while self.answers.load(Ordering::SeqCst) < wanted && !self.is_over.load(Ordering::SeqCst) {
            thread::sleep(Duration::from_micros(200));
        }
    }

    /// Each request has an author of its own. Gives the acknowledged ones, with their steps.
    fn write(&self, client: &Client, writer: usize) -> Vec<(u64, String)> {
        let _on_panic = Ends(self);
        let (mut random, mut acknowledged) = (fastrand::Rng::with_seed(writer as u64), Vec::new());
        for number in (0..).take_while(|_| !self.is_over.load(Ordering::SeqCst)) {
            let name = format!("writer {writer}, request {number}");
            let action = Action::Restore { step: random.u64(1..=STATES).to_string() };
            let request = Request::About { diagram: "books".into(), author: Author::agent(&name, None), action };
            let reply = client.call::<Result<String, Refusal>>(requests::SERVICE, &request).unwrap().unwrap();
            let step = reply.strip_prefix("Step ").and_then(|rest| rest.split(':').next()?.parse().ok());
            acknowledged.extend(step.map(|step| (step, name)));
            self.answers.fetch_add(1, Ordering::SeqCst);
        }
        acknowledged
    }
}

struct Ends<'a>(&'a Traffic);

impl Drop for Ends<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::SeqCst);
    }
}

/// Runs `disturb` under traffic, then expects the history to be exactly what was acknowledged.
fn assert_nothing_lost_or_repeated<T>(home: &Home, start: fn() -> Command, disturb: impl FnOnce(&Traffic) -> T) {
    let (traffic, client) = (&Traffic::default(), &Client::new(crowfoot_owner::Home::at(&home.data()), start));
    let mut acknowledged: Vec<_> = thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || traffic.write(client, writer))).collect();
        let ends = Ends(traffic);
        let _serves_the_last_calls = disturb(traffic);
        drop(ends);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    acknowledged.sort();
    as_window(home, |workspace| {
        let id = workspace.find("books").unwrap();
        let steps = workspace.history(id, &HistoryQuery { after: STATES, ..HistoryQuery::default() }).unwrap();
        assert!(steps.len() > 20);
        assert_eq!(Vec::from_iter(steps.iter().rev().map(|it| (it.number, it.author.name.clone()))), acknowledged);
        let states: Vec<_> = (0..=STATES).map(|step| workspace.diagram_at(id, step).unwrap()).collect();
        for step in steps {
            let Cause::Restore { to } = step.cause else { panic!("{step:?}") };
            assert!(workspace.diagram_at(id, step.number).unwrap() == states[to as usize], "{step:?} is partial");
        }
    });
    home.ok(&["verify"]);
}

/// Sends SIGKILL when it is dropped.
struct Doomed(Child);

impl Drop for Doomed {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_step_and_leave_no_partial_one() {
    let home = with_states();
    as_window(&home, |_| ());
    let start_owner = || Doomed(home.command(&["owner", "--idle-seconds", "600"]).spawn().unwrap());
    // Only this test starts owners, since it has to know whom to kill.
    assert_nothing_lost_or_repeated(
        &home,
        || Command::new("true"),
        |traffic| {
            let mut random = fastrand::Rng::with_seed(9);
            for round in 0..200 {
                let _owner = start_owner();
                // Some die while they are still recovering from the last kill.
                traffic.wait_for(if round % 4 == 0 { 0 } else { random.usize(1..=2 * WRITERS) });
                thread::sleep(Duration::from_micros(random.u64(..8_000)));
            }
            start_owner()
        },
    );
}

#[test]
fn a_window_takes_over_and_hands_back_while_agents_keep_working() {
    let home = with_states();
    let start = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crowfoot"));
        command.arg("owner");
        command
    };
    assert_nothing_lost_or_repeated(&home, start, |traffic| {
        for _ in 0..8 {
            traffic.wait_for(3 * WRITERS);
            as_window(&home, |workspace| {
                let last_step = || workspace.state(workspace.find("books").unwrap()).unwrap().last_step;
                let before = last_step();
                traffic.wait_for(5 * WRITERS);
                assert!(last_step() > before);
            });
        }
    });
}

#[test]
fn a_data_folder_too_deep_for_a_socket_works_and_its_owner_exits_when_idle() {
    let home = Home::new();
    let deep = home.path().join("a folder with a long name/".repeat(8));
    let mut owner = home.command(&["owner", "--idle-seconds", "1"]).env("CROWFOOT_HOME", &deep).spawn().unwrap();
    let listed = home.command(&["list", "--json"]).env("CROWFOOT_HOME", &deep).output().unwrap();
    assert_eq!(listed.stdout, b"[]\n", "{listed:?}");
    assert!(owner.wait().unwrap().success());
}
