//! What SQLite, MySQL and MariaDB refuse in `ALTER TABLE`.

use crowfoot_schema::*;
use crowfoot_sql::statement::*;

use crate::impact::evidence::Note;
use crate::impact::model::Frame;
use crate::impact::requirements::words_for;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    pub(super) fn check_sqlite_action(&mut self, table: &Table, action: &TableAction) {
        const REBUILD: &str = "Rebuild the table: create a new one, copy the rows, drop the old one and rename.";
        let subject = self.table_words(table);
        match action {
            TableAction::AddColumn { definition: ColumnDefinition { column, constraints, .. }, .. } => {
                let has = |is_it: fn(&Rule) -> bool| constraints.iter().any(|it| is_it(&it.rule));
                if has(|rule| matches!(rule, Rule::PrimaryKey(_) | Rule::Unique(_))) {
                    return self.refuse(
                        table,
                        "",
                        "SQLite cannot add a column that is a key".into(),
                        "Add the column, and then a unique index.",
                    );
                }
                let default = column.default.as_deref().map(|it| self.phrase(it));
                let fault = match default {
                    _ if column.generated.as_ref().is_some_and(|it| it.stored) => "a stored generated column",
                    Some(default)
                        if default.called().next().is_some()
                            || default.has("current_timestamp current_date current_time") =>
                    {
                        "a column whose default is no constant"
                    }
                    Some(_) if has(|rule| matches!(rule, Rule::ForeignKey(_))) && self.enforces_keys() => {
                        "a foreign key column with a default"
                    }
                    _ => return,
                };
                let test = self.any_row(&format!("rows of {subject}"), &self.own_rows(table.id), Frame::PLAIN, None);
                self.report(
                    Note::failure("", format!("SQLite cannot add {fault} to {subject} if it has rows"))
                        .on(table.id)
                        .when(test)
                        .safer(REBUILD),
                );
            }
            TableAction::RenameTo(_) | TableAction::RenameColumn { .. } | TableAction::DropColumn { .. } => {
                self.check_sqlite_bodies(table, action)
            }
            _ => {}
        }
    }

    pub(super) fn check_mysql_action(&mut self, table: &Table, alter: &AlterTable, action: &TableAction) {
        match action {
            TableAction::AddIndex(index) => self.check_index(table, index, false),
            TableAction::RedefineColumn { name, definition, .. }
                if self.enforces_keys() || self.dialect == Dialect::MariaDb =>
            {
                let Some(column) = table.column_named(name, self.dialect) else { return };
                let new = &definition.column.data_type;
                let is_longer =
                    new.base() == "varchar" && column.data_type.base() == "varchar" && self.dialect == Dialect::MySql;
                let is_dropped = |key: &Constraint| {
                    alter.actions.iter().any(|it| matches!(it, TableAction::DropForeignKey { name, .. } | TableAction::DropConstraint { name, .. } if Some(name) == key.name.as_ref()))
                };
                let own = table
                    .foreign_keys()
                    .map(|(key, _)| key.clone())
                    .filter(|key| key.columns().contains(&column.id) && !is_dropped(key));
                let others = self.interpreter.keys_to(table.id).into_iter().map(|(_, key)| key);
                let mut keys = own.chain(others.filter(|key| {
                    !key.is_virtual() && key.relation().is_some_and(|it| it.parent_columns.contains(&column.id))
                }));
                if let Some(key) = keys.next().filter(|_| *new != column.data_type && !is_longer) {
                    let message = format!(
                        "{} cannot change its type while {} uses it",
                        self.column_words(table, column),
                        words_for(&key)
                    );
                    self.refuse(table, "", message, "Drop the foreign key, change both columns, and add it again.");
                }
            }
            _ => {}
        }
    }
}
