//! Copying tables within a diagram and between diagrams.

use crowfoot_analysis::convention::Convention;
use crowfoot_schema::*;
use crowfoot_sql::statement::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lookup::{find_table, unused_name};
use super::table::with_namespace;
use super::{Result, Target, run};

/// These tables with the types that they use and the relations among them, as a schema of their own.
pub fn copy_tables(schema: &Schema, tables: &[TableId]) -> Schema {
    let wanted: FxHashSet<_> = tables.iter().collect();
    let mut copied =
        Schema { tables: schema.tables.clone(), sequences: schema.sequences.clone(), ..Schema::new(schema.dialect) };
    copied.retain_tables(|id| wanted.contains(&id));
    copied.sequences.retain(|sequence| sequence.owned_by.is_some());
    let columns = copied.tables.iter().flat_map(|table| &table.columns);
    copied.types = columns.filter_map(|column| schema.user_type(&column.data_type).cloned()).collect();
    copied.namespaces = schema.namespaces.clone();
    copied
        .namespaces
        .retain(|namespace| copied.tables.iter().any(|table| table.name.schema.as_ref() == Some(&namespace.name.name)));
    copied
}

/// Adds copies of the tables, with new ids and with names that are free. Gives each original's copy.
pub fn paste_tables(schema: &mut Schema, copied: &Schema) -> Result<Vec<(TableId, TableId)>> {
    let converted = (copied.dialect != schema.dialect).then(|| crowfoot_plan::convert(copied, schema.dialect).schema);
    let copied = converted.as_ref().unwrap_or(copied);
    for user_type in copied.types.iter() {
        if schema.types.named(&user_type.name).is_none() {
            run(schema, with_namespace(schema, &user_type.name, Statement::block(Vec::new())))?;
            schema.types.insert(UserType { id: TypeId::random(), former_names: Vec::new(), ..(**user_type).clone() });
        }
    }
    let case = Convention::of(schema).table_case;
    let mut names = FxHashMap::<TableId, QualifiedName>::default();
    let (mut tables, mut rest) = (Vec::new(), Vec::new());
    let originals = copied.tables.sorted();
    for table in &originals {
        let is_taken = |name: &str| {
            let name = QualifiedName { name: name.into(), ..table.name.clone() };
            schema.tables.named(&name).is_some()
                || schema.views.named(&name).is_some()
                || names.values().any(|other| *other == name)
        };
        let wanted = if is_taken(&table.name.name) {
            case.spell(&format!("{}_copy", table.name.name))
        } else {
            table.name.name.to_string()
        };
        names.insert(table.id, QualifiedName { name: unused_name(&wanted, is_taken).into(), ..table.name.clone() });
    }
    for table in &originals {
        let name = &names[&table.id];
        tables.extend(with_namespace(schema, name, create_like(table, name)));
        for (_, key) in table.foreign_keys() {
            let parent = copied.tables.get(key.parent).zip(names.get(&key.parent));
            rest.extend(parent.map(|(parent, copy)| {
                refer(name, Reference { parent: copy.clone(), ..Reference::of(table, parent, key) })
            }));
        }
    }
    run(schema, tables.into_iter().chain(rest))?;
    Ok(originals.iter().filter_map(|table| Some((table.id, schema.tables.named(&names[&table.id])?.id))).collect())
}

/// The copy also refers to the tables that the original refers to.
pub(super) fn duplicate(diagram: &mut Diagram, target: &Target) -> Result<String> {
    let schema = &mut diagram.schema;
    let table = find_table(schema, target)?;
    let pasted = paste_tables(schema, &copy_tables(schema, &[table.id]))?;
    let copy = pasted.first().and_then(|&(_, copy)| schema.name_of(copy)).cloned().unwrap_or_default();
    let outward = table.foreign_keys().filter(|(_, key)| key.parent != table.id);
    let outward: Vec<_> = outward
        .filter_map(|(_, key)| Some(refer(&copy, Reference::of(&table, schema.tables.get(key.parent)?, key))))
        .collect();
    run(schema, outward)?;
    Ok(format!("Duplicate {} as {}", schema.short_name(table.id), copy.short(schema.dialect)))
}

fn refer(child: &QualifiedName, reference: Reference) -> Statement {
    Statement::alter_table(
        child.clone(),
        [TableAction::AddConstraint(ConstraintDefinition::new(None, Rule::ForeignKey(reference)))],
    )
}

/// Constraints and indexes lose their names, which the original may still hold.
fn create_like(table: &Table, name: &QualifiedName) -> Statement {
    let names = |ids| table.column_names(ids).into_iter().map(Name::from).collect::<Vec<_>>();
    let key = |key| {
        let Key { columns, included, nulls_not_distinct, .. }: &Key = key;
        KeyDefinition {
            included: names(included),
            nulls_not_distinct: *nulls_not_distinct,
            ..KeyDefinition::new(names(columns))
        }
    };
    let constraints = table.constraints.iter().filter_map(|constraint| {
        let rule = match &constraint.kind {
            ConstraintKind::PrimaryKey(columns) => Rule::PrimaryKey(key(columns)),
            ConstraintKind::Unique(columns) => Rule::Unique(key(columns)),
            ConstraintKind::Check(check) => Rule::Check(check.expression.clone()),
            ConstraintKind::Exclusion(exclusion) => Rule::Exclusion(exclusion.expression.clone()),
            ConstraintKind::ForeignKey(_) | ConstraintKind::VirtualRelation(_) => return None,
        };
        Some(TableElement::Constraint(ConstraintDefinition {
            deferral: constraint.deferral,
            ..ConstraintDefinition::new(None, rule)
        }))
    });
    let indexes = table.indexes.iter().filter(|index| !index.implicit).map(|index| {
        TableElement::Index(IndexDefinition {
            parts: index.parts.iter().map(|part| part_like(table, part)).collect(),
            unique: index.unique,
            nulls_not_distinct: index.nulls_not_distinct,
            method: index.method.clone(),
            included: names(&index.included),
            predicate: index.predicate.clone(),
            options: index.options.clone(),
            ..IndexDefinition::default()
        })
    });
    let columns = table.columns.iter().map(|column| TableElement::Column(column_like(column).into()));
    Statement::CreateTable(Box::new(CreateTable {
        name: name.clone(),
        elements: columns.chain(constraints).chain(indexes).collect(),
        partition_by: table.partition_by.clone(),
        options: table.options.clone(),
        comment: table.comment.clone(),
        ..CreateTable::default()
    }))
}

/// A numbered column gets a sequence of its own.
fn column_like(original: &Column) -> Column {
    let mut column = Column { id: ColumnId::random(), inherited: false, former_names: Vec::new(), ..original.clone() };
    column.options.shift_remove(DEFAULT_NAME_OPTION);
    if let Some(identity) = &mut column.identity {
        identity.sequence_name = None;
    }
    if let Some(serial) = column.serial_type() {
        (column.data_type, column.default) = (DataType::new(serial), None);
    }
    column
}

fn part_like(table: &Table, part: &IndexPart) -> PartDefinition {
    let IndexPart { target, descending, nulls_first, operator_class, collation, prefix } = part.clone();
    let target = match target {
        IndexTarget::Column(id) => PartTarget::Column(table.column_names(&[id]).concat().into()),
        IndexTarget::Expression(expression) => PartTarget::Expression(expression),
    };
    PartDefinition { target, descending, nulls_first, operator_class, collation, prefix }
}
