//! Judges a move by really routing it, which a small graph can afford.

use crowfoot_schema::{Cancelled, Point, Progress};
use itertools::Itertools;

use super::anneal::Judge;
use super::stacks::Graph;
use crate::board::{Board, WireId};
use crate::metrics::STUB;
use crate::rect::Rect;
use crate::route::{Job, Router, crossed_by};

/// A move that disturbs more wires than this is not worth its time.
const MOST_WIRES: usize = 14;
/// The router's price for a length of line.
const UNIT: f32 = 4.0;
/// How much longer its lines may get for each crossing that a node might lose.
const HOPE: f32 = 150.0;
const MOST_HOPE: f32 = 400.0;
/// A move that cannot undo a crossing has to promise at least this.
const LEAST_GAIN: f32 = 10.0;
const STEPS_PER_TEMPERATURE: usize = 2000;

pub(super) struct Wiring<'a> {
    pub board: Board,
    pub router: Router,
    graph: &'a Graph,
    /// Each column's left side and width.
    columns: Vec<(i32, i32)>,
    wires_of: Vec<Vec<WireId>>,
    hopes: Vec<f32>,
}

impl<'a> Wiring<'a> {
    /// A job's id is its index.
    pub fn new(
        graph: &'a Graph,
        corners: &[Point],
        columns: Vec<(i32, i32)>,
        jobs: &[Job],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut board = Board::with_nodes(corners.iter().zip(&graph.sizes).map(|(&at, &size)| Rect::new(at, size)));
        let mut router = Router::thorough();
        router.route_in_passes(&mut board, jobs, 1, progress)?;
        let mut wires_of = vec![Vec::new(); corners.len()];
        for (id, link) in jobs {
            [link.child.node, link.parent.node].into_iter().for_each(|node| wires_of[node as usize].push(*id));
        }
        Ok(Self { board, router, graph, columns, wires_of, hopes: Vec::new() })
    }
}

impl Judge for Wiring<'_> {
    fn review(&mut self) {
        self.router.allow(STEPS_PER_TEMPERATURE);
        let crossings = |wires: &Vec<WireId>| wires.iter().flat_map(|&id| crossed_by(&self.board, id)).take(8).count();
        self.hopes =
            self.wires_of.iter().map(|wires| (crossings(wires) as f32 * HOPE).min(MOST_HOPE) - LEAST_GAIN).collect();
    }

    fn hope(&self, node: usize) -> f32 {
        self.hopes[node]
    }

    fn try_move(&mut self, nodes: &[usize], spots: &[Point], change: f32, allowance: f32) -> bool {
        let is_possible = |&node: &usize| {
            !self.wires_of[node].is_empty() && self.graph.sizes[node].x <= self.columns[spots[node].x as usize].1
        };
        if self.router.is_spent() || change >= allowance + self.hope(nodes[0]) || !nodes.iter().all(is_possible) {
            return false;
        }
        let rect = |node: usize| {
            Rect::new(Point::new(self.columns[spots[node].x as usize].0, spots[node].y), self.graph.sizes[node])
        };
        let moves = nodes.iter().map(|&node| (node as u64, rect(node))).collect_vec();
        let covered =
            moves.iter().flat_map(|(_, rect)| self.board.wires_in(rect.padded(Point::new(STUB - 1, STUB / 3))));
        let ids = nodes.iter().flat_map(|&node| self.wires_of[node].iter().copied()).chain(covered);
        let ids = ids.unique().take(MOST_WIRES + 1).sorted_unstable().collect_vec();
        ids.len() <= MOST_WIRES && self.router.try_again(&mut self.board, &moves, &ids, (allowance * UNIT) as i64)
    }
}
