//! The arrow keys: they step through a table's rows, nudge the selection, or pan.

use crowfoot_schema::{ColumnId, Point, TableId};
use crowfoot_workspace::edit::Command;
use egui::{Key, Popup, Ui};

use super::moving::GRID;
use crate::{Aim, App};

const PAN_STEP: f32 = 80.0;
const ARROWS: [(Key, [i32; 2]); 4] =
    [(Key::ArrowLeft, [-1, 0]), (Key::ArrowRight, [1, 0]), (Key::ArrowUp, [0, -1]), (Key::ArrowDown, [0, 1])];

pub fn handle(ui: &Ui, app: &mut App) -> Option<()> {
    let tab = app.tab()?;
    if tab.editor.is_some()
        || !app.dialogs.is_empty()
        || Popup::is_any_open(ui)
        || ui.memory(|memory| memory.focused().is_some())
    {
        return None;
    }
    let modifiers = ui.input(|input| input.modifiers);
    let (_, [right, down]) =
        ARROWS.into_iter().find(|(key, _)| ui.input_mut(|input| input.consume_key(modifiers, *key)))?;
    let (is_read_only, view) = (tab.is_read_only(), tab.view());
    let (cards, notes) = (view.carried_cards(), view.selected_notes());
    match view.row {
        Some(row) if down != 0 => step_row(app, row, down as isize, modifiers.alt && !is_read_only)?,
        _ if is_read_only || (cards.is_empty() && notes.is_empty()) => {
            let view = app.view_mut()?;
            view.stop_flying();
            view.camera.pan([right, down].map(|direction| -direction as f32 * PAN_STEP));
        }
        _ => {
            let step = if modifiers.shift { 5 * GRID } else { GRID };
            app.rearrange(cards.len(), move |sheet| sheet.shift(&cards, &notes, Point::new(right * step, down * step)));
        }
    }
    Some(())
}

/// Goes to the next row, or takes the column there.
fn step_row(app: &mut App, (table, column): (TableId, ColumnId), down: isize, carries: bool) -> Option<()> {
    let schema = app.view()?.diagram().schema.clone();
    let columns = schema.columns_of(table);
    let own = columns.iter().position(|other| other.id == column)?;
    let position = own.checked_add_signed(down)?;
    let mut reached = columns.get(position)?.id;
    if carries {
        app.try_command(Command::MoveColumn { table: table.into(), column: columns[own].name.to_string(), position })?;
        reached = column;
    }
    let view = app.view_mut()?;
    view.select_row(table, Some(reached));
    view.fly(Aim::Reveal(view.row_bounds(table, reached)?));
    Some(())
}
