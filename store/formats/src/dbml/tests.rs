//! DBML as people write it, and as Crowfoot writes it back.

use crowfoot_schema::*;
use expect_test::expect;

use super::{read, write};
use crate::catalog;

fn diagram(text: &str) -> Diagram {
    let declared = read("a.dbml", text, None).unwrap();
    assert_eq!(declared.problems, []);
    Diagram { sheet: declared.sheet, ..Diagram::new("a", declared.schema) }
}

const LIBRARY: &str = r#"
// A comment, and one /* that nests no braces { */
Enum shelf.binding { hard
  "soft cover" [note: 'Paper'] }
TablePartial stamped { created_at timestamptz [not null, default: `now()`]
  title int }
Table shelf.books as B [headercolor: #3498DB, note: 'On the shelves']
{
  id int [pk, increment]
  title varchar(80) [not null,
     note: '''
       First line
         it\'s indented
     ''']
  ~stamped
  note text
  tags text[]
  bound shelf.binding [default: 'hard']
  price "decimal(6,2)" [default: -1.5, check: `price < 100`]
  author_id int [ref: > authors.id]
  indexes {
    (title, `lower(note)`) [unique, name: 'by title']
  }
}
TABLE authors { id integer pk }
Table portraits { id int
  code int }
Ref: authors.id - portraits.id [delete: set null]
Ref shown { B.id <> authors.id }
Ref: B.author_id >? portraits.code [inactive]
TableGroup people { authors
  portraits }
Note todo { 'Add loans' }
"#;

#[test]
fn every_kind_of_element_is_read_and_written_back() {
    let library = diagram(LIBRARY);
    let written = write(&library);
    expect![[r#"
        Project a {
          database_type: 'PostgreSQL'
        }

        Enum shelf.binding {
          hard
          "soft cover"
        }

        Table authors {
          id integer [pk, not null]
        }

        Table portraits {
          id integer
          code integer
        }

        Table shelf.books {
          id integer [pk, increment, not null]
          title "character varying(80)" [not null, note: 'First line\n  it\'s indented']
          created_at "timestamp with time zone" [not null, default: `now()`]
          "note" text
          tags "text[]"
          bound shelf.binding [default: `'hard'`]
          price "numeric(6,2)" [default: `-1.5`]
          author_id integer
          indexes {
            (title, `lower(note)`) [unique, name: 'by title']
          }
          checks {
            `price < 100` [name: 'books_price_check']
          }
          Note: 'On the shelves'
        }

        Table shelf.books_authors {
          books_id integer [not null]
          authors_id integer [not null]
          indexes {
            (books_id, authors_id) [pk, name: 'books_authors_pkey']
          }
        }

        Ref portraits_id_fkey: authors.id < portraits.id [delete: set null]
        Ref books_author_id_fkey: authors.id < shelf.books.author_id
        Ref: portraits.code < shelf.books.author_id [inactive]
        Ref books_authors_books_id_fkey: shelf.books.id < shelf.books_authors.books_id
        Ref books_authors_authors_id_fkey: authors.id < shelf.books_authors.authors_id

        TableGroup people {
          authors
          portraits
        }

        Note note_1 {
          'Add loans'
        }
    "#]]
    .assert_eq(&written);
    assert_eq!(catalog::write(&diagram(&written).schema), catalog::write(&library.schema));
    assert_eq!(write(&diagram(&LIBRARY.replace('\n', "\r\n"))), written);
}

#[test]
fn a_faulty_declaration_is_reported_and_the_rest_loads() {
    let text = "Table a {\n id int [pk, shiny]\n lonely\n b_id int [ref: > b.id]\n}\nTabel c {\n}\n";
    let declared = read("a.dbml", text, None).unwrap();
    let problems: Vec<_> =
        declared.problems.iter().map(|problem| format!("{}: {}", problem.line, problem.cause)).collect();
    expect![[r#"
        2: "shiny" is not a column setting
        3: a column needs a name and a type
        4: there is no table b
        6: this is not a Table, Ref, Enum or any other DBML element"#]]
    .assert_eq(&problems.join("\n"));
    assert_eq!(declared.schema.find_table("a").unwrap().columns.len(), 2);
}

#[test]
fn broken_syntax_names_its_line() {
    let error = |text: &str| read("a.dbml", text, None).unwrap_err().to_string();
    assert_eq!(error("\nTable a {\n id int\n"), "a.dbml:2: this { is never closed");
    assert_eq!(error("Table a {\n id int [note: 'it's']\n}"), "a.dbml:2: this ' is never closed");
    assert!(error(&"(".repeat(100_000)).contains("limit of 64"));
}

#[test]
fn any_name_and_description_survives_a_round_trip() {
    let mut random = fastrand::Rng::with_seed(7);
    let alphabet: Vec<_> = "ab \"'`\\|<>{}[]./\n\t\u{1b}é表".chars().collect();
    let mut text = || (0..random.usize(1..9)).map(|_| random.choice(&alphabet).unwrap()).collect::<String>();
    for _ in 0..200 {
        let mut schema = Schema::new(Dialect::Postgres);
        let column = Column { comment: Some(text()), ..Column::new(&text(), DataType::new("text")) };
        let table =
            Table { columns: vec![column.clone()], comment: Some(text()), ..Table::new(schema.qualify(&text())) };
        schema.tables.insert(table.clone());
        let again = diagram(&write(&Diagram::new(&text(), schema))).schema;
        let again = again.tables.named(&table.name).unwrap();
        assert_eq!(
            (&again.comment, &again.columns[0].name, &again.columns[0].comment),
            (&table.comment, &column.name, &column.comment)
        );
    }
}

#[test]
fn a_type_written_without_its_spaces_is_known() {
    let schema = diagram("Table t {\n a doubleprecision\n b CharacterVarying(9)\n}").schema;
    let types: Vec<_> =
        schema.find_table("t").unwrap().columns.iter().map(|column| column.data_type.as_str()).collect();
    assert_eq!(types, ["double precision", "character varying(9)"]);
}
