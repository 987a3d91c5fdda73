//! A scene as PNG. It is drawn in bands that stream into the encoder, so memory does not grow with its area.

use std::io::{self, Write};

use crowfoot_layout::Rect;
use crowfoot_schema::Point;
use rayon::prelude::*;

use super::raster::{Masks, Raster};
use crate::paint::{LEAST_ZOOM_FOR_HOPS, Painter};

use crate::{Detail, Scene};

const MOST_PIXELS: u64 = 8_000_000_000;
const LONGEST_SIDE: u64 = 1_000_000;
/// Up to this many pixels, a picture is drawn at twice its size and compressed harder.
const SMALL_PICTURE: f32 = 36e6;
/// Image libraries refuse much more than this, so a picture shrinks towards it while it stays legible.
const USUAL_PIXELS: f32 = 170e6;
const VAST_PICTURE: f32 = 500e6;
const LEAST_LEGIBLE_SCALE: f32 = 0.7;
const BAND_BYTES: u32 = 32 << 20;
const TILE: [u32; 2] = [2048, 512];

#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error(
        "the picture would be {0} by {1} pixels, past the limit of {MOST_PIXELS} in all and {LONGEST_SIDE} a side; \
         export SVG or a context view instead"
    )]
    TooLarge(u64, u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Scene {
    /// Every column is legible, however large the diagram.
    pub fn write_png(&self, out: impl Write) -> Result<(), PictureError> {
        let frame = self.frame();
        let area = frame.width() as f32 * frame.height() as f32;
        let shrunk = (USUAL_PIXELS / area).sqrt().clamp(LEAST_LEGIBLE_SCALE, 1.0);
        self.encode(frame, if area * 4.0 <= SMALL_PICTURE { 2.0 } else { shrunk }, out)
    }

    /// No side is longer than `longest_side` pixels. A large diagram shows less detail, as on screen.
    pub fn bounded_png(&self, longest_side: u32) -> Result<Vec<u8>, PictureError> {
        let frame = self.frame();
        let mut bytes = Vec::new();
        self.encode(frame, (longest_side as f32 / frame.width().max(frame.height()) as f32).min(1.5), &mut bytes)?;
        Ok(bytes)
    }

    fn encode(&self, frame: Rect, scale: f32, out: impl Write) -> Result<(), PictureError> {
        let [width, height] = [frame.width(), frame.height()].map(|length| ((length as f32 * scale) as u64).max(1));
        if width.max(height) > LONGEST_SIDE || width * height > MOST_PIXELS {
            return Err(PictureError::TooLarge(width, height));
        }

        let (width, height) = (width as u32, height as u32);
        let mut encoder = png::Encoder::new(out, width, height);
        encoder.set_color(png::ColorType::Rgb);
        // The quickest compressor makes files several times larger, but only it keeps a vast picture to seconds.
        encoder.set_deflate_compression(match (width as f32) * (height as f32) {
            ..=SMALL_PICTURE => png::DeflateCompression::Level(6),
            ..=VAST_PICTURE => png::DeflateCompression::Level(2),
            _ => png::DeflateCompression::FdeflateUltraFast,
        });
        encoder.set_filter(png::Filter::Up);
        let mut writer = encoder.write_header().map_err(io::Error::other)?;
        let mut stream = writer.stream_writer_with_size(1 << 16).map_err(io::Error::other)?;

        let masks = Masks::default();
        let origin = [frame.min.x, frame.min.y].map(|at| (at as f32 * scale).round());
        let band_height = (BAND_BYTES / (width * 4)).clamp(16, TILE[1]);
        let mut row = Vec::new();
        for top in (0..height).step_by(band_height as usize) {
            let rows = band_height.min(height - top);
            let draw = |left: u32| {
                let corner = [origin[0] + left as f32, origin[1] + top as f32];
                self.tile(frame, scale, corner, [TILE[0].min(width - left), rows], &masks)
            };
            let tiles: Vec<_> = (0..width).into_par_iter().step_by(TILE[0] as usize).filter_map(draw).collect();
            for y in 0..rows {
                row.clear();
                tiles.iter().for_each(|tile| tile.append_rgb_row(y, &mut row));
                stream.write_all(&row)?;
            }
        }
        stream.finish().map_err(io::Error::other)?;
        Ok(writer.finish().map_err(io::Error::other)?)
    }

    fn tile<'a>(
        &self,
        frame: Rect,
        scale: f32,
        corner: [f32; 2],
        size: [u32; 2],
        masks: &'a Masks,
    ) -> Option<Raster<'a>> {
        let mut raster = Raster::new(size, corner, scale, self.theme().canvas, masks)?;
        let on_canvas = |[x, y]: [u32; 2]| {
            Point::new(((corner[0] + x as f32) / scale) as i32, ((corner[1] + y as f32) / scale) as i32)
        };
        let area = Rect::spanning(on_canvas([0, 0]), on_canvas(size)).grown((3.0 / scale) as i32);
        let mut painter = Painter::new(self, Detail::at(scale), scale >= LEAST_ZOOM_FOR_HOPS, area);
        for part in self.in_drawing_order(self.drawn_in(area)) {
            raster.draw(painter.paint(part));
        }
        raster.draw(painter.paint_labels(frame, scale));
        raster.draw(painter.paint_if_empty(frame));
        Some(raster)
    }
}
