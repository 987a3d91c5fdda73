//! Moving, aligning, pinning, notes, groups and context views.

use crowfoot_schema::Point;

use super::*;

#[test]
fn a_drag_is_one_step_and_escape_cancels_it() {
    let mut person = Person::with(LIBRARY);
    let (before, start) = (person.diagram(), person.spot("authors"));
    let (card, end) = (person.card("authors"), start + vec2(0.0, -200.0));
    person.harness.hover_at(start);
    person.harness.drag_at(start);
    person.harness.hover_at(end);
    person.wait();
    assert!(person.card("authors").min.y < card.min.y - 150, "the card follows before it is let go");
    person.press(Key::Escape);
    person.harness.drop_at(end);
    person.harness.run_steps(10);
    assert_eq!((person.card("authors"), person.diagram()), (card, before.clone()));

    person.drag(person.spot("authors"), end);
    assert_eq!(person.last_step(), "Move authors");
    assert_eq!(person.view().picture().check().through_tables, []);
    person.chord(COMMAND, Key::Z);
    assert_eq!(person.diagram(), before);
}

#[test]
fn nudges_of_a_hub_and_an_undo_in_one_breath_keep_their_order() {
    let children = (0..160).map(|number| format!("CREATE TABLE child_{number} (hub_id int REFERENCES hub);"));
    let mut person = Person::with(&format!("CREATE TABLE hub (id int PRIMARY KEY); {}", children.collect::<String>()));
    person.selects(&["hub"]);
    let (before, start) = (person.diagram(), person.card("hub").min);
    (0..4).for_each(|_| person.harness.key_press(Key::ArrowDown));
    person.chord(COMMAND, Key::Z);
    assert_eq!(person.card("hub").min, Point::new(start.x, start.y + 24));
    person.press(Key::Delete);
    assert_eq!((person.last_step(), person.view().picture().lines().count()), ("Drop hub".to_owned(), 0));
    (0..4).for_each(|_| person.chord(COMMAND, Key::Z));
    assert_eq!(person.diagram(), before);
}

#[test]
fn closing_the_window_waits_for_a_move_that_is_under_way() {
    let mut person = Person::with(LIBRARY);
    let (authors, app) = (person.table("authors").id, person.app());
    app.rearrange(1, move |sheet| {
        std::thread::sleep(Duration::from_millis(100));
        sheet.shift(&[authors], &[], Point::new(0, -400))
    });
    app.leave();
    assert_eq!(app.workspace.state(app.tabs[0].id()).unwrap().undo.as_deref(), Some("Move authors"));
}

#[test]
fn very_many_tables_move_when_they_are_let_go() {
    let mut person =
        Person::with(&(0..210).map(|number| format!("CREATE TABLE t{number} (id int);")).collect::<String>());
    person.pins_inspector();
    person.selects(&["t0"]);
    person.press(Key::Z);
    person.chord(COMMAND, Key::A);
    let before = ["t0", "t209"].map(|name| person.card(name).min);
    person.drag(person.spot("t0"), person.spot("t0") + vec2(0.0, 120.0));
    let after = ["t0", "t209"].map(|name| person.card(name).min);
    assert!(after[0].y > before[0].y && after[0].y - before[0].y == after[1].y - before[1].y);
    assert_eq!(person.last_step(), "Move 210 tables");
}

#[test]
fn a_change_to_all_of_a_very_large_sheet_is_shown_with_the_edits_that_came_meanwhile() {
    let mut person = Person::new();
    person.app().import(Import::new(Diagram::new("large", crowfoot_layout::generate_schema(3300, 1))));
    person.wait();
    let (before, start) = (person.diagram(), person.card("users").min);
    let (all, users) = (before.sheet.placements.keys().copied().collect::<Vec<_>>(), person.table("users").id);
    person.app().edit(|sheet| sheet.shift(&all, &[], Point::new(0, 80))).unwrap();
    person.app().edit(|sheet| sheet.pin_tables(&[users], true)).unwrap();
    assert!(person.diagram() == before, "the tab stays as it was, and does not wait");
    person.wait();
    let card = person.view().picture().card(users).unwrap();
    assert_eq!((card.rect.min, card.pinned), (Point::new(start.x, start.y + 80), true));
    assert!(person.diagram() == *person.view().diagram());
}

