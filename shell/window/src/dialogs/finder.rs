//! A field over a list: search, the command palette, and picking a table for something.

use crowfoot_analysis::search::{Found, SearchIndex, rank};
use crowfoot_schema::{ContextId, Schema, TableId};
use crowfoot_workspace::edit::{Command, NewRelation};
use egui::{Key, Modifiers, ScrollArea, Ui};
use rustc_hash::FxHashSet;

use super::Dialog;
use crate::focus::Subject;
use crate::kit::{self, Field, Icon, Row};
use crate::{Action, App, Tab, View};

const MOST_LISTED: usize = 200;
const ROWS_IN_SIGHT: f32 = 12.0;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Search,
    Palette,
    RelateFrom(TableId),
    JoinFrom(TableId),
    AddTo(ContextId),
}

#[derive(Clone, Copy)]
enum Choice {
    Found(Found),
    Action(Action),
}

pub struct Finder {
    purpose: Purpose,
    hint: String,
    schema: Schema,
    /// In an overlay, the tables that it shows.
    only: Option<FxHashSet<TableId>>,
    index: SearchIndex,
    query: String,
    /// The query that the choices answer.
    answered: Option<String>,
    choices: Vec<Choice>,
    total: usize,
    current: usize,
}

impl Finder {
    fn new(purpose: Purpose, hint: String, schema: &Schema) -> Self {
        let (schema, index) = (schema.clone(), SearchIndex::new(schema));
        Self {
            purpose,
            hint,
            schema,
            only: None,
            index,
            query: String::new(),
            answered: None,
            choices: Vec::new(),
            total: 0,
            current: 0,
        }
    }

    pub fn search(tab: &Tab) -> Self {
        let only = tab.is_read_only().then(|| tab.view().picture().cards().map(|card| card.id).collect());
        Self {
            only,
            ..Self::new(Purpose::Search, "Search tables, columns and types".to_owned(), &tab.view().diagram().schema)
        }
    }

    pub fn palette() -> Self {
        Self::new(Purpose::Palette, "Type a command".to_owned(), &Schema::default())
    }

    pub fn relate(view: &View) -> Option<Self> {
        let (table, schema) = (view.only_table()?, &view.diagram().schema);
        Some(Self::new(
            Purpose::RelateFrom(table),
            format!("Which table does {} refer to?", schema.short_name(table)),
            schema,
        ))
    }

    pub fn join(view: &View, from: TableId) -> Self {
        let schema = &view.diagram().schema;
        Self::new(Purpose::JoinFrom(from), format!("Join {} to which table?", schema.short_name(from)), schema)
    }

    pub fn add_to_view(tab: &Tab) -> Option<Self> {
        Some(Self::new(
            Purpose::AddTo(tab.context()?),
            "Add which table to this view?".to_owned(),
            &tab.state.diagram.schema,
        ))
    }

    fn is_wanted(&self, found: Found) -> bool {
        let is_shown = |only: &FxHashSet<TableId>| found.table().is_some_and(|table| only.contains(&table));
        match (self.purpose, found) {
            (Purpose::Search, _) => self.only.as_ref().is_none_or(is_shown),
            (Purpose::AddTo(_), Found::Table(id)) => self.schema.partition_root(id) == id,
            (_, Found::Table(id)) => self.schema.tables.get(id).is_some_and(|table| table.partition_of.is_none()),
            _ => false,
        }
    }

    fn answer(&mut self, app: &App) {
        if self.purpose == Purpose::Palette {
            let mut actions: Vec<_> = rank(&self.query, Action::ALL.iter().map(|action| action.label()))
                .into_iter()
                .map(|place| Action::ALL[place])
                .collect();
            actions.sort_by_key(|&action| !app.can(action));
            (self.total, self.choices) = (actions.len(), actions.into_iter().map(Choice::Action).collect());
        } else {
            let is_blank = self.query.trim().is_empty();
            let matches = self.index.search(&self.query, MOST_LISTED, |found| {
                self.is_wanted(found) && (!is_blank || matches!(found, Found::Table(_)))
            });
            (self.total, self.choices) = (matches.total, matches.best.into_iter().map(Choice::Found).collect());
        }
        (self.answered, self.current) = (Some(self.query.clone()), 0);
    }

