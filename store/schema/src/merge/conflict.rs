//! What a merge could not decide, in words, and how to take one side of it.

use std::fmt;
use std::sync::Arc;

use imbl::OrdMap;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{Clash, Mergeable, with_fields};
use super::sheet::{set_entry, tidy};
use crate::integrity::faults_given;
use crate::part::sheets;
use crate::*;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    /// Such as `column orders.total`.
    pub subject: String,
    /// Each side in words, such as `type integer`.
    pub ours: String,
    pub theirs: String,
    pub parts: Vec<Part>,
    /// The disputed fields of the last part; empty if it is disputed as a whole, as any other is.
    #[serde(default, skip_serializing_if = "is_default")]
    fields: Vec<String>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: yours: {}; theirs: {}", self.subject, self.ours, self.theirs)
    }
}

impl Conflict {
    pub(super) fn of_fields(part: Part, ours: &Diagram, clashes: Vec<Clash>) -> Self {
        let side = |value_of: fn(&Clash) -> Option<&Value>| {
            clashes.iter().map(|clash| field_words(&clash.field, value_of(clash))).collect::<Vec<_>>().join(", ")
        };
        Self {
            subject: part.label(ours).unwrap_or_default(),
            ours: side(|clash| clash.ours.as_ref()),
            theirs: side(|clash| clash.theirs.as_ref()),
            parts: vec![part],
            fields: clashes.into_iter().map(|clash| clash.field).collect(),
        }
    }

    pub(super) fn of_removal(part: Part, ours: &Diagram, theirs: &Diagram) -> Self {
        let side = |diagram| if part.exists_in(diagram) { "changed" } else { "dropped" }.to_owned();
        let subject = part.label(ours).or_else(|| part.label(theirs)).unwrap_or_default();
        Self { subject, ours: side(ours), theirs: side(theirs), parts: vec![part], fields: Vec::new() }
    }

    pub(super) fn of_fault(fault: &Fault, ours: &Diagram, theirs: &Diagram) -> Self {
        let parts = vec![fault.holder, fault.other];
        let side = |diagram| {
            let kept: Vec<_> = parts.iter().filter_map(|part| part.label(diagram)).collect();
            if kept.is_empty() { "neither".to_owned() } else { kept.join(" and ") }
        };
        Self {
            subject: fault.to_string(),
            ours: side(ours),
            theirs: side(theirs),
            parts,
            fields: disputed_fields(fault),
        }
    }
}

/// Of something that a text misnames only the name is in dispute, unless it has a text of its own to go with that.
fn disputed_fields(fault: &Fault) -> Vec<String> {
    let is_name_alone = fault.kind == FaultKind::Misnamed && !matches!(fault.other, Part::View(_) | Part::Function(_));
    is_name_alone.then(|| "name".to_owned()).into_iter().collect()
}

fn field_words(field: &str, value: Option<&Value>) -> String {
    let field = match field {
        "comment" => "description".to_owned(),
        "kind" => "definition".to_owned(),
        _ => field.replace('_', " "),
    };
    match value {
        None => format!("no {field}"),
        Some(Value::Bool(true)) => field,
        Some(Value::String(text)) => format!("{field} {text:.80}"),
        Some(Value::Object(parts)) if field == "name" => {
            format!("name {}", parts.values().filter_map(Value::as_str).collect::<Vec<_>>().join("."))
        }
        Some(Value::Array(_) | Value::Object(_)) => format!("its own {field}"),
        Some(other) => format!("{field} {other}"),
    }
}

/// Replaces our side of the conflicts by theirs, along with whatever must go or come with it.
pub fn take_theirs(diagram: &mut Diagram, conflicts: &[Conflict], theirs: &Diagram) {
    let ours = diagram.clone();
    for conflict in conflicts {
        let Some((&last, others)) = conflict.parts.split_last() else { continue };
        others.iter().for_each(|&part| copy(part, &[], diagram, theirs));
        copy(last, &conflict.fields, diagram, theirs);
    }
    repair(diagram, theirs, &ours);
    tidy(diagram, [theirs, &ours]);
}

/// Removes each fault that neither side has by taking what it involves from the winner, and returns
/// those faults. It ends, because each round leaves the diagram closer to the winner.
pub(super) fn repair(merged: &mut Diagram, winner: &Diagram, loser: &Diagram) -> Vec<Fault> {
    let sides = [&winner.schema, &loser.schema];
    let identity = |fault: &Fault| (fault.kind, fault.holder, fault.other);
    let mut found = faults_given(&merged.schema, &sides);
    if found.is_empty() {
        return found;
    }
    let mut seen: FxHashSet<_> =
        sides.iter().flat_map(|side| faults_given(side, &sides)).map(|fault| identity(&fault)).collect();
    let mut repaired = Vec::new();
    loop {
        found.retain(|fault| seen.insert(identity(fault)));
        if found.is_empty() {
            return repaired;
        }
        for fault in &found {
            copy(fault.holder, &[], merged, winner);
            copy(fault.other, &disputed_fields(fault), merged, winner);
        }
        repaired.append(&mut found);
        found = faults_given(&merged.schema, &sides);
    }
}

