//! What the window remembers between runs: its tabs, their cameras and the person's preferences.

use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use crowfoot_layout::{Picture, Rows};
use crowfoot_render::Scene;
use crowfoot_schema::{ContextId, DiagramId, Progress};
use serde::{Deserialize, Serialize};

use crate::{Aim, App, Tab, kit};

const FILE_NAME: &str = "window.json";
/// It is written when nothing has changed for so long, so that a crash loses no tab either.
const REST_SECONDS: f64 = 0.4;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThemeChoice {
    #[default]
    System,
    Light,
    Dark,
}

impl From<ThemeChoice> for egui::ThemePreference {
    fn from(choice: ThemeChoice) -> Self {
        match choice {
            ThemeChoice::System => Self::System,
            ThemeChoice::Light => Self::Light,
            ThemeChoice::Dark => Self::Dark,
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub theme: ThemeChoice,
    pub shows_sidebar: bool,
    pub shows_minimap: bool,
    pub snaps: bool,
    /// Otherwise it scrolls, which suits a touchpad that the system reports as a wheel.
    pub wheel_zooms: bool,
    pub window_size: [f32; 2],
    /// Where a file was last saved or exported.
    pub folder: Option<PathBuf>,
    /// Where a migration was last saved.
    pub migrations: Option<PathBuf>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            theme: ThemeChoice::System,
            shows_sidebar: true,
            shows_minimap: true,
            snaps: true,
            wheel_zooms: true,
            window_size: [1520.0, 940.0],
            folder: None,
            migrations: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct RememberedTab {
    diagram: DiagramId,
    context: Option<ContextId>,
    /// Its centre and zoom.
    camera: Option<([f64; 2], f32)>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Session {
    preferences: Preferences,
    tabs: Vec<RememberedTab>,
    active: usize,
}

pub struct Memory {
    /// `None` on the first run.
    written: Option<Session>,
    /// What is waiting to be written, and since when.
    pending: Option<(Session, f64)>,
    is_restoring: bool,
}

impl Memory {
    /// A file that cannot be read only costs the tabs and the preferences, so it is no error.
    pub fn recall(home: &Path) -> (Preferences, Self) {
        let written = std::fs::read(home.join(FILE_NAME))
            .ok()
            .map(|bytes| serde_json::from_slice::<Session>(&bytes).unwrap_or_default());
        let preferences = written.as_ref().map(|session| session.preferences.clone()).unwrap_or_default();
        (preferences, Self { written, pending: None, is_restoring: false })
    }
}

impl App {
    pub fn is_first_run(&self) -> bool {
        self.memory.written.is_none()
    }

    /// Opens the last run's tabs, the active one first. Those whose diagrams are gone are left out.
    pub fn restore_tabs(&mut self) {
        let Session { tabs, active, .. } = self.memory.written.clone().unwrap_or_default();
        let (workspace, remote, theme) = (self.workspace.clone(), self.remote(), kit::theme(&self.context));
        let mut order: Vec<_> = tabs.into_iter().enumerate().collect();
        order.sort_by_key(|&(place, _)| place != active);
        let restore = move |progress: &Progress| {
            for (place, remembered) in order.into_iter().take_while(|_| progress.check().is_ok()) {
                let Ok(state) = workspace.state(remembered.diagram) else { continue };
                let context = remembered.context.filter(|id| state.diagram.contexts.contains_key(id));
                let scene = Scene::new(Picture::new(&state.diagram, context, Rows::All), theme);
                remote.run(move |app| {
                    let mut tab = Tab::new(state, scene);
                    if let Some((centre, zoom)) =
                        remembered.camera.filter(|&(_, zoom)| zoom > 0.0 && context == remembered.context)
                    {
                        tab.sheet.jump(Aim::Exactly { centre, zoom });
                    }
                    app.add_tab(place, tab);
                });
            }
        };
        self.memory.is_restoring = true;
        self.spawn("Opening", restore, |app, ()| app.memory.is_restoring = false);
    }

    fn session(&self) -> Session {
        let remembered =
            |tab: &Tab| RememberedTab { diagram: tab.id(), context: tab.context(), camera: tab.sheet.resting_place() };
        let preferences =
            Preferences { window_size: self.context.content_rect().size().into(), ..self.preferences.clone() };
        Session { preferences, tabs: self.tabs.iter().map(remembered).collect(), active: self.active }
    }

    pub(crate) fn remember_soon(&mut self) {
        let (session, now) = (self.session(), self.context.time());
        if self.memory.is_restoring || self.memory.written.as_ref() == Some(&session) {
            return;
        }
        self.memory.pending.take_if(|(pending, _)| *pending != session);
        let left = self.memory.pending.get_or_insert((session, now)).1 + REST_SECONDS - now;
        if left > 0.0 {
            self.context.request_repaint_after_secs(left as f32);
        } else {
            self.remember();
        }
    }

    fn remember(&mut self) {
        let session = self.session();
        let written = AtomicWriteFile::open(self.home.join(FILE_NAME)).and_then(|mut file| {
            file.write_all(&serde_json::to_vec_pretty(&session)?)?;
            file.commit()
        });
        // A failure is not tried again until something else changes.
        (self.memory.written, self.memory.pending) = (Some(session), None);
        self.accept(written.map_err(|cause| format!("cannot remember the open tabs: {cause}")));
    }

    /// Call it when the window closes.
    pub(crate) fn leave(&mut self) {
        crate::canvas::finish_editing(self);
        self.jobs.running.iter().for_each(|job| job.progress.cancel());
        // The last move may be on screen and still be having its lines routed.
        self.tabs.iter().for_each(|tab| self.workspace.wait_for_writer(tab.id()));
        if !self.memory.is_restoring && self.context.cumulative_frame_nr() > 0 {
            self.remember();
        }
    }
}
