//! Names, lists, journals that travel, and folders of migrations.

use std::fs::{self, File};

use crowfoot_schema::{Origin, Schema};

use super::*;

fn import(store: &Store, import: Import) -> Result<DiagramId> {
    Ok(store.workspace.import(import, &me(), None, &Progress::default())?.id)
}

fn names(listings: Result<Vec<crate::Listing>>) -> Vec<String> {
    listings.unwrap().into_iter().map(|listing| listing.name).collect()
}

#[test]
fn diagrams_are_renamed_duplicated_and_deleted() {
    let mut store = Store::new();
    let copy = store.workspace.duplicate(store.id, &me()).unwrap();
    assert_refused(store.workspace.rename(copy, &me(), "SHOP"), "already a diagram named SHOP");
    assert_refused(store.workspace.rename(copy, &me(), " "), "1 to 200 bytes");
    store.workspace.rename(copy, &me(), "café/2").unwrap();
    store.restart();
    assert_eq!(names(store.workspace.list()), ["café/2", "shop"]);
    assert_eq!(store.workspace.find("CAFÉ/2"), Ok(copy));
    assert_refused(store.workspace.find("shopp"), "did you mean shop?");
    store.workspace.delete(copy).unwrap();
    assert_refused(store.workspace.state(copy), "no diagram");
    assert_eq!(fs::read_dir(store.path("data/diagrams")).unwrap().count(), 1);
}

#[test]
fn a_repeated_import_makes_one_diagram() {
    let store = Store::new();
    let create = || {
        store.workspace.import(Import::new(Diagram::default()).named("new"), &me(), Some("key"), &Progress::default())
    };
    assert_eq!(create().unwrap().id, create().unwrap().id);
}

#[test]
fn search_matches_the_diagram_then_its_database_then_its_workspace() {
    let store = Store::new();
    for (name, location) in [
        ("Shop two", "postgres://prod@host/main"),
        ("Shop live", "mysql://host/prod_main?ssl=1"),
        ("prod", "sqlite:/shop/a.db"),
    ] {
        let mut diagram = Diagram::new(name, Schema::default());
        diagram.properties.origin = Some(Origin { location: location.into(), is_database: true, ..Origin::default() });
        import(&store, Import::new(diagram)).unwrap();
    }
    assert_eq!(names(store.workspace.search("shop prod")), ["Shop live"]);

    let folder = store.path("prod");
    fs::create_dir(&folder).unwrap();
    let text = crowfoot_formats::diagram_file::write(&Diagram::new("team", Schema::default()), &folder);
    fs::write(folder.join("team.crowfoot.json"), text).unwrap();
    store.workspace.add_folder(&folder).unwrap();
    assert_eq!(names(store.workspace.search("prod")), ["prod", "Shop live", "team"]);
    let opened = store.workspace.find("team").unwrap();
    assert_eq!(store.workspace.search("team").unwrap().iter().map(|it| it.id).collect::<Vec<_>>(), [Some(opened)]);
    store.workspace.remove_folder(&folder).unwrap();
    assert_eq!(store.workspace.folders(), Ok(Vec::new()));
}

#[test]
fn a_journal_carries_the_history_and_its_undo_but_not_the_file() {
    let mut store = Store::new();
    store.workspace.save(store.id, Some(&store.path(""))).unwrap();
    store.edit("users", add("email"));
    let path = store.path("shop.jsonl");
    store.workspace.export_journal(store.id, &mut File::create(&path).unwrap()).unwrap();
    store.id = import(&store, Import::of_path(&path).unwrap().named("moved")).unwrap();
    store.undo().unwrap();
    let state = store.state();
    assert_eq!((state.name(), state.unsaved, &state.file), ("moved", false, &None));
    assert_eq!(store.columns("users"), "id integer, name text");

    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() - 9]).unwrap();
    assert_refused(import(&store, Import::of_path(&path).unwrap()), "damaged at step 2");
    assert_eq!(names(store.workspace.list()), ["moved", "shop"]);
}

#[test]
fn a_folder_becomes_one_step_for_each_migration_and_no_table_moves() {
    let mut store = Store::new();
    let mut loaded = crowfoot_source::read_sql("app", SHOP, &Default::default()).unwrap();
    let last = loaded.diagram.schema.clone();
    let mut first = last.clone();
    first.tables.retain(|table| table.name.name == "users");
    let mut second = last.clone();
    second.tables.insert(Table::new(last.qualify("dropped")));
    loaded.migrations = vec![("1_users".into(), first), ("2_orders".into(), second), ("3_tidy".into(), last)];
    store.id = import(&store, loaded.into()).unwrap();
    let steps = store.workspace.history(store.id, &HistoryQuery::default()).unwrap();
    assert_eq!(steps.iter().map(|step| step.summary.as_str()).collect::<Vec<_>>(), ["3_tidy", "2_orders", "1_users"]);
    let sheets = [1, 2, 3].map(|step| store.workspace.diagram_at(store.id, step).unwrap().sheet);
    assert_eq!(sheets.each_ref().map(|sheet| (sheet.placements.len(), sheet.routes.len())), [(1, 0), (3, 1), (2, 1)]);
    assert!(sheets.iter().flat_map(|sheet| &sheet.placements).all(|(id, at)| sheets[1].placements[id] == *at));
}

#[test]
fn the_benchmark_runs() {
    let store = Store::new();
    let report = crate::bench::history(store.state().diagram.clone(), 120, &store.path("bench"), &Progress::default());
    assert!(report.unwrap().steps > 120);
}
