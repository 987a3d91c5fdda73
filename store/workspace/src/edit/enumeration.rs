//! Enums, and the renaming and dropping of any user type.

use crowfoot_schema::{Dialect, Label, Name, Schema, TypeKind};
use crowfoot_sql::statement::*;

use super::lookup::{find_type, new_qualified_name};
use super::table::with_namespace;
use super::{Result, Target, run};
use crate::Refusal;

pub fn set(schema: &mut Schema, target: &Target, values: &[String]) -> Result<String> {
    if schema.dialect != Dialect::Postgres {
        let instead = if schema.dialect.is_mysql_family() {
            "give the column a type such as enum('a','b')"
        } else {
            "use a check"
        };
        return Err(Refusal::new(format!("{} has no named enums; {instead}", schema.dialect)));
    }
    let mut seen = rustc_hash::FxHashSet::default();
    if let Some(twice) = values.iter().find(|value| !seen.insert(*value)) {
        return Err(Refusal::new(format!("the value {twice} is listed twice")));
    }
    let Ok(existing) = find_type(schema, target) else {
        let name = new_qualified_name(schema.dialect, &target.0, schema.dialect.default_schema())?;
        let definition = TypeDefinition::Enum(values.iter().map(Name::from).collect());
        run(schema, with_namespace(schema, &name, Statement::CreateType { name: name.clone(), definition }))?;
        return Ok(format!("Create enum {}", name.short(schema.dialect)));
    };
    let name = existing.name.short(schema.dialect);
    let TypeKind::Enum(old) = &existing.kind else { return Err(Refusal::new(format!("{name} is not an enum"))) };
    for gone in old.iter().filter(|label| !values.iter().any(|value| *value == label.name)) {
        refuse_if_a_default(schema, &existing, gone)?;
    }
    let label =
        |value: &String| old.iter().find(|label| label.name == value).cloned().unwrap_or_else(|| Label::new(value));
    schema.types.update(existing.id, |user_type| user_type.kind = TypeKind::Enum(values.iter().map(label).collect()));
    Ok(format!("Change the values of enum {name}"))
}

fn refuse_if_a_default(schema: &Schema, user_type: &crowfoot_schema::UserType, label: &Label) -> Result<()> {
    let literal = crowfoot_sql::quote::literal(&label.name, schema.dialect);
    let columns = schema.tables.iter().flat_map(|table| table.columns.iter().map(move |column| (table, column)));
    let mut defaulting =
        columns.filter(|(_, column)| column.default.as_ref().is_some_and(|default| default.contains(&literal)));
    match defaulting.find(|(_, column)| schema.user_type(&column.data_type).is_some_and(|used| used.id == user_type.id))
    {
        Some((table, column)) => Err(Refusal::new(format!(
            "{literal} is the default of {}.{}; change that first",
            table.name.name, column.name
        ))),
        None => Ok(()),
    }
}

pub fn rename_value(schema: &mut Schema, target: &Target, from: &str, to: &str) -> Result<String> {
    let name = find_type(schema, target)?.name.clone();
    let summary = format!("Rename value {from} of {} to {to}", name.short(schema.dialect));
    run(schema, [Statement::AlterType { name, action: TypeAction::RenameLabel { from: from.into(), to: to.into() } }])?;
    Ok(summary)
}

pub fn rename(schema: &mut Schema, target: &Target, to: &str) -> Result<String> {
    let from = find_type(schema, target)?.name.clone();
    let to = new_qualified_name(schema.dialect, to, from.schema.as_deref())?;
    let summary = format!("Rename type {} to {}", from.short(schema.dialect), to.short(schema.dialect));
    run(
        schema,
        with_namespace(
            schema,
            &to,
            Statement::Rename { object: ObjectName::Type(from), to: to.clone(), if_exists: false },
        ),
    )?;
    Ok(summary)
}

pub fn drop(schema: &mut Schema, target: &Target) -> Result<String> {
    let name = find_type(schema, target)?.name.clone();
    let summary = format!("Drop type {}", name.short(schema.dialect));
    run(schema, [Statement::drop(ObjectName::Type(name), false)])?;
    Ok(summary)
}
