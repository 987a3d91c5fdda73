//! Finds room for cards: for one among its relatives, for many as a block, and for one that has grown.

use std::collections::VecDeque;

use crowfoot_schema::{Cancelled, ConstraintId, GroupId, Point, Progress, TableId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Card, Pending, Picture};
use crate::board::{Link, Port};
use crate::place::{Arrangement, ELBOW_ROOM, Node, group_frame, nearest_vacancy, pack, place};
use crate::rect::{Rect, mean, minus, plus};

/// More new cards than this are arranged as a block of their own, and not one by one.
const MOST_SINGLES: usize = 100;
/// A card that grows pushes a neighbour which would be nearer than this.
const LEAST_GAP: i32 = 20;
/// How far a new card goes to avoid covering one line.
const DETOUR_PER_LINE: i64 = 60;

impl Picture {
    fn by_title(&self, ids: impl IntoIterator<Item = TableId>) -> Vec<TableId> {
        let cards = ids.into_iter().filter_map(|id| self.card(id));
        cards.sorted_unstable_by_key(|card| &card.title).map(|card| card.id).dedup().collect()
    }

    fn are_unplaced_a_block(&self, pending: &Pending) -> bool {
        let unplaced = pending.unplaced.len();
        let placed = self.cards.len() - unplaced;
        unplaced > MOST_SINGLES || unplaced > placed && (unplaced > 3 || placed == 0)
    }

    pub(super) fn place_hastily(&mut self, pending: &mut Pending) {
        if self.are_unplaced_a_block(pending) {
            let ids = self.by_title(pending.unplaced.iter().copied());
            let corners = pack(ids.iter().map(|id| self.cards[id].rect.size()).collect()).unwrap_or_default();
            self.put_block(&ids, &corners, None, pending);
        }
        self.place_singly(pending);
    }

    pub(super) fn place_well(&mut self, pending: &mut Pending, progress: &Progress) -> Result<(), Cancelled> {
        if self.are_unplaced_a_block(pending) {
            self.arrange(pending.unplaced.iter().copied().collect(), pending, progress)?;
        }
        self.place_singly(pending);
        Ok(())
    }

    /// Lays these cards out anew where they were, or as near as there is room. No other card moves.
    pub(crate) fn arrange(
        &mut self,
        ids: Vec<TableId>,
        pending: &mut Pending,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let ids = self.by_title(ids.into_iter().map(|id| self.relations.card_of(id)));
        let (nodes, (lines, links)) = (self.nodes(&ids), self.links_among(&ids));
        let Arrangement { corners, routes } = place(&nodes, &links, progress)?;
        let placed = ids.iter().filter(|id| !pending.unplaced.contains(id));
        let was = Rect::around(placed.map(|id| self.cards[id].rect)).filter(|_| ids.len() < self.cards.len());
        let free = ids.iter().copied().filter(|id| !self.cards[id].pinned).collect_vec();
        free.iter().for_each(|&id| self.unplace_card(id, pending));
        self.forget_routes(free.iter().flat_map(|&id| self.relations.at(id)).map(|line| line.id).collect(), pending);
        if free.len() == ids.len() {
            let shift = self.put_block(&ids, &corners, was.map(Rect::centre), pending);
            // Routes that were found with no other lines around are of use only if there are none.
            if ids.len() == self.cards.len() {
                let shifted = routes.into_iter().map(|points| points.into_iter().map(|at| plus(at, shift)).collect());
                self.offer_routes(lines.into_iter().zip(shifted));
            }
            return Ok(());
        }
        for (&id, corner) in ids.iter().zip(corners) {
            if !self.cards[&id].pinned {
                let wanted = self.cards[&id].rect.moved_to(corner);
                let is_taken = self.cards_in(wanted.grown(LEAST_GAP - 1)).next().is_some();
                let at = if is_taken { self.vacancy(wanted, |_| false, |_| 0) } else { corner };
                self.move_card(id, at, pending);
            }
        }
        Ok(())
    }

