//! What a change deletes, judged from the diagram before and after, however it was asked for.

use std::collections::HashSet;

use crowfoot_schema::{Change, Diagram, Event, ListEvent, Part, SheetEvent, TypeKind, counted, events_between};
use crowfoot_workspace::{HistoryQuery, Refusal, State};
use itertools::Itertools;

use crate::Subject;
use crate::call::Call;
use crate::consent::Request;
use crate::text::on_one_line;

#[derive(Debug)]
pub struct Deletion {
    part: Part,
    /// Set if only this member of the part goes, such as a value of an enum.
    member: Option<String>,
    pub label: String,
}

impl Call<'_> {
    /// What the change deletes, less what this agent made since the last save and nobody else has edited.
    pub fn deletions(&self, state: &State, before: &Diagram, after: &Diagram) -> Result<Vec<Deletion>, Refusal> {
        let mut foreign = Vec::new();
        for deletion in deletions(before, after) {
            if !self.is_own(state, &deletion)? {
                foreign.push(deletion);
            }
        }
        Ok(foreign)
    }

    /// `also` is listed first. `None` if there is nothing to ask, or the person has agreed.
    pub fn needs_consent_to(&self, state: &State, also: Option<String>, deletions: &[Deletion]) -> Option<Request> {
        let labels = also.iter().chain(deletions.iter().map(|deletion| &deletion.label));
        let labels = Some(labels.map(|label| on_one_line(label)).collect_vec()).filter(|labels| !labels.is_empty())?;
        self.needs_consent(state, Subject::Deletions(labels), &format!("{deletions:?}"))
    }

    fn is_own(&self, state: &State, deletion: &Deletion) -> Result<bool, Refusal> {
        let Some(identity) = self.caller.identity.as_deref() else { return Ok(false) };
        let Some(member) = &deletion.member else {
            return self.workspace.is_own_work(state.id, identity, deletion.part);
        };
        if members(&state.saved, deletion.part).iter().any(|(saved, _)| saved == member) {
            return Ok(false);
        }
        let since_save = HistoryQuery { after: state.saved_step, ..HistoryQuery::default() };
        let steps = self.workspace.blame(state.id, deletion.part, &since_save)?;
        Ok(!steps.is_empty() && steps.iter().all(|step| step.author.identity.as_deref() == Some(identity)))
    }
}

/// Tables first, then columns, then the rest; each by name.
fn deletions(before: &Diagram, after: &Diagram) -> Vec<Deletion> {
    let mut deletions = Vec::new();
    for part in events_between(before, after).iter().filter_map(|event| losing_part(event, after)) {
        let Some(label) = part.label(before) else { continue };
        if part.exists_in(after) {
            let kept: HashSet<_> = members(after, part).into_iter().map(|(member, _)| member).collect();
            let lost = members(before, part).into_iter().filter(|(member, _)| !kept.contains(member));
            deletions.extend(lost.map(|(member, name)| Deletion {
                part,
                member: Some(member),
                label: format!("{name} of {label}"),
            }));
        } else {
            let label = match part {
                Part::Table(id) => format!("{label} ({})", counted(before.schema.columns_of(id).len(), "column")),
                _ => label,
            };
            deletions.push(Deletion { part, member: None, label });
        }
    }
    deletions.sort_by_cached_key(|Deletion { part, label, .. }| {
        (!matches!(part, Part::Table(_)), !matches!(part, Part::Column(..)), label.clone())
    });
    deletions
}

/// The part that the event drops, or may take a member from. What a table inherits goes with its original.
fn losing_part(event: &Event, after: &Diagram) -> Option<Part> {
    fn dropped<T>(change: &Change<T>) -> Option<&T> {
        change.before.as_ref().filter(|_| change.after.is_none())
    }
    Some(match event {
        Event::Table(change) => Part::Table(dropped(change)?.id),
        Event::Column { table, event: ListEvent::Removed { item, .. } } if !item.inherited => {
            Part::Column(*table, item.id)
        }
        Event::Constraint { table, event: ListEvent::Removed { item, .. } } if !item.inherited => {
            Part::Constraint(*table, item.id)
        }
        // The database loses a foreign key that becomes virtual.
        Event::Constraint { table, event: ListEvent::Changed { before, .. } } => Part::Constraint(*table, before.id),
        Event::Index { table, event: ListEvent::Removed { item, .. } }
            if item.attached_to.is_none() && !item.implicit =>
        {
            Part::Index(*table, item.id)
        }
        Event::Namespace(change) => Part::Namespace(dropped(change)?.id),
        Event::Extension(change) => Part::Extension(dropped(change)?.id),
        Event::Type(change) => Part::Type(change.before.as_ref()?.id),
        Event::Sequence(change) => Part::Sequence(dropped(change)?.id),
        Event::View(change) => Part::View(change.before.as_ref()?.id),
        Event::Function(change) => Part::Function(dropped(change)?.id),
        Event::Trigger(change) => Part::Trigger(dropped(change)?.id),
        Event::Attachment(change) => Part::Attachment(dropped(change)?.id),
        Event::Context { context, change } => dropped(change).map(|_| Part::Context(*context))?,
        Event::Sheet { event: SheetEvent::Note { note, change }, .. } => dropped(change).map(|_| Part::Note(*note))?,
        // A group whose tables have all moved to others, or are gone, was regrouped and not deleted.
        Event::Sheet { event: SheetEvent::Group { group, change }, context } => {
            let groups = &after.sheet_of(*context)?.groups;
            let mut remaining = dropped(change)?.tables.iter().filter(|&&table| after.schema.name_of(table).is_some());
            remaining.find(|table| groups.values().all(|other| !other.tables.contains(table)))?;
            Part::Group(*group)
        }
        _ => return None,
    })
}

/// What can be taken from a part that stays: each with what identifies it, and its name in words.
fn members(diagram: &Diagram, part: Part) -> Vec<(String, String)> {
    let schema = &diagram.schema;
    let listed = || match part {
        Part::Type(id) => Some(match &schema.types.get(id)?.kind {
            TypeKind::Enum(labels) => {
                labels.iter().map(|it| (it.id.to_string(), format!("value {}", it.name))).collect()
            }
            TypeKind::Composite(fields) => {
                fields.iter().map(|it| (it.id.to_string(), format!("attribute {}", it.name))).collect()
            }
            TypeKind::Domain(domain) => {
                domain.checks.iter().map(|it| (it.expression.clone(), format!("check {}", it.name))).collect()
            }
            TypeKind::Other(_) => Vec::new(),
        }),
        Part::View(id) => {
            let indexes = schema.views.get(id)?.indexes.iter();
            Some(indexes.map(|it| (it.id.to_string(), format!("index {}", it.name))).collect())
        }
        Part::Constraint(table, id) => {
            let is_enforced = !schema.tables.get(table)?.constraint(id)?.is_virtual();
            is_enforced.then(|| vec![(id.to_string(), "the enforcement".to_owned())])
        }
        _ => None,
    };
    listed().unwrap_or_default()
}
