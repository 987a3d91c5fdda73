//! A schema's relations between cards, with partitions folded into their parents.

use crowfoot_schema::{ColumnId, ConstraintId, Point, Schema, Table, TableId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rect::Rect;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub id: ConstraintId,
    /// The table that holds the constraint: the child's card, or one of its partitions.
    pub owner: TableId,
    pub child: End,
    pub parent: End,
    /// Orthogonal, from the child to the parent.
    pub points: Vec<Point>,
    /// Round the points.
    pub bounds: Rect,
    pub pinned: Vec<Point>,
    /// During a drag, it ends on another line, which goes the rest of the way for both.
    pub is_cut_short: bool,
    pub is_virtual: bool,
    /// Otherwise there are many children to a parent.
    pub one_to_one: bool,
    /// A child may have no parent.
    pub optional: bool,
}

impl Line {
    /// Says whether it now looks different.
    pub(super) fn reshape(&mut self, points: &[Point], is_cut_short: bool) -> bool {
        let differs = self.points != points || self.is_cut_short != is_cut_short;
        if differs {
            points.clone_into(&mut self.points);
            self.bounds = Rect::around(points.iter().map(|&at| Rect::spanning(at, at))).unwrap_or_default();
            self.is_cut_short = is_cut_short;
        }
        differs
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct End {
    pub table: TableId,
    /// The line meets the first one's row, or the header if that is hidden.
    pub columns: Vec<ColumnId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Relations {
    /// A line that is not on the sheet has no points.
    pub lines: FxHashMap<ConstraintId, Line>,
    outgoing: FxHashMap<TableId, Vec<ConstraintId>>,
    incoming: FxHashMap<TableId, FxHashSet<ConstraintId>>,
    root_of: FxHashMap<TableId, TableId>,
    partitions: FxHashMap<TableId, Vec<TableId>>,
}

/// The cards and lines that a change of schema touches, whether or not they still exist.
#[derive(Default)]
pub(super) struct Touched {
    pub cards: FxHashSet<TableId>,
    pub lines: FxHashSet<ConstraintId>,
    /// The parents of those lines.
    pub parents: FxHashSet<TableId>,
}

impl Relations {
    /// The card that shows the table.
    pub fn card_of(&self, table: TableId) -> TableId {
        self.root_of.get(&table).copied().unwrap_or(table)
    }

    pub fn partitions_of(&self, card: TableId) -> &[TableId] {
        self.partitions.get(&card).map_or(&[], Vec::as_slice)
    }

    pub fn leaving(&self, card: TableId) -> impl Iterator<Item = &Line> {
        self.outgoing.get(&card).into_iter().flatten().filter_map(|id| self.lines.get(id))
    }

    /// Each line with an end at the card, once.
    pub fn at(&self, card: TableId) -> impl Iterator<Item = &Line> {
        let arriving = self.incoming.get(&card).into_iter().flatten().filter_map(|id| self.lines.get(id));
        self.leaving(card).chain(arriving.filter(move |line| line.child.table != card))
    }

    pub fn follow(&mut self, before: &Schema, after: &Schema) -> Touched {
        let changes = before.tables.changes(&after.tables);
        let mut touched = Touched::default();
        let parent_of = |table: &Option<std::sync::Arc<Table>>| Some(table.as_ref()?.partition_of.as_ref()?.parent);
        let mut refolds = false;
        for change in &changes {
            let Some(id) = change.latest().map(|table| table.id) else { continue };
            touched.cards.extend([id, self.card_of(id)]);
            let is_partitioned = change.latest().is_some_and(|table| table.partition_by.is_some());
            refolds |= parent_of(&change.before) != parent_of(&change.after)
                || change.both().is_none() && (is_partitioned || self.partitions.contains_key(&id));
        }
        if refolds {
            self.refold(after, &mut touched.cards);
        }
        for card in touched.cards.iter().copied().collect_vec() {
            self.derive(after, card, &mut touched);
        }
        let views = before.views.changes(&after.views);
        touched.cards.extend(views.iter().filter_map(|change| Some(change.latest()?.id)));
        touched
    }

    fn refold(&mut self, schema: &Schema, touched: &mut FxHashSet<TableId>) {
        let is_root = |id: TableId| schema.tables.get(id).is_some_and(|table| table.partition_of.is_none());
        let partitions = schema.tables.iter().filter(|table| table.partition_of.is_some());
        let by_name = partitions.sorted_by_key(|table| &table.name);
        let folded =
            by_name.map(|table| (table.id, schema.partition_root(table.id))).filter(|(_, root)| is_root(*root));
        let folded = folded.collect_vec();
        let old = std::mem::replace(&mut self.root_of, folded.iter().copied().collect());
        self.partitions.clear();
        folded.iter().for_each(|&(id, root)| self.partitions.entry(root).or_default().push(id));

        let moved = old.keys().chain(self.root_of.keys()).filter(|id| old.get(id) != self.root_of.get(id));
        let cards = moved.flat_map(|id| [Some(id), old.get(id), self.root_of.get(id)]).flatten();
        for &card in cards.collect::<FxHashSet<_>>() {
            touched.extend(self.at(card).map(|line| line.child.table).chain([card]));
        }
    }

    /// Brings the lines that leave the card up to date. They keep their points.
    fn derive(&mut self, schema: &Schema, card: TableId, touched: &mut Touched) {
        let mut old = FxHashMap::default();
        for id in self.outgoing.remove(&card).unwrap_or_default() {
            // A table that became a partition, or ceased to be one, may have handed the line over already.
            if self.lines.get(&id).is_some_and(|line| line.child.table == card) {
                old.extend(self.unlink(id).map(|line| (id, line)));
            }
        }
        for mut line in self.lines_from(schema, card) {
            let was = old.remove(&line.id).or_else(|| self.unlink(line.id));
            if let Some(was) = &was {
                line.reshape(&was.points, was.is_cut_short);
                line.pinned.clone_from(&was.pinned);
            }
            if was.as_ref() != Some(&line) {
                touched.lines.insert(line.id);
                touched.parents.extend(was.iter().chain([&line]).map(|line| line.parent.table));
            }
            self.outgoing.entry(card).or_default().push(line.id);
            self.incoming.entry(line.parent.table).or_default().insert(line.id);
            self.lines.insert(line.id, line);
        }
        touched.lines.extend(old.keys());
        touched.parents.extend(old.values().map(|line| line.parent.table));
    }

    fn unlink(&mut self, id: ConstraintId) -> Option<Line> {
        let line = self.lines.remove(&id)?;
        self.incoming.entry(line.parent.table).or_default().remove(&id);
        Some(line)
    }

    fn lines_from(&self, schema: &Schema, card: TableId) -> Vec<Line> {
        let family = [card].into_iter().chain(self.partitions_of(card).iter().copied());
        let tables = family.filter(|_| self.card_of(card) == card).filter_map(|id| schema.tables.get(id));
        let mut seen = FxHashSet::default();
        let mut lines = Vec::new();
        for table in tables {
            // The keys that name no partition come first, so that these are the ones drawn.
            for (constraint, key) in table.relations().sorted_by_key(|(_, key)| self.root_of.contains_key(&key.parent))
            {
                let child = self.folded(schema, table.id, &key.columns);
                let parent = self.folded(schema, key.parent, &key.parent_columns);
                let is_folded = table.id != card || parent.table != key.parent;
                if !seen.insert((child.clone(), parent.clone())) && is_folded {
                    continue;
                }
                lines.push(Line {
                    id: constraint.id,
                    owner: table.id,
                    child,
                    parent,
                    points: Vec::new(),
                    bounds: Rect::default(),
                    pinned: Vec::new(),
                    is_cut_short: false,
                    is_virtual: constraint.is_virtual(),
                    one_to_one: table.is_unique(&key.columns),
                    optional: key.columns.iter().filter_map(|&id| table.column(id)).any(|column| column.nullable),
                });
            }
        }
        lines
    }

    /// A partition's columns stand for those of the same names on its card.
    fn folded(&self, schema: &Schema, table: TableId, columns: &[ColumnId]) -> End {
        let card = self.card_of(table);
        let columns = match schema.tables.get(table).zip(schema.tables.get(card)).filter(|_| card != table) {
            Some((partition, root)) => {
                let names = partition.column_names(columns).into_iter();
                names.filter_map(|name| Some(root.column_named(name, schema.dialect)?.id)).collect()
            }
            None => columns.to_vec(),
        };
        End { table: card, columns }
    }
}
