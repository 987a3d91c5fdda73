//! What says how to begin: with no diagram open, and on one with no tables.

use crowfoot_workspace::Listing;
use egui::{Align, Layout, Rect, RichText, Ui, UiBuilder, vec2};

use crate::bars::{action_button, progress_bar, stage, visible_job};
use crate::kit::{self, Button, Icon, Row};
use crate::{Action, App, Cached};

const WIDTH: f32 = 380.0;
const MOST_RECENT: usize = 5;

#[derive(Default)]
pub struct Welcome {
    recent: Cached<u64, Vec<Listing>>,
}

fn column(ui: &mut Ui, room: Rect, height: f32, content: impl FnOnce(&mut Ui)) {
    let top = room.top() + ((room.height() - height) * 0.42).max(16.0);
    let rect = Rect::from_min_size(egui::pos2(room.center().x - WIDTH / 2.0, top), vec2(WIDTH, height));
    content(&mut ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Center))));
}

fn title(ui: &mut Ui, title: &str, explanation: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(title).font(kit::strong(20.0)));
    kit::muted(ui, explanation);
    ui.add_space(14.0);
}

fn choices(ui: &mut Ui, app: &mut App, choices: &[(Action, Icon)]) {
    kit::floating(ui).shadow(egui::Shadow::NONE).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for &(action, icon) in choices {
            let shortcut = action.shortcut_text(ui);
            if ui
                .add(Row::new(action.label()).icon(icon).icon_colour(kit::colours(ui).accent).detail(&shortcut))
                .clicked()
            {
                app.perform(action);
            }
        }
    });
}

pub fn welcome(ui: &mut Ui, app: &mut App) {
    let room = ui.max_rect();
    ui.painter().rect_filled(room, 0, kit::colours(ui).canvas);
    if app.jobs.running.iter().any(|job| !job.label.is_empty() && job.progress.check().is_ok()) {
        return column(ui, room, 150.0, |ui| _ = waiting(ui, app));
    }
    column(ui, room, 440.0, |ui| {
        kit::logo(ui, 52.0);
        title(
            ui,
            "Start with a schema",
            "Drop a SQL, DBML, Prisma or SQLite file or a folder of migrations here, or paste some SQL.",
        );
        let starts = [
            (Action::NewDiagram, Icon::PLUS),
            (Action::Open, Icon::FOLDER),
            (Action::Connect, Icon::DATABASE),
            (Action::OpenSample, Icon::TABLE),
        ];
        choices(ui, app, &starts);
        recent(ui, app);
    });
}

fn waiting(ui: &mut Ui, app: &App) -> Option<()> {
    let job = visible_job(ui, app)?;
    kit::logo(ui, 52.0);
    ui.add_space(12.0);
    ui.label(stage(job));
    ui.add_space(4.0);
    progress_bar(ui, job, 240.0);
    ui.add_space(8.0);
    ui.add(Button::new("Cancel")).clicked().then(|| job.progress.cancel())
}

fn recent(ui: &mut Ui, app: &mut App) {
    let latest = || {
        let mut listings = app.workspace.list().unwrap_or_default();
        listings.sort_by_key(|listing| std::cmp::Reverse(listing.changed));
        listings.truncate(MOST_RECENT);
        listings
    };
    let listings = app.welcome.recent.get(app.catalogue_revision, latest).clone();
    if listings.is_empty() {
        return;
    }
    ui.add_space(12.0);
    ui.horizontal(|ui| {
        ui.add_space(8.0);
        ui.label(RichText::new("Recent").font(kit::strong(12.0)).color(kit::colours(ui).muted));
        kit::trailing(ui, |ui| action_button(ui, app, Action::Diagrams, Button::new("All diagrams").quiet().small()));
    });
    ui.spacing_mut().item_spacing.y = 0.0;
    for listing in listings {
        let detail = format!("{}  ·  {}", listing.dialect, kit::counted(listing.tables, "table"));
        if ui.add(Row::new(&listing.name).icon(Icon::FILE).detail(&detail)).clicked() {
            app.open_listed(&listing);
        }
    }
}

pub fn blank_sheet(ui: &mut Ui, app: &mut App, room: Rect) {
    column(ui, room, 220.0, |ui| {
        if app.can(Action::AddToView) {
            title(
                ui,
                "This view is empty",
                "A context view shows some of the diagram's tables, arranged in their own way.",
            );
            choices(ui, app, &[(Action::AddToView, Icon::SEARCH), (Action::NewTable, Icon::TABLE)]);
        } else {
            title(ui, "Add your first table", "Double-click anywhere, name it, and type its columns.");
            choices(
                ui,
                app,
                &[(Action::NewTable, Icon::TABLE), (Action::Paste, Icon::COPY), (Action::RunSql, Icon::CODE)],
            );
        }
    });
}
