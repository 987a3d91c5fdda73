//! Three-way merge of diagrams, by id and by field.
//!
//! Revert, Refresh, a file changed from outside and the Git merge driver are all this one function.
//! It costs what the two sides changed, plus one integrity check if both changed the schema.

mod conflict;
mod fields;
mod sheet;
#[cfg(test)]
mod tests;
mod twins;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use conflict::{Conflict, take_theirs};
use fields::{Mergeable, merge_fields, merge_order};
pub use twins::merge_by_name;

use crate::*;

#[derive(Clone, Debug)]
pub struct Merged {
    /// Holds our side of each conflict, and has no fault that neither side had.
    pub diagram: Diagram,
    pub conflicts: Vec<Conflict>,
}

/// Applies to `ours` what changed from `base` to `theirs`.
pub fn merge(base: &Diagram, ours: &Diagram, theirs: &Diagram) -> Merged {
    let mut merger = Merger { sides: [base, ours, theirs], conflicts: Vec::new() };
    let mut diagram = ours.clone();
    let properties = merger.value(Part::Properties, merger.sides.map(|side| Some(&side.properties)));
    diagram.properties = properties.unwrap_or(diagram.properties);
    if ours.schema == base.schema {
        diagram.schema = theirs.schema.clone();
    } else if theirs.schema != base.schema {
        merger.schema(&mut diagram.schema);
        let repaired = conflict::repair(&mut diagram, ours, theirs);
        merger.conflicts.extend(repaired.iter().map(|fault| Conflict::of_fault(fault, ours, theirs)));
    }
    merger.sheets(&mut diagram);
    sheet::tidy(&mut diagram, [ours, theirs]);
    merger.conflicts.sort_by(|a, b| a.subject.cmp(&b.subject));
    merger.conflicts.dedup_by(|a, b| a.subject == b.subject && a.parts.first() == b.parts.first());
    Merged { diagram, conflicts: merger.conflicts }
}

/// Base, ours and theirs.
type Sides<T> = [T; 3];

struct Merger<'a> {
    sides: Sides<&'a Diagram>,
    conflicts: Vec<Conflict>,
}

impl Merger<'_> {
    fn value<T: Mergeable>(&mut self, part: Part, sides: Sides<Option<&T>>) -> Option<T> {
        if let Some(clear) = undisputed(sides) {
            return clear.cloned();
        }
        let [base, Some(ours), Some(theirs)] = sides else {
            self.conflicts.push(Conflict::of_removal(part, self.sides[1], self.sides[2]));
            return sides[1].cloned();
        };
        let (merged, clashes) = merge_fields(base, ours, theirs);
        if !clashes.is_empty() {
            self.conflicts.push(Conflict::of_fields(part, self.sides[1], clashes));
        }
        Some(merged)
    }

    fn schema(&mut self, merged: &mut Schema) {
        let [base, _, theirs] = self.sides.map(|side| &side.schema);
        if theirs.dialect != base.dialect {
            merged.dialect = theirs.dialect;
        }
        self.objects(&mut merged.namespaces, &base.namespaces, &theirs.namespaces, Part::Namespace);
        self.objects(&mut merged.extensions, &base.extensions, &theirs.extensions, Part::Extension);
        self.objects(&mut merged.types, &base.types, &theirs.types, Part::Type);
        self.objects(&mut merged.sequences, &base.sequences, &theirs.sequences, Part::Sequence);
        self.objects(&mut merged.views, &base.views, &theirs.views, Part::View);
        self.objects(&mut merged.functions, &base.functions, &theirs.functions, Part::Function);
        self.objects(&mut merged.triggers, &base.triggers, &theirs.triggers, Part::Trigger);
        self.objects(&mut merged.attachments, &base.attachments, &theirs.attachments, Part::Attachment);
        each_change(&mut merged.tables, &base.tables, &theirs.tables, |id, sides| match sides {
            [base, Some(ours), Some(theirs)] if undisputed(sides).is_none() => {
                Some(Arc::new(self.table(base.map(Arc::as_ref), ours, theirs)))
            }
            _ => self.value(Part::Table(id), sides),
        });
    }

    fn objects<T: Object + Mergeable>(
        &mut self,
        merged: &mut Objects<T>,
        base: &Objects<T>,
        theirs: &Objects<T>,
        part: fn(T::Id) -> Part,
    ) {
        each_change(merged, base, theirs, |id, sides| self.value(part(id), sides));
    }

    fn table(&mut self, base: Option<&Table>, ours: &Table, theirs: &Table) -> Table {
        let (id, sides) = (ours.id, [base, Some(ours), Some(theirs)]);
        let heads = sides.map(|side| side.map(Table::head));
        Table {
            columns: self.list(sides, |table| &table.columns, |item| Part::Column(id, item)),
            constraints: self.list(sides, |table| &table.constraints, |item| Part::Constraint(id, item)),
            indexes: self.list(sides, |table| &table.indexes, |item| Part::Index(id, item)),
            ..self.value(Part::Table(id), heads.each_ref().map(Option::as_ref)).unwrap_or_else(|| ours.head())
        }
    }

    fn list<T: Identified + Mergeable>(
        &mut self,
        tables: Sides<Option<&Table>>,
        list_of: fn(&Table) -> &[T],
        part: impl Fn(T::Id) -> Part,
    ) -> Vec<T> {
        let lists = tables.map(|table| table.map_or(&[][..], list_of));
        let by_id = lists.map(|list| list.iter().map(|item| (item.id(), item)).collect::<FxHashMap<_, _>>());
        merge_order(lists.map(|list| list.iter().map(T::id).collect()))
            .into_iter()
            .filter_map(|id| self.value(part(id), by_id.each_ref().map(|items| items.get(&id).copied())))
            .collect()
    }
}

/// The result, unless both sides changed the value in different ways.
fn undisputed<T: PartialEq>([base, ours, theirs]: Sides<T>) -> Option<T> {
    if theirs == base || theirs == ours { Some(ours) } else { (ours == base).then_some(theirs) }
}

/// Decides each object that they changed. `merged` starts as ours.
fn each_change<T: Object>(
    merged: &mut Objects<T>,
    base: &Objects<T>,
    theirs: &Objects<T>,
    mut decide: impl FnMut(T::Id, Sides<Option<&Arc<T>>>) -> Option<Arc<T>>,
) {
    for change in base.changes(theirs) {
        let Some(id) = change.latest().map(|object| object.id()) else { continue };
        match decide(id, [change.before.as_ref(), merged.get(id), change.after.as_ref()]) {
            Some(object) => merged.insert(object),
            None => drop(merged.remove(id)),
        }
    }
}
