//! The measures of a card, which layout and drawing share. No font is read here.
//!
//! A row is: padding, icon gutter, name, gap, right-aligned type, mark gutter, padding.

use unicode_width::UnicodeWidthChar;

pub const HEADER_HEIGHT: i32 = 36;
pub const ROW_HEIGHT: i32 = 24;
/// Below the last row.
pub const FOOTER_HEIGHT: i32 = 6;
pub const PADDING: i32 = 12;
pub const ICON_GUTTER: i32 = 20;
pub const TYPE_GAP: i32 = 16;
pub const MARK_GUTTER: i32 = 12;
pub const MIN_WIDTH: i32 = 168;
/// Text that needs more is clipped.
pub const MAX_WIDTH: i32 = 480;
/// Kept free to the right of the title of a view or a partitioned table.
pub const BADGE_WIDTH: i32 = 52;

/// Inter SemiBold.
pub const TITLE_SIZE: f32 = 14.0;
/// Inter.
pub const NAME_SIZE: f32 = 13.0;
/// JetBrains Mono.
pub const TYPE_SIZE: f32 = 12.0;

/// The straight run at each end of a line, where the cardinality mark goes.
pub const STUB: i32 = 20;
/// The least distance between parallel lines that are strangers.
pub const TRACK: i32 = 6;

/// More than the distance at which lines pass a card, so that they do not run along the border.
pub const GROUP_PADDING: i32 = 44;
/// On top of the padding.
pub const GROUP_TITLE_HEIGHT: i32 = 40;
/// Inter SemiBold.
pub const GROUP_TITLE_SIZE: f32 = 18.0;

pub fn title_width(text: &str) -> i32 {
    const SEMIBOLD: f32 = 1.05;
    width(text, TITLE_SIZE * SEMIBOLD, proportional_advance)
}

pub(crate) fn group_title_width(text: &str) -> i32 {
    (title_width(text) as f32 * GROUP_TITLE_SIZE / TITLE_SIZE) as i32
}

pub fn name_width(text: &str) -> i32 {
    width(text, NAME_SIZE, proportional_advance)
}

pub fn type_width(text: &str) -> i32 {
    width(text, TYPE_SIZE, |_| 60)
}

/// `advance` gives hundredths of an em for a character that takes one terminal cell.
fn width(text: &str, size: f32, advance: impl Fn(char) -> u32) -> i32 {
    let advances = text.chars().map(|character| match character.width() {
        Some(0) => 0,
        Some(1) => advance(character),
        _ => 120,
    });
    (advances.fold(0, u32::saturating_add) as f32 * size / 100.0).ceil().min(1e6) as i32
}

/// The widest of each class of Inter's glyphs.
fn proportional_advance(character: char) -> u32 {
    match character {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | '\'' | ' ' | '!' => 28,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '/' => 39,
        '_' | '-' | '1' => 47,
        'a' | 'c' | 'k' | 's' | 'v' | 'x' | 'y' | 'z' => 57,
        'm' | 'w' | 'M' => 90,
        'W' | '@' | '%' => 100,
        'a'..='z' => 62,
        '0'..='9' => 65,
        '!'..='~' | 'À'..='ſ' => 76,
        _ => 85,
    }
}
