//! The list on the left: context views, then tables under their groups.

use std::rc::Rc;

use crowfoot_analysis::search::{Found, rank};
use crowfoot_layout::{CardKind, Picture};
use crowfoot_render::Item;
use crowfoot_schema::{ContextId, GroupId, TableId, TypeId};
use crowfoot_workspace::edit::Command;
use egui::{Frame, Margin, Panel, ScrollArea, Ui};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::bars::{action_button, menu_items};
use crate::dialogs::Prompt;
use crate::kit::{self, Button, Field, Icon, Row};
use crate::{Action, Aim, App, Cached};

#[derive(Default)]
pub struct Sidebar {
    filter: String,
    /// Those whose tables are hidden or, in a long list, shown. `None` is the ungrouped ones.
    toggled: FxHashSet<Option<GroupId>>,
    toggles: u64,
    /// The selected card that the list last scrolled to.
    revealed: Option<Item>,
    entries: Cached<(u64, u64, String), Rc<[Entry]>>,
}

enum Entry {
    Heading { group: Option<GroupId>, name: String, colour: Option<u8>, tables: usize, is_open: bool },
    Card { id: TableId, name: String, is_view: bool, colour: Option<u8>, is_indented: bool },
    Type(TypeId, String),
}

/// With more cards than this, groups start closed.
const LONG_LIST: usize = 120;

fn entries(picture: &Picture, filter: &str, toggled: &FxHashSet<Option<GroupId>>) -> Rc<[Entry]> {
    let (cards, schema) = (picture.sorted_cards(), &picture.diagram().schema);
    let group_of = |card: &crowfoot_layout::Card| card.group.and_then(|id| picture.group(id));
    let entry = |card: &crowfoot_layout::Card, is_indented| Entry::Card {
        id: card.id,
        name: card.title.clone(),
        is_view: card.kind != CardKind::Table,
        colour: group_of(card).map(|group| group.colour),
        is_indented,
    };
    let mut entries = Vec::new();
    if !filter.trim().is_empty() || picture.groups().next().is_none() {
        entries.extend(
            rank(filter, cards.iter().map(|card| &card.title)).into_iter().map(|place| entry(cards[place], false)),
        );
    } else {
        let mut members = cards.iter().into_group_map_by(|card| group_of(card).map(|group| group.id));
        for group in picture.groups().sorted_by_key(|group| group.name.to_lowercase()).map(Some).chain([None]) {
            let id = group.map(|group| group.id);
            let Some(own) = members.remove(&id) else { continue };
            let is_open = toggled.contains(&id) == (cards.len() > LONG_LIST);
            let name = group.map_or("Ungrouped", |group| &group.name).to_owned();
            entries.push(Entry::Heading {
                group: id,
                name,
                colour: group.map(|group| group.colour),
                tables: own.len(),
                is_open,
            });
            entries.extend(own.into_iter().filter(|_| is_open).map(|card| entry(card, true)));
        }
    }
    let types =
        schema.types.sorted().into_iter().map(|found| (found.id, found.name.short(schema.dialect))).collect_vec();
    entries.extend(
        rank(filter, types.iter().map(|(_, name)| name))
            .into_iter()
            .map(|place| Entry::Type(types[place].0, types[place].1.clone())),
    );
    entries.into()
}

pub fn show(ui: &mut Ui, app: &mut App) {
    let frame = Frame::new().fill(kit::colours(ui).panel).inner_margin(Margin { left: 8, right: 8, top: 4, bottom: 0 });
    Panel::left("sidebar").frame(frame).default_size(236.0).size_range(180.0..=480.0).show(ui, |ui| {
        ui.take_available_space();
        views(ui, app);
        tables(ui, app);
    });
}

