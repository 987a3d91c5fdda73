//! Arranges again, tighter and in a corrected shape, when an arrangement would leave most of a screen empty.

use crowfoot_schema::{Cancelled, Point};

use super::columns::bounds;
use super::stacks::Style;
use crate::metrics::TRACK;

/// The shape of a screen.
const ASPECT: f32 = 1.6;
/// How much of a fitted screen may be empty before an arrangement counts as wasteful.
const MOST_SCREEN_PER_BOX_AREA: f32 = 3.2;
/// Waste that is not worth arranging again for.
pub(super) const TOLERATED_WASTE: f32 = 1.03;
/// What each further try adds to the tightness.
const TIGHTENING: f32 = 0.5;
const TIGHTEST_SLACK: f32 = 1.1;
const TIGHTEST_LANE: i32 = TRACK + 1;
const TIGHTEST_GAP: i32 = 32;
const TIGHTEST_CHANNEL: i32 = 52;

/// What an arrangement aims at.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub aspect: f32,
    /// From 0 for a style as it is, to 1 for the least room that lines can do with.
    tightness: f32,
}

impl Fit {
    pub const USUAL: Self = Self { aspect: ASPECT, tightness: 0.0 };

    pub fn style(self, style: Style) -> Style {
        let tightened = |usual: i32, least: i32| usual - ((usual - least) as f32 * self.tightness) as i32;
        Style {
            gap: tightened(style.gap, TIGHTEST_GAP),
            channel: tightened(style.channel, TIGHTEST_CHANNEL),
            lane: tightened(style.lane, TIGHTEST_LANE),
            slack: style.slack - (style.slack - TIGHTEST_SLACK) * self.tightness,
            ..style
        }
    }

    /// What to try after an arrangement of this size was wasteful.
    pub fn retried(self, size: Point) -> Self {
        Self { tightness: (self.tightness + TIGHTENING).min(1.0), ..self.corrected(size) }
    }

    /// Aims off by as much as an arrangement of this size missed the shape of a screen.
    pub fn corrected(self, size: Point) -> Self {
        let miss = ASPECT * size.y.max(1) as f32 / size.x.max(1) as f32;
        Self { aspect: self.aspect * miss.clamp(0.75, 1.33), ..self }
    }
}

/// Above 1 if too much of a screen that the boxes are fitted into is empty.
pub(super) fn waste(corners: &[Point], sizes: &[Point]) -> f32 {
    waste_in(bounds(corners, sizes).size(), sizes)
}

fn waste_in(frame: Point, sizes: &[Point]) -> f32 {
    let box_area: f32 = sizes.iter().map(|size| size.x as f32 * size.y as f32).sum();
    let screen = (frame.x as f32).max(frame.y as f32 * ASPECT).powi(2) / ASPECT;
    (screen / box_area.max(1.0) / MOST_SCREEN_PER_BOX_AREA).max(1.0)
}

/// The first arrangement that is not wasteful, or else the least wasteful of the first and its retries.
pub(super) fn fitted<T>(
    sizes: &[Point],
    retries: usize,
    corners: impl Fn(&T) -> Vec<Point>,
    mut arrange: impl FnMut(Fit) -> Result<T, Cancelled>,
) -> Result<T, Cancelled> {
    // No arrangement fits a smaller screen than its tallest box does.
    let tallest = Point::new(0, sizes.iter().map(|size| size.y).max().unwrap_or(0));
    let tolerated = waste_in(tallest, sizes) * TOLERATED_WASTE;
    let mut fit = Fit::USUAL;
    let mut best = arrange(fit)?;
    let mut frame = bounds(&corners(&best), sizes).size();
    let mut least = waste_in(frame, sizes);
    for _ in 0..retries {
        if least <= tolerated {
            break;
        }
        fit = fit.retried(frame);
        let next = arrange(fit)?;
        frame = bounds(&corners(&next), sizes).size();
        if waste_in(frame, sizes) < least {
            (best, least) = (next, waste_in(frame, sizes));
        }
    }
    Ok(best)
}
