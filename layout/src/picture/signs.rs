//! Tells the board where notes and groups' titles are, so that lines leave them readable.

use crowfoot_schema::{Note, Point};

use super::{GroupBox, Pending, Picture};
use crate::board::SignId;
use crate::metrics::{GROUP_PADDING, GROUP_TITLE_HEIGHT, GROUP_TITLE_SIZE, group_title_width};
use crate::rect::{Rect, on_canvas, plus};

/// A note that is wider or taller is a backdrop, which lines cross.
const LARGEST_AVOIDED_NOTE: i32 = 2000;

pub(super) fn note_rect(note: &Note) -> Rect {
    Rect::spanning(on_canvas(note.at), on_canvas(plus(note.at, note.size)))
}

pub(super) fn note_sign(note: &Note) -> Option<Rect> {
    Some(note_rect(note)).filter(|rect| rect.width().max(rect.height()) <= LARGEST_AVOIDED_NOTE)
}

impl GroupBox {
    /// Where the name is written.
    pub(crate) fn title_rect(&self) -> Rect {
        let left = plus(self.rect.min, Point::new(GROUP_PADDING, (GROUP_TITLE_HEIGHT + GROUP_PADDING) / 2));
        let width = group_title_width(&self.name).min(self.rect.width() - 2 * GROUP_PADDING);
        Rect::new(left, Point::new(width, 0)).padded(Point::new(0, GROUP_TITLE_SIZE as i32 / 2))
    }
}

impl Picture {
    pub(super) fn set_sign(&mut self, id: SignId, rect: Option<Rect>, pending: &mut Pending) {
        let was = self.board.set_sign(id, rect);
        pending.signs.entry(id).or_insert(was);
    }

    pub(super) fn moved_signs(&self, pending: &Pending) -> Vec<Rect> {
        pending.signs.iter().filter_map(|(&id, &was)| self.board.sign(id).filter(|&rect| Some(rect) != was)).collect()
    }
}
