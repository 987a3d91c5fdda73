//! `DO` blocks. One is read where its path can be told from the schema, and passed over where no
//! path through it shapes the schema. Any other is not understood.
//!
//! The flow of control is read from tokens, as PL/pgSQL itself does: squawk's grammar for it refuses
//! common statements such as `SELECT ... INTO`.

use crowfoot_schema::{AttachmentKind, Dialect, Name};
use squawk_syntax::SyntaxKind::{DO_LANGUAGE, LITERAL};
use squawk_syntax::SyntaxNode;

use super::guard::{Variable, Variables, condition, finding};
use super::lower;
use super::node::{Lowered, Node};
use crate::ErrorKind;
use crate::statement::*;
use crate::tokens::{Token, tokens};

/// The deepest nesting of blocks, loops and branches, where each `ELSIF` and early `RETURN` is a level.
const MAX_DEPTH: usize = 64;

pub(super) fn do_block(node: &SyntaxNode) -> Lowered<Statement> {
    if node.child(DO_LANGUAGE).is_some_and(|language| !language.written().to_lowercase().contains("plpgsql")) {
        return Err("the DO block's language is not PL/pgSQL".into());
    }
    let text = node.need(LITERAL)?.string().ok_or_else(|| node.unexpected())?;
    let mut script = Script {
        text: &text,
        tokens: tokens(&text, Dialect::Postgres).collect(),
        at: 0,
        depth: 0,
        variables: Variables::default(),
        selected: None,
    };
    Ok(match Statement::block(script.body()?.statements) {
        Statement::Block { body, .. } if body.is_empty() => Statement::Skipped("DO".into()),
        statement => statement,
    })
}

struct Script<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
    variables: Variables,
    /// The variable that the last statement selected a value into, and that query.
    selected: Option<(&'a str, String)>,
}

#[derive(Default)]
struct Body {
    statements: Vec<Statement>,
    /// It ends with `RETURN`.
    returns: bool,
    /// It raises an error itself, outside any branch.
    raises: bool,
}

impl<'a> Script<'a> {
    fn sees(&self, list: &str) -> bool {
        self.tokens.get(self.at).is_some_and(|token| token.is_any(list))
    }

    fn eat(&mut self, list: &str) -> bool {
        let sees = self.sees(list);
        self.at += usize::from(sees);
        sees
    }