fn heading(ui: &mut Ui, app: &mut App, title: &str, actions: &[Action]) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.add_space(8.0);
        ui.label(egui::RichText::new(title).font(kit::strong(12.0)).color(kit::colours(ui).muted));
        kit::trailing(ui, |ui| {
            for (place, &action) in actions.iter().enumerate() {
                let icon = action.icon().filter(|_| place > 0).unwrap_or(Icon::PLUS);
                action_button(ui, app, action, Button::tool(icon, action.short_label()).small());
            }
        });
    });
    ui.add_space(-4.0);
}

fn views(ui: &mut Ui, app: &mut App) -> Option<()> {
    heading(ui, app, "Context views", &[Action::NewView, Action::ContextMap]);
    let (state, current, rows) = app.tab().map(|tab| (tab.state.clone(), tab.context(), tab.sheet.picture().rows()))?;
    let views = state.diagram.contexts.iter().sorted_by_key(|(_, view)| &view.name).collect_vec();
    ScrollArea::vertical().id_salt("views").max_height(6.5 * kit::ROW_HEIGHT).min_scrolled_height(0.0).show(ui, |ui| {
        kit::rows(ui, views.len() + 1, |ui, place| {
            let view = place.checked_sub(1).map(|place| views[place]);
            let (id, count) =
                (view.map(|(id, _)| *id), view.map(|(_, view)| view.tables.len().to_string()).unwrap_or_default());
            let row = view.map_or(Row::new("Whole diagram").icon(Icon::ARRANGE), |(_, view)| {
                Row::new(&view.name).icon(Icon::LAYERS)
            });
            let mut response = ui.add(row.detail(&count).selected(id == current));
            if let Some(description) = view.and_then(|(_, view)| view.description.as_ref()) {
                response = response.on_hover_text(description);
            }
            if response.clicked() {
                app.show_sheet(id, rows, None);
            }
            view.map(|(&id, view)| response.context_menu(|ui| view_menu(ui, app, id, &view.name)));
        });
    });
    Some(())
}

fn view_menu(ui: &mut Ui, app: &mut App, id: ContextId, name: &str) {
    ui.set_width(220.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    let selected = app.view().map(|view| view.carried_cards()).unwrap_or_default();
    if ui.add_enabled(!selected.is_empty(), Row::new("Add the selected tables").icon(Icon::PLUS)).clicked() {
        app.change_view(id, |tables| tables.extend(selected));
    }
    if ui.add(Row::new("Rename…").icon(Icon::EDIT)).clicked() {
        let old = name.to_owned();
        let rename = move |app: &mut App, new: &str| {
            app.command(Command::SetContextView {
                name: old.clone(),
                tables: None,
                description: None,
                rename_to: Some(new.to_owned()),
            })
            .map(drop)
        };
        app.show_dialog(Prompt::new("Rename context view", "Name", name.to_owned(), "Rename", rename));
    }
    if ui.add(Row::new("Delete the view").icon(Icon::TRASH)).clicked() {
        let outcome = app.command(Command::DropContextView { name: name.to_owned() });
        app.report(outcome);
    }
}

fn tables(ui: &mut Ui, app: &mut App) -> Option<()> {
    heading(ui, app, "Tables", &[if app.tab()?.context().is_some() { Action::AddToView } else { Action::NewTable }]);
    let tab = app.tab_mut()?;
    let selected = tab.view().only_selected();
    let Sidebar { filter, toggled, toggles, revealed, entries: cache } = &mut tab.sidebar;
    let newly_selected = match selected.filter(|_| std::mem::replace(revealed, selected) != selected) {
        Some(Item::Card(id)) => tab.sheet.picture().card(id),
        _ => None,
    };
    if let Some(card) = newly_selected {
        let is_long = tab.sheet.picture().cards().nth(LONG_LIST).is_some();
        *toggles += u64::from(if is_long { toggled.insert(card.group) } else { toggled.remove(&card.group) });
    }
    let newly_selected = newly_selected.map(|card| card.id);
    let field = ui.add(Field::new(filter, "Filter tables").hint("Filter").icon(Icon::SEARCH));
    if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Escape)) {
        filter.clear();
    }
    let entries =
        cache.get((tab.outline, *toggles, filter.clone()), || entries(tab.sheet.picture(), filter, toggled)).clone();
    if entries.is_empty() && !filter.is_empty() {
        ui.vertical_centered(|ui| kit::muted(ui, "No table matches"));
    }
    if let Some(Entry::Card { id, .. }) = entries.first().filter(|_| field.lost_focus() && kit::submitted(ui)) {
        app.go_to(Found::Table(*id));
    }
    ScrollArea::vertical().id_salt("tables").auto_shrink(false).show(ui, |ui| {
        let list = kit::rows(ui, entries.len(), |ui, place| _ = entry(ui, app, &entries[place]));
        let is_card = |wanted| move |entry: &Entry| matches!(entry, Entry::Card { id, .. } if *id == wanted);
        if let Some(place) = newly_selected.and_then(|id| entries.iter().position(is_card(id))) {
            kit::reveal_row(ui, list, place);
        }
    });
    Some(())
}

