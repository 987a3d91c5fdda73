//! The lines as a set of distinct segments. Thousands of lines can share the trunk into a hub: drawn
//! one by one, they would cost as many times the work, and their antialiased curves would turn bold.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use crowfoot_layout::{Line, Rect};
use crowfoot_schema::{ConstraintId, Point};
use itertools::Itertools;
use rustc_hash::FxHashMap;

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
    let parent = if line.optional { Tip::ZeroOrOne } else { Tip::One };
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

/// The copy of a line that lies over the others while it is lit.
pub(super) fn lit_segments(line: &Line, own: &[Segment], light: Light) -> Vec<Segment> {
    let lit = |segment: &Segment| Segment {
        track: Track { deck: Deck::Lit, ..segment.track },
        look: Look { light: Some(light), ..segment.look },
        ..*segment
    };
    let pin = |at: &Point| {
        let track = Track { is_level: true, across: at.y, ..Track::default() };
        lit(&Segment { track, ends: [at.x; 2], tips: [Tip::Pin, Tip::Square], ..Segment::default() })
    };
    let pins = line.pinned.iter().filter(|_| light > Light::Related).map(pin);
    own.iter().map(lit).chain(pins).collect()
}

#[derive(Default)]
pub(crate) struct Network {
    /// By line, and by whether they are its lit copy.
    of_line: FxHashMap<(ConstraintId, bool), Vec<Segment>>,
    users: FxHashMap<Segment, u32>,
    distinct: BTreeSet<Segment>,
}

impl Network {
    /// Replaces the segments of a line or of its lit copy, and reports the tracks that now look different.
    pub fn set(&mut self, owner: (ConstraintId, bool), after: Vec<Segment>, mut changed: impl FnMut(Track)) {
        let before = self.of_line.remove(&owner).unwrap_or_default();
        // A drag moves one end of a line, and the rest of it stays.
        let start = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
        let (gone, come) = (&before[start..], &after[start..]);
        let end = gone.iter().rev().zip(come.iter().rev()).take_while(|(old, new)| old == new).count();
        for segment in &come[..come.len() - end] {
            let users = self.users.entry(*segment).or_default();
            *users += 1;
            if *users == 1 {
                self.distinct.insert(*segment);
                changed(segment.track);
            }
        }
        for segment in &gone[..gone.len() - end] {
            let Entry::Occupied(mut users) = self.users.entry(*segment) else { continue };
            *users.get_mut() -= 1;
            if *users.get() == 0 {
                users.remove();
                self.distinct.remove(segment);
                changed(segment.track);
            }
        }
        if !after.is_empty() {
            self.of_line.insert(owner, after);
        }
    }

    pub fn of(&self, line: ConstraintId) -> &[Segment] {
        self.of_line.get(&(line, false)).map_or(&[], Vec::as_slice)
    }

    pub fn on(&self, track: Track) -> impl Iterator<Item = &Segment> {
        self.across(track, track.across)
    }

    /// The level or the upright segments that touch the area.
    pub fn within(&self, area: Rect, is_level: bool) -> impl Iterator<Item = &Segment> {
        let [across, last] = [area.min, area.max].map(|corner| if is_level { corner.y } else { corner.x });
        let decks = [Deck::Plain, Deck::Tinted, Deck::Lit].into_iter();
        let segments = decks.flat_map(move |deck| self.across(Track { deck, is_level, across }, last));
        segments.filter(move |segment| segment.touches(area))
    }

    pub fn tracks_in(&self, area: Rect) -> impl Iterator<Item = Track> {
        self.within(area, false).chain(self.within(area, true)).map(|segment| segment.track).dedup()
    }

    fn across(&self, first: Track, last: i32) -> impl Iterator<Item = &Segment> {
        let last = Track { across: last, ..first };
        let least = Segment { track: first, ends: [i32::MIN; 2], ..Segment::default() };
        self.distinct.range(least..).take_while(move |segment| segment.track <= last)
    }
}
