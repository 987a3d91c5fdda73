//! Groups, context views and arranging.

use std::collections::BTreeSet;

use crowfoot_layout::metrics::{GROUP_PADDING, GROUP_TITLE_HEIGHT};
use crowfoot_layout::{Card, Rect, Scope, arrange, route};
use crowfoot_render::Item;
use crowfoot_schema::{ContextId, Point, Progress, TableId};
use crowfoot_workspace::edit::{Alignment, Command, OnSheet, Target, find_context, in_few_words, unused_name};
use crowfoot_workspace::{Outcome, Refusal};

use crate::canvas::Editor;
use crate::dialogs::Prompt;
use crate::{Aim, App};

fn targets(tables: impl IntoIterator<Item = TableId>) -> Option<Vec<Target>> {
    Some(tables.into_iter().map(Target::from).collect())
}

impl App {
    pub(super) fn group(&mut self) -> Option<()> {
        self.start_editing(Editor::new_group(self.view()?))
    }

    /// The tables join a group of that name if there is one. If the box would take in other
    /// tables, its own are gathered where there is room.
    pub(crate) fn create_group(&mut self, name: String, tables: Vec<TableId>) -> Option<()> {
        let picture = self.view()?.picture();
        let namesake =
            picture.groups().find(|group| group.name.to_lowercase() == name.to_lowercase()).map(|group| group.id);
        let members: BTreeSet<_> = tables.iter().copied().collect();
        let is_member = |card: &Card| members.contains(&card.id) || (namesake.is_some() && card.group == namesake);
        let frame =
            Rect::around(picture.cards().filter(|card| is_member(card)).map(|card| card.rect))?.grown(GROUP_PADDING);
        let frame = Rect { min: Point::new(frame.min.x, frame.min.y - GROUP_TITLE_HEIGHT), ..frame };
        let (is_crowded, first) = (!picture.cards_in(frame).all(is_member), *tables.first()?);
        let create = move |sheet: &mut OnSheet, progress: &Progress| {
            let summary = match namesake {
                Some(_) => sheet.regroup(&tables, namesake)?,
                None => {
                    sheet.apply(Command::SetGroup { name, tables: targets(tables), colour: None, rename_to: None })?
                }
            };
            let mut groups = sheet.diagram.sheet_of(sheet.context).into_iter().flat_map(|sheet| &sheet.groups);
            if let Some(id) = groups.find(|(_, group)| is_crowded && group.tables.contains(&first)).map(|(&id, _)| id) {
                arrange(sheet.diagram, sheet.context, Scope::Group(id), progress)?;
            }
            Ok(summary)
        };
        self.edit_slowly("Grouping", create, move |app, outcome| {
            if let Some(view) = app.view_mut().filter(|_| outcome.is_ok()) {
                view.select(view.picture().card(first).and_then(|card| card.group).map(Item::Group));
            }
            app.show_arranged(outcome, true);
        });
        Some(())
    }

    pub(super) fn ungroup(&mut self) -> Option<()> {
        let tables = self.view()?.carried_cards();
        let outcome = self.edit(|sheet| sheet.regroup(&tables, None));
        self.accept(outcome).map(drop)
    }

    /// Boxes round scattered tables would overlap, so the tables are arranged too.
    pub(super) fn suggest_groups(&mut self) {
        let suggest = |sheet: &mut OnSheet, progress: &Progress| {
            let summary = sheet.suggest_groups()?;
            arrange(sheet.diagram, sheet.context, Scope::Everything, progress)?;
            Ok(summary)
        };
        self.edit_slowly("Suggesting groups", suggest, |app, outcome| app.show_arranged(outcome, false));
    }

