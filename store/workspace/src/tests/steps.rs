//! Editing, undo, revert and blame.

use std::sync::atomic::{AtomicUsize, Ordering};

use crowfoot_schema::{Estimates, Part};

use super::*;

#[test]
fn undo_and_redo_survive_a_restart_and_restore_the_same_ids_and_picture() {
    let mut store = Store::new();
    let start = store.state().diagram.clone();
    store.edit("users", add("email"));
    store.edit("orders", |table| table.name.name = "purchases".into());
    let end = store.state().diagram.clone();
    assert_eq!(store.undo().unwrap().summary, "Undo: Edit orders");
    store.restart();
    assert_eq!(
        (store.state().undo.as_deref(), store.state().redo.as_deref()),
        (Some("Edit users"), Some("Edit orders"))
    );
    assert_eq!(store.undo().unwrap().after, start);
    assert!(!store.state().unsaved);
    assert_refused(store.undo(), "nothing to undo");
    store.restart();
    store.redo().unwrap();
    assert_eq!(store.redo().unwrap().after, end);
    store.undo().unwrap();
    store.edit("users", add("phone"));
    assert_refused(store.redo(), "nothing to redo");
    assert_eq!(store.causes(), ["import", "edit", "edit", "undo", "undo", "redo", "redo", "undo", "edit"]);
}

#[test]
fn options_guard_rehearse_and_recognise_an_edit() {
    let mut store = Store::new();
    let wakes = Arc::new(AtomicUsize::new(0));
    let counter = wakes.clone();
    let _subscription = store.workspace.subscribe(move |_| _ = counter.fetch_add(1, Ordering::Relaxed));
    let stale = EditOptions { expected_revision: Some(7), ..EditOptions::default() };
    assert_refused(store.edit_as(&me(), &stale, "users", add("a")), "at revision 1, not 7");
    let dry =
        store.edit_as(&me(), &EditOptions { dry_run: true, ..EditOptions::default() }, "users", add("a")).unwrap();
    assert!(dry.step.is_none() && dry.after != dry.before && store.state().revision == 1);

    let keyed = EditOptions { key: Some("once".into()), expected_revision: Some(1), ..EditOptions::default() };
    let first = store.edit_as(&me(), &keyed, "users", add("a")).unwrap();
    assert_eq!(wakes.load(Ordering::Relaxed), 1);
    store.restart();
    let again = store.edit_as(&me(), &keyed, "users", add("a")).unwrap();
    assert!(again.repeated && (again.step, again.after) == (first.step, first.after));
    assert_eq!(store.columns("users"), "id integer, name text, a text");
}

#[test]
fn long_work_is_merged_with_what_was_done_meanwhile() {
    let store = Store::new();
    let (base, mut result) = (store.state().diagram.clone(), store.state().diagram.clone());
    edit_table(&mut result, "users", retype(1, "date"));
    store.edit("users", add("a"));
    store.workspace.commit(store.id, &me(), PLAIN, &base, &result, "Long").unwrap();
    assert_eq!(store.columns("users"), "id integer, name date, a text");
}

#[test]
fn revert_keeps_later_work_and_names_only_the_steps_that_depend_on_it() {
    let store = Store::new();
    let revert = |steps: &[u64]| store.workspace.revert(store.id, &me(), PLAIN, steps);
    let retyped = store.edit("orders", retype(2, "real"));
    store.edit("orders", |table| table.columns[2].name = "amount".into());
    store.edit("orders", retype(2, "date"));
    store.undo().unwrap();
    let again = store.edit("orders", retype(2, "bigint"));
    let added = store.edit("users", add("email"));
    store.edit("users", add("phone"));

    assert_eq!(revert(&[added]).unwrap().summary, "Revert step 7 (Edit users)");
    assert_eq!(store.columns("users"), "id integer, name text, phone text");
    assert_refused(revert(&[added]), "nothing of step 7");
    assert_refused(revert(&[1]), "created the diagram");
    assert_refused(revert(&[99]), "no step 99");

    assert_refused(revert(&[retyped]), "revert them together:\n  step 6 by");
    let dependents = store.workspace.plan_revert(store.id, &[retyped]).unwrap();
    assert_eq!(dependents.iter().map(|step| step.number).collect::<Vec<_>>(), [again]);
    revert(&[retyped, again]).unwrap();
    assert_eq!(store.columns("orders"), "id integer, user_id integer, amount integer");
}

#[test]
fn a_column_knows_who_changed_it_and_whose_own_work_it_is() {
    let store = Store::new();
    let robot = Author::agent("robot", Some("session"));
    store.edit_as(&robot, PLAIN, "users", add("email")).unwrap();
    let users = store.state().diagram.schema.find_table("users").unwrap().clone();
    let [name, email] = [1, 2].map(|at| Part::Column(users.id, users.columns[at].id));
    let is_own = |identity, part| store.workspace.is_own_work(store.id, identity, part).unwrap();
    store.edit("users", retype(1, "date"));
    assert!(is_own("session", email) && !is_own("another", email) && !is_own("session", name));
    store.edit("users", retype(2, "date"));
    assert!(!is_own("session", email));
    let blame = |part| {
        let steps = store.workspace.blame(store.id, part, &HistoryQuery::default()).unwrap();
        steps.iter().map(|step| step.number).collect::<Vec<_>>()
    };
    assert_eq!((blame(name), blame(email)), (vec![3, 1], vec![4, 2]));
}

#[test]
fn a_named_step_can_be_read_and_restored() {
    let mut store = Store::new();
    let step = store.edit("users", add("email"));
    let then = store.state().diagram.clone();
    store.workspace.name_step(store.id, step, "v1").unwrap();
    assert_refused(store.workspace.name_step(store.id, 1, "v1"), "step 2 is already named v1");
    store.edit("users", add("phone"));
    store.restart();
    assert_eq!(store.workspace.step(store.id, step).unwrap().name.as_deref(), Some("v1"));
    assert_eq!(store.workspace.resolve("shop@v1").unwrap().1, then);
    assert_refused(store.workspace.resolve("shop@9"), "there is no step 9; the last is 3");
    assert_eq!(store.workspace.restore(store.id, &me(), PLAIN, step).unwrap().after, then);
}

#[test]
fn undo_never_reverses_a_migration_that_ran() {
    let store = Store::new();
    store.edit("users", add("email"));
    let schema = store.state().diagram.schema.clone();
    let ran = store.workspace.record_migration(store.id, &me(), "Migrate", &schema, &Estimates::default()).unwrap();
    store.edit("users", add("phone"));
    store.undo().unwrap();
    assert_refused(store.undo(), "nothing to undo");
    assert_refused(store.workspace.revert(store.id, &me(), PLAIN, &[ran.step.unwrap()]), "a migration that ran");
}
