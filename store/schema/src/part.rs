//! Names one thing in a diagram, for blame, conflicts and faults.

use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Properties,
    Namespace(NamespaceId),
    Extension(ExtensionId),
    Type(TypeId),
    Sequence(SequenceId),
    /// With its columns, constraints and indexes.
    Table(TableId),
    Column(TableId, ColumnId),
    Constraint(TableId, ConstraintId),
    Index(TableId, IndexId),
    View(TableId),
    Function(FunctionId),
    Trigger(TriggerId),
    Attachment(AttachmentId),
    Context(ContextId),
    Group(GroupId),
    Note(NoteId),
}

impl Part {
    /// The table or view that it is, or belongs to.
    pub fn table(self) -> Option<TableId> {
        match self {
            Self::Table(table)
            | Self::View(table)
            | Self::Column(table, _)
            | Self::Constraint(table, _)
            | Self::Index(table, _) => Some(table),
            _ => None,
        }
    }

    pub fn exists_in(self, diagram: &Diagram) -> bool {
        self.label(diagram).is_some()
    }

    /// Such as `column orders.total`; `None` if the diagram has no such thing.
    pub fn label(self, diagram: &Diagram) -> Option<String> {
        let mut sheets = sheets(diagram).map(|(_, sheet)| sheet);
        match self {
            Self::Properties => Some("the diagram's settings".to_owned()),
            Self::Context(id) => Some(format!("context view {}", diagram.contexts.get(&id)?.name)),
            Self::Group(id) => Some(format!("group {}", sheets.find_map(|sheet| sheet.groups.get(&id))?.name)),
            Self::Note(id) => {
                let note = sheets.find_map(|sheet| sheet.notes.get(&id))?;
                Some(format!("note \"{:.30}\"", note.text.lines().next().unwrap_or_default()))
            }
            _ => self.label_in_schema(&diagram.schema),
        }
    }

    pub(crate) fn label_in_schema(self, schema: &Schema) -> Option<String> {
        let named = |noun: &str, name: &QualifiedName| format!("{noun} {}", name.short(schema.dialect));
        Some(match self {
            Self::Namespace(id) => named("schema", &schema.namespaces.get(id)?.name),
            Self::Extension(id) => named("extension", &schema.extensions.get(id)?.name),
            Self::Type(id) => named("type", &schema.types.get(id)?.name),
            Self::Sequence(id) => named("sequence", &schema.sequences.get(id)?.name),
            Self::Table(id) => named("table", &schema.tables.get(id)?.name),
            Self::View(id) => named("view", &schema.views.get(id)?.name),
            Self::Function(id) => named("function", &schema.functions.get(id)?.name),
            Self::Trigger(id) => named("trigger", &schema.triggers.get(id)?.name),
            Self::Attachment(id) => named("statement on", &schema.attachments.get(id)?.name),
            Self::Column(table, id) => {
                let column = schema.columns_of(table).iter().find(|column| column.id == id)?;
                format!("column {}.{}", schema.short_name(table), column.name)
            }
            Self::Constraint(table, id) => {
                let constraint = schema.tables.get(table)?.constraint(id)?;
                let name = constraint.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
                format!("{}{name} on {}", constraint.kind.noun(), schema.short_name(table))
            }
            Self::Index(table, id) => {
                let index = schema.tables.get(table)?.indexes.iter().find(|index| index.id == id)?;
                format!("index {} on {}", index.name, schema.short_name(table))
            }
            Self::Properties | Self::Context(_) | Self::Group(_) | Self::Note(_) => return None,
        })
    }

    fn is_within(self, table: &Table) -> bool {
        match self {
            Self::Column(_, id) => table.column(id).is_some(),
            Self::Constraint(_, id) => table.constraint(id).is_some(),
            Self::Index(_, id) => table.indexes.iter().any(|index| index.id == id),
            _ => self == Self::Table(table.id),
        }
    }
}

/// The diagram's own sheet, then each context view's.
pub(crate) fn sheets(diagram: &Diagram) -> impl Iterator<Item = (Option<ContextId>, &Sheet)> {
    std::iter::once((None, &diagram.sheet)).chain(diagram.contexts.iter().map(|(id, view)| (Some(*id), &view.sheet)))
}

impl Event {
    /// Whether it creates, changes or drops the part. Moving a card or a line touches nothing.
    pub fn touches(&self, part: Part) -> bool {
        fn is<T: Object>(change: &Change<std::sync::Arc<T>>, part: Part, as_part: fn(T::Id) -> Part) -> bool {
            change.latest().is_some_and(|object| as_part(object.id()) == part)
        }
        fn within<T: Identified>(
            table: TableId,
            event: &ListEvent<T, T::Id>,
            part: Part,
            as_part: fn(TableId, T::Id) -> Part,
        ) -> bool {
            part == Part::Table(table)
                || match event {
                    ListEvent::Added { item, .. }
                    | ListEvent::Removed { item, .. }
                    | ListEvent::Changed { after: item, .. } => as_part(table, item.id()) == part,
                    ListEvent::Reordered { .. } => false,
                }
        }
        match self {
            Self::Properties { .. } | Self::Dialect { .. } => part == Part::Properties,
            Self::Table(change) => change.latest().is_some_and(|table| part.is_within(table)),
            Self::Column { table, event } => within(*table, event, part, Part::Column),
            Self::Constraint { table, event } => within(*table, event, part, Part::Constraint),
            Self::Index { table, event } => within(*table, event, part, Part::Index),
            Self::Namespace(change) => is(change, part, Part::Namespace),
            Self::Extension(change) => is(change, part, Part::Extension),
            Self::Type(change) => is(change, part, Part::Type),
            Self::Sequence(change) => is(change, part, Part::Sequence),
            Self::View(change) => change.latest().is_some_and(|view| part.table() == Some(view.id)),
            Self::Function(change) => is(change, part, Part::Function),
            Self::Trigger(change) => is(change, part, Part::Trigger),
            Self::Attachment(change) => is(change, part, Part::Attachment),
            Self::Context { context, .. } => part == Part::Context(*context),
            Self::Sheet { event: SheetEvent::Group { group, .. }, .. } => part == Part::Group(*group),
            Self::Sheet { event: SheetEvent::Note { note, .. }, .. } => part == Part::Note(*note),
            Self::Sheet { .. } => false,
        }
    }
}
