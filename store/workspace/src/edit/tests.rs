//! Typed edits, written as the JSON that an agent sends.

use crowfoot_schema::{Diagram, Dialect, Schema, diff};
use expect_test::{Expect, expect};
use serde_json::{Value, json};

use super::{apply, copy_tables, paste_tables};

fn diagram(dialect: Dialect, sql: &str) -> Diagram {
    let mut schema = Schema::new(dialect);
    crowfoot_sql::apply_sql(&mut schema, sql).unwrap();
    Diagram::new("test", schema)
}

fn edit(diagram: &mut Diagram, command: Value) -> Result<String, String> {
    apply(diagram, serde_json::from_value(command).unwrap()).map_err(|refusal| refusal.message)
}

/// Pins each command's summary and changes, or its refusal.
fn check(mut diagram: Diagram, commands: Value, expected: Expect) {
    let mut transcript = String::new();
    for command in commands.as_array().unwrap() {
        let before = diagram.schema.clone();
        transcript += &edit(&mut diagram, command.clone()).unwrap_or_else(|message| format!("REFUSED: {message}"));
        transcript
            .extend(diff(&before, &diagram.schema).lines(before.dialect).iter().map(|line| format!("\n  {line}")));
        transcript += "\n";
    }
    expected.assert_eq(&transcript);
}

#[test]
fn a_shop_is_designed_from_nothing_in_every_dialect() {
    for dialect in Dialect::ALL {
        let mut shop = diagram(dialect, "");
        for command in [
            json!({"action": "create_table", "name": "customers", "columns": [{"name": "email", "type": "varchar(80)", "unique": true}]}),
            json!({"action": "create_table", "name": "orders"}),
            json!({"action": "create_table", "name": "categories"}),
            json!({"action": "relate", "child": "orders", "parent": "customers", "required": true, "on_delete": "cascade"}),
            json!({"action": "relate", "child": "categories", "parent": "categories"}),
            json!({"action": "relate", "child": "orders", "parent": "categories", "kind": "many_to_many"}),
            json!({"action": "add_column", "table": "orders", "column": {"name": "total", "type": "int", "nullable": false}}),
            json!({"action": "alter_column", "table": "orders", "column": "total", "set": {"name": "sum_due", "type": "decimal(9,2)", "default": "0"}}),
            json!({"action": "add_check", "table": "orders", "expression": "sum_due >= 0"}),
            json!({"action": "add_index", "table": "orders", "on": ["sum_due DESC"], "name": "by_sum"}),
            json!({"action": "rename_constraint", "table": "orders", "constraint": "by_sum", "to": "by_amount"}),
            json!({"action": "duplicate_table", "table": "orders"}),
            json!({"action": "drop_constraint", "table": "orders", "constraint": "by_amount"}),
            json!({"action": "set_primary_key", "table": "orders_copy", "columns": ["id", "customer_id"]}),
            json!({"action": "drop_column", "table": "customers", "column": "email"}),
            json!({"action": "drop_table", "table": "customers"}),
        ] {
            edit(&mut shop, command.clone()).unwrap_or_else(|message| panic!("{dialect}: {command}: {message}"));
        }
        let columns = |name| {
            shop.schema.find_table(name).unwrap().columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>()
        };
        assert_eq!(columns("orders_copy"), ["id", "customer_id", "sum_due"]);
        assert_eq!(columns("order_categories"), ["order_id", "category_id"]);
        assert_eq!(columns("categories"), ["id", "parent_id"]);
        assert_eq!(shop.schema.relations().count(), 3, "{dialect}");
    }
}

#[test]
fn new_names_and_keys_follow_the_diagram() {
    let mut music =
        diagram(Dialect::SqlServer, "CREATE TABLE Album (AlbumId uniqueidentifier PRIMARY KEY, CoverArt int)");
    edit(&mut music, json!({"action": "create_table", "name": "PlayList"})).unwrap();
    edit(&mut music, json!({"action": "relate", "child": "PlayList", "parent": "Album", "kind": "many_to_many"}))
        .unwrap();
    let link = music.schema.find_table("PlayListAlbum").unwrap();
    assert_eq!(link.column_names(link.primary_key()), ["PlayListId", "AlbumId"]);
    assert_eq!(link.columns[0].data_type.as_str(), "uniqueidentifier");
}

const POND: &str = "
    CREATE TYPE mood AS ENUM ('calm', 'cross');
    CREATE TABLE ducks (id serial PRIMARY KEY, name text, mood mood DEFAULT 'calm');
    CREATE TABLE eggs (id serial PRIMARY KEY, duck_id int NOT NULL REFERENCES ducks);
    CREATE VIEW roll_call AS SELECT name FROM ducks;";

