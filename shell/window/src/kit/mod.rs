//! The look of the panels: a style made from the canvas's theme, and the few widgets they are built of.

mod button;
mod field;
mod frame;
mod icon;
mod row;
mod style;
mod text;

pub use button::{Button, dropdown, segmented, switch};
pub use field::{Field, LiveField, submitted};
pub use frame::{bar, bubble, divider, drawer, floating, footer, heading_row, trailing};
pub use icon::{Icon, logo};
pub use row::{ROW_HEIGHT, Row, reveal_row, rows, rows_of, step_through};
pub use style::{Colours, colour, colours, install, mono, sans, strong, theme};
pub use text::{badge, caption, code, counted, muted, one_line, problem, section, sentence};
