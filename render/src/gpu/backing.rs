//! While a view only pans, it is copied from a larger picture that is drawn now and then. A software
//! rasteriser copies a frame several times faster than it draws one; a GPU has no need of this.

use super::pipelines::texture;
use super::{Renderer, Target, begin_pass};
use crate::scene::Bookmark;
use crate::{Camera, Canvas, Scene};

/// How many pixels the picture has beyond each side of the view.
const MARGIN: f32 = 256.0;
/// The picture lies ahead of the view by this many steps of the pan, as far as the margin allows.
const STEPS_AHEAD: f32 = 12.0;

/// All that a frame depends on, but for where it is.
#[derive(Clone, Copy, PartialEq)]
struct Sight {
    renderer: u64,
    bookmark: Bookmark,
    dim: f32,
    zoom: f32,
    pixels_per_point: f32,
    size: [u32; 2],
}

struct Drawn {
    sight: Sight,
    origin: [f32; 2],
    view: wgpu::TextureView,
}

#[derive(Default)]
pub(super) struct Backing {
    /// Of the last frame, with its origin.
    last: Option<(Sight, [f32; 2])>,
    drawn: Option<Drawn>,
}

impl Drawn {
    /// Where the view is in the picture, if that holds all of it.
    fn place_of(&self, sight: Sight, origin: [f32; 2]) -> Option<wgpu::Origin3d> {
        let [x, y] = [0, 1].map(|axis| origin[axis] - self.origin[axis]);
        let holds = sight == self.sight && [x, y].iter().all(|offset| (0.0..=2.0 * MARGIN).contains(offset));
        holds.then_some(wgpu::Origin3d { x: x as u32, y: y as u32, z: 0 })
    }
}

impl Backing {
    /// `None` if the frame has to be drawn as usual.
    pub fn copy(
        &mut self,
        renderer: &mut Renderer,
        encoder: &mut wgpu::CommandEncoder,
        (canvas, scene, camera): (&mut Canvas, &Scene, &Camera),
        target: Target<'_>,
    ) -> Option<()> {
        let (Camera { zoom, pixels_per_point, .. }, size) = (*camera, camera.size_in_pixels());
        let (bookmark, dim, origin) = (scene.bookmark(), scene.lighting.dim, camera.origin_in_pixels());
        let sight = Sight { renderer: renderer.identity, bookmark, dim, zoom, pixels_per_point, size };
        let last = self.last.replace((sight, origin));
        let whole = target.view.texture();
        let is_usable = target.clear && whole.usage().contains(wgpu::TextureUsages::COPY_DST);
        let [width, height] = target.room(camera).filter(|_| is_usable)?;

        if self.drawn.as_ref().and_then(|drawn| drawn.place_of(sight, origin)).is_none() {
            let (_, from) = last.filter(|&(last, from)| last == sight && from != origin)?;
            let step = [0, 1].map(|axis| origin[axis] - from[axis]);
            let wide = widened(camera, step).filter(|wide| renderer.has_room_for(wide.size_in_pixels()))?;
            let is_alike = |old: &Drawn| (old.sight.renderer, old.sight.size) == (sight.renderer, size);
            let view = self.drawn.take().filter(is_alike).map(|old| old.view).unwrap_or_else(|| {
                let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
                texture(&renderer.device, wide.size_in_pixels(), whole.format(), usage)
            });
            renderer.draw_afresh(encoder, canvas, scene, &wide, Target { view: &view, origin: [0; 2], clear: true });
            self.drawn = Some(Drawn { sight, origin: wide.origin_in_pixels(), view });
        }
        let drawn = self.drawn.as_ref()?;
        let source = wgpu::TexelCopyTextureInfo {
            origin: drawn.place_of(sight, origin)?,
            ..drawn.view.texture().as_image_copy()
        };
        if [width, height] != [whole.width(), whole.height()] {
            begin_pass(encoder, scene, target);
        }
        let [x, y] = target.origin;
        let destination = wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..whole.as_image_copy() };
        encoder.copy_texture_to_texture(
            source,
            destination,
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
        Some(())
    }
}

/// The camera of the larger picture. `None` if a pan of such steps would leave it before it has paid.
fn widened(camera: &Camera, step: [f32; 2]) -> Option<Camera> {
    let size = camera.size_in_pixels().map(|pixels| (pixels as f32 + 2.0 * MARGIN) / camera.pixels_per_point);
    let mut wide = Camera { size, ..*camera };
    wide.pan(step.map(|step| -(step * STEPS_AHEAD).clamp(-0.75 * MARGIN, 0.75 * MARGIN) / camera.pixels_per_point));
    step.iter().all(|step| step.abs() < MARGIN / 2.0).then_some(wide)
}
