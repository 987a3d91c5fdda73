//! The command line's requests, and how the store's owner answers them.

use std::path::{Path, PathBuf};

use crowfoot_formats::diagram_file;
use crowfoot_owner::{Call, Services};
use crowfoot_schema::{DiagramId, Part, Schema, suggestion};
use crowfoot_workspace::{Author, EditOptions, HistoryQuery, Import, Refusal, Side, Step, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

pub const SERVICE: &str = "terminal";

/// Paths are absolute, since the owner has another working folder. Each variant names its reply.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// `Vec<Listing>`
    List,
    /// `Vec<Verdict>`
    Verify,
    /// `Imported`
    Import(Author, Import),
    /// The `Diagram` that is `NAME` or `NAME@STEP`.
    Resolve(String),
    About {
        diagram: String,
        author: Author,
        action: Action,
    },
}

/// Unless it names another, the reply is a line for the person.
#[derive(Serialize, Deserialize)]
pub enum Action {
    /// `Vec<Step>`, newest first. `part` is `TABLE` or `TABLE.COLUMN`.
    History {
        query: HistoryQuery,
        part: Option<String>,
    },
    /// The journal's text.
    Journal,
    /// `(Option<Origin>, Dialect)`
    Origin,
    /// `Vec<Conflict>`
    Conflicts,
    Undo,
    Redo,
    Restore {
        step: String,
    },
    Revert {
        steps: Vec<String>,
        agent: Option<String>,
        with_dependents: bool,
    },
    NameStep {
        step: String,
        name: String,
    },
    Refresh(Import),
    Settle(Side),
    Save {
        to: Option<PathBuf>,
        working_folder: PathBuf,
    },
    Delete,
}

type Reply = Result<Box<RawValue>, Refusal>;

pub fn add_to(services: &mut Services, workspace: &Workspace) {
    let (serving, closing) = (workspace.clone(), workspace.clone());
    services.add(SERVICE, move |call: &Call, request| answer(&serving, call, request));
    services.on_close(move || closing.close());
}

fn reply(value: impl Serialize) -> Reply {
    to_raw_value(&value).map_err(|cause| Refusal::new(cause.to_string()))
}

fn answer(workspace: &Workspace, call: &Call, request: Request) -> Reply {
    match request {
        Request::List => reply(workspace.list()?),
        Request::Verify => reply(workspace.verify()?),
        Request::Import(author, import) => reply(workspace.import(import, &author, Some(&call.key), &call.progress)?),
        Request::Resolve(text) => {
            // A script that has just pulled must not depend on the watcher being quick.
            let _ = workspace.find(&text).and_then(|id| workspace.check_file(id));
            reply(workspace.resolve(&text)?.1)
        }
        Request::About { diagram, author, action } => {
            let id = workspace.find(&diagram)?;
            if !matches!(action, Action::Delete) {
                workspace.check_file(id)?;
            }
            let options = EditOptions { key: Some(call.key.clone()), ..EditOptions::default() };
            Subject { workspace, id, author: &author, options: &options }.act(action)
        }
    }
}

struct Subject<'a> {
    workspace: &'a Workspace,
    id: DiagramId,
    author: &'a Author,
    options: &'a EditOptions,
}

impl Subject<'_> {
    fn act(&self, action: Action) -> Reply {
        let &Self { workspace, id, author, options } = self;
        let outcome = match action {
            Action::History { query, part } => return reply(self.history(query, part)?),
            Action::Journal => {
                let mut bytes = Vec::new();
                workspace.export_journal(id, &mut bytes)?;
                return reply(String::from_utf8_lossy(&bytes));
            }
            Action::Origin => {
                let diagram = &workspace.state(id)?.diagram;
                return reply((&diagram.properties.origin, diagram.dialect()));
            }
            Action::Conflicts => return reply(&workspace.state(id)?.conflicts),
            Action::NameStep { step, name } => {
                let step = workspace.step_number(id, &step)?;
                workspace.name_step(id, step, &name)?;
                return reply(format!("Step {step} is named {name:?}"));
            }
            Action::Save { to, working_folder } => {
                return reply(format!("Saved {}", self.save(to, &working_folder)?.display()));
            }
            Action::Delete => return workspace.delete(id).and_then(|()| reply("Deleted, with its history")),
            Action::Undo => workspace.undo(id, author, options),
            Action::Redo => workspace.redo(id, author, options),
            Action::Restore { step } => workspace.restore(id, author, options, workspace.step_number(id, &step)?),
            Action::Revert { steps, agent, with_dependents } => {
                workspace.revert(id, author, options, &self.steps_to_revert(&steps, agent, with_dependents)?)
            }
            Action::Refresh(import) => workspace.refresh(id, author, options, import),
            Action::Settle(side) => workspace.settle(id, author, &workspace.state(id)?.conflicts, side),
        }?;
        reply(outcome.step.map_or("No change".to_owned(), |step| format!("Step {step}: {}", outcome.summary)))
    }

    fn history(&self, query: HistoryQuery, part: Option<String>) -> Result<Vec<Step>, Refusal> {
        let Some(part) = part else { return self.workspace.history(self.id, &query) };
        self.workspace.blame(self.id, find_part(&self.workspace.state(self.id)?.diagram.schema, &part)?, &query)
    }

    fn steps_to_revert(
        &self,
        named: &[String],
        agent: Option<String>,
        with_dependents: bool,
    ) -> Result<Vec<u64>, Refusal> {
        let &Self { workspace, id, .. } = self;
        let mut steps = named.iter().map(|step| workspace.step_number(id, step)).collect::<Result<Vec<_>, _>>()?;
        if let Some(agent) = agent {
            steps.extend(workspace.unsaved_steps_of(id, &agent)?);
        }
        if with_dependents {
            steps.extend(workspace.plan_revert(id, &steps)?.iter().map(|step| step.number));
        }
        Ok(steps)
    }

    fn save(&self, to: Option<PathBuf>, working_folder: &Path) -> Result<PathBuf, Refusal> {
        let state = self.workspace.state(self.id)?;
        let first_file =
            (to.is_none() && state.file.is_none()).then(|| working_folder.join(diagram_file::file_name(state.name())));
        if let Some(taken) = first_file.as_ref().filter(|path| path.exists()) {
            return Err(Refusal::new(format!("{} exists already; name it with -o to replace it", taken.display())));
        }
        self.workspace.save(self.id, to.or(first_file).as_deref())
    }
}

fn find_part(schema: &Schema, text: &str) -> Result<Part, Refusal> {
    let column = || {
        let (table, column) = text.rsplit_once('.')?;
        let table = schema.find_table(table)?;
        Some(Part::Column(table.id, table.column_named(column, schema.dialect)?.id))
    };
    schema.find_table(text).map(|table| Part::Table(table.id)).or_else(column).ok_or_else(|| {
        let hint = suggestion(text, schema.tables.iter().map(|table| table.name.short(schema.dialect)));
        Refusal::new(format!("there is no table or column {text}{hint}"))
    })
}
