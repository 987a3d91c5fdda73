//! A table's or view's card, at each level of detail.

use crowfoot_layout::metrics::{
    BADGE_WIDTH, HEADER_HEIGHT, ICON_GUTTER, MARK_GUTTER, NAME_SIZE, PADDING, TITLE_SIZE, TYPE_SIZE,
};
use crowfoot_layout::{Card, CardKind, Row};
use crowfoot_schema::{ColumnId, TableId};
use lyon::math::{Box2D, point, vector};

use super::{LINE_SPACING, Painter, lines_in};
use crate::icon::Icon;
use crate::scene::{Light, Part};
use crate::shape::{Pen, Radii, Shape, Spot, Style, area, polyline};
use crate::{Alert, Colour, Detail, Font, Item, Scene, Tint};

const RADIUS: f32 = 8.0;
const INSET: f32 = PADDING as f32;
const GAP: f32 = 6.0;
const TINT_WASH: f32 = 0.12;
const BADGE_SIZE: f32 = 10.5;
/// A card seen from afar shows its title in the first of these sizes that fits.
const FAR_TITLE_SIZES: [f32; 4] = [46.0, 38.0, 31.0, 25.0];

impl Scene {
    /// While a change is tinted, groups lend their cards no colour, which could be taken for a tint.
    fn hue(&self, card: &Card) -> Option<Colour> {
        match self.tints.cards.is_empty() {
            true => Some(self.theme().group(card.colour?)),
            false => self.tints.cards.get(&card.id).map(|&tint| self.theme().tint(tint)),
        }
    }

    pub(crate) fn block_colour(&self, card: &Card) -> Colour {
        match self.hue(card) {
            Some(hue) if self.tints.cards.is_empty() => self.theme().canvas.mix(hue, 0.7),
            tint => tint.unwrap_or(self.theme().faint),
        }
    }
}

