//! Drags, from the press that decides what they are to the edit that ends them.

use crowfoot_layout::Rect;
use crowfoot_render::{Hit, Item};
use crowfoot_schema::{ColumnId, ConstraintId, Note, NoteId, Point, TableId};
use egui::{CursorIcon, Key, PointerButton, Pos2, Response, Shape, Stroke, StrokeKind, Ui, Vec2};

use super::moving::Move;
use super::relating;
use crate::{App, Tab, View, kit};

/// Within so many points of the edge, a drag scrolls the canvas.
const EDGE: f32 = 24.0;
const EDGE_SPEED: f32 = 700.0;
const LEAST_NOTE_SIZE: Point = Point::new(96, 48);

pub enum Gesture {
    Pan { last: Pos2 },
    Marquee { from: Point, kept: Vec<Item> },
    Move(Move),
    Relate { from: (TableId, ColumnId) },
    Segment { line: ConstraintId, segment: usize },
    Resize(NoteId),
}

/// Puts back what a drag had shown but not stored.
pub fn drop_preview(tab: &mut Tab) {
    let stored = tab.focus.as_ref().map_or(&tab.state.diagram, |focus| focus.view.diagram()).clone();
    if !tab.is_read_only() {
        tab.view_mut().update(&stored);
    }
}

pub fn is_upright(view: &View, line: ConstraintId, segment: usize) -> bool {
    segment_ends(view, line, segment).is_some_and(|[from, to]| from.x == to.x)
}

fn segment_ends(view: &View, line: ConstraintId, segment: usize) -> Option<[Point; 2]> {
    view.picture().line(line)?.points.get(segment..segment + 2)?.try_into().ok()
}

/// Gives the row that a relation would be dropped on.
pub fn follow(ui: &Ui, response: &Response, app: &mut App) -> Option<(TableId, ColumnId)> {
    let snaps = app.preferences.snaps != ui.input(|input| input.modifiers.alt);
    let tab = app.tab_mut()?;
    if response.drag_started() {
        tab.gesture = ui.input(|input| input.pointer.press_origin()).map(|origin| begin(ui, response, tab, origin));
    }
    if response.drag_stopped() && !ui.input(|input| input.pointer.any_released()) {
        // Escape stopped it, and its action puts things back.
        return None;
    }
    let mut gesture = tab.gesture.take()?;
    let Some(pointer) = ui.pointer_latest_pos().filter(|_| response.dragged() || response.drag_stopped()) else {
        drop_preview(tab);
        return None;
    };
    let view = tab.view_mut();
    view.stop_flying();
    if !matches!(gesture, Gesture::Pan { .. }) {
        scroll_at_edge(ui, view, pointer);
    }
    let target = advance(ui, &mut gesture, view, pointer, snaps);
    if response.drag_stopped() {
        end(gesture, app, pointer);
    } else {
        tab.gesture = Some(gesture);
    }
    target
}

fn begin(ui: &Ui, response: &Response, tab: &mut Tab, origin: Pos2) -> Gesture {
    let (extends, holds_space) =
        ui.input(|input| (input.modifiers.shift || input.modifiers.command, input.key_down(Key::Space)));
    let (is_read_only, view) = (tab.is_read_only(), tab.view_mut());
    let (from, hit) = (view.canvas_from_window(origin), view.scene.pick(&view.camera, view.screen_from_window(origin)));
    let is_in_crowd = |item| view.selection.len() > 1 && view.is_selected(item);
    match hit {
        _ if holds_space || !response.dragged_by(PointerButton::Primary) => Gesture::Pan { last: origin },
        _ if extends => Gesture::Marquee { from, kept: view.selection.clone() },
        _ if is_read_only => Gesture::Pan { last: origin },
        None | Some(Hit::LineEnd { .. }) => Gesture::Pan { last: origin },
        Some(Hit::Row(table, column))
            if view.diagram().schema.tables.contains(table) && !is_in_crowd(Item::Card(table)) =>
        {
            Gesture::Relate { from: (table, column) }
        }
        Some(Hit::Line { line, segment }) => {
            view.select([Item::Line(line)]);
            Gesture::Segment { line, segment }
        }
        Some(Hit::NoteCorner(note)) => Gesture::Resize(note),
        Some(hit) => {
            if !view.is_selected(hit.item()) {
                view.select([hit.item()]);
            }
            Gesture::Move(Move::new(view, from))
        }
    }
}

