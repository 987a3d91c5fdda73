//! DDL out: a whole schema, the same in another dialect, or the migration between two schemas.
//! Knows nothing of connections.

mod compare;
mod convert;
mod meaning;
mod planner;
mod script;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub use compare::{compare, storable};
pub use convert::{Converted, convert};
use crowfoot_schema::Schema;
pub use planner::plan;
pub use script::{Loss, Plan, Planned};

/// The script that creates `schema` in an empty database of its dialect.
pub fn write(schema: &Schema) -> String {
    plan(&Schema::new(schema.dialect), schema).script()
}
