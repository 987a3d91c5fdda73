//! Card sizes, placement, routing and line checks. Knows nothing of SQL, the GPU or the disk.

mod arrange;
mod board;
mod generate;
mod geometry;
mod groups;
pub mod metrics;
mod picture;
mod place;
mod rect;
mod route;
mod settle;
#[cfg(test)]
mod tests;

pub use arrange::{Scope, arrange, arrange_import, arranged_picture, gather, route};
pub use generate::generate_schema;
pub use geometry::*;
pub use groups::suggest_groups;
pub use picture::*;
pub use rect::{MAX_COORDINATE, Rect};
pub use settle::Settler;
