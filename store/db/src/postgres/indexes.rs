//! Indexes, and the keys that stand on them.

use crowfoot_connection::Row;
use crowfoot_schema::{ColumnId, Index, IndexPart, IndexTarget, Key, Name};
use itertools::Itertools;

use super::catalog::{Catalog, Oid, attnum, numbers, oid, storage_options, texts};

/// The bits of `pg_index.indoption`.
const DESCENDING: u32 = 1;
const NULLS_FIRST: u32 = 2;

impl Catalog<'_> {
    /// Without those behind a constraint.
    pub(super) fn indexes_of(&self, relation: Oid) -> Vec<Index> {
        let keys = self.constraints.all(relation).filter(|row| row.text("contype") != "f");
        let of_keys: Vec<_> = keys.map(|row| row.text("conindid")).collect();
        let own = self.indexes.all(relation).filter(|row| row.flag("is_valid") && !of_keys.contains(&row.text("oid")));
        own.map(|row| self.index(row)).collect()
    }

    pub(super) fn key(&self, index: &Row) -> Key {
        let (columns, included) = key_and_included(index);
        Key {
            included: self.column_ids(oid(index, "relation"), &included),
            nulls_not_distinct: index.flag("nulls_not_distinct"),
            ..Key::new(self.column_ids(oid(index, "relation"), &columns))
        }
    }

    pub(super) fn expression_columns(&self, index: &Row) -> Vec<ColumnId> {
        self.column_ids(oid(index, "relation"), &numbers(index, "expression_columns")).into_iter().unique().collect()
    }

    fn index(&self, row: &Row) -> Index {
        let parent = self.parents.one(oid(row, "oid")).and_then(|link| self.indexes_by_id.one(oid(link, "parent")));
        let (columns, included) = key_and_included(row);
        let parts = columns.iter().enumerate().map(|(position, &number)| self.part(row, position, number));
        Index {
            unique: row.flag("indisunique"),
            nulls_not_distinct: row.flag("nulls_not_distinct"),
            method: row.optional("method").map(Name::from),
            included: self.column_ids(oid(row, "relation"), &included),
            predicate: row.optional("predicate").map(str::to_owned),
            expression_columns: self.expression_columns(row),
            attached_to: parent.map(|parent| parent.text("name").into()),
            options: storage_options(row),
            comment: self.comment("pg_class", row),
            ..Index::new(row.text("name"), parts.collect())
        }
    }

    fn part(&self, index: &Row, position: usize, number: i16) -> IndexPart {
        let at = |column| numbers::<Oid>(index, column).get(position).copied().unwrap_or_default();
        let text_at = |column| texts(index, column).into_iter().nth(position).unwrap_or_default();
        let (target, sources) = match self.column_id(oid(index, "relation"), number) {
            Some(column) => (IndexTarget::Column(column), vec![number]),
            None => (IndexTarget::Expression(unwrapped(text_at("expressions"))), numbers(index, "expression_columns")),
        };
        // A collation that comes from the column was not asked for by the index.
        let collation = self.collation(at("indcollation")).filter(|_| {
            let mut columns = self.columns.all(oid(index, "relation")).filter(|row| sources.contains(&attnum(row)));
            !columns.any(|row| oid(row, "attcollation") == at("indcollation"))
        });
        let operator_class =
            self.operator_classes.one(at("indclass")).and_then(|class| match text_at("class_options") {
                options if options.is_empty() => (!class.flag("opcdefault")).then(|| class.text("name").to_owned()),
                options => Some(format!("{} ({options})", class.text("name"))),
            });
        let is_set = |bit| at("indoption") & bit != 0;
        let (descending, nulls_first) = (is_set(DESCENDING), is_set(NULLS_FIRST));
        let nulls_first = (nulls_first != descending).then_some(nulls_first);
        IndexPart { descending, nulls_first, operator_class, collation, ..IndexPart::new(target) }
    }
}

/// The numbers of the key columns, with 0 for an expression, and those of the included ones.
fn key_and_included(index: &Row) -> (Vec<i16>, Vec<i16>) {
    let mut columns = numbers(index, "indkey");
    let included = columns.split_off(index.number("indnkeyatts").unwrap_or(0).min(columns.len()));
    (columns, included)
}

/// The engine adds the parentheses that `CREATE INDEX` needs around anything but a call.
fn unwrapped(expression: String) -> String {
    expression.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(str::to_owned).unwrap_or(expression)
}
