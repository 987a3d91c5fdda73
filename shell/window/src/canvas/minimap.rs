//! The whole diagram in a corner, with the part in sight marked. Clicking or dragging goes there.

use crowfoot_render::Scene;
use egui::{
    Align2, Color32, ColorImage, Rect, Role, Sense, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};

use super::INSET;
use crate::{Cached, View, kit};

const MOST_SIZE: Vec2 = vec2(176.0, 116.0);
/// Drawing it visits every card, so it waits until the scene has been still for so long.
const REST_SECONDS: f64 = 0.2;

#[derive(Default)]
pub struct Minimap {
    image: Cached<u64, Option<Image>>,
    /// The scene's latest revision, and when it came.
    latest: Cached<u64, f64>,
}

struct Image {
    texture: TextureHandle,
    /// What it shows of the canvas.
    area: Rect,
    /// The same without its margin.
    content: Rect,
}

fn in_floats(area: crowfoot_layout::Rect) -> Rect {
    Rect::from_min_max(pos2(area.min.x as f32, area.min.y as f32), pos2(area.max.x as f32, area.max.y as f32))
}

impl Minimap {
    fn image(&mut self, ui: &Ui, scene: &Scene) -> Option<&Image> {
        let left = self.latest.get(scene.revision(), || ui.time()) + REST_SECONDS - ui.time();
        if left > 0.0 {
            ui.request_repaint_after_secs(left as f32);
            return self.image.latest()?.as_ref();
        }
        let draw = || {
            let map = scene.minimap(<[f32; 2]>::from(MOST_SIZE * ui.pixels_per_point()).map(|side| side as u32))?;
            let pixels = ColorImage::from_rgba_unmultiplied(map.size.map(|side| side as usize), &map.rgba);
            let texture = ui.load_texture("minimap", pixels, TextureOptions::LINEAR);
            Some(Image { texture, area: in_floats(map.area), content: in_floats(scene.picture().bounds()?) })
        };
        self.image.get(scene.revision(), draw).as_ref()
    }
}

/// It keeps out of `toolbar`'s way, and is left out while everything is in sight.
pub fn show(ui: &Ui, view: &mut View, toolbar: Rect) -> Option<()> {
    let visible = in_floats(view.camera.visible());
    let image = view.minimap.image(ui, &view.scene).filter(|image| !visible.contains_rect(image.content))?;
    let mut corner = view.rect.right_bottom() - Vec2::splat(INSET);
    if corner.x - MOST_SIZE.x - 2.0 * INSET < toolbar.right() {
        corner.y = toolbar.top() - INSET / 2.0;
    }
    let colours = kit::colours(ui);
    let pointed = kit::bubble(ui, "Minimap", Align2::RIGHT_BOTTOM, corner, |ui| {
        let size = image.texture.resolution_vec2() / ui.pixels_per_point();
        let (frame, response) = ui.allocate_exact_size(size.max(MOST_SIZE / 2.0), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Minimap"));
        let (painter, rect) = (ui.painter_at(frame), Rect::from_center_size(frame.center(), size));
        painter.rect_filled(frame, 5, colours.canvas);
        painter.image(image.texture.id(), rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        let map_from_canvas = egui::emath::RectTransform::from_to(image.area, rect);
        let marked = map_from_canvas.transform_rect(visible);
        let marked = Rect::from_center_size(marked.center(), marked.size().max(Vec2::splat(6.0))).intersect(frame);
        painter.rect(
            marked,
            2,
            colours.accent.gamma_multiply(0.1),
            Stroke::new(1.5, colours.accent),
            StrokeKind::Inside,
        );
        response.interact_pointer_pos().map(|at| map_from_canvas.inverse().transform_pos_clamped(at))
    });
    let centre = pointed.inner?;
    view.stop_flying();
    view.camera.centre = [centre.x.into(), centre.y.into()];
    Some(())
}
