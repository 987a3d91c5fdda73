//! How each item of a scene looks, as shapes.

mod card;
mod group;
mod hops;
mod line;
mod note;

use crowfoot_layout::{Card, Rect};
pub(crate) use group::map_labels;
use hops::Uprights;
use itertools::Itertools;
use lyon::math::{Box2D, point};

use crate::scene::{Light, OVERHANG, Part};
use crate::shape::{Pen, Radii, Shape, Spot, Style, Text, area, outline};
use crate::{Colour, Detail, Font, Item, Scene, Theme};

/// Further out, a hop would be a smudge.
pub(crate) const LEAST_ZOOM_FOR_HOPS: f32 = 0.6;
const MOST_UNCROPPED_ROWS: usize = 24;
/// How much wider than ours a viewer's own font may be.
const WIDEST_SUBSTITUTE: f32 = 1.12;
/// From the middle of a line of text down to its baseline, in ems.
const BASELINE_DROP: f32 = 0.36;
const LINE_SPACING: f32 = 1.25;

pub(crate) struct Painter<'a> {
    scene: &'a Scene,
    theme: &'a Theme,
    detail: Detail,
    /// Rows and parts of lines outside it may be left out.
    area: Rect,
    has_hops: bool,
    /// Found when a line first needs them.
    uprights: Option<Uprights>,
    shapes: Vec<Shape>,
}

impl<'a> Painter<'a> {
    pub fn new(scene: &'a Scene, detail: Detail, has_hops: bool, area: Rect) -> Self {
        let area = area.grown(2 * OVERHANG);
        Self { scene, theme: scene.theme(), detail, area, has_hops, uprights: None, shapes: Vec::new() }
    }

    /// Whether the part's shapes serve only for this area.
    pub fn crops(&self, part: Part) -> bool {
        let is_long = |card: &Card| card.rows.len() > MOST_UNCROPPED_ROWS;
        match part {
            Part::Track(_) => self.detail > Detail::Blocks,
            Part::Item(Item::Card(id)) => {
                self.detail == Detail::Columns && self.scene.picture().card(id).is_some_and(is_long)
            }
            Part::Item(_) => false,
        }
    }

    /// The part's shapes, from the bottom up; none if it is gone.
    pub fn paint(&mut self, part: Part) -> &[Shape] {
        self.shapes.clear();
        let (scene, picture) = (self.scene, self.scene.picture());
        match part {
            Part::Track(track) => {
                let (is_cropped, area) = (self.crops(part), self.area);
                let shown = scene.network.on(track).filter(|segment| !is_cropped || segment.touches(area));
                self.segments(&shown.sorted_by_key(|segment| segment.look).collect_vec());
            }
            Part::Item(Item::Line(id)) => self.segments(&scene.segments(id)),
            Part::Item(Item::Group(id)) => picture.group(id).into_iter().for_each(|group| self.group(group)),
            Part::Item(Item::Note(id)) => scene.note(id).into_iter().for_each(|note| self.note(id, note)),
            Part::Item(Item::Card(id)) => picture.card(id).into_iter().for_each(|card| self.card(card)),
        }
        &self.shapes
    }

    /// What an export says in place of nothing.
    pub fn paint_if_empty(&mut self, frame: Rect) -> &[Shape] {
        self.shapes.clear();
        if self.scene.picture().cards().next().is_none() && self.scene.picture().notes().next().is_none() {
            let style = Style { font: Font::Sans, size: 14.0, colour: self.theme.muted };
            let middle = area(Rect::spanning(frame.centre(), frame.centre())).inflate(frame.width() as f32 / 2.0, 9.0);
            self.write_lines(&["No tables to show".to_owned()], style, middle, 0.5);
        }
        &self.shapes
    }

    /// On the map, strokes keep one width on screen, so its shapes serve at every zoom.
    fn pen(&self, colour: Colour, width: f32) -> Pen {
        let pen = Pen::new(colour, width);
        if self.detail == Detail::Blocks { Pen { width: 0.0, ..pen } } else { pen }
    }

    /// The outline of something that is selected or under the pointer.
    fn accent_pen(&self, item: Item) -> Option<Pen> {
        match self.scene.lighting.on(item)? {
            Light::Selected => Some(self.pen(self.theme.accent, 2.0)),
            Light::Hovered => Some(self.pen(self.theme.accent, 1.0)),
            Light::Related => None,
        }
    }

    fn rounded(&self, radius: f32) -> Radii {
        Radii::all(if self.detail == Detail::Blocks { 0.0 } else { radius })
    }

    fn fill(&mut self, area: Box2D, radii: Radii, colour: Colour) {
        self.shapes.push(Shape::Fill { area, radii, colour });
    }

    fn outline(&mut self, area: Box2D, radii: Radii, pen: Pen) {
        self.shapes.push(Shape::Stroke { path: outline(area, radii), pen });
    }

    /// Writes as much as fits in `room` from `left`, which is at half the text's height. Returns its width.
    fn write(&mut self, text: &str, style: Style, left: Spot, room: f32) -> f32 {
        let text = style.elide(text, room);
        let width = style.width(&text);
        if !text.trim().is_empty() {
            let at = point(left.x, left.y + style.size * BASELINE_DROP);
            self.shapes.push(Shape::Text(Text { text, style, at, is_tight: width * WIDEST_SUBSTITUTE > room }));
        }
        width
    }

    /// Writes lines from the top of the area, each with a `share` of its spare width on the left.
    fn write_lines(&mut self, lines: &[String], style: Style, area: Box2D, share: f32) {
        for (index, line) in lines.iter().enumerate() {
            let line = line.trim_end();
            let indent = (area.width() - style.width(line)) * share;
            let left = point(area.min.x + indent, area.min.y + (index as f32 + 0.5) * style.size * LINE_SPACING);
            self.write(line, style, left, area.width());
        }
    }
}

/// How many lines of that style fit in a height.
fn lines_in(height: f32, style: Style) -> usize {
    (height / (style.size * LINE_SPACING)) as usize
}
