//! Chooses where boxes go. Knows nothing of schemas.
//!
//! Boxes stand in columns, with no direction from parent to child. Groups are arranged the same way
//! twice over: as blocks among each other, and each within itself, drawn towards what it refers to.

mod anneal;
mod columns;
mod stacks;
mod tangle;
mod vacancy;

use crowfoot_schema::{Cancelled, Point, Progress};
use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::board::{Board, Link};
use crate::metrics::{GROUP_PADDING, GROUP_TITLE_HEIGHT};
use crate::rect::{Rect, mean, minus, plus};
use crate::route::{Job, Router, total_cost};
use columns::{ASPECT, SLACK, bounds, height_for, space, stack};
use stacks::{Edge, Graph, Style};
pub(crate) use vacancy::{ELBOW_ROOM, nearest_vacancy};

const CARDS: Style = Style { gap: 36, channel: 56, is_nested: false };
const BLOCKS: Style = Style { gap: 72, channel: 96, is_nested: true };
/// How much of a fitted screen may be empty before an arrangement counts as wasteful.
const MOST_SCREEN_PER_BOX_AREA: f32 = 3.2;
/// An edge's weight falls with its net's size to this power, down to the least.
const HUB_DISCOUNT: f32 = 0.5;
const LEAST_WEIGHT: f32 = 0.1;
/// Attempts stop when they have routed about this many links.
const ATTEMPTED_LINKS: usize = 300;
const MOST_ATTEMPTS: usize = 8;
const GROUP_EFFORT: f32 = 0.4;
/// How much an edge that leaves a group counts inside it.
const OUTWARD_PULL: f32 = 0.5;

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub size: Point,
    pub pinned: Option<Point>,
    pub group: Option<usize>,
}

/// The box of a group whose members lie within `members`.
pub(crate) fn group_frame(members: Rect) -> Rect {
    let padded = members.grown(GROUP_PADDING);
    Rect { min: Point::new(padded.min.x, padded.min.y - GROUP_TITLE_HEIGHT), ..padded }
}

/// The top-left corner of each node. A port's node is an index into `nodes`.
pub(crate) fn place(nodes: &[Node], links: &[Link], progress: &Progress) -> Result<Vec<Point>, Cancelled> {
    progress.report("Placing tables", 0.0)?;
    let sizes = nodes.iter().map(|node| node.size).collect();
    let graph = Graph { sizes, anchors: Vec::new(), edges: weighted_edges(links), style: CARDS };
    if nodes.iter().any(|node| node.group.is_some()) {
        return place_groups(&graph, nodes, progress);
    }
    let corners = best_attempt(&graph, links, progress)?;
    Ok(honour_pins(corners, nodes))
}

/// Boxes side by side in the order given, which takes no time.
pub(crate) fn pack(sizes: Vec<Point>) -> Result<Vec<Point>, Cancelled> {
    let graph = Graph { sizes, anchors: Vec::new(), edges: Vec::new(), style: CARDS };
    place_flat(&graph, height_for(&graph, ASPECT), 0.0, &mut Rng::with_seed(0), &Progress::default())
}

/// A line into a hub matters less than others, because it only has to reach the hub's trunk.
fn weighted_edges(links: &[Link]) -> Vec<Edge> {
    let mut nets: FxHashMap<_, (usize, f32)> = FxHashMap::default();
    for (index, link) in links.iter().enumerate() {
        nets.entry(link.parent).or_insert((index, 0.0)).1 += 1.0;
    }
    let edge = |link: &Link| Edge {
        child: link.child.node as usize,
        parent: link.parent.node as usize,
        child_offset: link.child.offset,
        parent_offset: link.parent.offset,
        net: nets[&link.parent].0,
        weight: LEAST_WEIGHT + (1.0 - LEAST_WEIGHT) * nets[&link.parent].1.powf(-HUB_DISCOUNT),
    };
    links.iter().map(edge).collect()
}

fn place_flat(
    graph: &Graph,
    height: i32,
    effort: f32,
    random: &mut Rng,
    progress: &Progress,
) -> Result<Vec<Point>, Cancelled> {
    space(graph, stack(graph, height, effort, random, progress)?, random, progress)
}

