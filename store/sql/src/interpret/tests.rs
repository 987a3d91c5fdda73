//! Tests of the interpreter and the reader. `tests/engines` compares them with PostgreSQL itself.

use crowfoot_schema::*;
use itertools::Itertools;

use crate::{DroppedKind, ErrorKind, Interpreter, Reader, Report, Strictness, apply_sql, parse};

fn read(script: &str) -> (Schema, Report) {
    let mut reader = Reader::new(Schema::new(Dialect::Postgres)).ignoring(&["schema_migrations"]);
    reader.read("f.sql", script.as_bytes(), &Progress::default()).unwrap();
    reader.finish()
}

fn schema(script: &str) -> Schema {
    let (schema, report) = read(script);
    assert_eq!(report.problems, []);
    schema
}

fn columns(schema: &Schema, table: &str) -> String {
    let described = schema.find_table(table).unwrap().columns.iter().map(|column| {
        let default = column.default.as_ref().map(|default| format!(" = {default}")).unwrap_or_default();
        format!("{} {}{}{default}", column.name, column.data_type, if column.nullable { "" } else { "!" })
    });
    described.collect_vec().join(", ")
}

#[test]
fn a_cast_in_a_default_is_kept() {
    let schema = schema("CREATE TABLE jar (finish varchar(9) DEFAULT 'dull'::character varying NOT NULL, cost money)");
    assert_eq!(columns(&schema, "jar"), "finish character varying(9)! = 'dull'::character varying, cost money");
}

