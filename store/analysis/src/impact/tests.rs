//! What can be told without a database, and what a probe may hold.

use crowfoot_schema::{Diagram, Dialect, Schema};
use expect_test::expect;

use super::*;

const SHELF: &str = "CREATE TABLE book (id int PRIMARY KEY, title varchar(40) NOT NULL, note text, pages int);
    CREATE VIEW secret AS SELECT pg_read_file('x') AS body;
    CREATE DOMAIN checked AS int CHECK (pg_sleep(VALUE) IS NULL);
    CREATE FUNCTION own(book) RETURNS int LANGUAGE sql AS 'SELECT length($1.title)';";

fn impact_in(dialect: Dialect, base: &str, sql: &str) -> Impact {
    let mut schema = Schema::new(dialect);
    crowfoot_sql::apply_sql(&mut schema, base).unwrap();
    analyse(&Diagram::new("", schema), &Estimates::default(), &[Script::new("next.sql", sql)])
}

fn impact(base: &str, sql: &str) -> Impact {
    impact_in(Dialect::Postgres, base, sql)
}

fn kinds(impact: &Impact) -> Vec<Kind> {
    impact.findings().iter().filter(|finding| finding.severity > Severity::Note).map(|finding| finding.kind).collect()
}

#[test]
fn what_can_be_proved_needs_no_count() {
    for sql in [
        "UPDATE book SET note = 'none' WHERE note IS NULL; ALTER TABLE book ALTER note SET NOT NULL",
        "ALTER TABLE book ADD slug varchar(80); UPDATE book SET slug = lower(title); ALTER TABLE book ALTER slug SET NOT NULL",
        "ALTER TABLE book ADD remark text; UPDATE book SET remark = note; ALTER TABLE book DROP note",
        "CREATE TABLE kept AS SELECT * FROM book; DROP TABLE book CASCADE",
        "CREATE TABLE tag (name text); CREATE UNIQUE INDEX ON tag (name); ALTER TABLE tag ALTER name SET NOT NULL",
        "ALTER TABLE book ADD uid uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(), ALTER pages TYPE bigint",
    ] {
        let summary = impact(SHELF, sql).summary();
        assert_eq!((summary.fails, summary.loses_data), (Some(false), Some(false)), "{sql}");
    }
}

#[test]
fn nothing_but_immutable_built_ins_reaches_a_probe() {
    for condition in [
        "pg_sleep(1) IS NULL",
        "pg_catalog.pg_sleep(1) IS NULL",
        "\"pg_sleep\"(1) IS NULL",
        "(id).pg_sleep IS NULL",
        "own(book) = 1",
        "book.own = 1",
        "nextval('s') = 1",
        "checked '1' = 1",
        "note::regclass IS NULL",
        "EXISTS (SELECT 1 FROM secret)",
        "EXISTS (SELECT 1 FROM book b, pg_authid)",
        "EXISTS (SELECT 1 FROM (book b JOIN pg_authid ON true))",
        "EXISTS (SELECT 1 FROM abs(9) x WHERE x.pg_sleep IS NULL)",
        "EXISTS (SELECT DISTINCT ON (id) pg_sleep(1) FROM book)",
        "EXISTS (TABLE secret)",
        "EXISTS (SELECT 1 FROM book FOR UPDATE)",
        "EXISTS (WITH pg_authid AS (SELECT 1) SELECT 1) AND EXISTS (SELECT 1 FROM pg_authid)",
    ] {
        let impact = impact(SHELF, &format!("DELETE FROM book WHERE {condition}"));
        assert_eq!((impact.probes(), impact.summary().loses_data), (Vec::new(), None), "{condition}");
    }
    let through_domain = impact(SHELF, "DELETE FROM book WHERE id::checked = 1");
    assert_eq!(through_domain.probes()[0].sql, "SELECT count(*) FROM public.book AS book WHERE (id::integer = 1)");
}

#[test]
fn a_probe_says_whether_it_holds_anything_from_the_migration() {
    let holds = |sql| impact(SHELF, sql).probes().iter().map(|probe| probe.holds_expression).collect::<Vec<_>>();
    assert_eq!(holds("ALTER TABLE book ALTER note SET NOT NULL, ADD UNIQUE (title), DROP pages"), [false; 3]);
    for sql in [
        "ALTER TABLE book ADD CHECK (id <> 7 OR note NOT LIKE '4%')",
        "CREATE UNIQUE INDEX ON book (pages) WHERE note LIKE '4%'",
        "UPDATE book SET pages = 1 WHERE pages IS NULL AND note LIKE '4%'; ALTER TABLE book ALTER pages SET NOT NULL",
        "CREATE TYPE guess AS ENUM ('4'); ALTER TABLE book ALTER note TYPE guess USING note::guess",
    ] {
        assert!(holds(sql).iter().all(|&holds| holds) && !holds(sql).is_empty(), "{sql}");
    }
}

