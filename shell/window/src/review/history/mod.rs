//! The History drawer: every step in words, and what can be done with one.

mod compare;
mod listing;
mod revert;
mod row;
mod timeline;

pub use compare::Compare;
use crowfoot_schema::{Part, Schema};
use crowfoot_workspace::{AuthorKind, Cause, State, Step};
use egui::{Popup, Rect, ScrollArea, Ui, UiBuilder, vec2};
use listing::{Filter, Listing, Numbers};
use row::{STEP_HEIGHT, step_row};
pub use row::{byline, icon};
use timeline::Timeline;

use super::preview::Subject;
use super::{lend, widgets};
use crate::App;
use crate::dialogs::Prompt;
use crate::kit::{self, Button, Icon, Row};
use crate::panels::Drawer;

#[derive(Default)]
pub struct History {
    filter: Filter,
    listing: Listing,
    timeline: Timeline,
    /// The step that was last scrolled into sight.
    revealed: Option<u64>,
}

/// The drawer and the timeline. Says whether the person closed them.
pub fn show(ui: &mut Ui, app: &mut App) -> bool {
    let shown = lend(
        app,
        |review| &mut review.history,
        |history, app, state| {
            history.timeline.follow(app, state);
            let numbers = history.listing.numbers(app, state, &history.filter);
            let closes = kit::drawer(ui, "History", |ui| {
                history.filters(ui, app, state);
                match &numbers {
                    None => _ = kit::muted(ui, "Searching…"),
                    Some(Err(refusal)) => kit::problem(ui, refusal),
                    Some(Ok(numbers)) if numbers.count() > 0 => history.list(ui, app, state, numbers),
                    Some(Ok(_)) => {
                        widgets::empty(ui, Icon::HISTORY, "No steps", "Nothing in the history fits these filters.")
                    }
                }
            });
            history.timeline.show(ui, app, &numbers.and_then(Result::ok).unwrap_or(Numbers::UpTo(0)));
            if closes {
                history.timeline.reset();
            }
            closes
        },
    );
    shown.unwrap_or_default()
}

impl App {
    /// Lists the steps that made or changed the selected column or table.
    pub(crate) fn show_who_changed(&mut self) -> Option<()> {
        let view = self.view()?;
        let part = view.row.map(|(table, column)| Part::Column(table, column)).or(view.only_table().map(Part::Table));
        self.tab_mut()?.review.history.filter = Filter { part, ..Filter::default() };
        self.drawer = Some(Drawer::History);
        Some(())
    }

    fn ask_for_step_name(&mut self, state: &State, step: &Step) {
        let (workspace, id, number) = (self.workspace.clone(), state.id, step.number);
        let name = move |_: &mut App, name: &str| workspace.name_step(id, number, name);
        self.show_dialog(Prompt::new(
            "Name this step",
            "Step name",
            step.name.clone().unwrap_or_default(),
            "Name",
            name,
        ));
    }
}

fn table_choices(schema: &Schema) -> Vec<(Option<Part>, String)> {
    let tables =
        schema.tables.sorted().into_iter().map(|table| (Some(Part::Table(table.id)), schema.short_name(table.id)));
    [(None, "All tables".to_owned())].into_iter().chain(tables).collect()
}

impl History {
    fn filters(&mut self, ui: &mut Ui, app: &mut App, state: &State) {
        let filter = &mut self.filter;
        let kinds = [(None, "Everyone"), (Some(AuthorKind::Person), "People"), (Some(AuthorKind::Agent), "MCP")];
        if let Some(kind) = kit::segmented(ui, filter.kind, &kinds) {
            (filter.kind, filter.author) = (kind, None);
        }
        let current = match filter.part {
            None => "All tables".to_owned(),
            Some(Part::Table(id)) if state.diagram.schema.tables.contains(id) => state.diagram.schema.short_name(id),
            Some(part) => kit::sentence(part.label(&state.diagram).unwrap_or("a part that is gone".to_owned())),
        };
        filter.part = kit::dropdown(ui, "Filter by table", &current, || table_choices(&state.diagram.schema))
            .unwrap_or(filter.part);
        if let Some(author) = filter.author.clone() {
            let label = format!("By {author}");
            let chip = Button::new(&label).icon(Icon::CLOSE).small().selected(true).tooltip("Show every author", "");
            ui.horizontal_wrapped(|ui| {
                filter.author.take_if(|_| ui.add(chip).clicked());
                if filter.kind == Some(AuthorKind::Agent) && widgets::small_button(ui, "Revert its unsaved work") {
                    app.revert_agent(state, author);
                }
            });
        }
    }

