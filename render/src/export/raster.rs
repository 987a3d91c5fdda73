//! Shapes to pixels with tiny-skia, snapped to the pixel grid as the GPU snaps them.

use std::sync::Arc;

use lyon::math::{point, vector};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tiny_skia::{Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

use crate::Colour;
use crate::shape::{DASH, Pen, Shape, Spot, outline, skia_path};
use crate::stamp::{Mask, Stamp};

/// Shared by the tiles of one picture.
pub(super) type Masks = Mutex<FxHashMap<Stamp, Arc<Mask>>>;

pub(super) struct Raster<'a> {
    pixmap: Pixmap,
    /// Its top-left corner on the scaled canvas.
    corner: [f32; 2],
    scale: f32,
    masks: &'a Masks,
}

impl<'a> Raster<'a> {
    pub fn new(size: [u32; 2], corner: [f32; 2], scale: f32, background: Colour, masks: &'a Masks) -> Option<Self> {
        let mut pixmap = Pixmap::new(size[0], size[1])?;
        pixmap.fill(skia_colour(background));
        Some(Self { pixmap, corner, scale, masks })
    }

    pub fn append_rgb_row(&self, y: u32, row: &mut Vec<u8>) {
        let (start, width) = (row.len(), self.pixmap.width() as usize);
        row.resize(start + width * 3, 0);
        let (pixels, _) = self.pixmap.data()[y as usize * width * 4..].as_chunks::<4>();
        for (rgb, &[red, green, blue, _]) in row[start..].as_chunks_mut::<3>().0.iter_mut().zip(pixels) {
            *rgb = [red, green, blue];
        }
    }

    pub fn draw(&mut self, shapes: &[Shape]) {
        for shape in shapes {
            match *shape {
                Shape::Fill { area, radii, colour } => {
                    self.fill(skia_path(&outline(area, radii), |spot| self.snap(spot)), colour);
                }
                Shape::Stroke { ref path, pen } => {
                    self.stroke(skia_path(path, |spot| self.snap_for(pen, spot)), pen);
                }
                Shape::Ring { centre, radius, inside, pen } => {
                    let centre = self.snap_for(pen, centre);
                    let path = PathBuilder::from_circle(centre.x, centre.y, radius * self.scale);
                    self.fill(path.clone(), inside);
                    self.stroke(path, pen);
                }
                Shape::Icon { icon, centre, colour } => {
                    self.stamp(Stamp::icon(icon, self.scale), centre, [0, 0], colour)
                }
                Shape::Text(ref text) => {
                    Stamp::each_of(text, self.scale, |stamp, offset| {
                        self.stamp(stamp, text.at, offset, text.style.colour)
                    });
                }
            }
        }
    }

    fn snap(&self, spot: Spot) -> Spot {
        point(
            (spot.x * self.scale + 0.5).floor() - self.corner[0],
            (spot.y * self.scale + 0.5).floor() - self.corner[1],
        )
    }

    /// A stroke of odd width runs through the middle of its pixels.
    fn snap_for(&self, pen: Pen, spot: Spot) -> Spot {
        self.snap(spot) + vector(0.5, 0.5) * (pen.width_in_pixels(self.scale, 1.0) % 2.0)
    }

    fn fill(&mut self, path: Option<Path>, colour: Colour) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, &paint(colour), FillRule::Winding, Transform::identity(), None);
        }
    }

    fn stroke(&mut self, path: Option<Path>, pen: Pen) {
        let [dash, period] = DASH.map(|length| length * self.scale);
        let stroke = Stroke {
            width: pen.width_in_pixels(self.scale, 1.0),
            line_cap: if pen.is_dashed { LineCap::Butt } else { LineCap::Square },
            line_join: LineJoin::MiterClip,
            miter_limit: 1.5,
            dash: pen.is_dashed.then(|| StrokeDash::new(vec![dash, period - dash], 0.0)).flatten(),
        };
        if let Some(path) = path {
            self.pixmap.stroke_path(&path, &paint(pen.colour), &stroke, Transform::identity(), None);
        }
    }

    fn stamp(&mut self, stamp: Stamp, anchor: Spot, offset: [i32; 2], colour: Colour) {
        let mask = self.masks.lock().entry(stamp).or_insert_with(|| Arc::new(stamp.mask())).clone();
        let anchor = self.snap(anchor).to_i32();
        let (left, top) = (anchor.x + offset[0] + mask.offset[0], anchor.y + offset[1] + mask.offset[1]);
        let (width, height) = (self.pixmap.width() as i32, self.pixmap.height() as i32);
        let (pixels, _) = self.pixmap.data_mut().as_chunks_mut::<4>();
        for y in top.max(0)..(top + mask.size[1] as i32).min(height) {
            for x in left.max(0)..(left + mask.size[0] as i32).min(width) {
                let coverage = mask.coverage[((y - top) * mask.size[0] as i32 + x - left) as usize];
                let [red, green, blue, _] = &mut pixels[(y * width + x) as usize];
                Colour(*red, *green, *blue) = Colour(*red, *green, *blue).mix(colour, f32::from(coverage) / 255.0);
            }
        }
    }
}

fn skia_colour(Colour(red, green, blue): Colour) -> Color {
    Color::from_rgba8(red, green, blue, u8::MAX)
}

fn paint(colour: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(skia_colour(colour));
    paint
}
