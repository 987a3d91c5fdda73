//! The objects that the model keeps as the statement that makes them.

use crowfoot_schema::{AttachmentKind, DataType, Dialect, FunctionKind, Name, QualifiedName, Volatility};
use itertools::Itertools;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::node::{Lowered, Node, relation};
use super::types::{data_type, without_sizes};
use crate::statement::*;
use crate::tokens::tokens;

/// The input types, which are what tells overloads apart.
pub(super) fn argument_types(list: &SyntaxNode) -> Lowered<Vec<DataType>> {
    let inputs = list.descendants().filter(|it| it.kind() == PARAM && !it.has(PARAM_OUT));
    inputs.map(|parameter| data_type(&parameter.type_node()?)).collect()
}

pub(super) fn create_function(node: &SyntaxNode) -> Lowered<Statement> {
    let (kind, name) = match node.kind() {
        CREATE_PROCEDURE => (FunctionKind::Procedure, PROCEDURE_NAME),
        CREATE_AGGREGATE => (FunctionKind::Aggregate, AGGREGATE_NAME),
        _ => (FunctionKind::Function, FUNCTION_NAME),
    };
    let option = |kind| node.child(FUNC_OPTION_LIST)?.child(kind);
    let language =
        option(LANGUAGE_FUNC_OPTION).map(|it| it.string().map_or_else(|| it.name(), Name::from).to_lowercase());
    let volatilities = [(IMMUTABLE, Volatility::Immutable), (STABLE, Volatility::Stable)];
    Ok(Statement::CreateFunction(Box::new(CreateFunction {
        name: node.need(name)?.qualified(),
        or_replace: node.has(OR_REPLACE),
        if_not_exists: false,
        kind,
        arguments: node.child(PARAM_LIST).map_or(Ok(Vec::new()), |list| argument_types(&list))?,
        returns: node.child(RET_TYPE).map(|returns| result(&returns)).transpose()?,
        language: language.or((node.has(RETURN_STMT) || node.has(ATOMIC_BODY)).then(|| "sql".into())),
        volatility: volatilities.into_iter().find_map(|(kind, it)| option(kind).map(|_| it)).unwrap_or_default(),
        definition: node.written(),
    })))
}

fn result(returns: &SyntaxNode) -> Lowered<String> {
    let Ok(single) = returns.type_node() else { return Ok(returns.written_after(RETURNS_KW)) };
    let is_set = single.first_token().is_some_and(|token| token.kind() == SETOF_KW);
    Ok(format!("{}{}", if is_set { "SETOF " } else { "" }, without_sizes(&data_type(&single)?)))
}

pub(super) fn create_trigger(node: &SyntaxNode) -> Lowered<Statement> {
    Ok(Statement::CreateTrigger(Box::new(CreateTrigger {
        name: node.need(TRIGGER)?.name(),
        table: relation(node)?.0,
        or_replace: node.has(OR_REPLACE),
        if_not_exists: false,
        definition: node.written(),
        function: node.need(CALL_EXPR)?.first_child().map(|function| function.qualified()),
    })))
}

pub(super) fn create_policy_or_rule(node: &SyntaxNode) -> Lowered<Statement> {
    let (kind, name, table) = match node.child(RULE_ON) {
        Some(on) => (AttachmentKind::Rule, node.need(RULE)?, relation(&on)?.0),
        None => (AttachmentKind::Policy, node.need(POLICY)?, relation(node)?.0),
    };
    let (name, or_replace, definition) = (name.qualified(), node.has(OR_REPLACE), node.written());
    // Dumps from before PostgreSQL 10 make some views as a table and then this rule.
    let query = tokens(&definition, Dialect::Postgres).skip_while(|word| !word.is("instead")).nth(1);
    if let Some(query) = query.filter(|_| kind == AttachmentKind::Rule && name.name == "_RETURN") {
        let view = CreateView { name: table.clone(), query: definition[query.start..].into(), ..CreateView::default() };
        let drop = Statement::drop(ObjectName::Table(table), false);
        return Ok(Statement::block(vec![drop, Statement::CreateView(Box::new(view))]));
    }
    Ok(Statement::CreateAttachment(Box::new(CreateAttachment {
        kind,
        name,
        table: Some(table),
        or_replace,
        definition,
    })))
}

