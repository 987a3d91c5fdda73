//! Puts the canvas and then the panels on the window's surface, and starts afresh if the device is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context as _, Result, bail};
use crowfoot_render::{GpuError, Renderer, Target};
use egui::epaint::ImageDelta;
use egui::{ClippedPrimitive, FullOutput, TextureId};
use egui_wgpu::{RendererOptions, ScreenDescriptor};
use rustc_hash::FxHashMap;
use wgpu::CurrentSurfaceTexture;
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use crate::View;

/// A driver that fails this many times with no good frame in between is not going to work.
const MOST_RESTARTS: u32 = 5;

pub struct Painter {
    instance: wgpu::Instance,
    window: Arc<Window>,
    gpu: Option<Gpu>,
    /// What each of egui's textures was made from, since egui sends it only once.
    textures: FxHashMap<TextureId, Vec<ImageDelta>>,
    restarts: u32,
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    canvas: Renderer,
    panels: egui_wgpu::Renderer,
    is_lost: Arc<AtomicBool>,
}

impl Painter {
    pub fn new(display: OwnedDisplayHandle, window: Arc<Window>) -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(display)));
        let gpu = Gpu::new(&instance, &window)
            .context("the window cannot draw (`crowfoot export SOURCE --to png` needs no graphics driver)")?;
        Ok(Self { instance, window, gpu: Some(gpu), textures: FxHashMap::default(), restarts: 0 })
    }

    pub fn largest_texture(&self) -> usize {
        let limits = self.gpu.as_ref().map_or_else(wgpu::Limits::downlevel_defaults, |gpu| gpu.device.limits());
        limits.max_texture_dimension_2d as usize
    }

    pub fn paint(&mut self, context: &egui::Context, mut output: FullOutput, view: Option<&mut View>) -> Result<()> {
        let mut gpu = match self.gpu.take().filter(|gpu| !gpu.is_lost.load(Ordering::Relaxed)) {
            Some(gpu) => gpu,
            None => self.restart()?,
        };
        for (id, deltas) in output.textures_delta.set.drain() {
            let history = self.textures.entry(id).or_default();
            for delta in deltas {
                gpu.panels.update_texture(&gpu.device, &gpu.queue, id, &delta);
                if delta.is_whole() {
                    history.clear();
                }
                history.push(delta);
            }
        }
        let meshes = context.tessellate(output.shapes, output.pixels_per_point);
        let wants_another = gpu.draw(&self.window, &meshes, output.pixels_per_point, view);
        for id in output.textures_delta.free.drain() {
            gpu.panels.free_texture(&id);
            self.textures.remove(&id);
        }
        let is_lost = gpu.is_lost.load(Ordering::Relaxed);
        self.restarts = if is_lost { self.restarts + 1 } else { 0 };
        if wants_another || is_lost {
            self.window.request_redraw();
        }
        self.gpu = Some(gpu);
        Ok(())
    }

    fn restart(&self) -> Result<Gpu> {
        if self.restarts > MOST_RESTARTS {
            bail!("the graphics driver keeps failing; every edit is stored, and WGPU_BACKEND=gl tries another driver");
        }
        let mut gpu =
            Gpu::new(&self.instance, &self.window).context("the graphics device was lost; every edit is stored")?;
        for (&id, deltas) in &self.textures {
            deltas.iter().for_each(|delta| gpu.panels.update_texture(&gpu.device, &gpu.queue, id, delta));
        }
        Ok(gpu)
    }
}

impl Gpu {
    fn new(instance: &wgpu::Instance, window: &Arc<Window>) -> Result<Self> {
        let surface = instance.create_surface(window.clone()).context(NO_DRIVER)?;
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::LowPower);
        let options =
            wgpu::RequestAdapterOptions { power_preference, compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(GpuError::from)?;
        let wanted = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).map_err(GpuError::from)?;

