//! Tests on documents that we wrote or exported.