/// Makes the part, or just some fields of it, as it is in `from`; that may remove it.
fn copy(part: Part, fields: &[String], into: &mut Diagram, from: &Diagram) {
    let (schema, source) = (&mut into.schema, &from.schema);
    match part {
        Part::Properties => into.properties = with_fields(&into.properties, &from.properties, fields),
        Part::Namespace(id) => copy_object(id, fields, &mut schema.namespaces, &source.namespaces),
        Part::Extension(id) => copy_object(id, fields, &mut schema.extensions, &source.extensions),
        Part::Type(id) => copy_object(id, fields, &mut schema.types, &source.types),
        Part::Sequence(id) => copy_object(id, fields, &mut schema.sequences, &source.sequences),
        Part::Table(id) => copy_object(id, fields, &mut schema.tables, &source.tables),
        Part::View(id) => copy_object(id, fields, &mut schema.views, &source.views),
        Part::Function(id) => copy_object(id, fields, &mut schema.functions, &source.functions),
        Part::Trigger(id) => copy_object(id, fields, &mut schema.triggers, &source.triggers),
        Part::Attachment(id) => copy_object(id, fields, &mut schema.attachments, &source.attachments),
        Part::Column(table, id) => copy_item(table, id, fields, schema, source, |table| &mut table.columns),
        Part::Constraint(table, id) => copy_item(table, id, fields, schema, source, |table| &mut table.constraints),
        Part::Index(table, id) => copy_item(table, id, fields, schema, source, |table| &mut table.indexes),
        Part::Context(id) => copy_entry(id, fields, &mut into.contexts, &from.contexts),
        Part::Group(id) => copy_on_sheets(id, fields, into, from, |sheet| &mut sheet.groups),
        Part::Note(id) => copy_on_sheets(id, fields, into, from, |sheet| &mut sheet.notes),
    }
}

fn blend<T: Mergeable>(current: Option<&T>, wanted: Option<&T>, fields: &[String]) -> Option<T> {
    match (current, wanted) {
        _ if fields.is_empty() => wanted.cloned(),
        (Some(current), Some(wanted)) => Some(with_fields(current, wanted, fields)),
        _ => current.cloned(),
    }
}

fn copy_object<T: Object + Mergeable>(id: T::Id, fields: &[String], into: &mut Objects<T>, from: &Objects<T>) {
    match blend::<Arc<T>>(into.get(id), from.get(id), fields) {
        Some(object) => into.insert(object),
        None => drop(into.remove(id)),
    }
}

fn copy_entry<K: Ord + Copy, V: Mergeable>(id: K, fields: &[String], into: &mut OrdMap<K, V>, from: &OrdMap<K, V>) {
    let value = blend(into.get(&id), from.get(&id), fields);
    set_entry(into, id, value);
}

fn copy_on_sheets<K: Ord + Copy, V: Mergeable>(
    id: K,
    fields: &[String],
    into: &mut Diagram,
    from: &Diagram,
    map_of: fn(&mut Sheet) -> &mut OrdMap<K, V>,
) {
    for (context, source) in sheets(from) {
        if let Some(sheet) = into.sheet_of_mut(context) {
            copy_entry(id, fields, map_of(sheet), map_of(&mut source.clone()));
        }
    }
}

fn copy_item<T: Identified + Mergeable>(
    table: TableId,
    id: T::Id,
    fields: &[String],
    into: &mut Schema,
    from: &Schema,
    list_of: fn(&mut Table) -> &mut Vec<T>,
) {
    let source = from.tables.get(table).map(|table| std::mem::take(list_of(&mut Table::clone(table))));
    let source = source.unwrap_or_default();
    let position = |list: &[T]| list.iter().position(|item| item.id() == id);
    let wanted = position(&source);
    let updated = into.tables.update(table, |table| {
        let list = list_of(table);
        let at = position(list);
        let current = at.map(|at| list.remove(at));
        if let Some(item) = blend(current.as_ref(), wanted.map(|at| &source[at]), fields) {
            list.insert(at.or(wanted).unwrap_or_default().min(list.len()), item);
        }
    });
    if updated.is_none() && wanted.is_some() && fields.is_empty() {
        copy_object(table, fields, &mut into.tables, &from.tables);
    }
}
