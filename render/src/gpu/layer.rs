//! Retained quads. Each part of a scene has a slot, so that changing one uploads only that one.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::mesh::{FlatVertex, InkVertex, Mesh};
use super::pipelines::{Pipelines, QUADS_PER_DRAW};
use crate::scene::{Height, Part};

/// Sending this many unchanged quads costs less than another write.
const QUADS_WORTH_A_WRITE: usize = 512;

/// Takes the ranges, and joins those that are at most `gap` apart.
pub(super) fn joined(ranges: &mut Vec<Range<usize>>, gap: usize) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let join = |first: Range<usize>, second: Range<usize>| match second.start <= first.end + gap {
        true => Ok(first.start..first.end.max(second.end)),
        false => Err((first, second)),
    };
    ranges.drain(..).coalesce(join).collect()
}

/// A vertex buffer and its copy. A freed slot holds empty quads until the buffer is packed.
pub(super) struct Quads<Vertex> {
    quads: Vec<[Vertex; 4]>,
    freed: usize,
    unsent: Vec<Range<usize>>,
    buffer: Option<wgpu::Buffer>,
}

impl<Vertex> Default for Quads<Vertex> {
    fn default() -> Self {
        Self { quads: Vec::new(), freed: 0, unsent: Vec::new(), buffer: None }
    }
}

impl<Vertex: Pod + PartialEq> Quads<Vertex> {
    const QUAD_BYTES: usize = size_of::<[Vertex; 4]>();

    fn clear(&mut self) {
        self.quads.clear();
        self.unsent.clear();
        self.freed = 0;
    }

    /// Writes over the slot if the quads fill it exactly, or else moves it to the end.
    fn write(&mut self, slot: &mut Range<usize>, quads: &[[Vertex; 4]]) {
        if slot.len() != quads.len() {
            self.free(slot.clone());
            *slot = self.quads.len()..self.quads.len() + quads.len();
            self.quads.extend_from_slice(quads);
        } else if quads.is_empty() || self.quads[slot.clone()] == *quads {
            return;
        } else {
            self.quads[slot.clone()].copy_from_slice(quads);
        }
        self.mark_unsent(slot.clone());
    }

    fn free(&mut self, slot: Range<usize>) {
        if !slot.is_empty() {
            self.freed += slot.len();
            self.quads[slot.clone()].fill(Zeroable::zeroed());
            self.mark_unsent(slot);
        }
    }

    fn mark_unsent(&mut self, range: Range<usize>) {
        match self.unsent.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.unsent.push(range),
        }
    }

    /// Closes the gaps once they are a third of the buffer.
    fn pack<'a>(&mut self, slots: impl Iterator<Item = &'a mut Range<usize>>) {
        if self.freed * 3 <= self.quads.len() {
            return;
        }
        let mut end = 0;
        for slot in slots.filter(|slot| slot.start < slot.end).sorted_unstable_by_key(|slot| slot.start) {
            self.quads.copy_within(slot.clone(), end);
            *slot = end..end + slot.len();
            end = slot.end;
        }
        self.quads.truncate(end);
        self.freed = 0;
        self.unsent.clear();
        self.mark_unsent(0..end);
    }

    fn upload(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        let bytes = (self.quads.len() * Self::QUAD_BYTES) as u64;
        if self.buffer.as_ref().map_or(0, wgpu::Buffer::size) < bytes {
            self.buffer = Some(device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("quads"),
                size: bytes.next_power_of_two(),
                usage: wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }));
            self.mark_unsent(0..self.quads.len());
        }
        for range in joined(&mut self.unsent, QUADS_WORTH_A_WRITE) {
            if let Some(buffer) = self.buffer.as_ref().filter(|_| !range.is_empty()) {
                queue.write_buffer(
                    buffer,
                    (range.start * Self::QUAD_BYTES) as u64,
                    bytemuck::cast_slice(&self.quads[range]),
                );
            }
        }
    }

    fn draw(&self, range: Range<usize>, pipeline: &wgpu::RenderPipeline, pass: &mut wgpu::RenderPass<'_>) {
        let Some(buffer) = &self.buffer else { return };
        for start in range.clone().step_by(QUADS_PER_DRAW) {
            pass.set_pipeline(pipeline);
            pass.set_vertex_buffer(0, buffer.slice((start * Self::QUAD_BYTES) as u64..));
            pass.draw_indexed(0..6 * (range.end - start).min(QUADS_PER_DRAW) as u32, 0, 0..1);
        }
    }
}

#[derive(Default)]
struct Slot {
    flat: Range<usize>,
    ink: Range<usize>,
    height: Option<Height>,
}

/// All its flat quads are drawn and then all its ink, in two calls. That is wrong for items that
/// overlap, so those come with a height, go in a layer of their own, and are drawn one by one.
#[derive(Default)]
pub(super) struct Layer {
    flat: Quads<FlatVertex>,
    ink: Quads<InkVertex>,
    slots: FxHashMap<Part, Slot>,
}

impl Layer {
    pub fn clear(&mut self) {
        self.flat.clear();
        self.ink.clear();
        self.slots.clear();
    }

    /// Makes the mesh all that the layer holds.
    pub fn replace(&mut self, mesh: &Mesh) {
        if self.flat.quads != mesh.flat || self.ink.quads != mesh.ink {
            self.clear();
            self.flat.write(&mut (0..0), &mesh.flat);
            self.ink.write(&mut (0..0), &mesh.ink);
        }
    }

    pub fn put(&mut self, part: Part, mesh: &Mesh, height: Option<Height>) {
        let slot = self.slots.entry(part).or_default();
        slot.height = height;
        self.flat.write(&mut slot.flat, &mesh.flat);
        self.ink.write(&mut slot.ink, &mesh.ink);
    }

    pub fn remove(&mut self, part: Part) {
        if let Some(slot) = self.slots.remove(&part) {
            self.flat.free(slot.flat);
            self.ink.free(slot.ink);
        }
    }

    pub fn upload(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.flat.pack(self.slots.values_mut().map(|slot| &mut slot.flat));
        self.ink.pack(self.slots.values_mut().map(|slot| &mut slot.ink));
        self.flat.upload(device, queue);
        self.ink.upload(device, queue);
    }

    pub fn draw(&self, pipelines: &Pipelines, pass: &mut wgpu::RenderPass<'_>) {
        let mut draw = |flat, ink| {
            self.flat.draw(flat, &pipelines.flat, pass);
            self.ink.draw(ink, &pipelines.ink, pass);
        };
        if self.slots.values().next().is_none_or(|slot| slot.height.is_none()) {
            return draw(0..self.flat.quads.len(), 0..self.ink.quads.len());
        }
        for slot in self.slots.values().sorted_unstable_by_key(|slot| slot.height) {
            draw(slot.flat.clone(), slot.ink.clone());
        }
    }
}