/// A small graph is arranged several times, and judged by really routing it.
fn best_attempt(graph: &Graph, links: &[Link], progress: &Progress) -> Result<Vec<Point>, Cancelled> {
    let attempts = (ATTEMPTED_LINKS / links.len().max(1)).clamp(1, MOST_ATTEMPTS).min(links.len().max(1));
    let jobs: Vec<Job> = (0..).zip(links.iter().cloned()).collect();
    let box_area: f32 = graph.sizes.iter().map(|size| size.x as f32 * size.y as f32).sum();
    let mut best = (f32::MAX, Vec::new());
    for attempt in 0..attempts {
        let random = &mut Rng::with_seed(attempt as u64);
        let corners = place_flat(graph, height_for(graph, ASPECT), 1.0, random, progress)?;
        if attempts == 1 {
            return Ok(corners);
        }
        let mut board = Board::with_nodes(corners.iter().zip(&graph.sizes).map(|(&at, &size)| Rect::new(at, size)));
        Router::thorough().route_in_passes(&mut board, &jobs, 1, progress)?;
        let size = bounds(&corners, &graph.sizes).size();
        let screen = (size.x as f32).max(size.y as f32 * ASPECT).powi(2) / ASPECT;
        let waste = (screen / box_area.max(1.0) / MOST_SCREEN_PER_BOX_AREA).max(1.0);
        let cost = total_cost(&board, &jobs) as f32 * waste.powi(4);
        if cost < best.0 || attempt == 0 {
            best = (cost, corners);
        }
    }
    Ok(best.1)
}

/// Moves the arrangement onto the pinned nodes, and whatever they then cover out of their way.
fn honour_pins(corners: Vec<Point>, nodes: &[Node]) -> Vec<Point> {
    let shifts = nodes.iter().zip(&corners).filter_map(|(node, &corner)| Some(minus(node.pinned?, corner)));
    let Some(shift) = mean(shifts) else { return corners };
    let wanted =
        |index: usize| Rect::new(nodes[index].pinned.unwrap_or(plus(corners[index], shift)), nodes[index].size);
    let mut board = Board::with_nodes((0..nodes.len()).map(wanted));
    for index in (0..nodes.len()).filter(|&index| nodes[index].pinned.is_none()) {
        let room = wanted(index).padded(ELBOW_ROOM).grown(-1);
        if board.nodes_in(room).any(|(other, _)| nodes[other as usize].pinned.is_some()) {
            board.set_node(index as u64, None);
            let at = nearest_vacancy(wanted(index), |area| board.nodes_in(area).map(|(_, rect)| rect).min(), |_| 0);
            board.set_node(index as u64, Some(wanted(index).moved_to(at)));
        }
    }
    (0..nodes.len()).map(|index| board.node(index as u64).min).collect()
}

/// One group, or all the nodes that are in none.
struct Block {
    members: Vec<usize>,
    graph: Graph,
    height: i32,
}

fn place_groups(graph: &Graph, nodes: &[Node], progress: &Progress) -> Result<Vec<Point>, Cancelled> {
    let random = &mut Rng::with_seed(0);
    let (mut blocks, homes) = split_into_blocks(graph, nodes);
    let guess = |block: &Block| {
        let area = height_for(&block.graph, 1.0).pow(2) as f32;
        group_frame(Rect::new(Point::default(), Point::new((area / block.height as f32) as i32, block.height))).size()
    };
    let sizes = blocks.iter().map(guess).collect_vec();
    let mut outer = block_graph(graph, &homes, sizes.clone(), |node| sizes[homes[node].0].y / 2);
    let order = stack(&outer, height_for(&outer, ASPECT), 2.0, random, progress)?;
    let rough = space(&outer, order.clone(), random, progress)?;
    distribute_edges(graph, &homes, &mut blocks, |block| Rect::new(rough[block], sizes[block]).centre());

    let mut corners = vec![Point::default(); nodes.len()];
    let mut frames = Vec::new();
    for (done, block) in blocks.iter().enumerate() {
        progress.report("Placing tables", done as f32 / blocks.len() as f32)?;
        let members = block.members.iter().map(|&node| nodes[node].clone()).collect_vec();
        let inside = honour_pins(place_flat(&block.graph, block.height, GROUP_EFFORT, random, progress)?, &members);
        let frame = group_frame(bounds(&inside, &block.graph.sizes));
        block.members.iter().zip(inside).for_each(|(&node, at)| corners[node] = minus(at, frame.min));
        let pinned = members.iter().any(|node| node.pinned.is_some()).then_some(frame.min);
        frames.push(Node { size: frame.size(), pinned, group: None });
    }
    outer = block_graph(graph, &homes, frames.iter().map(|frame| frame.size).collect(), |node| corners[node].y);
    let origins = honour_pins(space(&outer, order, random, progress)?, &frames);
    Ok(corners.iter().zip(&homes).map(|(&corner, &(block, _))| plus(origins[block], corner)).collect())
}

