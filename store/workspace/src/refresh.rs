//! Keeps the diagram in step with its source: Refresh, migrations that ran, and settling conflicts.

use std::sync::Arc;

use crowfoot_log::{Author, Cause, Head, Mark, Reading, Stacks};
use crowfoot_schema::{
    Conflict, Diagram, DiagramId, Estimates, Identified, Merged, Object, Objects, Schema, Table, counted, merge,
    take_theirs,
};
use serde::{Deserialize, Serialize};

use crate::import::Content;
use crate::write::{Decision, Turn, in_words};
use crate::{EditOptions, Import, Outcome, Refusal, Result, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Ours,
    Theirs,
}

impl Workspace {
    /// Applies what changed in the source since it was last read, as one step. Everything that was done
    /// to the diagram in the meantime stays, and what clashes is listed in [`crate::State::conflicts`].
    pub fn refresh(&self, id: DiagramId, author: &Author, options: &EditOptions, import: Import) -> Result<Outcome> {
        let Content::Source(fresh) = import.content else {
            return Err(Refusal::new("a diagram can only be refreshed from a schema file, a folder or a database"));
        };
        self.write(id, author, options, |turn| turn.refresh(&fresh.diagram, fresh.reading))
    }

    /// Notes what the database is like now, and leaves the diagram as it is.
    pub fn record_database(&self, id: DiagramId, schema: &Schema, estimates: &Estimates) -> Result<()> {
        let decide = |turn: &mut Turn| Ok(turn.marking("", vec![database_mark(&turn.head, schema, estimates)?]));
        self.write(id, &Author::person(), &EditOptions::default(), decide).map(drop)
    }

    /// Notes a migration that ran, in whole or in part, with the database as read afterwards.
    pub fn record_migration(
        &self,
        id: DiagramId,
        author: &Author,
        summary: &str,
        read_back: &Schema,
        estimates: &Estimates,
    ) -> Result<Outcome> {
        self.write(id, author, &EditOptions::default(), |turn| {
            let marking = turn.marking(summary, vec![database_mark(&turn.head, read_back, estimates)?]);
            Ok(Decision { cause: Cause::Migrated, stacks: Some(Stacks::default()), ..marking })
        })
    }

    /// Keeps one side of some of the diagram's open conflicts.
    pub fn settle(&self, id: DiagramId, author: &Author, conflicts: &[Conflict], side: Side) -> Result<Outcome> {
        self.write(id, author, &EditOptions::default(), |turn| {
            let head = turn.head.clone();
            let mut after = head.diagram.clone();
            if side == Side::Theirs {
                let chosen =
                    |open: &[Conflict]| Vec::from_iter(open.iter().filter(|it| conflicts.contains(it)).cloned());
                if let Some(file) = &head.ledger.file {
                    take_theirs(&mut after, &chosen(&file.conflicts), &head.saved);
                }
                if let Some(source) = &head.source {
                    take_theirs(
                        &mut after,
                        &chosen(&head.ledger.reading.conflicts),
                        &with_schema(&head.diagram, source),
                    );
                }
                after = turn.finish(after)?;
            }
            let count = counted(conflicts.len(), "conflict");
            let summary = format!("Take their side of {count}: {}", in_words(&head.diagram, &after));
            let marks = vec![Mark::Settled { conflicts: conflicts.to_vec() }];
            Ok(Decision { marks, ..Decision::new(Cause::Edit, summary, after) })
        })
    }
}

impl Turn<'_> {
    fn refresh(&mut self, fresh: &Diagram, reading: Reading) -> Result<Decision> {
        let head = self.head.clone();
        let now = &head.diagram;
        let (theirs, estimates) = recognise(&head, &fresh.schema, &reading.estimates)?;
        let base = head.source.clone().unwrap_or_else(|| match &now.properties.origin {
            Some(origin) if origin.is_database => in_common(&theirs, &now.schema),
            _ => as_the_source_has_it(&head.saved.schema, &theirs),
        });
        let Merged { diagram, mut conflicts } = merge(&with_schema(now, &base), now, &with_schema(now, &theirs));
        let mut after = if diagram == *now { diagram } else { self.finish(diagram)? };
        let command = fresh.properties.origin.as_ref().and_then(|origin| origin.password_command.clone());
        if let Some(origin) = after.properties.origin.as_mut().filter(|_| command.is_some()) {
            origin.password_command = command;
        }
        let is_open =
            |earlier: &&Conflict| after.schema != theirs && conflicts.iter().all(|it| it.parts != earlier.parts);
        let still_open: Vec<_> = head.ledger.reading.conflicts.iter().filter(is_open).cloned().collect();
        conflicts.extend(still_open);
        let reading = Reading { estimates, conflicts, ..reading };
        if after == *now && head.source.as_ref() == Some(&theirs) && reading == *head.ledger.reading {
            return Ok(self.marking("Refresh: no change", Vec::new()));
        }
        let mut decision = Decision::new(Cause::Refresh, format!("Refresh: {}", in_words(now, &after)), after.clone());
        decision.marks.push(Mark::read(&after, &theirs, Arc::new(reading)));
        decision.marks_on_undo.push(head.source_mark());
        // With no file, "unsaved" means changed since the import, and this is the import brought up to date.
        if head.ledger.file.is_none() {
            let saved = if *now == head.saved { after.clone() } else { with_schema(&head.saved, &theirs) };
            decision.marks.push(Mark::saved(&after, &saved));
            decision.marks_on_undo.push(Mark::saved(now, &head.saved));
        }
        Ok(decision)
    }
}

