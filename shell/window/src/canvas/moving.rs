//! Dragging cards and notes, with their lines following, and snapping them to their neighbours.

use crowfoot_layout::Rect;
use crowfoot_render::{Detail, Item};
use crowfoot_schema::{GroupId, NoteId, Point, TableId};
use crowfoot_workspace::edit::OnSheet;
use egui::{CursorIcon, Stroke, StrokeKind, Ui};
use rustc_hash::FxHashSet;

use crate::{App, View, kit};

pub const GRID: i32 = 8;
/// How near, in points, an edge must come to another to snap to it.
const SNAP_REACH: f32 = 6.0;
/// More cards than this, with their lines, cannot follow within a frame. Their outlines do.
const MOST_MOVED_LIVE: usize = 200;

pub struct Move {
    grabbed: Point,
    cards: Vec<TableId>,
    carried: FxHashSet<TableId>,
    notes: Vec<NoteId>,
    /// Round everything that moves, where it started.
    bounds: Rect,
    offset: Point,
    /// The scene's revision once it showed that offset.
    shown: Option<u64>,
}

/// A straight line that two things share: how far to move to reach it, where it is, and the other thing.
type Guide = (i32, i32, Rect);

fn shifted(rect: Rect, by: Point) -> Rect {
    Rect::new(Point::new(rect.min.x + by.x, rect.min.y + by.y), rect.size())
}

impl Move {
    pub fn new(view: &View, grabbed: Point) -> Self {
        let (cards, notes) = (view.carried_cards(), view.selected_notes());
        let items = cards.iter().copied().map(Item::Card).chain(notes.iter().copied().map(Item::Note));
        let bounds = Rect::around(items.filter_map(|item| view.scene.bounds_of(item))).unwrap_or_default();
        Self {
            grabbed,
            carried: cards.iter().copied().collect(),
            cards,
            notes,
            bounds,
            offset: Point::default(),
            shown: None,
        }
    }

    pub fn advance(&mut self, ui: &Ui, view: &mut View, at: Point, snaps: bool) {
        ui.set_cursor_icon(CursorIcon::Grabbing);
        let free = Point::new(at.x - self.grabbed.x, at.y - self.grabbed.y);
        let offset = if snaps { self.snapped(ui, view, free) } else { free };
        if self.cards.len() > MOST_MOVED_LIVE {
            self.offset = offset;
            self.paint_outlines(ui, view);
        } else if offset != self.offset || self.shown != Some(view.scene.revision()) {
            if !self.notes.is_empty() {
                let (mut diagram, context) = (view.diagram().clone(), view.picture().context());
                let further = Point::new(offset.x - self.offset.x, offset.y - self.offset.y);
                if (OnSheet { diagram: &mut diagram, context }).shift(&[], &self.notes, further).is_ok() {
                    view.update(&diagram);
                }
            }
            view.scene.drag(&self.cards, offset);
            (self.offset, self.shown) = (offset, Some(view.scene.revision()));
        }
        if let Some(group) = self.group_under(view, at).and_then(|id| view.picture().group(id)) {
            let stroke = Stroke::new(2.0, kit::colour(kit::theme(ui).group(group.colour)));
            ui.painter().rect_stroke(
                view.window_rect(group.rect),
                16.0 * view.camera.zoom,
                stroke,
                StrokeKind::Outside,
            );
        }
    }

    fn paint_outlines(&self, ui: &Ui, view: &View) {
        let (Point { x, y }, accent) = (self.offset, kit::colours(ui).accent);
        let arriving = shifted(view.camera.visible(), Point::new(-x, -y));
        let in_sight = (view.camera.detail() > Detail::Blocks).then(|| view.picture().cards_in(arriving));
        let cards = in_sight.into_iter().flatten().filter(|card| self.carried.contains(&card.id));
        for rect in cards.map(|card| card.rect).chain([self.bounds]) {
            let outline = view.window_rect(shifted(rect, self.offset));
            ui.painter().rect_stroke(outline, 0, Stroke::new(1.5, accent), StrokeKind::Inside);
        }
    }

    /// Snaps to an edge or the middle of a card in sight, and otherwise to the grid.
    fn snapped(&self, ui: &Ui, view: &View, free: Point) -> Point {
        let moved = shifted(self.bounds, free);
        let in_sight = (view.camera.detail() > Detail::Blocks).then(|| view.picture().cards_in(view.camera.visible()));
        let others: Vec<_> = in_sight
            .into_iter()
            .flatten()
            .filter(|card| !self.carried.contains(&card.id))
            .map(|card| card.rect)
            .collect();
        let reach = (SNAP_REACH / view.camera.zoom) as i32;
        let guide = |along: fn(Point) -> i32| -> Option<Guide> {
            let marks = |rect: Rect| [rect.min, rect.centre(), rect.max].map(along);
            let guides = others.iter().flat_map(|&other| {
                marks(other).into_iter().zip(marks(moved)).map(move |(its, own)| (its - own, its, other))
            });
            let apart =
                |other: Rect| other.centre().x.abs_diff(moved.centre().x) + other.centre().y.abs_diff(moved.centre().y);
            guides.filter(|guide| guide.0.abs() <= reach).min_by_key(|&(shift, _, other)| (shift.abs(), apart(other)))
        };
        let (upright, level) = (guide(|point| point.x), guide(|point| point.y));
        let draw = |from, to| {
            ui.painter()
                .line_segment([from, to].map(|end| view.window_from_canvas(end)), (1.0, kit::colours(ui).accent))
        };
        if let Some((_, x, other)) = upright {
            draw(Point::new(x, moved.union(other).min.y), Point::new(x, moved.union(other).max.y));
        }
        if let Some((_, y, other)) = level {
            draw(Point::new(moved.union(other).min.x, y), Point::new(moved.union(other).max.x, y));
        }
        let shift = |guide: Option<Guide>, start: i32| {
            guide.map_or(GRID / 2 - (start + GRID / 2).rem_euclid(GRID), |guide| guide.0)
        };
        Point::new(free.x + shift(upright, moved.min.x), free.y + shift(level, moved.min.y))
    }

    /// The group that the cards would join if they were let go here.
    fn group_under(&self, view: &View, at: Point) -> Option<GroupId> {
        if self.cards.is_empty() || view.selection.iter().any(|item| matches!(item, Item::Group(_))) {
            return None;
        }
        let own: FxHashSet<_> = self.cards.iter().filter_map(|&id| view.picture().card(id)?.group).collect();
        // A box that the drag began in is only in the way.
        let entered = view
            .picture()
            .groups()
            .filter(|group| group.rect.contains(at) && !group.rect.contains(self.grabbed) && !own.contains(&group.id));
        entered.min_by_key(|group| group.rect.width()).map(|group| group.id)
    }

    pub fn end(self, app: &mut App, at: Point) -> Option<()> {
        let joined = self.group_under(app.view()?, at);
        app.rearrange(self.cards.len(), move |sheet| {
            let summary = sheet.shift(&self.cards, &self.notes, self.offset)?;
            joined.map_or(Ok(summary), |group| sheet.regroup(&self.cards, Some(group)))
        });
        Some(())
    }
}
