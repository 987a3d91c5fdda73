//! The window, as a person meets it.

use crowfoot_render::Theme;
use crowfoot_schema::Dialect;
use crowfoot_tests::TestDatabase;
use serde_json::Value;

use crate::desktop::{Desktop, SCREEN, wait_for};
use crate::support::{Home, SHOP};

const HEADER: f64 = 18.0;

fn row(place: usize) -> f64 {
    48.0 + 24.0 * place as f64
}

fn json(home: &Home, arguments: &[&str]) -> Value {
    serde_json::from_str(&home.ok(arguments)).unwrap()
}

fn corner(home: &Home, diagram: &str, table: &str) -> [f64; 2] {
    let geometry = json(home, &["export", diagram, "--to", "geometry"]);
    let is_it = |card: &&Value| card["id"].as_str().unwrap().rsplit('.').next() == Some(table);
    let card = geometry["tables"].as_array().unwrap().iter().find(is_it).unwrap();
    ["x", "y"].map(|axis| card[axis].as_f64().unwrap())
}

/// Where on the screen these parts of cards are. The bars must be hidden.
fn spots<const N: usize>(desktop: &Desktop, diagram: &str, parts: [(&str, f64); N]) -> [[f64; 2]; N] {
    let (centre, zoom) = desktop.camera();
    parts.map(|(table, down)| {
        let corner = corner(&desktop.home, diagram, table);
        [0, 1].map(|axis| (corner[axis] + [80.0, down][axis] - centre[axis]) * zoom + SCREEN[axis] / 2.0)
    })
}

#[track_caller]
fn wait_for_step(home: &Home, diagram: &str, words: &str) {
    let is_last = |history: Value| history.as_array()?.last()?["summary"].as_str()?.contains(words).then_some(());
    wait_for(words, || is_last(json(home, &["history", diagram, "--json"])));
}

