//! The values of columns that are added, converted or dropped.

use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::statement::{ColumnChange, Statement, TableAction};
use itertools::Itertools;

use crate::impact::Kind;
use crate::impact::evidence::{Note, Test};
use crate::impact::loss::Harm;
use crate::impact::model::charsets::character_set;
use crate::impact::model::{Addition, Assignment, Content, Frame, Nulls, Rows, casts};
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    /// Gives the columns whose values it converted.
    pub(super) fn follow_columns(
        &mut self,
        before: &Arc<Table>,
        after: &Arc<Table>,
        statement: &Statement,
    ) -> Vec<ColumnId> {
        if before.columns == after.columns && !matches!(statement, Statement::AlterTable(_)) {
            return Vec::new();
        }
        let old_rows = self.own_rows(after.id);
        if old_rows.is_empty() {
            self.set_rows(after.id, self.no_rows(after));
            return Vec::new();
        }
        if self.dialect.is_mysql_family() {
            self.require_characters(before, after, &old_rows);
        }
        let mut conversions = Vec::new();
        for (old, new) in after.columns.iter().filter_map(|new| Some((before.column(new.id)?, new))) {
            let Statement::AlterTable(alter) = statement else { break };
            let using = alter.actions.iter().find_map(|action| match action {
                TableAction::AlterColumn { name, change: ColumnChange::SetType { using, .. } } if *name == new.name => {
                    using.as_deref()
                }
                _ => None,
            });
            if old.data_type != new.data_type || using.is_some() {
                // It is converted under its old name, since that is what the rows still call it.
                let column = Column { name: old.name.clone(), ..new.clone() };
                let name = self.quoted(&old.name);
                let expression = using.unwrap_or(&name);
                let assignment = Assignment {
                    table: after,
                    column: &column,
                    expression,
                    condition: None,
                    is_plain: using.is_none(),
                };
                conversions.push((new.id, self.convert(&old_rows, &assignment)));
            }
        }
        let (mut changed, conversions): (Vec<_>, Vec<_>) = conversions.into_iter().unzip();
        let mut rows = self.extended(&old_rows, Frame::of(before), conversions.into_iter().flatten().collect());
        let mut contents = std::mem::take(&mut rows.columns);
        for old in &before.columns {
            let Some(content) = contents.swap_remove(&self.key(&old.name)) else { continue };
            match after.column(old.id) {
                Some(new) => drop(
                    rows.columns.insert(self.key(&new.name), Content { data_type: new.data_type.clone(), ..content }),
                ),
                None => self.note_harm(before, old, &content, Harm::Dropped, Test::Always),
            }
        }
        rows.columns.extend(contents);
        let is_computed = |new: &&Column| {
            new.generated.is_some()
                && before.column(new.id).is_some_and(|old| {
                    old.generated.as_ref().map(|it| &it.expression) != new.generated.as_ref().map(|it| &it.expression)
                })
        };
        let renames = before.columns.iter().any(|old| after.column(old.id).is_some_and(|new| new.name != old.name));
        let fresh =
            after.columns.iter().filter(|new| before.column(new.id).is_none() || (is_computed(new) && !renames));
        for column in fresh.sorted_by_key(|column| column.generated.is_some()) {
            if let Some(old) = rows.columns.get(&self.key(&column.name)).filter(|_| before.column(column.id).is_some())
            {
                self.note_harm(after, column, &old.clone(), Harm::Overwritten, Test::Always);
                changed.push(column.id);
            }
            rows = self.with_new_column(rows, after, &self.as_added(column, statement));
        }
        let place = |name: &Name| {
            after.columns.iter().position(|it| self.dialect.same_name(&it.name, name)).unwrap_or(usize::MAX)
        };
        rows.columns.sort_by_cached_key(|name, _| place(name));
        self.set_rows(after.id, rows);
        changed
    }

    /// MySQL refuses the characters that a column's new set lacks or, outside strict mode, replaces them.
    fn require_characters(&mut self, before: &Table, after: &Table, rows: &Rows) {
        let is_text = |it: &Column| it.data_type.family() == TypeFamily::Text;
        let converts_all = self.statement_text().has_run("convert to");
        for (old, new) in after.columns.iter().filter_map(|new| Some((before.column(new.id)?, new))) {
            let is_recoded = |set: &&str| {
                *set != "utf8mb4" && Some(*set) != character_set(before, old) && (converts_all || old != new)
            };
            let Some(set) = character_set(after, new).filter(is_recoded).filter(|_| is_text(old) && is_text(new))
            else {
                continue;
            };
            let (name, subject) = (self.quoted(&old.name), self.column_words(after, new));
            let [was, will] = [name.clone(), format!("CONVERT({name} USING {})", self.quoted(set))]
                .map(|value| format!("CAST(CONVERT({value} USING utf8mb4) AS binary)"));
            let what = format!("values of {subject} with characters that {set} lacks");
            let test = self.finds_plainly(
                &what,
                &self.selecting(Frame::PLAIN, "1", Some(&format!("{was} <> {will}"))),
                &[("_rows", rows)],
            );
            let note = match self.is_strict(after) {
                true => Note::failure("", format!("the statement fails on {what}")),
                false => Note::new(Kind::DataLoss, format!("the statement spoils {what}")),
            };
            self.report(note.at(after.id, new.id).when(test).safer("Use utf8mb4."));
        }
    }

    /// PostgreSQL fills a new column before a later action of the same statement gives it a default.
    fn as_added(&self, column: &Column, statement: &Statement) -> Column {
        let (Statement::AlterTable(alter), Dialect::Postgres) = (statement, self.dialect) else {
            return column.clone();
        };
        let sets_default = alter.actions.iter().any(|action| {
            matches!(action, TableAction::AlterColumn { name, change: ColumnChange::SetDefault(_) } if *name == column.name)
        });
        let declared = alter.actions.iter().find_map(|action| match action {
            TableAction::AddColumn { definition, .. } if sets_default && definition.column.name == column.name => {
                Some(&definition.column)
            }
            _ => None,
        });
        Column { default: declared.unwrap_or(column).default.clone(), ..column.clone() }
    }

    /// Gives nothing where the values stay as they are.
    fn convert(&mut self, rows: &Rows, assignment: &Assignment) -> Option<Addition> {
        let Assignment { table, column, expression, .. } = *assignment;
        let old = rows.columns.get(&self.key(&column.name))?;
        let addition = self.assigned(rows, Frame::of(table), assignment);
        let is_copy = self.copied(self.phrase(expression), rows).is_some_and(|it| std::ptr::eq(it, old));
        let is_lossless = is_copy && self.widens(&old.data_type, &column.data_type);
        if !is_lossless && (old.keeps.is_empty() || addition.content.keeps != old.keeps) {
            self.note_harm(table, column, old, Harm::Converted, Test::Always);
        }
        if is_copy && self.changes_zoning(&old.data_type, &column.data_type) {
            self.report_clock_changes(table, column, rows);
        }
        let is_alike =
            old.data_type.family() == column.data_type.family() && column.data_type.family() == TypeFamily::Text;
        let is_as_stored =
            is_lossless && is_alike && ![&old.data_type, &column.data_type].iter().any(|it| it.base() == "citext");
        (!is_as_stored).then_some(addition)
    }

    fn report_clock_changes(&mut self, table: &Table, column: &Column, rows: &Rows) {
        let is_elsewhere = self.is_outside_utc();
        let has_rows = self.any_row(&format!("rows of {}", self.table_words(table)), rows, Frame::PLAIN, None);
        let test = Test::All(vec![is_elsewhere.presumed_if(true), has_rows.maybe()]);
        let subject = self.column_words(table, column);
        let message =
            format!("{subject} is converted outside UTC, which loses times in an hour that the clocks skip or repeat");
        let note = Note::new(Kind::DataLoss, message).at(table.id, column.id).when(test).quiet();
        self.report(note.safer("SET timezone = 'UTC' first, if the values are in UTC."));
    }

    fn with_new_column(&mut self, mut rows: Rows, table: &Table, column: &Column) -> Rows {
        let implicit = || match column.data_type.family() {
            _ if column.nullable || !self.dialect.is_mysql_family() => None,
            TypeFamily::Integer | TypeFamily::Decimal | TypeFamily::Float => Some("0".to_owned()),
            // MySQL's default mode refuses the date of zeros, where MariaDB's takes it.
            TypeFamily::Date | TypeFamily::Timestamp if self.dialect == Dialect::MySql => None,
            _ => Some("''".to_owned()),
        };
        let is_numbered = self.is_numbered(table, column);
        let given = column.generated.as_ref().map(|it| it.expression.clone()).or_else(|| self.default_of(column));
        let mut content = self.all_null(&column.data_type, false);
        let addition = match (given, implicit()) {
            _ if is_numbered => {
                self.note_numbering(table, column);
                (content.nulls, content.is_distinct, content.is_numbered) = (Nulls::None, true, true);
                let expression = Ok(self.converted("row_number() OVER ()", &column.data_type, true));
                Addition { name: self.key(&column.name), expression, content }
            }
            (Some(expression), _) => {
                self.check_calls(&expression, Test::Always);
                self.assigned(
                    &rows,
                    Frame::of(table),
                    &Assignment { table, column, expression: &expression, condition: None, is_plain: false },
                )
            }
            (_, Some(zero)) => Addition {
                name: self.key(&column.name),
                expression: Ok(zero),
                content: Content { nulls: Nulls::None, ..content },
            },
            _ => {
                rows.columns.insert(self.key(&column.name), content);
                // A domain's check may refuse NULL, too.
                let checks =
                    casts::domains(self.schema(), &column.data_type).into_iter().flat_map(|it| it.checks.clone());
                checks.collect_vec().iter().for_each(|check| self.require_domain_check(table, column, check, &rows));
                return rows;
            }
        };
        self.extended(&rows, Frame::of(table), vec![addition])
    }
}
