//! `UPDATE`.

use std::sync::Arc;

use crowfoot_schema::{Column, ColumnId, Dialect, Name, Table};
use crowfoot_sql::phrase::{Phrase, is_among};
use itertools::Itertools;

use super::Selection;
use super::triggers::{Event, OLD};
use crate::impact::evidence::{Note, Test};
use crate::impact::loss::Harm;
use crate::impact::model::{Addition, Assignment, Content, Frame, Nulls, Rows};
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    pub(super) fn update(
        &mut self,
        table: &Arc<Table>,
        frame: Frame,
        assignments: &[(Name, String)],
        selection: Selection,
    ) {
        let rows = self.own_rows(table.id);
        let touched = self.touches(table, &rows, frame, selection, "updated");
        if rows.is_empty() {
            return;
        }
        let condition = selection.condition();
        let mut additions = vec![Addition::hit_where(condition.as_deref().unwrap_or("1 = 1"))];
        let mut changed = Vec::new();
        let is_assigned =
            |column: &Column| assignments.iter().any(|(name, _)| self.dialect.same_name(name, &column.name));
        let stamped =
            table.columns.iter().filter(|it| !is_assigned(it)).filter_map(|it| Some((it, it.on_update.as_ref()?)));
        let written =
            assignments.iter().filter_map(|(name, value)| Some((table.column_named(name, self.dialect)?, value)));
        for (column, value) in written.chain(stamped).collect_vec() {
            let value = if self.phrase(value).is("default") {
                self.default_of(column).unwrap_or("NULL".into())
            } else {
                value.clone()
            };
            // In MySQL an assignment sees those before it.
            let earlier = table.column_names(&changed).into_iter().map(|name| self.key(name)).collect_vec();
            let sees_earlier =
                self.dialect.is_mysql_family() && self.phrase(&value).names().any(|name| earlier.contains(&name));
            let mut addition = self.updated(table, column, &rows, frame, (&value, selection), &touched);
            if sees_earlier {
                addition = Addition {
                    expression: Err("it reads a column that the statement has just set".into()),
                    content: Content {
                        sources: addition.content.sources,
                        ..Content::of_type(column.data_type.clone())
                    },
                    ..addition
                };
            }
            additions.extend([self.old_value(column, &rows, frame), addition]);
            changed.push(column.id);
        }
        let assigned = changed.clone();
        let rows = self.extended(&rows, frame, additions);
        let rows = self.fire_before(table, Event::Update, rows, &touched, &mut changed);
        let rows = self.with_generated(table, rows, &mut changed, Some(&touched));
        self.require_all(table, &changed, &rows, Some(&self.is_hit(true)));
        self.require_free_keys(table, &changed, &rows);
        self.require_partition(table, &changed, &rows);
        self.set_rows(table.id, rows.clone());
        self.require_references(table, &changed, &rows, &touched);
        self.follow_references(table, &rows, Some(&changed), &touched);
        self.fire(table, Event::Update, &rows, &assigned, &touched);
    }

    /// Whether it is a column of one of the other tables that the statement joins, which may have the same name.
    pub(super) fn is_of_another_table(&self, value: Phrase, frame: Frame) -> bool {
        let column = value.cast().map_or(value, |(operand, _)| operand).dotted();
        column.and_then(|it| it.schema).is_some_and(|table| !self.dialect.same_name(&table, frame.alias))
    }

    /// The hidden column that keeps a column's value from before the statement.
    pub(super) fn old_value(&self, column: &Column, rows: &Rows, frame: Frame) -> Addition {
        let name = self.key(&column.name);
        let content = rows.columns.get(&name).cloned().unwrap_or_else(Content::hidden);
        let expression = Ok(format!("{}.{}", self.quoted(frame.alias), self.quoted(&name)));
        Addition {
            name: format!("{OLD}{name}").into(),
            expression,
            content: Content { is_hidden: true, keeps: Vec::new(), ..content },
        }
    }

    /// The column after the selected rows have got the value.
    pub(super) fn updated(
        &mut self,
        table: &Table,
        column: &Column,
        rows: &Rows,
        frame: Frame,
        (value, selection): (&str, Selection),
        touched: &Test,
    ) -> Addition {
        let reads_others =
            selection.from.is_some() && self.phrase(value).names().count() > self.phrase(value).called().count();
        let expression = match reads_others && !self.phrase(value).is("null true false") {
            true => format!("(SELECT {value} {} LIMIT 1)", selection.clauses()),
            false => value.to_owned(),
        };
        let condition = selection.condition();
        let mut addition = self.assigned(
            rows,
            frame,
            &Assignment { table, column, expression: &expression, condition: condition.as_deref(), is_plain: false },
        );
        let Some(old) = rows.columns.get(&addition.name) else { return addition };
        let filter = selection.filter.map(|filter| self.phrase(filter));
        let is_null_test = |test: &Phrase| {
            test.column_that("null").as_ref() == Some(&addition.name)
                && !self.is_of_another_table(test.bare().before("is"), frame)
        };
        let value = self.phrase(value);
        let own_first = |(name, arguments): (Name, Vec<Phrase>)| {
            is_among(&name, "coalesce ifnull")
                && arguments.first().is_some_and(|it| it.column().as_ref() == Some(&addition.name))
        };
        let only_fills = old.nulls == Nulls::All
            || filter.is_some_and(|filter| filter.conjuncts().iter().any(is_null_test))
            || (selection.from.is_none()
                && (value.call().is_some_and(own_first) || value.column().as_ref() == Some(&addition.name)));
        let covers_nulls =
            selection.from.is_none() && filter.is_none_or(|filter| filter.bare().split("or").iter().any(is_null_test));
        let covers_all = condition.is_none() || (covers_nulls && old.nulls == Nulls::All);
        let covers_source = selection.from.is_none()
            && filter.is_some_and(|it| it.column_that("not null").is_some_and(|it| Some(it) == value.column()));

        let new = &mut addition.content;
        if !covers_all {
            new.nulls =
                if new.nulls == Nulls::None && covers_nulls { Nulls::None } else { new.nulls.mixed_with(old.nulls) };
            new.is_distinct &= old.nulls == Nulls::All || (old.is_distinct && self.is_distinct(value));
            new.copy_of = None;
            new.keeps.retain(|_| covers_source);
        }
        new.keeps.extend(old.keeps.iter().filter(|_| only_fills));
        new.sources = old.sources.iter().chain(&new.sources).copied().unique().collect();
        if !only_fills {
            self.note_harm(table, column, old, Harm::Overwritten, touched.clone());
        }
        addition
    }

    /// Computes the generated columns that read a changed one. `touched` is `None` for new rows.
    pub(super) fn with_generated(
        &mut self,
        table: &Table,
        rows: Rows,
        changed: &mut Vec<ColumnId>,
        touched: Option<&Test>,
    ) -> Rows {
        let names = table.column_names(changed).into_iter().map(|name| self.key(name)).collect_vec();
        let mut additions = Vec::new();
        for (column, generated) in table.columns.iter().filter_map(|it| Some((it, it.generated.as_ref()?))) {
            let expression = &generated.expression;
            if touched.is_some() && !self.phrase(expression).names().any(|name| names.contains(&name)) {
                continue;
            }
            let mut addition = self.assigned(
                &rows,
                Frame::of(table),
                &Assignment { table, column, expression, condition: None, is_plain: false },
            );
            if let Some((old, touched)) = rows.columns.get(&addition.name).zip(touched) {
                addition.content.sources.clone_from(&old.sources);
                self.note_harm(table, column, old, Harm::Overwritten, touched.clone());
            }
            additions.push(addition);
            changed.push(column.id);
        }
        self.extended(&rows, Frame::of(table), additions)
    }

    /// A key is checked row by row, so a value that is only free by the end of the statement may fail.
    fn require_free_keys(&mut self, table: &Table, changed: &[ColumnId], rows: &Rows) {
        for unique in self
            .uniquenesses(table)
            .into_iter()
            .filter(|it| !it.is_deferrable && it.columns.iter().any(|it| changed.contains(it)))
        {
            let old = |name: &str| {
                Some(self.key(&format!("{OLD}{name}")))
                    .filter(|old| rows.columns.contains_key(old))
                    .unwrap_or(self.key(name))
            };
            let names = table.column_names(&unique.columns);
            let is_fresh = |name: &&str| rows.columns.get(&old(name)).is_some_and(|it| it.nulls == Nulls::All);
            if names.iter().any(is_fresh) || self.dialect == Dialect::SqlServer {
                continue;
            }
            let equal = |other: &str| {
                names
                    .iter()
                    .map(|name| format!("t.{} = {other}.{}", self.quoted(name), self.quoted(&old(name))))
                    .join(" AND ")
            };
            let hit = self.is_hit(true);
            let sql = format!(
                "SELECT 1 FROM _rows AS t WHERE t.{hit} AND ({}) IS NOT TRUE AND EXISTS (SELECT 1 FROM _rows AS other WHERE other.{hit} AND {})",
                equal("t"),
                equal("other")
            );
            let what = format!(
                "rows of {} that take a ({}) which another row gives up",
                self.table_words(table),
                names.join(", ")
            );
            let test = self.finds(&what, &sql, &[("_rows", rows)]).maybe();
            let note =
                Note::failure("23505", format!("{} fails on {what} later", unique.words)).on(table.id).when(test);
            self.report(note.safer("Move the values to a free range first, and then to where they belong."));
        }
    }

    /// A row whose partition key changes must find another partition.
    fn require_partition(&mut self, table: &Table, changed: &[ColumnId], rows: &Rows) {
        let names = table.column_names(changed).into_iter().map(|name| self.key(name)).collect_vec();
        let keys = self.schema().ancestors(table).into_iter().filter_map(|it| it.partition_by.as_deref());
        if keys.flat_map(|key| self.phrase(key).names()).any(|name| names.contains(&name))
            && let Some(root) = self.table(self.schema().partition_root(table.id))
        {
            self.require_some_partition(&root, rows, Some(&self.is_hit(true)));
        }
    }
}
