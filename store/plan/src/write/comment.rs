//! Descriptions, on the engines that set them with a statement of their own.

use crowfoot_schema::{Dialect, QualifiedName};

use super::Writer;

/// What a description is attached to: an object, or a part of it such as a column.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    /// As in `COMMENT ON`: `TABLE`, `MATERIALIZED VIEW`.
    kind: &'s str,
    name: &'s QualifiedName,
    /// A function's name with its arguments.
    signature: Option<&'s str>,
    part: Option<(&'s str, &'s str)>,
}

impl<'s> Subject<'s> {
    pub fn new(kind: &'s str, name: &'s QualifiedName) -> Self {
        Self { kind, name, signature: None, part: None }
    }

    pub fn with_signature(self, signature: &'s str) -> Self {
        Self { signature: Some(signature), ..self }
    }

    pub fn part(self, kind: &'s str, name: &'s str) -> Self {
        Self { part: Some((kind, name)), ..self }
    }
}

impl Writer<'_> {
    /// The statement that changes a description from `old` to `new`, if one is needed.
    pub fn comment(&self, subject: Subject<'_>, old: Option<&str>, new: Option<&str>) -> Option<String> {
        match self.dialect {
            _ if old == new => None,
            Dialect::Postgres => {
                let text = new.map_or("NULL".to_owned(), |text| self.literal(text));
                Some(format!("COMMENT ON {} IS {text}", self.postgres_subject(subject)))
            }
            Dialect::SqlServer => Some(self.extended_property(subject, old.is_some(), new)),
            _ => None,
        }
    }

    fn postgres_subject(&self, Subject { kind, name, signature, part }: Subject<'_>) -> String {
        let owner = signature.map_or_else(|| self.qualified(name), str::to_owned);
        match part {
            None => format!("{kind} {owner}"),
            Some(("COLUMN", column)) => format!("COLUMN {owner}.{}", self.name(column)),
            Some(("INDEX", index)) => format!("INDEX {}", self.beside(name, index)),
            Some((kind, part)) => format!("{kind} {} ON {owner}", self.name(part)),
        }
    }

    fn extended_property(&self, subject: Subject<'_>, exists: bool, text: Option<&str>) -> String {
        let verb = match (exists, text) {
            (_, None) => "drop",
            (true, _) => "update",
            (false, _) => "add",
        };
        let schema = subject.name.schema.as_deref().map(|schema| ("SCHEMA", schema));
        let levels = schema.into_iter().chain([(subject.kind, subject.name.name.as_str())]).chain(subject.part);
        let arguments = ["MS_Description"].into_iter().chain(text).chain(levels.flat_map(|(kind, name)| [kind, name]));
        let arguments: Vec<_> = arguments.map(|argument| self.literal(argument)).collect();
        format!("EXEC sys.sp_{verb}extendedproperty {}", arguments.join(", "))
    }
}
