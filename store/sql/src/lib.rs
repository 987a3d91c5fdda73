//! DDL in: each dialect lowers to one statement type, which one interpreter applies. Knows nothing of connections.
