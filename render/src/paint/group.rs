//! A group's box and, on the map, its name at a size that stays legible.

use std::cmp::Reverse;

use crowfoot_layout::metrics::{GROUP_PADDING, GROUP_TITLE_HEIGHT, GROUP_TITLE_SIZE};
use crowfoot_layout::{GroupBox, Rect};
use crowfoot_schema::GroupId;
use lyon::math::{Box2D, point};

use super::{LINE_SPACING, Painter};
use crate::shape::{Radii, Shape, Style, area};
use crate::{Colour, Detail, Font, Item, Scene, Theme};

const RADIUS: f32 = 14.0;
const FAR_TITLE_SIZE: f32 = 50.0;
/// Sizes on the map, in points. There are few, so that zooming needs few glyphs.
const LABEL_SIZES: [f32; 4] = [11.0, 13.0, 16.0, 20.0];
/// A label may be this wide, in points, even where its group is narrower.
const LEAST_LABEL_ROOM: f32 = 96.0;
const LEAST_LABELLED_GROUP: f32 = 14.0;

pub(crate) struct Label {
    pub group: GroupId,
    pub area: Box2D,
    hue: Colour,
    style: Style,
    lines: Vec<String>,
}

fn title_colour(theme: &Theme, hue: Colour) -> Colour {
    hue.mix(theme.text, if theme.is_dark { 0.35 } else { 0.45 })
}

/// Names for the groups in view. Where two would collide, the larger group keeps its own.
pub(crate) fn map_labels(scene: &Scene, visible: Rect, zoom: f32) -> Vec<Label> {
    let is_labelled = |group: &&GroupBox| {
        group.rect.touches(visible) && group.rect.width().max(group.rect.height()) as f32 * zoom >= LEAST_LABELLED_GROUP
    };
    let mut groups: Vec<_> = scene.picture().groups().filter(is_labelled).collect();
    groups
        .sort_by_key(|group| (Reverse(i64::from(group.rect.width()) * i64::from(group.rect.height())), group.rect.min));
    let mut labels: Vec<Label> = Vec::new();
    for group in groups {
        let centre = area(group.rect).center();
        if labels.iter().any(|placed| placed.area.contains(centre)) {
            continue;
        }
        let label = label(scene.theme(), group, zoom);
        if !label.lines.is_empty() && !labels.iter().any(|placed| placed.area.intersects(&label.area)) {
            labels.push(label);
        }
    }
    labels
}

fn label(theme: &Theme, group: &GroupBox, zoom: f32) -> Label {
    let whole = area(group.rect);
    let wanted = whole.area().sqrt() * zoom / 12.0;
    let points = LABEL_SIZES.into_iter().rfind(|&size| size <= wanted).unwrap_or(LABEL_SIZES[0]);
    let hue = theme.group(group.colour);
    let style = Style { font: Font::Strong, size: points / zoom, colour: title_colour(theme, hue) };
    let (lines, _) = style.wrap(&group.name, whole.width().max(LEAST_LABEL_ROOM / zoom), 2);
    let width = lines.iter().map(|line| style.width(line.trim_end())).fold(0.0, f32::max);
    let height = lines.len() as f32 * style.size * LINE_SPACING;
    let area = Box2D::new(whole.center(), whole.center());
    let area = area.inflate(width / 2.0 + style.size * 0.5, height / 2.0 + style.size * 0.2);
    Label { group: group.id, area, hue, style, lines }
}

impl Painter<'_> {
    pub(super) fn group(&mut self, group: &GroupBox) {
        let (whole, radii) = (area(group.rect), self.rounded(RADIUS));
        let (hue, canvas) = (self.theme.group(group.colour), self.theme.canvas);
        self.fill(whole, radii, canvas.mix(hue, if self.detail == Detail::Blocks { 0.11 } else { 0.04 }));
        let pen = self.accent_pen(Item::Group(group.id)).unwrap_or(self.pen(canvas.mix(hue, 0.4), 1.0));
        self.outline(whole, radii, pen);
        let size = match self.detail {
            Detail::Blocks => return,
            Detail::Titles => FAR_TITLE_SIZE,
            Detail::Columns => GROUP_TITLE_SIZE,
        };
        let inset = GROUP_PADDING as f32;
        let left = point(whole.min.x + inset, whole.min.y + (GROUP_TITLE_HEIGHT as f32 + inset) / 2.0);
        let style = Style { font: Font::Strong, size, colour: title_colour(self.theme, hue) };
        self.write(&group.name, style, left, whole.width() - 2.0 * inset);
    }

    /// The names that lie over the map. Unlike an item's shapes, they depend on the zoom.
    pub fn paint_labels(&mut self, visible: Rect, zoom: f32) -> &[Shape] {
        self.shapes.clear();
        if self.detail == Detail::Blocks {
            for label in map_labels(self.scene, visible, zoom) {
                let size = label.style.size;
                self.fill(label.area, Radii::all(size * 0.4), self.theme.card.mix(label.hue, 0.06));
                self.write_lines(&label.lines, label.style, label.area.inflate(0.0, size * -0.2), 0.5);
            }
        }
        &self.shapes
    }
}
