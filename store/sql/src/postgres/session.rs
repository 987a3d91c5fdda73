//! Statements that change rows, settings or nothing at all.

use crowfoot_schema::{Column, DataType, Dialect, Name, QualifiedName};
use itertools::Itertools;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;
use squawk_syntax::ast::{self, AstNode};

use super::node::{Lowered, Node, relation};
use crate::search::name_in;
use crate::statement::*;
use crate::tokens::tokens;

pub(super) fn statement(node: &SyntaxNode) -> Lowered<Statement> {
    let step = Statement::Transaction;
    let tables = |list| node.items(list).map(|it| it.qualified()).collect();
    Ok(match node.kind() {
        BEGIN => step(Transaction::Begin),
        COMMIT_TRANSACTION | ROLLBACK_TRANSACTION => {
            let end = step(if node.kind() == COMMIT_TRANSACTION { Transaction::Commit } else { Transaction::Rollback });
            Statement::block([end].into_iter().chain(node.has(AND_CHAIN).then_some(step(Transaction::Begin))).collect())
        }
        SAVEPOINT_CREATE => step(Transaction::Savepoint(node.name())),
        RELEASE_SAVEPOINT => step(Transaction::Release(node.name())),
        ROLLBACK_TO_SAVEPOINT => step(Transaction::RollbackTo(node.name())),
        SET | RESET => set(node),
        LOCK => Statement::Lock { tables: tables(RELATION_LIST), mode: lock_mode(node) },
        TRUNCATE => Statement::Truncate { tables: tables(TABLE_LIST), cascade: node.has(CASCADE) },
        VACUUM | ANALYZE | CLUSTER | REINDEX | REFRESH | REPACK => Statement::Maintain(maintenance(node)),
        INSERT | UPDATE | DELETE | MERGE | SELECT | CALL => with_nested_changes(node)?,
        COPY if node.written().to_lowercase().contains("from") && node.descendants().all(|it| it.kind() != SELECT) => {
            node.descendants().find_map(|it| unknown_change(&it).ok()).unwrap_or(Statement::Skipped("COPY".into()))
        }
        _ => Statement::Skipped(node.keywords()),
    })
}

fn set(node: &SyntaxNode) -> Statement {
    let target = node.last_child().unwrap_or_else(|| node.clone());
    let (name, list): (Name, _) = match target.kind() {
        SET_CONFIG | CONFIG_PARAMETER_REF => {
            let name = target.first_child().map(|name| name.parts().join(".")).unwrap_or_default();
            (name.to_lowercase().into(), target.child(TO_CONFIG_VALUE))
        }
        SET_SCHEMA_VALUE => ("search_path".into(), Some(target)),
        SET_TIME_ZONE | RESET_TIME_ZONE => ("timezone".into(), Some(target)),
        ALL => ("all".into(), None),
        _ => return Statement::Skipped(node.keywords()),
    };
    let value = |it: SyntaxNode| match it.kind() {
        CONFIG_VALUE_NAME => it.name().into(),
        _ => it.string().unwrap_or_else(|| it.written()),
    };
    let values =
        list.into_iter().flat_map(|list| list.children()).filter(|it| !it.has(DEFAULT_KW)).map(value).collect();
    Statement::Set { name, values, local: node.has(LOCAL_SCOPE) }
}

fn lock_mode(node: &SyntaxNode) -> LockMode {
    match node.items(LOCK_MODE_CLAUSE).next().map(|mode| mode.kind()) {
        Some(ACCESS_SHARE) => LockMode::AccessShare,
        Some(ROW_SHARE) => LockMode::RowShare,
        Some(ROW_EXCLUSIVE) => LockMode::RowExclusive,
        Some(SHARE_UPDATE_EXCLUSIVE) => LockMode::ShareUpdateExclusive,
        Some(SHARE) => LockMode::Share,
        Some(SHARE_ROW_EXCLUSIVE) => LockMode::ShareRowExclusive,
        Some(EXCLUSIVE) => LockMode::Exclusive,
        _ => LockMode::AccessExclusive,
    }
}

