//! The canvas's part of a frame: input, and what floats over it. The GPU draws the scene underneath.

mod column_editor;
mod editor;
mod gesture;
mod keys;
mod menu;
mod minimap;
mod moving;
mod relating;
mod toolbar;

use crowfoot_render::{Emphasis, Hit, Item};
use crowfoot_schema::ConstraintKind;
pub use editor::{Editor, finish_editing};
use egui::{Align2, CursorIcon, Id, Response, Role, Sense, Ui, WidgetInfo, vec2};
pub use gesture::{Gesture, drop_preview};
pub use minimap::Minimap;

use crate::{Action, App, View, focus, kit, overlay};

/// Between the canvas's edge and what floats over it.
const INSET: f32 = 12.0;
/// On a smaller canvas the minimap would hide more than it shows.
const LEAST_WITH_MINIMAP: f32 = 480.0;
const DWELL_SECONDS: f64 = 0.12;
/// The zoom for each point that the wheel scrolls.
const WHEEL_ZOOM: f32 = 1.0 / 220.0;

pub fn show(ui: &mut Ui, app: &mut App) {
    let rect = egui::emath::GuiRounding::round_to_pixels(ui.max_rect(), ui.pixels_per_point());
    let response = ui.interact(rect, Id::unique("canvas"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Diagram"));
    let wheel_zooms = app.preferences.wheel_zooms;
    let Some(view) = app.view_mut() else { return };
    view.advance(ui, rect);
    navigate(ui, &response, view, wheel_zooms);
    if !response.context_menu_opened() && !response.secondary_clicked() {
        view.pointer = response.hover_pos().map(|position| view.canvas_from_window(position));
    }
    let hit = response
        .hover_pos()
        .filter(|_| !view.is_flying())
        .and_then(|position| view.scene.pick(&view.camera, view.screen_from_window(position)));

    let drop_target = gesture::follow(ui, &response, app);
    let is_dragging = app.tab().is_some_and(|tab| tab.gesture.is_some());
    let hit = hit.filter(|_| !is_dragging);
    if !is_dragging {
        click(ui, &response, app, hit);
        keys::handle(ui, app);
    }
    menu::show(&response, app);
    editor::show(ui, app);
    floaters(ui, app, rect);

    // An action may have brought up another view, or closed the tab.
    let Some(tab) = app.tab_mut() else { return };
    let (can_edit, hit) = (!tab.is_read_only(), hit.filter(|_| tab.editor.is_none()));
    // Any table may be the other end, so none is dimmed.
    let is_relating =
        matches!(tab.gesture, Some(Gesture::Relate { .. })) || matches!(tab.editor, Some(Editor::Relation(_)));
    let view = tab.view_mut();
    if view.rect != rect {
        view.advance(ui, rect);
    }
    if let Some(hit) = hit {
        point_at(ui, response, view, hit, can_edit);
    }
    view.scene.set_theme(kit::theme(ui));
    let selected = view.selection.clone();
    let lit = view.lit.iter().copied().chain(view.type_uses.iter().map(|&(table, _)| Item::Card(table))).collect();
    let emphasis = Emphasis { selected, hovered: dwelt_on(ui, view, hit), lit, row: view.row };
    view.scene.set_emphasis(if is_relating { Emphasis { row: drop_target, ..Emphasis::default() } } else { emphasis });
}

/// What the pointer has rested on. Lighting all that it merely crosses would make the canvas flicker.
fn dwelt_on(ui: &Ui, view: &mut View, hit: Option<Hit>) -> Option<Item> {
    view.hovered.take_if(|(item, _)| hit.map(Hit::item) != Some(*item));
    let (item, since) = *view.hovered.get_or_insert((hit?.item(), ui.time()));
    let left = since + DWELL_SECONDS - ui.time();
    if left > 0.0 {
        ui.request_repaint_after_secs(left as f32);
    }
    (left <= 0.0).then_some(item)
}

/// A wheel or a pinch zooms about the pointer, and a touchpad pans.
fn navigate(ui: &Ui, response: &Response, view: &mut View, wheel_zooms: bool) {
    let Some(pointer) = response.hover_pos() else { return };
    let (mut scroll, mut zoom, is_wheel) = ui.input(|input| {
        let is_wheel = matches!(
            input.scroll_source(),
            None | Some(egui::MouseWheelSource::Wheel | egui::MouseWheelSource::Unknown)
        );
        (input.smooth_scroll_delta(), input.zoom_delta(), is_wheel)
    });
    if is_wheel && wheel_zooms {
        zoom *= (std::mem::take(&mut scroll.y) * WHEEL_ZOOM).exp();
    }
    if scroll != egui::Vec2::ZERO || zoom != 1.0 {
        view.stop_flying();
        view.camera.pan(scroll.into());
        view.camera.zoom_about(view.screen_from_window(pointer), zoom);
    }
}

fn click(ui: &Ui, response: &Response, app: &mut App, hit: Option<Hit>) -> Option<()> {
    let extends = ui.input(|input| input.modifiers.shift || input.modifiers.command);
    let view = app.view_mut()?;
    if !response.clicked() && !response.secondary_clicked() {
        return None;
    }
    let was_selected = hit.is_some_and(|hit| view.selection.contains(&hit.item()));
    match hit {
        Some(_) if response.secondary_clicked() && was_selected && view.selection.len() > 1 => {}
        Some(hit) if extends => {
            let others = view.selection.iter().copied().filter(|&item| item != hit.item());
            view.select(others.chain((!was_selected).then_some(hit.item())).collect::<Vec<_>>());
        }
        None if extends => {}
        Some(Hit::Row(table, column)) => view.select_row(table, Some(column)),
        Some(Hit::LineEnd { line, other, .. }) if response.clicked() => {
            let line = view.picture().line(line)?;
            let column = if other == line.parent.table { &line.parent } else { &line.child }.columns.first().copied();
            view.go_to(other, column);
        }
        hit => view.select(hit.map(Hit::item)),
    }
    if response.double_clicked() && !extends {
        match hit {
            None if view.camera.detail() < crowfoot_render::Detail::Columns => {
                let area = crowfoot_layout::Rect::spanning(view.pointer?, view.pointer?)
                    .grown((view.camera.visible().height() / 8).max(300));
                view.fly(crate::Aim::Fit(area));
            }
            None => app.perform(Action::NewTable),
            Some(Hit::Card(table)) if view.camera.detail() < crowfoot_render::Detail::Columns => {
                _ = view.go_to(table, None)
            }
            Some(Hit::GroupTitle(_)) if view.camera.detail() == crowfoot_render::Detail::Blocks => {
                app.perform(Action::ZoomToSelection)
            }
            Some(Hit::Line { .. }) => app.perform(Action::ReleaseLines),
            Some(Hit::LineEnd { .. }) => {}
            Some(_) => app.perform(Action::Rename),
        }
    }
    Some(())
}

/// Shows by the cursor, a handle and a tooltip what is under the pointer and what dragging it does.
fn point_at(ui: &Ui, response: Response, view: &View, hit: Hit, can_edit: bool) {
    let schema = &view.diagram().schema;
    let is_table_row = matches!(hit, Hit::Row(table, _) if schema.tables.contains(table));
    ui.set_cursor_icon(match hit {
        Hit::LineEnd { .. } => CursorIcon::PointingHand,
        _ if !can_edit || is_table_row => CursorIcon::Default,
        Hit::Line { line, segment } if gesture::is_upright(view, line, segment) => CursorIcon::ResizeHorizontal,
        Hit::Line { .. } => CursorIcon::ResizeVertical,
        Hit::NoteCorner(_) => CursorIcon::ResizeNwSe,
        _ => CursorIcon::Grab,
    });
    if let Hit::Row(table, column) = hit
        && let Some(row) = view.row_bounds(table, column).filter(|_| can_edit && is_table_row)
    {
        let row = view.window_rect(row);
        [row.left_center(), row.right_center()].into_iter().for_each(|at| relating::paint_handle(ui, at));
    }
    if can_edit && let Some((heading, remark)) = description(view, hit) {
        response.on_hover_ui_at_pointer(|ui| {
            ui.label(egui::RichText::new(heading).font(kit::mono(12.0)));
            remark.map(|remark| kit::muted(ui, remark));
        });
    }
}

/// Only what the card itself does not show is worth a tooltip.
fn description(view: &View, hit: Hit) -> Option<(String, Option<String>)> {
    let schema = &view.diagram().schema;
    match hit {
        Hit::Row(table, id) => {
            let column = schema.columns_of(table).iter().find(|column| column.id == id)?;
            let default = column.default.as_ref().map(|default| format!(" default {default}"));
            let heading = format!("{} {}{}", column.name, column.data_type, default.as_deref().unwrap_or_default());
            (default.is_some() || column.comment.is_some()).then(|| (heading, column.comment.clone()))
        }
        Hit::Header(table) | Hit::Card(table) => {
            let comment = schema.tables.get(table).and_then(|table| table.comment.clone());
            (comment.is_some() || view.camera.detail() < crowfoot_render::Detail::Columns)
                .then(|| (schema.short_name(table), comment))
        }
        Hit::LineEnd { other, .. } => Some((schema.short_name(other), Some("Click to go there".to_owned()))),
        Hit::Line { line, .. } => {
            let line = view.picture().line(line)?;
            let remark = match &schema.tables.get(line.owner)?.constraint(line.id)?.kind {
                ConstraintKind::ForeignKey(key) => format!("On delete {}", key.on_delete.words()),
                _ => "Virtual: not in the database".to_owned(),
            };
            Some((link_of(line).condition(schema), Some(remark)))
        }
        Hit::GroupTitle(_) | Hit::Note(_) | Hit::NoteCorner(_) => None,
    }
}

pub fn link_of(line: &crowfoot_layout::Line) -> crowfoot_analysis::dependencies::Link {
    crowfoot_analysis::dependencies::Link {
        id: line.id,
        owner: line.owner,
        child: line.child.table,
        parent: line.parent.table,
    }
}

fn floaters(ui: &mut Ui, app: &mut App, rect: egui::Rect) -> Option<()> {
    let tab = app.tab()?;
    let is_blank = tab.editor.is_none()
        && tab.view().picture().cards().next().is_none()
        && tab.view().picture().notes().next().is_none();
    if tab.overlay.is_some() {
        kit::bubble(ui, "Preview", Align2::RIGHT_TOP, rect.right_top() + vec2(-INSET, INSET), |ui| {
            overlay::bar(ui, app)
        });
    } else if tab.focus.is_some() {
        kit::bubble(ui, "Focus", Align2::CENTER_TOP, rect.center_top() + vec2(0.0, INSET), |ui| focus::bar(ui, app));
    } else if is_blank {
        crate::panels::blank_sheet(ui, app, rect);
    }
    if app.shows_bars {
        let taken = toolbar::show(ui, app, rect);
        if app.preferences.shows_minimap && app.tab()?.editor.is_none() && rect.size().min_elem() > LEAST_WITH_MINIMAP {
            minimap::show(ui, app.view_mut()?, taken);
        }
    }
    Some(())
}

impl View {
    fn is_selected(&self, item: Item) -> bool {
        self.selection.contains(&item)
    }
}
