//! Inputs that other tools misread. `tests/engines` compares larger ones with the engines themselves.

use crowfoot_schema::Dialect::{MariaDb, MySql, SqlServer, Sqlite};
use crowfoot_schema::{ConstraintKind, Progress, Schema, Table};
use itertools::Itertools;

use super::*;
use crate::Reader;

fn read_with_problems(dialect: Dialect, script: &str) -> (Schema, Vec<String>) {
    let mut reader = Reader::new(Schema::new(dialect));
    reader.read("script", script.as_bytes(), &Progress::default()).unwrap();
    let (schema, report) = reader.finish();
    (schema, report.problems.iter().map(|problem| format!("{}: {}", problem.line, problem.refusal)).collect())
}

fn read(dialect: Dialect, script: &str) -> Schema {
    let (schema, problems) = read_with_problems(dialect, script);
    assert_eq!(problems, [""; 0]);
    schema
}

fn columns(table: &Table) -> Vec<String> {
    let described = table.columns.iter().map(|column| {
        let default = column.default.as_ref().map(|default| format!(" = {default}")).unwrap_or_default();
        format!("{} {}{}{default}", column.name, column.data_type, if column.nullable { "" } else { "!" })
    });
    described.collect()
}

fn index_names(table: &Table) -> Vec<&str> {
    table.indexes.iter().map(|index| index.name.as_str()).collect()
}

#[test]
fn keys_in_a_mysql_dump_are_not_columns() {
    let schema = read(
        MySql,
        "SET NAMES utf8mb4;
         CREATE TABLE `poem` (`id` int(11) NOT NULL AUTO_INCREMENT, `verse` text, `year` smallint DEFAULT NULL,
           `edited` datetime DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
           PRIMARY KEY (`id`), KEY `by_year` (`year`) USING BTREE, FULLTEXT KEY `by_verse` (`verse`)
         ) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;",
    );
    let poem = schema.find_table("poem").unwrap();
    assert_eq!(columns(poem), ["id int!", "verse text", "year smallint", "edited datetime = CURRENT_TIMESTAMP"]);
    assert_eq!(poem.columns[3].on_update.as_deref(), Some("CURRENT_TIMESTAMP"));
    assert_eq!((poem.primary_key().len(), index_names(poem)), (1, vec!["by_year", "by_verse"]));
}

#[test]
fn only_mariadb_honours_a_reference_on_a_column() {
    let script = "CREATE TABLE barn (id int PRIMARY KEY);
        CREATE TABLE goat (a int REFERENCES barn (id), b int, CONSTRAINT home FOREIGN KEY (b) REFERENCES Barn (id), CHECK (b > 0));";
    for (dialect, constraints, indexes) in
        [(MySql, "goat_chk_1 home", "home"), (MariaDb, "CONSTRAINT_1 goat_ibfk_1 home", "a home")]
    {
        let schema = read(dialect, script);
        let goat = schema.find_table("goat").unwrap();
        assert_eq!(goat.constraints.iter().flat_map(|constraint| &constraint.name).sorted().join(" "), constraints);
        assert_eq!(index_names(goat).join(" "), indexes);
    }
}

#[test]
fn ddl_in_a_string_is_applied_if_it_is_whole_and_reported_if_not() {
    let guarded = "SET @s = (SELECT IF(@n > 0, 'SELECT 1', 'ALTER TABLE t ADD b int')); PREPARE p FROM @s; EXECUTE p;";
    let script = format!("CREATE TABLE t (a int);{guarded}{guarded}\nSET @s = CONCAT('DROP TABLE ', @name);");
    let (schema, problems) = read_with_problems(MySql, &script);
    assert_eq!(columns(schema.find_table("t").unwrap()), ["a int", "b int"]);
    assert_eq!(problems, [format!("2: {}", session::DYNAMIC)]);
}

#[test]
fn a_second_database_is_reported() {
    let script = "USE a\nCREATE TABLE t (x int);\nUSE b;\nDROP TABLE IF EXISTS t;\nCREATE TABLE t (y int);";
    let (_, problems) = read_with_problems(MySql, script);
    assert!(matches!(&problems[..], [only] if only.starts_with("5: the tables of database \"b\"")), "{problems:?}");
}

