//! What PostgreSQL's well-known extensions bring, and so what fails without them.

use crowfoot_schema::*;
use itertools::Itertools;

use crate::impact::evidence::{Note, Test};
use crate::impact::walk::Analyser;

/// Each extension with the types, functions, index methods and operator classes that only it has.
const BROUGHT: [(&str, &str); 9] = [
    ("uuid-ossp", "uuid_generate_v1 uuid_generate_v1mc uuid_generate_v3 uuid_generate_v4 uuid_generate_v5 uuid_nil"),
    ("pgcrypto", "gen_random_bytes gen_salt crypt digest hmac pgp_sym_encrypt"),
    ("pg_trgm", "gin_trgm_ops gist_trgm_ops"),
    ("citext", "citext"),
    ("hstore", "hstore"),
    ("ltree", "ltree"),
    ("unaccent", "unaccent"),
    ("vector", "vector halfvec hnsw ivfflat"),
    ("postgis", "geometry geography"),
];

fn brought_by(extension: &str) -> Option<impl Iterator<Item = &'static str> + use<>> {
    BROUGHT.iter().find(|(own, _)| *own == extension).map(|(_, names)| names.split(' '))
}

impl Analyser<'_> {
    /// The first column or index of the schema that needs something of this name.
    fn user_of(&self, schema: &Schema, name: &str) -> Option<String> {
        let calls = |text: &str| text.contains(name) && self.phrase(text).called().any(|it| it == name);
        let column_needs = |it: &&Column| {
            it.data_type.base().rsplit('.').next() == Some(name) || it.default.as_deref().is_some_and(calls)
        };
        let index_needs = |it: &&Index| {
            let mut classes = it.parts.iter().flat_map(|part| &part.operator_class);
            it.method.as_deref() == Some(name)
                || classes.any(|class| class.contains(name))
                || it.expressions().any(calls)
        };
        let users = schema.tables.iter().filter_map(|table| {
            let column = table.columns.iter().find(column_needs).map(|it| self.column_words(table, it));
            column.or_else(|| table.indexes.iter().find(index_needs).map(|it| format!("index {}", it.name)))
        });
        users.min()
    }

    pub(super) fn require_extension_for(&mut self, name: &str) {
        let Some((extension, _)) = BROUGHT.iter().find(|(_, names)| names.split(' ').contains(name)) else { return };
        let schema = self.schema();
        // One that we know nothing of may bring anything, and a file may use one that it does not create.
        let may_exist = schema.extensions.iter().any(|it| it.name.name == *extension || !is_modest(&it.name.name))
            || schema.functions.alike(name).next().is_some()
            || schema.types.alike(name).next().is_some()
            || self.has_lost_track
            || self.user_of(self.before, name).is_some();
        if !may_exist {
            let sqlstate = if matches!(*extension, "uuid-ossp" | "pgcrypto" | "unaccent") { "42883" } else { "42704" };
            let note = Note::failure(sqlstate, format!("{name} does not exist without the extension {extension}"));
            self.report(note.safer(format!("Add CREATE EXTENSION IF NOT EXISTS {} first.", self.quoted(extension))));
        }
    }

    /// The model does not record what depends on an extension.
    pub(super) fn check_dropped_extension(&mut self, extension: &str, cascade: bool) {
        if self.schema().extensions.alike(extension).next().is_none() {
            return;
        }
        let names = brought_by(extension);
        let is_known = names.is_some();
        let user = names.into_iter().flatten().find_map(|name| self.user_of(self.schema(), name));
        if cascade {
            self.costs.is_incomplete = true;
            let what = user.map_or("whatever uses it".to_owned(), |user| format!("what uses it, such as {user}"));
            self.not_analysed(&format!("the extension {extension} takes along {what}"), Test::Always);
        } else if let Some(user) = user {
            let note = Note::failure("2BP01", format!("{user} needs the extension {extension}"));
            self.report(note.safer("Drop what depends on it first."));
        } else if !is_known {
            let note = Note::failure("2BP01", format!("something may need the extension {extension}"));
            self.report(note.when(Test::Untold("what it brings is not known".into())));
        }
    }
}

/// Whether an extension is known to bring none of what another one in [`BROUGHT`] does.
fn is_modest(extension: &str) -> bool {
    brought_by(extension).is_some() || matches!(extension, "btree_gin" | "btree_gist" | "pg_stat_statements")
}
