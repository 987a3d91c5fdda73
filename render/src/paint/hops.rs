//! Where a level stretch of a line must hop over upright stretches.

use crowfoot_layout::Rect;
use itertools::Itertools;
use rstar::primitives::Rectangle;
use rstar::{AABB, RTree};

use crate::scene::{Deck, Network};

pub(super) const HOP_RADIUS: f32 = 4.0;
/// An upright that only ends on a line, or turns there, does not cross it.
const LEAST_OVERSHOOT: i32 = 3;

pub(super) struct Uprights(RTree<Rectangle<[f32; 2]>>);

impl Uprights {
    pub fn within(network: &Network, area: Rect) -> Self {
        let uprights = [Deck::Plain, Deck::Tinted].into_iter().flat_map(|deck| network.within(area, deck, false));
        let spans = uprights
            .map(|upright| [upright.track.across, upright.ends[0] + LEAST_OVERSHOOT, upright.ends[1] - LEAST_OVERSHOOT])
            .filter(|[_, top, bottom]| top <= bottom);
        let join = |a: [i32; 3], b: [i32; 3]| match a[0] == b[0] && b[1] <= a[2] {
            true => Ok([a[0], a[1], a[2].max(b[2])]),
            false => Err((a, b)),
        };
        let trunks = spans.sorted_unstable().coalesce(join).map(|span| span.map(|along| along as f32));
        let trunks = trunks.map(|[x, top, bottom]| Rectangle::from_corners([x, top], [x, bottom]));
        Self(RTree::bulk_load(trunks.collect()))
    }

    /// The stretches of x to bridge between two ends at one y, from the left. Near crossings share a bridge.
    pub fn bridges(&self, y: f32, [left, right]: [f32; 2]) -> Vec<[f32; 2]> {
        let crossed = self.0.locate_in_envelope_intersecting(AABB::from_corners([left, y], [right, y]));
        let hops = crossed
            .map(|upright| upright.lower()[0])
            .sorted_by(f32::total_cmp)
            .map(|x| [x - HOP_RADIUS, x + HOP_RADIUS]);
        let hops = hops.filter(|&[start, end]| left <= start && end <= right);
        hops.coalesce(|a, b| if b[0] <= a[1] + HOP_RADIUS { Ok([a[0], b[1]]) } else { Err((a, b)) }).collect()
    }
}
