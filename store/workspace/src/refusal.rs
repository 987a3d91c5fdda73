//! Why something was not done.

use std::fmt::Display;
use std::path::Path;

use crowfoot_schema::Cancelled;
use serde::{Deserialize, Serialize};

/// Nothing was changed. The message is for a person or an agent, and names the next move if there is one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
}

impl Refusal {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }

    /// For `map_err`: names what was being done, and to which file.
    pub(crate) fn cannot<E: Display>(action: &'static str, path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }
}

impl From<Cancelled> for Refusal {
    fn from(cancelled: Cancelled) -> Self {
        Self::new(cancelled.to_string())
    }
}

impl From<crowfoot_log::Error> for Refusal {
    fn from(error: crowfoot_log::Error) -> Self {
        Self::new(error.to_string())
    }
}
