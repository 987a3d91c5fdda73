//! Lays JSON out so that one changed thing is one changed line.

use std::fmt::Write;

use serde_json::Value;

pub fn spread(document: &Value) -> String {
    let mut text = String::new();
    print(document, 0, &mut text);
    text + "\n"
}

/// Whether it is, or holds, a collection of things with ids.
fn holds_items(value: &Value) -> bool {
    let is_id = |key: &str| key.len() == 16 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    match value {
        Value::Array(items) => items.first().is_some_and(|item| item.get("id").or(item.get("rule")).is_some()),
        Value::Object(members) => members.iter().any(|(key, member)| is_id(key) || holds_items(member)),
        _ => false,
    }
}

fn print(value: &Value, depth: usize, text: &mut String) {
    let (brackets, entries): (_, Vec<(Option<&String>, &Value)>) = match value {
        Value::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Value::Object(members) => (['{', '}'], members.iter().map(|(key, member)| (Some(key), member)).collect()),
        // Writing to a string cannot fail.
        scalar => return write!(text, "{scalar}").unwrap_or_default(),
    };
    let is_spread = !entries.is_empty() && (depth < 2 || holds_items(value));
    let new_line =
        |text: &mut String, depth| text.extend(std::iter::once("\n").chain(std::iter::repeat_n("  ", depth)));
    text.push(brackets[0]);
    for (index, (key, entry)) in entries.into_iter().enumerate() {
        if index > 0 {
            text.push_str(if is_spread { "," } else { ", " });
        }
        if is_spread {
            new_line(text, depth + 1);
        }
        if let Some(key) = key {
            write!(text, "{}: ", Value::from(key.as_str())).unwrap_or_default();
        }
        print(entry, depth + 1, text);
    }
    if is_spread {
        new_line(text, depth);
    }
    text.push(brackets[1]);
}
