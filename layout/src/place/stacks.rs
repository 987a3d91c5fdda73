//! Boxes stacked in columns, and a first guess at which goes where.

use crowfoot_schema::Point;
use fastrand::Rng;
use itertools::Itertools;

const ROUNDS: usize = 30;
/// In the first round. Fewer in each round after it let ever finer structure settle.
const MOST_PULLS: usize = 8;
const MOST_UNSAMPLED_EDGES: usize = 500;
const SAMPLED_EDGES: usize = 100;

/// A relation as placement sees it. An end is a node, or an anchor if it is past the last node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub child: usize,
    pub parent: usize,
    pub child_offset: i32,
    pub parent_offset: i32,
    /// Edges with the same net can share a trunk.
    pub net: usize,
    pub weight: f32,
}

impl Edge {
    pub fn reversed(self) -> Self {
        let Self { child, parent, child_offset, parent_offset, .. } = self;
        Self { child: parent, parent: child, child_offset: parent_offset, parent_offset: child_offset, ..self }
    }
}

/// The distances that suit one kind of box, before lines ask for more.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub gap: i32,
    pub channel: i32,
    /// The room that one line is given in a channel or a gap.
    pub lane: i32,
    /// Columns have this much more room than their boxes need, so that these can move.
    pub slack: f32,
    /// Lines end inside the boxes and not on their sides.
    pub is_nested: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub sizes: Vec<Point>,
    /// Things outside that edges lead to, as seen from the middle of the arrangement.
    pub anchors: Vec<Point>,
    pub edges: Vec<Edge>,
    pub style: Style,
}

impl Graph {
    /// For each node its edges, turned so that the node is the `child`.
    pub fn adjacency(&self) -> Vec<Vec<Edge>> {
        let mut adjacency = vec![Vec::new(); self.sizes.len()];
        let edges = self.edges.iter().filter(|edge| edge.child != edge.parent);
        for edge in edges.flat_map(|&edge| [edge, edge.reversed()]).filter(|edge| edge.child < self.sizes.len()) {
            adjacency[edge.child].push(edge);
        }
        adjacency
    }

    /// The same, but a hub keeps only a sample of its edges, with the weight of them all. Its neighbours
    /// push it about all the time, and judging that by every edge would take quadratic time.
    pub fn sampled_adjacency(&self) -> Vec<Vec<Edge>> {
        let mut adjacency = self.adjacency();
        for edges in adjacency.iter_mut().filter(|edges| edges.len() > MOST_UNSAMPLED_EDGES) {
            let stride = edges.len() / SAMPLED_EDGES;
            *edges = edges
                .iter()
                .step_by(stride)
                .map(|&edge| Edge { weight: edge.weight * stride as f32, ..edge })
                .collect();
        }
        adjacency
    }

    /// The likely distance from one column to the next.
    pub fn pitch(&self) -> i32 {
        let widths = self.sizes.iter().map(|size| size.x).sorted_unstable().collect_vec();
        widths.get(widths.len() * 9 / 10).unwrap_or(&0) + self.style.channel * 3 / 2
    }

