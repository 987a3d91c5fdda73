//! Lines with their overlaps taken out. Hundreds of lines share the trunk into a hub: drawn one by
//! one, they would cost as many times the pixels, and their antialiased curves would turn bold.

use crowfoot_schema::ConstraintId;
use itertools::Itertools;
use lyon::math::{Box2D, point};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layer::Layer;
use super::mesh::Mesher;
use crate::Colour;
use crate::shape::{Pen, Piece, Shape, Spot, pieces};

/// Canvas coordinates are whole or half units, so doubled they are exact and can be compared.
type Halves = i32;

fn halves(spot: Spot) -> [Halves; 2] {
    (spot * 2.0).to_i32().to_array()
}

fn spot([x, y]: [Halves; 2]) -> Spot {
    point(x as f32, y as f32) / 2.0
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Course {
    Level { y: Halves },
    Upright { x: Halves },
    Slant([[Halves; 2]; 2]),
    Turn([[Halves; 2]; 3]),
    Ring { centre: [Halves; 2], radius: Halves, inside: Colour },
}

/// What several lines can have in common: a course, and an index into the pens.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Strand(Course, usize);

/// How far along a straight course a line runs. Other courses are used whole.
type Span = [Halves; 2];

#[derive(Default)]
pub(super) struct Strands {
    pub layer: Layer<Strand>,
    pens: Vec<Pen>,
    of_line: FxHashMap<ConstraintId, Vec<(Strand, Span)>>,
    /// How many lines use each span. Changes are appended, and summed when the strand is meshed.
    uses: FxHashMap<Strand, Vec<(Span, i32)>>,
    changed: FxHashSet<Strand>,
}

impl Strands {
    pub fn clear(&mut self) {
        self.layer.clear();
        self.of_line.clear();
        self.uses.clear();
        self.changed.clear();
    }

    pub fn put(&mut self, line: ConstraintId, shapes: &[Shape]) {
        let mut after = Vec::new();
        for shape in shapes {
            match *shape {
                Shape::Stroke { ref path, pen } => {
                    let pen = self.pen_index(pen);
                    after.extend(pieces(path).map(course).map(|(course, span)| (Strand(course, pen), span)));
                }
                Shape::Ring { centre, radius, inside, pen } => {
                    let ring = Course::Ring { centre: halves(centre), radius: (radius * 2.0) as Halves, inside };
                    after.push((Strand(ring, self.pen_index(pen)), Span::default()));
                }
                Shape::Fill { .. } | Shape::Icon { .. } | Shape::Text(_) => {}
            }
        }
        let before = self.of_line.remove(&line).unwrap_or_default();
        // A drag moves one end of a line, and the rest of it stays.
        let same_start = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
        self.count(&before[same_start..], -1);
        self.count(&after[same_start..], 1);
        if !after.is_empty() {
            self.of_line.insert(line, after);
        }
    }

    pub fn remove(&mut self, line: ConstraintId) {
        self.put(line, &[]);
    }

    /// Meshes the strands whose lines have changed.
    pub fn flush(&mut self, mesher: &mut Mesher<'_>) {
        for strand @ Strand(course, pen) in self.changed.drain() {
            let Some(uses) = self.uses.get_mut(&strand) else { continue };
            uses.sort_unstable();
            uses.dedup_by(|next, kept| {
                let is_same = next.0 == kept.0;
                kept.1 += if is_same { next.1 } else { 0 };
                is_same
            });
            uses.retain(|&(_, count)| count > 0);
            if uses.is_empty() {
                self.uses.remove(&strand);
                self.layer.remove(strand);
                continue;
            }
            let join = |a: Span, b: Span| if b[0] <= a[1] { Ok([a[0], a[1].max(b[1])]) } else { Err((a, b)) };
            mesher.mesh(&[]);
            for span in uses.iter().map(|&(span, _)| span).coalesce(join) {
                add_quads(mesher, course, span, self.pens[pen]);
            }
            self.layer.put(strand, &mesher.mesh, None);
        }
    }

    fn count(&mut self, parts: &[(Strand, Span)], change: i32) {
        for &(strand, span) in parts {
            let uses = self.uses.entry(strand).or_default();
            match uses.last_mut() {
                Some((last, count)) if *last == span => *count += change,
                _ => uses.push((span, change)),
            }
            self.changed.insert(strand);
        }
    }

    fn pen_index(&mut self, pen: Pen) -> usize {
        self.pens.iter().position(|&known| known == pen).unwrap_or_else(|| {
            self.pens.push(pen);
            self.pens.len() - 1
        })
    }
}

fn course(piece: Piece) -> (Course, Span) {
    match piece {
        Piece::Straight(span) => match [span.min, span.max].map(halves) {
            [[left, y], [right, bottom]] if y == bottom => (Course::Level { y }, [left, right]),
            [[x, top], [_, bottom]] => (Course::Upright { x }, [top, bottom]),
        },
        Piece::Slant(ends) => (Course::Slant(ends.map(halves)), Span::default()),
        Piece::Turn(spots) => (Course::Turn(spots.map(halves)), Span::default()),
    }
}

fn add_quads(mesher: &mut Mesher<'_>, course: Course, [from, to]: Span, pen: Pen) {
    let piece = match course {
        Course::Level { y } => Piece::Straight(Box2D::new(spot([from, y]), spot([to, y]))),
        Course::Upright { x } => Piece::Straight(Box2D::new(spot([x, from]), spot([x, to]))),
        Course::Slant(ends) => Piece::Slant(ends.map(spot)),
        Course::Turn(spots) => Piece::Turn(spots.map(spot)),
        Course::Ring { centre, radius, inside } => return mesher.ring(spot(centre), radius as f32 / 2.0, inside, pen),
    };
    mesher.piece(piece, pen);
}
