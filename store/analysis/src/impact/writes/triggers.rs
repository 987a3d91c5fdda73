//! The triggers that a change of rows fires.

use std::sync::Arc;

use crowfoot_schema::{AttachmentKind, ColumnId, Dependency, Dialect, Name, Table, Trigger};
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::statement::{RowChange, Statement};
use itertools::Itertools;

use super::Selection;
use crate::impact::evidence::{Note, Test};
use crate::impact::model::{Content, Frame, Rows};
use crate::impact::requirements::all_of;
use crate::impact::routine::{Act, Guarded, body_of};
use crate::impact::walk::Analyser;
use crate::impact::{Kind, Severity};

/// Starts the name of the hidden column that holds a column's value from before an update.
pub const OLD: &str = "#old ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Insert,
    Update,
    Delete,
    Truncate,
}

impl Event {
    fn word(self) -> &'static str {
        ["INSERT", "UPDATE", "DELETE", "TRUNCATE"][self as usize]
    }
}

impl Analyser<'_> {
    /// A trigger's head, and its body unless that is out of sight.
    pub fn parts_of<'t>(&self, trigger: &'t Trigger) -> (Phrase<'t>, Option<String>) {
        let definition = self.phrase(&trigger.definition);
        let function = trigger.depends_on.iter().find_map(|it| match it {
            Dependency::Function(id) => self.schema().functions.get(*id),
            _ => None,
        });
        let start = match self.dialect {
            Dialect::Postgres => return (definition.before("execute"), function.map(|it| body_of(it, self.dialect))),
            Dialect::Sqlite => "begin",
            Dialect::SqlServer => "as",
            Dialect::MySql | Dialect::MariaDb => "row",
        };
        let (head, body) = definition.cut(start).unwrap_or((definition, self.phrase("")));
        (head, Some(body.text.to_owned()))
    }

    /// Each trigger that fires, in order: whether it does so before the change, and what it does.
    fn triggers_for(
        &self,
        table: &Arc<Table>,
        event: Event,
        assigned: &[ColumnId],
    ) -> Vec<(Name, bool, Option<Vec<Guarded>>)> {
        // MySQL's foreign keys fire no triggers.
        let is_silent = self.dialect.is_mysql_family()
            && self.named_rows.last().is_some_and(|(name, _)| name.starts_with("_changed"));
        let triggers = self
            .lineage(table)
            .into_iter()
            .flat_map(|it| self.interpreter.triggers_of(it.id).filter(|own| own.table == it.id).cloned().collect_vec());
        let assigned = table.column_names(assigned).into_iter().map(|name| self.key(name)).collect_vec();
        let fired = triggers.filter(|_| !is_silent).sorted_by(|a, b| a.name.cmp(&b.name)).filter_map(|trigger| {
            let is_enabled = match trigger.options.get("state").map(String::as_str) {
                Some("always") => true,
                state => state == self.is_replica().then_some("replica"),
            };
            let (head, body) = self.parts_of(&trigger);
            let events = if self.dialect == Dialect::SqlServer { head } else { head.before("on") };
            let listed = events
                .cut("of")
                .filter(|_| event == Event::Update && !events.has("instead"))
                .map(|(_, list)| list.before("or"));
            (is_enabled
                && events.has(event.word())
                && listed.is_none_or(|list| list.names().any(|it| assigned.contains(&it))))
            .then_some(())?;
            let is_by_row = self.dialect != Dialect::SqlServer
                && (self.dialect != Dialect::Postgres || head.has_run("for|each row"));
            let acts = body
                .and_then(|body| self.acts(&body))
                .filter(|acts| is_by_row || acts.iter().all(|(_, act)| matches!(act, Act::ReturnNull)));
            let when = head.cut("when").map(|(_, condition)| condition.text.to_owned());
            let acts = acts.map(|acts| {
                acts.into_iter()
                    .filter_map(|(conditions, act)| Some((self.for_event(when.iter().chain(&conditions), event)?, act)))
                    .collect()
            });
            Some((trigger.name.name.clone(), is_by_row && events.has("before"), acts))
        });
        fired.collect()
    }

    /// The conditions that still matter once `TG_OP` is known. `None` if one of them is then false.
    fn for_event<'c>(&self, conditions: impl Iterator<Item = &'c String>, event: Event) -> Option<Vec<String>> {
        let settled = |condition: Phrase| {
            let (test, is_negated) = condition.cut("is").map_or((condition, false), |(test, _)| (test, true));
            let (left, right) = test.bare().cut("= in").filter(|(left, _)| left.is("tg_op"))?;
            let values = right
                .bare()
                .split(",")
                .into_iter()
                .map(Phrase::string)
                .collect::<Option<Vec<_>>>()
                .filter(|_| !left.is_empty())?;
            Some(values.iter().any(|it| it == event.word()) != is_negated)
        };
        let judged =
            conditions.map(|it| (it, if it == "false" { Some(false) } else { settled(self.phrase(it)) })).collect_vec();
        let open = judged.iter().filter(|(_, holds)| holds.is_none()).map(|(condition, _)| (*condition).clone());
        judged.iter().all(|(_, holds)| *holds != Some(false)).then(|| open.collect())
    }

    /// The text with `column(is_old, name)` for each column of `NEW` and `OLD`, and with the trigger's variables.
    fn in_trigger(&self, text: &str, table: &Table, event: Event, column: impl Fn(bool, &Name) -> String) -> String {
        self.phrase(text).rewritten(|words| match words {
            [row, dot, name, ..] if row.is_any("new old") && dot.is(".") => {
                Some((3, column(row.is("old"), &self.key(&name.name()?))))
            }
            [word, ..] if word.is("tg_op") => Some((1, format!("'{}'", event.word()))),
            [word, ..] if word.is("tg_table_name") => {
                Some((1, crowfoot_sql::quote::literal(&table.name.name, self.dialect)))
            }
            _ => None,
        })
    }

    /// The column of `rows` that holds a value of `NEW` or `OLD`, if that row exists.
    fn row_column(&self, rows: &Rows, event: Event, is_old: bool, name: &Name) -> Option<Name> {
        let old = Some(Name::from(format!("{OLD}{name}"))).filter(|old| is_old && rows.columns.contains_key(old));
        (event != if is_old { Event::Insert } else { Event::Delete }).then(|| old.unwrap_or(name.clone()))
    }

    /// Lets the triggers that run first change the rows that are about to be written.
    pub(super) fn fire_before(
        &mut self,
        table: &Arc<Table>,
        event: Event,
        mut rows: Rows,
        touched: &Test,
        changed: &mut Vec<ColumnId>,
    ) -> Rows {
        let acts = self
            .triggers_for(table, event, changed)
            .into_iter()
            .filter(|(_, is_before, _)| *is_before)
            .flat_map(|(.., acts)| acts)
            .flatten();
        for (conditions, act) in acts {
            let Act::Assign(name, value) = act else { continue };
            let Some(column) = table.column_named(&name, self.dialect).filter(|_| event != Event::Delete) else {
                continue;
            };
            let own = |is_old, name: &Name| {
                self.row_column(&rows, event, is_old, name)
                    .map_or("NULL".into(), |it| format!("t.{}", self.quoted(&it)))
            };
            let hit = (event == Event::Update).then(|| self.is_hit(true));
            let filter = all_of(conditions.iter().chain(&hit).map(|it| Some(it.as_str())))
                .map(|it| self.in_trigger(&it, table, event, own));
            let value = self.in_trigger(&value, table, event, own);
            self.is_approximate.set(true);
            let mut additions = vec![self.updated(
                table,
                column,
                &rows,
                Frame::PLAIN,
                (&value, Selection { from: None, filter: filter.as_deref() }),
                touched,
            )];
            if !changed.contains(&column.id) {
                additions.push(self.old_value(column, &rows, Frame::PLAIN));
                changed.push(column.id);
            }
            rows = self.extended(&rows, Frame::PLAIN, additions);
        }
        rows
    }

    /// Follows all else that the triggers do.
    pub(super) fn fire(
        &mut self,
        table: &Arc<Table>,
        event: Event,
        rows: &Rows,
        assigned: &[ColumnId],
        touched: &Test,
    ) {
        let subject = self.table_words(table);
        let is_rule = |it: &&Arc<crowfoot_schema::Attachment>| {
            it.kind == AttachmentKind::Rule && self.phrase(&it.definition).before("to").has(event.word())
        };
        let rule = self.interpreter.attachments_of(table.id).find(is_rule).map(|rule| rule.name.name.clone());
        if let Some(rule) = rule {
            self.not_analysed(&format!("rule {rule} on {subject} rewrites the statement"), Test::Always);
        }
        for (name, is_before, acts) in self.triggers_for(table, event, assigned) {
            let words = format!("trigger {name} on {subject}");
            // SQLite does not fire a trigger from inside itself.
            let fired = Name::from(format!("_fired {name}"));
            if self.dialect == Dialect::Sqlite && self.named_rows.iter().any(|(own, _)| *own == fired) {
                continue;
            }
            let skips_rows =
                |acts: &Vec<Guarded>| is_before && acts.iter().any(|(_, act)| matches!(act, Act::ReturnNull));
            let Some(acts) = acts.filter(|acts| !skips_rows(acts)) else {
                self.not_analysed(&format!("it fires {words}, whose effects cannot be told"), touched.clone());
                continue;
            };
            let note = Note::new(Kind::Dependent, format!("it fires {words} for each row")).on(table.id);
            self.report(note.severity(Severity::Note).when(touched.clone()));
            if let Some((field, is_sure)) = self.missing_field(table, &acts) {
                let note = Note::failure("42703", format!("{words} names the column \"{field}\", which is gone"));
                self.report(note.on(table.id).when(if is_sure { touched.clone() } else { touched.clone().maybe() }));
                continue;
            }
            self.named_rows.push((fired.clone(), self.fired_rows(table, event, rows)));
            self.is_approximate.set(true);
            for (conditions, act) in acts {
                let column = |is_old, name: &Name| {
                    format!("fired.{}", self.quoted(&format!("{} {name}", if is_old { "old" } else { "new" })))
                };
                let condition = all_of(conditions.iter().map(|it| Some(it.as_str())))
                    .map(|it| self.in_trigger(&it, table, event, column));
                let from = format!("{} AS fired", self.quoted(&fired));
                let selection = Selection { from: Some(&from), filter: condition.as_deref() };
                match act {
                    Act::Raise => {
                        let test = self.finds(
                            &format!("rows that {words} refuses"),
                            &format!("SELECT 1 {}", selection.clauses()),
                            &[],
                        );
                        self.report(
                            Note::failure("P0001", format!("{words} raises an error for some rows"))
                                .on(table.id)
                                .when(test),
                        );
                    }
                    Act::Write(text) => {
                        let text = self.in_trigger(&text, table, event, column);
                        self.consequently(&words, touched, |it| it.write_for_each(&text, selection, &words, touched));
                    }
                    Act::Assign(..) | Act::ReturnNull => {}
                }
            }
            self.named_rows.pop();
        }
    }

    /// A column of `NEW` or `OLD` that the table lacks, and whether the trigger reaches it for every row.
    fn missing_field(&self, table: &Table, acts: &[Guarded]) -> Option<(Name, bool)> {
        let is_missing = |name: &Name| table.column_named(name, self.dialect).is_none() && name != "rowid";
        let missing_in = |text: &str| {
            let words = self.phrase(text).tokens().tuple_windows();
            words
                .filter_map(|(row, dot, name)| name.name().filter(|_| row.is_any("new old") && dot.is(".")))
                .find(is_missing)
        };
        acts.iter().filter(|_| !self.has_lost_track).find_map(|(conditions, act)| {
            let in_act = match act {
                Act::Assign(name, value) => Some(name.clone()).filter(is_missing).or_else(|| missing_in(value)),
                Act::Write(text) => missing_in(text),
                Act::Raise | Act::ReturnNull => None,
            };
            let first = conditions.first().and_then(|it| missing_in(it)).map(|name| (name, true));
            first.or(conditions
                .iter()
                .find_map(|it| missing_in(it))
                .or(in_act)
                .map(|name| (name, conditions.is_empty())))
        })
    }

    /// The touched rows, with the columns `new c` and `old c` for each of the table's.
    fn fired_rows(&self, table: &Table, event: Event, rows: &Rows) -> Rows {
        let touched = self.filtered(rows, Frame::PLAIN, &self.is_hit(true), &[]);
        let columns =
            table.columns.iter().cartesian_product([("new", false), ("old", true)]).map(|(column, (row, is_old))| {
                let name = self.key(&column.name);
                let content =
                    self.row_column(rows, event, is_old, &name).and_then(|it| touched.columns.get(&it).cloned());
                let content = content.unwrap_or_else(|| self.all_null(&column.data_type, false));
                (
                    format!("{row} {name}").into(),
                    Content { is_hidden: false, is_distinct: false, copy_of: None, ..content },
                )
            });
        Rows { columns: columns.collect(), source: touched.source.clone() }
    }

    /// Runs a trigger's statement once for all of the rows that `fired` selects.
    fn write_for_each(&mut self, text: &str, fired: Selection, trigger: &str, touched: &Test) {
        let joined = |own: &mut Option<String>, filter: &mut Option<String>| {
            *own = Some(own.as_deref().into_iter().chain(fired.from).join(", "));
            *filter = all_of([filter.as_deref(), fired.filter]);
        };
        let parsed = crowfoot_sql::parse(text, self.dialect).into_iter().exactly_one().ok();
        let change = parsed.and_then(|located| {
            let Statement::ChangeRows(mut change) = located.statement else { return None };
            match &mut change.change {
                RowChange::Insert { source, .. } => {
                    let phrase = self.phrase(source);
                    let row = phrase.after("values").and_then(|it| it.groups().into_iter().exactly_one().ok());
                    let list = row.or(phrase.after("select").filter(|list| list.cut("from where union").is_none()))?;
                    *source = format!("SELECT {} {}", list.text, fired.clauses());
                }
                RowChange::Update { from: others, filter, .. } | RowChange::Delete { using: others, filter } => {
                    joined(others, filter)
                }
                RowChange::Other => return None,
            }
            Some(change)
        });
        match change {
            Some(change)
                if self.table_named(&change.table).is_none()
                    && !self.has_lost_track
                    && self.interpreter.find_relation(&change.table).is_none() =>
            {
                self.report(
                    Note::failure("42P01", format!("{trigger} writes to {}, which does not exist", change.table))
                        .when(touched.clone()),
                );
            }
            Some(change) => self.change_rows(&change),
            None => self.not_analysed(&format!("it fires {trigger}, whose effects cannot be told"), touched.clone()),
        }
    }
}
