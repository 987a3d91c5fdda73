//! What needs no engine: the words of plans and of conversions. The rest is in `tests/engines/plans`.

use crowfoot_schema::{Dialect, Rename, Schema, diff};
use expect_test::expect;

use crate::*;

pub fn schema(dialect: Dialect, sql: &str) -> Schema {
    let mut schema = Schema::new(dialect);
    crowfoot_sql::apply_sql(&mut schema, sql).unwrap();
    schema
}

fn migration(dialect: Dialect, old: &str, new: &str, renames: &[&str]) -> String {
    let renames: Vec<Rename> = renames.iter().map(|rename| rename.parse().unwrap()).collect();
    let old = schema(dialect, old);
    plan(&old, &compare(&old, &schema(dialect, new), &renames).unwrap().schema).script()
}

#[test]
fn a_changed_query_or_function_is_never_forgiven() {
    let with = |definition| schema(Dialect::Postgres, &format!("CREATE TABLE t (a int, b int); CREATE {definition}"));
    for (old, new) in [
        ("VIEW v AS SELECT a FROM t", "VIEW v AS SELECT * FROM t"),
        ("VIEW v AS SELECT a FROM t", "VIEW v AS SELECT a AS b FROM t"),
        ("VIEW v AS SELECT sum(a) FROM t", "VIEW v AS SELECT sum(a)::numeric FROM t"),
        ("VIEW v AS SELECT a FROM t ORDER BY 1", "VIEW v AS SELECT a FROM t ORDER BY a DESC"),
        ("VIEW v AS SELECT x.a FROM t x JOIN t y ON true", "VIEW v AS SELECT y.a FROM t x JOIN t y ON true"),
        ("VIEW v AS SELECT x.a FROM t x JOIN t y ON true", "VIEW v AS SELECT x.a FROM t x LEFT JOIN t y ON true"),
        (
            "FUNCTION f() RETURNS text LANGUAGE sql AS $$SELECT 'a'$$",
            "FUNCTION f() RETURNS text LANGUAGE sql AS $$SELECT 'A'$$",
        ),
        (
            "FUNCTION f() RETURNS int LANGUAGE sql RETURN 1",
            "FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER RETURN 1",
        ),
    ] {
        let before = with(old);
        assert!(!diff(&before, &compare(&before, &with(new), &[]).unwrap().schema).is_empty(), "{old} | {new}");
    }
}

#[test]
fn sql_server_takes_down_what_a_column_change_would_trip_on() {
    let old =
        "CREATE TABLE kite (id int CONSTRAINT pk PRIMARY KEY, span int DEFAULT 1); CREATE INDEX wide ON kite (span);";
    let new = old.replace("span int", "width bigint").replace("(span)", "(width)");
    expect![[r#"
        DROP INDEX wide ON dbo.kite;
        GO

        DECLARE @drop nvarchar(max) = N'ALTER TABLE dbo.kite DROP CONSTRAINT ' + (
            SELECT QUOTENAME(name) FROM sys.default_constraints AS own
            WHERE parent_object_id = OBJECT_ID(N'dbo.kite') AND COL_NAME(parent_object_id, parent_column_id) = N'span');
        EXEC (@drop);
        GO

        EXEC sp_rename N'dbo.kite.span', N'width', 'COLUMN';
        GO

        ALTER TABLE dbo.kite ALTER COLUMN width bigint NULL;
        GO

        ALTER TABLE dbo.kite ADD DEFAULT 1 FOR width;
        GO

        CREATE INDEX wide ON dbo.kite (width);
        GO
    "#]]
    .assert_eq(&migration(Dialect::SqlServer, old, &new, &["kite.span=width"]));
}

#[test]
fn a_change_of_type_that_rounds_is_a_loss() {
    let retype = |old, new| {
        migration(Dialect::Postgres, &format!("CREATE TABLE t (a {old})"), &format!("CREATE TABLE t (a {new})"), &[])
    };
    for (old, new) in [("numeric(8,2)", "numeric(8,1)"), ("float8", "int"), ("timestamp", "date"), ("bigint", "float8")]
    {
        assert!(retype(old, new).contains("Loses data"), "{old} to {new}");
    }
    for (old, new) in [("bigint", "int"), ("int", "numeric"), ("text", "varchar(3)"), ("date", "timestamp")] {
        assert!(!retype(old, new).contains("Loses data"), "{old} to {new}");
    }
}

#[test]
fn a_name_cannot_end_a_comment_in_the_script() {
    let script = migration(Dialect::Postgres, "CREATE TABLE \"a\nDROP TABLE b; --\" (x int)", "", &[]);
    assert_eq!(crowfoot_sql::parse(&script, Dialect::Postgres).len(), 1, "{script}");
}

#[test]
fn privileges_go_out_with_their_object_and_only_with_it() {
    let start = "CREATE FUNCTION f() RETURNS int LANGUAGE sql RETURN 1; ALTER FUNCTION f() OWNER TO ann;
        REVOKE ALL ON FUNCTION f() FROM PUBLIC;";
    let script = write(&schema(Dialect::Postgres, start));
    assert!(script.contains("OWNER TO ann;\nREVOKE ALL"), "{script}");
    assert_eq!(write(&schema(Dialect::Postgres, &format!("{start} DROP FUNCTION f"))), "");
    assert!(
        migration(Dialect::Postgres, start, &start.replace("RETURNS int", "RETURNS bigint"), &[])
            .contains("REVOKE ALL")
    );
}

#[test]
fn a_conversion_lists_what_it_loses() {
    let source = schema(
        Dialect::Postgres,
        "CREATE TYPE mood AS ENUM ('sad', 'glad');
         CREATE TABLE day (id serial PRIMARY KEY, name text UNIQUE, mood mood DEFAULT 'sad', tags text[], done bool DEFAULT false,
             CHECK (name ~ '^[a-z]'), CHECK (length(name) < 9));
         CREATE VIEW open_days AS SELECT id, name || '!' AS shout FROM day WHERE NOT done;",
    );
    let Converted { schema, losses } = convert(&source, Dialect::MySql);
    expect![[r#"
        CREATE TABLE day (
            id int NOT NULL AUTO_INCREMENT,
            name varchar(255),
            mood enum('sad','glad') DEFAULT 'sad',
            tags json,
            done tinyint(1) DEFAULT 0,
            PRIMARY KEY (id),
            CONSTRAINT day_name_key UNIQUE (name),
            CONSTRAINT day_name_check1 CHECK (char_length(name) < 9)
        );

        CREATE VIEW open_days AS
        SELECT day.id, concat(day.name, '!') AS shout
        FROM day
        WHERE NOT day.done;
        day.name: text becomes varchar(255)
        day.tags: text[] becomes json
        day.day_name_check: the check is left out"#]]
    .assert_eq(&(write(&schema) + &losses.join("\n")));
}
