//! A read-only canvas that lies over a tab, such as a preview or a past state.

use std::cell::RefCell;
use std::rc::Rc;

use crowfoot_render::Scene;
use egui::Ui;

use crate::kit::{self, Button, Icon};
use crate::{Action, App, View};

/// What an overlay adds to the window. It reaches its scene through [`App::view_mut`].
pub trait Mode {
    /// Buttons in the bar at the top right, between the title and Close.
    fn controls(&mut self, ui: &mut Ui, app: &mut App);

    /// Panels beside or under the canvas.
    fn panels(&mut self, ui: &mut Ui, app: &mut App);
}

/// While a tab has one, edits, Save and undo are blocked, and search covers only what it shows.
pub struct Overlay {
    pub title: String,
    pub view: View,
    /// Actions that stay possible, though they need an editable diagram.
    pub allowed: &'static [Action],
    mode: Rc<RefCell<dyn Mode>>,
}

impl Overlay {
    pub fn new(title: impl Into<String>, scene: Scene, mode: impl Mode + 'static) -> Self {
        Self { title: title.into(), view: View::new(scene), allowed: &[], mode: Rc::new(RefCell::new(mode)) }
    }
}

fn mode(app: &App) -> Option<Rc<RefCell<dyn Mode>>> {
    Some(app.tab()?.overlay.as_ref()?.mode.clone())
}

pub fn panels(ui: &mut Ui, app: &mut App) {
    if let Some(mode) = mode(app) {
        mode.borrow_mut().panels(ui, app);
    }
}

pub fn bar(ui: &mut Ui, app: &mut App) -> Option<()> {
    let (mode, title) = (mode(app)?, app.tab()?.overlay.as_ref()?.title.clone());
    let closes = ui.horizontal(|ui| {
        ui.add_space(8.0);
        ui.label(kit::one_line(ui, &title, kit::strong(13.0), 300.0));
        ui.add_space(4.0);
        mode.borrow_mut().controls(ui, app);
        ui.add(Button::new("Close").icon(Icon::CLOSE).quiet().tooltip("Back to the diagram", "Esc")).clicked()
    });
    app.tab_mut()?.overlay.take_if(|_| closes.inner).map(drop)
}
