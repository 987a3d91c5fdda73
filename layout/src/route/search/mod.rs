//! Finds one wire's way by A* over beams.
//!
//! There is no routing graph to build or keep up to date. A beam sweeps forwards until a box or a
//! parallel wire splits it, pays for each wire that it crosses, and sends side beams out between the
//! crossings. The track of each segment is chosen last, from those that survived, so a route is
//! exact as found and needs no nudging to keep strangers apart.

mod arrive;
mod look;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crowfoot_schema::Point;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::beam::{Beam, Role};
use super::cost::{PRICES, crossings_of};
use super::goal::Goal;
use super::shape::simplified;
use super::{Clearance, Passage};
use crate::board::{Board, CellKey, Link, Wire, WireId, cell_of};
use crate::metrics::STUB;
use crate::rect::{Axis, Rect, distance};

/// How hard one search tries.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    /// After this many steps it grows greedier, and again after as many more.
    pub careful_steps: usize,
    pub most_steps: usize,
}

/// A part of a wire. It starts at the child and ends at the parent, unless it says otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Stretch {
    /// A point on the way to its start, and its start.
    pub from: Option<[Point; 2]>,
    pub to: Option<Point>,
}

/// The percentage by which the distance still to go is counted, at first and at most.
const FIRST_GREED: i64 = 120;
const MOST_GREED: i64 = 2000;
/// A beam sweeps what another has swept only if it is cheaper by this much.
const WORTH_REPEATING: i64 = 600;
/// That grows with the greed, or a search in a dead end would go over it again and again.
const REPEAT_GROWTH: i64 = 4;

/// Memory that one search leaves to the next.
#[derive(Default)]
pub(super) struct Scratch {
    beams: Vec<Beam>,
    open: BinaryHeap<Reverse<(i64, u32)>>,
    /// For each cell and direction, the newest entry of `sweeps`.
    swept: FxHashMap<(CellKey, Axis, i32), u32>,
    sweeps: Vec<Sweep>,
    barriers: Vec<Barrier>,
    crossed: Vec<(i32, usize)>,
    pub steps: usize,
}

struct Sweep {
    beam: u32,
    end: i32,
    earlier: Option<u32>,
}

/// Something that stops some of a beam's tracks at a mirrored coordinate.
#[derive(Clone, Copy)]
struct Barrier {
    at: i32,
    tracks: (i32, i32),
    kind: BarrierKind,
}

#[derive(Clone, Copy)]
enum BarrierKind {
    Wall,
    /// The tracks go on, at a price.
    Toll(i64),
    Parent,
    Trunk(WireId),
}

struct Arrival {
    /// The last beam, with the whole cost.
    beam: Beam,
    /// The wire that it joins, and that wire's next corner.
    host: Option<(WireId, usize)>,
}

pub(super) struct Search<'a> {
    board: &'a Board,
    link: &'a Link,
    clearance: Clearance,
    scratch: &'a mut Scratch,
    /// Where this leg ends, if not at the parent.
    waypoint: Option<Point>,
    goals: SmallVec<[Goal; 6]>,
    /// Otherwise the other wires of the net are not heeded at all.
    may_join: bool,
    greed: i64,
    worth_repeating: i64,
    best: Option<Arrival>,
}

impl<'a> Search<'a> {
    pub fn new(board: &'a Board, link: &'a Link, clearance: Clearance, scratch: &'a mut Scratch) -> Self {
        Self {
            board,
            link,
            clearance,
            scratch,
            waypoint: None,
            may_join: link.pinned.is_empty() && link.child != link.parent,
            goals: SmallVec::new(),
            greed: 0,
            worth_repeating: 0,
            best: None,
        }
    }

    /// It gives up on routes that look dearer than the ceiling.
    pub fn run(mut self, patience: Patience, ceiling: i64) -> Option<Wire> {
        let (board, link) = (self.board, self.link);
        let mut wire = Wire { is_cramped: self.clearance.stub < STUB, ..Wire::new(link.clone(), Vec::new()) };
        for waypoint in board.reachable_waypoints(link).map(Some).chain([None]) {
            if waypoint.is_none() || waypoint.as_ref() != wire.points.last() {
                self.waypoint = waypoint;
                let arrival = self.leg(&wire.points, patience, ceiling)?;
                wire.crossings += arrival.beam.crossings;
                wire.points = simplified(wire.points.into_iter().chain(self.trace(&arrival)));
            }
        }
        Some(wire).filter(|wire| wire.points.len() > 1)
    }

