//! The order in which objects can be created; backwards, the order in which they can be dropped.

use crowfoot_schema::*;
use crowfoot_sql::tokens::{TokenKind, tokens};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered};
use rustc_hash::FxHashMap;

use super::types;
use crate::text::names;

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Type(&'a UserType),
    Function(&'a Function),
    /// One that others may build on, such as a collation or an operator.
    Attachment(&'a Attachment),
    Table(&'a Table),
    View(&'a View),
}

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Required,
    /// Better met, but a cycle may break it: a foreign key or a default can be added later.
    Preferred,
}

impl<'a> Item<'a> {
    fn name(self) -> &'a QualifiedName {
        match self {
            Self::Type(own) => &own.name,
            Self::Function(own) => &own.name,
            Self::Attachment(own) => &own.name,
            Self::Table(own) => &own.name,
            Self::View(own) => &own.name,
        }
    }

    pub fn object(self) -> Option<Dependency> {
        match self {
            Self::Type(own) => Some(Dependency::Type(own.id)),
            Self::Function(own) => Some(Dependency::Function(own.id)),
            Self::Attachment(_) => None,
            Self::Table(own) => Some(Dependency::Table(own.id)),
            Self::View(own) => Some(Dependency::Table(own.id)),
        }
    }
}

/// Every expression in a table.
pub fn expressions(table: &Table) -> impl Iterator<Item = &str> {
    let defaults = table.columns.iter().filter_map(|column| column.default.as_deref());
    let checks = table.constraints.iter().filter_map(|constraint| match &constraint.kind {
        ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) => Some(check.expression.as_str()),
        _ => None,
    });
    defaults.chain(checks).chain(table.indexes.iter().flat_map(Index::expressions)).chain(fixed_expressions(table))
}

/// Those that cannot be added after the table is created.
fn fixed_expressions(table: &Table) -> impl Iterator<Item = &str> {
    let generated = table.columns.iter().filter_map(|column| Some(column.generated.as_ref()?.expression.as_str()));
    generated.chain(table.partition_by.as_deref())
}

/// The objects of `schema` that are `wanted`, and `attachments`, each after those that it needs.
pub fn in_order<'a>(
    schema: &'a Schema,
    is_wanted: impl Fn(Dependency) -> bool,
    attachments: &[&'a Attachment],
) -> Vec<Item<'a>> {
    let items = (schema.types.sorted().into_iter().map(|own| Item::Type(own)))
        .chain(schema.functions.sorted().into_iter().map(|own| Item::Function(own)))
        .chain(attachments.iter().map(|own| Item::Attachment(own)))
        .chain(schema.tables.sorted().into_iter().map(|own| Item::Table(own)))
        .chain(schema.views.sorted().into_iter().map(|own| Item::View(own)));
    let mut graph = Graph { schema, needs: DiGraph::new(), by_id: FxHashMap::default(), by_name: FxHashMap::default() };
    for item in items.filter(|item| item.object().is_none_or(&is_wanted)) {
        let node = graph.needs.add_node(item);
        graph.by_id.extend(item.object().map(|object| (object, node)));
        graph.by_name.entry(schema.dialect.fold(&item.name().name)).or_default().push(node);
    }
    for node in graph.needs.node_indices() {
        graph.connect(node);
    }
    let preferred = post_order(&graph.needs, graph.needs.node_indices(), |_| true);
    let order = post_order(&graph.needs, preferred, |need| need == Need::Required);
    order.into_iter().map(|node| graph.needs[node]).collect()
}

pub fn views_in_order(schema: &Schema) -> impl Iterator<Item = &View> {
    let is_view = |object: Dependency| object.table().is_some_and(|id| schema.views.contains(id));
    in_order(schema, is_view, &[])
        .into_iter()
        .filter_map(|item| if let Item::View(view) = item { Some(view) } else { None })
}

fn post_order(
    needs: &DiGraph<Item<'_>, Need>,
    roots: impl IntoIterator<Item = NodeIndex>,
    counts: impl Fn(Need) -> bool,
) -> Vec<NodeIndex> {
    let graph = EdgeFiltered::from_fn(needs, |edge| counts(*edge.weight()));
    let (mut search, mut order) = (DfsPostOrder::empty(&graph), Vec::new());
    for root in roots {
        search.move_to(root);
        order.extend(std::iter::from_fn(|| search.next(&graph)));
    }
    order
}

struct Graph<'a> {
    schema: &'a Schema,
    needs: DiGraph<Item<'a>, Need>,
    by_id: FxHashMap<Dependency, NodeIndex>,
    by_name: FxHashMap<Name, Vec<NodeIndex>>,
}

/// A name in an expression may as well be a column's, so only these kinds are taken at their word.
fn is_callable(item: Item<'_>) -> bool {
    matches!(item, Item::Function(_) | Item::Type(_) | Item::Attachment(_))
}

