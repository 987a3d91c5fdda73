//! A table or a view as it is drawn: its rows and its size.

use std::sync::Arc;

use crowfoot_schema::{ColumnId, GroupId, Name, Point, Schema, TableId};
use rustc_hash::FxHashSet;

use crate::metrics::*;
use crate::rect::Rect;

/// Which columns cards show. It is a way of viewing: stored geometry is always for `All`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rows {
    #[default]
    All,
    Keys,
    Titles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CardKind {
    Table,
    View,
    MaterializedView,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub id: TableId,
    pub rect: Rect,
    pub title: String,
    pub kind: CardKind,
    /// The visible ones.
    pub rows: Arc<[Row]>,
    /// How many partitions are folded into it.
    pub partitions: usize,
    pub pinned: bool,
    pub group: Option<GroupId>,
    /// That of its group or, failing that, of its group on the diagram's own sheet.
    pub colour: Option<u8>,
    /// How many of its relations leave the context view.
    pub outside_relations: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub column: ColumnId,
    pub name: Name,
    /// Abbreviated.
    pub data_type: String,
    pub primary: bool,
    pub foreign: bool,
    /// Unique on its own, and not as the primary key.
    pub unique: bool,
    pub nullable: bool,
    /// A relation on this row leaves the context view.
    pub leaves_view: bool,
}

/// What a card shows of its relations and partitions.
#[derive(Default)]
pub(super) struct Marks {
    pub foreign: FxHashSet<ColumnId>,
    pub leaving: FxHashSet<ColumnId>,
    pub outside_relations: usize,
    pub partitions: usize,
}

impl Card {
    /// At the origin, and in no group.
    pub(super) fn new(schema: &Schema, id: TableId, shown: Rows, marks: &Marks) -> Self {
        let kind = match schema.views.get(id) {
            None => CardKind::Table,
            Some(view) if view.materialized => CardKind::MaterializedView,
            Some(_) => CardKind::View,
        };
        let (title, rows) = (schema.short_name(id), rows(schema, id, shown, marks));
        let badge = if kind != CardKind::Table || marks.partitions > 0 { BADGE_WIDTH } else { 0 };
        let content = rows.iter().map(Row::width).fold(title_width(&title) + badge, i32::max);
        // Whole steps keep small edits from changing the width, and make columns of cards less ragged.
        let width = ((content + 2 * PADDING + WIDTH_STEP - 1) / WIDTH_STEP * WIDTH_STEP).clamp(MIN_WIDTH, MAX_WIDTH);
        let height = row_top(rows.len()) + if rows.is_empty() { 0 } else { FOOTER_HEIGHT };
        let rect = Rect::new(Point::default(), Point::new(width, height));
        let Marks { partitions, outside_relations, .. } = *marks;
        Self { id, rect, title, kind, rows, partitions, pinned: false, group: None, colour: None, outside_relations }
    }

    pub fn row_rect(&self, index: usize) -> Rect {
        let corner = Point::new(self.rect.min.x, self.rect.min.y + row_top(index));
        Rect::new(corner, Point::new(self.rect.width(), ROW_HEIGHT))
    }

    pub fn row_at(&self, y: i32) -> Option<usize> {
        let below_header = usize::try_from(y.saturating_sub(self.rect.min.y + HEADER_HEIGHT)).ok()?;
        Some(below_header / ROW_HEIGHT as usize).filter(|&index| index < self.rows.len())
    }

    pub fn row_of(&self, column: ColumnId) -> Option<usize> {
        self.rows.iter().position(|row| row.column == column)
    }

    /// From the top to where a line for these columns meets the card: the first one's row, or the header.
    pub(super) fn port_offset(&self, columns: &[ColumnId]) -> i32 {
        let row = columns.first().and_then(|&column| self.row_of(column));
        row.map_or(HEADER_HEIGHT / 2, |index| row_top(index) + ROW_HEIGHT / 2)
    }
}

const WIDTH_STEP: i32 = 24;

fn row_top(index: usize) -> i32 {
    HEADER_HEIGHT + index as i32 * ROW_HEIGHT
}

impl Row {
    fn width(&self) -> i32 {
        ICON_GUTTER + name_width(&self.name) + TYPE_GAP + type_width(&self.data_type) + MARK_GUTTER
    }
}

fn rows(schema: &Schema, id: TableId, shown: Rows, marks: &Marks) -> Arc<[Row]> {
    let table = schema.tables.get(id);
    let primary_key = table.map_or(&[][..], |table| table.primary_key());
    let unique_sets = table.into_iter().flat_map(|table| table.unique_column_sets());
    let unique: FxHashSet<ColumnId> =
        unique_sets.filter(|set| set.len() == 1 && set != primary_key).map(|set| set[0]).collect();
    let is_shown = |column: &ColumnId| match shown {
        Rows::All => true,
        Rows::Keys => primary_key.contains(column) || marks.foreign.contains(column) || unique.contains(column),
        Rows::Titles => false,
    };
    let columns = schema.columns_of(id).iter().filter(|column| is_shown(&column.id));
    let rows = columns.map(|column| Row {
        column: column.id,
        name: column.name.clone(),
        data_type: column.data_type.abbreviated(),
        primary: primary_key.contains(&column.id),
        foreign: marks.foreign.contains(&column.id),
        unique: unique.contains(&column.id),
        nullable: column.nullable,
        leaves_view: marks.leaving.contains(&column.id),
    });
    rows.collect()
}
