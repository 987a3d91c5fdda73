//! How a search ends, at the parent or on a trunk, and the points that this gives.

use crowfoot_schema::Point;

use super::{Arrival, Search};
use crate::board::{WireId, segments};
use crate::rect::{Axis, Rect, distance};
use crate::route::beam::{Beam, Role};
use crate::route::cost::PRICES;
use crate::route::goal::Ride;

/// How far a segment that doubles back stays from what it goes round, where there is room.
const BERTH: i32 = 10;

impl Search<'_> {
    pub(super) fn meet_parent(&mut self, beam: Beam) {
        let port = self.board.port_at(self.link.parent, -beam.sign);
        let row = port.y;
        // Where two boxes touch, a wire from one to the other would have no length.
        if port == self.board.port_at(self.link.child, beam.sign) {
            return;
        }
        if beam.role == Role::Arriving {
            self.arrive(beam, None);
        } else if self.waypoint.is_none()
            && beam.meets((row, row))
            && (self.link.child != self.link.parent || beam.sign > 0)
        {
            self.push(Beam { role: Role::Arriving, ..beam.narrowed((row, row)) });
        }
    }

    pub(super) fn meet_trunk(&mut self, beam: Beam, id: WireId) {
        let Some(host) = self.board.wire(id) else { return };
        let across = beam.axis.other();
        let is_met = |&(from, to): &(Point, Point)| {
            Axis::between(from, to) == across && Rect::spanning(from, to).contains(beam.tip())
        };
        let Some((index, (entry, exit))) = segments(&host.points).enumerate().find(|(_, ends)| is_met(ends)) else {
            return;
        };
        // The host's first segment may lie on a wire that shares its row, but is a stranger to this one.
        if index == 0 && beam.tip() != exit && self.board.clashes(self.link, (beam.tip(), exit)) {
            return;
        }
        let Some(ride) = Ride::along(host).nth(index) else { return };
        let runs_on = host.points.get(index + 2).is_some_and(|&next| (beam.axis.of(next) - beam.front) * beam.sign > 0);
        // Joining at a corner adds no new one to the picture, and makes one spine of two branches.
        let corners = [(entry, index > 0, PRICES.bend), (exit, runs_on, -PRICES.bend)];
        let at_corners = corners.into_iter().filter_map(|(corner, is_usable, bends)| {
            let tracks = (across.of(corner), across.of(corner));
            (is_usable && beam.meets(tracks)).then(|| (beam.narrowed(tracks), bends))
        });
        for (beam, bends) in at_corners.chain([(beam, PRICES.new_bend())]) {
            let cost = beam.cost + bends + distance(beam.tip(), exit) * PRICES.length + ride.cost;
            self.arrive(Beam { cost, crossings: beam.crossings + ride.crossings, ..beam }, Some((id, index + 1)));
        }
    }

    /// Chooses a track in each beam of the winning chain.
    pub(super) fn trace(&self, arrival: &Arrival) -> Vec<Point> {
        let beams = &self.scratch.beams;
        let host = arrival.host.and_then(|(id, corner)| Some(&self.board.wire(id)?.points[corner..])).unwrap_or(&[]);
        let mut beam = arrival.beam;
        let mut next_sign = host.first().map_or(0, |&exit| (beam.axis.other().of(exit) - beam.track).signum());
        let mut end = beam.front;
        let mut points: Vec<Point> = host.iter().rev().copied().collect();
        loop {
            let previous = beam.previous.map(|index| beams[index as usize]);
            let middle = beam.low.midpoint(beam.high);
            let track = match previous.map(|previous| previous.sign) {
                Some(1) if next_sign < 0 => middle.min(beam.low + BERTH),
                Some(-1) if next_sign > 0 => middle.max(beam.high - BERTH),
                _ => middle,
            };
            points.push(beam.axis.point(end, track));
            let Some(previous) = previous else { break };
            (next_sign, end, beam) = (beam.sign, track, previous);
        }
        if beam.role != Role::Free {
            points.push(self.board.port_at(self.link.child, beam.sign));
        }
        points.reverse();
        points
    }
}
