//! The diagram file, DBML, Prisma, Mermaid, the catalog and the data dictionary. Knows nothing of the log.

pub mod catalog;
pub mod diagram_file;
