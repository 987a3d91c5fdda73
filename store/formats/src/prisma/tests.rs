//! Prisma schemas, shown through the DBML that they give.

use crowfoot_schema::{Diagram, Schema};
use expect_test::expect;

use super::read;

const BLOG: &str = r#"
enum Role {
  READER @map("reader")
  EDITOR
  @@map("role")
}

/// Someone who writes.
/// @zod.strict()
model User {
  id    Int     @id @default(autoincrement())
  email String  @unique @db.VarChar(120) /// Where we write to.
  role  Role    @default(READER)
  posts Post[]
  liked Post[]  @relation("likes")
  @@map("users")
}

model Post {
  id       String   @id @default(cuid())
  written  DateTime @default(now())
  authorId Int?     @map("author_id")
  author   User?    @relation(fields: [authorId], references: [id], onUpdate: NoAction)
  fans     User[]   @relation(name: "likes")
  @@index([authorId, written(sort: Desc)])
}
"#;

fn blog(settings: &str) -> Schema {
    let source = format!("datasource db {{\n{settings}\n}}");
    let declared = read(&[("schema.prisma", &source), ("blog.prisma", BLOG)], None).unwrap();
    assert_eq!(declared.problems, []);
    declared.schema
}

#[test]
fn models_become_the_tables_that_prisma_migrate_makes() {
    expect![[r#"
        Project blog {
          database_type: 'PostgreSQL'
        }

        Enum role {
          reader
          EDITOR
        }

        Table Post {
          id text [pk, not null]
          written "timestamp(3) without time zone" [not null, default: `CURRENT_TIMESTAMP`]
          author_id integer
          indexes {
            (author_id, written) [name: 'Post_author_id_written_idx']
          }
        }

        Table _likes {
          A text [not null]
          B integer [not null]
          indexes {
            (A, B) [pk, name: '_likes_AB_pkey']
            (B) [name: '_likes_B_index']
          }
        }

        Table users {
          id integer [pk, increment, not null]
          email "character varying(120)" [not null, note: 'Where we write to.']
          role role [not null, default: `'reader'`]
          indexes {
            (email) [unique, name: 'users_email_key']
          }
          Note: 'Someone who writes.'
        }

        Ref Post_author_id_fkey: users.id < Post.author_id [delete: set null]
        Ref _likes_A_fkey: Post.id < _likes.A [delete: cascade, update: cascade]
        Ref _likes_B_fkey: users.id < _likes.B [delete: cascade, update: cascade]
    "#]]
    .assert_eq(&crate::dbml::write(&Diagram::new("blog", blog("provider = \"postgresql\""))));
}

#[test]
fn the_provider_decides_the_types() {
    let schema = blog("provider = \"mysql\"");
    assert_eq!(schema.find_table("users").unwrap().columns[2].data_type.as_str(), "enum('reader','EDITOR')");
    assert_eq!(schema.find_table("Post").unwrap().columns[1].data_type.as_str(), "datetime(3)");
}

#[test]
fn emulated_relations_are_virtual() {
    let schema = blog("provider = \"postgresql\"\nrelationMode = \"prisma\"");
    assert_eq!(schema.relations().map(|(_, constraint, _)| constraint.is_virtual()).collect::<Vec<_>>(), [true; 3]);
}

#[test]
fn an_unknown_type_or_provider_is_named_with_its_line() {
    let declared = read(&[("a.prisma", "model A {\n id Int @id\n b Strng\n}")], None).unwrap();
    assert_eq!((declared.problems[0].line, declared.schema.tables.len()), (3, 1));
    let error = read(&[("a.prisma", "datasource db {\n provider = \"mongodb\"\n}")], None).unwrap_err();
    assert_eq!(error.to_string(), "a.prisma:1: the provider \"mongodb\" is not a SQL database that Crowfoot knows");
}

#[test]
fn extensions_are_those_listed_and_those_needed() {
    let text = r#"datasource db {
          provider = "postgresql"
          extensions = [ossp(map: "uuid-ossp", schema: "tools")]
        }
        model Song {
          title String @id @db.Citext
          cover Bytes @default("aGk=")
          @@index([title(ops: raw("gin_trgm_ops"))], type: Gin)
        }"#;
    let schema = read(&[("schema.prisma", text)], None).unwrap().schema;
    let extensions: Vec<_> = schema.extensions.sorted().iter().map(|extension| extension.name.to_string()).collect();
    assert_eq!(extensions, ["public.citext", "public.pg_trgm", "tools.uuid-ossp"]);
    assert_eq!(schema.tables.iter().next().unwrap().columns[1].default.as_deref(), Some(r"'\x6869'"));
}