fn maintenance(node: &SyntaxNode) -> Maintenance {
    let (kind, target) = match node.kind() {
        VACUUM if ast::Vacuum::cast(node.clone()).is_some_and(|it| it.is_full()) => {
            (MaintenanceKind::VacuumFull, TABLE_NAME_REF)
        }
        VACUUM => (MaintenanceKind::Vacuum, TABLE_NAME_REF),
        ANALYZE => (MaintenanceKind::Analyze, TABLE_NAME_REF),
        REINDEX if node.has(REINDEX_TARGET_INDEX) => (MaintenanceKind::ReindexIndex, INDEX_REF),
        REINDEX => (MaintenanceKind::ReindexTable, TABLE_NAME_REF),
        REFRESH => (MaintenanceKind::RefreshView, VIEW_REF),
        _ => (MaintenanceKind::Cluster, TABLE_NAME_REF),
    };
    let concurrently =
        node.has(CONCURRENTLY_KW) || ast::Reindex::cast(node.clone()).is_some_and(|it| it.is_concurrently());
    let targets = node.descendants().filter(|it| it.kind() == target).map(|it| it.qualified()).collect();
    Maintenance { kind, targets, concurrently }
}

fn is_row_change(node: &SyntaxNode) -> bool {
    matches!(node.kind(), INSERT | UPDATE | DELETE | MERGE)
}

/// A statement with the changes in its `WITH` clause. It does not see what those do, so a lone
/// `DELETE` among them is read as a query, and then carried out after the statement.
fn with_nested_changes(node: &SyntaxNode) -> Lowered<Statement> {
    let nested = node.items(WITH_CLAUSE).flat_map(|query| query.children()).filter(is_row_change).collect_vec();
    let mut own = if is_row_change(node) { change_rows(node) } else { run(node) }?;
    if let ([delete], Statement::ChangeRows(change)) = (&nested[..], &mut own)
        && let Some(query) = deleted_rows(delete).filter(|_| node.items(WITH_CLAUSE).count() == 1)
    {
        change.with = change.with.take().map(|with| with.replacen(&delete.written(), &query, 1));
        return Ok(Statement::block(vec![own, change_rows(delete)?]));
    }
    Ok(Statement::block(nested.iter().map(unknown_change).chain([Ok(own)]).try_collect()?))
}

/// The query that gives what a `DELETE` from one table returns.
fn deleted_rows(node: &SyntaxNode) -> Option<String> {
    let returning = node.child(RETURNING_CLAUSE).filter(|_| node.kind() == DELETE && !node.has(USING_CLAUSE))?;
    let text = node.written();
    let from = tokens(&text, Dialect::Postgres).find(|word| word.is("from"))?;
    let rest = text[from.start..].strip_suffix(&returning.written())?;
    Some(format!("SELECT {} {rest}", returning.written_after(RETURNING_KW)))
}

fn unknown_change(node: &SyntaxNode) -> Lowered<Statement> {
    let change = ChangeRows { table: relation(node)?.0, alias: None, change: RowChange::Other, with: None };
    Ok(Statement::ChangeRows(Box::new(change)))
}