    fn row(&self, ui: &mut Ui, app: &App, place: usize) -> bool {
        let (icon, name, detail, is_possible) = match self.choices[place] {
            Choice::Action(action) => {
                let icon = if app.is_on(action) { Some(Icon::CHECK) } else { action.icon() };
                (icon, action.label().to_owned(), action.shortcut_text(ui), app.can(action))
            }
            Choice::Found(found) => {
                let (icon, detail) = match found {
                    Found::Table(id) if self.schema.views.contains(id) => (Icon::EYE, "view".to_owned()),
                    Found::Table(id) if self.schema.partition_root(id) != id => (Icon::TABLE, "partition".to_owned()),
                    Found::Table(id) => (Icon::TABLE, kit::counted(self.schema.columns_of(id).len(), "column")),
                    Found::Column(table, id) => {
                        let column = self.schema.columns_of(table).iter().find(|column| column.id == id);
                        (Icon::COLUMN, column.map(|column| column.data_type.abbreviated()).unwrap_or_default())
                    }
                    Found::Type(_) => (Icon::ENUM, "type".to_owned()),
                };
                (Some(icon), found.name(&self.schema), detail, true)
            }
        };
        let row = Row::new(&name).icon(icon).selected(place == self.current);
        let is_column = matches!(self.choices[place], Choice::Found(Found::Column(..)));
        ui.add_enabled(is_possible, if is_column { row.mono_detail(&detail) } else { row.detail(&detail) }).clicked()
    }

    fn choose(&self, app: &mut App, choice: Choice, focuses: bool) -> Option<()> {
        let found = match choice {
            Choice::Action(action) => {
                app.perform(action);
                return None;
            }
            Choice::Found(found) => found,
        };
        match self.purpose {
            Purpose::Search if focuses && self.only.is_none() => {
                app.focus_on(
                    Subject::Neighbours { of: vec![self.schema.partition_root(found.table()?)], hops: 1 },
                    None,
                );
            }
            Purpose::Search | Purpose::Palette => app.go_to(found),
            Purpose::JoinFrom(from) => app.focus_on(Subject::Path { from, to: found.table()? }, None),
            Purpose::RelateFrom(child) => {
                let related = app.relate(Command::Relate(NewRelation {
                    child: child.into(),
                    parent: found.table()?.into(),
                    ..NewRelation::default()
                }));
                app.accept(related)?;
            }
            Purpose::AddTo(view) => {
                app.change_view(view, |tables| tables.extend(found.table()))?;
                app.go_to(found);
            }
        }
        Some(())
    }

    fn footer(&self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.set_row_height(20.0);
            ui.add_space(8.0);
            let can_focus = self.purpose == Purpose::Search && self.only.is_none();
            kit::muted(
                ui,
                if can_focus {
                    "Enter goes there  ·  Shift+Enter shows its neighbours"
                } else {
                    "↑↓ to choose  ·  Enter to confirm"
                },
            );
            kit::trailing(ui, |ui| {
                ui.add_space(8.0);
                kit::muted(ui, kit::counted(self.total, "result"));
            });
        });
    }
}

impl Dialog for Finder {
    fn title(&self) -> String {
        "Find".to_owned()
    }

    fn width(&self) -> f32 {
        560.0
    }

    fn is_light(&self) -> bool {
        true
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let mut has_moved = kit::step_through(ui, &mut self.current, self.choices.len());
        let (focuses, confirms) =
            ui.input_mut(|input| (input.modifiers.shift, input.consume_key(Modifiers::NONE, Key::Enter)));
        ui.add(
            Field::new(&mut self.query, "Query")
                .hint(&self.hint)
                .font(kit::sans(15.0))
                .icon(Icon::SEARCH)
                .unframed()
                .autofocus(),
        );
        if self.answered.as_ref() != Some(&self.query) {
            self.answer(app);
            has_moved = true;
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        kit::divider(ui);
        let mut chosen = confirms.then_some(self.current);
        let height = ROWS_IN_SIGHT.min(self.choices.len() as f32) * kit::ROW_HEIGHT;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).animated(false).show(ui, |ui| {
            let list = kit::rows(ui, self.choices.len(), |ui, place| {
                chosen = self.row(ui, app, place).then_some(place).or(chosen)
            });
            if has_moved {
                kit::reveal_row(ui, list, self.current);
            }
        });
        if !self.choices.is_empty() {
            kit::divider(ui);
        }
        self.footer(ui);
        if let Some(&choice) = chosen.and_then(|place| self.choices.get(place)) {
            ui.close();
            self.choose(app, choice, focuses);
        }
    }
}
