//! DDL in: each dialect lowers to one statement type, which one interpreter applies. Knows nothing of connections.

pub mod detect;
mod error;
pub mod quote;
pub mod split;
pub mod statement;
pub mod tokens;

pub use error::{ErrorKind, Refusal};
pub use statement::Statement;
