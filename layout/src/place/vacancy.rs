//! Finds room for a box among others without moving them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crowfoot_schema::Point;
use rustc_hash::FxHashSet;

use crate::rect::{Rect, distance};

/// The least distance from a box that is put among others to its neighbours.
pub(crate) const ELBOW_ROOM: Point = Point::new(56, 28);
const MOST_PROBES: usize = 600;
/// Probes that are nearer to each other than this count as one.
const GRAIN: i32 = 48;

/// The best corner near `wanted`'s for which `obstacle` finds nothing. `penalty` is a distance that a
/// place is worth going to avoid.
pub(crate) fn nearest_vacancy(
    wanted: Rect,
    obstacle: impl Fn(Rect) -> Option<Rect>,
    penalty: impl Fn(Rect) -> i64,
) -> Point {
    let in_the_way = |at: Point| {
        let found = obstacle(wanted.moved_to(at).padded(ELBOW_ROOM).grown(-1))?.padded(ELBOW_ROOM);
        let (left, above) = (found.min.x - wanted.width(), found.min.y - wanted.height());
        Some([(found.max.x, at.y), (at.x, found.max.y), (left, at.y), (at.x, above)].map(|(x, y)| Point::new(x, y)))
    };
    let mut open = BinaryHeap::from([Reverse((0, wanted.min))]);
    let mut seen = FxHashSet::default();
    let mut best: Option<(i64, Point)> = None;
    for _ in 0..MOST_PROBES {
        let Some(Reverse((way, at))) = open.pop() else { break };
        if best.is_some_and(|(cost, _)| cost <= way) {
            break;
        }
        match in_the_way(at) {
            Some(beside) => {
                let fresh = beside.into_iter().filter(|at| seen.insert((at.x / GRAIN, at.y / GRAIN)));
                open.extend(fresh.map(|at| Reverse((distance(at, wanted.min), at))));
            }
            None => best = best.into_iter().chain([(way + penalty(wanted.moved_to(at)), at)]).min(),
        }
    }
    let straight_out =
        |direction| std::iter::successors(Some(wanted.min), |&at| Some(in_the_way(at)?[direction])).last();
    let far = || (0..4).filter_map(straight_out).min_by_key(|&at| distance(at, wanted.min));
    best.map(|(_, at)| at).or_else(far).unwrap_or(wanted.min)
}
