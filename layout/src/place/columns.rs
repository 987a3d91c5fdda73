//! Arranges one set of boxes in columns, with gaps and channels as wide as their lines need.

use std::collections::BTreeMap;

use crowfoot_schema::{Cancelled, Point, Progress};
use fastrand::Rng;
use itertools::Itertools;

use super::anneal::{Annealer, ByLength, Phase};
use super::stacks::{Graph, Stacks};
use super::tangle::Tangle;
use crate::rect::Rect;

/// How far past its ends a line is taken to crowd a channel.
const OVERRUN: i32 = 100;

/// The moves tried for each box while lines are shortened, and the temperatures.
const MOVES: f32 = 350.0;
const HOT: f32 = 400.0;
const COLD: f32 = 20.0;
/// The same while crossings count too. A graph with more than `UNTANGLE_EDGES` gets fewer moves.
const UNTANGLE_MOVES: f32 = 300.0;
const UNTANGLE_HOT: f32 = 150.0;
const UNTANGLE_EDGES: f32 = 60.0;
const CROSSING: f32 = 400.0;

/// The height at which the boxes fill a frame of this aspect.
pub(super) fn height_for(graph: &Graph, aspect: f32) -> i32 {
    let area = graph.stacked_height(0..graph.sizes.len()) as f32 * graph.style.slack * graph.pitch() as f32;
    (area / aspect).sqrt() as i32
}

/// Decides the column and order of each box that has an edge. `effort` scales the time spent.
pub(super) fn stack(
    graph: &Graph,
    height: i32,
    effort: f32,
    random: &mut Rng,
    progress: &Progress,
) -> Result<Stacks, Cancelled> {
    let adjacency = graph.adjacency();
    let linked = (0..graph.sizes.len()).filter(|&node| !adjacency[node].is_empty()).collect_vec();
    let height = graph.sizes.iter().map(|size| size.y + graph.style.gap).fold(height.max(1), i32::max);
    let columns =
        (graph.stacked_height(linked.iter().copied()) as f32 * graph.style.slack / height as f32).round() as usize;
    let columns = columns.max(2).min(linked.len());
    let mut stacks = Stacks::seeded(graph, &linked, columns, height, random);
    let scale = graph.pitch() as f32 / 400.0;
    let moves = |each: f32| (linked.len() as f32 * each * effort) as usize;
    let shorten = Phase { moves: moves(MOVES), hot: HOT * scale, cold: COLD * scale, slides_only: false };
    Annealer::new(&mut stacks, graph, &mut ByLength, random).run(shorten, progress)?;
    if graph.edges.len() <= 500 && !graph.style.is_nested {
        let each = UNTANGLE_MOVES * (UNTANGLE_EDGES / graph.edges.len() as f32).min(1.0);
        let untangle = Phase { moves: moves(each), hot: UNTANGLE_HOT, ..shorten };
        let mut tangle = Tangle::new(graph, &stacks.spots, CROSSING);
        Annealer::new(&mut stacks, graph, &mut tangle, random).run(untangle, progress)?;
    }
    Ok(stacks)
}

/// Stacks that have been given their room.
#[derive(Clone)]
pub(super) struct Spaced {
    pub stacks: Stacks,
    /// Each column's left side and width.
    pub columns: Vec<(i32, i32)>,
}

impl Spaced {
    pub fn new(graph: &Graph, mut stacks: Stacks, random: &mut Rng, progress: &Progress) -> Result<Self, Cancelled> {
        widen_gaps(graph, &mut stacks);
        let straighten = Phase { moves: 40 * graph.sizes.len(), hot: 10.0, cold: 0.5, slides_only: true };
        Annealer::new(&mut stacks, graph, &mut ByLength, random).run(straighten, progress)?;
        let lanes = channel_lanes(graph, &stacks);
        add_loners(graph, &mut stacks);
        let (mut columns, mut left) = (Vec::new(), 0_i32);
        for (index, column) in stacks.columns.iter().enumerate() {
            let width = column.iter().map(|&node| graph.sizes[node].x).max();
            columns.push((left, width.unwrap_or(0)));
            let channel = graph.style.channel + lanes.get(index + 1).unwrap_or(&0) * graph.style.lane;
            left = left.saturating_add(width.map_or(0, |width| width + channel));
        }
        Ok(Self { stacks, columns })
    }

    /// The top-left corner of each box.
    pub fn corners(&self) -> Vec<Point> {
        let spots = self.stacks.spots.iter().take(self.stacks.extents.len());
        spots.map(|spot| Point::new(self.columns[spot.x as usize].0, spot.y)).collect()
    }
}

pub(super) fn bounds(corners: &[Point], sizes: &[Point]) -> Rect {
    Rect::around(corners.iter().zip(sizes).map(|(&at, &size)| Rect::new(at, size))).unwrap_or_default()
}