fn change_rows(node: &SyntaxNode) -> Lowered<Statement> {
    let filter = node.child(WHERE_CLAUSE).map(|clause| clause.expression()).transpose()?;
    let change = match (node.kind(), assignments(node)) {
        _ if node.has(WHERE_CURRENT_OF) || node.has(FOR_PORTION_OF) => RowChange::Other,
        (INSERT, _) => RowChange::Insert {
            columns: node.items(COLUMN_TARGET_LIST).filter_map(|it| it.first_child()).map(|it| it.name()).collect(),
            source: node.child_like::<ast::InsertSource>().ok_or_else(|| node.unexpected())?.written(),
            on_conflict: node.child(ON_CONFLICT_CLAUSE).map(|clause| clause.written()),
        },
        (UPDATE, Some(assignments)) => {
            RowChange::Update { assignments, from: node.child(FROM_CLAUSE).map(|it| it.written_after(FROM_KW)), filter }
        }
        (DELETE, _) => {
            RowChange::Delete { using: node.child(USING_CLAUSE).map(|it| it.written_after(USING_KW)), filter }
        }
        _ => RowChange::Other,
    };
    let alias = node.child(OPTIONAL_AS_ALIAS).or_else(|| node.child(REQUIRED_AS_ALIAS)).map(|alias| alias.name());
    let with = node.child(WITH_CLAUSE).map(|with| with.written());
    Ok(Statement::ChangeRows(Box::new(ChangeRows { table: relation(node)?.0, alias, change, with })))
}

/// `None` unless each whole column gets an expression of its own.
fn assignments(node: &SyntaxNode) -> Option<Vec<(Name, String)>> {
    let mut assignments = Vec::new();
    for set in node.child(SET_CLAUSE)?.items(SET_COLUMN_LIST) {
        let targets = set.all(COLUMN_TARGET).chain(set.items(COLUMN_TARGET_LIST)).collect_vec();
        let values = set.all(SET_EXPR).chain(set.items(SET_EXPR_LIST)).collect_vec();
        if targets.len() != values.len() || targets.iter().any(|target| target.children().count() > 1) {
            return None;
        }
        assignments.extend(targets.iter().zip(values).map(|(target, value)| (target.name(), value.written())));
    }
    Some(assignments)
}

/// A query or a call, of which a few well-known ones stand for other statements.
fn run(node: &SyntaxNode) -> Lowered<Statement> {
    let call = node.descendants().find(|it| it.kind() == CALL_EXPR).filter(|_| !node.has(FROM_CLAUSE));
    let function = call.as_ref().and_then(|call| call.first_child()).map(|name| name.name()).unwrap_or_default();
    let constant = |argument: SyntaxNode| argument.string().unwrap_or_else(|| argument.written());
    let arguments = call.into_iter().flat_map(|call| call.items(ARG_LIST)).map(constant).collect_vec();
    match (function.to_lowercase().as_str(), &arguments[..]) {
        ("set_config", [name, value, local]) => {
            let listed = tokens(value, Dialect::Postgres).filter_map(|token| token.name()).map_into().collect();
            let values = if name == "search_path" { listed } else { vec![value.clone()] };
            Ok(Statement::Set { name: name.to_lowercase().into(), values, local: local.eq_ignore_ascii_case("true") })
        }
        ("addgeometrycolumn", _) => geometry_column(&arguments).ok_or_else(|| node.unexpected()),
        _ => Ok(Statement::Run(node.written())),
    }
}

/// PostGIS's `AddGeometryColumn([schema,] table, column, srid, shape, dimensions)`.
fn geometry_column(arguments: &[String]) -> Option<Statement> {
    let at = arguments.iter().position(|argument| argument.parse::<i32>().is_ok())?;
    let ([.., table, column], [reference, shape, dimensions, ..]) = arguments.split_at(at) else { return None };
    let schema = at.checked_sub(3).and_then(|at| arguments.get(at)).filter(|schema| !schema.is_empty());
    let axes = match dimensions.as_str() {
        "3" if !shape.ends_with('M') => "Z",
        "4" => "ZM",
        _ => "",
    };
    let data_type: DataType = super::parse_type(&format!("geometry({shape}{axes},{reference})")).ok()?;
    let table = QualifiedName { schema: schema.map(|it| name_in(it, Dialect::Postgres).name), name: table.into() };
    let definition = Column::new(column, data_type).into();
    Some(Statement::alter_table(table, [TableAction::AddColumn { definition, if_not_exists: false }]))
}
