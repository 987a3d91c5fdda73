//! Shapes to quads.

use bytemuck::{Pod, Zeroable};
use lyon::math::{Box2D, Vector, point, vector};
use lyon::path::Polygon;
use lyon::tessellation::{BuffersBuilder, StrokeOptions, StrokeTessellator, StrokeVertex, VertexBuffers};

use super::atlas::Atlas;
use crate::Colour;
use crate::shape::{DASH, Pen, Radii, Shape, Spot, Step};
use crate::stamp::Stamp;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct FlatVertex {
    anchor: [f32; 2],
    offset: [i16; 2],
    colour: [u8; 4],
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct InkVertex {
    anchor: [f32; 2],
    offset: [f32; 2],
    local: [f32; 2],
    ring: [f32; 2],
    colour_and_kind: [u8; 4],
}

/// How the shader works out coverage from `local` and `ring`. The numbers are repeated there.
#[derive(Clone, Copy)]
enum Kind {
    /// `local` is a place in the atlas.
    Stamp = 0,
    /// A quarter of a ring, whose radius is in canvas units and half-width in pixels.
    Turn = 1,
    /// A quarter of a disc, whose radius is in canvas units.
    Corner = 2,
    /// Whatever is within a half-width of a radius from the local origin, all in pixels.
    Band = 3,
    /// `local` counts dashes, and `ring` has the share of each that is drawn.
    Dashes = 4,
}

#[derive(Default)]
pub(super) struct Mesh {
    pub flat: Vec<[FlatVertex; 4]>,
    pub ink: Vec<[InkVertex; 4]>,
}

pub(super) struct Mesher<'a> {
    atlas: &'a mut Atlas,
    scale: f32,
    pixels_per_point: f32,
    tessellator: StrokeTessellator,
    pub mesh: Mesh,
}

/// A quad's corners, as shares of its width and height.
const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

fn within(area: Box2D, [right, down]: [f32; 2]) -> Spot {
    point(if right > 0.0 { area.max.x } else { area.min.x }, if down > 0.0 { area.max.y } else { area.min.y })
}

fn ink(kind: Kind, colour: Colour, ring: [f32; 2], anchor: Spot, offset: Vector, local: [f32; 2]) -> InkVertex {
    let colour_and_kind = [colour.0, colour.1, colour.2, kind as u8];
    InkVertex { anchor: anchor.to_array(), offset: offset.to_array(), local, ring, colour_and_kind }
}

/// A pen at one scale.
#[derive(Clone, Copy)]
struct Nib {
    colour: Colour,
    half_width: f32,
    /// From the pixel grid to the middle of the stroke.
    shift: Vector,
}

impl<'a> Mesher<'a> {
    pub fn new(atlas: &'a mut Atlas, scale: f32, pixels_per_point: f32) -> Self {
        Self { atlas, scale, pixels_per_point, tessellator: StrokeTessellator::new(), mesh: Mesh::default() }
    }

