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
    expect![[]].assert_eq(&crate::dbml::write(&Diagram::new("blog", blog("provider = \"postgresql\""))));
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
