//! What one view of a scene keeps on the GPU: the items in and near the viewport, and no others.

use std::slice::from_ref;

use crowfoot_layout::Rect;
use crowfoot_schema::Point;
use lyon::math::{Box2D, point};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Renderer;
use super::atlas::Atlas;
use super::backing::Backing;
use super::layer::Layer;
use super::mesh::{Mesh, Mesher};
use super::pipelines::{Binding, Uniforms};

use crate::paint::{LEAST_ZOOM_FOR_HOPS, Painter};
use crate::scene::{Bookmark, Deck, Light, Part, Track};
use crate::shape::area;
use crate::{Camera, Detail, Item, Scene};

/// While the zoom changes, glyphs are rasterised at this many sizes for each doubling, and stretched.
const BUCKETS_PER_OCTAVE: f32 = 2.0;
/// How far beyond the viewport items are kept ready, in points.
const MARGIN: f32 = 96.0;
/// On the map, finding what is near costs more than drawing a little too much.
const MAP_MARGIN: f32 = 320.0;
/// After zooming in by this much, what has left the view is dropped.
const ZOOM_BEFORE_CULLING: f32 = 1.5;
const LEAST_GRID_POINTS: f32 = 36.0;
const EVERYWHERE: Rect = Rect { min: Point::new(-(1 << 29), -(1 << 29)), max: Point::new(1 << 29, 1 << 29) };

/// From the bottom up. Dimming is one number in the shader, for the tiers between the groups and the lit lines.
#[derive(Clone, Copy)]
enum Tier {
    Groups,
    Lines,
    TintedLines,
    Cards,
    LitLines,
    LitCards,
    Notes,
    Selected,
}

impl Tier {
    fn of(part: Part, scene: &Scene) -> Self {
        match part {
            Part::Track(Track { deck: Deck::Lit, .. }) => Self::LitLines,
            Part::Track(Track { deck: Deck::Tinted, .. }) => Self::TintedLines,
            Part::Track(_) | Part::Item(Item::Line(_)) => Self::Lines,
            Part::Item(Item::Group(_)) => Self::Groups,
            Part::Item(item) => match (item, scene.lighting.on(item)) {
                (_, Some(Light::Selected)) => Self::Selected,
                (Item::Note(_), _) => Self::Notes,
                (_, Some(_)) => Self::LitCards,
                (_, None) => Self::Cards,
            },
        }
    }

    /// Each has two: for the parts that lie on nothing, and then for those that do.
    const fn first_layer(self) -> usize {
        2 * self as usize
    }
}

/// Everything but the scene that an item's quads depend on.
#[derive(Clone, Copy, PartialEq)]
struct Recipe {
    detail: Detail,
    scale: f32,
    pixels_per_point: f32,
    atlas: u64,
}

#[derive(Default)]
pub struct Canvas {
    renderer: u64,
    recipe: Option<Recipe>,
    bookmark: Bookmark,
    revision: u64,
    /// The items that touch it are resident. With the camera for which it was chosen.
    region: Option<(Rect, Camera)>,
    last_scale: f32,
    /// Roughly how much of the canvas the scene covers. Measuring it takes a pass over everything.
    extent: Option<f32>,
    /// Each resident part's index in `layers`.
    residents: FxHashMap<Part, usize>,
    layers: [Layer; Tier::Selected.first_layer() + 2],
    backdrop: Layer,
    grid: Layer,
    labels: Layer,
    /// For what is dimmed, what is lit, and what is meshed anew for each frame; and their atlas.
    bindings: Option<([Binding; 3], u64)>,
    pub(super) backing: Backing,
}

impl Canvas {
    /// Brings the buffers up to date, and returns whether glyphs are being stretched.
    pub(super) fn prepare(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        camera: &Camera,
        has_backdrop: bool,
    ) -> bool {
        if self.renderer != renderer.identity {
            *self = Self { renderer: renderer.identity, last_scale: camera.scale(), ..Self::default() };
        }
        self.refresh(&mut renderer.atlas, scene, camera, has_backdrop);
        if renderer.atlas.is_full {
            renderer.atlas = Atlas::new(&renderer.device);
            self.refresh(&mut renderer.atlas, scene, camera, has_backdrop);
            renderer.atlas.is_full = false;
        }
        self.last_scale = camera.scale();
        renderer.atlas.upload(&renderer.queue);
        for layer in self.layers.iter_mut().chain([&mut self.backdrop, &mut self.grid, &mut self.labels]) {
            layer.upload(&renderer.device, &renderer.queue);
        }
        camera.detail() > Detail::Blocks && self.recipe.is_some_and(|recipe| recipe.scale != camera.scale())
    }

