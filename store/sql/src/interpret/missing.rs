//! The refusal for a name that nothing has, with the nearest name that something does.

use crowfoot_schema::*;
use itertools::Itertools;

use super::Interpreter;
use super::find::relation_names;
use crate::statement::ObjectName;
use crate::{ErrorKind, Refusal};

/// Looking for a near miss walks every name, which a file full of faults must not do for each.
const MOST_NAMES_COMPARED: usize = 1_000;

/// "... does not exist", with the nearest name if one is near.
pub(super) fn missing<'a>(
    kind: ErrorKind,
    what: String,
    name: &str,
    others: impl Iterator<Item = &'a Name>,
) -> Refusal {
    let alike = others.filter(|other| other.len().abs_diff(name.len()) <= 4).take(MOST_NAMES_COMPARED);
    kind.because(format!("{what} does not exist{}", suggestion(name, alike)))
}

fn bare_names<T: Object>(objects: &Objects<T>) -> impl Iterator<Item = &Name> {
    objects.iter().map(|object| &object.name().name)
}

impl Interpreter {
    pub(super) fn no_table(&self, name: &QualifiedName) -> Refusal {
        let what = format!("table {}", self.said(name));
        match self.schema.tables.alike(&name.name).map(|table| &table.name).min() {
            Some(other) => {
                ErrorKind::UndefinedTable.because(format!("{what} does not exist; did you mean {}?", self.said(other)))
            }
            None => {
                let others = bare_names(&self.schema.tables).chain(bare_names(&self.schema.views));
                missing(ErrorKind::UndefinedTable, what, &name.name, others)
            }
        }
    }

    pub(super) fn no_column(&self, table: &Table, name: &str) -> Refusal {
        let what = format!("column \"{name}\" of {}", self.said(&table.name));
        missing(ErrorKind::UndefinedColumn, what, name, table.columns.iter().map(|column| &column.name))
    }

    pub(super) fn no_namespace(&self, name: &str) -> Refusal {
        missing(ErrorKind::UndefinedSchema, format!("schema \"{name}\""), name, bare_names(&self.schema.namespaces))
    }

    pub(super) fn no_object(&self, object: &ObjectName) -> Refusal {
        use ErrorKind::*;
        let Schema { views, sequences, types, functions, triggers, tables, .. } = &self.schema;
        let what = |noun: &str, name| format!("{noun} {}", self.said(name));
        let within = |table, part: &dyn Fn(&Table) -> Option<Refusal>| match self.relation_named(table) {
            Ok(table) => part(&table).unwrap_or_else(|| self.no_table(&table.name)),
            Err(refusal) => refusal,
        };
        match object {
            ObjectName::Namespace(name) => self.no_namespace(name),
            ObjectName::Extension(name) => UndefinedObject.because(format!("extension \"{name}\" does not exist")),
            ObjectName::Table(name) => self.no_table(name),
            ObjectName::View(name) => missing(UndefinedTable, what("view", name), &name.name, bare_names(views)),
            ObjectName::Index { name, .. } => missing(
                UndefinedObject,
                what("index", name),
                &name.name,
                tables.iter().flat_map(|it| relation_names(it)),
            ),
            ObjectName::Sequence(name) => {
                missing(UndefinedTable, what("sequence", name), &name.name, bare_names(sequences))
            }
            ObjectName::Type(name) => missing(UndefinedObject, what("type", name), &name.name, bare_names(types)),
            ObjectName::Function { name, arguments: None } if self.search().overloads(name).len() > 1 => {
                InvalidDefinition.because(format!("{} has overloads; give its argument types", what("function", name)))
            }
            ObjectName::Function { name, arguments } => {
                let types = arguments.iter().flatten().join(", ");
                let what = format!("function {}({types})", name.short(self.dialect()));
                missing(UndefinedFunction, what, &name.name, bare_names(functions))
            }
            ObjectName::Trigger { name, .. } => {
                missing(UndefinedObject, what("trigger", name), &name.name, bare_names(triggers))
            }
            ObjectName::Column { table, name } => within(table, &|table| self.column_of(table, name).err()),
            ObjectName::Constraint { table, name } if table.name.is_empty() => {
                UndefinedObject.because(format!("there is no object \"{name}\""))
            }
            ObjectName::Constraint { table, name } => within(table, &|table| self.constraint_of(table, name).err()),
            ObjectName::Attachment { kind, name, .. } => {
                UndefinedObject.because(format!("{} \"{name}\" does not exist", super::dependents::noun_of(*kind)))
            }
        }
    }
}
