//! `ALTER TABLE`, `ALTER VIEW` and `ALTER INDEX`.

use crowfoot_schema::{Name, Options};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::constraint::{constraint, default_of, deferral};
use super::node::{Lowered, Node, relation};
use super::object::{moved, sequence_settings};
use super::table::{bound, column, column_setting, identity};
use super::types::data_type;
use crate::statement::*;

pub(super) fn alter_table(node: &SyntaxNode) -> Lowered<Statement> {
    if node.has(ALL_IN_TABLESPACE) {
        return Err("the tables of a tablespace are not known".into());
    }
    let ((table, only), if_exists) = (relation(node)?, node.has(IF_EXISTS));
    if let Some(schema) = node.child(SET_SCHEMA) {
        return Ok(Statement::SetSchema { object: ObjectName::Table(table), schema: schema.name(), if_exists });
    }
    let mut actions = Vec::new();
    for child in node.children().filter(|child| !matches!(child.kind(), IF_EXISTS | TABLE_RELATION_NAME | VIEW_REF)) {
        match child.kind() {
            ALTER_COLUMN | ALTER_VIEW_COLUMN => {
                let name = child.need(COLUMN_NAME_REF)?.name();
                let changes = column_changes(&child.last_child().ok_or_else(|| child.unexpected())?)?;
                actions
                    .extend(changes.into_iter().map(|change| TableAction::AlterColumn { name: name.clone(), change }));
            }
            _ => actions.push(action(&child)?),
        }
    }
    Ok(Statement::AlterTable(AlterTable { table, if_exists, only, actions }))
}

fn action(node: &SyntaxNode) -> Lowered<TableAction> {
    use TableAction::*;
    let name = |kind| node.need(kind).map(|name| name.name());
    let table = || node.need(TABLE_NAME_REF).map(|name| name.qualified());
    let (if_exists, cascade) = (node.has(IF_EXISTS), node.has(CASCADE));
    let set = |name: &str, value: &str| SetOptions(Options::from([(name.into(), value.to_owned())]));
    let reset = |name: &str| ResetOptions(vec![name.into()]);
    let trigger =
        |state: Option<&str>| SetTriggerState { trigger: name(TRIGGER_REF).ok(), state: state.map(Name::from) };
    Ok(match node.kind() {
        ADD_COLUMN => AddColumn { definition: column(node)?, if_not_exists: node.has(IF_NOT_EXISTS) },
        DROP_COLUMN => DropColumn { name: name(COLUMN_NAME_REF)?, if_exists, cascade },
        RENAME_COLUMN => RenameColumn { from: name(COLUMN_NAME_REF)?, to: name(COLUMN_NAME)? },
        ADD_CONSTRAINT => AddConstraint(constraint(&node.first_child().ok_or_else(|| node.unexpected())?, None)?),
        DROP_CONSTRAINT => DropConstraint { name: name(CONSTRAINT_NAME_REF)?, if_exists, cascade },
        RENAME_CONSTRAINT => RenameConstraint { from: name(CONSTRAINT_NAME_REF)?, to: name(CONSTRAINT_NAME)? },
        VALIDATE_CONSTRAINT => ValidateConstraint(node.name()),
        ALTER_CONSTRAINT => match deferral(node) {
            Some(deferral) => SetDeferral { constraint: name(CONSTRAINT_NAME_REF)?, deferral },
            None => Skipped(node.keywords()),
        },
        TABLE_RENAME_TO | VIEW_RENAME_TO => RenameTo(node.qualified()),
        ATTACH_PARTITION => AttachPartition { partition: table()?, bound: bound(node)? },
        DETACH_PARTITION if node.has(DETACH_FINALIZE) => Skipped(node.keywords()),
        DETACH_PARTITION => DetachPartition { partition: table()?, concurrently: node.has(DETACH_CONCURRENTLY) },
        INHERIT_TABLE => Inherit(table()?),
        NO_INHERIT_TABLE => NoInherit(table()?),
        SET_LOGGED | SET_UNLOGGED => SetLogged(node.kind() == SET_LOGGED),
        SET_TABLESPACE => SetTablespace(node.name()),
        SET_ACCESS_METHOD => SetAccessMethod(name(ACCESS_METHOD_REF).unwrap_or("heap".into())),
        SET_OPTIONS => SetOptions(node.options()),
        RESET_OPTIONS => ResetOptions(node.options().into_keys().collect()),
        OWNER_TO if !is_current_user(&node.name()) => SetOwner(node.name()),
        ENABLE_RLS => set("row level security", ""),
        DISABLE_RLS => reset("row level security"),
        FORCE_RLS => set("force row level security", ""),
        NO_FORCE_RLS => reset("force row level security"),
        CLUSTER_ON => set("cluster on", &node.name()),
        SET_WITHOUT_CLUSTER => reset("cluster on"),
        OF_TYPE => set("of type", data_type(&node.type_node()?)?.as_str()),
        NOT_OF => reset("of type"),
        REPLICA_IDENTITY if node.has(REPLICA_IDENTITY_DEFAULT) => reset("replica identity"),
        REPLICA_IDENTITY if node.has(USING_INDEX_NAME) => {
            set("replica identity", &format!("using index {}", node.name()))
        }
        REPLICA_IDENTITY => set("replica identity", &node.name()),
        ENABLE_TRIGGER => trigger(None),
        DISABLE_TRIGGER => trigger(Some("disabled")),
        ENABLE_ALWAYS_TRIGGER => trigger(Some("always")),
        ENABLE_REPLICA_TRIGGER => trigger(Some("replica")),
        MERGE_PARTITIONS | SPLIT_PARTITION => return Err(node.unexpected()),
        _ => Skipped(node.keywords()),
    })
}

