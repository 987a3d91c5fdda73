//! Labels, headings and badges.

use std::fmt::Display;
use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, FontId, Frame, Galley, Label, Margin, Response, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use super::{Button, Icon, colours, mono, sans, strong, trailing};

/// No line on screen holds more, and shaping the rest would cost time on every frame.
const MOST_SHOWN_CHARACTERS: usize = 300;

/// Text on one line, which ends in an ellipsis if it is wider than `width`.
pub fn one_line(ui: &Ui, text: &str, font: FontId, width: f32) -> Arc<Galley> {
    let text = text.chars().take(MOST_SHOWN_CHARACTERS).map(|letter| if letter.is_control() { ' ' } else { letter });
    let mut job = LayoutJob::simple_singleline(text.collect(), font, Color32::PLACEHOLDER);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    ui.painter().layout_job(job)
}

/// Long names tend to start alike, so one that does not fit loses its middle and keeps its end.
pub(super) fn one_name(ui: &Ui, name: &str, font: FontId, width: f32) -> (Arc<Galley>, bool) {
    let whole = one_line(ui, name, font.clone(), width);
    let fitting = whole.rows.first().map_or(0, |row| row.glyphs.len()).saturating_sub(2);
    if !whole.elided || name.contains(' ') {
        return (whole.clone(), whole.elided);
    }
    let letters = name.chars();
    let end = letters.clone().skip(letters.clone().count().saturating_sub(fitting - fitting / 3));
    (one_line(ui, &letters.take(fitting / 3).chain(['…']).chain(end).collect::<String>(), font, width), true)
}

pub fn muted(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).font(sans(12.5)).color(colours(ui).muted))
}

/// The small name above a field.
pub fn caption(ui: &mut Ui, text: &str) {
    ui.add_space(2.0);
    ui.label(RichText::new(text).font(sans(11.5)).color(colours(ui).muted));
    ui.add_space(-3.0);
}

/// A heading within a panel. With `add`, it has a plus button of that name, and says if it was clicked.
pub fn section(ui: &mut Ui, title: &str, add: Option<&str>) -> bool {
    ui.add_space(6.0);
    let clicked = ui.horizontal(|ui| {
        ui.label(RichText::new(title).font(strong(12.0)));
        add.is_some_and(|label| trailing(ui, |ui| ui.add(Button::tool(Icon::PLUS, label).small()).clicked()))
    });
    ui.add_space(-4.0);
    clicked.inner
}

pub fn badge(ui: &mut Ui, text: &str, colour: Color32) -> Response {
    let galley = one_line(ui, text, strong(11.0), 200.0);
    let (rect, response) = ui.allocate_exact_size(vec2(galley.size().x + 14.0, 19.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
    ui.painter().rect_filled(rect, 10, colour.gamma_multiply(0.15));
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, colour);
    response
}

/// SQL or a path, which can be selected and copied.
pub fn code(ui: &mut Ui, text: &str) {
    Frame::new().fill(colours(ui).canvas).stroke((1.0, colours(ui).hairline)).corner_radius(6).inner_margin(8).show(
        ui,
        |ui| {
            ui.take_available_width();
            ui.add(Label::new(RichText::new(text).font(mono(12.0))).selectable(true).wrap());
        },
    );
}

/// Why something was refused, shown where it was tried.
pub fn problem(ui: &mut Ui, reason: impl Display) {
    let danger = colours(ui).danger;
    Frame::new().fill(danger.gamma_multiply(0.1)).corner_radius(6).inner_margin(Margin::symmetric(9, 6)).show(
        ui,
        |ui| {
            ui.take_available_width();
            ui.add(Label::new(RichText::new(sentence(reason)).font(sans(12.5)).color(danger)).wrap());
        },
    );
}

/// Gives a message its capital, unless it may start with one of the person's own names.
pub fn sentence(message: impl Display) -> String {
    const OPENERS: [&str; 14] = [
        "a", "an", "the", "there", "this", "that", "no", "nothing", "cannot", "column", "table", "type", "relation",
        "select",
    ];
    let mut message = message.to_string();
    if OPENERS.contains(&message.split(' ').next().unwrap_or_default()) {
        message[..1].make_ascii_uppercase();
    }
    message
}

/// `1 table`, `1,401 tables`.
pub fn counted(count: usize, noun: &str) -> String {
    let mut digits = count.to_string();
    for place in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(place, ',');
    }
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
}
