//! The lines of relations: rounded corners, hops, and crow's-foot notation at the ends.

use itertools::Itertools;
use lyon::math::{Vector, point, vector};

use super::Painter;
use super::hops::{HOP_RADIUS, Uprights};
use crate::Detail;
use crate::scene::{Light, Look, MARKS_LENGTH, Segment, Tip, Track};
use crate::shape::{Pen, Shape, Spot, Step, polyline, spot};

/// The marks at an end, measured from the card.
const FOOT_LENGTH: f32 = 10.0;
const BARS_AT: [f32; 2] = [6.0, 10.0];
const RING_RADIUS: f32 = 3.5;
const RING_AT: f32 = MARKS_LENGTH as f32 - 0.5 - RING_RADIUS;
const MARK_SPREAD: f32 = 5.0;

impl Painter<'_> {
    /// Where neighbours in the list overlap, they are drawn as one.
    pub(super) fn segments(&mut self, segments: &[Segment]) {
        let alike = || segments.chunk_by(|a, b| (a.track, a.look) == (b.track, b.look));
        alike().for_each(|segments| self.runs(segments));
        if self.detail == Detail::Columns {
            alike().for_each(|segments| self.marks(segments));
        }
    }

    fn line_pen(&self, look: Look) -> Pen {
        let theme = self.theme;
        match (look.tint, look.light) {
            (Some(tint), _) => self.pen(theme.tint(tint), 2.0),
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

    /// The straight parts and the corners of segments with one track and look.
    fn runs(&mut self, segments: &[Segment]) {
        let Some(&Segment { track, look, .. }) = segments.first() else { return };
        let is_rounded = self.detail == Detail::Columns;
        let trim =
            |tip: Tip| if let (Tip::Turn(radius), true) = (tip, is_rounded) { i32::from(radius).abs() } else { 0 };
        let spans =
            segments.iter().map(|&Segment { ends, tips, .. }| [ends[0] + trim(tips[0]), ends[1] - trim(tips[1])]);
        let mut path = Vec::new();
        for [from, to] in spans.sorted_unstable().coalesce(join_spans) {
            path.push(Step::Move(spot(track.point(from))));
            if is_rounded && self.has_hops && track.is_level {
                self.hops(&mut path, track.across as f32, [from as f32, to as f32]);
            }
            path.push(Step::Line(spot(track.point(to))));
        }
        // Each corner has one level side, which draws it.
        if is_rounded && track.is_level {
            for (tip, corner, inwards) in tips(track, segments) {
                if let Tip::Turn(radius) = tip {
                    path.push(Step::Move(corner + inwards * f32::from(radius).abs()));
                    path.push(Step::Turn { corner, to: corner + vector(0.0, radius.into()) });
                }
            }
        }
        self.stroke(path, Pen { is_dashed: look.is_virtual && self.detail > Detail::Blocks, ..self.line_pen(look) });
    }

    fn hops(&mut self, path: &mut Vec<Step>, y: f32, ends: [f32; 2]) {
        let uprights = self.uprights.get_or_insert_with(|| Uprights::within(&self.scene.network, self.area));
        let top = y - HOP_RADIUS;
        for [start, end] in uprights.bridges(y, ends) {
            path.push(Step::Line(point(start, y)));
            path.push(Step::Turn { corner: point(start, top), to: point(start + HOP_RADIUS, top) });
            if end - start > 2.0 * HOP_RADIUS {
                path.push(Step::Line(point(end - HOP_RADIUS, top)));
            }
            path.push(Step::Turn { corner: point(end, top), to: point(end, y) });
        }
    }

    fn marks(&mut self, segments: &[Segment]) {
        let Some(&Segment { track, look, .. }) = segments.first() else { return };
        let pen = self.line_pen(look);
        for (tip, at, inwards) in tips(track, segments) {
            let across = vector(-inwards.y, inwards.x) * MARK_SPREAD;
            let along = |distance: f32| at + inwards * distance;
            let bar = |distance: f32| polyline([along(distance) - across, along(distance) + across]);
            let ring = |centre, inside| Shape::Ring { centre, radius: RING_RADIUS, inside, pen };
            match tip {
                Tip::One => self.stroke(BARS_AT.into_iter().flat_map(bar).collect(), pen),
                Tip::ZeroOrOne => self.stroke(bar(BARS_AT[0]).collect(), pen),
                Tip::ZeroOrMany => self.stroke(polyline([at - across, along(FOOT_LENGTH), at + across]).collect(), pen),
                Tip::Pin => self.shapes.push(ring(at, pen.colour)),
                Tip::Square | Tip::Turn(_) => {}
            }
            if matches!(tip, Tip::ZeroOrOne | Tip::ZeroOrMany) {
                self.shapes.push(ring(along(RING_AT), self.theme.canvas));
            }
        }
    }

    /// Adds to the last stroke if that has the same pen, which keeps SVG short.
    fn stroke(&mut self, path: Vec<Step>, pen: Pen) {
        match self.shapes.last_mut() {
            Some(Shape::Stroke { path: last, pen: last_pen }) if *last_pen == pen => last.extend(path),
            _ => self.shapes.push(Shape::Stroke { path, pen }),
        }
    }
}

/// For `coalesce`, on sorted spans.
fn join_spans(first: [i32; 2], second: [i32; 2]) -> Result<[i32; 2], ([i32; 2], [i32; 2])> {
    if second[0] <= first[1] { Ok([first[0], first[1].max(second[1])]) } else { Err((first, second)) }
}

/// Each distinct tip, with its place and the direction into its segment.
fn tips(track: Track, segments: &[Segment]) -> impl Iterator<Item = (Tip, Spot, Vector)> {
    let both = |segment: &Segment| [(0, 1_i8), (1, -1)].map(|(end, sign)| (segment.tips[end], segment.ends[end], sign));
    segments.iter().flat_map(both).sorted_unstable().dedup().map(move |(tip, along, sign)| {
        let inwards = if track.is_level { vector(1.0, 0.0) } else { vector(0.0, 1.0) };
        (tip, spot(track.point(along)), inwards * f32::from(sign))
    })
}
