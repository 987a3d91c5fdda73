//! Gives a picture's lines their shapes: as stored, stretched, routed anew, or drafted.

use crowfoot_schema::{Cancelled, ConstraintId, Point, Progress, Route};
use itertools::Itertools;

use super::{End, Line, Pending, Picture, Rows};
use crate::board::{Link, Port, Wire, segments};
use crate::metrics::{ROW_HEIGHT, TRACK};
use crate::rect::{Rect, distance, on_canvas, plus};
use crate::route::{Job, Router, is_drawable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Within a frame.
    Live,
    /// Too short to wait for.
    Hasty,
    Thorough,
}

const LIVE_STEPS: usize = 2500;
const HASTY_STEPS: usize = 60_000;
/// A line keeps its shape, if it can, when its ends have moved no farther than this.
const SMALL_DRIFT: i64 = 4 * ROW_HEIGHT as i64;
/// With more lines than this to mend in a hurry, each keeps its shape if it can.
const FEW_LINES: usize = 16;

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

    /// Adds the lines that moved cards now cover, and those whose stored routes may fit again.
    fn widen(&self, pending: &mut Pending) {
        let mut has_moved = false;
        for (&id, was) in &pending.cards {
            let rect = self.card(id).map(|card| card.rect);
            if rect != was.as_ref().map(|card| card.rect) {
                has_moved = true;
                let covered = rect.into_iter().flat_map(|rect| self.board.wires_in(rect.grown(TRACK)));
                pending.lines.extend(covered.map(ConstraintId));
            }
        }
        if has_moved && self.rows == Rows::All {
            pending.lines.extend(self.provisional_lines.iter().filter(|&&id| self.stored_route(id).is_some()));
        }
    }

    pub(super) fn mend_lines(
        &mut self,
        pending: &mut Pending,
        effort: Effort,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        self.widen(pending);
        let jobs = self.pending_jobs(pending);
        let mut router = match effort {
            Effort::Live => Router::hasty(LIVE_STEPS),
            Effort::Hasty => Router::hasty(HASTY_STEPS),
            Effort::Thorough => Router::thorough(),
        };
        let misfits = jobs.iter().filter(|job| !self.reuse(job, effort)).collect_vec();
        let shapes = misfits.iter().map(|(id, _)| self.board.lift(*id).map(|wire| wire.points)).collect_vec();
        let is_crowd = effort != Effort::Thorough && misfits.len() > FEW_LINES;
        let mut unrouted = Vec::new();
        for ((id, link), drawn) in misfits.into_iter().zip(shapes) {
            let stored = self.stored_route(ConstraintId(*id)).map(|route| &route.points);
            let drawn = drawn.as_ref().filter(|_| effort != Effort::Thorough);
            let shape = stored.filter(|points| is_drawable(points) && self.rows == Rows::All).or(drawn);
            if let Some(shape) = shape
                && let Some(stretched) = self.board.stretched(link, shape)
            {
                let [child, parent] = self.board.drift(link, shape);
                let is_alike = is_crowd || distance(child, parent) <= SMALL_DRIFT;
                if is_alike && self.board.fits(link, &stretched) && !self.board.clashes(link, &stretched) {
                    self.board.lay(*id, Wire::new(link.clone(), stretched));
                    continue;
                }
                router.stand_ins.insert(*id, stretched);
            }
            unrouted.push((*id, link.clone()));
        }
        router.route(&mut self.board, &unrouted, progress)?;
        for id in jobs.iter().map(|(id, _)| *id).chain(router.evicted).map(ConstraintId) {
            pending.lines.insert(id);
            self.copy_from_board(id, pending);
        }
        Ok(())
    }

    /// Draws the line as it is stored or, in a hurry, as it was drawn, if that fits.
    fn reuse(&mut self, (id, link): &Job, effort: Effort) -> bool {
        let drawn = self.board.wire(*id).filter(|wire| !wire.draft && wire.link == *link).map(|wire| &wire.points);
        match self.stored_route(ConstraintId(*id)).map(|route| &route.points) {
            Some(stored) if self.board.fits(link, stored) => {
                if drawn != Some(stored) {
                    self.board.lay(*id, Wire::new(link.clone(), stored.clone()));
                }
                true
            }
            _ => effort != Effort::Thorough && drawn.is_some_and(|points| self.board.fits(link, points)),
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
