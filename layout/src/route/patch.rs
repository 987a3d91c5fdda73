//! Mends a wire only where moved boxes have broken it. All the wires of a trunk break at the same
//! place, so one search serves them all.

use crowfoot_schema::Point;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::search::{Search, Stretch};
use super::shape::{extend_simplified, is_drawable};
use super::{Clearance, Router};
use crate::board::{Board, Link, Port, segments};
use crate::metrics::STUB;
use crate::rect::{Rect, distance, plus};

/// How far from the damage a patch begins and ends.
pub(crate) const PATCH_MARGIN: i32 = 2 * STUB;
/// With more moved boxes than this, the board's index is quicker than their list.
const FEW_BOXES: usize = 16;

pub(crate) struct Patcher {
    moved: Vec<Rect>,
    /// By net, by child where a patch starts at one, and by stretch.
    found: FxHashMap<(Port, Option<Port>, Stretch), Option<Vec<Point>>>,
}

impl Patcher {
    pub fn new(moved: Vec<Rect>) -> Self {
        Self { moved, found: FxHashMap::default() }
    }

    /// A drawable shape, led round the moved boxes and to where its ports now are.
    pub fn patched(&mut self, router: &mut Router, board: &Board, link: &Link, points: &[Point]) -> Option<Vec<Point>> {
        let [child, parent] = board.drift(link, points);
        if child == parent && child != Point::default() {
            return Some(points.iter().map(|&point| plus(point, child)).collect());
        }
        let mut damage = self.boxes_on(board, points);
        let ends = [(child, points[0]), (parent, points[points.len() - 1])];
        damage.extend(
            ends.into_iter().filter(|(drift, _)| *drift != Point::default()).map(|(_, at)| Rect::spanning(at, at)),
        );
        if damage.is_empty() {
            return Some(points.to_vec());
        }
        damage.iter_mut().for_each(|rect| *rect = rect.grown(PATCH_MARGIN));
        let (head, start) = sound_part(points[0], segments(points), &damage).unzip();
        let backwards = segments(points).rev().map(|(from, to)| (to, from));
        let (tail, end) = sound_part(points[points.len() - 1], backwards, &damage).unzip();
        let (head, tail) = (&points[..head.unwrap_or(0)], &points[points.len() - tail.unwrap_or(0)..]);
        let from = head
            .last()
            .zip(start)
            .map(|(before, at)| [Point::new(at.x + (before.x - at.x).signum(), at.y + (before.y - at.y).signum()), at]);
        let stretch = Stretch { from, to: end };
        let key = (link.parent, from.is_none().then_some(link.child), stretch);
        let middle = self.found.entry(key).or_insert_with(|| router.bridge(board, link, stretch)).as_ref()?;
        let mut patched = Vec::with_capacity(head.len() + middle.len() + tail.len() + 1);
        patched.extend_from_slice(head);
        extend_simplified(&mut patched, start.iter().chain(middle).chain(&end).chain(tail).copied());
        is_drawable(&patched[head.len().saturating_sub(2).min(patched.len())..]).then_some(patched)
    }

    fn boxes_on(&self, board: &Board, points: &[Point]) -> SmallVec<[Rect; 4]> {
        let spans = || segments(points).map(|(from, to)| Rect::spanning(from, to));
        if self.moved.len() <= FEW_BOXES {
            let is_met = |rect: &Rect| spans().any(|span| rect.grown(Clearance::TIGHT.margin).overlaps(span));
            return self.moved.iter().copied().filter(is_met).collect();
        }
        let boxes = |span: Rect| board.nodes_in(span).map(|(_, rect)| rect).filter(move |rect| rect.overlaps(span));
        spans().flat_map(|span| boxes(span).chain(board.signs_on(span))).collect()
    }
}

impl Router {
    fn bridge(&mut self, board: &Board, link: &Link, stretch: Stretch) -> Option<Vec<Point>> {
        [Clearance::ROOMY, Clearance::TIGHT].into_iter().find_map(|clearance| {
            let is_spent = self.is_spent();
            let search = Search::new(board, link, clearance, &mut self.scratch);
            if is_spent { None } else { search.bridge(stretch, super::BRIEF) }
        })
    }
}

/// How many corners lie before the first of the areas that the segments meet, and where they meet it.
pub(crate) fn first_contact(segments: impl Iterator<Item = (Point, Point)>, areas: &[Rect]) -> Option<(usize, Point)> {
    segments.enumerate().find_map(|(index, (from, to))| {
        let met = areas.iter().filter(|area| area.touches(Rect::spanning(from, to)));
        Some((index + 1, met.map(|area| area.nearest(from)).min_by_key(|&at| distance(from, at))?))
    })
}

/// The first contact with the damage, unless that leaves no proper stub after `start`.
fn sound_part(start: Point, segments: impl Iterator<Item = (Point, Point)>, damage: &[Rect]) -> Option<(usize, Point)> {
    first_contact(segments, damage).filter(|&(corners, at)| corners > 1 || distance(start, at) >= STUB.into())
}
