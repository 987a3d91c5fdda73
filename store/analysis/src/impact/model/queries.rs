//! Builds steps and probes over modelled rows.

use std::sync::Arc;

use crowfoot_schema::{Dialect, Name, Table};
use itertools::Itertools;

use super::{Content, HIT, Query, Rows, Source, Step, Told};
use crate::impact::Probe;
use crate::impact::evidence::Test;
use crate::impact::walk::Analyser;

/// How a statement's expressions see its rows.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub alias: &'a str,
    /// The leading `WITH` clause, if any.
    pub with: &'a str,
}

/// A column to add to some rows, or to put in the place of one.
pub struct Addition {
    pub name: Name,
    pub expression: Told<String>,
    pub content: Content,
}

impl<'a> Frame<'a> {
    pub const PLAIN: Self = Self { alias: "t", with: "" };

    pub fn of(table: &'a Table) -> Self {
        Self { alias: &table.name.name, with: "" }
    }
}

impl Addition {
    pub fn hidden(name: &str, expression: String) -> Self {
        Self { name: name.into(), expression: Ok(expression), content: Content::hidden() }
    }

    pub fn hit_where(condition: &str) -> Self {
        Self::hidden(HIT, format!("CASE WHEN {condition} THEN 1 ELSE 0 END"))
    }
}

