//! The diagram manager: every stored diagram, and the files of the workspace folders.

use std::rc::Rc;

use crowfoot_workspace::{Listing, Refusal};
use egui::{Key, Modifiers, ScrollArea, Ui, UiBuilder, vec2};

use super::path_field::{Browse, PathField};
use super::{Confirm, Dialog, NewDiagram, Prompt, confirmed};
use crate::kit::{self, Button, Field, Icon, Row};
use crate::{App, Cached};

const LIST_HEIGHT: f32 = 11.0 * kit::ROW_HEIGHT;

type Found = Result<Vec<Listing>, Refusal>;

#[derive(Default)]
pub struct Manager {
    query: String,
    current: usize,
    listings: Cached<(u64, String), Rc<Found>>,
    folders: Cached<u64, Vec<std::path::PathBuf>>,
}

impl App {
    /// A workspace folder's file is stored when it is first opened.
    pub(crate) fn open_listed(&mut self, listing: &Listing) {
        match (listing.id, listing.file.clone()) {
            (Some(id), _) => self.open(id),
            (None, Some(file)) => self.open_path(file, Default::default()),
            (None, None) => {}
        }
    }
}

fn summary(listing: &Listing) -> String {
    let own = [listing.database.clone(), listing.workspace.clone(), listing.unsaved.then(|| "unsaved".to_owned())];
    let parts = own.into_iter().flatten().chain([listing.dialect.to_string(), kit::counted(listing.tables, "table")]);
    listing.problem.clone().unwrap_or_else(|| parts.collect::<Vec<_>>().join("  ·  "))
}

/// The buttons at the end of a stored diagram's row.
fn tools(ui: &mut Ui, app: &mut App, listing: &Listing) -> Option<()> {
    let id = listing.id?;
    ui.spacing_mut().item_spacing.x = 2.0;
    if ui.add(Button::tool(Icon::TRASH, "Delete diagram").small()).clicked() {
        let file =
            listing.file.as_ref().map(|file| format!(" Its file, {}, stays.", file.display())).unwrap_or_default();
        let text = format!(
            "This also deletes its history of {}, and cannot be undone.{file}",
            kit::counted(listing.steps as usize, "step")
        );
        app.show_dialog(Confirm::new(format!("Delete {}?", listing.name), text, "Delete", move |app| {
            let workspace = app.workspace.clone();
            app.attempt("Deleting", move |_| Ok(workspace.delete(id)?), |_, ()| {});
        }));
    }
    if ui.add(Button::tool(Icon::COPY, "Duplicate diagram").small()).clicked() {
        let (workspace, author) = (app.workspace.clone(), app.author.clone());
        app.attempt("Duplicating", move |_| Ok(workspace.duplicate(id, &author)?), |_, _| {});
    }
    if ui.add(Button::tool(Icon::EDIT, "Rename diagram").small()).clicked() {
        let rename = move |app: &mut App, name: &str| app.workspace.rename(id, &app.author, name).map(drop);
        app.show_dialog(Prompt::new("Rename the diagram", "New name", listing.name.clone(), "Rename", rename));
    }
    Some(())
}

