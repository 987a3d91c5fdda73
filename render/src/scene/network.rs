//! The lines as a set of distinct segments. Thousands of lines can share the trunk into a hub: drawn
//! one by one, they would cost as many times the work, and their antialiased curves would turn bold.

use std::collections::BTreeMap;

use crowfoot_layout::Rect;
use crowfoot_schema::ConstraintId;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use slab::Slab;

use super::{Deck, Light, Look, Segment, Tip, Track};

const LIGHTS: [Option<Light>; 4] = [None, Some(Light::Related), Some(Light::Hovered), Some(Light::Selected)];

/// A segment, and how many lines run along it in each of the [`LIGHTS`].
struct Shared {
    segment: Segment,
    users: [u32; LIGHTS.len()],
}

impl Shared {
    fn users_in(&mut self, light: Option<Light>) -> &mut u32 {
        &mut self.users[light.map_or(0, |light| light as usize + 1)]
    }

    fn strongest_light(&self) -> Option<Light> {
        LIGHTS[self.users.iter().rposition(|&users| users > 0)?]
    }

    fn lit_track(&self) -> Track {
        Track { deck: Deck::Lit, ..self.segment.track }
    }

    /// What is drawn of it on its own deck, or on the lit one.
    fn shown_on(&self, deck: Deck) -> Option<Segment> {
        let is_pin = self.segment.tips[0] == Tip::Pin;
        if deck != Deck::Lit {
            return (!is_pin).then_some(self.segment);
        }
        let light = self.strongest_light().filter(|&light| !is_pin || light > Light::Related)?;
        Some(Segment {
            track: self.lit_track(),
            look: Look { light: Some(light), ..self.segment.look },
            ..self.segment
        })
    }

    fn recount(&mut self, change: impl FnOnce(&mut Self), changed: &mut Vec<Track>) {
        let before = self.strongest_light();
        change(self);
        changed.extend((self.strongest_light() != before).then(|| self.lit_track()));
    }
}

#[derive(Default)]
struct Traced {
    /// Keys of the shared segments.
    keys: Vec<u32>,
    light: Option<Light>,
}

#[derive(Default)]
pub(crate) struct Network {
    lines: FxHashMap<ConstraintId, Traced>,
    shared: Slab<Shared>,
    /// The keys twice: to be found quickly, and in the order of their tracks.
    keys: FxHashMap<Segment, u32>,
    in_order: BTreeMap<Segment, u32>,
    /// The tracks that have come to look different, for the scene to take.
    pub changed: Vec<Track>,
}

impl Network {
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// Replaces the segments of a line, which keeps its light.
    pub fn trace(&mut self, line: ConstraintId, after: &[Segment]) {
        let Traced { mut keys, light } = self.lines.remove(&line).unwrap_or_default();
        // A drag moves one end of a line, and the rest of it stays.
        let is_same = |&(&key, segment): &(&u32, &Segment)| self.shared[key as usize].segment == *segment;
        let start = keys.iter().zip(after).take_while(is_same).count();
        let end = keys[start..].iter().rev().zip(after[start..].iter().rev()).take_while(is_same).count();
        let come = after[start..after.len() - end].iter().map(|&segment| self.enter(segment, light)).collect_vec();
        keys.splice(start..keys.len() - end, come).for_each(|key| self.leave(key, light));
        if !keys.is_empty() {
            self.lines.insert(line, Traced { keys, light });
        }
    }

    pub fn light(&mut self, line: ConstraintId, light: Option<Light>) {
        let Some(traced) = self.lines.get_mut(&line).filter(|traced| traced.light != light) else { return };
        let before = std::mem::replace(&mut traced.light, light);
        let relight = |shared: &mut Shared| {
            *shared.users_in(before) -= 1;
            *shared.users_in(light) += 1;
        };
        traced.keys.iter().for_each(|&key| self.shared[key as usize].recount(relight, &mut self.changed));
    }

    fn enter(&mut self, segment: Segment, light: Option<Light>) -> u32 {
        let key = *self.keys.entry(segment).or_insert_with(|| {
            let key = self.shared.insert(Shared { segment, users: Default::default() }) as u32;
            self.in_order.insert(segment, key);
            self.changed.push(segment.track);
            key
        });
        self.shared[key as usize].recount(|shared| *shared.users_in(light) += 1, &mut self.changed);
        key
    }

    fn leave(&mut self, key: u32, light: Option<Light>) {
        let shared = &mut self.shared[key as usize];
        shared.recount(|shared| *shared.users_in(light) -= 1, &mut self.changed);
        if shared.users == [0; LIGHTS.len()] {
            let segment = self.shared.remove(key as usize).segment;
            self.keys.remove(&segment);
            self.in_order.remove(&segment);
            self.changed.push(segment.track);
        }
    }

    /// On the lit deck, they are in no order.
    pub fn on(&self, track: Track) -> impl Iterator<Item = Segment> {
        self.across(track, track.across)
    }

    /// The level or the upright segments of a deck that touch the area.
    pub fn within(&self, area: Rect, deck: Deck, is_level: bool) -> impl Iterator<Item = Segment> {
        let [across, last] = [area.min, area.max].map(|corner| if is_level { corner.y } else { corner.x });
        self.across(Track { deck, is_level, across }, last).filter(move |segment| segment.touches(area))
    }

    pub fn tracks_in(&self, area: Rect) -> impl Iterator<Item = Track> {
        let courses = [Deck::Plain, Deck::Tinted, Deck::Lit].into_iter().cartesian_product([false, true]);
        courses.flat_map(move |(deck, is_level)| self.within(area, deck, is_level)).map(|it| it.track).dedup()
    }

    fn across(&self, first: Track, last: i32) -> impl Iterator<Item = Segment> {
        let beneath =
            [Deck::Plain, Deck::Tinted].into_iter().filter(move |&own| [own, Deck::Lit].contains(&first.deck));
        let on_deck = move |deck| {
            let least = Segment { track: Track { deck, ..first }, ends: [i32::MIN; 2], ..Segment::default() };
            let last = Track { across: last, ..least.track };
            self.in_order.range(least..).take_while(move |(segment, _)| segment.track <= last)
        };
        beneath.flat_map(on_deck).filter_map(move |(_, &key)| self.shared[key as usize].shown_on(first.deck))
    }
}
