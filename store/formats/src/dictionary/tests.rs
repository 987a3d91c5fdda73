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
    expect![[r#"
        # pond

        PostgreSQL: 2 tables, 0 views, 1 relation.

        ## duck_eggs

        | Column | Type | Null | Default | Description |
        |---|---|---|---|---|
        | `duck_id` | `integer` | no |  |  |
        | `mass` | `numeric(4,1)` | yes |  |  |

        | Constraint | Kind | Columns | Rule |
        |---|---|---|---|
        | `duck_eggs_duck_id_fkey` | foreign key, on delete cascade | `duck_id` | [ducks](#ducks) (id) |

        ## ducks

        1\. \*Not\* geese

        | Column | Type | Null | Default | Description |
        |---|---|---|---|---|
        | `id` | `integer` | no |  |  |
        | `mood` | `mood` | yes | `'calm'` |  |

        | Constraint | Kind | Columns | Rule |
        |---|---|---|---|
        | `ducks_pkey` | primary key | `id` |  |

        | Referenced by | On delete |
        |---|---|
        | [duck_eggs](#duck_eggs) (duck_id) | cascade |

        ## mood

        *enum*

        | Value |
        |---|
        | `calm` |
        | `cross` |
    "#]]
    .assert_eq(&markdown(&diagram(POND)));
}

#[test]
fn mermaid_shows_keys_and_cardinality() {
    expect![[r#"
        erDiagram
            "duck_eggs" {
                integer duck_id FK
                numeric(4_1) mass
            }
            "ducks" {
                integer id PK
                mood mood
            }
            "ducks" ||--o{ "duck_eggs" : "duck_id"
    "#]]
    .assert_eq(&crate::mermaid::write(&diagram(POND).schema));
}

#[test]
fn markup_in_a_name_stays_text() {
    let odd = diagram("CREATE TABLE \"</section><script>x\" (\"a|b\n`\u{1b}<i>\" int)");
    let page = html(&odd, "<svg></svg>").to_string();
    assert_eq!(
        [page.matches("<script>").count(), page.matches("</section>").count(), page.matches("<i>").count()],
        [1, 1, 0]
    );
    assert!(markdown(&odd).contains("| a\\|b<br>\\`\u{fffd}&lt;i&gt; | `integer` |"));
    let mermaid = crate::mermaid::write(&odd.schema);
    assert!(!mermaid.contains(['<', '`', '\u{1b}']) && mermaid.lines().count() == 4, "{mermaid}");
}
