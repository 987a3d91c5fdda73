//! The tinted preview of a change.

use super::*;

fn preview(old: &Schema, new: &Schema) -> Preview {
    Preview::of_change(old, new, Theme::LIGHT, &Progress::default()).unwrap()
}

/// Each card and row with its mark, and then the marks of the lines.
fn outline(scene: &Scene) -> Vec<String> {
    let mark = |tint: Option<Tint>| tint.map_or("", |tint| ["+", "-", "~"][tint as usize]);
    let cards = scene.picture().sorted_cards().into_iter().map(|card| {
        let rows = card.rows.iter().map(|row| format!("{}{}", mark(scene.tints.of_row(card.id, row.column)), row.name));
        let rows: Vec<_> = rows.collect();
        format!("{}{}: {}", mark(scene.tints.cards.get(&card.id).copied()), card.title, rows.join(", "))
    });
    let lines = scene.picture().lines().map(|line| format!("{}line", mark(scene.tints.lines.get(&line.id).copied())));
    cards.chain(itertools::sorted(lines)).collect()
}

#[test]
fn a_change_shows_what_came_went_and_was_renamed_among_its_neighbours() {
    let old = library();
    let mut new = old.clone();
    new.tables.remove(id(&old, "loan"));
    new.tables.update(id(&old, "book"), |book| {
        book.name.name = "volume".into();
        book.columns[3].name = "code".into();
        book.columns.remove(2);
        book.columns.push(Column::new("pages", DataType::new("integer")));
    });
    let preview = preview(&old, &new);
    let expected = [
        "author: id, name, born",
        "-loan: -id, -book_id, -member_id, -due",
        "member: id, email",
        "~volume was book: id, author_id, -title, ~code was isbn, +pages",
        "-line",
        "-line",
        "line",
    ];
    assert_eq!(outline(&preview.scene), expected);
    assert_eq!((preview.changed, preview.left_out), (2, 0));

    let svg = preview.scene.svg().to_string();
    assert!(svg.contains(">volume</text>") && svg.contains(">was book</text>") && svg.contains(">was isbn</text>"));
    let image = Image::decode(&preview.scene.bounded_png(1500).unwrap());
    let theme = Theme::LIGHT;
    assert!(
        [theme.dropped, theme.changed, theme.card.mix(theme.added, 0.12)].iter().all(|&tint| image.count(tint) > 200)
    );
}

#[test]
fn a_dropped_relation_is_still_drawn() {
    let old = library();
    let mut new = old.clone();
    new.tables.update(id(&old, "book"), |book| book.constraints.truncate(1));
    let outline = outline(&preview(&old, &new).scene);
    assert!(outline.contains(&"-line".to_owned()) && outline[0].starts_with("author"), "{outline:?}");
}

#[test]
fn a_hub_brings_only_some_of_its_neighbours_and_only_their_keys() {
    let children = (0..50).map(|index| format!("child{index}: hub_id>hub a b c d e f g h i j"));
    let tables: Vec<_> = ["hub:".to_owned()].into_iter().chain(children).collect();
    let old = schema(&tables.iter().map(String::as_str).collect::<Vec<_>>());
    let preview = Preview::of_tables(&old, &[id(&old, "hub")], Theme::DARK, &Progress::default()).unwrap();
    assert_eq!((preview.scene.picture().cards().count(), preview.left_out), (16, 35));
    assert_eq!(outline(&preview.scene)[0], "child0 +10 columns: id, hub_id");
}

#[test]
fn no_change_previews_as_nothing() {
    let schema = library();
    assert_eq!(preview(&schema, &schema).scene.picture().cards().count(), 0);
}
