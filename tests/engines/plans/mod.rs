//! Exports and migrations, run on the engines.

mod cases;
mod design;
mod export;
mod random;

use crowfoot_plan::{Plan, compare, plan, storable};
use crowfoot_schema::{Dialect, Progress, Rename, Schema, diff};
use crowfoot_sql::Reader;
use crowfoot_tests::TestDatabase;

use crate::read;

#[track_caller]
fn parse(dialect: Dialect, sql: &str) -> Schema {
    let mut reader = Reader::new(Schema::new(dialect));
    reader.read("test.sql", sql.as_bytes(), &Progress::default()).unwrap();
    let (schema, report) = reader.finish();
    assert_eq!(report.problems.iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0], "{sql}");
    schema
}

#[track_caller]
fn assert_same(old: &Schema, new: &Schema, context: &str) {
    let (old, new) = (&storable(old), &storable(new));
    for (old, new) in [(old, new), (new, old)] {
        let new = compare(old, new, &[]).unwrap().schema;
        let lines = diff(old, &new).lines(old.dialect);
        assert!(
            lines.is_empty(),
            "{lines:#?}\n{}\nthe way back:\n{}\n{context}",
            plan(old, &new).script(),
            plan(&new, old).script()
        );
    }
}

/// Brings the database to the schema `wanted`, and checks that it got there.
#[track_caller]
fn migrate(database: &TestDatabase, wanted: &Schema, renames: &[Rename]) -> Plan {
    let old = read(database);
    let plan = plan(&old, &compare(&old, wanted, renames).unwrap().schema);
    // SQLite enforces foreign keys only when asked to, as applications do.
    let start = if database.dialect() == Dialect::Sqlite { "PRAGMA foreign_keys = ON;\n" } else { "" };
    let script = format!("{start}{}", plan.script());
    if let Err(error) = database.try_run(&script) {
        panic!("{error}\n{script}\nfrom:\n{}", crowfoot_plan::write(&old));
    }
    assert_same(&read(database), wanted, &format!("after:\n{script}"));
    plan
}
