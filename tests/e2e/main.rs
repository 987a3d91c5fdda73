//! Tests of the `crowfoot` binary, as people, scripts and agents use it.

mod agents;
mod desktop;
mod diff;
mod history;
mod impact;
mod layout;
mod limits;
mod live;
mod names;
mod pictures;
mod snapshot;
mod support;
mod terminal;
mod window;
