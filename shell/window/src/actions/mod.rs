//! Everything that the person can ask for, by name. Menus, shortcuts, the palette and tests all
//! go through [`App::perform`].

mod clipboard;
mod editing;
mod files;
mod list;
mod organising;
mod shortcuts;

pub use clipboard::Clip;
use crowfoot_layout::Rows;
use crowfoot_render::Item;
use crowfoot_workspace::edit::Alignment;
pub use files::take_dropped_files;
pub use list::Action;
use list::Need;
pub use shortcuts::take_shortcut;

use crate::canvas::{self, Editor};
use crate::dialogs::{
    Connect, ContextMapDialog, Export, Finder, Help, Manager, NewDiagram, Open, RunSql, SaveAs, Skipped,
};
use crate::focus::Subject;
use crate::panels::Drawer;
use crate::session::ThemeChoice;
use crate::{Aim, App, review};

const ZOOM_STEP: f32 = 1.4;

impl App {
    pub fn can(&self, action: Action) -> bool {
        let Some(tab) = self.tab() else { return action.need() == Need::Nothing };
        let (view, state) = (tab.view(), &tab.state);
        let is_editable = tab.overlay.as_ref().is_none_or(|overlay| overlay.allowed.contains(&action));
        let has = |wanted: fn(&Item) -> bool| view.selection.iter().any(wanted);
        let has_cards = || has(|item| matches!(item, Item::Card(_) | Item::Group(_)));
        let is_met = match action.need() {
            Need::Nothing | Need::Tab => true,
            Need::Editable => is_editable,
            Need::Sheet => is_editable && tab.focus.is_none(),
            Need::Selection => is_editable && (!view.selection.is_empty() || view.user_type.is_some()),
            Need::Cards => is_editable && has_cards(),
            Need::CardsOnSheet => is_editable && tab.focus.is_none() && has_cards(),
            Need::SeveralCards => {
                is_editable && view.selection.iter().filter(|item| matches!(item, Item::Card(_))).nth(1).is_some()
            }
            Need::Table => is_editable && view.only_table().is_some(),
        };
        is_met
            && match action {
                Action::Undo => state.undo.is_some(),
                Action::Redo => state.redo.is_some(),
                Action::Refresh => state.diagram.properties.origin.is_some(),
                Action::ShowSkipped => !state.skipped().is_empty(),
                Action::Conflicts => !state.conflicts.is_empty(),
                Action::AgentChanges => tab.review.has_agent_changes(),
                Action::NewEnum => state.diagram.dialect() == crowfoot_schema::Dialect::Postgres,
                Action::Rename => view.only_selected().is_some_and(|item| !matches!(item, Item::Line(_))),
                Action::ReleaseLines => has(|item| matches!(item, Item::Line(_))),
                Action::RemoveFromView | Action::AddToView => tab.context().is_some(),
                Action::ZoomToSelection => !view.selection.is_empty(),
                _ => true,
            }
    }

    /// Whether an action that switches something has it switched on.
    pub fn is_on(&self, action: Action) -> bool {
        let (preferences, rows) = (&self.preferences, self.view().map(|view| view.picture().rows()));
        match action {
            Action::AllColumns => rows == Some(Rows::All),
            Action::KeysOnly => rows == Some(Rows::Keys),
            Action::TitlesOnly => rows == Some(Rows::Titles),
            Action::SystemTheme => preferences.theme == ThemeChoice::System,
            Action::LightTheme => preferences.theme == ThemeChoice::Light,
            Action::DarkTheme => preferences.theme == ThemeChoice::Dark,
            Action::ToggleSidebar => preferences.shows_sidebar,
            Action::ToggleMinimap => preferences.shows_minimap,
            Action::ToggleSnap => preferences.snaps,
            Action::ToggleWheel => preferences.wheel_zooms,
            Action::ToggleInspector => self.drawer == Some(Drawer::Inspector),
            Action::History => self.drawer == Some(Drawer::History),
            Action::Lint => self.drawer == Some(Drawer::Lint),
            Action::Impact => self.drawer == Some(Drawer::Impact),
            _ => false,
        }
    }

