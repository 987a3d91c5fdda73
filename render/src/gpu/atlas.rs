//! One texture of a fixed size that holds the glyphs and icons in use. When it fills, it starts again.

use std::ops::Range;

use etagere::{BucketedAtlasAllocator, size2};
use lyon::math::{Box2D, point, vector};
use rustc_hash::FxHashMap;

use super::pipelines::texture;
use crate::scene::unique_number;
use crate::stamp::Stamp;

const SIDE: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// In pixels from the place where it is stamped.
    pub area: Box2D,
    /// In texture coordinates.
    pub source: Box2D,
}

pub(super) struct Atlas {
    pub view: wgpu::TextureView,
    /// Quads that were made for another generation show the wrong glyphs.
    pub generation: u64,
    pub is_full: bool,
    allocator: BucketedAtlasAllocator,
    entries: FxHashMap<Stamp, Option<Entry>>,
    /// A copy, so that all the glyphs that a frame adds go up in one write.
    pixels: Vec<u8>,
    unsent_rows: Vec<Range<usize>>,
}

impl Atlas {
    /// Each has its own texture, so that frames already recorded with the last one stay right.
    pub fn new(device: &wgpu::Device) -> Self {
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        Self {
            view: texture(device, [SIDE as u32; 2], wgpu::TextureFormat::R8Unorm, usage),
            generation: unique_number(),
            is_full: false,
            allocator: BucketedAtlasAllocator::new(size2(SIDE as i32, SIDE as i32)),
            entries: FxHashMap::default(),
            pixels: vec![0; SIDE * SIDE],
            unsent_rows: Vec::new(),
        }
    }

    /// `None` for a blank, or if there is no room.
    pub fn entry(&mut self, stamp: Stamp) -> Option<Entry> {
        if let Some(&entry) = self.entries.get(&stamp) {
            return entry;
        }
        let entry = self.add(stamp);
        self.entries.insert(stamp, entry);
        entry
    }

    fn add(&mut self, stamp: Stamp) -> Option<Entry> {
        let mask = stamp.mask();
        let [width, height] = mask.size.map(|length| length as usize);
        if width == 0 || height == 0 {
            return None;
        }
        // A blank border keeps neighbours out of a stretched glyph.
        let slot = self.allocator.allocate(size2(width as i32 + 2, height as i32 + 2));
        self.is_full |= slot.is_none();
        let corner = slot?.rectangle.min.to_usize();
        let (left, top) = (corner.x + 1, corner.y + 1);
        for (y, row) in (top..).zip(mask.coverage.chunks_exact(width)) {
            self.pixels[y * SIDE + left..][..width].copy_from_slice(row);
        }
        self.unsent_rows.push(top..top + height);
        let from = |x: f32, y: f32| Box2D::new(point(x, y), point(x, y) + vector(width as f32, height as f32));
        let texel = (SIDE as f32).recip();
        Some(Entry {
            area: from(mask.offset[0] as f32, mask.offset[1] as f32),
            source: from(left as f32, top as f32).scale(texel, texel),
        })
    }

    pub fn upload(&mut self, queue: &wgpu::Queue) {
        for rows in super::layer::joined(&mut self.unsent_rows, 16) {
            let mut destination = self.view.texture().as_image_copy();
            destination.origin.y = rows.start as u32;
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE as u32), ..Default::default() };
            let size = wgpu::Extent3d { width: SIDE as u32, height: rows.len() as u32, depth_or_array_layers: 1 };
            queue.write_texture(destination, &self.pixels[rows.start * SIDE..rows.end * SIDE], layout, size);
        }
    }
}
