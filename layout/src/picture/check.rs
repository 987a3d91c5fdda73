//! The line check: what overlaps, what crosses, and which lines run through cards.

use crowfoot_schema::{ConstraintId, Point, TableId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Picture;
use crate::board::{Cell, CellKey, Run, WireId, cell_of, segments};
use crate::rect::{Axis, MAX_COORDINATE, Rect};

/// Parallel lines this near look like one, if they stay so for longer than `BRUSH`.
const ON_TOP: i32 = 2;
const BRUSH: i32 = 10;

/// Each list is in order of name, and the crossings in order of place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineCheck {
    pub overlaps: Vec<(TableId, TableId)>,
    pub through_tables: Vec<(ConstraintId, TableId)>,
    /// Lines that have no row in common, but share a track. One line stands for its trunk.
    pub on_top: Vec<(ConstraintId, ConstraintId)>,
    pub crossings: Vec<Crossing>,
}

/// One visible crossing. One line stands for its trunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossing {
    pub at: Point,
    /// The horizontal one first.
    pub lines: [ConstraintId; 2],
}

impl Picture {
    pub fn check(&self) -> LineCheck {
        let mut check = LineCheck::default();
        for card in self.sorted_cards() {
            let later =
                self.cards_in(card.rect).filter(|other| other.title > card.title && other.rect.overlaps(card.rect));
            check.overlaps.extend(later.sorted_by_key(|other| &other.title).map(|other| (card.id, other.id)));
        }
        let lines = self.sorted_lines();
        let mut clear = FxHashSet::default();
        for line in &lines {
            let mut entered = Vec::new();
            for span in segments(&line.points).map(|(from, to)| Rect::spanning(from, to)) {
                // Most of a line is trunk, which an earlier one has shown to be clear.
                if !clear.contains(&span) {
                    let before = entered.len();
                    entered.extend(self.cards_in(span).filter(|card| card.rect.overlaps(span)));
                    clear.extend((entered.len() == before).then_some(span));
                }
            }
            entered.sort_by_key(|card| &card.title);
            check.through_tables.extend(entered.into_iter().map(|card| (line.id, card.id)).dedup());
        }
        let ranks: FxHashMap<WireId, usize> = lines.iter().map(|line| line.id.0).zip(0..).collect();
        let (mut crossings, mut on_top) = (Vec::new(), Vec::new());
        for (key, cell) in self.board.cells_in(Rect::default().grown(2 * MAX_COORDINATE)) {
            let first = |run: &Run| run.wires.iter().filter_map(|id| ranks.get(id)).min().copied();
            crossings.extend(crossings_in(key, cell).filter_map(|(at, a, b)| Some((at, first(a)?, first(b)?))));
            let pairs = self.shared_tracks(cell).filter_map(|(a, b)| first(a).zip(first(b)));
            on_top.extend(pairs.map(|(a, b)| (a.min(b), a.max(b))));
        }
        check.on_top = on_top.into_iter().sorted_unstable().dedup().map(|(a, b)| (lines[a].id, lines[b].id)).collect();
        let visible = crossings.into_iter().sorted_unstable().dedup_by(|a, b| a.0 == b.0);
        check.crossings = visible.map(|(at, a, b)| Crossing { at, lines: [lines[a].id, lines[b].id] }).collect();
        check
    }

    fn shared_tracks<'a>(&'a self, cell: &'a Cell) -> impl Iterator<Item = (&'a Run, &'a Run)> {
        let link = |id: &WireId| self.board.wire(*id).map(|wire| &wire.link);
        let pairs = [Axis::X, Axis::Y].into_iter().flat_map(|axis| cell.runs(axis).iter().array_combinations());
        pairs.map(|[a, b]| (a, b)).filter(move |(a, b)| {
            let mut links = a.wires.iter().filter_map(link).cartesian_product(b.wires.iter().filter_map(link));
            a.shape.net != b.shape.net
                && (a.shape.track - b.shape.track).abs() <= ON_TOP
                && a.shape.high.min(b.shape.high) - a.shape.low.max(b.shape.low) > BRUSH
                && links.any(|(a, b)| a.is_stranger_to(b))
        })
    }
}

fn crossings_in(key: CellKey, cell: &Cell) -> impl Iterator<Item = (Point, &Run, &Run)> {
    let passes = |run: &Run, other: &Run| run.shape.low < other.shape.track && other.shape.track < run.shape.high;
    let pairs = cell.runs(Axis::X).iter().cartesian_product(cell.runs(Axis::Y));
    let crossing = pairs.filter(move |(level, upright)| passes(level, upright) && passes(upright, level));
    let placed = crossing.map(|(level, upright)| (Point::new(upright.shape.track, level.shape.track), level, upright));
    placed.filter(move |(at, ..)| cell_of(*at) == key)
}
