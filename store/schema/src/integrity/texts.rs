//! SQL text that one side of a merge wrote, and that spells a name which the other side changed.

use super::{FaultKind, Inspection};
use crate::*;

impl Inspection<'_> {
    /// An expression that still spells a column's name from before a rename.
    pub(super) fn expressions_of(&mut self, table: &Table) {
        let checks = table.constraints.iter().filter_map(|constraint| match &constraint.kind {
            ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) => {
                Some((Part::Constraint(table.id, constraint.id), check.expression.clone(), &check.columns))
            }
            _ => None,
        });
        let indexes = table.indexes.iter().filter(|index| !index.expression_columns.is_empty()).map(|index| {
            let expressions = index.parts.iter().filter_map(|part| match &part.target {
                IndexTarget::Expression(text) => Some(text),
                IndexTarget::Column(_) => None,
            });
            let text = expressions.chain(&index.predicate).cloned().collect::<Vec<_>>().join(" ");
            (Part::Index(table.id, index.id), text, &index.expression_columns)
        });
        for (holder, text, columns) in checks.chain(indexes) {
            for column in columns.iter().filter_map(|&id| table.column(id)) {
                if !spells(&text, &column.name) {
                    self.report(FaultKind::Outdated, holder, Part::Column(table.id, column.id));
                }
            }
        }
    }

    pub(super) fn generated_columns_of(&mut self, table: &Table) {
        for column in &table.columns {
            let Some(generated) = &column.generated else { continue };
            let has_it = |own: &Table| own.column(column.id).is_some_and(|it| it.generated == column.generated);
            let authors = self.relatives.iter().filter_map(|side| side.tables.get(table.id)).filter(|it| has_it(it));
            let read = authors.flat_map(|author| &author.columns).filter(|it| spells(&generated.expression, &it.name));
            for other in read.filter(|other| table.columns.iter().all(|it| it.name != other.name)) {
                let kind = if table.column(other.id).is_some() { FaultKind::Misnamed } else { FaultKind::Dangling };
                self.report(kind, Part::Column(table.id, column.id), Part::Column(table.id, other.id));
            }
        }
    }

    pub(super) fn texts(&mut self) {
        let schema = self.schema;
        for view in schema.views.iter() {
            let is_author = |side: &Schema| side.views.get(view.id).is_some_and(|own| own.query == view.query);
            self.text(Part::View(view.id), &view.query, view.depends_on.iter().copied(), is_author);
        }
        for Function { id, definition, depends_on, .. } in schema.functions.iter().map(|it| &**it) {
            let is_author = |side: &Schema| side.functions.get(*id).is_some_and(|own| own.definition == *definition);
            self.text(Part::Function(*id), definition, depends_on.iter().copied(), is_author);
        }
        for Trigger { id, definition, depends_on, table, .. } in schema.triggers.iter().map(|it| &**it) {
            let is_author = |side: &Schema| side.triggers.get(*id).is_some_and(|own| own.definition == *definition);
            let named = depends_on.iter().copied().chain([Dependency::Table(*table)]);
            self.text(Part::Trigger(*id), definition, named, is_author);
        }
        for Attachment { id, definition, depends_on, table, .. } in schema.attachments.iter().map(|it| &**it) {
            let is_author = |side: &Schema| side.attachments.get(*id).is_some_and(|own| own.definition == *definition);
            let named = depends_on.iter().copied().chain(table.map(Dependency::Table));
            self.text(Part::Attachment(*id), definition, named, is_author);
        }
    }

    /// A text is sound if each thing that it names has the name that it has on a side with that same text.
    fn text(
        &mut self,
        holder: Part,
        text: &str,
        named: impl Iterator<Item = Dependency>,
        is_author: impl Fn(&Schema) -> bool,
    ) {
        let authors: Vec<_> = self.relatives.iter().copied().filter(|side| is_author(side)).collect();
        for dependency in named {
            let Some((part, name)) = name_in(self.schema, dependency) else { continue };
            let known = || authors.iter().filter_map(|side| name_in(side, dependency)).map(|(_, name)| name);
            if known().all(|old| old != name) && known().any(|(_, old)| spells(text, old)) {
                self.report(FaultKind::Misnamed, holder, part);
            }
        }
    }
}

/// The part that holds a dependency's name, and that name with its schema.
fn name_in(schema: &Schema, dependency: Dependency) -> Option<(Part, (Option<&Name>, &Name))> {
    let (part, name) = match dependency {
        Dependency::Column(table, id) => {
            let column = schema.columns_of(table).iter().find(|column| column.id == id)?;
            let part = if schema.views.contains(table) { Part::View(table) } else { Part::Column(table, id) };
            return Some((part, (None, &column.name)));
        }
        Dependency::Table(id) if schema.views.contains(id) => (Part::View(id), schema.name_of(id)?),
        Dependency::Table(id) => (Part::Table(id), schema.name_of(id)?),
        Dependency::Type(id) => (Part::Type(id), &schema.types.get(id)?.name),
        Dependency::Sequence(id) => (Part::Sequence(id), &schema.sequences.get(id)?.name),
        Dependency::Function(id) => (Part::Function(id), &schema.functions.get(id)?.name),
    };
    Some((part, (name.schema.as_ref(), &name.name)))
}

fn spells(expression: &str, name: &str) -> bool {
    let (expression, name) = (expression.to_lowercase(), name.to_lowercase());
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    expression
        .match_indices(&name)
        .any(|(at, _)| !expression[..at].ends_with(is_word) && !expression[at + name.len()..].starts_with(is_word))
}
