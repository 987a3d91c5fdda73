//! Tests of the interpreter, on PostgreSQL text.
