//! The real canvas drawn into a texture, with no window.

use std::time::{Duration, Instant};

use super::pipelines::texture;
use crate::{Camera, Canvas, Renderer, Scene, Target};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("no graphics driver was found; on Linux, Mesa's software one is in the package mesa-vulkan-drivers")]
    NoAdapter(#[from] wgpu::RequestAdapterError),
    #[error("the graphics driver could not be opened")]
    NoDevice(#[from] wgpu::RequestDeviceError),
    #[error("the graphics driver did not finish a frame")]
    Unfinished(#[from] wgpu::PollError),
    #[error("the frame could not be read back")]
    Unreadable(#[from] wgpu::MapRangeError),
}

#[derive(Clone, Copy, Debug)]
pub struct FrameTime {
    pub before_submit: Duration,
    pub whole: Duration,
}

pub struct Offscreen {
    pub(super) adapter: String,
    renderer: Renderer,
    view: wgpu::TextureView,
}

impl Offscreen {
    /// The size is in pixels.
    pub fn new(size: [u32; 2]) -> Result<Self, GpuError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))?;
        let usage =
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST;
        let view = texture(&device, size, FORMAT, usage);
        Ok(Self { adapter: adapter.get_info().name, renderer: Renderer::new(&device, &queue, FORMAT), view })
    }

    /// Draws a frame and waits for it.
    pub fn draw(&mut self, canvas: &mut Canvas, scene: &Scene, camera: &Camera) -> Result<FrameTime, GpuError> {
        self.draw_at(None, canvas, scene, camera)
    }

    /// With an origin, it leaves the rest of the texture as it is.
    pub(crate) fn draw_at(
        &mut self,
        origin: Option<[u32; 2]>,
        canvas: &mut Canvas,
        scene: &Scene,
        camera: &Camera,
    ) -> Result<FrameTime, GpuError> {
        let start = Instant::now();
        let mut encoder = self.renderer.device.create_command_encoder(&Default::default());
        self.renderer.draw(
            &mut encoder,
            canvas,
            scene,
            camera,
            Target { view: &self.view, origin: origin.unwrap_or_default(), clear: origin.is_none() },
        );
        let commands = encoder.finish();
        let before_submit = start.elapsed();
        self.renderer.queue.submit([commands]);
        self.renderer.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(FrameTime { before_submit, whole: start.elapsed() })
    }

    /// The last frame as RGBA, row by row.
    pub fn pixels(&self) -> Result<Vec<u8>, GpuError> {
        let (device, texture) = (&self.renderer.device, self.view.texture());
        let row_bytes = texture.width() * 4;
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("read back"),
            size: u64::from(stride) * u64::from(texture.height()),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = device.create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.renderer.queue.submit([encoder.finish()]);
        // A failure to map shows below, when the range is asked for.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        let mapped = buffer.get_mapped_range(..)?;
        Ok(mapped.chunks(stride as usize).map(|row| &row[..row_bytes as usize]).collect::<Vec<_>>().concat())
    }
}
