//! A picture, how it is marked, and a record of which items must be painted again.

mod emphasis;
mod network;
mod pick;
mod segment;
mod tints;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};

use crowfoot_layout::{MAX_COORDINATE, Picture, PictureChanges, Rect};
use crowfoot_schema::{ColumnId, ConstraintId, Diagram, GroupId, Note, NoteId, Point, TableId};
pub use emphasis::Emphasis;
pub(crate) use emphasis::{Light, Lighting};
pub(crate) use network::Network;
pub use pick::Hit;
use rustc_hash::FxHashMap;
pub(crate) use segment::{Deck, Look, MARKS_LENGTH, Segment, Tip, Track};
pub use tints::{Tint, Tints};

use crate::Theme;

/// How far marks, outlines and line ends reach beyond an item's bounds.
pub(crate) const OVERHANG: i32 = 16;
/// A canvas that has missed more touches than this paints everything again.
const MOST_REMEMBERED_TOUCHES: usize = 200_000;
/// If more than this and than half of all have changed, it is quicker to start over.
const MOST_RETRACED_LINES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Group(GroupId),
    Line(ConstraintId),
    Note(NoteId),
    Card(TableId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alert {
    Hint,
    Warning,
    Error,
}

/// Lint marks, on a column's row or, for `None`, on the card's header.
pub type Alerts = FxHashMap<(TableId, Option<ColumnId>), Alert>;

/// What is painted in one go. Lines are painted by track, except where each must stand alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Item(Item),
    Track(Track),
}

/// What lies on what: the smaller of two things is on top, so that neither is wholly hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Height(Reverse<i64>, Point, pub Item);

/// How far a canvas has followed a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bookmark {
    /// Unique among all scenes, and replaced whenever everything changes.
    edition: u64,
    touches: usize,
}

pub struct Scene {
    picture: Picture,
    theme: Theme,
    emphasis: Emphasis,
    pub(crate) lighting: Lighting,
    pub(crate) tints: Tints,
    pub(crate) alerts: Alerts,
    edition: u64,
    revision: u64,
    pub(crate) network: Network,
    touched: Vec<Part>,
}

