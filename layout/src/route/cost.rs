//! What a route costs.

use crowfoot_schema::Point;
use smallvec::SmallVec;

use crate::board::{Board, Run, Wire, cell_of, segments};
use crate::rect::{Axis, Rect, distance};

/// Each thing is paid for by every wire that has it, and once more by the first, which draws it.
#[derive(Clone, Copy)]
pub(super) struct Prices {
    pub length: i64,
    pub drawn_length: i64,
    pub bend: i64,
    pub drawn_bend: i64,
    pub crossing: i64,
    pub drawn_crossing: i64,
}

pub(super) const PRICES: Prices =
    Prices { length: 3, drawn_length: 1, bend: 150, drawn_bend: 450, crossing: 250, drawn_crossing: 3400 };

/// For each step through a sign, a box that lies on one of the wire's ends, and any other box.
pub(super) const SIGN_TOLL: i64 = 4000;
pub(super) const COVER_TOLL: i64 = 6000;
pub(super) const BOX_TOLL: i64 = 20_000;

impl Prices {
    pub fn new_length(&self) -> i64 {
        self.length + self.drawn_length
    }

    pub fn new_bend(&self) -> i64 {
        self.bend + self.drawn_bend
    }
}

/// How many crossings a trunk of this many wires counts as. Going round a hub's whole tree would be no
/// easier to follow than crossing it.
pub(super) fn crossings_of(load: usize) -> i64 {
    (load.min(FULLY_COUNTED) + load.saturating_sub(FULLY_COUNTED).isqrt() * SURPLUS) as i64
}

const FULLY_COUNTED: usize = 16;
const SURPLUS: usize = 2;

/// The runs that cross a segment, each once.
pub(crate) fn runs_across(board: &Board, from: Point, to: Point) -> impl Iterator<Item = &Run> {
    let (axis, span) = (Axis::between(from, to), Rect::spanning(from, to));
    let ((low, high), track) = (span.range(axis), axis.other().of(from));
    board.cells_in(span).flat_map(move |(key, cell)| {
        cell.runs(axis.other()).iter().filter(move |Run { shape, .. }| {
            (shape.low + 1..shape.high).contains(&track)
                && (low + 1..high).contains(&shape.track)
                && cell_of(axis.point(shape.track, track)) == key
        })
    })
}

/// How far a segment runs before it lies on its net's trunk, and whether the trunk has a corner there.
fn merge_of(board: &Board, wire: &Wire, from: Point, to: Point) -> Option<(i32, bool)> {
    let (axis, length) = (Axis::between(from, to), distance(from, to) as i32);
    let sign = (axis.of(to) - axis.of(from)).signum();
    let runs = board.cells_in(Rect::spanning(from, to)).flat_map(|(_, cell)| cell.runs(axis)).map(|run| &run.shape);
    let own = runs.filter(|run| run.track == axis.other().of(from) && run.net == wire.link.parent);
    let ahead = own.map(|run| [run.low, run.high].map(|end| (end - axis.of(from)) * sign));
    let overlapping = ahead.map(|[a, b]| (a.min(b), a.max(b))).filter(|&(near, far)| near < length && far > 0);
    overlapping.map(|(near, _)| (near.max(0), near == 0)).min_by_key(|&(near, is_corner)| (near, !is_corner))
}

/// What a wire that is not on the board would add to it.
pub(super) fn added_cost(board: &Board, wire: &Wire) -> i64 {
    let mut cost = i64::from(wire.draft) * 100 * PRICES.drawn_crossing;
    let mut has_merged = false;
    for (index, (from, to)) in segments(&wire.points).enumerate() {
        let (axis, length) = (Axis::between(from, to), distance(from, to));
        let merge = if has_merged { Some((0, true)) } else { merge_of(board, wire, from, to) };
        let drawn = merge.map_or(length, |(after, _)| after.into());
        has_merged = merge.is_some();
        cost += length * PRICES.length + drawn * PRICES.drawn_length;
        if index > 0 {
            cost += if merge == Some((0, true)) { PRICES.bend } else { PRICES.new_bend() };
        }
        let mut crossed: SmallVec<[_; 16]> =
            runs_across(board, from, to).map(|run| (run.shape.track, run.wires.len())).collect();
        crossed.sort_unstable();
        for together in crossed.chunk_by(|a, b| a.0 == b.0) {
            let is_drawn = i64::from(together[0].0.abs_diff(axis.of(from))) < drawn;
            cost += crossings_of(together.iter().map(|(_, load)| load).sum()) * PRICES.crossing;
            cost += i64::from(is_drawn) * PRICES.drawn_crossing;
        }
    }
    cost
}
