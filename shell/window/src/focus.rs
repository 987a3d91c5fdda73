//! A few tables gathered on their own: a table's neighbours, or the way between two.
//!
//! They stand in a context view of a private copy of the diagram. The schema can be edited as
//! usual, but moving a card here changes nothing that is stored.

use anyhow::Context as _;
use crowfoot_analysis::dependencies::{Link, Relations, Towards};
use crowfoot_layout::{Rows, Settler, gather};
use crowfoot_render::{Item, Scene};
use crowfoot_schema::{ContextId, ContextView, Diagram, Progress, Schema, TableId};
use crowfoot_workspace::Refusal;
use crowfoot_workspace::edit::{OnSheet, in_few_words, new_cards, unused_name};
use egui::Ui;

use crate::canvas::Editor;
use crate::edits::Edited;
use crate::kit::{self, Button, Icon};
use crate::{App, View};

const MOST_NEIGHBOURS: usize = 300;
const BAR_HEIGHT: f32 = 36.0;
const JOIN_HEIGHT: f32 = 20.0;
const MOST_HOPS: usize = 9;
/// More tables than this are gathered with their keys only, or they would not be readable.
const MOST_WITH_ALL_ROWS: usize = 12;

#[derive(Clone)]
pub enum Subject {
    Neighbours { of: Vec<TableId>, hops: usize },
    Path { from: TableId, to: TableId },
}

pub struct Focus {
    pub view: View,
    pub subject: Subject,
    found: Found,
    /// The person's choice, which outlasts a change of hops.
    rows: Option<Rows>,
    settler: Settler,
}

struct Found {
    title: String,
    tables: Vec<TableId>,
    joins: Vec<Link>,
    left_out: usize,
}

impl Subject {
    fn find(&self, schema: &Schema) -> anyhow::Result<Found> {
        let relations = Relations::of(schema);
        match *self {
            Self::Neighbours { ref of, hops } => {
                let near = relations.neighbours(of, hops, Towards::Both);
                let tables =
                    of.iter().copied().chain(near.iter().take(MOST_NEIGHBOURS).map(|&(table, _)| table)).collect();
                let left_out = near.len().saturating_sub(MOST_NEIGHBOURS);
                Ok(Found { title: in_few_words(schema, of, 0), tables, joins: Vec::new(), left_out })
            }
            Self::Path { from, to } => {
                let [start, end] = [from, to].map(|id| schema.short_name(id));
                let joins = relations
                    .join_path(from, to)
                    .with_context(|| format!("no relations lead from {start} to {end}"))?;
                let mut tables = vec![from];
                for link in &joins {
                    tables.push(if tables.last() == Some(&link.child) { link.parent } else { link.child });
                }
                Ok(Found { title: format!("{start} to {end}"), tables, joins, left_out: 0 })
            }
        }
    }
}

impl Focus {
    fn private_view(&self) -> Option<(ContextId, &ContextView)> {
        let id = self.view.picture().context()?;
        Some((id, self.view.diagram().contexts.get(&id)?))
    }

    /// Tables that were added join it.
    pub fn follow(&mut self, before: &Diagram, after: &Diagram) {
        let Some((id, private)) = self.private_view() else { return };
        let (mut private, mut copy) = (private.clone(), after.clone());
        private.tables.extend(new_cards(&before.schema, &after.schema).into_iter().take(MOST_WITH_ALL_ROWS));
        copy.contexts.insert(id, private);
        self.settle(copy);
    }

    pub fn rearrange(&mut self, change: impl FnOnce(&mut OnSheet) -> Edited) -> Result<(), Refusal> {
        let mut copy = self.view.diagram().clone();
        change(&mut OnSheet { diagram: &mut copy, context: self.view.picture().context() })?;
        self.settle(copy);
        Ok(())
    }

    fn settle(&mut self, mut copy: Diagram) {
        if self.settler.settle(self.view.diagram(), &mut copy, &Progress::default()).is_ok() {
            self.view.update(&copy);
        }
    }
}

