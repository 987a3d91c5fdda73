//! One sheet of a diagram, projected to cards, lines and group boxes, and kept up to date cheaply.

mod card;
mod cards;
mod check;
mod drag;
mod lines;
mod relations;
mod room;
mod signs;
mod store;

use crowfoot_schema::{Cancelled, ConstraintId, ContextId, Diagram, GroupId, Note, NoteId, Progress, Sheet, TableId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::board::{Board, SignId, segments};
use crate::geometry::{Geometry, GeometryRelation, GeometryTable, coordinates};
use crate::rect::Rect;
pub use card::{Card, CardKind, Row, Rows};
pub use check::{Crossing, LineCheck};
use drag::Drag;
use lines::Effort;
use relations::Relations;
pub use relations::{End, Line};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupBox {
    pub id: GroupId,
    /// With the padding and the band for the title.
    pub rect: Rect,
    pub name: String,
    pub colour: u8,
}

/// What was added, changed or removed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PictureChanges {
    pub cards: Vec<TableId>,
    pub lines: Vec<ConstraintId>,
    pub groups: Vec<GroupId>,
    pub notes: Vec<NoteId>,
}

/// It never fails and never waits. A card with no place gets one for the time being. A line whose
/// stored route does not fit is routed again while a small budget lasts, and is a plain draft after that.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    diagram: Diagram,
    context: Option<ContextId>,
    rows: Rows,
    relations: Relations,
    cards: FxHashMap<TableId, Card>,
    groups: FxHashMap<GroupId, GroupBox>,
    group_of: FxHashMap<TableId, GroupId>,
    colours: FxHashMap<TableId, u8>,
    /// The cards of the context view.
    members: FxHashSet<TableId>,
    board: Board,
    /// The cards and lines that are not as the sheet has them.
    provisional_cards: FxHashSet<TableId>,
    provisional_lines: FxHashSet<ConstraintId>,
    drag: Drag,
}

/// What one update has touched so far. Cards are dealt with first, and lines once those stand still.
#[derive(Default)]
pub(crate) struct Pending {
    /// Each card as it was before the update.
    cards: FxHashMap<TableId, Option<Card>>,
    /// The cards that are not on the board yet.
    unplaced: FxHashSet<TableId>,
    /// The cards whose sides have moved, so that all their lines are pending too.
    displaced: Vec<TableId>,
    lines: FxHashSet<ConstraintId>,
    changed_lines: FxHashSet<ConstraintId>,
    groups: FxHashMap<GroupId, Option<GroupBox>>,
    notes: Vec<NoteId>,
    /// Where each note and title was before the update.
    signs: FxHashMap<SignId, Option<Rect>>,
}

impl Picture {
    pub fn new(diagram: &Diagram, context: Option<ContextId>, rows: Rows) -> Self {
        let mut picture = Self::blank(context, rows);
        picture.update(diagram);
        picture
    }

    pub(crate) fn blank(context: Option<ContextId>, rows: Rows) -> Self {
        Self { context, rows, ..Self::default() }
    }

    /// Shows any other diagram, at a cost that follows how much the two differ. It ends a drag.
    pub fn update(&mut self, diagram: &Diagram) -> PictureChanges {
        let mut pending = self.follow(diagram);
        self.place_hastily(&mut pending);
        self.frame_groups(&mut pending);
        self.mend_lines_hastily(&mut pending, Effort::Hasty);
        self.changes(pending)
    }

    /// How many lines are plain shapes that may run through cards.
    pub fn drafts(&self) -> usize {
        self.provisional_lines.iter().filter(|id| self.board.wire(id.0).is_some_and(|wire| wire.draft)).count()
    }

    /// Routes properly every line that is not drawn as it is stored. On a large sheet it takes a while.
    pub fn refine(&mut self, progress: &Progress) -> Result<PictureChanges, Cancelled> {
        let mut refined = self.clone();
        let mut pending = Pending { lines: self.provisional_lines.clone(), ..Pending::default() };
        refined.mend_lines(&mut pending, Effort::Thorough, progress)?;
        *self = refined;
        Ok(self.changes(pending))
    }

    fn mend_lines_hastily(&mut self, pending: &mut Pending, effort: Effort) {
        // Nobody else holds this progress, so the work cannot be cancelled.
        self.mend_lines(pending, effort, &Progress::default()).unwrap_or_default();
    }

