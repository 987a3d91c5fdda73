//! Exporting the diagram, a view or the selection.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use crowfoot_export::{Exported, Format};
use crowfoot_formats::diagram_file;
use crowfoot_layout::{Picture, Rows};
use crowfoot_render::{Scene, Theme};
use crowfoot_schema::{ContextId, Diagram, DiagramId, Dialect, Progress, TableId};
use crowfoot_workspace::Workspace;
use crowfoot_workspace::edit::excerpt;
use egui::Ui;

use super::Dialog;
use super::path_field::{Browse, PathField};
use crate::App;
use crate::kit::{self, Button, Icon};

/// With its name and the end of its file's name.
pub const FORMATS: [(Format, &str, &str); 12] = [
    (Format::Sql, "SQL", ".sql"),
    (Format::Png, "PNG picture", ".png"),
    (Format::Svg, "SVG picture", ".svg"),
    (Format::Html, "Data dictionary in HTML", ".html"),
    (Format::Markdown, "Data dictionary in Markdown", ".md"),
    (Format::Dbml, "DBML", ".dbml"),
    (Format::Mermaid, "Mermaid", ".mmd"),
    (Format::Laranex, "laranex-schema", ".laranex.json"),
    (Format::Diagram, "Crowfoot diagram", diagram_file::SUFFIX),
    (Format::Journal, "Journal, with the whole history", ".jsonl"),
    (Format::Catalog, "Catalog in JSON", ".catalog.json"),
    (Format::Geometry, "Geometry in JSON", ".geometry.json"),
];

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Diagram,
    View,
    Selection,
}

#[derive(Clone)]
struct Request {
    id: DiagramId,
    stored: Diagram,
    /// What the canvas shows, which in a focus or an overlay is not the stored diagram.
    shown: (Diagram, Option<ContextId>, Rows),
    selected: Vec<TableId>,
    scope: Scope,
    format: Format,
    dialect: Option<Dialect>,
    is_dark: bool,
}

impl Request {
    /// Gives what the format or the dialect could not express.
    fn write(
        &self,
        workspace: &Workspace,
        folder: &Path,
        out: &mut impl Write,
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let (shown, context, rows) = &self.shown;
        let mut diagram = match self.scope {
            Scope::Diagram => self.stored.clone(),
            Scope::View => excerpt(shown, *context, None),
            Scope::Selection => excerpt(shown, *context, Some(&self.selected)),
        };
        let mut losses = Vec::new();
        if let Some(dialect) = self.dialect.filter(|_| self.format == Format::Sql) {
            let converted = crowfoot_plan::convert(&diagram.schema, dialect);
            (diagram.schema, losses) = (converted.schema, converted.losses);
        }
        let scene = || {
            let mut picture = Picture::new(&diagram, None, *rows);
            picture.refine(progress)?;
            Ok(Scene::new(picture, if self.is_dark { Theme::DARK } else { Theme::LIGHT }))
        };
        match self.format.export(&diagram, folder, scene)? {
            Exported::Text { text, warning } => {
                losses.extend(warning);
                write!(out, "{text}")?;
            }
            Exported::Png(scene) => scene.write_png(out)?,
            Exported::Journal => workspace.export_journal(self.id, out)?,
        }
        progress.check()?;
        Ok(losses)
    }
}

pub struct Export {
    request: Request,
    path: PathField,
}

impl Export {
    pub fn new(app: &App) -> Option<Self> {
        let (state, view) = (app.state()?, app.view()?);
        let (context, selected) = (view.picture().context(), view.carried_cards());
        let scope = if selected.len() > 1 { Scope::Selection } else { context.map_or(Scope::Diagram, |_| Scope::View) };
        let shown = (view.diagram().clone(), context, view.picture().rows());
        let request = Request {
            id: state.id,
            stored: state.diagram.clone(),
            shown,
            selected,
            scope,
            format: Format::Sql,
            dialect: None,
            is_dark: false,
        };
        let name = diagram_file::file_name(state.name()).replace(diagram_file::SUFFIX, FORMATS[0].2);
        Some(Self { request, path: PathField::suggesting(app, &name) })
    }

    fn options(&mut self, ui: &mut Ui) {
        let request = &mut self.request;
        let (_, name, suffix) = FORMATS.into_iter().find(|known| known.0 == request.format).unwrap_or(FORMATS[0]);
        kit::caption(ui, "Format");
        if let Some((format, _, wanted)) =
            kit::dropdown(ui, "Format", name, || FORMATS.map(|known| (known, known.1.to_owned())).into())
        {
            request.format = format;
            self.path.text = format!("{}{wanted}", self.path.text.strip_suffix(suffix).unwrap_or(&self.path.text));
        }
        if request.format != Format::Journal {
            let selection = format!("Selection: {}", kit::counted(request.selected.len(), "table"));
            let scopes = [Some((Scope::Diagram, "Whole diagram")), request.shown.1.map(|_| (Scope::View, "This view"))];
            let scopes: Vec<_> = scopes
                .into_iter()
                .flatten()
                .chain(request.selected.first().map(|_| (Scope::Selection, selection.as_str())))
                .collect();
            kit::caption(ui, "What");
            request.scope = kit::segmented(ui, request.scope, &scopes).unwrap_or(request.scope);
        }
        match request.format {
            Format::Sql => super::files::pick_dialect(ui, "Dialect", &mut request.dialect, "The diagram's own"),
            Format::Png | Format::Svg => _ = kit::switch(ui, "Dark background", &mut request.is_dark),
            _ => {}
        }
    }

    /// With no file, the text goes to the clipboard.
    fn start(&self, app: &mut App, file: Option<PathBuf>) {
        let (request, workspace) = (self.request.clone(), app.workspace.clone());
        let work = move |progress: &Progress| {
            let Some(path) = file else {
                let mut text = Vec::new();
                let losses = request.write(&workspace, &std::env::current_dir()?, &mut text, progress)?;
                return Ok((Some(String::from_utf8(text)?), "Copied".to_owned(), losses));
            };
            let failure = || format!("cannot write {}", path.display());
            let mut out = BufWriter::new(AtomicWriteFile::open(&path).with_context(failure)?);
            let losses =
                request.write(&workspace, path.parent().unwrap_or(&path), &mut out, progress).with_context(failure)?;
            out.into_inner()
                .map_err(|error| error.into_error())
                .and_then(AtomicWriteFile::commit)
                .with_context(failure)?;
            Ok((None, format!("Exported {}", path.display()), losses))
        };
        app.attempt("Exporting", work, |app, (text, message, losses)| {
            text.into_iter().for_each(|text| app.context.copy_text(text));
            if !losses.is_empty() {
                app.complain(format_args!("The export has limits:\n{}", losses.join("\n")));
            }
            app.notify(message);
        });
    }
}

impl Dialog for Export {
    fn title(&self) -> String {
        "Export".to_owned()
    }

    fn width(&self) -> f32 {
        540.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        self.options(ui);
        let is_chosen = self.path.show(ui, app, "File", &[("Browse…", Browse::NewFile)]);
        let can_copy = self.request.format != Format::Png;
        if ui
            .add_enabled(can_copy, Button::new("Copy to the clipboard instead").icon(Icon::COPY).quiet().small())
            .clicked()
        {
            self.start(app, None);
            ui.close();
        }
        if self.path.confirmed_for_writing(ui, app, "Export", false) || is_chosen {
            self.start(app, Some(self.path.path()));
            ui.close();
        }
    }
}
