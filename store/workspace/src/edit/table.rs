//! Creating, renaming, describing and dropping tables.

use crowfoot_analysis::convention::Convention;
use crowfoot_schema::{QualifiedName, Schema, TableId};
use crowfoot_sql::statement::*;

use super::lookup::{find_card, find_column, find_table, new_qualified_name};
use super::{NewColumn, Result, Target, column, constraint, run};

pub fn create(
    schema: &mut Schema,
    name: &str,
    columns: &[NewColumn],
    primary_key: Option<Vec<String>>,
    comment: Option<String>,
) -> Result<String> {
    let dialect = schema.dialect;
    let name = new_qualified_name(dialect, name, dialect.default_schema())?;
    let mut columns = columns.iter().map(|new| column::definition(schema, new)).collect::<Result<Vec<_>>>()?;
    let primary_key = primary_key.unwrap_or_else(|| {
        let usual = Convention::of(schema).key_column(&name.name);
        let given = columns
            .iter()
            .map(|given| &given.column.name)
            .find(|given| **given == usual.name || given.eq_ignore_ascii_case("id"));
        let key = given.unwrap_or(&usual.name).to_string();
        if given.is_none() {
            columns.insert(0, usual.into());
        }
        vec![key]
    });
    let key = (!primary_key.is_empty())
        .then(|| ConstraintDefinition::new(None, Rule::PrimaryKey(KeyDefinition::new(primary_key))));
    let elements = columns.into_iter().map(TableElement::Column).chain(key.map(TableElement::Constraint)).collect();
    let table = CreateTable { name: name.clone(), elements, comment, ..CreateTable::default() };
    run(schema, with_namespace(schema, &name, Statement::CreateTable(Box::new(table))))?;
    Ok(format!("Create table {}", name.short(dialect)))
}

/// Naming a schema is enough to create it.
pub fn with_namespace(schema: &Schema, name: &QualifiedName, statement: Statement) -> Vec<Statement> {
    let namespace = name.schema.clone().filter(|own| Some(own.as_str()) != schema.dialect.default_schema());
    namespace
        .map(|name| Statement::CreateNamespace { name, if_not_exists: true })
        .into_iter()
        .chain([statement])
        .collect()
}

fn object(schema: &Schema, id: TableId) -> (ObjectName, QualifiedName, &'static str) {
    let name = schema.name_of(id).cloned().unwrap_or_default();
    if schema.views.contains(id) {
        (ObjectName::View(name.clone()), name, "view")
    } else {
        (ObjectName::Table(name.clone()), name, "table")
    }
}

pub fn rename(schema: &mut Schema, target: &Target, to: &str) -> Result<String> {
    let (object, from, noun) = object(schema, find_card(schema, target)?);
    let to = new_qualified_name(schema.dialect, to, from.schema.as_deref())?;
    if to != from {
        run(schema, with_namespace(schema, &to, Statement::Rename { object, to: to.clone(), if_exists: false }))?;
    }
    Ok(format!("Rename {noun} {} to {}", from.short(schema.dialect), to.short(schema.dialect)))
}

pub fn drop(schema: &mut Schema, target: &Target, cascade: bool) -> Result<String> {
    let id = find_card(schema, target)?;
    let (object, name, noun) = object(schema, id);
    constraint::remove_relations(schema, |child, key| key.parent == id && child != id);
    run(schema, [Statement::drop(object, cascade)])?;
    Ok(format!("Drop {noun} {}", name.short(schema.dialect)))
}

pub fn describe(schema: &mut Schema, target: &Target, column: Option<&str>, text: &str) -> Result<String> {
    let (id, text) = (find_card(schema, target)?, Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
    let name = schema.short_name(id);
    let Some(column) = column else {
        schema.tables.update(id, |table| table.comment.clone_from(&text));
        schema.views.update(id, |view| view.comment = text);
        return Ok(format!("Describe {name}"));
    };
    let table = find_table(schema, target)?;
    let column = find_column(&table, column, schema.dialect)?;
    schema.tables.update(id, |table| table.column_mut(column.id).map(|column| column.comment = text));
    Ok(format!("Describe {name}.{}", column.name))
}
