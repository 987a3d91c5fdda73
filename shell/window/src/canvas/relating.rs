//! Drawing a relation from a row to another table, and choosing its kind.

use crowfoot_render::{Hit, Item};
use crowfoot_schema::{ColumnId, TableId};
use crowfoot_workspace::edit::{Cardinality, Command, NewRelation, find_card, relation_between};
use egui::epaint::CubicBezierShape;
use egui::{Align2, Color32, CursorIcon, Key, Modifiers, Pos2, Stroke, StrokeKind, Ui, vec2};

use super::editor::{Editor, Ending};
use crate::kit::{self, Icon, Row};
use crate::{App, View};

pub fn paint_handle(ui: &Ui, at: Pos2) {
    let colours = kit::colours(ui);
    ui.painter().circle(at, 4.0, colours.card, Stroke::new(1.5, colours.accent));
}

fn target_at(view: &View, pointer: Pos2) -> Option<(TableId, Option<ColumnId>)> {
    match view.scene.pick(&view.camera, view.screen_from_window(pointer))? {
        Hit::Row(table, column) => Some((table, Some(column))),
        Hit::Header(table) | Hit::Card(table) => Some((table, None)),
        _ => None,
    }
}

/// Draws the line that follows the pointer, and gives the row under it.
pub fn advance(ui: &Ui, view: &View, from: (TableId, ColumnId), pointer: Pos2) -> Option<(TableId, ColumnId)> {
    ui.set_cursor_icon(CursorIcon::Crosshair);
    let (row, stroke) = (view.window_rect(view.row_bounds(from.0, from.1)?), Stroke::new(2.0, kit::colours(ui).accent));
    let (start, side) = if pointer.x < row.center().x { (row.left_center(), -1.0) } else { (row.right_center(), 1.0) };
    let pull = vec2(side * ((pointer.x - start.x).abs() / 2.0).max(40.0), 0.0);
    let approach = if row.x_range().contains(pointer.x) { pull } else { -pull };
    let curve = [start, start + pull, pointer + approach, pointer];
    ui.painter().add(CubicBezierShape::from_points_stroke(curve, false, Color32::TRANSPARENT, stroke));
    [start, pointer].into_iter().for_each(|end| paint_handle(ui, end));
    let (table, column) = target_at(view, pointer)?;
    let card = view.window_rect(view.picture().card(table)?.rect);
    ui.painter().rect_stroke(card, 8.0 * view.camera.zoom, stroke, StrokeKind::Outside);
    Some((table, column?))
}

pub fn end(app: &mut App, from: (TableId, ColumnId), pointer: Pos2) -> Option<()> {
    let view = app.view()?;
    let Some(to) = target_at(view, pointer) else {
        app.notify("Drop on a column to relate the two. To move a table, drag its header.");
        return None;
    };
    if to == (from.0, Some(from.1)) {
        return None;
    }
    let schema = view.diagram().schema.clone();
    let relation = app.accept(relation_between(&schema, from, to))?;
    let place_of = |id| schema.columns_of(from.0).iter().position(|column| column.id == id);
    let reorder = to.1.filter(|_| to.0 == from.0).and_then(place_of).zip(place_of(from.1)).map(|(position, own)| {
        Command::MoveColumn { table: from.0.into(), column: schema.columns_of(from.0)[own].name.to_string(), position }
    });
    app.start_editing(Editor::Relation(Box::new(KindMenu { relation, reorder, at: pointer, current: 0 })))
}

/// Asks, where the line was dropped, what kind of relation it is.
pub struct KindMenu {
    relation: NewRelation,
    /// A drop within one table may also mean this.
    reorder: Option<Command>,
    at: Pos2,
    current: usize,
}

impl KindMenu {
    fn choices(&self) -> Vec<(Icon, &'static str, &'static str, Command)> {
        let relate = |kind, is_virtual| Command::Relate(NewRelation { kind, is_virtual, ..self.relation.clone() });
        let mut choices = vec![
            (Icon::LINK, "One to many", "", relate(Cardinality::OneToMany, false)),
            (Icon::MINUS, "One to one", "makes it unique", relate(Cardinality::OneToOne, false)),
            (Icon::TABLE, "Many to many", "adds a link table", relate(Cardinality::ManyToMany, false)),
            (Icon::MORE, "Virtual", "never in DDL", relate(Cardinality::OneToMany, true)),
        ];
        choices.extend(self.reorder.clone().map(|command| (Icon::COLUMN, "Move the column here", "", command)));
        choices
    }

    fn heading(&self, view: &View) -> String {
        let schema = &view.diagram().schema;
        let end = |table, columns: &[String]| {
            let name = find_card(schema, table).map(|id| schema.short_name(id)).unwrap_or_default();
            if columns.is_empty() { name } else { format!("{name}.{}", columns.join(", ")) }
        };
        format!(
            "{} → {}",
            end(&self.relation.child, &self.relation.columns),
            end(&self.relation.parent, &self.relation.parent_columns)
        )
    }

    pub fn show(&mut self, ui: &Ui, app: &mut App, refusal: &mut Option<String>) -> Option<Ending> {
        let (mut choices, heading) = (self.choices(), self.heading(app.view()?));
        kit::step_through(ui, &mut self.current, choices.len());
        let mut chosen = ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter)).then_some(self.current);
        let shown = kit::bubble(ui, "New relation", Align2::LEFT_TOP, self.at + vec2(8.0, 8.0), |ui| {
            let title = kit::one_line(ui, &heading, kit::mono(11.5), 460.0);
            ui.set_width((title.size().x + 16.0).max(260.0));
            ui.spacing_mut().item_spacing.y = 0.0;
            let place = ui.allocate_space(vec2(0.0, kit::ROW_HEIGHT)).1;
            ui.painter().galley(place.left_center() + vec2(8.0, -title.size().y / 2.0), title, kit::colours(ui).muted);
            for (place, (icon, label, remark, _)) in choices.iter().enumerate() {
                if ui.add(Row::new(label).icon(*icon).detail(remark).selected(place == self.current)).clicked() {
                    chosen = Some(place);
                }
            }
            if let Some(reason) = refusal {
                ui.add_space(4.0);
                kit::problem(ui, reason);
            }
        });
        let Some(place) = chosen else {
            return super::editor::is_pressed_outside(ui, &[shown.response.rect]).then_some(Ending::Dropped);
        };
        app.relate(choices.swap_remove(place).3)
            .map_err(|reason| *refusal = Some(reason.to_string()))
            .ok()
            .map(|()| Ending::Dropped)
    }
}

impl App {
    /// Carries out a command that makes a relation, and selects that for the inspector.
    pub(crate) fn relate(&mut self, command: Command) -> Result<(), crowfoot_workspace::Refusal> {
        let outcome = self.command(command)?;
        let changes = outcome.before.schema.tables.changes(&outcome.after.schema.tables).into_iter();
        let added = changes.filter_map(|change| change.before.zip(change.after)).find_map(|(before, after)| {
            after.relations().map(|(relation, _)| relation.id).find(|&id| before.constraint(id).is_none())
        });
        if let Some(view) = self.view_mut() {
            view.select(added.map(Item::Line));
        }
        self.show_added(&outcome);
        Ok(())
    }
}
