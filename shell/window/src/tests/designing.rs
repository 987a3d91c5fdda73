//! Tables, columns and relations.

use super::*;

fn columns(table: &Table) -> Vec<String> {
    table
        .columns
        .iter()
        .map(|it| format!("{} {}{}", it.name, it.data_type.abbreviated(), if it.nullable { "?" } else { "" }))
        .collect()
}

#[test]
fn a_table_is_typed_from_the_keyboard_with_its_types_completed() {
    let mut person = Person::new();
    assert!(person.sees("Start with a schema"));
    person.chord(COMMAND, Key::N);
    person.types("Shop\n");
    assert!(person.sees("Add your first table"));
    person.press(Key::T);
    person.types("order item\nsku\ttext not null unique\nprice\tnum\nplaced at\n");
    person.send(Event::Ime(egui::ImeEvent::Commit("名前".to_owned())));
    person.press(Key::Tab);
    person.press(Key::ArrowDown);
    person.types("\n\n");
    let table = person.table("order_items");
    assert_eq!(
        columns(&table),
        ["id bigint", "sku text", "price numeric(12,2)?", "placed_at timestamptz?", "名前 text?"]
    );
    assert!(table.is_unique(&[table.columns[1].id]));
    assert!(person.app().tab().unwrap().editor.is_none());
}

#[test]
fn a_refused_edit_stays_open_with_its_reason() {
    let mut person = Person::with(LIBRARY);
    person.click_at(person.spot("books.title"));
    person.press(Key::Enter);
    person.types("pages\n");
    assert!(person.sees("already exists"));
    person.chord(COMMAND, Key::A);
    person.types("heading\n");
    assert_eq!(person.last_step(), "Rename column books.title to heading");

    person.fills("Name", "authors\n");
    assert!(person.sees("already exists"));
    person.press(Key::Escape);
    assert!(!person.sees("already exists"));
    assert_eq!(person.shown_tables(), "authors books loans readers");
}

#[test]
fn columns_are_reordered_and_dropped_by_keys_and_undone() {
    let mut person = Person::with(LIBRARY);
    let before = person.diagram();
    person.click_at(person.spot("books.pages"));
    person.chord(Modifiers::ALT, Key::ArrowUp);
    person.press(Key::ArrowDown);
    person.press(Key::Delete);
    assert_eq!(columns(&person.table("books")), ["id bigint", "author_id bigint?", "pages integer?"]);
    (0..2).for_each(|_| person.chord(COMMAND, Key::Z));
    assert_eq!(person.diagram(), before);
}

#[test]
fn dragging_from_row_to_row_makes_each_kind_of_relation() {
    for (from, to, kind, expected) in [
        ("readers.favourite", "books.id", "One to many", "FOREIGN KEY (favourite) REFERENCES books (id)"),
        ("books.id", "readers.favourite", "One to one", "UNIQUE (favourite)"),
        ("authors.id", "readers", "One to many", "FOREIGN KEY (author_id) REFERENCES authors (id)"),
        ("readers.favourite", "readers.id", "One to many", "FOREIGN KEY (favourite) REFERENCES readers (id)"),
        ("readers.id", "authors.id", "Many to many", "PRIMARY KEY (reader_id, author_id)"),
    ] {
        let mut person = Person::with(LIBRARY);
        person.drag(person.spot(from), person.spot(to));
        person.clicks(kind);
        person.assert_ddl_has(&[expected]);
    }
}

#[test]
fn a_composite_key_is_referred_to_whole_and_a_virtual_relation_is_not_in_the_ddl() {
    let mut person = Person::with(
        "CREATE TABLE seats (hall integer, number integer, PRIMARY KEY (hall, number));
         CREATE TABLE tickets (id serial PRIMARY KEY, hall integer, seat integer);",
    );
    person.drag(person.spot("tickets.seat"), person.spot("seats.number"));
    person.press(Key::Enter);
    person.clicks("On delete");
    person.clicks("cascade");
    person.assert_ddl_has(&["FOREIGN KEY (hall, seat) REFERENCES seats (hall, number) ON DELETE CASCADE"]);
    person.clicks("Virtual: dashed, and never in DDL");
    assert!(!person.ddl().contains("FOREIGN KEY"));
    person.clicks("Remove this pair");
    let line = person.view().picture().line(person.view().selected_lines()[0]).unwrap();
    assert!(line.is_virtual && line.child.columns.len() == 1);
}

#[test]
fn the_inspector_edits_defaults_checks_indexes_and_enums() {
    let mut person = Person::with(LIBRARY);
    person.click_at(person.spot("books.pages"));
    person.fills("Default", "100\n");
    person.clicks("Not null");
    person.clicks("pages");
    person.clicks("Add check");
    person.types("pages > 0\n");
    person.clicks("Add index");
    person.fills("And an expression", "lower(title)\n");
    person.fills("Description", "What is lent");
    person.asks_for("new enum");
    person.fills("Type name", "binding\n");
    person.fills("Value", "paper\n");
    person.fills("New value", "cloth\nleather\n");
    person.assert_ddl_has(&[
        "DEFAULT 100",
        "pages > 0",
        "lower(title)",
        "What is lent",
        "binding AS ENUM",
        "'leather'",
    ]);
    assert!(!person.table("books").columns[3].nullable);
}

#[test]
fn tables_are_copied_to_another_diagram_and_sql_is_pasted() {
    let mut person = Person::with(LIBRARY);
    person.pins_inspector();
    person.selects(&["books", "authors"]);
    person.harness.event(Event::Copy);
    person.harness.step();
    let [egui::OutputCommand::CopyText(text)] = &person.harness.output().platform_output.commands.clone()[..] else {
        panic!()
    };
    person.import("other", "CREATE TABLE authors (id int)");
    person.send(Event::Paste(text.clone()));
    person.send(Event::Paste("CREATE TABLE shelves (book_id bigint REFERENCES books)".to_owned()));
    assert_eq!(person.shown_tables(), "authors authors_copy books shelves");
    assert_eq!(person.view().picture().lines().count(), 2);
    person.send(Event::Paste("Dear diary".to_owned()));
    assert!(person.sees("line 1") && person.last_step().contains("shelves"));
}

#[test]
fn dropping_a_table_under_a_view_asks_first() {
    let mut person = Person::with("CREATE TABLE a (x int); CREATE TABLE b (y int); CREATE VIEW v AS SELECT x FROM a;");
    person.selects(&["a"]);
    person.press(Key::Delete);
    person.press(Key::Enter);
    assert_eq!(person.shown_tables(), "a b v");
    person.clicks("Drop them too");
    assert_eq!(person.shown_tables(), "b");
}
