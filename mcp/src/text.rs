//! Builds answers. A name or a comment stays on its line, so it cannot pose as a part of the answer.

use std::fmt::{Display, Write};

use crate::wire::Answer;

#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn starting(line: impl Display) -> Self {
        let mut text = Self::default();
        text.line(line);
        text
    }

    pub fn line(&mut self, line: impl Display) {
        let start = self.0.len();
        // Writing to a string cannot fail.
        let _ = write!(self.0, "{line}");
        if self.0[start..].contains(char::is_control) {
            let raw = self.0.split_off(start);
            self.0.push_str(&on_one_line(&raw));
        }
        self.0.push('\n');
    }

    /// Text that has lines of its own, such as SQL.
    pub fn block(&mut self, block: &str) {
        self.0.push_str(block.trim_end());
        self.0.push('\n');
    }

    /// Nothing, if there are no items.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item: Display>) {
        self.short_list(heading, items, usize::MAX);
    }

    /// Items past `most` are only counted.
    pub fn short_list(&mut self, heading: &str, items: impl IntoIterator<Item: Display>, most: usize) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.line(format_args!("{heading}:"));
        }
        items.by_ref().take(most).for_each(|item| self.line(format_args!("  {item}")));
        if let more @ 1.. = items.count() {
            self.line(format_args!("  and {more} more"));
        }
    }

    pub fn end(mut self) -> String {
        self.0.pop();
        self.0
    }
}

impl From<Text> for Answer {
    fn from(text: Text) -> Self {
        text.end().into()
    }
}

pub fn on_one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line
}