fn is_current_user(name: &str) -> bool {
    matches!(name, "current_user" | "session_user" | "current_role")
}

fn column_changes(node: &SyntaxNode) -> Lowered<Vec<ColumnChange>> {
    use ColumnChange::*;
    let if_exists = node.has(IF_EXISTS);
    let change = match node.kind() {
        SET_TYPE => SetType {
            data_type: data_type(&node.type_node()?)?,
            collation: node.collation(),
            using: node.child(USING_EXPR).map(|using| using.expression()).transpose()?,
        },
        SET_NOT_NULL => SetNullable(false),
        DROP_NOT_NULL => SetNullable(true),
        SET_DEFAULT => SetDefault(default_of(node)?),
        DROP_DEFAULT => SetDefault(None),
        ADD_GENERATED => AddIdentity(identity(node)?),
        DROP_IDENTITY => DropIdentity { if_exists },
        SET_EXPRESSION => SetExpression(node.expression()?),
        DROP_EXPRESSION => DropExpression { if_exists },
        SET_GENERATED | SET_GENERATED_OPTIONS | SET_SEQUENCE_OPTION | RESTART => {
            let when = node.descendants().find(|it| matches!(it.kind(), GENERATED_ALWAYS | GENERATED_BY_DEFAULT));
            let lists =
                node.descendants().filter(|it| it.kind() == SET_SEQUENCE_OPTION).map(|it| sequence_settings(&it));
            let settings = lists.collect::<Lowered<Vec<_>>>()?.concat();
            AlterIdentity { always: when.map(|when| when.kind() == GENERATED_ALWAYS), settings }
        }
        SET_STATISTICS | SET_STORAGE | SET_COMPRESSION => {
            let (name, value) = column_setting(node);
            SetOption(name, value)
        }
        SET_OPTIONS | RESET_OPTIONS => {
            let option = |(name, value)| SetOption(name, Some(value).filter(|_| node.kind() == SET_OPTIONS));
            return Ok(node.options().into_iter().map(option).collect());
        }
        SET_OPTIONS_LIST | ALTER_OPTION_LIST => return Ok(Vec::new()),
        _ => return Err(node.unexpected()),
    };
    Ok(vec![change])
}

pub(super) fn alter_index(node: &SyntaxNode) -> Lowered<Statement> {
    let (Some(name), Some(change)) = (node.child(INDEX_REF), node.last_child()) else { return Err(node.unexpected()) };
    let (name, if_exists) = (name.qualified(), node.has(IF_EXISTS));
    let action = match change.kind() {
        ATTACH_INDEX_PARTITION => IndexAction::AttachPartition(change.qualified()),
        SET_OPTIONS => IndexAction::SetOptions(change.options()),
        RESET_OPTIONS => IndexAction::ResetOptions(change.options().into_keys().collect()),
        SET_TABLESPACE => IndexAction::SetTablespace(change.name()),
        _ => return Ok(moved(node, ObjectName::Index { name, table: None })),
    };
    Ok(Statement::AlterIndex { name, if_exists, action })
}
