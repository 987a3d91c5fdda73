//! DDL in: each dialect lowers to one statement type, which one interpreter applies. Knows nothing of connections.

pub mod bounds;
pub mod casts;
pub mod detect;
mod dialects;
mod error;
mod interpret;
mod mentions;
mod parse;
pub mod phrase;
mod postgres;
pub mod quote;
mod reader;
mod rules;
mod search;
pub mod split;
pub mod statement;
pub mod tokens;

pub use dialects::character_width;
pub use error::{ErrorKind, Refusal};
pub use interpret::{Dropped, DroppedKind, Interpreter, Outcome, Strictness};
pub use mentions::named_in_body;
pub use parse::{Located, check_expression, opening_words, parse, parse_type};
pub use reader::{Problem, ReadError, Reader, Report, apply_sql};
pub use statement::Statement;

/// The most columns in one table.
const MAX_COLUMNS: usize = 4_096;
/// The most levels of partitions, the partitioned table included.
const MAX_PARTITION_DEPTH: usize = 32;
