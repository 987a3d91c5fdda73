//! The bundled fonts, and making a person's text fit: harmless, elided or wrapped.

mod shaper;

use std::borrow::Cow;

pub use shaper::{FallbackFont, fallback_fonts};
pub(crate) use shaper::{for_each_glyph, glyph_mask};

use crate::shape::Style;

/// No line on the canvas has room for more characters, so the rest are never shaped.
const LONGEST_LINE: usize = 600;
const ELLIPSIS: char = '…';

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Font {
    Sans,
    Strong,
    Mono,
}

impl Font {
    const ALL: [Self; 3] = [Self::Sans, Self::Strong, Self::Mono];

    pub fn bytes(self) -> &'static [u8] {
        static SANS: &[u8] = include_bytes!("../../fonts/Inter-Regular.otf");
        static STRONG: &[u8] = include_bytes!("../../fonts/Inter-SemiBold.otf");
        static MONO: &[u8] = include_bytes!("../../fonts/JetBrainsMono-Regular.ttf");
        match self {
            Self::Sans => SANS,
            Self::Strong => STRONG,
            Self::Mono => MONO,
        }
    }
}

/// Spells out the characters that would break a line, reorder its neighbours or be invalid in XML.
pub(crate) fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |character: char| {
        character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_harmful) {
        return text.into();
    }
    let spelled = |character: char| match is_harmful(character) {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    text.chars().map(spelled).collect::<String>().into()
}

fn shapeable(text: &str) -> &str {
    text.char_indices().nth(LONGEST_LINE).map_or(text, |(end, _)| &text[..end])
}

impl Style {
    pub fn width(&self, text: &str) -> f32 {
        for_each_glyph(self.font, shapeable(text), |_| {}) * self.size
    }

    /// The text made harmless, and cut with an ellipsis if it is wider than `room`.
    pub fn elide(&self, text: &str, room: f32) -> String {
        let text = harmless(text);
        if self.fits(&text, room) { text.into_owned() } else { self.cut(&text, room) }
    }

    /// At most `most` harmless lines, broken between words or parts of a name, and whether that is all.
    pub fn wrap(&self, text: &str, room: f32, most: usize) -> (Vec<String>, bool) {
        let mut lines: Vec<String> = Vec::new();
        for paragraph in text.lines() {
            let paragraph = paragraph.replace('\t', "    ");
            let mut rest = &*harmless(&paragraph);
            loop {
                if lines.len() == most {
                    if let Some(last) = lines.last_mut() {
                        *last = self.cut(&format!("{last}{}", shapeable(rest)), room);
                    }
                    return (lines, false);
                }
                let (line, after) = rest.split_at(self.line_end(rest, room));
                lines.push(line.to_owned());
                rest = after;
                if rest.is_empty() {
                    break;
                }
            }
        }
        (lines, true)
    }

    fn fits(&self, text: &str, room: f32) -> bool {
        shapeable(text).len() == text.len() && self.width(text) <= room
    }

    fn cut(&self, text: &str, room: f32) -> String {
        let room = room - self.width(ELLIPSIS.encode_utf8(&mut [0; 4]));
        if room < 0.0 { String::new() } else { format!("{}{ELLIPSIS}", self.longest_start(text, room).trim_end()) }
    }

    /// A line takes at least one character, however little room there is.
    fn line_end(&self, text: &str, room: f32) -> usize {
        if self.fits(text, room) {
            return text.len();
        }
        let start = self.longest_start(text, room);
        let after_break = start.rfind([' ', '_', '.', '-']).map(|index| index + 1);
        after_break.unwrap_or(start.len()).max(text.chars().next().map_or(0, char::len_utf8))
    }

    fn longest_start<'a>(&self, text: &'a str, room: f32) -> &'a str {
        let ends: Vec<_> =
            shapeable(text).char_indices().map(|(index, character)| index + character.len_utf8()).collect();
        let fitting = ends.partition_point(|&end| self.width(&text[..end]) <= room);
        &text[..ends[..fitting].last().copied().unwrap_or(0)]
    }
}
