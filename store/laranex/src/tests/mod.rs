//! Tests on a document that we wrote, and on documents that we export.

mod exchange;
mod queries;
mod reading;

use serde_json::Value;

use crate::Snapshot;

const CHOIR: &str = include_str!("../../../../tests/samples/choir.laranex.json");
const SINGERS: &str = "/connections/0/tables/0";

/// The document with one value set, at a JSON pointer whose parent exists.
fn edited(document: &str, pointer: &str, value: Value) -> String {
    let mut root: Value = serde_json::from_str(document).unwrap();
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    root.pointer_mut(parent).unwrap()[key] = value;
    root.to_string()
}

#[track_caller]
fn load(document: &str) -> Snapshot {
    Snapshot::parse(document.as_bytes()).unwrap()
}

#[track_caller]
fn refusal(document: &str) -> String {
    Snapshot::parse(document.as_bytes()).err().expect("the document was accepted").to_string()
}

fn call(snapshot: &Snapshot, tool: &str, arguments: Value) -> Result<Value, String> {
    snapshot.call(tool, arguments.as_object().unwrap()).map(|text| serde_json::from_str(&text).unwrap())
}

/// The value at `pointer` in each item of a page.
#[track_caller]
fn listed(snapshot: &Snapshot, tool: &str, arguments: Value, pointer: &str) -> Value {
    let page = call(snapshot, tool, arguments).unwrap();
    page["items"].as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
}
