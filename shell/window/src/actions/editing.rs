//! Undoing, deleting and the other edits that need no typing.

use crowfoot_analysis::search::Found;
use crowfoot_render::Item;
use crowfoot_schema::TableId;
use crowfoot_workspace::edit::{Command, OnSheet, in_few_words, join_summaries, unused_name};
use crowfoot_workspace::{EditOptions, Outcome, Refusal};

use crate::dialogs::Confirm;
use crate::edits::{Edited, MOST_CARDS_AT_ONCE};
use crate::{Action, App};

/// What Delete takes away.
#[derive(Clone, Default)]
struct Doomed {
    cards: Vec<TableId>,
    others: Vec<Command>,
    notes: Vec<crowfoot_schema::NoteId>,
}

impl Doomed {
    fn remove(&self, sheet: &mut OnSheet, cascades: bool) -> Edited {
        let mut summaries = Vec::new();
        for mut command in self.others.iter().cloned() {
            if let Command::DropColumn { cascade, .. } = &mut command {
                *cascade = cascades;
            }
            summaries.push(sheet.apply(command)?);
        }
        summaries.extend(self.notes.iter().map(|&id| sheet.set_note(id, None)).collect::<Result<Vec<_>, _>>()?);
        let (schema, mut cards) = (sheet.diagram.schema.clone(), self.cards.clone());
        // A view goes before the tables that it reads.
        cards.sort_by_key(|&id| schema.tables.contains(id));
        for &id in &cards {
            if sheet.diagram.schema.name_of(id).is_some() {
                sheet.apply(Command::DropTable { table: id.into(), cascade: cascades })?;
            }
        }
        summaries.extend((!cards.is_empty()).then(|| format!("Drop {}", in_few_words(&schema, &cards, 0))));
        Ok(join_summaries(summaries))
    }
}

impl App {
    pub(super) fn undo_or_redo(&mut self, undoes: bool) -> Option<()> {
        let (id, options) = (self.tab()?.id(), EditOptions::default());
        let outcome = if undoes {
            self.workspace.undo(id, &self.author, &options)
        } else {
            self.workspace.redo(id, &self.author, &options)
        };
        self.catch_up(id);
        self.accept(outcome).map(|outcome| self.notify(outcome.summary))
    }

    /// The current row if there is one, and otherwise everything that is selected.
    pub(super) fn delete(&mut self) -> Option<()> {
        let view = self.view()?;
        let (picture, schema) = (view.picture(), &view.diagram().schema);
        let mut doomed = Doomed::default();
        if let Some((table, column)) = view.row.filter(|(table, _)| schema.tables.contains(*table)) {
            let column = schema.tables.get(table)?.column(column)?.name.to_string();
            doomed.others.push(Command::DropColumn { table: table.into(), column, cascade: false });
        } else {
            (doomed.cards, doomed.notes) = (view.selected_cards(), view.selected_notes());
            doomed.others.extend(view.user_type.map(|id| Command::DropType { name: id.into() }));
            doomed.others.extend(view.selection.iter().filter_map(|&item| match item {
                Item::Line(id) => {
                    Some(Command::DropConstraint { table: picture.line(id)?.owner.into(), constraint: id.into() })
                }
                Item::Group(id) => Some(Command::DropGroup { name: picture.group(id)?.name.clone() }),
                Item::Card(_) | Item::Note(_) => None,
            }));
        }
        self.remove(doomed, false);
        Some(())
    }

    pub(super) fn delete_cards(&mut self) -> Option<()> {
        self.remove(Doomed { cards: self.view()?.carried_cards(), ..Doomed::default() }, false);
        Some(())
    }

    fn remove(&mut self, doomed: Doomed, cascades: bool) {
        let (cards, again) = (doomed.cards.len(), doomed.clone());
        let change = move |sheet: &mut OnSheet| doomed.remove(sheet, cascades);
        self.edit_cards("Dropping tables", cards, change, |app, outcome| app.report_removal(again, outcome));
    }

    /// If only dependents stand in the way, offers to drop those too.
    fn report_removal(&mut self, doomed: Doomed, outcome: Result<Outcome, Refusal>) {
        let would_cascade = |app: &App| {
            let sheet = app
                .tab()
                .filter(|_| doomed.cards.len() <= MOST_CARDS_AT_ONCE)
                .map(|tab| (tab.state.diagram.clone(), tab.context()));
            sheet.is_none_or(|(mut diagram, context)| {
                doomed.remove(&mut OnSheet { diagram: &mut diagram, context }, true).is_ok()
            })
        };
        match outcome {
            Ok(outcome) => self.notify(format_args!(
                "{}. {} undoes it.",
                outcome.summary,
                Action::Undo.shortcut_text(&self.context.clone())
            )),
            Err(refusal) if would_cascade(self) => {
                let text = format!("{}.", crate::kit::sentence(refusal));
                self.show_dialog(Confirm::new("Other things depend on this", text, "Drop them too", move |app| {
                    app.remove(doomed, true)
                }));
            }
            Err(refusal) => self.complain(refusal),
        }
    }

    pub(super) fn new_enum(&mut self) -> Option<()> {
        let schema = self.state()?.diagram.schema.clone();
        let name = unused_name("new_enum", |name| schema.types.alike(name).next().is_some());
        let after = self
            .try_command(Command::SetEnum { name: name.as_str().into(), values: vec!["first".to_owned()] })?
            .after
            .schema;
        self.go_to(Found::Type(after.find(&after.types, &name)?.id));
        Some(())
    }

    pub(super) fn infer_relations(&mut self) {
        self.edit_slowly("Inferring relations", |sheet, _| sheet.apply(Command::InferRelations {}), Self::report);
    }

    /// Says what an edit did, and shows the tables that it added.
    pub(crate) fn report(&mut self, outcome: Result<Outcome, Refusal>) {
        if let Some(outcome) = self.accept(outcome) {
            self.show_added(&outcome);
            self.notify(if outcome.step.is_some() { &outcome.summary } else { "Nothing needed to change" });
        }
    }
}
