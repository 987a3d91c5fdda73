//! Betters a routed board by trial: lift some wires, route them again, and keep that if it costs less.

use crowfoot_schema::{Cancelled, Progress};
use itertools::Itertools;

use super::cost::{added_cost, runs_across};
use super::search::{Patience, Search};
use super::{Clearance, Job, Router, nets};
use crate::board::{Board, NodeId, WireId, segments};
use crate::rect::Rect;

/// The most wires that are lifted to undo the crossings of one.
const MOST_UNCROSSED: usize = 12;

const TRIAL: Patience = Patience { careful_steps: 150, most_steps: 600 };

impl Router {
    /// Moves the nodes and routes the wires again in this order. All of it is taken back unless the
    /// cost rises by less than the allowance.
    pub fn try_again(&mut self, board: &mut Board, moves: &[(NodeId, Rect)], ids: &[WireId], allowance: i64) -> bool {
        if self.is_spent() {
            return false;
        }
        let patience = if moves.is_empty() { self.patience } else { TRIAL };
        let mut left = allowance;
        let mut old = Vec::new();
        for id in ids.iter().rev().copied() {
            let Some(wire) = board.lift(id) else { continue };
            left += added_cost(board, &wire);
            old.push((id, wire));
        }
        let rects = moves.iter().map(|&(node, _)| (node, board.node(node))).collect_vec();
        moves.iter().for_each(|&(node, rect)| board.set_node(node, Some(rect)));
        let clearances = if moves.is_empty() { &[Clearance::ROOMY, Clearance::TIGHT][..] } else { &[Clearance::ROOMY] };
        let is_better = old.iter().rev().all(|(id, wire)| {
            // Only a wire that was cramped before may be so again.
            let tries = if wire.is_cramped { clearances } else { &clearances[..1] };
            let mut search =
                |&clearance| Search::new(board, &wire.link, clearance, &mut self.scratch).run(patience, left);
            let Some(found) = tries.iter().find_map(&mut search) else { return false };
            left -= added_cost(board, &found);
            board.lay(*id, found);
            left >= 0
        });
        if !is_better {
            rects.into_iter().for_each(|(node, rect)| board.set_node(node, Some(rect)));
            old.into_iter().rev().for_each(|(id, wire)| board.lay(id, wire));
        }
        is_better
    }

    /// Routes each net again now that the others are there.
    pub(super) fn improve(
        &mut self,
        board: &mut Board,
        jobs: &[Job],
        near_first: bool,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let nets = nets(board, jobs);
        for (done, net) in nets.iter().enumerate() {
            progress.report("Untangling lines", done as f32 / nets.len() as f32)?;
            let mut ids = net.iter().map(|(id, _)| *id).collect_vec();
            if near_first {
                ids.reverse();
            }
            self.try_again(board, &[], &ids, 0);
        }
        Ok(())
    }

    /// Gives each wire precedence over those that it crosses. It may change any wire on the board.
    pub(super) fn uncross(&mut self, board: &mut Board, jobs: &[Job], progress: &Progress) -> Result<(), Cancelled> {
        let position = |id: &WireId| jobs.iter().position(|(other, _)| other == id);
        for &(id, _) in jobs {
            progress.check()?;
            let crossed = crossed_by(board, id).take(MOST_UNCROSSED + 1).collect_vec();
            if (1..=MOST_UNCROSSED).contains(&crossed.len()) {
                let others = crossed.into_iter().unique().sorted_by_cached_key(position);
                self.try_again(board, &[], &[id].into_iter().chain(others).collect_vec(), 0);
            }
        }
        Ok(())
    }
}

/// The wires that cross this one, once for each crossing.
pub(crate) fn crossed_by(board: &Board, id: WireId) -> impl Iterator<Item = WireId> {
    let spans = board.wire(id).into_iter().flat_map(|wire| segments(&wire.points));
    spans
        .flat_map(|(from, to)| runs_across(board, from, to))
        .flat_map(|run| run.wires.iter().copied())
        .filter(move |other| *other != id)
}

/// What these wires cost together.
pub(crate) fn total_cost(mut board: Board, jobs: &[Job]) -> i64 {
    jobs.iter().filter_map(|(id, _)| board.lift(*id).map(|wire| added_cost(&board, &wire))).sum()
}