pub(crate) fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Scene {
    pub fn new(picture: Picture, theme: Theme) -> Self {
        let mut scene = Self {
            picture,
            theme,
            emphasis: Emphasis::default(),
            lighting: Lighting::default(),
            tints: Tints::default(),
            alerts: Alerts::default(),
            edition: unique_number(),
            revision: unique_number(),
            network: Network::default(),
            touched: Vec::new(),
        };
        scene.start_over();
        scene
    }

    pub fn picture(&self) -> &Picture {
        &self.picture
    }

    pub fn theme(&self) -> &Theme {
        &self.theme
    }

    /// Changes with the geometry, the theme and the tints, but not with emphasis.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn update(&mut self, diagram: &Diagram) {
        let changes = self.picture.update(diagram);
        if changes.lines.len() > MOST_RETRACED_LINES.max(self.network.line_count() / 2) {
            return self.start_over();
        }
        self.follow(changes);
        self.relight();
    }

    /// Shows the tables at an offset from their places in the last [`Self::update`].
    pub fn drag(&mut self, tables: &[TableId], offset: Point) {
        let changes = self.picture.drag(tables, offset);
        self.follow(changes);
    }

    pub fn set_picture(&mut self, picture: Picture) {
        self.picture = picture;
        self.start_over();
    }

    pub fn set_theme(&mut self, theme: Theme) {
        if self.theme != theme {
            self.theme = theme;
            self.touch_everything();
        }
    }

    pub fn set_emphasis(&mut self, emphasis: Emphasis) {
        if self.emphasis != emphasis {
            self.emphasis = emphasis;
            self.relight();
        }
    }

    pub fn set_tints(&mut self, tints: Tints) {
        let before = std::mem::replace(&mut self.tints, tints);
        let touched = before.items().chain(self.tints.items()).collect();
        self.touch(touched);
        self.revision = unique_number();
        // The first tint takes the groups' colours from the other cards, and the last gives them back.
        if before.cards.is_empty() != self.tints.cards.is_empty() {
            self.touch_everything();
        }
    }

    pub fn set_alerts(&mut self, alerts: Alerts) {
        let differing = alerts.keys().chain(self.alerts.keys()).filter(|&key| alerts.get(key) != self.alerts.get(key));
        self.touch(differing.map(|&(table, _)| Item::Card(table)).collect());
        self.alerts = alerts;
    }

    pub fn bounds_of(&self, item: Item) -> Option<Rect> {
        match item {
            Item::Group(id) => self.picture.group(id).map(|group| group.rect),
            Item::Line(id) => self.picture.line(id).map(|line| line.bounds),
            Item::Note(id) => self.note(id).map(note_rect),
            Item::Card(id) => self.picture.card(id).map(|card| card.rect),
        }
    }

    /// The cards and notes that a marquee touches, from the top left.
    pub fn items_in(&self, marquee: Rect) -> Vec<Item> {
        let mut items: Vec<_> = self.notes_in(marquee).chain(self.cards_in(marquee)).collect();
        items.sort_by_cached_key(|&item| (self.bounds_of(item).map(|rect| (rect.min.y, rect.min.x)), item));
        items
    }

    pub(crate) fn note(&self, id: NoteId) -> Option<&Note> {
        self.picture.diagram().sheet_of(self.picture.context())?.notes.get(&id).map(|note| &**note)
    }

    /// Whatever may leave a mark in the area, in no order.
    pub(crate) fn drawn_in(&self, area: Rect) -> impl Iterator<Item = Part> {
        self.solids_in(area).chain(self.network.tracks_in(area.grown(OVERHANG)).map(Part::Track))
    }

    /// The same without the lines.
    pub(crate) fn solids_in(&self, area: Rect) -> impl Iterator<Item = Part> {
        let area = area.grown(OVERHANG);
        self.groups_in(area).chain(self.notes_in(area)).chain(self.cards_in(area)).map(Part::Item)
    }

    pub(crate) fn is_drawn_in(&self, part: Part, area: Rect) -> bool {
        let area = area.grown(OVERHANG);
        match part {
            Part::Item(item) => self.bounds_of(item).is_some_and(|bounds| bounds.touches(area)),
            Part::Track(track) => self.network.on(track).any(|segment| segment.touches(area)),
        }
    }

    pub(crate) fn segments(&self, line: ConstraintId) -> Vec<Segment> {
        let tint = self.tints.lines.get(&line).copied();
        self.picture.line(line).map(|line| segment::segments(line, tint).collect()).unwrap_or_default()
    }

    pub(crate) fn height(&self, item: Item) -> Height {
        let rect = self.bounds_of(item).unwrap_or_default();
        Height(Reverse(i64::from(rect.width()) * i64::from(rect.height())), rect.min, item)
    }

    /// The other items of its kind that it overlaps. Lines have none: their order does not show.
    pub(crate) fn overlapping(&self, item: Item) -> Vec<Item> {
        let Some(rect) = self.bounds_of(item) else { return Vec::new() };
        let is_other = |other: &Item| *other != item;
        match item {
            Item::Group(_) => self.groups_in(rect).filter(is_other).collect(),
            Item::Line(_) => Vec::new(),
            Item::Note(_) => self.notes_in(rect).filter(is_other).collect(),
            Item::Card(_) => self.cards_in(rect).filter(is_other).collect(),
        }
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        Bookmark { edition: self.edition, touches: self.touched.len() }
    }

    /// The parts to paint again, with repeats; `None` for all of them.
    pub(crate) fn touched_since(&self, bookmark: Bookmark) -> Option<&[Part]> {
        self.touched.get(bookmark.touches..).filter(|_| bookmark.edition == self.edition)
    }

    fn groups_in(&self, area: Rect) -> impl Iterator<Item = Item> {
        self.picture.groups().filter(move |group| group.rect.touches(area)).map(|group| Item::Group(group.id))
    }

    fn notes_in(&self, area: Rect) -> impl Iterator<Item = Item> {
        self.picture.notes().filter(move |(_, note)| note_rect(note).touches(area)).map(|(id, _)| Item::Note(id))
    }

    fn cards_in(&self, area: Rect) -> impl Iterator<Item = Item> {
        self.picture.cards_in(area).map(|card| Item::Card(card.id))
    }

    fn follow(&mut self, changes: PictureChanges) {
        let mut items: Vec<_> = changes.cards.into_iter().map(Item::Card).collect();
        items.extend(changes.notes.into_iter().map(Item::Note));
        items.extend(changes.groups.into_iter().map(Item::Group));
        // What a thing has moved under now lies on something, and is drawn in another way.
        let covering: Vec<_> = items.iter().flat_map(|&item| self.overlapping(item)).collect();
        items.extend(covering.into_iter().chain(changes.lines.into_iter().map(Item::Line)));
        if !items.is_empty() {
            self.revision = unique_number();
        }
        self.touch(items);
    }

    fn relight(&mut self) {
        let before = std::mem::replace(&mut self.lighting, Lighting::of(&self.emphasis, &self.picture));
        let mut solids = before.differences(&self.lighting);
        for item in solids.extract_if(.., |item| matches!(item, Item::Line(_))) {
            let Item::Line(id) = item else { continue };
            self.network.light(id, self.lighting.on(item));
        }
        self.touch(solids);
    }

    fn touch(&mut self, items: Vec<Item>) {
        for item in items {
            match item {
                Item::Line(line) => self.retrace(line),
                solid => self.touched.push(Part::Item(solid)),
            }
        }
        self.touched.extend(self.network.changed.drain(..).map(Part::Track));
        if self.touched.len() > MOST_REMEMBERED_TOUCHES {
            self.touch_everything();
        }
    }

    fn retrace(&mut self, id: ConstraintId) {
        let mut segments = self.segments(id);
        segments.extend(self.picture.line(id).into_iter().flat_map(segment::pins));
        self.network.trace(id, &segments);
        self.network.light(id, self.lighting.on(Item::Line(id)));
    }

    fn start_over(&mut self) {
        self.lighting = Lighting::of(&self.emphasis, &self.picture);
        self.network = Network::default();
        self.touch(self.picture.lines().map(|line| Item::Line(line.id)).collect());
        self.touch_everything();
    }

    fn touch_everything(&mut self) {
        self.touched.clear();
        self.edition = unique_number();
        self.revision = unique_number();
    }
}

pub(crate) fn note_rect(note: &Note) -> Rect {
    let rect = Rect::new(note.at, note.size);
    let on_canvas = |at: Point| Point::from([at.x, at.y].map(|along| along.clamp(-MAX_COORDINATE, MAX_COORDINATE)));
    Rect::spanning(on_canvas(rect.min), on_canvas(rect.max))
}
