//! What stands beside the canvas, or in its place.

mod inspector;
mod sidebar;
mod welcome;

use egui::Ui;
pub use inspector::Inspector;
pub use sidebar::Sidebar;
pub use welcome::{Welcome, blank_sheet, welcome};

use crate::{App, review};

/// In a narrower window, the list on the left makes way for a drawer.
const ROOM_FOR_BOTH: f32 = 1020.0;

/// The panel on the right. With none open, the inspector comes whenever something is selected.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Drawer {
    Inspector,
    History,
    Lint,
    Impact,
}

impl App {
    pub(crate) fn toggle_drawer(&mut self, drawer: Drawer) {
        self.drawer = Some(drawer).filter(|_| self.drawer != Some(drawer));
    }
}

/// An overlay brings its own panels.
pub fn show(ui: &mut Ui, app: &mut App) {
    if app.tab().is_none_or(|tab| tab.is_read_only()) {
        return;
    }
    let has_drawer = app.drawer.is_some() || app.tab().is_some_and(|tab| tab.inspector.is_shown);
    let has_sidebar = app.preferences.shows_sidebar && (!has_drawer || ui.available_width() > ROOM_FOR_BOTH);
    let closes = match app.drawer {
        None | Some(Drawer::Inspector) => inspector::show(ui, app).is_some(),
        Some(Drawer::History) => review::history(ui, app),
        Some(Drawer::Lint) => review::lint(ui, app),
        Some(Drawer::Impact) => review::impact(ui, app),
    };
    if closes {
        app.drawer = None;
    }
    // After the timeline, which must keep its width when the past hides the sidebar.
    if has_sidebar {
        sidebar::show(ui, app);
    }
}
