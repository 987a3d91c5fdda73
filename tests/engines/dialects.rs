//! A script read as text gives the same facts as the engine's catalog after running it.

use std::collections::BTreeSet;

use crowfoot_schema::{ConstraintKind, Dialect, Progress, Schema};
use crowfoot_sql::Reader;
use crowfoot_tests::TestDatabase;

/// Each gives rows that read as the lines of [`facts`].
const MARIADB_FACTS: [&str; 5] = [
    "SELECT 'column', table_name, ordinal_position, column_name,
       regexp_replace(column_type, '(?<=int)\\\\((11|10|20)\\\\)', ''), is_nullable = 'YES'
     FROM information_schema.columns WHERE table_schema = database() AND table_name <> 'headings'",
    "SELECT 'index', table_name, index_name, group_concat(column_name ORDER BY seq_in_index)
     FROM information_schema.statistics WHERE table_schema = database() GROUP BY binary table_name, index_name",
    "SELECT 'key', table_name, constraint_name, referenced_table_name, replace(lower(delete_rule), 'restrict', 'no action')
     FROM information_schema.referential_constraints WHERE constraint_schema = database()",
    "SELECT 'check', table_name, constraint_name FROM information_schema.check_constraints
     WHERE constraint_schema = database() AND check_clause NOT LIKE 'json_valid%'",
    "SELECT 'view', table_name FROM information_schema.views WHERE table_schema = database()",
];

const SQLITE_FACTS: [&str; 4] = [
    "SELECT 'column', t.name, c.cid + 1, c.name, replace(replace(lower(c.type), ', ', ','), ' (', '('), NOT c.\"notnull\"
     FROM pragma_table_list t, pragma_table_xinfo(t.name) c
     WHERE t.type IN ('table', 'virtual') AND t.name NOT LIKE 'sqlite%' AND c.hidden <> 1",
    "SELECT 'index', tbl_name, name, (SELECT group_concat(name) FROM pragma_index_info(i.name))
     FROM sqlite_master i WHERE type = 'index' AND sql IS NOT NULL",
    "SELECT 'key', t.name, '', lower(k.\"table\"), lower(k.on_delete) FROM sqlite_master t, pragma_foreign_key_list(t.name) k",
    "SELECT 'view', name FROM sqlite_master WHERE type = 'view'",
];

fn facts(schema: &Schema) -> BTreeSet<String> {
    let mut facts: BTreeSet<_> = schema.views.iter().map(|view| format!("view {}", view.name)).collect();
    for table in schema.tables.iter() {
        let name = &table.name;
        for (position, column) in (1..).zip(&table.columns) {
            let is_long_text = schema.dialect == Dialect::MariaDb && column.data_type.as_str() == "json";
            let data_type = if is_long_text { "longtext" } else { column.data_type.as_str() };
            facts.insert(format!("column {name} {position} {} {data_type} {}", column.name, u8::from(column.nullable)));
        }
        for index in &table.indexes {
            let columns: Vec<_> = index.parts.iter().filter_map(|part| part.column()).collect();
            facts.insert(format!("index {name} {} {}", index.name, table.column_names(&columns).join(",")));
        }
        for constraint in &table.constraints {
            let (own, columns) = (constraint.name.as_deref(), table.column_names(constraint.columns()).join(","));
            facts.extend(match &constraint.kind {
                ConstraintKind::ForeignKey(key) => {
                    let (own, parent) = (own.unwrap_or_default(), schema.short_name(key.parent));
                    Some(format!("key {name} {own} {parent} {}", key.on_delete.words()))
                }
                _ if schema.dialect == Dialect::Sqlite || constraint.is_virtual() => None,
                ConstraintKind::Check(_) => Some(format!("check {name} {}", own.unwrap())),
                _ => Some(format!("index {name} {} {columns}", own.unwrap_or("PRIMARY"))),
            });
        }
    }
    facts
}

/// Reads the script, and then the engine's own dump of it.
fn check(dialect: Dialect, script: &str, queries: &[&str]) {
    let database = TestDatabase::with(dialect, script);
    let actual: BTreeSet<_> = queries.iter().flat_map(|query| database.query(query)).map(|row| row.join(" ")).collect();
    for text in [script, &database.dump()] {
        let mut reader = Reader::new(Schema::new(dialect));
        reader.read("script", text.as_bytes(), &Progress::default()).unwrap();
        let (schema, report) = reader.finish();
        assert!(report.problems.is_empty(), "{:#?}", report.problems);
        let read = facts(&schema);
        let [missing, extra] = [&actual - &read, &read - &actual];
        assert!(missing.is_empty() && extra.is_empty(), "missing: {missing:#?}\nextra: {extra:#?}");
    }
}

#[test]
fn mariadb_agrees_with_the_reader() {
    check(Dialect::MariaDb, include_str!("../samples/dialects/mariadb.sql"), &MARIADB_FACTS);
}

#[test]
fn sqlite_agrees_with_the_reader() {
    check(Dialect::Sqlite, include_str!("../samples/dialects/sqlite.sql"), &SQLITE_FACTS);
}
