//! The small marks on cards, as strokes round the origin.

use lyon::math::point;

use crate::shape::{Step, circle, polyline};

/// The side of the square that every icon fits, in canvas units.
pub(crate) const ICON_SIZE: f32 = 14.0;
pub(crate) const ICON_STROKE: f32 = 1.35;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Icon {
    Key,
    Reference,
    Unique,
    Required,
    Nullable,
    Partitions,
    Leaves,
    Alert,
    Plus,
    Minus,
    Tilde,
}

impl Icon {
    pub fn is_filled(self) -> bool {
        self == Self::Required
    }

    pub fn path(self) -> Vec<Step> {
        match self {
            Self::Key => {
                let shaft = strokes(&[&[[-0.5, 0.5], [4.6, -4.6]], &[[2.8, -2.8], [4.8, -0.8]]]);
                [circle(point(-2.5, 2.5), 2.7), shaft].concat()
            }
            Self::Reference => [half_link(-1.0), half_link(1.0), strokes(&[&[[-2.2, 0.0], [2.2, 0.0]]])].concat(),
            Self::Unique => {
                strokes(&[&[[0.0, -4.4], [0.0, 4.4]], &[[-3.8, -2.2], [3.8, 2.2]], &[[-3.8, 2.2], [3.8, -2.2]]])
            }
            Self::Required => diamond(2.6),
            Self::Nullable => diamond(3.1),
            Self::Partitions => strokes(&[
                &[[-5.0, -2.0], [0.0, -4.6], [5.0, -2.0], [0.0, 0.6], [-5.0, -2.0]],
                &[[-5.0, 1.8], [0.0, 4.4], [5.0, 1.8]],
            ]),
            Self::Leaves => strokes(&[&[[-2.2, 2.2], [2.2, -2.2]], &[[-1.2, -2.2], [2.2, -2.2], [2.2, 1.2]]]),
            Self::Alert => strokes(&[&[[0.0, -2.8], [0.0, 0.4]], &[[0.0, 2.6], [0.0, 2.8]]]),
            Self::Plus => strokes(&[&[[-3.0, 0.0], [3.0, 0.0]], &[[0.0, -3.0], [0.0, 3.0]]]),
            Self::Minus => strokes(&[&[[-3.0, 0.0], [3.0, 0.0]]]),
            Self::Tilde => {
                polyline((-6..=6_i8).map(f32::from).map(|x| point(x * 0.55, (x * 0.55).sin() * 1.3))).collect()
            }
        }
    }
}

fn strokes(lines: &[&[[f32; 2]]]) -> Vec<Step> {
    lines.iter().flat_map(|line| polyline(line.iter().map(|&[x, y]| point(x, y)))).collect()
}

fn diamond(reach: f32) -> Vec<Step> {
    strokes(&[&[[0.0, -reach], [reach, 0.0], [0.0, reach], [-reach, 0.0], [0.0, -reach]]])
}

/// One link of a chain, open towards the middle.
fn half_link(side: f32) -> Vec<Step> {
    let at = |x: f32, y: f32| point(x * side, y);
    vec![
        Step::Move(at(1.5, -3.0)),
        Step::Line(at(2.7, -3.0)),
        Step::Turn { corner: at(5.7, -3.0), to: at(5.7, 0.0) },
        Step::Turn { corner: at(5.7, 3.0), to: at(2.7, 3.0) },
        Step::Line(at(1.5, 3.0)),
    ]
}
