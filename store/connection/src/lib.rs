//! Reaching a database: where it is, which password it may be sent, and a blocking session on it.
//! Knows nothing of catalogs or plans.
//!
//! A [`Session`] can write, so only `crowfoot-db`, which only reads, and `crowfoot-migrate` depend
//! on this crate. Everything else gets targets and secrets from `crowfoot-db`.

mod driver;
mod error;
mod keychain;
mod password_command;
mod pgpass;
mod row;
mod secrets;
mod session;
mod target;

pub use driver::Access;
pub use error::{Error, Failure};
pub use keychain::{Keychain, NoKeychain};
pub use row::Row;
pub use secrets::{Approval, Remembered, Secrets};
pub use session::Session;
pub use target::Target;