    /// Replaces the mesh with one of these shapes.
    pub fn mesh(&mut self, shapes: &[Shape]) -> &Mesh {
        self.mesh.flat.clear();
        self.mesh.ink.clear();
        for shape in shapes {
            match *shape {
                Shape::Fill { area, radii, colour } => self.fill(area, radii, colour),
                Shape::Stroke { ref path, pen } => self.stroke(path, pen),
                Shape::Ring { centre, radius, inside, pen } => self.ring(centre, radius, inside, pen),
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
        &self.mesh
    }

    /// A box whose two corners are each moved by so many pixels.
    pub fn rectangle(&mut self, area: Box2D, [before, after]: [i16; 2], Colour(red, green, blue): Colour) {
        self.mesh.flat.push(CORNERS.map(|corner| FlatVertex {
            anchor: within(area, corner).to_array(),
            offset: corner.map(|share| if share > 0.0 { after } else { before }),
            colour: [red, green, blue, u8::MAX],
        }));
    }

    fn fill(&mut self, area: Box2D, radii: Radii, colour: Colour) {
        let (top, bottom) = (area.min.y + radii.top, area.max.y - radii.bottom);
        self.rectangle(Box2D::new(point(area.min.x, top), point(area.max.x, bottom)), [0, 0], colour);
        for (radius, inner, outer) in [(radii.top, top, area.min.y), (radii.bottom, bottom, area.max.y)] {
            if radius <= 0.0 {
                continue;
            }
            let (left, right) = (area.min.x + radius, area.max.x - radius);
            self.rectangle(Box2D::new(point(left, inner), point(right, outer)), [0, 0], colour);
            for (centre, edge) in [(left, area.min.x), (right, area.max.x)] {
                let square = Box2D::new(point(centre, inner), point(edge, outer));
                let vertex =
                    |corner| ink(Kind::Corner, colour, [radius, 0.0], within(square, corner), Vector::zero(), corner);
                self.mesh.ink.push(CORNERS.map(vertex));
            }
        }
    }

    fn nib(&self, pen: Pen) -> Nib {
        let half_width = pen.width_in_pixels(self.scale, self.pixels_per_point) / 2.0;
        Nib { colour: pen.colour, half_width, shift: Vector::splat(half_width.fract()) }
    }

    fn stroke(&mut self, path: &[Step], pen: Pen) {
        let nib = self.nib(pen);
        for pair in path.windows(2) {
            match (pair[0].end(), pair[1]) {
                (_, Step::Move(_)) => {}
                (from, Step::Turn { corner, to }) => self.turn([from, corner, to], nib),
                (from, Step::Line(to)) if from.x != to.x && from.y != to.y => self.slant([from, to], nib),
                (from, Step::Line(to)) => self.straight(Box2D::new(from.min(to), from.max(to)), nib, pen.is_dashed),
            }
        }
    }

    fn ring(&mut self, centre: Spot, radius: f32, inside: Colour, pen: Pen) {
        let (nib, radius) = (self.nib(pen), radius * self.scale);
        self.band(centre, nib.shift, [0.0, radius], inside);
        self.band(centre, nib.shift, [radius, nib.half_width], nib.colour);
    }

    fn straight(&mut self, span: Box2D, nib: Nib, is_dashed: bool) {
        let reach = [nib.shift.x - nib.half_width, nib.shift.x + nib.half_width];
        if !is_dashed {
            return self.rectangle(span, reach.map(|pixels| pixels as i16), nib.colour);
        }

        self.mesh.ink.push(CORNERS.map(|corner| {
            let offset = Vector::from(corner.map(|share| reach[share as usize]));
            // Counted from the origin, so that dashes stay put when a run is cropped.
            let anchor = within(span, corner);
            let local = [(anchor.x + anchor.y) / DASH[1], 0.0];
            ink(Kind::Dashes, nib.colour, [DASH[0] / DASH[1], 0.0], anchor, offset, local)
        }));
    }

    fn turn(&mut self, [from, corner, to]: [Spot; 3], nib: Nib) {
        let square = Box2D::new(from + (to - corner), corner);
        let outwards = vector(square.width().signum(), square.height().signum());
        let (ring, margin) = ([square.width().abs(), nib.half_width], nib.half_width + 1.0);
        self.mesh.ink.push(CORNERS.map(|corner| {
            let local = Vector::from(corner) * margin;
            let offset = nib.shift + local.component_mul(outwards);
            ink(Kind::Turn, nib.colour, ring, within(square, corner), offset, local.to_array())
        }));
    }

    /// Tessellates a hairline, which the shader widens on screen and feathers.
    fn slant(&mut self, ends: [Spot; 2], nib: Nib) {
        let margin = nib.half_width + 1.0;
        let mut triangles = VertexBuffers::<InkVertex, u16>::with_capacity(8, 12);
        let mut builder = BuffersBuilder::new(&mut triangles, |vertex: StrokeVertex| {
            let (offset, across) = (nib.shift + vertex.normal() * margin, vertex.side().to_f32() * margin);
            ink(Kind::Band, nib.colour, [0.0, nib.half_width], vertex.position_on_path(), offset, [0.0, across])
        });
        let hairline = Polygon { points: &ends, closed: false };
        if self.tessellator.tessellate_polygon(hairline, &StrokeOptions::DEFAULT, &mut builder).is_ok() {
            let quad = |&[a, b, c]: &[u16; 3]| [a, b, c, c].map(|index| triangles.vertices[usize::from(index)]);
            self.mesh.ink.extend(triangles.indices.as_chunks().0.iter().map(quad));
        }
    }

    fn band(&mut self, centre: Spot, shift: Vector, ring: [f32; 2], colour: Colour) {
        let reach = ring[0] + ring[1] + 0.5;
        self.mesh.ink.push(CORNERS.map(|corner| {
            let local = corner.map(|share| (2.0 * share - 1.0) * reach);
            ink(Kind::Band, colour, ring, centre, shift + Vector::from(local), local)
        }));
    }

    fn stamp(&mut self, stamp: Stamp, anchor: Spot, [x, y]: [i32; 2], colour: Colour) {
        let Some(entry) = self.atlas.entry(stamp) else { return };
        self.mesh.ink.push(CORNERS.map(|corner| {
            let offset = within(entry.area, corner).to_vector() + vector(x as f32, y as f32);
            ink(Kind::Stamp, colour, [0.0; 2], anchor, offset, within(entry.source, corner).to_array())
        }));
    }
}