    pub fn bridge(mut self, stretch: Stretch, patience: Patience) -> Option<Vec<Point>> {
        (self.waypoint, self.may_join) = (stretch.to, false);
        let arrival = self.leg(stretch.from.as_ref().map_or(&[], |from| from), patience, i64::MAX)?;
        Some(self.trace(&arrival))
    }

    fn leg(&mut self, so_far: &[Point], patience: Patience, ceiling: i64) -> Option<Arrival> {
        self.scratch.beams.clear();
        self.scratch.open.clear();
        self.scratch.swept.clear();
        self.scratch.sweeps.clear();
        (self.greed, self.worth_repeating) = (FIRST_GREED, WORTH_REPEATING);
        self.choose_goals();
        if self.goals.is_empty() {
            return None;
        }
        self.start(so_far);
        for step in 1..=patience.most_steps {
            let Some(Reverse((promise, index))) = self.scratch.open.pop() else { break };
            if self.best.as_ref().is_some_and(|best| best.beam.cost <= promise) || promise * 100 / self.greed > ceiling
            {
                break;
            }
            self.scratch.steps += 1;
            self.sweep(index);
            if step % patience.careful_steps == 0
                && [1, 8, 64].contains(&(step / patience.careful_steps))
                && self.is_parent_walled_in(step / 5)
            {
                return None;
            }
            if step % patience.careful_steps == 0 && self.greed < MOST_GREED {
                (self.greed, self.worth_repeating) = (self.greed * 3 / 2, self.worth_repeating * REPEAT_GROWTH);
                let open = std::mem::take(&mut self.scratch.open);
                let promise = |index: u32| self.promise(&self.scratch.beams[index as usize]);
                let open = open.into_iter().map(|Reverse((_, index))| Reverse((promise(index), index))).collect();
                self.scratch.open = open;
            }
        }
        self.best.take()
    }

    /// Spares a search of the whole board for a port from which there is no way out.
    fn is_parent_walled_in(&self, most_steps: usize) -> bool {
        if self.waypoint.is_some() || self.may_join && !self.board.net(self.link.parent).is_empty() {
            return false;
        }
        let back = Link { child: self.link.parent, parent: self.link.child, pinned: Vec::new() };
        let mut scratch = Scratch::default();
        let patience = Patience { careful_steps: usize::MAX, most_steps };
        Search::new(self.board, &back, self.clearance, &mut scratch).run(patience, i64::MAX).is_none()
            && scratch.steps < most_steps
    }

    fn choose_goals(&mut self) {
        let (board, link) = (self.board, self.link);
        self.goals.clear();
        if let Some(waypoint) = self.waypoint {
            return self.goals.push(Goal::point(waypoint, None));
        }
        for side in [-1, 1] {
            let port = board.port_at(link.parent, side);
            let stub = Rect::spanning(port, Point::new(port.x + side * self.clearance.stub, port.y));
            if self.clearance.passage >= Passage::Covers
                || board.nodes_in(stub).all(|(node, _)| node == link.parent.node)
            {
                self.goals.push(Goal::point(port, Some(Axis::X)));
            }
        }
        if self.may_join {
            let start = Rect::spanning(board.port_at(link.child, -1), board.port_at(link.child, 1)).centre();
            self.goals.extend(Goal::trunks(board, link, start));
        }
    }

    fn start(&mut self, so_far: &[Point]) {
        if let [.., before, at] = *so_far {
            for (axis, sign) in [(Axis::X, -1), (Axis::X, 1), (Axis::Y, -1), (Axis::Y, 1)] {
                let onwards = (axis.of(at) - axis.of(before)).signum() * sign;
                if onwards >= 0 {
                    let cost = i64::from(1 - onwards) * PRICES.new_bend();
                    self.push(Beam { cost, ..Beam::from_point(at, axis, sign, Role::Free) });
                }
            }
            return;
        }
        // A row that refers to itself leaves on the right and comes back on the left.
        for side in [1, -1].into_iter().take(if self.link.child == self.link.parent { 1 } else { 2 }) {
            self.push(Beam::from_point(self.board.port_at(self.link.child, side), Axis::X, side, Role::Leaving));
        }
    }

    fn promise(&self, beam: &Beam) -> i64 {
        beam.cost + self.goals.iter().map(|goal| goal.estimate(beam, self.greed)).min().unwrap_or(0)
    }

    fn push(&mut self, beam: Beam) {
        let promise = self.promise(&beam);
        self.scratch.open.push(Reverse((promise, self.scratch.beams.len() as u32)));
        self.scratch.beams.push(beam);
    }

    fn arrive(&mut self, beam: Beam, host: Option<(WireId, usize)>) {
        if self.best.as_ref().is_none_or(|best| beam.cost < best.beam.cost) {
            self.best = Some(Arrival { beam, host });
        }
    }

