//! What Crowfoot does not design, but must put back when it rebuilds a table or a view.

use crowfoot_connection::Row;
use crowfoot_schema::{Attachment, AttachmentId, AttachmentKind, Dialect};
use crowfoot_sql::quote;

use super::catalog::{Catalog, Oid, oid};
use super::objects::statement;

impl Catalog<'_> {
    pub(super) fn attachments(&self) -> impl Iterator<Item = Attachment> {
        let named = self.rows.attachments.iter().filter_map(|row| self.named_attachment(row));
        let owners = self.rows.relations.iter().filter_map(|row| {
            let definition = |table: &str| format!("ALTER TABLE {table} OWNER TO {}", row.text("owner"));
            self.about_table(oid(row, "oid"), AttachmentKind::Owner, definition)
        });
        let grants = self.rows.grants.iter().filter_map(|row| {
            let (privileges, grantee) = (row.text("privileges"), row.text("grantee"));
            let passing_on = if row.flag("is_grantable") { " WITH GRANT OPTION" } else { "" };
            let definition = |table: &str| format!("GRANT {privileges} ON TABLE {table} TO {grantee}{passing_on}");
            self.about_table(oid(row, "relation"), AttachmentKind::Grant, definition)
        });
        let collations = self.rows.collations.iter().filter_map(|row| {
            Some(Attachment {
                definition: row.optional("definition")?.to_owned(),
                id: AttachmentId::random(),
                name: self.name(row),
                kind: AttachmentKind::Other,
                table: None,
                depends_on: Vec::new(),
            })
        });
        named.chain(owners).chain(grants).chain(collations)
    }

    /// A policy, a rule or extended statistics.
    fn named_attachment(&self, row: &Row) -> Option<Attachment> {
        Some(Attachment {
            id: AttachmentId::random(),
            name: self.name_beside_table(row)?,
            kind: match row.text("catalog") {
                "pg_policy" => AttachmentKind::Policy,
                "pg_rewrite" => AttachmentKind::Rule,
                _ => AttachmentKind::Other,
            },
            table: Some(self.table_id(oid(row, "relation"))?),
            definition: statement(row.optional("definition")?),
            depends_on: self.depends_on(row.text("catalog"), row),
        })
    }

    fn about_table(
        &self,
        relation: Oid,
        kind: AttachmentKind,
        definition: impl Fn(&str) -> String,
    ) -> Option<Attachment> {
        let (table, name) = (self.table_id(relation)?, self.name(self.relations.one(relation)?));
        let definition = definition(&quote::qualified(&name, Dialect::Postgres));
        Some(Attachment {
            id: AttachmentId::random(),
            name,
            kind,
            table: Some(table),
            definition,
            depends_on: Vec::new(),
        })
    }
}