    /// Does nothing if the action is not possible now.
    pub fn perform(&mut self, action: Action) {
        canvas::finish_editing(self);
        if self.can(action) {
            self.dispatch(action);
        }
        self.context.request_repaint();
    }

    fn dispatch(&mut self, action: Action) -> Option<()> {
        match action {
            Action::NewDiagram => self.show_dialog(NewDiagram::default()),
            Action::Open => self.show_dialog(Open::default()),
            Action::Connect => self.show_dialog(Connect::default()),
            Action::OpenSample => self.open_with("Arranging the sample", crate::sample::store_sample),
            Action::Diagrams => self.show_dialog(Manager::default()),
            Action::Save => self.save()?,
            Action::SaveAs => self.show_dialog(SaveAs::new(self)?),
            Action::Export => self.show_dialog(Export::new(self)?),
            Action::Refresh => self.refresh(self.tab()?.id())?,
            Action::ShowSkipped => self.show_dialog(Skipped(self.state()?)),
            Action::CloseTab => self.close_tab(self.active),
            Action::NextTab => self.activate((self.active + 1) % self.tabs.len()),
            Action::PreviousTab => self.activate((self.active + self.tabs.len() - 1) % self.tabs.len()),
            Action::Quit => self.quit(),

            Action::Undo | Action::Redo => self.undo_or_redo(action == Action::Undo)?,
            Action::Cut => self.copy().and_then(|()| self.delete_cards())?,
            Action::Copy => self.copy()?,
            Action::Paste => self.context.send_viewport_cmd(egui::ViewportCommand::RequestPaste),
            Action::Duplicate => self.duplicate()?,
            Action::Delete => self.delete()?,
            Action::SelectAll => self
                .view_mut()
                .map(|view| view.select(view.scene.items_in(view.picture().bounds().unwrap_or_default())))?,
            Action::Rename => self.start_editing(Editor::of_selection(self.view()?)?)?,
            Action::NewTable => self.start_editing(Editor::new_table(self.view()?, None))?,
            Action::NewRelatedTable => {
                self.start_editing(Editor::new_table(self.view()?, self.view()?.only_table()))?
            }
            Action::AddColumn => self.start_editing(Editor::column(self.view()?, self.view()?.only_table()?, None)?)?,
            Action::Relate => self.show_dialog(Finder::relate(self.view()?)?),
            Action::NewNote => self.start_editing(Editor::new_note(self.view()?))?,
            Action::NewEnum => self.new_enum()?,
            Action::InferRelations => self.infer_relations(),
            Action::RunSql => self.show_dialog(RunSql::default()),

            Action::Group => self.group()?,
            Action::Ungroup => self.ungroup()?,
            Action::SuggestGroups => self.suggest_groups(),
            Action::ArrangeAll => self.arrange(false)?,
            Action::ArrangeSelection => self.arrange(true)?,
            Action::RouteLines => self.route_lines(),
            Action::ReleaseLines => self.release_lines()?,
            Action::Pin => self.toggle_pins()?,
            Action::AlignLeft => self.align(Alignment::Left)?,
            Action::AlignCentre => self.align(Alignment::Centre)?,
            Action::AlignRight => self.align(Alignment::Right)?,
            Action::AlignTop => self.align(Alignment::Top)?,
            Action::AlignMiddle => self.align(Alignment::Middle)?,
            Action::AlignBottom => self.align(Alignment::Bottom)?,
            Action::SpreadAcross => self.align(Alignment::Across)?,
            Action::SpreadDown => self.align(Alignment::Down)?,
            Action::NewView => self.ask_for_new_view()?,
            Action::AddToView => self.show_dialog(Finder::add_to_view(self.tab()?)?),
            Action::RemoveFromView => self.remove_from_view()?,
            Action::ContextMap => self.show_dialog(ContextMapDialog::default()),

            Action::History => self.toggle_drawer(Drawer::History),
            Action::WhoChanged => self.show_who_changed()?,
            Action::CompareSteps => self.show_dialog(review::Compare::new(&*self.state()?, None)),
            Action::Conflicts => self.show_dialog(review::Conflicts(self.tab()?.id())),
            Action::Lint => self.toggle_drawer(Drawer::Lint),
            Action::Impact => self.toggle_impact()?,
            Action::PreviewChanges => self.preview(self.tab()?.id(), review::Subject::Pending),
            Action::OpenMigration => self.show_dialog(review::OpenMigration::default()),
            Action::AgentChanges => self.preview(self.tab()?.id(), review::Subject::AgentChanges),
            Action::Mcp => self.show_dialog(review::McpPanel::new(self)?),

            Action::Search => self.show_dialog(Finder::search(self.tab()?)),
            Action::Palette => self.show_dialog(Finder::palette()),
            Action::Focus => self.focus_on(Subject::Neighbours { of: self.view()?.carried_cards(), hops: 1 }, None),
            Action::JoinPath => match self.view()?.carried_cards()[..] {
                [from, to] => self.focus_on(Subject::Path { from, to }, None),
                ref others => self.show_dialog(Finder::join(self.view()?, *others.first()?)),
            },
            Action::Fit => self.view_mut()?.fly(Aim::Everything),
            Action::ZoomToSelection => {
                self.view_mut().and_then(|view| view.selection_bounds().map(|area| view.fly(Aim::Fit(area))))?
            }
            Action::ZoomIn => self.zoom(|zoom| zoom * ZOOM_STEP)?,
            Action::ZoomOut => self.zoom(|zoom| zoom / ZOOM_STEP)?,
            Action::ActualSize => self.zoom(|_| 1.0)?,
            Action::AllColumns => self.show_rows(Rows::All)?,
            Action::KeysOnly => self.show_rows(Rows::Keys)?,
            Action::TitlesOnly => self.show_rows(Rows::Titles)?,
            Action::Back => self.step_back()?,

            Action::ToggleSidebar => self.preferences.shows_sidebar ^= true,
            Action::ToggleInspector => self.toggle_drawer(Drawer::Inspector),
            Action::ToggleMinimap => self.preferences.shows_minimap ^= true,
            Action::ToggleSnap => self.preferences.snaps ^= true,
            Action::ToggleWheel => self.preferences.wheel_zooms ^= true,
            Action::ToggleBars => self.toggle_bars(),
            Action::SystemTheme => self.choose_theme(ThemeChoice::System),
            Action::LightTheme => self.choose_theme(ThemeChoice::Light),
            Action::DarkTheme => self.choose_theme(ThemeChoice::Dark),
            Action::Help => self.show_dialog(Help),
        }
        Some(())
    }