impl Analyser<'_> {
    /// The query over `_rows`, without translating it.
    pub fn selecting(&self, frame: Frame, list: &str, condition: Option<&str>) -> String {
        let filter = condition.map(|condition| format!(" WHERE {condition}")).unwrap_or_default();
        format!("{} SELECT {list} FROM _rows AS {}{filter}", frame.with, self.quoted(frame.alias))
    }

    /// Keeps PostgreSQL from evaluating what reads a query on the rows that the query leaves out.
    pub fn fence(&self) -> &'static str {
        if self.dialect == Dialect::Postgres { " OFFSET 0" } else { "" }
    }

    /// The condition that picks the rows which the statement touches, or the others.
    pub fn is_hit(&self, is_hit: bool) -> String {
        format!("{} = {}", self.quoted(HIT), u8::from(is_hit))
    }

    /// The rows of a query that gives each of `columns` whose SQL is `Ok`, in order.
    pub fn step(&self, query: Told<Query>, columns: impl IntoIterator<Item = (Name, Content)>) -> Rows {
        let mut rows = Rows { source: Source::Empty, columns: columns.into_iter().collect() };
        let mut columns = Vec::new();
        for (name, content) in rows.columns.iter_mut().filter(|(_, content)| content.sql.is_ok()) {
            content.sql = Ok(self.quoted(name));
            columns.push(name.clone());
        }
        columns.extend(columns.is_empty().then(|| Name::from("one")));
        let step = |query| Source::Step(Arc::new(Step { number: self.next_number(), columns, query }));
        rows.source = query.map_or_else(Source::Untold, step);
        rows
    }

    /// The list that selects each column whose SQL is `Ok`, by `expression` or else by its name.
    pub fn select_list(&self, rows: &Rows, expression: impl Fn(&Name) -> Option<String>) -> String {
        let known = rows.columns.iter().filter(|(_, content)| content.sql.is_ok());
        let list = known.map(|(name, _)| expression(name).unwrap_or_else(|| self.quoted(name))).join(", ");
        if list.is_empty() { "1".into() } else { list }
    }

    /// An addition that cannot pass the gate becomes a column of unknown values.
    pub fn extended(&self, rows: &Rows, frame: Frame, additions: Vec<Addition>) -> Rows {
        let translate = |list: &str| self.translate(&self.selecting(frame, list, None), &[("_rows", rows)]);
        let (mut result, mut expressions) = (rows.clone(), Vec::new());
        for Addition { name, expression, content } in additions {
            let sql = match rows.source {
                Source::Empty => self.all_null(&content.data_type, false).sql,
                _ => expression.and_then(|expression| translate(&expression).map(|_| expression)),
            };
            expressions.extend(sql.clone().ok().map(|sql| (name.clone(), sql)));
            result.columns.insert(name, Content { sql, ..content });
        }
        if expressions.is_empty() || rows.is_empty() {
            return result;
        }
        let own = |name: &Name| expressions.iter().rev().find(|(own, _)| own == name).map(|(_, sql)| sql.clone());
        self.step(translate(&self.select_list(&result, own)), result.columns)
    }

    pub fn filtered(&self, rows: &Rows, frame: Frame, condition: &str, other: &[(&str, &Rows)]) -> Rows {
        let mut result = rows.clone();
        result.columns.values_mut().for_each(|content| content.keeps.clear());
        if rows.is_empty() {
            return result;
        }
        let query = self.selecting(frame, &self.select_list(rows, |_| None), Some(condition)) + self.fence();
        self.step(self.translate(&query, &[&[("_rows", rows)], other].concat()), result.columns)
    }

    /// The rows of all parts, with the columns of `shape`.
    pub fn united(&self, shape: &Rows, parts: &[Rows]) -> Rows {
        let parts = parts.iter().filter(|part| !part.is_empty()).collect_vec();
        let mut result = Rows { source: Source::Empty, columns: shape.columns.clone() };
        result.columns.retain(|name, _| parts.iter().all(|part| part.columns.contains_key(name)));
        for (name, content) in &mut result.columns {
            let merged = parts.iter().map(|part| part.columns[name].clone()).reduce(|first, second| Content {
                sql: first.sql.and(second.sql),
                nulls: first.nulls.mixed_with(second.nulls),
                is_distinct: first.is_numbered && second.is_numbered,
                is_numbered: first.is_numbered && second.is_numbered,
                sources: first.sources.into_iter().chain(second.sources).unique().collect(),
                keeps: [first.keeps, second.keeps].concat(),
                copy_of: None,
                ..first
            });
            *content = merged.unwrap_or_else(|| self.all_null(&content.data_type, content.is_hidden));
        }
        if let [] | [_] = parts[..] {
            return Rows { source: parts.first().map_or(Source::Empty, |only| only.source.clone()), ..result };
        }
        let (list, names) =
            (self.select_list(&result, |_| None), (0..parts.len()).map(|at| format!("_rows{at}")).collect_vec());
        // Each part is translated alone, so that the cost grows with their number and no faster.
        let translated = names
            .iter()
            .zip(parts)
            .map(|(name, part)| self.translate(&format!("SELECT {list} FROM {name}"), &[(name, part)]));
        let query = translated.collect::<Told<Vec<_>>>().map(|queries| Query {
            sql: queries.iter().map(|query| &query.sql).join(" UNION ALL "),
            steps: queries.into_iter().flat_map(|query| query.steps).collect(),
        });
        self.step(query, result.columns)
    }

    /// Whether a query that holds something from the migration gives a row.
    pub fn finds(&mut self, name: &str, sql: &str, bound: &[(&str, &Rows)]) -> Test {
        self.probe(name, sql, bound, true)
    }

    /// The same for a query that names only columns and limits.
    pub fn finds_plainly(&mut self, name: &str, sql: &str, bound: &[(&str, &Rows)]) -> Test {
        self.probe(name, sql, bound, false)
    }

    /// The first of `bound` is what the query counts.
    pub fn probe(&mut self, name: &str, sql: &str, bound: &[(&str, &Rows)], holds_expression: bool) -> Test {
        if bound.first().is_some_and(|(_, rows)| rows.is_empty()) {
            return Test::Never;
        }
        self.translate(sql, bound).map_or_else(Test::Untold, |query| {
            let holds_expression = holds_expression || !query.steps.is_empty();
            let probe = Probe { name: name.into(), sql: query.counting(self.dialect), holds_expression };
            self.evidence.ask(probe, self.dialect == Dialect::Postgres && !self.is_approximate.get())
        })
    }

    /// Whether the engine's catalog has a row. `from` is what follows `FROM`, and names no table of the user's.
    pub fn ask_catalog(&mut self, name: &str, from: &str) -> Test {
        self.evidence.ask_catalog(Probe {
            name: name.into(),
            sql: format!("SELECT count(*) FROM {from}"),
            holds_expression: false,
        })
    }

    pub fn any_row(&mut self, name: &str, rows: &Rows, frame: Frame, condition: Option<&str>) -> Test {
        let holds_expression = condition.is_some() || !frame.with.is_empty();
        self.probe(name, &self.selecting(frame, "1", condition), &[("_rows", rows)], holds_expression)
    }
}
