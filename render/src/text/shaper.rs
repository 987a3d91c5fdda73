//! Text to glyphs. Nearly every name in a schema is ASCII, and is set from a table with no lock,
//! allocation or ligature. Other text is shaped in full, and the system's fonts are read only once
//! a character turns up that the bundled ones lack.

use std::sync::{Arc, LazyLock};

use cosmic_text::fontdb::{self, Source};
use cosmic_text::{
    Attrs, AttrsList, BufferLine, CacheKey, Ellipsize, Family, FontSystem, Hinting, LineEnding, Shaping, SwashCache,
    SwashContent, Weight, Wrap,
};
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{ELLIPSIS, Font};
use crate::stamp::Mask;

const MOST_CACHED_RUNS: usize = 20_000;

/// Its place is in ems from the start of the baseline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Glyph {
    pub face: fontdb::ID,
    pub weight: Weight,
    pub id: u16,
    pub x: f32,
    pub y: f32,
}

#[derive(Default)]
struct Run {
    glyphs: Vec<Glyph>,
    width: f32,
}

struct Shaper {
    fonts: FontSystem,
    bundled: Vec<fontdb::ID>,
    has_system_fonts: bool,
    scaler: SwashCache,
    runs: FxHashMap<(Font, String), Arc<Run>>,
}

static SHAPER: LazyLock<Mutex<Shaper>> = LazyLock::new(|| {
    let mut database = fontdb::Database::new();
    let load = |font: Font| database.load_font_source(Source::Binary(Arc::new(font.bytes())));
    let bundled = Font::ALL.into_iter().flat_map(load).collect();
    let fonts = FontSystem::new_with_locale_and_db("en-US".to_owned(), database);
    Mutex::new(Shaper { fonts, bundled, has_system_fonts: false, scaler: SwashCache::new(), runs: Default::default() })
});

/// For each font, the printable ASCII characters in order and then the ellipsis.
static PLAIN: LazyLock<[Vec<Run>; 3]> = LazyLock::new(|| {
    let mut shaper = SHAPER.lock();
    let characters = (' '..='~').chain([ELLIPSIS]);
    Font::ALL
        .map(|font| characters.clone().map(|plain| shaper.shape(font, &plain.to_string(), Shaping::Basic)).collect())
});

fn plain_index(character: char) -> Option<usize> {
    match character {
        ' '..='~' => Some(character as usize - ' ' as usize),
        ELLIPSIS => Some('~' as usize + 1 - ' ' as usize),
        _ => None,
    }
}

/// Visits the glyphs of one harmless line, and returns its width in ems.
pub(crate) fn for_each_glyph(font: Font, text: &str, mut visit: impl FnMut(Glyph)) -> f32 {
    let mut set = |x: f32, run: &Run| {
        run.glyphs.iter().for_each(|glyph| visit(Glyph { x: x + glyph.x, ..*glyph }));
        x + run.width
    };
    if text.chars().all(|character| plain_index(character).is_some()) {
        let table = &PLAIN[font as usize];
        return text.chars().filter_map(plain_index).fold(0.0, |x, index| set(x, &table[index]));
    }
    let run = SHAPER.lock().run(font, text);
    set(0.0, &run)
}

pub(crate) fn glyph_mask(key: CacheKey) -> Option<Mask> {
    let shaper = &mut *SHAPER.lock();
    let image = shaper.scaler.get_image_uncached(&mut shaper.fonts, key)?;
    let coverage = match image.content {
        SwashContent::Mask => image.data,
        SwashContent::Color | SwashContent::SubpixelMask => image.data.into_iter().skip(3).step_by(4).collect(),
    };
    let placement = image.placement;
    Some(Mask { offset: [placement.left, -placement.top], size: [placement.width, placement.height], coverage })
}

/// One of the system's fonts.
pub struct FallbackFont {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Which face of a collection.
    pub index: u32,
}

/// The system's fonts that the canvas would use for this text, so that the panels can show it too.
pub fn fallback_fonts(text: &str) -> Vec<FallbackFont> {
    let unusual = text.chars().filter(|&character| plain_index(character).is_none()).unique().collect::<String>();
    if unusual.is_empty() {
        return Vec::new();
    }
    let mut shaper = SHAPER.lock();
    let run = shaper.run(Font::Sans, &super::harmless(&unusual));
    let faces = run.glyphs.iter().map(|glyph| glyph.face).unique().filter(|face| !shaper.bundled.contains(face));
    let database = shaper.fonts.db();
    let read = |face| {
        let name = database.face(face)?.post_script_name.clone();
        database.with_face_data(face, |bytes, index| FallbackFont { name, bytes: bytes.to_vec(), index })
    };
    faces.filter_map(read).collect()
}

impl Shaper {
    fn run(&mut self, font: Font, text: &str) -> Arc<Run> {
        let key = (font, text.to_owned());
        if let Some(run) = self.runs.get(&key) {
            return run.clone();
        }
        let mut run = self.shape(font, text, Shaping::Advanced);
        if !self.has_system_fonts && run.glyphs.iter().any(|glyph| glyph.id == 0) {
            self.has_system_fonts = true;
            self.fonts.db_mut().load_system_fonts();
            run = self.shape(font, text, Shaping::Advanced);
        }
        if self.runs.len() >= MOST_CACHED_RUNS {
            self.runs.clear();
        }
        self.runs.entry(key).or_insert(Arc::new(run)).clone()
    }

    fn shape(&mut self, font: Font, text: &str, shaping: Shaping) -> Run {
        let attributes = match font {
            Font::Sans => Attrs::new().family(Family::Name("Inter")),
            Font::Strong => Attrs::new().family(Family::Name("Inter")).weight(Weight::SEMIBOLD),
            Font::Mono => Attrs::new().family(Family::Name("JetBrains Mono")),
        };
        let mut line = BufferLine::new(text, LineEnding::None, AttrsList::new(&attributes), shaping);
        line.set_align(Some(cosmic_text::Align::Left));
        let layout = line.layout(&mut self.fonts, 1.0, None, Wrap::None, Ellipsize::None, None, 4, Hinting::Disabled);
        let laid = || layout.iter().flat_map(|line| &line.glyphs);
        // Right-to-left text does not start at zero.
        let left = laid().map(|glyph| glyph.x).reduce(f32::min).unwrap_or(0.0);
        let glyphs = laid().map(|glyph| Glyph {
            face: glyph.font_id,
            weight: glyph.font_weight,
            id: glyph.glyph_id,
            x: glyph.x + glyph.x_offset - left,
            y: glyph.y - glyph.y_offset,
        });
        Run { glyphs: glyphs.collect(), width: laid().map(|glyph| glyph.w).sum() }
    }
}
