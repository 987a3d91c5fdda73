//! Reading the past: pages of steps, their events, and the diagram after any of them.

use std::collections::BTreeSet;

use crowfoot_schema::{Diagram, Event, Part, TableId, apply};
use serde::{Deserialize, Serialize};

use crate::index::{Index, Mismatch};
use crate::snapshot::{self, Snapshot};
use crate::{AuthorKind, Error, Head, Log, Record, Result, Step};

/// Every filter that is set must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryQuery {
    /// Only steps with a lower number. For the next page, give the last number of this one.
    pub before: Option<u64>,
    /// Only steps with a higher number.
    pub after: u64,
    pub limit: Option<usize>,
    pub kind: Option<AuthorKind>,
    pub author: Option<String>,
    pub identity: Option<String>,
    pub table: Option<TableId>,
}

/// Short hashes of what a step can be filtered by. Scanning them is far cheaper than reading steps.
pub fn tags(step: &Step, events: &[Event]) -> impl Iterator<Item = u32> {
    let tables: BTreeSet<_> = events.iter().filter_map(Event::table).map(table_tag).collect();
    let author = &step.author;
    [author.kind as u32, text_tag(&author.name)]
        .into_iter()
        .chain(author.identity.as_deref().map(text_tag))
        .chain(tables)
}

fn text_tag(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}

fn table_tag(table: TableId) -> u32 {
    crc32fast::hash(&table.0.to_be_bytes())
}

impl HistoryQuery {
    fn tags(&self) -> Vec<u32> {
        let texts = self.author.iter().chain(&self.identity).map(|text| text_tag(text));
        texts.chain(self.kind.map(|kind| kind as u32)).chain(self.table.map(table_tag)).collect()
    }

    /// Two texts can share a tag.
    fn admits(&self, step: &Step) -> bool {
        self.kind.is_none_or(|kind| kind == step.author.kind)
            && self.author.as_ref().is_none_or(|name| *name == step.author.name)
            && (self.identity.is_none() || self.identity == step.author.identity)
    }
}

impl Log {
    pub(crate) fn read<T>(&self, mut read: impl FnMut(&Index, &Head) -> Result<T, Mismatch>) -> Result<T> {
        let head = self.head();
        self.index.lock().with(head.ledger.position.end, |index| read(index, &head))
    }

    /// Checks sled against the journal now, so that the first reader need not wait for that.
    pub fn prepare(&self) -> Result<()> {
        self.read(|_, _| Ok(()))
    }

    fn require(&self, step: u64, least: u64) -> Result<()> {
        match (self.head().ledger.last_step, self.damage()) {
            (last, _) if (least..=last).contains(&step) => Ok(()),
            (_, Some(damage)) => Err(damage.clone().into()),
            (last, None) => Err(Error::NoSuchStep { asked: step, last }),
        }
    }

    pub fn step(&self, number: u64) -> Result<Step> {
        self.require(number, 1)?;
        self.read(|index, head| named_step(index, head, number))
    }

    pub fn record(&self, step: u64) -> Result<Record> {
        self.require(step, 1)?;
        self.read(|index, _| index.record(step))
    }

    /// The step that a request with this key made.
    pub fn step_of_key(&self, key: &str) -> Result<Option<Step>> {
        self.read(|index, head| index.step_of_key(key)?.map(|number| named_step(index, head, number)).transpose())
    }

    /// Newest first.
    pub fn history(&self, query: &HistoryQuery) -> Result<Vec<Step>> {
        self.search(query, |_, _| Ok(true))
    }

    /// The steps of the query that created, changed or dropped the part, newest first.
    pub fn steps_touching(&self, part: Part, query: &HistoryQuery) -> Result<Vec<Step>> {
        let query = HistoryQuery { table: part.table(), ..query.clone() };
        self.search(&query, |index, step| Ok(index.record(step)?.events.iter().any(|event| event.touches(part))))
    }

