//! Introspection and probes through sqlx, all read-only. Knows nothing of the log.