#[test]
fn a_shop_is_designed_from_nothing_saved_and_reopened_and_its_ddl_runs() {
    let mut desktop = Desktop::new();
    desktop.open(&[], "Sample shop");
    desktop.keys("F10 ctrl+n");
    desktop.types("Shop\n");
    desktop.wait_for_title("Shop");
    for (at, typed) in [
        ([100.0, 80.0], "customers\nemail\ttext not null unique\n\n"),
        ([500.0, 80.0], "orders\nbuyer_id\nplaced_at\n\n"),
        ([100.0, 420.0], "products\nprice\tnum\n\n"),
        ([500.0, 420.0], "tags\nname\n\n"),
    ] {
        desktop.point(at);
        desktop.types(&format!("t{typed}"));
    }
    let [buyer, customer, order, product, tag] = spots(
        &desktop,
        "Shop",
        [("orders", row(1)), ("customers", row(0)), ("orders", row(0)), ("products", row(0)), ("tags", row(0))],
    );
    desktop.drag(buyer, customer);
    desktop.keys("Return");
    desktop.drag(product, tag);
    desktop.keys("Down Down Down Return");
    desktop.drag(order, product);
    desktop.keys("Down Down Return");
    wait_for_step(&desktop.home, "Shop", "Relate orders and products");

    desktop.keys("ctrl+f");
    desktop.types("custmrs\n");
    desktop.keys("ctrl+g");
    desktop.types("People\n");
    wait_for_step(&desktop.home, "Shop", "Create group People");
    desktop.keys("ctrl+f");
    desktop.types("tags\n");
    desktop.keys("Delete");
    wait_for_step(&desktop.home, "Shop", "Drop tags");
    desktop.keys("ctrl+z ctrl+s Return");
    let file = desktop.home.path().join("Shop.crowfoot.json");
    assert!(wait_for("the diagram file", || std::fs::read_to_string(&file).ok()).contains("People"));
    desktop.quit();

    // A teammate has only the file.
    let mut teammate = Desktop::new();
    teammate.open(&[file.to_str().unwrap()], "Shop");
    teammate.keys("ctrl+e Return");
    let ddl = wait_for("the export", || std::fs::read_to_string(teammate.home.path().join("Shop.sql")).ok());
    let database = TestDatabase::with(Dialect::Postgres, &ddl);
    assert_eq!(database.value("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "5");
    assert_eq!(database.value("SELECT count(*) FROM pg_constraint WHERE contype = 'f'"), "3");
    assert!(database.try_run("INSERT INTO orders (buyer_id) VALUES (1)").is_err());
}

#[test]
fn the_canvas_pans_zooms_and_drags_and_a_crash_loses_nothing() {
    let mut desktop = Desktop::new();
    desktop.open(&[SHOP], "shop");
    desktop.keys("F10 0");
    let (fitted, fitted_zoom) = desktop.camera();
    desktop.drag([8.0, 8.0], [108.0, 8.0]);
    assert!(((fitted[0] - desktop.camera().0[0]) * fitted_zoom - 100.0).abs() < 1.0);

    let [before] = spots(&desktop, "shop", [("orders", HEADER)]);
    desktop.point(before);
    desktop.xdotool(&["click", "--repeat", "3", "4"]);
    let [after] = spots(&desktop, "shop", [("orders", HEADER)]);
    assert!(desktop.camera().1 > fitted_zoom * 1.3 && (after[0] - before[0]).hypot(after[1] - before[1]) < 3.0);

    let (placed, picture) = (corner(&desktop.home, "shop", "orders"), desktop.screen());
    desktop.drag(after, [SCREEN[0] - after[0], after[1] + if after[1] < 400.0 { 150.0 } else { -150.0 }]);
    wait_for_step(&desktop.home, "shop", "Move orders");
    let moved = corner(&desktop.home, "shop", "orders");
    assert_ne!(moved, placed);
    wait_for("the screen to change", || (desktop.screen() != picture).then_some(()));

    let camera = desktop.camera();
    desktop.crash();
    desktop.open(&[], "shop");
    assert_eq!(corner(&desktop.home, "shop", "orders"), moved);
    assert_eq!(desktop.camera().1, camera.1);
    desktop.keys("ctrl+z");
    wait_for("the undo", || (corner(&desktop.home, "shop", "orders") == placed).then_some(()));
}

#[test]
fn a_column_dropped_on_the_canvas_is_migrated_by_clicks() {
    let database =
        TestDatabase::with(Dialect::Postgres, "CREATE TABLE hens (id int, eggs int); INSERT INTO hens VALUES (7, 3)");
    let mut desktop = Desktop::new();
    desktop.open(&[&database.url()], database.name());
    desktop.keys("ctrl+f");
    desktop.types("eggs\n");
    desktop.keys("Delete F7");
    desktop.clicks(Theme::LIGHT.accent);
    desktop.types(database.name());
    desktop.clicks(Theme::LIGHT.dropped);
    wait_for_step(&desktop.home, database.name(), "Applied statement 1");
    assert_eq!(database.query("SELECT * FROM hens"), [["7"]]);
    desktop.home.fails(&["undo", database.name()]);
}

#[test]
fn a_second_start_hands_its_source_to_the_open_window() {
    let mut desktop = Desktop::new();
    desktop.home.ok(&["import", SHOP]);
    desktop.open(&["shop"], "shop");
    desktop.home.write("farm.sql", "CREATE TABLE hens (id int);");
    assert!(desktop.command(&["farm.sql"]).status().unwrap().success());
    let window = desktop.wait_for_title("farm");
    desktop.xdotool(&["windowsize", &window, "800", "500"]);
    desktop.types("teggs\n\n");
    wait_for_step(&desktop.home, "farm", "Create table eggs");
    desktop.quit();
    assert!(desktop.home.ok(&["export", "farm", "--to", "sql"]).contains("eggs"));
}

#[test]
fn with_no_graphics_driver_it_says_what_to_install() {
    let desktop = Desktop::new();
    let output = desktop.command(&[]).env("WGPU_BACKEND", "metal").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("mesa-vulkan-drivers"));
}

#[test]
fn with_no_display_it_stores_the_sample_once_and_draws_its_picture() {
    let home = Home::new();
    for _ in 0..2 {
        let (stdout, stderr) = home.exits(0, &[]);
        assert!(stderr.contains("no display") && stdout.contains("claude mcp add"), "{stdout}{stderr}");
        let picture = stdout.lines().find_map(|line| line.strip_prefix("Its picture: ")).unwrap();
        assert!(std::fs::read(picture).unwrap().starts_with(b"\x89PNG"));
    }
    assert_eq!(json(&home, &["list", "--json"]).as_array().unwrap().len(), 1);
}
