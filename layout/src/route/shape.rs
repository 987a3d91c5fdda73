//! Shapes that need no search, and whether a shape still suits its surroundings.

use crowfoot_schema::Point;
use rustc_hash::FxHashSet;

use super::Clearance;
use crate::board::{Board, Link, NodeId, Port, segments};
use crate::metrics::{STUB, TRACK};
use crate::rect::{Axis, MAX_COORDINATE, Rect, distance, minus, plus};

/// Drops repeated points and those in the middle of a straight run.
pub(crate) fn simplified(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut corners: Vec<Point> = Vec::new();
    extend_simplified(&mut corners, points);
    corners
}

/// The same for points that follow a shape which has none to drop.
pub(super) fn extend_simplified(corners: &mut Vec<Point>, points: impl IntoIterator<Item = Point>) {
    for point in points {
        while let [.., a, b] = corners[..]
            && (a.x == b.x && b.x == point.x || a.y == b.y && b.y == point.y)
        {
            corners.pop();
        }
        if corners.last() != Some(&point) {
            corners.push(point);
        }
    }
}

/// Whether the points can be drawn at all: a file edited by hand may hold anything.
pub(crate) fn is_drawable(points: &[Point]) -> bool {
    let canvas = Rect::default().grown(2 * MAX_COORDINATE);
    points.len() > 1
        && points.iter().all(|&point| canvas.contains(point))
        && segments(points).all(|(from, to)| (from.x == to.x) != (from.y == to.y))
}

/// The side by which `end` leaves its box, going by the point that follows it.
fn side_towards(end: Point, next: Point) -> i32 {
    if next.x < end.x { -1 } else { 1 }
}

impl Board {
    /// A plain shape through the waypoints that goes round nothing.
    pub fn draft(&self, link: &Link) -> Vec<Point> {
        let (child, parent) = (self.node(link.child.node), self.node(link.parent.node));
        let sides = match () {
            () if child.max.x + 2 * STUB <= parent.min.x => (1, -1),
            () if parent.max.x + 2 * STUB <= child.min.x => (-1, 1),
            () => (1, 1),
        };
        let (start, end) = (self.port_at(link.child, sides.0), self.port_at(link.parent, sides.1));
        let track = if sides.0 == sides.1 { start.x.max(end.x) + STUB } else { end.x + sides.1 * STUB };
        let mut points = vec![start];
        for &waypoint in &link.pinned {
            points.extend([Point::new(waypoint.x, points[points.len() - 1].y), waypoint]);
        }
        points.extend([Point::new(track, points[points.len() - 1].y), Point::new(track, end.y), end]);
        let points = simplified(points);
        if is_drawable(&points) {
            return points;
        }
        // A row that refers to itself gets a small loop.
        let corners = [(STUB, 0), (STUB, -STUB / 2), (2 * STUB, -STUB / 2), (2 * STUB, 0), (0, 0)];
        [start].into_iter().chain(corners.map(|(x, y)| plus(start, Point::new(x, y)))).collect()
    }

    /// The start of a shape, and from there a plain way to the parent that goes round nothing.
    pub fn led_on(&self, start: Vec<Point>, link: &Link) -> Vec<Point> {
        let from = start[start.len() - 1];
        let side = side_towards(self.node(link.parent.node).centre(), from);
        let end = self.port_at(link.parent, side);
        let track = end.x + side * STUB;
        simplified(start.into_iter().chain([Point::new(track, from.y), Point::new(track, end.y), end]))
    }

    /// How far each end of a drawable shape is from its port, child first.
    pub fn drift(&self, link: &Link, points: &[Point]) -> [Point; 2] {
        let last = points.len() - 1;
        [(link.child, points[0], points[1]), (link.parent, points[last], points[last - 1])]
            .map(|(port, end, next)| minus(self.port_at(port, side_towards(end, next)), end))
    }

    /// A drawable shape with its ends pulled to where the ports now are.
    pub fn stretched(&self, link: &Link, points: &[Point]) -> Option<Vec<Point>> {
        let [child, parent] = self.drift(link, points);
        if child == parent {
            return Some(points.iter().map(|&point| plus(point, child)).collect());
        }
        let mut points = points.to_vec();
        if let [start, end] = points[..] {
            let middle = Rect::spanning(plus(start, child), plus(end, parent)).centre().x;
            points = vec![start, Point::new(middle, start.y), Point::new(middle, end.y), end];
        }
        let last = points.len() - 1;
        for (end, next, drift) in [(0, 1, child), (last, last - 1, parent)] {
            points[end] = plus(points[end], drift);
            points[next].y += drift.y;
        }
        Some(simplified(points)).filter(|points| is_drawable(points) && self.joins(link, points))
    }

