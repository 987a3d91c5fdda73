//! Gives a picture's lines their shapes: as stored, stretched, routed anew, or drafted.

use crowfoot_schema::{Cancelled, ConstraintId, Point, Progress, Route};
use itertools::Itertools;

use super::{End, Line, Pending, Picture, Rows};
use crate::board::{Link, Port, Wire, segments};
use crate::metrics::{ROW_HEIGHT, TRACK};
use crate::rect::{Rect, distance, on_canvas, plus};
use crate::route::{Inspector, Job, Patcher, Router, is_drawable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Within a frame.
    Live,
    /// Too short to wait for.
    Hasty,
    Thorough,
}

/// A line keeps its shape, if it can, when its ends have moved no farther than this.
const SMALL_DRIFT: i64 = 4 * ROW_HEIGHT as i64;
/// More lines than this are patched where they break; fewer are routed afresh.
pub(super) const FEW_LINES: usize = 24;
/// With more lines than this to mend, each keeps its shape however far its ends have moved.
const MOST_REROUTED: usize = 1000;

impl Picture {
    /// What the line has to join, without waypoints; `None` unless both cards are on the sheet.
    pub(super) fn link(&self, line: &Line) -> Option<Link> {
        let port =
            |end: &End| Some(Port { node: end.table.0, offset: self.card(end.table)?.port_offset(&end.columns) });
        let (mut child, parent) = (port(&line.child)?, port(&line.parent)?);
        if child == parent {
            child.offset += ROW_HEIGHT / 3;
        }
        Some(Link { child, parent, pinned: Vec::new() })
    }

    fn stored_route(&self, id: ConstraintId) -> Option<&Route> {
        self.sheet()?.routes.get(&id).map(|route| &**route)
    }

    /// Waypoints travel with a line whose two ends have moved together.
    fn waypoints(&self, link: &Link, route: &Route) -> Vec<Point> {
        if route.pinned.is_empty() || !is_drawable(&route.points) {
            return route.pinned.iter().copied().map(on_canvas).collect();
        }
        let [child, parent] = self.board.drift(link, &route.points);
        let is_passed = |at: Point| segments(&route.points).any(|(from, to)| Rect::spanning(from, to).contains(at));
        route
            .pinned
            .iter()
            .map(|&at| on_canvas(if child == parent && is_passed(at) { plus(at, child) } else { at }))
            .collect()
    }

    /// The pending lines that are on the sheet, in order of name. The others are erased.
    fn pending_jobs(&mut self, pending: &mut Pending) -> Vec<Job> {
        let mut jobs = Vec::new();
        for &id in &pending.lines {
            if let Some((line, link)) = self.relations.lines.get(&id).and_then(|line| Some((line, self.link(line)?))) {
                let pinned = self.stored_route(id).map(|route| self.waypoints(&link, route)).unwrap_or_default();
                jobs.push((self.line_order(line), (id.0, Link { pinned, ..link })));
            }
        }
        jobs.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let jobs = jobs.into_iter().map(|(_, job)| job).collect_vec();
        let is_gone = |id: &&ConstraintId| self.relations.lines.get(id).and_then(|line| self.link(line)).is_none();
        for id in pending.lines.iter().filter(is_gone).copied().collect_vec() {
            self.board.lift(id.0);
            self.copy_from_board(id, pending);
        }
        jobs
    }

    pub(super) fn moved_rects(&self, pending: &Pending) -> Vec<Rect> {
        let rects = pending.cards.iter().map(|(&id, was)| (self.card(id).map(|card| card.rect), was.as_ref()));
        rects.filter_map(|(rect, was)| rect.filter(|_| rect != was.map(|card| card.rect))).collect()
    }

    pub(super) fn add_covered_lines(&self, pending: &mut Pending) {
        self.add_lines_under(&self.moved_rects(pending), pending);
    }

    fn add_lines_under(&self, rects: &[Rect], pending: &mut Pending) {
        for rect in rects {
            let runs = self.board.runs_in(rect.grown(TRACK));
            pending.lines.extend(runs.flat_map(|(_, run)| &run.wires).map(|&id| ConstraintId(id)));
        }
    }

