//! The difference between two schemas that share ids.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::*;

/// Each list is ordered by name. Former names, dependencies, the numbers in names that an engine
/// made up and the order of a table's parts are bookkeeping, and are no difference.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub namespaces: Vec<Change<Arc<Namespace>>>,
    pub extensions: Vec<Change<Arc<Extension>>>,
    pub types: Vec<Change<Arc<UserType>>>,
    pub sequences: Vec<Change<Arc<Sequence>>>,
    pub tables: Vec<TableDiff>,
    pub views: Vec<Change<Arc<View>>>,
    pub functions: Vec<Change<Arc<Function>>>,
    pub triggers: Vec<Change<Arc<Trigger>>>,
}

/// The lists are empty for a table that was created or dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableDiff {
    pub id: TableId,
    pub table: Change<Arc<Table>>,
    pub columns: Vec<Change<Column>>,
    pub constraints: Vec<Change<Constraint>>,
    pub indexes: Vec<Change<Index>>,
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

pub fn diff(old: &Schema, new: &Schema) -> Diff {
    let tables = by_name(old.tables.changes(&new.tables)).into_iter();
    Diff {
        namespaces: differing(&old.namespaces, &new.namespaces, Namespace::clone),
        extensions: differing(&old.extensions, &new.extensions, Extension::clone),
        types: differing(&old.types, &new.types, type_essence),
        sequences: differing(&old.sequences, &new.sequences, Sequence::clone),
        tables: tables.filter_map(|table| table_diff(table, new.dialect)).collect(),
        views: differing(&old.views, &new.views, view_essence),
        functions: differing(&old.functions, &new.functions, |function| {
            (function.name.clone(), function.definition.clone(), function.comment.clone())
        }),
        triggers: differing(&old.triggers, &new.triggers, |trigger| Trigger {
            depends_on: Vec::new(),
            ..trigger.clone()
        }),
    }
}

fn by_name<T: Object>(mut changes: Vec<Change<Arc<T>>>) -> Vec<Change<Arc<T>>> {
    fn key<T: Object>(change: &Change<Arc<T>>) -> Option<(&QualifiedName, bool, &str)> {
        change.latest().map(|object| (object.name(), change.after.is_some(), object.tiebreak()))
    }
    changes.sort_by(|a, b| key(a).cmp(&key(b)));
    changes
}

fn differing<T: Object, E: Eq>(old: &Objects<T>, new: &Objects<T>, essence: impl Fn(&T) -> E) -> Vec<Change<Arc<T>>> {
    let mut changes = old.changes(new);
    changes.retain(|change| change.both().is_none_or(|(before, after)| essence(before) != essence(after)));
    by_name(changes)
}

fn table_diff(table: Change<Arc<Table>>, dialect: Dialect) -> Option<TableDiff> {
    let id = table.latest()?.id;
    let Some((before, after)) = table.both() else {
        return Some(TableDiff { id, table, columns: Vec::new(), constraints: Vec::new(), indexes: Vec::new() });
    };
    let columns = differing_parts(&before.columns, &after.columns, column_essence);
    let constraints =
        differing_parts(&before.constraints, &after.constraints, |constraint| constraint_essence(constraint, dialect));
    let indexes = differing_parts(&before.indexes, &after.indexes, index_essence);
    let head = |table: &Table| Table { former_names: Vec::new(), ..table.head() };
    let is_same = columns.is_empty() && constraints.is_empty() && indexes.is_empty() && head(before) == head(after);
    (!is_same).then_some(TableDiff { id, table, columns, constraints, indexes })
}

/// Dropped parts first, then the others in their new order.
pub(crate) fn differing_parts<T: Identified + Clone + Eq>(
    old: &[T],
    new: &[T],
    essence: impl Fn(&T) -> T,
) -> Vec<Change<T>> {
    if old == new {
        return Vec::new();
    }
    let mut unmatched: FxHashMap<_, _> = old.iter().map(|part| (part.id(), part)).collect();
    let kept: Vec<_> = new
        .iter()
        .filter_map(|after| match unmatched.remove(&after.id()) {
            Some(before) if before == after || essence(before) == essence(after) => None,
            before => Some(Change { before: before.cloned(), after: Some(after.clone()) }),
        })
        .collect();
    let dropped = old.iter().filter(|part| unmatched.contains_key(&part.id()));
    dropped.map(|part| Change { before: Some(part.clone()), after: None }).chain(kept).collect()
}

fn column_essence(column: &Column) -> Column {
    Column { former_names: Vec::new(), inherited: false, ..column.clone() }
}

fn constraint_essence(constraint: &Constraint, dialect: Dialect) -> Constraint {
    let mut essence = Constraint { inherited: false, ..constraint.clone() };
    essence.name.take_if(|_| constraint.has_made_up_name(dialect));
    if let ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) = &mut essence.kind {
        check.columns.clear();
    }
    essence
}

pub(crate) fn index_essence(index: &Index) -> Index {
    Index { expression_columns: Vec::new(), implicit: false, ..index.clone() }
}

fn type_essence(user_type: &UserType) -> UserType {
    let mut essence = UserType { former_names: Vec::new(), ..user_type.clone() };
    match &mut essence.kind {
        TypeKind::Enum(labels) => labels.iter_mut().for_each(|label| label.former_names.clear()),
        TypeKind::Composite(attributes) => attributes.iter_mut().for_each(|attribute| attribute.former_names.clear()),
        TypeKind::Domain(domain) => domain.checks.sort_by(|a, b| a.name.cmp(&b.name)),
        TypeKind::Other(_) => {}
    }
    essence
}

/// A view's columns follow from its query, and only a live database knows their types.
fn view_essence(view: &View) -> View {
    let mut indexes: Vec<_> = view.indexes.iter().map(index_essence).collect();
    indexes.sort_by_key(|index| index.id);
    View {
        columns: Vec::new(),
        lists_columns: false,
        indexes,
        depends_on: Vec::new(),
        former_names: Vec::new(),
        ..view.clone()
    }
}
