//! The MCP panel: connecting an agent, what agents may do, and which are connected.

use std::path::PathBuf;

use crowfoot_mcp::{Agent, Agents, HttpStatus, Querying, Settings, Snippet};
use crowfoot_workspace::Refusal;
use egui::Ui;

use super::http::Http;
use crate::dialogs::Dialog;
use crate::kit::{self, Button, Icon};
use crate::review::derived::Derived;
use crate::review::widgets;
use crate::{App, Task};

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Connect,
    Http,
    Permissions,
    Connected,
}

/// The server as it is. Changing it may wait for the keychain, so even reading it is a job.
struct Facts {
    settings: Result<Settings, Refusal>,
    status: HttpStatus,
    folders: Vec<PathBuf>,
    snippets: Vec<Snippet>,
}

pub struct Panel {
    server: Agents,
    page: Page,
    /// Keyed by the number of changes made, and by the token if it is known.
    facts: Derived<(u64, Option<String>), Facts>,
    changes: u64,
    /// What the person has chosen, which the facts may not show yet.
    chosen: Option<Settings>,
    storing: Option<Task<Result<(), Refusal>>>,
    refusal: Option<Refusal>,
    host: usize,
    over_http: bool,
    http: Http,
    testing: Option<Task<Result<String, Refusal>>>,
    tested: Option<Result<String, Refusal>>,
}

impl Panel {
    pub fn new(app: &App) -> Option<Self> {
        let server = app.agents.server.clone()?;
        Some(Self {
            page: if server.connected().is_empty() { Page::Connect } else { Page::Connected },
            server,
            facts: Derived::default(),
            changes: 0,
            chosen: None,
            storing: None,
            refusal: None,
            host: 0,
            over_http: false,
            http: Http::default(),
            testing: None,
            tested: None,
        })
    }

    fn store(&mut self, app: &mut App, settings: Settings) {
        let server = self.server.clone();
        self.chosen = Some(settings.clone());
        self.storing = Some(app.task("", move |_| server.set_settings(&settings)));
    }

    fn connect(&mut self, ui: &mut Ui, app: &mut App, facts: &Facts) -> Option<()> {
        kit::muted(
            ui,
            "An agent reads the schema and stages edits. It never gets a password or a row, and cannot save or migrate.",
        );
        let hosts: Vec<_> = facts.snippets.iter().map(|snippet| snippet.host).enumerate().collect();
        kit::caption(ui, "Host");
        self.host = kit::segmented(ui, self.host, &hosts).unwrap_or(self.host);
        let snippet = facts.snippets.get(self.host)?;
        let http = snippet.http.as_ref().filter(|_| matches!(facts.status, HttpStatus::Listening { .. }));
        if http.is_some() {
            kit::caption(ui, "Transport");
            self.over_http =
                kit::segmented(ui, self.over_http, &[(false, "Stdio"), (true, "HTTP")]).unwrap_or(self.over_http);
        }
        let text = http.filter(|_| self.over_http).unwrap_or(&snippet.stdio);
        kit::caption(ui, snippet.place);
        kit::code(ui, &self.http.masked(text));
        if text != &snippet.stdio && self.http.token().is_none() {
            kit::muted(ui, "Reveal the token under HTTP to have it filled in here.");
        }
        ui.horizontal(|ui| {
            if ui.add(Button::new("Copy the snippet").icon(Icon::COPY).primary()).clicked() {
                app.copy_text(text.clone(), "Copied the snippet");
            }
            self.test_button(ui, app);
        });
        self.test_result(ui);
        Some(())
    }

    fn test_button(&mut self, ui: &mut Ui, app: &mut App) {
        let button = Button::new(if self.testing.is_some() { "Testing…" } else { "Test the connection" });
        if ui.add_enabled(self.testing.is_none(), button).clicked() {
            let server = self.server.clone();
            (self.testing, self.tested) = (Some(app.task("", move |_| server.test_connection())), None);
        }
    }

    fn test_result(&mut self, ui: &mut Ui) {
        self.tested = Task::take(&mut self.testing).or(self.tested.take());
        match &self.tested {
            Some(Ok(answer)) => {
                _ = widgets::notice(ui, Icon::CHECK, kit::colours(ui).added, |ui| widgets::paragraph(ui, answer))
            }
            Some(Err(refusal)) => kit::problem(ui, refusal),
            None => {}
        }
    }

    fn connected(&self, ui: &mut Ui) {
        let agents = self.server.connected();
        if agents.is_empty() {
            widgets::empty(ui, Icon::AGENT, "No agent is connected", "One appears here with its first call.");
        }
        widgets::paged(ui, "agents", &agents, |ui, _, agent| {
            widgets::card(ui, |ui| ui.horizontal(|ui| self.agent(ui, agent)).inner)
        });
    }

