//! What the tests of several crates share: throw-away databases on real engines.
//!
//! They are driven through each engine's own programs, so they judge Crowfoot without using it.

mod database;
mod program;
mod server;

pub use database::{ENGINES, Held, TestDatabase};
