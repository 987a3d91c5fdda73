//! Reads the bodies of functions and triggers, as far as they run straight through.

use crowfoot_schema::{Dialect, Function, Name};
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::tokens::TokenKind;
use itertools::Itertools;

use super::evidence::{Note, Test};
use super::model::Frame;
use super::walk::Analyser;

const WRITES: &str = "insert update delete merge truncate execute call create alter drop refresh replace";

pub enum Act {
    /// To a column of the new row.
    Assign(Name, String),
    Raise,
    /// `INSERT`, `UPDATE` or `DELETE`.
    Write(String),
    ReturnNull,
}

/// An act with the conditions under which it runs.
pub type Guarded = (Vec<String>, Act);

/// What follows a function's head.
pub fn body_of(function: &Function, dialect: Dialect) -> String {
    let definition = Phrase::new(&function.definition, dialect);
    let mut pairs = definition.outermost().tuple_windows();
    let quoted = pairs.find_map(|(word, next)| next.string().filter(|_| word.is("as") && dialect == Dialect::Postgres));
    let start = definition.outermost().find(|it| it.is_any("begin return select insert update delete"));
    quoted.unwrap_or_else(|| start.map_or(definition.text, |start| &definition.text[start.start..]).to_owned())
}

/// The simple statements of a body, each with its conditions. `None` if it loops or catches errors.
fn steps(body: Phrase<'_>) -> Option<Vec<(Vec<String>, Phrase<'_>)>> {
    // For each open IF: the conditions of its earlier branches, and that of this one.
    let mut branches: Vec<(Vec<&str>, Option<&str>)> = Vec::new();
    let (mut steps, mut is_declaring) = (Vec::new(), false);
    for mut piece in body.split(";") {
        while !piece.is_empty() {
            if let Some(rest) = piece.after("begin atomic").or_else(|| piece.after("begin")) {
                (piece, is_declaring) = (rest, false);
            } else if piece.after("declare").is_some() || is_declaring {
                // PL/pgSQL's section lasts until BEGIN, where MySQL declares one thing at a time.
                is_declaring = body.after("declare").is_some();
                break;
            } else if let Some((condition, rest)) = piece.after("if|elsif|elseif").and_then(|it| it.cut("then")) {
                branches.extend(piece.after("if").map(|_| Default::default()));
                let (earlier, own) = branches.last_mut()?;
                earlier.extend(own.replace(condition.text));
                piece = rest;
            } else if let Some(rest) = piece.after("else") {
                let (earlier, own) = branches.last_mut()?;
                earlier.extend(own.take());
                piece = rest;
            } else if piece.after("end").is_some() {
                branches.truncate(branches.len().checked_sub(usize::from(piece.after("end if").is_some()))?);
                break;
            } else if piece.after("for|foreach|while|loop|repeat|case|exception|<").is_some() {
                return None;
            } else {
                let conditions = branches.iter().flat_map(|(earlier, own)| {
                    earlier.iter().map(|it| format!("({it}) IS NOT TRUE")).chain(own.map(Into::into))
                });
                steps.push((conditions.collect(), piece));
                break;
            }
        }
    }
    Some(steps)
}

