//! Impact's predictions, judged by running each migration afterwards.

use std::collections::{BTreeMap, BTreeSet};

use crowfoot_analysis::impact::{Impact, Script, Summary, analyse};
use crowfoot_db::Target;
use crowfoot_schema::{Column, ColumnId, Diagram, Dialect, Progress, Schema, Table, TypeFamily, TypeKind};
use crowfoot_sql::quote::{identifier, qualified};
use crowfoot_tests::TestDatabase;

use crate::{no_secrets, read};

type Values = BTreeMap<ColumnId, Vec<String>>;

fn uncounted(schema: &Schema, sql: &str) -> Impact {
    analyse(&Diagram::new("", schema.clone()), &Default::default(), &[Script::new("next.sql", sql)])
}

fn counted(database: &TestDatabase, schema: &Schema, sql: &str) -> Impact {
    let (mut impact, target) = (uncounted(schema, sql), Target::typed(&database.url()).unwrap());
    crowfoot_workspace::impact::count(&mut impact, &target, &no_secrets(), &Progress::default(), |_| true).unwrap();
    impact
}

fn columns(schema: &Schema) -> impl Iterator<Item = (&Table, &Column)> {
    schema.tables.iter().flat_map(|table| table.columns.iter().map(move |column| (&**table, column)))
}

fn selecting(schema: &Schema, table: &Table, column: &Column, cast: &str) -> String {
    let (name, only) =
        (identifier(&column.name, schema.dialect), if schema.dialect == Dialect::Postgres { "ONLY" } else { "" });
    let table = qualified(&table.name, schema.dialect);
    format!("SELECT '{}', {name}{cast} FROM {only} {table} WHERE {name} IS NOT NULL;", column.id.0)
}

fn values(database: &TestDatabase, schema: &Schema) -> Values {
    let queries: String = columns(schema).map(|(table, column)| selecting(schema, table, column, "")).collect();
    let mut values = Values::new();
    for row in database.query(&queries) {
        values.entry(ColumnId(row[0].parse().unwrap())).or_default().push(row[1].clone());
    }
    values
}

/// Whether some old column's values are all neither in it nor in one new column.
fn loses_data(database: &TestDatabase, impact: &Impact, old: &Values) -> bool {
    let (before, after) = (&impact.before, &impact.after);
    let new = values(database, after);
    let is_kept = |column: &Column, wanted: &[String], (table, home): (&Table, &Column)| {
        let mut held = new.get(&home.id).cloned().unwrap_or_default();
        if before.dialect == Dialect::Postgres
            && home.data_type != column.data_type
            && before.user_type(&column.data_type).is_none()
        {
            let back = selecting(after, table, home, &format!("::{}", column.data_type));
            if database.try_run(&back).is_ok() {
                held = database.query(&back).into_iter().map(|row| row[1].clone()).collect();
            }
        }
        let label = |schema: &Schema, column: &Column, value: &str| match &schema.user_type(&column.data_type)?.kind {
            TypeKind::Enum(labels) => labels.iter().find(|label| label.name == value).map(|label| label.id),
            _ => None,
        };
        let is_number = matches!(column.data_type.family(), TypeFamily::Integer | TypeFamily::Decimal);
        let is_same = |a: &str, b: &str| {
            a == b
                || (is_number && a.parse::<f64>() == b.parse())
                || label(before, column, a).is_some_and(|it| Some(it) == label(after, home, b))
        };
        wanted
            .iter()
            .all(|value| held.iter().position(|it| is_same(value, it)).map(|at| held.swap_remove(at)).is_some())
    };
    let is_new = |column: &Column| columns(before).all(|(_, old)| old.id != column.id);
    columns(before).filter_map(|(_, column)| Some((column, old.get(&column.id)?))).any(|(column, wanted)| {
        !columns(after)
            .filter(|(_, home)| home.id == column.id || is_new(home))
            .any(|home| is_kept(column, wanted, home))
    })
}

