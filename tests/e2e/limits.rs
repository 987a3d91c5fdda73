//! An input past each limit of the manual is refused in clear words, under caps on memory and CPU time.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use crowfoot_schema::Dialect;
use crowfoot_tests::TestDatabase;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Home, SHOP, through};

const MIB: usize = 1 << 20;
/// Address space, with room for a buffer to double up to the largest limit, which is a step's.
const MOST_MEMORY_MIB: usize = 3072;
/// Enough for a build with no optimisation.
const MOST_CPU_SECONDS: u32 = 30;

/// A process that breaks a cap ends with a signal, and so with no exit code.
#[track_caller]
fn assert_refused(home: &Home, arguments: &[&str], words: &str) {
    let caps = format!("ulimit -d {} && ulimit -t {MOST_CPU_SECONDS} && exec \"$@\"", MOST_MEMORY_MIB << 10);
    let mut shell = Command::new("sh");
    // Each thread's stack counts as data.
    shell.args(["-c", &caps, "sh"]).env("RAYON_NUM_THREADS", "2");
    let output = through(shell, &home.command(arguments)).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{arguments:?} should say {words:?}: {said:.1000}");
    assert!(said.contains(words) && said.len() < 2000, "{arguments:?} should say {words:?}: {said:.1000}");
}

#[track_caller]
fn assert_unread(file: &str, text: impl AsRef<[u8]>, words: &str) {
    let home = Home::new();
    home.write(file, text);
    assert_refused(&home, &["export", file, "--to", "catalog", "--strict"], words);
}

