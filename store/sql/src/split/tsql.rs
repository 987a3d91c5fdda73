//! Finds the statements of T-SQL, which needs no semicolons, and follows its `IF`s and variables.

use crowfoot_schema::Dialect;
use rustc_hash::FxHashMap;

use super::shape::{Shape, Word};
use super::{MAX_STATEMENT_BYTES, PieceKind};
use crate::mentions::replaced;
use crate::tokens::{TokenKind, is_listed, tokens};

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

/// One side of an `IF`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    /// How many other `IF`s it stands in.
    pub depth: usize,
    pub is_else: bool,
}

impl Branch {
    /// The `IF` that stands in `outer`.
    pub fn within(outer: Option<Self>) -> Self {
        Self { depth: outer.map_or(0, |outer| outer.depth + 1), is_else: false }
    }
}

/// An open `IF` or `BEGIN`, with what it inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Frame {
    is_block: bool,
    branch: Option<Branch>,
    /// It handles a failure, which a script that is read does not have.
    is_catch: bool,
}

/// Follows the conditions and blocks of a batch.
#[derive(Default)]
pub(super) struct Flow {
    open: Vec<Frame>,
    /// The last statement ended the `IF`s around it, unless an `ELSE` comes next.
    has_ended: bool,
}

impl Flow {
    /// Takes the next statement, and gives its kind and the branch that it stands in.
    pub fn pass(&mut self, shape: &Shape, kind: PieceKind) -> (PieceKind, Option<Branch>) {
        let (has_ended, is_else) = (std::mem::take(&mut self.has_ended), shape.first.is("else"));
        let is_over = |frame: &mut Frame| !frame.is_block && (!is_else || frame.branch.is_some_and(|it| it.is_else));
        while has_ended && self.open.pop_if(is_over).is_some() {}
        let outer = self.open.last().copied().unwrap_or_default();
        let kind = if is_else {
            let branch = self.open.last_mut().filter(|frame| !frame.is_block).and_then(|frame| frame.branch.as_mut());
            branch.into_iter().for_each(|branch| branch.is_else = true);
            PieceKind::Command
        } else if shape.first.is("if while") {
            self.open.push(Frame { is_block: false, branch: Some(Branch::within(outer.branch)), ..outer });
            PieceKind::Condition
        } else if shape.first.is("begin") && shape.previous.is("begin try catch") {
            self.open.push(Frame { is_block: true, is_catch: outer.is_catch || shape.previous.is("catch"), ..outer });
            PieceKind::Command
        } else if shape.first.is("end") {
            self.open.pop();
            self.has_ended = !shape.previous.is("try");
            PieceKind::Command
        } else {
            self.has_ended = true;
            if outer.branch.is_some() && shape.first.is("rollback") { PieceKind::Command } else { kind }
        };
        (if outer.is_catch { PieceKind::Command } else { kind }, outer.branch)
    }
}

/// The variables that hold a known string. Entity Framework passes descriptions and the default schema in them.
#[derive(Default)]
pub(super) struct Constants(FxHashMap<String, String>);

impl Constants {
    /// Notes what a statement assigns, or fills in what it passes to a procedure.
    pub fn pass(&mut self, text: String) -> String {
        let words: Vec<_> = tokens(&text, Dialect::SqlServer).collect();
        let variables = (0..words.len()).filter(|&at| words[at].kind == TokenKind::Variable);
        let is_before = |at: usize, list| words.get(at + 1).is_some_and(|next| next.is_any(list));
        if words.first().is_some_and(|verb| verb.is_any("exec execute")) {
            let passed = variables.filter(|&at| !is_before(at, "= out output"));
            let filled: Vec<_> =
                passed.filter_map(|at| Some((words[at].span(), self.0.get(words[at].text)?))).collect();
            if text.len() + filled.iter().map(|(_, value)| value.len()).sum::<usize>() <= MAX_STATEMENT_BYTES {
                return replaced(&text, filled.into_iter().map(|(span, value)| (span, value.clone())).collect());
            }
            return text;
        }
        for at in variables.filter(|&at| at == 1 || is_before(at, "=")) {
            self.0.remove(words[at].text);
        }
        if let [verb, variable, rest @ ..] = &words[..]
            && verb.is_any("set declare")
            && let Some(equals) = rest.iter().position(|word| word.is("="))
            && rest.iter().all(|word| word.kind != TokenKind::Variable)
        {
            let value = match &rest[equals + 1..] {
                [only] if only.kind == TokenKind::String => only.text,
                [function, _, _] if function.is("schema_name") => "N'dbo'",
                _ => return text,
            };
            self.0.insert(variable.text.into(), value.into());
        }
        text
    }
}

/// Whether a line is sqlcmd's `GO`, with its optional count.
pub(super) fn is_batch_end(line: &[u8]) -> bool {
    let Some((word, rest)) = line.split_at_checked(2) else { return false };
    let rest = &rest[rest.iter().take_while(|byte| b" \t;0123456789".contains(byte)).count()..];
    is_listed(word, "go") && (rest.is_empty() || rest.starts_with(b"--") || rest.starts_with(b"/*"))
}
