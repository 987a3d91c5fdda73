//! `ON CONFLICT`, and MySQL's and SQLite's forms of it.

use std::sync::Arc;

use crowfoot_schema::{Dialect, Table};
use crowfoot_sql::phrase::Phrase;
use itertools::Itertools;

use super::Selection;
use crate::impact::evidence::{Note, Test};
use crate::impact::model::{Addition, Frame, Rows};
use crate::impact::requirements::{Uniqueness, all_of};
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    /// The rows that are left to insert once `ON CONFLICT` has dealt with the others.
    pub(super) fn without_conflicts(
        &mut self,
        table: &Arc<Table>,
        frame: Frame,
        mut rows: Rows,
        clause: Phrase,
    ) -> Rows {
        let head = clause.before("do update");
        let target = head.groups().first().map(|list| list.names().collect_vec());
        let constraint = head.cut("constraint").and_then(|(_, name)| name.column());
        let is_meant = |unique: &Uniqueness| match (&target, &constraint) {
            (Some(names), _) => {
                let own = table.column_names(&unique.columns).into_iter().map(|name| self.key(name)).collect_vec();
                let listed = names.iter().filter(|name| table.column_named(name, self.dialect).is_some()).collect_vec();
                listed.iter().all(|name| own.contains(name)) && (listed.len() >= unique.parts.len())
            }
            (_, Some(name)) => unique.words.ends_with(name.as_str()),
            _ => true,
        };
        let keys = self.uniquenesses(table).into_iter().filter(is_meant).collect_vec();
        if keys.is_empty() && (target.is_some() || constraint.is_some()) {
            let message = format!("no unique key of {} matches the ON CONFLICT clause", self.table_words(table));
            self.report(Note::failure("42P10", message).on(table.id).safer("Create the unique index first."));
        }
        let same = |unique: &Uniqueness, left: &str, right: &str| {
            let of = |alias: &str, text: &str| self.qualified_columns(text, table, alias);
            let equal = unique.parts.iter().map(|part| format!("{} = {}", of(left, part), of(right, part)));
            equal
                .chain(unique.predicate.iter().flat_map(|it| [of(left, it), of(right, it)]))
                .map(|it| format!("({it})"))
                .join(" AND ")
        };
        let clash = |left: &str, right: &str| {
            keys.iter().map(|key| format!("({})", same(key, left, right))).chain(["1 = 0".into()]).join(" OR ")
        };
        let (with_stored, with_earlier) = (clash(frame.alias, "excluded"), clash("other", "t"));
        rows = self.extended(&rows, Frame::PLAIN, vec![Addition::hidden("#number", "row_number() OVER ()".into())]);
        let (number, stored) = (self.quoted("#number"), self.rows(table.id));
        let is_replacing = clause.after("on conflict replace").is_some();
        let is_first =
            format!("NOT EXISTS (SELECT 1 FROM _rows AS other WHERE other.{number} < t.{number} AND ({with_earlier}))");
        let is_free =
            (!is_replacing).then(|| format!("NOT EXISTS (SELECT 1 FROM _stored AS other WHERE {with_earlier})"));
        let is_updating = clause.has("update") && self.dialect == Dialect::Postgres;
        let condition =
            all_of([Some(is_first.as_str()).filter(|_| !is_updating), is_free.as_deref()]).unwrap_or_default();
        let left = self.filtered(&rows, Frame::PLAIN, &condition, &[("_stored", &stored)]);

        self.named_rows.push(("_excluded".into(), rows));
        let action = clause.cut("update").map(|(_, rest)| rest.after("set").unwrap_or(rest).before("returning"));
        let filter =
            all_of([Some(with_stored.as_str()), action.and_then(|it| it.cut("where")).map(|(_, filter)| filter.text)]);
        let selection = Selection { from: Some("_excluded AS excluded"), filter: filter.as_deref() };
        if let Some(action) = action {
            let assignment = |item: Phrase| {
                item.cut("=").and_then(|(name, value)| {
                    Some((name.column()?, self.qualified_columns(value.text, table, frame.alias)))
                })
            };
            match action.before("where").split(",").into_iter().map(assignment).collect::<Option<Vec<_>>>() {
                Some(assignments) => self.update(table, Frame { with: "", ..frame }, &assignments, selection),
                None => self.not_analysed("its ON CONFLICT clause is not followed", Test::Always),
            }
        } else if is_replacing {
            self.delete(table, Frame { with: "", ..frame }, selection, None);
        }
        self.named_rows.pop();
        left
    }

    /// The text with an alias before each bare column of the table, and `excluded.c` for MySQL's `VALUES(c)`.
    fn qualified_columns(&self, text: &str, table: &Table, alias: &str) -> String {
        self.phrase(text).rewritten(|words| match words {
            [values, open, name, close, ..] if values.is_any("values value") && open.is("(") && close.is(")") => {
                Some((4, format!("excluded.{}", name.text)))
            }
            [first, dot, name, ..] if dot.is(".") => Some((3, format!("{}.{}", first.text, name.text))),
            [_, open, ..] if open.is("(") => None,
            [word, ..] => word
                .name()
                .filter(|name| table.column_named(name, self.dialect).is_some())
                .map(|_| (1, format!("{}.{}", self.quoted(alias), word.text))),
            [] => None,
        })
    }
}
