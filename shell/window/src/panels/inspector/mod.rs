//! The inspector: the details of whatever is selected, and of the diagram when nothing is.

mod column;
mod constraints;
mod others;
mod relation;
mod table;
mod user_type;

use std::rc::Rc;

use crowfoot_render::Item;
use crowfoot_schema::TableId;
use egui::{Rect, ScrollArea, Ui, vec2};

use super::Drawer;
use crate::kit::{self, Button, Icon, Row};
use crate::{App, Cached};

/// The second click of a double-click must not land on an inspector that the first one opened.
const DOUBLE_CLICK_SECONDS: f32 = 0.4;
const FOLDED_ROWS: usize = 8;
const USUAL_WIDTH: f32 = 330.0;

#[derive(Default)]
pub struct Inspector {
    pub is_shown: bool,
    form: Option<constraints::Form>,
    /// The constraint or index whose details are open, by the text of its id.
    opened: Option<String>,
    relations: Cached<(u64, TableId), Rc<[table::Related]>>,
    /// The row that was last scrolled into sight.
    revealed: Option<crowfoot_schema::ColumnId>,
}

/// Waits with opening or closing while that would move things under the pointer.
fn is_wanted(ui: &Ui, app: &App) -> Option<bool> {
    let (tab, view) = (app.tab()?, app.view()?);
    let wants = app.drawer == Some(Drawer::Inspector) || !view.selection.is_empty() || view.user_type.is_some();
    let (since_click, pointer) = ui.input(|input| (input.pointer.time_since_last_click(), input.pointer.latest_pos()));
    let would_cover = pointer.is_some_and(|at| view.rect.contains(at) && at.x > view.rect.right() - USUAL_WIDTH);
    let waits_for_click = wants && !tab.inspector.is_shown && would_cover && since_click < DOUBLE_CLICK_SECONDS;
    if waits_for_click {
        ui.request_repaint_after_secs(DOUBLE_CLICK_SECONDS - since_click);
    }
    Some(if waits_for_click || tab.gesture.is_some() { tab.inspector.is_shown } else { wants })
}

/// Gives something if the person closed it.
pub fn show(ui: &mut Ui, app: &mut App) -> Option<()> {
    let is_wanted = is_wanted(ui, app)?;
    let tab = app.tab_mut()?;
    let has_just_opened = !std::mem::replace(&mut tab.inspector.is_shown, is_wanted) && is_wanted;
    let view = Some(tab.view_mut()).filter(|_| is_wanted)?;
    let (selection, user_type) = (view.selection.get(..2).unwrap_or(&view.selection).to_vec(), view.user_type);
    if let [Item::Card(_) | Item::Note(_)] = selection[..]
        && let Some(area) = view.selection_bounds().filter(|_| has_just_opened && !view.is_flying())
        && view.window_rect(area).right() > view.rect.right() - USUAL_WIDTH
    {
        let middle = view.camera.visible().centre().y;
        view.fly(crate::Aim::Reveal(crowfoot_layout::Rect::new(
            crowfoot_schema::Point::new(area.min.x, middle),
            crowfoot_schema::Point::new(area.width(), 0),
        )));
    }
    let title = match selection[..] {
        [] if user_type.is_some() => "Type",
        [] => "Diagram",
        [Item::Card(id)] if view.diagram().schema.views.contains(id) => "View",
        [Item::Card(_)] => "Table",
        [Item::Line(_)] => "Relation",
        [Item::Group(_)] => "Group",
        [Item::Note(_)] => "Note",
        _ => "Selection",
    };
    let content = |ui: &mut Ui| match selection[..] {
        [] => match user_type {
            Some(id) => user_type::show(ui, app, id),
            None => others::diagram(ui, app),
        },
        [Item::Card(id)] => table::show(ui, app, id),
        [Item::Line(id)] => relation::show(ui, app, id),
        [Item::Group(id)] => others::group(ui, app, id),
        [Item::Note(id)] => others::note(ui, app, id),
        _ => others::several(ui, app),
    };
    let closes = kit::drawer(ui, title, |ui| {
        ScrollArea::vertical().id_salt((&selection, user_type)).auto_shrink(false).show(ui, |ui| {
            ui.push_id((&selection, user_type), content);
            ui.add_space(16.0);
        });
    });
    closes.then(|| app.view_mut().map(|view| view.select([])))?
}

/// A row with a button at its end that shows while the pointer is over it. Says which was clicked.
fn removable(ui: &mut Ui, row: Row, remove_label: &str) -> (bool, bool) {
    let is_pointed =
        ui.rect_contains_pointer(Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), kit::ROW_HEIGHT)));
    let response = ui.add(row.trailing_room(if is_pointed { 22.0 } else { 0.0 }));
    let corner = Rect::from_center_size(response.rect.right_center() - vec2(14.0, 0.0), vec2(22.0, 22.0));
    let removes = ui.new_child(egui::UiBuilder::new().max_rect(corner));
    (response.clicked(), is_pointed && { removes }.add(Button::tool(Icon::TRASH, remove_label).small()).clicked())
}

/// Shows only the start of a long list, so that the sections under it stay in reach. `list` is
/// given how many rows to show, which is at least `needed`.
fn folding(ui: &mut Ui, noun: &str, count: usize, needed: usize, list: impl FnOnce(&mut Ui, usize)) {
    let id = ui.make_persistent_id(noun);
    let is_long = count > FOLDED_ROWS + 3 && needed <= FOLDED_ROWS;
    let is_folded = is_long && ui.data(|data| data.get_temp(id)).unwrap_or(true);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        list(ui, if is_folded { FOLDED_ROWS } else { count });
        let label = if is_folded { format!("Show all {count} {noun}") } else { format!("Show fewer {noun}") };
        if is_long && ui.add(Button::new(&label).small().quiet().colour(kit::colours(ui).accent)).clicked() {
            ui.data_mut(|data| data.insert_temp(id, !is_folded));
        }
    });
}

/// The details of one row, set off from the list round them.
fn details<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let colours = kit::colours(ui);
    let frame =
        egui::Frame::new().fill(colours.canvas).stroke((1.0, colours.hairline)).corner_radius(8).inner_margin(10);
    let shown = frame.outer_margin(egui::Margin::symmetric(0, 4)).show(ui, |ui| {
        ui.take_available_width();
        ui.spacing_mut().item_spacing.y = 6.0;
        content(ui)
    });
    shown.inner
}
