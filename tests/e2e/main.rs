//! Tests of the `crowfoot` binary, as people, scripts and agents use it.

mod snapshot;
mod support;
mod terminal;
