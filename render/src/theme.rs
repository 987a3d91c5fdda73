//! The colours of the canvas, which the panels share.

use std::fmt;

use crate::Tint;

/// Opaque sRGB. Washes are mixed beforehand, so that large areas are never blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Colour(pub u8, pub u8, pub u8);

impl Colour {
    /// This colour with a `share`, from 0 to 1, of another.
    pub fn mix(self, other: Self, share: f32) -> Self {
        let channel = |own: u8, other: u8| (f32::from(own) * (1.0 - share) + f32::from(other) * share + 0.5) as u8;
        Self(channel(self.0, other.0), channel(self.1, other.1), channel(self.2, other.2))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

const fn hex(value: u32) -> Colour {
    Colour((value >> 16) as u8, (value >> 8) as u8, value as u8)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Theme {
    pub is_dark: bool,
    pub canvas: Colour,
    pub grid: Colour,
    pub panel: Colour,
    pub card: Colour,
    /// Behind something under the pointer, and the header of a card in no group.
    pub hover: Colour,
    pub border: Colour,
    pub text: Colour,
    /// Secondary text, such as types.
    pub muted: Colour,
    /// Marks that should be found only when looked for.
    pub faint: Colour,
    pub line: Colour,
    /// Never red, green or blue, which belong to previews.
    pub accent: Colour,
    pub on_accent: Colour,
    /// The icon of a primary key.
    pub key: Colour,
    pub added: Colour,
    pub dropped: Colour,
    pub changed: Colour,
    pub warning: Colour,
    /// For groups. Neighbours in the list are far apart in hue.
    pub palette: [Colour; 10],
}

impl Theme {
    pub const LIGHT: Self = Self {
        is_dark: false,
        canvas: hex(0xf7f7f9),
        grid: hex(0xd5d5de),
        panel: hex(0xfcfcfd),
        card: hex(0xffffff),
        hover: hex(0xededf2),
        border: hex(0xd4d4dd),
        text: hex(0x1c1c24),
        muted: hex(0x6a6a7a),
        faint: hex(0xababb9),
        line: hex(0x8e8ea0),
        accent: hex(0x8a3ddb),
        on_accent: hex(0xffffff),
        key: hex(0xc98500),
        added: hex(0x15883e),
        dropped: hex(0xd92d2d),
        changed: hex(0x1d6fe8),
        warning: hex(0xe08a00),
        palette: [
            hex(0x6663d6),
            hex(0x0f9b8e),
            hex(0xdd8f0b),
            hex(0xd6539b),
            hex(0x1f97c4),
            hex(0x7f9c22),
            hex(0xe46f3c),
            hex(0xa35bcc),
            hex(0x9c7550),
            hex(0x62778f),
        ],
    };

    pub const DARK: Self = Self {
        is_dark: true,
        canvas: hex(0x111115),
        grid: hex(0x2e2e38),
        panel: hex(0x17171c),
        card: hex(0x202028),
        hover: hex(0x2d2d38),
        border: hex(0x3a3a46),
        text: hex(0xededf2),
        muted: hex(0x9a9aab),
        faint: hex(0x626273),
        line: hex(0x6f6f83),
        accent: hex(0xbb8bff),
        on_accent: hex(0x1a0f2b),
        key: hex(0xf0b840),
        added: hex(0x44cf78),
        dropped: hex(0xff6b6b),
        changed: hex(0x58a6ff),
        warning: hex(0xffb020),
        palette: [
            hex(0x8f8cf5),
            hex(0x35c4b4),
            hex(0xeeb043),
            hex(0xee7fba),
            hex(0x52bde6),
            hex(0xa9c54e),
            hex(0xf59466),
            hex(0xc48aea),
            hex(0xc29f7c),
            hex(0x8fa3bc),
        ],
    };

    pub fn group(&self, index: u8) -> Colour {
        self.palette[usize::from(index) % self.palette.len()]
    }

    /// A sticky note's paper. The first is yellow.
    pub fn note(&self, index: u8) -> Colour {
        let hue = if index == 0 { hex(0xffd43b) } else { self.group(index) };
        self.card.mix(hue, if self.is_dark { 0.2 } else { 0.26 })
    }

    pub fn tint(&self, tint: Tint) -> Colour {
        match tint {
            Tint::Added => self.added,
            Tint::Dropped => self.dropped,
            Tint::Changed => self.changed,
        }
    }
}
