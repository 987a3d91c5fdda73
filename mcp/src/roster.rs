//! Who is connected, what they called, and whether they may go on.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crowfoot_schema::DiagramId;
use itertools::Itertools;
use jiff::civil::Date;
use jiff::{Timestamp, ZonedDateTime};
use parking_lot::Mutex;

use crate::wire::{Caller, HEARTBEAT, Result, Stop, refuse};

/// Far above any model's pace: it stops a runaway script from filling the history.
const MAX_EDITS_A_MINUTE: u32 = 6_000;
const MINUTE: Duration = Duration::from_secs(60);
/// A client with no session has no heartbeat either, so it is listed for this long after a call.
const SESSIONLESS_PRESENCE: Duration = Duration::from_secs(15 * 60);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(24 * 3600);
/// How long a dismissed prompt for a password or an approval stays dismissed.
const DISMISSAL: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub key: String,
    pub name: String,
    pub transport: &'static str,
    /// The tool, and when.
    pub last_call: Option<(String, Timestamp)>,
    pub calls_today: u64,
}

struct Entry {
    agent: Agent,
    today: Date,
    present_until: Instant,
    is_disconnected: bool,
    minute_start: Instant,
    edits_this_minute: u32,
    dismissals: HashMap<DiagramId, Instant>,
}

#[derive(Default)]
pub struct Roster(Mutex<HashMap<String, Entry>>);

impl Roster {
    /// Gives whether the caller was not listed before.
    pub fn see(&self, caller: &Caller) -> Result<bool> {
        let (mut entries, now, key) = (self.0.lock(), Instant::now(), caller.key());
        if !entries.contains_key(&key) {
            entries.retain(|_, entry| entry.is_disconnected || entry.present_until.elapsed() < FORGOTTEN_AFTER);
        }
        let entry = entries.entry(key).or_insert_with(|| Entry::new(caller, now));
        if entry.is_disconnected {
            return Err(Stop::Disconnected);
        }
        let presence = if caller.identity.is_some() { 3 * HEARTBEAT } else { SESSIONLESS_PRESENCE };
        Ok(std::mem::replace(&mut entry.present_until, now + presence) <= now)
    }

    pub fn count_call(&self, caller: &Caller, tool: &str, is_edit: bool) -> Result<()> {
        self.see(caller)?;
        let is_too_fast = self.with(&caller.key(), |entry| entry.count(tool, is_edit) > MAX_EDITS_A_MINUTE && is_edit);
        if is_too_fast == Some(true) {
            return refuse(format!(
                "an agent may make {MAX_EDITS_A_MINUTE} edits a minute; wait, and put many actions in one proposal"
            ));
        }
        Ok(())
    }

    pub fn connected(&self) -> Vec<Agent> {
        let (mut entries, now) = (self.0.lock(), Instant::now());
        let present = entries.values_mut().filter(|entry| !entry.is_disconnected && entry.present_until > now);
        let agents = present.update(|entry| entry.turn_day()).map(|entry| entry.agent.clone());
        agents.sorted_by(|a, b| (&a.name, &a.key).cmp(&(&b.name, &b.key))).collect()
    }

    pub fn disconnect(&self, key: &str) {
        self.with(key, |entry| entry.is_disconnected = true);
    }

    pub fn is_disconnected(&self, caller: &Caller) -> bool {
        self.with(&caller.key(), |entry| entry.is_disconnected) == Some(true)
    }

    /// Whoever has a new token was let in again.
    pub fn forget_http(&self) {
        self.0.lock().retain(|_, entry| entry.agent.transport != HTTP);
    }

    pub fn dismiss(&self, caller: &Caller, diagram: DiagramId) {
        self.with(&caller.key(), |entry| entry.dismissals.insert(diagram, Instant::now()));
    }

    pub fn was_dismissed(&self, caller: &Caller, diagram: DiagramId) -> bool {
        let when = self.with(&caller.key(), |entry| entry.dismissals.get(&diagram).copied());
        when.flatten().is_some_and(|when| when.elapsed() < DISMISSAL)
    }

    fn with<T>(&self, key: &str, work: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        self.0.lock().get_mut(key).map(work)
    }
}

const HTTP: &str = "HTTP";

impl Entry {
    fn new(caller: &Caller, now: Instant) -> Self {
        let transport = if caller.is_http { HTTP } else { "stdio" };
        Self {
            agent: Agent { key: caller.key(), name: caller.name.clone(), transport, last_call: None, calls_today: 0 },
            today: Date::default(),
            present_until: now,
            is_disconnected: false,
            minute_start: now,
            edits_this_minute: 0,
            dismissals: HashMap::new(),
        }
    }

    fn turn_day(&mut self) {
        let today = ZonedDateTime::now().date();
        if std::mem::replace(&mut self.today, today) != today {
            self.agent.calls_today = 0;
        }
    }

    /// Gives the number of edits in this minute.
    fn count(&mut self, tool: &str, is_edit: bool) -> u32 {
        self.turn_day();
        self.agent.calls_today += 1;
        self.agent.last_call = Some((tool.to_owned(), Timestamp::now()));
        if self.minute_start.elapsed() > MINUTE {
            (self.minute_start, self.edits_this_minute) = (Instant::now(), 0);
        }
        self.edits_this_minute += u32::from(is_edit);
        self.edits_this_minute
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runaway_writer_is_stopped_and_may_still_read() {
        let roster = Roster::default();
        let [busy, calm] = ["busy", "calm"].map(|name| Caller { name: name.into(), identity: None, is_http: true });
        assert!((0..MAX_EDITS_A_MINUTE).all(|_| roster.count_call(&busy, "propose_changes", true).is_ok()));
        assert!(roster.count_call(&busy, "propose_changes", true).is_err());
        assert!(roster.count_call(&busy, "lint", false).is_ok());
        assert!(roster.count_call(&calm, "propose_changes", true).is_ok());
    }
}