    fn search(&self, query: &HistoryQuery, keeps: impl Fn(&Index, u64) -> Result<bool, Mismatch>) -> Result<Vec<Step>> {
        self.read(|index, head| {
            let newest = head.ledger.last_step.min(query.before.map_or(u64::MAX, |before| before.saturating_sub(1)));
            let (mut steps, tags) = (Vec::new(), query.tags());
            let mut numbers = index.tagged(query.after.saturating_add(1)..=newest, &tags);
            while steps.len() < query.limit.unwrap_or(usize::MAX)
                && let Some(number) = numbers.next().transpose()?
            {
                if keeps(index, number)? {
                    steps.extend(Some(named_step(index, head, number)?).filter(|step| query.admits(step)));
                }
            }
            Ok(steps)
        })
    }

    /// The diagram after the step; 0 is the empty one before the first. It walks forwards or backwards
    /// from the head, the last state asked for or a snapshot, whichever takes the fewest bytes to read.
    pub fn diagram_at(&self, step: u64) -> Result<Diagram> {
        self.require(step, 0)?;
        let head = self.head();
        if step == head.ledger.last_step {
            return Ok(head.diagram.clone());
        } else if step == 0 {
            return Ok(Diagram::default());
        }
        let cursor = self.cursor.lock().clone();
        let diagram = self.read(|index, head| {
            let mut starts = vec![(head.ledger.last_step, head.diagram.clone()), (0, Diagram::default())];
            starts.extend(cursor.clone());
            let (from, diagram) = self.nearest(index, step, starts)?;
            walk(index, diagram, from, step)
        })?;
        *self.cursor.lock() = Some((step, diagram.clone()));
        Ok(diagram)
    }

    fn nearest(&self, index: &Index, step: u64, at_hand: Vec<(u64, Diagram)>) -> Result<(u64, Diagram), Mismatch> {
        let offset = |step| if step == 0 { Ok(0) } else { index.entry(step).map(|entry| entry.position.end) };
        let target = offset(step)?;
        // A state that lies beyond damage in the journal cannot be walked from.
        let distance = |from| offset(from).map_or(u64::MAX, |offset| offset.abs_diff(target));
        let best = at_hand.into_iter().min_by_key(|(from, _)| distance(*from)).unwrap_or_default();
        let snapshots = snapshot::list(&self.folder);
        let split = snapshots.partition_point(|snapshot| snapshot.step <= step);
        let mut neighbours: Vec<(u64, &Snapshot)> = (snapshots[..split].iter().rev().take(2))
            .chain(snapshots[split..].first())
            .map(|snapshot| (distance(snapshot.step).saturating_add(snapshot.size() / 2), snapshot))
            .collect();
        neighbours.sort_by_key(|(cost, _)| *cost);
        let mut cheaper = neighbours.into_iter().filter(|(cost, _)| *cost < distance(best.0));
        Ok(cheaper.find_map(|(_, snapshot)| Some((snapshot.step, snapshot.diagram(&self.folder)?))).unwrap_or(best))
    }
}

fn named_step(index: &Index, head: &Head, number: u64) -> Result<Step, Mismatch> {
    Ok(Step { name: head.ledger.step_names.get(&number).cloned(), ..index.entry(number)?.step })
}

fn walk(index: &Index, mut diagram: Diagram, mut from: u64, to: u64) -> Result<Diagram, Mismatch> {
    const STEPS_HELD_AT_ONCE: u64 = 256;
    while from != to {
        let next = to.clamp(from.saturating_sub(STEPS_HELD_AT_ONCE), from + STEPS_HELD_AT_ONCE);
        let records = index.records(from.min(next) + 1..=from.max(next))?;
        let mut events = records.into_iter().flat_map(|record| record.events);
        let applied = match from < to {
            true => events.try_for_each(|event| apply(&mut diagram, &event)),
            false => events.rev().try_for_each(|event| apply(&mut diagram, &event.reversed())),
        };
        applied.map_err(|_| Mismatch::Missing(next))?;
        from = next;
    }
    Ok(diagram)
}
