//! Undoes what an engine does to a view's query: expanded stars, added aliases, bracketed joins.

use std::ops::ControlFlow;

use crowfoot_schema::{Dialect, Name, Schema};
use crowfoot_sql::quote;
use rustc_hash::{FxHashMap, FxHashSet};
use sqlparser::ast::*;

use super::parse_query;
use super::tree::{self, Node, identifier};
use crate::text::{folded_name, names, replace_tokens, words};

/// The tree of `text`, which is to be compared with `other`.
pub fn tree(text: &str, other: &str, schema: &Schema, ignores_names: bool) -> Option<Node> {
    let mut query = parse_query(&without_numbered_aliases(text, other, schema), schema.dialect)?;
    while let SetExpr::Query(inner) = &*query.body
        && (query.with.is_none() && query.order_by.is_none() && query.limit_clause.is_none() && query.fetch.is_none())
    {
        query = inner.clone();
    }
    let _ = VisitMut::visit(&mut query, &mut Normaliser { schema, defined: FxHashMap::default() });
    if ignores_names {
        selects(&mut query.body).into_iter().for_each(|select| remove_aliases(select, |_, _| true));
    }
    tree::of(&mut *query, schema.dialect)
}

/// Where a query reads `t` twice, PostgreSQL calls the second `t_1`.
fn without_numbered_aliases(text: &str, other: &str, schema: &Schema) -> String {
    let dialect = schema.dialect;
    let known: FxHashSet<_> = names(other, dialect).collect();
    let own: FxHashSet<_> = names(text, dialect).collect();
    replace_tokens(text, dialect, |token| {
        let name = folded_name(token, dialect).filter(|name| !known.contains(name))?;
        let (stem, _) = name.rsplit_once('_').filter(|(_, number)| number.parse::<u8>().is_ok())?;
        let is_alias = text.contains(&format!("{}.", token.text)) && schema.tables.alike(&name).next().is_none();
        (is_alias && known.contains(stem) && own.contains(stem)).then(|| quote::identifier(stem, dialect).into_owned())
    })
}

struct Normaliser<'a> {
    schema: &'a Schema,
    /// The columns of each `WITH` query met so far.
    defined: FxHashMap<Name, Option<Vec<Ident>>>,
}