    pub(super) fn mend_lines(
        &mut self,
        pending: &mut Pending,
        effort: Effort,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let signs = if effort == Effort::Thorough { self.moved_signs(pending) } else { Vec::new() };
        let moved = [self.moved_rects(pending), signs.clone()].concat();
        self.add_lines_under(&moved, pending);
        pending.lines.extend(self.floating_lines.drain());
        if !pending.cards.is_empty() && self.rows == Rows::All {
            // Their stored routes may fit again.
            pending.lines.extend(self.provisional_lines.iter().filter(|&&id| self.stored_route(id).is_some()));
        }
        let jobs = self.pending_jobs(pending);
        let mut router = match effort {
            Effort::Live => Router::live(),
            Effort::Hasty => Router::hasty(),
            Effort::Thorough => Router::thorough(),
        };
        let inspector = &mut Inspector::minding(signs);
        let misfits = jobs.iter().filter(|job| !self.reuse(job, effort, inspector)).collect_vec();
        let unrouted = self.adapt(&misfits, effort, &mut router, inspector, Patcher::new(moved));
        unrouted.iter().for_each(|(id, _)| drop(self.board.lift(*id)));
        router.route(&mut self.board, &unrouted, progress)?;
        for id in jobs.iter().map(|(id, _)| *id).chain(router.evicted).map(ConstraintId) {
            pending.lines.insert(id);
            self.copy_from_board(id, pending);
        }
        Ok(())
    }

    /// Keeps as much of the lines' shapes as is sensible. Gives those that have to be routed afresh.
    fn adapt(
        &mut self,
        misfits: &[&Job],
        effort: Effort,
        router: &mut Router,
        inspector: &mut Inspector,
        mut patcher: Patcher,
    ) -> Vec<Job> {
        let drawn = misfits.iter().map(|job| self.take_if_astray(job)).collect_vec();
        let is_crowd = misfits.len() > FEW_LINES;
        let is_too_many = is_crowd && effort != Effort::Thorough || misfits.len() > MOST_REROUTED;
        let mut unrouted = Vec::new();
        for (&(id, link), drawn) in misfits.iter().zip(drawn) {
            let stored = self.stored_route(ConstraintId(*id)).map(|route| &route.points);
            let stored = stored.filter(|points| is_drawable(points) && self.rows == Rows::All);
            let Some(shape) = stored.or(drawn.as_ref().filter(|_| effort != Effort::Thorough)) else {
                unrouted.push((*id, link.clone()));
                continue;
            };
            let [child, parent] = self.board.drift(link, shape);
            let is_alike = is_too_many || distance(child, parent) <= SMALL_DRIFT;
            let mut is_sound = |points: &Vec<Point>| inspector.approves(&self.board, link, points);
            let stretched = self.board.stretched(link, shape);
            let mut adapted = stretched.clone().filter(|points| is_alike && is_sound(points));
            if adapted.is_none() && is_alike && is_crowd {
                adapted = patcher.patched(router, &self.board, link, shape).filter(is_sound);
            }
            match adapted {
                Some(points) => self.board.lay(*id, Wire::new(link.clone(), points)),
                None => {
                    router.stand_ins.extend(stretched.map(|points| (*id, points)));
                    unrouted.push((*id, link.clone()));
                }
            }
        }
        unrouted
    }

    /// The wire's points. It is lifted if both its ends have moved, so as not to be in the way of others.
    fn take_if_astray(&mut self, (id, link): &Job) -> Option<Vec<Point>> {
        let points = self.board.wire(*id)?.points.clone();
        if !self.board.drift(link, &points).contains(&Point::default()) {
            self.board.lift(*id);
        }
        Some(points)
    }

    /// Draws the line as it is stored or, in a hurry, as it was drawn, if that fits.
    fn reuse(&mut self, (id, link): &Job, effort: Effort, inspector: &mut Inspector) -> bool {
        let drawn = self.board.wire(*id).filter(|wire| !wire.draft && wire.link == *link).map(|wire| &wire.points);
        match self.stored_route(ConstraintId(*id)).map(|route| &route.points) {
            Some(stored) if inspector.fits(&self.board, link, stored) => {
                if drawn != Some(stored) {
                    self.board.lay(*id, Wire::new(link.clone(), stored.clone()));
                }
                true
            }
            _ => effort != Effort::Thorough && drawn.is_some_and(|points| inspector.fits(&self.board, link, points)),
        }
    }

    fn copy_from_board(&mut self, id: ConstraintId, pending: &mut Pending) {
        let wire = self.board.wire(id.0);
        let (points, pinned) = wire.map_or((&[][..], &[][..]), |wire| (&wire.points, &wire.link.pinned));
        let is_stored = self.stored_route(id).is_some_and(|route| route.points == points && route.pinned == pinned);
        match wire.is_none() || is_stored {
            true => self.provisional_lines.remove(&id),
            false => self.provisional_lines.insert(id),
        };
        if let Some(line) =
            self.relations.lines.get_mut(&id).filter(|line| line.points != points || line.pinned != pinned)
        {
            (line.points, line.pinned) = (points.to_vec(), pinned.to_vec());
            pending.changed_lines.insert(id);
        }
    }
}
