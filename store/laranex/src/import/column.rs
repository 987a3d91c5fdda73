//! Reads a column, with the enum type and the sequence that it implies.

use crowfoot_schema::{
    Column, DataType, Dialect, Generated, Identity, Label, QualifiedName, Sequence, SequenceId, SequenceOptions,
    TableId, TypeFamily, TypeId, TypeKind, UserType,
};
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;

use super::{Importer, optional};
use crate::json::Json;

impl Importer<'_> {
    pub(super) fn column(&mut self, table: TableId, json: &Json) -> Column {
        let dialect = self.schema.dialect;
        // An ORM may print the collation as part of the type.
        let (type_text, collation) = split_at_words(json["type"].text(), &["collate"], dialect);
        let data_type = crowfoot_sql::parse_type(dialect, type_text).unwrap_or_else(|_| match type_text {
            "" => DataType::default(),
            unknown => DataType::new(&crowfoot_sql::quote::identifier(unknown, dialect)),
        });
        let mut column = Column {
            nullable: json["nullable"].is_true(),
            collation: optional(&json["collation"]).or_else(|| tokens(collation?, dialect).next()?.name()),
            comment: optional(&json["comment"]).or_else(|| optional(&json["note"])),
            generated: optional(&json["generated"]["expression"]).map(|expression| {
                let stored =
                    json["generated"]["kind"].as_text().map_or(dialect == Dialect::Postgres, |kind| kind == "stored");
                Box::new(Generated { expression, stored })
            }),
            ..Column::new(json.name(), data_type)
        };
        self.read_default(table, json, &mut column);
        if dialect == Dialect::Postgres && !json["enum"].is_null() && column.data_type.family() == TypeFamily::Other {
            self.add_enum(&column.data_type, &json["enum"]);
        }
        column
    }

    fn read_default(&mut self, table: TableId, json: &Json, column: &mut Column) {
        let (dialect, value) = (self.schema.dialect, json["default"]["value"].text());
        let identity = || Some(Box::new(Identity { always: value.contains("ALWAYS"), ..Identity::default() }));
        match json["default"]["kind"].as_text() {
            Some("identity") if dialect == Dialect::Sqlite && column.data_type.base() != "integer" => {}
            Some("identity") => column.identity = identity(),
            Some("sequence") if !value.contains('(') => column.identity = identity(),
            // SQLite numbers any integer primary key; its AUTOINCREMENT means something more.
            None if json["autoIncrement"].is_true() && dialect != Dialect::Sqlite => column.identity = identity(),
            None => {}
            Some(kind) => {
                let (default, on_update) = split_at_words(value, &["on", "update"], dialect);
                column.default =
                    (!default.is_empty() && !default.eq_ignore_ascii_case("null")).then(|| default.to_owned());
                column.on_update = on_update.map(str::to_owned);
                if kind == "sequence" && dialect == Dialect::Postgres {
                    self.add_sequence(table, column, default);
                }
            }
        }
    }

    fn add_sequence(&mut self, table: TableId, column: &Column, call: &str) {
        let argument = tokens(call, self.schema.dialect).find_map(|token| token.string());
        let Some(name) = argument.and_then(|text| self.dotted_name(&text)) else { return };
        if self.schema.sequences.named(&name).is_none() {
            let is_narrow = matches!(column.data_type.as_str(), "integer" | "smallint");
            let options =
                SequenceOptions { data_type: is_narrow.then(|| column.data_type.clone()), ..Default::default() };
            let owned_by = Some((table, column.id));
            self.schema.sequences.insert(Sequence { id: SequenceId::random(), name, options, owned_by, comment: None });
        }
    }

    fn add_enum(&mut self, data_type: &DataType, json: &Json) {
        let Some(name) = self.dotted_name(data_type.element()) else { return };
        if self.schema.types.named(&name).is_none() {
            let kind = TypeKind::Enum(json["values"].texts().unique().map(Label::new).collect());
            self.schema.types.insert(UserType {
                id: TypeId::random(),
                name,
                kind,
                comment: None,
                former_names: Vec::new(),
            });
        }
    }

    /// Reads SQL such as `billing."Mood"`.
    fn dotted_name(&mut self, text: &str) -> Option<QualifiedName> {
        let mut parts = tokens(text, self.schema.dialect).filter_map(|token| token.name()).collect_vec();
        let name = parts.pop()?;
        Some(self.qualify(parts.pop().as_deref(), &name))
    }
}

/// What comes before these SQL words, and what follows them if they are there.
fn split_at_words<'a>(text: &'a str, words: &[&str], dialect: Dialect) -> (&'a str, Option<&'a str>) {
    let tokens = tokens(text, dialect).collect_vec();
    let found = tokens.windows(words.len()).find(|run| run.iter().zip(words).all(|(token, word)| token.is(word)));
    match found.and_then(|run| run.first().zip(run.last())) {
        Some((first, last)) => (text[..first.start].trim(), Some(text[last.end()..].trim())),
        None => (text, None),
    }
}