    pub(super) fn record(&mut self, renderer: &Renderer, uniforms: Uniforms, pass: &mut wgpu::RenderPass<'_>) {
        let Renderer { device, queue, pipelines, atlas, .. } = renderer;
        self.bindings.take_if(|(_, generation)| *generation != atlas.generation);
        let bind = || (std::array::from_fn(|_| pipelines.binding(device, &atlas.view)), atlas.generation);
        let ([dimmed, lit, fresh], _) = &*self.bindings.get_or_insert_with(bind);
        let stretch = self.recipe.map_or(1.0, |recipe| uniforms.scale / recipe.scale);
        for (binding, dim, stretch) in [(dimmed, uniforms.dim, stretch), (lit, 0.0, stretch), (fresh, 0.0, 1.0)] {
            queue.write_buffer(&binding.uniforms, 0, bytemuck::bytes_of(&Uniforms { dim, stretch, ..uniforms }));
        }
        pass.set_index_buffer(pipelines.quad_indices.slice(..), wgpu::IndexFormat::Uint16);
        let (first_dimmed, first_lit) = (Tier::Lines.first_layer(), Tier::LitLines.first_layer());
        let stages = [
            (fresh, from_ref(&self.backdrop)),
            (lit, &self.layers[..first_dimmed]),
            (fresh, from_ref(&self.grid)),
            (dimmed, &self.layers[first_dimmed..first_lit]),
            (lit, &self.layers[first_lit..]),
            (fresh, from_ref(&self.labels)),
        ];
        for (binding, layers) in stages {
            pass.set_bind_group(0, &binding.group, &[]);
            layers.iter().for_each(|layer| layer.draw(pipelines, pass));
        }
    }

    fn refresh(&mut self, atlas: &mut Atlas, scene: &Scene, camera: &Camera, has_backdrop: bool) {
        let recipe = self.recipe_for(camera, atlas);
        let touched = scene.touched_since(self.bookmark).filter(|_| self.recipe == Some(recipe));
        if touched.is_none() {
            self.layers.iter_mut().for_each(Layer::clear);
            self.residents.clear();
            self.region = None;
            self.extent = None;
        }
        let mut stale = self.near_among(touched.unwrap_or_default(), scene);
        let before = self.region.map(|(region, _)| region);
        let region = self.follow_camera(scene, camera, &mut stale);
        let has_hops = recipe.scale / recipe.pixels_per_point >= LEAST_ZOOM_FOR_HOPS;
        let mut painter = Painter::new(scene, recipe.detail, has_hops, region);
        if Some(region) != before {
            stale.extend(self.residents.keys().filter(|&&part| painter.crops(part)));
        } else if has_hops && self.revision != scene.revision() {
            // Hops depend on other lines. Few tracks are this near, and unchanged quads are not sent again.
            stale.extend(self.residents.keys().filter(|part| matches!(part, Part::Track(track) if track.is_level)));
        }
        let mut mesher = Mesher::new(atlas, recipe.scale, recipe.pixels_per_point);
        for part in stale {
            match scene.is_drawn_in(part, region) {
                true => self.admit(part, scene, recipe.detail, mesher.mesh(painter.paint(part))),
                false => self.evict(part),
            }
        }
        (self.recipe, self.bookmark, self.revision) = (Some(recipe), scene.bookmark(), scene.revision());

        let mut mesher = Mesher::new(atlas, camera.scale(), camera.pixels_per_point);
        self.labels.replace(mesher.mesh(painter.paint_labels(camera.visible(), camera.zoom)));
        mesher.mesh(&[]);
        if has_backdrop {
            mesher.rectangle(area(camera.visible()), [-8, 8], scene.theme().canvas);
        }
        self.backdrop.replace(&mesher.mesh);
        mesher.mesh(&[]);
        if recipe.detail > Detail::Blocks {
            grid(&mut mesher, scene, camera, region);
        }
        self.grid.replace(&mesher.mesh);
    }

