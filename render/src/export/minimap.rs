//! The whole scene as a thumbnail of coloured blocks.

use crowfoot_layout::Rect;

use crate::scene::note_rect;
use crate::{Colour, Scene};

pub struct Minimap {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
    /// The part of the canvas that it covers.
    pub area: Rect,
}

impl Scene {
    /// At most `most` pixels wide and high. It stays true until [`Self::revision`] changes.
    pub fn minimap(&self, most: [u32; 2]) -> Option<Minimap> {
        let (picture, theme) = (self.picture(), self.theme());
        let area = picture.bounds()?.grown(super::MARGIN);
        let lengths = [area.width(), area.height()].map(|length| length as f32);
        let scale = (most[0] as f32 / lengths[0]).min(most[1] as f32 / lengths[1]);
        let size = lengths.map(|length| ((length * scale) as usize).max(1));
        let mut pixels = vec![theme.canvas; size[0] * size[1]];
        let mut fill = |rect: Rect, colour: Colour| {
            let span = |from: i32, to: i32, length: usize| {
                let [from, to] = [from, to].map(|at| (at as f32 * scale) as usize);
                from.min(length - 1)..to.max(from + 1).min(length)
            };
            let across = span(rect.min.x - area.min.x, rect.max.x - area.min.x, size[0]);
            for y in span(rect.min.y - area.min.y, rect.max.y - area.min.y, size[1]) {
                pixels[y * size[0]..][across.clone()].fill(colour);
            }
        };
        picture.groups().for_each(|group| fill(group.rect, theme.canvas.mix(theme.group(group.colour), 0.18)));
        picture.notes().for_each(|(_, note)| fill(note_rect(note), theme.note(note.colour)));
        let tinted = self.tints.cards.keys().filter_map(|&id| picture.card(id));
        picture.cards().chain(tinted).for_each(|card| fill(card.rect, self.block_colour(card)));
        let rgba = pixels.into_iter().flat_map(|Colour(red, green, blue)| [red, green, blue, u8::MAX]).collect();
        Some(Minimap { size: size.map(|length| length as u32), rgba, area })
    }
}