/// The column and height of each edge's two ends, with its net.
fn ends<'a>(graph: &'a Graph, stacks: &'a Stacks) -> impl Iterator<Item = (usize, Point, Point)> + 'a {
    let end = |node: usize, offset: i32| Point::new(stacks.spots[node].x, stacks.spots[node].y + offset);
    let edges = graph.edges.iter().filter(|edge| edge.child != edge.parent);
    edges.map(move |edge| (edge.net, end(edge.child, edge.child_offset), end(edge.parent, edge.parent_offset)))
}

/// Gives each net that passes over a column a lane in the gap that lies on its way.
fn widen_gaps(graph: &Graph, stacks: &mut Stacks) {
    let mut passing: BTreeMap<(i32, usize), i32> = BTreeMap::new();
    for (net, child, parent) in ends(graph, stacks) {
        for column in child.x.min(parent.x) + 1..child.x.max(parent.x) {
            let share = (column - child.x) as f32 / (parent.x - child.x) as f32;
            passing.entry((column, net)).or_insert(child.y + ((parent.y - child.y) as f32 * share) as i32);
        }
    }
    let mut lanes = vec![0; graph.sizes.len()];
    for ((column, _), y) in passing {
        let column = &stacks.columns[column as usize];
        let below = column.partition_point(|&node| stacks.spots[node].y + stacks.extents[node] / 2 < y);
        if let Some(above) = below.checked_sub(1) {
            lanes[column[above]] += 1;
        }
    }
    let old = std::mem::take(&mut stacks.extents);
    stacks.extents = graph
        .sizes
        .iter()
        .zip(lanes)
        .map(|(size, lanes)| size.y + graph.style.gap + lanes * graph.style.lane)
        .collect();
    // Each column grows about its middle, which keeps neighbours level.
    for column in &stacks.columns {
        let mut growth = -column.iter().map(|&node| stacks.extents[node] - old[node]).sum::<i32>() / 2;
        for &node in column {
            stacks.spots[node].y += growth;
            growth += stacks.extents[node] - old[node];
        }
    }
    stacks.make_room();
}

/// For the channel to the left of each column, the most nets that run side by side in it.
fn channel_lanes(graph: &Graph, stacks: &Stacks) -> Vec<i32> {
    let mut spans: BTreeMap<(i32, usize), (i32, i32)> = BTreeMap::new();
    let mut add = |channel: i32, net: usize, from: i32, to: i32| {
        let span = spans.entry((channel, net)).or_insert((from, from));
        *span = (span.0.min(from).min(to), span.1.max(from).max(to));
    };
    for (net, child, parent) in ends(graph, stacks) {
        let (left, right) = (child.min(parent), child.max(parent));
        let channels = (right.x - left.x).max(1);
        let height = |step: i32| left.y + (i64::from(right.y - left.y) * i64::from(step) / i64::from(channels)) as i32;
        (0..channels).for_each(|step| add(left.x + 1 + step, net, height(step), height(step + 1)));
    }
    let steps = spans
        .iter()
        .flat_map(|(&(channel, _), span)| [(channel, span.0 - OVERRUN, 1), (channel, span.1 + OVERRUN, -1)]);
    let (mut lanes, mut open) = (vec![0; stacks.columns.len()], 0);
    for (channel, _, step) in steps.sorted_unstable() {
        open += step;
        if let Some(most) = lanes.get_mut(channel as usize) {
            *most = open.max(*most);
        }
    }
    lanes
}

/// Packs the boxes that have no edge apart from the others, in their given order: in columns of their
/// own or, if they are few, below the short columns.
fn add_loners(graph: &Graph, stacks: &mut Stacks) {
    let mut is_stacked = vec![false; graph.sizes.len()];
    stacks.columns.iter().flatten().for_each(|&node| is_stacked[node] = true);
    let loners = (0..graph.sizes.len()).filter(|&node| !is_stacked[node]).collect_vec();
    let top = stacks.columns.iter().flatten().map(|&node| stacks.spots[node].y).min().unwrap_or(0);
    let bottom = top + stacks.height;
    let are_few = stacks.load(&loners) < stacks.height;
    let width = |column: &[usize]| column.iter().map(|&node| graph.sizes[node].x).max().unwrap_or(i32::MAX);
    let first_own = stacks.columns.len();
    for node in loners {
        let Stacks { columns, spots, extents, height } = &mut *stacks;
        let floor = |index: usize| match columns[index].last() {
            Some(&last) => spots[last].y + extents[last] + if is_stacked[last] { graph.style.gap } else { 0 },
            None => top,
        };
        let candidates = if are_few { 0 } else { first_own.max(columns.len().saturating_sub(1)) }..columns.len();
        let roomy = candidates.filter(|&index| floor(index) + graph.sizes[node].y <= bottom);
        let best = roomy.min_by_key(|&index| (width(&columns[index]) < graph.sizes[node].x, floor(index)));
        let (index, y) = best.map_or((columns.len(), top), |index| (index, floor(index)));
        columns.resize(columns.len().max(index + 1), Vec::new());
        columns[index].push(node);
        spots[node] = Point::new(index as i32, y);
        *height = (y + extents[node]).max(*height);
    }
}
