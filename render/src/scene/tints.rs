//! Which cards, rows and lines a change touches, and what they were before.

use std::sync::Arc;

use crowfoot_schema::{
    Change, Column, ColumnId, ConstraintId, Diff, Identified, Object, Schema, TableDiff, TableId, View, diff,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Item;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tint {
    Added,
    Dropped,
    Changed,
}

impl Tint {
    fn of<T>(change: &Change<T>) -> Self {
        match (&change.before, &change.after) {
            (None, _) => Self::Added,
            (_, None) => Self::Dropped,
            _ => Self::Changed,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tints {
    pub(crate) cards: FxHashMap<TableId, Tint>,
    pub(crate) rows: FxHashMap<(TableId, ColumnId), Tint>,
    pub(crate) lines: FxHashMap<ConstraintId, Tint>,
    /// Shown after a row's name or, for `None`, a card's title: `was email`.
    pub(crate) remarks: FxHashMap<(TableId, Option<ColumnId>), String>,
}

impl Tints {
    /// The two schemas share ids.
    pub fn between(old: &Schema, new: &Schema) -> Self {
        let difference = diff(old, new);
        let mut tints = Self::default();
        difference.tables.iter().for_each(|table| tints.add_table(table, old, new));
        difference.views.iter().for_each(|view| tints.add_view(view, new));
        for trigger in difference.triggers.iter().filter_map(Change::latest) {
            tints.touch_card(new.partition_root(trigger.table));
        }
        tints.add_users_of_types(&difference, new);
        tints
    }

    /// The tinted tables and views, in no order. A partition counts as its parent.
    pub fn tables(&self) -> Vec<TableId> {
        self.cards.keys().copied().collect()
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = Item> {
        self.cards.keys().copied().map(Item::Card).chain(self.lines.keys().copied().map(Item::Line))
    }

    /// Every row of a card that comes or goes has the card's tint.
    pub(crate) fn of_row(&self, table: TableId, column: ColumnId) -> Option<Tint> {
        match *self.cards.get(&table)? {
            Tint::Changed => self.rows.get(&(table, column)).copied(),
            whole => Some(whole),
        }
    }

    /// A preview has each remark in the name already, so that its card is laid out wide enough.
    pub(crate) fn without_remark<'a>(&self, owner: (TableId, Option<ColumnId>), name: &'a str) -> &'a str {
        self.remarks
            .get(&owner)
            .and_then(|remark| name.strip_suffix(remark.as_str())?.strip_suffix(' '))
            .unwrap_or(name)
    }

    fn touch_card(&mut self, table: TableId) {
        self.cards.entry(table).or_insert(Tint::Changed);
    }

    fn add_card<T: Object<Id = TableId>>(&mut self, change: &Change<Arc<T>>, schema: &Schema) {
        let Some(id) = change.latest().map(|object| object.id()) else { return };
        self.cards.insert(id, Tint::of(change));
        if let Some((before, _)) = change.both().filter(|(before, after)| before.name() != after.name()) {
            self.remarks.insert((id, None), format!("was {}", before.name().short(schema.dialect)));
        }
    }

    fn add_table(&mut self, table: &TableDiff, old: &Schema, new: &Schema) {
        let tint = Tint::of(&table.table);
        match (if tint == Tint::Dropped { old } else { new }).partition_root(table.id) {
            root if root == table.id => self.add_card(&table.table, new),
            root => self.touch_card(root),
        }
        if let Some(whole) = table.table.latest().filter(|_| tint != Tint::Changed) {
            self.lines.extend(whole.relations().map(|(constraint, _)| (constraint.id, tint)));
        }
        table.columns.iter().for_each(|column| self.add_column(table.id, column));
        for change in &table.constraints {
            for constraint in change.before.iter().chain(&change.after) {
                if constraint.relation().is_some() {
                    self.lines.insert(constraint.id, Tint::of(change));
                } else if constraint.key().is_some() {
                    for &column in constraint.columns() {
                        self.rows.entry((table.id, column)).or_insert(Tint::Changed);
                    }
                }
            }
        }
    }

    fn add_column(&mut self, table: TableId, change: &Change<Column>) {
        let Some(column) = change.latest().map(Identified::id) else { return };
        self.rows.insert((table, column), Tint::of(change));
        let Some((before, after)) = change.both() else { return };
        let nullability = if before.nullable { "nullable" } else { "not null" };
        let former = [
            (before.name != after.name).then(|| before.name.to_string()),
            (before.data_type != after.data_type).then(|| before.data_type.abbreviated()),
            (before.nullable != after.nullable).then(|| nullability.to_owned()),
        ];
        let former: Vec<_> = former.into_iter().flatten().collect();
        if !former.is_empty() {
            self.remarks.insert((table, Some(column)), format!("was {}", former.join(", ")));
        }
    }

    fn add_view(&mut self, change: &Change<Arc<View>>, new: &Schema) {
        self.add_card(change, new);
        let Some((before, after)) = change.both() else { return };
        for (tint, own, other) in [(Tint::Added, after, before), (Tint::Dropped, before, after)] {
            let shared: FxHashSet<_> = other.columns.iter().map(|column| &column.name).collect();
            let alone = own.columns.iter().filter(|column| !shared.contains(&column.name));
            self.rows.extend(alone.map(|column| ((after.id, column.id), tint)));
        }
    }

    /// An enum or a domain has no card, so its change shows on the columns that use it.
    fn add_users_of_types(&mut self, difference: &Diff, new: &Schema) {
        let changed: FxHashSet<_> =
            difference.types.iter().filter_map(Change::both).map(|(_, after)| after.id).collect();
        if changed.is_empty() {
            return;
        }
        let is_user =
            |column: &&Column| new.user_type(&column.data_type).is_some_and(|used| changed.contains(&used.id));
        for table in new.tables.iter().filter(|table| table.partition_of.is_none()) {
            for column in table.columns.iter().filter(is_user) {
                self.touch_card(table.id);
                self.rows.entry((table.id, column.id)).or_insert(Tint::Changed);
            }
        }
    }
}
