//! Migrate: the click that writes to a database, what it asks first, and what it says afterwards.

use std::sync::Arc;

use crowfoot_db::{Secrets, Target};
use crowfoot_migrate::{LOCK_TIMEOUT, Migration, Refusal, Report, State as Fate};
use crowfoot_plan::Plan;
use crowfoot_schema::{DiagramId, Origin, Progress};
use crowfoot_workspace::State;
use egui::Ui;

use super::assessment::Assessment;
use super::freshness::{self, Freshness, database_of};
use super::{findings, sql};
use crate::dialogs::Dialog;
use crate::kit::{self, Button, Field, Icon};
use crate::review::widgets;
use crate::{App, bars};

const JOB: &str = "Migrating";
const WIDTH: f32 = 660.0;

pub fn is_running(app: &App) -> bool {
    app.jobs.running.iter().any(|job| job.label == JOB)
}

impl App {
    /// Leaving in the middle of a migration would lose the record of what was applied.
    pub(crate) fn quit(&mut self) {
        if is_running(self) {
            self.complain("A migration is running. Stop it, or wait for it to end, before you quit.");
            self.context.request_repaint();
        } else {
            self.wants_to_quit = true;
        }
    }
}

/// The plan is the one that was on the screen, whatever happens to the diagram meanwhile.
#[derive(Clone)]
pub struct Migrate {
    diagram: DiagramId,
    origin: Origin,
    target: Target,
    secrets: Secrets,
    assessment: Arc<Assessment>,
    plan: Arc<Plan>,
    typed_name: String,
}

impl Migrate {
    pub fn new(app: &mut App, state: &State, assessment: Arc<Assessment>) -> Option<Self> {
        let (origin, plan) = (database_of(state)?.clone(), Arc::new(assessment.plan.clone()?));
        let (target, secrets) = (app.accept(Target::from_origin(&origin))?, app.secrets.clone());
        Some(Self { diagram: state.id, origin, target, secrets, assessment, plan, typed_name: String::new() })
    }

    fn migration(&self) -> Migration<'_> {
        Migration {
            origin: &self.origin,
            target: &self.target,
            secrets: &self.secrets,
            baseline: &self.assessment.old,
            plan: &self.plan,
            typed_name: &self.typed_name,
            lock_timeout: LOCK_TIMEOUT,
        }
    }

    fn start(self, app: &mut App) {
        let (workspace, author, run) = (app.workspace.clone(), app.author.clone(), self.clone());
        let work = move |progress: &Progress| {
            let report = run.migration().run(progress)?;
            let summary = format!("Migrate {}. {}", run.target.database(), report.summary());
            // With no new reading the old one stays, and the next Migrate finds the drift.
            let (unread, none) = (&run.assessment.old, &Default::default());
            let (schema, estimates) =
                report.after.as_ref().map_or((unread, none), |after| (&after.schema, &after.estimates));
            Ok((workspace.record_migration(run.diagram, &author, &summary, schema, estimates).err(), report))
        };
        app.spawn(JOB, work, move |app, outcome| {
            app.dialogs.retain(|dialog| dialog.title() != Running.title());
            match outcome {
                Ok((unrecorded, report)) => self.conclude(app, report, unrecorded),
                Err(Refusal::Drifted { changes }) => {
                    let from = Box::new(self.assessment.old.clone());
                    app.set_freshness(self.diagram, Freshness::Drifted { from, changes: changes.as_slice().into() });
                    app.show_dialog(Drifted { diagram: self.diagram, changes });
                }
                Err(Refusal::Database(obstacle)) => {
                    app.unlock(&self.origin.clone(), obstacle, |app| app.show_dialog(self))
                }
                Err(refusal) => app.complain(refusal),
            }
        });
        app.show_dialog(Running);
    }

    fn conclude(self, app: &mut App, report: Report, unrecorded: Option<crowfoot_workspace::Refusal>) {
        let unreachable = report.after.as_ref().err().map(|error| Freshness::Unreachable(error.to_string()));
        app.set_freshness(self.diagram, unreachable.unwrap_or(Freshness::Same(jiff::Timestamp::now())));
        app.show_dialog(Ended { database: self.target.database().to_owned(), plan: self.plan, report, unrecorded });
    }

    fn how_it_runs(&self) -> String {
        let manner = match self.plan.statements.iter().filter(|statement| statement.runs_in_transaction).count() {
            0 => "each committed by itself, so a failure leaves those before it applied",
            all if all == self.plan.statements.len() => "in one transaction",
            _ => "in transactions where the engine allows",
        };
        let count = kit::counted(self.plan.statements.len(), "statement");
        format!(
            "{count}, {manner}. Each waits at most {} seconds for a lock. Undo does not reverse a migration.",
            LOCK_TIMEOUT.as_secs()
        )
    }
}

impl Dialog for Migrate {
    fn title(&self) -> String {
        format!("Migrate {}", self.target.database())
    }

