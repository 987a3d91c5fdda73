//! `crowfoot layout` and `export --to geometry`.

use serde_json::Value;

use crate::support::{Home, SHOP};

#[test]
fn exported_geometry_is_routed_again_on_the_same_positions() {
    let home = Home::new();
    let exported = home.ok(&["export", SHOP, "--to", "geometry"]);
    assert_eq!(exported, home.ok(&["export", SHOP, "--to", "geometry"]));
    let file = home.write("shop.json", format!("\u{feff}{exported}"));
    let routed = home.ok(&["layout", file.to_str().unwrap(), "--keep-positions"]);
    let [exported, routed] = [exported, routed].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert_eq!(exported["tables"], routed["tables"]);
    let relations = routed["relations"].as_array().unwrap();
    assert!(relations.len() > 20 && relations.iter().all(|relation| relation["points"][1].is_array()));
}

#[test]
fn a_relation_to_nowhere_is_refused_by_name() {
    let home = Home::new();
    let text = r#"{"tables": [{"id": "kiln", "w": 160, "h": 54}],
        "relations": [{"id": "r1", "from": "kiln", "to": "glaze", "from_y": 43, "to_y": 43}]}"#;
    let file = home.write("broken.json", text);
    let message = home.fails(&["layout", file.to_str().unwrap()]);
    assert!(message.contains(r#"relation "r1" names the table "glaze""#), "{message}");
}
