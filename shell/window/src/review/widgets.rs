//! The pieces that findings, changes and notices are shown with.

use std::fmt::Display;

use egui::{Color32, FontId, Frame, Label, Margin, Response, RichText, ScrollArea, Ui, vec2};

use crate::kit::{self, Button, Icon};

/// Wrapped text has no known height, so a long list of it is shown a page at a time.
const FIRST_PAGE: usize = 25;
const NEXT_PAGE: usize = 200;

pub fn paged<T>(ui: &mut Ui, name: &str, items: &[T], mut show: impl FnMut(&mut Ui, usize, &T)) {
    let id = ui.make_persistent_id(("paged", name));
    let shown = ui.data(|data| data.get_temp(id)).unwrap_or(FIRST_PAGE).min(items.len());
    for (place, item) in items[..shown].iter().enumerate() {
        ui.push_id((name, place), |ui| show(ui, place, item));
    }
    let label = format!("Show more ({} left)", items.len() - shown);
    if shown < items.len() && ui.add(Button::new(&label).icon(Icon::CHEVRON_DOWN).small().quiet()).clicked() {
        ui.data_mut(|data| data.insert_temp(id, shown + NEXT_PAGE));
    }
}

/// The rest of a drawer.
pub fn scrolled(ui: &mut Ui, name: &str, content: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().id_salt(name).auto_shrink(false).show(ui, |ui| {
        content(ui);
        ui.add_space(16.0);
    });
}

/// A part of a dialog that scrolls once it is this tall.
pub fn bounded(ui: &mut Ui, height: f32, content: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, content);
}

fn framed<R>(ui: &mut Ui, frame: Frame, content: impl FnOnce(&mut Ui) -> R) -> R {
    let shown = frame.corner_radius(8).inner_margin(Margin::symmetric(10, 8)).show(ui, |ui| {
        ui.take_available_width();
        ui.spacing_mut().interact_size.y = 0.0;
        content(ui)
    });
    shown.inner
}

pub fn card<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let colours = kit::colours(ui);
    framed(ui, Frame::new().fill(colours.card).stroke((1.0, colours.hairline)), content)
}

/// A card in the colour of what it has to say.
pub fn notice<R>(ui: &mut Ui, icon: Icon, colour: Color32, content: impl FnOnce(&mut Ui) -> R) -> R {
    framed(ui, Frame::new().fill(colour.gamma_multiply(0.1)), |ui| beside(ui, icon, colour, content))
}

/// An icon, with everything else in a column to its right.
pub fn beside<R>(ui: &mut Ui, icon: Icon, colour: Color32, content: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal_top(|ui| {
        let place = ui.allocate_space(vec2(15.0, 17.0)).1;
        icon.paint(ui.painter(), place.center(), 15.0, colour);
        ui.vertical(content).inner
    });
    row.inner
}

fn wrapped(text: impl Display, font: FontId) -> Label {
    Label::new(RichText::new(kit::sentence(text)).font(font)).wrap()
}

pub fn paragraph(ui: &mut Ui, text: impl Display) -> Response {
    ui.add(wrapped(text, kit::sans(12.5)))
}

pub fn lead(ui: &mut Ui, text: impl Display) -> Response {
    ui.add(wrapped(text, kit::strong(12.5)))
}

/// Words about a place on the canvas. Says whether they were clicked.
pub fn place_link(ui: &mut Ui, text: &str) -> bool {
    let link = ui.add(wrapped(text, kit::sans(12.5)).sense(egui::Sense::click()));
    link.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
}

pub fn small_button(ui: &mut Ui, label: &str) -> bool {
    ui.add(Button::new(label).small()).clicked()
}

/// What stands in a panel that has nothing to list.
pub fn empty(ui: &mut Ui, icon: Icon, title: &str, explanation: &str) {
    ui.add_space(28.0);
    ui.vertical_centered(|ui| {
        let place = ui.allocate_space(vec2(32.0, 32.0)).1;
        icon.paint(ui.painter(), place.center(), 28.0, kit::colours(ui).faint);
        ui.label(RichText::new(title).font(kit::strong(13.0)));
        kit::muted(ui, explanation);
    });
    ui.add_space(12.0);
}

/// Lines as a diff gives them, each marked `+`, `-` or `~`.
pub fn changes(ui: &mut Ui, name: &str, lines: &[String]) {
    let theme = kit::theme(ui);
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().item_spacing.y = 4.0;
        paged(ui, name, lines, |ui, _, line| {
            let (icon, colour, words) = match line.split_once(' ') {
                Some(("+", words)) => (Icon::PLUS, theme.added, words),
                Some(("-", words)) => (Icon::MINUS, theme.dropped, words),
                Some(("~", words)) => (Icon::TILDE, theme.changed, words),
                _ => (Icon::TILDE, theme.muted, line.as_str()),
            };
            beside(ui, icon, kit::colour(colour), |ui| {
                ui.add(Label::new(RichText::new(words).font(kit::sans(12.5))).wrap())
            });
        });
    });
}

/// `14:03` today, `2 Jan 14:03` this year, and `2 Jan 2026` before it.
pub fn moment(time: jiff::Timestamp) -> String {
    let now = jiff::ZonedDateTime::now();
    let then = time.to_zoned_datetime(now.time_zone().clone());
    let format = match (then.date() == now.date(), then.year() == now.year()) {
        (true, _) => "%H:%M",
        (_, true) => "%-d %b %H:%M",
        _ => "%-d %b %Y",
    };
    then.strftime(format).to_string()
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// A dialog's main button, for a choice that Enter must not make. The other button closes the dialog.
pub fn chosen(ui: &mut Ui, button: Button, refusal: &str, is_possible: bool) -> bool {
    kit::footer(ui, |ui| {
        let is_clicked = ui.add_enabled(is_possible, button).clicked();
        if ui.add(Button::new(refusal)).clicked() {
            ui.close();
        }
        is_clicked
    })
}
