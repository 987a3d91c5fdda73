//! A sticky note.

use crowfoot_schema::{Note, NoteId};
use lyon::math::vector;

use super::{Painter, lines_in};
use crate::scene::note_rect;
use crate::shape::{Shape, Style, area, polyline};
use crate::{Detail, Font, Item};

const RADIUS: f32 = 4.0;
const INSET: f32 = 12.0;
const TEXT_SIZE: f32 = 14.0;

impl Painter<'_> {
    pub(super) fn note(&mut self, id: NoteId, note: &Note) {
        let whole = area(note_rect(note));
        let radii = self.rounded(RADIUS.min(whole.width().min(whole.height()) / 2.0));
        let paper = self.theme.note(note.colour);
        let accent = self.accent_pen(Item::Note(id));
        self.fill(whole, radii, paper);
        self.outline(whole, radii, accent.unwrap_or(self.pen(paper.mix(self.theme.text, 0.14), 1.0)));
        if self.detail == Detail::Blocks {
            return;
        }
        let style = Style { font: Font::Sans, size: TEXT_SIZE, colour: self.theme.text };
        let room = whole.inflate(-INSET, -INSET);
        let (lines, _) = style.wrap(&note.text, room.width(), lines_in(room.height(), style));
        self.write_lines(&lines, style, room, 0.0);
        if let Some(pen) = accent {
            let ridge = |reach: f32| polyline([whole.max - vector(reach, 4.0), whole.max - vector(4.0, reach)]);
            let path = ridge(13.0).chain(ridge(8.0)).collect();
            self.shapes.push(Shape::Stroke { path, pen: self.pen(pen.colour, 1.0) });
        }
    }
}
