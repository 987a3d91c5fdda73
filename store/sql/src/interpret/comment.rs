//! `COMMENT ON`.

use super::find::Target;
use super::{Interpreter, Result};
use crate::statement::ObjectName;

impl Interpreter {
    pub(super) fn comment(&mut self, object: &ObjectName, text: Option<String>) -> Result {
        // The model has no place for the comments of these, and may lack the objects themselves.
        let is_optional = match object {
            ObjectName::Extension(_) | ObjectName::Attachment { .. } => true,
            ObjectName::Column { table, .. } => {
                let is_partly_known = self.find_relation(table).is_some_and(|id| self.schema.views.contains(id));
                is_partly_known || self.find_type(table).is_some()
            }
            _ => false,
        };
        let Some(target) = self.object(object, is_optional)? else { return Ok(()) };
        let schema = &mut self.schema;
        match target {
            Target::Namespace(id) => schema.namespaces.update(id, |it| it.comment = text).unwrap_or(()),
            Target::Type(id) => schema.types.update(id, |it| it.comment = text).unwrap_or(()),
            Target::Sequence(id) => schema.sequences.update(id, |it| it.comment = text).unwrap_or(()),
            Target::Function(id) => schema.functions.update(id, |it| it.comment = text).unwrap_or(()),
            Target::Trigger(id) => schema.triggers.update(id, |it| it.comment = text).unwrap_or(()),
            Target::Relation(id) => self.edit(id, |it| it.comment = text),
            Target::Column(table, id) => self.edit_column(table, id, |it| it.comment = text),
            Target::Index(table, id) => self.edit_index(table, id, |it| it.comment = text),
            Target::Constraint(table, id) => self.edit_constraint(table, id, |it| it.comment = text),
            Target::DefaultNamespace | Target::Extension(_) | Target::Attachment(_) => {}
            Target::Default(..) | Target::Identity(..) => {}
        }
        Ok(())
    }
}
