//! Reading a schema: in outline, by search, as a dictionary, or in another format.

use std::collections::HashSet;

use crowfoot_analysis::search::{Found, SearchIndex};
use crowfoot_formats::{dbml, dictionary, mermaid};
use crowfoot_schema::{Dialect, Schema, TableId, counted};
use crowfoot_workspace::edit::Target;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::diagrams::dialect_schema;
use super::{Tool, cards, context};
use crate::call::Call;
use crate::outline::{Detail, LEGEND, Outline};
use crate::text::Text;
use crate::wire::Result;

const USUAL_MATCHES: usize = 30;

/// Reads tables with their columns, keys and foreign keys, including unsaved edits. Use it before you write a
/// query or a change. On a large diagram, find the tables with search_schema first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Get {
    diagram: String,
    /// Tables or views. Left out, all of them.
    #[serde(default)]
    tables: Vec<Target>,
    /// Adds the tables of this context view.
    context: Option<String>,
    /// `full` adds indexes, checks, constraints' names and what refers to a table. It is the default with
    /// `tables`, and `keys` without.
    detail: Option<Detail>,
}

impl Tool for Get {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let schema = &reading.diagram.schema;
        let view = context(&reading.diagram, self.context.as_deref())?.and_then(|id| reading.diagram.contexts.get(&id));
        let in_view = view.into_iter().flat_map(|view| &view.tables).sorted_by_key(|&&id| schema.name_of(id));
        let wanted = cards(schema, &self.tables)?.into_iter().chain(in_view.copied()).unique().collect_vec();
        let detail = self.detail.unwrap_or(if self.tables.is_empty() { Detail::Keys } else { Detail::Full });
        let mut text = Text::starting(reading.heading());
        match detail {
            Detail::Names => {}
            Detail::Keys => text.line(format_args!("{LEGEND} For indexes and checks, name `tables`.")),
            Detail::Full => text.line(LEGEND),
        }
        let mut outline = Outline { schema, estimates: reading.state.estimates(), detail, text };
        if wanted.is_empty() && view.is_none() {
            outline.everything()
        } else {
            outline.some(&wanted)
        }
        Ok(outline.text.into())
    }
}

/// Finds tables, views, columns and types by a fuzzy name or a column's type, best first: `invoice`,
/// `orders.total`, `jsonb`. Use it when you do not know the exact name.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    diagram: String,
    query: String,
    only: Option<Kind>,
    /// 30 unless given.
    limit: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Tables,
    Columns,
    Types,
}

impl Tool for Search {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        let schema = &reading.diagram.schema;
        let kind = |found| match found {
            Found::Table(_) => Kind::Tables,
            Found::Column(..) => Kind::Columns,
            Found::Type(_) => Kind::Types,
        };
        let index = call.service.search_indexes.get_or(schema.clone(), || SearchIndex::new(schema));
        let is_wanted = |found| self.only.is_none_or(|only| only == kind(found));
        let matches = index.search(&self.query, self.limit.unwrap_or(USUAL_MATCHES), is_wanted);
        let mut text = Text::starting(reading.heading());
        text.line(format_args!("{} of {}", matches.best.len(), counted(matches.total, "result")));
        for found in matches.best {
            let name = found.name(schema);
            text.line(match found {
                Found::Table(id) if schema.views.contains(id) => format!("view {name}"),
                Found::Table(id) => format!("table {name} ({})", counted(schema.columns_of(id).len(), "column")),
                Found::Column(table, id) => {
                    let column = schema.columns_of(table).iter().find(|column| column.id == id);
                    format!("column {name} {}", column.map_or("", |column| column.data_type.as_str()))
                }
                Found::Type(_) => format!("type {name}"),
            });
        }
        Ok(text.into())
    }
}

/// Gives the data dictionary as Markdown, with descriptions. Use it to write documentation for people; to learn
/// the schema, get_schema is much shorter.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dictionary {
    diagram: String,
    /// Left out, all of them.
    #[serde(default)]
    tables: Vec<Target>,
}

impl Tool for Dictionary {
    fn run(self, call: &Call) -> Result {
        let diagram = call.read(&self.diagram)?.diagram;
        if self.tables.is_empty() {
            return Ok(dictionary::markdown(&diagram).into());
        }
        let mut schema = diagram.schema;
        let wanted: HashSet<_> =
            cards(&schema, &self.tables)?.into_iter().map(|id| schema.partition_root(id)).collect();
        let titles: HashSet<_> = wanted.iter().map(|&id| schema.short_name(id)).collect();
        // A section also names its table's partitions, parents and children.
        let is_wanted = |id| wanted.contains(&schema.partition_root(id));
        let joined = schema.relations().filter(|(child, _, key)| is_wanted(child.id) || is_wanted(key.parent));
        let mut named: HashSet<_> = joined.flat_map(|(child, _, key)| [child.id, key.parent]).collect();
        named.extend(schema.tables.iter().map(|table| table.id).filter(|&id| is_wanted(id)));
        let roots = named.iter().map(|&id| schema.partition_root(id)).collect_vec();
        named.extend(roots);
        schema.tables = named.into_iter().filter_map(|id| schema.tables.get(id).cloned()).collect();
        let sections = dictionary::sections(&schema).into_iter().filter(|section| titles.contains(&section.title));
        Ok(sections.map(|section| dictionary::markdown_section(&section)).join("\n").into())
    }
}

/// Gives the schema as exact DDL or in another format, as text; it writes no file. Use it to put the schema in
/// the codebase, or to port it to another engine.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {
    diagram: String,
    /// `sql` unless given.
    format: Option<Format>,
    /// Converts the schema to this engine first.
    #[serde(default)]
    #[schemars(schema_with = "dialect_schema")]
    dialect: Option<Dialect>,
    /// Only these, without their relations to others.
    #[serde(default)]
    tables: Vec<Target>,
}

/// Not the diagram file, which may hold a password command.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(description = "")]
enum Format {
    Sql,
    Dbml,
    Mermaid,
    Laranex,
}

impl Tool for Export {
    fn run(self, call: &Call) -> Result {
        let mut diagram = call.read(&self.diagram)?.diagram;
        if !self.tables.is_empty() {
            let wanted: HashSet<TableId> = cards(&diagram.schema, &self.tables)?.into_iter().collect();
            diagram.schema.retain_tables(|id| wanted.contains(&id));
            keep_named_functions(&mut diagram.schema);
        }
        let mut text = Text::default();
        if let Some(dialect) = self.dialect.filter(|&dialect| dialect != diagram.dialect()) {
            let converted = crowfoot_plan::convert(&diagram.schema, dialect);
            converted.losses.iter().for_each(|loss| text.line(format_args!("-- Lost in conversion: {loss}")));
            diagram.schema = converted.schema;
        }
        text.block(&match self.format.unwrap_or(Format::Sql) {
            Format::Sql => crowfoot_plan::write(&diagram.schema),
            Format::Dbml => dbml::write(&diagram),
            Format::Mermaid => mermaid::write(&diagram.schema),
            Format::Laranex => crowfoot_laranex::export(&diagram.schema),
        });
        Ok(text.into())
    }
}

/// A schema's functions can outweigh a few of its tables many times over.
fn keep_named_functions(schema: &mut Schema) {
    fn words(text: &str) -> impl Iterator<Item = String> {
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(str::to_lowercase)
    }
    let rest = Schema { functions: Default::default(), ..schema.clone() };
    let named: HashSet<_> = words(&crowfoot_plan::write(&rest)).collect();
    schema.functions.retain(|function| words(&function.name.name).all(|word| named.contains(&word)));
}
