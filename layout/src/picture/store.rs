//! Finishes an update properly and writes the result into the picture's diagram.

use std::sync::Arc;

use crowfoot_schema::{Cancelled, ConstraintId, Diagram, Group, GroupId, Placement, Point, Progress, Route, TableId};
use imbl::OrdMap;
use itertools::Itertools;

use super::{Effort, Pending, Picture};

impl Picture {
    /// Like [`Self::follow`], but what was placed for the time being counts as unplaced again.
    pub(crate) fn reopen(&mut self, diagram: &Diagram) -> Pending {
        let mut pending = self.follow(diagram);
        for id in self.provisional_cards.iter().copied().collect_vec() {
            self.unplace_card(id, &mut pending);
        }
        pending.lines.extend(&self.provisional_lines);
        pending
    }

    /// Has these lines routed afresh, without their waypoints.
    pub(super) fn forget_routes(&mut self, ids: Vec<ConstraintId>, pending: &mut Pending) {
        if let Some(sheet) = self.diagram.sheet_of_mut(self.context) {
            ids.iter().for_each(|id| drop(sheet.routes.remove(id)));
        }
        pending.lines.extend(ids);
    }

    /// Stores routes, which are used if they fit.
    pub(super) fn offer_routes(&mut self, routes: impl Iterator<Item = (ConstraintId, Vec<Point>)>) {
        if let Some(sheet) = self.diagram.sheet_of_mut(self.context) {
            sheet.routes.extend(routes.map(|(id, points)| (id, Arc::new(Route { points, pinned: Vec::new() }))));
        }
    }

    /// Places and routes what is pending, and stores all of it in the picture's own diagram.
    pub(crate) fn commit(&mut self, mut pending: Pending, progress: &Progress) -> Result<(), Cancelled> {
        self.make_room(&mut pending);
        let newcomers = pending.unplaced.iter().copied().collect_vec();
        self.place_well(&mut pending, progress)?;
        self.adopt(newcomers, &mut pending);
        self.frame_groups(&mut pending);
        self.mend_lines(&mut pending, Effort::Thorough, progress)?;
        self.store(&pending);
        Ok(())
    }

    /// A new card that landed in a group's box would look like a member, so it becomes one.
    fn adopt(&mut self, newcomers: Vec<TableId>, pending: &mut Pending) {
        for id in newcomers {
            let Some(card) = self.card(id).filter(|card| card.group.is_none()) else { continue };
            let around = self.groups().filter(|group| group.rect.overlaps(card.rect));
            let Some(group) = around.min_by_key(|group| &group.name).cloned() else { continue };
            self.change_group(group.id, |group| group.tables.insert(id));
            self.group_of.insert(id, group.id);
            self.colours.insert(id, group.colour);
            self.cards.entry(id).and_modify(|card| (card.group, card.colour) = (Some(group.id), Some(group.colour)));
            pending.groups.entry(group.id).or_insert(Some(group));
        }
    }

    fn change_group(&mut self, id: GroupId, change: impl FnOnce(&mut Group) -> bool) {
        let Some(sheet) = self.diagram.sheet_of_mut(self.context) else { return };
        let Some(group) = sheet.groups.get_mut(&id).map(Arc::make_mut) else { return };
        change(group);
        if group.tables.is_empty() {
            sheet.groups.remove(&id);
        }
    }

    fn store(&mut self, pending: &Pending) {
        let Some(mut sheet) = self.sheet().cloned() else { return };
        for &id in pending.cards.keys() {
            let placement = self.card(id).map(|card| Placement { at: card.rect.min, pinned: card.pinned });
            if sheet.placements.get(&id) != placement.as_ref() {
                set(&mut sheet.placements, id, placement);
            }
        }
        for &id in &pending.lines {
            let route = self.line(id).map(|line| Route { points: line.points.clone(), pinned: line.pinned.clone() });
            if sheet.routes.get(&id).map(|route| &**route) != route.as_ref() {
                set(&mut sheet.routes, id, route.map(Arc::new));
            }
        }
        self.provisional_cards.clear();
        self.provisional_lines.clear();
        if let Some(own) = self.diagram.sheet_of_mut(self.context) {
            *own = sheet;
        }
        for id in pending.cards.keys().filter(|id| !self.cards.contains_key(id)).collect_vec() {
            if let Some(group) = self.group_of.remove(id) {
                self.change_group(group, |group| group.tables.remove(id));
            }
        }
    }
}

fn set<K: Ord + Clone, V: Clone>(map: &mut OrdMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}
