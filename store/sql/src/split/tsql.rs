//! Finds the statements of T-SQL, which needs no semicolons, and follows its `IF`s.

use super::shape::{Shape, Word};
use crate::tokens::is_listed;

const STARTERS: &str = "insert create alter drop update delete merge select set declare exec execute print use if else \
    begin end while grant revoke deny commit rollback truncate bulk raiserror return goto dbcc checkpoint backup \
    restore open close deallocate waitfor save reconfigure break continue";

const DROPPED: &str = "table view index proc procedure function trigger type schema sequence database synonym user \
    role login statistics fulltext xml partition assembly default rule security";

/// Whether the first of `ahead` starts a statement after the one that `shape` describes.
pub(super) fn starts_statement<'a>(shape: &Shape, mut ahead: impl Iterator<Item = &'a [u8]>) -> bool {
    let mut next = || Word::new(ahead.next().unwrap_or_default());
    let word = next();
    if shape.first.is("else") || (shape.first.is("begin end") && shape.count == 1 && !continues_begin(&word)) {
        return true;
    }
    // A routine takes the rest of its batch.
    if !word.is(STARTERS) || shape.previous.is(". with") || shape.is_routine() {
        return false;
    }
    if shape.first.is("grant revoke deny") {
        return shape.is_complete;
    }
    let (is_ddl, awaits_source) = (shape.first.is("create alter"), !shape.is_complete);
    let continues = if word.is("else end") {
        shape.open_cases > 0
    } else if word.is("if") {
        next().is("exists") && !next().is("(")
    } else if word.is("alter") {
        shape.previous.is("or") || next().is("column")
    } else if word.is("drop") {
        is_ddl && !next().is(DROPPED)
    } else if word.is("set") {
        (shape.first.is("update with") && awaits_source)
            || shape.previous.is("update delete")
            || (is_ddl && (shape.defines("database") || next().is("(")))
    } else if word.is("select exec execute") {
        (shape.first.is("insert with") && awaits_source)
            || (shape.defines("view") && word.is("select"))
            || shape.previous.is("union all except intersect as for")
    } else if word.is("insert update delete merge") {
        (shape.first.is("with") && awaits_source)
            || shape.previous.is("bulk for then")
            || (is_ddl && shape.previous.is("on") && !shape.defines("database"))
    } else {
        false
    };
    !continues
}

fn continues_begin(word: &Word) -> bool {
    word.is("try catch tran transaction distributed dialog conversation")
}

/// When a statement runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Runs {
    #[default]
    Always,
    IfItApplies,
    /// It only steers, or it handles a failure, which a script that is read does not have.
    Never,
}

/// Follows the conditions and blocks of a batch.
#[derive(Default)]
pub(super) struct Flow {
    blocks: Vec<Runs>,
    next: Runs,
}

impl Flow {
    /// Takes the next statement.
    pub fn pass(&mut self, shape: &Shape) -> Runs {
        let runs = std::mem::take(&mut self.next).max(self.blocks.last().copied().unwrap_or_default());
        if shape.first.is("if else while") {
            self.next = Runs::IfItApplies;
        } else if shape.first.is("begin") && shape.previous.is("begin try catch") {
            self.blocks.push(if shape.previous.is("catch") { Runs::Never } else { runs });
        } else if shape.first.is("end") {
            self.blocks.pop();
        } else if runs == Runs::Always || !shape.first.is("rollback") {
            return runs;
        }
        Runs::Never
    }
}

/// Whether a line is sqlcmd's `GO`, with its optional count.
pub(super) fn is_batch_end(line: &[u8]) -> bool {
    let Some((word, rest)) = line.split_at_checked(2) else { return false };
    let rest = &rest[rest.iter().take_while(|byte| b" \t;0123456789".contains(byte)).count()..];
    is_listed(word, "go") && (rest.is_empty() || rest.starts_with(b"--") || rest.starts_with(b"/*"))
}