    fn changes(&self, pending: Pending) -> PictureChanges {
        let cards = pending.cards.into_iter().filter(|(id, was)| was.as_ref() != self.cards.get(id));
        let groups = pending.groups.into_iter().filter(|(id, was)| was.as_ref() != self.groups.get(id));
        PictureChanges {
            cards: cards.map(|(id, _)| id).collect(),
            lines: pending.changed_lines.into_iter().collect(),
            groups: groups.map(|(id, _)| id).collect(),
            notes: pending.notes,
        }
    }

    pub fn diagram(&self) -> &Diagram {
        &self.diagram
    }

    pub fn context(&self) -> Option<ContextId> {
        self.context
    }

    pub fn rows(&self) -> Rows {
        self.rows
    }

    fn sheet(&self) -> Option<&Sheet> {
        self.diagram.sheet_of(self.context)
    }

    pub fn card(&self, id: TableId) -> Option<&Card> {
        self.cards.get(&id)
    }

    /// In no meaningful order.
    pub fn cards(&self) -> impl Iterator<Item = &Card> {
        self.cards.values()
    }

    pub fn sorted_cards(&self) -> Vec<&Card> {
        self.cards().sorted_unstable_by_key(|card| &card.title).collect()
    }

    pub fn cards_in(&self, area: Rect) -> impl Iterator<Item = &Card> {
        self.board.nodes_in(area).filter_map(|(id, _)| self.card(TableId(id)))
    }

    pub fn line(&self, id: ConstraintId) -> Option<&Line> {
        self.relations.lines.get(&id).filter(|line| !line.points.is_empty())
    }

    /// In no meaningful order.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.relations.lines.values().filter(|line| !line.points.is_empty())
    }

    pub fn sorted_lines(&self) -> Vec<&Line> {
        self.lines().sorted_by_cached_key(|line| self.line_order(line)).collect()
    }

    pub fn lines_of(&self, table: TableId) -> impl Iterator<Item = &Line> {
        self.relations.at(table).filter(|line| !line.points.is_empty())
    }

    pub fn lines_in(&self, area: Rect) -> Vec<&Line> {
        let filed = self.board.wires_in(area).map(ConstraintId).filter(|id| !self.drag.floating.contains(id));
        let is_inside = |line: &&Line| segments(&line.points).any(|(from, to)| Rect::spanning(from, to).touches(area));
        let floating = self.drag.floating.iter().filter_map(|&id| self.line(id)).filter(is_inside);
        filed.filter_map(|id| self.line(id)).chain(floating).collect()
    }

    fn line_order(&self, line: &Line) -> impl Ord + use<'_> {
        let end = |end: &End| self.card(end.table).map(|card| (&card.title, card.port_offset(&end.columns)));
        (end(&line.child), end(&line.parent), line.child.columns.len(), line.is_virtual)
    }

    pub fn group(&self, id: GroupId) -> Option<&GroupBox> {
        self.groups.get(&id)
    }

    /// A group with no card has no box.
    pub fn groups(&self) -> impl Iterator<Item = &GroupBox> {
        self.groups.values()
    }

    pub fn notes(&self) -> impl Iterator<Item = (NoteId, &Note)> {
        self.sheet().into_iter().flat_map(|sheet| &sheet.notes).map(|(&id, note)| (id, &**note))
    }

    fn note_rects(&self) -> impl Iterator<Item = Rect> {
        self.notes().map(|(_, note)| signs::note_rect(note))
    }

    pub fn bounds(&self) -> Option<Rect> {
        let boxes = self.cards().map(|card| card.rect).chain(self.groups().map(|group| group.rect));
        Rect::around(boxes.chain(self.note_rects()).chain(self.lines().map(|line| line.bounds)))
    }

    pub fn geometry(&self) -> Geometry {
        let name = |id| self.diagram.schema.name_of(id).map(ToString::to_string).unwrap_or_default();
        let table = |card: &Card| GeometryTable {
            id: name(card.id),
            x: Some(card.rect.min.x.into()),
            y: Some(card.rect.min.y.into()),
            w: card.rect.width().into(),
            h: card.rect.height().into(),
        };
        let lines = self.sorted_lines();
        let numbered = lines.chunk_by(|a, b| a.child.table == b.child.table).flat_map(|lines| lines.iter().enumerate());
        let relations = numbered.filter_map(|(number, line)| {
            let (link, from) = (self.link(line)?, name(line.child.table));
            Some(GeometryRelation {
                id: format!("{from}#{number}"),
                from,
                to: name(line.parent.table),
                from_y: link.child.offset.into(),
                to_y: link.parent.offset.into(),
                points: coordinates(&line.points),
            })
        });
        Geometry { tables: self.sorted_cards().into_iter().map(table).collect(), relations: relations.collect() }
    }
}
