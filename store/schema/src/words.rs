//! A difference in words.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::*;

/// One change, as a person or a script reads it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DiffEntry {
    pub change: Fate,
    /// `table`, `column`, `foreign key`, `view` and so on.
    pub kind: &'static str,
    /// The table of a column, a constraint or an index.
    pub table: Option<String>,
    pub name: Option<String>,
    /// Such as `was title` or `now NOT NULL`.
    pub details: Vec<String>,
    /// What follows the kind in its line.
    #[serde(skip)]
    subject: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Added,
    Dropped,
    Changed,
}

impl fmt::Display for DiffEntry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match self.change {
            Fate::Added => '+',
            Fate::Dropped => '-',
            Fate::Changed => '~',
        };
        write!(formatter, "{mark} {} {}", self.kind, self.subject)?;
        if self.details.is_empty() { Ok(()) } else { write!(formatter, " ({})", self.details.join(", ")) }
    }
}

impl Diff {
    /// One line for each change, marked `+`, `-` or `~`.
    pub fn lines(&self, dialect: Dialect) -> Vec<String> {
        self.entries(dialect).iter().map(DiffEntry::to_string).collect()
    }

    pub fn entries(&self, dialect: Dialect) -> Vec<DiffEntry> {
        (objects("schema", &self.namespaces, dialect, |old, new| {
            changed([(old.comment != new.comment, "description")])
        }))
        .chain(objects("extension", &self.extensions, dialect, |_, _| Vec::new()))
        .chain(objects("type", &self.types, dialect, type_details))
        .chain(objects("sequence", &self.sequences, dialect, sequence_details))
        .chain(self.tables.iter().flat_map(|table| table_entries(table, dialect)))
        .chain(objects("view", &self.views, dialect, view_details))
        .chain(objects("function", &self.functions, dialect, |old, new| {
            changed([(old.definition != new.definition, "definition"), (old.comment != new.comment, "description")])
        }))
        .chain(objects("trigger", &self.triggers, dialect, |old, new| {
            changed([(old.definition != new.definition, "definition"), (old.options != new.options, "state")])
        }))
        .collect()
    }
}

fn entry<T>(
    change: &Change<T>,
    kind: &'static str,
    name: &str,
    details: impl FnOnce(&T, &T) -> Vec<String>,
) -> DiffEntry {
    let (change, details) = match (&change.before, &change.after) {
        (Some(before), Some(after)) => (Fate::Changed, details(before, after)),
        (None, _) => (Fate::Added, Vec::new()),
        (_, None) => (Fate::Dropped, Vec::new()),
    };
    let name = name.to_owned();
    DiffEntry { change, kind, table: None, subject: name.clone(), name: (!name.is_empty()).then_some(name), details }
}

fn renamed(before: &str, after: &str) -> Vec<String> {
    (before != after).then(|| format!("was {before}")).into_iter().collect()
}

fn changed<const N: usize>(aspects: [(bool, &str); N]) -> Vec<String> {
    aspects.into_iter().filter(|(differs, _)| *differs).map(|(_, aspect)| format!("{aspect} changed")).collect()
}

fn objects<T: Object>(
    kind: &'static str,
    changes: &[Change<Arc<T>>],
    dialect: Dialect,
    details: fn(&T, &T) -> Vec<String>,
) -> impl Iterator<Item = DiffEntry> {
    let name = move |object: &T| object.name().short(dialect);
    changes.iter().filter_map(move |change| {
        Some(entry(change, kind, &name(change.latest()?), |old, new| {
            [renamed(&name(old), &name(new)), details(old, new)].concat()
        }))
    })
}

fn table_entries(diff: &TableDiff, dialect: Dialect) -> Vec<DiffEntry> {
    let Some(table) = diff.table.latest() else { return Vec::new() };
    let name = table.name.short(dialect);
    let part =
        |subject: String, entry| DiffEntry { subject: subject.trim().to_owned(), table: Some(name.clone()), ..entry };
    let head = objects("table", std::slice::from_ref(&diff.table), dialect, table_details);
    let columns = diff.columns.iter().filter_map(|change| {
        let column = change.latest()?;
        let data_type = if change.before.is_none() { column.data_type.as_str() } else { "" };
        Some(part(format!("{name}.{} {data_type}", column.name), entry(change, "column", &column.name, column_details)))
    });
    let constraints = diff.constraints.iter().filter_map(|change| {
        let constraint = change.latest()?;
        let owner = if change.after.is_some() { table } else { diff.table.before.as_ref()? };
        let (label, columns) =
            (constraint.name.as_deref().unwrap_or_default(), owner.column_names(constraint.columns()));
        let subject = format!("{label} on {name}({})", columns.join(", "));
        Some(part(subject, entry(change, constraint.kind.noun(), label, constraint_details)))
    });
    let indexes = diff.indexes.iter().filter_map(|change| {
        let index = change.latest()?;
        Some(part(format!("{} on {name}", index.name), entry(change, "index", &index.name, index_details)))
    });
    let head = head.filter(|head| head.change != Fate::Changed || !head.details.is_empty());
    head.chain(columns).chain(constraints).chain(indexes).collect()
}

