//! A beam: all the parallel tracks on which a wire could run equally well, moving through one cell.

use crowfoot_schema::Point;

use super::cost::PRICES;
use crate::board::CELL;
use crate::rect::Axis;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The first segment, which starts on the child's own box.
    Leaving,
    Free,
    /// The last stretch, up to the parent's side.
    Arriving,
}

#[derive(Clone, Copy)]
pub(super) struct Beam {
    pub axis: Axis,
    pub sign: i32,
    /// The first coordinate along the axis that it has not yet passed.
    pub front: i32,
    /// The tracks, which all lie in one cell.
    pub low: i32,
    pub high: i32,
    /// The cheapest of the tracks, for which `cost` holds.
    pub track: i32,
    pub cost: i64,
    pub crossings: i64,
    pub role: Role,
    /// The beam that it turned off from.
    pub previous: Option<u32>,
}

impl Beam {
    pub fn from_point(at: Point, axis: Axis, sign: i32, role: Role) -> Self {
        let (front, track) = (axis.of(at), axis.other().of(at));
        Self { axis, sign, front, low: track, high: track, track, cost: 0, crossings: 0, role, previous: None }
    }

    pub fn tip(&self) -> Point {
        self.axis.point(self.front, self.track)
    }

    /// A range along the axis, mirrored so that the beam moves towards greater values.
    pub fn forwards(&self, (low, high): (i32, i32)) -> (i32, i32) {
        if self.sign > 0 { (low, high) } else { (-high, -low) }
    }

    /// The rest of its cell, mirrored.
    pub fn reach(&self) -> (i32, i32) {
        let first = self.front.div_euclid(CELL) * CELL;
        (self.sign * self.front, self.forwards((first, first + CELL - 1)).1)
    }

    pub fn meets(&self, (low, high): (i32, i32)) -> bool {
        low <= self.high && self.low <= high
    }

    /// The beam moved on to a mirrored coordinate.
    pub fn advanced(self, to: i32) -> Self {
        let front = self.sign * to;
        Self { front, cost: self.cost + i64::from(front.abs_diff(self.front)) * PRICES.new_length(), ..self }
    }

    /// The beam cut down to the tracks that it shares with a range that it meets.
    pub fn narrowed(self, (low, high): (i32, i32)) -> Self {
        let (low, high) = (low.max(self.low), high.min(self.high));
        let track = self.track.clamp(low, high);
        Self { low, high, track, cost: self.cost + i64::from(track.abs_diff(self.track)) * PRICES.new_length(), ..self }
    }

    /// The beam that turns off anywhere between the front and the mirrored coordinate `until`.
    pub fn turned(self, index: u32, until: i32, sign: i32) -> Self {
        let front = if sign > 0 { self.high + 1 } else { self.low - 1 };
        let (low, high) = self.forwards((self.sign * self.front, until));
        Self {
            axis: self.axis.other(),
            sign,
            front,
            low,
            high,
            track: self.front,
            cost: self.cost + PRICES.new_bend() + i64::from(front.abs_diff(self.track)) * PRICES.new_length(),
            crossings: self.crossings,
            role: Role::Free,
            previous: Some(index),
        }
    }
}
