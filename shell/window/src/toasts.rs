//! Short messages that come and go by themselves.

use std::fmt::Display;

use egui::{Align2, Area, Id, Label, Order, Role, Ui, vec2};

use crate::App;
use crate::kit::{self, Button, Icon};

const MOST_AT_ONCE: usize = 3;
const MOST_CHARACTERS: usize = 900;

pub struct Toast {
    pub text: String,
    is_problem: bool,
    /// In egui's seconds, from when it was first shown.
    until: Option<f64>,
}

impl Toast {
    /// Long enough to read it.
    fn seconds(&self) -> f64 {
        (if self.is_problem { 6.0 } else { 2.0 }) + self.text.len() as f64 / 30.0
    }
}

impl App {
    pub fn notify(&mut self, text: impl Display) {
        self.toast(text, false);
    }

    pub fn complain(&mut self, reason: impl Display) {
        self.toast(reason, true);
    }

    /// Gives the value, or tells the person why there is none.
    pub fn accept<T>(&mut self, outcome: Result<T, impl Display>) -> Option<T> {
        let was_cancelled = |reason: &String| *reason == crowfoot_schema::Cancelled.to_string();
        outcome
            .map_err(|reason| {
                Some(reason.to_string()).filter(|reason| !was_cancelled(reason)).map(|reason| self.complain(reason))
            })
            .ok()
    }

    pub fn copy_text(&mut self, text: String, confirmation: &str) {
        self.context.copy_text(text);
        self.notify(confirmation);
    }

    fn toast(&mut self, text: impl Display, is_problem: bool) {
        let text: String = kit::sentence(text).chars().take(MOST_CHARACTERS).collect();
        self.toasts.retain(|toast| toast.is_problem && toast.text != text);
        self.toasts.drain(..(self.toasts.len() + 1).saturating_sub(MOST_AT_ONCE));
        self.toasts.push(Toast { text, is_problem, until: None });
        self.context.request_repaint();
    }
}

pub fn show(ui: &Ui, app: &mut App) {
    let (now, colours) = (ui.time(), kit::colours(ui));
    let room = app.view().map(|view| view.rect).filter(egui::Rect::is_positive).unwrap_or(ui.content_rect());
    let mut at = room.center_bottom() - vec2(0.0, 64.0);
    app.toasts.retain_mut(|toast| {
        let area =
            Area::new(Id::unique(&toast.text)).order(Order::Tooltip).role(Role::Alert).accessible_name("Message");
        let shown = area.pivot(Align2::CENTER_BOTTOM).fixed_pos(at).interactable(toast.is_problem).show(ui, |ui| {
            let row = |ui: &mut Ui| {
                ui.set_max_width(520.0);
                let (icon, colour) =
                    if toast.is_problem { (Icon::ALERT, colours.danger) } else { (Icon::CHECK, colours.accent) };
                let place = ui.allocate_space(vec2(24.0, 24.0)).1;
                icon.paint(ui.painter(), place.center() + vec2(2.0, 0.0), 15.0, colour);
                ui.add(Label::new(&toast.text).wrap());
                ui.add_space(4.0);
                toast.is_problem && ui.add(Button::tool(Icon::CLOSE, "Dismiss").small()).clicked()
            };
            kit::floating(ui).show(ui, |ui| ui.horizontal(row).inner).inner
        });
        at.y -= shown.response.rect.height() + 6.0;
        if shown.response.contains_pointer() && toast.is_problem {
            toast.until = None;
        }
        let left = *toast.until.get_or_insert(now + toast.seconds()) - now;
        ui.request_repaint_after_secs(if shown.inner { 0.0 } else { left.max(0.0) as f32 });
        left > 0.0 && !shown.inner
    });
}
