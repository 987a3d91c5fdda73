//! An open diagram: its latest state, and the ways in which it is being looked at.

use std::sync::Arc;

use crowfoot_analysis::search::Found;
use crowfoot_layout::{Picture, Rows};
use crowfoot_render::Scene;
use crowfoot_schema::{ContextId, Diagram, DiagramId, Progress, Schema, Table};
use crowfoot_workspace::{Import, State};
use rustc_hash::FxHashMap;

use crate::canvas::{Editor, Gesture};
use crate::catching_up::Sequel;
use crate::focus::Focus;
use crate::panels::{Inspector, Sidebar};
use crate::review::Review;
use crate::{Aim, App, Cached, Overlay, View, kit};

pub struct Tab {
    pub state: Arc<State>,
    /// Changes with the schema, the groups and the context views, but not when things only move.
    pub structure: u64,
    /// The same, but not for what no list of tables or relations shows, such as an added column.
    pub(crate) outline: u64,
    /// The whole diagram, or one of its context views.
    pub(crate) sheet: View,
    /// Lies over the sheet.
    pub(crate) focus: Option<Focus>,
    /// Lies over both.
    pub overlay: Option<Overlay>,
    pub(crate) editor: Option<Editor>,
    /// Why the editor's text was not taken.
    pub(crate) refusal: Option<String>,
    pub(crate) gesture: Option<Gesture>,
    pub(crate) sidebar: Sidebar,
    pub(crate) inspector: Inspector,
    pub(crate) review: Review,
    pub(crate) totals: Cached<u64, String>,
    /// While its picture is being drawn anew, what waits for that.
    pub(crate) sequels: Option<Vec<Sequel>>,
    /// Where the camera was on the sheets that have been left.
    cameras: FxHashMap<Option<ContextId>, Aim>,
    /// The job that prepares another sheet. A later choice cancels it.
    preparing: Progress,
}

impl Tab {
    pub(crate) fn new(state: Arc<State>, scene: Scene) -> Self {
        Self {
            state,
            structure: 0,
            outline: 0,
            sheet: View::new(scene),
            focus: None,
            overlay: None,
            editor: None,
            refusal: None,
            gesture: None,
            sidebar: Sidebar::default(),
            inspector: Inspector::default(),
            review: Review::default(),
            totals: Cached::default(),
            sequels: None,
            cameras: FxHashMap::default(),
            preparing: Progress::default(),
        }
    }

    pub fn id(&self) -> DiagramId {
        self.state.id
    }

    /// The topmost view, which is the one on the canvas.
    pub fn view(&self) -> &View {
        let above = self.overlay.as_ref().map(|overlay| &overlay.view);
        above.or(self.focus.as_ref().map(|focus| &focus.view)).unwrap_or(&self.sheet)
    }

    pub fn view_mut(&mut self) -> &mut View {
        let above = self.overlay.as_mut().map(|overlay| &mut overlay.view);
        above.or(self.focus.as_mut().map(|focus| &mut focus.view)).unwrap_or(&mut self.sheet)
    }

    pub fn context(&self) -> Option<ContextId> {
        self.sheet.picture().context()
    }

    pub fn is_read_only(&self) -> bool {
        self.overlay.is_some()
    }

    pub(crate) fn follow(&mut self, state: Arc<State>) {
        if Arc::ptr_eq(&self.state, &state) {
            return;
        }
        let old = std::mem::replace(&mut self.state, state);
        let (before, after) = (&old.diagram, &self.state.diagram);
        let is_reorganised = !has_same_groups_and_views(before, after);
        self.structure += u64::from(is_reorganised || before.schema != after.schema);
        self.outline += u64::from(is_reorganised || !has_same_outline(&before.schema, &after.schema));
        if after.sheet_of(self.context()).is_some() {
            self.sheet.update(after);
        } else {
            self.sheet.set_picture(Picture::new(after, None, self.sheet.picture().rows()));
            self.sheet.fly(Aim::Everything);
        }
        if let Some(focus) = &mut self.focus {
            focus.follow(before, after);
        }
    }

    /// Supersedes whatever was being prepared for this tab.
    pub(crate) fn prepare(&mut self, job: Progress) {
        std::mem::replace(&mut self.preparing, job).cancel();
    }

    fn set_sheet(&mut self, picture: Picture) {
        let (left, entered, camera) = (self.context(), picture.context(), self.sheet.destination());
        if self.state.diagram.sheet_of(entered).is_none() {
            return;
        }
        self.sheet.set_picture(picture);
        self.sheet.update(&self.state.diagram);
        if left != entered {
            self.cameras.insert(left, Aim::Exactly { centre: camera.centre, zoom: camera.zoom });
            (self.structure, self.outline, self.editor, self.gesture) =
                (self.structure + 1, self.outline + 1, None, None);
            self.sheet.select([]);
            self.sheet.jump(self.cameras.get(&entered).copied().unwrap_or(Aim::Everything));
        }
    }
}

