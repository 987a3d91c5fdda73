//! Checks of how foreign keys join up.

use crowfoot_schema::{Action, Deferral, ForeignKey, TableId};
use itertools::Itertools;
use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Relation;
use crate::lint::{Fault, Fix, Lint};

/// A delete that reaches this many levels below its table is deep.
const DEEP_CASCADE: usize = 4;

/// Edges lead from a parent to its child.
type Graph = DiGraphMap<TableId, (), FxBuildHasher>;

fn relations<'a>(lint: &Lint<'a>, keep: impl Fn(&Relation) -> bool) -> (Vec<Relation<'a>>, Graph) {
    let relations: Vec<_> =
        lint.tables.iter().flat_map(|table| Relation::all(lint.schema, table)).filter(keep).collect();
    let graph = Graph::from_edges(relations.iter().map(|relation| (relation.parent.id, relation.child.id)));
    (relations, graph)
}

pub fn required_cycle(lint: &mut Lint) {
    let (relations, graph) = relations(lint, |relation| {
        relation.child.id != relation.parent.id
            && relation.constraint.deferral == Deferral::NotDeferrable
            && relation.columns().all(|column| !column.nullable)
    });
    let cycles: Vec<_> = kosaraju_scc(&graph).into_iter().filter(|tables| tables.len() > 1).collect();
    let cycle_of: FxHashMap<_, _> =
        cycles.iter().enumerate().flat_map(|(at, tables)| tables.iter().map(move |&table| (table, at))).collect();
    let within = relations.iter().filter_map(|relation| {
        let cycle = cycle_of.get(&relation.child.id)?;
        (cycle_of.get(&relation.parent.id) == Some(cycle)).then_some((*cycle, relation))
    });
    for (cycle, relation @ Relation { child, key, .. }) in within.unique_by(|(cycle, _)| *cycle) {
        let others = cycles[cycle]
            .iter()
            .filter(|&&id| id != child.id)
            .map(|&id| lint.schema.short_name(id))
            .sorted()
            .join(", ");
        let column = relation.columns().find(|column| !child.primary_key().contains(&column.id));
        let fault = Fault::new(format!("is in a cycle of required foreign keys with {others}"));
        lint.report(child, &key.columns, fault.fixed_by(column.map(|column| Fix::set_nullable(child, column, true))));
    }
}

pub fn deep_cascade(lint: &mut Lint) {
    let (_, graph) = relations(lint, |relation| {
        relation.key.on_delete == Action::Cascade && relation.child.id != relation.parent.id
    });
    // Components come children first, so each table's depth is known before its parents ask for it.
    let mut deepest = FxHashMap::<TableId, (usize, TableId)>::default();
    for tables in kosaraju_scc(&graph) {
        let below = |table| {
            graph.neighbors(table).filter_map(|child| deepest.get(&child).map(|&(depth, last)| (depth + 1, last)))
        };
        let by_depth_then_name = |&(depth, last): &(usize, TableId)| (depth, lint.schema.name_of(last));
        let depths: Vec<_> = tables
            .iter()
            .map(|&table| (table, below(table).max_by_key(by_depth_then_name).unwrap_or((0, table))))
            .collect();
        deepest.extend(depths);
    }
    for table in lint.tables {
        let is_top = graph.neighbors_directed(table.id, Direction::Incoming).next().is_none();
        if let Some(&(depth, last)) = deepest.get(&table.id).filter(|(depth, _)| is_top && *depth >= DEEP_CASCADE) {
            let fault = Fault::new(format!(
                "starts a cascade of deletes {depth} tables deep, down to {}",
                lint.schema.short_name(last)
            ));
            lint.report(table, &[], fault);
        }
    }
}

pub fn multiple_cascade_paths(lint: &mut Lint) {
    for event in ["delete", "update"] {
        let action = |key: &ForeignKey| if event == "delete" { key.on_delete } else { key.on_update };
        let (relations, _) =
            relations(lint, |relation| !matches!(action(relation.key), Action::NoAction | Action::Restrict));
        let by_parent = relations.iter().enumerate().into_group_map_by(|(_, relation)| relation.parent.id);
        let mut reported = FxHashSet::default();
        for start in lint.tables {
            let (mut reached, mut pending) = (FxHashSet::from_iter([start.id]), vec![start.id]);
            while let Some(table) = pending.pop() {
                for (at, Relation { child, key, .. }) in by_parent.get(&table).into_iter().flatten() {
                    if reached.insert(child.id) {
                        pending.extend((action(key) == Action::Cascade).then_some(child.id));
                    } else if reported.insert(*at) {
                        let fault = Fault::new(format!("is reached twice by one {event} of {}", lint.name(start)));
                        lint.report(child, &key.columns, fault);
                    }
                }
            }
        }
    }
}
