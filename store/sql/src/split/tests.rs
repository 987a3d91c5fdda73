//! Scripts as each engine's tools write them.

use Dialect::*;

use super::*;

/// Each piece as `line kind text`, where `?` marks a guarded statement.
fn split(script: impl AsRef<[u8]>, dialect: Dialect) -> Vec<String> {
    let describe = |piece: Result<Piece, SplitError>| match piece {
        Ok(Piece { kind: PieceKind::Command | PieceKind::Condition, .. }) => None,
        Ok(Piece { text, line, branch, .. }) => {
            Some(format!("{line}{} {text}", if branch.is_some() { "?" } else { "" }))
        }
        Err(error) => Some(format!("{} {:?}", error.line, error.fault)),
    };
    Splitter::new(script.as_ref(), dialect).filter_map(describe).collect()
}

#[test]
fn a_postgres_dump_keeps_bodies_and_drops_rows() {
    let script = b"\\restrict it's\nDO $a$ x; $a$;\nCOPY t FROM stdin;\n'\xff; CREATE\\.\n\\.\n\
        CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END;\n\
        CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b);\nINSERT INTO t VALUES (1, 2, E'\\';');\n\\i more.sql";
    assert_eq!(
        split(script, Postgres),
        [
            "2 DO $a$ x; $a$",
            "3 COPY",
            "6 CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END",
            "7 CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b)",
            "8 INSERT",
            "9 Include"
        ]
    );
}

#[test]
fn mysql_bodies_hold_together_with_or_without_a_delimiter() {
    let body = "CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW BEGIN IF x THEN SET y = 1; END IF; END";
    let bare = "CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW IF x THEN IF y THEN DO 1; END IF; END IF";
    let script = format!("DELIMITER $$\nDO 1; {body}$$\ndelimiter ;\n{body};--> statement-breakpoint\n{bare};DO 2");
    let expected = ["2 DO 1".into(), format!("2 {body}"), format!("4 {body}"), format!("5 {bare}"), "5 DO 2".into()];
    assert_eq!(split(script, MySql), expected);
}

#[test]
fn the_mysql_client_drops_a_backslash_that_ends_a_line() {
    assert_eq!(split("DO 1, \\\n2;", MariaDb), ["1 DO 1, \n2"]);
}

#[test]
fn a_no_break_space_is_a_space_outside_quotes() {
    assert_eq!(split("\u{a0}DO\u{a0}é,1\u{a0}'\u{a0}'\u{a0};", Sqlite), ["1 DO é,1 '\u{a0}'"]);
}

#[test]
fn conditional_comments_depend_on_the_engine() {
    let script = "/*M!999999\\- sandbox */\n/*!50001 DO*//*!50705 1*//*M!100100 2*/;";
    assert_eq!(split(script, MySql), ["2 DO  1"]);
    assert_eq!(split(script, MariaDb), ["2 DO /*!50705 1*/  2"]);
}

#[test]
fn sqlite_triggers_and_dot_commands() {
    let script = ".mode it's\nBEGIN;\nCREATE TRIGGER a AFTER INSERT ON t BEGIN UPDATE t SET end = 1; END;\nEND;";
    let trigger = "3 CREATE TRIGGER a AFTER INSERT ON t BEGIN UPDATE t SET end = 1; END";
    assert_eq!(split(script, Sqlite), ["2 BEGIN", trigger, "4 END"]);
}

#[test]
fn tsql_needs_no_semicolons_in_any_encoding() {
    let script = ":setvar S \"café\"\r\nIF EXISTS (SELECT 1) BEGIN DROP TABLE IF EXISTS a END ELSE PRINT 1\r\n\
        ALTER TABLE $(S).a ADD FOREIGN KEY (b) REFERENCES b ON DELETE SET NULL SET NOCOUNT ON\r\n\
        INSERT a SELECT CASE WHEN 1=1 THEN 1 ELSE 2 END ALTER TABLE a DROP COLUMN b DROP TABLE a\r\n go \r\n\
        CREATE PROC p AS SELECT 1; DROP TABLE a\r\nGO";
    let expected = [
        "2? DROP TABLE IF EXISTS a",
        "2? PRINT 1",
        "3 ALTER TABLE café.a ADD FOREIGN KEY (b) REFERENCES b ON DELETE SET NULL",
        "3 SET NOCOUNT ON",
        "4 INSERT",
        "4 ALTER TABLE a DROP COLUMN b",
        "4 DROP TABLE a",
        "6 CREATE PROC p AS SELECT 1; DROP TABLE a",
    ];
    let marked = format!("\u{feff}{script}");
    assert_eq!(split(&marked, SqlServer), expected);
    assert_eq!(split(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), SqlServer), expected);
}

#[test]
fn faults_are_reported_with_their_lines() {
    assert_eq!(
        split("INSERT INTO a VALUES (1)\nCREATE TABLE b ()", Postgres),
        ["1 INSERT", "2 MissingSemicolon", "2 CREATE TABLE b ()"]
    );
    assert_eq!(split("SELECT 1;\nSELECT\n'a;", Postgres), ["1 SELECT 1", "3 Unterminated(\"a quotation\")"]);
    assert_eq!(split(b"-- \xe9\nCREATE /* \xe9 */ TABLE\ncaf\xe9 ()", Postgres), ["3 Undecodable"]);
    assert_eq!(
        split(format!("SELECT {};SELECT 1", "(".repeat(MAX_NESTING + 1)), Postgres),
        ["1 TooDeep", "1 SELECT 1"]
    );
    assert_eq!(split("C\0R\0", Postgres), ["1 NotText"]);
}

#[test]
fn skipping_rows_finds_the_same_ends_as_keeping_them() {
    let parts =
        ["INSERT INTO t ", "(", ")", ",", " ", "'", "E", "1", "-", "\\", ";", "\n", "$a$", "\"", "[", "]", "/*", "*/"];
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..2_000 {
        let script: String = [parts[0], "("].into_iter().chain((0..14).filter_map(|_| random.choice(parts))).collect();
        for dialect in Dialect::ALL {
            let outline = |splitter: Splitter<_>| -> Vec<_> {
                splitter.map(|piece| piece.map(|piece| (piece.line, piece.kind)).map_err(|error| error.line)).collect()
            };
            let splitter = || Splitter::new(script.as_bytes(), dialect);
            assert_eq!(outline(splitter()), outline(splitter().keeping_data()), "{dialect}: {script}");
        }
    }
}

#[test]
fn rows_longer_than_the_window_are_passed_wherever_it_is_refilled() {
    for padding in 0..8 {
        let rows = "x".repeat(256 * 1024 - 24 + padding);
        let script = format!("COPY t FROM stdin;\n{rows}\n\\.\nINSERT INTO t VALUES ('{rows}{rows};');\nSELECT 1");
        assert_eq!(split(script, Postgres), ["1 COPY", "4 INSERT", "5 SELECT 1"]);
    }
}
