//! Arranges groups as blocks among each other, and each within itself, drawn towards what it refers to.

use crowfoot_schema::{Cancelled, Point, Progress};
use fastrand::Rng;
use itertools::Itertools;

use super::columns::{Spaced, bounds, height_for, stack};
use super::fit::{Fit, fitted};
use super::stacks::{Edge, Graph, Style};
use super::{CARDS, Node, group_frame, honour_pins, place_flat};
use crate::rect::{Rect, minus, plus};

const BLOCKS: Style = Style { gap: 72, channel: 96, lane: 10, slack: 1.15, is_nested: true };
const MEMBERS: Style = Style { slack: 1.2, ..CARDS };
const GROUP_EFFORT: f32 = 0.4;
/// Blocks that pack wastefully are stacked again, until about this many have been.
const RESTACKED_BLOCKS: usize = 300;
const MOST_RESTACKINGS: usize = 16;
/// How much an edge that leaves a group counts inside it.
const OUTWARD_PULL: f32 = 0.5;

/// One group, or all the nodes that are in none.
struct Block {
    members: Vec<usize>,
    graph: Graph,
    height: i32,
}

pub(super) fn place_groups(
    graph: &Graph,
    nodes: &[Node],
    fit: Fit,
    progress: &Progress,
) -> Result<Vec<Point>, Cancelled> {
    let random = &mut Rng::with_seed(0);
    let (mut blocks, homes) = split_into_blocks(graph, nodes, fit.style(MEMBERS));
    let guess = |block: &Block| {
        let area = height_for(&block.graph, 1.0).pow(2) as f32;
        group_frame(Rect::new(Point::default(), Point::new((area / block.height as f32) as i32, block.height))).size()
    };
    let sizes = blocks.iter().map(guess).collect_vec();
    let outer = block_graph(graph, &homes, fit, sizes.clone(), |node| sizes[homes[node].0].y / 2);
    let order = stack(&outer, height_for(&outer, fit.aspect), 2.0, random, progress)?;
    let rough = Spaced::new(&outer, order.clone(), random, progress)?.corners();
    distribute_edges(graph, &homes, &mut blocks, |block| Rect::new(rough[block], sizes[block]).centre());

    let mut corners = vec![Point::default(); nodes.len()];
    let mut frames = Vec::new();
    for (done, block) in blocks.iter().enumerate() {
        progress.report("Placing tables", done as f32 / blocks.len() as f32)?;
        let members = block.members.iter().map(|&node| nodes[node].clone()).collect_vec();
        let inside =
            honour_pins(place_flat(&block.graph, block.height, GROUP_EFFORT, random, progress)?.corners(), &members);
        let frame = group_frame(bounds(&inside, &block.graph.sizes));
        block.members.iter().zip(inside).for_each(|(&node, at)| corners[node] = minus(at, frame.min));
        let pinned = members.iter().any(|node| node.pinned.is_some()).then_some(frame.min);
        frames.push(Node { size: frame.size(), pinned, group: None });
    }
    let is_pinned = frames.iter().any(|frame| frame.pinned.is_some());
    let retries = if is_pinned { 0 } else { (RESTACKED_BLOCKS / blocks.len()).min(MOST_RESTACKINGS) };
    let mut planned = Some((fit, order));
    fitted(&graph.sizes, retries, Vec::clone, |refit| {
        let (fit, order) = planned.take().map_or((refit, None), |(fit, order)| (fit, Some(order)));
        let outer =
            block_graph(graph, &homes, fit, frames.iter().map(|frame| frame.size).collect(), |node| corners[node].y);
        let order = order.map_or_else(|| stack(&outer, height_for(&outer, fit.aspect), 1.0, random, progress), Ok)?;
        let origins = honour_pins(Spaced::new(&outer, order, random, progress)?.corners(), &frames);
        Ok(corners.iter().zip(&homes).map(|(&corner, &(block, _))| plus(origins[block], corner)).collect())
    })
}

/// The blocks, as yet without edges, and for each node its block and its index there.
fn split_into_blocks(graph: &Graph, nodes: &[Node], style: Style) -> (Vec<Block>, Vec<(usize, usize)>) {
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
        let inner = Graph { sizes, anchors: Vec::new(), edges: Vec::new(), style };
        let usual = graph.stacked_height(members.iter().copied()) as f32 * style.slack / usual_columns;
        let height = (usual as i32).clamp(height_for(&inner, 4.0), height_for(&inner, 0.5)).max(tallest).max(1);
        blocks.push(Block { members: members.to_vec(), graph: inner, height });
    }
    (blocks, homes)
}

/// The graph of the blocks, with one edge for each net that leaves a block.
fn block_graph(
    graph: &Graph,
    homes: &[(usize, usize)],
    fit: Fit,
    sizes: Vec<Point>,
    top_of: impl Fn(usize) -> i32,
) -> Graph {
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
    Graph { sizes, anchors: Vec::new(), edges: merged.collect(), style: fit.style(BLOCKS) }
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