    fn nodes(&self, ids: &[TableId]) -> Vec<Node> {
        let cards = ids.iter().map(|id| &self.cards[id]).collect_vec();
        let groups: FxHashMap<GroupId, usize> = cards.iter().filter_map(|card| card.group).unique().zip(0..).collect();
        let is_mixed = !cards.iter().map(|card| card.group).all_equal();
        let node = |card: &&Card| Node {
            size: card.rect.size(),
            pinned: card.pinned.then_some(card.rect.min),
            group: card.group.filter(|_| is_mixed).map(|group| groups[&group]),
        };
        cards.iter().map(node).collect()
    }

    /// The lines between these cards, with indexes into `ids` for nodes.
    fn links_among(&self, ids: &[TableId]) -> (Vec<ConstraintId>, Vec<Link>) {
        let index_of: FxHashMap<u64, u64> = ids.iter().map(|id| id.0).zip(0..).collect();
        let port = |port: Port| Some(Port { node: *index_of.get(&port.node)?, ..port });
        let lines =
            ids.iter().flat_map(|&id| self.relations.leaving(id)).sorted_by_cached_key(|line| self.line_order(line));
        let links = lines.filter_map(|line| {
            let link = self.link(line)?;
            Some((line.id, Link { child: port(link.child)?, parent: port(link.parent)?, ..link }))
        });
        links.unzip()
    }

    /// The nearest place clear of cards, notes, and the boxes of the groups that `avoids` picks.
    fn vacancy(&self, wanted: Rect, avoids: impl Fn(GroupId) -> bool, penalty: impl Fn(Rect) -> i64) -> Point {
        let frames = self.groups().filter(|group| avoids(group.id)).map(|group| group.rect);
        let others = frames.chain(self.note_rects()).sorted_unstable().collect_vec();
        let obstacle = |area: Rect| {
            let other = others.iter().copied().find(|rect| rect.touches(area));
            other.or_else(|| self.board.nodes_in(area).map(|(_, rect)| rect).max())
        };
        nearest_vacancy(wanted, obstacle, penalty)
    }

    /// Gives the offset from `corners` at which it found room.
    fn put_block(&mut self, ids: &[TableId], corners: &[Point], centre: Option<Point>, pending: &mut Pending) -> Point {
        let rects = ids.iter().zip(corners).map(|(id, &corner)| self.cards[id].rect.moved_to(corner));
        let mut block = Rect::around(rects).unwrap_or_default();
        let own: FxHashSet<GroupId> = ids.iter().filter_map(|id| self.cards[id].group).collect();
        if !own.is_empty() {
            block = group_frame(block);
        }
        let relatives = || mean(ids.iter().flat_map(|&id| self.relatives(id, pending)).map(|card| card.rect.centre()));
        let wanted =
            centre.or_else(relatives).map_or(Point::default(), |centre| plus(block.min, minus(centre, block.centre())));
        let shift = minus(self.vacancy(block.moved_to(wanted), |group| !own.contains(&group), |_| 0), block.min);
        ids.iter().zip(corners).for_each(|(&id, &corner)| self.move_card(id, plus(corner, shift), pending));
        shift
    }

    /// The placed cards that the card has a line to.
    fn relatives<'a>(&'a self, id: TableId, pending: &'a Pending) -> impl Iterator<Item = &'a Card> {
        let ends = self.relations.at(id).flat_map(|line| [line.child.table, line.parent.table]);
        ends.filter(|other| !pending.unplaced.contains(other)).filter_map(|other| self.card(other))
    }

    /// Cards with a placed relative go first, so that a chain of new cards stays together.
    fn place_singly(&mut self, pending: &mut Pending) {
        let mut waiting = self.by_title(pending.unplaced.iter().copied());
        while !waiting.is_empty() {
            let next = waiting.iter().position(|&id| self.relatives(id, pending).next().is_some());
            let id = waiting.remove(next.unwrap_or(0));
            let at = self.spot_for(&self.cards[&id], pending);
            self.move_card(id, at, pending);
        }
    }

