//! What a change costs, as cards, and counting rows to be sure of it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crowfoot_analysis::impact::{Finding, Severity};
use crowfoot_db::Target;
use crowfoot_schema::{Origin, Progress};
use crowfoot_workspace::State;
use egui::{Color32, Ui};
use itertools::Itertools;

use super::assessment::{Assessment, Outlook};
use super::freshness::database_of;
use crate::App;
use crate::dialogs::{Dialog, confirmed};
use crate::kit::{self, Button, Icon};
use crate::review::{go_to, widgets};

const MOST_NAMED: usize = 12;

fn look(ui: &Ui, severity: Severity) -> (Icon, Color32) {
    let colours = kit::colours(ui);
    match severity {
        Severity::Safe => (Icon::CHECK, colours.added),
        Severity::Note => (Icon::INFO, colours.muted),
        Severity::Warning => (Icon::ALERT, colours.warning),
        Severity::Danger => (Icon::STOP, colours.danger),
    }
}

/// The whole of it in a line, in the colour of the gravest finding.
pub fn verdict(ui: &mut Ui, outlook: &Outlook, more: impl FnOnce(&mut Ui)) {
    let gravest =
        outlook.findings.iter().map(|finding| finding.severity).filter(|&severity| severity > Severity::Note).max();
    let (icon, colour) = look(ui, gravest.unwrap_or(Severity::Safe));
    widgets::notice(ui, icon, colour, |ui| {
        widgets::lead(ui, &outlook.verdict);
        more(ui);
    });
}

pub fn show(ui: &mut Ui, app: &mut App, state: &State, assessment: &Arc<Assessment>) {
    let outlook = assessment.outlook();
    verdict(ui, &outlook, |ui| {
        if let Some(origin) = database_of(state).filter(|_| assessment.is_live && outlook.can_be_counted) {
            count_button(ui, app, origin, assessment);
        }
    });
    for warning in assessment.plan.iter().flat_map(|plan| &plan.warnings).take(MOST_NAMED) {
        widgets::notice(ui, Icon::ALERT, kit::colours(ui).warning, |ui| widgets::paragraph(ui, warning));
    }
    let heading =
        |finding: &Finding| if finding.severity == Severity::Safe { "Counted, and safe" } else { finding.kind.title() };
    for run in outlook.findings.chunk_by(|a, b| heading(a) == heading(b)) {
        kit::caption(ui, heading(&run[0]));
        widgets::paged(ui, heading(&run[0]), run, |ui, _, finding| widgets::card(ui, |ui| card(ui, app, finding)));
    }
    spread(ui, state, &outlook);
}

fn card(ui: &mut Ui, app: &mut App, finding: &Finding) {
    let (icon, colour) = look(ui, finding.severity);
    widgets::beside(ui, icon, colour, |ui| {
        if widgets::place_link(ui, &finding.message) {
            go_to(app, finding.table_id, finding.column_id);
        }
        let rows = |count: u64| kit::counted(count as usize, "row");
        let estimate = || finding.estimated_rows.map(|count| format!("Estimated {} in the table", rows(count)));
        let facts = [
            (!finding.file.is_empty()).then(|| format!("Line {}", finding.line)),
            finding.counted_rows.map(|count| format!("{} counted", rows(count))).or_else(estimate),
        ];
        if facts.iter().any(Option::is_some) {
            kit::muted(ui, facts.iter().flatten().join("  ·  "));
        }
        if let Some(safer) = finding.safer.as_ref().filter(|_| finding.severity != Severity::Safe) {
            ui.label(egui::RichText::new("Safer way").font(kit::strong(11.5)).color(kit::colours(ui).added));
            ui.add_space(-4.0);
            kit::muted(ui, widgets::capitalised(safer));
        }
    });
}

fn spread(ui: &mut Ui, state: &State, outlook: &Outlook) {
    let (spread, schema) = (&outlook.impact.spread, &outlook.impact.before);
    let near = spread.referring.iter().map(|&(table, _)| schema.short_name(table));
    let views = spread.views.iter().map(|&view| schema.short_name(view));
    let contexts = spread.contexts.iter().filter_map(|id| Some(state.diagram.contexts.get(id)?.name.to_string()));
    let lines = [
        listing("Referred to by", spread.referring.len(), "table", near),
        listing("Read by", spread.views.len(), "view", views),
        listing("Shown in", spread.contexts.len(), "context view", contexts),
    ];
    if lines.iter().any(Option::is_some) {
        kit::caption(ui, "How far it spreads");
        widgets::card(ui, |ui| lines.iter().flatten().for_each(|line| _ = widgets::paragraph(ui, line)));
    }
}

fn listing(how: &str, count: usize, noun: &str, names: impl Iterator<Item = String>) -> Option<String> {
    let rest = if count > MOST_NAMED { ", …" } else { "" };
    (count > 0).then(|| format!("{how} {}: {}{rest}", kit::counted(count, noun), names.take(MOST_NAMED).join(", ")))
}

fn count_button(ui: &mut Ui, app: &mut App, origin: &Origin, assessment: &Arc<Assessment>) {
    let is_counting = assessment.is_counting.load(Relaxed);
    let button = Button::new(if is_counting { "Counting…" } else { "Count rows" }).icon(Icon::DATABASE).small();
    if !ui
        .add_enabled(!is_counting, button.tooltip("Asks the database, read-only, how many rows are affected", ""))
        .clicked()
    {
        return;
    }
    let (outlook, origin, assessment) = (assessment.outlook(), origin.clone(), assessment.clone());
    let probes = outlook.impact.probes();
    // An agent may have written the expression, so it is seen before it runs.
    if probes.iter().any(|probe| probe.holds_expression) {
        let sql = probes.iter().map(|probe| format!("{};", probe.sql)).join("\n\n");
        app.show_dialog(Probes { origin, assessment, sql });
    } else {
        count(app, origin, assessment);
    }
}

fn count(app: &mut App, origin: Origin, assessment: Arc<Assessment>) {
    assessment.is_counting.store(true, Relaxed);
    let (secrets, target, counted) = (app.secrets.clone(), Target::from_origin(&origin), assessment.clone());
    let work = move |progress: &Progress| {
        let mut impact = counted.outlook().impact.clone();
        crowfoot_workspace::impact::count(&mut impact, &target?, &secrets, progress, |_| true)?;
        if progress.check().is_ok() {
            counted.set_counted(impact);
        }
        Ok(())
    };
    app.spawn("Counting rows", work, move |app, outcome| {
        assessment.is_counting.store(false, Relaxed);
        if let Err(obstacle) = outcome {
            app.unlock(&origin.clone(), obstacle, move |app| count(app, origin, assessment));
        }
    });
}

struct Probes {
    origin: Origin,
    assessment: Arc<Assessment>,
    sql: String,
}

impl Dialog for Probes {
    fn title(&self) -> String {
        "Run these counts?".to_owned()
    }

    fn width(&self) -> f32 {
        620.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        ui.label("Some hold an expression from the migration. They run read-only, with time limits, and return only numbers.");
        widgets::bounded(ui, 320.0, |ui| kit::code(ui, &self.sql));
        if confirmed(ui, Button::new("Run the counts").primary(), true) {
            ui.close();
            count(app, self.origin.clone(), self.assessment.clone());
        }
    }
}
