//! What is under the pointer.

use crowfoot_layout::metrics::{GROUP_PADDING, GROUP_TITLE_HEIGHT, HEADER_HEIGHT, STUB};
use crowfoot_layout::{Line, Rect};
use crowfoot_schema::{ColumnId, ConstraintId, GroupId, NoteId, Point, TableId};

use super::Light;
use crate::paint::map_labels;
use crate::shape::spot;
use crate::{Camera, Detail, Item, Scene};

/// How near, in points, the pointer must come to a line.
const LINE_REACH: f32 = 5.0;
const NOTE_HANDLE: i32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hit {
    Header(TableId),
    Row(TableId, ColumnId),
    /// Elsewhere on a card, or anywhere on one whose rows are too small to be drawn.
    Card(TableId),
    /// The segment runs from that point of the line to the next.
    Line {
        line: ConstraintId,
        segment: usize,
    },
    LineEnd {
        line: ConstraintId,
        at: TableId,
        other: TableId,
    },
    GroupTitle(GroupId),
    Note(NoteId),
    /// The handle that resizes a note.
    NoteCorner(NoteId),
}

impl Hit {
    pub fn item(self) -> Item {
        match self {
            Self::Header(table) | Self::Row(table, _) | Self::Card(table) => Item::Card(table),
            Self::Line { line, .. } | Self::LineEnd { line, .. } => Item::Line(line),
            Self::GroupTitle(group) => Item::Group(group),
            Self::Note(note) | Self::NoteCorner(note) => Item::Note(note),
        }
    }
}

impl Scene {
    /// The topmost thing drawn at a screen position. On the map, lines are too dense to be picked.
    pub fn pick(&self, camera: &Camera, screen: [f32; 2]) -> Option<Hit> {
        let at = camera.canvas_from_screen(screen);
        match camera.detail() {
            Detail::Blocks => map_labels(self, camera.visible(), camera.zoom)
                .into_iter()
                .find(|label| label.area.contains(spot(at)))
                .map(|label| Hit::GroupTitle(label.group))
                .or_else(|| self.pick_solid(at, Detail::Blocks)),
            detail => {
                let reach = (LINE_REACH / camera.zoom).ceil() as i32;
                self.pick_solid(at, detail).or_else(|| self.pick_line(at, reach)).or_else(|| self.pick_group(at))
            }
        }
    }

    fn topmost(&self, items: impl Iterator<Item = Item>) -> Option<Item> {
        items.max_by_key(|&item| {
            (self.lighting.on(item) == Some(Light::Selected), matches!(item, Item::Note(_)), self.height(item))
        })
    }

    fn pick_solid(&self, at: Point, detail: Detail) -> Option<Hit> {
        let here = Rect::spanning(at, at);
        let item = self.topmost(self.cards_in(here).chain(self.notes_in(here)))?;
        let rect = self.bounds_of(item)?;
        Some(match item {
            Item::Note(id) if distance(at, Rect::spanning(rect.max, rect.max)) <= NOTE_HANDLE => Hit::NoteCorner(id),
            Item::Note(id) => Hit::Note(id),
            Item::Card(id) if detail < Detail::Columns => Hit::Card(id),
            Item::Card(id) if at.y < rect.min.y + HEADER_HEIGHT => Hit::Header(id),
            Item::Card(id) => {
                let card = self.picture.card(id)?;
                let row = card.row_at(at.y).and_then(|index| card.rows.get(index));
                row.map_or(Hit::Card(id), |row| Hit::Row(id, row.column))
            }
            Item::Group(_) | Item::Line(_) => return None,
        })
    }

    fn pick_line(&self, at: Point, reach: i32) -> Option<Hit> {
        let lines = self.picture.lines_in(Rect::spanning(at, at).grown(reach));
        let segments = lines.into_iter().flat_map(|line| {
            let gaps = line.points.windows(2).map(move |ends| distance(at, Rect::spanning(ends[0], ends[1])));
            gaps.enumerate().map(move |(segment, gap)| (gap, line, segment))
        });
        // Of lines that share a trunk, the one that is already lit stays the one under the pointer.
        let rank = |&(gap, line, _): &(i32, &Line, usize)| (-gap, self.lighting.on(Item::Line(line.id)), line.id);
        let (_, line, segment) = segments.filter(|&(gap, ..)| gap <= reach).max_by_key(rank)?;
        let ends =
            [(line.points.first()?, &line.child, &line.parent), (line.points.last()?, &line.parent, &line.child)];
        Some(match ends.into_iter().find(|&(&tip, ..)| distance(at, Rect::spanning(tip, tip)) < STUB) {
            Some((_, own, other)) => Hit::LineEnd { line: line.id, at: own.table, other: other.table },
            None => Hit::Line { line: line.id, segment },
        })
    }

    fn pick_group(&self, at: Point) -> Option<Hit> {
        let is_in_title = |&item: &Item| {
            self.bounds_of(item).is_some_and(|rect| at.y < rect.min.y + GROUP_TITLE_HEIGHT + GROUP_PADDING / 2)
        };
        match self.topmost(self.groups_in(Rect::spanning(at, at)).filter(is_in_title))? {
            Item::Group(group) => Some(Hit::GroupTitle(group)),
            _ => None,
        }
    }
}

/// The larger of the gaps along the two axes.
fn distance(at: Point, rect: Rect) -> i32 {
    (rect.min.x - at.x).max(at.x - rect.max.x).max(rect.min.y - at.y).max(at.y - rect.max.y).max(0)
}
