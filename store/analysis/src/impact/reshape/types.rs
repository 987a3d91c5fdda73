//! What a change to an enum, a domain or a composite type does to the columns of that type.

use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::statement::{Statement, TypeAction};
use itertools::Itertools;

use crate::impact::evidence::Test;
use crate::impact::loss::Harm;
use crate::impact::model::{Addition, Content, Frame, Rows};
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    /// Each column of a type, with its table.
    pub fn columns_of_type(&self, user_type: &UserType) -> Vec<(Arc<Table>, Column)> {
        let has_it = |column: &&Column| {
            column.data_type.as_str().contains(user_type.name.name.split('"').next().unwrap_or_default())
                && self.schema().user_type(&column.data_type).is_some_and(|it| it.id == user_type.id)
        };
        let tables = self.schema().tables.iter();
        let columns =
            tables.flat_map(|table| table.columns.iter().filter(has_it).map(|it| (table.clone(), it.clone())));
        columns.sorted_by(|a, b| a.0.name.cmp(&b.0.name)).collect()
    }

    pub(super) fn follow_type(&mut self, old: &UserType, new: &UserType, statement: &Statement) {
        let is_unchecked = matches!(
            statement,
            Statement::AlterType {
                action: TypeAction::AddCheck { not_valid: true, .. } | TypeAction::RenameCheck { .. },
                ..
            }
        );
        for (table, column) in self.columns_of_type(new).into_iter().filter(|_| old.kind != new.kind) {
            let (mut rows, name) = (self.own_rows(table.id), self.key(&column.name));
            match (&old.kind, &new.kind, rows.columns.get(&name).cloned()) {
                (TypeKind::Enum(old), TypeKind::Enum(new), Some(content)) => {
                    self.is_approximate.set(true);
                    let expression = match column.data_type.is_array() {
                        true if old.len() == new.len() => Err("a label in an array was renamed".into()),
                        true => Ok(format!("CAST({} AS text[])", self.quoted(&name))),
                        false => Ok(self.relabelled(&self.quoted(&name), old, new)),
                    };
                    rows = self.extended(&rows, Frame::PLAIN, vec![Addition { name, expression, content }]);
                    self.set_rows(table.id, rows);
                }
                (TypeKind::Domain(old), TypeKind::Domain(new), _) if !is_unchecked => {
                    if new.not_null && !old.not_null {
                        self.require_not_null(&table, &column, &rows, None);
                    }
                    for check in new.checks.iter().filter(|check| !old.checks.contains(check)) {
                        self.require_domain_check(&table, &column, check, &rows);
                    }
                }
                (TypeKind::Composite(old), TypeKind::Composite(new), Some(content)) if new.len() < old.len() => {
                    self.note_harm(&table, &column, &content, Harm::Overwritten, Test::Always);
                    rows.columns
                        .insert(name, Content { sources: content.sources, ..Content::of_type(content.data_type) });
                    self.set_rows(table.id, rows);
                }
                _ => {}
            }
        }
    }

    pub(super) fn require_domain_check(&mut self, table: &Table, column: &Column, check: &DomainCheck, rows: &Rows) {
        let expression = self.domain_check_on(&check.expression, &self.quoted(&column.name));
        let check = Constraint::new(
            Some(check.name.clone()),
            ConstraintKind::Check(Check { expression, columns: vec![column.id] }),
        );
        self.require_check(table, &check, rows, None);
    }
}
