//! The interpreter against PostgreSQL: the same statements give the same schema and the same refusals.

use std::collections::BTreeSet;

use crowfoot_schema::*;
use crowfoot_sql::quote::{literal, qualified};
use crowfoot_sql::{Interpreter, apply_sql, parse};
use crowfoot_tests::TestDatabase;

const POSTGRES: Dialect = Dialect::Postgres;

/// All that the engine does not respell.
fn facts(schema: &Schema) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    let name = |id| schema.short_name(id);
    let column = |table, id| schema.columns_of(table).iter().find(|it| it.id == id).map(|it| it.name.clone());
    let dependencies = |all: &[Dependency]| -> BTreeSet<String> {
        let said = all.iter().filter_map(|dependency| match *dependency {
            Dependency::Column(table, id) => Some(format!("{}.{}", name(table), column(table, id)?)),
            Dependency::Function(id) => Some(schema.functions.get(id)?.name.to_string()),
            _ => None,
        });
        said.collect()
    };
    for table in schema.tables.iter() {
        let (own, parent) = (name(table.id), table.partition_of.as_ref().map(|it| name(it.parent)));
        let (order, inherits) = (table.columns.iter().map(|it| &it.name), table.inherits.iter().map(|&it| name(it)));
        facts.insert(format!("table {own} {parent:?} {:?} {:?}", Vec::from_iter(inherits), Vec::from_iter(order)));
        facts.extend(table.columns.iter().map(|it| {
            let flags = (it.nullable, it.inherited, it.default.is_some(), it.generated.is_some());
            format!("column {own}.{} {} {flags:?} {:?}", it.name, it.data_type, it.identity)
        }));
        facts.extend(table.constraints.iter().map(|it| {
            let columns = BTreeSet::from_iter(table.column_names(it.columns()));
            let parent = it.relation().map(|key| name(key.parent));
            format!("{} {own} {:?} {columns:?} {parent:?} {}", it.kind.noun(), it.name, it.inherited)
        }));
        facts.extend(table.indexes.iter().map(|it| format!("index {own} {} {:?}", it.name, it.attached_to)));
    }
    for view in schema.views.iter() {
        let columns = Vec::from_iter(view.columns.iter().map(|it| &it.name));
        let indexes = Vec::from_iter(view.indexes.iter().map(|it| &it.name));
        facts.insert(format!("view {} {columns:?} {indexes:?} {:?}", view.name, dependencies(&view.depends_on)));
    }
    facts.extend(schema.sequences.iter().map(|it| {
        format!("sequence {} {:?} {:?}", it.name, it.options, it.owned_by.map(|(table, id)| column(table, id)))
    }));
    facts.extend(schema.types.iter().map(|it| match &it.kind {
        TypeKind::Enum(labels) => format!("enum {} {:?}", it.name, Vec::from_iter(labels.iter().map(|it| &it.name))),
        _ => format!("type {}", it.name),
    }));
    facts.extend(schema.functions.iter().map(|it| format!("function {} {:?}", it.name, it.arguments)));
    facts.extend(schema.triggers.iter().map(|it| format!("trigger {} {:?}", it.name, dependencies(&it.depends_on))));
    facts
}

fn assert_same(ours: &Schema, database: &TestDatabase, context: &str) {
    let (ours, theirs) = (facts(ours), facts(&crate::read(database)));
    let (extra, missing) = (Vec::from_iter(ours.difference(&theirs)), Vec::from_iter(theirs.difference(&ours)));
    assert!(ours == theirs, "{context}\nonly ours: {extra:#?}\nonly the engine's: {missing:#?}");
}

fn read_and_run(script: &str) -> (Schema, TestDatabase) {
    let (mut schema, database) = (Schema::new(POSTGRES), TestDatabase::with(POSTGRES, script));
    apply_sql(&mut schema, script).unwrap();
    assert_same(&schema, &database, "");
    (schema, database)
}

