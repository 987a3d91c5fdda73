//! A file, exported and run, is the same schema; converted, it still runs.

use crowfoot_plan::{convert, write};
use crowfoot_schema::Dialect;
use crowfoot_tests::{ENGINES, TestDatabase};

use super::{assert_same, parse};
use crate::read;

const SAMPLES: [(Dialect, &str); 6] = [
    (Dialect::Postgres, include_str!("../../../shell/sample/shop.sql")),
    (Dialect::Postgres, include_str!("../../samples/respelled/postgres.sql")),
    (Dialect::MariaDb, include_str!("../../samples/respelled/mariadb.sql")),
    (Dialect::MariaDb, include_str!("../../samples/dialects/mariadb.sql")),
    (Dialect::Sqlite, include_str!("../../samples/dialects/sqlite.sql")),
    (Dialect::Sqlite, include_str!("../../samples/respelled/sqlite.sql")),
];
const SQLSERVER: &str = include_str!("../../samples/dialects/sqlserver.sql");

fn round_trip(engine: Dialect) {
    for (dialect, sql) in SAMPLES.into_iter().filter(|(dialect, _)| *dialect == engine) {
        let (file, original) = (parse(dialect, sql), TestDatabase::with(dialect, sql));
        let live = read(&original);
        assert_same(&file, &live, "the file and its database");
        for (script, is_from_catalog) in [(write(&file), false), (write(&live), true)] {
            let copy = TestDatabase::with(dialect, &script);
            assert_same(&file, &read(&copy), &script);
            assert_same(&file, &parse(dialect, &script), &script);
            if dialect == Dialect::MariaDb {
                let methods = "SELECT table_name, index_name, index_type FROM information_schema.statistics \
                    WHERE table_schema = database() ORDER BY binary table_name, index_name";
                assert_eq!(copy.query(methods), original.query(methods));
            }
            if dialect == Dialect::Postgres {
                // PostgreSQL respells even its own spelling once more, so that is held against a restored dump.
                let restored = is_from_catalog.then(|| TestDatabase::with(dialect, &original.dump()));
                let (wanted, got) = (restored.as_ref().unwrap_or(&original).dump(), copy.dump());
                let first = wanted.lines().zip(got.lines()).find(|(wanted, got)| wanted != got);
                assert!(wanted == got, "pg_dump differs at {first:#?}");
            }
        }
    }
}

#[test]
fn an_export_to_postgres_is_the_same_schema_and_dumps_the_same() {
    round_trip(Dialect::Postgres);
}

#[test]
fn an_export_to_mariadb_is_the_same_schema() {
    round_trip(Dialect::MariaDb);
}

#[test]
fn an_export_to_sqlite_is_the_same_schema() {
    round_trip(Dialect::Sqlite);
}

#[test]
fn an_export_to_sql_server_reads_back_the_same() {
    let file = parse(Dialect::SqlServer, SQLSERVER);
    let script = write(&file);
    assert_same(&file, &parse(Dialect::SqlServer, &script), &script);
}

#[test]
fn a_converted_schema_runs_on_every_engine() {
    for (dialect, sql) in SAMPLES.into_iter().chain([(Dialect::SqlServer, SQLSERVER)]) {
        let file = parse(dialect, sql);
        let tables =
            file.tables.iter().filter(|table| table.partition_of.is_none() && !table.columns.is_empty()).count();
        for engine in ENGINES.into_iter().filter(|&engine| engine != dialect) {
            let converted = convert(&file, engine).schema;
            assert_eq!(read(&TestDatabase::with(engine, &write(&converted))).tables.len(), tables);
        }
        for text_only in [Dialect::MySql, Dialect::SqlServer].into_iter().filter(|&other| other != dialect) {
            assert_eq!(parse(text_only, &write(&convert(&file, text_only).schema)).tables.len(), tables);
        }
    }
}
