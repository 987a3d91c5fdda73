//! The few kinds of shape that everything is drawn with, in canvas units.

use crowfoot_layout::Rect;
use crowfoot_schema::Point;
use lyon::math::{Box2D, point, vector};

use crate::icon::Icon;
use crate::{Colour, Font};

pub(crate) type Spot = lyon::math::Point;

pub(crate) fn spot(at: Point) -> Spot {
    point(at.x as f32, at.y as f32)
}

pub(crate) fn area(rect: Rect) -> Box2D {
    Box2D::new(spot(rect.min), spot(rect.max))
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Fill { area: Box2D, radii: Radii, colour: Colour },
    Stroke { path: Vec<Step>, pen: Pen },
    Ring { centre: Spot, radius: f32, inside: Colour, pen: Pen },
    Icon { icon: Icon, centre: Spot, colour: Colour },
    Text(Text),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Radii {
    pub top: f32,
    pub bottom: f32,
}

impl Radii {
    pub fn all(radius: f32) -> Self {
        Self { top: radius, bottom: radius }
    }
}

/// One line of text, already harmless and short enough.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Text {
    pub text: String,
    pub style: Style,
    /// The left end of the baseline.
    pub at: Spot,
    /// A wider font, which an SVG viewer may put in place of ours, would not fit.
    pub is_tight: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Style {
    pub font: Font,
    pub size: f32,
    pub colour: Colour,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Move(Spot),
    Line(Spot),
    /// A quarter circle that rounds off a right angle at `corner`.
    Turn {
        corner: Spot,
        to: Spot,
    },
}

impl Step {
    pub fn end(self) -> Spot {
        match self {
            Self::Move(to) | Self::Line(to) | Self::Turn { to, .. } => to,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pen {
    pub colour: Colour,
    pub width: f32,
    /// It is never thinner on screen than this many points.
    pub least_points: f32,
    pub is_dashed: bool,
}

/// The length of a dash, and of a dash with its gap, in canvas units.
pub(crate) const DASH: [f32; 2] = [6.0, 10.0];

impl Pen {
    /// Keeps its width on screen when zoomed out.
    pub fn new(colour: Colour, width: f32) -> Self {
        Self { colour, width, least_points: width.floor(), is_dashed: false }
    }

    /// Whole, so that straight lines are crisp.
    pub fn width_in_pixels(&self, scale: f32, pixels_per_point: f32) -> f32 {
        (self.width * scale).max(self.least_points * pixels_per_point.min(1.5) - 0.01).round().max(1.0)
    }
}

/// Clockwise round a box with rounded corners.
pub(crate) fn outline(area: Box2D, radii: Radii) -> Vec<Step> {
    let corners = [
        (point(area.max.x, area.min.y), vector(1.0, 0.0), radii.top),
        (area.max, vector(0.0, 1.0), radii.bottom),
        (point(area.min.x, area.max.y), vector(-1.0, 0.0), radii.bottom),
        (area.min, vector(0.0, -1.0), radii.top),
    ];
    let mut path = vec![Step::Move(area.min + vector(radii.top, 0.0))];
    for (corner, heading, radius) in corners {
        path.push(Step::Line(corner - heading * radius));
        if radius > 0.0 {
            path.push(Step::Turn { corner, to: corner + vector(-heading.y, heading.x) * radius });
        }
    }
    path
}

pub(crate) fn circle(centre: Spot, radius: f32) -> Vec<Step> {
    outline(Box2D::new(centre, centre).inflate(radius, radius), Radii::all(radius))
}

pub(crate) fn polyline(spots: impl IntoIterator<Item = Spot>) -> impl Iterator<Item = Step> {
    spots.into_iter().enumerate().map(|(index, to)| if index == 0 { Step::Move(to) } else { Step::Line(to) })
}

/// The path for tiny-skia, with each spot put through `place`.
pub(crate) fn skia_path(path: &[Step], place: impl Fn(Spot) -> Spot) -> Option<tiny_skia::Path> {
    /// How far towards the corner a cubic's handles reach, to follow a quarter circle.
    const HANDLE: f32 = 0.5523;
    let mut builder = tiny_skia::PathBuilder::new();
    let mut from = Spot::zero();
    for step in path {
        let to = place(step.end());
        match *step {
            Step::Move(_) => builder.move_to(to.x, to.y),
            Step::Line(_) => builder.line_to(to.x, to.y),
            Step::Turn { corner, .. } => {
                let [first, second] = [from, to].map(|end| end.lerp(place(corner), HANDLE));
                builder.cubic_to(first.x, first.y, second.x, second.y, to.x, to.y);
            }
        }
        from = to;
    }
    builder.finish()
}
