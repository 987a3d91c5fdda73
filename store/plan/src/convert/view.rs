//! Views whose query is a plain select of tables and other such views.

use crowfoot_schema::*;
use crowfoot_sql::quote;
use itertools::Itertools;
use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, JoinConstraint, JoinOperator, Query, SelectItem, SetExpr, TableFactor, TableWithJoins,
};

use super::Converter;
use super::expression::{Source, Translator};
use super::types;
use crate::meaning::{flatten, identifier, implied_name, parse_query};
use crate::planner::views_in_order;
use crate::text::{names, words};
use crate::write::Words;

impl Converter<'_> {
    pub(super) fn convert_views(&mut self) {
        for view in views_in_order(self.source) {
            let Some((query, columns)) =
                parse_query(&view.query, self.from).and_then(|query| self.select(*query, view))
            else {
                self.lose(&view.name, format!("the view is left out, as its query may not run on {}", self.to));
                continue;
            };
            if view.materialized {
                self.lose(&view.name, "the view is no longer materialized");
            }
            let name = self.object_name(&view.name);
            let read = view.depends_on.iter().filter_map(|needed| needed.table()).unique().map(Dependency::Table);
            self.target.views.insert(View {
                name,
                query,
                columns,
                materialized: false,
                lists_columns: false,
                indexes: Vec::new(),
                depends_on: read.collect(),
                options: Options::new(),
                ..view.clone()
            });
        }
    }

    fn select(&self, query: Query, view: &View) -> Option<(String, Vec<Column>)> {
        let is_whole = query.with.is_none() && query.limit_clause.is_none() && query.fetch.is_none();
        let SetExpr::Select(mut select) = *query.body else { return None };
        let GroupByExpr::Expressions(keys, modifiers) = &select.group_by else { return None };
        if !is_whole
            || !modifiers.is_empty()
            || select.top.is_some()
            || matches!(select.distinct, Some(Distinct::On(_)))
        {
            return None;
        }
        let mut translator = Translator { from: self.from, to: self.to, sources: Vec::new() };
        let from: Vec<_> = select.from.iter_mut().map(|own| self.joins(own, &mut translator)).collect::<Option<_>>()?;
        let value = |expression: &Expr| translator.as_value(expression, 0);
        let keys: Vec<_> = keys.iter().map(|key| Some(value(key)?.0)).collect::<Option<_>>()?;
        let (mut items, mut columns) = (Vec::new(), Vec::new());
        for (position, item) in select.projection.iter().enumerate() {
            let (expression, alias) = match item {
                SelectItem::UnnamedExpr(expression) => (expression, implied_name(expression)),
                SelectItem::ExprWithAlias { expr, alias } => (expr, Some(alias.clone())),
                _ => return None,
            };
            let name = view
                .columns
                .get(position)
                .map(|own| own.name.clone())
                .or(alias.map(|own| identifier(&own, self.from)))?;
            let (text, kind) = value(expression)?;
            columns.push(Column::new(&name, types::spell(&kind.portable(), self.to)));
            items.push((text, quote::identifier(&name, self.to).into_owned()));
        }
        // Engines differ in what else a grouped query may select.
        let is_aggregate = |text: &str| {
            names(text, self.to).next().is_some_and(|own| ["count", "sum", "min", "max", "avg"].contains(&own.as_str()))
        };
        let is_grouped = !keys.is_empty()
            || items.iter().any(|(text, _)| words(text, self.to).iter().any(|word| is_aggregate(word)));
        if is_grouped && !items.iter().all(|(text, _)| keys.contains(text) || is_aggregate(text)) {
            return None;
        }
        let condition =
            |own: &Option<Expr>| own.as_ref().map_or(Some(None), |own| translator.as_condition(own, 0).map(Some));
        let spell = |(text, name): &(String, String)| {
            if text.ends_with(&format!(".{name}")) && !text.contains(' ') {
                text.clone()
            } else {
                format!("{text} AS {name}")
            }
        };
        let head = Words::new("SELECT")
            .when(select.distinct == Some(Distinct::Distinct), "DISTINCT")
            .and(items.iter().map(spell).join(", "));
        let clauses = [
            ("FROM", Some(from.join(", ")).filter(|list| !list.is_empty())),
            ("WHERE", condition(&select.selection)?),
            ("GROUP BY", Some(keys.join(", ")).filter(|list| !list.is_empty())),
            ("HAVING", condition(&select.having)?),
        ];
        let lines = clauses.into_iter().filter_map(|(keyword, text)| Some(format!("{keyword} {}", text?)));
        Some(([head.end()].into_iter().chain(lines).join("\n"), columns))
    }

    fn joins<'s>(&'s self, from: &mut TableWithJoins, translator: &mut Translator<'s>) -> Option<String> {
        flatten(from);
        let mut text = self.relation(&from.relation, translator)?;
        for join in &from.joins {
            let (keyword, condition) = match &join.join_operator {
                JoinOperator::Join(JoinConstraint::On(on)) | JoinOperator::Inner(JoinConstraint::On(on)) => {
                    ("JOIN", on)
                }
                JoinOperator::Left(JoinConstraint::On(on)) | JoinOperator::LeftOuter(JoinConstraint::On(on)) => {
                    ("LEFT JOIN", on)
                }
                _ => return None,
            };
            let relation = self.relation(&join.relation, translator)?;
            text = format!("{text}\n{keyword} {relation} ON {}", translator.as_condition(condition, 0)?);
        }
        Some(text)
    }

    fn relation<'s>(&'s self, factor: &TableFactor, translator: &mut Translator<'s>) -> Option<String> {
        let TableFactor::Table { name, alias, args: None, .. } = factor else { return None };
        let (source, written) = (self.source, words(&name.to_string(), self.from).concat());
        let id =
            source.find_table(&written).map(|own| own.id).or(source.find(&source.views, &written).map(|own| own.id))?;
        let own = alias.as_ref().map(|alias| &alias.name).or(name.0.last()?.as_ident())?;
        let (alias, converted) = (identifier(own, self.from), self.target.name_of(id)?);
        let shown = (alias != converted.name).then(|| quote::identifier(&alias, self.to).into_owned());
        translator.sources.push(Source { alias: Some(alias), columns: self.target.columns_of(id) });
        Some(Words::new(quote::qualified(converted, self.to)).with("AS", shown).end())
    }
}
