//! Routes links as orthogonal wires that go round boxes, merge into trunks and keep clear of strangers.

mod beam;
mod cost;
mod goal;
mod improve;
mod patch;
mod search;
mod shape;
mod spread;

use std::cmp::Reverse;

use crowfoot_schema::{Cancelled, Point, Progress};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::board::{Board, Link, Port, Wire, WireId, segments};
use crate::metrics::{STUB, TRACK};
use crate::rect::{Rect, distance};
pub(crate) use improve::{crossed_by, total_cost};
pub(crate) use patch::{PATCH_MARGIN, Patcher, first_contact};
use search::{Patience, Scratch, Search};
pub(crate) use shape::{Inspector, is_drawable};

const BRIEF: Patience = Patience { careful_steps: 60, most_steps: 800 };
const LIVE_STEPS: usize = 2500;
const HASTY_STEPS: usize = 60_000;
const CAREFUL_STEPS: usize = 500;
/// Where a thorough search gives up: at first, and after many have failed.
const MOST_STEPS: usize = 1_000_000;
const LEAST_STEPS: usize = 6000;
const LEAST_STEPS_PER_WIRE: usize = 30;
/// Passes of improvement stop when they have routed about this many wires.
const IMPROVED_WIRES: usize = 300;
/// With more wires than this there is no second pass, and searches grow greedy sooner.
const LARGE_BOARD: usize = 2500;
const LEAST_CAREFUL_STEPS: usize = 120;
const MOST_PASSES: usize = 4;
const UNCROSSING_STEPS: usize = 30_000;

/// How far a wire keeps from other things. Each kind is tried when the one before finds no way.
#[derive(Clone, Copy)]
struct Clearance {
    /// From a box's left and right side.
    stub: i32,
    /// From its top and bottom.
    margin: i32,
    /// From a parallel stranger.
    track: i32,
    passage: Passage,
}

/// What a wire may pass through. Each allows what the one before it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Passage {
    Nothing,
    Signs,
    /// Boxes that lie on those it ends at.
    Covers,
    AnyBox,
}

impl Clearance {
    const ROOMY: Self = Self { stub: STUB, margin: 9, track: TRACK, passage: Passage::Nothing };
    const TIGHT: Self = Self { stub: 10, margin: 5, passage: Passage::Signs, ..Self::ROOMY };
    const SQUEEZED: Self = Self { track: 3, passage: Passage::Covers, ..Self::TIGHT };
    const DESPERATE: Self = Self { track: 0, ..Self::SQUEEZED };
    const WALLED_IN: Self = Self { passage: Passage::AnyBox, ..Self::DESPERATE };

    /// By how much a box grows to cover what is forbidden.
    fn zone(self) -> Point {
        Point::new(self.stub - 1, self.margin - 1)
    }
}

pub(crate) type Job = (WireId, Link);

pub(crate) struct Router {
    scratch: Scratch,
    patience: Patience,
    /// When the searches have taken this many steps in all, the remaining wires become drafts.
    budget: usize,
    /// It goes over its work again, and a wire that is walled in may push others out of its way.
    is_thorough: bool,
    /// The wires that it pushed out of the way and routed again.
    pub evicted: Vec<WireId>,
    /// Shapes that are better than a plain draft, for wires that get no route.
    pub stand_ins: FxHashMap<WireId, Vec<Point>>,
}

impl Router {
    /// Gives every link a route.
    pub fn thorough() -> Self {
        let patience = Patience { careful_steps: CAREFUL_STEPS, most_steps: MOST_STEPS };
        Self {
            scratch: Scratch::default(),
            patience,
            budget: usize::MAX,
            is_thorough: true,
            evicted: Vec::new(),
            stand_ins: FxHashMap::default(),
        }
    }

    /// Works for too short a time to wait for, and changes no other wire.
    pub fn hasty() -> Self {
        Self { patience: BRIEF, budget: HASTY_STEPS, is_thorough: false, ..Self::thorough() }
    }

    /// Works for a fraction of a frame.
    pub fn live() -> Self {
        Self { budget: LIVE_STEPS, ..Self::hasty() }
    }

    /// Lets trials take this many more steps, whatever was left.
    pub fn allow(&mut self, steps: usize) {
        self.budget = self.scratch.steps.saturating_add(steps);
    }

    pub fn is_spent(&self) -> bool {
        self.scratch.steps >= self.budget
    }

    fn find(&mut self, board: &Board, link: &Link, clearances: &[Clearance]) -> Option<Wire> {
        clearances.iter().find_map(|&clearance| {
            if self.is_spent() {
                return None;
            }
            let before = self.scratch.steps;
            let found = Search::new(board, link, clearance, &mut self.scratch).run(self.patience, i64::MAX);
            // Among heaps of overlapping boxes many searches fail, and each would comb the whole board.
            let least = LEAST_STEPS.max(LEAST_STEPS_PER_WIRE * board.wire_count()).min(MOST_STEPS);
            if found.is_none() && self.scratch.steps - before >= self.patience.most_steps.max(least) {
                self.patience.most_steps = (self.patience.most_steps / 2).max(least);
            }
            found
        })
    }

    fn find_clear(&mut self, board: &Board, link: &Link) -> Option<Wire> {
        self.find(board, link, &[Clearance::ROOMY, Clearance::TIGHT])
    }