#[test]
fn a_marquee_selects_and_the_selection_is_nudged_and_aligned() {
    let mut person = Person::with(LIBRARY);
    person.pins_inspector();
    let all = person.view().window_rect(person.view().picture().bounds().unwrap()).expand(12.0);
    person.drag_with(Modifiers::SHIFT, all.min, all.max);
    assert_eq!(person.view().selected_cards().len(), 4);
    let before = person.card("loans").min;
    person.press(Key::ArrowRight);
    assert_eq!(person.card("loans").min, Point::new(before.x + 8, before.y));
    person.selects(&["authors", "loans"]);
    person.clicks("Align bottoms");
    assert_eq!(person.card("authors").max.y, person.card("loans").max.y);
}

#[test]
fn a_dragged_segment_stays_pinned_until_it_is_released() {
    let mut person =
        Person::with("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (x int, y int, a_id int REFERENCES a);");
    let line = |person: &Person| person.view().picture().lines().next().unwrap().clone();
    let longest = line(&person)
        .points
        .windows(2)
        .map(|ends| crowfoot_layout::Rect::spanning(ends[0], ends[1]))
        .max_by_key(|it| it.width() + it.height());
    let grip = person.view().window_from_canvas(longest.unwrap().centre());
    let pin = person.view().canvas_from_window(grip + vec2(0.0, 220.0));
    person.drag(grip, grip + vec2(0.0, 220.0));
    assert_eq!(line(&person).pinned, [pin]);
    assert!(line(&person).points.iter().any(|point| point.y == pin.y));
    person.clicks("Unpin line");
    assert!(line(&person).pinned.is_empty() && line(&person).points.iter().all(|point| point.y != pin.y));
}

#[test]
fn a_note_is_written_moved_and_deleted() {
    let mut person = Person::with(LIBRARY);
    person.harness.hover_at(person.view().rect.min + vec2(40.0, 40.0));
    person.press(Key::N);
    person.types("Ask about\nfines");
    person.press(Key::Escape);
    let note = |person: &Person| person.view().picture().notes().next().map(|(_, note)| note.clone());
    let written = note(&person).unwrap();
    assert_eq!(written.text, "Ask about\nfines");
    let grip = person.view().window_from_canvas(written.at) + vec2(20.0, 20.0);
    person.drag(grip, grip + vec2(100.0, 0.0));
    assert!((note(&person).unwrap().at.x - written.at.x - 100).abs() <= 16);
    person.press(Key::Delete);
    assert_eq!(note(&person), None);
}

#[test]
fn a_group_carries_its_tables() {
    let mut person = Person::with(LIBRARY);
    person.pins_inspector();
    person.selects(&["authors", "books"]);
    person.chord(COMMAND, Key::G);
    person.types("Writing\n");
    let group = person.view().picture().groups().next().unwrap().clone();
    assert_eq!(group.name, "Writing");
    let (before, title) =
        (person.card("books").min, person.view().window_from_canvas(group.rect.min) + vec2(40.0, 14.0));
    person.drag(title, title + vec2(0.0, -160.0));
    assert_eq!(person.last_step(), "Move 2 tables");
    assert!(person.card("books").min.y < before.y - 100);
    person.chord(COMMAND | Modifiers::SHIFT, Key::G);
    assert!(person.diagram().sheet.groups.is_empty());
}

#[test]
fn a_context_view_has_its_own_layout_and_the_map_lists_an_indirect_cycle() {
    let mut person = Person::with(
        "CREATE TABLE a (id int PRIMARY KEY, c_id int); CREATE TABLE b (id int PRIMARY KEY, a_id int REFERENCES a);
         CREATE TABLE c (id int PRIMARY KEY, b_id int REFERENCES b); ALTER TABLE a ADD FOREIGN KEY (c_id) REFERENCES c;",
    );
    let whole = person.diagram().sheet;
    for (table, name) in [("a", "Sales"), ("b", "Billing"), ("c", "Stock")] {
        person.clicks("Whole diagram");
        person.clicks(table);
        person.chord(COMMAND | Modifiers::SHIFT, Key::N);
        person.types(&format!("{name}\n"));
        assert_eq!(person.shown_tables(), table);
    }
    person.drag(person.spot("c"), person.spot("c") + vec2(80.0, 80.0));
    assert_eq!((person.last_step(), person.diagram().sheet), ("Move c".to_owned(), whole));
    person.press(Key::T);
    person.types("d\n\n");
    assert_eq!(person.shown_tables(), "c d");
    person.press(Key::M);
    assert!(person.sees("Billing → Sales → Stock → Billing"));
    person.clicks("Open Sales");
    assert_eq!(person.shown_tables(), "a");
}
