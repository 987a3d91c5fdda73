//! The designer: the canvas and its panels. Holds no schema logic.
//!
//! An [`App`] reads the workspace's immutable states and sends it commands. It needs only an egui
//! context, so tests run it with no window; `platform` gives it one.

mod actions;
mod app;
mod bars;
mod cached;
mod canvas;
mod catching_up;
mod dialogs;
mod edits;
mod focus;
mod jobs;
pub mod kit;
mod overlay;
mod panels;
mod platform;
mod review;
mod sample;
mod session;
mod tab;
#[cfg(test)]
mod tests;
mod toasts;
mod view;

pub use actions::Action;
pub use app::App;
pub use cached::Cached;
pub use jobs::{Remote, Task};
pub use overlay::{Mode, Overlay};
pub use platform::Desktop;
pub use sample::{SAMPLE_NAME, sample};
pub use tab::Tab;
pub use view::{Aim, View};
