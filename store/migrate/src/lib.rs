//! Runs a migration: the only code that writes to a database. Only the window depends on it.
