//! Compares two schemas that were read apart, forgiving what an engine merely respells.

mod mysql;
mod table;

use std::sync::Arc;

use crowfoot_schema::*;
use itertools::Itertools;

use crate::convert::convert;
use crate::meaning::{Scope, same_query};
use crate::text::mentions;

/// Gives `new` the ids of `old`, and the spelling of `old` wherever the two mean the same, so that
/// [`diff`] finds the real changes and no others. `new` is first converted to the dialect of `old`.
pub fn compare(old: &Schema, new: &Schema, renames: &[Rename]) -> Result<Aligned, UnknownRename> {
    let mut aligned = align(old, &convert(new, old.dialect).schema, renames)?;
    let new = aligned.schema.clone();
    let (changes, respelled) = (diff(old, &new), &mut aligned.schema);
    let scope = Scope::new(&new, &[]);

    for (before, after) in changes.tables.iter().filter_map(|table| table.table.both()) {
        respelled.tables.update(after.id, |table| table::respell(before, table, &new));
    }
    respell(&changes.types, &mut respelled.types, |old, new| respell_type(old, new, &scope));
    respell(&changes.views, &mut respelled.views, |before, after| {
        if before.query != after.query && reads_same_types(before, old, &new) && same_query([old, &new], before, after)
        {
            after.query.clone_from(&before.query);
            after.lists_columns = before.lists_columns;
        }
        keep_options(&before.options, &mut after.options);
        table::respell_indexes(&before.indexes, &mut after.indexes, &Scope::new(&new, &after.columns), |_| true);
    });
    respell(&changes.functions, &mut respelled.functions, |old, new| {
        keep(&old.definition, &mut new.definition, |old, new| scope.same_function(old, new));
    });
    respell(&changes.triggers, &mut respelled.triggers, |before, after| {
        let scope = Scope::new(&new, new.columns_of(after.table));
        keep(&before.definition, &mut after.definition, |old, new| scope.same_trigger(old, new));
    });
    // An extension that names no schema goes where its control file says, which only the engine knows.
    respell(&changes.extensions, &mut respelled.extensions, |old, new| {
        keep(&old.name.schema, &mut new.name.schema, |old, new| {
            [old, new].iter().any(|schema| schema.as_deref().is_none_or(|schema| schema == "pg_catalog"))
        });
    });
    Ok(aligned)
}

/// The schema without what no database of its dialect can hold: virtual relations, and on SQLite
/// descriptions. Against a database, or the SQL that makes one, those are no difference.
pub fn storable(schema: &Schema) -> Schema {
    let (mut stored, keeps_descriptions) = (schema.clone(), schema.dialect != Dialect::Sqlite);
    let is_affected = |table: &&Arc<Table>| !keeps_descriptions || table.constraints.iter().any(Constraint::is_virtual);
    for table in schema.tables.iter().filter(is_affected) {
        stored.tables.update(table.id, |table| {
            table.constraints.retain(|constraint| !constraint.is_virtual());
            let descriptions = table.columns.iter_mut().map(|column| &mut column.comment).chain([&mut table.comment]);
            descriptions.filter(|_| !keeps_descriptions).for_each(|description| *description = None);
        });
    }
    stored
}

fn reads_same_types(view: &View, old: &Schema, new: &Schema) -> bool {
    let read = view.depends_on.iter().filter_map(|needed| needed.table()).unique();
    let tables = read.filter_map(|table| old.tables.get(table).zip(new.tables.get(table)));
    let mut retyped = tables.flat_map(|(old, new)| table::retyped_columns(&old.columns, &new.columns));
    !retyped.any(|column| mentions(&view.query, &column.name, old.dialect))
}

fn respell<T: Object>(changes: &[Change<Arc<T>>], objects: &mut Objects<T>, respell: impl Fn(&T, &mut T)) {
    for (before, after) in changes.iter().filter_map(Change::both) {
        objects.update(after.id(), |after| respell(before, after));
    }
}

/// Takes the old spelling if the two differ and yet are the `same`.
fn keep<T: Clone + PartialEq>(old: &T, new: &mut T, same: impl FnOnce(&T, &T) -> bool) {
    if old != new && same(old, new) {
        new.clone_from(old);
    }
}

/// A setting's case and quotes mean nothing, and each truth value has several names.
fn keep_options(old: &Options, new: &mut Options) {
    let meaning = |value: &String| match value.trim_matches('\'').to_lowercase().as_str() {
        "" | "on" | "yes" => "true".to_owned(),
        "off" | "no" => "false".to_owned(),
        other => other.replace(' ', ""),
    };
    for (name, value) in new {
        if let Some(before) = old.get(name) {
            keep(before, value, |old, new| meaning(old) == meaning(new));
        }
    }
}

fn respell_type(old: &UserType, new: &mut UserType, scope: &Scope<'_>) {
    match (&old.kind, &mut new.kind) {
        (TypeKind::Domain(old), TypeKind::Domain(new)) => {
            let base = Some(&new.base);
            keep(&old.default, &mut new.default, |old, new| scope.same_optional(old.as_deref(), new.as_deref(), base));
            let value = [Column::new("value", new.base.clone())];
            let scope = scope.with_columns(&value);
            for check in &mut new.checks {
                if let Some(before) = old.checks.iter().find(|before| before.name == check.name) {
                    keep(&before.expression, &mut check.expression, |old, new| scope.same_expression(old, new, None));
                }
            }
        }
        (TypeKind::Other(old), TypeKind::Other(new)) => keep(old, new, |old, new| scope.same_settings(old, new)),
        _ => {}
    }
}
