//! Settling after an edit, and dragging.

use std::sync::Arc;

use super::*;
use crate::rect::{distance, plus};

#[test]
fn a_new_table_lands_beside_its_parent_and_moves_no_other() {
    let before = arranged(schema(SHOP));
    let after = edited(&before, |diagram| add_tables(&mut diagram.schema, "reviews(id, product_id > products)"));
    assert_eq!(map_changes(&before.sheet.placements, &after.sheet.placements).count(), 1);
    let [new, parent] = ["reviews", "products"].map(|name| after.sheet.placements[&id(&after, name)].at);
    assert!(distance(new, parent) < 700);
    assert_faultless(&picture(&after));
}

#[test]
fn a_dropped_table_leaves_nothing_behind() {
    let (context, group) = (ContextId::random(), GroupId::random());
    let before = edited(&arranged(schema(SHOP)), |diagram| {
        let tables = ["orders", "items"].map(|name| id(diagram, name)).into();
        diagram.contexts.insert(context, ContextView { tables, ..ContextView::default() });
        diagram
            .sheet
            .groups
            .insert(group, Arc::new(Group { tables: [id(diagram, "items")].into(), ..Group::default() }));
    });
    let after = edited(&before, |diagram| drop(diagram.schema.tables.remove(id(&before, "items"))));
    assert!(after.sheet.groups.is_empty());
    assert_eq!(after.contexts[&context].tables, [id(&after, "orders")].into());
    [None, Some(context)].into_iter().for_each(|context| assert_stored(&after, context));
}

#[test]
fn a_line_passes_through_its_waypoints_and_takes_them_along() {
    let before = arranged(schema("orders(id) items(id, order_id > orders)"));
    let line = *before.sheet.routes.keys().next().unwrap();
    let pinned = vec![Point::new(-300, 900), Point::new(400, 1200)];
    let bent = edited(&before, |diagram| Arc::make_mut(&mut diagram.sheet.routes[&line]).pinned.clone_from(&pinned));
    let offset = Point::new(70, -30);
    let moved = edited(&bent, |diagram| {
        for name in ["orders", "items"] {
            let placement = &mut diagram.sheet.placements[&id(&bent, name)];
            placement.at = plus(placement.at, offset);
        }
    });
    for (diagram, offset) in [(bent, Point::default()), (moved, offset)] {
        let spans = diagram.sheet.routes[&line].points.iter().tuple_windows().map(|(&a, &b)| Rect::spanning(a, b));
        assert!(pinned.iter().all(|&at| spans.clone().any(|span| span.contains(plus(at, offset)))));
        assert_faultless(&picture(&diagram));
        assert_stored(&diagram, None);
    }
}

#[test]
fn lines_go_round_a_note_unless_it_lies_on_their_table() {
    let before = edited(&arranged(schema("orders(id) items(id, order_id > orders)")), |diagram| {
        put(diagram, "orders", Point::new(0, 24));
        put(diagram, "items", Point::new(1000, 0));
    });
    for (x, is_avoided) in [(450, true), (100, false)] {
        let note = Note { text: "Ask billing".into(), at: Point::new(x, -50), size: Point::new(240, 240), colour: 0 };
        let rect = Rect::new(note.at, note.size);
        let after = edited(&before, |diagram| drop(diagram.sheet.notes.insert(NoteId::random(), Arc::new(note))));
        assert_eq!(picture(&after).lines().all(|line| !runs_through(&line.points, rect)), is_avoided);
        assert_faultless(&picture(&after));
        assert_stored(&after, None);
    }
}

fn random_edit(diagram: &mut Diagram, step: usize, random: &mut fastrand::Rng) {
    let table = Arc::clone(random.choice(diagram.schema.tables.sorted()).unwrap());
    let column = Column::new(&format!("{}{step}", "wide_".repeat(random.usize(..8))), DataType::new("text"));
    match random.u8(..5) {
        0 | 1 => drop(diagram.schema.tables.update(table.id, |table| table.columns.insert(random.usize(..2), column))),
        2 => add_tables(&mut diagram.schema, &format!("new{step}(id, parent_id > {})", table.name.name)),
        3 => drop(diagram.schema.tables.remove(table.id)),
        _ => {
            let picture = picture(diagram);
            let rect = picture.card(table.id).unwrap().rect;
            let at = Point::new(random.i32(-800..3000), random.i32(-800..3000));
            if picture.cards_in(rect.moved_to(at).grown(40)).next().is_none() {
                diagram.sheet.placements[&table.id].at = at;
            }
        }
    }
}

