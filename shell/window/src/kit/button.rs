//! Buttons, and the choices that are made of them.

use egui::{Color32, Popup, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, Widget, WidgetInfo, pos2, vec2};

use super::{Icon, Row, colours, muted, one_line, sans, strong};

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Outlined,
    Primary,
    Danger,
    Quiet,
}

#[must_use]
pub struct Button<'a> {
    label: &'a str,
    icon: Option<Icon>,
    shows_label: bool,
    look: Look,
    height: f32,
    width: Option<f32>,
    selected: Option<bool>,
    colour: Option<Color32>,
    tooltip: Option<(String, String)>,
}

impl<'a> Button<'a> {
    pub fn new(label: &'a str) -> Self {
        Self {
            label,
            icon: None,
            shows_label: true,
            look: Look::Outlined,
            height: 28.0,
            width: None,
            selected: None,
            colour: None,
            tooltip: None,
        }
    }

    /// An icon alone. The label is its tooltip, and what a screen reader says.
    pub fn tool(icon: Icon, label: &'a str) -> Self {
        Self { shows_label: false, ..Self::new(label) }.icon(icon).quiet().tooltip(label, "")
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub fn primary(self) -> Self {
        Self { look: Look::Primary, ..self }
    }

    pub fn danger(self) -> Self {
        Self { look: Look::Danger, ..self }
    }

    /// With no frame until the pointer is over it.
    pub fn quiet(self) -> Self {
        Self { look: Look::Quiet, ..self }
    }

    pub fn small(self) -> Self {
        Self { height: 22.0, ..self }
    }

    /// For a label that changes, and would otherwise push its neighbours about.
    pub fn width(self, width: f32) -> Self {
        Self { width: Some(width), ..self }
    }

    pub fn selected(self, selected: bool) -> Self {
        Self { selected: Some(selected), ..self }
    }

    pub fn colour(self, colour: Color32) -> Self {
        Self { colour: Some(colour), ..self }
    }

    pub fn tooltip(self, text: &str, shortcut: &str) -> Self {
        Self { tooltip: Some((text.to_owned(), shortcut.to_owned())), ..self }
    }

    /// The fill, the border and the text.
    fn paints(&self, ui: &Ui, response: &Response) -> (Color32, Color32, Color32) {
        let colours = colours(ui);
        let depth = if response.is_pointer_button_down_on() { 0.2 } else { 0.1 * f32::from(response.hovered()) };
        let solid = |fill: Color32| (fill.lerp_to_gamma(colours.text, depth), Color32::TRANSPARENT, colours.on_accent);
        let resting_text = if self.shows_label && self.height > 24.0 { colours.text } else { colours.muted };
        match self.look {
            Look::Primary => solid(colours.accent),
            Look::Danger => solid(colours.danger),
            _ if self.selected == Some(true) => (colours.wash, Color32::TRANSPARENT, colours.accent),
            Look::Outlined => (if depth > 0.0 { colours.hover } else { colours.card }, colours.border, resting_text),
            Look::Quiet if depth > 0.0 => (colours.hover, Color32::TRANSPARENT, colours.text),
            Look::Quiet => (Color32::TRANSPARENT, Color32::TRANSPARENT, resting_text),
        }
    }
}

impl Widget for Button<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let (text_size, icon_size, padding) = if self.height > 24.0 { (13.0, 16.0, 10.0) } else { (12.0, 14.0, 7.0) };
        let font = if matches!(self.look, Look::Primary | Look::Danger) { strong(text_size) } else { sans(text_size) };
        let galley = self.shows_label.then(|| one_line(ui, self.label, font, 320.0));
        let icon_room = self.icon.map_or(0.0, |_| icon_size + 5.0);
        let width = galley.as_ref().map_or(self.height, |galley| galley.size().x + icon_room + 2.0 * padding);
        let (rect, response) = ui.allocate_exact_size(vec2(self.width.unwrap_or(width), self.height), Sense::click());
        let padding = padding + (rect.width() - width) / 2.0;
        response.widget_info(|| WidgetInfo {
            selected: self.selected,
            ..WidgetInfo::labeled(Role::Button, ui.is_enabled(), self.label)
        });

