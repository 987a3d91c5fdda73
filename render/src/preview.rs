//! A read-only diagram of a change: the changed tables and their neighbours, laid out on their own.

use crowfoot_layout::{Rows, gather};
use crowfoot_schema::{Cancelled, Column, ColumnId, Diagram, Progress, Schema, Table, TableId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Scene, Theme, Tints};

const MOST_SUBJECTS: usize = 200;
/// Neighbours are added until there are this many cards, or twice as many as there are subjects.
const COMFORTABLE_CARDS: usize = 16;
/// A neighbour with more columns shows only its keys.
const MOST_NEIGHBOUR_COLUMNS: usize = 10;

pub struct Preview {
    pub scene: Scene,
    /// How many tables and views changed, whether they are shown or not.
    pub changed: usize,
    /// How many changed or neighbouring tables there was no room for.
    pub left_out: usize,
}

impl Preview {
    /// The two schemas share ids.
    pub fn of_change(old: &Schema, new: &Schema, theme: Theme, progress: &Progress) -> Result<Self, Cancelled> {
        let tints = Tints::between(old, new);
        Self::of(schema_with_dropped(old, new), tints.tables(), tints, theme, progress)
    }

    pub fn of_tables(
        schema: &Schema,
        tables: &[TableId],
        theme: Theme,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let tables = tables.iter().map(|&table| schema.partition_root(table)).unique().collect();
        Self::of(schema.clone(), tables, Tints::default(), theme, progress)
    }

    fn of(
        mut schema: Schema,
        mut subjects: Vec<TableId>,
        mut tints: Tints,
        theme: Theme,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        subjects.sort_by_key(|&table| schema.name_of(table));
        let mut neighbours = neighbours(&schema, &subjects, &tints);
        let wanted = subjects.len() + neighbours.len();
        subjects.truncate(MOST_SUBJECTS);
        let needed = neighbours.partition_point(|&(bond, _)| bond == Bond::ChangedRelation).min(MOST_SUBJECTS);
        neighbours.truncate(COMFORTABLE_CARDS.saturating_sub(subjects.len()).max(subjects.len()).max(needed));

        let changed = tints.cards.len();
        let shown: Vec<_> = subjects.into_iter().chain(neighbours.iter().map(|&(_, table)| table)).collect();
        let joined = joined_columns(&schema, &shown);
        for (_, table) in neighbours {
            if let Some(hidden @ 1..) = schema.tables.update(table, |table| keep_keys(table, &joined)) {
                tints.remarks.insert((table, None), format!("+{hidden} columns"));
            }
        }
        make_room_for_remarks(&mut schema, &tints);
        let mut scene = Scene::new(gather(&Diagram::new("", schema), &shown, Rows::All, progress)?, theme);
        scene.set_tints(tints);
        Ok(Self { scene, changed, left_out: wanted - shown.len() })
    }
}

/// Why a table is a neighbour, with the weightiest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bond {
    ChangedRelation,
    ChangedColumn,
    Parent,
    Child,
}

/// In the order in which they deserve a place.
fn neighbours(schema: &Schema, subjects: &[TableId], tints: &Tints) -> Vec<(Bond, TableId)> {
    let subjects: FxHashSet<_> = subjects.iter().copied().collect();
    let mut found = Vec::new();
    for (table, constraint, key) in schema.relations() {
        let (child, parent) = (schema.partition_root(table.id), schema.partition_root(key.parent));
        let (subject, columns, bond, neighbour) = match (subjects.contains(&child), subjects.contains(&parent)) {
            (true, false) => (child, &key.columns, Bond::Parent, parent),
            (false, true) => (parent, &key.parent_columns, Bond::Child, child),
            _ => continue,
        };
        let bond = if tints.lines.contains_key(&constraint.id) {
            Bond::ChangedRelation
        } else if columns.iter().any(|&column| tints.of_row(subject, column).is_some()) {
            Bond::ChangedColumn
        } else {
            bond
        };
        found.push((bond, neighbour));
    }
    found.sort_by_key(|&(bond, table)| (bond, schema.name_of(table)));
    found.into_iter().unique_by(|&(_, table)| table).collect()
}