/// The blocks, as yet without edges, and for each node its block and its index there.
fn split_into_blocks(graph: &Graph, nodes: &[Node]) -> (Vec<Block>, Vec<(usize, usize)>) {
    let by_group = (0..nodes.len()).sorted_by_key(|&node| nodes[node].group).collect_vec();
    let groups = by_group.chunk_by(|&a, &b| nodes[a].group == nodes[b].group).collect_vec();
    // Blocks of about one width stack with little waste.
    let usual_columns = (nodes.len() as f32 / groups.len() as f32).sqrt().round().max(1.0);
    let mut homes = vec![(0, 0); nodes.len()];
    let mut blocks = Vec::new();
    for members in groups {
        members.iter().enumerate().for_each(|(index, &node)| homes[node] = (blocks.len(), index));
        let sizes = members.iter().map(|&node| nodes[node].size).collect_vec();
        let tallest = sizes.iter().map(|size| size.y).max().unwrap_or(0);
        let inner = Graph { sizes, anchors: Vec::new(), edges: Vec::new(), style: graph.style };
        let usual = graph.stacked_height(members.iter().copied()) as f32 * SLACK / usual_columns;
        let height = (usual as i32).clamp(height_for(&inner, 4.0), height_for(&inner, 0.5)).max(tallest).max(1);
        blocks.push(Block { members: members.to_vec(), graph: inner, height });
    }
    (blocks, homes)
}

/// The graph of the blocks, with one edge for each net that leaves a block.
fn block_graph(graph: &Graph, homes: &[(usize, usize)], sizes: Vec<Point>, top_of: impl Fn(usize) -> i32) -> Graph {
    let edges = graph.edges.iter().map(|edge| Edge {
        child: homes[edge.child].0,
        parent: homes[edge.parent].0,
        child_offset: top_of(edge.child),
        parent_offset: top_of(edge.parent),
        ..*edge
    });
    let edges = edges.filter(|edge| edge.child != edge.parent).sorted_by_key(|edge| (edge.net, edge.child));
    let merged = edges.coalesce(|edge, next| match (edge.net, edge.child) == (next.net, next.child) {
        true => Ok(Edge { weight: edge.weight + next.weight, ..edge }),
        false => Err((edge, next)),
    });
    Graph { sizes, anchors: Vec::new(), edges: merged.collect(), style: BLOCKS }
}

/// Gives each block its own edges, and an anchor for each edge that leaves it.
fn distribute_edges(graph: &Graph, homes: &[(usize, usize)], blocks: &mut [Block], centre: impl Fn(usize) -> Point) {
    for &edge in &graph.edges {
        let ((block, child), (other, parent)) = (homes[edge.child], homes[edge.parent]);
        if block == other {
            blocks[block].graph.edges.push(Edge { child, parent, ..edge });
            continue;
        }
        for (edge, block, child, other) in [(edge, block, child, other), (edge.reversed(), other, parent, block)] {
            let inner = &mut blocks[block].graph;
            let parent = inner.sizes.len() + inner.anchors.len();
            inner.anchors.push(minus(centre(other), centre(block)));
            inner.edges.push(Edge { child, parent, parent_offset: 0, weight: edge.weight * OUTWARD_PULL, ..edge });
        }
    }
}
