//! Schemas, views, types and sequences, and what all objects share: rename, drop and comment.

use crowfoot_schema::{AttachmentKind, Column, Dialect, Domain, DomainCheck, Name, QualifiedName};
use itertools::Itertools;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::{SyntaxNode, ast};

use super::constraint::default_of;
use super::node::{Lowered, Node, relation};
use super::routine::argument_types;
use super::table::storage_options;
use super::types::data_type;
use crate::quote;
use crate::search::name_of_parts;
use crate::statement::*;

/// The objects that a statement or one of its clauses names.
fn objects(node: &SyntaxNode) -> Lowered<Vec<ObjectName>> {
    let table = || relation(node).map(|(table, _)| table);
    let attachment = |kind, name: Name| Ok(ObjectName::Attachment { kind, name, table: Some(table()?) });
    let object = |child: SyntaxNode| match child.kind() {
        TABLE_NAME_REF => Some(Ok(ObjectName::Table(child.qualified()))),
        VIEW_REF => Some(Ok(ObjectName::View(child.qualified()))),
        INDEX_REF => Some(Ok(ObjectName::Index { name: child.qualified(), table: None })),
        SEQUENCE_REF => Some(Ok(ObjectName::Sequence(child.qualified()))),
        TYPE_NAME_REF | DOMAIN_REF => Some(Ok(ObjectName::Type(child.qualified()))),
        SCHEMA_REF => Some(Ok(ObjectName::Namespace(child.name()))),
        EXTENSION_REF => Some(Ok(ObjectName::Extension(child.name()))),
        TRIGGER_REF => Some(table().map(|table| ObjectName::Trigger { name: child.qualified(), table: Some(table) })),
        POLICY_REF => Some(attachment(AttachmentKind::Policy, child.name())),
        RULE_REF => Some(attachment(AttachmentKind::Rule, child.name())),
        CONSTRAINT_NAME_REF => table().ok().map(|table| Ok(ObjectName::Constraint { table, name: child.name() })),
        QUALIFIED_COLUMN_NAME_REF => column_name(&child).map(|(table, name)| Ok(ObjectName::Column { table, name })),
        FUNCTION_SIG | PROCEDURE_SIG | ROUTINE_SIG | AGGREGATE => {
            let name = child.first_child()?.qualified();
            let arguments = child.child(PARAM_LIST).map(|list| argument_types(&list)).transpose();
            Some(arguments.map(|arguments| ObjectName::Function { name, arguments }))
        }
        _ => None,
    };
    let is_list =
        |child: &SyntaxNode| matches!(child.kind(), FUNCTION_SIG_LIST | PROCEDURE_SIG_LIST | ROUTINE_SIG_LIST);
    node.children().find(is_list).unwrap_or_else(|| node.clone()).children().filter_map(object).collect()
}

fn column_name(node: &SyntaxNode) -> Option<(QualifiedName, Name)> {
    let parts = node.parts();
    parts.split_last().map(|(column, table)| (name_of_parts(table), column.clone()))
}

pub(super) fn drop(node: &SyntaxNode) -> Lowered<Statement> {
    Ok(Statement::Drop(DropObjects {
        objects: objects(node)?,
        if_exists: node.has(IF_EXISTS),
        cascade: node.has(CASCADE),
        concurrently: node.has(CONCURRENTLY_KW),
    }))
}

pub(super) fn comment(node: &SyntaxNode) -> Lowered<Statement> {
    let subject =
        node.first_child().filter(|subject| !(subject.kind() == OBJECT_CONSTRAINT && subject.has(DOMAIN_REF)));
    Ok(match subject.map(|subject| objects(&subject)).transpose()?.and_then(|all| all.into_iter().next()) {
        Some(object) => Statement::Comment { object, text: node.child(LITERAL).and_then(|text| text.string()) },
        None => Statement::Skipped(node.keywords()),
    })
}

pub(super) fn alter(node: &SyntaxNode) -> Lowered<Statement> {
    let object = objects(node)?.into_iter().next().ok_or_else(|| node.unexpected())?;
    match &object {
        ObjectName::Sequence(name) if node.child_like::<ast::SequenceOption>().is_some() => {
            let (name, if_exists) = (name.clone(), node.has(IF_EXISTS));
            Ok(Statement::AlterSequence { name, if_exists, settings: sequence_settings(node)? })
        }
        ObjectName::Type(name) => {
            let changes = node.child(ALTER_TYPE_ATTRIBUTE_ACTION_LIST).unwrap_or_else(|| node.clone());
            let actions: Vec<_> = changes.children().map(|it| type_action(&it)).flatten_ok().try_collect()?;
            let statements =
                actions.into_iter().map(|action| Statement::AlterType { name: name.clone(), action }).collect_vec();
            Ok(if statements.is_empty() { moved(node, object) } else { Statement::block(statements) })
        }
        _ => Ok(super::amend::amendment(node, &object).unwrap_or_else(|| moved(node, object))),
    }
}