/// The columns at the ends of the relations between these tables.
fn joined_columns(schema: &Schema, tables: &[TableId]) -> FxHashSet<ColumnId> {
    let relations = tables.iter().filter_map(|&table| schema.tables.get(table)).flat_map(|table| table.relations());
    let inner = relations.filter(|(_, key)| tables.contains(&key.parent));
    inner.flat_map(|(_, key)| key.columns.iter().chain(&key.parent_columns).copied()).collect()
}

/// Returns how many columns it took away.
fn keep_keys(table: &mut Table, joined: &FxHashSet<ColumnId>) -> usize {
    let (before, primary) = (table.columns.len(), table.primary_key().to_vec());
    if before > MOST_NEIGHBOUR_COLUMNS {
        table.columns.retain(|column| primary.contains(&column.id) || joined.contains(&column.id));
    }
    before - table.columns.len()
}

/// Cards are as wide as their names need, so in the preview's own copy each name carries its remark.
fn make_room_for_remarks(schema: &mut Schema, tints: &Tints) {
    for (&(table, column), remark) in &tints.remarks {
        let remark = format!(" {remark}");
        schema.views.update(table, |view| view.name.name.push_str(&remark));
        schema.tables.update(table, |table| match column.and_then(|column| table.column_mut(column)) {
            Some(column) => column.name.push_str(&remark),
            None if column.is_none() => table.name.name.push_str(&remark),
            None => {}
        });
    }
}

/// The new diagram with what was dropped still in its old place, so that it can be tinted there.
pub fn with_dropped(old: &Diagram, new: &Diagram) -> Diagram {
    let mut both = Diagram { schema: schema_with_dropped(&old.schema, &new.schema), ..new.clone() };
    for before in old.schema.tables.changes(&new.schema.tables).into_iter().filter_map(|change| change.before) {
        for (constraint, _) in before.relations() {
            if let Some(route) = old.sheet.routes.get(&constraint.id) {
                both.sheet.routes.entry(constraint.id).or_insert_with(|| route.clone());
            }
        }
    }
    for (table, change) in crowfoot_schema::map_changes(&old.sheet.placements, &new.sheet.placements) {
        if let (Some(placement), None) = (change.before, change.after) {
            both.sheet.placements.insert(table, placement);
        }
    }
    both
}

fn schema_with_dropped(old: &Schema, new: &Schema) -> Schema {
    let mut both = new.clone();
    for change in old.tables.changes(&new.tables) {
        let Some(before) = change.before else { continue };
        let restored = both.tables.update(before.id, |table| {
            restore_columns(&before.columns, &mut table.columns, |column| column.id);
            let dropped = before.relations().filter(|(constraint, _)| table.constraint(constraint.id).is_none());
            let dropped: Vec<_> = dropped.map(|(constraint, _)| constraint.clone()).collect();
            table.constraints.extend(dropped);
        });
        restored.unwrap_or_else(|| both.tables.insert(before));
    }
    for before in old.views.changes(&new.views).into_iter().filter_map(|change| change.before) {
        let restored = both.views.update(before.id, |view| {
            restore_columns(&before.columns, &mut view.columns, |column| column.name.clone());
        });
        restored.unwrap_or_else(|| both.views.insert(before));
    }
    both
}

/// Puts each dropped column back after the kept column that it followed.
fn restore_columns<Key: Clone + Eq + std::hash::Hash>(old: &[Column], new: &mut Vec<Column>, key: fn(&Column) -> Key) {
    let kept: FxHashSet<_> = new.iter().map(key).collect();
    let mut dropped_after: FxHashMap<Option<Key>, Vec<Column>> = FxHashMap::default();
    let mut previous = None;
    for column in old {
        match kept.contains(&key(column)) {
            true => previous = Some(key(column)),
            false => dropped_after.entry(previous.clone()).or_default().push(column.clone()),
        }
    }
    let mut merged = dropped_after.remove(&None).unwrap_or_default();
    for column in new.drain(..) {
        let followers = dropped_after.remove(&Some(key(&column)));
        merged.push(column);
        merged.extend(followers.into_iter().flatten());
    }
    *new = merged;
}
