//! A scene with a camera on it, and what the person has picked there.

use crowfoot_analysis::search::columns_of_type;
use crowfoot_layout::{Picture, Rect};
use crowfoot_render::{Camera, Canvas, Item, Scene};
use crowfoot_schema::{ColumnId, ConstraintId, Diagram, Note, NoteId, Point, TableId, TypeId};
use egui::{Pos2, Vec2, pos2};
use itertools::Itertools;

use crate::canvas::Minimap;

const FLIGHT_SECONDS: f64 = 0.32;
/// Points kept between something revealed and the canvas's edge.
const REVEAL_MARGIN: f32 = 32.0;
const TOOLBAR_HEIGHT: f32 = 36.0;
/// In-place editors are drawn at natural size, and would dwarf a card that is much smaller.
const LEAST_EDITING_ZOOM: f32 = 0.7;

/// Where the camera should go. It is worked out on each frame, since panels may open on the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    Everything,
    Fit(Rect),
    /// In the middle, at a readable size.
    Show(Rect),
    /// As little movement as brings it on screen.
    Reveal(Rect),
    /// The same, and near enough to type into.
    Edit(Rect),
    Exactly {
        centre: [f64; 2],
        zoom: f32,
    },
}

struct Flight {
    aim: Aim,
    /// The camera and the time at which it took off.
    start: Option<(Camera, f64)>,
}

pub struct View {
    pub scene: Scene,
    pub camera: Camera,
    pub canvas: Canvas,
    /// Where it is in the window. Nowhere, until it has been shown.
    pub rect: egui::Rect,
    pub selection: Vec<Item>,
    /// The current row of the one selected table.
    pub row: Option<(TableId, ColumnId)>,
    /// A type has no card, but can be selected for the inspector.
    pub user_type: Option<TypeId>,
    /// The columns that have that type.
    pub type_uses: Vec<(TableId, ColumnId)>,
    /// Lit without being selected.
    pub lit: Vec<Item>,
    /// Where the pointer is on the canvas, or where it opened the context menu.
    pub(crate) pointer: Option<Point>,
    pub(crate) minimap: Minimap,
    /// The points at the top that a floating bar covers.
    pub(crate) covered: f32,
    /// What the pointer is over, and since when.
    pub(crate) hovered: Option<(Item, f64)>,
    flight: Option<Flight>,
}

impl View {
    /// It opens on the whole scene.
    pub fn new(scene: Scene) -> Self {
        Self {
            scene,
            camera: Camera::new([1.0; 2], 1.0),
            canvas: Canvas::default(),
            rect: egui::Rect::NOTHING,
            selection: Vec::new(),
            row: None,
            user_type: None,
            type_uses: Vec::new(),
            lit: Vec::new(),
            pointer: None,
            minimap: Minimap::default(),
            covered: 0.0,
            hovered: None,
            flight: Some(Flight { aim: Aim::Everything, start: None }),
        }
    }

    pub fn picture(&self) -> &Picture {
        self.scene.picture()
    }

    pub fn diagram(&self) -> &Diagram {
        self.picture().diagram()
    }

    /// Shows another state of the diagram, and lets go of whatever it no longer has.
    pub fn update(&mut self, diagram: &Diagram) {
        self.scene.update(diagram);
        self.forget_the_lost();
    }

    pub fn set_picture(&mut self, picture: Picture) {
        self.scene.set_picture(picture);
        self.forget_the_lost();
    }

    fn forget_the_lost(&mut self) {
        let (scene, schema) = (&self.scene, &self.scene.picture().diagram().schema);
        self.selection.retain(|&item| scene.bounds_of(item).is_some());
        self.row.take_if(|(table, id)| schema.columns_of(*table).iter().all(|column| column.id != *id));
        self.user_type.take_if(|id| !schema.types.contains(*id));
    }

    pub fn select(&mut self, items: impl IntoIterator<Item = Item>) {
        self.selection = items.into_iter().unique().filter(|&item| self.scene.bounds_of(item).is_some()).collect();
        (self.row, self.user_type, self.type_uses) = (None, None, Vec::new());
    }