/// Each table with a name that lasts, and the number of its file.
fn files(database: &TestDatabase) -> Vec<Vec<String>> {
    database.query(&match database.dialect() {
        Dialect::Postgres => "SELECT oid, relfilenode, relname FROM pg_class WHERE relkind = 'r' AND oid > 16383".to_owned(),
        Dialect::Sqlite => "SELECT name, rootpage, name FROM sqlite_schema WHERE type = 'table'".to_owned(),
        _ => format!(
            "SELECT name, table_id, substring_index(name, '/', -1) FROM information_schema.innodb_sys_tables WHERE name LIKE '{}/%'",
            database.name()
        ),
    })
}

/// Runs the migration, and tells whether it closed a table to writers where the engine can say.
fn run(database: &TestDatabase, schema: &Schema, sql: &str) -> Result<Option<bool>, String> {
    let statements = crowfoot_sql::parse(sql, schema.dialect);
    match (schema.dialect, &statements[..]) {
        (Dialect::Sqlite, _) => database.try_run(&format!("PRAGMA foreign_keys = ON;\n{sql}")).map(|()| None),
        (Dialect::MariaDb, [only]) if sql.starts_with("ALTER") => match database
            .try_run(&format!("{}, LOCK=NONE", only.text))
        {
            Err(error) if error.contains("LOCK=NONE is not supported") => database.try_run(sql).map(|()| Some(true)),
            result => result.map(|()| Some(false)),
        },
        (Dialect::Postgres, [only]) if !sql.contains("CONCURRENTLY") => {
            let tables = "SELECT oid FROM pg_class WHERE relkind IN ('r', 'p') AND oid > 16383";
            let weak = "'AccessShareLock', 'RowShareLock', 'RowExclusiveLock', 'ShareUpdateExclusiveLock'";
            let locks = format!(
                "SELECT 1 FROM pg_locks WHERE pid = pg_backend_pid() AND relation IN (TABLE old) AND mode NOT IN ({weak})"
            );
            database.try_run(&format!(
                "CREATE TEMP TABLE old AS {tables}; BEGIN; {};\nCREATE TABLE seen_locks AS {locks}; COMMIT",
                only.text
            ))?;
            Ok(Some(database.value("SELECT count(*) FROM seen_locks") != "0"))
        }
        _ => database.try_run(sql).map(|()| None),
    }
}

/// What is wrong with the predictions, with counts and without.
fn judge(dialect: Dialect, base: &str, sql: &str) -> Vec<String> {
    let database = TestDatabase::with(dialect, base);
    let schema = read(&database);
    let (blind, impact) = (uncounted(&schema, sql).summary(), counted(&database, &schema, sql));
    let (summary, old_values, old_files) = (impact.summary(), values(&database, &schema), files(&database));
    let ran = run(&database, &schema, sql);
    let mut faults = Vec::new();
    let mut compare = |question: &str, truth: bool, answer: fn(&Summary) -> Option<bool>| {
        let expected = Some(truth).filter(|_| !sql.ends_with("-- cannot be told") || answer(&summary).is_some());
        if answer(&summary) != expected || answer(&blind) == Some(!truth) {
            faults.push(format!(
                "{sql}\n{question} is {truth} ({ran:?}); without counts {:?}\n{}",
                answer(&blind),
                impact.report()
            ));
        }
    };
    compare("fails", ran.is_err(), |it| it.fails);
    let Ok(blocks) = ran else { return faults };
    compare("loses data", loses_data(&database, &impact, &old_values), |it| it.loses_data);
    blocks.into_iter().for_each(|blocks| compare("blocks writes", blocks, |it| it.blocks_writes));
    let new_files = files(&database);
    let has_moved = |old: &&Vec<String>| new_files.iter().any(|new| new[0] == old[0] && new[1] != old[1]);
    let rewritten: BTreeSet<_> = old_files.iter().filter(has_moved).map(|old| &old[2]).collect();
    // These get a new file without a rewrite, or a rewrite that the catalog does not show.
    let is_shown = !sql.contains("TRUNCATE")
        && !sql.contains("ALTER TABLE labels ADD note")
        && (dialect != Dialect::Sqlite || sql.contains("DROP TABLE"));
    if is_shown && summary.rewrites.as_ref().is_some_and(|said| !said.iter().eq(rewritten.iter().copied())) {
        faults.push(format!("{sql}\nrewrites {rewritten:?}, not {:?}", summary.rewrites));
    }
    faults
}

const POSTGRES: &str = include_str!("../samples/impact/postgres.sql");

