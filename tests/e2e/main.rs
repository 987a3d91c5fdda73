//! Tests of the `crowfoot` binary, as people, scripts and agents use it.

mod agents;
mod desktop;
mod diff;
mod history;
mod layout;
mod live;
mod pictures;
mod snapshot;
mod support;
mod terminal;
mod window;
