//! What can go wrong. No variant holds a password.

use std::path::PathBuf;
use std::time::Duration;

use crowfoot_schema::Cancelled;
use sqlx::mysql::MySqlDatabaseError;

use crate::Approval;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text is not repeated, because it may hold a password.
    #[error("the database URL is not valid: {0}")]
    InvalidUrl(String),
    #[error("{endpoint} {}", if *.refused { "refused the password" } else { "needs a password" })]
    NeedsPassword { endpoint: String, refused: bool },
    #[error("{0}")]
    NeedsApproval(Approval),
    #[error("the password command {0}")]
    PasswordCommand(String),
    #[error("cannot record the approval in {}: {cause}", .folder.display())]
    Approvals { folder: PathBuf, cause: std::io::Error },
    #[error("cannot connect to {location}: {cause}")]
    Connect { location: String, cause: Failure },
    #[error("cannot read {location}: {cause}")]
    Read { location: String, cause: String },
    #[error("cancelled")]
    Cancelled,
}

/// Why a statement, or an attempt to connect, did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The engine said no. Its message may quote a row's values.
    #[error("{message}")]
    Refused {
        /// The SQLSTATE, or SQLite's result code.
        code: String,
        /// MySQL's error number, which says more than its SQLSTATE.
        number: Option<u16>,
        message: String,
    },
    #[error("no answer within {} s", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("cancelled")]
    Cancelled,
    /// No answer came, so the statement may or may not have taken effect.
    #[error("{0}")]
    Disconnected(String),
}

impl Failure {
    /// Whether the statement gave up waiting for a lock.
    pub fn is_lock_timeout(&self) -> bool {
        matches!(self, Self::Refused { code, number, .. } if matches!(code.as_str(), "55P03" | "5") || *number == Some(1205))
    }

    pub(crate) fn ends_session(&self) -> bool {
        matches!(self, Self::Refused { code, number, .. } if code.starts_with("57P") || matches!(number, Some(1053 | 1927)))
    }

    pub(crate) fn is_wrong_password(&self) -> bool {
        matches!(self, Self::Refused { code, number, .. } if code == "28P01" || *number == Some(1045))
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(error) => Self::Refused {
                code: error.code().unwrap_or_default().into_owned(),
                number: error.try_downcast_ref().map(MySqlDatabaseError::number),
                message: error.message().to_owned(),
            },
            sqlx::Error::Io(error) => Self::Disconnected(error.to_string()),
            sqlx::Error::Protocol(detail) => {
                Self::Disconnected(format!("the answer is not one that this engine would give: {detail}"))
            }
            other => Self::Disconnected(other.to_string()),
        }
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}