    pub(super) fn arrange(&mut self, only_selection: bool) -> Option<()> {
        let (tables, only) = (self.view()?.carried_cards(), self.view()?.only_selected());
        let work = move |sheet: &mut OnSheet, progress: &Progress| {
            let (scope, subject) = match only {
                _ if !only_selection => (Scope::Everything, "everything".to_owned()),
                Some(Item::Group(id)) => (Scope::Group(id), "a group".to_owned()),
                _ => (Scope::Tables(&tables), in_few_words(&sheet.diagram.schema, &tables, 0)),
            };
            arrange(sheet.diagram, sheet.context, scope, progress)?;
            Ok(format!("Arrange {subject}"))
        };
        self.edit_slowly("Arranging", work, move |app, outcome| app.show_arranged(outcome, only_selection));
        Some(())
    }

    fn show_arranged(&mut self, outcome: Result<Outcome, Refusal>, only_selection: bool) {
        if let Some(view) = self.accept(outcome).and(self.view_mut()) {
            view.fly(view.selection_bounds().filter(|_| only_selection).map_or(Aim::Everything, Aim::Reveal));
        }
    }

    pub(super) fn route_lines(&mut self) {
        let work = |sheet: &mut OnSheet, progress: &Progress| {
            route(sheet.diagram, sheet.context, None, progress)?;
            Ok("Route all lines".to_owned())
        };
        self.edit_slowly("Routing lines", work, Self::report);
    }

    pub(super) fn release_lines(&mut self) -> Option<()> {
        let lines = self.view()?.selected_lines();
        self.rearrange(lines.len(), move |sheet| sheet.release_lines(&lines));
        Some(())
    }

    pub(super) fn toggle_pins(&mut self) -> Option<()> {
        let view = self.view()?;
        let tables = view.carried_cards();
        let pins = tables.iter().filter_map(|&id| view.picture().card(id)).any(|card| !card.pinned);
        let outcome = self.edit(|sheet| sheet.pin_tables(&tables, pins));
        self.report(outcome);
        Some(())
    }

    pub(super) fn align(&mut self, alignment: Alignment) -> Option<()> {
        let view = self.view()?;
        let cards: Vec<_> =
            view.selected_cards().into_iter().filter_map(|id| Some((id, view.picture().card(id)?.rect))).collect();
        self.rearrange(cards.len(), move |sheet| sheet.align(&cards, alignment));
        Some(())
    }

    /// It starts with the selected tables.
    pub(super) fn ask_for_new_view(&mut self) -> Option<()> {
        let (view, state) = (self.view()?, self.state()?);
        let (tables, rows) = (view.carried_cards(), view.picture().rows());
        let group = view
            .only_selected()
            .and_then(|item| if let Item::Group(id) = item { view.picture().group(id) } else { None });
        let is_taken = move |name: &str| find_context(&state.diagram, name).is_ok();
        let suggested = unused_name(group.map_or("View", |group| &group.name), &is_taken);
        let create = move |app: &mut App, name: &str| {
            if is_taken(name) {
                return Err(Refusal::new(format!("there is already a context view {name}")));
            }
            let (name, tables) = (name.to_owned(), targets(tables.iter().copied()));
            let command = Command::SetContextView { name: name.clone(), tables, description: None, rename_to: None };
            app.edit_slowly(
                "Arranging",
                |sheet, _| sheet.apply(command),
                move |app, outcome| {
                    if let Some(outcome) = app.accept(outcome) {
                        app.show_sheet(find_context(&outcome.after, &name).ok(), rows, None);
                    }
                },
            );
            Ok(())
        };
        self.show_dialog(Prompt::new("New context view", "Name", suggested, "Create", create));
        Some(())
    }

    pub(super) fn remove_from_view(&mut self) -> Option<()> {
        let leaving: BTreeSet<_> = self.view()?.carried_cards().into_iter().collect();
        self.change_view(self.tab()?.context()?, |tables| tables.retain(|table| !leaving.contains(table)))
    }

    pub(crate) fn change_view(&mut self, id: ContextId, change: impl FnOnce(&mut BTreeSet<TableId>)) -> Option<()> {
        let mut view = self.state()?.diagram.contexts.get(&id)?.head();
        change(&mut view.tables);
        let command = Command::SetContextView {
            name: view.name,
            tables: targets(view.tables),
            description: None,
            rename_to: None,
        };
        self.try_command(command).map(drop)
    }
}
