//! Where a level stretch of a line must hop over upright stretches.

use crowfoot_layout::{Picture, Rect};
use itertools::Itertools;
use rstar::primitives::Rectangle;
use rstar::{AABB, RTree};
use rustc_hash::FxHashMap;

pub(super) const HOP_RADIUS: f32 = 4.0;
/// An upright that only ends on a line, or turns there, does not cross it.
const LEAST_OVERSHOOT: i32 = 3;

pub(super) struct Uprights {
    tree: RTree<Rectangle<[f32; 2]>>,
    /// For each y asked about, where it is crossed, from the left. Many lines run along the same one.
    crossings: FxHashMap<i32, Vec<f32>>,
}

impl Uprights {
    pub fn within(picture: &Picture, area: Rect) -> Self {
        let segments = picture.lines_in(area).into_iter().flat_map(|line| line.points.windows(2));
        let uprights = segments.filter(|ends| ends[0].x == ends[1].x).map(|ends| Rect::spanning(ends[0], ends[1]));
        let spans = uprights
            .filter(|upright| upright.touches(area) && upright.height() >= 2 * LEAST_OVERSHOOT)
            .map(|upright| [upright.min.x, upright.min.y + LEAST_OVERSHOOT, upright.max.y - LEAST_OVERSHOOT]);
        let join = |a: [i32; 3], b: [i32; 3]| match a[0] == b[0] && b[1] <= a[2] {
            true => Ok([a[0], a[1], a[2].max(b[2])]),
            false => Err((a, b)),
        };
        let trunks = spans.sorted_unstable().coalesce(join).map(|span| span.map(|along| along as f32));
        let trunks = trunks.map(|[x, top, bottom]| Rectangle::from_corners([x, top], [x, bottom]));
        Self { tree: RTree::bulk_load(trunks.collect()), crossings: FxHashMap::default() }
    }

    /// The stretches of x to bridge between two ends at one y, from the left. Near crossings share a bridge.
    pub fn bridges(&mut self, y: f32, [left, right]: [f32; 2]) -> Vec<[f32; 2]> {
        let crossings = self.crossings.entry(y as i32).or_insert_with(|| {
            let crossed = self.tree.locate_in_envelope_intersecting(AABB::from_corners([f32::MIN, y], [f32::MAX, y]));
            crossed.map(|upright| upright.lower()[0]).sorted_by(f32::total_cmp).collect()
        });
        let ahead = &crossings[crossings.partition_point(|&x| x < left + HOP_RADIUS)..];
        let hops = ahead.iter().take_while(|&&x| x <= right - HOP_RADIUS).map(|x| [x - HOP_RADIUS, x + HOP_RADIUS]);
        hops.coalesce(|a, b| if b[0] <= a[1] + HOP_RADIUS { Ok([a[0], b[1]]) } else { Err((a, b)) }).collect()
    }
}
