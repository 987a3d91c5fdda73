//! A path that can be typed, or chosen in the system's own dialog.

use std::path::{Path, PathBuf};

use egui::Ui;
use rfd::AsyncFileDialog;

use crate::kit::{self, Button, Field};
use crate::{App, Task};

#[derive(Clone, Copy)]
pub enum Browse {
    File,
    Folder,
    NewFile,
}

#[derive(Default)]
pub struct PathField {
    pub text: String,
    browsing: Option<Task<Option<PathBuf>>>,
    /// The system's dialog has already asked before replacing this one.
    agreed: Option<PathBuf>,
    /// The dialog was cancelled, or this desktop has none, and the two cannot be told apart.
    came_back_empty: bool,
    /// Added to a name that has no extension.
    pub suffix: &'static str,
}

impl PathField {
    /// A file of this name in the folder that was last used.
    pub fn suggesting(app: &App, name: &str) -> Self {
        let folder = app.preferences.folder.clone().filter(|folder| folder.is_dir());
        let working = || std::env::current_dir().ok().filter(|folder| folder.parent().is_some());
        Self::of(&folder.or_else(working).or_else(std::env::home_dir).unwrap_or_default().join(name))
    }

    pub fn of(path: &Path) -> Self {
        Self { text: path.display().to_string(), ..Self::default() }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn path(&self) -> PathBuf {
        let typed = Path::new(self.text.trim());
        let expanded = typed.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let mut path = expanded.or_else(|| std::path::absolute(typed).ok()).unwrap_or_default();
        if path.extension().is_none() && !path.is_dir() {
            path.as_mut_os_string().push(self.suffix);
        }
        path
    }

    /// Whether writing there would replace a file that the person has not been asked about.
    fn would_replace(&self) -> bool {
        self.path().exists() && self.agreed != Some(self.path())
    }

    fn browse(&mut self, app: &mut App, kind: Browse) {
        let (path, mut dialog) = (self.path(), AsyncFileDialog::new());
        if let Some((folder, name)) = path.parent().zip(path.file_name()) {
            dialog = dialog.set_directory(folder).set_file_name(name.to_string_lossy());
        }
        // macOS wants the dialog made on the main thread. Only the waiting is done elsewhere.
        let chosen: std::pin::Pin<Box<dyn Future<Output = Option<rfd::FileHandle>> + Send>> = match kind {
            Browse::File => Box::pin(dialog.pick_file()),
            Browse::Folder => Box::pin(dialog.pick_folder()),
            Browse::NewFile => Box::pin(dialog.save_file()),
        };
        self.browsing = Some(app.task("", |_| pollster::block_on(chosen).map(PathBuf::from)));
    }

    /// Says whether the system's dialog has just given a path.
    fn has_been_chosen(&mut self) -> bool {
        let Some(chosen) = Task::take(&mut self.browsing) else { return false };
        self.came_back_empty = chosen.is_none();
        chosen.map(|path| (self.text, self.agreed) = (path.display().to_string(), Some(path))).is_some()
    }

    /// Says whether the system's dialog has just given a path that needs no further question.
    pub fn show(&mut self, ui: &mut Ui, app: &mut App, label: &str, buttons: &[(&str, Browse)]) -> bool {
        kit::caption(ui, label);
        ui.horizontal(|ui| {
            kit::trailing(ui, |ui| {
                for &(label, kind) in buttons.iter().rev() {
                    if ui.add_enabled(self.browsing.is_none(), Button::new(label)).clicked() {
                        self.browse(app, kind);
                    }
                }
                ui.add(Field::new(&mut self.text, label).mono().autofocus());
            });
        });
        if self.came_back_empty {
            kit::muted(ui, "Nothing was chosen. You can also type the path.");
        }
        self.has_been_chosen() && !self.would_replace()
    }

    /// The button that writes to this path. Replacing a file takes a click, not Enter.
    pub fn confirmed_for_writing(&self, ui: &mut Ui, app: &mut App, verb: &str, may_replace: bool) -> bool {
        let is_confirmed = if self.would_replace() && !may_replace {
            kit::problem(ui, "there is a file of that name already");
            kit::submitted(ui);
            super::confirmed(ui, Button::new("Replace").danger(), !self.path().is_dir())
        } else {
            super::confirmed(ui, Button::new(verb).primary(), !self.is_blank())
        };
        if is_confirmed {
            app.preferences.folder = self.path().parent().map(Path::to_owned);
        }
        is_confirmed
    }
}
