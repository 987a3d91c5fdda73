//! The lint drawer, and the marks that it puts on the rows.

use std::sync::Arc;

use crowfoot_analysis::lint::{Finding, Severity, lint};
use crowfoot_render::{Alert, Alerts};
use crowfoot_schema::{Diagram, LintIgnore, Part};
use crowfoot_workspace::Refusal;
use egui::{Color32, Ui};
use itertools::Itertools;

use super::derived::{Derived, Design};
use super::{go_to, lend, widgets};
use crate::App;
use crate::kit::{self, Button, Icon, Row};
use crate::panels::Drawer;

/// With more findings than this, each rule starts closed.
const MOST_SHOWN_OPEN: usize = 12;

#[derive(Default)]
pub struct Lint {
    findings: Derived<Design, Vec<Finding>>,
    marked: Option<Marked>,
}

/// What the marks on the canvas were last made from.
struct Marked {
    findings: Arc<Vec<Finding>>,
    with_hints: bool,
    focus: Option<u64>,
    tally: [(Severity, usize); 2],
}

impl Lint {
    /// The worst severity above a hint, and words such as `1 error, 3 warnings`.
    pub fn tally(&self) -> Option<(Severity, String)> {
        let tally = self.marked.as_ref()?.tally.into_iter().filter(|&(_, count)| count > 0);
        let words = tally.clone().map(|(severity, count)| kit::counted(count, severity.word())).join(", ");
        Some((tally.max()?.0, words))
    }
}

/// Keeps the findings and the marks up with the diagram. Hints are marked only while the drawer is open.
pub fn follow(app: &mut App) {
    lend(
        app,
        |review| &mut review.lint,
        |own, app, state| {
            let linted = state.clone();
            let findings =
                own.findings.get(app, Design(state.clone()), move |_| lint(&linted.diagram, linted.estimates()))?;
            let with_hints = app.drawer == Some(Drawer::Lint);
            let tab = app.tab_mut()?;
            let focus = tab.focus.as_ref().map(|focus| focus.view.scene.revision());
            let is_same = |known: &Marked| {
                Arc::ptr_eq(&known.findings, &findings) && (known.with_hints, known.focus) == (with_hints, focus)
            };
            if !own.marked.as_ref().is_some_and(is_same) {
                let alerts =
                    alerts(findings.iter().filter(|finding| with_hints || finding.rule.severity > Severity::Hint));
                tab.focus.iter_mut().for_each(|focus| focus.view.scene.set_alerts(alerts.clone()));
                tab.sheet.scene.set_alerts(alerts);
                let count =
                    |severity| (severity, findings.iter().filter(|finding| finding.rule.severity == severity).count());
                let tally = [Severity::Error, Severity::Warning].map(count);
                own.marked = Some(Marked { findings, with_hints, focus, tally });
            }
            Some(())
        },
    );
}

pub fn alerts<'a>(findings: impl Iterator<Item = &'a Finding>) -> Alerts {
    let mut alerts = Alerts::default();
    for (table, finding) in findings.filter_map(|finding| Some((finding.table?, finding))) {
        let alert = match finding.rule.severity {
            Severity::Hint => Alert::Hint,
            Severity::Warning => Alert::Warning,
            Severity::Error => Alert::Error,
        };
        alerts.entry((table, finding.column)).and_modify(|worst| *worst = alert.max(*worst)).or_insert(alert);
    }
    alerts
}

pub fn look(ui: &Ui, severity: Severity) -> (Icon, Color32) {
    let colours = kit::colours(ui);
    match severity {
        Severity::Hint => (Icon::INFO, colours.muted),
        Severity::Warning => (Icon::ALERT, colours.warning),
        Severity::Error => (Icon::STOP, colours.danger),
    }
}

/// Says whether the person closed it.
pub fn show(ui: &mut Ui, app: &mut App) -> bool {
    let Some(tab) = app.tab() else { return false };
    let (state, findings) = (tab.state.clone(), tab.review.lint.findings.latest());
    kit::drawer(ui, "Lint", |ui| {
        widgets::scrolled(ui, "lint", |ui| {
            match findings.as_deref() {
                None => _ = kit::muted(ui, "Checking…"),
                Some(findings) if findings.is_empty() => {
                    widgets::empty(ui, Icon::CHECK, "Nothing to report", "The rules run again after every edit.");
                }
                Some(findings) => {
                    for group in findings.chunk_by(|a, b| a.consequence == b.consequence) {
                        kit::section(ui, group[0].consequence.title(), None);
                        rules(ui, app, group, findings.len() <= MOST_SHOWN_OPEN);
                    }
                }
            }
            ignored(ui, app, &state.diagram);
        });
    })
}

