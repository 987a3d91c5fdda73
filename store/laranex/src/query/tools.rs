//! What each tool takes. One table gives both its input schema and the check of its arguments.

use serde_json::{Map, Value, json};

use super::{Answer, compare, lookup, overview, search};
use crate::Snapshot;
use crate::fields::{CERTAINTIES, CHANGES, OBJECT_TYPES, SEVERITIES};

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    parameters: &'static [(&'static str, Kind, &'static str)],
    answer: fn(&Request) -> Answer,
}

enum Kind {
    Required,
    Optional,
    /// One of these words, and the first if none is given.
    Choice(&'static [&'static str]),
    OptionalChoice(&'static [&'static str]),
    Number {
        default: u64,
        least: u64,
        most: Option<u64>,
    },
}

const PAGING: &[(&str, Kind, &str)] = &[
    ("limit", Kind::Number { default: 25, least: 1, most: Some(100) }, "The most items to return."),
    ("offset", Kind::Number { default: 0, least: 0, most: None }, "Items to skip: the last page's nextOffset."),
    ("revision", Kind::Optional, "The last page's revision, to make sure that the document is still the same."),
];

pub static TOOLS: [Tool; 6] = [
    Tool {
        name: "schema_overview",
        description: "Start here. Describes the schema's connections, counts its objects and lists its tables with \
            the ids that the other tools take.",
        parameters: &[],
        answer: overview::overview,
    },
    Tool {
        name: "schema_search",
        description: "Finds tables, columns, indexes, foreign keys, constraints, models and relationships by part of \
            their name, in any letter case, and gives their ids.",
        parameters: &[("query_text", Kind::Required, "Plain text of 1 to 200 characters; not a pattern.")],
        answer: search::search,
    },
    Tool {
        name: "schema_get_table",
        description: "Gives one table, the size of each of its sections, and the items of one section.",
        parameters: &[
            ("table", Kind::Required, "A table's id, exactly as schema_overview or schema_search gave it."),
            ("section", Kind::Choice(&lookup::SECTIONS), "What to list."),
        ],
        answer: lookup::table,
    },
    Tool {
        name: "schema_get_model",
        description: "Gives one ORM model and the relationships that it declares.",
        parameters: &[("model", Kind::Required, "A model's id, as schema_search gave it.")],
        answer: lookup::model,
    },
    Tool {
        name: "schema_get_relationships",
        description: "Lists ORM relationships or foreign keys: all of them, or those to and from one table. A schema \
            read from SQL or a database has its relations under the kind foreign_key.",
        parameters: &[
            ("table", Kind::Optional, "A table's id. Leave it out for the whole schema."),
            ("kind", Kind::Choice(&["orm", "foreign_key"]), "Relationships declared in code, or database keys."),
        ],
        answer: lookup::relationships,
    },
    Tool {
        name: "schema_compare",
        description: "Lists the comparisons that the document stores, or their differences. It computes none.",
        parameters: &[
            ("section", Kind::Choice(&["comparisons", "differences"]), "What to list."),
            ("comparison", Kind::Optional, "Only the comparison with this id."),
            ("baseline", Kind::Optional, "Only comparisons from this CONNECTION or CONNECTION:SCHEMA."),
            ("target", Kind::Optional, "Only comparisons to this CONNECTION or CONNECTION:SCHEMA."),
            ("object_type", Kind::OptionalChoice(OBJECT_TYPES), "Only differences in this kind of object."),
            ("change", Kind::OptionalChoice(CHANGES), "Only differences of this kind, as seen in the target."),
            ("severity", Kind::OptionalChoice(SEVERITIES), "Only differences of this severity."),
            ("certainty", Kind::OptionalChoice(CERTAINTIES), "Only differences of this certainty."),
        ],
        answer: compare::compare,
    },
];

/// A call whose arguments fit the tool's input schema, with the defaults filled in.
pub(super) struct Request<'a> {
    pub snapshot: &'a Snapshot,
    arguments: Value,
}

impl Request<'_> {
    pub fn given(&self, name: &str) -> Option<&str> {
        self.arguments[name].as_str()
    }

    pub fn text(&self, name: &str) -> &str {
        self.given(name).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> u64 {
        self.arguments[name].as_u64().unwrap_or_default()
    }
}

impl Tool {
    pub fn input_schema(&self) -> Map<String, Value> {
        let properties = self.parameters.iter().chain(PAGING).map(|(name, kind, description)| {
            let mut schema = kind.schema();
            schema["description"] = json!(description);
            if let Some(default) = kind.default() {
                schema["default"] = default;
            }
            (*name, schema)
        });
        let mut schema =
            Map::from_iter([("type".into(), json!("object")), ("properties".into(), properties.collect())]);
        let required = self.parameters.iter().filter(|(_, kind, _)| kind.default().is_none());
        if required.clone().next().is_some() {
            schema.insert("required".into(), required.map(|(name, ..)| *name).collect());
        }
        schema
    }

    pub(super) fn run(&self, snapshot: &Snapshot, given: &Map<String, Value>) -> Answer {
        let arguments = self.parameters.iter().chain(PAGING).map(|(name, kind, _)| {
            let value = given.get(*name).cloned().or_else(|| kind.default());
            let value = value.ok_or_else(|| format!("{name} is required"))?;
            if kind.admits(&value) { Ok((*name, value)) } else { Err(format!("{name} must be {}", kind.wanted())) }
        });
        (self.answer)(&Request { snapshot, arguments: arguments.collect::<Result<_, String>>()? })
    }
}

impl Kind {
    fn default(&self) -> Option<Value> {
        match self {
            Self::Required => None,
            Self::Optional | Self::OptionalChoice(_) => Some(Value::Null),
            Self::Choice(words) => Some(json!(words.first())),
            Self::Number { default, .. } => Some(json!(default)),
        }
    }

    fn schema(&self) -> Value {
        let or_null = |kind: Self| json!({"anyOf": [kind.schema(), {"type": "null"}]});
        match self {
            Self::Required => json!({"type": "string"}),
            Self::Optional => or_null(Self::Required),
            Self::Choice(words) => json!({"type": "string", "enum": words}),
            Self::OptionalChoice(words) => or_null(Self::Choice(words)),
            Self::Number { least, most: None, .. } => json!({"type": "integer", "minimum": least}),
            Self::Number { least, most, .. } => json!({"type": "integer", "minimum": least, "maximum": most}),
        }
    }

    fn admits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Required | Self::Optional, Value::String(_)) => true,
            (Self::Optional | Self::OptionalChoice(_), Value::Null) => true,
            (Self::Choice(words) | Self::OptionalChoice(words), Value::String(word)) => words.contains(&word.as_str()),
            (Self::Number { least, most, .. }, _) => {
                value.as_u64().is_some_and(|number| (*least..=most.unwrap_or(u64::MAX)).contains(&number))
            }
            _ => false,
        }
    }

    fn wanted(&self) -> String {
        match self {
            Self::Required | Self::Optional => "a string".to_owned(),
            Self::Choice(words) | Self::OptionalChoice(words) => format!("one of {}", words.join(", ")),
            Self::Number { least, most: Some(most), .. } => format!("an integer from {least} to {most}"),
            Self::Number { least, .. } => format!("an integer from {least}"),
        }
    }
}
