//! Pictures and frame times from the command line.

use crate::support::{Home, SHOP};

#[test]
fn svg_and_html_show_every_table_as_text() {
    let home = Home::new();
    let svg = home.ok(&["export", SHOP, "--to", "svg"]);
    assert!(svg.starts_with("<svg ") && svg.contains(">order_items</text>"));
    assert!(svg.contains(r#"data-child="order_items" data-parent="orders""#));
    assert!(home.ok(&["export", SHOP, "--to", "html"]).contains(svg.trim_end()));
    assert_ne!(home.ok(&["export", SHOP, "--to", "svg", "--dark"]), svg);
    assert!(home.fails(&["export", SHOP, "--to", "svg", "--view", "Sales"]).contains("no context view named Sales"));
}

#[test]
fn png_needs_no_graphics_driver() {
    let home = Home::new();
    home.write("one.sql", "CREATE TABLE kiln (id int PRIMARY KEY);");
    let mut export = home.command(&["export", "one.sql", "--to", "png", "-o", "one.png"]);
    assert!(export.env("WGPU_BACKEND", "noop").status().unwrap().success());
    assert!(std::fs::read(home.path().join("one.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn bench_reports_each_gesture() {
    let home = Home::new();
    home.write("two.sql", "CREATE TABLE kiln (id int PRIMARY KEY); CREATE TABLE pot (kiln_id int REFERENCES kiln);");
    let report: serde_json::Value = serde_json::from_str(&home.ok(&["bench", "two.sql", "--json"])).unwrap();
    assert!(report["adapter"].as_str().is_some_and(|name| !name.is_empty()));
    for gesture in ["pan_fitted", "pan_readable", "zoom", "drag", "drag_hub"] {
        let times = ["cpu_ms", "median_ms", "p95_ms"].map(|field| report["scenes"][gesture][field].as_f64().unwrap());
        assert!(times[0] > 0.0 && times.is_sorted(), "{gesture}: {times:?}");
    }
}
