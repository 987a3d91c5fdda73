//! Takes back earlier steps and keeps later work: a three-way merge from the state after each step to
//! the state before it. Where that conflicts, a later step depends on it.

use std::collections::BTreeSet;

use crowfoot_log::{Author, AuthorKind, Cause, HistoryQuery, Log, Step};
use crowfoot_schema::{Conflict, Diagram, DiagramId, merge};

use crate::write::Decision;
use crate::{EditOptions, Outcome, Refusal, Result, Workspace};

/// Each suspect costs a trial revert to clear, so a longer list is given as it is.
const MAX_SUSPECTS_TO_CLEAR: usize = 24;
const MAX_NAMED: usize = 10;

impl Workspace {
    /// The later steps that would have to be reverted along with these, oldest first.
    pub fn plan_revert(&self, id: DiagramId, steps: &[u64]) -> Result<Vec<Step>> {
        let stored = self.stored(id)?;
        Reverter { log: &stored.log, now: &stored.log.head().diagram }.dependents(&steps.iter().copied().collect())
    }

    /// What the agent of this name has done since the last save, newest first.
    pub fn unsaved_steps_of(&self, id: DiagramId, agent: &str) -> Result<Vec<u64>> {
        let (after, kind) = (self.state(id)?.saved_step, Some(AuthorKind::Agent));
        let query = HistoryQuery { after, kind, author: Some(agent.to_owned()), ..HistoryQuery::default() };
        let edits = self.history(id, &query)?.into_iter().filter(|step| step.cause != Cause::Probe);
        let steps = Some(Vec::from_iter(edits.map(|step| step.number))).filter(|steps| !steps.is_empty());
        steps.ok_or_else(|| Refusal::new(format!("no agent named {agent} has made a step since the last save")))
    }

    pub fn revert(&self, id: DiagramId, author: &Author, options: &EditOptions, steps: &[u64]) -> Result<Outcome> {
        self.write(id, author, options, |turn| {
            let (steps, now): (BTreeSet<u64>, _) = (steps.iter().copied().collect(), turn.head.diagram.clone());
            let reverter = Reverter { log: turn.log, now: &now };
            let subject = match Vec::from_iter(&steps)[..] {
                [] => return Err(Refusal::new("there is no step to revert")),
                [&only] => format!("step {only} ({})", turn.log.step(only)?.summary),
                [.., _] if steps.len() > MAX_NAMED => format!("{} steps", steps.len()),
                ref several => format!("steps {}", Vec::from_iter(several.iter().map(ToString::to_string)).join(", ")),
            };
            let after = match reverter.attempt(&steps)? {
                Attempt::Clean(after) if *after == now => {
                    return Err(Refusal::new(format!("nothing of {subject} is left to revert")));
                }
                Attempt::Clean(after) => turn.finish(*after)?,
                Attempt::Blocked { .. } => return Err(dependents_refusal(&subject, &reverter.dependents(&steps)?)),
            };
            Ok(Decision::new(Cause::Revert { of: steps.into_iter().collect() }, format!("Revert {subject}"), after))
        })
    }
}

fn dependents_refusal(subject: &str, dependents: &[Step]) -> Refusal {
    let named = dependents.iter().take(MAX_NAMED);
    let mut lines: Vec<_> =
        named.map(|step| format!("step {} by {}: {}", step.number, step.author, step.summary)).collect();
    if dependents.len() > MAX_NAMED {
        lines.push(format!("and {} more", dependents.len() - MAX_NAMED));
    }
    Refusal::new(format!("later steps depend on {subject}; revert them together:\n  {}", lines.join("\n  ")))
}

struct Reverter<'a> {
    log: &'a Log,
    now: &'a Diagram,
}

enum Attempt {
    Clean(Box<Diagram>),
    Blocked { step: u64, conflicts: Vec<Conflict> },
}

impl Reverter<'_> {
    fn attempt(&self, steps: &BTreeSet<u64>) -> Result<Attempt> {
        let mut diagram = self.now.clone();
        for &step in steps.iter().rev() {
            match self.log.step(step)?.cause {
                _ if step == 1 => return Err(Refusal::new("step 1 created the diagram; delete the diagram instead")),
                Cause::Migrated => {
                    return Err(Refusal::new(format!(
                        "step {step} is a migration that ran; revert the edits that it carried, and migrate again"
                    )));
                }
                _ => {}
            }
            let after = self.log.diagram_at(step)?;
            let merged = merge(&after, &diagram, &self.log.diagram_at(step - 1)?);
            if !merged.conflicts.is_empty() {
                return Ok(Attempt::Blocked { step, conflicts: merged.conflicts });
            }
            diagram = merged.diagram;
        }
        Ok(Attempt::Clean(Box::new(diagram)))
    }

    fn dependents(&self, asked: &BTreeSet<u64>) -> Result<Vec<Step>> {
        let mut steps = asked.clone();
        while let Attempt::Blocked { step, conflicts } = self.attempt(&steps)? {
            let known = steps.len();
            steps.extend(self.suspects(step, &conflicts)?);
            if let Some(conflict) = conflicts.first().filter(|_| steps.len() == known) {
                return Err(Refusal::new(format!("step {step} cannot be reverted: {conflict}")));
            }
        }
        // A suspect may only have changed another field of the same thing.
        let suspects = &steps - asked;
        for suspect in suspects.iter().rev().filter(|_| suspects.len() <= MAX_SUSPECTS_TO_CLEAR) {
            steps.remove(suspect);
            if matches!(self.attempt(&steps)?, Attempt::Blocked { .. }) {
                steps.insert(*suspect);
            }
        }
        steps.difference(asked).map(|&step| Ok(self.log.step(step)?)).collect()
    }

    /// The steps after `step` that touch what is in conflict, less those that were undone and their undos.
    fn suspects(&self, step: u64, conflicts: &[Conflict]) -> Result<BTreeSet<u64>> {
        let later = HistoryQuery { after: step, ..HistoryQuery::default() };
        let parts: BTreeSet<_> = conflicts.iter().flat_map(|conflict| &conflict.parts).collect();
        let (mut suspects, mut cancelled) = (BTreeSet::new(), BTreeSet::new());
        for &part in parts {
            for suspect in self.log.steps_touching(part, &later)? {
                suspects.insert(suspect.number);
                if let Cause::Undo { of } = suspect.cause
                    && of.first > step
                {
                    cancelled.extend((of.first..=of.last).chain([suspect.number]));
                }
            }
        }
        Ok(&suspects - &cancelled)
    }
}
