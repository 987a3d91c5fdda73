//! Edits a column on its own row, from the keyboard, and completes its type.

use crowfoot_analysis::search::rank;
use crowfoot_analysis::type_names::{likely_type, type_names};
use crowfoot_layout::Rect;
use crowfoot_layout::metrics::{FOOTER_HEIGHT, ROW_HEIGHT};
use crowfoot_schema::{ColumnId, Point, Schema, TableId};
use crowfoot_workspace::Refusal;
use crowfoot_workspace::edit::ColumnDraft;
use egui::{Align2, Key, Modifiers, Ui, vec2};

use super::editor::{Editor, Ending, is_pressed_outside, keep_focus};
use crate::kit::{self, Button, Field, Icon, Row};
use crate::{Aim, App, View};

const NAME: &str = "Column name";
const TYPE: &str = "Column type";
const FIELD_WIDTH: f32 = 148.0;
const WIDTH: f32 = 2.0 * FIELD_WIDTH + 3.0 * 28.0 + 4.0 * 4.0;
const MOST_COMPLETIONS: usize = 7;

pub struct ColumnEditor {
    pub table: TableId,
    /// `None` while it is new.
    column: Option<ColumnId>,
    draft: ColumnDraft,
    original: ColumnDraft,
    /// The label of the field that has the keyboard.
    field: &'static str,
    types: Vec<String>,
    /// The completion that the arrow keys reached.
    picked: Option<usize>,
}

impl ColumnEditor {
    pub fn new(schema: &Schema, table: TableId, column: Option<ColumnId>) -> Option<Self> {
        let owner = schema.tables.get(table)?;
        let draft =
            column.and_then(|id| owner.column(id)).map(|column| ColumnDraft::of(owner, column)).unwrap_or_default();
        Some(Self {
            table,
            column,
            original: draft.clone(),
            draft,
            field: NAME,
            types: type_names(schema),
            picked: None,
        })
    }

    /// Its row or, for a new column and one that is not shown, the place under the last.
    fn area(&self, view: &View) -> Option<Rect> {
        let card = view.picture().card(self.table)?.rect;
        let under_last =
            Rect::new(Point::new(card.min.x, card.max.y - FOOTER_HEIGHT + 8), Point::new(card.width(), ROW_HEIGHT));
        Some(self.column.and_then(|column| view.row_bounds(self.table, column)).unwrap_or(under_last))
    }

    pub fn aim(&self, view: &mut View) -> Option<()> {
        let row = self.area(view)?;
        view.select_row(self.table, self.column);
        view.fly(Aim::Edit(Rect::new(
            Point::new(row.min.x, row.min.y - 2 * ROW_HEIGHT),
            Point::new(WIDTH as i32, 4 * ROW_HEIGHT),
        )));
        Some(())
    }

    fn completions(&self) -> Vec<&str> {
        let typed = self.draft.data_type.trim();
        let is_offered =
            self.field == TYPE && (self.column.is_none() || self.draft.data_type != self.original.data_type);
        let ranked = if is_offered { rank(typed, &self.types) } else { Vec::new() };
        let mut names: Vec<_> = ranked.into_iter().map(|place| self.types[place].as_str()).collect();
        names.sort_by_key(|name| (!name.eq_ignore_ascii_case(typed), !starts_with(name, typed)));
        names.truncate(MOST_COMPLETIONS);
        names
    }

    /// The completion that leaving the field takes: the picked one, or the first that goes on from the text.
    fn marked(&self) -> Option<usize> {
        let typed = self.draft.data_type.trim();
        let is_begun = |name: &&str| !typed.is_empty() && starts_with(name, typed);
        self.picked.or_else(|| self.completions().first().copied().filter(is_begun).map(|_| 0))
    }

    pub fn store(&self, app: &mut App) -> Result<(), Refusal> {
        let completed = self.marked().and_then(|place| self.completions().get(place).copied());
        let draft =
            ColumnDraft { data_type: completed.unwrap_or(&self.draft.data_type).to_owned(), ..self.draft.clone() };
        if draft == self.original || (self.column.is_none() && draft.name.trim().is_empty()) {
            return Ok(());
        }
        app.edit(|sheet| draft.store(sheet.diagram, self.table, self.column)).map(drop)
    }

    /// The editor of the row so many below. Past the last comes a new column.
    fn neighbour(&self, view: &View, below: isize) -> Option<Editor> {
        let columns = view.diagram().schema.columns_of(self.table);
        let was_added = self.column.is_none() && !self.draft.name.trim().is_empty();
        let own = columns
            .iter()
            .position(|column| Some(column.id) == self.column)
            .unwrap_or(columns.len() - usize::from(was_added));
        let place = own.checked_add_signed(below).filter(|&place| place <= columns.len())?;
        Editor::column(view, self.table, columns.get(place).map(|column| column.id))
    }

