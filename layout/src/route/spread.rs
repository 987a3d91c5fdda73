//! Evens out the distances between parallel segments, without changing what crosses what.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Job;
use crate::board::{Board, Port, Wire, WireId, segments};
use crate::metrics::{STUB, TRACK};
use crate::rect::{Axis, Rect};

const ROUNDS: usize = 24;
/// The room that a segment takes on each side, where it can have it.
const ELBOW_ROOM: i32 = 20;

/// A box's side, or the segments of one net that lie on each other.
struct Bar {
    track: i32,
    low: i32,
    high: i32,
    /// How much farther than from a wire another wire keeps from it.
    guard: i32,
    fixed: bool,
    net: Option<Port>,
    /// Which wire, and the index of the segment's first point.
    members: Vec<(usize, usize)>,
}

/// `jobs` are all the wires on the board.
pub(super) fn spread(board: &mut Board, jobs: &[Job]) {
    let mut wires: Vec<(WireId, Wire)> =
        jobs.iter().filter_map(|&(id, _)| Some((id, board.wire(id)?.clone()))).collect();
    for axis in [Axis::Y, Axis::X] {
        let mut bars = bars_along(axis, board, &wires);
        relax(&mut bars);
        for bar in &bars {
            for &(wire, first) in &bar.members {
                for point in &mut wires[wire].1.points[first..=first + 1] {
                    *point = axis.point(axis.of(*point), bar.track);
                }
            }
        }
    }
    board.replace_wires(wires);
}

/// In order of their tracks.
fn bars_along(axis: Axis, board: &Board, wires: &[(WireId, Wire)]) -> Vec<Bar> {
    let mut pieces = Vec::new();
    for (index, (_, wire)) in wires.iter().enumerate() {
        for (first, (from, to)) in segments(&wire.points).enumerate() {
            if Axis::between(from, to) == axis {
                let fixed = first == 0 || first + 2 == wire.points.len() || wire.draft || !wire.link.pinned.is_empty();
                let (low, high) = Rect::spanning(from, to).range(axis);
                let (track, net) = (axis.other().of(from), Some(wire.link.parent));
                pieces.push(Bar { track, low, high, guard: 0, fixed, net, members: vec![(index, first)] });
            }
        }
    }
    pieces.sort_by_key(|bar| (bar.track, bar.net, bar.low));
    pieces.dedup_by(|next, bar| {
        let is_part = (bar.track, bar.net) == (next.track, next.net) && next.low <= bar.high;
        if is_part {
            (bar.high, bar.fixed) = (bar.high.max(next.high), bar.fixed || next.fixed);
            bar.members.append(&mut next.members);
        }
        is_part
    });
    let guard = if axis == Axis::Y { STUB - TRACK } else { TRACK / 2 };
    let sides = board.nodes().map(|(_, rect)| rect).chain(board.signs()).flat_map(|rect| {
        let ((low, high), (first, last)) = (rect.range(axis), rect.range(axis.other()));
        [first, last].map(|track| Bar { track, low, high, guard, fixed: true, net: None, members: Vec::new() })
    });
    pieces.into_iter().chain(sides).sorted_by_key(|bar| (bar.track, bar.low, bar.high)).collect()
}

/// For each bar, those that it sees directly on its lower and on its higher side.
fn neighbours(bars: &[Bar]) -> Vec<[Vec<usize>; 2]> {
    let mut seen = vec![[Vec::new(), Vec::new()]; bars.len()];
    // From each key onwards, the last bar that covered that stretch.
    let mut skyline: BTreeMap<i32, Option<usize>> = BTreeMap::from([(i32::MIN, None)]);
    for (index, bar) in bars.iter().enumerate() {
        let (low, end) = (bar.low - TRACK / 2, bar.high + TRACK / 2);
        let owner_at = |at: i32| skyline.range(..=at).next_back().and_then(|(_, owner)| *owner);
        let (first, after) = (owner_at(low), owner_at(end));
        let hidden = skyline.extract_if(low..end, |_, _| true).map(|(_, owner)| owner).collect_vec();
        for other in hidden.into_iter().chain([first]).flatten() {
            seen[index][0].push(other);
            seen[other][1].push(index);
        }
        skyline.extend([(low, Some(index)), (end, after)]);
    }
    seen
}

fn relax(bars: &mut [Bar]) {
    let neighbours = neighbours(bars);
    let movable = (0..bars.len()).filter(|&index| !bars[index].fixed).collect_vec();
    for _ in 0..ROUNDS / 2 {
        for &index in movable.iter().chain(movable.iter().rev()) {
            let [lower, higher] = &neighbours[index];
            let track = bars[index].track;
            let floor = lower.iter().map(|&other| bars[other].track + bars[other].guard).max();
            let ceiling = higher.iter().map(|&other| bars[other].track - bars[other].guard).min();
            let (floor, ceiling) = (floor.unwrap_or(track - 4 * ELBOW_ROOM), ceiling.unwrap_or(track + 4 * ELBOW_ROOM));
            if ceiling - floor > 3 * ELBOW_ROOM {
                bars[index].track = track.clamp(floor + ELBOW_ROOM, ceiling - ELBOW_ROOM);
            } else if ceiling - floor >= 2 * TRACK {
                bars[index].track = floor.midpoint(ceiling);
            }
        }
    }
}
