//! Walks a query: `WITH`, set operations and select lists.

use std::ops::Range;

use crowfoot_schema::{Dialect, Name};
use itertools::Itertools;

use super::sources::Scope;
use super::{Output, Role, Rows, Walker};
use crate::quote;

const CLAUSES: &str = "where group having window order limit offset fetch for";

impl Walker<'_> {
    /// Tells `(SELECT ...) UNION ...` from `(SELECT ...) a JOIN b` and `(SELECT ...) + 1`.
    pub(super) fn starts_query(&self, mut range: Range<usize>) -> bool {
        while self.is(range.start, "(") {
            let after = self.after(range.start);
            if after < range.end && !self.is(after, "union intersect except order limit") {
                return false;
            }
            range = self.inside(range.start);
        }
        self.is(range.start, "select with values table")
    }

    pub(super) fn query(&mut self, range: Range<usize>) -> Rows {
        self.nested(|walker| {
            let in_sight = walker.named_queries.len();
            let body = if walker.is(range.start, "with") { walker.with(range.clone()) } else { range.start };
            let arms = walker.split(body..range.end, "union intersect except");
            let mut first: Option<Rows> = None;
            for arm in arms {
                let rows = walker.arm(arm, first.as_ref());
                first.get_or_insert(rows);
            }
            walker.named_queries.truncate(in_sight);
            first.unwrap_or_else(Rows::unknown)
        })
    }

    /// Brings the named queries into sight, and gives the position of the main one.
    fn with(&mut self, range: Range<usize>) -> usize {
        let is_recursive = self.is(range.start + 1, "recursive");
        let mut at = range.start + 1 + usize::from(is_recursive);
        while let Some(name) = self.name(at).filter(|_| at < range.end) {
            let labels = if self.is(at + 1, "(") { self.names_inside(at + 1) } else { Vec::new() };
            let keyword = self.find(at + 1..range.end, "as");
            let opener = self.outermost(keyword..range.end).find(|&at| self.is(at, "(")).unwrap_or(range.end);
            let in_sight = self.named_queries.len();
            // Only PostgreSQL insists on the word RECURSIVE.
            if is_recursive || self.dialect != Dialect::Postgres {
                self.named_queries.push((name.clone(), Rows::unknown()));
            }
            let mut rows = self.query(self.inside(opener));
            rows.relabel(labels);
            at = self.after(opener);
            if self.is(at, "search cycle") {
                rows.is_partial = true;
                let ends = |&at: &usize| self.is(at, "select") || (self.is(at, ",") && self.is(at + 2, "as ("));
                at = self.outermost(at..range.end).find(ends).unwrap_or(range.end);
            }
            self.named_queries.truncate(in_sight);
            self.named_queries.push((name, rows));
            if !self.is(at, ",") {
                break;
            }
            at += 1;
        }
        at
    }

    fn arm(&mut self, range: Range<usize>, first: Option<&Rows>) -> Rows {
        let start = range.start + usize::from(self.is(range.start, "all distinct"));
        if self.is(start, "(") {
            self.query(self.inside(start))
        } else if self.is(start, "select") {
            let aliases = first.iter().flat_map(|rows| &rows.columns).map(|column| column.name.clone()).collect();
            self.scopes.push(Scope { aliases, ..Scope::default() });
            let rows = self.select(start + 1..range.end);
            self.scopes.pop();
            rows
        } else if self.is(start, "values") {
            let items = self.split(self.inside(start + 1), ",").into_iter().zip(1..);
            let column = |(item, number)| Output {
                name: format!("column{number}").into(),
                data_type: self.expression(item).data_type,
                origin: None,
            };
            let columns = items.map(column).collect();
            self.expression(self.after(start + 1)..range.end);
            Rows { columns, is_partial: false }
        } else if self.is(start, "table") {
            let mut rows = self.named_source(start + 1).rows;
            rows.columns = self.read_all(rows.columns);
            rows
        } else {
            self.statements(start..range.end);
            Rows::unknown()
        }
    }

    fn select(&mut self, range: Range<usize>) -> Rows {
        let tail = self.find(range.clone(), CLAUSES);
        let is_from = |&at: &usize| self.is(at, "from") && !self.follows(at, "distinct . as");
        let from = self.outermost(range.start..tail).find(is_from).unwrap_or(tail);
        self.sources(from + 1..tail);

        let mut start = range.start + usize::from(self.is(range.start, "all distinct"));
        let mut distinct_on = 0..0;
        if self.is(start, "on") || (self.dialect == Dialect::SqlServer && self.is(start, "top")) {
            distinct_on = start + 1..self.after(start + 1);
            start = distinct_on.end + usize::from(self.is(distinct_on.end, "percent"));
        }
        let mut rows = Rows::default();
        for item in self.split(start..self.find(start..from, "into"), ",") {
            if self.follows(item.end, "*") {
                self.star(item, &mut rows);
            } else {
                rows.columns.push(self.select_item(item));
            }
        }

        let names: Vec<Name> = rows.columns.iter().map(|column| column.name.clone()).collect();
        if let Some(scope) = self.scopes.last_mut() {
            scope.aliases.extend(names.iter().cloned());
        }
        self.expression(distinct_on);
        let order = self.find(tail..range.end, "order");
        self.expression(tail..order);
        for item in self.split(order + 2..range.end, ",") {
            let is_alone = item.len() == 1 || self.is(item.start + 1, "asc desc nulls limit");
            if !(is_alone && self.name(item.start).is_some_and(|name| names.contains(&name))) {
                self.expression(item);
            }
        }
        rows
    }

    fn select_item(&mut self, mut item: Range<usize>) -> Output {
        let last = item.end.saturating_sub(1);
        let label = |at: usize| self.name(at).or_else(|| self.tokens.get(at)?.string().map(Name::from));
        let mut alias = None;
        if item.len() > 2 && self.follows(last, "as") {
            (alias, item.end) = (label(last), last - 1);
        } else if item.len() > 2 && self.dialect == Dialect::SqlServer && self.is(item.start + 1, "=") {
            (alias, item.start) = (label(item.start), item.start + 2);
        }
        let value = self.expression(item.clone());
        let alias = alias.or(value.alias);
        let end = self.span(item.clone()).end;
        if let Some(mention) = value.naming_mention.and_then(|index| self.result.found.get_mut(index)) {
            mention.alias_at = alias.is_none().then_some(end);
        }
        let name = alias.unwrap_or_else(|| match value.name {
            Some(name) if self.dialect == Dialect::Postgres || value.is_column => name,
            _ if self.dialect == Dialect::Postgres => "?column?".into(),
            _ => self.text[self.span(item)].into(),
        });
        Output { name, data_type: value.data_type, origin: None }
    }

    /// Adds what `*` or `t.*` stands for.
    fn star(&mut self, item: Range<usize>, rows: &mut Rows) {
        let (columns, is_partial) = if item.len() == 1 {
            let Some(scope) = self.scopes.last() else { return };
            (scope.star.clone(), scope.sources.iter().any(|source| source.rows.is_partial))
        } else if let Some(source) = self.qualifier(item.start..item.end.saturating_sub(2)) {
            let columns = source.rows.columns.into_iter().map(|column| (Some(source.name.clone()), column));
            (columns.collect(), source.rows.is_partial)
        } else {
            self.expression(item.clone());
            (Vec::new(), true)
        };
        let spell = |(source, column): &(Option<Name>, Output)| {
            let parts = source.iter().filter(|source| !source.is_empty()).chain([&column.name]);
            parts.map(|part| quote::identifier(part, self.dialect)).join(".")
        };
        if !is_partial && !columns.is_empty() && columns.iter().map(spell).all_unique() {
            self.result.stars.push((self.span(item), columns.iter().map(spell).join(", ")));
        }
        rows.is_partial |= is_partial;
        rows.columns.extend(self.read_all(columns.into_iter().map(|(_, column)| column).collect()));
    }

    fn read_all(&mut self, mut columns: Vec<Output>) -> Vec<Output> {
        for column in &mut columns {
            self.mention_column(column, 0..0, Role::Implied);
            column.origin = None;
        }
        columns
    }
}
