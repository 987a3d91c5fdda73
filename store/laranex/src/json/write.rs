//! Writes JSON in the three forms that the format defines.

use sha2::{Digest, Sha256};

use super::{Json, Member};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// On one line. Sizes are measured, and ids hashed, in this form.
    Compact,
    /// The text of a tool's answer.
    Answer,
    /// A file: sorted keys and a final newline.
    Canonical,
}

impl Json {
    pub fn to_text(&self, style: Style) -> String {
        let mut text = String::new();
        self.write(style, |piece| text.push_str(piece));
        text
    }

    /// Its beginning, for a message.
    pub fn excerpt(&self) -> String {
        self.to_text(Style::Compact).chars().filter(|character| !character.is_control()).take(60).collect()
    }

    pub fn compact_size(&self) -> usize {
        let mut size = 0;
        self.write(Style::Compact, |piece| size += piece.len());
        size
    }

    /// The SHA-256 of its text, in hex.
    pub fn digest(&self, style: Style) -> String {
        let mut hasher = Sha256::new();
        self.write(style, |piece| hasher.update(piece));
        hex::encode(hasher.finalize())
    }

    fn write(&self, style: Style, output: impl FnMut(&str)) {
        let mut writer = Writer { style, output, line_break: "\n".to_owned() };
        writer.value(self);
        if style == Style::Canonical {
            writer.put("\n");
        }
    }
}

struct Writer<F> {
    style: Style,
    output: F,
    /// A newline and the current indentation.
    line_break: String,
}

impl<F: FnMut(&str)> Writer<F> {
    fn put(&mut self, piece: &str) {
        (self.output)(piece);
    }

    fn value(&mut self, value: &Json) {
        match value {
            Json::Null => self.put("null"),
            Json::Bool(value) => self.put(if *value { "true" } else { "false" }),
            Json::Integer(digits) => self.put(digits),
            Json::Float(number) => self.put(&float_text(*number, self.style)),
            Json::Text(text) => self.string(text),
            Json::Array(items) => self.list(["[", "]"], items, Self::value),
            Json::Object(members) if self.style == Style::Canonical && !members.is_sorted_by_key(|(key, _)| key) => {
                let mut sorted: Vec<_> = members.iter().collect();
                sorted.sort_unstable_by_key(|&(key, _)| key);
                self.list(["{", "}"], &sorted, |writer, member| writer.member(member));
            }
            Json::Object(members) => self.list(["{", "}"], members, Self::member),
        }
    }

    fn member(&mut self, (key, value): &Member) {
        self.string(key);
        self.put(if self.style == Style::Compact { ":" } else { ": " });
        self.value(value);
    }

    fn list<T>(&mut self, [open, close]: [&str; 2], elements: &[T], write: impl Fn(&mut Self, &T)) {
        self.put(open);
        self.line_break.push_str("  ");
        for (place, element) in elements.iter().enumerate() {
            if place > 0 {
                self.put(",");
            }
            self.break_line();
            write(self, element);
        }
        self.line_break.truncate(self.line_break.len() - 2);
        if !elements.is_empty() {
            self.break_line();
        }
        self.put(close);
    }

    fn break_line(&mut self) {
        if self.style != Style::Compact {
            (self.output)(&self.line_break);
        }
    }

    fn string(&mut self, text: &str) {
        if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            self.put(&serde_json::Value::from(text).to_string());
        } else {
            self.put("\"");
            self.put(text);
            self.put("\"");
        }
    }
}

fn float_text(number: f64, style: Style) -> String {
    match serde_json::Number::from_f64(number) {
        None if number.is_nan() => "NaN".to_owned(),
        None => if number > 0.0 { "Infinity" } else { "-Infinity" }.to_owned(),
        // Outside answers, exponents start one power of ten sooner and have at least two digits.
        Some(_) if style != Style::Answer && (1e-9..1e-4).contains(&number.abs()) => {
            format!("{number:e}").replace("e-", "e-0")
        }
        Some(finite) => finite.to_string(),
    }
}
