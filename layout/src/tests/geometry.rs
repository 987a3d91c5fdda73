//! The geometry format.

use super::*;

fn laid_out(text: &str, keep_positions: bool) -> Result<Geometry, String> {
    let mut geometry: Geometry = serde_json::from_str(text).unwrap();
    arrange_geometry(&mut geometry, keep_positions, &Progress::default()).map_err(|error| error.to_string())?;
    Ok(geometry)
}

#[test]
fn two_related_tables_get_a_straight_line() {
    let text = r#"{"tables": [{"id": "a", "w": 160, "h": 98}, {"id": "b", "w": 200.5, "h": 120}],
        "relations": [{"id": "r", "from": "b", "to": "a", "from_y": 87, "to_y": 43}]}"#;
    let geometry = laid_out(text, false).unwrap();
    assert_eq!((geometry.relations[0].points.len(), geometry.tables[1].w), (2, 200.5));
    assert_eq!(serde_json::from_str::<Geometry>(&geometry.to_json().unwrap()).unwrap(), geometry);
}

#[test]
fn a_row_that_refers_to_itself_is_led_round_its_table() {
    let text = r#"{"tables": [{"id": "a", "x": 0, "y": 0, "w": 160, "h": 98}],
        "relations": [{"id": "r", "from": "a", "to": "a", "from_y": 43, "to_y": 43}]}"#;
    let points = &laid_out(text, true).unwrap().relations[0].points;
    assert_eq!((points.len(), points[0], points[5]), (6, [160.0, 43.0], [0.0, 43.0]));
}

#[test]
fn level_rows_of_tables_that_touch_are_joined_round_the_outside() {
    let text = r#"{"tables": [{"id": "a", "x": 0, "y": 0, "w": 160, "h": 98}, {"id": "b", "x": 160, "y": 0, "w": 160, "h": 98}],
        "relations": [{"id": "r", "from": "a", "to": "b", "from_y": 43, "to_y": 43}]}"#;
    let points = &laid_out(text, true).unwrap().relations[0].points;
    assert_eq!((points.len(), points[0], points[5]), (6, [0.0, 43.0], [320.0, 43.0]));
}

#[test]
fn bad_geometry_is_refused_with_its_cause() {
    let table = r#"{"id": "a", "w": 160, "h": 98}"#;
    let row = r#"[{"id": "r", "from": "a", "to": "a", "from_y": 99, "to_y": 43}]"#;
    let giants = (0..100).map(|id| format!(r#"{{"id": "{id}", "w": 10000, "h": 100000}}"#)).join(",");
    let stray = r#"[{"id": "r", "from": "a", "to": "b", "from_y": 43, "to_y": 43}]"#;
    for (text, cause) in [
        (format!(r#"{{"tables": [{giants}]}}"#), "the tables need more than 100000000000 square units in all"),
        (
            format!(r#"{{"tables": [{table}], "relations": {stray}}}"#),
            r#"relation "r" names the table "b", which is not there"#,
        ),
        (format!(r#"{{"tables": [{table}, {table}]}}"#), r#"two tables have the id "a""#),
        (format!(r#"{{"tables": [{table}]}}"#), r#"table "a" has no x and y to keep"#),
        (format!(r#"{{"tables": [{table}], "relations": {row}}}"#), r#"from_y of "r" must be between 0 and 98"#),
        (r#"{"tables": [{"id": "a", "w": 1e30, "h": 98}]}"#.into(), r#"w of "a" must be between 1 and 10000"#),
    ] {
        assert_eq!(laid_out(&text, true), Err(cause.to_owned()));
    }
}

#[test]
fn a_line_that_is_walled_in_passes_through_no_more_tables_than_it_must() {
    let ring = [(-300, -300, 800, 50), (-300, 350, 800, 50), (-300, -300, 50, 700), (450, -300, 50, 700)];
    let others = [(0, 0, 160, 98), (2000, 0, 160, 98), (900, -100, 160, 300), (1400, -100, 160, 300)];
    let rects = others.into_iter().chain(ring).map(|(x, y, w, h)| Rect::new(Point::new(x, y), Point::new(w, h)));
    let tables = rects.clone().enumerate().map(|(id, rect)| {
        format!(
            r#"{{"id": "{id}", "x": {}, "y": {}, "w": {}, "h": {}}}"#,
            rect.min.x,
            rect.min.y,
            rect.width(),
            rect.height()
        )
    });
    let tables = tables.format(",").to_string();
    for (from, to) in [(0, 1), (1, 0)] {
        let relation = format!(r#"{{"id": "r", "from": "{from}", "to": "{to}", "from_y": 43, "to_y": 43}}"#);
        let geometry = laid_out(&format!(r#"{{"tables": [{tables}], "relations": [{relation}]}}"#), true).unwrap();
        let points = geometry.relations[0].points.iter().map(|&[x, y]| Point::new(x as i32, y as i32)).collect_vec();
        assert_eq!(rects.clone().filter(|&rect| runs_through(&points, rect)).count(), 1, "{points:?}");
    }
}
