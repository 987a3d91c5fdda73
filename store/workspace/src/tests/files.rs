//! Saving, and files that others change.

use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use crowfoot_formats::diagram_file;

use super::*;
use crate::Side;

/// What a teammate's commit does to the file.
pub(super) fn change_outside(file: &std::path::Path, change: impl FnOnce(&mut Diagram)) {
    let mut diagram = diagram_file::read(&fs::read(file).unwrap(), None).unwrap();
    change(&mut diagram);
    crate::file::write_atomically(file, &diagram_file::write(&diagram, file.parent().unwrap())).unwrap();
}

fn saved() -> (Store, PathBuf) {
    let store = Store::new();
    assert_refused(store.workspace.save(store.id, None), "no file yet");
    let file = store.workspace.save(store.id, Some(&store.path(""))).unwrap();
    assert_eq!(file, store.path("shop.crowfoot.json"));
    (store, file)
}

#[test]
fn only_saving_writes_the_file_and_undo_clears_the_unsaved_mark() {
    let (store, file) = saved();
    let text = fs::read_to_string(&file).unwrap();
    assert!(text.contains(r#""location": "shop.sql""#), "{text}");
    store.edit("users", add("email"));
    assert!(store.state().unsaved && fs::read_to_string(&file).unwrap() == text);
    store.workspace.save(store.id, None).unwrap();
    store.undo().unwrap();
    assert!(store.state().unsaved);
    store.redo().unwrap();
    assert!(!store.state().unsaved);
}

#[test]
fn the_watcher_merges_an_outside_change_as_one_step() {
    let (store, file) = saved();
    store.edit("users", add("ours"));
    let (sender, changes) = mpsc::channel();
    let _subscription = store.workspace.subscribe(move |id| _ = sender.send(id));
    change_outside(&file, |diagram| edit_table(diagram, "users", retype(1, "date")));
    assert_eq!(changes.recv_timeout(Duration::from_secs(60)), Ok(store.id));
    assert_eq!(store.columns("users"), "id integer, name date, ours text");
    assert_eq!(store.causes(), ["import", "edit", "file_changed"]);
    assert!(store.state().unsaved && store.state().conflicts.is_empty());
}

#[test]
fn a_conflict_with_the_file_blocks_saving_until_it_is_settled() {
    for (side, expected) in [(Side::Ours, "name date"), (Side::Theirs, "name real")] {
        let (mut store, file) = saved();
        store.edit("users", retype(1, "date"));
        store.restart();
        change_outside(&file, |diagram| edit_table(diagram, "users", retype(1, "real")));
        assert_refused(store.workspace.save(store.id, None), "column users.name: yours: type date; theirs: type real");
        store.workspace.settle(store.id, &me(), &store.state().conflicts, side).unwrap();
        store.workspace.save(store.id, None).unwrap();
        assert!(store.columns("users").ends_with(expected));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_never_overwritten() {
    let (store, file) = saved();
    let text = fs::read_to_string(&file).unwrap();
    store.edit("users", add("email"));
    for (broken, expected) in [
        (format!("<<<<<<< HEAD\n{text}"), "conflict marker"),
        (text.replacen(": 1,", ": 2,", 1), "newer Crowfoot"),
        (text[..50].to_owned(), "damaged"),
    ] {
        for path in [&file, &store.path("other.crowfoot.json")] {
            fs::write(path, &broken).unwrap();
            assert_refused(store.workspace.save(store.id, Some(path)), expected);
            assert_refused(store.workspace.open_file(path, &me()), expected);
            assert_eq!(fs::read_to_string(path).unwrap(), broken);
        }
        assert!(store.state().file_problem.as_ref().unwrap().contains(expected));
    }
    fs::write(&file, text).unwrap();
    store.workspace.save(store.id, None).unwrap();
    assert_eq!(store.state().file_problem, None);
}

#[test]
fn two_clones_keep_separate_logs_and_write_the_same_file() {
    let (store, file) = saved();
    let copy = store.path("copy.crowfoot.json");
    fs::copy(&file, &copy).unwrap();
    let clone = store.workspace.open_file(&copy, &me()).unwrap();
    assert_eq!(store.workspace.open_file(&copy, &me()).unwrap(), clone);
    store.edit("users", add("email"));
    let state = store.workspace.state(clone).unwrap();
    assert_eq!((state.name(), state.last_step, state.unsaved), ("shop-2", 1, false));
    store.workspace.save(clone, None).unwrap();
    assert_eq!(fs::read(copy).unwrap(), fs::read(file).unwrap());
}
