//! The documents for people to read: their shape, and that a name stays text in each.

use crowfoot_schema::{Diagram, Dialect, Schema};
use expect_test::expect;

use super::{html, markdown};

fn diagram(sql: &str) -> Diagram {
    let mut schema = Schema::new(Dialect::Postgres);
    crowfoot_sql::apply_sql(&mut schema, sql).unwrap();
    Diagram::new("pond", schema)
}

const POND: &str = "
    CREATE TYPE mood AS ENUM ('calm', 'cross');
    CREATE TABLE ducks (id int PRIMARY KEY, mood mood DEFAULT 'calm');
    CREATE TABLE duck_eggs (duck_id int NOT NULL REFERENCES ducks ON DELETE CASCADE, mass numeric(4,1));
    COMMENT ON TABLE ducks IS '1. *Not* geese';";

#[test]
fn markdown_lists_each_table_with_its_relations_both_ways() {
    expect![[]].assert_eq(&markdown(&diagram(POND)));
}

#[test]
fn mermaid_shows_keys_and_cardinality() {
    expect![[]].assert_eq(&crate::mermaid::write(&diagram(POND).schema));
}

#[test]
fn markup_in_a_name_stays_text() {
    let odd = diagram("CREATE TABLE \"</section><script>x\" (\"a|b\n`\u{1b}<i>\" int)");
    let page = html(&odd, "<?xml?><svg></svg>");
    assert_eq!(
        [page.matches("<script>").count(), page.matches("</section>").count(), page.matches("<i>").count()],
        [1, 1, 0]
    );
    assert!(markdown(&odd).contains("| a\\|b<br>\\`\u{fffd}&lt;i&gt; | `integer` |"));
    let mermaid = crate::mermaid::write(&odd.schema);
    assert!(!mermaid.contains(['<', '`', '\u{1b}']) && mermaid.lines().count() == 4, "{mermaid}");
}