fn scroll_at_edge(ui: &Ui, view: &mut View, pointer: Pos2) {
    let beyond = (view.rect.shrink(EDGE).clamp(pointer) - pointer).clamp(Vec2::splat(-EDGE), Vec2::splat(EDGE)) / EDGE;
    if beyond != Vec2::ZERO {
        view.camera.pan((beyond * EDGE_SPEED * ui.input(|input| input.stable_dt.min(0.05))).into());
        ui.request_repaint();
    }
}

fn advance(ui: &Ui, gesture: &mut Gesture, view: &mut View, pointer: Pos2, snaps: bool) -> Option<(TableId, ColumnId)> {
    let (at, accent, painter) = (view.canvas_from_window(pointer), kit::colours(ui).accent, ui.painter());
    match gesture {
        Gesture::Pan { last } => {
            ui.set_cursor_icon(CursorIcon::Grabbing);
            view.camera.pan((pointer - std::mem::replace(last, pointer)).into());
        }
        Gesture::Marquee { from, kept } => {
            let area = Rect::spanning(*from, at);
            view.select(kept.iter().copied().chain(view.scene.items_in(area)));
            painter.rect(
                view.window_rect(area),
                2,
                accent.gamma_multiply(0.08),
                Stroke::new(1.0, accent),
                StrokeKind::Inside,
            );
        }
        Gesture::Move(moving) => moving.advance(ui, view, at, snaps),
        Gesture::Relate { from } => return relating::advance(ui, view, *from, pointer),
        Gesture::Segment { line, segment } => {
            let [start, end] = segment_ends(view, *line, *segment)?;
            let moved = |end: Point| {
                if is_upright(view, *line, *segment) { Point::new(at.x, end.y) } else { Point::new(end.x, at.y) }
            };
            let path = [start, moved(start), moved(end), end].map(|point| view.window_from_canvas(point));
            painter.extend(Shape::dashed_line(&path, Stroke::new(1.5, accent), 5.0, 4.0));
            relating::paint_handle(ui, pointer);
        }
        Gesture::Resize(id) => {
            let (mut diagram, context) = (view.diagram().clone(), view.picture().context());
            diagram.sheet_of_mut(context)?.notes.insert(*id, resized(view, *id, at)?.into());
            view.update(&diagram);
        }
    }
    None
}

fn resized(view: &View, id: NoteId, corner: Point) -> Option<Note> {
    let note = view.note(id)?;
    let size = Point::new((corner.x - note.at.x).max(LEAST_NOTE_SIZE.x), (corner.y - note.at.y).max(LEAST_NOTE_SIZE.y));
    Some(Note { size, ..note.clone() })
}

fn end(gesture: Gesture, app: &mut App, pointer: Pos2) -> Option<()> {
    let view = app.view()?;
    let at = view.canvas_from_window(pointer);
    match gesture {
        Gesture::Pan { .. } | Gesture::Marquee { .. } => {}
        Gesture::Move(moving) => moving.end(app, at)?,
        Gesture::Relate { from } => relating::end(app, from, pointer)?,
        Gesture::Segment { line, segment } => {
            let line = view.picture().line(line)?.clone();
            app.rearrange(0, move |sheet| sheet.pin_segment(&line, segment, at));
        }
        Gesture::Resize(id) => {
            let note = resized(view, id, at);
            app.rearrange(0, move |sheet| sheet.set_note(id, note));
        }
    }
    Some(())
}