impl Painter<'_> {
    pub(super) fn card(&mut self, card: &Card) {
        let tint = self.scene.tints.cards.get(&card.id).copied();
        let hue = self.scene.hue(card);
        match self.detail {
            Detail::Blocks => self.fill(area(card.rect), Radii::default(), self.scene.block_colour(card)),
            Detail::Titles => self.title_card(card, hue, tint),
            Detail::Columns => self.full_card(card, hue, tint),
        }
        if let Some(pen) = self.border(card, hue, tint) {
            self.outline(area(card.rect), self.rounded(RADIUS), pen);
        }
        if self.detail == Detail::Columns {
            self.edge_marks(card, tint);
        }
    }

    fn border(&self, card: &Card, hue: Option<Colour>, tint: Option<Tint>) -> Option<Pen> {
        let item = Item::Card(card.id);
        let tinted = tint.map(|tint| self.pen(self.theme.tint(tint), 2.0));
        let plain = (self.detail > Detail::Blocks).then(|| {
            let colour = hue.map_or(self.theme.border, |hue| self.theme.border.mix(hue, 0.4));
            Pen { is_dashed: card.kind == CardKind::View, ..self.pen(colour, 1.0) }
        });
        match self.scene.lighting.on(item) {
            Some(Light::Selected) => self.accent_pen(item),
            _ => tinted.or(self.accent_pen(item)).or(plain),
        }
    }

    fn header_colour(&self, hue: Option<Colour>) -> Colour {
        let share = if self.theme.is_dark { 0.26 } else { 0.21 };
        hue.map_or(self.theme.hover, |hue| self.theme.card.mix(hue, share))
    }

    fn title_card(&mut self, card: &Card, hue: Option<Colour>, tint: Option<Tint>) {
        let whole = area(card.rect);
        self.fill(whole, Radii::all(RADIUS), hue.map_or(self.theme.card, |_| self.header_colour(hue)));
        if tint == Some(Tint::Changed) {
            for (index, row) in card.rows.iter().enumerate() {
                if let Some(tint) = self.scene.tints.of_row(card.id, row.column) {
                    let colour = self.theme.card.mix(self.theme.tint(tint), 0.55);
                    self.fill(area(card.row_rect(index)), Radii::default(), colour);
                }
            }
        }
        let room = whole.inflate(-INSET, -2.0);
        let (title, colour) = (self.scene.tints.without_remark((card.id, None), &card.title), self.theme.text);
        let wrapped = |size: f32| {
            let style = Style { font: Font::Strong, size, colour };
            let (lines, is_whole) = style.wrap(title, room.width(), lines_in(room.height(), style).max(1));
            let keeps_words = lines.iter().rev().skip(1).all(|line| line.ends_with(|end: char| !end.is_alphanumeric()));
            (style, lines, is_whole && keeps_words && size * LINE_SPACING <= room.height())
        };
        let [larger @ .., smallest] = FAR_TITLE_SIZES;
        let fitting = larger.into_iter().map(wrapped).find(|&(.., fits)| fits);
        let (style, lines, _) = fitting.unwrap_or_else(|| wrapped(smallest));
        let spare = room.height() - lines.len() as f32 * style.size * LINE_SPACING;
        self.write_lines(&lines, style, room.translate(vector(0.0, (spare / 2.0).min(INSET))), 0.0);
    }

    fn full_card(&mut self, card: &Card, hue: Option<Colour>, tint: Option<Tint>) {
        let whole = area(card.rect);
        let seam = (whole.min.y + HEADER_HEIGHT as f32).min(whole.max.y);
        let header = Box2D::new(whole.min, point(whole.max.x, seam));
        let header_colour = self.header_colour(hue);
        if whole.max.y - seam < RADIUS {
            self.fill(whole, Radii::all(RADIUS), header_colour);
        } else {
            let body = Box2D::new(point(whole.min.x, seam), whole.max);
            self.fill(header, Radii { top: RADIUS, bottom: 0.0 }, header_colour);
            let comes_or_goes = tint.filter(|&tint| tint != Tint::Changed);
            let paper =
                comes_or_goes.map_or(self.theme.card, |tint| self.theme.card.mix(self.theme.tint(tint), TINT_WASH));
            self.fill(body, Radii { top: 0.0, bottom: RADIUS }, paper);
        }
        let left = point(header.min.x + INSET, header.center().y);
        let has_badge = self.badge(card, point(header.max.x - INSET, left.y));
        let room = header.width() - 2.0 * INSET - if has_badge { BADGE_WIDTH as f32 } else { 0.0 };
        let style = Style { font: Font::Strong, size: TITLE_SIZE, colour: self.theme.text };
        let width = self.write_name((card.id, None), &card.title, style, left, room);
        self.strike_if_dropped(tint, left, width);
        let is_cropped = self.crops(Part::Item(Item::Card(card.id)));
        for (index, row) in card.rows.iter().enumerate() {
            if !is_cropped || card.row_rect(index).touches(self.area) {
                self.row(card.id, row, area(card.row_rect(index)));
            }
        }
    }

    /// Says, right-aligned, that the card is a view or has partitions.
    fn badge(&mut self, card: &Card, right: Spot) -> bool {
        let text = match card.kind {
            CardKind::View => "view".to_owned(),
            CardKind::MaterializedView => "mat. view".to_owned(),
            CardKind::Table if card.partitions > 0 => card.partitions.to_string(),
            CardKind::Table => return false,
        };
        let style = Style { font: Font::Sans, size: BADGE_SIZE, colour: self.theme.muted.mix(self.theme.text, 0.3) };
        let left = right - vector(style.width(&text), 0.0);
        self.write(&text, style, left, BADGE_WIDTH as f32 + INSET);
        if card.kind == CardKind::Table {
            self.icon(Icon::Partitions, left - vector(10.0, 0.0), style.colour);
        }
        true
    }

    fn row(&mut self, table: TableId, row: &Row, band: Box2D) {
        let theme = self.theme;
        let tint = self.scene.tints.of_row(table, row.column);
        let is_current = self.scene.lighting.current_row == Some((table, row.column));
        let is_joined = self.scene.lighting.is_joined(table, row.column);
        let wash = match tint {
            Some(tint) => Some((theme.tint(tint), TINT_WASH)),
            None if is_current => Some((theme.accent, 0.24)),
            None => is_joined.then_some((theme.accent, 0.12)),
        };
        if let Some((hue, share)) = wash {
            self.fill(band, Radii::default(), theme.card.mix(hue, share));
        }
        let middle = band.center().y;
        if let Some(tint) = tint {
            self.icon(tint_icon(tint), point(band.min.x + 7.0, middle), theme.tint(tint));
        }
        let (icon, colour) = match row {
            Row { primary: true, .. } => (Icon::Key, theme.key),
            Row { foreign: true, .. } => (Icon::Reference, theme.accent),
            Row { unique: true, .. } => (Icon::Unique, theme.muted),
            Row { nullable: true, .. } => (Icon::Nullable, theme.faint),
            _ => (Icon::Required, theme.faint),
        };
        self.icon(icon, point(band.min.x + INSET + 7.5, middle), colour);

        let left = point(band.min.x + INSET + ICON_GUTTER as f32, middle);
        let right = band.max.x - INSET - MARK_GUTTER as f32;
        let name = Style { font: Font::Sans, size: NAME_SIZE, colour: theme.text };
        let code = Style { font: Font::Mono, size: TYPE_SIZE, colour: theme.muted };
        // Where both cannot fit, the name matters more, but the type keeps a third of the room.
        let room = right - left.x - GAP;
        let data_type = code.elide(&row.data_type, (room - name.width(&row.name)).max(room / 3.0));
        let type_width = code.width(&data_type);
        let width = self.write_name((table, Some(row.column)), &row.name, name, left, room - type_width);
        self.strike_if_dropped(tint, left, width);
        self.write(&data_type, code, point(right - type_width, middle), f32::INFINITY);
        // Only a live database knows the types of a view's columns.
        if row.nullable && !row.data_type.is_empty() {
            self.write("?", code, point(right + 1.0, middle), f32::INFINITY);
        }
    }

    /// Writes a name and its remark, and returns the name's width.
    fn write_name(
        &mut self,
        owner: (TableId, Option<ColumnId>),
        name: &str,
        style: Style,
        left: Spot,
        room: f32,
    ) -> f32 {
        let Some(remark) = self.scene.tints.remarks.get(&owner) else { return self.write(name, style, left, room) };
        let width = self.write(self.scene.tints.without_remark(owner, name), style, left, room);
        let is_tinted = self.scene.tints.cards.contains_key(&owner.0);
        let colour = if is_tinted { self.theme.changed.mix(self.theme.text, 0.2) } else { self.theme.muted };
        let quiet = Style { font: Font::Sans, size: style.size - 1.5, colour };
        self.write(remark, quiet, left + vector(width + GAP, 0.5), room - width - GAP);
        width
    }

    fn strike_if_dropped(&mut self, tint: Option<Tint>, left: Spot, width: f32) {
        if tint == Some(Tint::Dropped) {
            let path = polyline([left, left + vector(width, 0.0)]).collect();
            self.shapes.push(Shape::Stroke { path, pen: self.pen(self.theme.dropped, 1.0) });
        }
    }

    /// The round marks that sit on the card's border.
    fn edge_marks(&mut self, card: &Card, tint: Option<Tint>) {
        let whole = area(card.rect);
        if let Some(tint) = tint {
            self.disc(tint_icon(tint), whole.min + vector(1.0, 1.0), 7.5, self.theme.tint(tint));
        }
        self.alert((card.id, None), point(whole.max.x - 2.0, whole.min.y + 2.0));
        for (index, row) in card.rows.iter().enumerate() {
            let middle = area(card.row_rect(index)).center().y;
            if row.leaves_view {
                self.icon(Icon::Leaves, point(whole.max.x - 9.0, middle), self.theme.accent);
            }
            self.alert((card.id, Some(row.column)), point(whole.max.x - 8.0, middle));
        }
        if card.outside_relations > 0 {
            self.outside_count(card.outside_relations, whole);
        }
    }

    /// A tab on the bottom border that counts the relations to tables outside the view.
    fn outside_count(&mut self, count: usize, whole: Box2D) {
        let style = Style { font: Font::Sans, size: BADGE_SIZE, colour: self.theme.muted };
        let text = format!("{count} outside");
        let left = point(whole.max.x - style.width(&text) - 2.0, whole.max.y + 9.0);
        self.icon(Icon::Leaves, left - vector(7.0, 0.0), self.theme.accent);
        self.write(&text, style, left, f32::INFINITY);
    }

    fn alert(&mut self, owner: (TableId, Option<ColumnId>), centre: Spot) {
        let colour = match self.scene.alerts.get(&owner) {
            Some(Alert::Error) => self.theme.dropped,
            Some(Alert::Warning) => self.theme.warning,
            Some(Alert::Hint) => self.theme.faint,
            None => return,
        };
        self.disc(Icon::Alert, centre, 5.5, colour);
    }

    fn disc(&mut self, icon: Icon, centre: Spot, radius: f32, colour: Colour) {
        self.shapes.push(Shape::Ring { centre, radius, inside: colour, pen: self.pen(colour, 1.0) });
        self.icon(icon, centre, self.theme.card);
    }

    fn icon(&mut self, icon: Icon, centre: Spot, colour: Colour) {
        self.shapes.push(Shape::Icon { icon, centre, colour });
    }
}

fn tint_icon(tint: Tint) -> Icon {
    match tint {
        Tint::Added => Icon::Plus,
        Tint::Dropped => Icon::Minus,
        Tint::Changed => Icon::Tilde,
    }
}
