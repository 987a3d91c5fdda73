//! Constraints, on a column or on a table.

use crowfoot_schema::{Action, Deferral, Name, Options};
use squawk_syntax::SyntaxKind::{self, *};
use squawk_syntax::SyntaxNode;

use super::node::{Lowered, Node, unwrapped};
use super::table::storage_options;
use crate::statement::*;

/// `column` is the one that it is written on.
pub(super) fn constraint(node: &SyntaxNode, column: Option<&Name>) -> Lowered<ConstraintDefinition> {
    let parameters = node.child(INDEX_PARAMETERS);
    let mut options = parameters.as_ref().map(storage_options).unwrap_or_default();
    let rule = match node.kind() {
        PRIMARY_KEY_CONSTRAINT => Rule::PrimaryKey(key(node, column, &mut options)),
        UNIQUE_CONSTRAINT => Rule::Unique(key(node, column, &mut options)),
        REFERENCES_CONSTRAINT | FOREIGN_KEY_CONSTRAINT => Rule::ForeignKey(reference(node, column, &mut options)?),
        CHECK_CONSTRAINT => Rule::Check(node.expression()?),
        EXCLUDE_CONSTRAINT => Rule::Exclusion(exclusion(node)),
        NOT_NULL_CONSTRAINT => Rule::NotNull(node.need(COLUMN_NAME_REF)?.name()),
        _ => return Err(node.unexpected()),
    };
    for (kind, flag) in [(NO_INHERIT, "no inherit"), (NOT_ENFORCED, "not enforced")] {
        options.extend(node.has(kind).then(|| (flag.into(), String::new())));
    }
    let name = node.child(CONSTRAINT_NAME_CLAUSE).map(|name| name.name());
    let (deferral, not_valid) = (deferral(node).unwrap_or_default(), node.has(NOT_VALID));
    Ok(ConstraintDefinition { deferral, not_valid, options, ..ConstraintDefinition::new(name, rule) })
}

pub(super) fn deferral(node: &SyntaxNode) -> Option<Deferral> {
    [
        (INITIALLY_DEFERRED_CONSTRAINT_OPTION, Deferral::InitiallyDeferred),
        (DEFERRABLE_CONSTRAINT_OPTION, Deferral::InitiallyImmediate),
        (NOT_DEFERRABLE_CONSTRAINT_OPTION, Deferral::NotDeferrable),
        (INITIALLY_IMMEDIATE_CONSTRAINT_OPTION, Deferral::NotDeferrable),
    ]
    .into_iter()
    .find_map(|(kind, deferral)| node.has(kind).then_some(deferral))
}

/// PostgreSQL stores nothing for a default of plain `NULL`.
pub(super) fn default_of(node: &SyntaxNode) -> Lowered<Option<String>> {
    let expression = node.expression_node()?;
    Ok((!unwrapped(expression.clone()).written().eq_ignore_ascii_case("null")).then(|| expression.written()))
}

fn key(node: &SyntaxNode, column: Option<&Name>, options: &mut Options) -> KeyDefinition {
    let parameters = node.child(INDEX_PARAMETERS).unwrap_or_else(|| node.clone());
    let listed = parameters.child(CONSTRAINT_COLUMN_REF_LIST);
    if listed.as_ref().is_some_and(|list| list.has(WITHOUT_OVERLAPS)) {
        options.insert("without overlaps".into(), String::new());
    }
    let listed = listed.into_iter().flat_map(|list| list.all(COLUMN_NAME_REF)).map(|name| name.name());
    KeyDefinition {
        included: parameters.child(CONSTRAINT_INCLUDE_CLAUSE).map(|it| it.names(COLUMN_REF_LIST)).unwrap_or_default(),
        nulls_not_distinct: parameters.has(NULLS_NOT_DISTINCT),
        using_index: node.child(USING_INDEX_NAME).map(|index| index.name()),
        ..KeyDefinition::new(column.cloned().into_iter().chain(listed))
    }
}

fn reference(node: &SyntaxNode, column: Option<&Name>, options: &mut Options) -> Lowered<Reference> {
    if node.all(FOREIGN_KEY_COLUMN_LIST).any(|list| list.has(PERIOD_COLUMN)) {
        options.insert("period".into(), String::new());
    }
    let mut lists =
        node.all(FOREIGN_KEY_COLUMN_LIST).map(|list| list.children().map(|it| it.name()).collect::<Vec<_>>());
    let columns = column.map(|column| vec![column.clone()]).or_else(|| lists.next()).unwrap_or_default();
    let parent_columns = lists.next().unwrap_or_else(|| node.all(COLUMN_NAME_REF).map(|it| it.name()).collect());
    let on = |event: SyntaxKind| node.items(event).next();
    let action = |event| match on(event).map(|action| action.kind()) {
        Some(CASCADE) => Action::Cascade,
        Some(RESTRICT) => Action::Restrict,
        Some(SET_NULL_COLUMNS) => Action::SetNull,
        Some(SET_DEFAULT_COLUMNS) => Action::SetDefault,
        _ => Action::NoAction,
    };
    Ok(Reference {
        columns,
        parent: node.need(TABLE_NAME_REF)?.qualified(),
        parent_columns,
        on_delete: action(ON_DELETE_ACTION),
        on_update: action(ON_UPDATE_ACTION),
        on_delete_columns: on(ON_DELETE_ACTION).map(|action| action.names(COLUMN_REF_LIST)).unwrap_or_default(),
        match_full: node.has(MATCH_FULL),
    })
}

fn exclusion(node: &SyntaxNode) -> String {
    use squawk_syntax::ast::{AstNode, ConstraintOption};
    let is_part =
        |child: &SyntaxNode| child.kind() != CONSTRAINT_NAME_CLAUSE && !ConstraintOption::can_cast(child.kind());
    node.children().filter(is_part).map(|part| part.written()).collect::<Vec<_>>().join(" ")
}
