//! Names that hold quotes, markup, line breaks and control characters stay names, in every export and statement.

use crowfoot_schema::Dialect;
use crowfoot_tests::{ENGINES, TestDatabase};
use itertools::Itertools;
use serde_json::Value;

use crate::support::Home;

const NAMES: [&str; 12] = [
    "double\"quote",
    "single'quote''",
    "back`tick",
    "[square]] {curly}",
    "<script>alert(1)</script>",
    "a|b &amp; **c**",
    "line\nbreak\n\\q\nGO\n-- x",
    "tab\tand\rreturn",
    "\u{1b}[31mred\u{7}\u{9b}",
    "back\\slash\\",
    "x; DROP TABLE y; --",
    "$$ /* %s ? :v */ é.ü",
];

/// Not the product's own quoting, which is under test.
fn quoted(name: &str, engine: Dialect) -> String {
    let mark = if engine.is_mysql_family() { "`" } else { "\"" };
    format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
}

fn literal(text: &str, engine: Dialect) -> String {
    let text = if engine.is_mysql_family() { text.replace('\\', "\\\\") } else { text.to_owned() };
    format!("'{}'", text.replace('\'', "''"))
}

/// A table for each name. The second edition renames, retypes, adds and drops something in each.
fn script(engine: Dialect, is_second_edition: bool) -> String {
    let table = |name: &&str| {
        let [table, column, renamed, extra, key, check, index, view] =
            ["t", "c", "r", "e", "k", "h", "i", "v"].map(|kind| quoted(&format!("{kind}{name}"), engine));
        let text = literal(name, engine);
        let (column, length) = if is_second_edition { (renamed, 90) } else { (column, 80) };
        let mut sql = format!(
            "CREATE TABLE {table} (id int PRIMARY KEY, {column} varchar({length}) DEFAULT {text}, {extra} int,
               CONSTRAINT {key} FOREIGN KEY ({extra}) REFERENCES {table} (id), CONSTRAINT {check} CHECK ({column} <> ''));
             CREATE VIEW {view} AS SELECT id, {extra} FROM {table};"
        );
        if !is_second_edition {
            sql += &format!("CREATE INDEX {index} ON {table} ({column});");
        }
        if engine == Dialect::Postgres {
            let [space, kind] = ["s", "y"].map(|kind| quoted(&format!("{kind}{name}"), engine));
            let more =
                if is_second_edition { format!(", {}", literal(&format!("+{name}"), engine)) } else { String::new() };
            sql += &format!(
                "CREATE SCHEMA {space}; CREATE TYPE {space}.{kind} AS ENUM ({text}{more});
                 CREATE TABLE {space}.{kind_table} ({extra} serial, kind {space}.{kind});
                 COMMENT ON COLUMN {table}.{column} IS {text};",
                kind_table = quoted(&format!("u{name}"), engine)
            );
        }
        sql
    };
    NAMES.iter().map(table).join("\n")
}

fn home_with_both_editions(engine: Dialect) -> Home {
    let home = Home::new();
    home.write("first.sql", script(engine, false));
    home.write("second.sql", script(engine, true));
    home
}

fn table_names(home: &Home, source: &str) -> Vec<String> {
    let catalog: Value = home.ok(&["export", source, "--to", "catalog"]).parse().unwrap();
    let names = catalog["tables"].as_array().unwrap().iter().map(|table| table["name"].as_str().unwrap().to_owned());
    names.filter(|name| name.starts_with('t')).sorted().collect()
}

fn expected_names() -> Vec<String> {
    NAMES.iter().map(|name| format!("t{name}")).sorted().collect()
}

