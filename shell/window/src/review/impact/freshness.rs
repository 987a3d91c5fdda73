//! Reads the database again, and says whether it still is what the diagram last saw.

use crowfoot_schema::{DiagramId, Origin, Progress, Schema};
use crowfoot_source::{Error, read_origin};
use crowfoot_workspace::impact::{Change, assess};
use crowfoot_workspace::{EditOptions, State};
use egui::Ui;
use jiff::Timestamp;

use crate::App;
use crate::kit::{self, Button, Icon};
use crate::review::widgets;

#[derive(Clone, Default)]
pub enum Freshness {
    #[default]
    NotRead,
    Reading,
    Same(Timestamp),
    Drifted {
        from: Box<Schema>,
        changes: std::sync::Arc<[String]>,
    },
    Unreachable(String),
}

pub fn database_of(state: &State) -> Option<&Origin> {
    state.diagram.properties.origin.as_ref().filter(|origin| origin.is_database)
}

impl App {
    pub(super) fn set_freshness(&mut self, id: DiagramId, freshness: Freshness) {
        self.catch_up(id);
        if let Some(tab) = self.tab_of(id) {
            tab.review.impact.freshness = freshness;
        }
    }

    /// It takes up new row estimates, but leaves a change in the schema to Refresh.
    pub(in crate::review) fn read_database_again(&mut self, id: DiagramId) -> Option<()> {
        let tab = self.tab_of(id).filter(|tab| !matches!(tab.review.impact.freshness, Freshness::Reading))?;
        let (origin, dialect) = (database_of(&tab.state)?.clone(), tab.state.diagram.dialect());
        tab.review.impact.freshness = Freshness::Reading;
        let (workspace, author, home, asked) =
            (self.workspace.clone(), self.author.clone(), self.home.clone(), origin.clone());
        let read = move |progress: &Progress| -> anyhow::Result<Freshness> {
            let fresh = read_origin(&origin, dialect, &home, progress)?;
            let state = workspace.state(id)?;
            let Some(known) = &state.database else {
                workspace.record_database(id, &fresh.diagram.schema, &fresh.estimates)?;
                return Ok(Freshness::Same(Timestamp::now()));
            };
            let drift =
                assess(&state.diagram, known, state.estimates(), Some(&fresh), Change::Scripts(Vec::new())).drift;
            if !drift.is_empty() {
                return Ok(Freshness::Drifted { from: Box::new(known.clone()), changes: drift.into() });
            }
            workspace.refresh(id, &author, &EditOptions::default(), fresh.into())?;
            Ok(Freshness::Same(Timestamp::now()))
        };
        self.spawn("Reading the database", read, move |app, outcome| match outcome {
            Ok(freshness) => app.set_freshness(id, freshness),
            Err(error) => {
                app.set_freshness(id, Freshness::Unreachable(error.to_string()));
                use crowfoot_db::Error::{NeedsApproval, NeedsPassword};
                if let Ok(Error::Database(obstacle @ (NeedsPassword { .. } | NeedsApproval(_)))) = error.downcast() {
                    app.unlock(&asked, obstacle, move |app| _ = app.read_database_again(id));
                }
            }
        });
        Some(())
    }
}

/// What the findings start from, and whether that still holds.
pub fn show(ui: &mut Ui, app: &mut App) -> Option<()> {
    let (state, freshness) = app.tab().map(|tab| (tab.state.clone(), tab.review.impact.freshness.clone()))?;
    let (colours, mut reads) = (kit::colours(ui), false);
    let Some(origin) = database_of(&state) else {
        let since = if state.file.is_some() { "the last save" } else { "the import" };
        kit::muted(ui, format!("Compared with {since}. This diagram has no database."));
        return None;
    };
    ui.horizontal(|ui| {
        kit::trailing(ui, |ui| {
            let button = Button::tool(Icon::REFRESH, "Read the database again").small();
            reads = ui.add_enabled(!matches!(freshness, Freshness::Reading), button).clicked();
            if origin.production {
                kit::badge(ui, "Production", colours.danger);
            }
            let location = egui::RichText::new(&origin.location).font(kit::mono(11.5)).color(colours.muted);
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.add(egui::Label::new(location).truncate())
            });
        });
    });
    ui.add_space(-6.0);
    match freshness {
        Freshness::NotRead => _ = kit::muted(ui, "Compared with the database as last read."),
        Freshness::Reading => _ = kit::muted(ui, "Reading the database again…"),
        Freshness::Same(time) => {
            _ = kit::muted(ui, format!("Read at {}, with no change from outside.", widgets::moment(time)))
        }
        Freshness::Unreachable(reason) => {
            kit::problem(ui, format_args!("The database could not be read again: {reason}"))
        }
        Freshness::Drifted { from, changes } => {
            reads |= state.database.as_ref() != Some(&*from);
            ui.add_space(4.0);
            drift(ui, app, state.id, &changes);
        }
    }
    reads.then(|| app.read_database_again(state.id))?
}

/// Says whether the person asked for a Refresh.
pub fn drift(ui: &mut Ui, app: &mut App, id: DiagramId, changes: &[String]) -> bool {
    widgets::notice(ui, Icon::ALERT, kit::colours(ui).warning, |ui| {
        widgets::lead(ui, "The database has changed since it was last read");
        widgets::changes(ui, "drift", changes);
        let button =
            Button::new("Refresh the diagram").small().tooltip("Merges these changes, and keeps your edits", "");
        ui.add(button).clicked().then(|| app.refresh(id)).is_some()
    })
}
