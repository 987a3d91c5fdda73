//! The workspace as its callers use it, on a real store in a scratch folder.

mod catalogue;
mod files;
mod random;
mod refresh;
mod steps;

use std::path::PathBuf;
use std::sync::Arc;

use crowfoot_schema::{Column, DataType, Diagram, DiagramId, Progress, Table};

use crate::{Author, EditOptions, HistoryQuery, Import, Outcome, Result, State, Workspace};

const SHOP: &str = "
    CREATE TABLE users (id int PRIMARY KEY, name text);
    CREATE TABLE orders (id int PRIMARY KEY, user_id int REFERENCES users, total int);";

const PLAIN: &EditOptions = &EditOptions { expected_revision: None, dry_run: false, key: None };

fn me() -> Author {
    Author::person()
}

struct Store {
    folder: tempfile::TempDir,
    workspace: Workspace,
    id: DiagramId,
}

impl Store {
    /// Imports `shop.sql`.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let workspace = Workspace::open(&folder.path().join("data")).unwrap();
        let mut store = Self { folder, workspace, id: DiagramId(0) };
        store.id = store.workspace.import(store.source(SHOP), &me(), None, &Progress::default()).unwrap().id;
        store
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    /// Rewrites `shop.sql` and reads it.
    fn source(&self, sql: &str) -> Import {
        std::fs::write(self.path("shop.sql"), sql).unwrap();
        let options = crowfoot_source::Options { dialect: Some(Default::default()), ..Default::default() };
        crowfoot_source::read(self.path("shop.sql").to_str().unwrap(), &options, &Progress::default()).unwrap().into()
    }

    fn restart(&mut self) {
        self.workspace.close();
        self.workspace = Workspace::open(&self.path("data")).unwrap();
    }

    fn state(&self) -> Arc<State> {
        self.workspace.state(self.id).unwrap()
    }

    fn edit_as(
        &self,
        author: &Author,
        options: &EditOptions,
        table: &str,
        edit: impl FnOnce(&mut Table),
    ) -> Result<Outcome> {
        self.workspace.edit(self.id, author, options, |diagram| {
            edit_table(diagram, table, edit);
            Ok(format!("Edit {table}"))
        })
    }

    /// Gives the step's number.
    fn edit(&self, table: &str, edit: impl FnOnce(&mut Table)) -> u64 {
        self.edit_as(&me(), PLAIN, table, edit).unwrap().step.unwrap()
    }

    fn undo(&self) -> Result<Outcome> {
        self.workspace.undo(self.id, &me(), PLAIN)
    }

    fn redo(&self) -> Result<Outcome> {
        self.workspace.redo(self.id, &me(), PLAIN)
    }

    /// Such as `id integer, name text`.
    fn columns(&self, table: &str) -> String {
        let state = self.state();
        let columns = state.diagram.schema.find_table(table).unwrap().columns.iter();
        columns.map(|column| format!("{} {}", column.name, column.data_type)).collect::<Vec<_>>().join(", ")
    }

    fn causes(&self) -> Vec<&'static str> {
        let steps = self.workspace.history(self.id, &HistoryQuery::default()).unwrap();
        steps.iter().rev().map(|step| step.cause.word()).collect()
    }
}

fn edit_table(diagram: &mut Diagram, table: &str, edit: impl FnOnce(&mut Table)) {
    let id = diagram.schema.find_table(table).unwrap().id;
    diagram.schema.tables.update(id, edit);
}

fn add(name: &str) -> impl FnOnce(&mut Table) {
    move |table| table.columns.push(Column::new(name, DataType::new("text")))
}

fn retype(column: usize, data_type: &str) -> impl FnOnce(&mut Table) {
    move |table| table.columns[column].data_type = DataType::new(data_type)
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("it was not refused").message;
    assert!(message.contains(expected), "{message}");
}
