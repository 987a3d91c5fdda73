//! `DO` blocks. One is read where its path can be told from the schema, and passed over where no
//! path through it shapes the schema. Any other is not understood.

use crowfoot_schema::{AttachmentKind, Dialect};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;
use squawk_syntax::ast::{self, AstNode};

use super::guard::condition;
use super::node::{Lowered, Node};
use crate::ErrorKind;
use crate::split::MAX_NESTING;
use crate::statement::*;
use crate::tokens::tokens;

pub(super) fn do_block(node: &SyntaxNode) -> Lowered<Statement> {
    let parsed = ast::Do::cast(node.clone()).and_then(|it| it.plpgsql()).ok_or("its language is not PL/pgSQL")?;
    if let Some(error) = parsed.errors().first() {
        return Err(format!("syntax error in the DO block: {}", error.message()));
    }
    let root = parsed.syntax();
    let is_body = |node: &SyntaxNode| matches!(node.kind(), PLPGSQL_BODY);
    if root.descendants().filter(is_body).nth(MAX_NESTING * 16).is_some()
        || root.descendants().filter(is_body).any(|body| body.ancestors().filter(is_body).count() > MAX_NESTING / 4)
    {
        return Err("the DO block has more branches, or deeper ones, than the limit".into());
    }
    Ok(match block(&root.need(PLPGSQL_BLOCK)?)? {
        Statement::Block { body, .. } if body.is_empty() => Statement::Skipped("DO".into()),
        statement => statement,
    })
}

fn block(node: &SyntaxNode) -> Lowered<Statement> {
    let mut tolerates = Tolerance::Nothing;
    for handler in node.items(PLPGSQL_EXCEPTION_SECTION) {
        if body(&handler)?.iter().any(shapes_schema) {
            return Err("an exception handler in the DO block changes the schema".into());
        }
        let raises = |it: &SyntaxNode| it.kind() == PLPGSQL_RAISE_STMT && is_error(it);
        if !handler.items(PLPGSQL_BODY).any(|it| raises(&it)) {
            handler.all(PLPGSQL_CONDITION).for_each(|name| tolerate(&mut tolerates, &name));
        }
    }
    Ok(Statement::Block { body: body(node)?, tolerates })
}

fn is_error(raise: &SyntaxNode) -> bool {
    raise.child(PLPGSQL_RAISE_LEVEL).is_none_or(|level| level.name() == "exception")
}

fn tolerate(tolerance: &mut Tolerance, condition: &SyntaxNode) {
    let code = tokens(&condition.written(), Dialect::Postgres).find_map(|token| token.string());
    let name = code.unwrap_or_else(|| condition.name().into());
    match (&mut *tolerance, ErrorKind::from_condition(&name)) {
        _ if name == "others" => *tolerance = Tolerance::Everything,
        (Tolerance::Kinds(kinds), Some(kind)) => kinds.push(kind),
        (Tolerance::Nothing, Some(kind)) => *tolerance = Tolerance::Kinds(vec![kind]),
        _ => {}
    }
}

fn body(holder: &SyntaxNode) -> Lowered<Vec<Statement>> {
    let mut reversed = Vec::new();
    for node in holder.items(PLPGSQL_BODY).collect::<Vec<_>>().iter().rev() {
        let returns = node.descendants().any(|it| it.kind() == PLPGSQL_RETURN_STMT);
        match step(node)? {
            _ if node.kind() == PLPGSQL_RETURN_STMT => reversed.clear(),
            // After `IF ... THEN RETURN`, the rest is the other branch.
            Some(Statement::If { condition, then, otherwise })
                if otherwise.is_empty()
                    && node.items(PLPGSQL_BODY).last().is_some_and(|it| it.kind() == PLPGSQL_RETURN_STMT) =>
            {
                let otherwise = reversed.drain(..).rev().collect();
                reversed.push(Statement::If { condition, then, otherwise });
            }
            _ if returns && reversed.iter().any(shapes_schema) => return Err("the DO block may return early".into()),
            statement => reversed.extend(statement),
        }
    }
    reversed.reverse();
    Ok(reversed)
}

fn step(node: &SyntaxNode) -> Lowered<Option<Statement>> {
    let sql = || node.first_child().ok_or_else(|| node.unexpected());
    Ok(match node.kind() {
        PLPGSQL_BLOCK => Some(block(node)?),
        PLPGSQL_IF_STMT => Some(branches(node)?),
        // Here `INTO` names a variable.
        PLPGSQL_EXEC_SQL_STMT if sql()?.kind() == SELECT_INTO => Some(Statement::Run(sql()?.written())),
        PLPGSQL_PERFORM_STMT => Some(super::session::run(&sql()?)?),
        PLPGSQL_EXEC_SQL_STMT | PLPGSQL_CALL_STMT | PLPGSQL_DO_STMT => Some(super::statement(&sql()?)?),
        PLPGSQL_DYN_EXECUTE_STMT => Some(dynamic(&node.need(PLPGSQL_EXPR)?)?),
        _ => {
            let holders = [node.clone()].into_iter().chain(node.children()).filter(|it| it.has(PLPGSQL_BODY));
            let inside = holders.map(|holder| body(&holder)).collect::<Lowered<Vec<_>>>()?.concat();
            if inside.is_empty() { None } else { Some(uncertain(inside, "changes the schema in a loop or a CASE")?) }
        }
    })
}

fn branches(node: &SyntaxNode) -> Lowered<Statement> {
    let mut otherwise = node.child(PLPGSQL_ELSE_CLAUSE).map_or(Ok(Vec::new()), |clause| body(&clause))?;
    let guarded: Vec<_> = [node.clone()].into_iter().chain(node.all(PLPGSQL_ELSIF_CLAUSE)).collect();
    for branch in guarded.iter().rev() {
        let then = body(branch)?;
        otherwise = vec![match condition(&branch.need(PLPGSQL_EXPR)?) {
            Some(condition) => Statement::If { condition, then, otherwise },
            None => uncertain(
                [then, otherwise].concat(),
                "changes the schema under a condition that the schema does not settle",
            )?,
        }];
    }
    Ok(Statement::block(otherwise))
}

/// `EXECUTE` of a constant, or of text that plainly starts as no DDL does.
fn dynamic(expression: &SyntaxNode) -> Lowered<Statement> {
    let text = expression.written();
    let first = tokens(&text, Dialect::Postgres).find_map(|token| token.string()).unwrap_or_default();
    if tokens(&text, Dialect::Postgres).count() == 1 && !first.is_empty() {
        return Ok(Statement::block(
            crate::parse(&first, Dialect::Postgres).into_iter().map(|it| it.statement).collect(),
        ));
    }
    let words: Vec<_> = tokens(&first, Dialect::Postgres).take(2).collect();
    match &words[..] {
        [verb, ..] if verb.is_any("select grant revoke analyze") => Ok(Statement::Skipped("EXECUTE".into())),
        [_, object] if object.is_any("role user database default") => Ok(Statement::Skipped("EXECUTE".into())),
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
            Statement::Truncate { .. } | Statement::Lock { .. } | Statement::Run(_) => kept.push(statement),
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