        let (fill, border, text) = self.paints(ui, &response);
        let (painter, text) = (ui.painter(), self.colour.unwrap_or(text));
        painter.rect(rect, 6, fill, Stroke::new(1.0, border), StrokeKind::Inside);
        focus_ring(ui, &response);
        if let Some(icon) = self.icon {
            let x = if self.shows_label { rect.left() + padding - 1.0 + icon_size / 2.0 } else { rect.center().x };
            icon.paint(painter, pos2(x, rect.center().y), icon_size, text);
        }
        if let Some(galley) = galley {
            painter.galley(
                pos2(rect.left() + padding + icon_room, rect.center().y - galley.size().y / 2.0),
                galley,
                text,
            );
        }
        let Some((tip, shortcut)) = self.tooltip else { return response };
        let explain = |ui: &mut Ui| {
            ui.spacing_mut().interact_size.y = 0.0;
            ui.horizontal_wrapped(|ui| (ui.label(&tip), (!shortcut.is_empty()).then(|| muted(ui, &shortcut))));
        };
        response.on_hover_ui(explain).on_disabled_hover_ui(explain)
    }
}

pub(super) fn focus_ring(ui: &Ui, response: &Response) {
    if response.has_focus() {
        ui.painter().rect_stroke(response.rect, 6, Stroke::new(1.5, colours(ui).accent), StrokeKind::Inside);
    }
}

/// An on-or-off setting that takes the whole width. Says whether it was flipped.
pub fn switch(ui: &mut Ui, label: &str, is_on: &mut bool) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 24.0), Sense::click());
    *is_on ^= response.clicked();
    response.widget_info(|| WidgetInfo::selected(Role::Switch, ui.is_enabled(), *is_on, label));
    let (colours, galley) = (colours(ui), one_line(ui, label, sans(13.0), rect.width() - 36.0));
    ui.painter().galley(rect.left_center() - vec2(0.0, galley.size().y / 2.0), galley, colours.text);
    let track = Rect::from_center_size(rect.right_center() - vec2(15.0, 0.0), vec2(30.0, 17.0));
    ui.painter().rect_filled(track, 9, if *is_on { colours.accent } else { colours.border });
    let knob = track.center() + vec2(if *is_on { 6.5 } else { -6.5 }, 0.0);
    ui.painter().circle_filled(knob, 6.5, Color32::WHITE);
    focus_ring(ui, &response);
    response.clicked()
}

/// A few choices side by side. Gives the one that was clicked.
pub fn segmented<T: PartialEq + Copy>(ui: &mut Ui, current: T, choices: &[(T, &str)]) -> Option<T> {
    let mut chosen = None;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for &(choice, label) in choices {
            if ui.add(Button::new(label).selected(choice == current)).clicked() {
                chosen = Some(choice);
            }
        }
    });
    chosen
}

/// A field that opens a list of choices. Gives the one that was clicked.
pub fn dropdown<T>(ui: &mut Ui, label: &str, current: &str, choices: impl FnOnce() -> Vec<(T, String)>) -> Option<T> {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::click());
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(current.to_owned()),
        ..WidgetInfo::labeled(Role::ComboBox, ui.is_enabled(), label)
    });
    let (colours, galley) = (colours(ui), one_line(ui, current, sans(13.0), rect.width() - 34.0));
    let border = if response.hovered() { colours.faint } else { colours.border };
    ui.painter().rect(rect, 6, colours.card, Stroke::new(1.0, border), StrokeKind::Inside);
    ui.painter().galley(rect.left_center() + vec2(9.0, -galley.size().y / 2.0), galley, colours.text);
    Icon::CHEVRON_DOWN.paint(ui.painter(), rect.right_center() - vec2(14.0, 0.0), 16.0, colours.muted);
    focus_ring(ui, &response);
    let list = Popup::menu(&response).gap(4.0).show(|ui| {
        ui.set_width((rect.width() - 14.0).max(150.0));
        let (mut choices, mut chosen) = (choices(), None);
        egui::ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
            super::rows(ui, choices.len(), |ui, place| {
                let text = &choices[place].1;
                if ui.add(Row::new(text).selected(text == current)).clicked() {
                    chosen = Some(place);
                }
            });
        });
        chosen.map(|place| choices.swap_remove(place).0)
    });
    list?.inner
}
