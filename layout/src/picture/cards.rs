//! Keeps a picture's cards and group boxes in step with its diagram.

use crowfoot_schema::{ConstraintId, Diagram, GroupId, Point, Sheet, TableId, map_changes};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::card::Marks;
use super::signs::note_sign;
use super::{Card, End, GroupBox, Pending, Picture};
use crate::metrics::STUB;
use crate::place::group_frame;
use crate::rect::{Rect, on_canvas};

impl Picture {
    /// Takes on the diagram and rebuilds the cards that differ. Lines and unplaced cards are left pending.
    pub(crate) fn follow(&mut self, diagram: &Diagram) -> Pending {
        let before = std::mem::replace(&mut self.diagram, diagram.clone());
        let is_opening = self.cards.is_empty();
        let touched = self.relations.follow(&before.schema, &diagram.schema);
        let mut pending = Pending { lines: touched.lines.clone(), changed_lines: touched.lines, ..Pending::default() };
        let mut stale = touched.cards;
        self.end_drag(&mut pending);
        if self.context.is_some() {
            stale.extend(touched.parents);
            self.follow_members(&mut stale);
        }
        let none = Sheet::default();
        let [old, new] = [&before, diagram].map(|diagram| diagram.sheet_of(self.context).unwrap_or(&none));
        for (id, change) in map_changes(&old.placements, &new.placements) {
            stale.insert(id);
            if change.after.is_none() {
                self.provisional_cards.remove(&id);
            }
        }
        pending.lines.extend(map_changes(&old.routes, &new.routes).map(|(id, _)| id));
        for (id, change) in map_changes(&old.notes, &new.notes) {
            pending.notes.push(id);
            self.set_sign(id.0, change.after.as_deref().and_then(note_sign), &mut pending);
        }
        self.follow_groups(old, new, &mut stale, &mut pending);
        if !pending.groups.is_empty() || map_changes(&before.sheet.groups, &diagram.sheet.groups).next().is_some() {
            self.follow_colours([&diagram.sheet, new], &mut stale);
        }
        stale.into_iter().for_each(|id| self.rebuild_card(id, new, &mut pending));
        self.frame_groups(&mut pending);
        if is_opening {
            // The stored routes were found with these signs in place.
            pending.signs.clear();
        }
        pending
    }

    fn follow_members(&mut self, stale: &mut FxHashSet<TableId>) {
        let view = self.context.and_then(|id| self.diagram.contexts.get(&id));
        let members = view.into_iter().flat_map(|view| &view.tables).map(|&id| self.relations.card_of(id)).collect();
        for &card in self.members.symmetric_difference(&members) {
            stale.extend(self.relations.at(card).flat_map(|line| [line.child.table, line.parent.table]).chain([card]));
        }
        self.members = members;
    }

    fn follow_groups(&mut self, old: &Sheet, new: &Sheet, stale: &mut FxHashSet<TableId>, pending: &mut Pending) {
        let changes = map_changes(&old.groups, &new.groups).collect_vec();
        if changes.is_empty() {
            return;
        }
        let by_name = new.groups.iter().sorted_by_key(|(_, group)| &group.name).rev();
        self.group_of = by_name.flat_map(|(&id, group)| group.tables.iter().map(move |&table| (table, id))).collect();
        for (id, change) in changes {
            self.touch_group(Some(id), pending);
            stale.extend(change.before.iter().chain(&change.after).flat_map(|group| &group.tables));
        }
    }

    /// A later sheet overrules an earlier one.
    fn follow_colours(&mut self, sheets: [&Sheet; 2], stale: &mut FxHashSet<TableId>) {
        let groups =
            sheets.into_iter().flat_map(|sheet| sheet.groups.values().sorted_by_key(|group| &group.name).rev());
        self.colours = groups.flat_map(|group| group.tables.iter().map(|&table| (table, group.colour))).collect();
        stale
            .extend(self.cards().filter(|card| card.colour != self.colours.get(&card.id).copied()).map(|card| card.id));
    }

    fn touch_group(&self, id: Option<GroupId>, pending: &mut Pending) {
        if let Some(id) = id {
            pending.groups.entry(id).or_insert_with(|| self.groups.get(&id).cloned());
        }
    }

    fn exists(&self, id: TableId) -> bool {
        self.diagram.schema.name_of(id).is_some() && self.relations.card_of(id) == id
    }

    fn is_shown(&self, id: TableId) -> bool {
        self.exists(id) && (self.context.is_none() || self.members.contains(&id))
    }

