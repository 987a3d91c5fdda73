//! Rectangles, and the little arithmetic that points need.

use crowfoot_schema::Point;

/// No coordinate is farther from the origin, which keeps sums in range and lines short enough to index.
pub const MAX_COORDINATE: i32 = 1_000_000;

/// Closed: `max` belongs to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    pub fn new(at: Point, size: Point) -> Self {
        Self { min: at, max: plus(at, size) }
    }

    pub fn spanning(a: Point, b: Point) -> Self {
        Self { min: Point::new(a.x.min(b.x), a.y.min(b.y)), max: Point::new(a.x.max(b.x), a.y.max(b.y)) }
    }

    pub fn around(rects: impl IntoIterator<Item = Self>) -> Option<Self> {
        rects.into_iter().reduce(Self::union)
    }

    pub fn width(self) -> i32 {
        self.size().x
    }

    pub fn height(self) -> i32 {
        self.size().y
    }

    pub fn size(self) -> Point {
        minus(self.max, self.min)
    }

    pub fn centre(self) -> Point {
        Point::new(self.min.x.midpoint(self.max.x), self.min.y.midpoint(self.max.y))
    }

    pub fn grown(self, by: i32) -> Self {
        self.padded(Point::new(by, by))
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: Self::spanning(self.min, other.min).min, max: Self::spanning(self.max, other.max).max }
    }

    pub fn contains(self, point: Point) -> bool {
        self.touches(Self { min: point, max: point })
    }

    pub fn touches(self, other: Self) -> bool {
        self.min.x <= other.max.x && other.min.x <= self.max.x && self.min.y <= other.max.y && other.min.y <= self.max.y
    }

    /// Whether they share more than a border.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.x < other.max.x && other.min.x < self.max.x && self.min.y < other.max.y && other.min.y < self.max.y
    }

    pub(crate) fn padded(self, by: Point) -> Self {
        Self { min: minus(self.min, by), max: plus(self.max, by) }
    }

    pub(crate) fn moved_to(self, at: Point) -> Self {
        Self::new(at, self.size())
    }

    /// Its point that is nearest to `point`.
    pub(crate) fn nearest(self, point: Point) -> Point {
        Point::new(point.x.max(self.min.x).min(self.max.x), point.y.max(self.min.y).min(self.max.y))
    }

    pub(crate) fn range(self, axis: Axis) -> (i32, i32) {
        (axis.of(self.min), axis.of(self.max))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Axis {
    X,
    Y,
}

impl Axis {
    /// The axis that an orthogonal segment runs along.
    pub fn between(a: Point, b: Point) -> Self {
        if a.y == b.y { Self::X } else { Self::Y }
    }

    pub fn other(self) -> Self {
        if self == Self::X { Self::Y } else { Self::X }
    }

    pub fn of(self, point: Point) -> i32 {
        if self == Self::X { point.x } else { point.y }
    }

    pub fn point(self, along: i32, across: i32) -> Point {
        if self == Self::X { Point::new(along, across) } else { Point::new(across, along) }
    }
}

pub(crate) fn plus(a: Point, b: Point) -> Point {
    Point::new(a.x.saturating_add(b.x), a.y.saturating_add(b.y))
}

pub(crate) fn minus(a: Point, b: Point) -> Point {
    Point::new(a.x.saturating_sub(b.x), a.y.saturating_sub(b.y))
}

/// Along the axes, as a line runs.
pub(crate) fn distance(a: Point, b: Point) -> i64 {
    i64::from(a.x.abs_diff(b.x)) + i64::from(a.y.abs_diff(b.y))
}

pub(crate) fn on_canvas(point: Point) -> Point {
    Rect::default().grown(MAX_COORDINATE).nearest(point)
}

pub(crate) fn mean(points: impl IntoIterator<Item = Point>) -> Option<Point> {
    let add = |(x, y, count): (i64, i64, i64), at: Point| (x + i64::from(at.x), y + i64::from(at.y), count + 1);
    let (x, y, count) = points.into_iter().fold((0, 0, 0), add);
    (count > 0).then(|| Point::new((x / count) as i32, (y / count) as i32))
}
