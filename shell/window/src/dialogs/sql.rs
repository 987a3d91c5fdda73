//! SQL that is typed into the diagram, and SQL that an import left out.

use std::sync::Arc;

use crowfoot_workspace::State;
use crowfoot_workspace::edit::Command;
use egui::{Key, Modifiers, ScrollArea, Ui};

use super::{Dialog, confirmed};
use crate::App;
use crate::kit::{self, Button, Field, Icon, Row};

#[derive(Default)]
pub struct RunSql {
    sql: String,
    refusal: Option<String>,
}

impl Dialog for RunSql {
    fn title(&self) -> String {
        "Apply SQL to the diagram".to_owned()
    }

    fn width(&self) -> f32 {
        620.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(ui, "Any DDL, as one step that can be undone. No database is touched.");
        let is_submitted = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        let field = Field::new(&mut self.sql, "SQL").mono().lines(12).hint("CREATE TABLE …").autofocus();
        ScrollArea::vertical().max_height(320.0).show(ui, |ui| ui.add(field));
        if let Some(reason) = &self.refusal {
            kit::problem(ui, reason);
        }
        if confirmed(ui, Button::new("Apply").primary(), !self.sql.trim().is_empty()) || is_submitted {
            let (sql, kept) = (self.sql.clone(), self.sql.clone());
            ui.close();
            app.edit_slowly(
                "Applying SQL",
                |sheet, _| sheet.apply(Command::Sql { sql }),
                |app, outcome| match outcome {
                    Ok(_) => app.report(outcome),
                    Err(refusal) => app.show_dialog(Self { sql: kept, refusal: Some(refusal.to_string()) }),
                },
            );
        }
    }
}

pub struct Skipped(pub Arc<State>);

impl Dialog for Skipped {
    fn title(&self) -> String {
        format!("{} skipped", kit::counted(self.0.skipped().len(), "statement"))
    }

    fn width(&self) -> f32 {
        720.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(ui, "These were not understood when the source was last read. Everything else is in the diagram.");
        let skipped = self.0.skipped();
        ScrollArea::vertical().max_height(380.0).show(ui, |ui| {
            kit::rows(ui, skipped.len(), |ui, place| {
                let statement = &skipped[place];
                let file = std::path::Path::new(&statement.file).file_name().unwrap_or_default().display();
                let line = format!("{file}:{}", statement.line);
                ui.add(
                    Row::new(&statement.cause)
                        .icon(Icon::ALERT)
                        .icon_colour(kit::colours(ui).warning)
                        .mono_detail(&line),
                );
            });
        });
        if kit::footer(ui, |ui| ui.add(Button::new("Copy the list").icon(Icon::COPY)).clicked()) {
            app.copy_text(
                skipped.iter().map(|it| format!("{}:{}: {}\n", it.file, it.line, it.cause)).collect(),
                "Copied the list",
            );
        }
    }
}
