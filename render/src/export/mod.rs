//! A scene as a file or a small image. None of it needs a graphics driver.

mod minimap;
mod png;
mod raster;
mod svg;

use crowfoot_layout::Rect;
use crowfoot_schema::Point;
pub use minimap::Minimap;
pub use png::PictureError;

use crate::{Item, Scene};

const MARGIN: i32 = 32;

impl Scene {
    /// What a picture of the scene covers.
    fn frame(&self) -> Rect {
        self.picture().bounds().unwrap_or(Rect::new(Point::default(), Point::new(256, 96))).grown(MARGIN)
    }

    /// From the bottom up, in an order that does not depend on ids.
    fn in_drawing_order(&self, area: Rect) -> Vec<Item> {
        let mut items: Vec<_> = self.drawn_in(area).collect();
        items.sort_by_cached_key(|&item| match item {
            Item::Group(_) => (0, None, Some(self.height(item))),
            Item::Line(id) => {
                let course = self.picture().line(id).map(|line| &line.points);
                (1 + u8::from(self.tints.lines.contains_key(&id)), course, None)
            }
            Item::Note(_) => (4, None, Some(self.height(item))),
            Item::Card(_) => (3, None, Some(self.height(item))),
        });
        items
    }
}
