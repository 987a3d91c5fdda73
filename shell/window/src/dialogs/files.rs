//! The dialogs that begin a diagram, open one and give one its file.

use std::path::PathBuf;

use crowfoot_formats::diagram_file;
use crowfoot_schema::{Diagram, DiagramId, Dialect, Schema};
use crowfoot_workspace::Import;
use egui::Ui;

use super::path_field::{Browse, PathField};
use super::{Dialog, confirmed};
use crate::App;
use crate::kit::{self, Button, Field};

#[derive(Default)]
pub struct NewDiagram {
    name: String,
    dialect: Dialect,
}

impl Dialog for NewDiagram {
    fn title(&self) -> String {
        "New diagram".to_owned()
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        Field::new(&mut self.name, "Diagram name").hint("Untitled").autofocus().captioned(ui);
        kit::caption(ui, "Database");
        let names = Dialect::ALL.map(|dialect| dialect.to_string());
        let choices: Vec<_> = Dialect::ALL.into_iter().zip(names.iter().map(String::as_str)).collect();
        self.dialect = kit::segmented(ui, self.dialect, &choices).unwrap_or(self.dialect);
        if confirmed(ui, Button::new("Create").primary(), true) {
            let name = Some(self.name.trim()).filter(|name| !name.is_empty()).unwrap_or("Untitled");
            app.import(Import::new(Diagram::new(name, Schema::new(self.dialect))));
            ui.close();
        }
    }
}

/// A dialect, or `None` under the name that `other` gives it.
pub fn pick_dialect(ui: &mut Ui, label: &str, dialect: &mut Option<Dialect>, other: &str) {
    let name = |dialect: Option<Dialect>| dialect.map_or(other.to_owned(), |dialect| dialect.to_string());
    kit::caption(ui, label);
    let choices = || [None].into_iter().chain(Dialect::ALL.map(Some)).map(|dialect| (dialect, name(dialect))).collect();
    *dialect = kit::dropdown(ui, label, &name(*dialect), choices).unwrap_or(*dialect);
}

#[derive(Default)]
pub struct Open {
    path: PathField,
    dialect: Option<Dialect>,
    /// The text that was last found to name nothing.
    missing: Option<String>,
}

impl Dialog for Open {
    fn title(&self) -> String {
        "Open a file or folder".to_owned()
    }

    fn width(&self) -> f32 {
        540.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(
            ui,
            "SQL, DBML, Prisma, a SQLite database, a saved diagram, or a folder of migrations. You can also drop one on the window.",
        );
        let is_chosen =
            self.path.show(ui, app, "Path", &[("Choose file…", Browse::File), ("Choose folder…", Browse::Folder)]);
        pick_dialect(ui, "Dialect of SQL text", &mut self.dialect, "Detect it");
        if self.missing.as_ref() == Some(&self.path.text) {
            kit::problem(ui, "there is no such file or folder");
        }
        let opens = confirmed(ui, Button::new("Open").primary(), !self.path.is_blank()) || is_chosen;
        if opens && !self.path.path().exists() {
            self.missing = Some(self.path.text.clone());
        } else if opens {
            app.open_path(self.path.path(), crowfoot_source::Options { dialect: self.dialect, ..Default::default() });
            ui.close();
        }
    }
}

pub struct SaveAs {
    diagram: DiagramId,
    own_file: Option<PathBuf>,
    path: PathField,
}

impl SaveAs {
    pub fn new(app: &App) -> Option<Self> {
        let state = app.state()?;
        let mut path = state
            .file
            .as_deref()
            .map_or_else(|| PathField::suggesting(app, &diagram_file::file_name(state.name())), PathField::of);
        path.suffix = diagram_file::SUFFIX;
        Some(Self { diagram: state.id, own_file: state.file.clone(), path })
    }
}

impl Dialog for SaveAs {
    fn title(&self) -> String {
        "Save the diagram".to_owned()
    }

    fn width(&self) -> f32 {
        540.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(ui, "The file holds the schema and its arrangement, and no passwords. Commit it beside your code.");
        let is_chosen = self.path.show(ui, app, "File", &[("Browse…", Browse::NewFile)]);
        if self.path.confirmed_for_writing(ui, app, "Save", self.own_file == Some(self.path.path())) || is_chosen {
            app.save_to(self.diagram, Some(self.path.path()));
            ui.close();
        }
    }
}