    fn zoom(&mut self, change: impl Fn(f32) -> f32) -> Option<()> {
        let view = self.view_mut()?;
        let mut camera = view.destination();
        camera.zoom_about(camera.size.map(|length| length / 2.0), change(camera.zoom) / camera.zoom);
        view.fly(Aim::Exactly { centre: camera.centre, zoom: camera.zoom });
        Some(())
    }

    pub(crate) fn show_rows(&mut self, rows: Rows) -> Option<()> {
        let tab = self.tab()?;
        match &tab.focus {
            Some(focus) => self.focus_on(focus.subject.clone(), Some(rows)),
            None => self.show_sheet(tab.context(), rows, None),
        }
        Some(())
    }

    /// Escape undoes the most recent layer of attention.
    fn step_back(&mut self) -> Option<()> {
        let tab = self.tab_mut()?;
        if tab.gesture.take().is_some() {
            canvas::drop_preview(tab);
        } else if tab.overlay.take().is_none() && tab.focus.take().is_none() {
            tab.sheet.select([]);
            tab.sheet.lit.clear();
        }
        Some(())
    }

    fn toggle_bars(&mut self) {
        self.shows_bars ^= true;
        if !self.shows_bars {
            self.notify("F10 brings the bars back");
        }
    }

    fn choose_theme(&mut self, choice: ThemeChoice) {
        self.preferences.theme = choice;
        self.context.set_theme(choice);
    }
}
