//! Owners and clients in one process, over real sockets and locks.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crowfoot_schema::Progress;

use crate::{Call, Client, Home, Owner, Role, Services, claim};

/// `echo` answers at once. `wait` reports its key, blocks in a headless owner until it is cancelled,
/// and reports again.
fn serve(home: &Home, role: Role, keys: mpsc::Sender<String>) -> Owner {
    let mut services = Services::default();
    services.add("echo", |_: &Call, text: String| text);
    services.add("wait", move |call: &Call, (): ()| {
        keys.send(call.key.clone()).unwrap();
        if role == Role::Headless {
            while call.progress.check().is_ok() {
                thread::sleep(Duration::from_millis(1));
            }
            keys.send(call.key.clone()).unwrap();
        }
        format!("{role:?}")
    });
    claim(home, role).unwrap().unwrap().serve(services).unwrap()
}

fn client(home: &Home) -> Client {
    Client::new(home.clone(), || Command::new("true"))
}

#[test]
fn a_window_takes_over_and_a_waiting_call_follows_it_with_the_same_key() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(&folder.path().join("deep ".repeat(40)));
    let (sender, keys) = mpsc::channel();
    let headless = serve(&home, Role::Headless, sender.clone());
    assert!(claim(&home, Role::Headless).unwrap().is_none() && !home.has_window());
    assert_eq!(home.path().join("run").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    thread::scope(|scope| {
        scope.spawn(move || headless.wait_until_idle(Duration::MAX));
        let waiting = scope.spawn(|| client(&home).call::<String>("wait", &()).unwrap());
        let key = keys.recv().unwrap();
        assert_eq!(client(&home).call::<String>("echo", &"two\nlines").unwrap(), "two\nlines");
        let _window = serve(&home, Role::Window, sender);
        assert_eq!(waiting.join().unwrap(), "Window");
        assert_eq!(keys.try_iter().collect::<Vec<_>>(), [key.clone(), key]);
        assert!(home.has_window() && claim(&home, Role::Window).unwrap().is_none());
    });
}

#[test]
fn a_caller_that_gives_up_cancels_its_call_and_the_owner_falls_idle() {
    let folder = tempfile::tempdir().unwrap();
    let (home, progress) = (Home::at(folder.path()), Progress::default());
    let (sender, keys) = mpsc::channel();
    let owner = serve(&home, Role::Headless, sender);
    thread::scope(|scope| {
        let waiting = scope.spawn(|| client(&home).call_until::<String>("wait", &(), &progress));
        keys.recv().unwrap();
        progress.cancel();
        assert_eq!(waiting.join().unwrap().unwrap_err().to_string(), "cancelled");
    });
    assert!(client(&home).call::<String>("echo", &7).unwrap_err().to_string().contains("cannot understand"));
    owner.wait_until_idle(Duration::from_millis(1));
    assert!(keys.try_recv().is_ok());
}

#[test]
fn an_owner_that_cannot_start_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let client = Client::new(Home::at(folder.path()), || {
        let mut command = Command::new("sh");
        command.args(["-c", "echo no room >&2; exit 2"]);
        command
    });
    let error = client.call::<String>("echo", &"").unwrap_err();
    assert_eq!(error.to_string(), "the store's owner could not start: no room");
}
