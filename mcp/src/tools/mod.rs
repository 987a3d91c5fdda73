//! The tools. Each is the type of its arguments, and that type's comments are what a model reads.

mod arguments;
mod arrange;
mod count;
mod dependencies;
mod diagrams;
mod findings;
mod history;
mod impact;
mod preview;
mod propose;
mod schema;

use crowfoot_schema::{ContextId, Diagram, Schema, TableId, suggestion};
use crowfoot_workspace::edit::{Target, find_card, find_context};
use itertools::Itertools;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::call::Call;
use crate::wire::{Result, refuse};

trait Tool: DeserializeOwned + JsonSchema {
    fn run(self, call: &Call) -> Result;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Reads, and answers with a picture.
    Draws,
    /// Reads the diagram's database too.
    Queries,
    /// Changes what is on the person's screen.
    Opens {
        tests_database: bool,
    },
    Adds,
    /// May replace or delete what is there, though never past undo.
    Changes,
}

pub struct Definition {
    pub name: &'static str,
    pub effect: Effect,
    pub run: fn(&Call, Value) -> Result,
    schema: fn() -> JsonObject,
}

const fn define<T: Tool>(name: &'static str, effect: Effect) -> Definition {
    let run = |call: &Call, given| arguments::parse::<T>(given)?.run(call);
    Definition { name, effect, run, schema: arguments::schema::<T> }
}

static TOOLS: &[Definition] = &[
    define::<diagrams::List>("list_diagrams", Effect::Reads),
    define::<diagrams::Find>("find_diagrams", Effect::Reads),
    define::<diagrams::OpenCrowfoot>("open_crowfoot", Effect::Opens { tests_database: false }),
    define::<diagrams::Open>("open_diagram", Effect::Opens { tests_database: true }),
    define::<diagrams::Create>("create_diagram", Effect::Adds),
    define::<schema::Get>("get_schema", Effect::Reads),
    define::<schema::Search>("search_schema", Effect::Reads),
    define::<dependencies::ContextViews>("get_context_views", Effect::Reads),
    define::<dependencies::Dependencies>("get_dependencies", Effect::Reads),
    define::<schema::Dictionary>("get_data_dictionary", Effect::Reads),
    define::<schema::Export>("export_schema", Effect::Reads),
    define::<history::History>("get_history", Effect::Reads),
    define::<findings::Lint>("lint", Effect::Reads),
    define::<preview::Pending>("get_pending_changes", Effect::Reads),
    define::<impact::OfPending>("analyze_impact", Effect::Queries),
    define::<impact::OfMigration>("analyze_migration_file", Effect::Queries),
    define::<count::CountRows>("count_rows", Effect::Queries),
    define::<arrange::CheckLines>("check_relation_lines", Effect::Reads),
    define::<preview::Show>("show_preview", Effect::Draws),
    define::<propose::Propose>("propose_changes", Effect::Changes),
    define::<arrange::GroupEntities>("group_entities", Effect::Changes),
    define::<arrange::RouteRelations>("route_relations", Effect::Changes),
    define::<history::Revert>("revert_step", Effect::Changes),
];

impl Effect {
    pub fn is_edit(self) -> bool {
        matches!(self, Self::Adds | Self::Changes)
    }

    pub fn is_paged(self) -> bool {
        matches!(self, Self::Reads | Self::Queries)
    }

    fn annotations(self) -> ToolAnnotations {
        ToolAnnotations::new()
            .read_only(matches!(self, Self::Reads | Self::Draws | Self::Queries))
            .destructive(self == Self::Changes)
            .idempotent(!self.is_edit())
            .open_world(matches!(self, Self::Queries | Self::Opens { tests_database: true }))
    }
}

pub fn find(name: &str) -> Result<&'static Definition> {
    let known = TOOLS.iter().find(|tool| tool.name == name);
    known.map_or_else(
        || refuse(format!("there is no tool {name}{}", suggestion(name, TOOLS.iter().map(|it| it.name)))),
        Ok,
    )
}

pub fn listing() -> Vec<rmcp::model::Tool> {
    let listed = |tool: &Definition| {
        let mut schema = (tool.schema)();
        let description = schema.shift_remove("description").unwrap_or_default();
        let properties = schema.entry("properties").or_insert_with(|| json!({}));
        if tool.effect.is_paged() {
            properties["cursor"] = json!({"type": "string"});
        }
        rmcp::model::Tool::new(tool.name, description.as_str().unwrap_or_default().to_owned(), schema)
            .with_annotations(tool.effect.annotations())
    };
    TOOLS.iter().map(listed).collect()
}

/// Tables and views, each once, in the order given.
fn cards(schema: &Schema, targets: &[Target]) -> Result<Vec<TableId>> {
    let found: Vec<_> = targets.iter().map(|target| find_card(schema, target)).try_collect()?;
    Ok(found.into_iter().unique().collect())
}

fn context(diagram: &Diagram, name: Option<&str>) -> Result<Option<ContextId>> {
    Ok(name.map(|name| find_context(diagram, name)).transpose()?)
}

fn names(schema: &Schema, cards: impl IntoIterator<Item = TableId>) -> String {
    cards.into_iter().map(|id| schema.short_name(id)).sorted().join(", ")
}