    fn agent(&self, ui: &mut Ui, agent: &Agent) {
        ui.set_min_height(38.0);
        kit::trailing(ui, |ui| {
            if ui.add(Button::new("Disconnect")).clicked() {
                self.server.disconnect(&agent.key);
            }
            let last =
                agent.last_call.as_ref().map(|(tool, time)| format!("last call {tool} at {}", widgets::moment(*time)));
            let calls = kit::counted(agent.calls_today as usize, "call");
            ui.vertical(|ui| {
                ui.add(egui::Label::new(egui::RichText::new(&agent.name).font(kit::strong(13.0))).truncate());
                ui.add_space(-3.0);
                kit::muted(
                    ui,
                    format!("{}  ·  {calls} today  ·  {}", agent.transport, last.as_deref().unwrap_or("no call yet")),
                );
            });
        });
    }
}

fn permissions(ui: &mut Ui, settings: &mut Settings, folders: &[PathBuf]) {
    kit::muted(ui, "They are checked on every call, also while the window is closed.");
    widgets::card(ui, |ui| {
        kit::switch(ui, "Stage edits", &mut settings.stage_edits);
        kit::muted(
            ui,
            "Edits stay unsaved, and can be reverted. Deleting anything but its own new work asks you first.",
        );
    });
    widgets::card(ui, |ui| {
        ui.label("Query databases");
        let choices = [(Querying::Off, "Off"), (Querying::Ask, "Ask each time"), (Querying::Allowed, "Allowed")];
        settings.query_databases =
            kit::segmented(ui, settings.query_databases, &choices).unwrap_or(settings.query_databases);
        kit::muted(
            ui,
            "Only counts, read-only. One that holds an agent's own expression always asks. Each is noted in History.",
        );
    });
    widgets::card(ui, |ui| {
        ui.label("Workspaces");
        match kit::segmented(ui, settings.workspaces.is_some(), &[(false, "All"), (true, "Selected")]) {
            Some(true) => _ = settings.workspaces.get_or_insert_default(),
            Some(false) => settings.workspaces = None,
            None => {}
        }
        let Some(selected) = &mut settings.workspaces else { return };
        for folder in folders {
            let mut is_selected = selected.contains(folder);
            if kit::switch(ui, &folder.display().to_string(), &mut is_selected) {
                selected.retain(|other| other != folder);
                selected.extend(is_selected.then(|| folder.clone()));
            }
        }
        kit::muted(ui, "Agents see only the diagrams saved in these folders. Add a folder under All diagrams.");
    });
}

impl Dialog for Panel {
    fn title(&self) -> String {
        "Agents (MCP)".to_owned()
    }

    fn width(&self) -> f32 {
        600.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        let connected = format!("Connected ({})", self.server.connected().len());
        let pages = [
            (Page::Connect, "Connect"),
            (Page::Http, "HTTP"),
            (Page::Permissions, "Permissions"),
            (Page::Connected, &connected),
        ];
        self.page = kit::segmented(ui, self.page, &pages).unwrap_or(self.page);
        kit::divider(ui);

        if let Some(stored) = Task::take(&mut self.storing) {
            self.chosen.take_if(|_| stored.is_err());
            (self.refusal, self.changes, self.tested) = (stored.err(), self.changes + 1, None);
        }
        let (server, workspace, token) =
            (self.server.clone(), app.workspace.clone(), self.http.token().map(str::to_owned));
        let key = (self.changes, token.clone());
        let read = move |_: &_| Facts {
            settings: server.settings(),
            status: server.http_status(),
            folders: workspace.folders().unwrap_or_default(),
            snippets: server.snippets(token.as_deref()),
        };
        let Some(facts) = self.facts.get(app, key, read) else { return };
        facts.settings.as_ref().err().into_iter().chain(&self.refusal).for_each(|refusal| kit::problem(ui, refusal));
        let before = self.chosen.clone().or(facts.settings.clone().ok()).unwrap_or_default();
        let mut settings = before.clone();
        match self.page {
            Page::Connect => _ = self.connect(ui, app, &facts),
            Page::Http => {
                self.http.show(ui, app, &self.server, &mut settings, &facts.status);
                if settings.http {
                    ui.add_space(4.0);
                    self.test_button(ui, app);
                    self.test_result(ui);
                }
            }
            Page::Permissions => permissions(ui, &mut settings, &facts.folders),
            Page::Connected => self.connected(ui),
        }
        // One choice is stored at a time, so that they cannot overtake each other.
        if settings != before && self.storing.is_none() {
            self.store(app, settings);
        }
    }
}