#[test]
fn a_refusal_gives_its_reason_and_changes_nothing() {
    let commands = json!([
        {"action": "rename_table", "table": "duks", "to": "geese"},
        {"action": "rename_table", "table": "ducks", "to": "eggs"},
        {"action": "drop_table", "table": "ducks"},
        {"action": "alter_column", "table": "ducks", "column": "id", "set": {"nullable": true}},
        {"action": "add_column", "table": "ducks", "column": {"name": "a", "type": "int); DROP TABLE eggs; --"}},
        {"action": "add_check", "table": "ducks", "expression": "true); DROP TABLE eggs; --"},
        {"action": "relate", "child": "eggs", "parent": "ducks", "parent_columns": ["name"]},
        {"action": "alter_relation", "table": "eggs", "constraint": "duck_id", "on_delete": "set_null"},
        {"action": "set_enum", "name": "mood", "values": ["cross"]},
        {"action": "create_table", "name": " "},
    ]);
    check(
        diagram(Dialect::Postgres, POND),
        commands,
        expect![[r#"
        REFUSED: there is no table duks; did you mean ducks?
        REFUSED: table "eggs" already exists
        REFUSED: cannot drop table "ducks": view "roll_call" depends on it; drop that first, or use CASCADE
        REFUSED: id is in the primary key, so it cannot be nullable
        REFUSED: "int); DROP TABLE eggs; --" is not a type: syntax error at "); DROP": expected command, found R_PAREN
        REFUSED: "true); DROP TABLE eggs; --" is not one expression: syntax error at "); DROP": expected command, found R_PAREN
        REFUSED: ducks(name) is not unique, so a foreign key cannot refer to it
        REFUSED: duck_id is NOT NULL, so it cannot be set to NULL; make it nullable first
        REFUSED: 'calm' is the default of ducks.mood; change that first
        REFUSED: a name cannot be empty
    "#]],
    );
}

#[test]
fn edits_that_no_single_statement_makes() {
    let commands = json!([
        {"action": "alter_column", "table": "ducks", "column": "name", "set": {"type": "varchar(9)"}},
        {"action": "set_enum", "name": "mood", "values": ["glad", "calm"]},
        {"action": "alter_relation", "table": "eggs", "constraint": "eggs_duck_id_fkey", "virtual": true},
        {"action": "relate", "child": "eggs", "parent": "ducks", "kind": "one_to_one"},
        {"action": "sql", "sql": "ALTER TABLE eggs ADD mass int; CREATE TABLE nests (id serial)"},
        {"action": "drop_table", "table": "ducks", "cascade": true},
    ]);
    check(
        diagram(Dialect::Postgres, POND),
        commands,
        expect![[r#"
        Change column ducks.name
          ~ column ducks.name (text to character varying(9))
        Change the values of enum mood
          ~ type mood (label cross dropped, label glad added)
        Change the relation from eggs to ducks
          ~ virtual relation eggs_duck_id_fkey on eggs(duck_id)
        Relate eggs(duck_id_2) to ducks
          + column eggs.duck_id_2 integer
          + unique constraint eggs_duck_id_2_key on eggs(duck_id_2)
          + foreign key eggs_duck_id_2_fkey on eggs(duck_id_2)
        Add column eggs.mass integer; Add table nests; Add sequence nests_id_seq
          + sequence nests_id_seq
          + column eggs.mass integer
          + table nests
        Drop table ducks
          - sequence ducks_id_seq
          - table ducks
          - virtual relation eggs_duck_id_fkey on eggs(duck_id)
          - foreign key eggs_duck_id_2_fkey on eggs(duck_id_2)
          - view roll_call
    "#]],
    );
}

#[test]
fn relations_are_inferred_from_names_and_types() {
    let sql = "CREATE TABLE users (id int PRIMARY KEY, parent_id int);
        CREATE TABLE categories (id uuid PRIMARY KEY);
        CREATE TABLE posts (id int PRIMARY KEY, \"editorUserId\" bigint, category_id int, user_id int, user_type text)";
    check(
        diagram(Dialect::Postgres, sql),
        json!([{"action": "infer_relations"}, {"action": "infer_relations"}]),
        expect![[r#"
        Infer 2 virtual relations
          + virtual relation on posts(editorUserId)
          + virtual relation on users(parent_id)
        REFUSED: no column's name and type point to another table's primary key
    "#]],
    );
}

#[test]
fn pasted_tables_bring_their_types_and_relations_to_any_dialect() {
    let pond = diagram(Dialect::Postgres, POND).schema;
    let copied = copy_tables(&pond, &pond.tables.iter().map(|table| table.id).collect::<Vec<_>>());
    for mut schema in Dialect::ALL.map(Schema::new).into_iter().chain([pond.clone()]) {
        let pasted = paste_tables(&mut schema, &copied).unwrap();
        let [ducks, eggs] = [0, 1].map(|at| schema.tables.get(pasted[at].1).unwrap());
        assert_eq!(eggs.foreign_keys().map(|(_, key)| key.parent).collect::<Vec<_>>(), [ducks.id]);
        assert_eq!(schema.user_type(&ducks.columns[2].data_type).is_some(), schema.dialect == Dialect::Postgres);
    }
}

#[test]
fn a_table_is_in_one_group_at_a_time() {
    let mut pond = diagram(Dialect::Postgres, POND);
    edit(&mut pond, json!({"action": "set_group", "name": "Birds", "tables": ["ducks", "eggs"]})).unwrap();
    edit(&mut pond, json!({"action": "set_group", "name": "Food", "tables": ["eggs"]})).unwrap();
    assert_eq!(pond.sheet.groups.values().map(|group| group.tables.len()).collect::<Vec<_>>(), [1, 1]);
    assert!(edit(&mut pond, json!({"action": "set_group", "name": "food", "rename_to": "Birds"})).is_err());
}