fn with_schema(diagram: &Diagram, schema: &Schema) -> Diagram {
    Diagram { schema: schema.clone(), ..diagram.clone() }
}

fn database_mark(head: &Head, schema: &Schema, estimates: &Estimates) -> Result<Mark> {
    let (schema, estimates) = recognise(head, schema, estimates)?;
    Ok(Mark::read(&head.diagram, &schema, Arc::new(Reading { estimates, ..Reading::default() })))
}

/// Gives a schema that was just read the ids and spellings of the last reading and, for what is new
/// since then, of the diagram.
fn recognise(head: &Head, fresh: &Schema, estimates: &Estimates) -> Result<(Schema, Estimates)> {
    recognised([&head.diagram.schema, head.source.as_ref().unwrap_or(&head.saved.schema)], fresh, estimates)
}

/// The same for any schemas, of which the last has the last word.
pub(crate) fn recognised(known: [&Schema; 2], fresh: &Schema, estimates: &Estimates) -> Result<(Schema, Estimates)> {
    let mut schema = fresh.clone();
    for known in known {
        schema = crowfoot_plan::compare(known, &schema, &[]).map_err(|cause| Refusal::new(cause.to_string()))?.schema;
    }
    let new_id = |id| {
        let name = fresh.name_of(id)?;
        schema.tables.named(name).map(|table| table.id).or_else(|| Some(schema.views.named(name)?.id))
    };
    let estimates = estimates.iter().filter_map(|(&id, &estimate)| Some((new_id(id)?, estimate))).collect();
    Ok((schema, estimates))
}

/// Stands in for the last reading of a database on a clone, which has none. The file may hold design
/// that is not migrated yet, so nothing in it gives way: only what it lacks counts as new.
fn in_common(database: &Schema, design: &Schema) -> Schema {
    fn keep<T: Object>(objects: &mut Objects<T>, known: &Objects<T>) {
        objects.retain(|object| known.contains(object.id()));
    }
    fn keep_parts<T: Identified>(parts: &mut Vec<T>, known: &[T]) {
        parts.retain(|part| known.iter().any(|other| other.id() == part.id()));
    }
    let mut common = database.clone();
    keep(&mut common.namespaces, &design.namespaces);
    keep(&mut common.extensions, &design.extensions);
    keep(&mut common.types, &design.types);
    keep(&mut common.sequences, &design.sequences);
    keep(&mut common.tables, &design.tables);
    keep(&mut common.views, &design.views);
    keep(&mut common.functions, &design.functions);
    keep(&mut common.triggers, &design.triggers);
    keep(&mut common.attachments, &design.attachments);
    for known in design.tables.iter() {
        common.tables.update(known.id, |table| {
            keep_parts(&mut table.columns, &known.columns);
            keep_parts(&mut table.constraints, &known.constraints);
            keep_parts(&mut table.indexes, &known.indexes);
        });
    }
    common
}

/// Stands in for the last reading of a file or a folder on a clone: the saved schema without what people
/// add in a diagram and a source does not hold.
fn as_the_source_has_it(saved: &Schema, source: &Schema) -> Schema {
    let strip = |table: &Arc<Table>| {
        let (mut table, theirs) = (Table::clone(table), source.tables.get(table.id));
        table.comment.take_if(|_| theirs.is_some_and(|theirs| theirs.comment.is_none()));
        table.former_names.retain(|_| theirs.is_none());
        table
            .constraints
            .retain(|it| !it.is_virtual() || theirs.is_none_or(|theirs| theirs.constraint(it.id).is_some()));
        for (column, theirs) in
            table.columns.iter_mut().filter_map(|it| theirs?.column(it.id).map(|theirs| (it, theirs)))
        {
            column.comment.take_if(|_| theirs.comment.is_none());
            column.former_names.clear();
        }
        table
    };
    Schema { tables: saved.tables.iter().map(strip).collect(), ..saved.clone() }
}