#[test]
fn a_sqlite_dump_has_its_virtual_tables_and_not_their_shadows() {
    let schema = read(
        Sqlite,
        "CREATE TABLE stamp (id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT DEFAULT (date('now', '+1 day')));
         PRAGMA writable_schema=ON;
         INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','f','f',0,'CREATE VIRTUAL TABLE f USING fts5(a)');
         CREATE TABLE IF NOT EXISTS 'f_data'(id INTEGER PRIMARY KEY, block BLOB);
         CREATE TABLE sqlite_sequence(name,seq);",
    );
    assert_eq!(
        schema.tables.sorted().iter().map(|table| columns(table).join(", ")).join("; "),
        "a ; id integer, day text = (date('now', '+1 day'))"
    );
    assert!(schema.find_table("stamp").unwrap().columns[0].identity.is_some());
}

#[test]
fn scripts_from_sql_servers_tools_are_read_whole() {
    let schema = read(SqlServer, include_str!("../../../../tests/samples/dialects/sqlserver.sql"));
    assert_eq!(schema.tables.sorted().iter().map(|table| &table.name).join(" "), "dbo.Kite sales.Sale");
    assert_eq!((schema.views.len(), schema.functions.len(), schema.triggers.len(), schema.types.len()), (1, 1, 1, 1));

    let kite = schema.find_table("Kite").unwrap();
    assert_eq!(
        columns(kite),
        ["Id int!", "Span decimal(9,0) = 1", "Code Code!", "Half ", "Notes nvarchar(max)", "Version rowversion!"]
    );
    assert_eq!((kite.comment.as_deref(), kite.columns[1].comment.as_deref()), (Some("Flies"), Some("Tip to tip")));
    let half = kite.columns[3].generated.as_ref().unwrap();
    assert_eq!((half.expression.as_str(), half.stored), ("[Span]/(2)", true));
    assert_eq!(kite.constraints[0].options, crowfoot_schema::Options::from([("fillfactor".into(), "90".into())]));

    let sale = schema.find_table("Sale").unwrap();
    assert_eq!(
        columns(sale),
        ["id bigint!", "kite int", "paid bit = 0", "at date!", "amount int", "b varchar(1) = 'x'"]
    );
    assert_eq!(
        sale.constraints.iter().flat_map(|constraint| &constraint.name).join(" "),
        "Sale_pkey FK_Sale_Kite CK_a"
    );
    assert!(matches!(&sale.constraints[1].kind, ConstraintKind::ForeignKey(key) if key.parent == kite.id));
    assert_eq!(index_names(sale), ["ix_kite", "ux_b"]);
}

#[test]
fn a_filtered_index_keeps_its_filter_and_direction() {
    let schema = read(
        SqlServer,
        "CREATE TABLE dbo.badge (pin int NULL);
         CREATE UNIQUE NONCLUSTERED INDEX ux_pin ON dbo.badge (pin DESC) WHERE ([pin] IS NOT NULL) WITH (FILLFACTOR = 80) ON [PRIMARY];
         CREATE CLUSTERED COLUMNSTORE INDEX whole ON badge",
    );
    let index = &schema.find_table("badge").unwrap().indexes[0];
    assert_eq!(
        (index.unique, index.parts[0].descending, index.predicate.as_deref()),
        (true, true, Some("[pin] IS NOT NULL"))
    );
}

#[test]
fn a_fault_names_what_was_expected_and_where() {
    let (schema, problems) =
        read_with_problems(MySql, "CREATE TABLE a (x int);\nCREATE TABLE b (\n  x int\n  y int\n);");
    assert_eq!(schema.tables.len(), 1);
    assert_eq!(problems, ["2: expected a column option, `,` or `)`, found `y` on line 3 of the statement"]);
}

#[test]
fn an_expression_cannot_carry_anything_else() {
    for text in ["a IS NOT NULL AND b NOT IN (1, 2)", "now() + INTERVAL 1 DAY", "CASE WHEN a THEN 'x' END", "-1"] {
        assert_eq!(check_expression(text, MySql), Ok(()), "{text}");
    }
    for text in ["", "1, b int", "1) + (2", "(1; DROP TABLE a)", "1 -- ", "1 NOT NULL", "'a", "(1 /*! , 2 */)"] {
        assert!(check_expression(text, MySql).is_err(), "{text}");
    }
}

