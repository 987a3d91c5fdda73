//! Tests on real PostgreSQL, MariaDB and SQLite, in one binary so that they share the servers.

mod servers;
