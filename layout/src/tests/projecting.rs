//! What a picture shows of a diagram.

use std::sync::Arc;

use super::*;

#[test]
fn partitions_and_their_keys_fold_into_the_parent() {
    let text = "users(id) events(id, user_id > users) events_a(id, user_id > users) events_b(id, user_id > users)
        tags(id, event_id > events_a)";
    let before = arranged(schema(text));
    let [events, first] = ["events", "events_a"].map(|name| id(&before, name));
    let after = edited(&before, |diagram| {
        for (partition, parent) in [(first, events), (id(&before, "events_b"), first)] {
            let partition_of = Some(Partition { parent, bound: "DEFAULT".into() });
            diagram.schema.tables.update(partition, |table| table.partition_of = partition_of);
        }
    });
    let mut shown = picture(&before);
    shown.update(&after);
    assert_eq!((shown.cards().count(), shown.card(events).unwrap().partitions), (3, 2));
    assert_eq!((shown.lines().count(), shown.lines_of(events).count()), (2, 2));
    assert_faultless(&shown);
    assert_stored(&after, None);
    shown.update(&before);
    assert_eq!(shown.geometry(), picture(&before).geometry());
}

#[test]
fn a_line_knows_its_cardinality() {
    let mut diagram = Diagram::new("test", schema("users(id) profiles(id > users) posts(id, user_id > users)"));
    diagram.schema.tables.update(id(&diagram, "profiles"), |table| table.columns[0].nullable = false);
    let shown = picture(&diagram);
    let ends = shown.sorted_lines().iter().map(|line| (line.one_to_one, line.optional)).collect_vec();
    assert_eq!(ends, [(false, true), (true, false)]);
}

#[test]
fn a_context_view_marks_what_leaves_it_and_borrows_the_colours() {
    let (mut diagram, context) = (arranged(schema(SHOP)), ContextId::random());
    let [orders, items] = ["orders", "items"].map(|name| id(&diagram, name));
    diagram.contexts.insert(context, ContextView { tables: [orders].into(), ..ContextView::default() });
    let mut shown = Picture::new(&diagram, Some(context), Rows::All);
    let marks = |shown: &Picture| {
        let card = shown.card(orders).unwrap();
        (card.outside_relations, card.rows.iter().map(|row| row.leaves_view).collect_vec(), card.colour)
    };
    assert_eq!(marks(&shown), (3, vec![true, true, true], None));
    diagram.contexts[&context].tables.insert(items);
    diagram
        .sheet
        .groups
        .insert(GroupId::random(), Arc::new(Group { tables: [orders].into(), colour: 4, ..Group::default() }));
    shown.update(&diagram);
    assert_eq!(marks(&shown), (2, vec![false, true, true], Some(4)));
}

#[test]
fn fewer_rows_keep_the_places_and_bring_lines_to_the_headers() {
    let diagram = arranged(schema(SHOP));
    for (rows, count) in [(Rows::Keys, 2), (Rows::Titles, 0)] {
        let mut shown = Picture::new(&diagram, None, rows);
        shown.refine(&Progress::default()).unwrap();
        let card = shown.card(id(&diagram, "customers")).unwrap();
        assert_eq!((card.rows.len(), card.rect.min), (count, diagram.sheet.placements[&card.id].at));
        assert_faultless(&shown);
    }
}

#[test]
fn nonsense_in_a_sheet_is_drawn_sensibly() {
    let mut diagram = arranged(schema(SHOP));
    let far = Point::new(i32::MAX, i32::MIN);
    let shapes =
        [vec![], vec![far], vec![far, Point::new(i32::MIN, i32::MIN)], vec![Point::new(0, 0), Point::new(5, 7)]];
    for (line, points) in diagram.sheet.routes.keys().copied().collect_vec().into_iter().zip(shapes) {
        diagram.sheet.routes.insert(line, Arc::new(Route { pinned: points.clone(), points }));
    }
    put(&mut diagram, "products", far);
    diagram.sheet.placements.remove(&id(&diagram, "orders"));
    let shown = picture(&diagram);
    assert_eq!((shown.cards().count(), shown.lines().count()), (5, 5));
    assert_attached(&shown);
}

#[test]
fn the_check_finds_each_kind_of_fault() {
    let mut diagram = Diagram::new("test", schema("a(id) b(id > a) c(id) d(id > c) e(id) f(id)"));
    let places = [("a", 0, 0), ("b", 1000, 400), ("c", 0, 200), ("d", 1000, 200), ("e", 0, 900), ("f", 50, 920)];
    for (name, x, y) in places {
        put(&mut diagram, name, Point::new(x, y));
    }
    let lines = picture(&diagram).sorted_lines().iter().map(|line| line.id).collect_vec();
    let mut check = |first: &[[i32; 2]]| {
        for (line, points) in lines.iter().zip([first, &[[1000, 248], [168, 248]]]) {
            let points = points.iter().map(|&at| at.into()).collect();
            diagram.sheet.routes.insert(*line, Arc::new(Route { points, pinned: Vec::new() }));
        }
        picture(&diagram).check()
    };
    let crossed = check(&[[1000, 448], [600, 448], [600, 48], [168, 48]]);
    assert_eq!(crossed.crossings, [Crossing { at: Point::new(600, 248), lines: [lines[1], lines[0]] }]);
    assert_eq!((crossed.overlaps.len(), crossed.on_top.len()), (1, 0));
    let shared = check(&[[1000, 448], [600, 448], [600, 249], [400, 249], [400, 48], [168, 48]]);
    assert_eq!(shared.on_top, [(lines[0], lines[1])]);

    put(&mut diagram, "e", Point::new(-20, -10));
    put(&mut diagram, "f", Point::new(20, -10));
    assert!(picture(&diagram).check().through_tables.iter().any(|(line, _)| *line == lines[0]));
}
