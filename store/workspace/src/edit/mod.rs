//! Decides typed edits. Those that SQL can say go through the interpreter that reads SQL files, so
//! they follow the engine's rules.

mod column;
mod command;
mod constraint;
mod copy;
mod designer;
mod enumeration;
mod lookup;
mod organise;
mod relation;
mod sheet;
mod table;
#[cfg(test)]
mod tests;

pub use command::*;
pub use copy::{copy_tables, paste_tables};
use crowfoot_schema::{Diagram, Schema, Table, diff};
use crowfoot_sql::statement::{Statement, TableAction};
use crowfoot_sql::{ErrorKind, Interpreter, Strictness};
pub use designer::{ColumnDraft, relation_between, repoint_relation, typed_table_name};
pub use lookup::{find_card, find_column, find_context, find_table, new_name, unused_name};
pub use sheet::{Alignment, OnSheet, excerpt, in_few_words, new_cards};

use crate::Refusal;

type Result<T> = std::result::Result<T, Refusal>;

/// Carries out the command, and says in words what it did. After a refusal the diagram is as it was.
pub fn apply(diagram: &mut Diagram, command: Command) -> Result<String> {
    let mut next = diagram.clone();
    let summary = decide(&mut next, command)?;
    *diagram = next;
    Ok(summary)
}

fn decide(diagram: &mut Diagram, command: Command) -> Result<String> {
    let schema = &mut diagram.schema;
    match command {
        Command::CreateTable { name, columns, primary_key, description } => {
            table::create(schema, &name, &columns, primary_key, description)
        }
        Command::RenameTable { table, to } => table::rename(schema, &table, &to),
        Command::DuplicateTable { table } => copy::duplicate(diagram, &table),
        Command::DropTable { table, cascade } => table::drop(schema, &table, cascade),
        Command::Describe { table, column, text } => table::describe(schema, &table, column.as_deref(), &text),
        Command::AddColumn { table, column } => column::add(schema, &table, &column),
        Command::AlterColumn { table, column, set } => column::alter(schema, &table, &column, &set),
        Command::MoveColumn { table, column, position } => column::reorder(schema, &table, &column, position),
        Command::DropColumn { table, column, cascade } => column::drop(schema, &table, &column, cascade),
        Command::SetPrimaryKey { table, columns } => constraint::set_primary_key(schema, &table, &columns),
        Command::AddUnique { table, columns, name } => constraint::add_unique(schema, &table, &columns, name),
        Command::AddCheck { table, expression, name } => constraint::add_check(schema, &table, &expression, name),
        Command::AddIndex { table, on, name, unique, predicate } => {
            constraint::add_index(schema, &table, &on, name, unique, predicate)
        }
        Command::RenameConstraint { table, constraint, to } => constraint::rename(schema, &table, &constraint, &to),
        Command::DropConstraint { table, constraint } => constraint::drop(schema, &table, &constraint),
        Command::Relate(relation) => relation::relate(schema, &relation),
        Command::AlterRelation { table, constraint, on_delete, on_update, is_virtual } => {
            relation::alter(schema, &table, &constraint, [on_delete, on_update], is_virtual)
        }
        Command::InferRelations {} => relation::infer(schema),
        Command::SetEnum { name, values } => enumeration::set(schema, &name, &values),
        Command::RenameEnumValue { name, from, to } => enumeration::rename_value(schema, &name, &from, &to),
        Command::RenameType { name, to } => enumeration::rename(schema, &name, &to),
        Command::DropType { name } => enumeration::drop(schema, &name),
        Command::SetContextView { name, tables, description, rename_to } => {
            organise::set_context(diagram, &name, tables, description, rename_to)
        }
        Command::DropContextView { name } => organise::drop_context(diagram, &name),
        Command::SetGroup { name, tables, colour, rename_to } => {
            organise::set_group(diagram, &name, tables, colour, rename_to)
        }
        Command::DropGroup { name } => organise::drop_group(diagram, &name),
        Command::Sql { sql } => apply_sql(schema, &sql),
    }
}

fn apply_sql(schema: &mut Schema, sql: &str) -> Result<String> {
    let before = schema.clone();
    crowfoot_sql::apply_sql(schema, sql).map_err(|problem| Refusal::new(problem.to_string()))?;
    let mut lines = diff(&before, schema).lines(schema.dialect);
    // A table's sequence comes with it, and would only crowd the summary.
    lines.sort_by_key(|line| line[2..].starts_with("sequence"));
    let phrases = lines.iter().map(|line| match line.split_at(2) {
        ("+ ", subject) => format!("Add {subject}"),
        ("- ", subject) => format!("Drop {subject}"),
        (_, subject) => format!("Change {subject}"),
    });
    Ok(join_summaries(phrases.collect()))
}

/// One summary for the several things that one step did.
pub fn join_summaries(mut summaries: Vec<String>) -> String {
    const MOST_NAMED: usize = 3;
    if summaries.len() > MOST_NAMED + 1 {
        let more = summaries.drain(MOST_NAMED..).count();
        summaries.push(format!("and {more} more changes"));
    }
    summaries.join("; ")
}

fn run(schema: &mut Schema, statements: impl IntoIterator<Item = Statement>) -> Result<()> {
    let mut interpreter = Interpreter::with_strictness(schema.clone(), Strictness::Design);
    for statement in statements {
        let mut objections = interpreter.apply(&statement).map_err(refused)?.warnings.into_iter();
        // The engine refuses a new type under a view, but a migration rebuilds the view round it.
        if let Some(objection) = objections.find(|objection| objection.kind != ErrorKind::NotSupported) {
            return Err(refused(objection));
        }
    }
    *schema = interpreter.into_schema();
    Ok(())
}

fn alter(schema: &mut Schema, table: &Table, actions: impl IntoIterator<Item = TableAction>) -> Result<()> {
    run(schema, actions.into_iter().map(|action| Statement::alter_table(table.name.clone(), [action])))
}

fn refused(refusal: crowfoot_sql::Refusal) -> Refusal {
    Refusal::new(refusal.message)
}

/// `None` for blank text.
fn expression(schema: &Schema, text: Option<&str>) -> Result<Option<String>> {
    let checked = |text: &str| crowfoot_sql::check_expression(schema.dialect, text).map(|()| text.to_owned());
    text.map(str::trim).filter(|text| !text.is_empty()).map(checked).transpose().map_err(refused)
}
