//! Where a level stretch of a line must hop over upright stretches of others.

use crowfoot_layout::{Line, Picture, Rect};
use crowfoot_schema::ConstraintId;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use crate::shape::{Spot, spot};

pub(super) const HOP_RADIUS: f32 = 4.0;
/// An upright that only ends on a line, or turns there, does not cross it.
const LEAST_OVERSHOOT: f32 = 3.0;

type Upright = GeomWithData<Rectangle<[f32; 2]>, ConstraintId>;

pub(super) struct Uprights(RTree<Upright>);

impl Uprights {
    pub fn within(picture: &Picture, area: Rect) -> Self {
        let uprights = picture.lines_in(area).into_iter().flat_map(|line| {
            let segments = line.points.windows(2).map(|ends| Rect::spanning(ends[0], ends[1]));
            segments.filter(|segment| segment.width() == 0 && segment.touches(area)).filter_map(|segment| {
                let (top, bottom) = (spot(segment.min), spot(segment.max));
                let (from, to) = (top.y + LEAST_OVERSHOOT, bottom.y - LEAST_OVERSHOOT);
                (from <= to).then(|| Upright::new(Rectangle::from_corners([top.x, from], [top.x, to]), line.id))
            })
        });
        Self(RTree::bulk_load(uprights.collect()))
    }

    /// The stretches of x to bridge between two level spots, from the left. Near crossings share a bridge.
    pub fn bridges(&self, line: &Line, from: Spot, to: Spot) -> Vec<[f32; 2]> {
        let (left, right) = (from.x.min(to.x) + HOP_RADIUS, from.x.max(to.x) - HOP_RADIUS);
        if left > right {
            return Vec::new();
        }
        let crossed = self.0.locate_in_envelope_intersecting(AABB::from_corners([left, from.y], [right, from.y]));
        let mut crossings: Vec<_> =
            crossed.filter(|upright| upright.data != line.id).map(|upright| upright.geom().lower()[0]).collect();
        crossings.sort_by(f32::total_cmp);
        let mut bridges: Vec<[f32; 2]> = Vec::new();
        for x in crossings {
            match bridges.last_mut() {
                Some([_, end]) if x - HOP_RADIUS <= *end + HOP_RADIUS => *end = x + HOP_RADIUS,
                _ => bridges.push([x - HOP_RADIUS, x + HOP_RADIUS]),
            }
        }
        bridges
    }
}