impl Analyser<'_> {
    /// The expression that is all a function does.
    pub fn result_of(&self, name: &str) -> Option<String> {
        let body = body_of(self.schema().functions.alike(name).exactly_one().ok()?, self.dialect);
        let (conditions, only) = steps(self.phrase(&body))?.into_iter().exactly_one().ok()?;
        let result =
            only.after("return|select").filter(|it| conditions.is_empty() && it.cut("from where").is_none())?;
        let literal = result.cast().map(|(operand, _)| operand).filter(|&operand| self.is_constant(operand));
        Some(literal.unwrap_or(result).text.to_owned())
    }

    /// What a trigger's body does. `None` if that cannot be told.
    pub fn acts(&self, body: &str) -> Option<Vec<Guarded>> {
        let body = self.phrase(body);
        if self.writer_in(body, 0).is_some() {
            return None;
        }
        let (mut acts, mut still_running) = (Vec::new(), Vec::new());
        for (conditions, step) in steps(body)? {
            let conditions = [still_running.clone(), conditions].concat();
            let is_notice = step.after("raise notice|warning|info|log|debug").is_some();
            if let Some(value) = step.after("return") {
                acts.extend(value.is("null").then(|| (conditions.clone(), Act::ReturnNull)));
                let all = conditions.iter().map(|it| format!("({it})")).join(" AND ");
                still_running.push(if all.is_empty() { "false".into() } else { format!("({all}) IS NOT TRUE") });
            } else if step.after("raise|signal|assert").is_some() && !is_notice {
                let failed = step.after("assert").map(|it| format!("({}) IS NOT TRUE", it.before(",").text));
                acts.push((conditions.into_iter().chain(failed).collect(), Act::Raise));
            } else if step.after("insert|update|delete|replace").is_some() {
                acts.push((conditions, Act::Write(step.text.into())));
            } else if step.has_run("raise (") {
                // SQLite's `SELECT RAISE(...) WHERE condition`, or the same in a `CASE`.
                let case = step
                    .after("select case when")
                    .and_then(|it| it.cut("then"))
                    .filter(|(_, rest)| !rest.has("when else"));
                let condition =
                    case.map(|(condition, _)| condition).or(step.cut("where").map(|(_, condition)| condition));
                (step.cut("from").is_none() && !step.has("ignore") && (case.is_some() || !step.has("case")))
                    .then_some(())?;
                acts.push((conditions.into_iter().chain(condition.map(|it| it.text.into())).collect(), Act::Raise));
            } else if step.after("set").unwrap_or(step).after("new").is_some() {
                for assignment in step.after("set").unwrap_or(step).split(",") {
                    let (target, value) = assignment.cut(":= =")?;
                    acts.push((conditions.clone(), Act::Assign(target.column()?, value.text.into())));
                }
            } else if writes(step) || step.has_run("into new") {
                return None;
            }
        }
        Some(acts)
    }

    /// The first function that it calls which may write, or of which nothing is known.
    fn writer_in(&self, text: Phrase, depth: usize) -> Option<Name> {
        const MOST_CALLS: usize = 4;
        let words = text.tokens().collect_vec();
        let is_call = |at: usize| {
            // A table, an alias or a type may have parentheses after it, too.
            let follows = |back: usize, list| at.checked_sub(back).is_some_and(|it| words[it].is_any(list));
            words.get(at + 1).is_some_and(|it| it.is("("))
                && !follows(1, "into as :: ) with recursive")
                && !(follows(1, ".") && follows(3, "into"))
        };
        let called = (0..words.len()).filter(|&at| is_call(at)).filter_map(|at| words[at].name()).unique();
        called.into_iter().find(|name| {
            let mut overloads = self.schema().functions.alike(name).peekable();
            if overloads.peek().is_none() {
                return !self.writes_nothing(name)
                    && !crowfoot_sql::phrase::is_among(name, "if elsif elseif return while set");
            }
            overloads.filter(|it| it.volatility == crowfoot_schema::Volatility::Volatile).any(|function| {
                let body = body_of(function, self.dialect);
                let is_sql = function.language.as_deref().is_none_or(|it| it == "sql" || it == "plpgsql");
                depth == MOST_CALLS
                    || !is_sql
                    || writes(self.phrase(&body))
                    || self.writer_in(self.phrase(&body), depth + 1).is_some()
            })
        })
    }

    /// Lists the statement as not analysed if this text calls something that may write.
    pub fn check_calls(&mut self, text: &str, runs: Test) {
        if let Some(name) = self.writer_in(self.phrase(text), 0) {
            self.not_analysed(&format!("it calls {name}(), which may change rows"), runs);
        }
    }

    pub fn run_query(&mut self, query: &str) {
        self.follow_setval(self.phrase(query));
        let blind_spots = self.state.blind_spots;
        self.check_calls(query, Test::Always);
        self.costs.is_incomplete |= blind_spots != self.state.blind_spots;
        let raises = |name: &Name| {
            self.schema()
                .functions
                .alike(name)
                .any(|it| self.phrase(&body_of(it, self.dialect)).has("raise signal assert"))
        };
        if let Some(name) = self.phrase(query).called().find(raises) {
            self.report(
                Note::failure("P0001", format!("{name}() may raise an error"))
                    .when(Test::Untold("it is never called".into())),
            );
        }
        if self.depth == 0 && self.phrase(query).after("select").is_some() {
            self.check_names(query);
        }
    }

    pub fn raise(&mut self, condition: Option<&str>) {
        let test = match condition {
            Some("true") => Test::Always,
            Some(condition) => {
                let sql = format!("SELECT 1 FROM (SELECT 1) AS {} WHERE {condition}", Frame::PLAIN.alias);
                self.finds("the condition on which the block raises an error", &sql, &[])
            }
            None => Test::Untold("it is raised in a loop or a branch".into()),
        };
        self.report(Note::failure("P0001", "the block raises an error of its own").when(test));
    }
}

fn writes(text: Phrase) -> bool {
    let mut pairs = [None].into_iter().chain(text.tokens().map(Some)).chain([None]).tuple_windows();
    pairs.any(|(before, word, after)| {
        word.is_some_and(|it| it.kind == TokenKind::Word && it.is_any(WRITES))
            && !before.is_some_and(|it| it.is_any("for key ."))
            && !after.is_some_and(|it| it.is("(") && !word.is_some_and(|it| it.is("execute")))
    })
}
