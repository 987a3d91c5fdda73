//! A scene as a file or a small image. None of it needs a graphics driver.

mod minimap;
mod png;
mod raster;
mod svg;

use crowfoot_layout::Rect;
use crowfoot_schema::Point;
use itertools::Itertools;
pub use minimap::Minimap;
pub use png::PictureError;

use crate::scene::{Height, Part, Track};
use crate::{Item, Scene};

const MARGIN: i32 = 32;

impl Scene {
    /// What a picture of the scene covers.
    fn frame(&self) -> Rect {
        self.picture().bounds().unwrap_or(Rect::new(Point::default(), Point::new(256, 96))).grown(MARGIN)
    }

    /// From the bottom up, in an order that does not depend on ids.
    fn in_drawing_order(&self, parts: impl Iterator<Item = Part>) -> impl Iterator<Item = Part> {
        parts.sorted_by_cached_key(|&part| match part {
            Part::Item(item @ Item::Group(_)) => Rank::Group(self.height(item)),
            Part::Track(track) => Rank::Track(track),
            Part::Item(Item::Line(line)) => {
                Rank::Line(self.picture().line(line).map(|line| (&line.points[..], line.is_virtual)))
            }
            Part::Item(item @ Item::Card(_)) => Rank::Card(self.height(item)),
            Part::Item(item @ Item::Note(_)) => Rank::Note(self.height(item)),
        })
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank<'a> {
    Group(Height),
    Track(Track),
    Line(Option<(&'a [Point], bool)>),
    Card(Height),
    Note(Height),
}