    pub fn stacked_height(&self, nodes: impl IntoIterator<Item = usize>) -> i64 {
        nodes.into_iter().map(|node| i64::from(self.sizes[node].y + self.style.gap)).sum()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Stacks {
    /// Each from top to bottom.
    pub columns: Vec<Vec<usize>>,
    /// For each node and anchor: its column as `x`, and its top as `y`.
    pub spots: Vec<Point>,
    /// Each node's height with the gap below it.
    pub extents: Vec<i32>,
    pub height: i32,
}

impl Stacks {
    /// Pulls each node towards its neighbours and spreads all of them out again, many times over.
    /// Clusters gather, at a cost that grows hardly faster than the graph.
    pub fn seeded(graph: &Graph, nodes: &[usize], columns: usize, height: i32, random: &mut Rng) -> Self {
        let pitch = graph.pitch();
        let anchors = graph.anchors.iter().map(|anchor| {
            let column = (anchor.x + pitch * columns as i32 / 2).div_euclid(pitch);
            Point::new(column.clamp(-1, columns as i32), (anchor.y + height / 2).clamp(0, height))
        });
        let spots = graph.sizes.iter().map(|_| Point::default()).chain(anchors).collect_vec();
        let extents = graph.sizes.iter().map(|size| size.y + graph.style.gap).collect();
        let mut stacks = Self { columns: vec![Vec::new(); columns], spots, extents, height };
        let adjacency = graph.adjacency();
        let mut wishes = stacks.spots.iter().map(|spot| [(spot.x * pitch) as f32, spot.y as f32]).collect_vec();
        for &node in nodes {
            wishes[node] = [random.f32() * (pitch * columns as i32) as f32, random.f32() * height as f32];
        }
        for round in 0..ROUNDS {
            for _ in 0..1 + MOST_PULLS * (ROUNDS - round) / ROUNDS {
                nodes.iter().for_each(|&node| wishes[node] = pulled(wishes[node], &adjacency[node], &wishes));
            }
            // A box as tall as a column would be a wall that every line has to go round.
            let is_wall = |&&node: &&usize| columns > 4 && stacks.extents[node] > height / 4 * 3;
            nodes.iter().filter(is_wall).for_each(|&node| wishes[node][0] = f32::MIN);
            stacks.deal(nodes, &wishes);
            for &node in nodes {
                let spot = stacks.spots[node];
                let x = (spot.x as f32 + random.f32() * 0.5 - 0.25) * pitch as f32;
                wishes[node] = [x, (spot.y + stacks.extents[node] / 2) as f32];
            }
        }
        stacks.make_room();
        stacks
    }

    pub fn load(&self, nodes: &[usize]) -> i32 {
        nodes.iter().fold(0, |sum: i32, &node| sum.saturating_add(self.extents[node]))
    }

    /// Fills the columns equally, in the order of the wishes.
    fn deal(&mut self, nodes: &[usize], wishes: &[[f32; 2]]) {
        let total: i64 = nodes.iter().map(|&node| i64::from(self.extents[node])).sum();
        let (mut columns, mut dealt) = (vec![Vec::new(); self.columns.len()], 0);
        let (mut column, mut load) = (0, 0);
        for &node in nodes.iter().sorted_by(|&&a, &&b| wishes[a][0].total_cmp(&wishes[b][0])) {
            let extent = i64::from(self.extents[node]);
            let is_due = (dealt + extent / 2) * columns.len() as i64 > total * (column as i64 + 1);
            if load > 0 && column + 1 < columns.len() && (is_due || load + extent > self.height.into()) {
                (column, load) = (column + 1, 0);
            }
            columns[column].push(node);
            (dealt, load) = (dealt + extent, load + extent);
        }
        for (index, column) in columns.iter_mut().enumerate() {
            column.sort_by(|&a, &b| wishes[a][1].total_cmp(&wishes[b][1]));
            let mut top = (self.height - self.load(column)).max(0) / 2;
            for &node in &*column {
                self.spots[node] = Point::new(index as i32, top);
                top = top.saturating_add(self.extents[node]);
            }
        }
        self.columns = columns;
    }

    /// Moves nodes apart, keeping their order, after their extents have changed.
    pub fn make_room(&mut self) {
        self.height = self.columns.iter().map(|column| self.load(column)).fold(self.height, i32::max);
        for column in &self.columns {
            let mut floor = 0;
            let mut pushed_down = Vec::new();
            for &node in column {
                pushed_down.push(self.spots[node].y.max(floor));
                floor = self.spots[node].y.max(floor).saturating_add(self.extents[node]);
            }
            let mut ceiling = self.height;
            for (&node, top) in column.iter().zip(pushed_down).rev() {
                ceiling = top.min(ceiling - self.extents[node]);
                self.spots[node].y = ceiling;
            }
        }
    }
}

fn pulled(own: [f32; 2], edges: &[Edge], wishes: &[[f32; 2]]) -> [f32; 2] {
    const INERTIA: f32 = 0.3;
    let (mut sum, mut weight) = (own.map(|value| value * INERTIA), INERTIA);
    for edge in edges {
        let pull = edge.weight * edge.weight;
        sum = [sum[0] + wishes[edge.parent][0] * pull, sum[1] + wishes[edge.parent][1] * pull];
        weight += pull;
    }
    sum.map(|value| value / weight)
}
