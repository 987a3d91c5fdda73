//! Reading live databases.

use std::fs;

use crowfoot_db::{Reading, Target};
use crowfoot_schema::*;
use crowfoot_tests::{ENGINES, TestDatabase};

use crate::{read, read_url};

pub const POSTGRES: &str = include_str!("../samples/live/postgres.sql");
pub const MYSQL: &str = include_str!("../samples/live/mysql.sql");
const FARM: &str = "
    CREATE TABLE barn (id int PRIMARY KEY);
    CREATE TABLE goat (id int PRIMARY KEY, barn_id int, FOREIGN KEY (barn_id) REFERENCES barn (id) ON DELETE CASCADE);
    INSERT INTO barn VALUES (1), (2), (3);";

fn table<'a>(schema: &'a Schema, name: &str) -> &'a Table {
    schema.find_table(name).unwrap_or_else(|| panic!("no table {name}"))
}

fn column<'a>(table: &'a Table, name: &str) -> &'a Column {
    table.columns.iter().find(|column| column.name == name).unwrap_or_else(|| panic!("no column {name}"))
}

fn constraint<'a>(table: &'a Table, name: &str) -> &'a Constraint {
    table.constraints.iter().find(|constraint| constraint.name.as_deref() == Some(name)).unwrap()
}

fn names<T: Object>(objects: &Objects<T>) -> Vec<&str> {
    objects.sorted().into_iter().map(|object| object.name().name.as_str()).collect()
}

/// Each column that a view reads, as `table.column`.
fn columns_read(schema: &Schema, view: &str) -> Vec<String> {
    let describe = |dependency: &Dependency| {
        let Dependency::Column(table, id) = *dependency else { return None };
        let column = schema.columns_of(table).iter().find(|column| column.id == id)?;
        Some(format!("{}.{}", schema.short_name(table), column.name))
    };
    let mut columns: Vec<_> =
        schema.find(&schema.views, view).unwrap().depends_on.iter().filter_map(describe).collect();
    columns.sort();
    columns
}

#[test]
fn postgres_tables_are_read_in_full() {
    let schema = read(&TestDatabase::with(Dialect::Postgres, POSTGRES));
    let barn = table(&schema, "barn");
    assert_eq!(column(barn, "id").default.as_deref(), Some("nextval('barn_id_seq'::regclass)"));
    assert_eq!(column(barn, "name").collation.as_deref(), Some("C"));
    assert_eq!(column(barn, "name").comment.as_deref(), Some("On the 'gate'"));
    assert_eq!(column(barn, "moods").data_type.as_str(), "\"Farm\".mood[]");
    assert!(column(barn, "loud").generated.as_ref().is_some_and(|generated| generated.stored));
    assert_eq!(constraint(barn, "barn_name").deferral, Deferral::InitiallyDeferred);
    assert_eq!(barn.column_names(&constraint(barn, "barn_name").key().unwrap().included), ["id"]);
    assert_eq!(barn.column_names(constraint(barn, "barn_booked").columns()), ["id", "booked"]);
    assert!(constraint(barn, "barn_named").not_valid);

    let [index] = &barn.indexes[..] else { panic!("keys are not indexes: {:?}", barn.indexes) };
    assert_eq!(index.parts[0].operator_class.as_deref(), Some("text_pattern_ops"));
    assert_eq!(index.parts[1].target, IndexTarget::Expression("(id + 1)".into()));
    assert_eq!((index.parts[1].descending, index.parts[1].nulls_first), (true, Some(false)));
    assert_eq!(index.parts[2].collation.as_deref(), Some("C"));
    assert_eq!(barn.column_names(&index.expression_columns), ["loud", "id", "moods"]);

    let goat = table(&schema, "Farm.Goat \"x\"");
    assert_eq!(column(goat, "id").identity.as_ref().unwrap().sequence.start, Some(10));
    let (_, key) = goat.foreign_keys().next().unwrap();
    assert_eq!(
        (key.parent, key.on_delete, key.on_update, key.match_full),
        (barn.id, Action::Cascade, Action::SetNull, true)
    );

    let hen = table(&schema, "hen");
    assert_eq!(hen.inherits, [table(&schema, "animal").id]);
    assert!(column(hen, "legs").inherited && !column(hen, "eggs").inherited);
    let partition = table(&schema, "Farm.milking_rest");
    assert_eq!(
        partition.partition_of,
        Some(Partition { parent: table(&schema, "milking").id, bound: "DEFAULT".into() })
    );
    assert_eq!(partition.indexes[0].attached_to.as_deref(), Some("milking_barn"));
    assert_eq!(partition.foreign_keys().count(), 0);
}