    fn joins(&self, link: &Link, points: &[Point]) -> bool {
        let last = points.len() - 1;
        let is_stub = |end: Point, next: Point| end.y == next.y && distance(end, next) >= Clearance::TIGHT.stub.into();
        is_stub(points[0], points[1])
            && is_stub(points[last], points[last - 1])
            && self.drift(link, points) == [Point::default(); 2]
    }

    /// Whether the box lies on another that the link ends at, so that a wire may be unable to avoid it.
    pub fn covers_an_end(&self, link: &Link, node: NodeId, rect: Rect) -> bool {
        let covers = |end: Port| end.node != node && self.node(end.node).grown(Clearance::TIGHT.stub).overlaps(rect);
        covers(link.child) || covers(link.parent)
    }

    /// Whether a wire has to go round the sign. It cannot if that lies on one of its ends or waypoints.
    pub fn minds(&self, link: &Link, sign: Rect) -> bool {
        [link.child, link.parent].iter().all(|end| !self.node(end.node).overlaps(sign))
            && link.pinned.iter().all(|&at| !sign.padded(Clearance::ROOMY.zone()).contains(at))
    }

    /// Each sign that the segment runs through, perhaps more than once.
    pub fn signs_on(&self, span: Rect) -> impl Iterator<Item = Rect> {
        self.cells_in(span)
            .flat_map(|(_, cell)| &cell.signs)
            .map(|(_, sign)| *sign)
            .filter(move |sign| sign.overlaps(span))
    }

    /// The waypoints that no box hides.
    pub fn reachable_waypoints(&self, link: &Link) -> impl Iterator<Item = Point> {
        let is_free = |&at: &Point| self.nodes_in(Rect::spanning(at, at).padded(Clearance::TIGHT.zone())).count() == 0;
        link.pinned.iter().copied().filter(is_free)
    }

    /// Whether the segment runs along a stranger to the link.
    pub fn clashes(&self, link: &Link, (from, to): (Point, Point)) -> bool {
        let along = Axis::between(from, to);
        self.runs_in(Rect::spanning(from, to).grown(TRACK - 1)).any(|(axis, run)| {
            axis == along && !run.shape.draft && !run.shape.serves(link.parent) && !run.shape.serves(link.child)
        })
    }
}

/// Checks many shapes while no box moves. It remembers sound segments, since a trunk's wires share them.
pub(crate) struct Inspector {
    /// Only signs that have just moved count, since a wire may have had no way round the others.
    signs: FxHashSet<Rect>,
    clear: FxHashSet<Rect>,
    alone: FxHashSet<(Port, Rect)>,
}

impl Inspector {
    pub fn minding(signs: Vec<Rect>) -> Self {
        Self { signs: signs.into_iter().collect(), clear: FxHashSet::default(), alone: FxHashSet::default() }
    }

    /// Whether the shape joins the link's ports, passes its waypoints and keeps clear of the boxes.
    pub fn fits(&mut self, board: &Board, link: &Link, points: &[Point]) -> bool {
        let spans = || segments(points).map(|(from, to)| Rect::spanning(from, to));
        let is_clear = |(index, span): (usize, Rect)| {
            if self.clear.contains(&span) {
                return true;
            }
            let mut near = board.nodes_in(span.grown(Clearance::TIGHT.margin - 1)).peekable();
            let mut signs = (!self.signs.is_empty())
                .then(|| board.signs_on(span))
                .into_iter()
                .flatten()
                .filter(|sign| self.signs.contains(sign))
                .peekable();
            self.clear.extend((near.peek().is_none() && signs.peek().is_none()).then_some(span));
            !signs.any(|sign| board.minds(link, sign))
                && near.all(|(node, rect)| {
                    let is_own_stub =
                        index == 0 && node == link.child.node || index + 2 == points.len() && node == link.parent.node;
                    is_own_stub && !rect.overlaps(span) || board.covers_an_end(link, node, rect)
                })
        };
        is_drawable(points)
            && board.joins(link, points)
            && board.reachable_waypoints(link).all(|waypoint| spans().any(|span| span.contains(waypoint)))
            && spans().enumerate().all(is_clear)
    }

    /// Whether the shape fits, and runs along no stranger.
    pub fn approves(&mut self, board: &Board, link: &Link, points: &[Point]) -> bool {
        self.fits(board, link, points)
            && segments(points).enumerate().all(|(index, (from, to))| {
                let key = (link.parent, Rect::spanning(from, to));
                let is_alone = self.alone.contains(&key) || !board.clashes(link, (from, to));
                // A first segment may lie on wires that are strangers to the rest of the net.
                self.alone.extend((is_alone && index > 0).then_some(key));
                is_alone
            })
    }
}
