//! `CREATE TABLE` and `CREATE INDEX`.

use crowfoot_schema::{Column, DataType, Generated, Identity, Options};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::{SyntaxNode, ast};

use super::constraint::{constraint, default_of};
use super::node::{Lowered, Node, relation, unwrapped};
use super::object::sequence_settings;
use super::types::data_type;
use crate::statement::*;

pub(super) fn create_table(node: &SyntaxNode) -> Lowered<Statement> {
    let mut create = CreateTable {
        name: node.need(TABLE_NAME)?.qualified(),
        if_not_exists: node.has(IF_NOT_EXISTS),
        temporary: node.has(TEMP),
        // The last one of this name went when its transaction ended.
        or_replace: node.child(ON_COMMIT).is_some_and(|action| action.has(DROP)),
        inherits: node.items(INHERITS).map(|parent| parent.qualified()).collect(),
        partition_by: node.child(PARTITION_BY).map(|key| key.written_after(BY_KW)),
        of_type: node.child(OF_TYPE).map(|of| of.qualified()),
        options: storage_options(node),
        ..CreateTable::default()
    };
    if let Some(parent) = node.child(PARTITION_OF) {
        create.partition_of = Some((parent.qualified(), bound(node)?));
    }
    if let Some(server) = node.child(SERVER_CLAUSE) {
        create.options.insert("server".into(), server.name().into());
        create.options.extend(foreign_options(node));
    }
    if node.kind() == CREATE_TABLE_AS {
        let query =
            node.child_like::<ast::SelectVariant>().ok_or("the columns of a prepared statement are not known")?;
        let names = node.items(TABLE_ARG_LIST).filter_map(|column| column.child(COLUMN_NAME));
        let column_names = names.map(|name| name.name()).collect();
        create.query = Some(TableQuery { query: query.written(), column_names, with_data: !node.has(WITH_NO_DATA) });
    } else {
        create.elements = node.items(TABLE_ARG_LIST).map(|item| element(&item)).collect::<Lowered<_>>()?;
    }
    Ok(Statement::CreateTable(Box::new(create)))
}

pub(super) fn select_into(node: &SyntaxNode) -> Lowered<Statement> {
    let into = node.need(INTO_CLAUSE)?;
    let rest = node.children_with_tokens().filter(|child| !matches!(child.kind(), INTO_CLAUSE | SEMICOLON));
    let query =
        TableQuery { query: rest.map(|it| it.to_string()).collect(), column_names: Vec::new(), with_data: true };
    Ok(Statement::CreateTable(Box::new(CreateTable {
        name: into.need(TABLE_NAME)?.qualified(),
        temporary: into.has(TEMP),
        options: storage_options(&into),
        query: Some(query),
        ..CreateTable::default()
    })))
}

pub(super) fn bound(node: &SyntaxNode) -> Lowered<String> {
    Ok(node.child_like::<ast::PartitionType>().ok_or_else(|| node.unexpected())?.written())
}

/// Where and how a table, a materialized view or an index is stored.
pub(super) fn storage_options(node: &SyntaxNode) -> Options {
    let mut options = node.options();
    let tablespace = node.child(TABLESPACE_CLAUSE).or_else(|| node.child(CONSTRAINT_INDEX_TABLESPACE));
    let tablespace = tablespace.map(|it| it.name()).filter(|name| name != "pg_default");
    let method =
        node.child(USING_METHOD).map(|it| it.name()).filter(|name| name != "heap" && node.kind() != CREATE_INDEX);
    options.extend(tablespace.map(|name| ("tablespace".into(), name.into())));
    options.extend(method.map(|name| ("access method".into(), name.into())));
    options.extend(node.has(UNLOGGED).then(|| ("unlogged".into(), String::new())));
    options
}

fn foreign_options(node: &SyntaxNode) -> Options {
    let options: Vec<_> = node.items(ALTER_OPTION_LIST).map(|option| option.written()).collect();
    Options::from_iter((!options.is_empty()).then(|| ("foreign options".into(), options.join(", "))))
}

fn element(node: &SyntaxNode) -> Lowered<TableElement> {
    Ok(match node.kind() {
        COLUMN => TableElement::Column(column(node)?),
        LIKE_CLAUSE => TableElement::Like(like(node)?),
        _ => TableElement::Constraint(constraint(node, None)?),
    })
}

fn like(node: &SyntaxNode) -> Lowered<Like> {
    let includes = |property| {
        let last = node.children().filter(|option| option.has(property) || option.has(PROPERTY_ALL)).last();
        last.is_some_and(|option| option.kind() == INCLUDING_PROPERTY)
    };
    Ok(Like {
        table: relation(node)?.0,
        defaults: includes(PROPERTY_DEFAULTS),
        checks: includes(PROPERTY_CONSTRAINTS),
        indexes: includes(PROPERTY_INDEXES),
        identity: includes(PROPERTY_IDENTITY),
        generated: includes(PROPERTY_GENERATED),
        comments: includes(PROPERTY_COMMENTS),
    })
}

