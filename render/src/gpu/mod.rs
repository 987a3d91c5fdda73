//! The canvas on wgpu.
//!
//! Everything is a quad whose corners are a canvas position and an offset in pixels. The vertex
//! shader snaps the position to the pixel grid, so the insides of cards and the straight parts of
//! lines are crisp without antialiasing, and go through a pipeline that neither blends nor computes.
//! Only curves and glyphs, which are small, go through the one that does. Quads are indexed rather
//! than instanced, because a software rasteriser pays for each instance as for a draw call.

mod atlas;
mod backing;
mod bench;
mod canvas;
mod layer;
mod mesh;
mod offscreen;
mod pipelines;

use atlas::Atlas;
pub use bench::{BenchReport, SceneTimes, bench};
pub use canvas::Canvas;
pub use offscreen::{FrameTime, GpuError, Offscreen};
use pipelines::{Pipelines, Uniforms};

use crate::{Camera, Colour, Scene};

/// Where a frame goes. The camera gives the viewport's size.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub view: &'a wgpu::TextureView,
    /// The viewport's top-left corner, in pixels.
    pub origin: [u32; 2],
    /// Whether to clear the whole texture, which is the quickest start to a frame, or only the viewport.
    pub clear: bool,
}

impl Target<'_> {
    /// The part of the viewport that the texture has, if any. In a resize the two can disagree for a frame.
    fn room(&self, camera: &Camera) -> Option<[u32; 2]> {
        let (texture, [left, top], [width, height]) = (self.view.texture(), self.origin, camera.size_in_pixels());
        let room = [width.min(texture.width().saturating_sub(left)), height.min(texture.height().saturating_sub(top))];
        Some(room).filter(|room| !room.contains(&0))
    }
}

/// What all canvases on one device share. After a lost device, make a new one: they refill themselves.
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    atlas: Atlas,
    identity: u64,
    is_software: bool,
}

impl Renderer {
    /// Colours are mixed as they are stored, so the format must not be an sRGB one.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: wgpu::TextureFormat) -> Self {
        let (pipelines, atlas) = (Pipelines::new(device, format), Atlas::new(device));
        let (identity, is_software) = (crate::scene::unique_number(), is_software(device));
        Self { device: device.clone(), queue: queue.clone(), pipelines, atlas, identity, is_software }
    }

    /// Records a frame, at most once for each canvas between submits. Returns whether one more frame
    /// is wanted: text is sharpened once the zoom has come to rest.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        canvas: &mut Canvas,
        scene: &Scene,
        camera: &Camera,
        target: Target<'_>,
    ) -> bool {
        let mut backing = std::mem::take(&mut canvas.backing);
        let is_copied = self.is_software && backing.copy(self, encoder, (canvas, scene, camera), target).is_some();
        let wants_another = !is_copied && self.draw_afresh(encoder, canvas, scene, camera, target);
        canvas.backing = backing;
        wants_another
    }

    fn has_room_for(&self, size: [u32; 2]) -> bool {
        size.iter().all(|&side| side <= self.device.limits().max_texture_dimension_2d)
    }

    fn draw_afresh(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        canvas: &mut Canvas,
        scene: &Scene,
        camera: &Camera,
        target: Target<'_>,
    ) -> bool {
        let wants_another = canvas.prepare(self, scene, camera, !target.clear);
        let mut pass = begin_pass(encoder, scene, target);
        if let Some([width, height]) = target.room(camera) {
            let [left, top] = target.origin;
            pass.set_viewport(left as f32, top as f32, width as f32, height as f32, 0.0, 1.0);
            pass.set_scissor_rect(left, top, width, height);
            let uniforms = Uniforms {
                background: background(scene).map(|channel| channel as f32),
                dim: scene.lighting.dim,
                origin: camera.origin_in_pixels(),
                size: [width as f32, height as f32],
                scale: camera.scale(),
                stretch: 1.0,
                padding: [0.0; 2],
            };
            canvas.record(self, uniforms, &mut pass);
        }
        wants_another
    }
}

/// Such a device pans faster on a target that can be copied to.
pub fn is_software(device: &wgpu::Device) -> bool {
    device.adapter_info().device_type == wgpu::DeviceType::Cpu
}

fn background(scene: &Scene) -> [f64; 3] {
    let Colour(red, green, blue) = scene.theme().canvas;
    [red, green, blue].map(|channel| f64::from(channel) / 255.0)
}

fn begin_pass<'a>(encoder: &'a mut wgpu::CommandEncoder, scene: &Scene, target: Target<'_>) -> wgpu::RenderPass<'a> {
    let [r, g, b] = background(scene);
    let load = if target.clear { wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }) } else { wgpu::LoadOp::Load };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("canvas"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: target.view,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
        })],
        ..Default::default()
    })
}