    /// Lights the tables that use the type, and flies to them.
    pub fn go_to_type(&mut self, id: TypeId) {
        self.select([]);
        (self.user_type, self.type_uses) = (Some(id), columns_of_type(&self.diagram().schema, id));
        if let Some(area) =
            Rect::around(self.type_uses.iter().filter_map(|&(table, _)| self.scene.bounds_of(Item::Card(table))))
        {
            self.fly(Aim::Fit(area));
        }
    }

    pub fn select_row(&mut self, table: TableId, column: Option<ColumnId>) {
        self.select([Item::Card(table)]);
        self.row = column.map(|column| (table, column));
    }

    pub fn only_selected(&self) -> Option<Item> {
        self.selection.iter().copied().exactly_one().ok()
    }

    /// The one selected card, if it is a table and not a view.
    pub fn only_table(&self) -> Option<TableId> {
        match self.only_selected()? {
            Item::Card(id) if self.diagram().schema.tables.contains(id) => Some(id),
            _ => None,
        }
    }

    pub fn selected_cards(&self) -> Vec<TableId> {
        self.selection.iter().filter_map(|item| if let Item::Card(id) = item { Some(*id) } else { None }).collect()
    }

    pub fn selected_notes(&self) -> Vec<NoteId> {
        self.selection.iter().filter_map(|item| if let Item::Note(id) = item { Some(*id) } else { None }).collect()
    }

    pub fn selected_lines(&self) -> Vec<ConstraintId> {
        self.selection.iter().filter_map(|item| if let Item::Line(id) = item { Some(*id) } else { None }).collect()
    }

    /// The selected cards, and those of the selected groups.
    pub fn carried_cards(&self) -> Vec<TableId> {
        let groups = self.diagram().sheet_of(self.picture().context()).map(|sheet| &sheet.groups);
        let selected_groups =
            self.selection.iter().filter_map(|item| if let Item::Group(id) = item { groups?.get(id) } else { None });
        let members =
            selected_groups.flat_map(|group| &group.tables).copied().filter(|&id| self.picture().card(id).is_some());
        self.selected_cards().into_iter().chain(members).unique().collect()
    }

    pub fn selection_bounds(&self) -> Option<Rect> {
        Rect::around(self.selection.iter().filter_map(|&item| self.scene.bounds_of(item)))
    }

    pub fn note(&self, id: NoteId) -> Option<&Note> {
        self.diagram().sheet_of(self.picture().context())?.notes.get(&id).map(|note| &**note)
    }

    /// A column's row, if the card shows it.
    pub fn row_bounds(&self, table: TableId, column: ColumnId) -> Option<Rect> {
        let card = self.picture().card(table)?;
        Some(card.row_rect(card.row_of(column)?))
    }

    /// Selects a card, or one of its rows, and flies to it. Says whether it is here.
    pub fn go_to(&mut self, table: TableId, column: Option<ColumnId>) -> bool {
        let table = self.diagram().schema.partition_root(table);
        let Some(card) = self.scene.bounds_of(Item::Card(table)) else { return false };
        self.select_row(table, column);
        let row = column.and_then(|column| self.row_bounds(table, column));
        // The top of a tall card would leave a low row out of sight.
        self.fly(Aim::Show(row.filter(|row| row.min.y - card.min.y > 400).unwrap_or(card)));
        true
    }

    pub fn fly(&mut self, aim: Aim) {
        self.flight = Some(Flight { aim, start: None });
    }

    /// Goes there with no flight, as when the picture itself is another.
    pub fn jump(&mut self, aim: Aim) {
        self.fly(aim);
        self.rect = egui::Rect::NOTHING;
    }

    pub fn stop_flying(&mut self) {
        self.flight = None;
    }

    pub fn is_flying(&self) -> bool {
        self.flight.is_some()
    }

    /// The centre and the zoom to come back to. A view that is still to be fitted has none.
    pub fn resting_place(&self) -> Option<([f64; 2], f32)> {
        let is_unfitted = self.flight.as_ref().is_some_and(|flight| flight.aim == Aim::Everything);
        (!is_unfitted).then(|| self.destination()).map(|camera| (camera.centre, camera.zoom))
    }