    /// The text up to the first of these words outside parentheses and `CASE`. The word is passed too.
    fn through(&mut self, list: &str) -> &'a str {
        let (start, mut depth) = (self.at, 0_usize);
        while self.at < self.tokens.len() && !(depth == 0 && self.sees(list)) {
            depth = (depth + usize::from(self.sees("( case"))).saturating_sub(usize::from(self.sees(") end")));
            self.at += 1;
        }
        let taken = self.tokens.get(start..self.at).and_then(|taken| taken.first().zip(taken.last()));
        let text = taken.map_or("", |(first, last)| &self.text[first.start..last.end()]);
        self.eat(list);
        text
    }

    fn end(&mut self) -> Lowered<()> {
        if !self.eat("end") {
            return Err("an END is missing in the DO block".into());
        }
        self.eat("case");
        self.through(";");
        Ok(())
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.depth == MAX_DEPTH {
            return Err(format!("the DO block nests deeper than the limit of {MAX_DEPTH}"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        // What was set in there may not have been.
        self.variables.retain(|_, variable| variable.depth <= self.depth);
        result
    }

    fn body(&mut self) -> Lowered<Body> {
        self.nested(|script| {
            let mut body = Body::default();
            while script.at < script.tokens.len() && !script.sees("end else elsif elseif when exception") {
                script.step(&mut body)?;
            }
            Ok(body)
        })
    }

    fn step(&mut self, body: &mut Body) -> Lowered<()> {
        if self.eat("<") {
            // A label, `<<name>>`.
            self.through(">");
            self.eat(">");
        } else if self.sees("declare begin") {
            self.through("begin");
            body.statements.push(self.block()?);
        } else if self.eat("if") {
            let (statement, returns) = self.branches()?;
            body.statements.push(if returns { self.unless_returned(statement)? } else { statement });
        } else if self.sees("for foreach while loop case") {
            let opener = if self.eat("case") { "then" } else { "loop" };
            self.through(opener);
            let mut inside = self.body()?.statements;
            while self.eat("else") || (self.eat("when") && !self.through("then").is_empty()) {
                inside.extend(self.body()?.statements);
            }
            self.end()?;
            body.statements.push(uncertain(inside, "changes the schema in a loop or a CASE")?);
        } else {
            let is_notice = self.tokens.get(self.at + 1).is_some_and(|it| it.is_any("notice warning info log debug"));
            let raises = self.sees("raise") && !is_notice;
            body.raises |= raises;
            body.statements.extend((raises && !body.returns).then(|| Statement::Raise(Some("true".into()))));
            body.returns |= self.sees("return");
            let start = self.at;
            let statement = self.simple_statement()?;
            body.statements.extend(self.note(start));
            body.statements.extend(statement.filter(|_| !body.returns));
        }
        Ok(())
    }

    /// From after `BEGIN`.
    fn block(&mut self) -> Lowered<Statement> {
        let (body, mut tolerates) = (self.body()?.statements, Tolerance::Nothing);
        self.eat("exception");
        while self.eat("when") {
            let (conditions, handler) = (self.through("then"), self.body()?);
            if handler.statements.iter().any(shapes_schema) {
                return Err("an exception handler in the DO block changes the schema".into());
            }
            let names =
                tokens(conditions, Dialect::Postgres).filter_map(|it| it.string().or(it.name().map(Into::into)));
            names.filter(|_| !handler.raises).for_each(|name| tolerate(&mut tolerates, &name));
        }
        self.end()?;
        Ok(Statement::Block { body, tolerates })
    }

    /// From after `IF` or `ELSIF`. Also tells whether its first branch returns.
    fn branches(&mut self) -> Lowered<(Statement, bool)> {
        let guard = self.through("then");
        // Before the branches, which may set the variables anew.
        let condition = condition(guard, &self.variables);
        let then = self.body()?;
        let otherwise = if self.eat("elsif elseif") {
            let (statement, returns) = self.nested(Self::branches)?;
            Body { statements: vec![statement], returns, raises: false }
        } else {
            self.eat("else");
            let otherwise = self.body()?;
            self.end()?;
            otherwise
        };
        let statement = match condition.filter(|_| !otherwise.returns) {
            Some(condition) => Statement::If { condition, then: then.statements, otherwise: otherwise.statements },
            None if then.raises && then.statements.len() == 1 && otherwise.statements.is_empty() => {
                Statement::Raise(Some(self.with_variables(guard)))
            }
            None => uncertain([then.statements, otherwise.statements].concat(), UNSETTLED)?,
        };
        Ok((statement, then.returns || otherwise.returns))
    }

    /// A condition with the query in place of the variable that it has just filled.
    fn with_variables(&self, guard: &str) -> String {
        let uses = self.selected.iter().flat_map(|(variable, query)| {
            tokens(guard, Dialect::Postgres)
                .filter(|it| it.is(variable))
                .map(move |it| (it.span(), format!("({query})")))
        });
        crate::mentions::replaced(guard, uses.collect())
    }

    /// After `IF ... THEN RETURN`, the rest of the body belongs to the other branch.
    fn unless_returned(&mut self, statement: Statement) -> Lowered<Statement> {
        let rest = self.body()?.statements;
        match statement {
            Statement::If { condition, then, otherwise } => {
                Ok(Statement::If { condition, then, otherwise: [otherwise, rest].concat() })
            }
            statement => uncertain([vec![statement], rest].concat(), UNSETTLED),
        }
    }

    /// Follows what the statement from `start` leaves in a variable and in `FOUND`.
    fn note(&mut self, start: usize) -> Option<Statement> {
        let words = self.tokens.get(start..self.at)?;
        let (first, end) = (words.first()?, words.iter().rfind(|word| !word.is(";"))?.end());
        let into = words.iter().position(|word| word.is("into")).map(|at| &words[at..]);
        let text = &self.text[first.start..end];
        let (target, query) = match (words, selected_into(text)) {
            ([target, sign, value, ..], _) if sign.is_any(":= =") => {
                (target.name(), format!("SELECT ({})", self.text.get(value.start..end)?))
            }
            (_, Some((target, query))) => (Some(Name::from_str_to_lowercase(target)), query),
            _ => (None, text.to_owned()),
        };
        let is_never_null = words.iter().take(4).any(|it| it.is_any("1 true oid") || it.text.ends_with("name"));
        let is_query = first.is_any("select perform");
        let found = finding(&query, &self.variables).filter(|_| is_query || target == first.name());
        let listed = into.into_iter().flatten().take_while(|word| !word.is("from")).filter_map(Token::name);
        for stale in listed.chain(first.name()).chain(["found".into()]) {
            self.variables.remove(&stale);
        }
        let (condition, is_count) = found?;
        // Any other column may be NULL in a row that is there.
        let target = target.filter(|_| is_count || is_never_null);
        let set = [target.map(|name| (name, is_count)), (is_query && !is_count).then(|| ("found".into(), true))];
        let notes = set.into_iter().flatten().map(|(name, is_count)| {
            self.variables.insert(name.clone(), Variable { is_count, depth: self.depth });
            (name, condition.clone())
        });
        Some(Statement::Note(notes.collect()))
    }

    fn simple_statement(&mut self) -> Lowered<Option<Statement>> {
        let (start, is_assignment) = (self.at, self.tokens.get(self.at + 1).is_some_and(|it| it.is_any(":= = . [")));
        let text = self.through(";");
        let end = std::mem::replace(&mut self.at, start);
        if !self.sees("raise") {
            self.selected = selected_into(text).filter(|_| self.sees("select"));
        }
        let statement = if is_assignment {
            text.contains('(').then(|| Statement::Run(text.to_owned()))
        } else if self.sees("raise return null exit continue get open fetch move close ;") {
            None
        } else if self.eat("assert") {
            Some(Statement::Raise(Some(format!("({}) IS NOT TRUE", self.through(", ;")))))
        } else if self.eat("execute") {
            Some(dynamic(self.through("into using ;"))?)
        } else if self.eat("perform") {
            Some(lower(&format!("SELECT {}", self.through(";"))))
        } else if self.sees("insert update delete merge") {
            Some(lower(self.through("returning ;")))
        } else if self.sees("select with") {
            // Here `INTO` names variables.
            Some(lower(text)).filter(|it| !shapes_schema(it)).or(Some(Statement::Run(text.to_owned())))
        } else if self.sees("do") {
            return Err("the DO block holds another".into());
        } else {
            Some(lower(text))
        };
        self.at = end;
        Ok(statement)
    }
}

const UNSETTLED: &str = "changes the schema under a condition that the schema does not settle";

/// The variable of `SELECT ... INTO variable`, and the query without it.
fn selected_into(text: &str) -> Option<(&str, String)> {
    let mut words = tokens(text, Dialect::Postgres).skip_while(|word| !word.is("into"));
    let (into, variable) = (words.next()?, words.next()?);
    Some((variable.text, [&text[..into.start], &text[variable.end()..]].concat()))
}

fn tolerate(tolerance: &mut Tolerance, condition: &str) {
    match (&mut *tolerance, ErrorKind::from_condition(condition)) {
        _ if condition == "others" => *tolerance = Tolerance::Everything,
        (Tolerance::Kinds(kinds), Some(kind)) => kinds.push(kind),
        (Tolerance::Nothing, Some(kind)) => *tolerance = Tolerance::Kinds(vec![kind]),
        _ => {}
    }
}

/// `EXECUTE` of a constant, or of text that plainly starts as no DDL does.
fn dynamic(expression: &str) -> Lowered<Statement> {
    let first = tokens(expression, Dialect::Postgres).find_map(|token| token.string()).unwrap_or_default();
    let words: Vec<_> = tokens(&first, Dialect::Postgres).collect();
    if tokens(expression, Dialect::Postgres).count() == 1 && !words.is_empty() && !words.iter().any(|it| it.is("do")) {
        return Ok(Statement::block(
            crate::parse(&first, Dialect::Postgres).into_iter().map(|it| it.statement).collect(),
        ));
    }
    match &words[..] {
        [verb, ..] if verb.is_any("select grant revoke analyze") => Ok(Statement::Skipped("EXECUTE".into())),
        [_, object, ..] if object.is_any("role user database default") => Ok(Statement::Skipped("EXECUTE".into())),
        _ => Err("the DO block builds a statement at run time".into()),
    }
}

/// Statements that may or may not run, which is tolerable only if the schema is the same either way.
fn uncertain(statements: Vec<Statement>, fault: &str) -> Lowered<Statement> {
    fn blur(statement: Statement, kept: &mut Vec<Statement>) {
        match statement {
            Statement::Block { body, .. } => body.into_iter().for_each(|it| blur(it, kept)),
            Statement::If { then, otherwise, .. } => then.into_iter().chain(otherwise).for_each(|it| blur(it, kept)),
            Statement::ChangeRows(it) => {
                kept.push(Statement::ChangeRows(Box::new(ChangeRows { change: RowChange::Other, ..*it })))
            }
            Statement::Raise(_) => kept.push(Statement::Raise(None)),
            Statement::Truncate { tables, .. } => kept.extend(tables.into_iter().map(|table| {
                Statement::ChangeRows(Box::new(ChangeRows { table, alias: None, change: RowChange::Other, with: None }))
            })),
            Statement::Lock { .. } | Statement::Run(_) => kept.push(statement),
            _ => {}
        }
    }
    if statements.iter().any(shapes_schema) {
        return Err(format!("the DO block {fault}"));
    }
    let mut body = Vec::new();
    statements.into_iter().for_each(|statement| blur(statement, &mut body));
    Ok(Statement::Block { body, tolerates: Tolerance::Nothing })
}

fn shapes_schema(statement: &Statement) -> bool {
    match statement {
        Statement::Block { body, .. } => body.iter().any(shapes_schema),
        Statement::If { then, otherwise, .. } => then.iter().chain(otherwise).any(shapes_schema),
        Statement::CreateAttachment(attachment) => attachment.kind != AttachmentKind::Grant,
        Statement::AlterSequence { settings, .. } => !settings.is_empty(),
        statement => statement.skipped_as().is_none(),
    }
}
