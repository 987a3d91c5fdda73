//! What SQLite refuses.

use crowfoot_schema::*;
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::statement::*;
use crowfoot_sql::tokens::Token;

use crate::impact::evidence::{Note, Test};
use crate::impact::model::Frame;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    /// What other engines take, and the parser that they share with SQLite therefore does.
    pub(super) fn check_sqlite_syntax(&mut self, statement: &Statement) {
        let text = self.statement_text();
        let (fault, safer) = match statement {
            Statement::AlterTable(alter) if alter.actions.len() > 1 => {
                ("takes one action in ALTER TABLE", "Write a statement for each.")
            }
            Statement::AlterTable(_) if text.has_run("if not|exists") => {
                ("has no IF EXISTS or IF NOT EXISTS in ALTER TABLE", "Leave it out.")
            }
            Statement::Truncate { .. } => ("has no TRUNCATE", "Use DELETE."),
            Statement::Drop(drop)
                if drop.objects.len() > 1 || text.tokens().skip(3).any(|it| it.is_any("cascade restrict")) =>
            {
                ("drops one thing at a time, with no CASCADE or RESTRICT", "Write a plain statement for each.")
            }
            Statement::Transaction(Transaction::Begin)
                if self.transaction.is_open() && text.after("begin").is_some() =>
            {
                ("cannot begin a transaction inside another", "Use SAVEPOINT.")
            }
            Statement::CreateIndex(_) if is_changeable(text) => {
                ("cannot index a value that changes", "Index the plain column.")
            }
            _ => return,
        };
        self.report(Note::failure("", format!("SQLite {fault}")).safer(safer));
    }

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
            TableAction::AlterColumn { change: ColumnChange::SetNullable(_), .. }
            | TableAction::AddConstraint(ConstraintDefinition { rule: Rule::Check(_), .. })
            | TableAction::DropConstraint { .. } => {
                let note = Note::failure("", format!("most versions of SQLite cannot alter {subject} in this way"))
                    .on(table.id);
                self.report(note.when(Test::Untold("it depends on the version".into())).safer(REBUILD));
            }
            _ => self.refuse(table, "", format!("SQLite cannot alter {subject} in this way"), REBUILD),
        }
    }
}

fn is_changeable(text: Phrase) -> bool {
    let is_now = |token: Token| token.string().is_some_and(|it| it.eq_ignore_ascii_case("now"));
    text.has_run("random|randomblob (")
        || (text.has_run("date|time|datetime|julianday|strftime|unixepoch (") && text.tokens().any(is_now))
}
