//! A line as straight segments, each with the track that it lies on and the tips at its ends.

use crowfoot_layout::{Line, Rect};
use crowfoot_schema::Point;

use super::Light;
use crate::Tint;

const CORNER_RADIUS: i32 = 8;
/// How far the marks at an end reach from the card. A corner is not rounded into them.
pub(crate) const MARKS_LENGTH: i32 = 18;

/// From the bottom up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Deck {
    #[default]
    Plain,
    Tinted,
    /// A lit line stays on its own deck too, so that hovering changes little.
    Lit,
}

/// A straight course across the whole canvas: the unit in which lines are painted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Track {
    pub deck: Deck,
    pub is_level: bool,
    /// Its y if it is level, or else its x.
    pub across: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Look {
    pub light: Option<Light>,
    pub tint: Option<Tint>,
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Tip {
    #[default]
    Square,
    /// The radius is negative where the line turns up or left.
    Turn(i8),
    One,
    ZeroOrOne,
    ZeroOrMany,
    /// A waypoint that a person chose.
    Pin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Segment {
    pub track: Track,
    pub look: Look,
    /// Where along the track it starts and ends, the lower first.
    pub ends: [i32; 2],
    pub tips: [Tip; 2],
}

impl Track {
    pub fn point(self, along: i32) -> Point {
        if self.is_level { Point::new(along, self.across) } else { Point::new(self.across, along) }
    }
}

impl Segment {
    pub fn touches(&self, area: Rect) -> bool {
        Rect { min: self.track.point(self.ends[0]), max: self.track.point(self.ends[1]) }.touches(area)
    }
}

/// A line's own segments, from the child to the parent.
pub(crate) fn segments(line: &Line, tint: Option<Tint>) -> impl Iterator<Item = Segment> {
    let points = &line.points;
    let deck = if tint.is_some() { Deck::Tinted } else { Deck::Plain };
    let look = Look { light: None, tint, is_virtual: line.is_virtual };
    let child = if line.one_to_one { Tip::ZeroOrOne } else { Tip::ZeroOrMany };
    let parent = match line.optional {
        _ if line.is_cut_short => Tip::Square,
        true => Tip::ZeroOrOne,
        false => Tip::One,
    };
    (1..points.len()).map(move |end| {
        let (from, to) = (points[end - 1], points[end]);
        let tips = [
            if end == 1 { child } else { turn(points, end - 1, end - 2) },
            if end + 1 == points.len() { parent } else { turn(points, end, end + 1) },
        ];
        let is_level = from.y == to.y;
        let (across, [a, b]) = if is_level { (from.y, [from.x, to.x]) } else { (from.x, [from.y, to.y]) };
        let (ends, tips) = if a <= b { ([a, b], tips) } else { ([b, a], [tips[1], tips[0]]) };
        Segment { track: Track { deck, is_level, across }, look, ends, tips }
    })
}

/// The tip at an inner point of a line, of the segment that does not lead to the point `beyond`.
fn turn(points: &[Point], index: usize, beyond: usize) -> Tip {
    let corner = points[index];
    let reach = |other: usize| points[other].x - corner.x + points[other].y - corner.y;
    let room = |other: usize| match other == 0 || other + 1 == points.len() {
        true => reach(other).abs() - MARKS_LENGTH,
        false => reach(other).abs() / 2,
    };
    let radius = CORNER_RADIUS.min(room(index - 1)).min(room(index + 1));
    let is_right_angle = (points[index - 1].y == corner.y) != (points[index + 1].y == corner.y);
    if is_right_angle && radius > 0 { Tip::Turn((radius * reach(beyond).signum()) as i8) } else { Tip::Square }
}

/// A line's waypoints, which show only while it is selected or under the pointer.
pub(super) fn pins(line: &Line) -> impl Iterator<Item = Segment> {
    line.pinned.iter().map(|at| {
        let track = Track { is_level: true, across: at.y, ..Track::default() };
        Segment { track, ends: [at.x; 2], tips: [Tip::Pin, Tip::Square], ..Segment::default() }
    })
}
