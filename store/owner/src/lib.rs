//! Elects the one process that owns the store, and carries other processes' calls to it.
//! Knows nothing of diagrams: a call is a service's name and JSON.
//!
//! A file lock elects the owner, so a crash leaves nothing stale. The window owns the store while it is
//! open; otherwise the first caller starts a headless owner, which exits when idle. A call that a change
//! of owner interrupts is sent again under the same key, which lets the service apply it only once.

mod client;
mod election;
mod home;
mod server;
mod system;
#[cfg(test)]
mod tests;
mod wire;

use std::io;
use std::path::Path;

pub use client::Client;
pub use election::{Claim, Role, claim};
pub use home::Home;
pub use server::{Call, Owner, Services};
pub use system::detach;

pub type Result<T> = std::result::Result<T, OwnerError>;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct OwnerError(String);

/// For `map_err`: names what was being done, and to which file.
fn failed(action: &'static str, path: &Path) -> impl Fn(io::Error) -> OwnerError {
    move |cause| OwnerError(format!("cannot {action} {}: {cause}", path.display()))
}