    /// It may keep some that are far. Lighting a hub touches thousands, too many to ask each where it is.
    fn near_among(&self, touched: &[Part], scene: &Scene) -> FxHashSet<Part> {
        let region = self.region.filter(|_| touched.len() > self.residents.len());
        let Some((region, _)) = region else { return touched.iter().copied().collect() };
        let near: FxHashSet<_> = scene.drawn_in(region).chain(self.residents.keys().copied()).collect();
        touched.iter().copied().filter(|part| near.contains(part)).collect()
    }

    fn recipe_for(&self, camera: &Camera, atlas: &Atlas) -> Recipe {
        let (detail, exact) = (camera.detail(), camera.scale());
        let bucket = ((exact.log2() * BUCKETS_PER_OCTAVE).ceil() / BUCKETS_PER_OCTAVE).exp2();
        let scale = match self.recipe {
            // Blocks have no glyphs.
            _ if detail == Detail::Blocks => 1.0,
            _ if exact == self.last_scale => exact,
            Some(recipe) if recipe.detail == detail && (0.7..=1.15).contains(&(exact / recipe.scale)) => recipe.scale,
            _ => bucket,
        };
        Recipe { detail, scale, pixels_per_point: camera.pixels_per_point, atlas: atlas.generation }
    }

    /// Moves the region if the view has left it, evicting what is outside and adding what is new to `stale`.
    fn follow_camera(&mut self, scene: &Scene, camera: &Camera, stale: &mut FxHashSet<Part>) -> Rect {
        let visible = camera.visible();
        if let Some((region, then)) = self.region
            && region.union(visible) == region
            && camera.zoom < then.zoom * ZOOM_BEFORE_CULLING
            && camera.size == then.size
        {
            return region;
        }
        let margin = if camera.detail() == Detail::Blocks { MAP_MARGIN } else { MARGIN };
        let near = visible.grown((margin / camera.zoom) as i32);
        let measure = || area(scene.picture().bounds().unwrap_or_default()).area();
        let is_overview =
            camera.detail() == Detail::Blocks && area(near).area() >= *self.extent.get_or_insert_with(measure) / 2.0;
        let region = if is_overview { EVERYWHERE } else { near };
        if self.region.replace((region, *camera)).is_some_and(|(before, _)| before == region) {
            return region;
        }
        let wanted: FxHashSet<_> = scene.drawn_in(region).collect();
        for (part, layer) in self.residents.extract_if(|part, _| !wanted.contains(part)) {
            self.layers[layer].remove(part);
        }
        stale.extend(wanted.into_iter().filter(|part| !self.residents.contains_key(part)));
        region
    }

    fn admit(&mut self, part: Part, scene: &Scene, detail: Detail, mesh: &Mesh) {
        let height = match part {
            // The order of blocks hardly shows, and there are too many to ask.
            Part::Item(item) if detail > Detail::Blocks || matches!(item, Item::Group(_)) => {
                let lowest = scene.overlapping(item).into_iter().map(|other| scene.height(other)).min();
                lowest.and_then(|lowest| Some(scene.height(item)).filter(|&own| own > lowest))
            }
            _ => None,
        };
        let layer = Tier::of(part, scene).first_layer() + usize::from(height.is_some());
        if let Some(before) = self.residents.insert(part, layer).filter(|&before| before != layer) {
            self.layers[before].remove(part);
        }
        self.layers[layer].put(part, mesh, height);
    }

    fn evict(&mut self, part: Part) {
        if let Some(layer) = self.residents.remove(&part) {
            self.layers[layer].remove(part);
        }
    }
}

/// Dots at every so many canvas units, doubling as the zoom halves.
fn grid(mesher: &mut Mesher<'_>, scene: &Scene, camera: &Camera, region: Rect) {
    let spacing = ((LEAST_GRID_POINTS / camera.zoom) as u32).next_power_of_two() as i32;
    let steps =
        |from: i32, to: i32| (from.div_euclid(spacing)..=to.div_euclid(spacing)).map(|step| (step * spacing) as f32);
    let size = (1.5 * camera.pixels_per_point).round() as i16;
    for y in steps(region.min.y, region.max.y) {
        for x in steps(region.min.x, region.max.x) {
            mesher.rectangle(Box2D::new(point(x, y), point(x, y)), [0, size], scene.theme().grid);
        }
    }
}
