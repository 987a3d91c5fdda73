//! A preview: a read-only canvas of a change, with its findings beside it.

mod file;
mod subject;

use std::sync::Arc;

use crowfoot_render::Scene;
use crowfoot_schema::DiagramId;
use crowfoot_workspace::Refusal;
use egui::Ui;
pub use file::OpenMigration;
pub use subject::Subject;
use subject::{Order, Prepared};

use super::derived::Design;
use super::impact::{self, findings, freshness, sql};
use super::{agents, lint, widgets};
use crate::kit::{self, Button, Icon};
use crate::{Aim, App, Mode, Overlay, Tab, Task, View};

/// With more findings than this, each rule starts closed, so that the impact stays in sight.
const MOST_LINT_SHOWN_OPEN: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Steps,
    Findings,
    Sql,
}

struct Previewing {
    prepared: Prepared,
    /// `None` while the drawer is closed.
    page: Option<Page>,
    renewal: Option<Task<Result<(Scene, Prepared), Refusal>>>,
}

impl App {
    pub(crate) fn preview(&mut self, id: DiagramId, subject: Subject) {
        let Some(place) = self.tabs.iter().position(|tab| tab.id() == id) else { return };
        let order = Order::new(self, &self.tabs[place], subject);
        let prepare = move |progress: &_| Ok(order.prepare(progress)?);
        let job = self
            .attempt("Preparing the preview", prepare, |app, (scene, prepared)| _ = app.open_preview(scene, prepared));
        std::mem::replace(&mut self.tabs[place].review.preparing, job).cancel();
    }

    fn open_preview(&mut self, scene: Scene, prepared: Prepared) -> Option<()> {
        let page = match prepared.order.subject {
            Subject::Pending if prepared.assessment.as_ref()?.changes.is_empty() => {
                self.notify("There are no pending changes to the schema");
                return None;
            }
            Subject::AgentChanges => Page::Steps,
            Subject::Steps { as_sql: true, .. } => Page::Sql,
            _ => Page::Findings,
        };
        crate::canvas::finish_editing(self);
        let tab = self.tab_of(prepared.order.state.id)?;
        if tab.gesture.take().is_some() {
            crate::canvas::drop_preview(tab);
        }
        let overlay =
            Overlay::new(prepared.order.title(), scene, Previewing { prepared, page: Some(page), renewal: None });
        fit_under_bar(&mut tab.overlay.insert(overlay).view);
        Some(())
    }
}

/// The title's bar would otherwise cover the card at the top right.
fn fit_under_bar(view: &mut View) {
    if let Some(mut area) = view.picture().bounds() {
        area.min.y -= area.height() / 12;
        view.jump(Aim::Fit(area));
    }
}

impl Previewing {
    fn is_stale(&self, tab: &Tab) -> bool {
        let order = &self.prepared.order;
        let has_changed = || Design(order.state.clone()) != Design(tab.state.clone());
        match order.subject {
            Subject::Pending => has_changed() || order.renames != tab.review.impact.renames(),
            Subject::AgentChanges => {
                order.state.revision != tab.state.revision || order.agent_steps != tab.review.agent_changes.steps()
            }
            Subject::Script(_) | Subject::Tables { .. } => has_changed(),
            Subject::Steps { .. } | Subject::Analysed { .. } => false,
        }
    }

    /// Follows what agents do while it is open, and ends with the last of their steps.
    fn renew(&mut self, app: &mut App) -> Option<()> {
        if let Some(renewed) = Task::take(&mut self.renewal) {
            let Some((scene, prepared)) = app.accept(renewed) else { return app.tab_mut()?.overlay.take().map(drop) };
            (*app.view_mut()?, self.prepared) = (View::new(scene), prepared);
            fit_under_bar(app.view_mut()?);
        }
        let tab = app.tab().filter(|tab| self.renewal.is_none() && self.is_stale(tab))?;
        if matches!(self.prepared.order.subject, Subject::AgentChanges) && !tab.review.has_agent_changes() {
            return app.tab_mut()?.overlay.take().map(drop);
        }
        let order = Order::new(app, tab, self.prepared.order.subject.clone());
        self.renewal = Some(app.task("", |progress| order.prepare(progress)));
        Some(())
    }

    fn pages(&self) -> Vec<(Page, &'static str)> {
        let has_steps = matches!(self.prepared.order.subject, Subject::AgentChanges);
        let has_sql = self.prepared.assessment.as_ref().is_some_and(|assessment| !assessment.sql.is_empty());
        let pages = [
            (has_steps, Page::Steps, "Steps"),
            (true, Page::Findings, "Changes and findings"),
            (has_sql, Page::Sql, "SQL"),
        ];
        pages.into_iter().filter(|(is_there, ..)| *is_there).map(|(_, page, label)| (page, label)).collect()
    }

    fn page(&self, ui: &mut Ui, app: &mut App, page: Page) -> Option<()> {
        let Prepared { order, assessment, .. } = &self.prepared;
        let is_pending = matches!(order.subject, Subject::Pending);
        if let Some(assessment) = assessment.as_ref().filter(|_| is_pending) {
            impact::ask_about_renames(ui, app, assessment);
        }
        match (page, assessment) {
            (Page::Steps, _) => agents::steps(ui, app)?,
            (Page::Sql, Some(assessment)) => {
                let is_settled = app.tab()?.review.impact.is_settled(assessment);
                sql::show(ui, app, &order.state, assessment, is_settled);
            }
            _ => self.findings(ui, app, assessment.as_ref()),
        }
        Some(())
    }

    fn findings(&self, ui: &mut Ui, app: &mut App, assessment: Option<&Arc<impact::Assessment>>) {
        let Prepared { order, lint, left_out, shows_everything, .. } = &self.prepared;
        assessment.into_iter().for_each(|assessment| impact::planned_changes(ui, assessment));
        if *shows_everything {
            kit::muted(ui, "No table changes, so the canvas shows the whole diagram as it is now.");
        } else {
            if *left_out > 0 {
                kit::muted(ui, format!("The picture leaves out {}.", kit::counted(*left_out, "more table")));
            }
            kit::section(ui, "Lint", None);
            lint::rules(ui, app, lint, lint.len() <= MOST_LINT_SHOWN_OPEN);
            if lint.is_empty() {
                kit::muted(ui, "Nothing to report for these tables.");
            }
        }
        if let Some(assessment) = assessment {
            ui.add_space(4.0);
            kit::section(ui, "Impact", None);
            if matches!(order.subject, Subject::Pending | Subject::Script(_)) && assessment.is_live {
                freshness::show(ui, app);
            }
            findings::show(ui, app, &order.state, assessment);
        }
    }
}

impl Mode for Previewing {
    fn controls(&mut self, ui: &mut Ui, _: &mut App) {
        if ui.add(Button::new("Findings").icon(Icon::PANEL_RIGHT).quiet().selected(self.page.is_some())).clicked() {
            self.page = self.page.is_none().then_some(self.pages()[0].0);
        }
    }

    fn panels(&mut self, ui: &mut Ui, app: &mut App) {
        self.renew(app);
        let (Some(mut page), pages) = (self.page, self.pages()) else { return };
        let closes = kit::drawer(ui, "Findings", |ui| {
            if pages.len() > 1 {
                page = kit::segmented(ui, page, &pages).unwrap_or(page);
            }
            widgets::scrolled(ui, &format!("preview {}", page as u8), |ui| _ = self.page(ui, app, page));
        });
        self.page = Some(page).filter(|_| !closes);
    }
}
