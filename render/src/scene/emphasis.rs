//! What a selection or the pointer lights up. Everything else is dimmed.

use crowfoot_layout::{Line, Picture};
use crowfoot_schema::{ColumnId, TableId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Item;

/// How far the rest fades into the canvas. Hovering is gentler, as it happens in passing.
const DIM_FOR_SELECTION: f32 = 0.58;
const DIM_FOR_HOVER: f32 = 0.38;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Emphasis {
    /// Outlined and raised. A card lights its relations, and a line the rows that it joins.
    pub selected: Vec<Item>,
    pub hovered: Option<Item>,
    /// Lit without their relations: search hits, or a join path.
    pub lit: Vec<Item>,
    /// The row that has the keyboard, or that a drag would drop on.
    pub row: Option<(TableId, ColumnId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Light {
    Related,
    Hovered,
    Selected,
}

#[derive(Default)]
pub(crate) struct Lighting {
    items: FxHashMap<Item, Light>,
    joined_rows: FxHashSet<(TableId, ColumnId)>,
    pub current_row: Option<(TableId, ColumnId)>,
    pub dim: f32,
}

impl Lighting {
    pub fn of(emphasis: &Emphasis, picture: &Picture) -> Self {
        let mut lighting = Self { current_row: emphasis.row, ..Self::default() };
        let selected = emphasis.selected.iter().map(|&item| (item, Light::Selected));
        for (item, light) in selected.chain(emphasis.hovered.map(|item| (item, Light::Hovered))) {
            lighting.light(item, light, picture);
            if let Item::Card(table) = item {
                picture.lines_of(table).for_each(|line| lighting.join(line));
            }
        }
        for &item in &emphasis.lit {
            lighting.light(item, Light::Related, picture);
        }
        lighting
    }

    pub fn on(&self, item: Item) -> Option<Light> {
        self.items.get(&item).copied()
    }

    pub fn is_joined(&self, table: TableId, column: ColumnId) -> bool {
        self.joined_rows.contains(&(table, column))
    }

    /// The items that look different in the two, apart from dimming.
    pub fn differences(&self, other: &Self) -> Vec<Item> {
        let items = self.items.keys().chain(other.items.keys()).filter(|&&item| self.on(item) != other.on(item));
        let current = [&self.current_row, &other.current_row].into_iter().flatten();
        let rows = self.joined_rows.symmetric_difference(&other.joined_rows);
        let rows = rows.chain(current.filter(|_| self.current_row != other.current_row));
        items.copied().chain(rows.map(|&(table, _)| Item::Card(table))).collect()
    }

    fn light(&mut self, item: Item, light: Light, picture: &Picture) {
        self.raise(item, light);
        let dims = match item {
            Item::Card(table) => picture.card(table).is_some(),
            Item::Line(line) => picture.line(line).inspect(|line| self.join(line)).is_some(),
            Item::Group(_) | Item::Note(_) => false,
        };
        if dims {
            self.dim = self.dim.max(if light == Light::Hovered { DIM_FOR_HOVER } else { DIM_FOR_SELECTION });
        }
    }

    fn join(&mut self, line: &Line) {
        self.raise(Item::Line(line.id), Light::Related);
        for end in [&line.child, &line.parent] {
            self.raise(Item::Card(end.table), Light::Related);
            self.joined_rows.extend(end.columns.iter().map(|&column| (end.table, column)));
        }
    }

    fn raise(&mut self, item: Item, light: Light) {
        self.items.entry(item).and_modify(|known| *known = light.max(*known)).or_insert(light);
    }
}