#[test]
fn a_dump_with_rows_functions_and_client_commands_is_read() {
    let (schema, report) = read(
        "\\restrict key\nALTER TABLE ONLY public.nest DROP CONSTRAINT nest_pkey;\nDROP TABLE public.nest;
        SELECT pg_catalog.set_config('search_path', '', false);
        CREATE FUNCTION public.f() RETURNS int LANGUAGE sql AS $f$ not checked; $f$;
        CREATE TABLE public.nest (id int NOT NULL, note text\n-- egg int, it's gone; (\n);
        COPY public.nest (id, note) FROM stdin;\n1\tit's; CREATE TABLE ghost (x int);\n\\.
        ALTER TABLE ONLY public.nest ADD CONSTRAINT nest_pkey PRIMARY KEY (id);
        ALTER TABLE public.nest OWNER TO :owner;
        ALTER TABLE schema_migrations ADD dirty bool;",
    );
    assert_eq!((report.problems, report.applied, report.skipped["COPY"]), (vec![], 3, 1));
    assert_eq!((schema.tables.len(), columns(&schema, "nest").as_str()), (1, "id integer!, note text"));
    assert_eq!(schema.find_table("nest").unwrap().primary_key().len(), 1);
}

#[test]
fn an_heir_has_its_parents_columns_but_not_its_key() {
    let schema = schema("CREATE TABLE cart (id int PRIMARY KEY); CREATE TABLE wagon (axles int) INHERITS (cart)");
    assert_eq!(columns(&schema, "wagon"), "id integer!, axles integer");
    assert_eq!(schema.find_table("wagon").unwrap().primary_key(), []);
}

#[test]
fn a_foreign_key_waits_for_its_parent_and_its_parents_key() {
    let (schema, report) = read(
        "CREATE TABLE a (b int REFERENCES b, c int REFERENCES other.c (id), d int REFERENCES b (loose));
        CREATE TABLE b (id int, loose int);
        CREATE TABLE other.c (id int PRIMARY KEY, lost int REFERENCES nowhere);
        ALTER TABLE b ADD PRIMARY KEY (id);",
    );
    assert_eq!(schema.relations().map(|(_, _, key)| schema.short_name(key.parent)).sorted().join(" "), "b b other.c");
    let problems = report.problems.iter().map(|problem| (problem.line, problem.refusal.kind)).collect_vec();
    assert_eq!(problems, [(1, ErrorKind::InvalidForeignKey), (3, ErrorKind::UndefinedTable)]);
}

#[test]
fn each_fault_is_reported_with_its_line_and_the_rest_loads() {
    let (schema, report) = read(
        "CREATE TABLE pump (id int, flow int);
        CREATE TABEL valve (id int);
        CREATE INDEX ON pump (flwo);
        CREATE FUNCTION grow() RETURNS void LANGUAGE sql AS 'ALTER TABLE pump ADD age int';
        SELECT grow();
        CREATE TABLE tank (id int);",
    );
    assert_eq!(schema.tables.len(), 2);
    assert_eq!(report.problems.iter().map(|problem| problem.line).collect_vec(), [2, 3, 5]);
    assert_eq!(
        report.problems[1].to_string(),
        r#"f.sql:3: column "flwo" of "pump" does not exist; did you mean flow?"#
    );
}

#[test]
fn a_script_is_applied_whole_or_not_at_all() {
    let before = schema("CREATE TABLE a (id int)");
    let mut after = before.clone();
    let problem =
        apply_sql(&mut after, "ALTER TABLE a ADD b int;\nALTER TABLE a ADD c int REFERENCES later").unwrap_err();
    assert_eq!((problem.line, problem.refusal.kind), (2, ErrorKind::UndefinedTable));
    assert_eq!(after, before);
}

#[test]
fn cascade_tells_what_it_took() {
    let mut schema = schema(
        "CREATE TYPE hue AS ENUM ('red');
        CREATE TABLE paint (id int PRIMARY KEY, hue hue UNIQUE);
        CREATE TABLE wall (hue text DEFAULT 'red'::hue::text);
        CREATE VIEW hues AS SELECT hue FROM paint;
        CREATE VIEW ids AS SELECT id FROM paint;
        CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM hues;",
    );
    let cascaded = apply_sql(&mut schema, "DROP TYPE hue CASCADE").unwrap().cascaded;
    let expected = [
        (DroppedKind::View, "hues"),
        (DroppedKind::MaterializedView, "counted"),
        (DroppedKind::Column, "hue"),
        (DroppedKind::Default, "hue"),
        (DroppedKind::Constraint, "paint_hue_key"),
    ];
    assert_eq!(cascaded.iter().map(|it| (it.kind, it.name.as_str())).collect_vec(), expected);
    assert_eq!((schema.views.len(), columns(&schema, "wall").as_str()), (1, "hue text"));
}

#[test]
fn a_design_may_retype_a_column_that_a_view_reads() {
    let before = schema("CREATE TABLE a (b int); CREATE VIEW v AS SELECT b FROM a");
    let retype = parse("ALTER TABLE a ALTER b TYPE bigint", Dialect::Postgres).remove(0).statement;
    assert_eq!(Interpreter::new(before.clone()).apply(&retype).unwrap_err().kind, ErrorKind::NotSupported);
    let mut designer = Interpreter::with_strictness(before, Strictness::Design);
    assert_eq!(designer.apply(&retype).unwrap().warnings.len(), 1);
    assert_eq!(columns(designer.schema(), "a"), "b bigint");
}

#[test]
fn a_sqlite_view_follows_a_renamed_column() {
    let mut schema = Schema::new(Dialect::Sqlite);
    apply_sql(&mut schema, "CREATE TABLE t (a); CREATE VIEW v AS SELECT a FROM t; ALTER TABLE t RENAME a TO b")
        .unwrap();
    let view = schema.views.sorted()[0];
    assert_eq!((view.query.as_str(), view.columns[0].name.as_str()), ("SELECT b FROM t", "b"));
}

#[test]
fn stored_text_needs_no_search_path() {
    let schema = schema(
        "CREATE SCHEMA app; SET search_path = app;
        CREATE FUNCTION one() RETURNS int LANGUAGE sql RETURN 1;
        CREATE TABLE t (id serial, n int DEFAULT one());
        CREATE VIEW v AS SELECT * FROM t;",
    );
    assert_eq!(columns(&schema, "t"), "id integer! = nextval('app.t_id_seq'::regclass), n integer = app.one()");
    assert_eq!(schema.views.sorted()[0].query, "SELECT t.id, t.n FROM app.t");
    assert!(schema.functions.sorted()[0].definition.starts_with("CREATE FUNCTION app.one()"));
}

#[test]
fn damaged_scripts_never_panic() {
    let samples = [
        include_str!("../../../../tests/samples/postgres/views.sql"),
        include_str!("../../../../tests/samples/postgres/guards.sql"),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..ROUNDS {
        let mut words = samples[round % 2].split_inclusive([' ', '(', ')', ',', '.']).collect_vec();
        for _ in 0..12 {
            let (from, to) = (random.usize(..words.len()), random.usize(..words.len()));
            words[to] = if random.bool() { words[from] } else { "" };
        }
        let (schema, _) = read(&words.concat());
        assert!(schema.relations().all(|(_, _, key)| schema.tables.contains(key.parent)));
    }
}

/// A diagram file can hold any text as a view's query, and renames walk it.
#[test]
fn any_text_can_be_searched_for_names() {
    use crate::mentions::TextKind::*;
    let schema = schema("CREATE TABLE t (a int); CREATE TYPE e AS ENUM ()");
    let words = "select from where with as ( ) ( ) , . * t a e :: case end join using on [ ] 'x' order by values over at \
                 extract distinct union table update of natural rows new ; = not 1";
    let (words, mut random) = (words.split_whitespace().collect_vec(), fastrand::Rng::with_seed(8));
    for _ in 0..ROUNDS * 100 {
        let text = (0..random.usize(..14)).filter_map(|_| random.choice(&words)).join(" ");
        for (start, kind) in [
            ("select ", Query),
            ("select * from ", Query),
            ("", Query),
            ("", Expression),
            ("", Statement),
            ("", Routine),
            ("", Type),
        ] {
            let text = [start, &text].concat();
            let found = crate::mentions::mentions(&text, kind, None, crate::search::Search::stored(&schema));
            assert!(found.found.iter().all(|mention| text.get(mention.span.clone()).is_some()), "{text}");
        }
    }
}

const ROUNDS: usize = 30;

#[test]
fn a_policy_and_a_function_take_the_clauses_that_alter_gives_them() {
    let schema = schema(
        "CREATE TABLE t (a int, b int);
         CREATE POLICY p ON t FOR UPDATE USING (a > 0) WITH CHECK (a > 1);
         ALTER POLICY p ON t TO clerk WITH CHECK (b > 2);
         ALTER POLICY p ON t RENAME TO q;
         CREATE FUNCTION f() RETURNS int LANGUAGE sql STABLE SET work_mem = '1MB' SET search_path = a AS 'SELECT 1';
         ALTER FUNCTION f() IMMUTABLE SECURITY DEFINER RESET work_mem SET search_path = '';",
    );
    let (policy, function) = (schema.attachments.iter().next().unwrap(), schema.functions.iter().next().unwrap());
    assert_eq!(
        [&policy.definition, &function.definition].map(|text| text.replace('\n', " ")),
        [
            "CREATE POLICY q ON t FOR UPDATE TO clerk USING (a > 0) WITH CHECK (b > 2)",
            "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1' IMMUTABLE SECURITY DEFINER SET search_path = ''"
        ]
    );
    assert_eq!(function.volatility, Volatility::Immutable);
}

#[test]
fn a_null_default_is_kept_where_the_engine_keeps_it() {
    let schema = schema("CREATE TABLE t (a text DEFAULT NULL, b char(2) DEFAULT NULL)");
    assert_eq!(columns(&schema, "t"), "a text, b character(2) = NULL");
}

#[test]
fn a_join_by_name_outlives_the_rename_of_its_column() {
    let schema = schema(
        "CREATE TABLE t (id int, a int); CREATE TABLE u (id int);
         CREATE VIEW v AS SELECT id, a FROM t JOIN u AS other USING (id);
         ALTER TABLE t RENAME id TO t_id; ALTER TABLE u RENAME id TO u_id;",
    );
    let query = &schema.views.iter().next().unwrap().query;
    assert_eq!(query, "SELECT id, a FROM t t(id, a) JOIN u AS other(id) USING (id)");
}

#[test]
fn a_revocation_takes_from_the_grants_before_it() {
    let schema = schema(
        "CREATE TABLE t (a int); GRANT SELECT, UPDATE (a) ON t TO clerk, guest; GRANT ALL ON t TO PUBLIC;
         REVOKE update ON t FROM guest; REVOKE ALL PRIVILEGES ON t FROM public; GRANT INSERT ON t TO PUBLIC;",
    );
    let grants = schema.attachments.iter().map(|it| it.definition.as_str()).filter(|it| it.starts_with("GRANT"));
    assert_eq!(
        grants.sorted().collect_vec(),
        [
            "GRANT INSERT ON TABLE t TO PUBLIC",
            "GRANT SELECT ON TABLE t TO guest",
            "GRANT SELECT, UPDATE (a) ON TABLE t TO clerk"
        ]
    );
}

#[test]
fn a_variable_that_may_have_changed_settles_nothing() {
    for change in ["n := n + 1", "IF random() > 0.5 THEN n := 1; END IF", "SELECT 1, 2 INTO m, n"] {
        let count = "SELECT count(*) INTO n FROM pg_tables WHERE tablename = 't'";
        let (_, report) =
            read(&format!("DO $$ BEGIN {count}; {change}; IF n = 0 THEN CREATE TABLE t (); END IF; END $$"));
        assert_eq!(report.problems.len(), 1, "{change}");
    }
}

#[test]
fn an_old_dump_makes_a_view_with_a_rule() {
    let schema = schema(
        r#"CREATE PROCEDURAL LANGUAGE plpgsql; CREATE TABLE t (id int); CREATE TABLE v (id int);
           CREATE RULE "_RETURN" AS ON SELECT TO v DO INSTEAD SELECT t.id FROM t;"#,
    );
    assert_eq!((schema.tables.len(), schema.views.iter().next().unwrap().query.as_str()), (1, "SELECT t.id FROM t"));
}

#[test]
fn a_detached_partition_keeps_a_key_only_if_its_parent_comes() {
    let detached = "CREATE TABLE a (b_id int REFERENCES b) PARTITION BY LIST (b_id);
        CREATE TABLE rest PARTITION OF a DEFAULT; ALTER TABLE a DETACH PARTITION rest;";
    assert_eq!(read(detached).0.relations().count(), 0);
    let (whole, _) = read(&format!("{detached} CREATE TABLE b (id int PRIMARY KEY)"));
    assert_eq!(whole.relations().filter(|(.., key)| whole.tables.contains(key.parent)).count(), 2);
}

#[test]
fn sql_server_refuses_a_second_type_of_one_name_but_not_a_tables_name() {
    let mut schema = Schema::new(Dialect::SqlServer);
    crate::apply_sql(&mut schema, "CREATE TYPE Code FROM int; CREATE TABLE Code (a int)").unwrap();
    assert!(crate::apply_sql(&mut schema, "CREATE TYPE code FROM bigint").is_err());
}

#[test]
fn a_range_type_brings_its_multirange() {
    let script = "CREATE TYPE floatrange AS RANGE (subtype = float8); CREATE TYPE gap AS RANGE (subtype = int);
        CREATE TYPE span AS RANGE (subtype = int, multirange_type_name = spans);
        CREATE TABLE t (a floatmultirange, b gap_multirange, c spans);";
    let mut schema = Schema::new(Dialect::Postgres);
    crate::apply_sql(&mut schema, script).unwrap();
    assert!(crate::apply_sql(&mut schema, "ALTER TABLE t ADD d span_multirange").is_err());
}
