//! JSON text, the revision, and what start-up refuses.

use serde_json::{Value, json};

use super::*;
use crate::is_document;
use crate::json::{Style, parse};

#[test]
fn numbers_have_one_spelling_in_answers_and_another_in_files() {
    let numbers =
        parse("[-0, 1.50, 1e2, 1E16, 0.00001, 15e-8, 1e-10, 123456789012345678901234567890, NaN, -1e999]").unwrap();
    let spelled = |style| numbers.to_text(style).split_whitespace().collect::<String>();
    let end = "1e-10,123456789012345678901234567890,NaN,-Infinity]";
    assert_eq!(spelled(Style::Answer), format!("[0,1.5,100.0,1e+16,0.00001,1.5e-7,{end}"));
    assert_eq!(spelled(Style::Canonical), format!("[0,1.5,100.0,1e+16,1e-05,1.5e-07,{end}"));
}

#[test]
fn canonical_form_sorts_by_code_point_and_keeps_the_last_of_a_repeated_key() {
    let value = parse(r#"{"\ud83d\ude00": {}, "\uff5e": 1, "a": "\u001f\/\u2028", "\uff5e": []}"#).unwrap();
    assert_eq!(value.to_text(Style::Canonical), "{\n  \"a\": \"\\u001f/\u{2028}\",\n  \"～\": [],\n  \"😀\": {}\n}\n");
}

#[test]
fn the_parser_agrees_with_serde_on_damaged_text() {
    let (mut random, pieces) = (fastrand::Rng::with_seed(9), r#"{}[]",:\ 01-.eué"#.chars().collect::<Vec<_>>());
    for _ in 0..5000 {
        let mut text: Vec<char> = r#"{"a": [1, -2.5, "é\n\u00e9", {}], "b": {"c": null, "d": true}}"#.chars().collect();
        for _ in 0..random.usize(1..3) {
            let place = random.usize(..text.len());
            text[place] = pieces[random.usize(..pieces.len())];
        }
        let text = String::from_iter(text);
        let ours =
            parse(&text).ok().map(|value| serde_json::from_str::<Value>(&value.to_text(Style::Compact)).unwrap());
        assert_eq!(ours, serde_json::from_str::<Value>(&text).ok(), "{text}");
    }
}

#[test]
fn the_revision_follows_content_and_not_how_the_file_was_saved() {
    let revision = load(CHOIR).revision;
    let utf16: Vec<u8> = format!("\u{feff}{CHOIR}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Snapshot::parse(&utf16).unwrap().revision, revision);
    assert_eq!(load(&format!("\u{feff}{}", CHOIR.replace('\n', "\r\n"))).revision, revision);
    assert_eq!(load(&edited(CHOIR, "/note", Value::Null)).revision, revision);
    assert_ne!(load(&edited(CHOIR, "/fromTheFuture", json!(1))).revision, revision);
}

#[test]
fn a_document_is_told_from_other_json() {
    assert!(is_document(CHOIR));
    assert!(!is_document(
        r#"{"format": "crowfoot", "name": "laranex-schema", "note": "\"format\": \"laranex-schema\""}"#
    ));
}

#[test]
fn bad_text_is_refused_with_its_place() {
    assert_eq!(refusal("{\n  \"é\" 1}"), "invalid JSON at line 2, column 7: expected a colon");
    assert!(refusal("").contains("the file ends where a value should be"));
    assert!(refusal(r#"["\ud800"]"#).contains("lone surrogate"));
    assert!(refusal(&"[".repeat(100_000)).contains("limit of 1000 levels"));
}

#[test]
fn each_broken_rule_is_named() {
    for (pointer, value, cause) in [
        ("/format", json!("other"), r#"its format is "other""#),
        ("/version", json!("3.0"), r#"version "3.0""#),
        ("/version", json!("2.01"), r#"version "2.01""#),
        ("/generator", json!({"name": "x"}), "$.generator.orm is missing"),
        ("/extensions", json!({"x": 1}), "$.extensions.x must be an object, not 1"),
        ("/source", json!("database"), "coverage.declared does not fit"),
        ("/connections/1/name", json!("main"), "two connections are named"),
        ("/connections/0/driver", json!("pgsql"), "must be spelled postgresql"),
        ("/connections/0/coverage/database/features/x", json!("partial"), "coverage is complete, but"),
        ("~/provenance", json!(["database", "database"]), "without repeats"),
        ("~/columns/1/provenance", json!(["database"]), "it has drift"),
        ("~/columns/1/name", json!("id"), "two columns named"),
        ("~/primaryKey", json!(["voice"]), "backs the primary key, but has other columns"),
        ("~/indexes/1/id", json!("singers_pkey"), "is used twice"),
        ("~/indexes/1/expression", json!(false), "expression is false"),
        ("~/indexes/1/predicate", json!("id > 0"), "partial is false"),
        ("~/indexes/0/backs", json!({"kind": "unique_constraint", "constraint": "no_self"}), "no unique constraint"),
        ("/connections/0/tables/2/foreignKeys/0/foreignTable", json!("venues"), "in another connection"),
        ("/connections/0/tables/2/foreignKeys/0/foreignColumns", json!(["x"]), r#"has no column "x""#),
        ("/relationships/0/relatedModel", Value::Null, "no relatedModel"),
        ("/relationships/1/pivot/parentColumns", json!([]), "pairs 0 columns with 1"),
        ("/links/0/state", json!("both"), "must be foreign_key"),
        ("/diagnostics/0/message", json!("Other."), "its content gives the id"),
        ("/migrations/0/current", json!(["a", "b"]), "must be diverged"),
        ("/migrations/0/current", json!(["c"]), "must be up_to_date"),
        ("/migrations/0/current", json!(["z"]), "must be unknown"),
        ("/migrations/0/current", json!([]), "must be uninitialized"),
        ("/migrations/0/pending", json!(["c"]), "pending does not follow"),
        ("/migrations/0/history/heads", json!(["b"]), "heads must be"),
        ("/migrations/0/versionTable", json!("songs"), "out of scope"),
        ("/inferredAssociations/0/links", json!([]), "links must be"),
        ("/inferredAssociations/0/model", json!("Singer"), "does not map"),
    ] {
        let message = refusal(&edited(CHOIR, &pointer.replace('~', SINGERS), value));
        assert!(message.contains(cause), "{pointer}: {message}");
    }
}
