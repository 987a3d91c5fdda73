//! The diagram file, DBML, Prisma, Mermaid, the catalog and the data dictionary. Knows nothing of the log.

pub mod catalog;
pub mod dbml;
mod declared;
pub mod diagram_file;
pub mod dictionary;
pub mod mermaid;
pub mod prisma;
mod tree;

pub use declared::{Declared, Problem};
pub use tree::SyntaxError;
