//! Tests of the whole crate, through its public interface.

mod arranging;
mod editing;
mod geometry;
mod projecting;

use crowfoot_schema::*;
use itertools::Itertools;

use crate::*;

/// A schema from `orders(id, customer_id > customers) customers(id)`. A first column `id` is the key.
fn schema(text: &str) -> Schema {
    let mut schema = Schema::new(Dialect::Postgres);
    add_tables(&mut schema, text);
    schema
}

fn add_tables(schema: &mut Schema, text: &str) {
    let mut keys = Vec::new();
    for (name, columns) in text.split(')').filter_map(|table| table.split_once('(')) {
        let mut table = Table::new(schema.qualify(name.trim()));
        for column in columns.split(',') {
            let (name, parent) = column.split_once('>').map_or((column, None), |(name, parent)| (name, Some(parent)));
            let column = Column::new(name.trim(), DataType::new("bigint"));
            if column.name == "id" {
                table.constraints.push(Constraint::new(None, ConstraintKind::PrimaryKey(Key::new(vec![column.id]))));
            }
            keys.extend(parent.map(|parent| (table.id, column.id, parent.trim())));
            table.columns.push(column);
        }
        schema.tables.insert(table);
    }
    for (child, column, parent) in keys {
        let parent = schema.find_table(parent).unwrap();
        let key = ForeignKey::new(vec![column], parent.id, parent.primary_key().to_vec());
        schema
            .tables
            .update(child, |table| table.constraints.push(Constraint::new(None, ConstraintKind::ForeignKey(key))));
    }
}

const SHOP: &str = "customers(id, name, referrer_id > customers) products(id, name) settings(id)
    orders(id, customer_id > customers, payer_id > customers) items(id, order_id > orders, product_id > products)";

fn arranged(schema: Schema) -> Diagram {
    let mut diagram = Diagram::new("test", schema);
    arrange_import(&mut diagram, &Progress::default()).unwrap();
    diagram
}

fn id(diagram: &Diagram, name: &str) -> TableId {
    diagram.schema.find_table(name).unwrap().id
}

fn put(diagram: &mut Diagram, name: &str, at: Point) {
    diagram.sheet.placements.insert(id(diagram, name), Placement { at, pinned: false });
}

fn picture(diagram: &Diagram) -> Picture {
    Picture::new(diagram, None, Rows::All)
}

fn edited(before: &Diagram, edit: impl FnOnce(&mut Diagram)) -> Diagram {
    let mut after = before.clone();
    edit(&mut after);
    Settler::default().settle(before, &mut after, &Progress::default()).unwrap();
    after
}

fn runs_through(points: &[Point], rect: Rect) -> bool {
    points.iter().tuple_windows().any(|(&from, &to)| Rect::spanning(from, to).overlaps(rect))
}

/// No card is near another, and every line runs from row to row, clear of cards and of strangers.
#[track_caller]
fn assert_faultless(picture: &Picture) {
    let check = picture.check();
    assert_eq!((check.overlaps, check.through_tables, check.on_top, picture.drafts()), (vec![], vec![], vec![], 0));
    assert!(picture.cards().all(|card| picture.cards_in(card.rect.grown(19)).count() == 1));
    assert_attached(picture);
}

#[track_caller]
fn assert_attached(picture: &Picture) {
    for line in picture.lines() {
        assert!(line.points.iter().tuple_windows().all(|(a, b)| (a.x == b.x) != (a.y == b.y)), "{line:?}");
        let ends = [(&line.child, line.points[0]), (&line.parent, line.points[line.points.len() - 1])];
        if line.is_cut_short {
            let passes = |other: &Line| {
                other.points.iter().tuple_windows().any(|(&from, &to)| Rect::spanning(from, to).contains(ends[1].1))
            };
            let mut leaders = picture.lines_of(line.parent.table).filter(|other| !other.is_cut_short);
            assert!(leaders.any(|other| other.parent == line.parent && passes(other)), "{line:?}");
        }
        for (end, at) in ends.into_iter().take(if line.is_cut_short { 1 } else { 2 }) {
            let card = picture.card(end.table).unwrap();
            assert!([card.rect.min.x, card.rect.max.x].contains(&at.x) && card.rect.contains(at), "{line:?}");
            assert_eq!(card.row_at(at.y), card.row_of(end.columns[0]), "{line:?}");
        }
    }
}

/// The sheet holds exactly what is drawn, so that opening it needs no routing.
#[track_caller]
fn assert_stored(diagram: &Diagram, context: Option<ContextId>) {
    let (picture, sheet) = (Picture::new(diagram, context, Rows::All), diagram.sheet_of(context).unwrap());
    assert_eq!((sheet.placements.len(), sheet.routes.len()), (picture.cards().count(), picture.lines().count()));
    picture.cards().for_each(|card| assert_eq!(sheet.placements[&card.id].at, card.rect.min));
    picture.lines().for_each(|line| assert_eq!(sheet.routes[&line.id].points, line.points));
}
