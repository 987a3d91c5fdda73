//! The names that PostgreSQL gives to what was given none. Later migrations drop things by them.

use crowfoot_schema::{ConstraintKind, Dialect, Index, IndexTarget, Name, Table};
use itertools::Itertools;

use crate::mentions::result_name;
use crate::rules::{DroppedColumn, Habits, Rules};
use crate::tokens::tokens;

const MAX_NAME_BYTES: usize = 63;

pub(crate) struct Postgres;

impl Rules for Postgres {
    fn habits(&self) -> Habits {
        Habits {
            tables_ignore_case: false,
            indexes_per_table: false,
            triggers_per_table: true,
            views_bind: true,
            renames_follow: true,
            dangling_references: false,
            references_need_key: true,
            primary_key_forbids_null: true,
            dropped_column: DroppedColumn::TakesThem,
        }
    }

    fn constraint_name(&self, table: &Table, kind: &ConstraintKind, is_taken: &dyn Fn(&str) -> bool) -> Option<Name> {
        let (columns, label) = match kind {
            ConstraintKind::PrimaryKey(_) => (String::new(), "pkey"),
            ConstraintKind::Unique(key) => {
                (joined(table.column_names(&[&key.columns[..], &key.included].concat())), "key")
            }
            ConstraintKind::ForeignKey(key) => (table.column_names(&key.columns).join("_"), "fkey"),
            ConstraintKind::Check(check) if check.columns.len() == 1 => {
                (table.column_names(&check.columns).concat(), "check")
            }
            ConstraintKind::Check(_) => (String::new(), "check"),
            ConstraintKind::Exclusion(check) => (joined(excluded(&check.expression).map(expression_name)), "excl"),
            ConstraintKind::VirtualRelation(_) => return None,
        };
        Some(default_name(&table.name.name, &columns, label, is_taken))
    }
}

pub(crate) fn index_name(table: &Table, index: &Index, is_taken: &dyn Fn(&str) -> bool) -> Name {
    let parts = index.parts.iter().map(|part| match &part.target {
        IndexTarget::Column(id) => table.column_names(&[*id]).concat().into(),
        IndexTarget::Expression(expression) => expression_name(expression),
    });
    let columns = joined(parts.chain(table.column_names(&index.included).into_iter().map(Name::from)));
    default_name(&table.name.name, &columns, "idx", is_taken)
}

pub(super) fn truncated(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// `table_columns_label`, with a number after the label if that is what it takes to be free.
pub(crate) fn default_name(table: &str, columns: &str, label: &str, is_taken: &dyn Fn(&str) -> bool) -> Name {
    let labels = std::iter::once(label.to_owned()).chain((1..).map(|number| format!("{label}{number}")));
    labels.map(|label| fitted(table, columns, &label)).find(|name| !is_taken(name)).unwrap_or_default()
}

pub(crate) fn not_null_name(table: &str, column: &str) -> Name {
    fitted(table, column, "not_null")
}

/// The label stays whole; of the other two, the longer gives way first.
fn fitted(table: &str, columns: &str, label: &str) -> Name {
    let room = MAX_NAME_BYTES - label.len() - 1 - usize::from(!columns.is_empty());
    let for_table = table.len().min(room.div_ceil(2).max(room.saturating_sub(columns.len())));
    let (table, columns) =
        (&table[..table.floor_char_boundary(for_table)], &columns[..columns.floor_char_boundary(room - for_table)]);
    [table, columns, label].into_iter().filter(|part| !part.is_empty()).join("_").into()
}

/// An index's column names, of which a repeated one gets a number.
fn joined<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let mut distinct = indexmap::IndexSet::new();
    for name in names {
        let numbered = (1..).map(|number| format!("{}{number}", name.as_ref()));
        let free = std::iter::once(name.as_ref().to_owned()).chain(numbered).find(|it| !distinct.contains(it));
        distinct.extend(free);
    }
    distinct.iter().join("_")
}

fn expression_name(expression: &str) -> Name {
    result_name(expression).unwrap_or("expr".into())
}

/// What stands before each `WITH` in an exclusion constraint's list.
fn excluded(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut start) = (0, 0);
    tokens(text, Dialect::Postgres).filter_map(move |token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        if depth == 1 && token.is_any("( ,") {
            start = token.end();
        }
        (depth == 1 && token.is("with")).then(|| &text[start..token.start])
    })
}
