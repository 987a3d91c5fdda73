//! What only a window can do for an agent.

use std::sync::Weak;
use std::time::Instant;

use crossbeam_channel::Sender;
use crowfoot_analysis::impact::Impact;
use crowfoot_schema::{DiagramId, TableId};

/// Its methods are called on the tools' threads, and must not block.
pub trait Window: Send + Sync {
    fn raise(&self);
    fn tabs(&self) -> Tabs;
    /// Switches to the diagram's tab or opens one. It closes none.
    fn open(&self, diagram: DiagramId);
    fn show(&self, diagram: DiagramId, agent: &str, shown: Shown);
    /// Several questions may be waiting at once.
    fn ask(&self, question: Question);
    /// The list of agents or of open questions has changed.
    fn repaint(&self);
}

#[derive(Clone, Debug, Default)]
pub struct Tabs {
    pub open: Vec<DiagramId>,
    pub active: Option<DiagramId>,
}

#[derive(Debug)]
pub enum Shown {
    /// The preview of the diagram's pending changes.
    Pending,
    /// The preview of a migration, with its findings.
    Impact {
        title: String,
        impact: Box<Impact>,
    },
    Tables(Vec<TableId>),
    Lint,
}

/// Dropping it declines.
pub struct Question {
    /// The name that its client claims.
    pub agent: String,
    pub diagram: DiagramId,
    pub diagram_name: String,
    pub subject: Subject,
    pub deadline: Instant,
    pub(crate) reply: Sender<String>,
    pub(crate) waiter: Weak<()>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Deletions(Vec<String>),
    /// The SQL of each count that would run.
    Probes(Vec<String>),
    /// Running a password command, or sending a password of the environment.
    Approval(String),
    Password(String),
}

impl Subject {
    pub(crate) fn title(&self, agent: &str, diagram: &str) -> String {
        match self {
            Self::Deletions(_) => format!("{agent} wants to delete from {diagram}"),
            Self::Probes(_) => format!("{agent} wants to count rows in the database of {diagram}"),
            Self::Approval(_) | Self::Password(_) => format!("{agent} wants to reach the database of {diagram}"),
        }
    }
}

impl Question {
    pub fn title(&self) -> String {
        self.subject.title(&self.agent, &self.diagram_name)
    }

    /// False once the agent no longer waits for the answer.
    pub fn is_open(&self) -> bool {
        self.waiter.strong_count() > 0
    }

    pub fn approve(self) {
        self.give_password(String::new());
    }

    /// The agent never learns it.
    pub fn give_password(self, password: String) {
        // An answer that comes too late counts for nothing.
        let _ = self.reply.send(password);
    }
}