#[test]
fn a_report_counts_rows_and_names_the_safer_way() {
    let mut impact = impact(SHELF, "ALTER TABLE book ALTER note SET NOT NULL;\nDO $$ BEGIN EXECUTE own_text(); END $$");
    impact.count(|_| Count::Rows(37));
    expect![[r#"
        next.sql:1: ALTER TABLE book ALTER note SET NOT NULL
          danger, will fail: book.note is NOT NULL, which fails on rows that have no value for it: 37 rows
            safer: Fill the NULLs first; a default does not fill the rows that exist.
          warning, lock: book is read whole, which blocks reads and writes until it is done (AccessExclusiveLock)
            safer: Add CHECK (column IS NOT NULL) NOT VALID and validate it first; SET NOT NULL then reads nothing.

        next.sql:2: DO
          warning, not analysed: the DO block builds a statement at run time
            safer: Review it yourself, and try it on a copy of the database.

        Changes: book
        Will fail, can lose data, can rewrite tables, blocks writes while it reads 1 table, 1 part not analysed."#]]
    .assert_eq(&impact.report().to_string());
}

#[test]
fn text_that_becomes_an_enum_can_fail_and_is_rewritten() {
    let sql = "CREATE TYPE lamp_mode AS ENUM ('dim', 'bright'); ALTER TABLE lamp ALTER mode DROP DEFAULT;
        ALTER TABLE lamp ALTER mode TYPE lamp_mode USING mode::lamp_mode; ALTER TABLE lamp ALTER mode SET DEFAULT 'dim';";
    assert_eq!(kinds(&impact("CREATE TABLE lamp (mode text DEFAULT 'dim')", sql)), [Kind::CanFail, Kind::Rewrite]);
}

#[test]
fn a_wider_primary_key_can_fail_only_on_nulls() {
    let base = "CREATE TABLE seat (hall int, num int, tier int, CONSTRAINT seat_pkey PRIMARY KEY (hall, num))";
    let impact = impact(base, "ALTER TABLE seat DROP CONSTRAINT seat_pkey, ADD PRIMARY KEY (hall, num, tier)");
    assert_eq!(impact.probes().iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["rows where seat.tier is NULL"]);
}

#[test]
fn a_view_over_a_dropped_column_is_named() {
    let base = "CREATE TABLE crate (id int, mass int); CREATE VIEW crate_list AS SELECT id, mass FROM crate";
    assert_eq!(impact(base, "ALTER TABLE crate DROP mass CASCADE").summary().drops_dependents, ["view:crate_list"]);
    let rebuilt = impact(
        base,
        "DROP VIEW crate_list; ALTER TABLE crate DROP mass; CREATE VIEW crate_list AS SELECT id FROM crate",
    );
    assert!(rebuilt.findings().iter().any(|it| it.kind == Kind::Dependent && it.message.contains("crate_list")));
}

#[test]
fn a_rebuild_loses_child_rows_if_the_pragma_comes_after_begin() {
    let base = "CREATE TABLE album (id INTEGER PRIMARY KEY, title TEXT);
        CREATE TABLE song (album_id INTEGER REFERENCES album (id) ON DELETE CASCADE)";
    let rebuild =
        "CREATE TABLE next (id INTEGER PRIMARY KEY, title TEXT NOT NULL); INSERT INTO next SELECT id, title FROM album;
        DROP TABLE album; ALTER TABLE next RENAME TO album; COMMIT";
    let loses =
        |start| kinds(&impact_in(Dialect::Sqlite, base, &format!("{start}; {rebuild}"))).contains(&Kind::DataLoss);
    assert_eq!([loses("PRAGMA foreign_keys = OFF; BEGIN"), loses("BEGIN; PRAGMA foreign_keys = OFF")], [false, true]);
}

#[test]
fn real_migrations_raise_no_false_alarm() {
    for sql in [
        "ALTER TABLE schema_migrations ADD data_version int",
        "WITH copies AS (INSERT INTO book SELECT -id, title FROM book RETURNING id, pages) UPDATE book SET pages = 1 FROM copies",
    ] {
        assert!(!kinds(&impact(SHELF, sql)).contains(&Kind::WillFail), "{sql}");
    }
}