fn table_details(before: &Table, after: &Table) -> Vec<String> {
    changed([
        (before.partition_by != after.partition_by || before.partition_of != after.partition_of, "partitioning"),
        (before.inherits != after.inherits, "inheritance"),
        (before.options != after.options, "options"),
        (before.comment != after.comment, "description"),
    ])
}

fn column_details(before: &Column, after: &Column) -> Vec<String> {
    let mut details = renamed(&before.name, &after.name);
    if before.data_type != after.data_type {
        details.push(format!("{} to {}", before.data_type, after.data_type));
    }
    if before.nullable != after.nullable {
        details.push(if after.nullable { "now nullable" } else { "now NOT NULL" }.to_owned());
    }
    if before.default != after.default {
        details.push(after.default.as_ref().map_or("no default".to_owned(), |value| format!("default {value}")));
    }
    details.extend(changed([
        (before.identity != after.identity, "identity"),
        (before.generated != after.generated, "generation"),
        (before.collation != after.collation, "collation"),
        (before.on_update != after.on_update, "ON UPDATE"),
        (before.options != after.options, "options"),
        (before.comment != after.comment, "description"),
    ]));
    details
}

fn constraint_details(before: &Constraint, after: &Constraint) -> Vec<String> {
    let mut details = renamed(before.name.as_deref().unwrap_or("unnamed"), after.name.as_deref().unwrap_or("unnamed"));
    match (&before.kind, &after.kind) {
        (ConstraintKind::Check(old), ConstraintKind::Check(new))
        | (ConstraintKind::Exclusion(old), ConstraintKind::Exclusion(new)) => {
            details.extend((old.expression != new.expression).then(|| format!("now {}", new.expression)));
        }
        _ => details.extend(changed([(before.key() != after.key(), "columns")])),
    }
    if let Some((old, new)) = before.relation().zip(after.relation()) {
        let target = |key: &ForeignKey| (key.parent, key.parent_columns.clone());
        details.extend(changed([(old.columns != new.columns, "columns"), (target(old) != target(new), "target")]));
        details.extend((old.on_delete != new.on_delete).then(|| format!("on delete {}", new.on_delete.words())));
        details.extend((old.on_update != new.on_update).then(|| format!("on update {}", new.on_update.words())));
    }
    if before.not_valid != after.not_valid {
        details.push(if after.not_valid { "not validated" } else { "now validated" }.to_owned());
    }
    details.extend(changed([
        (before.deferral != after.deferral, "deferral"),
        (before.options != after.options, "options"),
        (before.comment != after.comment, "description"),
    ]));
    details
}

fn index_details(before: &Index, after: &Index) -> Vec<String> {
    let aspects = changed([
        ((&before.parts, &before.included) != (&after.parts, &after.included), "columns"),
        ((before.unique, before.nulls_not_distinct) != (after.unique, after.nulls_not_distinct), "uniqueness"),
        (before.method != after.method, "method"),
        (before.predicate != after.predicate, "predicate"),
        (before.attached_to != after.attached_to, "parent"),
        (before.options != after.options, "options"),
        (before.comment != after.comment, "description"),
    ]);
    [renamed(&before.name, &after.name), aspects].concat()
}

fn type_details(before: &UserType, after: &UserType) -> Vec<String> {
    let definition = match (&before.kind, &after.kind) {
        (TypeKind::Enum(old), TypeKind::Enum(new)) => label_details(old, new),
        (old, new) => changed([(old != new, "definition")]),
    };
    [definition, changed([(before.comment != after.comment, "description")])].concat()
}

fn label_details(old: &[Label], new: &[Label]) -> Vec<String> {
    let changes = crate::diff::differing_parts(old, new, |label| Label { former_names: Vec::new(), ..label.clone() });
    let spoken = changes.iter().filter_map(|change| match (&change.before, &change.after) {
        (Some(before), Some(after)) => Some(format!("label {} was {}", after.name, before.name)),
        (None, label) => Some(format!("label {} added", label.as_ref()?.name)),
        (label, None) => Some(format!("label {} dropped", label.as_ref()?.name)),
    });
    let kept = |labels: &[Label], others: &[Label]| {
        labels.iter().map(|label| label.id).filter(|&id| others.iter().any(|other| other.id == id)).collect::<Vec<_>>()
    };
    spoken.chain(changed([(kept(old, new) != kept(new, old), "order")])).collect()
}

fn sequence_details(before: &Sequence, after: &Sequence) -> Vec<String> {
    changed([
        (before.options != after.options, "options"),
        (before.owned_by != after.owned_by, "owner"),
        (before.comment != after.comment, "description"),
    ])
}

fn view_details(before: &View, after: &View) -> Vec<String> {
    changed([
        (before.query != after.query, "query"),
        (before.materialized != after.materialized || before.options != after.options, "options"),
        (
            !crate::diff::differing_parts(&before.indexes, &after.indexes, crate::diff::index_essence).is_empty(),
            "indexes",
        ),
        (before.comment != after.comment, "description"),
    ])
}
