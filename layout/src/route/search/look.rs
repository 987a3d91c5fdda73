//! What a beam has ahead of it in its cell.

use crowfoot_schema::Point;

use super::{Barrier, BarrierKind, Search};
use crate::board::{Cell, NodeId, RunShape};
use crate::rect::{Axis, Rect};
use crate::route::Passage;
use crate::route::beam::{Beam, Role};
use crate::route::cost::{BOX_TOLL, COVER_TOLL, SIGN_TOLL};

impl Search<'_> {
    fn add_barrier(&mut self, beam: &Beam, rect: Rect, kind: BarrierKind) {
        let ((start, end), (near, far)) = (beam.reach(), beam.forwards(rect.range(beam.axis)));
        let tracks = rect.range(beam.axis.other());
        if near <= end && far >= start && beam.meets(tracks) {
            self.scratch.barriers.push(Barrier { at: near.max(start), tracks, kind });
        }
    }

    pub(super) fn find_boxes(&mut self, beam: &Beam, cell: &Cell) {
        for &(node, rect) in &cell.nodes {
            let is_ahead = beam.forwards(rect.range(beam.axis)).0 >= beam.sign * beam.front;
            if node == self.link.parent.node && is_ahead && beam.axis == Axis::X {
                let zone = if beam.role == Role::Arriving { Point::default() } else { self.clearance.zone() };
                self.add_barrier(beam, rect.padded(zone), BarrierKind::Parent);
            } else if !self.is_leaving(beam, node) {
                self.add_obstacle(beam, rect, self.toll_for(beam, node, rect));
            }
        }
        for &(_, sign) in cell.signs.iter().filter(|(_, sign)| self.board.minds(self.link, *sign)) {
            self.add_obstacle(beam, sign, (self.clearance.passage >= Passage::Signs).then_some(SIGN_TOLL));
        }
    }

    fn add_obstacle(&mut self, beam: &Beam, rect: Rect, toll: Option<i64>) {
        self.add_barrier(beam, rect.padded(self.clearance.zone()), toll.map_or(BarrierKind::Wall, BarrierKind::Toll));
    }

    fn is_leaving(&self, beam: &Beam, node: NodeId) -> bool {
        node == self.link.child.node
            && (beam.role == Role::Leaving || beam.role == Role::Arriving && beam.previous.is_none())
    }

    /// `None` if the beam may not enter the box.
    fn toll_for(&self, beam: &Beam, node: NodeId, rect: Rect) -> Option<i64> {
        let is_end = node == self.link.child.node || node == self.link.parent.node;
        if self.clearance.passage < Passage::Covers || is_end && beam.role == Role::Free {
            None
        } else if self.board.covers_an_end(self.link, node, rect) {
            Some(COVER_TOLL)
        } else {
            (self.clearance.passage == Passage::AnyBox && !is_end).then_some(BOX_TOLL)
        }
    }

    /// Charges the beam for what it is inside. If only some of its tracks are, it parts there and is done.
    pub(super) fn pay_toll(&mut self, index: u32) -> Option<Beam> {
        let mut beam = self.scratch.beams[index as usize];
        if self.clearance.passage == Passage::Nothing {
            return Some(beam);
        }
        let (mut dearest, mut edge) = (0, None);
        self.scratch.barriers.retain(|&Barrier { at, tracks: (low, high), kind }| match kind {
            BarrierKind::Toll(toll) if at == beam.sign * beam.front => {
                match [low, high + 1].into_iter().find(|edge| (beam.low + 1..=beam.high).contains(edge)) {
                    None => dearest = toll.max(dearest),
                    found => edge = found.max(edge),
                }
                false
            }
            _ => true,
        });
        if let Some(edge) = edge.filter(|_| dearest == 0) {
            self.push(beam.narrowed((beam.low, edge - 1)));
            self.push(beam.narrowed((edge, beam.high)));
            return None;
        }
        beam.cost += dearest;
        self.scratch.beams[index as usize] = beam;
        Some(beam)
    }

    pub(super) fn find_wires(&mut self, beam: &Beam, cell: &Cell) {
        let (keep, net) = (self.clearance.track - 1, self.link.parent);
        let may_join = self.may_join;
        let matters = |shape: &RunShape| !shape.draft && (may_join || shape.net != net);
        for run in cell.runs(beam.axis).iter().map(|run| &run.shape).filter(|_| keep >= 0) {
            if !beam.meets((run.track - keep, run.track + keep)) || !matters(run) || self.may_share(beam, run) {
                continue;
            }
            // The ends of the net's own segments stay open, so that a wire can join at a corner.
            let lengthwise = if run.net == net { -1 } else { keep };
            self.add_barrier(beam, run.rect(beam.axis).padded(beam.axis.point(lengthwise, keep)), BarrierKind::Wall);
        }
        for run in cell.runs(beam.axis.other()) {
            if !beam.meets((run.shape.low, run.shape.high)) || !matters(&run.shape) {
                continue;
            }
            let is_own = run.shape.net == net;
            if is_own {
                self.add_barrier(beam, run.shape.rect(beam.axis.other()), BarrierKind::Trunk(run.wires[0]));
            }
            self.scratch.crossed.push((beam.sign * run.shape.track, if is_own { 0 } else { run.wires.len() }));
        }
    }

    /// Wires that have a row in common may lie on each other where they meet that row.
    fn may_share(&self, beam: &Beam, run: &RunShape) -> bool {
        match beam.role {
            Role::Leaving => run.track == beam.track && (run.serves(self.link.child) || run.net == self.link.parent),
            Role::Arriving => run.track == beam.track && run.serves(self.link.parent),
            Role::Free => false,
        }
    }
}