#[test]
fn no_statement_with_words_missing_panics() {
    let samples = [
        (MariaDb, include_str!("../../../../tests/samples/dialects/mariadb.sql")),
        (Sqlite, include_str!("../../../../tests/samples/dialects/sqlite.sql")),
        (SqlServer, include_str!("../../../../tests/samples/dialects/sqlserver.sql")),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (dialect, script) in samples {
        let words: Vec<_> = script.split_inclusive([' ', '(', ')', ',']).collect();
        let faulty = (0..20).filter(|_| {
            let damaged: String = words.iter().copied().filter(|_| random.u8(..12) > 0).collect();
            !read_with_problems(dialect, &damaged).1.is_empty()
        });
        assert_eq!(faulty.count(), 20);
    }
}

#[test]
fn a_tsql_condition_is_decided_once_and_from_the_schema() {
    let schema = read(
        SqlServer,
        "IF NOT EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID(N'[dbo].[t]') AND type IN (N'U')) BEGIN
           CREATE TABLE t (a int, b int CONSTRAINT b_default DEFAULT 1)
           IF 1 = 1 AND OBJECT_ID('other') IS NOT NULL ALTER TABLE t DROP COLUMN a
           CREATE INDEX by_a ON t (a)
         END
         IF COL_LENGTH('dbo.T', 'gone') IS NOT NULL ALTER TABLE t DROP COLUMN b
         ELSE IF EXISTS (SELECT 1 FROM sys.indexes i WHERE i.name = 'BY_A' AND object_id = OBJECT_ID('t')) ALTER TABLE t ADD c int
         ELSE ALTER TABLE t ADD d int
         IF OBJECT_ID('b_default', 'D') IS NOT NULL ALTER TABLE t DROP CONSTRAINT b_default
         IF (SELECT COUNT(*) FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 't' AND COLUMN_NAME = 'c') = 0 DROP TABLE t
         ALTER TABLE t ADD e int",
    );
    let table = schema.find_table("t").unwrap();
    assert_eq!(columns(table), ["a int", "b int", "c int", "e int"]);
    assert_eq!(index_names(table), ["by_a"]);
}

#[test]
fn a_drop_under_a_condition_that_is_not_about_the_schema_is_listed() {
    let script =
        "CREATE TABLE t (a int)\nIF @version = 1 BEGIN ALTER TABLE t ADD b int\nALTER TABLE t DROP COLUMN a END";
    let (schema, problems) = read_with_problems(SqlServer, script);
    assert_eq!(columns(schema.find_table("t").unwrap()), ["b int"]);
    assert_eq!(problems, ["3: it was applied, but the schema does not settle its condition"]);
}

#[test]
fn a_string_in_a_variable_reaches_the_procedure() {
    let schema = read(
        SqlServer,
        "DECLARE @home sysname = SCHEMA_NAME(); EXEC(N'CREATE TABLE [' + @home + N'].[t] (a int)');
         SET @words = N'Old'; SET @words = N'It''s new';
         EXEC sp_addextendedproperty 'MS_Description', @words, 'SCHEMA', @home, 'TABLE', N't';
         SET @words = @words + N'?';
         EXEC sp_addextendedproperty 'MS_Description', @words, 'SCHEMA', @home, 'TABLE', N't', 'COLUMN', N'a';",
    );
    let table = schema.find_table("t").unwrap();
    assert_eq!((table.comment.as_deref(), table.columns[0].comment.as_deref()), (Some("It's new"), None));
}

#[test]
fn sql_servers_older_forms_are_read() {
    let schema =
        read(SqlServer, "CREATE TABLE a (id int, timestamp) CREATE INDEX i ON a (id) WITH FILLFACTOR = 90, PAD_INDEX");
    let table = schema.find_table("a").unwrap();
    assert_eq!(columns(table), ["id int", "timestamp rowversion!"]);
    assert_eq!(table.indexes[0].options.keys().join(" "), "fillfactor pad_index");
}
