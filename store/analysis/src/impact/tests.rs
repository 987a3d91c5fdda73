//! Impact without a database.