/// The owner of, or a grant on, a schema, a type, a sequence or a function. It is kept under the
/// object's name, and is no obstacle to dropping or renaming that.
pub(super) fn privilege(node: &SyntaxNode, kind: AttachmentKind) -> Statement {
    let definition = node.written();
    let mut words = tokens(&definition, Dialect::Postgres).skip_while(|word| !word.is_any("on alter")).skip(1);
    let is_kept =
        words.next().is_some_and(|noun| noun.is_any("schema type domain sequence function procedure aggregate"));
    let name = words.take_while(|word| !word.is_any("( owner to from")).last().and_then(|word| word.name());
    let names_session =
        tokens(&definition, Dialect::Postgres).any(|word| word.is_any("current_user current_role session_user"));
    match name.filter(|_| is_kept && !names_session) {
        Some(name) => {
            let name = QualifiedName { schema: None, name };
            Statement::CreateAttachment(Box::new(CreateAttachment {
                kind,
                name,
                table: None,
                or_replace: true,
                definition,
            }))
        }
        None => Statement::Skipped(node.keywords()),
    }
}

/// One attachment for each table.
pub(super) fn grant(node: &SyntaxNode) -> Lowered<Statement> {
    let objects =
        node.items(ON_PRIVILEGE_OBJECTS_CLAUSE).find(|it| matches!(it.kind(), PRIVILEGE_TABLE | PRIVILEGE_DEFAULT));
    let Some(objects) = objects else { return Ok(privilege(node, AttachmentKind::Grant)) };
    let on_one = |table: SyntaxNode| {
        let parts = node.children_with_tokens().map(|child| match child.kind() {
            ON_PRIVILEGE_OBJECTS_CLAUSE => format!("ON TABLE {}", table.written()),
            SEMICOLON => String::new(),
            _ => child.to_string(),
        });
        let (name, definition) = (table.qualified(), parts.collect());
        let (kind, table) = (AttachmentKind::Grant, Some(name.clone()));
        Statement::CreateAttachment(Box::new(CreateAttachment { kind, name, table, or_replace: true, definition }))
    };
    Ok(Statement::block(objects.children().map(on_one).collect()))
}

/// Collations, casts and their like, which tables may need but no diagram shows.
pub(super) fn create_other(node: &SyntaxNode) -> Statement {
    let definition = node.written();
    // Operators are overloaded, and a configuration is altered many times: the whole text tells those apart.
    let is_named = !matches!(node.kind(), CREATE_OPERATOR | ALTER_TEXT_SEARCH_CONFIGURATION | CREATE_OPERATOR_CLASS);
    let name = if is_named { other_name(node) } else { definition.split_whitespace().join(" ").into() };
    let table = node.child(FROM_TABLE).map(|table| table.qualified());
    let (kind, name) = (AttachmentKind::Other, QualifiedName { schema: None, name });
    Statement::CreateAttachment(Box::new(CreateAttachment { kind, name, table, or_replace: true, definition }))
}

pub(super) fn drop_other(node: &SyntaxNode) -> Statement {
    let objects = vec![ObjectName::Attachment { kind: AttachmentKind::Other, name: other_name(node), table: None }];
    Statement::Drop(DropObjects { objects, if_exists: true, ..DropObjects::default() })
}

fn other_name(node: &SyntaxNode) -> Name {
    match node.children().find(|child| !matches!(child.kind(), IF_EXISTS | IF_NOT_EXISTS)) {
        Some(cast) if cast.kind() == CAST_SIG => {
            tokens(&cast.written().to_lowercase(), Dialect::Postgres).map(|token| token.text).join(" ").into()
        }
        name => name.map(|name| name.name()).unwrap_or_default(),
    }
}
