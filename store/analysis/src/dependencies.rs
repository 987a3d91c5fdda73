//! Which tables and context views depend on which. A partition counts as its parent.

use std::collections::{BTreeMap, BTreeSet};

use crowfoot_schema::{ConstraintId, ContextId, Diagram, Schema, TableId};
use crowfoot_sql::quote;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex, UnGraph};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

/// A foreign key or a virtual relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub id: ConstraintId,
    /// The table that holds the constraint: the child, or a partition of it.
    pub owner: TableId,
    pub child: TableId,
    pub parent: TableId,
}

impl Link {
    /// The names of the child's columns, each with the parent's column that it refers to.
    pub fn column_pairs(self, schema: &Schema) -> Vec<(&str, &str)> {
        let pairs = || {
            let owner = schema.tables.get(self.owner)?;
            let key = owner.constraint(self.id)?.relation()?;
            let referred = schema.tables.get(key.parent)?.column_names(&key.parent_columns);
            Some(owner.column_names(&key.columns).into_iter().zip(referred).collect())
        };
        pairs().unwrap_or_default()
    }

    /// `orders.customer_id = customers.id`, in words and not quoted as SQL.
    pub fn condition(self, schema: &Schema) -> String {
        let [child, parent] = [self.child, self.parent].map(|table| schema.short_name(table));
        let pairs = self.column_pairs(schema).into_iter().map(|(from, to)| format!("{child}.{from} = {parent}.{to}"));
        pairs.collect::<Vec<_>>().join(" and ")
    }
}

/// A query that starts at `from` and makes these joins in order.
pub fn join_sql(schema: &Schema, from: TableId, joins: &[Link]) -> String {
    let table = |id| schema.name_of(id).map(|name| quote::qualified(name, schema.dialect)).unwrap_or_default();
    let column = |id, name| format!("{}.{}", table(id), quote::identifier(name, schema.dialect));
    let (mut sql, mut reached) = (format!("SELECT *\nFROM {}", table(from)), from);
    for link in joins {
        reached = if reached == link.child { link.parent } else { link.child };
        let pairs = link.column_pairs(schema).into_iter();
        let equalities: Vec<_> =
            pairs.map(|(own, its)| format!("{} = {}", column(link.child, own), column(link.parent, its))).collect();
        sql += &format!("\nJOIN {} ON {}", table(reached), equalities.join(" AND "));
    }
    sql
}

