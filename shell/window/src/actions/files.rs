//! Opening, saving and refreshing.

use std::path::PathBuf;

use crowfoot_schema::{DiagramId, Progress};
use crowfoot_workspace::{EditOptions, Import};
use egui::{Align2, Id, LayerId, Order, Stroke, StrokeKind, Ui};

use crate::dialogs::SaveAs;
use crate::{App, kit};

impl App {
    /// Opens a file or a folder of any kind that can be read.
    pub(crate) fn open_path(&mut self, path: PathBuf, options: crowfoot_source::Options) {
        let options = crowfoot_source::Options { home: Some(self.home.clone()), ..options };
        let (author, label) =
            (self.author.clone(), format!("Reading {}", path.file_name().unwrap_or_default().display()));
        self.open_with(&label, move |workspace, progress| {
            let read = || crowfoot_source::read(&path.to_string_lossy(), &options, progress).map(Import::from);
            let import = Import::of_path(&path).map_or_else(read, Ok)?;
            Ok(workspace.import(import, &author, None, progress)?.id)
        });
    }

    pub(super) fn save(&mut self) -> Option<()> {
        let state = self.state()?;
        match state.file {
            Some(_) => self.save_to(state.id, None),
            None => self.show_dialog(SaveAs::new(self)?),
        }
        Some(())
    }

    pub(crate) fn save_to(&mut self, id: DiagramId, file: Option<PathBuf>) {
        let workspace = self.workspace.clone();
        self.attempt(
            "Saving",
            move |_| Ok(workspace.save(id, file.as_deref())?),
            |app, path| app.notify(format_args!("Saved {}", path.display())),
        );
    }

    /// Reads the diagram's source again, and merges what changed there.
    pub(crate) fn refresh(&mut self, id: DiagramId) -> Option<()> {
        let state = self.tab_of(id)?.state.clone();
        let origin = state.diagram.properties.origin.clone()?;
        let (workspace, author, home, asked) =
            (self.workspace.clone(), self.author.clone(), self.home.clone(), origin.clone());
        let refresh = move |progress: &Progress| match crowfoot_source::read_origin(
            &origin,
            state.diagram.dialect(),
            &home,
            progress,
        ) {
            Err(crowfoot_source::Error::Database(obstacle)) => Ok(Err(obstacle)),
            loaded => Ok(Ok(workspace.refresh(id, &author, &EditOptions::default(), loaded?.into())?)),
        };
        self.attempt("Reading the source again", refresh, move |app, refreshed| match refreshed {
            Ok(outcome) if outcome.before == outcome.after => app.notify("Nothing has changed in the source"),
            Ok(outcome) => app.notify(outcome.summary),
            Err(obstacle) => app.unlock(&asked, obstacle, move |app| _ = app.refresh(id)),
        });
        Some(())
    }
}

pub fn take_dropped_files(ui: &Ui, app: &mut App) {
    let dropped: Vec<_> = ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
    dropped.into_iter().for_each(|path| app.open_dropped(path));
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let (painter, colours) = (ui.layer_painter(LayerId::new(Order::Tooltip, Id::unique("drop"))), kit::colours(ui));
        let room = ui.content_rect();
        painter.rect_filled(room, 0, colours.canvas.gamma_multiply(0.88));
        painter.rect_stroke(room.shrink(20.0), 16, Stroke::new(2.0, colours.accent), StrokeKind::Inside);
        painter.text(room.center(), Align2::CENTER_CENTER, "Drop to open", kit::strong(20.0), colours.accent);
    }
}
