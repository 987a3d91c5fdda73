//! Opening a migration file as a preview.

use std::path::PathBuf;
use std::sync::Arc;

use crowfoot_schema::DiagramId;
use crowfoot_workspace::impact::script_of;
use egui::Ui;

use super::Subject;
use crate::App;
use crate::dialogs::{Browse, Dialog, PathField, confirmed};
use crate::kit::{self, Button};

impl App {
    fn preview_file(&mut self, id: DiagramId, path: PathBuf) {
        self.read_database_again(id);
        self.attempt(
            "Reading the migration",
            move |_| Ok(script_of(&path)?),
            move |app, script| {
                app.preview(id, Subject::Script(Arc::new(script)));
            },
        );
    }

    /// SQL that is dropped on a diagram may be a migration of it or a schema of its own.
    pub(crate) fn open_dropped(&mut self, path: PathBuf) {
        let is_sql = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"));
        match self.state().filter(|_| is_sql) {
            Some(state) => self.show_dialog(Dropped { path, diagram: state.id, name: state.name().to_owned() }),
            None => self.open_path(path, crowfoot_source::Options::default()),
        }
    }
}

#[derive(Default)]
pub struct OpenMigration(PathField);

impl Dialog for OpenMigration {
    fn title(&self) -> String {
        "Preview a migration file".to_owned()
    }

    fn width(&self) -> f32 {
        540.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(
            ui,
            "Shows what its SQL would do and cost. None of it is run. You can also drop the file on the window.",
        );
        let is_chosen = self.0.show(ui, app, "Migration file", &[("Choose…", Browse::File)]);
        let is_confirmed = confirmed(ui, Button::new("Preview").primary(), !self.0.is_blank()) || is_chosen;
        if let Some(state) = app.state().filter(|_| is_confirmed) {
            ui.close();
            app.preview_file(state.id, self.0.path());
        }
    }
}

struct Dropped {
    path: PathBuf,
    diagram: DiagramId,
    name: String,
}

impl Dialog for Dropped {
    fn title(&self) -> String {
        format!("Open {}", self.path.file_name().unwrap_or_default().display())
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        ui.label(format!(
            "Is this a migration of {}, or a schema of its own? None of it is run either way.",
            self.name
        ));
        let [previews, opens] = kit::footer(ui, |ui| {
            [Button::new("Preview the migration").primary(), Button::new("Open as a diagram")]
                .map(|button| ui.add(button).clicked())
        });
        if opens {
            ui.close();
            app.open_path(self.path.clone(), crowfoot_source::Options::default());
        } else if previews || kit::submitted(ui) {
            ui.close();
            app.preview_file(self.diagram, self.path.clone());
        }
    }
}