impl Manager {
    /// Gives the place of the row that was clicked.
    fn list(&mut self, ui: &mut Ui, app: &mut App, listings: &[Listing], has_moved: bool) -> Option<usize> {
        let mut clicked = None;
        ScrollArea::vertical().max_height(LIST_HEIGHT).min_scrolled_height(LIST_HEIGHT).auto_shrink(false).show(
            ui,
            |ui| {
                if listings.is_empty() {
                    kit::muted(
                        ui,
                        if self.query.is_empty() { "There are no diagrams yet." } else { "No diagram matches." },
                    );
                }
                let list = kit::rows(ui, listings.len(), |ui, place| {
                    let (listing, rect) = (&listings[place], ui.max_rect());
                    let icon = match listing {
                        Listing { problem: Some(_), .. } => Icon::ALERT,
                        Listing { database: Some(_), .. } => Icon::DATABASE,
                        _ => Icon::FILE,
                    };
                    let detail = summary(listing);
                    let row = Row::new(&listing.name)
                        .icon(icon)
                        .detail(&detail)
                        .trailing_room(76.0)
                        .selected(place == self.current);
                    clicked = ui.add(row).clicked().then_some(place).or(clicked);
                    if place == self.current || ui.rect_contains_pointer(rect) {
                        kit::trailing(
                            &mut ui.new_child(UiBuilder::new().max_rect(rect.shrink2(vec2(4.0, 0.0)))),
                            |ui| tools(ui, app, listing),
                        );
                    }
                });
                if has_moved {
                    kit::reveal_row(ui, list, self.current);
                }
            },
        );
        clicked
    }

    fn workspaces(&mut self, ui: &mut Ui, app: &mut App) {
        let folders = self.folders.get(app.catalogue_revision, || app.workspace.folders().unwrap_or_default()).clone();
        ui.horizontal_wrapped(|ui| {
            kit::muted(ui, "Workspaces");
            for folder in folders {
                let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
                let tip = format!("Stop listing {}. Its files stay.", folder.display());
                if ui.add(Button::new(&name).icon(Icon::CLOSE).small().tooltip(&tip, "")).clicked() {
                    let removed = app.workspace.remove_folder(&folder);
                    app.accept(removed);
                    app.catalogue_revision += 1;
                }
            }
            if ui.add(Button::new("Add a folder").icon(Icon::PLUS).small().quiet()).clicked() {
                app.show_dialog(AddFolder::default());
            }
        });
    }
}

impl Dialog for Manager {
    fn title(&self) -> String {
        "Diagrams".to_owned()
    }

    fn width(&self) -> f32 {
        700.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let count = self.listings.latest().map_or(0, |listings| listings.as_deref().map_or(0, <[_]>::len));
        let has_moved = kit::step_through(ui, &mut self.current, count);
        let is_in_field = ui.text_edit_focused();
        let confirms = is_in_field && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        ui.horizontal(|ui| {
            kit::trailing(ui, |ui| {
                if ui.add(Button::new("New diagram").icon(Icon::PLUS).primary()).clicked() {
                    ui.close();
                    app.show_dialog(NewDiagram::default());
                }
                let field = Field::new(&mut self.query, "Search diagrams")
                    .hint("Search by name or database")
                    .icon(Icon::SEARCH);
                if ui.add(field.autofocus()).changed() {
                    self.current = 0;
                }
            });
        });
        let search = || {
            Rc::new(if self.query.trim().is_empty() { app.workspace.list() } else { app.workspace.search(&self.query) })
        };
        let found = self.listings.get((app.catalogue_revision, self.query.clone()), search).clone();
        let listings = found.as_deref().map_err(|refusal| kit::problem(ui, refusal)).unwrap_or_default();
        let chosen = self.list(ui, app, listings, has_moved).or(confirms.then_some(self.current));
        kit::divider(ui);
        self.workspaces(ui, app);
        if let Some(listing) = chosen.and_then(|place| listings.get(place)) {
            app.open_listed(listing);
            ui.close();
        }
    }
}

#[derive(Default)]
struct AddFolder(PathField);

impl Dialog for AddFolder {
    fn title(&self) -> String {
        "Add a workspace".to_owned()
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        kit::muted(ui, "A workspace is a folder, such as a repository. Its diagram files are listed with your own.");
        let is_chosen = self.0.show(ui, app, "Folder", &[("Browse…", Browse::Folder)]);
        if confirmed(ui, Button::new("Add").primary(), !self.0.is_blank() && self.0.path().is_dir()) || is_chosen {
            let added = app.workspace.add_folder(&self.0.path());
            app.accept(added);
            app.catalogue_revision += 1;
            ui.close();
        }
    }
}