/// A column in a table, or after `ADD`.
pub(super) fn column(node: &SyntaxNode) -> Lowered<ColumnDefinition> {
    let name = node.need(COLUMN_NAME)?.name();
    let declared = node.type_node().ok().map_or(Ok(DataType::default()), |it| data_type(&it))?;
    let mut column =
        Column { collation: node.collation(), options: foreign_options(node), ..Column::new(&name, declared) };
    let mut constraints = Vec::new();
    for clause in node.children() {
        match clause.kind() {
            NOT_NULL_CONSTRAINT => column.nullable = false,
            DEFAULT_CONSTRAINT => column.default = default_of(&clause)?,
            GENERATED_CONSTRAINT => match clause.child(GENERATED_STORED) {
                Some(generated) => {
                    let (expression, stored) = (generated.expression()?, generated.has(STORED));
                    column.generated = Some(Box::new(Generated { expression, stored }));
                }
                None => column.identity = Some(Box::new(identity(&clause.need(GENERATED_IDENTITY)?)?)),
            },
            STORAGE | COMPRESSION_METHOD => {
                let (name, value) = column_setting(&clause);
                column.options.extend(value.map(|value| (name, value)));
            }
            PRIMARY_KEY_CONSTRAINT | UNIQUE_CONSTRAINT | CHECK_CONSTRAINT | REFERENCES_CONSTRAINT => {
                constraints.push(constraint(&clause, Some(&name))?);
            }
            _ => {}
        }
    }
    // PostgreSQL does store a NULL that it has to cast to a size or a domain, whose own default it then hides.
    let is_cast = !column.data_type.arguments().is_empty() || !super::is_built_in_type(column.data_type.as_str());
    if is_cast && column.nullable && node.has(DEFAULT_CONSTRAINT) {
        column.default.get_or_insert_with(|| "NULL".into());
    }
    Ok(ColumnDefinition { column, constraints, position: None })
}

/// `STORAGE`, `COMPRESSION` or `STATISTICS`, with its value unless that is the default.
pub(super) fn column_setting(node: &SyntaxNode) -> (crowfoot_schema::Name, Option<String>) {
    let name = node.keywords().trim_start_matches("SET ").trim_end_matches(" DEFAULT").to_lowercase();
    let value = node.last_child().map(|value| value.written().to_lowercase());
    (name.into(), value.filter(|value| value != "default" && value != "-1"))
}

pub(super) fn identity(node: &SyntaxNode) -> Lowered<Identity> {
    let mut identity = Identity { always: node.has(GENERATED_ALWAYS), ..Identity::default() };
    if let Some(list) = node.child(SEQUENCE_OPTION_LIST) {
        sequence_settings(&list)?.iter().for_each(|setting| setting.apply_to(&mut identity.sequence));
        identity.sequence_name = list.child(OPTION_SEQUENCE_NAME).map(|name| name.qualified());
    }
    Ok(identity)
}

pub(super) fn create_index(node: &SyntaxNode) -> Lowered<Statement> {
    let (table, only) = relation(node)?;
    let included = node.child(INDEX_INCLUDE_CLAUSE).map(|list| list.names(PARTITION_ITEM_LIST));
    let index = IndexDefinition {
        name: node.child(INDEX).map(|name| name.name()),
        if_not_exists: node.has(IF_NOT_EXISTS),
        parts: node.items(PARTITION_ITEM_LIST).map(|item| part(&item)).collect::<Lowered<_>>()?,
        unique: node.has(UNIQUE_KW),
        nulls_not_distinct: node.has(NULLS_NOT_DISTINCT),
        method: node.child(USING_METHOD).map(|method| method.name()).filter(|method| method != "btree"),
        included: included.unwrap_or_default(),
        predicate: node.child(WHERE_CLAUSE).map(|clause| clause.expression()).transpose()?,
        options: storage_options(node),
        comment: None,
    };
    Ok(Statement::CreateIndex(Box::new(CreateIndex { table, index, only, concurrently: node.has(CONCURRENTLY_KW) })))
}

fn part(item: &SyntaxNode) -> Lowered<PartDefinition> {
    let (mut expression, mut collation) = (unwrapped(item.expression_node()?), item.collation());
    if expression.kind() == COLLATE {
        collation = expression.child(COLLATION_REF).map(|name| name.name()).filter(|name| name != "default");
        expression = unwrapped(expression.expression_node()?);
    }
    let target = match expression.kind() {
        NAME_REF => PartTarget::Column(expression.name()),
        _ => PartTarget::Expression(expression.written()),
    };
    let descending = item.has(SORT_DESC);
    let nulls_first =
        Some(item.has(NULLS_FIRST)).filter(|&first| first != descending && (first || item.has(NULLS_LAST)));
    let parameters = item.child(ATTRIBUTE_LIST).map(|list| format!(" {}", list.written())).unwrap_or_default();
    let class = item
        .child(OP_CLASS_REF)
        .map(|class| crate::search::spelled(&class.qualified(), crowfoot_schema::Dialect::Postgres));
    let operator_class = class.map(|class| class + &parameters);
    Ok(PartDefinition { target, descending, nulls_first, operator_class, collation, prefix: None })
}