/// The rest is a hole, which takes no room on the disk.
fn write_large(home: &Home, file: &str, start: &str, mebibytes: usize) {
    File::options().write(true).open(home.write(file, start)).unwrap().set_len((mebibytes * MIB + 100) as u64).unwrap();
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

#[test]
fn sql_that_is_too_long() {
    let statement = format!("CREATE VIEW v AS SELECT 1{};", format!(", {}", "a".repeat(60)).repeat(300_000));
    assert_unread("long.sql", statement, "limit of 16 MiB");
    assert_unread("wordy.sql", format!("CREATE VIEW v AS SELECT 1{};", ",1".repeat(500_000)), "limit of 1000000");
    let columns = (0..100_000).map(|number| format!("c{number} int")).join(",");
    assert_unread("wide.sql", format!("CREATE TABLE t ({columns});"), "4096 columns");

    let home = Home::new();
    write_large(&home, "value.sql", &format!("{}INSERT INTO t VALUES ('", "\n".repeat(100_000)), 257);
    assert_refused(&home, &["export", "value.sql", "--to", "catalog", "--strict"], "limit of 256 MiB");
}

#[test]
fn sql_that_is_too_deep() {
    let home = Home::new();
    home.write("deep.sql", format!("CREATE TABLE t (a int CHECK {});", nested("(", "a", ")", 100_000)));
    for dialect in ["postgres", "mysql", "sqlite", "sqlserver"] {
        let arguments = ["export", "deep.sql", "--to", "catalog", "--strict", "--dialect", dialect];
        assert_refused(&home, &arguments, "limit of 256");
    }
    assert_unread(
        "blocks.sql",
        format!("DO $$ {} $$;", nested("BEGIN ", "DROP TABLE t;", " END;", 10_000)),
        "limit of 64",
    );
    for (open, close) in [("NOT ", ""), ("ARRAY[1, ", "]"), ("CASE WHEN f(1, 2) THEN ", " END"), ("", "::text")] {
        assert_unread(
            "chain.sql",
            format!("CREATE VIEW v AS SELECT {};", nested(open, "1", close, 60_000)),
            "limit of 50000",
        );
    }
    let level = |n| format!("CREATE TABLE p{n} PARTITION OF p{} DEFAULT PARTITION BY LIST (a);", n - 1);
    let levels = format!("CREATE TABLE p0 (a int) PARTITION BY LIST (a);{}", (1..=33).map(level).join("\n"));
    assert_unread("partitions.sql", levels, "limit of 32");
}

#[test]
fn documents_that_are_too_large() {
    let home = Home::new();
    for (file, source) in [("a.dbml", "a.dbml"), ("a.prisma", "a.prisma"), ("a.json", "a.json"), ("db/1_a.sql", "db")] {
        write_large(&home, file, "", 256);
        assert_refused(&home, &["export", source, "--to", "catalog"], "limit of 256 MiB");
    }
    write_large(&home, "a.crowfoot.json", "{\"crowfoot_diagram\": 1,", 256);
    assert_refused(&home, &["import", "a.crowfoot.json"], "256 MiB");
    write_large(&home, "a.jsonl", "{\"crowfoot_journal\":1}\n", 1024);
    assert_refused(&home, &["export", "a.jsonl", "--to", "catalog"], "limit of 1024 MiB");
    write_large(&home, "snapshot.json", "{", 32);
    assert_refused(&home, &["mcp", "--snapshot", "snapshot.json"], "limit of 32 MiB");
}

#[test]
fn documents_that_are_too_deep() {
    let brackets = nested("[", "", "]", 100_000);
    assert_unread("deep.dbml", format!("Table t {{\n  a int {brackets}\n}}"), "limit of 64");
    assert_unread("deep.prisma", format!("model T {{\n  a Int @default({brackets})\n}}"), "limit of 64");
    assert_unread("deep.json", format!("{{\"format\": \"laranex-schema\", \"a\": {brackets}}}"), "limit of 1000");
}

#[test]
fn a_folder_of_too_many_files() {
    let home = Home::new();
    let files = (0..1000).map(|number| home.write(&format!("db/0/{number}.sql"), "")).collect_vec();
    for copy in 1..=200 {
        std::os::unix::fs::symlink(files[0].parent().unwrap(), home.path().join(format!("db/{copy}"))).unwrap();
    }
    assert_refused(&home, &["export", "db", "--to", "catalog"], "limit of 200000 files");
}

#[test]
fn a_diagram_that_is_too_wide() {
    let home = Home::new();
    home.write("two.sql", "CREATE TABLE near (id int); CREATE TABLE far (id int);");
    home.ok(&["import", "two.sql"]);
    let mut diagram: Value = home.ok(&["export", "two", "--to", "diagram"]).parse().unwrap();
    for (distance, words) in [(400_000, "past the limit of 8000000000"), (100_000_001, "more than 100000000")] {
        diagram["sheet"]["placements"].as_object_mut().unwrap().values_mut().next().unwrap()["at"] =
            json!([distance, distance]);
        home.write("far.crowfoot.json", diagram.to_string());
        assert_refused(&home, &["export", "far.crowfoot.json", "--to", "png", "-o", "far.png"], words);
        assert!(!home.path().join("far.png").exists());
    }
}

#[test]
fn geometry_that_is_too_large() {
    let home = Home::new();
    let table = |number: usize, width: u32| json!({"id": number.to_string(), "w": width, "h": 60});
    let many = (0..=100_000).map(|number| table(number, 160)).collect_vec();
    for (tables, words) in [(many, "100000"), (vec![table(0, 10_001)], "10000")] {
        home.write("geometry.json", json!({"tables": tables, "relations": []}).to_string());
        assert_refused(&home, &["layout", "geometry.json"], words);
    }
}

#[test]
fn a_name_that_is_too_long() {
    assert_refused(&Home::new(), &["import", SHOP, "--name", &"n".repeat(201)], "200 bytes");
}

#[test]
fn a_server_that_is_silent_for_too_long() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://ann@{}/farm?connect_timeout=1", silent.local_addr().unwrap());
    assert_refused(&Home::new(), &["export", &url, "--to", "catalog"], "no answer within 1 s");
}

#[test]
fn a_count_that_waits_too_long_for_a_lock() {
    let (home, database) = (Home::new(), TestDatabase::with(Dialect::Postgres, "CREATE TABLE goat (name text);"));
    let _held = database.hold("BEGIN; LOCK TABLE goat;");
    home.write("next.sql", "ALTER TABLE goat ALTER name SET NOT NULL;");
    let report = home.ok(&["impact", "next.sql", "--against", &database.url(), "--count"]);
    assert!(report.contains("not counted: another session holds a lock") && report.contains("Can fail"), "{report}");
}

