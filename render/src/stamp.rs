//! Glyphs and icons as coverage masks at one size in pixels, for the GPU's atlas and for PNG.

use cosmic_text::{CacheKey, CacheKeyFlags};
use tiny_skia::{FillRule, LineCap, LineJoin, Stroke, Transform};

use crate::icon::{ICON_SIZE, ICON_STROKE, Icon};
use crate::shape::{Text, skia_path};
use crate::text::{for_each_glyph, glyph_mask};

/// Sizes are rounded to this fraction of a pixel, so that nearby zooms share their masks.
const SIZE_STEPS: f32 = 4.0;
/// Larger glyphs are put on whole pixels: nobody sees the difference, and each needs one mask, not four.
const LARGEST_BETWEEN_PIXELS: f32 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stamp {
    Glyph(CacheKey),
    Icon { icon: Icon, size_in_steps: u32 },
}

#[derive(Debug, Default)]
pub(crate) struct Mask {
    /// From the place where it is stamped to its top-left corner.
    pub offset: [i32; 2],
    pub size: [u32; 2],
    pub coverage: Vec<u8>,
}

impl Stamp {
    pub fn icon(icon: Icon, scale: f32) -> Self {
        Self::Icon { icon, size_in_steps: (ICON_SIZE * scale * SIZE_STEPS).round() as u32 }
    }

    /// Each glyph of the text, with its place in pixels from the start of the baseline.
    pub fn each_of(text: &Text, scale: f32, mut visit: impl FnMut(Self, [i32; 2])) {
        let exact_size = text.style.size * scale;
        let size = (exact_size * SIZE_STEPS).round().max(1.0) / SIZE_STEPS;
        for_each_glyph(text.style.font, &text.text, |glyph| {
            let x = glyph.x * exact_size;
            let at = (if size > LARGEST_BETWEEN_PIXELS { x.round() } else { x }, (glyph.y * exact_size).round());
            let (key, x, y) = CacheKey::new(glyph.face, glyph.id, size, at, glyph.weight, CacheKeyFlags::empty());
            visit(Self::Glyph(key), [x, y]);
        });
    }

    /// Empty for a space.
    pub fn mask(self) -> Mask {
        match self {
            Self::Glyph(key) => glyph_mask(key),
            Self::Icon { icon, size_in_steps } => icon_mask(icon, size_in_steps as f32 / SIZE_STEPS),
        }
        .unwrap_or_default()
    }
}

fn icon_mask(icon: Icon, size: f32) -> Option<Mask> {
    let reach = (size / 2.0).ceil() as u32;
    let side = 2 * reach + 1;
    let (scale, middle) = (size / ICON_SIZE, side as f32 / 2.0);
    let path = skia_path(&icon.path(), |spot| spot)?;
    let pen = Stroke { width: ICON_STROKE, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
    let place = Transform::from_scale(scale, scale).post_translate(middle, middle);
    let mut mask = tiny_skia::Mask::new(side, side)?;
    mask.fill_path(&path.stroke(&pen, scale)?, FillRule::Winding, true, place);
    if icon.is_filled() {
        mask.fill_path(&path, FillRule::Winding, true, place);
    }
    Some(Mask { offset: [-(reach as i32); 2], size: [side; 2], coverage: mask.data().to_vec() })
}
