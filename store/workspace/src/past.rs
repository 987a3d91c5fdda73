//! Questions about a diagram's history, and checking that it is intact.

use std::fs::File;
use std::io::{self, Read, Write};

use crowfoot_log::{Author, HistoryQuery, Mark, Step, Verified};
use crowfoot_schema::{Diagram, DiagramId, Part, counted};
use serde::{Deserialize, Serialize};

use crate::write::clipped;
use crate::{EditOptions, Refusal, Result, Workspace};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub name: String,
    pub is_sound: bool,
    pub message: String,
}

impl Workspace {
    /// Newest first.
    pub fn history(&self, id: DiagramId, query: &HistoryQuery) -> Result<Vec<Step>> {
        let stored = self.stored(id)?;
        stored.require_sound()?;
        Ok(stored.log.history(query)?)
    }

    pub fn step(&self, id: DiagramId, number: u64) -> Result<Step> {
        Ok(self.stored(id)?.log.step(number)?)
    }

    /// The diagram after the step. Step 0 is the empty one, and a neighbour of the last one asked for
    /// costs only its events.
    pub fn diagram_at(&self, id: DiagramId, step: u64) -> Result<Diagram> {
        Ok(self.stored(id)?.log.diagram_at(step)?)
    }

    /// Finds `NAME`, or `NAME@STEP` with a step's number or name.
    pub fn resolve(&self, text: &str) -> Result<(DiagramId, Diagram)> {
        let mut refusal = match self.find(text) {
            Ok(id) => return Ok((id, self.state(id)?.diagram.clone())),
            Err(refusal) => refusal,
        };
        for (at, _) in text.rmatch_indices('@') {
            match self.find(&text[..at]) {
                Ok(id) => return Ok((id, self.diagram_at(id, self.step_number(id, &text[at + 1..])?)?)),
                Err(shorter) => refusal = shorter,
            }
        }
        Err(refusal)
    }

    /// The number of the step that has this number or name.
    pub fn step_number(&self, id: DiagramId, text: &str) -> Result<u64> {
        let head = self.stored(id)?.log.head();
        let names = &head.ledger.step_names;
        let named = || names.iter().find(|(_, name)| *name == text).map(|(&step, _)| step);
        text.parse().ok().or_else(named).ok_or_else(|| {
            Refusal::new(format!("no step is named {text}{}", crowfoot_schema::suggestion(text, names.values())))
        })
    }

    /// An empty name removes the step's name.
    pub fn name_step(&self, id: DiagramId, step: u64, name: &str) -> Result<()> {
        let name = clipped(name.trim());
        let outcome = self.write(id, &Author::person(), &EditOptions::default(), |turn| {
            turn.log.step(step)?;
            if name.parse::<u64>().is_ok() {
                return Err(Refusal::new("a step's name cannot be a number"));
            }
            match turn.head.ledger.step_names.iter().find(|&(&other, taken)| other != step && *taken == name) {
                Some((other, _)) => Err(Refusal::new(format!("step {other} is already named {name}"))),
                None => Ok(turn.marking("", vec![Mark::Named { step, name: (!name.is_empty()).then_some(name) }])),
            }
        });
        outcome.map(drop)
    }

    /// The steps of the query that created or changed the part, newest first.
    pub fn blame(&self, id: DiagramId, part: Part, query: &HistoryQuery) -> Result<Vec<Step>> {
        Ok(self.stored(id)?.log.steps_touching(part, query)?)
    }

    /// Whether this identity created the part since the last save, and nobody else has edited it.
    pub fn is_own_work(&self, id: DiagramId, identity: &str, part: Part) -> Result<bool> {
        let stored = self.stored(id)?;
        let head = stored.log.head();
        if part.exists_in(&head.saved) {
            return Ok(false);
        }
        let since_save = HistoryQuery { after: head.ledger.saved_step, ..HistoryQuery::default() };
        let steps = stored.log.steps_touching(part, &since_save)?;
        Ok(!steps.is_empty() && steps.iter().all(|step| step.author.identity.as_deref() == Some(identity)))
    }

    /// Writes the whole history, in the form that [`crate::Import::of_path`] takes.
    pub fn export_journal(&self, id: DiagramId, out: &mut impl Write) -> Result<()> {
        let stored = self.stored(id)?;
        stored.require_sound()?;
        let (path, length) = (stored.log.journal(), stored.log.head().ledger.journal_length());
        let copied = File::open(&path).and_then(|file| io::copy(&mut file.take(length), out));
        copied.map(drop).map_err(Refusal::cannot("copy", &path))
    }

    /// Replays every journal, and checks sled and the snapshots against it.
    pub fn verify(&self) -> Result<Vec<Verdict>> {
        let verdict = |(id, name)| {
            self.unload_if_stale(id);
            let verified = self.stored(id).and_then(|stored| stored.require_sound().and(Ok(stored)));
            let verified = verified.and_then(|stored| Ok(stored.log.verify()?));
            let is_sound = verified.is_ok();
            Verdict { name, is_sound, message: verified.map_or_else(|refusal| refusal.message, in_words) }
        };
        Ok(self.stored_listings()?.into_iter().filter_map(|it| Some((it.id?, it.name))).map(verdict).collect())
    }
}

fn in_words(verified: Verified) -> String {
    let mut words = vec![format!("{} intact", counted(verified.steps, "step"))];
    if verified.rebuilt_sled {
        words.push("sled was rebuilt from the journal".to_owned());
    }
    if verified.discarded_snapshots > 0 {
        words.push(format!("{} discarded", counted(verified.discarded_snapshots as u64, "faulty snapshot")));
    }
    words.extend(verified.torn.iter().map(|path| format!("a torn record was set aside in {}", path.display())));
    words.join("; ")
}
