//! Where a search may end, and how far that is.

use crowfoot_schema::Point;
use itertools::Itertools;

use super::beam::Beam;
use super::cost::PRICES;
use crate::board::{Board, CELL, Link, Wire, WireId, segments};
use crate::rect::{Axis, Rect, distance};

/// What it takes to follow a wire from one of its corners to the parent.
#[derive(Clone, Copy)]
pub(super) struct Ride {
    pub cost: i64,
    pub crossings: i64,
}

impl Ride {
    /// From the end of each of the wire's segments.
    pub fn along(wire: &Wire) -> impl Iterator<Item = Self> {
        let whole: i64 = segments(&wire.points).map(|(from, to)| distance(from, to)).sum();
        let (mut ahead, mut bends) = (whole, wire.points.len() as i64 - 1);
        segments(&wire.points).map(move |(from, to)| {
            (ahead, bends) = (ahead - distance(from, to), bends - 1);
            let crossings = wire.crossings * ahead / whole.max(1);
            Self { cost: ahead * PRICES.length + bends * PRICES.bend + crossings * PRICES.crossing, crossings }
        })
    }
}

/// A port, a waypoint, or a segment of the net that leads to the port.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Goal {
    area: Rect,
    /// The end of `area` that is nearer to the parent, and the cost from there on.
    exit: Point,
    rest: i64,
    /// The axis along which a wire has to arrive.
    entry: Option<Axis>,
}

/// How many of a net's segments steer a search. It may still join any other that it meets.
const STEERING_SEGMENTS: usize = 3;
/// A net with more wires is searched by place.
const SMALL_NET: usize = 16;

impl Goal {
    pub fn point(at: Point, entry: Option<Axis>) -> Self {
        Self { area: Rect::spanning(at, at), exit: at, rest: 0, entry }
    }

    /// The segments of the link's net that look cheapest from `start`.
    pub fn trunks(board: &Board, link: &Link, start: Point) -> impl Iterator<Item = Self> {
        let wires = nearby_wires(board, link, start).into_iter().filter_map(|id| board.wire(id));
        let goals = wires.flat_map(|wire| {
            segments(&wire.points).zip(Ride::along(wire)).map(|((from, to), ride)| Self {
                area: Rect::spanning(from, to),
                exit: to,
                rest: ride.cost + PRICES.new_bend(),
                entry: Some(Axis::between(from, to).other()),
            })
        });
        let mut best: Vec<(i64, Self)> = Vec::new();
        for ranked in goals.map(|goal| (goal.cost_from(start, 100), goal)) {
            if best.get(STEERING_SEGMENTS - 1).is_some_and(|last| *last <= ranked) {
                continue;
            }
            match best.iter_mut().find(|(_, goal)| (goal.exit, goal.entry) == (ranked.1.exit, ranked.1.entry)) {
                Some(same) => *same = ranked.min(*same),
                None => best.push(ranked),
            }
            best.sort_unstable();
            best.truncate(STEERING_SEGMENTS);
        }
        best.into_iter().map(|(_, goal)| goal)
    }

    /// `greed` is the percentage by which the distance still to go is counted.
    fn cost_from(&self, point: Point, greed: i64) -> i64 {
        let nearest = self.area.nearest(point);
        distance(point, nearest) * PRICES.new_length() * greed / 100
            + distance(nearest, self.exit) * PRICES.length
            + self.rest
    }

    pub fn estimate(&self, beam: &Beam, greed: i64) -> i64 {
        let (low, high) = self.area.range(beam.axis.other());
        let is_ahead = beam.forwards(self.area.range(beam.axis)).1 >= beam.sign * beam.front;
        let is_abreast = low <= beam.high && beam.low <= high;
        let bends = match self.entry {
            None => i64::from(!(is_ahead && is_abreast)),
            Some(axis) if axis == beam.axis => 2 * i64::from(!(is_ahead && is_abreast)),
            Some(_) => 1 + 2 * i64::from(!is_ahead),
        };
        self.cost_from(beam.tip(), greed) + bends * PRICES.new_bend()
    }
}

fn nearby_wires(board: &Board, link: &Link, start: Point) -> Vec<WireId> {
    let net = board.net(link.parent);
    let mut reach = 3 * CELL;
    // Past this size a window has more cells than the net has segments.
    while net.len() > SMALL_NET && ((2 * reach / CELL).pow(2) as usize) < 8 * net.len() {
        let runs = board.runs_in(Rect::spanning(start, start).grown(reach));
        let own = runs.filter(|(_, run)| run.shape.net == link.parent && !run.shape.draft);
        let found = own.map(|(_, run)| run.wires[0]).unique().collect_vec();
        if !found.is_empty() {
            return found;
        }
        reach *= 2;
    }
    net.to_vec()
}
