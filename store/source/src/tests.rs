//! Choosing a reader, narrowing, and refusing what gives no diagram.

use crowfoot_schema::Progress;

use crate::{Kind, Loaded, Options, read, read_sql};

fn read_file(name: &str, bytes: impl AsRef<[u8]>) -> Result<Loaded, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(path.to_str().unwrap(), &Options::default(), &Progress::default()).map_err(|error| error.to_string())
}

#[test]
fn the_first_word_tells_the_language_where_the_name_does_not() {
    assert_eq!(read_file("a.txt", "// Ducks\nTable ducks { id int }").unwrap().kind, Kind::Dbml);
    assert_eq!(read_file("a", "model Duck {\n id Int @id\n}").unwrap().kind, Kind::Prisma);
    assert_eq!(read_file("a.ddl", "create table ducks (id int)").unwrap().kind, Kind::Sql);
}

#[test]
fn a_document_may_be_utf_16_and_only_its_schema_must_decode() {
    let utf16: Vec<u8> = "\u{feff}Table café {\r\n id int\r\n}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(read_file("a.DBML", utf16).unwrap().diagram.schema.find_table("café").is_some());
    assert!(read_file("a.dbml", b"// caf\xe9\nTable a { id int }").is_ok());
    for bytes in [&b"\nTable caf\xe9 { id int }"[..], b"\nTable \"caf\xe9\" { id int }"] {
        assert!(read_file("a.dbml", bytes).unwrap_err().contains("a.dbml:2: these bytes are not UTF-8"));
    }
}

#[test]
fn a_file_with_no_tables_says_why() {
    assert!(read_file("a.sql", "SELECT 1;").unwrap_err().contains("no tables"));
    assert!(read_file("a.sql", "\nCREATE TABLE (id int);").unwrap_err().contains("a.sql:2: "));
}

#[test]
fn strict_refuses_what_would_otherwise_be_reported() {
    let sql = "CREATE TABLE a (id int);\nALTER TABLE b ADD c int;";
    assert_eq!(read_sql("a", sql, &Options::default()).unwrap().problems[0].line, 2);
    assert!(read_sql("a", sql, &Options { strict: true, ..Options::default() }).is_err());
}

#[test]
fn patterns_match_tables_and_schemas_and_leave_nothing_dangling() {
    let sql = "CREATE SCHEMA audit;
        CREATE TABLE users (id int PRIMARY KEY);
        CREATE TABLE audit.log (user_id int REFERENCES users) PARTITION BY LIST (user_id);
        CREATE TABLE rest PARTITION OF audit.log DEFAULT;";
    let narrowed = |include: &[&str], exclude: &[&str]| {
        let [include, exclude] =
            [include, exclude].map(|list| list.iter().map(|&pattern| pattern.to_owned()).collect());
        let schema = read_sql("a", sql, &Options { include, exclude, ..Options::default() }).ok()?.diagram.schema;
        let names: Vec<_> = schema.tables.sorted().iter().map(|table| table.name.name.to_string()).collect();
        Some((names.join(" "), schema.relations().count()))
    };
    assert_eq!(narrowed(&["audit"], &[]), Some(("log rest".to_owned(), 0)));
    assert_eq!(narrowed(&["US*", "audit.l?g"], &["rest"]), Some(("log users".to_owned(), 1)));
    assert_eq!(narrowed(&[], &["log"]), Some(("users".to_owned(), 0)));
    assert_eq!(narrowed(&["nothing"], &[]), None);
}
