//! The context map: one node for each context view, and the keys that lead from one to another.

use std::f32::consts::TAU;
use std::rc::Rc;

use crowfoot_analysis::dependencies::{Arrow, ContextMap};
use crowfoot_schema::{ContextId, Diagram};
use crowfoot_workspace::edit::Command;
use egui::epaint::QuadraticBezierShape;
use egui::{
    Align2, Color32, Pos2, Rect, Role, ScrollArea, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Dialog;
use crate::kit::{self, Button, Icon, Row};
use crate::{App, Cached};

const NODE_SIZE: Vec2 = vec2(132.0, 44.0);
const LIST_WIDTH: f32 = 280.0;
/// With more arrows than this, counts are shown only on those that are lit.
const MOST_COUNTED: usize = 40;

#[derive(Default)]
pub struct ContextMapDialog {
    map: Cached<u64, Rc<ContextMap>>,
    /// The arrows, by their ends, of the cycle or the arrow that was picked.
    picked: Vec<(ContextId, ContextId)>,
}

fn name(diagram: &Diagram, id: ContextId) -> &str {
    diagram.contexts.get(&id).map_or("", |view| &view.name)
}

/// The nodes stand on an ellipse, where no arrow passes through a third one.
fn places(map: &ContextMap, room: Rect) -> FxHashMap<ContextId, Rect> {
    let size = NODE_SIZE * (12.0 / map.views.len() as f32).clamp(0.55, 1.0);
    let radii = if map.views.len() > 1 { (room.size() - size) / 2.0 - Vec2::splat(16.0) } else { Vec2::ZERO };
    let at = |place: usize| room.center() - Vec2::angled(TAU * place as f32 / map.views.len() as f32) * radii;
    map.views.iter().enumerate().map(|(place, &id)| (id, Rect::from_center_size(at(place), size))).collect()
}

/// It bends to its right, so that the arrow back does not cover it. Gives the place of its count,
/// short of the middle, where arrows cross.
fn paint_arrow(ui: &Ui, from: Rect, to: Rect, stroke: Stroke) -> Pos2 {
    let bend = from.center().lerp(to.center(), 0.5) + (to.center() - from.center()).normalized().rot90() * 36.0;
    let edge = |node: Rect| node.expand(3.0).intersects_ray_from_center((bend - node.center()).normalized());
    let curve =
        QuadraticBezierShape::from_points_stroke([edge(from), bend, edge(to)], false, Color32::TRANSPARENT, stroke);
    let (tip, back) = (edge(to), (bend - edge(to)).normalized() * 9.0);
    let middle = curve.sample(0.36);
    ui.painter().add(curve);
    ui.painter().add(Shape::convex_polygon(
        vec![tip, tip + back + back.rot90() * 0.45, tip + back - back.rot90() * 0.45],
        stroke.color,
        Stroke::NONE,
    ));
    middle
}

impl ContextMapDialog {
    /// Gives the view that was clicked.
    fn draw(&mut self, ui: &mut Ui, diagram: &Diagram, map: &ContextMap, size: Vec2) -> Option<ContextId> {
        let (room, colours) = (ui.allocate_space(size).1, kit::colours(ui));
        ui.painter().rect(room, 10, colours.canvas, (1.0, colours.hairline), StrokeKind::Inside);
        let places = places(map, room);
        let pointed = map.views.iter().copied().find(|id| ui.rect_contains_pointer(places[id]));
        let is_lit = |arrow: &Arrow| {
            pointed.map_or(self.picked.contains(&(arrow.from, arrow.to)), |id| [arrow.from, arrow.to].contains(&id))
        };
        let (dims, mut counts) = (pointed.is_some() || !self.picked.is_empty(), Vec::new());
        for arrow in &map.arrows {
            let colour = if arrow.in_cycle { colours.warning } else { colours.muted };
            let colour = colour.gamma_multiply(if dims && !is_lit(arrow) { 0.15 } else { 1.0 });
            let middle = paint_arrow(
                ui,
                places[&arrow.from],
                places[&arrow.to],
                Stroke::new(if is_lit(arrow) { 2.0 } else { 1.3 }, colour),
            );
            if is_lit(arrow) || (!dims && map.arrows.len() <= MOST_COUNTED) {
                counts.push((arrow, middle, colour));
            }
        }
        for (arrow, middle, colour) in counts {
            let rect = Rect::from_center_size(middle, vec2(28.0, 18.0));
            ui.painter().rect(rect, 9, colours.card, (1.0, colour), StrokeKind::Inside);
            ui.painter().text(middle, Align2::CENTER_CENTER, arrow.links.len(), kit::strong(11.0), colours.text);
            if ui.interact(rect, ui.scope_id().with((arrow.from, arrow.to)), Sense::CLICK).clicked() {
                self.picked = vec![(arrow.from, arrow.to)];
            }
        }
        map.views.iter().copied().filter(|&id| node(ui, diagram, id, places[&id])).max()
    }

    fn list(&mut self, ui: &mut Ui, diagram: &Diagram, map: &ContextMap) {
        let mut pick = |ui: &mut Ui, row: Row, arrows: Vec<(ContextId, ContextId)>| {
            let is_picked = self.picked == arrows;
            if ui.add(row.selected(is_picked)).clicked() {
                self.picked = if is_picked { Vec::new() } else { arrows };
            }
        };
        kit::section(ui, &kit::counted(map.cycles.len(), "cycle"), None);
        kit::rows(ui, map.cycles.len(), |ui, place| {
            let cycle = &map.cycles[place];
            let words = cycle.iter().chain(cycle.first()).map(|&id| name(diagram, id)).join(" → ");
            let row = Row::new(&words).icon(Icon::REFRESH).icon_colour(kit::colours(ui).warning);
            pick(ui, row, cycle.iter().copied().circular_tuple_windows().collect());
        });
        kit::section(ui, "Keys between views", None);
        kit::rows(ui, map.arrows.len(), |ui, place| {
            let Arrow { from, to, links, .. } = &map.arrows[place];
            let (words, count) =
                (format!("{} → {}", name(diagram, *from), name(diagram, *to)), links.len().to_string());
            pick(ui, Row::new(&words).detail(&count), vec![(*from, *to)]);
        });
    }

    fn keys(&self, ui: &mut Ui, diagram: &Diagram, map: &ContextMap) {
        let picked = map.arrows.iter().filter(|arrow| self.picked.contains(&(arrow.from, arrow.to)));
        let links = picked.flat_map(|arrow| &arrow.links).collect_vec();
        if links.is_empty() {
            kit::muted(
                ui,
                "An arrow points to the view that is depended on. Pick one to see its keys, or a view to open it.",
            );
        }
        ScrollArea::vertical().id_salt("keys").max_height(3.5 * kit::ROW_HEIGHT).show(ui, |ui| {
            kit::rows(ui, links.len(), |ui, place| {
                _ = ui.add(Row::new(&links[place].condition(&diagram.schema)).mono().icon(Icon::LINK))
            });
        });
    }
}

/// Says whether it was clicked.
fn node(ui: &Ui, diagram: &Diagram, id: ContextId, rect: Rect) -> bool {
    let (response, colours) = (ui.interact(rect, ui.scope_id().with(id), Sense::click()), kit::colours(ui));
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Open {}", name(diagram, id))));
    let border = if response.hovered() || response.has_focus() { colours.accent } else { colours.border };
    ui.painter().rect(rect, 9, colours.card, (1.0, border), StrokeKind::Inside);
    let (title, has_room) =
        (kit::one_line(ui, name(diagram, id), kit::strong(12.5), rect.width() - 12.0), rect.height() > 36.0);
    ui.painter().galley(
        rect.center() - title.size() / 2.0 - vec2(0.0, if has_room { 8.0 } else { 0.0 }),
        title,
        colours.text,
    );
    if let Some(view) = diagram.contexts.get(&id).filter(|_| has_room) {
        ui.painter().text(
            rect.center() + vec2(0.0, 9.0),
            Align2::CENTER_CENTER,
            kit::counted(view.tables.len(), "table"),
            kit::sans(11.0),
            colours.muted,
        );
    }
    response.clicked()
}

fn offer_views(ui: &mut Ui, app: &mut App, diagram: &Diagram) {
    kit::muted(
        ui,
        "The map shows how context views depend on each other, and there are none yet. Select some tables and choose New context view.",
    );
    let button = Button::new("Make a view of each group").primary();
    if kit::footer(ui, |ui| ui.add_enabled(!diagram.sheet.groups.is_empty(), button).clicked()) {
        let make = |sheet: &mut crowfoot_workspace::edit::OnSheet, _: &_| {
            for group in sheet.diagram.sheet.groups.clone().values() {
                let tables = Some(group.tables.iter().map(|&id| id.into()).collect());
                sheet.apply(Command::SetContextView {
                    name: group.name.clone(),
                    tables,
                    description: None,
                    rename_to: None,
                })?;
            }
            Ok("Create a context view of each group".to_owned())
        };
        app.edit_slowly("Arranging the views", make, App::report);
    }
}

impl Dialog for ContextMapDialog {
    fn title(&self) -> String {
        "Context map".to_owned()
    }

    fn width(&self) -> f32 {
        if self.map.latest().is_some_and(|map| map.views.is_empty()) { 440.0 } else { 1040.0 }
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let Some(tab) = app.tab() else { return ui.close() };
        let (state, rows) = (tab.state.clone(), tab.sheet.picture().rows());
        let diagram = &state.diagram;
        let map = self.map.get(tab.structure, || Rc::new(ContextMap::of(diagram))).clone();
        if map.views.is_empty() {
            return offer_views(ui, app, diagram);
        }
        let size = vec2(ui.available_width() - LIST_WIDTH, (ui.content_rect().height() - 340.0).clamp(240.0, 520.0));
        let opened = ui.horizontal_top(|ui| {
            let opened = self.draw(ui, diagram, &map, size);
            ui.vertical(|ui| {
                ScrollArea::vertical()
                    .max_height(size.y)
                    .min_scrolled_height(size.y)
                    .show(ui, |ui| self.list(ui, diagram, &map))
            });
            opened
        });
        self.keys(ui, diagram, &map);
        if opened.inner.is_some() {
            app.show_sheet(opened.inner, rows, None);
            ui.close();
        }
    }
}
