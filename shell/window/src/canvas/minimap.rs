//! The whole diagram in a corner, with the part in sight marked. Clicking or dragging goes there.

use egui::{
    Align2, Color32, ColorImage, Rect, Role, Sense, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};

use super::INSET;
use crate::{View, kit};

const MOST_SIZE: Vec2 = vec2(176.0, 116.0);

pub struct MinimapImage {
    texture: TextureHandle,
    /// What it shows of the canvas.
    area: Rect,
}

fn in_floats(area: crowfoot_layout::Rect) -> Rect {
    Rect::from_min_max(pos2(area.min.x as f32, area.min.y as f32), pos2(area.max.x as f32, area.max.y as f32))
}

/// It keeps out of `toolbar`'s way, and waits for a drag to end before it is drawn afresh.
pub fn show(ui: &Ui, view: &mut View, toolbar: Rect, is_dragging: bool) -> Option<()> {
    let visible = in_floats(view.camera.visible());
    let revision = view.scene.revision();
    let extent =
        if is_dragging { view.extent.latest()? } else { view.extent.get(revision, || view.scene.picture().bounds()) };
    if visible.contains_rect(in_floats((*extent)?)) {
        return None;
    }
    let draw = || {
        let map = view.scene.minimap(<[f32; 2]>::from(MOST_SIZE * ui.pixels_per_point()).map(|side| side as u32))?;
        let image = ColorImage::from_rgba_unmultiplied(map.size.map(|side| side as usize), &map.rgba);
        Some(MinimapImage {
            texture: ui.load_texture("minimap", image, TextureOptions::LINEAR),
            area: in_floats(map.area),
        })
    };
    let image = if is_dragging { view.minimap.latest()? } else { view.minimap.get(revision, draw) }.as_ref()?;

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
