//! Pairs a table's constraints and indexes, whose names an engine may have made up.

use std::mem::{Discriminant, discriminant};

use super::pairing::Pairing;
use super::remap::IdMap;
use crate::*;

/// An expression without what engines most often respell: case, quotes, spaces and parentheses.
fn outline(expression: &str) -> String {
    let kept = expression.chars().filter(|letter| !letter.is_whitespace() && !"()[]\"`".contains(*letter));
    kept.flat_map(char::to_lowercase).collect()
}

#[derive(PartialEq, Eq, Hash)]
struct Shape {
    kind: Discriminant<ConstraintKind>,
    columns: Vec<ColumnId>,
    parent: Option<TableId>,
    expression: Option<String>,
}

fn constraint_shape(constraint: &Constraint, table: TableId, ids: &IdMap) -> Shape {
    let mut shape = Shape {
        kind: discriminant(&constraint.kind),
        columns: constraint.columns().iter().map(|&column| ids.column(table, column)).collect(),
        parent: constraint.relation().map(|key| ids.table(key.parent)),
        expression: None,
    };
    if let ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) = &constraint.kind {
        shape.columns.sort();
        shape.expression = Some(outline(&check.expression));
    }
    shape
}

pub(super) fn pair_constraints(old: &Table, new: &Table, dialect: Dialect, ids: &mut IdMap) {
    let unchanged = IdMap::default();
    let old_shape = |constraint: &Constraint| constraint_shape(constraint, old.id, &unchanged);
    let new_shape = |constraint: &Constraint| constraint_shape(constraint, new.id, ids);
    let name =
        |constraint: &Constraint| Some((discriminant(&constraint.kind), dialect.fold(constraint.name.as_ref()?)));
    let chosen_name = |constraint: &Constraint| name(constraint).filter(|_| !constraint.has_made_up_name(dialect));
    let loosely = |shape: Shape| Shape { expression: None, ..shape };

    let mut pairing = Pairing::by_id(&old.constraints, &new.constraints);
    pairing.by_key(|constraint| matches!(constraint.kind, ConstraintKind::PrimaryKey(_)).then_some(()));
    pairing.by_key(chosen_name);
    pairing.by_keys(|old| Some((name(old), old_shape(old))), |new| Some((name(new), new_shape(new))));
    pairing.by_keys(|old| Some(old_shape(old)), |new| Some(new_shape(new)));
    pairing.by_keys(
        |old| Some(loosely(old_shape(old))),
        |new| new.has_made_up_name(dialect).then(|| loosely(new_shape(new))),
    );
    pairing.by_keys(
        |old| old.has_made_up_name(dialect).then(|| loosely(old_shape(old))),
        |new| Some(loosely(new_shape(new))),
    );
    pairing.by_key(name);
    ids.constraints.extend(pairing.id_changes());
}

fn index_shape(index: &Index, table: TableId, ids: &IdMap) -> impl Eq + std::hash::Hash + use<> {
    let target = |part: &IndexPart| match &part.target {
        IndexTarget::Column(column) => Ok(ids.column(table, *column)),
        IndexTarget::Expression(expression) => Err(outline(expression)),
    };
    let parts: Vec<_> = index.parts.iter().map(|part| (target(part), part.descending)).collect();
    (parts, index.unique, index.method.clone(), index.predicate.as_deref().map(outline))
}

pub(super) fn pair_indexes(old: &[Index], new: &[Index], new_owner: TableId, dialect: Dialect, ids: &mut IdMap) {
    let unchanged = IdMap::default();
    let mut pairing = Pairing::by_id(old, new);
    pairing.by_current_name(dialect);
    pairing.by_keys(|old| Some(index_shape(old, new_owner, &unchanged)), |new| Some(index_shape(new, new_owner, ids)));
    ids.indexes.extend(pairing.id_changes());
}

impl Constraint {
    /// Whether it has no name, or one that the engine numbered, which depends on the table's past.
    pub fn has_made_up_name(&self, dialect: Dialect) -> bool {
        let Some(name) = &self.name else { return true };
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let is_numbered = stem.len() < name.len();
        match dialect {
            Dialect::MySql | Dialect::MariaDb => {
                is_numbered
                    && (stem.ends_with("_ibfk_") || stem.ends_with("_chk_") || ["CONSTRAINT_", ""].contains(&stem))
            }
            Dialect::Sqlite => name.starts_with("sqlite_autoindex_"),
            Dialect::Postgres | Dialect::SqlServer => false,
        }
    }
}
