//! Keys, checks and indexes.

use crowfoot_schema::{Constraint, ConstraintKind, ForeignKey, Index, Name, QualifiedName, Schema, Table, TableId};
use crowfoot_sql::statement::*;

use super::lookup::{find_column, find_table, missing, new_name};
use super::{Result, Target, alter, expression, run};
use crate::Refusal;

pub enum Part<'a> {
    Constraint(&'a Constraint),
    Index(&'a Index),
}

pub fn find_part<'a>(schema: &Schema, table: &'a Table, target: &Target) -> Result<Part<'a>> {
    let matches = |id: Target, name: Option<&Name>| {
        id == *target || name.is_some_and(|name| schema.dialect.same_name(name, &target.0))
    };
    let constraint =
        table.constraints.iter().find(|constraint| matches(constraint.id.into(), constraint.name.as_ref()));
    let index = || table.indexes.iter().find(|index| matches(index.id.into(), Some(&index.name))).map(Part::Index);
    // A constraint may have no name, so its columns name it too.
    let by_columns = || {
        let mut alike = table
            .constraints
            .iter()
            .filter(|constraint| table.column_names(constraint.columns()).join(",") == target.0.replace(' ', ""));
        alike.next().filter(|_| alike.next().is_none()).map(Part::Constraint)
    };
    constraint.map(Part::Constraint).or_else(index).or_else(by_columns).ok_or_else(|| {
        let known = table
            .constraints
            .iter()
            .filter_map(|constraint| constraint.name.as_ref())
            .chain(table.indexes.iter().map(|index| &index.name));
        missing(&format!("{} has no constraint or index", schema.short_name(table.id)), &target.0, known)
    })
}

pub fn optional_name(schema: &Schema, name: Option<&str>) -> Result<Option<Name>> {
    name.filter(|name| !name.trim().is_empty()).map(|name| new_name(schema.dialect, name)).transpose()
}

pub fn add(schema: &mut Schema, table: &Table, name: Option<&str>, rule: Rule) -> Result<()> {
    let definition = ConstraintDefinition::new(optional_name(schema, name)?, rule);
    alter(schema, table, [TableAction::AddConstraint(definition)])
}

/// Removes each relation for which `is_unwanted` holds of its child table and its key.
pub fn remove_relations(schema: &mut Schema, is_unwanted: impl Fn(TableId, &ForeignKey) -> bool) {
    let unwanted = schema.relations().filter(|(table, _, key)| is_unwanted(table.id, key));
    for (table, id) in unwanted.map(|(table, constraint, _)| (table.id, constraint.id)).collect::<Vec<_>>() {
        schema.tables.update(table, |table| table.constraints.retain(|constraint| constraint.id != id));
    }
}

fn key(schema: &Schema, table: &Table, columns: &[String]) -> Result<KeyDefinition> {
    if columns.is_empty() {
        return Err(Refusal::new("choose at least one column"));
    }
    let names = columns.iter().map(|name| Ok(&find_column(table, name, schema.dialect)?.name));
    Ok(KeyDefinition::new(names.collect::<Result<Vec<_>>>()?))
}

pub fn set_primary_key(schema: &mut Schema, target: &Target, columns: &[String]) -> Result<String> {
    let table = find_table(schema, target)?;
    let name = schema.short_name(table.id);
    let old = table.constraints.iter().find(|constraint| matches!(constraint.kind, ConstraintKind::PrimaryKey(_)));
    if table.column_names(table.primary_key()) != columns {
        old.map(|old| remove(schema, &table, old)).transpose()?;
        if columns.is_empty() {
            return Ok(format!("Drop the primary key of {name}"));
        }
        add(schema, &table, old.and_then(|old| old.name.as_deref()), Rule::PrimaryKey(key(schema, &table, columns)?))?;
    }
    Ok(format!("Set the primary key of {name} to ({})", columns.join(", ")))
}

pub fn add_unique(schema: &mut Schema, target: &Target, columns: &[String], name: Option<String>) -> Result<String> {
    let table = find_table(schema, target)?;
    add(schema, &table, name.as_deref(), Rule::Unique(key(schema, &table, columns)?))?;
    Ok(format!("Make {}({}) unique", schema.short_name(table.id), columns.join(", ")))
}

pub fn add_check(schema: &mut Schema, target: &Target, text: &str, name: Option<String>) -> Result<String> {
    let table = find_table(schema, target)?;
    let check = expression(schema, Some(text))?.ok_or_else(|| Refusal::new("a check needs an expression"))?;
    add(schema, &table, name.as_deref(), Rule::Check(check))?;
    Ok(format!("Add a check to {}", schema.short_name(table.id)))
}