    fn marks(&self, id: TableId) -> Marks {
        let foreign = self.relations.leaving(id).flat_map(|line| &line.child.columns).copied().collect();
        let mut marks = Marks { foreign, partitions: self.relations.partitions_of(id).len(), ..Marks::default() };
        for line in self.relations.at(id).take_while(|_| self.context.is_some()) {
            let (near, far) =
                if line.child.table == id { (&line.child, &line.parent) } else { (&line.parent, &line.child) };
            if !self.members.contains(&far.table) && self.exists(far.table) {
                marks.outside_relations += 1;
                marks.leaving.extend(&near.columns);
            }
        }
        marks
    }

    fn rebuild_card(&mut self, id: TableId, sheet: &Sheet, pending: &mut Pending) {
        let placement = sheet.placements.get(&id);
        let was_provisional = self.provisional_cards.remove(&id);
        let kept = self.card(id).filter(|_| was_provisional).map(|card| card.rect.min);
        let at = placement.map(|placement| on_canvas(placement.at)).or(kept);
        let card = self.is_shown(id).then(|| {
            let card = Card::new(&self.diagram.schema, id, self.rows, &self.marks(id));
            let pinned = placement.is_some_and(|placement| placement.pinned);
            let (group, colour) = (self.group_of.get(&id).copied(), self.colours.get(&id).copied());
            Card { rect: card.rect.moved_to(at.unwrap_or_default()), pinned, group, colour, ..card }
        });
        if card.is_some() && placement.is_none() {
            self.provisional_cards.insert(id);
            pending.unplaced.extend(at.is_none().then_some(id));
        }
        self.set_card(id, card, pending);
    }

    pub(super) fn move_card(&mut self, id: TableId, at: Point, pending: &mut Pending) {
        pending.unplaced.remove(&id);
        let moved = self.card(id).map(|card| Card { rect: card.rect.moved_to(on_canvas(at)), ..card.clone() });
        self.set_card(id, moved, pending);
    }

    /// Takes the card off the board until it is moved.
    pub(super) fn unplace_card(&mut self, id: TableId, pending: &mut Pending) {
        pending.unplaced.insert(id);
        self.set_card(id, self.card(id).cloned(), pending);
    }

    fn set_card(&mut self, id: TableId, card: Option<Card>, pending: &mut Pending) {
        let old = self.cards.remove(&id);
        let rect = card.as_ref().map(|card| card.rect).filter(|_| !pending.unplaced.contains(&id));
        let (was, now) = (self.board.node(id.0), rect.unwrap_or_default());
        let columns =
            |card: &Option<Card>| card.as_ref().map(|card| card.rows.iter().map(|row| row.column).collect_vec());
        if (was.min, was.max.x) != (now.min, now.max.x) {
            pending.displaced.push(id);
        } else if columns(&old) != columns(&card) {
            let port = |card: &Option<Card>, end: &End| card.as_ref().map(|card| card.port_offset(&end.columns));
            let has_slid = |end: &End| end.table == id && port(&old, end) != port(&card, end);
            let slid = self.relations.at(id).filter(|line| has_slid(&line.child) || has_slid(&line.parent));
            pending.lines.extend(slid.map(|line| line.id));
        }
        if was != now {
            // A line may pass through a card only while that lies on one of the line's ends.
            let old_area = was.grown(STUB);
            self.board.set_node(id.0, rect);
            if self.board.nodes_in(old_area).any(|(other, _)| other != id.0) {
                pending.lines.extend(self.board.wires_in(old_area).map(ConstraintId));
            }
        }
        old.iter().chain(&card).for_each(|card| self.touch_group(card.group, pending));
        self.cards.extend(card.map(|card| (id, card)));
        pending.cards.entry(id).or_insert(old);
    }

    pub(super) fn frame_groups(&mut self, pending: &mut Pending) {
        for id in pending.groups.keys().copied().collect_vec() {
            let frame = self.sheet().and_then(|sheet| sheet.groups.get(&id)).and_then(|group| {
                let placed = group.tables.iter().filter(|table| !pending.unplaced.contains(table));
                let cards = placed.filter_map(|&table| self.card(table)).filter(|card| card.group == Some(id));
                let rect = group_frame(Rect::around(cards.map(|card| card.rect))?);
                Some(GroupBox { id, rect, name: group.name.clone(), colour: group.colour })
            });
            self.set_sign(id.0, frame.as_ref().map(GroupBox::title_rect), pending);
            self.groups.remove(&id);
            self.groups.extend(frame.map(|frame| (id, frame)));
        }
    }
}
