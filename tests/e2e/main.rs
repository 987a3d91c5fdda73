//! Tests of the `crowfoot` binary, as people, scripts and agents use it.

mod history;
mod live;
mod layout;
mod snapshot;
mod support;
mod terminal;
