//! Improves stacks by simulated annealing: short lines first, then few crossings and straight lines.

use crowfoot_schema::{Cancelled, Point, Progress};
use fastrand::Rng;
use itertools::Itertools;

use super::stacks::{Edge, Graph, Stacks};

/// A stretch of annealing. Temperatures and prices are lengths of line.
#[derive(Clone, Copy)]
pub(super) struct Phase {
    pub moves: usize,
    pub hot: f32,
    pub cold: f32,
    /// Nodes only slide up and down, keeping their order.
    pub slides_only: bool,
}

/// Has the last word on a move, and may know more than the length of the edges.
pub(super) trait Judge {
    /// Called before each temperature.
    fn review(&mut self) {}

    /// How much longer a node's edges may get in a move that is still worth judging.
    fn hope(&self, _node: usize) -> f32 {
        0.0
    }

    /// Accepts that the nodes have gone to their spots, which lengthens the edges by `change`, if all
    /// that it costs is less than the allowance.
    fn try_move(&mut self, _nodes: &[usize], _spots: &[Point], change: f32, allowance: f32) -> bool {
        change < allowance
    }
}

pub(super) struct ByLength;

impl Judge for ByLength {}

const TEMPERATURES: usize = 40;
/// What a line between two boxes of one column costs, besides its rise.
const SAME_COLUMN: i32 = 120;
/// What a line with no bend is worth.
const STRAIGHT: i32 = 60;
/// What widening a column costs for each box in it.
const WIDENING: f32 = 0.25;
/// A move that pushes more boxes than this takes long to judge, and hardly ever pays.
const MOST_PUSHED: usize = 24;

pub(super) struct Annealer<'a> {
    stacks: &'a mut Stacks,
    graph: &'a Graph,
    random: &'a mut Rng,
    adjacency: Vec<Vec<Edge>>,
    nodes: Vec<usize>,
    pitch: i32,
    judge: &'a mut dyn Judge,
    /// Where the nodes were before the move that is being tried.
    before: Vec<Point>,
    moved: Vec<usize>,
    is_moved: Vec<bool>,
    saved_columns: [(usize, Vec<usize>); 2],
}

impl<'a> Annealer<'a> {
    pub fn new(stacks: &'a mut Stacks, graph: &'a Graph, judge: &'a mut dyn Judge, random: &'a mut Rng) -> Self {
        let adjacency = graph.sampled_adjacency();
        Self {
            nodes: stacks.columns.concat().into_iter().filter(|&node| !adjacency[node].is_empty()).collect(),
            adjacency,
            pitch: graph.pitch(),
            judge,
            before: stacks.spots.clone(),
            moved: Vec::new(),
            is_moved: vec![false; stacks.spots.len()],
            saved_columns: Default::default(),
            stacks,
            graph,
            random,
        }
    }

    pub fn run(&mut self, phase: Phase, progress: &Progress) -> Result<(), Cancelled> {
        for step in 0..if self.nodes.is_empty() { 0 } else { TEMPERATURES } {
            progress.check()?;
            self.judge.review();
            let temperature = phase.hot * (phase.cold / phase.hot).powf(step as f32 / (TEMPERATURES - 1) as f32);
            for _ in 0..phase.moves / TEMPERATURES {
                let node = self.nodes[self.random.usize(..self.nodes.len())];
                let allowance = -temperature * (1.0 - self.random.f32()).ln();
                if phase.slides_only { self.try_slide(node, allowance) } else { self.try_any(node, allowance) }
            }
        }
        Ok(())
    }

    fn edge_cost(&self, edge: &Edge, child: Point, parent: Point) -> f32 {
        let columns = (child.x - parent.x).abs();
        let rise = (child.y + edge.child_offset - parent.y - edge.parent_offset).abs();
        let run = match columns {
            0 if self.graph.style.is_nested => self.pitch / 2,
            _ if self.graph.style.is_nested => columns * self.pitch,
            0 => SAME_COLUMN,
            1 if rise == 0 => self.graph.style.channel - STRAIGHT,
            _ => self.graph.style.channel + (columns - 1) * self.pitch,
        };
        (run + rise) as f32 * edge.weight
    }

    /// What the node's edges would gain in cost if it alone went to `spot`.
    fn rough_change(&self, node: usize, spot: Point, partner: Option<(usize, Point)>) -> f32 {
        let spots = &self.stacks.spots;
        let change = |edge: &Edge| {
            let other = partner.filter(|(other, _)| *other == edge.parent).map_or(spots[edge.parent], |(_, at)| at);
            self.edge_cost(edge, spot, other) - self.edge_cost(edge, spots[node], spots[edge.parent])
        };
        self.adjacency[node].iter().map(change).sum()
    }

    /// The height at which a random edge of the node would be level, and the column of its other end.
    fn beside_a_neighbour(&mut self, node: usize) -> Point {
        let Some(edge) = self.random.choice(&self.adjacency[node]) else { return self.stacks.spots[node] };
        let other = self.stacks.spots[edge.parent];
        Point::new(other.x, other.y + edge.parent_offset - edge.child_offset)
    }

    fn try_slide(&mut self, node: usize, allowance: f32) {
        let spot = Point::new(self.stacks.spots[node].x, self.beside_a_neighbour(node).y);
        if spot != self.stacks.spots[node] && self.rough_change(node, spot, None) < allowance {
            self.begin([spot.x; 2]);
            let index = self.take_out(node);
            self.put_in(node, spot, index);
            self.conclude(true, allowance);
        }
    }

