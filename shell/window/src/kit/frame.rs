//! What holds the widgets: bars, drawers and things that float over the canvas.

use egui::{Align, Align2, Area, Context, Frame, Id, Label, Layout, Margin, Order, Panel, Pos2, RichText, Ui};

use super::{Button, Icon, colours, strong};

/// The frame of the bars at the top and the bottom.
pub fn bar(context: &Context) -> Frame {
    Frame::new().fill(colours(context).panel).inner_margin(Margin::symmetric(10, 0))
}

/// The frame of whatever floats over the canvas.
pub fn floating(context: &Context) -> Frame {
    Frame::menu(&context.global_style()).inner_margin(5)
}

/// Shows `content` over the canvas, with its `pivot` at a place.
pub fn bubble<R>(
    context: &Context,
    name: &str,
    pivot: Align2,
    at: Pos2,
    content: impl FnOnce(&mut Ui) -> R,
) -> egui::InnerResponse<R> {
    let area = Area::new(Id::unique(name))
        .accessible_name(name)
        .order(Order::Middle)
        .pivot(pivot)
        .fixed_pos(at)
        .fade_in(false);
    area.show(context, |ui| floating(context).show(ui, content).inner)
}

/// Lays `content` out from the right-hand end of a row.
pub fn trailing<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), content).inner
}

/// A dialog's buttons, the main one first. They stand from right to left.
pub fn footer<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(10.0);
    ui.horizontal(|ui| trailing(ui, content)).inner
}

/// A title with a button that closes it. Says whether that was clicked.
pub fn heading_row(ui: &mut Ui, title: &str, size: f32) -> bool {
    let row = |ui: &mut Ui| {
        let closes =
            ui.add(Button::tool(Icon::CLOSE, &format!("Close {title}")).tooltip("Close", "").small()).clicked();
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(title).font(strong(size))).truncate())
        });
        closes
    };
    ui.horizontal(|ui| trailing(ui, row)).inner
}

/// The panel on the right. `content` scrolls itself. Says whether the person closed it.
pub fn drawer(ui: &mut Ui, title: &str, content: impl FnOnce(&mut Ui)) -> bool {
    let frame = Frame::new().fill(colours(ui).panel).inner_margin(Margin { left: 14, right: 14, top: 8, bottom: 0 });
    let panel = Panel::right("drawer").frame(frame).default_size(324.0).size_range(280.0..=640.0);
    let shown = panel.show(ui, |ui| {
        ui.take_available_space();
        let closes = heading_row(ui, title, 13.5);
        content(ui);
        closes
    });
    shown.inner
}

/// A short line between the parts of a row, or a long one between those of a menu.
pub fn divider(ui: &mut Ui) {
    let is_upright = ui.layout().is_horizontal();
    let room =
        ui.allocate_space(if is_upright { egui::vec2(9.0, 18.0) } else { egui::vec2(ui.available_width(), 9.0) }).1;
    let ends =
        if is_upright { [room.center_top(), room.center_bottom()] } else { [room.left_center(), room.right_center()] };
    ui.painter().line_segment(ends, (1.0, colours(ui).hairline));
}
