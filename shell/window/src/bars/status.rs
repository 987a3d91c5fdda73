//! The status bar: what the diagram is, what is going on, and what the person could do next.

use crowfoot_render::Item;
use crowfoot_schema::Schema;
use egui::{Label, Panel, RichText, Ui, vec2};

use super::action_button;
use crate::canvas::Gesture;
use crate::jobs::Job;
use crate::kit::{self, Button, Icon};
use crate::{Action, App, Tab, review};

/// Work that ends sooner than this is never shown.
const SHOWN_AFTER_SECONDS: f64 = 0.15;
const LEAST_FOR_HINTS: f32 = 420.0;
const PROGRESS_SECONDS: f32 = 0.15;

fn small(ui: &mut Ui, text: &str) -> egui::Response {
    ui.add(Label::new(RichText::new(text).font(kit::sans(12.0)).color(kit::colours(ui).muted)).truncate())
}

pub fn status(ui: &mut Ui, app: &mut App) {
    Panel::bottom("status").frame(kit::bar(ui)).exact_size(28.0).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 22.0;
        ui.horizontal_centered(|ui| {
            action_button(ui, app, Action::ToggleSidebar, Button::tool(Icon::PANEL_LEFT, "Table list").small());
            facts(ui, app);
            review::lint_button(ui, app);
            kit::trailing(ui, |ui| {
                review::mcp_button(ui, app);
                trailing_items(ui, app);
                if let Some(hint) = app.tab().map(hint).filter(|_| ui.available_width() > LEAST_FOR_HINTS) {
                    ui.centered_and_justified(|ui| small(ui, hint));
                }
            });
        });
    });
}

fn facts(ui: &mut Ui, app: &mut App) -> Option<()> {
    let tab = app.tab_mut()?;
    let state = tab.state.clone();
    small(ui, tab.totals.get(tab.outline, || totals(&state.diagram.schema)));
    if state.diagram.properties.origin.as_ref().is_some_and(|origin| origin.production) {
        kit::badge(ui, "Production", kit::colours(ui).danger);
    }
    if !state.skipped().is_empty() {
        let label = format!("{} skipped", kit::counted(state.skipped().len(), "statement"));
        action_button(
            ui,
            app,
            Action::ShowSkipped,
            Button::new(&label).icon(Icon::ALERT).small().quiet().colour(kit::colours(ui).warning),
        );
    }
    Some(())
}

fn totals(schema: &Schema) -> String {
    let views = (!schema.views.is_empty()).then(|| kit::counted(schema.views.len(), "view"));
    let parts = [schema.dialect.to_string(), kit::counted(schema.tables.len(), "table")].into_iter().chain(views);
    parts.chain([kit::counted(schema.relations().count(), "relation")]).collect::<Vec<_>>().join("  ·  ")
}

/// From right to left.
fn trailing_items(ui: &mut Ui, app: &mut App) {
    let Some(state) = app.state() else { return };
    let file = state.file.as_ref().map(|file| file.display().to_string());
    match (&state.file_problem, state.unsaved, file) {
        (Some(problem), ..) => {
            kit::badge(ui, "The file cannot be read", kit::colours(ui).danger).on_hover_text(problem)
        }
        (_, true, _) => small(ui, "Unsaved edits")
            .on_hover_text("They are kept here even if you quit. Save writes them to the diagram's file."),
        (_, false, Some(file)) => small(ui, "Saved").on_hover_text(file),
        (_, false, None) => small(ui, "No file yet").on_hover_text("Save writes a file that your team can commit."),
    };
    if let Some(job) = visible_job(ui, app) {
        kit::divider(ui);
        if ui.add(Button::tool(Icon::CLOSE, "Cancel").small()).clicked() {
            job.progress.cancel();
        }
        progress_bar(ui, job, 90.0);
        ui.label(RichText::new(stage(job)).font(kit::sans(12.0)));
    }
}

/// The oldest job that has run for long enough to be shown. It keeps frames coming while there is one.
pub fn visible_job<'a>(ui: &Ui, app: &'a App) -> Option<&'a Job> {
    let job = app.jobs.running.iter().find(|job| !job.label.is_empty() && job.progress.check().is_ok())?;
    ui.request_repaint_after_secs(PROGRESS_SECONDS);
    (ui.time() - job.started > SHOWN_AFTER_SECONDS).then_some(job)
}

pub fn stage(job: &Job) -> String {
    match job.progress.stage().0 {
        stage if stage.is_empty() || stage.eq_ignore_ascii_case(&job.label) => format!("{}…", job.label),
        stage => format!("{}: {}…", job.label, stage.to_lowercase()),
    }
}

/// With no share to show, a short stretch runs along it.
pub fn progress_bar(ui: &mut Ui, job: &Job, width: f32) {
    let (track, colours) = (ui.allocate_space(vec2(width, 4.0)).1, kit::colours(ui));
    let running = (ui.time() * 0.6).fract() as f32 * 1.3;
    let (from, to) = match job.progress.stage().1 {
        done if done > 0.0 => (0.0, done),
        _ => (running - 0.3, running),
    };
    let [from, to] = [from, to].map(|share: f32| track.left() + track.width() * share.clamp(0.0, 1.0));
    ui.painter().rect_filled(track, 2, colours.border);
    ui.painter().rect_filled(egui::Rect::from_x_y_ranges(from..=to, track.y_range()), 2, colours.accent);
}

fn hint(tab: &Tab) -> &'static str {
    let view = tab.view();
    match (&tab.editor, &tab.gesture, &view.selection[..]) {
        (Some(editor), ..) => editor.help(),
        (_, Some(Gesture::Move(_)), _) => "Alt turns snapping off  ·  Drop in a box to join its group  ·  Esc cancels",
        (_, Some(Gesture::Relate { .. }), _) => "Drop on a column, or on a header to have the column made",
        _ if tab.is_read_only() => "Read-only  ·  Esc leaves",
        (.., []) => "Drag to pan  ·  Scroll to zoom  ·  Shift-drag to select  ·  T adds a table",
        (.., [Item::Card(_)]) if view.row.is_some() => {
            "Enter edits the column  ·  Drag it to another table to relate them  ·  Alt+↑↓ reorders"
        }
        (.., [Item::Card(_)]) => "F shows its neighbours  ·  C adds a column  ·  Shift+T adds a related table",
        (.., [Item::Line(_)]) => "Drag a segment to pin it  ·  Click an end to go to the other",
        (.., [Item::Group(_)]) => "Drag the title to move its tables  ·  Enter renames it",
        (.., [Item::Note(_)]) => "Enter edits it  ·  Drag the corner to resize it",
        _ => "Arrow keys nudge  ·  F shows their neighbours  ·  J finds the join path between two",
    }
}