    fn lay_cramped(&mut self, board: &mut Board, id: WireId, link: &Link) {
        // A brief search also fails where there is a way, so it is no proof of being walled in.
        let clearances = [Clearance::SQUEEZED, Clearance::DESPERATE, Clearance::WALLED_IN];
        let wire = self.find(board, link, &clearances[..if self.is_thorough { 3 } else { 2 }]).unwrap_or_else(|| {
            let points = self.stand_ins.remove(&id).unwrap_or_else(|| board.draft(link));
            Wire { draft: true, ..Wire::new(link.clone(), points) }
        });
        board.lay(id, wire);
    }

    fn route_one(&mut self, board: &mut Board, (id, link): &Job) {
        match self.find_clear(board, link) {
            Some(wire) => board.lay(*id, wire),
            None if self.is_thorough && self.route_by_evicting(board, *id, link) => {}
            None => self.lay_cramped(board, *id, link),
        }
    }

    /// Lifts the strangers beside the link's ports, routes it, and routes them again.
    fn route_by_evicting(&mut self, board: &mut Board, id: WireId, link: &Link) -> bool {
        const MOST_EVICTED: usize = 6;
        let doors = [link.child, link.parent].into_iter().cartesian_product([-1, 1]).map(|(port, side)| {
            let at = board.port_at(port, side);
            Rect::spanning(at, Point::new(at.x + side * 3 * STUB, at.y)).grown(TRACK)
        });
        let runs = doors.flat_map(|door| board.runs_in(door)).filter(|(_, run)| run.wires.len() <= 2);
        let strangers = runs.filter(|(_, run)| run.shape.net != link.parent && !run.shape.draft);
        let nearest_first = strangers.sorted_by_key(|(axis, run)| (*axis, run.shape.rect(*axis)));
        let ids = nearest_first.flat_map(|(_, run)| run.wires.clone()).unique().take(MOST_EVICTED).collect_vec();
        let lifted = ids.into_iter().filter_map(|id| Some((id, board.lift(id)?))).collect_vec();
        let found = if lifted.is_empty() { None } else { self.find_clear(board, link) };
        let succeeded = found.map(|wire| board.lay(id, wire)).is_some();
        let (clashing, clear): (Vec<_>, Vec<_>) = lifted
            .into_iter()
            .partition(|(_, wire)| succeeded && segments(&wire.points).any(|ends| board.clashes(&wire.link, ends)));
        clear.into_iter().for_each(|(id, wire)| board.lay(id, wire));
        for (id, old) in clashing {
            match self.find_clear(board, &old.link) {
                Some(wire) => board.lay(id, wire),
                None => self.lay_cramped(board, id, &old.link),
            }
            self.evicted.push(id);
        }
        succeeded
    }

    /// Routes links that have no wire, around whatever is on the board. Ties go by the order given.
    pub fn route(&mut self, board: &mut Board, jobs: &[Job], progress: &Progress) -> Result<(), Cancelled> {
        let passes = match jobs.len() {
            _ if !self.is_thorough => 0,
            wires if board.wire_count() == 0 => passes_for(wires, IMPROVED_WIRES),
            // Wires that are added among others are part of an edit, which has to be quick.
            wires => usize::from((2..=100).contains(&wires)),
        };
        self.route_in_passes(board, jobs, passes, progress)
    }

    pub fn route_in_passes(
        &mut self,
        board: &mut Board,
        jobs: &[Job],
        passes: usize,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        // Spreading moves any wire, so it is only for a board on which all are new.
        let may_spread = self.is_thorough && board.wire_count() == 0;
        let careful_steps = CAREFUL_STEPS * LARGE_BOARD / (jobs.len() + board.wire_count()).max(1);
        self.patience.careful_steps = self.patience.careful_steps.min(careful_steps.max(LEAST_CAREFUL_STEPS));
        for (done, job) in nets(board, jobs).into_iter().flatten().enumerate() {
            progress.report("Routing lines", done as f32 / jobs.len() as f32)?;
            self.route_one(board, job);
        }
        if !may_spread {
            return (0..passes).try_for_each(|_| self.improve(board, jobs, false, progress));
        }
        self.polish(board, jobs, passes, progress)
    }

    /// Improves and evens out a board whose wires are exactly these.
    pub fn polish(
        &mut self,
        board: &mut Board,
        jobs: &[Job],
        passes: usize,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        spread::spread(board, jobs);
        for pass in 0..passes {
            self.allow(usize::MAX);
            self.improve(board, jobs, pass % 2 == 1, progress)?;
            if pass > 0 {
                self.allow(UNCROSSING_STEPS);
                self.uncross(board, jobs, progress)?;
            }
            spread::spread(board, jobs);
        }
        Ok(())
    }
}

/// How many passes of improvement so many wires can have, if about `work` are to be routed in all.
pub(crate) fn passes_for(wires: usize, work: usize) -> usize {
    (work / wires.max(1)).clamp(usize::from(wires <= LARGE_BOARD), MOST_PASSES)
}

/// Large nets come first and their far ends first of all, which gives hubs straight spines.
fn nets<'a>(board: &Board, jobs: &'a [Job]) -> Vec<Vec<&'a Job>> {
    let span = |(_, link): &Job| distance(board.port_at(link.child, -1), board.port_at(link.parent, -1));
    let mut index_of: FxHashMap<Port, usize> = FxHashMap::default();
    let mut nets: Vec<Vec<&Job>> = Vec::new();
    for job in jobs {
        let index = *index_of.entry(job.1.parent).or_insert(nets.len());
        nets.resize(nets.len().max(index + 1), Vec::new());
        nets[index].push(job);
    }
    nets.iter_mut().for_each(|net| net.sort_by_cached_key(|job| Reverse(span(job))));
    nets.sort_by_cached_key(|net| (Reverse(net.len()), span(net[0])));
    nets
}
