//! Listing, finding, opening and creating diagrams.

use crowfoot_schema::{Diagram, Dialect, Schema, counted};
use crowfoot_workspace::{Import, Listing};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::call::Call;
use crate::database::has_database;
use crate::text::Text;
use crate::wire::{Result, Stop, refuse};
use crate::{Querying, Tabs};

const MOST_PROBLEMS_LISTED: usize = 50;
const NO_DISPLAY: &str = "No window can open, since this session has no display. The other tools work without one.";

/// Lists the diagrams and marks the one in the window's active tab. Start here.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {}

impl Tool for List {
    fn run(self, call: &Call) -> Result {
        listed(call, call.workspace.list()?, "create_diagram makes one, and the person can run `crowfoot import`")
    }
}

/// Finds diagrams by words of their name, database or workspace, best first. Use it when the person names a
/// project or a database, not a diagram.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Find {
    query: String,
}

impl Tool for Find {
    fn run(self, call: &Call) -> Result {
        listed(call, call.workspace.search(&self.query)?, "try fewer words, or list_diagrams")
    }
}

fn listed(call: &Call, listings: Vec<Listing>, if_none: &str) -> Result {
    let listings = call.visible(listings);
    let tabs = call.window.map(|window| window.tabs()).unwrap_or_default();
    let window = if call.window.is_some() { "open" } else { "closed" };
    let mut text = Text::starting(format_args!("{}. The window is {window}.", counted(listings.len(), "diagram")));
    listings.iter().for_each(|listing| text.line(line_of(listing, &tabs)));
    if listings.is_empty() {
        text.line(format_args!("Next: {if_none}."));
    }
    Ok(text.into())
}

/// The origin is left out: it may hold a password command.
fn line_of(listing: &Listing, tabs: &Tabs) -> String {
    let tab = match listing.id {
        Some(id) if tabs.active == Some(id) => Some("active tab"),
        Some(id) if tabs.open.contains(&id) => Some("open in a tab"),
        _ => None,
    };
    let facts = [
        Some(format!("{}, {}", listing.dialect, counted(listing.tables, "table"))),
        listing.workspace.as_ref().map(|name| format!("workspace {name}")),
        listing.database.as_ref().map(|name| format!("database {name}")),
        listing.unsaved.then(|| "unsaved changes".to_owned()),
        listing.problem.as_ref().map(|_| "damaged".to_owned()),
        tab.map(str::to_owned),
        listing.id.map(|id| format!("id {id}")),
    ];
    format!("{}: {}", listing.name, Vec::from_iter(facts.into_iter().flatten()).join(", "))
}

/// Starts Crowfoot's window or brings it forward. Use it when the person wants to watch; no other tool needs it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenCrowfoot {}

impl Tool for OpenCrowfoot {
    fn run(self, call: &Call) -> Result {
        match call.window {
            Some(window) => window.raise(),
            None if call.can_start_window => return Err(Stop::NeedsWindow),
            None => return refuse(NO_DISPLAY),
        }
        Ok("The window is open.".to_owned().into())
    }
}

/// Shows a diagram in the window, switching to its tab or opening one; it closes none. It first tests the
/// diagram's database connection, if any. The keychain or a password command may prompt the person, so warn
/// them. It waits up to two minutes. If they dismiss the prompt, do not call again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Open {
    diagram: String,
}

impl Tool for Open {
    fn run(self, call: &Call) -> Result {
        let reading = call.read(&self.diagram)?;
        if call.window.is_none() && call.can_start_window {
            return Err(Stop::NeedsWindow);
        }
        let mut text = Text::starting(reading.heading());
        if has_database(&reading.state) && call.settings.query_databases == Querying::Off {
            text.line("The connection was not tested: the person has switched off database queries by agents.");
        } else if has_database(&reading.state) {
            match call.reach(&reading.state) {
                Ok(database) => text.line(format_args!("Its database answers: {}.", database.engine)),
                Err(Stop::Refused(cause)) => {
                    return refuse(format!("not opened: {cause}. The other tools use the schema as last read."));
                }
                Err(other) => return Err(other),
            }
        }
        match call.window {
            Some(window) => {
                window.open(reading.state.id);
                window.raise();
                text.line("It is in the window's active tab.");
            }
            None => text.line(NO_DISPLAY),
        }
        Ok(text.into())
    }
}

pub fn dialect_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "string", "enum": Dialect::ALL})
}

/// Creates a diagram, empty or from DDL. Use it for a new design, or to look at a schema that Crowfoot lacks.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    name: String,
    /// The SQL text itself, never a path or a URL.
    sql: Option<String>,
    /// Left out, it is detected from `sql`, or else postgres.
    #[serde(default)]
    #[schemars(schema_with = "dialect_schema")]
    dialect: Option<Dialect>,
}

impl Tool for Create {
    fn run(self, call: &Call) -> Result {
        if call.settings.workspaces.is_some() {
            return refuse("agents see only some workspaces, and a new diagram is in none; ask the person to make it");
        }
        let (import, problems, notices) = match self.sql.filter(|sql| !sql.trim().is_empty()) {
            Some(sql) => {
                let options = crowfoot_source::Options { dialect: self.dialect, ..Default::default() };
                let loaded = crowfoot_source::read_sql("sql", &sql, &options).or_else(|it| refuse(it.to_string()))?;
                let (problems, notices) = (loaded.problems.clone(), loaded.notices.clone());
                (Import::from(loaded), problems, notices)
            }
            None => {
                let empty = Diagram::new(&self.name, Schema::new(self.dialect.unwrap_or_default()));
                (Import::new(empty), Vec::new(), Vec::new())
            }
        };
        let imported =
            call.workspace.import(import.named(&self.name), &call.author(), Some(call.key), call.progress)?;
        let reading = call.read(&imported.id.to_string())?;
        let mut text = Text::starting(format_args!("Created {}, id {}", reading.heading(), imported.id));
        text.list("Notes", notices);
        text.short_list("Not understood, and left out", problems, MOST_PROBLEMS_LISTED);
        call.window.into_iter().for_each(|window| window.open(imported.id));
        Ok(text.into())
    }
}