fn base_and_migrations(sample: &str) -> (&str, Vec<&str>) {
    let (base, migrations) = sample.split_once("-- migrations\n").unwrap();
    (base, migrations.lines().collect())
}

fn judge_all(dialect: Dialect, sample: &str) {
    let (base, migrations) = base_and_migrations(sample);
    let judge_part = |part: &[&str]| part.iter().flat_map(|sql| judge(dialect, base, sql)).collect::<Vec<_>>();
    let faults: Vec<_> = std::thread::scope(|scope| {
        let parts: Vec<_> =
            migrations.chunks(migrations.len().div_ceil(3)).map(|part| scope.spawn(|| judge_part(part))).collect();
        parts.into_iter().flat_map(|part| part.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn postgres_does_what_was_predicted() {
    judge_all(Dialect::Postgres, POSTGRES);
}

#[test]
fn mariadb_does_what_was_predicted() {
    judge_all(Dialect::MariaDb, include_str!("../samples/impact/mariadb.sql"));
}

#[test]
fn sqlite_does_what_was_predicted() {
    judge_all(Dialect::Sqlite, include_str!("../samples/impact/sqlite.sql"));
}

#[test]
fn a_cast_or_an_operator_that_a_user_defined_is_never_run() {
    let database = TestDatabase::with(
        Dialect::Postgres,
        "CREATE TABLE t (n int); INSERT INTO t VALUES (1);
         CREATE FUNCTION divides(int, int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN 1 / 0 = 1; END';
         CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = divides);",
    );
    let impact = counted(&database, &read(&database), "ALTER TABLE t ADD CHECK (n ### 1)");
    assert_eq!(impact.summary().fails, None, "{}", impact.report());
}

#[test]
fn no_answer_is_wrong_for_random_migrations() {
    const BASE: &str = "CREATE TABLE p (a int PRIMARY KEY, b text, c int); CREATE TABLE q (a int, b text, c int REFERENCES p ON DELETE CASCADE);
        INSERT INTO p VALUES (1, '01', NULL), (2, '1', 70000), (3, NULL, 2); INSERT INTO q VALUES (1, 'x', 1), (1, NULL, NULL), (9, '7', 2);";
    const STEPS: [&str; 14] = [
        "UPDATE T SET C = '#' WHERE C IS NULL",
        "UPDATE T SET d = C",
        "DELETE FROM T WHERE C IS NULL",
        "DELETE FROM T WHERE a = #",
        "INSERT INTO T (a, c) VALUES (#, 3)",
        "ALTER TABLE T ADD IF NOT EXISTS d text",
        "ALTER TABLE T ADD IF NOT EXISTS d text; UPDATE T SET d = c; ALTER TABLE T DROP c",
        "ALTER TABLE T ALTER C SET NOT NULL",
        "ALTER TABLE T ALTER b TYPE int USING b::int",
        "ALTER TABLE T ALTER C TYPE smallint",
        "ALTER TABLE T ADD UNIQUE (C)",
        "ALTER TABLE T ADD CHECK (a <> #)",
        "ALTER TABLE q ADD FOREIGN KEY (a) REFERENCES p",
        "CREATE TABLE IF NOT EXISTS copy_# AS SELECT * FROM T",
    ];
    let database = TestDatabase::with(Dialect::Postgres, BASE);
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut step = || {
            let [table, column, number] =
                [&["p", "q"][..], &["a", "b", "c"], &["1", "3", "9"]].map(|all| *random.choice(all).unwrap());
            let words = random.choice(STEPS).unwrap().replace('#', number);
            words
                .replace(" T ", &format!(" {table} "))
                .replace("M T", &format!("M {table}"))
                .replace("(C)", &format!("({column})"))
                .replace(" C ", &format!(" {column} "))
                .replace("= C", &format!("= {column}"))
        };
        let sql = format!("{}; {}; {};", step(), step(), step());
        database.run(&format!("DROP SCHEMA public CASCADE; CREATE SCHEMA public; {BASE}"));
        let schema = read(&database);
        let (blind, impact, old) =
            (uncounted(&schema, &sql).summary(), counted(&database, &schema, &sql), values(&database, &schema));
        let fails = database.try_run(&sql).is_err();
        let loses = (!fails).then(|| loses_data(&database, &impact, &old));
        for summary in [blind, impact.summary()] {
            let is_right =
                summary.fails != Some(!fails) && loses.is_none_or(|loses| summary.loses_data != Some(!loses));
            assert!(
                is_right,
                "seed {seed}: {sql}\nfails: {fails}, loses data: {loses:?}\n{summary:?}\n{}",
                impact.report()
            );
        }
    }
}

#[test]
fn the_engine_judges_expressions_that_no_row_tests() {
    let database = TestDatabase::with(Dialect::Postgres, base_and_migrations(POSTGRES).0);
    let schema = read(&database);
    let view = "CREATE OR REPLACE VIEW pet_names AS SELECT id, name, name::varchar(40) AS owner";
    for sql in [
        "ALTER TABLE pets ADD CHECK (chip > 5) NOT VALID",
        "ALTER TABLE pets ADD CHECK (spare > 5) NOT VALID",
        "CREATE INDEX ON owners (id) WHERE vip = true",
        "CREATE INDEX ON visits (lower(starts))",
        "CREATE TABLE cages (size int CHECK (size + 0 <> ''))",
        "CREATE TABLE cages (spot point, pet pets, CHECK ((pet).id > 0 AND spot[0] > 0))",
        "ALTER TABLE pets ALTER chip SET DEFAULT new_chip()",
        "ALTER TABLE pets ALTER chip SET DEFAULT inet_client_addr()",
        "CREATE VIEW both_ids AS SELECT id FROM pets JOIN owners ON owners.id = owner_id",
        &format!("{view}, chip FROM pets"),
        &format!("{view} FROM (SELECT id::bigint, name FROM pets) AS wide"),
    ] {
        let (impact, ran) = (counted(&database, &schema, sql), database.try_run(&format!("BEGIN; {sql}; ROLLBACK;")));
        assert_eq!(impact.summary().fails, Some(ran.is_err()), "{sql}: {ran:?}\n{}", impact.report());
    }
}

#[test]
fn a_default_from_a_function_that_no_schema_lists_may_rewrite() {
    let database = TestDatabase::with(Dialect::Postgres, "CREATE TABLE t (n int); INSERT INTO t VALUES (1);");
    let schema = read(&database);
    for (call, rewritten) in [("pg_database_size('postgres')", &["t"][..]), ("pg_backend_pid()", &[])] {
        let sql = format!("ALTER TABLE t ADD size bigint DEFAULT {call}");
        assert_eq!(uncounted(&schema, &sql).summary().rewrites, None);
        assert_eq!(counted(&database, &schema, &sql).summary().rewrites.unwrap(), rewritten);
    }
}

#[test]
fn a_timestamp_gets_its_zone_without_a_rewrite_only_in_utc() {
    for (zone, start) in [
        ("UTC", ""),
        ("Europe/Berlin", ""),
        ("Europe/Berlin", "SET TIME ZONE 'Etc/UTC';"),
        ("Europe/Berlin", "SET LOCAL timezone = 'UTC';"),
        ("Europe/Berlin", "SET timezone = 'UTC'; SET TIME ZONE LOCAL;"),
        ("UTC", "SET TIME ZONE 'Europe/London';"),
        ("UTC", "SET TIME ZONE -5; RESET timezone;"),
    ] {
        let database = TestDatabase::with(
            Dialect::Postgres,
            "CREATE TABLE t (at timestamp); INSERT INTO t VALUES ('2024-01-01');",
        );
        database.run(&format!("ALTER DATABASE {} SET timezone = '{zone}';", database.name()));
        let (schema, sql) = (read(&database), format!("{start} ALTER TABLE t ALTER at TYPE timestamptz;"));
        let (blind, impact, before) =
            (uncounted(&schema, &sql).summary(), counted(&database, &schema, &sql), files(&database));
        database.run(&sql);
        let rewritten = Vec::from_iter((files(&database) != before).then(|| "t".to_owned()));
        assert!(blind.rewrites.is_none_or(|said| said == rewritten), "{zone}: {sql}");
        assert_eq!(impact.summary().rewrites, Some(rewritten), "{zone}: {sql}\n{}", impact.report());
    }
}
