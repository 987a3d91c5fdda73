//! Search, focus, join paths and the camera.

use crowfoot_layout::Rows;

use super::*;

#[test]
fn search_flies_to_a_column() {
    let mut person = Person::with(LIBRARY);
    person.drag(person.view().rect.min + vec2(10.0, 10.0), person.view().rect.max - vec2(250.0, 200.0));
    person.chord(COMMAND, Key::F);
    person.types("bks titl\n");
    let books = person.table("books");
    assert_eq!(person.view().row, Some((books.id, books.columns[2].id)));
    assert!(person.view().rect.shrink(200.0).contains(person.spot("books.title")));
}

#[test]
fn search_finds_a_type_and_the_columns_that_use_it() {
    let mut person = Person::with("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE cats (moods mood[], age int);");
    person.chord(COMMAND, Key::F);
    person.types("mood\n");
    assert!(person.sees("Used by 1 column"));
    person.clicks("cats.moods");
    assert_eq!(person.names(person.view().selected_cards()), "cats");
}

#[test]
fn a_table_is_found_its_neighbours_gathered_and_a_related_table_added() {
    let mut person = Person::with(LIBRARY);
    person.chord(COMMAND, Key::F);
    person.types("authors");
    person.chord(Modifiers::SHIFT, Key::Enter);
    assert_eq!(person.shown_tables(), "authors books");
    person.clicks("More hops");
    assert_eq!(person.shown_tables(), "authors books loans");

    let stored = person.diagram();
    person.drag(person.spot("authors"), person.spot("authors") + vec2(0.0, 150.0));
    assert_eq!(person.diagram(), stored, "gathered tables are only copies");
    person.chord(Modifiers::SHIFT, Key::T);
    person.types("prizes\nyear\tint\n\n");
    assert_eq!(person.shown_tables(), "authors books loans prizes");
    person.assert_ddl_has(&["author_id bigint NOT NULL", "year integer"]);
    person.press(Key::Escape);
    assert_eq!(person.shown_tables(), "authors books loans prizes readers");
}

#[test]
fn the_join_path_is_shown_with_its_conditions() {
    let mut person = Person::with(LIBRARY);
    person.selects(&["readers"]);
    person.press(Key::J);
    person.types("books\n");
    assert_eq!(person.shown_tables(), "books loans readers");
    assert!(person.sees("loans.reader_id = readers.id") && person.sees("loans.book_id = books.id"));
    person.clicks("Keep as a view");
    assert_eq!(person.last_step(), "Create context view readers to books");
}

#[test]
fn clicking_the_end_of_a_line_goes_to_the_other() {
    let mut person = Person::with(LIBRARY);
    let line = person.view().picture().lines_of(person.table("authors").id).next().unwrap().clone();
    let [tip, next] = [0, 1].map(|place| person.view().window_from_canvas(line.points[place]));
    person.click_at(tip + (next - tip).normalized() * 8.0);
    assert_eq!(person.names(person.view().selected_cards()), "authors");
}

#[test]
fn the_wheel_zooms_about_the_pointer() {
    let mut person = Person::with(LIBRARY);
    let (at, zoom) = (person.spot("books.title"), person.view().camera.zoom);
    person.harness.hover_at(at);
    let (unit, phase, source) = (egui::MouseWheelUnit::Line, egui::TouchPhase::Move, egui::MouseWheelSource::Wheel);
    person.send(Event::MouseWheel { unit, delta: vec2(0.0, 3.0), phase, source, modifiers: Modifiers::NONE });
    assert!(person.view().camera.zoom > zoom * 1.3);
    assert!(person.spot("books.title").distance(at) < 2.0);
}

#[test]
fn rows_can_be_cut_down_to_keys_without_an_edit() {
    let mut person = Person::with(LIBRARY);
    person.press(Key::Num2);
    assert_eq!(person.view().picture().rows(), Rows::Keys);
    assert_eq!(person.view().picture().card(person.table("books").id).unwrap().rows.len(), 2);
    assert!(!person.app().state().unwrap().unsaved);
}