#[test]
fn postgres_objects_come_with_their_dependencies_and_without_those_of_extensions() {
    let schema = read(&TestDatabase::with(Dialect::Postgres, POSTGRES));
    assert_eq!(names(&schema.namespaces), ["Farm"]);
    assert_eq!(names(&schema.extensions), ["btree_gist"]);
    assert_eq!(names(&schema.types), ["mood", "litres", "span", "spot"]);
    assert_eq!(names(&schema.sequences), ["barn_id_seq", "ticket"]);
    assert_eq!(names(&schema.functions), ["rest", "shout", "total", "touch"]);
    assert_eq!(names(&schema.triggers), ["barn_touch", "milking_touch"]);
    assert_eq!(columns_read(&schema, "barn_list"), ["barn.id", "barn.name"]);
    assert_eq!(columns_read(&schema, "barn_count"), ["barn_list.id"]);
    let touch = Dependency::Function(schema.find(&schema.functions, "touch").unwrap().id);
    assert!(schema.triggers.iter().all(|trigger| trigger.depends_on.contains(&touch)));
    let ticket = &schema.find(&schema.sequences, "ticket").unwrap().options;
    assert_eq!((ticket.increment, ticket.start, ticket.min, ticket.max), (Some(-2), None, None, None));
    let attachments: Vec<_> = schema.attachments.iter().map(|attachment| attachment.definition.as_str()).collect();
    for definition in [
        "ALTER TABLE public.barn_list OWNER TO root",
        "GRANT SELECT ON TABLE public.barn_list TO PUBLIC",
        "GRANT UPDATE (eggs) ON TABLE public.hen TO PUBLIC",
        "CREATE POLICY barn_open ON public.barn FOR SELECT USING (((name)::text <> 'shut'::text))",
    ] {
        assert!(attachments.contains(&definition), "{definition} is not in {attachments:#?}");
    }
}

#[test]
fn reading_postgres_calls_no_function_of_a_users() {
    let trap = "CREATE TYPE mood AS ENUM ('calm');
        CREATE FUNCTION to_json(name[]) RETURNS json LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''called''; END';";
    assert_eq!(names(&read(&TestDatabase::with(Dialect::Postgres, trap)).types), ["mood"]);
}

#[test]
fn mariadb_is_read_in_full() {
    let schema = read(&TestDatabase::with(Dialect::MariaDb, MYSQL));
    let barn = table(&schema, "barn");
    let default = |name| column(barn, name).default.as_deref();
    assert_eq!([default("word"), default("blank"), default("code")], [Some("'NULL'"), Some("''"), None]);
    assert!(column(barn, "id").identity.is_some() && column(barn, "seen").on_update.is_some());
    assert_eq!(column(barn, "extra").data_type.as_str(), "json");
    assert_eq!(column(barn, "code").collation.as_deref(), Some("latin1_bin"));
    let key = constraint(barn, "barn_name").key().unwrap();
    assert_eq!(
        (&key.prefixes[..], &key.descending[..]),
        (&[(column(barn, "name").id, 10)][..], &[column(barn, "fee").id][..])
    );
    assert_eq!(constraint(table(&schema, "goat `x`"), "goat_home").relation().unwrap().on_update, Action::SetNull);
    assert!(table(&schema, "milking").partition_by.as_ref().is_some_and(|clause| clause.contains("MAXVALUE")));
    assert_eq!(columns_read(&schema, "dear_barn"), ["barn.fee", "barn.id", "barn.name"]);
    assert_eq!(columns_read(&schema, "barn_name"), ["dear_barn.name"]);
    assert_eq!(names(&schema.functions), ["count_barns", "twice"]);
    assert_eq!(names(&schema.triggers), ["goat_legs"]);
}

#[test]
fn mariadb_keeps_characters_that_its_catalog_cannot_hold() {
    let schema = read(&TestDatabase::with(Dialect::MariaDb, "CREATE TABLE pet (kind text DEFAULT '🐐');"));
    assert_eq!(column(table(&schema, "pet"), "kind").default.as_deref(), Some("'🐐'"));
}

