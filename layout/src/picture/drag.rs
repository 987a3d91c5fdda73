//! Shows tables on the move, within a frame's time.

use crowfoot_schema::{ConstraintId, Point, TableId};

use super::lines::FEW_LINES;
use super::{Effort, Pending, Picture, PictureChanges};
use crate::rect::plus;
use crate::route::{Patcher, Router};

impl Picture {
    /// Shows the tables at an offset from where the last update had them, and reroutes the lines that
    /// touch them or that they cover.
    pub fn drag(&mut self, tables: &[TableId], offset: Point) -> PictureChanges {
        let mut places = self.drag_origins.clone();
        for card in tables.iter().filter_map(|id| self.cards.get(id)) {
            let origin = *self.drag_origins.entry(card.id).or_insert(card.rect.min);
            places.insert(card.id, plus(origin, offset));
        }
        let mut pending = Pending::default();
        places.into_iter().for_each(|(id, at)| self.move_card(id, at, &mut pending));
        self.add_covered_lines(&mut pending);
        if pending.lines.len() <= FEW_LINES {
            return self.conclude_hastily(pending, Effort::Live);
        }
        self.frame_groups(&mut pending);
        self.float_lines(&mut pending);
        self.changes(pending)
    }

    /// Patches the lines and leaves the board's wires as they were: filing a hub's lines anew takes
    /// far longer than a frame.
    fn float_lines(&mut self, pending: &mut Pending) {
        let (mut patcher, mut router) = (Patcher::new(self.moved_rects(pending)), Router::live());
        self.floating_lines.extend(pending.lines.drain());
        self.floating_lines.retain(|id: &ConstraintId| {
            let Some((wire, line)) = self.board.wire(id.0).zip(self.relations.lines.get_mut(id)) else { return false };
            let points = patcher
                .patched(&mut router, &self.board, &wire.link, &wire.points)
                .or_else(|| self.board.stretched(&wire.link, &wire.points))
                .unwrap_or_else(|| self.board.draft(&wire.link));
            if line.points != points {
                line.points = points;
                pending.changed_lines.insert(*id);
            }
            line.points != wire.points
        });
    }
}
