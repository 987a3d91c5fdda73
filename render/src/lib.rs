//! Draws a laid-out diagram: on the GPU, as SVG and as PNG. Knows nothing of the log or the window.
//!
//! A [`Scene`] is a picture and how it is marked. `paint` turns each of its items into a few kinds
//! of `shape`, and that is the only place that knows how a card or a line looks. The GPU canvas
//! and the exports differ only in how they put those shapes down.

mod camera;
mod export;
mod gpu;
mod icon;
mod paint;
mod preview;
mod scene;
mod shape;
mod stamp;
#[cfg(test)]
mod tests;
mod text;
mod theme;

pub use camera::{Camera, Detail};
pub use export::{Minimap, PictureError};
pub use gpu::{BenchReport, Canvas, FrameTime, GpuError, Offscreen, Renderer, SceneTimes, Target, bench, is_software};
pub use preview::{Preview, with_dropped};
pub use scene::{Alert, Alerts, Emphasis, Hit, Item, Scene, Tint, Tints};
pub use text::{FallbackFont, Font, fallback_fonts};
pub use theme::{Colour, Theme};