impl VisitorMut for Normaliser<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        self.normalise(query);
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &mut Expr) -> ControlFlow<()> {
        // One row settles `EXISTS`, and MariaDB says so with `LIMIT 1`.
        if let Expr::Exists { subquery, .. } = expression {
            subquery.limit_clause.take_if(|limit| limit.to_string().trim() == "LIMIT 1");
        }
        // In `t.tags[1]` the parser takes `t` for a value and `tags` for its field.
        if let Expr::CompoundFieldAccess { root, access_chain } = expression
            && let (Expr::Identifier(table), Some(AccessExpr::Dot(Expr::Identifier(column)))) =
                (&**root, access_chain.first())
        {
            **root = Expr::CompoundIdentifier(vec![table.clone(), column.clone()]);
            access_chain.remove(0);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        let dialect = self.schema.dialect;
        match factor {
            TableFactor::NestedJoin { table_with_joins, .. } => flatten(table_with_joins),
            TableFactor::Table { name, alias, args, .. } => {
                if dialect.is_mysql_family() {
                    name.0.drain(..name.0.len().saturating_sub(1));
                }
                let own = last(name).map(|own| identifier(own, dialect));
                // PostgreSQL repeats a function's alias as the name of its one column.
                if let Some(alias) = alias.as_mut().filter(|_| args.is_some()) {
                    alias.columns.pop_if(|column| column.name.value == alias.name.value);
                }
                alias.take_if(|alias| alias.columns.is_empty() && Some(identifier(&alias.name, dialect)) == own);
            }
            TableFactor::UNNEST { alias: Some(alias), .. } | TableFactor::Function { alias: Some(alias), .. } => {
                alias.columns.pop_if(|column| column.name.value == alias.name.value);
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

fn last(name: &ObjectName) -> Option<&Ident> {
    name.0.last()?.as_ident()
}

/// The branches of a query, first to last.
fn selects(body: &mut SetExpr) -> Vec<&mut Select> {
    let (mut found, mut waiting) = (Vec::new(), vec![body]);
    while let Some(body) = waiting.pop() {
        match body {
            SetExpr::Select(select) => found.push(&mut **select),
            SetExpr::Query(query) => waiting.push(&mut query.body),
            SetExpr::SetOperation { left, right, .. } => waiting.extend([&mut **right, &mut **left]),
            _ => {}
        }
    }
    found
}

fn remove_aliases(select: &mut Select, is_unwanted: impl Fn(&Expr, &Ident) -> bool) {
    for item in &mut select.projection {
        if let SelectItem::ExprWithAlias { expr, alias } = item
            && is_unwanted(expr, alias)
        {
            *item = SelectItem::UnnamedExpr(expr.clone());
        }
    }
}

/// The name that a select item has when it is given none.
pub fn implied_name(mut expression: &Expr) -> Option<Ident> {
    while let Expr::Nested(inner) | Expr::Cast { expr: inner, .. } = expression {
        expression = inner;
    }
    match expression {
        Expr::Identifier(name) => Some(name.clone()),
        Expr::CompoundIdentifier(path) => path.last().cloned(),
        Expr::Function(function) => last(&function.name).cloned(),
        Expr::Case { .. } => Some("case".into()),
        Expr::Array(_) => Some("array".into()),
        Expr::Exists { .. } => Some("exists".into()),
        Expr::Extract { .. } => Some("extract".into()),
        Expr::Substring { .. } => Some("substring".into()),
        Expr::Trim { .. } => Some("btrim".into()),
        _ => None,
    }
}

fn output(item: &SelectItem) -> Option<(&Expr, Option<Ident>)> {
    match item {
        SelectItem::UnnamedExpr(expression) => Some((expression, implied_name(expression))),
        SelectItem::ExprWithAlias { expr, alias } => Some((expr, Some(alias.clone()))),
        _ => None,
    }
}

/// `((a JOIN b) JOIN c)` is `a JOIN b JOIN c`.
pub fn flatten(from: &mut TableWithJoins) {
    while let TableFactor::NestedJoin { table_with_joins, alias: None } = &from.relation {
        let mut inner = TableWithJoins::clone(table_with_joins);
        inner.joins.append(&mut from.joins);
        *from = inner;
    }
    for join in &mut from.joins {
        if matches!(join.join_operator, JoinOperator::CrossJoin(JoinConstraint::None)) {
            join.join_operator = JoinOperator::Join(JoinConstraint::None);
        }
    }
}

/// MySQL prints `a, b` as `a JOIN b`.
fn join_list(from: &mut Vec<TableWithJoins>) {
    let others = from.split_off(from.len().min(1));
    let Some(first) = from.first_mut() else { return };
    first.joins.extend(others.into_iter().map(|other| Join {
        relation: match other.joins.is_empty() {
            true => other.relation,
            false => TableFactor::NestedJoin { table_with_joins: Box::new(other), alias: None },
        },
        global: false,
        join_operator: JoinOperator::Join(JoinConstraint::None),
    }));
}

/// MySQL prints `a RIGHT JOIN b` as `b LEFT JOIN a`.
fn turn_right_join(from: &mut TableWithJoins) {
    if let Some(join) = from.joins.first_mut()
        && let JoinOperator::Right(constraint) | JoinOperator::RightOuter(constraint) = &join.join_operator
    {
        join.join_operator = JoinOperator::Left(constraint.clone());
        std::mem::swap(&mut from.relation, &mut join.relation);
    }
}

/// MySQL prints `USING (c)` as `ON a.c = b.c`.
fn spell_out_using(join: &mut Join) {
    use JoinOperator::{Inner, Left, LeftOuter};
    let (JoinOperator::Join(constraint) | Inner(constraint) | Left(constraint) | LeftOuter(constraint)) =
        &mut join.join_operator
    else {
        return;
    };
    let JoinConstraint::Using(columns) = constraint else { return };
    let pair = |left, op, right| Expr::BinaryOp { left: Box::new(left), op, right: Box::new(right) };
    let columns = columns.iter().filter_map(last).cloned().map(Expr::Identifier);
    let equalities = columns.map(|column| pair(column.clone(), BinaryOperator::Eq, column));
    if let Some(all) = equalities.reduce(|left, right| pair(left, BinaryOperator::And, right)) {
        *constraint = JoinConstraint::On(all);
    }
}

impl Normaliser<'_> {
    /// Returns the names of the query's columns, if all are known.
    fn normalise(&mut self, query: &mut Query) -> Option<Vec<Ident>> {
        let dialect = self.schema.dialect;
        for definition in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
            let columns = self.normalise(&mut definition.query);
            let listed: Vec<_> = definition.alias.columns.iter().map(|column| column.name.clone()).collect();
            let columns = if listed.is_empty() { columns } else { Some(listed) };
            self.defined.insert(identifier(&definition.alias.name, dialect), columns);
        }
        let mut branches = selects(&mut query.body);
        for (position, select) in branches.iter_mut().enumerate() {
            self.normalise_select(select);
            remove_aliases(select, |expression, alias| position > 0 || is_made_up(expression, alias, dialect));
        }
        let first = branches.first()?;
        if let Some(OrderBy { kind: OrderByKind::Expressions(order), .. }) = &mut query.order_by {
            order.iter_mut().for_each(|key| resolve(&mut key.expr, &first.projection, dialect));
        }
        first.projection.iter().map(|item| output(item)?.1).collect()
    }

    fn normalise_select(&mut self, select: &mut Select) {
        select.from.iter_mut().for_each(flatten);
        if self.schema.dialect.is_mysql_family() {
            join_list(&mut select.from);
            select.from.iter_mut().flat_map(|from| &mut from.joins).for_each(spell_out_using);
            // It prints `WHERE active` as `where active <> 0`.
            if let Some(column @ (Expr::Identifier(_) | Expr::CompoundIdentifier(_))) = &mut select.selection {
                let (left, zero) = (Box::new(column.clone()), Expr::value(Value::Number("0".to_owned(), false)));
                *column = Expr::BinaryOp { left, op: BinaryOperator::NotEq, right: Box::new(zero) };
            }
        }
        if select.projection.iter().any(|item| output(item).is_none())
            && let Some(expanded) = self.expand_stars(select)
        {
            select.projection = expanded;
        }
        if self.schema.dialect.is_mysql_family() {
            select.from.iter_mut().for_each(turn_right_join);
        }
        if let GroupByExpr::Expressions(keys, _) = &mut select.group_by {
            keys.iter_mut().for_each(|key| resolve(key, &select.projection, self.schema.dialect));
        }
    }

    fn expand_stars(&mut self, select: &mut Select) -> Option<Vec<SelectItem>> {
        let dialect = self.schema.dialect;
        let factors = select.from.iter_mut().flat_map(|from| {
            std::iter::once(&mut from.relation).chain(from.joins.iter_mut().map(|join| &mut join.relation))
        });
        let sources: Vec<_> = factors.map(|factor| self.columns_of(factor)).collect();
        let mut expanded = Vec::new();
        for item in &select.projection {
            let chosen: Vec<_> = match item {
                SelectItem::Wildcard(_) => sources.iter().map(Option::as_ref).collect::<Option<_>>()?,
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    let wanted = identifier(last(name)?, dialect);
                    vec![sources.iter().flatten().find(|(source, _)| identifier(source, dialect) == wanted)?]
                }
                other => {
                    expanded.push(other.clone());
                    continue;
                }
            };
            for (source, columns) in chosen {
                let path = |column: &Ident| Expr::CompoundIdentifier(vec![source.clone(), column.clone()]);
                expanded.extend(columns.iter().map(path).map(SelectItem::UnnamedExpr));
            }
        }
        Some(expanded)
    }

    /// The name by which the query knows this source, and its columns.
    fn columns_of(&mut self, factor: &mut TableFactor) -> Option<(Ident, Vec<Ident>)> {
        let schema = self.schema;
        match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                let own = last(name)?;
                let known_as = alias.as_ref().map_or(own, |alias| &alias.name).clone();
                if let Some(columns) = self.defined.get(&identifier(own, schema.dialect)) {
                    return Some((known_as, columns.clone()?));
                }
                let text = words(&name.to_string(), schema.dialect).concat();
                let view = || schema.find(&schema.views, &text).map(|view| &view.columns);
                let columns = schema.find_table(&text).map(|table| &table.columns).or_else(view)?;
                Some((known_as, columns.iter().map(|column| Ident::with_quote('"', column.name.as_str())).collect()))
            }
            TableFactor::Derived { subquery, alias: Some(alias), .. } if alias.columns.is_empty() => {
                Some((alias.name.clone(), self.normalise(subquery)?))
            }
            _ => None,
        }
    }
}

