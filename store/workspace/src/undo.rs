//! Undo, redo and restore. Each appends a step; nothing is ever removed.
//!
//! ```text
//! step      1       2      3      4 undo   5 undo   6 redo   7 edit
//! to undo   -       2      3      2        -        6        7
//! to redo   -       -      -      4        5        4        -
//! ```
//!
//! Redo takes back an undo step, and is then itself what undo takes back. What comes to the top of a
//! stack is whatever was on top just before the step that was taken back.

use crowfoot_log::{Author, Cause, Mark, Span, Stacks};
use crowfoot_schema::{DiagramId, apply};

use crate::write::{Decision, Turn};
use crate::{EditOptions, Outcome, Refusal, Result, Workspace};

impl Workspace {
    pub fn undo(&self, id: DiagramId, author: &Author, options: &EditOptions) -> Result<Outcome> {
        self.write(id, author, options, |turn| {
            let span = turn.head.ledger.stacks.undo.clone().ok_or_else(|| Refusal::new("there is nothing to undo"))?;
            let stacks = Stacks { undo: turn.stacks_before(&span)?.undo, redo: Some(turn.in_place_of(&span)) };
            turn.take_back(&span, "Undo", Cause::Undo { of: span.clone() }, stacks)
        })
    }

    pub fn redo(&self, id: DiagramId, author: &Author, options: &EditOptions) -> Result<Outcome> {
        self.write(id, author, options, |turn| {
            let span = turn.head.ledger.stacks.redo.clone().ok_or_else(|| Refusal::new("there is nothing to redo"))?;
            let stacks = Stacks { undo: Some(turn.in_place_of(&span)), redo: turn.stacks_before(&span)?.redo };
            turn.take_back(&span, "Redo", Cause::Redo { of: span.first }, stacks)
        })
    }

    /// Makes the diagram what it was after `step`, keeping its present name.
    pub fn restore(&self, id: DiagramId, author: &Author, options: &EditOptions, step: u64) -> Result<Outcome> {
        self.write(id, author, options, |turn| {
            let summary = format!("Restore step {step}: {}", turn.log.step(step)?.summary);
            let mut after = turn.log.diagram_at(step)?;
            after.properties.name.clone_from(&turn.head.diagram.properties.name);
            Ok(Decision::new(Cause::Restore { to: step }, summary, after))
        })
    }
}

impl Turn<'_> {
    fn stacks_before(&self, span: &Span) -> Result<Stacks> {
        Ok(self.log.step(span.first - 1)?.stacks_after())
    }

    /// The coming step, under the summary of what it takes back.
    fn in_place_of(&self, span: &Span) -> Span {
        let number = self.head.ledger.last_step + 1;
        Span { first: number, last: number, summary: span.summary.clone() }
    }

    /// The diagram is exactly as the span left it, so its events run backwards with no merge or layout.
    fn take_back(&self, span: &Span, verb: &str, cause: Cause, stacks: Stacks) -> Result<Decision> {
        let (head, mut after, mut marks) = (&self.head, self.head.diagram.clone(), Vec::new());
        for step in (span.first..=span.last).rev() {
            let record = self.log.record(step)?;
            for event in record.events.into_iter().rev() {
                apply(&mut after, &event.reversed())
                    .map_err(|cause| Refusal::new(format!("step {step} cannot be taken back: {cause}")))?;
            }
            marks = record.marks_on_undo;
        }
        // Once there is a file, only the file says what was saved.
        marks.retain(|mark| head.ledger.file.is_none() || !matches!(mark, Mark::Saved { .. }));
        let present = |mark: &Mark| match mark {
            Mark::Saved { .. } => Mark::saved(&head.diagram, &head.saved),
            _ => head.source_mark(),
        };
        Ok(Decision {
            stacks: Some(stacks),
            marks_on_undo: marks.iter().map(present).collect(),
            marks,
            ..Decision::new(cause, format!("{verb}: {}", span.summary), after)
        })
    }
}
