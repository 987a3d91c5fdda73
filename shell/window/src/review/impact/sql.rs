//! A migration's SQL: showing it, copying it, and saving it to a folder of migrations.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use crowfoot_plan::plan;
use crowfoot_source::migrations::{Folder, NewMigration};
use crowfoot_workspace::State;
use egui::text::LayoutJob;
use egui::{Frame, Label, TextFormat, Ui};
use itertools::Itertools;

use super::assessment::Assessment;
use crate::dialogs::{Browse, Dialog, PathField, confirmed};
use crate::kit::{self, Button, Field, Icon};
use crate::{App, Task};

/// Laying out the SQL of a whole large schema would stall the window, so it comes in parts.
const FIRST_BYTES: usize = 8_000;
const NEXT_BYTES: usize = 40_000;

/// Comments are grey, and words in capitals stand out, as keywords are written so.
fn coloured(ui: &Ui, sql: &str) -> LayoutJob {
    let (colours, mut job) = (kit::colours(ui), LayoutJob::default());
    let mut append = |text: &str, colour| job.append(text, 0.0, TextFormat::simple(kit::mono(11.5), colour));
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    for line in sql.split_inclusive('\n') {
        if line.trim_start().starts_with("--") {
            append(line, if line.starts_with("-- Loses data") { colours.danger } else { colours.muted });
            continue;
        }
        for (_, letters) in &line.chars().chunk_by(|&letter| is_in_word(letter)) {
            let word: String = letters.collect();
            let is_keyword = word.len() > 1 && word.chars().all(|letter| letter.is_ascii_uppercase());
            append(&word, if is_keyword { colours.accent } else { colours.text });
        }
    }
    job
}

pub fn text(ui: &mut Ui, sql: &str) {
    let (id, sql, colours) = (ui.make_persistent_id("sql shown"), sql.trim_end(), kit::colours(ui));
    let shown = sql.floor_char_boundary(ui.data(|data| data.get_temp(id)).unwrap_or(FIRST_BYTES));
    Frame::new().fill(colours.canvas).stroke((1.0, colours.hairline)).corner_radius(6).inner_margin(9).show(ui, |ui| {
        ui.take_available_width();
        ui.add(Label::new(coloured(ui, &sql[..shown])).selectable(true).wrap());
        if shown < sql.len() && ui.add(Button::new("Show more").icon(Icon::CHEVRON_DOWN).small()).clicked() {
            ui.data_mut(|data| data.insert_temp(id, shown + NEXT_BYTES));
        }
    });
}

/// `is_settled` is false while a rename is in question, since the answer changes the SQL.
pub fn show(ui: &mut Ui, app: &mut App, state: &State, assessment: &Arc<Assessment>, is_settled: bool) {
    if assessment.sql.trim().is_empty() {
        kit::muted(ui, "No SQL is needed for this.");
        return;
    }
    ui.horizontal(|ui| {
        if ui.add_enabled(is_settled, Button::new("Copy").icon(Icon::COPY)).clicked() {
            app.copy_text(assessment.sql.clone(), "Copied the SQL");
        }
        let save = Button::new("Save as a migration…").icon(Icon::SAVE);
        if assessment.plan.is_some() && ui.add_enabled(is_settled, save).clicked() {
            let source = state.diagram.properties.origin.as_ref().map(|origin| Path::new(&origin.location));
            let folder = app.preferences.migrations.as_deref().into_iter().chain(source).rfind(|path| path.is_dir());
            let folder = folder.map(PathField::of).unwrap_or_default();
            app.show_dialog(SaveMigration {
                assessment: assessment.clone(),
                folder,
                name: String::new(),
                saving: None,
                refusal: None,
            });
        }
    });
    text(ui, &assessment.sql);
}

struct SaveMigration {
    assessment: Arc<Assessment>,
    folder: PathField,
    name: String,
    saving: Option<Task<anyhow::Result<Vec<PathBuf>>>>,
    refusal: Option<String>,
}

fn save(assessment: &Assessment, path: &Path, name: &str) -> anyhow::Result<Vec<PathBuf>> {
    let folder = path.is_dir().then(|| Folder::open(path)).transpose()?.flatten();
    let folder = folder
        .context("there are no migrations in that folder to tell which tool it is for; copy the SQL into the first")?;
    let down = plan(&assessment.new, &assessment.old);
    let runs_in_transaction = assessment.plan.iter().chain([&down]).all(|plan| plan.fits_one_transaction());
    let (up, dialect) = (&assessment.sql, down.dialect);
    Ok(folder.save_next(&NewMigration { name, up, down: Some(&down.script()), dialect, runs_in_transaction })?)
}

impl Dialog for SaveMigration {
    fn title(&self) -> String {
        "Save as the next migration".to_owned()
    }

    fn width(&self) -> f32 {
        540.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(
            ui,
            "It is named and laid out as the folder's tool expects, with its down migration if that tool has them.",
        );
        Field::new(&mut self.name, "What it does").hint("add coupons").autofocus().captioned(ui);
        self.folder.show(ui, app, "Folder of migrations", &[("Choose…", Browse::Folder)]);
        if let Some(refusal) = &self.refusal {
            kit::problem(ui, refusal);
        }
        if confirmed(ui, Button::new("Save migration").primary(), !self.folder.is_blank() && self.saving.is_none()) {
            let (assessment, folder, name) = (self.assessment.clone(), self.folder.path(), self.name.clone());
            self.saving = Some(app.task("Saving", move |_| save(&assessment, &folder, &name)));
        }
        match Task::take(&mut self.saving) {
            Some(Ok(files)) => {
                ui.close();
                app.preferences.migrations = Some(self.folder.path());
                app.notify(format_args!("Saved {}", files.iter().map(|file| file.display()).join(" and ")));
            }
            Some(Err(error)) => self.refusal = Some(format!("{error:#}")),
            None => {}
        }
    }
}
