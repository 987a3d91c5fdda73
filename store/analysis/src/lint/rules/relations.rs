//! Checks of one foreign key at a time.

use crowfoot_schema::{Action, Column, Constraint, DataType, Dialect, ForeignKey, Schema, Table, TypeFamily, TypeKind};
use crowfoot_sql::statement::{Reference, Rule};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::columns::largest_integer;
use crate::implied::implied_relations;
use crate::lint::{Fault, Fix, Lint};

pub struct Relation<'a> {
    pub child: &'a Table,
    pub parent: &'a Table,
    pub constraint: &'a Constraint,
    pub key: &'a ForeignKey,
}

impl<'a> Relation<'a> {
    pub fn all(schema: &'a Schema, child: &'a Table) -> impl Iterator<Item = Self> {
        child.foreign_keys().filter_map(move |(constraint, key)| {
            Some(Self { child, parent: schema.tables.get(key.parent)?, constraint, key })
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = &'a Column> {
        self.key.columns.iter().filter_map(|&id| self.child.column(id))
    }

    fn pairs(&self) -> impl Iterator<Item = (&'a Column, &'a Column)> {
        self.columns().zip(self.key.parent_columns.iter().filter_map(|&id| self.parent.column(id)))
    }

    /// The columns that this action writes to, on a delete or on an update.
    fn set_by(&self, action: Action) -> impl Iterator<Item = &'a Column> {
        let ForeignKey { on_delete, on_update, on_delete_columns: listed, .. } = self.key;
        self.columns().filter(move |column| {
            *on_update == action || (*on_delete == action && (listed.is_empty() || listed.contains(&column.id)))
        })
    }
}

pub fn set_null_on_not_null(_: &Lint, relation: &Relation) -> Option<Fault> {
    let column = relation.set_by(Action::SetNull).find(|column| !column.nullable)?;
    let fix =
        (!relation.child.primary_key().contains(&column.id)).then(|| Fix::set_nullable(relation.child, column, true));
    Some(Fault::new(format!("sets {} to NULL, which is NOT NULL", column.name)).fixed_by(fix))
}

pub fn set_default_without_default(_: &Lint, relation: &Relation) -> Option<Fault> {
    let column = relation.set_by(Action::SetDefault).find(|column| !column.nullable && column.default.is_none())?;
    Some(Fault::new(format!("sets {} to its default, and it has none", column.name)))
}

pub fn set_default_unsupported(_: &Lint, relation: &Relation) -> Option<Fault> {
    relation.set_by(Action::SetDefault).next().map(|_| Fault::new("uses SET DEFAULT"))
}

pub fn type_mismatch(lint: &Lint, relation: &Relation) -> Option<Fault> {
    let (own, other) =
        relation.pairs().find(|(own, other)| !can_refer(lint.schema, &own.data_type, &other.data_type))?;
    let fault = Fault::new(format!("has {} as {}, but {} is {}", own.name, own.data_type, other.name, other.data_type));
    Some(fault.fixed_by(Fix::set_type(relation.child, own, other.data_type.as_str())))
}

fn can_refer<'a>(schema: &'a Schema, own: &'a DataType, other: &'a DataType) -> bool {
    if own == other {
        return true;
    }
    let underlying = |data_type: &'a DataType| match schema.user_type(data_type).map(|named| &named.kind) {
        Some(TypeKind::Domain(domain)) => &domain.base,
        _ => data_type,
    };
    let (own, other) = (underlying(own), underlying(other));
    let holds_as_much = || own.sizes().first().unwrap_or(&i64::MAX) >= other.sizes().first().unwrap_or(&0);
    match (schema.dialect, own.family()) {
        (Dialect::Sqlite, _) => super::columns::affinity(own) == super::columns::affinity(other),
        (Dialect::SqlServer, _) => own == other,
        (_, family) if family != other.family() => false,
        (Dialect::Postgres, TypeFamily::Integer) => {
            largest_integer(own, schema.dialect) >= largest_integer(other, schema.dialect)
        }
        (_, TypeFamily::Text | TypeFamily::Binary) => holds_as_much(),
        (_, TypeFamily::Decimal) => own.sizes().is_empty() || own == other,
        _ => own.base() == other.base(),
    }
}

