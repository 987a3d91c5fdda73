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
    pub fn from_corner(wire: &Wire, corner: usize) -> Self {
        let length = |points| segments(points).map(|(from, to)| distance(from, to)).sum::<i64>();
        let rest = &wire.points[corner..];
        let (ahead, behind) = (length(rest), length(&wire.points[..=corner]));
        let crossings = wire.crossings * ahead / (ahead + behind).max(1);
        let bends = rest.len() as i64 - 1;
        Self { cost: ahead * PRICES.length + bends * PRICES.bend + crossings * PRICES.crossing, crossings }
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
            segments(&wire.points).enumerate().map(|(index, (from, to))| Self {
                area: Rect::spanning(from, to),
                exit: to,
                rest: Ride::from_corner(wire, index + 1).cost + PRICES.new_bend(),
                entry: Some(Axis::between(from, to).other()),
            })
        });
        let ranked = goals.map(|goal| (goal.cost_from(start, 100), goal)).sorted_unstable();
        ranked.map(|(_, goal)| goal).unique_by(|goal| (goal.exit, goal.entry)).take(STEERING_SEGMENTS)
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