#[test]
fn a_probe_of_too_many_steps_or_rows() {
    let home = Home::new();
    home.write("farm.sql", "CREATE TABLE goat (id int PRIMARY KEY, age int);");
    let updates = "UPDATE goat SET age = age + id;".repeat(61) + "ALTER TABLE goat ALTER age SET NOT NULL;";
    let rows = format!("INSERT INTO goat (id) VALUES ({});", (0..=400).join("), ("));
    for (sql, words) in [(updates, "too many changes lead up to it"), (rows, "more than 400 rows")] {
        home.write("next.sql", sql);
        let report = home.ok(&["impact", "next.sql", "--against", "farm.sql"]);
        assert!(report.contains(words) && report.contains("Can fail"), "{report}");
    }
}

/// What `crowfoot mcp` answers to one call. It must go on to answer the next.
fn answer_to(home: &Home, tool: &str, arguments: &str) -> Value {
    let mut server = home.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "pipe", "version": "1"}});
    let call = |id: u8, tool: &str, arguments: &str| {
        format!(
            r#"{{"jsonrpc": "2.0", "id": {id}, "method": "tools/call", "params": {{"name": "{tool}", "arguments": {arguments}}}}}"#
        )
    };
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}).to_string(),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
        call(2, tool, arguments),
        call(3, "list_diagrams", "{}"),
    ];
    writeln!(server.stdin.take().unwrap(), "{}", lines.join("\n")).unwrap();
    let output = String::from_utf8(server.wait_with_output().unwrap().stdout).unwrap();
    let mut answers = output.lines().map(|line| line.parse::<Value>().unwrap());
    assert!(answers.clone().any(|answer| answer["id"] == 3 && answer["result"]["isError"] == false), "{output:.1000}");
    answers.find(|answer| answer["id"] == 2).unwrap()
}

#[test]
fn a_proposal_that_is_too_large_or_too_deep() {
    let home = Home::new();
    home.ok(&["import", SHOP, "--name", "shop"]);
    let propose = |rest: String| answer_to(&home, "propose_changes", &format!(r#"{{"diagram": "shop", {rest}}}"#));
    let sql = "CREATE TABLE extra (id int);";
    let many = propose(format!(r#""actions": {}"#, json!(vec![json!({"action": "sql", "sql": sql}); 5_001])));
    assert!(many["result"]["isError"] == true && many.to_string().contains("1 to 5000 actions"), "{many}");
    for (rest, words) in [
        (format!(r#""sql": "{sql}{}""#, " ".repeat(16 * MIB)), "16 MiB at most"),
        (format!(r#""sql": "{sql}", "_": {}"#, nested("[", "", "]", 100_000)), "recursion limit exceeded"),
        (format!(r#""sql": "{sql} -- half an emoji: \ud83d""#), "hex escape at line 1"),
    ] {
        let error = propose(rest)["error"].take();
        assert!(error["code"] == -32600 && error["message"].to_string().contains(words), "{error}");
    }
    assert_eq!(home.ok(&["history", "shop"]).lines().count(), 1);
}

#[test]
fn a_call_that_needs_too_many_counts() {
    let columns = (0..=200).map(|number| format!("c{number}")).collect_vec();
    let database = TestDatabase::with(Dialect::Sqlite, &format!("CREATE TABLE wide (id, {});", columns.join(", ")));
    let home = Home::new();
    home.ok(&["import", &database.url(), "--name", "farm"]);
    home.write("data/agents.json", json!({"query_databases": "allowed"}).to_string());
    let sql = columns.iter().map(|name| format!("CREATE UNIQUE INDEX once_{name} ON wide ({name});")).join("\n");
    let answer = answer_to(&home, "count_rows", &json!({"diagram": "farm", "sql": sql}).to_string());
    assert!(answer.to_string().contains("needs 201 counts, and one call runs 200"), "{answer}");
}
