//! Line icons, drawn on a grid of 24 so that they are sharp at any scale.

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};

#[derive(Clone, Copy)]
enum Mark {
    /// An open line through `x, y, x, y, ...`.
    Line(&'static [u8]),
    Loop(&'static [u8]),
    /// Two opposite corners.
    Frame([u8; 4]),
    /// A centre and a radius.
    Ring([u8; 3]),
    Dot([u8; 3]),
    /// A centre, two radii, and the degrees at which it starts and ends, clockwise from the right.
    Arc([u8; 4], i16, i16),
}

use Mark::{Arc, Dot, Frame, Line, Loop, Ring};

#[derive(Clone, Copy)]
pub struct Icon(&'static [Mark]);

impl Icon {
    pub const AGENT: Self =
        Self(&[Frame([4, 8, 20, 20]), Line(&[12, 8, 12, 4]), Dot([12, 3, 1]), Dot([9, 14, 1]), Dot([15, 14, 1])]);
    pub const ALERT: Self = Self(&[Loop(&[12, 3, 22, 20, 2, 20]), Line(&[12, 9, 12, 14]), Dot([12, 17, 1])]);
    pub const ALIGN_BOTTOM: Self = Self(&[Line(&[3, 21, 21, 21]), Frame([5, 4, 10, 17]), Frame([14, 10, 19, 17])]);
    pub const ALIGN_CENTRE: Self = Self(&[Line(&[12, 2, 12, 22]), Frame([4, 5, 20, 10]), Frame([7, 14, 17, 19])]);
    pub const ALIGN_LEFT: Self = Self(&[Line(&[3, 3, 3, 21]), Frame([7, 5, 20, 10]), Frame([7, 14, 14, 19])]);
    pub const ALIGN_MIDDLE: Self = Self(&[Line(&[2, 12, 22, 12]), Frame([5, 4, 10, 20]), Frame([14, 7, 19, 17])]);
    pub const ALIGN_RIGHT: Self = Self(&[Line(&[21, 3, 21, 21]), Frame([4, 5, 17, 10]), Frame([10, 14, 17, 19])]);
    pub const ALIGN_TOP: Self = Self(&[Line(&[3, 3, 21, 3]), Frame([5, 7, 10, 20]), Frame([14, 7, 19, 14])]);
    pub const ARRANGE: Self = Self(&[
        Frame([2, 9, 9, 15]),
        Frame([15, 3, 22, 9]),
        Frame([15, 15, 22, 21]),
        Line(&[15, 6, 12, 6, 12, 18, 15, 18]),
        Line(&[9, 12, 12, 12]),
    ]);
    pub const ARROW_LEFT: Self = Self(&[Line(&[20, 12, 4, 12]), Line(&[10, 6, 4, 12, 10, 18])]);
    pub const ARROW_RIGHT: Self = Self(&[Line(&[4, 12, 20, 12]), Line(&[14, 6, 20, 12, 14, 18])]);
    pub const CHECK: Self = Self(&[Line(&[5, 13, 10, 18, 19, 7])]);
    pub const CHEVRON_DOWN: Self = Self(&[Line(&[7, 10, 12, 15, 17, 10])]);
    pub const CHEVRON_LEFT: Self = Self(&[Line(&[14, 7, 9, 12, 14, 17])]);
    pub const CHEVRON_RIGHT: Self = Self(&[Line(&[10, 7, 15, 12, 10, 17])]);
    pub const CLOSE: Self = Self(&[Line(&[6, 6, 18, 18]), Line(&[18, 6, 6, 18])]);
    pub const CODE: Self = Self(&[Line(&[8, 6, 2, 12, 8, 18]), Line(&[16, 6, 22, 12, 16, 18])]);
    pub const COLUMN: Self = Self(&[Loop(&[12, 7, 17, 12, 12, 17, 7, 12])]);
    pub const COMMAND: Self = Self(&[Line(&[4, 6, 10, 12, 4, 18]), Line(&[13, 19, 21, 19])]);
    pub const COMPARE: Self = Self(&[
        Line(&[4, 8, 20, 8]),
        Line(&[16, 4, 20, 8, 16, 12]),
        Line(&[20, 16, 4, 16]),
        Line(&[8, 12, 4, 16, 8, 20]),
    ]);
    pub const COPY: Self = Self(&[Frame([8, 8, 21, 21]), Line(&[4, 16, 3, 15, 3, 4, 4, 3, 15, 3, 16, 4])]);
    pub const DATABASE: Self = Self(&[
        Arc([12, 6, 8, 3], 0, 360),
        Arc([12, 12, 8, 3], 0, 180),
        Arc([12, 18, 8, 3], 0, 180),
        Line(&[4, 6, 4, 18]),
        Line(&[20, 6, 20, 18]),
    ]);
    pub const DOT: Self = Self(&[Dot([12, 12, 6])]);
    pub const EDIT: Self = Self(&[Loop(&[4, 20, 5, 15, 16, 4, 20, 8, 9, 19]), Line(&[13, 7, 17, 11])]);
    pub const ENUM: Self = Self(&[
        Dot([4, 6, 1]),
        Dot([4, 12, 1]),
        Dot([4, 18, 1]),
        Line(&[9, 6, 21, 6]),
        Line(&[9, 12, 21, 12]),
        Line(&[9, 18, 21, 18]),
    ]);
    pub const EXPORT: Self =
        Self(&[Line(&[4, 14, 4, 20, 20, 20, 20, 14]), Line(&[12, 15, 12, 4]), Line(&[7, 8, 12, 3, 17, 8])]);
    pub const EYE: Self = Self(&[Arc([12, 12, 10, 7], 0, 360), Ring([12, 12, 3])]);
    pub const FILE: Self = Self(&[Loop(&[5, 3, 14, 3, 19, 8, 19, 21, 5, 21]), Line(&[14, 3, 14, 8, 19, 8])]);
    pub const FIT: Self = Self(&[
        Line(&[4, 9, 4, 4, 9, 4]),
        Line(&[15, 4, 20, 4, 20, 9]),
        Line(&[20, 15, 20, 20, 15, 20]),
        Line(&[9, 20, 4, 20, 4, 15]),
    ]);
    pub const FOCUS: Self = Self(&[Ring([12, 12, 9]), Ring([12, 12, 4]), Dot([12, 12, 1])]);
    pub const FOLDER: Self = Self(&[Loop(&[3, 5, 9, 5, 11, 8, 21, 8, 21, 19, 3, 19])]);
    pub const GROUP: Self = Self(&[Frame([3, 3, 21, 21]), Frame([7, 7, 13, 11]), Frame([11, 13, 17, 17])]);
    pub const HISTORY: Self = Self(&[Ring([12, 12, 9]), Line(&[12, 7, 12, 12, 16, 14])]);
    pub const IMPACT: Self = Self(&[Line(&[2, 12, 6, 12, 9, 4, 15, 20, 18, 12, 22, 12])]);
    pub const INDEX: Self = Self(&[Loop(&[13, 3, 5, 14, 11, 14, 11, 21, 19, 10, 13, 10])]);
    pub const INFO: Self = Self(&[Ring([12, 12, 9]), Line(&[12, 11, 12, 17]), Dot([12, 8, 1])]);
    pub const KEY: Self = Self(&[Ring([8, 16, 4]), Line(&[11, 13, 20, 4]), Line(&[16, 8, 19, 11])]);
    pub const LAYERS: Self = Self(&[Loop(&[12, 4, 22, 9, 12, 14, 2, 9]), Line(&[2, 15, 12, 20, 22, 15])]);
    pub const LINK: Self = Self(&[Line(&[2, 12, 22, 12]), Line(&[22, 6, 14, 12, 22, 18]), Line(&[7, 7, 7, 17])]);
    pub const LINT: Self =
        Self(&[Loop(&[12, 3, 20, 6, 20, 13, 17, 18, 12, 21, 7, 18, 4, 13, 4, 6]), Line(&[9, 12, 11, 14, 15, 10])]);
    pub const MAP: Self = Self(&[
        Ring([12, 5, 3]),
        Ring([5, 18, 3]),
        Ring([19, 18, 3]),
        Line(&[10, 8, 7, 15]),
        Line(&[14, 8, 17, 15]),
        Line(&[8, 18, 16, 18]),
    ]);
    pub const MINUS: Self = Self(&[Line(&[5, 12, 19, 12])]);
    pub const MORE: Self = Self(&[Dot([5, 12, 1]), Dot([12, 12, 1]), Dot([19, 12, 1])]);
    pub const NOTE: Self = Self(&[Loop(&[4, 4, 20, 4, 20, 14, 14, 20, 4, 20]), Line(&[14, 20, 14, 14, 20, 14])]);
    pub const PANEL_LEFT: Self = Self(&[Frame([3, 4, 21, 20]), Line(&[9, 4, 9, 20])]);
    pub const PANEL_RIGHT: Self = Self(&[Frame([3, 4, 21, 20]), Line(&[15, 4, 15, 20])]);
    pub const PATH: Self = Self(&[Ring([5, 18, 3]), Ring([19, 6, 3]), Line(&[8, 18, 12, 18, 12, 6, 16, 6])]);
    pub const PAUSE: Self = Self(&[Frame([6, 5, 10, 19]), Frame([14, 5, 18, 19])]);
    pub const PIN: Self = Self(&[Loop(&[8, 3, 16, 3, 15, 10, 19, 15, 5, 15, 9, 10]), Line(&[12, 15, 12, 22])]);
    pub const PLAY: Self = Self(&[Loop(&[7, 4, 20, 12, 7, 20])]);
    pub const PLUS: Self = Self(&[Line(&[5, 12, 19, 12]), Line(&[12, 5, 12, 19])]);
    pub const REDO: Self = Self(&[
        Line(&[15, 4, 20, 9, 15, 14]),
        Line(&[20, 9, 9, 9]),
        Arc([9, 14, 5, 5], 90, 270),
        Line(&[9, 19, 13, 19]),
    ]);
    pub const REFERENCE: Self = Self(&[
        Arc([7, 12, 5, 5], 90, 270),
        Arc([17, 12, 5, 5], -90, 90),
        Line(&[7, 7, 10, 7]),
        Line(&[7, 17, 10, 17]),
        Line(&[14, 7, 17, 7]),
        Line(&[14, 17, 17, 17]),
        Line(&[8, 12, 16, 12]),
    ]);
    pub const REFRESH: Self = Self(&[Arc([12, 12, 8, 8], 15, 330), Line(&[20, 3, 20, 9, 14, 9])]);
    pub const REQUIRED: Self = Self(&[Loop(&[12, 7, 17, 12, 12, 17, 7, 12]), Dot([12, 12, 3])]);
    pub const SAVE: Self = Self(&[
        Loop(&[4, 4, 16, 4, 20, 8, 20, 20, 4, 20]),
        Line(&[8, 20, 8, 13, 16, 13, 16, 20]),
        Line(&[8, 4, 8, 8, 13, 8]),
    ]);
    pub const SEARCH: Self = Self(&[Ring([11, 11, 7]), Line(&[16, 16, 21, 21])]);
    pub const SPREAD_ACROSS: Self = Self(&[Line(&[3, 3, 3, 21]), Line(&[21, 3, 21, 21]), Frame([9, 7, 15, 17])]);
    pub const SPREAD_DOWN: Self = Self(&[Line(&[3, 3, 21, 3]), Line(&[3, 21, 21, 21]), Frame([7, 9, 17, 15])]);
    pub const STOP: Self = Self(&[
        Loop(&[8, 3, 16, 3, 21, 8, 21, 16, 16, 21, 8, 21, 3, 16, 3, 8]),
        Line(&[12, 7, 12, 13]),
        Dot([12, 16, 1]),
    ]);
    pub const TABLE: Self = Self(&[Frame([3, 4, 21, 20]), Line(&[3, 10, 21, 10]), Line(&[10, 10, 10, 20])]);
    pub const TAG: Self = Self(&[Loop(&[3, 3, 12, 3, 21, 12, 12, 21, 3, 12]), Dot([8, 8, 1])]);
    pub const TILDE: Self = Self(&[Arc([8, 12, 4, 3], 180, 360), Arc([16, 12, 4, 3], 0, 180)]);
    pub const TRASH: Self =
        Self(&[Line(&[4, 7, 20, 7]), Line(&[6, 7, 7, 21, 17, 21, 18, 7]), Line(&[9, 7, 9, 3, 15, 3, 15, 7])]);
    pub const UNDO: Self = Self(&[
        Line(&[9, 4, 4, 9, 9, 14]),
        Line(&[4, 9, 15, 9]),
        Arc([15, 14, 5, 5], -90, 90),
        Line(&[15, 19, 11, 19]),
    ]);
    pub const UNIQUE: Self = Self(&[Line(&[12, 4, 12, 20]), Line(&[5, 8, 19, 16]), Line(&[5, 16, 19, 8])]);

    pub fn paint(self, painter: &Painter, centre: Pos2, size: f32, colour: Color32) {
        let scale = size / 24.0;
        let stroke = Stroke::new((1.9 * scale).min(2.0), colour);
        let at = |x: u8, y: u8| centre + (vec2(x.into(), y.into()) - vec2(12.0, 12.0)) * scale;
        let points = |numbers: &[u8]| numbers.chunks_exact(2).map(|pair| at(pair[0], pair[1])).collect();
        painter.extend(self.0.iter().map(|&mark| match mark {
            Line(numbers) => Shape::line(points(numbers), stroke),
            Loop(numbers) => Shape::closed_line(points(numbers), stroke),
            Frame([left, top, right, bottom]) => Shape::rect_stroke(
                Rect::from_min_max(at(left, top), at(right, bottom)),
                2.0 * scale,
                stroke,
                StrokeKind::Middle,
            ),
            Ring([x, y, radius]) => Shape::circle_stroke(at(x, y), f32::from(radius) * scale, stroke),
            Dot([x, y, radius]) => Shape::circle_filled(at(x, y), (f32::from(radius) + 0.5) * scale, colour),
            Arc([x, y, across, down], from, to) => {
                let radii = vec2(across.into(), down.into()) * scale;
                let on_arc = |degrees: i16| at(x, y) + egui::Vec2::angled(f32::from(degrees).to_radians()) * radii;
                Shape::line((from..=to).step_by(15).map(on_arc).collect(), stroke)
            }
        }));
    }
}

/// The product's mark: a crow's foot on a tile.
pub fn logo(ui: &mut egui::Ui, size: f32) {
    let (rect, colours) = (ui.allocate_space(vec2(size, size)).1, super::colours(ui));
    ui.painter().rect_filled(rect, size * 0.26, colours.accent);
    let at = |x: f32, y: f32| rect.lerp_inside(vec2(x, y));
    let stroke = Stroke::new(size * 0.08, colours.on_accent);
    for [from_x, from_y, to_x, to_y] in LOGO_STROKES {
        let ends = [at(from_x, from_y), at(to_x, to_y)];
        ui.painter().add(Shape::line(ends.to_vec(), stroke));
        ui.painter().extend(ends.map(|end| Shape::circle_filled(end, stroke.width / 2.0, stroke.color)));
    }
}

/// In shares of the tile's side.
const LOGO_STROKES: [[f32; 4]; 4] =
    [[0.2, 0.5, 0.8, 0.5], [0.48, 0.5, 0.78, 0.27], [0.48, 0.5, 0.78, 0.73], [0.33, 0.35, 0.33, 0.65]];

impl Icon {
    /// The logo as straight RGBA, for the window's title bar and the task switcher.
    pub fn logo_pixels(side: u32) -> Option<Vec<u8>> {
        let theme = crowfoot_render::Theme::LIGHT;
        let mut pixmap = tiny_skia::Pixmap::new(side, side)?;
        let mut stroke = |path: tiny_skia::PathBuilder, width: f32, colour: crowfoot_render::Colour| {
            let mut paint = tiny_skia::Paint::default();
            paint.set_color_rgba8(colour.0, colour.1, colour.2, 255);
            let (line_cap, line_join) = (tiny_skia::LineCap::Round, tiny_skia::LineJoin::Round);
            let stroke = tiny_skia::Stroke { width, line_cap, line_join, ..Default::default() };
            let scale = tiny_skia::Transform::from_scale(side as f32, side as f32);
            path.finish().map(|path| pixmap.stroke_path(&path, &paint, &stroke, scale, None))
        };
        // A small square under a wide pen is a tile with round corners.
        let (mut tile, mut foot) = (tiny_skia::PathBuilder::new(), tiny_skia::PathBuilder::new());
        tile.push_rect(tiny_skia::Rect::from_ltrb(0.26, 0.26, 0.74, 0.74)?);
        for [from_x, from_y, to_x, to_y] in LOGO_STROKES {
            foot.move_to(from_x, from_y);
            foot.line_to(to_x, to_y);
        }
        stroke(tile, 0.5, theme.accent).and(stroke(foot, 0.08, theme.on_accent))?;
        Some(pixmap.take_demultiplied())
    }
}