    /// Gives how many rows to go down once it is stored: 0 to stop.
    fn read_keys(&mut self, ui: &Ui) -> Option<isize> {
        let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        let choices = self.completions().len();
        if choices > 0 {
            let start = if ui.input(|input| input.key_pressed(Key::ArrowUp)) { 0 } else { choices - 1 };
            let mut place = self.marked().unwrap_or(start);
            self.picked = kit::step_through(ui, &mut place, choices).then_some(place).or(self.picked);
        }
        let (back, forward) = (pressed(Modifiers::SHIFT, Key::Tab), pressed(Modifiers::NONE, Key::Tab));
        if (back && self.field == TYPE) || (forward && self.field == NAME) {
            (self.field, self.picked) = (if back { NAME } else { TYPE }, None);
            None
        } else if back || pressed(Modifiers::NONE, Key::ArrowUp) {
            Some(-1)
        } else if forward || pressed(Modifiers::NONE, Key::ArrowDown) {
            Some(1)
        } else {
            pressed(Modifiers::NONE, Key::Enter).then_some(isize::from(self.column.is_none()))
        }
    }

    fn fields(&mut self, ui: &mut Ui, likely_type: &str) {
        ui.spacing_mut().item_spacing.x = 4.0;
        keep_focus(ui, self.field);
        let ColumnDraft { name, data_type, required, primary, unique } = &mut self.draft;
        let fields = [
            (NAME, Field::new(name, NAME).hint("new column")),
            (TYPE, Field::new(data_type, TYPE).hint(likely_type).mono()),
        ];
        for (label, field) in fields {
            let response = ui.add_sized([FIELD_WIDTH, 28.0], field.id(egui::Id::unique(("editor", label))));
            if response.is_pointer_button_down_on() || response.changed() {
                (self.field, self.picked) = (label, None);
            }
        }
        for (icon, label, is_on) in [
            (Icon::KEY, "Primary key", primary),
            (Icon::REQUIRED, "Not null", required),
            (Icon::UNIQUE, "Unique", unique),
        ] {
            *is_on ^= ui.add(Button::tool(icon, label).selected(*is_on)).clicked();
        }
    }

    pub fn show(&mut self, ui: &Ui, app: &mut App, refusal: &mut Option<String>) -> Option<Ending> {
        let view = app.view()?;
        let Some(row) = self.area(view).map(|area| view.window_rect(area)) else { return Some(Ending::Dropped) };
        let (step, before) = (self.read_keys(ui), self.draft.clone());
        let likely = likely_type(view.diagram().dialect(), &self.draft.name);
        let shown = kit::bubble(ui, "Column", Align2::LEFT_TOP, row.left_center() - vec2(2.0, 20.0), |ui| {
            ui.set_width(WIDTH);
            ui.horizontal(|ui| self.fields(ui, likely));
            if let Some(reason) = &*refusal {
                kit::problem(ui, reason);
            }
        });
        refusal.take_if(|_| self.draft != before);
        let mut own = vec![shown.response.rect];
        if refusal.is_none() {
            own.extend(self.offer_completions(ui, own[0].left_bottom() + vec2(FIELD_WIDTH + 4.0, 3.0)));
        }
        if is_pressed_outside(ui, &own) {
            let stored = self.store(app);
            app.accept(stored);
            return Some(Ending::Dropped);
        }
        let step = step?;
        self.store(app).map_err(|reason| *refusal = Some(reason.to_string())).ok()?;
        Some(self.neighbour(app.view()?, step).filter(|_| step != 0).map_or(Ending::Dropped, Ending::Next))
    }

    fn offer_completions(&mut self, ui: &Ui, at: egui::Pos2) -> Option<egui::Rect> {
        let (names, marked) = (Some(self.completions()).filter(|names| !names.is_empty())?, self.marked());
        let list = kit::bubble(ui, "Types", Align2::LEFT_TOP, at, |ui| {
            ui.set_width(FIELD_WIDTH + 30.0);
            ui.spacing_mut().item_spacing.y = 0.0;
            let rows = names
                .iter()
                .enumerate()
                .map(|(place, &name)| (name, ui.add(Row::new(name).mono().selected(marked == Some(place)))));
            rows.fold(None, |clicked, (name, row)| if row.clicked() { Some(name.to_owned()) } else { clicked })
        });
        if let Some(name) = list.inner {
            (self.draft.data_type, self.picked) = (name, None);
        }
        Some(list.response.rect)
    }
}

fn starts_with(name: &str, start: &str) -> bool {
    name.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}