    /// The camera as it will be when it has landed.
    pub fn destination(&self) -> Camera {
        let Some(Flight { aim, start }) = &self.flight else { return self.camera };
        let from = start.map_or(self.camera, |(camera, _)| Camera { size: self.camera.size, ..camera });
        match *aim {
            Aim::Everything => self
                .picture()
                .bounds()
                .map_or(Camera::new(from.size, from.pixels_per_point), |all| self.fitted(from, all)),
            Aim::Fit(area) => self.fitted(from, area),
            Aim::Show(area) => from.showing(area),
            Aim::Edit(area) if from.zoom < LEAST_EDITING_ZOOM => {
                let mut nearer = from;
                nearer.zoom_about(from.screen_from_canvas(area.min), 1.0 / from.zoom);
                self.revealing(nearer, area)
            }
            Aim::Reveal(area) | Aim::Edit(area) => self.revealing(from, area),
            Aim::Exactly { centre, zoom } => Camera { centre, zoom, ..from },
        }
    }

    /// Gives the view its place for this frame. What it shows stays still when a panel comes or goes.
    pub(crate) fn advance(&mut self, context: &egui::Context, rect: egui::Rect) {
        if let Some(flight) = self.flight.as_mut().filter(|flight| flight.aim == Aim::Everything) {
            flight.aim = self.scene.picture().bounds().map_or(Aim::Everything, Aim::Fit);
        }
        let was_shown = self.rect.is_positive();
        if was_shown && rect != self.rect {
            let shift = self.rect.center() - rect.center();
            let start = self.flight.as_mut().and_then(|flight| flight.start.as_mut());
            start
                .into_iter()
                .map(|(camera, _)| camera)
                .chain([&mut self.camera])
                .for_each(|camera| camera.pan(shift.into()));
        }
        (self.rect, self.camera.size, self.camera.pixels_per_point) =
            (rect, rect.size().into(), context.pixels_per_point());
        let destination = self.destination();
        let Some(flight) = &mut self.flight else { return };
        let (from, since) = *flight.start.get_or_insert((self.camera, context.time()));
        let share = if was_shown && from != destination { (context.time() - since) / FLIGHT_SECONDS } else { 1.0 };
        self.camera = from.flown_towards(destination, share as f32);
        if share >= 1.0 {
            self.flight = None;
        } else {
            context.request_repaint();
        }
    }

    pub fn window_from_canvas(&self, point: Point) -> Pos2 {
        self.rect.min + Vec2::from(self.camera.screen_from_canvas(point))
    }

    pub fn window_rect(&self, area: Rect) -> egui::Rect {
        egui::Rect::from_min_max(self.window_from_canvas(area.min), self.window_from_canvas(area.max))
    }

    pub fn screen_from_window(&self, position: Pos2) -> [f32; 2] {
        (position - self.rect.min).into()
    }

    pub fn canvas_from_window(&self, position: Pos2) -> Point {
        self.camera.canvas_from_screen(self.screen_from_window(position))
    }

    /// Keeps clear of the toolbar, and of a bar at the top.
    fn fitted(&self, camera: Camera, area: Rect) -> Camera {
        let free = Camera { size: [camera.size[0], camera.size[1] - TOOLBAR_HEIGHT - self.covered], ..camera };
        let mut fitted = Camera { size: camera.size, ..free.fitted(area) };
        fitted.pan([0.0, (self.covered - TOOLBAR_HEIGHT) / 2.0]);
        fitted
    }

    /// Of something too large for the screen, the top left corner is shown.
    fn revealing(&self, mut camera: Camera, area: Rect) -> Camera {
        let free =
            egui::Rect::from_min_max(pos2(0.0, self.covered), pos2(camera.size[0], camera.size[1] - TOOLBAR_HEIGHT));
        let (free, least, most) =
            (free.shrink(REVEAL_MARGIN), camera.screen_from_canvas(area.min), camera.screen_from_canvas(area.max));
        camera.pan([0, 1].map(|axis| (free.max[axis] - most[axis]).min(0.0).max(free.min[axis] - least[axis])));
        camera
    }
}
