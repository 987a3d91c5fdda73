//! DDL out for each dialect, comparison of two sources, and the migration planner. Knows nothing of connections.
