//! A relation's line: rounded corners, hops, and crow's-foot notation at the ends.

use crowfoot_layout::Line;
use lyon::math::{Vector, point, vector};

use super::Painter;
use super::hops::HOP_RADIUS;
use crate::scene::Light;
use crate::shape::{Pen, Shape, Spot, Step, polyline, spot};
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
        self.shapes.push(Shape::Stroke { path: self.rounded_path(line, &spots), pen: body });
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

    fn rounded_path(&self, line: &Line, spots: &[Spot]) -> Vec<Step> {
        let mut path: Vec<_> = spots.first().copied().map(Step::Move).into_iter().collect();
        let share = |segment: usize| {
            let length = spots[segment].distance_to(spots[segment + 1]);
            let is_at_end = segment == 0 || segment + 2 == spots.len();
            if is_at_end { length - MARKS_LENGTH } else { length / 2.0 }
        };
        for (index, three) in spots.windows(3).enumerate() {
            let corner = three[1];
            let (arriving, leaving) = (heading(three[0], corner), heading(corner, three[2]));
            let radius = CORNER_RADIUS.min(share(index)).min(share(index + 1));
            if radius >= 1.0 && arriving.cross(leaving).abs() == 1.0 {
                self.run_to(&mut path, line, corner - arriving * radius);
                path.push(Step::Turn { corner, to: corner + leaving * radius });
            } else {
                self.run_to(&mut path, line, corner);
            }
        }
        if let Some(&last) = spots.last() {
            self.run_to(&mut path, line, last);
        }
        path
    }

    /// Goes straight on, hopping over the lines in the way.
    fn run_to(&self, path: &mut Vec<Step>, line: &Line, to: Spot) {
        let from = path.last().map_or(to, |step| step.end());
        if let Some(uprights) = self.uprights.as_ref().filter(|_| from.y == to.y) {
            let mut bridges = uprights.bridges(line, from, to);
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

fn heading(from: Spot, to: Spot) -> Vector {
    (to - from).try_normalize().unwrap_or_default()
}
