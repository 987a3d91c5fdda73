//! Mends a wire only where moved boxes have broken it. All the wires of a trunk break at the same
//! place, so one search serves them all.

use crowfoot_schema::Point;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::search::{Search, Stretch};
use super::shape::{is_drawable, simplified};
use super::{Clearance, Router};
use crate::board::{Board, Link, Port, segments};
use crate::metrics::STUB;
use crate::rect::{Rect, distance, plus};

/// How far from the damage a patch begins and ends.
const MARGIN: i32 = 2 * STUB;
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
        let (head, tail) =
            (sound_part(points.iter().copied(), &damage), sound_part(points.iter().rev().copied(), &damage));
        let from = head.last_chunk().map(|&[before, at]| {
            [Point::new(at.x + (before.x - at.x).signum(), at.y + (before.y - at.y).signum()), at]
        });
        let stretch = Stretch { from, to: tail.last().copied() };
        let key = (link.parent, from.is_none().then_some(link.child), stretch);
        let middle = self.found.entry(key).or_insert_with(|| router.bridge(board, link, stretch)).as_ref()?;
        Some(simplified(head.iter().chain(middle).chain(tail.iter().rev()).copied()))
            .filter(|points| is_drawable(points))
    }

    fn boxes_on(&self, board: &Board, points: &[Point]) -> SmallVec<[Rect; 4]> {
        let mut boxes = SmallVec::new();
        for span in segments(points).map(|(from, to)| Rect::spanning(from, to)) {
            if self.moved.len() <= FEW_BOXES {
                boxes.extend(
                    self.moved.iter().copied().filter(|rect| rect.grown(Clearance::TIGHT.margin).overlaps(span)),
                );
            } else {
                boxes.extend(board.nodes_in(span).map(|(_, rect)| rect).filter(|rect| rect.overlaps(span)));
            }
        }
        boxes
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

/// The points up to where the damage is near; none if that leaves no proper stub.
fn sound_part(points: impl Iterator<Item = Point>, damage: &[Rect]) -> SmallVec<[Point; 16]> {
    let mut part: SmallVec<[Point; 16]> = SmallVec::new();
    for (from, to) in points.tuple_windows() {
        part.push(from);
        let span = Rect::spanning(from, to);
        let near = damage.iter().map(|rect| rect.grown(MARGIN)).filter(|zone| zone.touches(span));
        if let Some(cut) = near.map(|zone| zone.nearest(from)).min_by_key(|&cut| distance(from, cut)) {
            part.push(cut);
            break;
        }
    }
    if part.len() < 2 || distance(part[0], part[1]) < STUB.into() && part.len() == 2 {
        part.clear();
    }
    part
}
