//! Migrations that tools are known to get wrong. Each is run forwards and then back.

use crowfoot_plan::Plan;
use crowfoot_schema::Dialect::{self, MariaDb, Postgres, Sqlite};
use crowfoot_schema::Rename;
use crowfoot_tests::TestDatabase;

use super::{migrate, parse};

struct Migrated {
    database: TestDatabase,
    plan: Plan,
}

/// Runs `start`, then migrates to that script with each of `edits` replaced.
#[track_caller]
fn migrated(dialect: Dialect, start: &str, edits: &[(&str, &str)], renames: &[&str]) -> Migrated {
    let database = TestDatabase::with(dialect, start);
    let wanted = edits.iter().fold(start.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    let renames: Vec<Rename> = renames.iter().map(|rename| rename.parse().unwrap()).collect();
    let plan = migrate(&database, &parse(dialect, &wanted), &renames);
    Migrated { database, plan }
}

/// For changes without renames, where only the schema is of interest.
#[track_caller]
fn there_and_back(dialect: Dialect, start: &str, edits: &[(&str, &str)]) {
    migrate(&migrated(dialect, start, edits, &[]).database, &parse(dialect, start), &[]);
}

#[test]
fn text_becomes_an_enum_with_using() {
    let start = "CREATE TABLE lamp (mode text DEFAULT 'dim'); INSERT INTO lamp VALUES ('bright');";
    let edit = (
        "CREATE TABLE lamp (mode text",
        "CREATE TYPE lamp_mode AS ENUM ('dim', 'bright'); CREATE TABLE lamp (mode lamp_mode",
    );
    let Migrated { database, plan } = migrated(Postgres, start, &[edit], &[]);
    assert_eq!((database.value("SELECT mode FROM lamp").as_str(), plan.loses_data()), ("bright", false));
}

#[test]
fn a_label_is_added_in_its_place() {
    let start = "CREATE TYPE tide AS ENUM ('mid', 'high');";
    let plan = migrated(Postgres, start, &[("('mid'", "('low', 'mid'")], &[]).plan;
    assert_eq!(plan.script(), "ALTER TYPE public.tide ADD VALUE 'low' BEFORE 'mid';\n");
    assert!(plan.fits_one_transaction());

    let start = "CREATE TYPE tide AS ENUM ('mid'); CREATE TABLE bay (level tide DEFAULT 'mid');";
    let plan =
        migrated(Postgres, start, &[("('mid')", "('mid', 'ebb')"), ("DEFAULT 'mid'", "DEFAULT 'ebb'")], &[]).plan;
    assert_eq!(
        plan.statements.iter().map(|statement| statement.runs_in_transaction).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn an_enum_that_loses_a_label_is_made_again_with_all_that_uses_it() {
    let start = "CREATE TYPE grain AS ENUM ('rye', 'oat', 'spelt');
        CREATE TABLE sack (kind grain NOT NULL DEFAULT 'rye' CHECK (kind <> 'oat'), mix grain[]);
        CREATE INDEX rye_sacks ON sack (mix) WHERE kind = 'rye';
        CREATE VIEW kinds AS SELECT kind FROM sack;
        CREATE FUNCTION is_rye(kind grain) RETURNS boolean LANGUAGE sql AS $$SELECT kind = 'rye'$$;
        INSERT INTO sack VALUES ('rye', '{oat,rye}');";
    let database = migrated(Postgres, start, &[("'rye', 'oat', 'spelt'", "'oat', 'rye'")], &[]).database;
    assert_eq!(database.query("SELECT * FROM sack"), [["rye", "{oat,rye}"]]);
}

#[test]
fn a_renamed_column_is_only_renamed() {
    let start = "CREATE TYPE grain AS ENUM ('rye', 'oat');
        CREATE TABLE sack (kind grain NOT NULL CONSTRAINT no_oats CHECK (kind <> 'oat'));
        CREATE INDEX rye_sacks ON sack (kind) WHERE kind = 'rye';
        INSERT INTO sack VALUES ('rye');";
    let Migrated { database, plan } = migrated(Postgres, start, &[("kind", "cereal")], &["sack.kind=cereal"]);
    assert_eq!(plan.script(), "ALTER TABLE public.sack RENAME COLUMN kind TO cereal;\n");
    assert_eq!(database.value("SELECT cereal FROM sack"), "rye");
}

#[test]
fn a_primary_key_gains_a_column() {
    for dialect in [Postgres, MariaDb, Sqlite] {
        let start = "CREATE TABLE seat (hall int, num int, tier int, CONSTRAINT seat_pkey PRIMARY KEY (hall, num));";
        there_and_back(dialect, start, &[("(hall, num)", "(hall, num, tier)")]);
    }
}

#[test]
fn dependent_views_are_rebuilt_with_grants_owner_options_and_triggers() {
    let start = "CREATE TABLE crate (id int, mass int);
        CREATE VIEW crate_list WITH (security_barrier) AS SELECT id, mass FROM crate;
        CREATE MATERIALIZED VIEW crate_ids AS SELECT id FROM crate_list;
        CREATE UNIQUE INDEX one_each ON crate_ids (id);
        COMMENT ON VIEW crate_list IS 'All of them';
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NULL; END$$;
        CREATE TRIGGER no_adding INSTEAD OF INSERT ON crate_list FOR EACH ROW EXECUTE FUNCTION refuse();
        CREATE POLICY own ON crate USING (id > 0);
        ALTER VIEW crate_list OWNER TO pg_monitor; GRANT SELECT ON crate TO pg_monitor;
        GRANT SELECT ON crate_list TO pg_signal_backend;";
    let unseen = ("GRANT SELECT ON crate_list TO pg_signal_backend;", "");
    let edits = [("id int, mass int", "id bigint"), ("id, mass FROM", "id FROM"), unseen];
    let Migrated { database, plan } = migrated(Postgres, start, &edits, &[]);
    assert!(!plan.script().contains("CASCADE"));
    let kept = "SELECT has_table_privilege('pg_signal_backend', 'crate_list', 'SELECT'),
        (SELECT viewowner FROM pg_views WHERE viewname = 'crate_list'), (SELECT count(*) FROM pg_policy)";
    assert_eq!(database.query(kept), [["t", "pg_monitor", "1"]]);
}

#[test]
fn a_plan_that_loses_a_policy_says_so() {
    let start = "CREATE TABLE note (id int, author text); CREATE POLICY own ON note USING (author = current_user);";
    let plan = migrated(
        Postgres,
        start,
        &[(", author text); CREATE POLICY own ON note USING (author = current_user)", ")")],
        &[],
    )
    .plan;
    assert_eq!(plan.warnings, ["the policy own on note is lost with what it depends on"]);
}

#[test]
fn a_shorter_string_type_refuses_long_values_and_never_cuts_them() {
    let database = TestDatabase::with(Postgres, "CREATE TABLE t (a text); INSERT INTO t VALUES ('too long');");
    let (old, new) = (crate::read(&database), parse(Postgres, "CREATE TABLE t (a varchar(3));"));
    let plan = crowfoot_plan::plan(&old, &crowfoot_plan::compare(&old, &new, &[]).unwrap().schema);
    assert!(database.try_run(&plan.script()).unwrap_err().contains("too long for type"));
}

#[test]
fn partitions_and_heirs_follow_their_parents() {
    let start = "CREATE TABLE log (at date NOT NULL, level int DEFAULT 1, spare text) PARTITION BY RANGE (at);
        CREATE TABLE log_a PARTITION OF log FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
        CREATE TABLE vessel (hull int, flag text); CREATE TABLE ferry (decks int) INHERITS (vessel); -- more";
    let more = "CREATE TABLE log_b PARTITION OF log DEFAULT; CREATE INDEX by_level ON log (level);
        ALTER TABLE log ADD PRIMARY KEY (at), ADD CONSTRAINT sane CHECK (level > 0);";
    let edits = [
        ("level int DEFAULT 1, spare text", "level bigint DEFAULT 2, body json"),
        ("flag text", "flag text NOT NULL, tons int"),
    ];
    there_and_back(Postgres, start, &[edits[0], edits[1], ("-- more", more)]);
}

#[test]
fn numbering_goes_on_from_the_highest_value() {
    let start = "CREATE TABLE a (id int NOT NULL); CREATE TABLE b (id  int NOT NULL); INSERT INTO a VALUES (7); INSERT INTO b VALUES (8);";
    let edits = [("id int NOT NULL", "id serial"), ("id  int NOT NULL", "id int GENERATED BY DEFAULT AS IDENTITY")];
    let database = migrated(Postgres, start, &edits, &[]).database;
    database.run("INSERT INTO a DEFAULT VALUES; INSERT INTO b DEFAULT VALUES;");
    assert_eq!(database.query("SELECT max(a.id), max(b.id) FROM a, b"), [["8", "9"]]);
    migrate(&database, &parse(Postgres, start), &[]);
}

#[test]
fn a_table_moves_to_another_schema_with_its_sequence() {
    let start = "CREATE TABLE bill (id serial PRIMARY KEY); INSERT INTO bill DEFAULT VALUES;";
    let edits = [("CREATE TABLE bill", "CREATE SCHEMA money; CREATE TABLE money.invoice")];
    let database = migrated(Postgres, start, &edits, &["bill=money.invoice"]).database;
    assert_eq!(
        database.query("INSERT INTO money.invoice DEFAULT VALUES; SELECT id FROM money.invoice"),
        [["1"], ["2"]]
    );
}

#[test]
fn functions_domains_and_cycles_come_and_go() {
    let start = "CREATE DOMAIN weight AS int CHECK (VALUE > 0);
        CREATE FUNCTION pick() RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 1';
        CREATE TABLE box (w weight, n bigint DEFAULT pick(), CHECK (n >= pick()));
        CREATE VIEW picked AS SELECT pick() AS choice; -- more";
    let more =
        "CREATE TABLE hen (id int PRIMARY KEY, egg int); CREATE TABLE egg (id int PRIMARY KEY, hen int REFERENCES hen);
        ALTER TABLE hen ADD FOREIGN KEY (egg) REFERENCES egg;
        CREATE FUNCTION hens() RETURNS SETOF hen LANGUAGE sql AS 'SELECT * FROM hen';";
    there_and_back(
        Postgres,
        start,
        &[("VALUE > 0", "VALUE > 1"), ("RETURNS int", "RETURNS bigint"), ("-- more", more)],
    );
    there_and_back(Postgres, start, &[("AS int CHECK", "AS bigint CHECK"), ("SELECT 1", "SELECT 0")]);
}

#[test]
fn a_mysql_column_keeps_its_clauses_when_it_becomes_nullable() {
    let start =
        "CREATE TABLE gauge (read_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP);";
    let script = migrated(MariaDb, start, &[("NOT NULL", "NULL")], &[]).plan.script().to_lowercase().replace("()", "");
    let expected = "alter table gauge modify column read_at timestamp null default current_timestamp on update current_timestamp;\n";
    assert_eq!(script, expected);
}

#[test]
fn mysql_keeps_an_index_under_every_foreign_key() {
    let start = "CREATE TABLE barn (id int AUTO_INCREMENT, wing int NOT NULL, PRIMARY KEY (id));
        CREATE TABLE goat (barn_id int, age int CHECK (age > 0), CONSTRAINT goat_home FOREIGN KEY (barn_id) REFERENCES barn (id));";
    assert_eq!(migrated(MariaDb, start, &[], &[]).plan.statements, []);
    there_and_back(MariaDb, start, &[("CONSTRAINT goat_home", "KEY by_barn (barn_id, age), CONSTRAINT goat_home")]);
    there_and_back(
        MariaDb,
        start,
        &[("id int", "id bigint"), ("PRIMARY KEY (id)", "PRIMARY KEY (id, wing)"), ("age > 0", "age > 1")],
    );
}

#[test]
fn a_sqlite_rebuild_keeps_rows_children_indexes_triggers_and_its_counter() {
    let start = "CREATE TABLE album (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, day TEXT DEFAULT (date('now', '+1 day')));
        CREATE TABLE song (album_id INTEGER REFERENCES album (id) ON DELETE CASCADE);
        CREATE INDEX by_title ON album (lower(title));
        CREATE VIEW titles AS SELECT title FROM album;
        CREATE TRIGGER touch AFTER INSERT ON song BEGIN UPDATE album SET day = NULL WHERE id = new.album_id; END;
        INSERT INTO album (title) VALUES ('x'), ('y'); DELETE FROM album WHERE id = 2; INSERT INTO song VALUES (1);";
    let Migrated { database, plan } = migrated(Sqlite, start, &[("title TEXT", "title TEXT NOT NULL")], &[]);
    assert!(!plan.loses_data());
    database.run("INSERT INTO album (title) VALUES ('z');");
    assert_eq!(database.query("SELECT count(*), (SELECT group_concat(id) FROM album) FROM song"), [["1", "1,3"]]);
}