pub fn collation_mismatch(_: &Lint, relation: &Relation) -> Option<Fault> {
    // What is not stated comes from the database, which a file does not tell, so only the stated is compared.
    let charset =
        |table: &Table, column: &Column| column.options.get("charset").or(table.options.get("charset")).cloned();
    let collation = |table: &Table, column: &Column| {
        let inherited = table.options.get("collate").filter(|_| !column.options.contains_key("charset"));
        column.collation.as_deref().map(str::to_owned).or(inherited.cloned())
    };
    relation.pairs().filter(|(own, _)| own.data_type.family() == TypeFamily::Text).find_map(|(own, other)| {
        let stated = [charset, collation].map(|of| of(relation.child, own).zip(of(relation.parent, other)));
        let (ours, theirs) = stated.into_iter().flatten().find(|(ours, theirs)| !ours.eq_ignore_ascii_case(theirs))?;
        Some(Fault::new(format!("has {} in {ours}, but {} is in {theirs}", own.name, other.name)))
    })
}

pub fn target_not_unique(lint: &Lint, Relation { parent, key, .. }: &Relation) -> Option<Fault> {
    let is_exact =
        |set: Vec<_>| set.len() == key.parent_columns.len() && set.iter().all(|id| key.parent_columns.contains(id));
    (parent.primary_key() != key.parent_columns && !parent.unique_column_sets().any(is_exact)).then(|| {
        Fault::new(format!("refers to {}, which is not a unique key", lint.list(parent, &key.parent_columns)))
            .fixed_by(Fix::add_key(parent, &key.parent_columns, false))
    })
}

pub fn to_unlogged(_: &Lint, Relation { child, parent, .. }: &Relation) -> Option<Fault> {
    let is_unlogged = |table: &Table| table.options.contains_key("unlogged");
    (is_unlogged(parent) && !is_unlogged(child)).then(|| Fault::new("leads from a logged table to an unlogged one"))
}

pub fn required_self_reference(_: &Lint, relation: &Relation) -> Option<Fault> {
    if relation.child.id != relation.parent.id || relation.columns().any(|column| column.nullable) {
        return None;
    }
    let column = relation.columns().find(|column| !relation.child.primary_key().contains(&column.id));
    Some(
        Fault::new("is required, so no row can be a root")
            .fixed_by(column.map(|column| Fix::set_nullable(relation.child, column, true))),
    )
}

pub fn partly_nullable(_: &Lint, relation: &Relation) -> Option<Fault> {
    // One nullable column beside a tenant's or a partition's required one is an ordinary optional reference.
    let nullable = relation.columns().filter(|column| column.nullable).count();
    (nullable > 1 && !relation.key.match_full)
        .then(|| Fault::new("is not checked when only some of its columns are NULL"))
}

pub fn without_index(_: &Lint, Relation { child, key, .. }: &Relation) -> Option<Fault> {
    // After a tenant or a partition, the last column of a composite key all but finds the rows alone.
    let last = &key.columns[key.columns.len().saturating_sub(1)..];
    (!child.is_indexed(&key.columns) && !child.is_indexed(last))
        .then(|| Fault::new("has no index").fixed_by(Fix::add_index(child, &key.columns)))
}

pub fn duplicate(lint: &mut Lint, table: &Table) {
    for (constraint, key) in
        table.foreign_keys().duplicates_by(|(_, key)| (&key.columns, key.parent, &key.parent_columns))
    {
        let columns = table.column_names(&key.columns).join(", ");
        let fault =
            Fault::new(format!("has two foreign keys from ({columns}) to {}", lint.schema.short_name(key.parent)));
        lint.report(table, &key.columns, fault.fixed_by(Fix::drop_constraint(table, constraint)));
    }
}

pub fn to_inheritance_parent(lint: &mut Lint) {
    let parents: FxHashSet<_> = lint.tables.iter().flat_map(|table| &table.inherits).collect();
    for table in lint.tables {
        for (_, key) in table.foreign_keys().filter(|(_, key)| parents.contains(&key.parent)) {
            let fault = Fault::new(format!(
                "refers to {}, but cannot refer to the rows of its heirs",
                lint.schema.short_name(key.parent)
            ));
            lint.report(table, &key.columns, fault);
        }
    }
}

pub fn missing(lint: &mut Lint) {
    let schema = lint.schema;
    for (child, key) in implied_relations(schema) {
        let Some(parent) = schema.tables.get(key.parent) else { continue };
        let (subject, target) = (lint.list(child, &key.columns), lint.name(parent));
        let fix = Fix::add_constraint(
            format!("Relate {subject} to {target}"),
            child,
            Rule::ForeignKey(Reference::of(child, parent, &key)),
        );
        lint.report_on(
            subject,
            child,
            &key.columns,
            Fault::new(format!("seems to refer to {target}, with no foreign key")).fixed_by(fix),
        );
    }
}
