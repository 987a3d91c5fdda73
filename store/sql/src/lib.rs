//! DDL in: each dialect lowers to one statement type, which one interpreter applies. Knows nothing of connections.

mod error;
pub mod statement;

pub use error::{ErrorKind, Refusal};
pub use statement::Statement;
