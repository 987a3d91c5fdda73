//! Finds what a command names, or suggests what it may have meant.

use std::sync::Arc;

use crowfoot_schema::{
    Column, ContextId, Diagram, Dialect, Name, QualifiedName, Schema, Table, TableId, UserType, suggestion,
};

use super::{Result, Target};
use crate::Refusal;

pub(super) fn missing<T: AsRef<str>>(subject: &str, wanted: &str, known: impl IntoIterator<Item = T>) -> Refusal {
    Refusal::new(format!("{subject} {wanted}{}", suggestion(wanted, known)))
}

/// A table or a view.
pub fn find_card(schema: &Schema, target: &Target) -> Result<TableId> {
    let by_id = target.0.parse().ok().filter(|&id| schema.name_of(id).is_some());
    let table = || schema.find_table(&target.0).map(|table| table.id);
    let view = || schema.find(&schema.views, &target.0).map(|view| view.id);
    by_id.or_else(table).or_else(view).ok_or_else(|| {
        let mut namesakes: Vec<_> = schema.tables.alike(&target.0).map(|table| table.name.to_string()).collect();
        namesakes.sort();
        if namesakes.is_empty() {
            missing("there is no table", &target.0, schema.tables.iter().map(|table| table.name.short(schema.dialect)))
        } else {
            Refusal::new(format!("{target} could be {}", namesakes.join(" or ")))
        }
    })
}

pub fn find_table(schema: &Schema, target: &Target) -> Result<Arc<Table>> {
    let id = find_card(schema, target)?;
    schema
        .tables
        .get(id)
        .cloned()
        .ok_or_else(|| Refusal::new(format!("{} is a view, not a table", schema.short_name(id))))
}

pub fn find_column<'a>(table: &'a Table, name: &str, dialect: Dialect) -> Result<&'a Column> {
    table.column_named(name, dialect).ok_or_else(|| {
        missing(
            &format!("{} has no column", table.name.short(dialect)),
            name,
            table.columns.iter().map(|column| &column.name),
        )
    })
}

pub(super) fn find_type(schema: &Schema, target: &Target) -> Result<Arc<UserType>> {
    let by_id = target.0.parse().ok().and_then(|id| schema.types.get(id));
    let known = schema.types.iter().map(|user_type| user_type.name.short(schema.dialect));
    by_id
        .or_else(|| schema.find(&schema.types, &target.0))
        .cloned()
        .ok_or_else(|| missing("there is no type", &target.0, known))
}

pub fn find_context(diagram: &Diagram, name: &str) -> Result<ContextId> {
    let found = diagram.contexts.iter().find(|(_, view)| same_label(&view.name, name)).map(|(&id, _)| id);
    found.ok_or_else(|| missing("there is no context view", name, diagram.contexts.values().map(|view| &view.name)))
}

pub(super) fn same_label(left: &str, right: &str) -> bool {
    left.trim().to_lowercase() == right.trim().to_lowercase()
}

/// A name that the engine would keep as it is typed.
pub fn new_name(dialect: Dialect, text: &str) -> Result<Name> {
    let name = text.trim();
    let (length, limit) = (dialect.name_length(name), dialect.longest_name());
    match name {
        "" => Err(Refusal::new("a name cannot be empty")),
        _ if name.contains(char::is_control) => {
            Err(Refusal::new("a name cannot hold a line break or a control character"))
        }
        _ if length > limit => Err(Refusal::new(format!("this name is {length} long, and {dialect} allows {limit}"))),
        _ => Ok(name.into()),
    }
}

/// `sales.orders` names a schema, where the engine has them; a bare name is in `home`.
pub(super) fn new_qualified_name(dialect: Dialect, text: &str, home: Option<&str>) -> Result<QualifiedName> {
    match text.split_once('.').filter(|_| dialect.default_schema().is_some()) {
        Some((schema, name)) => {
            Ok(QualifiedName { schema: Some(new_name(dialect, schema)?), name: new_name(dialect, name)? })
        }
        None => Ok(QualifiedName::new(home, &new_name(dialect, text)?)),
    }
}

/// `wanted`, or else `wanted_2`, `wanted_3` and so on.
pub fn unused_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