fn entry(ui: &mut Ui, app: &mut App, entry: &Entry) -> Option<()> {
    let (theme, extends) = (kit::theme(ui), ui.input(|input| input.modifiers.shift || input.modifiers.command));
    let tint = |colour: Option<u8>| colour.map(|index| kit::colour(theme.group(index)));
    let view = app.view()?;
    match *entry {
        Entry::Heading { group, ref name, colour, tables, is_open } => {
            let (count, chevron) = (tables.to_string(), if is_open { Icon::CHEVRON_DOWN } else { Icon::CHEVRON_RIGHT });
            let is_selected = group.is_some_and(|id| view.only_selected() == Some(Item::Group(id)));
            let response = ui.add(
                Row::new(name)
                    .strong()
                    .indent(16.0)
                    .icon(Icon::DOT)
                    .icon_colour(tint(colour))
                    .detail(&count)
                    .selected(is_selected),
            );
            chevron.paint(
                ui.painter(),
                response.rect.left_center() + egui::vec2(13.0, 0.0),
                15.0,
                kit::colours(ui).muted,
            );
            let tab = app.tab_mut().filter(|_| response.clicked())?;
            let is_on_chevron = response.interact_pointer_pos().is_none_or(|at| at.x < response.rect.left() + 26.0);
            if (is_on_chevron || group.is_none() || !is_open || is_selected) && !tab.sidebar.toggled.remove(&group) {
                tab.sidebar.toggled.insert(group);
            }
            tab.sidebar.toggles += 1;
            let item = Item::Group(group.filter(|_| !is_on_chevron)?);
            tab.focus = None;
            tab.sheet.select([item]);
            tab.sheet.fly(Aim::Fit(tab.sheet.scene.bounds_of(item)?));
        }
        Entry::Card { id, ref name, is_view, colour, is_indented } => {
            let is_selected = view.selection.contains(&Item::Card(id));
            let row = Row::new(name).indent(if is_indented { 16.0 } else { 0.0 }).icon(if is_view {
                Icon::EYE
            } else {
                Icon::TABLE
            });
            let response = ui.add(row.icon_colour(tint(colour)).selected(is_selected));
            if response.clicked() && extends {
                let others = view.selection.iter().copied().filter(|&item| item != Item::Card(id)).collect_vec();
                app.view_mut()?.select(others.into_iter().chain((!is_selected).then_some(Item::Card(id))));
            } else if response.clicked() || (response.secondary_clicked() && !is_selected) {
                app.go_to(Found::Table(id));
            }
            response.context_menu(|ui| {
                menu_items(ui, app, &[[Action::Focus, Action::JoinPath, Action::Rename, Action::Delete]])
            });
        }
        Entry::Type(id, ref name) => {
            if ui.add(Row::new(name).icon(Icon::ENUM).detail("type").selected(view.user_type == Some(id))).clicked() {
                app.go_to(Found::Type(id));
            }
        }
    }
    Some(())
}
