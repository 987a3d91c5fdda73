//! Chooses where boxes go. Knows nothing of schemas.
//!
//! Boxes stand in columns, with no direction from parent to child.

mod anneal;
mod blocks;
mod columns;
mod fit;
mod stacks;
mod tangle;
mod vacancy;
mod wiring;

use crowfoot_schema::{Cancelled, Point, Progress};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::board::{Board, Link};
use crate::metrics::{GROUP_PADDING, GROUP_TITLE_HEIGHT};
use crate::rect::{Rect, mean, minus, plus};
use crate::route::{Job, passes_for, total_cost};
use anneal::{Annealer, Phase};
use columns::{Spaced, bounds, height_for, stack};
use fit::{Fit, TOLERATED_WASTE, fitted, waste};
use stacks::{Edge, Graph, Style};
pub(crate) use vacancy::{ELBOW_ROOM, nearest_vacancy};
use wiring::Wiring;

const CARDS: Style = Style { gap: 32, channel: 52, lane: 10, slack: 1.45, is_nested: false };
/// A wasteful arrangement is tried again until about this many nodes have been placed.
const RETRIED_NODES: usize = 900;
const MOST_RETRIES: usize = 3;
/// With more nodes than this, each gets less effort, and a rough arrangement is measured in place of retries.
const MANY_NODES: usize = 1500;
const ROUGH_EFFORT: f32 = 0.03;
/// An edge's weight falls with its net's size to this power, down to the least.
const HUB_DISCOUNT: f32 = 0.3;
const LEAST_WEIGHT: f32 = 0.1;
/// Attempts stop when they have routed about this many links.
const ATTEMPTED_LINKS: usize = 520;
/// The same for the passes that improve the best one.
const POLISHED_LINKS: usize = 500;
const MOST_ATTEMPTS: usize = 16;
/// What each of several attempts gets of the effort that goes into a single one.
const ATTEMPT_EFFORT: f32 = 0.55;
/// Up to this size the router judges the last moves: so many for each node and in all, from this temperature.
const MOST_WIRED_LINKS: usize = 500;
const WIRED_MOVES: usize = 200;
const MOST_WIRED_MOVES: usize = 20000;
const WIRED_HOT: f32 = 70.0;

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

#[derive(Default)]
pub(crate) struct Arrangement {
    /// The top-left corner of each node.
    pub corners: Vec<Point>,
    /// For each link, if finding the places meant routing them; otherwise empty.
    pub routes: Vec<Vec<Point>>,
}

/// A port's node is an index into `nodes`.
pub(crate) fn place(nodes: &[Node], links: &[Link], progress: &Progress) -> Result<Arrangement, Cancelled> {
    progress.report("Placing tables", 0.0)?;
    let sizes = nodes.iter().map(|node| node.size).collect();
    let graph = Graph { sizes, anchors: Vec::new(), edges: weighted_edges(links), style: CARDS };
    let corners = if nodes.iter().any(|node| node.group.is_some()) {
        let retries = if nodes.iter().any(|node| node.pinned.is_some()) { 0 } else { retries_for(&graph) };
        fitted(&graph.sizes, retries, Vec::clone, |fit| blocks::place_groups(&graph, nodes, fit, progress))?
    } else if nodes.iter().any(|node| node.pinned.is_some()) || !(1..=MOST_WIRED_LINKS).contains(&links.len()) {
        let spaced = place_fitted(&graph, &mut Rng::with_seed(0), progress)?;
        honour_pins(spaced.corners(), nodes)
    } else {
        return place_and_route(&graph, links, progress);
    };
    Ok(Arrangement { corners, routes: Vec::new() })
}

/// Boxes side by side in the order given, which takes no time.
pub(crate) fn pack(sizes: Vec<Point>) -> Result<Vec<Point>, Cancelled> {
    let graph = Graph { sizes, anchors: Vec::new(), edges: Vec::new(), style: CARDS };
    place_as(&graph, Fit::USUAL, 0.0, &mut Rng::with_seed(0), &Progress::default()).map(|spaced| spaced.corners())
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
) -> Result<Spaced, Cancelled> {
    Spaced::new(graph, stack(graph, height, effort, random, progress)?, random, progress)
}

fn retries_for(graph: &Graph) -> usize {
    (RETRIED_NODES / graph.sizes.len().max(1)).min(MOST_RETRIES)
}

fn place_as(graph: &Graph, fit: Fit, effort: f32, random: &mut Rng, progress: &Progress) -> Result<Spaced, Cancelled> {
    let graph = Graph { style: fit.style(graph.style), ..graph.clone() };
    place_flat(&graph, height_for(&graph, fit.aspect), effort, random, progress)
}

/// In the shape of a screen.
fn place_fitted(graph: &Graph, random: &mut Rng, progress: &Progress) -> Result<Spaced, Cancelled> {
    let mut arrange = |fit, effort| place_as(graph, fit, effort, random, progress);
    if graph.sizes.len() <= MANY_NODES {
        return fitted(&graph.sizes, retries_for(graph), Spaced::corners, |fit| arrange(fit, 1.0));
    }
    let rough = bounds(&arrange(Fit::USUAL, ROUGH_EFFORT)?.corners(), &graph.sizes);
    arrange(Fit::USUAL.corrected(rough.size()), (MANY_NODES as f32 / graph.sizes.len() as f32).sqrt())
}

/// A small graph is arranged several times, and the best is improved with the router as the judge.
fn place_and_route(graph: &Graph, links: &[Link], progress: &Progress) -> Result<Arrangement, Cancelled> {
    let attempts = (ATTEMPTED_LINKS / links.len()).clamp(1, MOST_ATTEMPTS).min(links.len());
    let jobs: Vec<Job> = (0..).zip(links.iter().cloned()).collect();
    let random = &mut Rng::with_seed(0);
    let effort = if attempts > 1 { ATTEMPT_EFFORT } else { 1.0 };
    let (mut tried, mut fit) = (Vec::new(), Fit::USUAL);
    for _ in 0..attempts {
        let spaced = match attempts {
            1 => place_fitted(graph, random, progress)?,
            _ => place_as(graph, fit, effort, random, progress)?,
        };
        let corners = spaced.corners();
        let wiring = Wiring::new(graph, &corners, spaced.columns.clone(), &jobs, progress)?;
        let waste = waste(&corners, &graph.sizes);
        let cost = total_cost(wiring.board.clone(), &jobs) as f32 * waste.powi(4);
        if waste > TOLERATED_WASTE {
            fit = fit.retried(bounds(&corners, &graph.sizes).size());
        }
        tried.push((cost, spaced, wiring));
    }
    let Some((_, mut spaced, mut wiring)) = tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Ok(Arrangement::default());
    };
    let moves = (WIRED_MOVES * graph.sizes.len()).min(MOST_WIRED_MOVES);
    let phase = Phase { moves, hot: WIRED_HOT, cold: WIRED_HOT / 8.0, slides_only: false };
    Annealer::new(&mut spaced.stacks, graph, &mut wiring, random).run(phase, progress)?;
    let Wiring { mut board, mut router, .. } = wiring;
    router.polish(&mut board, &jobs, passes_for(jobs.len(), POLISHED_LINKS), progress)?;
    Ok(Arrangement { corners: spaced.corners(), routes: board.points_of(&jobs) })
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