    fn spot_for(&self, card: &Card, pending: &Pending) -> Point {
        // The relative with the fewest lines says most about where the card belongs.
        let relatives =
            self.relatives(card.id, pending).filter(|other| card.group.is_none() || other.group == card.group);
        let relative = relatives.min_by_key(|other| (self.relations.at(other.id).take(64).count(), &other.title));
        let home = card.group.or(relative.and_then(|relative| relative.group));
        let wanted = match (relative, home.and_then(|id| self.group(id))) {
            (Some(relative), _) => self.beside(card, relative),
            (None, Some(group)) => group.rect.centre(),
            (None, None) => self.below_everything(pending),
        };
        let covered = |area: Rect| self.board.wires_in(area.padded(ELBOW_ROOM)).count() as i64 * DETOUR_PER_LINE;
        self.vacancy(card.rect.moved_to(wanted), |group| Some(group) != home, covered)
    }

    /// To the right of a parent or the left of a child, at the height that makes their line straight.
    fn beside(&self, card: &Card, relative: &Card) -> Point {
        let links = self.relations.at(card.id).filter_map(|line| self.link(line));
        let spots = links.filter_map(|Link { child, parent, .. }| match relative.id.0 {
            id if id == parent.node => Some((relative.rect.max.x + 2 * ELBOW_ROOM.x, parent.offset - child.offset)),
            id if id == child.node => {
                Some((relative.rect.min.x - 2 * ELBOW_ROOM.x - card.rect.width(), child.offset - parent.offset))
            }
            _ => None,
        });
        spots.max().map_or(relative.rect.min, |(x, rise)| Point::new(x, relative.rect.min.y + rise))
    }

    /// Beside or below the placed cards, whichever keeps the whole nearer to the shape of a screen.
    fn below_everything(&self, pending: &Pending) -> Point {
        let placed = self.cards().filter(|card| !pending.unplaced.contains(&card.id));
        match Rect::around(placed.map(|card| card.rect)) {
            Some(all) if all.width() > 2 * all.height() => Point::new(all.min.x, all.max.y + 2 * ELBOW_ROOM.y),
            Some(all) => Point::new(all.max.x + 2 * ELBOW_ROOM.x, all.min.y),
            None => Point::default(),
        }
    }

    /// Pushes down or right whatever a card has grown into, and whatever that then meets.
    pub(super) fn make_room(&mut self, pending: &mut Pending) {
        let old_rect = |id: &TableId, pending: &Pending| Some(pending.cards.get(id)?.as_ref()?.rect);
        let has_grown = |id: &TableId| {
            let rects = old_rect(id, pending).zip(self.card(*id).map(|card| card.rect));
            rects.is_some_and(|(old, new)| old.min == new.min && old.union(new) != old)
                && !pending.unplaced.contains(id)
        };
        let mut pushers = VecDeque::from(self.by_title(pending.cards.keys().copied().filter(has_grown)));
        // The bound ends a ring of cards that push each other.
        for _ in 0..8 * self.cards.len() {
            let Some(id) = pushers.pop_front() else { break };
            let (now, was) = (self.cards[&id].rect, old_rect(&id, pending).unwrap_or_default());
            let near = self.cards_in(now.grown(LEAST_GAP - 1)).filter(|card| card.id != id && !card.pinned);
            for other in self.by_title(near.map(|card| card.id)) {
                let rect = self.cards[&other].rect;
                let old = old_rect(&other, pending).unwrap_or(rect);
                let (below, beside) = (old.min.y - was.max.y, old.min.x - was.max.x);
                let down = (below >= 0).then(|| Point::new(0, now.max.y + below.min(ELBOW_ROOM.y) - rect.min.y));
                let right = (beside >= 0).then(|| Point::new(now.max.x + beside.min(ELBOW_ROOM.x) - rect.min.x, 0));
                if let Some(push) = down.into_iter().chain(right).min_by_key(|push| push.x + push.y)
                    && push.x + push.y > 0
                {
                    self.move_card(other, plus(rect.min, push), pending);
                    pushers.push_back(other);
                }
            }
        }
    }
}
