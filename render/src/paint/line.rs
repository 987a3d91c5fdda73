//! A relation's line: rounded corners, hops, and crow's-foot notation at the ends.

use crowfoot_layout::Line;
use lyon::math::{Box2D, Vector, point, vector};

use super::Painter;
use super::hops::{HOP_RADIUS, Uprights};
use crate::scene::Light;
use crate::shape::{Pen, Shape, Spot, Step, area, polyline, spot};
use crate::{Detail, Item};

const CORNER_RADIUS: f32 = 8.0;
/// The marks at an end, measured from the card. A corner is not rounded into them.
const FOOT_LENGTH: f32 = 10.0;
const BARS_AT: [f32; 2] = [6.0, 10.0];
const RING_AT: f32 = 14.0;
const RING_RADIUS: f32 = 3.5;
const MARKS_LENGTH: f32 = RING_AT + RING_RADIUS;
const MARK_SPREAD: f32 = 5.0;

#[derive(Clone, Copy)]
enum Cardinality {
    One,
    ZeroOrOne,
    ZeroOrMany,
}

impl Painter<'_> {
    pub(super) fn line(&mut self, line: &Line) {
        let pen = self.line_pen(line);
        let spots: Vec<_> = line.points.iter().copied().map(spot).collect();
        let body = Pen { is_dashed: line.is_virtual && self.detail > Detail::Blocks, ..pen };
        if self.detail < Detail::Columns {
            self.shapes.push(Shape::Stroke { path: polyline(spots).collect(), pen: body });
            return;
        }
        let path = self.rounded_path(&spots);
        self.shapes.push(Shape::Stroke { path, pen: body });
        if let ([first, second, ..], [.., before_last, last]) = (spots.as_slice(), spots.as_slice()) {
            let child = if line.one_to_one { Cardinality::ZeroOrOne } else { Cardinality::ZeroOrMany };
            let parent = if line.optional { Cardinality::ZeroOrOne } else { Cardinality::One };
            self.end(*first, heading(*first, *second), child, pen);
            self.end(*last, heading(*last, *before_last), parent, pen);
        }
        if self.scene.lighting.on(Item::Line(line.id)) >= Some(Light::Hovered) {
            let pin = |&at| Shape::Ring { centre: spot(at), radius: RING_RADIUS, inside: pen.colour, pen };
            self.shapes.extend(line.pinned.iter().map(pin));
        }
    }

    fn line_pen(&self, line: &Line) -> Pen {
        let theme = self.theme;
        let light = self.scene.lighting.on(Item::Line(line.id));
        match (self.scene.tints.lines.get(&line.id), light) {
            (Some(&tint), _) => self.pen(theme.tint(tint), 2.0),
            (None, Some(Light::Hovered | Light::Selected)) => self.pen(theme.accent, 2.0),
            (None, Some(Light::Related)) => self.pen(theme.accent, 1.6),
            // The further out, the more of them share each pixel.
            (None, None) => match self.detail {
                Detail::Blocks => self.pen(theme.canvas.mix(theme.line, 0.3), 1.0),
                Detail::Titles => self.pen(theme.canvas.mix(theme.line, 0.6), 1.0),
                Detail::Columns => self.pen(theme.line, 1.2),
            },
        }
    }

    fn rounded_path(&mut self, spots: &[Spot]) -> Vec<Step> {
        let near = area(self.area);
        let mut path: Vec<Step> = Vec::with_capacity(16);
        for (segment, ends) in spots.windows(2).enumerate() {
            if !Box2D::from_points(ends).inflate(1.0, 1.0).intersects(&near) {
                continue;
            }
            let ahead = heading(ends[0], ends[1]);
            let (start, radius) = (ends[0] + ahead * corner_radius(spots, segment), corner_radius(spots, segment + 1));
            if path.last().is_none_or(|step| step.end() != start) {
                path.push(Step::Move(start));
            }
            self.run_to(&mut path, ends[1] - ahead * radius);
            if let Some(&next) = spots.get(segment + 2).filter(|_| radius > 0.0) {
                path.push(Step::Turn { corner: ends[1], to: ends[1] + heading(ends[1], next) * radius });
            }
        }
        path
    }

    /// Goes straight on, hopping over the lines in the way.
    fn run_to(&mut self, path: &mut Vec<Step>, to: Spot) {
        let from = path.last().map_or(to, |step| step.end());
        if self.has_hops && from.y == to.y {
            let uprights = self.uprights.get_or_insert_with(|| Uprights::within(self.scene.picture(), self.area));
            let mut bridges = uprights.bridges(to.y, [from.x.min(to.x), from.x.max(to.x)]);
            if to.x < from.x {
                bridges.reverse();
                bridges.iter_mut().for_each(|bridge| bridge.reverse());
            }
            let (ahead, top) = ((to.x - from.x).signum() * HOP_RADIUS, to.y - HOP_RADIUS);
            for [start, end] in bridges {
                path.push(Step::Line(point(start, to.y)));
                path.push(Step::Turn { corner: point(start, top), to: point(start + ahead, top) });
                if start + ahead != end - ahead {
                    path.push(Step::Line(point(end - ahead, top)));
                }
                path.push(Step::Turn { corner: point(end, top), to: point(end, to.y) });
            }
        }
        path.push(Step::Line(to));
    }

    fn end(&mut self, tip: Spot, outwards: Vector, cardinality: Cardinality, pen: Pen) {
        if !area(self.area).contains(tip) {
            return;
        }
        let across = vector(-outwards.y, outwards.x) * MARK_SPREAD;
        let along = |distance: f32| tip + outwards * distance;
        let bar = |distance: f32| polyline([along(distance) - across, along(distance) + across]);
        let path = match cardinality {
            Cardinality::One => BARS_AT.into_iter().flat_map(bar).collect(),
            Cardinality::ZeroOrOne => bar(BARS_AT[0]).collect(),
            Cardinality::ZeroOrMany => polyline([tip - across, along(FOOT_LENGTH), tip + across]).collect(),
        };
        self.shapes.push(Shape::Stroke { path, pen });
        if !matches!(cardinality, Cardinality::One) {
            self.shapes.push(Shape::Ring {
                centre: along(RING_AT),
                radius: RING_RADIUS,
                inside: self.theme.canvas,
                pen,
            });
        }
    }
}

/// Zero at the ends of the line, and wherever it does not turn by a right angle.
fn corner_radius(spots: &[Spot], index: usize) -> f32 {
    let Some(&[before, corner, after]) = index.checked_sub(1).and_then(|first| spots.get(first..first + 3)) else {
        return 0.0;
    };
    let room = |to: Spot, is_end: bool| {
        if is_end { corner.distance_to(to) - MARKS_LENGTH } else { corner.distance_to(to) / 2.0 }
    };
    let radius = CORNER_RADIUS.min(room(before, index == 1)).min(room(after, index + 2 == spots.len()));
    if radius >= 1.0 && heading(before, corner).cross(heading(corner, after)).abs() == 1.0 { radius } else { 0.0 }
}

fn heading(from: Spot, to: Spot) -> Vector {
    (to - from).try_normalize().unwrap_or_default()
}