/// Whether the item would have this name without its alias.
fn is_made_up(expression: &Expr, alias: &Ident, dialect: Dialect) -> bool {
    let name = identifier(alias, dialect);
    let is_column = matches!(expression, Expr::Identifier(_) | Expr::CompoundIdentifier(_));
    if dialect.is_mysql_family() && !is_column {
        // MySQL names the item after its text, as that was typed.
        return name.starts_with("name_exp_") || name.contains(|letter| "(+*/".contains(letter));
    }
    name == "?column?" || implied_name(expression).is_some_and(|implied| identifier(&implied, dialect) == name)
}

/// Replaces a key of `ORDER BY` or `GROUP BY` that is a select item's number or alias with that item.
fn resolve(key: &mut Expr, projection: &[SelectItem], dialect: Dialect) {
    let item = match key {
        Expr::Value(number) => number.to_string().parse::<usize>().ok().and_then(|n| projection.get(n.checked_sub(1)?)),
        Expr::Identifier(name) => projection.iter().find(|item| {
            matches!(item, SelectItem::ExprWithAlias { alias, .. } if identifier(alias, dialect) == identifier(name, dialect))
        }),
        _ => None,
    };
    if let Some((expression, _)) = item.and_then(output) {
        *key = expression.clone();
    }
}