/// A row that opens and closes. Says whether it is open.
fn disclosure(ui: &mut Ui, name: &str, starts_open: bool, row: Row) -> bool {
    let id = ui.make_persistent_id(("open", name));
    let was_open = ui.data(|data| data.get_temp(id)).unwrap_or(starts_open);
    let is_open =
        was_open ^ ui.add(row.trailing_icon(if was_open { Icon::CHEVRON_DOWN } else { Icon::CHEVRON_RIGHT })).clicked();
    if is_open != was_open {
        ui.data_mut(|data| data.insert_temp(id, is_open));
    }
    is_open
}

fn title_of(rule: &str) -> String {
    widgets::capitalised(&rule.replace('-', " "))
}

/// The findings under their rules. In a preview there is nothing to fix or ignore.
pub fn rules(ui: &mut Ui, app: &mut App, findings: &[Finding], starts_open: bool) {
    let can_edit = app.tab().is_some_and(|tab| !tab.is_read_only());
    for run in findings.chunk_by(|a, b| a.rule.id == b.rule.id) {
        let (rule, count) = (run[0].rule, run.len().to_string());
        let ((icon, colour), title) = (look(ui, rule.severity), title_of(rule.id));
        if !disclosure(ui, rule.id, starts_open, Row::new(&title).icon(icon).icon_colour(colour).detail(&count)) {
            ui.add_space(-ui.spacing().item_spacing.y);
            continue;
        }
        ui.add_space(-4.0);
        egui::Frame::new().inner_margin(egui::Margin::symmetric(8, 0)).show(ui, |ui| kit::muted(ui, rule.reason));
        widgets::paged(ui, rule.id, run, |ui, _, finding| widgets::card(ui, |ui| card(ui, app, finding, can_edit)));
        if can_edit && run.len() > 1 && ui.add(Button::new("Ignore this rule everywhere").small().quiet()).clicked() {
            set_ignored(app, LintIgnore { rule: rule.id.into(), table: None, column: None }, true);
        }
    }
}

fn card(ui: &mut Ui, app: &mut App, finding: &Finding, can_edit: bool) {
    if widgets::place_link(ui, &finding.message) {
        go_to(app, finding.table, finding.column);
    }
    if !can_edit {
        return;
    }
    ui.horizontal(|ui| {
        if let Some(fix) = &finding.fix
            && ui
                .add(
                    Button::new("Fix")
                        .icon(Icon::CHECK)
                        .small()
                        .colour(kit::colours(ui).accent)
                        .tooltip(&fix.summary, ""),
                )
                .clicked()
        {
            let fixed = app.edit(|sheet| {
                fix.apply(&mut sheet.diagram.schema).map_err(|refusal| Refusal::new(refusal.to_string()))?;
                Ok(fix.summary.clone())
            });
            app.accept(fixed).into_iter().for_each(|outcome| app.notify(outcome.summary));
        }
        if ui
            .add(Button::new("Ignore").small().quiet().tooltip("Saved in the diagram, for the whole team", ""))
            .clicked()
        {
            set_ignored(app, finding.ignore(), true);
        }
    });
}

fn scope_of(ignore: &LintIgnore, diagram: &Diagram) -> String {
    let part = ignore.table.map(|table| ignore.column.map_or(Part::Table(table), |column| Part::Column(table, column)));
    part.map_or("everywhere".to_owned(), |part| {
        format!("on {}", part.label(diagram).unwrap_or("a part that is gone".to_owned()))
    })
}

fn set_ignored(app: &mut App, ignore: LintIgnore, is_ignored: bool) {
    let outcome = app.edit(|sheet| {
        let subject = format!("{} {}", ignore.rule, scope_of(&ignore, sheet.diagram));
        let ignores = &mut sheet.diagram.properties.lint_ignores;
        _ = if is_ignored { ignores.insert(ignore) } else { ignores.remove(&ignore) };
        Ok(format!("{} {subject}", if is_ignored { "Ignore" } else { "Stop ignoring" }))
    });
    app.accept(outcome);
}

fn ignored(ui: &mut Ui, app: &mut App, diagram: &Diagram) {
    let count = diagram.properties.lint_ignores.len();
    if count == 0 {
        return;
    }
    ui.add_space(6.0);
    kit::divider(ui);
    if !disclosure(ui, "ignored", false, Row::new("Ignored").icon(Icon::EYE).detail(&count.to_string())) {
        return;
    }
    let mut ignores: Vec<_> = diagram
        .properties
        .lint_ignores
        .iter()
        .map(|ignore| (&ignore.rule, scope_of(ignore, diagram), ignore))
        .collect();
    ignores.sort();
    widgets::paged(ui, "ignored", &ignores, |ui, _, (rule, scope, ignore)| {
        widgets::card(ui, |ui| {
            widgets::paragraph(ui, format_args!("{} {scope}", title_of(rule)));
            if widgets::small_button(ui, "Stop ignoring") {
                set_ignored(app, (*ignore).clone(), false);
            }
        });
    });
}
