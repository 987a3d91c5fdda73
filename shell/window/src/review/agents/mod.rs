//! The window's side of MCP: what agents may ask of it, and what the person sees of them.

mod changes;
mod consent;
mod http;
mod panel;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

pub use changes::{Changes, steps};
use consent::Consent;
use crowfoot_mcp::{Agents, HttpStatus, Question, Shown, Tabs, Window};
use crowfoot_schema::DiagramId;
use egui::Ui;
use egui::mutex::Mutex;
pub use panel::Panel;

use super::preview::Subject;
use crate::bars::action_button;
use crate::kit::{self, Button, Icon};
use crate::panels::Drawer;
use crate::{Action, App, Remote, Tab};

/// Where the agents' requests wait for the window.
#[derive(Default)]
pub struct AgentDesk {
    server: Option<Agents>,
    /// A copy that the tools' threads can read without waiting for a frame.
    tabs: Arc<Mutex<Tabs>>,
    questions: VecDeque<Question>,
    /// Shared with the dialog that is asking.
    turn: Rc<()>,
    /// Shown once its tab is in front.
    showing: Option<(DiagramId, String, Shown)>,
}

struct Reach {
    remote: Remote,
    tabs: Arc<Mutex<Tabs>>,
}

impl Window for Reach {
    fn raise(&self) {
        self.remote.run(App::raise);
    }

    fn tabs(&self) -> Tabs {
        self.tabs.lock().clone()
    }

    fn open(&self, diagram: DiagramId) {
        self.remote.run(move |app| app.open(diagram));
    }

    fn show(&self, diagram: DiagramId, agent: &str, shown: Shown) {
        let agent = agent.to_owned();
        self.remote.run(move |app| {
            app.agents.showing = Some((diagram, agent, shown));
            app.open(diagram);
        });
    }

    fn ask(&self, question: Question) {
        self.remote.run(|app| {
            app.agents.questions.push_back(question);
            app.raise();
        });
    }

    fn repaint(&self) {
        self.remote.run(|_| {});
    }
}

impl App {
    /// What the MCP server reaches this window through.
    pub fn window_for_agents(&self) -> Arc<dyn Window> {
        Arc::new(Reach { remote: self.remote(), tabs: self.agents.tabs.clone() })
    }

    /// Gives the MCP panel its server.
    pub fn set_agents(&mut self, server: Agents) {
        self.agents.server = Some(server.clone());
        self.spawn(
            "",
            move |_| server.http_status(),
            |app, status| {
                if let HttpStatus::Failed(reason) = status {
                    app.complain(format_args!("Agents cannot connect over HTTP: {reason}"));
                }
            },
        );
    }

    pub(crate) fn tell_agents_of_tabs(&self) {
        *self.agents.tabs.lock() =
            Tabs { open: self.tabs.iter().map(Tab::id).collect(), active: self.tab().map(Tab::id) };
    }

    fn show_for_agent(&mut self, id: DiagramId, agent: &str, shown: Shown) {
        let subject = match shown {
            Shown::Lint => {
                self.drawer = Some(Drawer::Lint);
                return self.notify(format_args!("{agent} ran lint"));
            }
            Shown::Pending => Subject::Pending,
            Shown::Impact { title, impact } => Subject::Analysed { title, impact: impact.into() },
            Shown::Tables(tables) => {
                Subject::Tables { title: format!("{} from {agent}", kit::counted(tables.len(), "table")), tables }
            }
        };
        self.preview(id, subject);
    }
}

pub fn follow(app: &mut App) {
    changes::follow(app);
    // What an agent shows waits while the person is typing or dragging on the canvas.
    let free_tab = app.tab().filter(|tab| tab.editor.is_none() && tab.gesture.is_none()).map(Tab::id);
    if let Some((id, agent, shown)) = app.agents.showing.take_if(|(id, ..)| Some(*id) == free_tab) {
        app.show_for_agent(id, &agent, shown);
    }
    app.agents.questions.retain(Question::is_open);
    if Rc::strong_count(&app.agents.turn) == 1
        && let Some(question) = app.agents.questions.pop_front()
    {
        app.show_dialog(Consent::new(question, app.agents.turn.clone()));
    }
}

pub fn status_button(ui: &mut Ui, app: &mut App) -> Option<()> {
    let label = match &app.agents.server.as_ref()?.connected()[..] {
        [] => None,
        [only] => Some(format!("MCP: {}", only.name)),
        several => Some(format!("MCP: {}", kit::counted(several.len(), "agent"))),
    };
    let button = Button::new(label.as_deref().unwrap_or("MCP")).icon(Icon::AGENT).small().quiet();
    action_button(ui, app, Action::Mcp, if label.is_some() { button.colour(kit::colours(ui).accent) } else { button });
    Some(())
}
