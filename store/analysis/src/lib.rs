//! Lint, impact and dependencies. Knows nothing of connections: it names probes, and others run them.

pub mod convention;
pub mod dependencies;
pub mod impact;
pub mod implied;
pub mod lint;
pub mod search;
pub mod type_names;
