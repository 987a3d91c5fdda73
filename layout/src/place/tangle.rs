//! Counts how often edges would cross if they were straight: a cheap stand-in for routing them.

use crowfoot_schema::Point;

use super::anneal::Judge;
use super::stacks::{Edge, Graph};

pub(super) struct Tangle {
    edges: Vec<Edge>,
    edges_of: Vec<Vec<usize>>,
    /// The ends of each edge as x, y, x, y, and then its weight, in lanes so that counting vectorises.
    lanes: [Vec<f32>; 5],
    /// What each edge's crossings cost when it was last looked at.
    known: Vec<f32>,
    price: f32,
    trial: Vec<(usize, [f32; 4], f32)>,
}

const LANE_WIDTH: usize = 8;

fn ends(edge: &Edge, spots: &[Point]) -> [f32; 4] {
    let (child, parent) = (spots[edge.child], spots[edge.parent]);
    [child.x, child.y + edge.child_offset, parent.x, parent.y + edge.parent_offset].map(|value| value as f32)
}

impl Tangle {
    pub fn new(graph: &Graph, spots: &[Point], price: f32) -> Self {
        let edges: Vec<Edge> = graph.edges.iter().copied().filter(|edge| edge.child != edge.parent).collect();
        let lanes = std::array::from_fn(|_| vec![0.0; edges.len().next_multiple_of(LANE_WIDTH)]);
        let edges_of = vec![Vec::new(); spots.len()];
        let mut tangle = Self { edges, edges_of, lanes, known: Vec::new(), price, trial: Vec::new() };
        for (index, edge) in tangle.edges.clone().into_iter().enumerate() {
            tangle.edges_of[edge.child].push(index);
            tangle.edges_of[edge.parent].push(index);
            tangle.lanes[4][index] = edge.weight.sqrt();
            tangle.set(index, ends(&edge, spots));
        }
        tangle.known = (0..tangle.edges.len()).map(|index| tangle.cost(index)).collect();
        tangle
    }

    fn get(&self, index: usize) -> [f32; 4] {
        std::array::from_fn(|lane| self.lanes[lane][index])
    }

    fn set(&mut self, index: usize, ends: [f32; 4]) {
        self.lanes.iter_mut().zip(ends).for_each(|(lane, value)| lane[index] = value);
    }

    fn cost(&self, index: usize) -> f32 {
        let [ax, ay, bx, by] = self.get(index);
        let (run, rise) = (bx - ax, by - ay);
        let [cxs, cys, dxs, dys, weights] = self.lanes.each_ref().map(|lane| lane.as_chunks::<LANE_WIDTH>().0);
        let mut sums = [0.0; LANE_WIDTH];
        for (cx, cy, dx, dy, weight) in itertools::izip!(cxs, cys, dxs, dys, weights) {
            for at in 0..LANE_WIDTH {
                let (x, y, other_run, other_rise) = (cx[at] - ax, cy[at] - ay, dx[at] - cx[at], dy[at] - cy[at]);
                let skew = run * other_rise - rise * other_run;
                let (own_side, other_side) = (run * y - rise * x, other_run * y - other_rise * x);
                let crosses = (own_side * (own_side + skew) < 0.0) & (other_side * (other_side + skew) < 0.0);
                sums[at] += if crosses { weight[at] } else { 0.0 };
            }
        }
        sums.iter().sum::<f32>() * self.lanes[4][index] * self.price
    }
}

impl Judge for Tangle {
    fn hope(&self, node: usize) -> f32 {
        self.edges_of[node].iter().map(|&index| self.known[index]).sum::<f32>().min(2.0 * self.price)
    }

    fn try_move(&mut self, nodes: &[usize], spots: &[Point], change: f32, mut allowance: f32) -> bool {
        allowance -= change;
        if allowance + nodes.iter().map(|&node| self.hope(node)).sum::<f32>() <= 0.0 {
            return false;
        }
        self.trial.clear();
        for &node in nodes {
            for at in 0..self.edges_of[node].len() {
                let index = self.edges_of[node][at];
                let (old, new) = (self.get(index), ends(&self.edges[index], spots));
                if old != new {
                    self.known[index] = self.cost(index);
                    self.set(index, new);
                    let cost = self.cost(index);
                    allowance -= cost - self.known[index];
                    self.trial.push((index, old, cost));
                }
            }
        }
        while let Some((index, old, cost)) = self.trial.pop() {
            if allowance > 0.0 { self.known[index] = cost } else { self.set(index, old) }
        }
        allowance > 0.0
    }
}
