//! The rows of lists and menus.

use egui::{
    Color32, FontId, Key, Modifiers, Rect, Response, Role, Sense, Ui, UiBuilder, Widget, WidgetInfo, pos2, vec2,
};

use super::button::focus_ring;
use super::{Icon, colours, mono, one_line, sans, strong};

pub const ROW_HEIGHT: f32 = 28.0;

/// An icon, a name, and a detail on the right.
#[must_use]
pub struct Row<'a> {
    label: &'a str,
    font: FontId,
    icon: Option<Icon>,
    icon_colour: Option<Color32>,
    indent: f32,
    detail: &'a str,
    detail_font: FontId,
    trailing_icon: Option<Icon>,
    trailing_room: f32,
    selected: bool,
    sense: Sense,
}

impl<'a> Row<'a> {
    pub fn new(label: &'a str) -> Self {
        Self {
            label,
            font: sans(13.0),
            icon: None,
            icon_colour: None,
            indent: 0.0,
            detail: "",
            detail_font: sans(12.0),
            trailing_icon: None,
            trailing_room: 0.0,
            selected: false,
            sense: Sense::click(),
        }
    }

    /// `None` leaves the icon's place empty, so that names line up.
    pub fn icon(self, icon: impl Into<Option<Icon>>) -> Self {
        Self { icon: icon.into(), indent: self.indent + 24.0, ..self }
    }

    pub fn icon_colour(self, colour: impl Into<Option<Color32>>) -> Self {
        Self { icon_colour: colour.into(), ..self }
    }

    pub fn indent(self, indent: f32) -> Self {
        Self { indent: self.indent + indent, ..self }
    }

    pub fn strong(self) -> Self {
        Self { font: strong(12.5), ..self }
    }

    pub fn mono(self) -> Self {
        Self { font: mono(12.0), ..self }
    }

    pub fn detail(self, detail: &'a str) -> Self {
        Self { detail, ..self }
    }

    pub fn mono_detail(self, detail: &'a str) -> Self {
        Self { detail, detail_font: mono(11.5), ..self }
    }

    pub fn trailing_icon(self, icon: Icon) -> Self {
        Self { trailing_icon: Some(icon), trailing_room: 18.0, ..self }
    }

    /// Leaves room on the right for a button that the caller puts there.
    pub fn trailing_room(self, trailing_room: f32) -> Self {
        Self { trailing_room, ..self }
    }

    pub fn selected(self, selected: bool) -> Self {
        Self { selected, ..self }
    }

    pub fn draggable(self) -> Self {
        Self { sense: Sense::click_and_drag(), ..self }
    }
}

impl Widget for Row<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), self.sense);
        response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), self.selected, self.label));
        if !ui.is_rect_visible(rect) {
            return response;
        }
        let (colours, painter, middle) = (colours(ui), ui.painter(), rect.center().y);
        if self.selected || response.hovered() {
            painter.rect_filled(rect, 6, if self.selected { colours.wash } else { colours.hover });
        }
        focus_ring(ui, &response);
        let (left, right) = (rect.left() + 8.0 + self.indent, rect.right() - 8.0 - self.trailing_room);
        let quiet = if self.selected { colours.accent } else { colours.muted };
        if let Some(icon) = self.icon {
            icon.paint(painter, pos2(left - 16.0, middle), 15.0, self.icon_colour.unwrap_or(quiet));
        }
        if let Some(icon) = self.trailing_icon {
            icon.paint(painter, pos2(rect.right() - 14.0, middle), 15.0, quiet);
        }
        // The name comes first, but leaves a long detail a third of the room.
        let room = right - left;
        let reserved = one_line(ui, self.detail, self.detail_font.clone(), room / 3.0).size().x;
        let gap = if self.detail.is_empty() { 0.0 } else { 12.0 };
        let (label, is_shortened) = super::text::one_name(ui, self.label, self.font, room - reserved - gap);
        let detail = one_line(ui, self.detail, self.detail_font, room - label.size().x - gap + 0.5);
        let is_cut = is_shortened || detail.elided;
        painter.galley(pos2(left, middle - label.size().y / 2.0), label, colours.text);
        painter.galley(pos2(right - detail.size().x, middle - detail.size().y / 2.0), detail, colours.muted);
        if is_cut {
            response.on_hover_ui(|ui| _ = ui.label(format!("{}  {}", self.label, self.detail).trim_end()))
        } else {
            response
        }
    }
}

/// A list of any length, of which only the rows in sight are built. Gives the room that it takes.
pub fn rows(ui: &mut Ui, count: usize, show: impl FnMut(&mut Ui, usize)) -> Rect {
    rows_of(ui, ROW_HEIGHT, count, show)
}

pub fn rows_of(ui: &mut Ui, height: f32, count: usize, mut show: impl FnMut(&mut Ui, usize)) -> Rect {
    let (id, whole) = ui.allocate_space(vec2(ui.available_width(), count as f32 * height));
    let place_at = |y: f32| (((y - whole.top()) / height).max(0.0) as usize).min(count);
    for place in place_at(ui.clip_rect().top())..place_at(ui.clip_rect().bottom() + height) {
        let rect = Rect::from_min_size(whole.min + vec2(0.0, place as f32 * height), vec2(whole.width(), height));
        show(&mut ui.new_child(UiBuilder::new().scope_id(id.with(place)).max_rect(rect)), place);
    }
    whole
}

/// Moves the highlight of a list with the up and down keys. Says whether it moved.
pub fn step_through(ui: &Ui, place: &mut usize, count: usize) -> bool {
    let [up, down] =
        [Key::ArrowUp, Key::ArrowDown].map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
    let count = count.max(1);
    *place = ((*place).min(count - 1) + count + usize::from(down) - usize::from(up)) % count;
    up || down
}

/// Scrolls to a row of the list that [`rows`] has just laid out.
pub fn reveal_row(ui: &Ui, list: Rect, place: usize) {
    let top = list.top() + place as f32 * ROW_HEIGHT;
    ui.scroll_to_rect(Rect::from_x_y_ranges(list.x_range(), top..=top + ROW_HEIGHT), None);
}
