//! The file's shape, and what is said of files that cannot be used.

use crowfoot_schema::*;

use super::*;

fn diagram() -> Diagram {
    let mut diagram = Diagram::new("café \"shop\"", Schema::default());
    let columns = ["id", "parent"].map(|name| Column::new(name, DataType::new("integer"))).to_vec();
    let mut table = Table { columns, ..Table::new(diagram.schema.qualify("node")) };
    let key = ForeignKey::new(vec![table.columns[1].id], table.id, vec![table.columns[0].id]);
    table.constraints.push(Constraint::new(None, ConstraintKind::ForeignKey(key)));
    diagram.sheet.placements.insert(table.id, Placement { at: Point::new(40, -8), pinned: false });
    diagram.schema.tables.insert(table);
    diagram
}

fn text() -> String {
    write(&diagram(), Path::new("."))
}

#[test]
fn a_change_to_one_column_changes_one_line() {
    let mut diagram = diagram();
    let before = write(&diagram, Path::new("."));
    let id = diagram.schema.find_table("node").unwrap().id;
    diagram.schema.tables.update(id, |table| table.columns[1].nullable = false);
    let after = write(&diagram, Path::new("."));
    assert_eq!(before.lines().zip(after.lines()).filter(|(a, b)| a != b).count(), 1);
    assert!(after.contains(&format!("\n      \"{id}\": {{\"at\": [40, -8]}}\n")), "{after}");
    assert_eq!(read(after.as_bytes(), None), Ok(diagram));
}

#[test]
fn punctuation_in_text_is_left_alone() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..200 {
        let mut diagram = diagram();
        let pieces = ["\\", "\"", "{", "}", "[", "]", ",", ":", "é", "\n", "id"];
        let comment: String = (0..8).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let id = diagram.schema.find_table("node").unwrap().id;
        diagram.schema.tables.update(id, |table| table.columns[0].comment = Some(comment));
        let written = write(&diagram, Path::new("."));
        assert_eq!(written.lines().count(), text().lines().count());
        assert_eq!(read(written.as_bytes(), None), Ok(diagram));
    }
}

#[test]
fn byte_order_marks_and_line_ends_make_no_difference() {
    let text = text();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(is_diagram_file(windows.as_bytes()));
    for saved in [windows.as_bytes(), &wide] {
        assert_eq!(read(saved, None).unwrap(), read(text.as_bytes(), None).unwrap());
    }
}

#[test]
fn the_source_is_named_relative_to_the_file() {
    for (location, written, cloned) in [
        ("/no/repo/db/shop.sql", "../db/shop.sql", "/no/clone/db/shop.sql"),
        ("sqlite:///no/repo/docs/a.db", "sqlite:a.db", "sqlite:/no/clone/docs/a.db"),
        ("postgres://app@db/shop", "postgres://app@db/shop", "postgres://app@db/shop"),
    ] {
        let mut diagram = diagram();
        diagram.properties.origin = Some(Origin { location: location.to_owned(), ..Origin::default() });
        let text = write(&diagram, Path::new("/no/repo/docs"));
        let location = |folder| read(text.as_bytes(), folder).unwrap().properties.origin.unwrap().location;
        assert_eq!([location(None), location(Some(Path::new("/no/clone/docs")))], [written, cloned]);
    }
}

#[test]
fn unusable_files_say_why() {
    let text = text();
    let parent_line = text.lines().find(|line| line.contains("\"name\": \"parent\"")).unwrap();
    for (broken, expected) in [
        (text.replacen("\n", "\n<<<<<<< HEAD\n", 2), "line 2 is a merge conflict marker"),
        (text.replacen(": 1,", ": 7, \"schema\": 3,", 1), "newer Crowfoot (diagram format 7"),
        (text[..text.len() / 2].to_owned(), "damaged: EOF while parsing"),
        (text.replace(&format!(",\n{parent_line}"), ""), "foreign key on node refers to something that is not there"),
        (text.replace(parent_line, &format!("{parent_line},{parent_line}")), "column node.parent is there twice"),
        (text.replace("[40, -8]", "[40, -2147483648]"), "from the origin"),
        ("{\"name\": \"a package\"}".to_owned(), "not a Crowfoot diagram"),
    ] {
        let message = read(broken.as_bytes(), None).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