#[test]
fn the_ddl_and_the_migrations_run_on_each_engine() {
    for engine in ENGINES {
        let home = home_with_both_editions(engine);
        let ok = |arguments: &[&str]| home.ok(&[arguments, &["--strict", "--dialect", engine.keyword()]].concat());
        let database = TestDatabase::with(engine, &ok(&["export", "first.sql", "--to", "sql"]));
        let url = database.url();
        assert_eq!(table_names(&home, &url), expected_names(), "{engine}");
        ok(&["diff", &url, "first.sql", "--exit-code"]);

        let renames = NAMES.map(|name| format!("--rename=c{name}=r{name}"));
        let forth = ["diff", &url, "second.sql", "--to", "sql"].into_iter().chain(renames.iter().map(String::as_str));
        database.run(&ok(&forth.collect_vec()));
        ok(&["diff", &url, "second.sql", "--exit-code"]);
        database.run(&ok(&["diff", &url, "first.sql", "--to", "sql", "--no-rename"]));
        ok(&["diff", &url, "first.sql", "--exit-code"]);

        home.write("nothing.sql", "CREATE TABLE plain (id int);");
        database.run(&ok(&["diff", &url, "nothing.sql", "--to", "sql", "--no-rename"]));
        ok(&["diff", &url, "nothing.sql", "--exit-code"]);
    }
}

#[test]
fn a_schema_converted_to_another_engine_runs_there() {
    let home = home_with_both_editions(Dialect::Postgres);
    for engine in [Dialect::MariaDb, Dialect::Sqlite] {
        let database =
            TestDatabase::with(engine, &home.ok(&["export", "first.sql", "--to", "sql", "--as", engine.keyword()]));
        let found = table_names(&home, &database.url());
        assert!(expected_names().iter().all(|name| found.contains(name)), "{engine}: {found:?}");
    }
}

#[test]
fn what_can_be_read_back_gives_the_same_names() {
    let home = home_with_both_editions(Dialect::Postgres);
    home.ok(&["import", "first.sql"]);
    for (format, file) in
        [("dbml", "a.dbml"), ("laranex", "a.json"), ("diagram", "a.crowfoot.json"), ("journal", "a.jsonl")]
    {
        home.ok(&["export", "first", "--to", format, "-o", file]);
        assert_eq!(table_names(&home, file), expected_names(), "{format}");
    }
    home.ok(&["export", "first", "--to", "sql", "--as", "sqlserver", "-o", "server.sql"]);
    assert_eq!(table_names(&home, "server.sql"), expected_names());
    home.ok(&["export", "first", "--to", "geometry", "-o", "geometry.json"]);
    home.ok(&["layout", "geometry.json"]);
    home.ok(&["export", "first", "--to", "png", "-o", "a.png"]);
}

/// Markdown without its fenced blocks and its cells of code, where anything is text.
fn outside_code(markdown: &str) -> String {
    let cells = markdown.split("\n```").step_by(2).flat_map(|prose| prose.split("| "));
    cells.filter(|cell| !cell.starts_with('`')).join("| ")
}

#[test]
fn pages_and_terminals_get_no_markup_or_control_character_from_a_name() {
    let home = home_with_both_editions(Dialect::Postgres);
    let plain = |arguments: &[&str]| {
        let (stdout, stderr) = home.exits(0, arguments);
        let control = stdout.chars().chain(stderr.chars()).find(|&it| it.is_control() && !"\n\t".contains(it));
        assert_eq!((stdout.contains("alert"), control), (true, None), "{arguments:?}");
        stdout
    };
    let [svg, html, markdown, mermaid] =
        ["svg", "html", "markdown", "mermaid"].map(|format| plain(&["export", "first.sql", "--to", format]));
    let [preview, changes] = ["svg", "text"].map(|format| plain(&["diff", "first.sql", "second.sql", "--to", format]));
    let prose = outside_code(&markdown);
    for page in [&svg, &html, &prose, &mermaid, &preview] {
        assert!(!page.contains("<script>alert"), "{page}");
    }
    for lines in [prose, mermaid, changes, plain(&["lint", "first.sql"])] {
        assert!(!lines.contains("\nbreak"), "{lines}");
    }
    let bars = |row: &str| row.replace("\\\\", "").replace("\\|", "").matches('|').count();
    for table in markdown.split("\n\n").filter(|block| block.starts_with('|')) {
        assert!(table.lines().map(bars).all_equal(), "{table}");
    }
}