fn has_same_outline(before: &Schema, after: &Schema) -> bool {
    fn outline(table: &Table) -> impl PartialEq {
        let relations =
            table.relations().map(|(relation, key)| (relation.id, key.parent, table.column_names(&key.columns)));
        (&table.name, &table.partition_of, relations.collect::<Vec<_>>())
    }
    let same_tables = before
        .tables
        .changes(&after.tables)
        .iter()
        .all(|change| change.before.as_deref().map(outline) == change.after.as_deref().map(outline));
    same_tables && before.views == after.views && before.types == after.types
}

fn has_same_groups_and_views(before: &Diagram, after: &Diagram) -> bool {
    let same_views = before.contexts.len() == after.contexts.len()
        && before.contexts.iter().zip(&after.contexts).all(|((old_id, old), (id, new))| {
            (old_id, &old.name, &old.tables, &old.sheet.groups) == (id, &new.name, &new.tables, &new.sheet.groups)
        });
    before.sheet.groups == after.sheet.groups && same_views
}

impl App {
    /// Switches to the diagram's tab, or opens one.
    pub fn open(&mut self, id: DiagramId) {
        self.open_with("Opening", move |_, _| Ok(id));
    }

    pub fn open_named(&mut self, name: String) {
        self.open_with("Opening", move |workspace, _| Ok(workspace.find(&name)?));
    }

    /// Stores a diagram, laid out, and opens it.
    pub fn import(&mut self, import: Import) {
        let author = self.author.clone();
        self.open_with("Importing", move |workspace, progress| {
            Ok(workspace.import(import, &author, None, progress)?.id)
        });
    }

    /// Opens the diagram that `find` gives, which may take long.
    pub fn open_with(
        &mut self,
        label: &str,
        find: impl FnOnce(&crowfoot_workspace::Workspace, &Progress) -> anyhow::Result<DiagramId> + Send + 'static,
    ) {
        let (workspace, theme) = (self.workspace.clone(), kit::theme(&self.context));
        let already_open: Vec<_> = self.tabs.iter().map(Tab::id).collect();
        let load = move |progress: &Progress| {
            let state = workspace.state(find(&workspace, progress)?)?;
            let scene = (!already_open.contains(&state.id))
                .then(|| Scene::new(Picture::new(&state.diagram, None, Rows::All), theme));
            Ok((state, scene))
        };
        self.attempt(label, load, |app, (state, scene)| {
            let id = state.id;
            if let Some(scene) = scene {
                app.add_tab(app.tabs.len(), Tab::new(state, scene));
            }
            if let Some(place) = app.tabs.iter().position(|tab| tab.id() == id) {
                app.activate(place);
            }
        });
    }

    /// Unless its diagram is open already.
    pub(crate) fn add_tab(&mut self, place: usize, tab: Tab) {
        let (id, place) = (tab.id(), place.min(self.tabs.len()));
        if self.tab_of(id).is_none() {
            self.active += usize::from(place <= self.active && !self.tabs.is_empty());
            self.tabs.insert(place, tab);
            self.catch_up(id);
            self.prepare_for_edits(id);
        }
    }

    pub(crate) fn activate(&mut self, place: usize) {
        if place != self.active {
            crate::canvas::finish_editing(self);
            self.active = place;
        }
    }

    /// Unsaved edits stay in the store, so there is nothing to ask.
    pub(crate) fn close_tab(&mut self, place: usize) {
        if place < self.tabs.len() {
            self.tabs.remove(place).preparing.cancel();
            self.active = (self.active - usize::from(place < self.active)).min(self.tabs.len().saturating_sub(1));
        }
    }

    /// Shows the whole diagram or a context view with these rows, and then goes to `then`.
    pub(crate) fn show_sheet(&mut self, context: Option<ContextId>, rows: Rows, then: Option<Found>) {
        let Some(state) = self.state() else { return };
        let (id, remote) = (state.id, self.remote());
        let prepare = move |progress: &Progress| {
            let mut picture = Picture::new(&state.diagram, context, rows);
            let (first, wanted) = (picture.clone(), progress.clone());
            remote.run(move |app| {
                if let Some(tab) = app.tab_of(id).filter(|_| wanted.check().is_ok()) {
                    tab.focus = None;
                    tab.set_sheet(first);
                    then.into_iter().for_each(|found| app.go_to(found));
                }
            });
            Ok((picture.drafts() > 0)
                .then(|| picture.refine(progress).map(|_| (picture, progress.clone())))
                .transpose()?)
        };
        let job = self.attempt("Routing lines", prepare, move |app, refined| {
            if let Some((tab, (picture, _))) = app.tab_of(id).zip(refined.filter(|(_, job)| job.check().is_ok())) {
                tab.set_sheet(picture);
            }
        });
        self.tabs[self.active].prepare(job);
    }

    /// Selects something and flies to it, leaving a focus or a context view that does not hold it.
    pub fn go_to(&mut self, found: Found) {
        let Some(tab) = self.tab_mut() else { return };
        let (table, column) = match found {
            Found::Table(table) => (table, None),
            Found::Column(table, column) => (table, Some(column)),
            Found::Type(id) => return tab.view_mut().go_to_type(id),
        };
        if tab.view_mut().go_to(table, column) || tab.is_read_only() {
            return;
        }
        tab.focus = None;
        if !tab.sheet.go_to(table, column) && tab.context().is_some() {
            let rows = tab.sheet.picture().rows();
            self.show_sheet(None, rows, Some(found));
        }
    }
}
