//! Adding, changing, moving and dropping columns.

use crowfoot_schema::{Column, DataType, Dialect, Schema, Table, TypeFamily};
use crowfoot_sql::statement::*;

use super::lookup::{find_column, find_table, new_name};
use super::{ColumnChanges, NewColumn, Result, Target, constraint, expression, refused};
use crate::Refusal;

fn data_type(schema: &Schema, text: &str) -> Result<DataType> {
    crowfoot_sql::parse_type(schema.dialect, text.trim()).map_err(refused)
}

fn require_integer(name: &str, data_type: &DataType) -> Result<()> {
    match data_type.family() {
        TypeFamily::Integer => Ok(()),
        _ => Err(Refusal::new(format!("{name} is {data_type}; only an integer column can be numbered automatically"))),
    }
}

pub fn definition(schema: &Schema, new: &NewColumn) -> Result<ColumnDefinition> {
    let column = Column {
        nullable: new.nullable.unwrap_or(true) && !new.auto_increment,
        default: expression(schema, new.default.as_deref())?,
        identity: new.auto_increment.then(Box::default),
        comment: new.description.clone(),
        ..Column::new(&new_name(schema.dialect, &new.name)?, data_type(schema, &new.data_type)?)
    };
    if new.auto_increment {
        require_integer(&column.name, &column.data_type)?;
    }
    let unique = new.unique.then(|| ConstraintDefinition::new(None, Rule::Unique(KeyDefinition::new([&column.name]))));
    Ok(ColumnDefinition { constraints: unique.into_iter().collect(), ..column.into() })
}

pub fn add(schema: &mut Schema, target: &Target, new: &NewColumn) -> Result<String> {
    let (table, definition) = (find_table(schema, target)?, definition(schema, new)?);
    let summary = format!("Add column {}.{}", schema.short_name(table.id), definition.column.name);
    super::alter(schema, &table, [TableAction::AddColumn { definition, if_not_exists: false }])?;
    Ok(summary)
}

pub fn alter(schema: &mut Schema, target: &Target, name: &str, set: &ColumnChanges) -> Result<String> {
    let table = find_table(schema, target)?;
    let column = find_column(&table, name, schema.dialect)?;
    let changes = changes(schema, &table, column, set)?;
    let subject = format!("{}.{}", schema.short_name(table.id), column.name);
    let mut summary = format!("Change column {subject}");
    let only_renames = changes.is_empty();

    super::alter(
        schema,
        &table,
        changes.into_iter().map(|change| TableAction::AlterColumn { name: column.name.clone(), change }),
    )?;

    let renamed = set.name.as_deref().map(|name| new_name(schema.dialect, name)).transpose()?;
    if let Some(to) = renamed.filter(|to| *to != column.name) {
        summary =
            if only_renames { format!("Rename column {subject} to {to}") } else { format!("{summary}, now {to}") };
        super::alter(schema, &table, [TableAction::RenameColumn { from: column.name.clone(), to }])?;
    }
    Ok(summary)
}

fn changes(schema: &Schema, table: &Table, column: &Column, set: &ColumnChanges) -> Result<Vec<ColumnChange>> {
    let mut changes = Vec::new();
    let data_type = set.data_type.as_deref().map_or(Ok(column.data_type.clone()), |text| data_type(schema, text))?;
    let is_numbered = set.auto_increment.unwrap_or(column.identity.is_some());
    if is_numbered && (column.identity.is_none() || data_type != column.data_type) {
        require_integer(&column.name, &data_type)?;
    } else if !is_numbered && column.identity.is_some() {
        changes.push(ColumnChange::DropIdentity { if_exists: false });
    }
    if data_type != column.data_type {
        let collation = column.collation.clone().filter(|_| data_type.family() == TypeFamily::Text);
        // The planner writes the real cast; this one only says that there will be one.
        let using = (schema.dialect == Dialect::Postgres).then(|| format!("NULL::{data_type}"));
        changes.push(ColumnChange::SetType { data_type, collation, using });
    }
    if let Some(nullable) = set.nullable.filter(|&nullable| nullable != column.nullable) {
        if nullable && table.primary_key().contains(&column.id) {
            return Err(Refusal::new(format!("{} is in the primary key, so it cannot be nullable", column.name)));
        }
        changes.push(ColumnChange::SetNullable(nullable));
    }
    if let Some(default) = &set.default {
        changes.push(ColumnChange::SetDefault(expression(schema, Some(default))?));
    }
    if is_numbered && column.identity.is_none() {
        changes.extend([
            ColumnChange::SetDefault(None),
            ColumnChange::SetNullable(false),
            ColumnChange::AddIdentity(Default::default()),
        ]);
    }
    Ok(changes)
}

pub fn reorder(schema: &mut Schema, target: &Target, name: &str, position: usize) -> Result<String> {
    let table = find_table(schema, target)?;
    let column = find_column(&table, name, schema.dialect)?;
    schema.tables.update(table.id, |table| {
        table.columns.retain(|other| other.id != column.id);
        table.columns.insert(position.min(table.columns.len()), column.clone());
    });
    Ok(format!("Move column {}.{}", schema.short_name(table.id), column.name))
}

pub fn drop(schema: &mut Schema, target: &Target, name: &str, cascade: bool) -> Result<String> {
    let table = find_table(schema, target)?;
    let column = find_column(&table, name, schema.dialect)?;
    constraint::remove_relations(schema, |child, key| {
        (child == table.id && key.columns.contains(&column.id))
            || (key.parent == table.id && key.parent_columns.contains(&column.id))
    });
    if schema.dialect != Dialect::Postgres && !schema.dialect.is_mysql_family() {
        // These engines refuse to drop a column that a key or an index still names.
        schema.tables.update(table.id, |table| {
            table.constraints.retain(|constraint| !constraint.columns().contains(&column.id));
            table.indexes.retain(|index| index.columns().all(|id| id != column.id));
        });
    }
    super::alter(schema, &table, [TableAction::DropColumn { name: column.name.clone(), if_exists: false, cascade }])?;
    Ok(format!("Drop column {}.{}", schema.short_name(table.id), column.name))
}
