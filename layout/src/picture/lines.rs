//! Gives a picture's lines their shapes: as stored, stretched, routed anew, or drafted.

use crowfoot_schema::{Cancelled, ConstraintId, Point, Progress, Route, TableId};
use itertools::Itertools;

use super::{Card, End, Line, Pending, Picture, Rows};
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
/// A line whose ends are farther apart than this is patched too, since routing all of it would be felt.
const LONG_WAY: i64 = 8000;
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
        let gone = pending.lines.iter().filter(is_gone).copied().collect_vec();
        self.board.lift_all(gone.iter().map(|id| id.0));
        gone.into_iter().for_each(|id| self.copy_from_board(id, pending));
        jobs
    }

    /// What cards have come to cover. Of one that has only grown downwards, that is the new part.
    pub(super) fn moved_rects(&self, pending: &Pending) -> Vec<Rect> {
        let covered = |(&id, was): (_, &Option<Card>)| match (was.as_ref().map(|card| card.rect), self.card(id)?.rect) {
            (Some(was), now) if (was.min, was.max.x) == (now.min, now.max.x) => {
                (now.max.y > was.max.y).then_some(Rect { min: Point::new(now.min.x, was.max.y), ..now })
            }
            (_, now) => Some(now),
        };
        pending.cards.iter().filter_map(covered).collect()
    }

    /// With repeats.
    pub(super) fn lines_at<'a>(&'a self, cards: &'a [TableId]) -> impl Iterator<Item = ConstraintId> {
        cards.iter().flat_map(|&id| self.relations.at(id)).map(|line| line.id)
    }

    /// With repeats.
    pub(super) fn lines_under<'a>(&'a self, rects: &'a [Rect]) -> impl Iterator<Item = ConstraintId> {
        let runs = rects.iter().flat_map(|rect| self.board.runs_in(rect.grown(TRACK)));
        runs.flat_map(|(_, run)| &run.wires).map(|&id| ConstraintId(id))
    }

    pub(super) fn mend_lines(
        &mut self,
        pending: &mut Pending,
        effort: Effort,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let signs = if effort == Effort::Thorough { self.moved_signs(pending) } else { Vec::new() };
        let moved = [self.moved_rects(pending), signs.clone()].concat();
        // A drag chooses for itself which lines there is time for.
        if effort != Effort::Live {
            let displaced = pending.displaced.iter().copied().unique().collect_vec();
            pending.lines.extend(self.lines_at(&displaced).chain(self.lines_under(&moved)));
        }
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
        let misfits = self.reuse(&jobs, effort, inspector);
        let unrouted = self.adapt(&misfits, effort, &mut router, inspector, Patcher::new(moved));
        self.board.lift_all(unrouted.iter().map(|(id, _)| *id));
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
            let is_long = distance(shape[0], shape[shape.len() - 1]) > LONG_WAY;
            if adapted.is_none() && is_alike && (is_crowd || is_long) {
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

    /// Draws each line as it is stored or, in a hurry, as it was drawn, if that fits. Gives the others.
    fn reuse<'a>(&mut self, jobs: &'a [Job], effort: Effort, inspector: &mut Inspector) -> Vec<&'a Job> {
        let (mut restored, mut misfits) = (Vec::new(), Vec::new());
        for job @ (id, link) in jobs {
            let mut fits = |points: &&Vec<Point>| inspector.fits(&self.board, link, points);
            let drawn = self.board.wire(*id).filter(|wire| !wire.draft && wire.link == *link).map(|wire| &wire.points);
            match self.stored_route(ConstraintId(*id)).map(|route| &route.points).filter(&mut fits) {
                Some(stored) if drawn != Some(stored) => restored.push((*id, Wire::new(link.clone(), stored.clone()))),
                None if drawn.filter(|_| effort != Effort::Thorough).filter(fits).is_none() => misfits.push(job),
                _ => {}
            }
        }
        self.board.lay_all(restored);
        misfits
    }

    fn copy_from_board(&mut self, id: ConstraintId, pending: &mut Pending) {
        let wire = self.board.wire(id.0);
        let (points, pinned) = wire.map_or((&[][..], &[][..]), |wire| (&wire.points, &wire.link.pinned));
        let is_stored = self.stored_route(id).is_some_and(|route| route.points == points && route.pinned == pinned);
        match wire.is_none() || is_stored {
            true => self.provisional_lines.remove(&id),
            false => self.provisional_lines.insert(id),
        };
        let Some(line) = self.relations.lines.get_mut(&id) else { return };
        if line.reshape(points, false) || line.pinned != pinned {
            line.pinned = pinned.to_vec();
            pending.changed_lines.insert(id);
        }
    }
}