    /// The newest is at the top.
    fn list(&mut self, ui: &mut Ui, app: &mut App, state: &State, numbers: &Numbers) {
        let (count, page, current) = (numbers.count(), self.listing.steps(), self.timeline.position());
        if let Some(Err(refusal)) = page.as_deref() {
            kit::problem(ui, refusal);
        }
        let (mut oldest, mut newest) = (count, 0);
        ScrollArea::vertical().id_salt("history").auto_shrink(false).animated(false).show(ui, |ui| {
            let list = kit::rows_of(ui, STEP_HEIGHT, count, |ui, row| {
                let place = count - 1 - row;
                (oldest, newest) = (oldest.min(place), newest.max(place));
                let step = page.as_deref().and_then(|page| page.as_ref().ok()?.get(&numbers.get(place)?));
                step.into_iter().for_each(|step| self.row(ui, app, state, step));
            });
            if let Some(number) = current.filter(|_| self.revealed != current) {
                let top = list.bottom() - (numbers.below(number) + 1) as f32 * STEP_HEIGHT;
                ui.scroll_to_rect(Rect::from_x_y_ranges(list.x_range(), top..=top + STEP_HEIGHT), None);
            }
        });
        self.revealed = current;
        self.listing.fetch(app, state.id, numbers, oldest.min(newest)..newest);
    }

    fn row(&mut self, ui: &mut Ui, app: &mut App, state: &State, step: &Step) {
        let (rect, menu) = (ui.max_rect(), egui::Id::unique(("step menu", step.number)));
        let is_selected = self.timeline.position() == Some(step.number);
        let has_button = is_selected || ui.rect_contains_pointer(rect) || Popup::is_id_open(ui, menu);
        let saved = (step.number == state.saved_step && state.file.is_some()).then_some("Saved");
        let response =
            step_row(ui, step, step.name.as_deref().or(saved), is_selected, if has_button { 24.0 } else { 0.0 });
        if response.clicked() {
            self.timeline.go_to(step.number);
        }
        response.context_menu(|ui| self.menu(ui, app, state, step));
        if has_button {
            let corner = Rect::from_center_size(rect.right_center() - vec2(17.0, 0.0), vec2(22.0, 22.0));
            let opener =
                ui.new_child(UiBuilder::new().max_rect(corner)).add(Button::tool(Icon::MORE, "Step actions").small());
            Popup::menu(&opener).id(menu).gap(4.0).show(|ui| self.menu(ui, app, state, step));
        }
    }

    fn menu(&mut self, ui: &mut Ui, app: &mut App, state: &State, step: &Step) {
        ui.set_width(290.0);
        ui.spacing_mut().item_spacing.y = 0.0;
        let item = |ui: &mut Ui, icon: Icon, label: &str, is_possible: bool| {
            ui.add_enabled(is_possible, Row::new(label).icon(icon)).clicked().then(|| ui.close()).is_some()
        };
        let (number, author) = (step.number, &step.author);
        if item(ui, Icon::EYE, "Preview this step's change", step.changes_schema) {
            app.preview(state.id, Subject::Steps { from: number - 1, to: number, as_sql: false });
        }
        if item(ui, Icon::COMPARE, "Compare with another step…", true) {
            app.show_dialog(Compare::new(state, Some(number)));
        }
        if item(ui, Icon::TAG, "Name this step…", true) {
            app.ask_for_step_name(state, step);
        }
        if step.name.is_some() && item(ui, Icon::CLOSE, "Remove its name", true) {
            let (workspace, id) = (app.workspace.clone(), state.id);
            app.attempt("", move |_| Ok(workspace.name_step(id, number, "")?), |_, ()| {});
        }
        if item(ui, Icon::SEARCH, &format!("Only steps by {author}"), true) {
            (self.filter.kind, self.filter.author) = (Some(author.kind), Some(author.name.clone()));
        }
        kit::divider(ui);
        if item(ui, Icon::HISTORY, "Restore this state", number < state.revision) {
            app.restore(state.id, number);
        }
        if item(ui, Icon::UNDO, "Revert this step", can_be_reverted(step)) {
            app.revert(state.id, vec![number]);
        }
        if author.kind == AuthorKind::Agent && item(ui, Icon::AGENT, "Revert this agent's unsaved work", state.unsaved)
        {
            app.revert_agent(state, author.name.clone());
        }
    }
}

fn can_be_reverted(step: &Step) -> bool {
    step.number > 1 && !matches!(step.cause, Cause::Migrated | Cause::Probe)
}
