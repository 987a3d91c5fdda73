//! Which objects of two schemas are taken to be the same.

use super::*;

/// Builds tables from `book: id title; shelf: id`. A column `X_id` refers to the first of table `X`.
fn schema(outline: &str) -> Schema {
    let mut schema = Schema::new(Dialect::Postgres);
    for (name, columns) in outline.split("; ").filter_map(|table| table.split_once(": ")) {
        let mut table = Table::new(schema.qualify(name));
        table.columns = columns.split(' ').map(|column| Column::new(column, DataType::new("integer"))).collect();
        for column in &table.columns {
            if let Some(parent) = column.name.strip_suffix("_id").and_then(|parent| schema.find_table(parent)) {
                let key = ForeignKey::new(vec![column.id], parent.id, vec![parent.columns[0].id]);
                table.constraints.push(Constraint::new(None, ConstraintKind::ForeignKey(key)));
            }
        }
        schema.tables.insert(table);
    }
    schema
}

fn changes(old: &Schema, new: &Schema, renames: &[&str]) -> Vec<String> {
    let renames: Vec<Rename> = renames.iter().map(|rename| rename.parse().unwrap()).collect();
    diff(old, &align(old, new, &renames).unwrap().schema).lines(old.dialect)
}

fn rename_column(schema: &Schema, position: usize, name: &str) -> Schema {
    let mut after = schema.clone();
    after.tables.update(schema.find_table("book").unwrap().id, |table| table.columns[position].name = name.into());
    remember_renames(schema, &mut after);
    after
}

#[test]
fn two_readings_of_one_schema_become_equal() {
    let outline = "shelf: id; book: id shelf_id";
    let old = schema(outline);
    assert_eq!(align(&old, &schema(outline), &[]).unwrap().schema, old);
}

#[test]
fn a_likely_rename_is_offered_and_never_guessed() {
    let (old, new) = (schema("book: id name; shelf: id row"), schema("book: id title; rack: id row"));
    let offered: Vec<_> = align(&old, &new, &[]).unwrap().likely_renames.iter().map(Rename::to_string).collect();
    assert_eq!(offered, ["book.name=title", "shelf=rack"]);
    assert_eq!(changes(&old, &new, &[]).len(), 4);
    let renamed = ["~ column book.title (was name)", "~ table rack (was shelf)"];
    assert_eq!(changes(&old, &new, &["book.name=title", "shelf=rack"]), renamed);
    assert_eq!(changes(&old, &new, &["public.book.name=book.title", "public.shelf=rack"]), renamed);
    assert_eq!(changes(&old, &new, &["name=title", "shelf=public.rack"]), renamed);
}

#[test]
fn a_rename_that_matches_nothing_is_an_error() {
    let rename: Rename = "book.nmae=title".parse().unwrap();
    let outcome = align(&schema("book: name"), &schema("book: title"), std::slice::from_ref(&rename));
    assert_eq!(outcome.unwrap_err(), UnknownRename(rename));
}

#[test]
fn former_names_carry_a_chain_of_renames_in_both_directions() {
    let diagram = rename_column(&rename_column(&schema("book: a b"), 0, "c"), 1, "a");
    let database = schema("book: a b");
    assert_eq!(changes(&database, &diagram, &[]), ["~ column book.c (was a)", "~ column book.a (was b)"]);
    assert_eq!(changes(&diagram, &database, &[]), ["~ column book.a (was c)", "~ column book.b (was a)"]);
    assert_eq!(changes(&schema("book: c a"), &diagram, &[]), [""; 0]);
}

#[test]
fn renaming_back_forgets() {
    let start = schema("book: a");
    assert_eq!(rename_column(&rename_column(&rename_column(&start, 0, "b"), 0, "c"), 0, "a"), start);
}
