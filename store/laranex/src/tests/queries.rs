//! The tools' answers.

use expect_test::expect;
use serde_json::json;

use super::*;

#[test]
fn an_answer_has_known_keys_only_in_a_fixed_order() {
    let snapshot = load(&edited(CHOIR, "/models/1/fromTheFuture", json!(1)));
    let answer = snapshot.call("schema_get_model", json!({"model": "Song", "other": 1}).as_object().unwrap());
    expect![[r#"
        {
          "model": {
            "id": "Song",
            "className": "Song",
            "tables": [
              "songs"
            ],
            "primaryKey": [
              "id"
            ],
            "source": null
          },
          "revision": "R",
          "total": 0,
          "offset": 0,
          "limit": 25,
          "items": [],
          "nextOffset": null
        }"#]]
    .assert_eq(&answer.unwrap().replace(&snapshot.revision, "R"));
}

#[test]
fn a_table_has_what_it_owns_and_what_refers_to_it() {
    let snapshot = load(CHOIR);
    let answer = call(&snapshot, "schema_get_table", json!({"table": "singers"})).unwrap();
    let counts = json!({
        "columns": 4, "indexes": 2, "foreign_keys": 0, "constraints": 1, "models": 1, "relationships": 2, "links": 1,
        "derived_links": 0, "diagnostics": 1,
    });
    assert_eq!(answer["counts"], counts);
    assert_eq!(answer["items"][1]["drift"][0]["field"], "typeName");
    assert_eq!(listed(&snapshot, "schema_overview", json!({}), "/counts/drift"), json!([1, 0, 0, 0]));
    let related = |arguments, pointer| listed(&snapshot, "schema_get_relationships", arguments, pointer);
    assert_eq!(related(json!({"table": "parts"}), "/id"), json!(["repertoire"]));
    assert_eq!(related(json!({"table": "singers", "kind": "foreign_key"}), "/table"), json!(["songs", "parts"]));
}

#[test]
fn search_folds_case_fully_and_never_spans_two_names() {
    let snapshot = load(CHOIR);
    let found = |query: &str| listed(&snapshot, "schema_search", json!({"query_text": query}), "/name");
    assert_eq!(found("STRASSE"), json!(["Straße"]));
    assert_eq!(found("song"), json!(["songs", "song_id", "Song"]));
    assert_eq!(found("main.music."), json!(["songs"]));
    assert_eq!(found("mentor belongs"), json!(["mentor"]));
    assert_eq!(found("singersid"), json!([]));
}

#[test]
fn pages_stop_at_the_limit_or_the_byte_cap() {
    let page = |pointer: &str, size: usize, offset: usize| {
        let snapshot = load(&edited(CHOIR, &format!("{SINGERS}{pointer}"), json!("x".repeat(size))));
        let answer = call(&snapshot, "schema_get_table", json!({"table": "singers", "offset": offset, "limit": 3}));
        answer.map(|answer| (answer["items"].as_array().unwrap().len(), answer["nextOffset"].as_u64()))
    };
    assert_eq!(page("/note", 1, 0), Ok((3, Some(3))));
    assert_eq!(page("/note", 1, 3), Ok((1, None)));
    assert_eq!(page("/note", 1, usize::MAX), Ok((0, None)));
    assert_eq!(page("/columns/1/note", 65_000, 0), Ok((1, Some(1))));
    assert!(page("/columns/1/note", 65_000, 1).unwrap_err().ends_with("One result exceeds the response byte limit"));
    assert!(page("/note", 66_000, 9).unwrap_err().ends_with("Response metadata exceeds the response byte limit"));
}

#[test]
fn errors_come_in_the_order_of_the_protocol() {
    let snapshot = load(CHOIR);
    for (tool, arguments, message) in [
        ("search", json!({"query_text": "", "limit": 1.0}), "limit must be an integer from 1 to 100"),
        ("search", json!({"query_text": "", "revision": "x"}), "query must contain 1 to 200 characters"),
        ("get_table", json!({}), "table is required"),
        ("get_table", json!({"table": "../x"}), "Unknown table ID; use schema_overview or schema_search"),
        ("get_model", json!({"model": ""}), "Unknown model ID; use schema_search"),
        ("get_relationships", json!({"table": ""}), "Unknown table ID"),
        ("compare", json!({"comparison": "", "baseline": "x:"}), "Unknown comparison ID; use schema_compare"),
        ("compare", json!({"baseline": "x:", "target": "x"}), "baseline must be CONNECTION or CONNECTION:SCHEMA"),
        ("compare", json!({"target": "x", "change": "extra"}), "Unknown target connection; use schema_overview"),
        ("overview", json!({"revision": ""}), "Document revision differs; restart pagination without revision"),
    ] {
        let tool = format!("schema_{tool}");
        assert_eq!(call(&snapshot, &tool, arguments), Err(format!("Error executing tool {tool}: {message}")));
    }
    assert_eq!(call(&snapshot, "drop", json!({})), Err("Unknown tool: drop".to_owned()));
}
