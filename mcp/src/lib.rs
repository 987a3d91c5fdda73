//! Tools, prompts and transports for agents. Knows nothing of the window, and cannot write to a database.
//!
//! `protocol` speaks MCP in whichever process the client reaches, and forwards each call to the store's
//! owner. There `service` checks it, and one of the `tools` runs it against the workspace.

mod call;
mod consent;
mod database;
mod deletions;
mod memo;
mod outline;
mod page;
mod panel;
mod prompts;
mod protocol;
mod roster;
mod secret;
mod service;
mod settings;
pub mod snapshot;
mod text;
mod token;
mod tools;
mod window;
mod wire;

pub use panel::{Agents, HttpStatus, Snippet, connect_command};
pub use protocol::{HttpServer, serve_stdio};
pub use roster::Agent;
pub use settings::{Querying, Settings};
pub use token::{Token, Tokens};
pub use window::{Question, Shown, Subject, Tabs, Window};