pub fn add_index(
    schema: &mut Schema,
    target: &Target,
    on: &[String],
    name: Option<String>,
    unique: bool,
    predicate: Option<String>,
) -> Result<String> {
    let table = find_table(schema, target)?;
    let parts = on.iter().map(|text| index_part(schema, &table, text.trim())).collect::<Result<Vec<_>>>()?;
    if parts.is_empty() {
        return Err(Refusal::new("an index needs at least one column"));
    }
    let (name, predicate) = (optional_name(schema, name.as_deref())?, expression(schema, predicate.as_deref())?);
    if predicate.is_some() && schema.dialect.is_mysql_family() {
        return Err(Refusal::new(format!("{} has no partial indexes", schema.dialect)));
    }
    create_index(schema, &table, IndexDefinition { name, parts, unique, predicate, ..IndexDefinition::default() })?;
    Ok(format!("Add an index on {}({})", schema.short_name(table.id), on.join(", ")))
}

pub fn create_index(schema: &mut Schema, table: &Table, index: IndexDefinition) -> Result<()> {
    run(
        schema,
        [Statement::CreateIndex(Box::new(CreateIndex { table: table.name.clone(), index, ..CreateIndex::default() }))],
    )
}

fn index_part(schema: &Schema, table: &Table, text: &str) -> Result<PartDefinition> {
    let is_direction = |word: &str| word.eq_ignore_ascii_case("desc") || word.eq_ignore_ascii_case("asc");
    let directed = text
        .rsplit_once(' ')
        .filter(|(_, last)| is_direction(last) && table.column_named(text, schema.dialect).is_none());
    let (text, direction) = directed.unwrap_or((text, ""));
    let target = match find_column(table, text.trim(), schema.dialect) {
        Ok(column) => PartTarget::Column(column.name.clone()),
        Err(refusal) if text.chars().all(|character| character.is_alphanumeric() || character == '_') => {
            return Err(refusal);
        }
        Err(_) => PartTarget::Expression(expression(schema, Some(text))?.unwrap_or_default()),
    };
    Ok(PartDefinition { descending: direction.eq_ignore_ascii_case("desc"), ..PartDefinition::new(target) })
}

fn index_object(table: &Table, index: &Index) -> ObjectName {
    ObjectName::Index {
        name: QualifiedName { name: index.name.clone(), ..table.name.clone() },
        table: Some(table.name.clone()),
    }
}

pub fn rename(schema: &mut Schema, target: &Target, part: &Target, to: &str) -> Result<String> {
    let (table, to) = (find_table(schema, target)?, new_name(schema.dialect, to)?);
    match find_part(schema, &table, part)? {
        Part::Index(index) => run(schema, [Statement::rename(index_object(&table, index), &to)])?,
        Part::Constraint(constraint @ Constraint { name: Some(from), .. }) if !constraint.is_virtual() => {
            alter(schema, &table, [TableAction::RenameConstraint { from: from.clone(), to: to.clone() }])?;
        }
        Part::Constraint(_) if find_part(schema, &table, &to.as_str().into()).is_ok() => {
            return Err(Refusal::new(format!(
                "{} already has a constraint or index {to}",
                schema.short_name(table.id)
            )));
        }
        Part::Constraint(constraint) => {
            update(schema, &table, Constraint { name: Some(to.clone()), ..constraint.clone() })
        }
    }
    Ok(format!("Name a constraint or index of {} {to}", schema.short_name(table.id)))
}

/// Puts the constraint in place of the one with its id.
pub fn update(schema: &mut Schema, table: &Table, constraint: Constraint) {
    schema.tables.update(table.id, |table| {
        table.constraints.iter_mut().find(|old| old.id == constraint.id).map(|old| *old = constraint)
    });
}

pub fn drop(schema: &mut Schema, target: &Target, part: &Target) -> Result<String> {
    let table = find_table(schema, target)?;
    let name = schema.short_name(table.id);
    match find_part(schema, &table, part)? {
        Part::Index(index) => {
            run(schema, [Statement::drop(index_object(&table, index), false)])?;
            Ok(format!("Drop index {} on {name}", index.name))
        }
        Part::Constraint(constraint) => {
            remove(schema, &table, constraint)?;
            Ok(format!(
                "Drop the {} on {name}({})",
                constraint.kind.noun(),
                table.column_names(constraint.columns()).join(", ")
            ))
        }
    }
}

pub fn remove(schema: &mut Schema, table: &Table, constraint: &Constraint) -> Result<()> {
    if let Some(name) =
        constraint.name.clone().filter(|_| !constraint.is_virtual() && !schema.dialect.is_mysql_family())
    {
        return alter(schema, table, [TableAction::DropConstraint { name, if_exists: false, cascade: false }]);
    }
    // SQL has no way to name this one, or none that tells it from an index of the same name.
    let mut remaining = table.clone();
    remaining.constraints.retain(|other| other.id != constraint.id);
    let needs_it = |key: &ForeignKey| {
        key.parent == table.id && table.is_unique(&key.parent_columns) && !remaining.is_unique(&key.parent_columns)
    };
    if let Some((child, ..)) = schema.relations().find(|(_, relation, key)| !relation.is_virtual() && needs_it(key)) {
        return Err(Refusal::new(format!(
            "a foreign key of {} refers to this key; drop that first",
            schema.short_name(child.id)
        )));
    }
    schema.tables.update(table.id, |table| table.constraints.retain(|other| other.id != constraint.id));
    Ok(())
}