/// Runs each statement by itself, and gives its SQLSTATE or `ok`.
fn attempt(database: &TestDatabase, statements: &[String]) -> Vec<String> {
    let helper = "CREATE FUNCTION pg_temp.attempt(sql text) RETURNS text LANGUAGE plpgsql AS $$
        BEGIN EXECUTE sql; RETURN 'ok'; EXCEPTION WHEN others THEN RETURN SQLSTATE; END $$;";
    let calls = statements.iter().map(|it| format!("SELECT pg_temp.attempt({});", literal(it, POSTGRES)));
    database.query(&[helper.to_owned()].into_iter().chain(calls).collect::<String>()).concat()
}

fn interpret(interpreter: &mut Interpreter, statement: &str) -> &'static str {
    let mut results = parse(statement, POSTGRES).into_iter().map(|it| interpreter.apply(&it.statement));
    results.next().unwrap().map_or_else(|refusal| refusal.kind.sqlstate(), |_| "ok")
}

#[test]
fn types_default_names_and_partitions_are_the_engines() {
    read_and_run(include_str!("../samples/postgres/tables.sql"));
}

#[test]
fn guarded_blocks_take_the_engines_path() {
    read_and_run(include_str!("../samples/postgres/guards.sql"));
}

#[test]
fn text_that_followed_renames_still_means_the_same() {
    let (schema, database) = read_and_run(include_str!("../samples/postgres/views.sql"));
    let before = database.dump();
    let mut script =
        Vec::from_iter(schema.functions.iter().map(|it| it.definition.replacen("CREATE", "CREATE OR REPLACE", 1)));
    script.extend(schema.triggers.iter().map(|it| it.definition.replacen("CREATE", "CREATE OR REPLACE", 1)));
    for view in schema.views.iter().filter(|view| !view.materialized && !view.lists_columns) {
        script.push(format!("CREATE OR REPLACE VIEW {} AS {}", qualified(&view.name, POSTGRES), view.query));
    }
    script.push(r#"DROP POLICY own ON "order"; DROP INDEX open_sales"#.to_owned());
    script.extend(schema.attachments.iter().map(|attachment| attachment.definition.clone()));
    let order = schema.find_table("order").unwrap();
    let (predicate, default) = (order.indexes[0].predicate.as_ref(), order.columns[3].default.as_ref());
    script.push(format!(r#"CREATE INDEX open_sales ON "order" ((amount * 2)) WHERE {}"#, predicate.unwrap()));
    script.push(format!(r#"ALTER TABLE "order" ALTER stage SET DEFAULT {};"#, default.unwrap()));
    database.run(&script.join(";\n"));
    assert_eq!(database.dump(), before);
}

#[test]
fn refusals_have_the_engines_codes() {
    let script = include_str!("../samples/postgres/refusals.sql");
    assert_same_refusals(&Vec::from_iter(parse(script, POSTGRES).into_iter().map(|it| it.text)));
}

/// Each statement is refused by both, with the same code, or by neither.
fn assert_same_refusals(statements: &[String]) {
    let (database, mut interpreter) = (TestDatabase::new(POSTGRES), Interpreter::new(Schema::new(POSTGRES)));
    let codes = statements.iter().zip(attempt(&database, statements));
    let both = codes.map(|(statement, theirs)| (statement, interpret(&mut interpreter, statement), theirs));
    assert_eq!(Vec::from_iter(both.filter(|(_, ours, theirs)| ours != theirs)), []);
    assert_same(interpreter.schema(), &database, "");
}

#[test]
fn partitions_overlap_where_the_engine_says_so() {
    let keys: [(&str, &[&str]); 4] = [
        ("bigint", &["MINVALUE", "-5", "'9'", "10", "9007199254740992", "'9007199254740993'", "MAXVALUE"]),
        ("numeric", &["-1.5", "'-1.25'", "0", "0.10", "1"]),
        ("date", &["MINVALUE", "'2024-01-01'", "'2024-02-01'", "'2025-01-01'"]),
        (
            "timestamptz",
            &[
                "'2024-03-01 00:00:00+01'",
                "'2024-02-29 23:00:00+00'",
                "'2024-02-29 23:30:00+00'",
                "'2024-04-01 00:00:00+02'",
            ],
        ),
    ];
    let (mut random, mut statements) = (fastrand::Rng::with_seed(1), Vec::new());
    for parent in 0..24 {
        let (strategy, (data_type, values)) = match parent % 6 {
            4 => ("LIST", ("text", &["'1'", "'01'", "'NULL'", "NULL", "'a'", "'A'"][..])),
            5 => (
                "HASH",
                (
                    "int",
                    &["2, REMAINDER 0", "4, REMAINDER 1", "4, REMAINDER 2", "8, REMAINDER 3", "8, REMAINDER 5"][..],
                ),
            ),
            kind => ("RANGE", keys[kind]),
        };
        statements.push(format!("CREATE TABLE p{parent} (a {data_type}) PARTITION BY {strategy} (a)"));
        for _ in 0..16 {
            let [first, second] = [(); 2].map(|()| random.choice(values).unwrap());
            let name = format!("p{parent}_{}", statements.len());
            let bound = match strategy {
                _ if random.u8(..8) == 0 => "DEFAULT".to_owned(),
                "LIST" => format!("FOR VALUES IN ({first}, {second})"),
                "HASH" => format!("FOR VALUES WITH (MODULUS {first})"),
                _ => format!("FOR VALUES FROM ({first}) TO ({second})"),
            };
            statements.push(format!("CREATE TABLE {name} PARTITION OF p{parent} {bound}"));
            statements.push(format!("DROP TABLE IF EXISTS p{parent}_{}", statements.len() - random.usize(1..3)));
        }
    }
    assert_same_refusals(&statements);
}

#[test]
fn a_change_of_type_is_refused_only_where_the_engine_has_no_cast() {
    let types = "smallint,bigint,numeric,real,money,boolean,text,char(3),name,bytea,bit(3),varbit,date,time,timetz,timestamp,\
        timestamptz,interval,uuid,json,jsonb,xml,inet,cidr,macaddr,macaddr8,tsvector,oid,regclass,regconfig,point,box,\
        int4range,int[],text[],mood,whole";
    let mut statements = vec!["CREATE TYPE mood AS ENUM ()".to_owned(), "CREATE DOMAIN whole AS int".to_owned()];
    for (from, to) in types.split(',').flat_map(|from| types.split(',').map(move |to| (from, to))) {
        statements.push(format!(
            "DO $$ BEGIN CREATE TABLE t (a {from}); ALTER TABLE t ALTER a TYPE {to}; DROP TABLE t; END $$"
        ));
    }
    let (database, mut interpreter) = (TestDatabase::new(POSTGRES), Interpreter::new(Schema::new(POSTGRES)));
    let codes = statements.iter().zip(attempt(&database, &statements));
    let both =
        Vec::from_iter(codes.map(|(statement, theirs)| (statement, interpret(&mut interpreter, statement), theirs)));
    assert_eq!(Vec::from_iter(both.iter().filter(|(_, ours, theirs)| *ours != "ok" && ours != theirs)), [&both[0]; 0]);
    let refused = |(_, ours, theirs): &&(_, &str, String)| (*ours != "ok", theirs != "ok");
    let counts = [(true, true), (false, true)].map(|wanted| both.iter().filter(|it| refused(it) == wanted).count());
    assert!(counts[0] > 9 * counts[1], "{counts:?}");
}

/// `T` is a table, `V` a view, `C` a column, `K` a constraint or an index, and `?` is `CASCADE` or nothing.
const TEMPLATES: &str = "CREATE TABLE T (a serial PRIMARY KEY, b int, c int UNIQUE)
    CREATE TABLE T (a int, b int CHECK (b > 0), C int REFERENCES T)
    CREATE TABLE T (a int, b int, c int) PARTITION BY LIST (a)
    CREATE TABLE T PARTITION OF T FOR VALUES IN (#)
    CREATE TABLE T (C int) INHERITS (T)
    CREATE TABLE T (LIKE T INCLUDING ALL)
    CREATE INDEX ON T (C, (C + 1))
    CREATE UNIQUE INDEX ON T (C)
    CREATE VIEW V AS SELECT C, x.C AS d FROM T x
    CREATE VIEW V AS SELECT * FROM T WHERE C IN (SELECT C FROM V)
    ALTER TABLE T ADD C int
    ALTER TABLE T ADD C serial
    ALTER TABLE T DROP C ?
    ALTER TABLE T RENAME C TO C
    ALTER TABLE T RENAME TO T
    ALTER TABLE T ALTER C SET NOT NULL
    ALTER TABLE T ALTER C DROP NOT NULL
    ALTER TABLE T ADD PRIMARY KEY (C)
    ALTER TABLE T ADD UNIQUE (a, C)
    ALTER TABLE T ADD CHECK (C > #)
    ALTER TABLE T ADD FOREIGN KEY (C) REFERENCES T (C)
    ALTER TABLE T DROP CONSTRAINT K ?
    ALTER TABLE T ATTACH PARTITION T FOR VALUES IN (#)
    ALTER TABLE T DETACH PARTITION T
    ALTER TABLE T NO INHERIT T
    DROP INDEX K ?
    DROP VIEW V ?
    DROP TABLE T ?";

fn random_statement(random: &mut fastrand::Rng, schema: &Schema, number: usize) -> String {
    let tables = schema.tables.sorted();
    let constraints = tables.iter().flat_map(|table| table.constraints.iter().flat_map(|it| &it.name));
    let parts = Vec::from_iter(constraints.chain(tables.iter().flat_map(|table| &table.indexes).map(|it| &it.name)));
    let template = random.choice(Vec::from_iter(TEMPLATES.lines())).unwrap().trim();
    let fill = |piece: &str| {
        let (word, rest) = piece.split_at(piece.find(|it: char| " (),.".contains(it)).unwrap_or(piece.len()));
        let word = match word {
            "T" => format!("t{}", random.u8(..4)),
            "V" => format!("v{}", random.u8(..2)),
            "C" => random.char('a'..='d').to_string(),
            "K" => random.choice(&parts).map_or("none".into(), |name| name.to_string()),
            "?" => random.choice(["CASCADE", ""]).unwrap().into(),
            "#" => number.to_string(),
            word => word.into(),
        };
        word + rest
    };
    template.split_inclusive([' ', '(', ')', ',', '.']).map(fill).collect()
}

#[test]
fn random_statements_fare_as_they_do_on_the_engine() {
    for seed in 0..12 {
        let (mut random, mut interpreter) = (fastrand::Rng::with_seed(seed), Interpreter::new(Schema::new(POSTGRES)));
        let (mut statements, mut ours) = (Vec::new(), Vec::new());
        for number in 0..150 {
            statements.push(random_statement(&mut random, interpreter.schema(), number));
            ours.push(interpret(&mut interpreter, &statements[number]));
        }
        let database = TestDatabase::new(POSTGRES);
        let theirs = attempt(&database, &statements);
        // A statement with two faults may be refused for either.
        let parting = (0..statements.len()).find(|&at| (ours[at] == "ok") != (theirs[at] == "ok"));
        let taken = (0..parting.unwrap_or(statements.len())).filter(|&at| ours[at] == "ok").map(|at| &*statements[at]);
        let history = format!("seed {seed}: {}", Vec::from_iter(taken).join("; "));
        assert_eq!(parting.map(|at| (&statements[at], ours[at], &theirs[at])), None, "{history}");
        assert_same(interpreter.schema(), &database, &history);
    }
}