    /// Moves a beam to its first barrier or to the end of its cell.
    fn sweep(&mut self, index: u32) {
        let beam = self.scratch.beams[index as usize];
        let key = cell_of(beam.tip());
        let (start, end) = beam.reach();
        self.scratch.barriers.clear();
        self.scratch.crossed.clear();
        if let Some(cell) = self.board.cell(key) {
            self.find_boxes(&beam, cell);
            self.find_wires(&beam, cell);
        }
        let Some(beam) = self.pay_toll(index) else { return };
        let stop = self.scratch.barriers.iter().map(|barrier| barrier.at).min().unwrap_or(end + 1);
        if stop > start && beam.role == Role::Free && !self.claim(index, key, stop - 1) {
            return;
        }
        let beam = self.cross(index, stop).advanced(stop);
        if let Some(at) = self.waypoint
            && (start..stop).contains(&(beam.sign * beam.axis.of(at)))
            && beam.meets(Rect::spanning(at, at).range(beam.axis.other()))
        {
            let there = self.scratch.beams[index as usize].advanced(beam.sign * beam.axis.of(at));
            self.arrive(there.narrowed(Rect::spanning(at, at).range(beam.axis.other())), None);
        }
        self.split(beam, stop);
    }

    /// Records the sweep, unless a beam that was about as cheap has covered it.
    fn claim(&mut self, index: u32, key: CellKey, end: i32) -> bool {
        let Scratch { beams, swept, sweeps, .. } = &mut *self.scratch;
        let beam = &beams[index as usize];
        let newest = swept.get(&(key, beam.axis, beam.sign)).copied();
        let is_covered = std::iter::successors(newest, |&at| sweeps[at as usize].earlier).any(|at| {
            let (sweep, other) = (&sweeps[at as usize], &beams[sweeps[at as usize].beam as usize]);
            other.low <= beam.low
                && beam.high <= other.high
                && (other.sign * other.front..=sweep.end).contains(&(beam.sign * beam.front))
                && other.cost + distance(other.tip(), beam.tip()) * PRICES.new_length()
                    <= beam.cost + self.worth_repeating
        });
        if !is_covered {
            swept.insert((key, beam.axis, beam.sign), sweeps.len() as u32);
            sweeps.push(Sweep { beam: index, end, earlier: newest });
        }
        !is_covered
    }

    /// Pays for the wires crossed before `stop`, and turns off between them.
    fn cross(&mut self, index: u32, stop: i32) -> Beam {
        let mut beam = self.scratch.beams[index as usize];
        let start = beam.sign * beam.front;
        let mut crossed = std::mem::take(&mut self.scratch.crossed);
        crossed.sort_unstable();
        let mut free_from = start;
        for together in crossed.chunk_by(|a, b| a.0 == b.0) {
            let (at, load) = (together[0].0, crossings_of(together.iter().map(|(_, load)| load).sum()));
            self.turn_off(beam, index, free_from, (at - self.clearance.track).min(stop - 1));
            free_from = free_from.max(at + self.clearance.track);
            if (start..stop).contains(&at) && load > 0 {
                beam.cost += PRICES.drawn_crossing + load * PRICES.crossing;
                beam.crossings += load;
            }
        }
        self.turn_off(beam, index, free_from, stop - 1);
        self.scratch.crossed = crossed;
        beam
    }

    fn turn_off(&mut self, beam: Beam, index: u32, from: i32, until: i32) {
        if from <= until && beam.role != Role::Arriving {
            for sign in [-1, 1] {
                self.push(beam.advanced(from).turned(index, until, sign));
            }
        }
    }

    /// Ends the tracks that meet a barrier at `stop`, and sends the others on.
    fn split(&mut self, beam: Beam, stop: i32) {
        let mut barriers = std::mem::take(&mut self.scratch.barriers);
        barriers.retain(|barrier| barrier.at == stop);
        barriers.sort_unstable_by_key(|barrier| barrier.tracks);
        let mut free_from = beam.low;
        for barrier in &barriers {
            match barrier.kind {
                BarrierKind::Toll(_) => continue,
                BarrierKind::Wall => {}
                BarrierKind::Parent => self.meet_parent(beam),
                BarrierKind::Trunk(host) => self.meet_trunk(beam.narrowed(barrier.tracks), host),
            }
            if free_from < barrier.tracks.0 {
                self.push(beam.narrowed((free_from, barrier.tracks.0 - 1)));
            }
            free_from = free_from.max(barrier.tracks.1 + 1);
        }
        if free_from <= beam.high {
            self.push(beam.narrowed((free_from, beam.high)));
        }
        self.scratch.barriers = barriers;
    }
}
