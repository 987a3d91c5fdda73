//! Checks of indexes, and of the keys that stand on one.

use std::borrow::Cow;

use crowfoot_schema::{
    Column, ColumnId, Constraint, ConstraintKind, Dialect, Index, IndexPart, IndexTarget, Table, TypeFamily,
};
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;

use super::tables::most_bytes;
use crate::lint::{Fault, Fix, Lint};

const MOST_INDEXES: usize = 15;

/// A key or an index, seen as the index that it is.
struct Access<'a> {
    index: Cow<'a, Index>,
    key: Option<&'a Constraint>,
}

/// The primary key first, then other keys, then indexes: of two alike, the later is the one to drop.
fn accesses(table: &Table) -> Vec<Access<'_>> {
    let keys =
        table.constraints.iter().sorted_by_key(|constraint| !matches!(constraint.kind, ConstraintKind::PrimaryKey(_)));
    let keys = keys.filter_map(|constraint| {
        let key = constraint.key()?;
        let part = |id: &ColumnId| IndexPart {
            descending: key.descending.contains(id),
            prefix: key.prefixes.iter().find(|(column, _)| column == id).map(|&(_, length)| length),
            ..IndexPart::new(IndexTarget::Column(*id))
        };
        let index = Index::new(
            constraint.name.as_deref().unwrap_or(constraint.kind.noun()),
            key.columns.iter().map(part).collect(),
        );
        let index =
            Index { unique: true, included: key.included.clone(), nulls_not_distinct: key.nulls_not_distinct, ..index };
        Some(Access { index: Cow::Owned(index), key: Some(constraint) })
    });
    let indexes = table.indexes.iter().sorted_by_key(|index| !index.unique);
    keys.chain(indexes.map(|index| Access { index: Cow::Borrowed(index), key: None })).collect()
}

impl Access<'_> {
    fn column_ids(&self) -> Vec<ColumnId> {
        self.index.parts.iter().filter_map(IndexPart::column).collect()
    }

    fn columns<'t>(&self, table: &'t Table) -> impl Iterator<Item = (&'t Column, Option<u32>)> {
        self.index.parts.iter().filter_map(|part| Some((table.column(part.column()?)?, part.prefix)))
    }

    /// Whether it finds all that `other` finds, and no less strictly.
    fn serves_as(&self, other: &Self) -> bool {
        let (own, other) = (&self.index, &other.index);
        own.parts.starts_with(&other.parts)
            && (&own.method, &own.predicate) == (&other.method, &other.predicate)
            && other.included.iter().all(|&id| own.columns().contains(&id))
            && (!other.nulls_not_distinct || own.nulls_not_distinct)
    }

    fn drop(&self, table: &Table) -> Option<Fix> {
        self.key.map_or_else(|| Some(Fix::drop_index(table, &self.index)), |key| Fix::drop_constraint(table, key))
    }
}

pub fn duplicate(lint: &mut Lint, table: &Table) {
    let all = accesses(table);
    for (at, later) in all.iter().enumerate() {
        if let Some(twin) =
            all[..at].iter().find(|earlier| earlier.index.parts == later.index.parts && earlier.serves_as(later))
        {
            let fault = Fault::new(format!("has {}, which repeats {}", later.index.name, twin.index.name));
            lint.report(table, &later.column_ids(), fault.fixed_by(later.drop(table)));
        }
    }
}

pub fn redundant(lint: &mut Lint, table: &Table) {
    let all = accesses(table);
    for short in
        all.iter().filter(|access| !access.index.unique && !access.index.implicit && access.index.method.is_none())
    {
        if let Some(long) =
            all.iter().find(|long| long.index.parts.len() > short.index.parts.len() && long.serves_as(short))
        {
            let fault = Fault::new(format!("has {}, which is the start of {}", short.index.name, long.index.name));
            lint.report(table, &short.column_ids(), fault.fixed_by(short.drop(table)));
        }
    }
}

pub fn too_many(lint: &mut Lint, table: &Table) {
    if table.indexes.len() > MOST_INDEXES {
        lint.report(table, &[], Fault::new(format!("has {} indexes", table.indexes.len())));
    }
}

pub fn nullable_in_unique_key(lint: &mut Lint, table: &Table) {
    for access in accesses(table) {
        let Index { unique, nulls_not_distinct, predicate, name, .. } = &*access.index;
        let is_primary = access.key.is_some_and(|key| key.columns() == table.primary_key());
        // An optional one-to-one relation is spelled this way.
        let is_relation = || table.relations().any(|(_, key)| key.columns == access.column_ids());
        let nullable = access.columns(table).map(|(column, _)| column).find(|column| column.nullable);
        if let Some(column) =
            nullable.filter(|_| *unique && !nulls_not_distinct && predicate.is_none() && !is_primary && !is_relation())
        {
            let fault = Fault::new(format!("takes duplicates in {name} wherever {} is NULL", column.name));
            lint.report(table, &[column.id], fault.fixed_by(Fix::set_nullable(table, column, false)));
        }
    }
}

pub fn on_unbounded_column(lint: &mut Lint, table: &Table) {
    for access in accesses(table).iter().filter(|access| access.index.method.is_none()) {
        let is_unbounded = |column: &Column| {
            matches!(column.data_type.family(), TypeFamily::Text | TypeFamily::Binary)
                && column.data_type.sizes().is_empty()
        };
        if let Some((column, _)) =
            access.columns(table).find(|(column, prefix)| prefix.is_none() && is_unbounded(column))
        {
            let fault =
                Fault::new(format!("has {} on {}, which is {}", access.index.name, column.name, column.data_type));
            lint.report(table, &[column.id], fault);
        }
    }
}

pub fn key_too_long(lint: &mut Lint, table: &Table) {
    let (dialect, limit) = (lint.dialect(), if lint.dialect() == Dialect::SqlServer { 1700 } else { 3072 });
    for access in accesses(table).iter().filter(|access| access.index.method.is_none()) {
        let bytes = access
            .columns(table)
            .map(|(column, prefix)| most_bytes(dialect, table, column, prefix))
            .fold(0, i64::saturating_add);
        if bytes > limit {
            let fault =
                Fault::new(format!("has {}, whose key may take {bytes} bytes, of {limit} allowed", access.index.name));
            lint.report(table, &access.column_ids(), fault);
        }
    }
}

pub fn unique_without_partition_key(lint: &mut Lint, table: &Table) {
    let (Some(partitioning), dialect) = (&table.partition_by, lint.dialect()) else { return };
    let in_parentheses =
        tokens(partitioning, dialect).skip_while(|token| !token.is("(")).take_while(|token| !token.is(")"));
    let needed: Vec<_> = in_parentheses.filter_map(|token| table.column_named(&token.name()?, dialect)).collect();
    for access in accesses(table).iter().filter(|access| access.index.unique) {
        if let Some(column) = needed.iter().find(|column| !access.column_ids().contains(&column.id)) {
            let fault =
                Fault::new(format!("is partitioned by {}, which {} leaves out", column.name, access.index.name));
            lint.report(table, &access.column_ids(), fault);
        }
    }
}