        let is_lost = Arc::new(AtomicBool::new(false));
        let (on_loss, on_error) = (is_lost.clone(), is_lost.clone());
        device.set_device_lost_callback(move |_, _| on_loss.store(true, Ordering::Relaxed));
        device.on_uncaptured_error(Arc::new(move |error| {
            if !on_error.swap(true, Ordering::Relaxed) {
                eprintln!("crowfoot: starting the graphics device again: {error}");
            }
        }));

        let mut configuration = surface.get_default_config(&adapter, 1, 1).context(NO_DRIVER)?;
        let capabilities = surface.get_capabilities(&adapter);
        configuration.format = egui_wgpu::preferred_framebuffer_format(&capabilities.formats)?;
        if crowfoot_render::is_software(&device) {
            configuration.usage |= capabilities.usages & wgpu::TextureUsages::COPY_DST;
        }
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        configuration.desired_maximum_frame_latency = 1;
        let canvas = Renderer::new(&device, &queue, configuration.format);
        let panels = egui_wgpu::Renderer::new(
            &device,
            configuration.format,
            RendererOptions { dithering: false, ..Default::default() },
        );
        Ok(Self { device, queue, surface, configuration, is_configured: false, canvas, panels, is_lost })
    }

    /// `Err` says whether to try again at once.
    fn acquire(&mut self, window: &Window) -> Result<wgpu::SurfaceTexture, bool> {
        let largest = self.device.limits().max_texture_dimension_2d;
        let (width, height) = (window.inner_size().width.min(largest), window.inner_size().height.min(largest));
        if width == 0 || height == 0 {
            return Err(false);
        }
        if !self.is_configured || (width, height) != (self.configuration.width, self.configuration.height) {
            (self.configuration.width, self.configuration.height) = (width, height);
            self.surface.configure(&self.device, &self.configuration);
        }
        let current = self.surface.get_current_texture();
        self.is_configured = !matches!(current, CurrentSurfaceTexture::Suboptimal(_) | CurrentSurfaceTexture::Outdated);
        match current {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => Ok(frame),
            CurrentSurfaceTexture::Occluded => Err(false),
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Outdated => Err(true),
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                self.is_lost.store(true, Ordering::Relaxed);
                Err(true)
            }
        }
    }

    /// Says whether another frame should follow.
    fn draw(
        &mut self,
        window: &Window,
        meshes: &[ClippedPrimitive],
        pixels_per_point: f32,
        view: Option<&mut View>,
    ) -> bool {
        let frame = match self.acquire(window) {
            Ok(frame) => frame,
            Err(again) => return again,
        };
        let target = frame.texture.create_view(&Default::default());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let drawn = view.filter(|view| view.rect.is_positive()).map(|view| {
            let origin = [view.rect.left(), view.rect.top()].map(|points| (points * pixels_per_point).round() as u32);
            self.canvas.draw(
                &mut encoder,
                &mut view.canvas,
                &view.scene,
                &view.camera,
                Target { view: &target, origin, clear: true },
            )
        });

        let screen =
            ScreenDescriptor { size_in_pixels: [frame.texture.width(), frame.texture.height()], pixels_per_point };
        let uploads = self.panels.update_buffers(&self.device, &self.queue, &mut encoder, meshes, &screen);
        let load = if drawn.is_some() { wgpu::LoadOp::Load } else { wgpu::LoadOp::Clear(wgpu::Color::BLACK) };
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        let attachment =
            wgpu::RenderPassColorAttachment { view: &target, depth_slice: None, resolve_target: None, ops };
        let pass = wgpu::RenderPassDescriptor {
            label: Some("panels"),
            color_attachments: &[Some(attachment)],
            ..Default::default()
        };
        self.panels.render(&mut encoder.begin_render_pass(&pass).forget_lifetime(), meshes, &screen);

        self.queue.submit(uploads.into_iter().chain([encoder.finish()]));
        window.pre_present_notify();
        self.queue.present(frame);
        drawn == Some(true)
    }
}

const NO_DRIVER: &str =
    "no graphics driver can draw on this display; on Linux, install the package mesa-vulkan-drivers";