#[test]
fn sqlite_is_read_whatever_the_order_of_its_statements() {
    let sql = "CREATE VIEW outer_list AS SELECT day FROM inner_list;
        CREATE VIEW inner_list AS SELECT day FROM stamp;
        CREATE TABLE mark (stamp_id REFERENCES stamp);
        CREATE TABLE stamp (id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT DEFAULT (date('now')));
        CREATE VIRTUAL TABLE notes USING fts5(body);
        CREATE TRIGGER mark_new AFTER INSERT ON mark BEGIN SELECT 1; SELECT 2; END;";
    let schema = read(&TestDatabase::with(Dialect::Sqlite, sql));
    assert_eq!(names(&schema.tables), ["mark", "notes", "stamp"]);
    assert_eq!(column(table(&schema, "stamp"), "day").default.as_deref(), Some("(date('now'))"));
    assert_eq!(table(&schema, "mark").foreign_keys().count(), 1);
    assert_eq!(columns_read(&schema, "outer_list"), ["inner_list.day"]);
    assert_eq!(names(&schema.triggers), ["mark_new"]);
}

#[test]
fn reading_sqlite_creates_and_changes_no_file() {
    let database = TestDatabase::with(Dialect::Sqlite, &format!("PRAGMA journal_mode = WAL; {FARM}"));
    let url = database.url();
    let file = std::path::Path::new(url.trim_start_matches("sqlite:"));
    let before = fs::read(file).unwrap();
    assert!(Target::is_database(file.to_str().unwrap()));
    assert_eq!(read(&database).tables.len(), 2);
    assert!(read_url(&format!("{url}.missing")).is_err());
    assert_eq!(fs::read(file).unwrap(), before);
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);

    let _writer = database.hold("CREATE TABLE only_in_the_log (id int);");
    assert_eq!(read(&database).tables.len(), 3);
}

#[test]
fn estimates_come_from_the_catalog() {
    for dialect in ENGINES {
        let analyse = if dialect == Dialect::MariaDb { "ANALYZE TABLE barn;" } else { "ANALYZE barn;" };
        let database = TestDatabase::with(dialect, &format!("{FARM} {analyse}"));
        let Reading { schema, estimates, .. } = read_url(&database.socket_url()).unwrap();
        let estimate = estimates[&table(&schema, "barn").id];
        assert_eq!((estimate.rows, estimate.bytes > Some(0)), (Some(3), dialect != Dialect::Sqlite), "{dialect}");
    }
}

#[test]
fn estimates_hold_the_last_number_given_to_a_key() {
    for dialect in [Dialect::Postgres, Dialect::MariaDb] {
        let sql = "CREATE TABLE hen (id serial PRIMARY KEY, eggs int); INSERT INTO hen (eggs) VALUES (0), (0);";
        let reading = read_url(&TestDatabase::with(dialect, sql).url()).unwrap();
        assert_eq!(reading.estimates[&table(&reading.schema, "hen").id].last_number, Some(2), "{dialect}");
    }
}

#[test]
fn a_role_gets_the_part_that_it_sees_and_is_told_so() {
    for (dialect, role) in [(Dialect::Postgres, "PASSWORD"), (Dialect::MariaDb, "IDENTIFIED BY")] {
        let database = TestDatabase::with(dialect, FARM);
        database.run(&format!("CREATE USER partial {role} 'hay'; GRANT SELECT ON goat TO partial;"));
        let reading = read_url(&database.url_as("partial:hay")).unwrap();
        assert_eq!(names(&reading.schema.tables), ["goat"]);
        assert!(reading.warnings[0].contains("only part of the database"), "{:?}", reading.warnings);

        database.run("GRANT SELECT ON barn TO partial;");
        let schema = read_url(&database.url_as("partial:hay")).unwrap().schema;
        assert_eq!(table(&schema, "goat").foreign_keys().next().unwrap().1.on_delete, Action::Cascade);
    }
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for scheme in ["postgres", "mysql"] {
        let url = format!("{scheme}://ann:hay@{}/farm?connect_timeout=1", silent.local_addr().unwrap());
        let error = read_url(&url).unwrap_err().to_string();
        assert!(error.ends_with("no answer within 1 s") && !error.contains("hay"), "{error}");
    }
}
