//! What part of the canvas is on screen, and in how much detail.
//!
//! Screen positions are logical points from the viewport's top-left corner.

use crowfoot_layout::Rect;
use crowfoot_schema::Point;

const LEAST_ZOOM: f32 = 0.002;
const MOST_ZOOM: f32 = 4.0;
/// Points left free round what is fitted.
const FIT_MARGIN: f32 = 32.0;
/// A flight to something ends no further out than this.
const READABLE_ZOOM: f32 = 0.7;
/// Keeps the visible area, and margins round it, within `i32`.
const FARTHEST: f64 = 5e8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Coloured blocks under the names of their groups.
    Blocks,
    Titles,
    Columns,
}

impl Detail {
    pub(crate) fn at(zoom: f32) -> Self {
        match zoom {
            0.42.. => Self::Columns,
            0.18.. => Self::Titles,
            _ => Self::Blocks,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The canvas position in the middle of the viewport.
    pub centre: [f64; 2],
    /// Points for each canvas unit.
    pub zoom: f32,
    /// The viewport, in points.
    pub size: [f32; 2],
    pub pixels_per_point: f32,
}

impl Camera {
    pub fn new(size: [f32; 2], pixels_per_point: f32) -> Self {
        Self { centre: [0.0; 2], zoom: 1.0, size, pixels_per_point }
    }

    /// Moves the diagram with the pointer.
    pub fn pan(&mut self, by_screen: [f32; 2]) {
        let moved = |axis: usize| self.centre[axis] - f64::from(by_screen[axis]) / f64::from(self.zoom);
        self.centre = [0, 1].map(|axis| moved(axis).clamp(-FARTHEST, FARTHEST));
    }

    /// Zooms, keeping what is at `screen` where it is.
    pub fn zoom_about(&mut self, screen: [f32; 2], factor: f32) {
        let from_middle = [0, 1].map(|axis| screen[axis] - self.size[axis] / 2.0);
        self.pan(from_middle.map(|distance| -distance));
        self.zoom = (self.zoom * factor).clamp(LEAST_ZOOM, MOST_ZOOM);
        self.pan(from_middle);
    }

    /// Shows the whole area, at no more than its natural size.
    pub fn fitted(self, area: Rect) -> Self {
        let room = |axis: usize, length: i32| (self.size[axis] - 2.0 * FIT_MARGIN) / length.max(1) as f32;
        let zoom = room(0, area.width()).min(room(1, area.height())).clamp(LEAST_ZOOM, 1.0);
        Self { centre: [area.centre().x.into(), area.centre().y.into()], zoom, ..self }
    }

    /// Shows the area at a readable size: its top, if it is then too tall.
    pub fn showing(self, area: Rect) -> Self {
        let mut camera = self.fitted(area);
        camera.zoom = camera.zoom.max(READABLE_ZOOM);
        let below_top = f64::from(area.min.y) + f64::from((self.size[1] / 2.0 - FIT_MARGIN) / camera.zoom);
        camera.centre[1] = camera.centre[1].min(below_top);
        camera
    }

    /// The camera after a `share` of a flight's time. A long flight rises, to show the way.
    pub fn flown_towards(self, target: Self, share: f32) -> Self {
        if share >= 1.0 {
            return target;
        }
        let eased = share.max(0.0).powi(2) * (3.0 - 2.0 * share);
        let travel = [0, 1].map(|axis| target.centre[axis] - self.centre[axis]);
        let screens_apart = travel[0].hypot(travel[1]) as f32 * self.zoom.min(target.zoom) / target.size[0].max(1.0);
        let rise = screens_apart.max(1.0).powf(4.0 * eased * (1.0 - eased));
        // The visible width changes evenly, so that the target slides straight to the middle.
        let span = (1.0 - eased) / self.zoom + eased / target.zoom;
        let centre = [0, 1].map(|axis| self.centre[axis] + travel[axis] * f64::from(eased));
        Self { centre, zoom: (span * rise).recip().max(LEAST_ZOOM), ..target }
    }

    pub fn canvas_from_screen(&self, screen: [f32; 2]) -> Point {
        let along = |axis: usize| {
            (self.centre[axis] + f64::from(screen[axis] - self.size[axis] / 2.0) / f64::from(self.zoom)).round() as i32
        };
        Point::new(along(0), along(1))
    }

    pub fn screen_from_canvas(&self, canvas: Point) -> [f32; 2] {
        let canvas = [canvas.x, canvas.y].map(f64::from);
        [0, 1].map(|axis| ((canvas[axis] - self.centre[axis]) * f64::from(self.zoom)) as f32 + self.size[axis] / 2.0)
    }

    pub fn visible(&self) -> Rect {
        Rect::spanning(self.canvas_from_screen([0.0; 2]), self.canvas_from_screen(self.size))
    }

    pub fn size_in_pixels(&self) -> [u32; 2] {
        self.size.map(|length| (length * self.pixels_per_point).round() as u32)
    }

    /// A dense screen keeps small text readable for a little longer.
    pub fn detail(&self) -> Detail {
        Detail::at(self.zoom * self.pixels_per_point.sqrt())
    }

    /// Pixels for each canvas unit.
    pub(crate) fn scale(&self) -> f32 {
        self.zoom * self.pixels_per_point
    }

    /// The viewport's corner on the scaled canvas. It is whole, so that panning never blurs.
    pub(crate) fn origin_in_pixels(&self) -> [f32; 2] {
        let size = self.size_in_pixels();
        [0, 1].map(|axis| (self.centre[axis] * f64::from(self.scale()) - f64::from(size[axis]) / 2.0).round() as f32)
    }
}
