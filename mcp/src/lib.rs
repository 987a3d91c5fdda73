//! Tools, prompts and transports for agents. Knows nothing of the window, and cannot write to a database.

pub mod snapshot;
