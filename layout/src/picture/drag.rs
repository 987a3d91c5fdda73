//! Shows tables on the move, within a frame's time.
//!
//! A few lines are routed afresh. More are only patched where they break, and *float*: the board's
//! wires stay as they were, since filing a hub's lines anew takes far longer than a frame. Of the lines
//! that come near by one trunk, one is patched, and the others *follow*: they end where they come near.

use crowfoot_schema::{ConstraintId, Point, TableId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::FEW_LINES;
use super::{Effort, Pending, Picture, PictureChanges};
use crate::board::segments;
use crate::rect::{Rect, distance, plus};
use crate::route::{PATCH_MARGIN, Patcher, Router, first_contact};

/// Near reaches this far ahead of the cards, or so many of their last step if that is farther.
const LEAST_LEAD: i64 = 400;
const STEPS_OF_LEAD: i64 = 10;
/// Fewer than for routing, since a frame that patches also has more to paint.
const PATCHING_STEPS: usize = 1500;

#[derive(Clone, Debug, Default)]
pub(super) struct Drag {
    origins: FxHashMap<TableId, Point>,
    offset: Point,
    pub floating: FxHashSet<ConstraintId>,
    crowd: Option<Crowd>,
}

#[derive(Clone, Debug)]
struct Crowd {
    /// Round where the cards came from, and round where they are.
    near: [Rect; 2],
    /// The other lines that come near.
    leaders: Vec<ConstraintId>,
    followers: FxHashSet<ConstraintId>,
}

impl Picture {
    /// Shows the tables at an offset from where the last update had them, and reroutes the lines that
    /// touch them or that they cover.
    pub fn drag(&mut self, tables: &[TableId], offset: Point) -> PictureChanges {
        let mut places = self.drag.origins.clone();
        for card in tables.iter().filter_map(|id| self.cards.get(id)) {
            let origin = *self.drag.origins.entry(card.id).or_insert(card.rect.min);
            places.insert(card.id, plus(origin, offset));
        }
        let step = distance(std::mem::replace(&mut self.drag.offset, offset), offset);
        let mut pending = Pending::default();
        places.into_iter().for_each(|(id, at)| self.move_card(id, at, &mut pending));
        self.frame_groups(&mut pending);
        let moved = self.moved_rects(&pending);
        if moved.is_empty() {
            return self.changes(pending);
        }
        let dragged = self.drag.origins.keys().copied().collect_vec();
        let all = if_few(self.lines_at(&dragged).chain(self.lines_under(&moved)));
        let is_crowded = all.is_none();
        pending.lines = all.or_else(|| if_few(self.lines_at(&dragged))).unwrap_or_default();
        self.mend_lines_hastily(&mut pending, Effort::Live);
        if is_crowded {
            self.gather_crowd(step, &mut pending);
        } else if let Some(crowd) = self.drag.crowd.take() {
            self.drag.floating.extend(crowd.followers);
        }
        self.float_lines(moved, &mut pending);
        self.changes(pending)
    }

    /// Puts the cards back, and leaves pending the lines that are not as their wires are.
    pub(super) fn end_drag(&mut self, pending: &mut Pending) {
        let Drag { origins, floating, crowd, .. } = std::mem::take(&mut self.drag);
        origins.into_iter().for_each(|(id, origin)| self.move_card(id, origin, pending));
        pending.lines.extend(floating.into_iter().chain(crowd.into_iter().flat_map(|crowd| crowd.followers)));
    }

    /// Sorts the lines that come near into leaders and followers, unless that was done for this place.
    fn gather_crowd(&mut self, step: i64, pending: &mut Pending) {
        let cards = || self.drag.origins.iter().filter_map(|(&id, &origin)| Some((self.card(id)?.rect, origin)));
        let around = |rects: Vec<Rect>| Rect::around(rects).unwrap_or_default().grown(PATCH_MARGIN + 1);
        let (left, reached) = cards().map(|(rect, origin)| (rect.moved_to(origin), rect)).unzip();
        let (left, reached) = (around(left), around(reached));
        if self.drag.crowd.as_ref().is_some_and(|Crowd { near: [_, ahead], .. }| ahead.union(reached) == *ahead) {
            return;
        }
        let near = [left, reached.grown(LEAST_LEAD.max(STEPS_OF_LEAD * step) as i32)];
        let (mut leaders, mut followers, mut ways) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for id in self.lines_under(&near).collect::<FxHashSet<_>>() {
            let Some((wire, line)) = self.board.wire(id.0).zip(self.relations.lines.get_mut(&id)) else { continue };
            // Nobody can follow a line that is routed anew in each frame.
            let entry = entry_to(&near, &wire.points).filter(|_| !pending.lines.contains(&id));
            let way = |(corners, at): (usize, Point)| {
                (at, &wire.points[corners..], wire.link.parent, line.is_virtual, line.optional)
            };
            match entry {
                Some((corners, at)) if !ways.insert(way((corners, at))) => {
                    followers.insert(id);
                    self.drag.floating.remove(&id);
                    let is_changed = line.reshape(&[&wire.points[..corners], &[at]].concat(), true);
                    pending.changed_lines.extend(is_changed.then_some(id));
                }
                _ => leaders.push(id),
            }
        }
        let former = self.drag.crowd.take().into_iter().flat_map(|crowd| crowd.followers);
        self.drag.floating.extend(former.filter(|id| !followers.contains(id)));
        self.drag.crowd = Some(Crowd { near, leaders, followers });
    }

    /// Patches the leaders and whatever floats, but for the lines that have just been routed.
    fn float_lines(&mut self, moved: Vec<Rect>, pending: &mut Pending) {
        let (mut patcher, mut router) = (Patcher::new(moved), Router::live());
        router.allow(PATCHING_STEPS);
        let Drag { floating, crowd, .. } = &mut self.drag;
        floating.extend(crowd.iter().flat_map(|crowd| &crowd.leaders));
        floating.retain(|id| {
            let Some((wire, line)) = self.board.wire(id.0).zip(self.relations.lines.get_mut(id)) else { return false };
            if pending.lines.contains(id) {
                return false;
            }
            let (link, points) = (&wire.link, &wire.points);
            // Whatever becomes of a leader, it must still pass where its followers end.
            let led_on = || {
                let (corners, at) = entry_to(&crowd.as_ref()?.near, points)?;
                let has_left = self.board.drift(link, points)[1] != Point::default();
                has_left.then(|| self.board.led_on(points[..corners].iter().copied().chain([at]).collect_vec(), link))
            };
            let points = patcher
                .patched(&mut router, &self.board, link, points)
                .or_else(led_on)
                .or_else(|| self.board.stretched(link, points))
                .unwrap_or_else(|| self.board.draft(link));
            pending.changed_lines.extend(line.reshape(&points, false).then_some(*id));
            line.points != wire.points
        });
    }
}

/// The distinct ones, unless they are too many to route in a frame.
fn if_few(lines: impl Iterator<Item = ConstraintId>) -> Option<FxHashSet<ConstraintId>> {
    Some(lines.unique().take(FEW_LINES + 1).collect::<FxHashSet<_>>()).filter(|lines| lines.len() <= FEW_LINES)
}

/// How many corners a line has before it first comes to one of the areas, and where it does. `None` if it starts in one.
fn entry_to(areas: &[Rect], points: &[Point]) -> Option<(usize, Point)> {
    first_contact(segments(points), areas).filter(|&(_, at)| at != points[0])
}