impl Graph<'_> {
    fn connect(&mut self, node: NodeIndex) {
        let (mut required, mut preferred) = (Vec::new(), Vec::new());
        let has_type = |item: Item<'_>| !matches!(item, Item::Function(_));
        match self.needs[node] {
            Item::Type(user_type) => {
                required.extend(types::parts(user_type).flat_map(|part| self.of_type(part)));
                if let TypeKind::Domain(Domain { collation: Some(name), .. }) = &user_type.kind {
                    required.extend(self.attached(name));
                }
                required.extend(types::texts(user_type).into_iter().flat_map(|text| self.named(text, is_callable)));
            }
            Item::Function(function) => {
                let definition = function.definition.as_str();
                required.extend(self.listed(&function.depends_on));
                if self.schema.dialect == Dialect::Postgres {
                    let body = tokens(definition, Dialect::Postgres)
                        .find(|token| token.kind == TokenKind::String && token.text.starts_with('$'));
                    let is_aggregate = function.kind == FunctionKind::Aggregate;
                    let head = &definition[..body.map_or(definition.len(), |body| body.start)];
                    required.extend(self.named(head, |item| is_aggregate && is_callable(item)));
                    required.extend(function.arguments.iter().flat_map(|argument| self.of_type(argument)));
                    required.extend(function.returns.iter().flat_map(|returned| self.named(returned, has_type)));
                    preferred.extend(self.named(head, |_| head.contains('%')));
                } else if self.schema.dialect == Dialect::SqlServer {
                    preferred.extend(self.named(definition, |_| true));
                }
            }
            Item::Attachment(attachment) => {
                required.extend(self.listed(&attachment.depends_on));
                let is_earlier = |item: Item<'_>| !matches!(item, Item::Attachment(other) if other.definition > attachment.definition && other.name == attachment.name);
                preferred.extend(self.named(&attachment.definition, is_earlier));
            }
            Item::Table(table) => {
                let parents = table.partition_of.iter().map(|partition| &partition.parent).chain(&table.inherits);
                required.extend(parents.filter_map(|&parent| self.by_id.get(&Dependency::Table(parent))));
                required.extend(table.columns.iter().flat_map(|column| self.of_type(&column.data_type)));
                let collations = table.columns.iter().filter_map(|column| column.collation.as_deref());
                required.extend(
                    collations
                        .chain(table.options.get("server").map(String::as_str))
                        .flat_map(|name| self.attached(name)),
                );
                required.extend(fixed_expressions(table).flat_map(|text| self.named(text, is_callable)));
                let calls = expressions(table).filter(|text| text.contains('('));
                preferred.extend(calls.flat_map(|text| self.named(text, is_callable)));
                preferred
                    .extend(table.foreign_keys().filter_map(|(_, key)| self.by_id.get(&Dependency::Table(key.parent))));
            }
            Item::View(view) => {
                required.extend(self.listed(&view.depends_on));
                preferred.extend(self.named(&view.query, |item| is_callable(item) || view.depends_on.is_empty()));
            }
        }
        for (mut targets, need) in [(required, Need::Required), (preferred, Need::Preferred)] {
            // Dependencies may be listed in the order of their random ids.
            targets.sort();
            targets.dedup();
            for target in targets {
                self.needs.add_edge(node, target, need);
            }
        }
    }

    fn listed(&self, needs: &[Dependency]) -> Vec<NodeIndex> {
        let whole = needs.iter().map(|&needed| needed.table().map_or(needed, Dependency::Table));
        whole.filter_map(|needed| self.by_id.get(&needed).copied()).collect()
    }

    fn named(&self, text: &str, is_meant: impl Fn(Item<'_>) -> bool) -> Vec<NodeIndex> {
        let nodes = names(text, self.schema.dialect).filter_map(|name| self.by_name.get(&name)).flatten();
        nodes.copied().filter(|&node| is_meant(self.needs[node])).collect()
    }

    /// The collation or the foreign server of this name.
    fn attached(&self, name: &str) -> impl Iterator<Item = NodeIndex> {
        let nodes = self.by_name.get(name).into_iter().flatten().copied();
        nodes.filter(|&node| matches!(self.needs[node], Item::Attachment(_)))
    }

    /// The user type, or the table or view whose row type this is.
    fn of_type(&self, data_type: &DataType) -> Option<NodeIndex> {
        let name = data_type.element().rsplit('.').next()?.trim_matches(['"', '[', ']']);
        let nodes = self.by_name.get(&self.schema.dialect.fold(name))?.iter().copied();
        let own = self.schema.user_type(data_type).map(|user_type| Dependency::Type(user_type.id));
        let is_row_type =
            own.is_none() && self.schema.dialect == Dialect::Postgres && data_type.family() == TypeFamily::Other;
        nodes.into_iter().find(|&node| match self.needs[node] {
            Item::Table(_) | Item::View(_) => is_row_type,
            item => own.is_some() && item.object() == own,
        })
    }
}
