//! Lint, impact and dependencies. Knows nothing of connections: it names probes, and others run them.

pub mod convention;
