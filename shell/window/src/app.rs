//! The window's state, and the order in which a frame is put together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crowfoot_db::{Keychain, Secrets};
use crowfoot_schema::DiagramId;
use crowfoot_workspace::{Author, State, Subscription, Workspace};
use egui::{CentralPanel, Ui, ViewportCommand};

use crate::actions::Clip;
use crate::dialogs::Dialog;
use crate::jobs::Jobs;
use crate::panels::{Drawer, Welcome};
use crate::session::{Memory, Preferences};
use crate::toasts::Toast;
use crate::{Tab, View, actions, bars, canvas, dialogs, overlay, panels, review, toasts};

pub struct App {
    pub context: egui::Context,
    pub workspace: Workspace,
    pub author: Author,
    /// The data folder.
    pub home: PathBuf,
    pub secrets: Secrets,
    pub tabs: Vec<Tab>,
    pub(crate) active: usize,
    pub(crate) preferences: Preferences,
    pub(crate) memory: Memory,
    pub(crate) jobs: Jobs,
    pub(crate) drawer: Option<Drawer>,
    /// Only the last is shown.
    pub(crate) dialogs: Vec<Box<dyn Dialog>>,
    pub(crate) toasts: Vec<Toast>,
    pub(crate) clip: Option<Clip>,
    pub(crate) welcome: Welcome,
    pub(crate) agents: review::AgentDesk,
    /// Counts the changes to any stored diagram, for lists of them.
    pub(crate) catalogue_revision: u64,
    pub(crate) shows_bars: bool,
    /// egui takes the keyboard from a field as soon as Escape arrives, so this is last frame's answer.
    pub(crate) was_typing: bool,
    pub(crate) desktop_theme: Option<egui::Theme>,
    pub(crate) wants_raising: bool,
    pub(crate) wants_to_quit: bool,
    title: String,
    _subscription: Subscription,
}

impl App {
    /// [`crate::kit::install`] must have been called on the context.
    pub fn new(context: &egui::Context, workspace: Workspace, home: &Path) -> Self {
        let (jobs, (preferences, memory)) = (Jobs::new(context.clone()), Memory::recall(home));
        let remote = jobs.remote();
        let subscription = workspace.subscribe(move |id| remote.run(move |app| app.catch_up(id)));
        context.set_theme(preferences.theme);
        Self {
            context: context.clone(),
            workspace,
            author: Author::person(),
            home: home.to_owned(),
            secrets: Secrets::new(home, Keychain::system()),
            tabs: Vec::new(),
            active: 0,
            preferences,
            memory,
            jobs,
            drawer: None,
            dialogs: Vec::new(),
            toasts: Vec::new(),
            clip: None,
            welcome: Welcome::default(),
            agents: review::AgentDesk::default(),
            catalogue_revision: 0,
            shows_bars: true,
            was_typing: false,
            desktop_theme: None,
            wants_raising: false,
            wants_to_quit: false,
            title: String::new(),
            _subscription: subscription,
        }
    }

    pub fn tab(&self) -> Option<&Tab> {
        self.tabs.get(self.active)
    }

    pub fn tab_mut(&mut self) -> Option<&mut Tab> {
        self.tabs.get_mut(self.active)
    }

    /// A job's tab, which may have been left or closed since it began.
    pub fn tab_of(&mut self, id: DiagramId) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id() == id)
    }

    pub fn state(&self) -> Option<Arc<State>> {
        self.tab().map(|tab| tab.state.clone())
    }

    /// What the canvas shows.
    pub fn view(&self) -> Option<&View> {
        self.tab().map(Tab::view)
    }

    pub fn view_mut(&mut self) -> Option<&mut View> {
        self.tab_mut().map(Tab::view_mut)
    }

    /// Brings the window in front of others.
    pub fn raise(&mut self) {
        self.wants_raising = true;
    }

    pub fn show(&mut self, ui: &mut Ui) {
        self.receive();
        let pressed = actions::take_shortcut(self);
        if self.shows_bars {
            bars::top(ui, self);
            bars::status(ui, self);
            review::banners(ui, self);
        }
        overlay::panels(ui, self);
        if self.shows_bars {
            panels::show(ui, self);
        }
        CentralPanel::no_frame()
            .show(ui, |ui| if self.tabs.is_empty() { panels::welcome(ui, self) } else { canvas::show(ui, self) });
        dialogs::show(ui, self);
        toasts::show(ui, self);
        actions::take_dropped_files(ui, self);
        // Last, so that a field which the shortcut interrupted has stored its text.
        if let Some(action) = pressed {
            self.perform(action);
        }
        self.was_typing = ui.text_edit_focused();
        review::follow(self);
        self.retitle();
        self.remember_soon();
    }

    fn retitle(&mut self) {
        let name = |tab: &Tab| format!("{}{} – Crowfoot", tab.state.name(), if tab.state.unsaved { " •" } else { "" });
        let title = self.tab().map_or("Crowfoot".to_owned(), name).replace(char::is_control, " ");
        if title != self.title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}
