//! Suggests groups of tables from their foreign keys and their names.

mod communities;
mod names;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crowfoot_schema::{ContextId, Diagram, Group, GroupId, TableId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use communities::{Tie, communities};
use names::{Named, drop_common_prefix, name_for};

/// A diagram with more cards than this is grouped when it is first arranged.
const LARGE: usize = 100;
const SMALLEST_GROUP: usize = 4;
/// A larger community is split if it can be.
const LARGEST_GROUP: usize = 64;

pub(crate) fn add_groups_if_large(diagram: &mut Diagram) {
    let sheet = &diagram.sheet;
    if sheet.placements.is_empty() && sheet.groups.is_empty() && ungrouped(diagram, None).len() > LARGE {
        let groups = suggest_groups(diagram, None);
        diagram.sheet.groups.extend(groups.into_iter().map(|group| (GroupId::random(), Arc::new(group))));
    }
}

/// Groups for the tables that are in none, in order of name. Tables that belong nowhere are left out.
pub fn suggest_groups(diagram: &Diagram, context: Option<ContextId>) -> Vec<Group> {
    let schema = &diagram.schema;
    let (views, tables): (Vec<_>, Vec<_>) =
        ungrouped(diagram, context).into_iter().partition(|&id| schema.views.contains(id));
    let names = tables.iter().filter_map(|&id| schema.name_of(id));
    let namespace = |name: &'_ crowfoot_schema::QualifiedName| {
        name.schema.clone().filter(|own| Some(own.as_str()) != schema.dialect.default_schema())
    };
    let mut named = names.map(|name| Named::new(namespace(name).as_deref(), &name.name)).collect_vec();
    drop_common_prefix(&mut named);
    let keys = key_ties(diagram, &tables);
    let mut referrers = vec![0; tables.len()];
    keys.iter().for_each(|&(_, parent, _)| referrers[parent] += 1);

    let existing = diagram.sheet_of(context).into_iter().flat_map(|sheet| sheet.groups.values());
    let mut taken: BTreeSet<String> = existing.map(|group| group.name.clone()).collect();
    let first_colour = taken.len();
    let mut groups = Vec::new();
    for members in clusters(&named, keys).into_iter().sorted_by_key(|members| Reverse(members.len())) {
        let central_first = members.iter().sorted_by_key(|&&member| Reverse(referrers[member]));
        let name = name_for(&central_first.map(|&member| &named[member]).collect_vec(), &mut taken);
        groups.push((name, members.iter().map(|&member| tables[member]).collect()));
    }
    if views.len() >= SMALLEST_GROUP {
        groups.push((name_for(&[&Named::new(None, "views")], &mut taken), views.into_iter().collect()));
    }
    groups.sort_by(|a: &(String, BTreeSet<TableId>), b| a.0.cmp(&b.0));
    groups
        .into_iter()
        .zip(first_colour..)
        .map(|((name, tables), colour)| Group { name, colour: colour as u8, tables })
        .collect()
}

/// The sheet's cards that are in no group, in order of name.
fn ungrouped(diagram: &Diagram, context: Option<ContextId>) -> Vec<TableId> {
    let schema = &diagram.schema;
    let Some(sheet) = diagram.sheet_of(context) else { return Vec::new() };
    let grouped: FxHashSet<&TableId> = sheet.groups.values().flat_map(|group| &group.tables).collect();
    let view = context.and_then(|id| diagram.contexts.get(&id));
    let tables = schema.tables.sorted().into_iter().filter(|table| table.partition_of.is_none()).map(|table| table.id);
    let cards = tables.chain(schema.views.sorted().into_iter().map(|view| view.id));
    cards.filter(|id| !grouped.contains(id) && view.is_none_or(|view| view.tables.contains(id))).collect()
}

/// From child to parent. A key into a hub says little, since tables of every domain have one.
fn key_ties(diagram: &Diagram, tables: &[TableId]) -> Vec<Tie> {
    let index_of: FxHashMap<TableId, usize> = tables.iter().copied().zip(0..).collect();
    let index = |id| index_of.get(&diagram.schema.partition_root(id)).copied();
    let pairs = diagram.schema.relations().filter_map(|(table, _, key)| index(table.id).zip(index(key.parent)));
    let pairs = pairs.filter(|(child, parent)| child != parent).sorted_unstable().dedup().collect_vec();
    let children = pairs.iter().map(|&(_, parent)| parent).counts();
    let weight = |parent| 1.0 / (1.0 + (children[&parent] as f64 / 16.0).powi(2));
    pairs.iter().map(|&(child, parent)| (child, parent, weight(parent))).collect()
}

/// Ties each table to an extra node for its namespace, its first word and its first two words.
/// Gives the number of nodes with those.
fn add_name_ties(named: &[Named], ties: &mut Vec<Tie>) -> usize {
    let mut sharers: BTreeMap<(&Option<String>, &[String]), Vec<usize>> = BTreeMap::new();
    for (index, table) in named.iter().enumerate() {
        for length in usize::from(table.namespace.is_none())..=table.stems.len().min(2) {
            sharers.entry((&table.namespace, &table.stems[..length])).or_default().push(index);
        }
    }
    let mut nodes = named.len();
    for ((_, stems), tables) in sharers.into_iter().filter(|(_, tables)| tables.len() > 1) {
        let weight = [2.0, 0.8, 0.5][stems.len()];
        ties.extend(tables.into_iter().map(|table| (table, nodes, weight)));
        nodes += 1;
    }
    nodes
}

fn clusters(named: &[Named], mut ties: Vec<Tie>) -> Vec<Vec<usize>> {
    let nodes = add_name_ties(named, &mut ties);
    let by_label = |labels: &[usize]| {
        let mut clusters: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        (0..named.len()).for_each(|table| clusters.entry(labels[table]).or_default().push(table));
        clusters
    };
    // Modularity lumps small communities together in a large graph, unless the resolution grows with it.
    let resolution = (named.len() as f64 / 400.0).max(1.0);
    let mut labels = communities(nodes, &ties, resolution);
    let finer = communities(nodes, &ties, 4.0 * resolution);
    for members in by_label(&labels).into_values().filter(|members| members.len() > LARGEST_GROUP) {
        members.into_iter().for_each(|table| labels[table] = nodes + finer[table]);
    }
    // A handful of tables joins the group that it has most to do with.
    let sizes: BTreeMap<usize, usize> = by_label(&labels).into_iter().map(|(label, all)| (label, all.len())).collect();
    let is_small = |table: usize| sizes[&labels[table]] < SMALLEST_GROUP;
    let mut pulls: BTreeMap<(usize, usize), f64> = BTreeMap::new();
    for &(a, b, weight) in ties.iter().filter(|(_, b, _)| *b < named.len()) {
        for (small, large) in [(a, b), (b, a)].into_iter().filter(|&(a, b)| is_small(a) && !is_small(b)) {
            *pulls.entry((labels[small], labels[large])).or_default() += weight;
        }
    }
    let strongest_last = pulls.into_iter().sorted_by(|a, b| a.1.total_cmp(&b.1));
    let homes: FxHashMap<usize, usize> = strongest_last.map(|(pair, _)| pair).collect();
    labels.iter_mut().for_each(|label| *label = homes.get(label).copied().unwrap_or(*label));
    by_label(&labels).into_values().filter(|members| members.len() >= SMALLEST_GROUP).collect()
}
