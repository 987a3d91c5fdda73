//! Forgives respelling within one table.

use crowfoot_schema::*;
use rustc_hash::FxHashMap;

use super::{keep, keep_options, mysql};
use crate::meaning::Scope;
use crate::text::{around_parentheses, items, mentions, names};

pub fn respell(old: &Table, new: &mut Table, schema: &Schema) {
    let scope = Scope::new(schema, schema.columns_of(new.id));
    if schema.dialect.is_mysql_family() {
        mysql::respell(old, new, schema.dialect);
    }
    let retyped = retyped_columns(&old.columns, &new.columns);
    let is_steady = |text: &str| !retyped.iter().any(|column| mentions(text, &column.name, schema.dialect));
    for_each_pair(&old.columns, &mut new.columns, |old, new| {
        respell_column(old, new, &scope, schema.dialect);
        let stored = Some(&new.data_type);
        if let Some((old, new)) = old.generated.as_ref().zip(new.generated.as_mut()) {
            keep(&old.expression, &mut new.expression, |old, new| {
                is_steady(old) && scope.same_expression(old, new, stored)
            });
        }
    });
    for_each_pair(&old.constraints, &mut new.constraints, |old, new| respell_constraint(old, new, &scope, is_steady));
    respell_indexes(&old.indexes, &mut new.indexes, &scope, is_steady);
    keep_options(&old.options, &mut new.options);
    if let Some((old, new)) = old.partition_by.as_ref().zip(new.partition_by.as_mut()) {
        keep(old, new, |old, new| scope.same_partitioning(old, new));
    }
    if let Some((old, new)) = old.partition_of.as_ref().zip(new.partition_of.as_mut()) {
        let types = || partition_key_types(schema, new.parent).unwrap_or_default();
        keep(&old.bound, &mut new.bound, |old, new| scope.same_lists(old, new, &types()));
    }
}

/// The old columns that get another kind of type. The old spelling of an expression on one of them
/// may hold casts that no longer fit, so it must not be kept.
pub fn retyped_columns<'a>(old: &'a [Column], new: &[Column]) -> Vec<&'a Column> {
    let new: FxHashMap<_, _> = new.iter().map(|column| (column.id, &column.data_type)).collect();
    let is_retyped = |column: &&Column| new.get(&column.id).is_some_and(|new| is_other_kind(&column.data_type, new));
    old.iter().filter(is_retyped).collect()
}

fn is_other_kind(old: &DataType, new: &DataType) -> bool {
    old != new && (old.family() != new.family() || old.family() == TypeFamily::Other)
}

fn for_each_pair<T: Identified + PartialEq>(old: &[T], new: &mut [T], visit: impl Fn(&T, &mut T)) {
    let old: FxHashMap<_, _> = old.iter().map(|part| (part.id(), part)).collect();
    for part in new {
        if let Some(before) = old.get(&part.id()).filter(|before| **before != part) {
            visit(before, part);
        }
    }
}

/// The types of the columns by which a table is partitioned.
fn partition_key_types(schema: &Schema, parent: TableId) -> Option<Vec<DataType>> {
    let parent = schema.tables.get(parent)?;
    let (_, key, _) = around_parentheses(parent.partition_by.as_ref()?, schema.dialect)?;
    let data_type = |item| {
        let column = names(item, schema.dialect).find_map(|name| parent.column_named(&name, schema.dialect))?;
        Some(column.data_type.clone())
    };
    items(key, schema.dialect).into_iter().map(data_type).collect()
}

fn respell_column(old: &Column, new: &mut Column, scope: &Scope<'_>, dialect: Dialect) {
    keep(&old.data_type, &mut new.data_type, |old, new| {
        scope.same_words(old.as_str(), new.as_str()) && dialect != Dialect::Postgres
    });
    let (stored, is_retyped) = (Some(&new.data_type), is_other_kind(&old.data_type, &new.data_type));
    let same = |old: &Option<String>, new: &Option<String>| {
        !is_retyped && scope.same_optional(old.as_deref(), new.as_deref(), stored)
    };
    keep(&old.default, &mut new.default, same);
    keep(&old.on_update, &mut new.on_update, same);

    // The name of an identity's sequence records only what the table was once called.
    if let Some((old, new)) = old.identity.as_ref().zip(new.identity.as_mut()) {
        keep(&old.sequence_name, &mut new.sequence_name, |_, new| new.is_none());
    }
    keep(&old.collation, &mut new.collation, |old, new| match (old, new) {
        (Some(old), Some(new)) => dialect.same_name(old, new),
        (Some(only), None) | (None, Some(only)) => match dialect {
            Dialect::Postgres => only == "default",
            Dialect::Sqlite => only.eq_ignore_ascii_case("binary"),
            _ => false,
        },
        (None, None) => true,
    });
    keep_options(&old.options, &mut new.options);
}

fn respell_constraint(old: &Constraint, new: &mut Constraint, scope: &Scope<'_>, is_steady: impl Fn(&str) -> bool) {
    keep(&old.name, &mut new.name, |_, new| new.is_none());
    keep_options(&old.options, &mut new.options);
    match (&old.kind, &mut new.kind) {
        (ConstraintKind::Check(old), ConstraintKind::Check(new)) => {
            keep(&old.expression, &mut new.expression, |old, new| {
                is_steady(old) && scope.same_expression(old, new, None)
            });
        }
        (ConstraintKind::Exclusion(old), ConstraintKind::Exclusion(new)) => {
            keep(&old.expression, &mut new.expression, |old, new| is_steady(old) && scope.same_lists(old, new, &[]));
        }
        _ => {}
    }
}

pub fn respell_indexes(old: &[Index], new: &mut [Index], scope: &Scope<'_>, is_steady: impl Fn(&str) -> bool) {
    for_each_pair(old, new, |old, new| {
        if !old.expressions().all(&is_steady) {
            return;
        }
        keep(&old.predicate, &mut new.predicate, |old, new| scope.same_optional(old.as_deref(), new.as_deref(), None));
        keep_options(&old.options, &mut new.options);
        let is_btree = new.method.is_none();
        for (old, new) in old.parts.iter().zip(&mut new.parts) {
            keep(&old.target, &mut new.target, |old, new| scope.same_target(old, new));
            keep(&old.operator_class, &mut new.operator_class, |old, new| match (old, new) {
                (Some(old), Some(new)) => scope.same_settings(old, new),
                (Some(only), None) | (None, Some(only)) => is_default_class(only, is_btree),
                (None, None) => true,
            });
        }
    });
}

/// PostgreSQL's catalog does not print a type's default operator class.
fn is_default_class(class: &str, is_btree: bool) -> bool {
    const DEFAULTS: &str = "array bool bpchar date float4 float8 inet int2 int4 int8 interval jsonb numeric range text \
                            time timestamp timestamptz tsvector uuid";
    let stem = class.trim_start_matches("pg_catalog.").strip_suffix("_ops");
    stem.is_some_and(|stem| DEFAULTS.split(' ').any(|known| known == stem) && (is_btree || stem != "inet"))
}