    fn width(&self) -> f32 {
        WIDTH
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        ui.horizontal_wrapped(|ui| {
            if self.origin.production {
                kit::badge(ui, "Production", kit::colours(ui).danger);
            }
            ui.label(egui::RichText::new(&self.origin.location).font(kit::mono(12.0)));
        });
        findings::verdict(ui, &self.assessment.outlook(), |_| {});
        widgets::bounded(ui, 260.0, |ui| sql::text(ui, &self.assessment.sql));
        kit::muted(ui, self.how_it_runs());
        let reason = self.migration().reason_to_ask_for_name();
        if let Some(reason) = reason {
            ui.add_space(4.0);
            widgets::lead(
                ui,
                format_args!("{reason}. Type the database's name, {}, to go on.", self.target.database()),
            );
            ui.add(Field::new(&mut self.typed_name, "Database name").mono().autofocus());
        }
        let is_possible = !is_running(app) && (reason.is_none() || self.typed_name == self.target.database());
        let button = if reason.is_some() {
            Button::new("Run the migration").danger()
        } else {
            Button::new("Run the migration").primary()
        };
        if widgets::chosen(ui, button, "Cancel", is_possible) {
            ui.close();
            self.clone().start(app);
        }
    }
}

/// Closing it leaves the migration running, with its progress in the status bar.
struct Running;

impl Dialog for Running {
    fn title(&self) -> String {
        "Running the migration".to_owned()
    }

    fn width(&self) -> f32 {
        WIDTH
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let Some(job) = app.jobs.running.iter().find(|job| job.label == JOB) else { return ui.close() };
        let is_stopping = job.progress.check().is_err();
        ui.label(if is_stopping { "Stopping, and rolling back what can be…".to_owned() } else { bars::stage(job) });
        bars::progress_bar(ui, job, ui.available_width());
        ui.request_repaint_after_secs(0.1);
        if kit::footer(ui, |ui| ui.add_enabled(!is_stopping, Button::new("Stop")).clicked()) {
            job.progress.cancel();
        }
    }
}

struct Drifted {
    diagram: DiagramId,
    changes: Vec<String>,
}

impl Dialog for Drifted {
    fn title(&self) -> String {
        "Nothing was run".to_owned()
    }

    fn width(&self) -> f32 {
        520.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        ui.label("The plan no longer starts from what is there. Refresh, and look at the plan again.");
        if freshness::drift(ui, app, self.diagram, &self.changes) {
            ui.close();
        }
    }
}

struct Ended {
    database: String,
    plan: Arc<Plan>,
    report: Report,
    unrecorded: Option<crowfoot_workspace::Refusal>,
}

impl Ended {
    fn statement(ui: &mut Ui, place: usize, fate: Fate, sql: &str) {
        let colours = kit::colours(ui);
        let (word, colour) = match fate {
            Fate::Applied => ("Applied", colours.added),
            Fate::RolledBack => ("Rolled back", colours.muted),
            Fate::Failed => ("Failed", colours.danger),
            Fate::Unknown => ("No answer", colours.warning),
            Fate::NotRun => ("Not run", colours.muted),
        };
        ui.horizontal(|ui| {
            kit::muted(ui, format!("Statement {}", place + 1));
            kit::badge(ui, word, colour);
        });
        ui.add_space(-6.0);
        sql::text(ui, sql);
    }
}

impl Dialog for Ended {
    fn title(&self) -> String {
        match &self.report.stop {
            None => format!("Migrated {}", self.database),
            Some(stop) if stop.was_cancelled => "The migration was stopped".to_owned(),
            Some(_) => "The migration failed".to_owned(),
        }
    }

    fn width(&self) -> f32 {
        WIDTH
    }

    fn show(&mut self, ui: &mut Ui, _: &mut App) {
        let (colours, report) = (kit::colours(ui), &self.report);
        let (icon, colour) =
            if report.stop.is_none() { (Icon::CHECK, colours.added) } else { (Icon::STOP, colours.danger) };
        widgets::notice(ui, icon, colour, |ui| {
            widgets::lead(ui, report.summary());
            report.stop.iter().for_each(|stop| _ = ui.add(egui::Label::new(&stop.cause).selectable(true).wrap()));
        });
        widgets::bounded(ui, 300.0, |ui| {
            widgets::paged(ui, "statements", &report.states, |ui, place, &fate| {
                Self::statement(ui, place, fate, &self.plan.statements[place].sql)
            });
        });
        match (&report.after, &self.unrecorded) {
            (_, Some(refusal)) => kit::problem(ui, format_args!("This could not be noted in History: {refusal}")),
            (Err(error), _) => kit::problem(ui, format_args!("The database could not be read afterwards: {error}")),
            (Ok(_), None) => _ = kit::muted(ui, "The database has been read again, and this is now a step in History."),
        }
        if kit::footer(ui, |ui| ui.add(Button::new("Done").primary()).clicked()) {
            ui.close();
        }
    }
}
