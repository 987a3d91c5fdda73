//! `ALTER POLICY` and `ALTER FUNCTION`, which replace clauses of the statement that the model keeps.

use std::ops::Range;

use crowfoot_schema::Dialect;
use itertools::Itertools;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::node::{Lowered, Node};
use crate::statement::{ObjectName, Statement};
use crate::tokens::tokens;

/// A policy's clauses, in the order that they must have.
const POLICY_CLAUSES: [&str; 3] = ["to", "using", "with"];

/// `None` if the statement changes no clause.
pub(super) fn amendment(node: &SyntaxNode, object: &ObjectName) -> Option<Statement> {
    let text = node.written();
    let clauses = clauses(node).into_iter().filter_map(|span| text.get(span)).map_into().collect_vec();
    let is_rename = node.last_child().is_some_and(|change| change.has(RENAME_KW));
    (!clauses.is_empty() && !is_rename).then(|| Statement::Amend { object: object.clone(), clauses })
}

/// The statement that makes the object as it is after the amendment.
pub(crate) fn amended(definition: &str, changes: &[String]) -> Lowered<Statement> {
    let (spans, is_policy) = super::with_tree(definition, |node| Ok((clauses(node), node.kind() == CREATE_POLICY)))?;
    let (start, end) = spans.first().zip(spans.last()).map_or_else(
        || super::with_tree(definition, |node| Ok(before_body(node))).map(|at| (at, at)),
        |(first, last)| Ok((first.start, last.end)),
    )?;
    let mut kept = spans.into_iter().filter_map(|span| definition.get(span)).collect_vec();
    for change in changes {
        let changed = subject(change);
        kept.retain(|own| subject(own) != changed && !(changed == "set all" && subject(own).starts_with("set ")));
        kept.extend(tokens(change, Dialect::Postgres).take(1).filter(|it| !it.is("reset")).map(|_| change.as_str()));
    }
    if is_policy {
        kept.sort_by_key(|clause| POLICY_CLAUSES.iter().position(|known| *known == subject(clause)));
    }
    let (head, tail) = definition.get(..start).zip(definition.get(end..)).ok_or("its definition cannot be read")?;
    Ok(super::lower(format!("{}\n{} {}", head.trim_end(), kept.join("\n"), tail.trim_start()).trim_end()))
}

/// Where each clause stands in the statement's text.
fn clauses(node: &SyntaxNode) -> Vec<Range<usize>> {
    if !matches!(node.kind(), CREATE_POLICY | ALTER_POLICY) {
        let offset = |at| usize::from(at - node.text_range().start());
        let span = |option: SyntaxNode| offset(option.text_range().start())..offset(option.text_range().end());
        return node.items(FUNC_OPTION_LIST).map(span).collect();
    }
    let (text, mut depth) = (node.written(), 0);
    let mut spans: Vec<Range<usize>> = Vec::new();
    for token in tokens(&text, Dialect::Postgres) {
        if depth == 0 && POLICY_CLAUSES.iter().any(|word| token.is(word)) {
            spans.push(token.span());
        }
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        spans.last_mut().into_iter().for_each(|span| span.end = token.end());
    }
    spans
}

/// Where the first clause would go.
fn before_body(node: &SyntaxNode) -> usize {
    let body = node.child(RETURN_STMT).or_else(|| node.child(ATOMIC_BODY));
    body.map_or(node.written().len(), |body| body.text_range().start().into())
}

/// What a clause decides. Of two with the same subject, the later counts.
fn subject(clause: &str) -> String {
    let mut words = tokens(clause, Dialect::Postgres).filter_map(|word| word.name());
    match words.find(|word| !matches!(word.as_str(), "not" | "external")).unwrap_or_default().as_str() {
        "immutable" | "stable" => "volatile".into(),
        "called" | "returns" => "strict".into(),
        "set" | "reset" => {
            let name = tokens(clause, Dialect::Postgres).skip(1).take_while(|word| !word.is_any("= to from"));
            format!("set {}", name.filter_map(|word| word.name()).join("."))
        }
        word => word.into(),
    }
}