/// Every relation, in the order of the child tables' names.
fn links(schema: &Schema) -> impl Iterator<Item = Link> {
    schema.tables.sorted().into_iter().flat_map(move |table| {
        table.relations().map(move |(constraint, key)| Link {
            id: constraint.id,
            owner: table.id,
            child: schema.partition_root(table.id),
            parent: schema.partition_root(key.parent),
        })
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Towards {
    /// What a table refers to.
    Parents,
    /// What refers to it.
    Children,
    Both,
}

/// The graph of a schema's relations. It is built in the order of names, so its answers are stable.
pub struct Relations {
    graph: DiGraph<TableId, Link>,
    nodes: FxHashMap<TableId, NodeIndex>,
}

impl Relations {
    pub fn of(schema: &Schema) -> Self {
        let mut graph = DiGraph::new();
        let nodes: FxHashMap<_, _> =
            schema.tables.sorted().into_iter().map(|table| (table.id, graph.add_node(table.id))).collect();
        for link in links(schema) {
            if let Some((&child, &parent)) = nodes.get(&link.child).zip(nodes.get(&link.parent)) {
                graph.add_edge(child, parent, link);
            }
        }
        Self { graph, nodes }
    }

    /// The tables within so many hops, each with its distance: the nearest first, then by name.
    /// The starting tables are not among them.
    pub fn neighbours(&self, from: &[TableId], hops: usize, towards: Towards) -> Vec<(TableId, usize)> {
        let directions = match towards {
            Towards::Parents => &[Outgoing][..],
            Towards::Children => &[Incoming],
            Towards::Both => &[Outgoing, Incoming],
        };
        let mut ring: BTreeSet<NodeIndex> = from.iter().filter_map(|table| self.nodes.get(table).copied()).collect();
        let mut seen: FxHashSet<_> = ring.iter().copied().collect();
        let mut found = Vec::new();
        for distance in 1..=hops {
            let next = ring.iter().flat_map(|&node| {
                directions.iter().flat_map(move |&direction| self.graph.neighbors_directed(node, direction))
            });
            ring = next.filter(|&node| seen.insert(node)).collect();
            if ring.is_empty() {
                break;
            }
            found.extend(ring.iter().map(|&node| (self.graph[node], distance)));
        }
        found
    }

    /// The fewest joins that lead from one table to the other, in order. Of equally short ways it
    /// takes the one that keeps away from hubs, since everything joins through `users`.
    pub fn join_path(&self, from: TableId, to: TableId) -> Option<Vec<Link>> {
        const JOIN_COST: u64 = 1 << 32;
        let (start, goal) = (*self.nodes.get(&from)?, *self.nodes.get(&to)?);
        let graph: UnGraph<_, _> = self.graph.clone().into_edge_type();
        let degrees: Vec<_> = graph.node_indices().map(|node| graph.edges(node).count() as u64).collect();
        let cost = |edge: petgraph::graph::EdgeReference<Link>| JOIN_COST + degrees[edge.target().index()];
        let (_, path) = astar(&graph, start, |node| node == goal, cost, |_| 0)?;
        let first_declared = |pair: &[NodeIndex]| graph.edges_connecting(pair[0], pair[1]).min_by_key(EdgeRef::id);
        path.windows(2).map(|pair| first_declared(pair).map(|edge| *edge.weight())).collect()
    }
}

/// The keys from one context view's tables to tables of another that the first does not hold too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arrow {
    pub from: ContextId,
    pub to: ContextId,
    pub links: Vec<Link>,
    pub in_cycle: bool,
}

/// How context views depend on each other. Every list is in the order of their names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ContextMap {
    pub views: Vec<ContextId>,
    pub arrows: Vec<Arrow>,
    /// Each view depends on the next, and the last on the first. All cycles can be too many to list,
    /// so this holds the shortest one through each arrow, the shortest first.
    pub cycles: Vec<Vec<ContextId>>,
}

impl ContextMap {
    pub fn of(diagram: &Diagram) -> Self {
        let mut views: Vec<_> = diagram.contexts.iter().collect();
        views.sort_by_key(|(_, view)| &view.name);
        let mut holders = FxHashMap::<TableId, Vec<usize>>::default();
        for (place, (_, view)) in views.iter().enumerate() {
            view.tables.iter().for_each(|&table| holders.entry(table).or_default().push(place));
        }
        let holding = |table| holders.get(&table).map_or(&[][..], Vec::as_slice);
        let mut between = BTreeMap::<(usize, usize), Vec<Link>>::new();
        for link in links(&diagram.schema) {
            for &from in holding(link.child).iter().filter(|from| !holding(link.parent).contains(from)) {
                holding(link.parent).iter().for_each(|&to| between.entry((from, to)).or_default().push(link));
            }
        }

        let graph = DiGraph::<(), (), usize>::from_edges(between.keys().copied());
        let id = |place: usize| *views[place].0;
        let (mut arrows, mut cycles) = (Vec::new(), BTreeSet::new());
        for ((from, to), links) in between {
            let cycle = shortest_cycle(&graph, from, to);
            arrows.push(Arrow { from: id(from), to: id(to), links, in_cycle: cycle.is_some() });
            cycles.extend(cycle.map(|cycle| (cycle.len(), cycle)));
        }
        let cycles = cycles.into_iter().map(|(_, cycle)| cycle.into_iter().map(id).collect()).collect();
        Self { views: (0..views.len()).map(id).collect(), arrows, cycles }
    }
}

/// It starts at its lowest node, so that one cycle has one spelling.
fn shortest_cycle(graph: &DiGraph<(), (), usize>, from: usize, to: usize) -> Option<Vec<usize>> {
    let (_, way_back) = astar(graph, to.into(), |node| node.index() == from, |_| 1, |_| 0)?;
    let mut cycle: Vec<_> = way_back.iter().map(|node| node.index()).collect();
    let lowest = (0..cycle.len()).min_by_key(|&place| cycle[place])?;
    cycle.rotate_left(lowest);
    Some(cycle)
}

#[cfg(test)]
mod tests {
    use crowfoot_schema::*;

    use super::*;

    /// One-letter tables: `ab` says that `a` refers to `b`.
    fn schema_of(relations: &str) -> Schema {
        let mut schema = Schema::default();
        for letter in relations.chars().filter(char::is_ascii_lowercase).collect::<BTreeSet<_>>() {
            let columns = vec![Column { id: ColumnId(1), ..Column::new("id", DataType::new("integer")) }];
            schema.tables.insert(Table { id: id(letter), columns, ..Table::new(schema.qualify(&letter.to_string())) });
        }
        for pair in relations.split(' ').map(|pair| pair.chars().map(id).collect::<Vec<_>>()) {
            let key = ConstraintKind::ForeignKey(ForeignKey::new(vec![ColumnId(1)], pair[1], vec![ColumnId(1)]));
            schema.tables.update(pair[0], |table| table.constraints.push(Constraint::new(None, key)));
        }
        schema
    }

    fn id(letter: char) -> TableId {
        TableId(letter.into())
    }

    #[test]
    fn neighbours_come_in_rings() {
        let relations = Relations::of(&schema_of("ab bc db ed aa"));
        assert_eq!(relations.neighbours(&[id('a')], 2, Towards::Both), [(id('b'), 1), (id('c'), 2), (id('d'), 2)]);
        assert_eq!(relations.neighbours(&[id('d')], usize::MAX, Towards::Children), [(id('e'), 1)]);
    }

    #[test]
    fn a_join_path_runs_either_way_and_avoids_hubs() {
        let schema = schema_of("ah bh xh yh ma mb pq");
        let relations = Relations::of(&schema);
        let path = relations.join_path(id('a'), id('b')).unwrap();
        assert_eq!(path.iter().map(|link| link.condition(&schema)).collect::<Vec<_>>(), ["m.id = a.id", "m.id = b.id"]);
        assert!(join_sql(&schema, id('a'), &path).ends_with("\nJOIN public.b ON public.m.id = public.b.id"));
        assert_eq!(relations.join_path(id('a'), id('p')), None);
    }

    #[test]
    fn the_context_map_counts_keys_and_finds_indirect_cycles() {
        let mut diagram = Diagram::new("", schema_of("ab xb bc ca cd de ed ax"));
        for (number, tables) in (0..).zip(["ax", "b", "c", "d", "e"]) {
            let view =
                ContextView { name: tables.into(), tables: tables.chars().map(id).collect(), ..Default::default() };
            diagram.contexts.insert(ContextId(number), view);
        }
        let map = ContextMap::of(&diagram);
        let arrows: Vec<_> =
            map.arrows.iter().map(|arrow| (arrow.from.0, arrow.to.0, arrow.links.len(), arrow.in_cycle)).collect();
        assert_eq!(arrows[..4], [(0, 1, 2, true), (1, 2, 1, true), (2, 0, 1, true), (2, 3, 1, false)]);
        assert_eq!(map.cycles, [[3, 4].map(ContextId).to_vec(), [0, 1, 2].map(ContextId).to_vec()]);
    }
}