    fn try_any(&mut self, node: usize, allowance: f32) {
        let from = self.stacks.spots[node];
        let kind = self.random.u8(..8);
        if kind == 0 {
            return self.try_slide(node, allowance);
        }
        let around = if kind < 5 { self.beside_a_neighbour(node) } else { from };
        let reach = if kind < 3 { 0 } else { self.pitch * 3 / 2 };
        let last = self.stacks.columns.len() as i32 - 1;
        let to = Point::new(
            (around.x + self.random.i32(-1..=1)).clamp(0, last),
            (around.y + self.random.i32(-reach..=reach)).min(self.stacks.height - self.stacks.extents[node]).max(0),
        );
        // Fewer crossings can be worth longer lines.
        let hope = allowance + self.judge.hope(node);
        let middle = to.y + self.stacks.extents[node] / 2;
        let column = &self.stacks.columns[to.x as usize];
        let index = column.partition_point(|&other| self.stacks.spots[other].y + self.stacks.extents[other] < middle);
        match column.get(index).copied().filter(|&other| other != node && self.random.bool()) {
            Some(other) => self.try_swap(node, other, allowance, hope),
            None if self.rough_change(node, to, None) < hope => {
                self.begin([from.x, to.x]);
                self.take_out(node);
                let Stacks { columns, spots, extents, .. } = &*self.stacks;
                let index =
                    columns[to.x as usize].partition_point(|&other| spots[other].y + extents[other] / 2 < middle);
                let fits = self.put_in(node, to, index);
                self.conclude(fits, allowance);
            }
            None => {}
        }
    }

    fn try_swap(&mut self, node: usize, other: usize, allowance: f32, hope: f32) {
        let Stacks { spots, extents, .. } = &*self.stacks;
        let shift = (extents[other] - extents[node]) / 2;
        let to = Point::new(spots[other].x, spots[other].y + shift);
        let back = Point::new(spots[node].x, spots[node].y - shift);
        if self.rough_change(node, to, Some((other, back))) + self.rough_change(other, back, Some((node, to))) >= hope {
            return;
        }
        self.begin([to.x, back.x]);
        let (first, second) = (self.take_out(node), self.take_out(other));
        let fits = self.put_in(node, to, second) && self.put_in(other, back, first);
        self.conclude(fits, allowance);
    }

    fn begin(&mut self, columns: [i32; 2]) {
        for (saved, column) in self.saved_columns.iter_mut().zip(columns) {
            saved.0 = column as usize;
            saved.1.clone_from(&self.stacks.columns[column as usize]);
        }
    }

    fn take_out(&mut self, node: usize) -> usize {
        let column = &mut self.stacks.columns[self.stacks.spots[node].x as usize];
        let index = column.iter().position(|&other| other == node).unwrap_or(0);
        column.remove(index);
        index
    }

    fn shift(&mut self, node: usize, spot: Point) {
        if !std::mem::replace(&mut self.is_moved[node], true) {
            self.moved.push(node);
        }
        self.stacks.spots[node] = spot;
    }

    /// Pushes the nodes above and below out of the way. Fails if the column is full.
    fn put_in(&mut self, node: usize, spot: Point, index: usize) -> bool {
        let mut column = std::mem::take(&mut self.stacks.columns[spot.x as usize]);
        let (above, below) = column.split_at(index);
        let highest = self.stacks.load(above);
        let lowest = self.stacks.height - self.stacks.load(below) - self.stacks.extents[node];
        if highest <= lowest {
            let top = spot.y.clamp(highest, lowest);
            self.shift(node, Point::new(spot.x, top));
            let (mut ceiling, mut floor) = (top, top + self.stacks.extents[node]);
            for &other in above.iter().rev() {
                ceiling -= self.stacks.extents[other];
                if self.stacks.spots[other].y <= ceiling {
                    break;
                }
                self.shift(other, Point::new(spot.x, ceiling));
            }
            for &other in below {
                if self.stacks.spots[other].y >= floor {
                    break;
                }
                self.shift(other, Point::new(spot.x, floor));
                floor += self.stacks.extents[other];
            }
            column.insert(index, node);
        }
        self.stacks.columns[spot.x as usize] = column;
        highest <= lowest
    }

    /// A column is as wide as its widest box, so wide boxes had better share one.
    fn widening(&self) -> f32 {
        let width = |column: &[usize]| column.iter().map(|&node| self.graph.sizes[node].x).max().unwrap_or(0);
        let columns = self.saved_columns.iter().dedup_by(|a, b| a.0 == b.0);
        let growth: i32 = columns.map(|(index, old)| width(&self.stacks.columns[*index]) - width(old)).sum();
        growth as f32 * WIDENING * self.nodes.len() as f32 / self.stacks.columns.len() as f32
    }

    fn exact_change(&self) -> f32 {
        let edges = self.moved.iter().flat_map(|&node| &self.adjacency[node]);
        let once = edges.filter(|edge| !self.is_moved[edge.parent] || edge.child < edge.parent);
        let cost = |edge: &Edge, spots: &[Point]| self.edge_cost(edge, spots[edge.child], spots[edge.parent]);
        once.map(|edge| cost(edge, &self.stacks.spots) - cost(edge, &self.before)).sum::<f32>() + self.widening()
    }

    /// Keeps the move if it costs less than the allowance, and otherwise takes it back.
    fn conclude(&mut self, fits: bool, allowance: f32) {
        let change = (fits && self.moved.len() <= MOST_PUSHED).then(|| self.exact_change());
        let is_kept =
            change.is_some_and(|change| self.judge.try_move(&self.moved, &self.stacks.spots, change, allowance));
        for node in self.moved.drain(..) {
            self.is_moved[node] = false;
            match is_kept {
                true => self.before[node] = self.stacks.spots[node],
                false => self.stacks.spots[node] = self.before[node],
            }
        }
        if !is_kept {
            self.saved_columns.iter().for_each(|(index, old)| self.stacks.columns[*index].clone_from(old));
        }
    }
}
