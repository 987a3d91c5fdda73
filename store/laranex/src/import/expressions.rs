//! Leaves out a document's SQL text where it is not one expression, since exports and migrations hold it as it is.

use crowfoot_schema::{ConstraintKind, Table};
use crowfoot_sql::check_expression;

use super::Importer;

impl Importer<'_> {
    pub(super) fn remove_broken_expressions(&mut self, table: &mut Table) {
        let (dialect, name) = (self.schema.dialect, &table.name);
        let mut is_sound = |what: &str, owner: &str, text: &str| {
            let checked = check_expression(dialect, text);
            let notice = |_| format!("left out {what} {name}.{owner}: {text:?} is not a {dialect} expression");
            checked.map_err(|refusal| self.notices.push(notice(refusal))).is_ok()
        };
        for column in &mut table.columns {
            column.default.take_if(|text| !is_sound("the default of", &column.name, text));
            column.on_update.take_if(|text| !is_sound("the ON UPDATE of", &column.name, text));
            column.generated.take_if(|it| !is_sound("the generation of", &column.name, &it.expression));
        }
        table.constraints.retain(|constraint| match &constraint.kind {
            ConstraintKind::Check(check) => {
                is_sound("the check", constraint.name.as_deref().unwrap_or_default(), &check.expression)
            }
            _ => true,
        });
        table.indexes.retain(|index| index.expressions().all(|text| is_sound("the index", &index.name, text)));
        for index in &mut table.indexes {
            for part in &mut index.parts {
                part.operator_class.take_if(|class| !is_sound("the operator class of", &index.name, class));
            }
        }
    }
}