/// `RENAME TO`, `SET SCHEMA` and `OWNER TO`. What else is left is not kept.
pub(super) fn moved(node: &SyntaxNode, object: ObjectName) -> Statement {
    let if_exists = node.has(IF_EXISTS);
    match node.last_child() {
        Some(change) if change.kind() == SET_SCHEMA => {
            Statement::SetSchema { object, schema: change.name(), if_exists }
        }
        Some(change) if change.kind() == OWNER_TO => {
            super::routine::privilege(node, crowfoot_schema::AttachmentKind::Owner)
        }
        Some(change) if change.has(RENAME_KW) => Statement::Rename { object, to: change.qualified(), if_exists },
        _ => Statement::Skipped(node.keywords()),
    }
}

fn type_action(node: &SyntaxNode) -> Lowered<Option<TypeAction>> {
    use TypeAction::*;
    let name = |kind| node.need(kind).map(|name| name.name());
    let label =
        |node: Option<SyntaxNode>| node.and_then(|it| it.string()).map(Name::from).ok_or("a label must be a string");
    let if_exists = node.has(IF_EXISTS);
    Ok(Some(match node.kind() {
        ADD_VALUE => {
            let before = label(node.child(BEFORE_VALUE)).map(LabelPlace::Before);
            let place = before.or_else(|_| label(node.child(AFTER_VALUE)).map(LabelPlace::After)).ok();
            AddLabel { label: label(node.child(LITERAL))?, if_not_exists: node.has(IF_NOT_EXISTS), place }
        }
        RENAME_VALUE => RenameLabel { from: label(node.first_child())?, to: label(node.last_child())? },
        SET_DEFAULT => SetDefault(default_of(node)?),
        DROP_DEFAULT => SetDefault(None),
        SET_NOT_NULL | DROP_NOT_NULL => SetNotNull(node.kind() == SET_NOT_NULL),
        ADD_CONSTRAINT if node.has(NOT_NULL_CONSTRAINT) => SetNotNull(true),
        ADD_CONSTRAINT => {
            let check = node.need(CHECK_CONSTRAINT)?;
            let name = check.child(CONSTRAINT_NAME_CLAUSE).map(|name| name.name());
            AddCheck { name, expression: check.expression()?, not_valid: check.has(NOT_VALID) }
        }
        DROP_CONSTRAINT => DropCheck { name: name(CONSTRAINT_NAME_REF)?, if_exists },
        RENAME_CONSTRAINT => RenameCheck { from: name(CONSTRAINT_NAME_REF)?, to: name(CONSTRAINT_NAME)? },
        VALIDATE_CONSTRAINT => ValidateCheck(node.name()),
        ADD_ATTRIBUTE => AddAttribute(Box::new(attribute(node)?)),
        DROP_ATTRIBUTE => DropAttribute { name: name(COMPOSITE_FIELD_REF)?, if_exists },
        RENAME_ATTRIBUTE => RenameAttribute { from: name(COMPOSITE_FIELD_REF)?, to: name(COMPOSITE_FIELD)? },
        ALTER_ATTRIBUTE => {
            SetAttributeType { name: name(COMPOSITE_FIELD_REF)?, data_type: data_type(&node.type_node()?)? }
        }
        _ => return Ok(None),
    }))
}

fn attribute(node: &SyntaxNode) -> Lowered<Column> {
    let column = Column::new(&node.need(COMPOSITE_FIELD)?.name(), data_type(&node.type_node()?)?);
    Ok(Column { collation: node.collation(), ..column })
}

pub(super) fn create_schema(node: &SyntaxNode) -> Lowered<Statement> {
    let named = node.child(NAMED_SCHEMA).and_then(|it| it.child(SCHEMA)).or_else(|| node.child(AUTHORIZATION_SCHEMA));
    let name = named.ok_or_else(|| node.unexpected())?.name();
    let creating = |values| Statement::Set { name: CREATING_SCHEMA.into(), values, local: true };
    let elements = node.children().filter(|child| <ast::SchemaElement as ast::AstNode>::can_cast(child.kind()));
    let mut body: Vec<_> = elements.map(|element| super::statement(&element)).try_collect()?;
    if !body.is_empty() {
        body.insert(0, creating(vec![name.to_string()]));
        body.push(creating(Vec::new()));
    }
    body.insert(0, Statement::CreateNamespace { name, if_not_exists: node.has(IF_NOT_EXISTS) });
    Ok(Statement::block(body))
}

