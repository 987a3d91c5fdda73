//! Reading the source again.

use crowfoot_schema::{Constraint, ConstraintKind, ForeignKey};

use super::*;
use crate::Side;

fn refresh(store: &Store, sql: &str) -> Outcome {
    store.workspace.refresh(store.id, &me(), PLAIN, store.source(sql)).unwrap()
}

fn annotate(table: &mut Table) {
    table.comment = Some("People".to_owned());
    let key = ForeignKey::new(vec![table.columns[1].id], table.id, vec![table.columns[0].id]);
    table.constraints.push(Constraint::new(None, ConstraintKind::VirtualRelation(key)));
}

#[test]
fn refresh_is_one_undoable_step_that_keeps_the_persons_work() {
    let store = Store::new();
    assert_eq!(refresh(&store, SHOP).step, None);
    store.edit("users", annotate);
    store.edit("users", add("email"));
    store.edit("orders", |table| table.columns[2].name = "amount".into());
    let before = store.state().diagram.clone();
    let sql = format!(
        "{SHOP} ALTER TABLE users ADD email text; ALTER TABLE orders ALTER total TYPE real; CREATE TABLE tags (id int);"
    );
    let after = refresh(&store, &sql).after;
    assert_eq!(store.state().conflicts, []);
    assert_eq!(after.schema.find_table("users"), before.schema.find_table("users"));
    assert_eq!(store.columns("orders"), "id integer, user_id integer, amount real");
    assert!(before.sheet.placements.iter().all(|(id, at)| after.sheet.placements[id] == *at));
    assert_eq!(after.sheet.placements.len(), 3);
    assert_eq!(store.undo().unwrap().after, before);
    assert!(refresh(&store, &sql).after.schema.find_table("tags").is_some());
}

#[test]
fn a_conflict_is_named_and_waits_for_the_person() {
    let mut store = Store::new();
    store.edit("orders", retype(2, "bigint"));
    refresh(&store, &SHOP.replace("total int", "total real"));
    store.restart();
    let conflicts = store.state().conflicts.clone();
    assert_eq!(conflicts[0].to_string(), "column orders.total: yours: type bigint; theirs: type real");
    store.workspace.settle(store.id, &me(), &conflicts, Side::Theirs).unwrap();
    assert!(store.columns("orders").ends_with("total real") && store.state().conflicts.is_empty());
}

#[test]
fn the_same_source_again_reopens_its_diagram() {
    let store = Store::new();
    let changed = store.source(&SHOP.replace("name text", "name text, born date"));
    let imported = store.workspace.import(changed, &me(), None, &Progress::default()).unwrap();
    assert!(imported.reopened && imported.id == store.id && !store.state().unsaved);
    assert_eq!(store.causes(), ["import", "refresh"]);
}

#[test]
fn a_clone_that_never_read_the_source_keeps_descriptions_and_virtual_relations() {
    let mut store = Store::new();
    store.edit("users", annotate);
    let file = store.workspace.save(store.id, Some(&store.path(""))).unwrap();
    store.workspace.delete(store.id).unwrap();
    store.id = store.workspace.open_file(&file, &me()).unwrap();
    let refreshed = refresh(&store, &SHOP.replace(", total int", ""));
    assert_eq!(refreshed.after.schema.find_table("users"), refreshed.before.schema.find_table("users"));
    assert_eq!(store.columns("orders"), "id integer, user_id integer");
}

#[test]
fn a_clones_first_reading_of_its_database_keeps_design_that_is_not_migrated() {
    let mut store = Store::new();
    store.edit("orders", |table| table.columns[2].name = "amount".into());
    store.edit("orders", add("note"));
    let from_database = |diagram: &mut Diagram| {
        diagram.properties.origin.get_or_insert_default().is_database = true;
        Ok(String::new())
    };
    store.workspace.edit(store.id, &me(), PLAIN, from_database).unwrap();
    let file = store.workspace.save(store.id, Some(&store.path(""))).unwrap();
    store.workspace.delete(store.id).unwrap();
    store.id = store.workspace.open_file(&file, &me()).unwrap();
    refresh(&store, &SHOP.replace("name text", "name text, born date"));
    assert_eq!(store.columns("orders"), "id integer, user_id integer, amount integer, note text");
    assert!(store.columns("users").ends_with("born date") && store.state().conflicts.is_empty());
}
