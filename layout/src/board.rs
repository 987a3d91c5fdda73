//! Boxes and the wires between them, indexed by place. Knows nothing of schemas.
//!
//! The index is a hashed grid and not an R-tree because the router reads one cell for each step it
//! takes, and because the hundreds of wires in a trunk collapse into one entry for each cell.

use crowfoot_schema::Point;
use indexmap::IndexMap;
use itertools::{Either, Itertools};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::metrics::{STUB, TRACK};
use crate::rect::{Axis, Rect};

pub(crate) type NodeId = u64;
pub(crate) type WireId = u64;
/// A *sign* is writing that is no box, which wires go round where they can.
pub(crate) type SignId = u64;
pub(crate) type CellKey = (i32, i32);

pub(crate) const CELL: i32 = 256;
/// Searching a trunk's list for each of so many is quicker than sifting it.
const FEW_WIRES: usize = 200;

/// A row of a box, which a wire may meet from the left or the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Port {
    pub node: NodeId,
    /// From the top of the box.
    pub offset: i32,
}

/// What a wire has to join. The links into one parent port form a *net*, and may share a trunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    pub child: Port,
    pub parent: Port,
    pub pinned: Vec<Point>,
}

impl Link {
    pub fn is_stranger_to(&self, other: &Self) -> bool {
        [self.child, self.parent].iter().all(|port| *port != other.child && *port != other.parent)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Wire {
    pub link: Link,
    pub points: Vec<Point>,
    /// How many strangers it crossed when it was routed: what a wire that joins it can expect.
    pub crossings: i64,
    /// It stands in for a route, and the router pays it no heed.
    pub draft: bool,
    /// It keeps less than the usual distance from something.
    pub is_cramped: bool,
}

impl Wire {
    pub fn new(link: Link, points: Vec<Point>) -> Self {
        Self { link, points, crossings: 0, draft: false, is_cramped: false }
    }
}

/// The part of a segment that is in or near one cell, with every wire that has exactly this part.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub shape: RunShape,
    pub wires: Wires,
}

type Wires = SmallVec<[WireId; 2]>;
/// A whole segment of a wire, before it is cut into runs.
type Span = (Axis, RunShape);
/// How many segments at the start and at the end a wire has in common with the one that it replaces.
type Kept = (usize, usize);
const NOTHING: Kept = (0, 0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RunShape {
    pub track: i32,
    pub low: i32,
    pub high: i32,
    pub net: Port,
    /// The child's port on a wire's first segment, and the net elsewhere.
    pub source: Port,
    pub draft: bool,
}

impl RunShape {
    pub fn rect(&self, axis: Axis) -> Rect {
        Rect { min: axis.point(self.low, self.track), max: axis.point(self.high, self.track) }
    }

    /// Whether it leaves or enters this port, so that another wire of the port may lie on it.
    pub fn serves(&self, port: Port) -> bool {
        self.net == port || self.source == port
    }
}

/// Holds whatever is near enough to matter to a wire inside it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cell {
    pub nodes: Vec<(NodeId, Rect)>,
    pub signs: Vec<(SignId, Rect)>,
    runs: [Vec<Run>; 2],
}

impl Cell {
    pub fn runs(&self, axis: Axis) -> &[Run] {
        &self.runs[axis as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Board {
    nodes: FxHashMap<NodeId, Rect>,
    signs: FxHashMap<SignId, Rect>,
    wires: FxHashMap<WireId, Wire>,
    nets: FxHashMap<Port, Vec<WireId>>,
    cells: FxHashMap<CellKey, Cell>,
}

pub(crate) fn cell_of(point: Point) -> CellKey {
    (point.x.div_euclid(CELL), point.y.div_euclid(CELL))
}

fn cell_keys(area: Rect) -> impl Iterator<Item = CellKey> {
    let ((left, top), (right, bottom)) = (cell_of(area.min), cell_of(area.max));
    (left..=right).flat_map(move |x| (top..=bottom).map(move |y| (x, y)))
}

pub(crate) fn segments(points: &[Point]) -> impl DoubleEndedIterator<Item = (Point, Point)> {
    points.windows(2).map(|ends| (ends[0], ends[1]))
}

fn common_ends(old: &Wire, new: &Wire) -> Kept {
    if (old.link.child, old.link.parent, old.draft) != (new.link.child, new.link.parent, new.draft) {
        return NOTHING;
    }
    let head = segments(&old.points).zip(segments(&new.points)).take_while(|(a, b)| a == b).count();
    // A first segment is filed differently from the others, so it is never part of the common end.
    let [old_rest, new_rest] = [old, new].map(|wire| wire.points.iter().skip(head.max(1)).rev());
    (head, old_rest.zip(new_rest).take_while(|(a, b)| a == b).count().saturating_sub(1))
}

fn spans(wire: &Wire, (head, tail): Kept) -> impl Iterator<Item = Span> {
    segments(&wire.points[..wire.points.len() - tail]).enumerate().skip(head).map(|(index, (from, to))| {
        let axis = Axis::between(from, to);
        let ((low, high), net) = (Rect::spanning(from, to).range(axis), wire.link.parent);
        let source = if index == 0 { wire.link.child } else { net };
        (axis, RunShape { track: axis.other().of(from), low, high, net, source, draft: wire.draft })
    })
}

/// Each distinct span of the wires with those that have it, in the order in which they come.
fn shared_spans(wires: &[(WireId, Wire, Kept)]) -> IndexMap<Span, Wires, FxBuildHasher> {
    let mut shared = IndexMap::<_, Wires, _>::default();
    for (id, wire, kept) in wires {
        spans(wire, *kept).for_each(|span| shared.entry(span).or_default().push(*id));
    }
    shared
}

fn runs_of((axis, span): Span) -> impl Iterator<Item = (CellKey, RunShape)> {
    cell_keys(span.rect(axis).grown(TRACK)).map(move |key| {
        let start = axis.of(Point::new(key.0, key.1)) * CELL;
        (key, RunShape { low: span.low.max(start - TRACK), high: span.high.min(start + CELL + TRACK), ..span })
    })
}

impl Board {
    pub fn with_nodes(rects: impl IntoIterator<Item = Rect>) -> Self {
        let mut board = Self::default();
        (0..).zip(rects).for_each(|(id, rect)| board.set_node(id, Some(rect)));
        board
    }

    /// An unknown node is a point at the origin.
    pub fn node(&self, id: NodeId) -> Rect {
        self.nodes.get(&id).copied().unwrap_or_default()
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, Rect)> {
        self.nodes.iter().map(|(&id, &rect)| (id, rect))
    }

    /// Where a wire meets the port on the left side (`side` is -1) or the right (1).
    pub fn port_at(&self, port: Port, side: i32) -> Point {
        let rect = self.node(port.node);
        Point::new(if side < 0 { rect.min.x } else { rect.max.x }, rect.min.y + port.offset)
    }

    pub fn wire(&self, id: WireId) -> Option<&Wire> {
        self.wires.get(&id)
    }

    pub fn points_of(&self, jobs: &[(WireId, Link)]) -> Vec<Vec<Point>> {
        jobs.iter().map(|(id, _)| self.wire(*id).map(|wire| wire.points.clone()).unwrap_or_default()).collect()
    }

    pub fn wire_count(&self) -> usize {
        self.wires.len()
    }

    pub fn net(&self, parent: Port) -> &[WireId] {
        self.nets.get(&parent).map_or(&[], Vec::as_slice)
    }

    pub fn cell(&self, key: CellKey) -> Option<&Cell> {
        self.cells.get(&key)
    }

    pub fn set_node(&mut self, id: NodeId, rect: Option<Rect>) {
        let old = self.nodes.remove(&id);
        self.nodes.extend(rect.map(|rect| (id, rect)));
        self.refile(id, old, rect, |cell| &mut cell.nodes);
    }

    pub fn sign(&self, id: SignId) -> Option<Rect> {
        self.signs.get(&id).copied()
    }

    pub fn signs(&self) -> impl Iterator<Item = Rect> {
        self.signs.values().copied()
    }

    /// Gives where it was.
    pub fn set_sign(&mut self, id: SignId, rect: Option<Rect>) -> Option<Rect> {
        let old = self.signs.remove(&id);
        self.signs.extend(rect.map(|rect| (id, rect)));
        self.refile(id, old, rect, |cell| &mut cell.signs);
        old
    }

    fn refile(&mut self, id: u64, old: Option<Rect>, new: Option<Rect>, list: fn(&mut Cell) -> &mut Vec<(u64, Rect)>) {
        for key in old.into_iter().flat_map(|old| cell_keys(old.grown(STUB))) {
            list(self.cells.entry(key).or_default()).retain(|(other, _)| *other != id);
        }
        if let Some(rect) = new {
            cell_keys(rect.grown(STUB)).for_each(|key| list(self.cells.entry(key).or_default()).push((id, rect)));
        }
    }

    /// Adds the wire, or replaces the one with its id. Its segments are orthogonal.
    pub fn lay(&mut self, id: WireId, wire: Wire) {
        let old = self.wires.remove(&id);
        let kept = old.as_ref().map_or(NOTHING, |old| common_ends(old, &wire));
        old.iter().for_each(|old| self.unfile(id, old, kept));
        spans(&wire, kept).for_each(|span| self.file(span, &[id]));
        self.register(id, wire, kept);
    }

    /// Like laying each, but a trunk is dealt with once for all the wires in it.
    pub fn lay_all(&mut self, wires: Vec<(WireId, Wire)>) {
        if wires.len() <= FEW_WIRES {
            return wires.into_iter().for_each(|(id, wire)| self.lay(id, wire));
        }
        let (mut replaced, mut new) = (Vec::new(), Vec::new());
        for (id, wire) in wires {
            let old = self.wires.remove(&id);
            let kept = old.as_ref().map_or(NOTHING, |old| common_ends(old, &wire));
            replaced.extend(old.map(|old| (id, old, kept)));
            new.push((id, wire, kept));
        }
        self.unfile_all(&replaced);
        shared_spans(&new).into_iter().for_each(|(span, ids)| self.file(span, &ids));
        new.into_iter().for_each(|(id, wire, kept)| self.register(id, wire, kept));
    }

    fn file(&mut self, span: Span, ids: &[WireId]) {
        for (key, shape) in runs_of(span) {
            let runs = &mut self.cells.entry(key).or_default().runs[span.0 as usize];
            match runs.iter_mut().find(|run| run.shape == shape) {
                Some(run) => run.wires.extend_from_slice(ids),
                None => runs.push(Run { shape, wires: Wires::from_slice(ids) }),
            }
        }
    }

    fn register(&mut self, id: WireId, wire: Wire, kept: Kept) {
        if kept == NOTHING && !wire.draft {
            self.nets.entry(wire.link.parent).or_default().push(id);
        }
        self.wires.insert(id, wire);
    }

    pub fn replace_wires(&mut self, wires: impl IntoIterator<Item = (WireId, Wire)>) {
        self.wires.clear();
        self.nets.clear();
        self.cells.values_mut().flat_map(|cell| &mut cell.runs).for_each(Vec::clear);
        wires.into_iter().for_each(|(id, wire)| self.lay(id, wire));
    }

    pub fn lift(&mut self, id: WireId) -> Option<Wire> {
        let wire = self.wires.remove(&id)?;
        self.unfile(id, &wire, NOTHING);
        Some(wire)
    }

    /// Like lifting each, but a trunk's lists are gone through once.
    pub fn lift_all(&mut self, ids: impl ExactSizeIterator<Item = WireId>) {
        if ids.len() <= FEW_WIRES {
            return ids.for_each(|id| drop(self.lift(id)));
        }
        let lifted = ids.filter_map(|id| Some((id, self.wires.remove(&id)?, NOTHING))).collect_vec();
        self.unfile_all(&lifted);
    }

    fn unfile_all(&mut self, wires: &[(WireId, Wire, Kept)]) {
        let mut leaving = FxHashMap::<_, Wires>::default();
        for (span, ids) in shared_spans(wires) {
            runs_of(span).for_each(|run| leaving.entry((span.0, run)).or_default().extend_from_slice(&ids));
        }
        for ((axis, (key, shape)), ids) in leaving {
            self.cells.entry(key).or_default().runs[axis as usize].retain_mut(|run| match run.shape == shape {
                true if run.wires.len() > ids.len() => {
                    let ids: FxHashSet<_> = ids.iter().collect();
                    run.wires.retain(|id| !ids.contains(id));
                    !run.wires.is_empty()
                }
                is_left_by_all => !is_left_by_all,
            });
        }
        let whole = wires.iter().filter(|(.., kept)| *kept == NOTHING);
        for (port, ids) in
            whole.map(|(id, wire, _)| (wire.link.parent, *id)).into_grouping_map().collect::<FxHashSet<_>>()
        {
            self.nets.entry(port).or_default().retain(|id| !ids.contains(id));
        }
    }

    fn unfile(&mut self, id: WireId, wire: &Wire, kept: Kept) {
        for (axis, (key, shape)) in spans(wire, kept).flat_map(|span| runs_of(span).map(move |run| (span.0, run))) {
            let runs = &mut self.cells.entry(key).or_default().runs[axis as usize];
            if let Some(index) = runs.iter().position(|run| run.shape == shape) {
                if let Some(at) = runs[index].wires.iter().rposition(|other| *other == id) {
                    runs[index].wires.swap_remove(at);
                }
                if runs[index].wires.is_empty() {
                    runs.swap_remove(index);
                }
            }
        }
        if kept == NOTHING
            && let Some(net) = self.nets.get_mut(&wire.link.parent)
            && let Some(at) = net.iter().rposition(|other| *other == id)
        {
            net.swap_remove(at);
        }
    }

    /// The cells that meet the area. An area that is mostly empty costs no more than the board's size.
    pub fn cells_in(&self, area: Rect) -> impl Iterator<Item = (CellKey, &Cell)> {
        let (first, last) = (cell_of(area.min), cell_of(area.max));
        let count = i64::from(last.0 - first.0 + 1) * i64::from(last.1 - first.1 + 1);
        if count <= self.cells.len() as i64 {
            return Either::Left(cell_keys(area).filter_map(|key| Some((key, self.cell(key)?))));
        }
        let inside = move |(x, y): CellKey| (first.0..=last.0).contains(&x) && (first.1..=last.1).contains(&y);
        Either::Right(self.cells.iter().map(|(&key, cell)| (key, cell)).filter(move |(key, _)| inside(*key)))
    }

    /// Each node that touches the area, once.
    pub fn nodes_in(&self, area: Rect) -> impl Iterator<Item = (NodeId, Rect)> {
        self.cells_in(area).flat_map(move |(key, cell)| {
            let is_first_cell = move |rect: Rect| cell_of(rect.nearest(area.min)) == key;
            cell.nodes.iter().copied().filter(move |&(_, rect)| rect.touches(area) && is_first_cell(rect))
        })
    }

    /// The runs that touch the area. A segment appears once for each cell.
    pub fn runs_in(&self, area: Rect) -> impl Iterator<Item = (Axis, &Run)> {
        let runs = self.cells_in(area).flat_map(|(_, cell)| {
            [Axis::X, Axis::Y].into_iter().flat_map(move |axis| cell.runs(axis).iter().map(move |run| (axis, run)))
        });
        runs.filter(move |(axis, run)| run.shape.rect(*axis).touches(area))
    }

    pub fn wires_in(&self, area: Rect) -> impl Iterator<Item = WireId> {
        self.runs_in(area).flat_map(|(_, run)| run.wires.iter().copied()).unique_by(|id| *id)
    }
}