pub(super) fn create_extension(node: &SyntaxNode) -> Lowered<Statement> {
    let name =
        QualifiedName { schema: node.child(EXTENSION_SCHEMA).map(|it| it.name()), name: node.need(EXTENSION)?.name() };
    Ok(Statement::CreateExtension { name, if_not_exists: node.has(IF_NOT_EXISTS) })
}

pub(super) fn create_view(node: &SyntaxNode) -> Lowered<Statement> {
    let (name, column_names) = (node.need(VIEW)?.qualified(), node.names(COLUMN_LIST));
    let mut query = node.child_like::<ast::SelectVariant>().ok_or_else(|| node.unexpected())?.written();
    if node.has(RECURSIVE_KW) {
        let quoted = |name: &Name| quote::identifier(name, Dialect::Postgres).into_owned();
        let (own, columns) = (quoted(&name.name), column_names.iter().map(quoted).join(", "));
        query = format!("WITH RECURSIVE {own}({columns}) AS ({query}) SELECT {columns} FROM {own}");
    }
    let mut options = storage_options(node);
    if let Some(check) = node.child(WITH_CHECK_OPTION) {
        options.insert("check_option".into(), if check.has(LOCAL_CHECK_OPTION) { "local" } else { "cascaded" }.into());
    }
    Ok(Statement::CreateView(Box::new(CreateView {
        name,
        or_replace: node.has(OR_REPLACE),
        if_not_exists: node.has(IF_NOT_EXISTS),
        temporary: node.has(TEMP),
        materialized: node.kind() == CREATE_MATERIALIZED_VIEW,
        column_names,
        query,
        options,
    })))
}

pub(super) fn create_type(node: &SyntaxNode) -> Lowered<Statement> {
    let definition = if let Some(labels) = node.child(ENUM_TYPE) {
        TypeDefinition::Enum(labels.items(VARIANT_LIST).filter_map(|label| label.string()).map_into().collect())
    } else if let Some(composite) = node.child(COMPOSITE_TYPE) {
        TypeDefinition::Composite(composite.items(COMPOSITE_FIELD_LIST).map(|field| attribute(&field)).try_collect()?)
    } else {
        TypeDefinition::Other(node.written_after(TYPE_NAME))
    };
    Ok(Statement::CreateType { name: node.need(TYPE_NAME)?.qualified(), definition })
}

pub(super) fn create_domain(node: &SyntaxNode) -> Lowered<Statement> {
    let check = |check: SyntaxNode| {
        let name = check.child(CONSTRAINT_NAME_CLAUSE).map(|name| name.name()).unwrap_or_default();
        check.expression().map(|expression| DomainCheck { name, expression })
    };
    let domain = Domain {
        base: data_type(&node.type_node()?)?,
        not_null: node.has(NOT_NULL_CONSTRAINT),
        default: node.child(DEFAULT_CONSTRAINT).map_or(Ok(None), |default| default_of(&default))?,
        collation: node.collation(),
        checks: node.all(CHECK_CONSTRAINT).map(check).try_collect()?,
    };
    Ok(Statement::CreateType { name: node.need(DOMAIN)?.qualified(), definition: TypeDefinition::Domain(domain) })
}

pub(super) fn create_sequence(node: &SyntaxNode) -> Lowered<Statement> {
    let mut name = node.need(SEQUENCE)?.qualified();
    if node.has(TEMP) {
        name.schema = Some(crate::search::TEMPORARY.into());
    }
    Ok(Statement::CreateSequence { name, if_not_exists: node.has(IF_NOT_EXISTS), settings: sequence_settings(node)? })
}

pub(super) fn sequence_settings(node: &SyntaxNode) -> Lowered<Vec<SequenceSetting>> {
    use SequenceSetting::*;
    let mut settings = Vec::new();
    for option in node.children() {
        settings.push(match option.kind() {
            OPTION_AS_TYPE => DataType(data_type(&option.type_node()?)?),
            OPTION_START => Start(option.integer()?),
            OPTION_INCREMENT => Increment(option.integer()?),
            OPTION_MIN_VALUE => Min(Some(option.integer()?)),
            OPTION_MAX_VALUE => Max(Some(option.integer()?)),
            OPTION_NO_MIN_VALUE => Min(None),
            OPTION_NO_MAX_VALUE => Max(None),
            OPTION_CACHE => Cache(option.integer()?),
            OPTION_CYCLE | OPTION_NO_CYCLE => Cycle(option.kind() == OPTION_CYCLE),
            OPTION_OWNED_BY => OwnedBy(option.child(QUALIFIED_COLUMN_NAME_REF).and_then(|it| column_name(&it))),
            _ => continue,
        });
    }
    Ok(settings)
}
