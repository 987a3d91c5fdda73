//! What the protocol's side and the store's owner say to each other. A client supplies only its name, the
//! tool and the arguments.

use std::time::Duration;

use crowfoot_schema::Cancelled;
use crowfoot_workspace::Refusal;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const SERVICE: &str = "mcp";
/// How often a connection tells an open window that it is still there.
pub const HEARTBEAT: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    /// Starts the owner, which loads the diagram that is likeliest to be asked for.
    WarmUp,
    Present(Caller),
    Call(ToolCall),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Caller {
    /// Whatever the client claims.
    pub name: String,
    /// Issued here, to a stdio connection or an HTTP session.
    pub identity: Option<String>,
    pub is_http: bool,
}

impl Caller {
    /// Clients with no identity can only be told apart by their names.
    pub fn key(&self) -> String {
        self.identity.clone().unwrap_or_else(|| format!("named {}", self.name))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub caller: Caller,
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// The digests of the questions to which the person has said yes during this call.
    pub approved: Vec<String>,
    pub can_start_window: bool,
}

pub type Result<T = Answer> = std::result::Result<T, Stop>;

#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    /// In Base64.
    pub png: Option<String>,
}

/// Why a call has no answer. It has changed nothing.
#[derive(Debug, Serialize, Deserialize)]
pub enum Stop {
    Refused(String),
    /// There is no window to ask in. After a yes, the call is sent again with the digest.
    Ask(Ask),
    /// The call is sent again once a window has been started.
    NeedsWindow,
    Disconnected,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ask {
    pub message: String,
    pub digest: String,
    pub patience: Duration,
}

pub fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Stop::Refused(message.into()))
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, png: None }
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.message)
    }
}

impl From<Cancelled> for Stop {
    fn from(cancelled: Cancelled) -> Self {
        Refusal::from(cancelled).into()
    }
}