#[test]
fn random_edits_keep_the_sheet_sound_and_an_updated_picture_equal_to_a_fresh_one() {
    for seed in 0..3 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let first = arranged(generate_schema(18, seed));
        let (mut diagram, mut kept, mut settler) = (first.clone(), picture(&first), Settler::default());
        for step in 0..40 {
            let before = diagram.clone();
            random_edit(&mut diagram, step, random);
            settler.settle(&before, &mut diagram, &Progress::default()).unwrap();
            let (old, changes) = (kept.clone(), kept.update(&diagram));
            assert_eq!(kept.geometry(), picture(&diagram).geometry(), "seed {seed}, step {step}");
            assert!(
                old.cards()
                    .chain(kept.cards())
                    .all(|card| changes.cards.contains(&card.id) == (old.card(card.id) != kept.card(card.id)))
            );
            assert!(
                old.lines()
                    .chain(kept.lines())
                    .all(|line| changes.lines.contains(&line.id) || old.line(line.id) == kept.line(line.id))
            );
            assert_faultless(&kept);
            assert_stored(&diagram, None);
        }
        kept.update(&first);
        assert_eq!(kept.geometry(), picture(&first).geometry());
    }
}

#[test]
fn a_picture_that_follows_hundreds_of_lines_at_once_equals_a_fresh_one() {
    let first = arranged(generate_schema(700, 3));
    let hub = id(&first, "projects");
    let nudge = |diagram: &mut Diagram, ids: Vec<TableId>| {
        ids.iter().for_each(|id| diagram.sheet.placements[id].at.y += 8);
    };
    let others = [
        edited(&first, |diagram| nudge(diagram, vec![hub])),
        edited(&first, |diagram| nudge(diagram, first.sheet.placements.keys().copied().collect())),
        edited(&first, |diagram| drop(diagram.schema.tables.remove(hub))),
    ];
    let mut kept = picture(&first);
    for diagram in others.iter().interleave([&first; 3]) {
        assert!(kept.update(diagram).lines.len() > 200);
        let (fresh, everywhere) = (picture(diagram), kept.bounds().unwrap());
        assert!(kept.geometry() == fresh.geometry() && kept.check() == fresh.check());
        for x in (everywhere.min.x..everywhere.max.x).step_by(1500) {
            let strip = Rect::new(Point::new(x, everywhere.min.y), Point::new(300, everywhere.height()));
            let found = |picture: &Picture| picture.lines_in(strip).iter().map(|line| line.id).sorted().collect_vec();
            assert_eq!(found(&kept), found(&fresh));
        }
    }
}

#[test]
fn a_drag_keeps_lines_attached_and_an_update_takes_it_back() {
    let diagram = arranged(generate_schema(110, 6));
    let mut shown = picture(&diagram);
    let all = shown.sorted_cards().iter().map(|card| card.id).collect_vec();
    let stored = shown.geometry();
    for tables in [&[id(&diagram, "projects")][..], &all[7..8], &all[..30], &all] {
        for frame in 1..12 {
            let offset = Point::new(frame * 83, frame * -47);
            shown.drag(tables, offset);
            assert_eq!(shown.card(tables[0]).unwrap().rect.min, plus(diagram.sheet.placements[&tables[0]].at, offset));
            assert_attached(&shown);
            let area = shown.card(tables[0]).unwrap().rect;
            assert!(shown.lines_of(tables[0]).all(|line| line.is_cut_short || shown.lines_in(area).contains(&line)));
        }
        shown.update(&diagram);
        assert_eq!(shown.geometry(), stored);
    }
}

#[test]
fn in_a_wandering_drag_every_line_leads_to_its_parent_and_a_trunk_is_mended_once() {
    let diagram = arranged(generate_schema(400, 2));
    let (mut shown, random) = (picture(&diagram), &mut fastrand::Rng::with_seed(5));
    let (hub, stored) = (id(&diagram, "projects"), shown.geometry());
    shown.drag(&[hub], Point::new(8, 8));
    assert!(3 * shown.drag(&[hub], Point::new(16, 8)).lines.len() < shown.lines_of(hub).count());
    let near_hub = shown.cards_in(shown.card(hub).unwrap().rect.grown(500)).sorted_by_key(|card| &card.title);
    for table in near_hub.map(|card| card.id).take(8).chain([hub]).collect_vec() {
        shown.update(&diagram);
        assert_eq!(shown.geometry(), stored);
        let mut offset = Point::default();
        for _ in 0..40 {
            let reach = [20, 150, 700][random.usize(..3)];
            offset = plus(offset, Point::new(random.i32(-reach..reach), random.i32(-reach..reach)));
            let (old, changes) = (shown.clone(), shown.drag(&[table], offset));
            assert!(shown.lines().all(|line| old.line(line.id) == Some(line) || changes.lines.contains(&line.id)));
            assert_attached(&shown);
        }
    }
}

#[test]
fn a_dragged_table_pushes_aside_the_line_that_it_covers() {
    let diagram = edited(&arranged(schema("orders(id) items(id, order_id > orders) stray(id)")), |diagram| {
        for (name, x, y) in [("orders", 0, 24), ("items", 1000, 0), ("stray", 500, 500)] {
            put(diagram, name, Point::new(x, y));
        }
    });
    let mut shown = picture(&diagram);
    assert_eq!(shown.drag(&[id(&diagram, "stray")], Point::new(0, -20)).lines, []);
    assert_eq!(shown.drag(&[id(&diagram, "stray")], Point::new(0, -470)).lines.len(), 1);
    assert_faultless(&shown);
}