impl App {
    pub(crate) fn focus_on(&mut self, subject: Subject, rows: Option<Rows>) {
        let Some(tab) = self.tab() else { return };
        let (state, usual_rows, theme) = (tab.state.clone(), tab.sheet.picture().rows(), kit::theme(&self.context));
        let edited = tab.editor.as_ref().and_then(Editor::table);
        let work = move |progress: &Progress| {
            let mut found = subject.find(&state.diagram.schema)?;
            found.tables.extend(edited.filter(|table| !found.tables.contains(table)));
            let is_crowded = found.tables.len() > MOST_WITH_ALL_ROWS && usual_rows == Rows::All;
            let shown = rows.unwrap_or(if is_crowded { Rows::Keys } else { usual_rows });
            let scene = Scene::new(gather(&state.diagram, &found.tables, shown, progress)?, theme);
            Ok((state, subject, found, scene, progress.clone()))
        };
        let job = self.attempt("Gathering tables", work, move |app, (state, subject, found, scene, job)| {
            let Some(tab) = app.tab_of(state.id).filter(|_| job.check().is_ok()) else { return };
            let mut focus = Focus { view: View::new(scene), subject, found, rows, settler: Settler::default() };
            focus.view.covered = BAR_HEIGHT + JOIN_HEIGHT * focus.found.joins.len() as f32;
            match &focus.subject {
                Subject::Neighbours { of, .. } => focus.view.select(of.iter().copied().map(Item::Card)),
                Subject::Path { .. } => {
                    let cards = focus.found.tables.iter().copied().map(Item::Card);
                    focus.view.lit = focus.found.joins.iter().map(|link| Item::Line(link.id)).chain(cards).collect();
                }
            }
            if state.revision != tab.state.revision {
                focus.follow(&state.diagram, &tab.state.diagram);
            }
            match &tab.editor {
                Some(Editor::Column(editor)) => _ = editor.aim(&mut focus.view),
                _ => tab.editor = None,
            }
            (tab.focus, tab.gesture) = (Some(focus), None);
        });
        self.tabs[self.active].prepare(job);
    }

    /// Stores the gathered tables, as they stand, as a context view.
    fn keep_focus(&mut self) -> Option<()> {
        let focus = self.tab()?.focus.as_ref()?;
        let (mut kept, rows, id) = (focus.private_view()?.1.clone(), focus.view.picture().rows(), ContextId::random());
        let title = focus.found.title.clone();
        if rows != Rows::All {
            // Stored places leave room for every row.
            kept.sheet = Default::default();
        }
        let store = move |sheet: &mut OnSheet, _: &Progress| {
            let contexts = &mut sheet.diagram.contexts;
            kept.name = unused_name(&title, |name| contexts.values().any(|view| view.name.eq_ignore_ascii_case(name)));
            let summary = format!("Create context view {}", kept.name);
            contexts.insert(id, kept);
            Ok(summary)
        };
        self.edit_slowly("Arranging", store, move |app, outcome| {
            app.accept(outcome).map_or((), |_| app.show_sheet(Some(id), rows, None))
        });
        Some(())
    }
}

/// The bar that says what is gathered. It stands at the top of the canvas.
pub fn bar(ui: &mut Ui, app: &mut App) -> Option<()> {
    let focus = app.tab()?.focus.as_ref()?;
    let (subject, rows, found) = (focus.subject.clone(), focus.rows, &focus.found);
    let schema = &focus.view.diagram().schema;
    let (mut wanted, mut keeps, mut copied) = (None, false, None);
    let closes = ui.horizontal(|ui| {
        ui.add_space(8.0);
        ui.label(egui::RichText::new(&found.title).font(kit::strong(13.0)));
        if let Subject::Neighbours { of, hops } = subject {
            let more = if found.left_out > 0 { format!(", and {} not shown", found.left_out) } else { String::new() };
            kit::muted(ui, format!("{}{more}", kit::counted(found.tables.len() - of.len(), "neighbour")));
            kit::divider(ui);
            let fewer = ui.add_enabled(hops > 1, Button::tool(Icon::MINUS, "Fewer hops")).clicked();
            ui.label(kit::counted(hops, "hop"));
            let more = ui.add_enabled(hops < MOST_HOPS, Button::tool(Icon::PLUS, "More hops")).clicked();
            wanted = (fewer || more).then(|| Subject::Neighbours { of, hops: if more { hops + 1 } else { hops - 1 } });
        } else {
            kit::muted(ui, kit::counted(found.joins.len(), "join"));
            let copies = ui.add(Button::new("Copy as SQL").icon(Icon::COPY).quiet()).clicked();
            copied = copies.then(|| crowfoot_analysis::dependencies::join_sql(schema, found.tables[0], &found.joins));
        }
        kit::divider(ui);
        keeps = ui.add(Button::new("Keep as a view").icon(Icon::LAYERS).quiet()).clicked();
        ui.add(Button::tool(Icon::CLOSE, "Leave focus").tooltip("Leave focus", "Esc")).clicked()
    });
    if !found.joins.is_empty() {
        let conditions: Vec<_> = found.joins.iter().map(|link| link.condition(schema)).collect();
        let text = egui::RichText::new(conditions.join("\n")).font(kit::mono(11.5)).line_height(Some(JOIN_HEIGHT));
        egui::Frame::new()
            .inner_margin(egui::Margin::symmetric(8, 0))
            .show(ui, |ui| ui.label(text.color(kit::colours(ui).muted)));
    }
    if let Some(sql) = copied {
        app.copy_text(sql, "Copied the joins as SQL");
    }
    match wanted {
        Some(subject) => app.focus_on(subject, rows),
        None if keeps => app.keep_focus()?,
        None if closes.inner => app.tab_mut()?.focus = None,
        None => {}
    }
    Some(())
}
