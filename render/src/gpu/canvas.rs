//! What one view of a scene keeps on the GPU: the items in and near the viewport, and no others.

use std::slice::from_ref;

use crowfoot_layout::Rect;
use crowfoot_schema::{ConstraintId, Point};
use lyon::math::{Box2D, point};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Renderer;
use super::atlas::Atlas;
use super::layer::Layer;
use super::mesh::Mesher;
use super::pipelines::{Binding, Uniforms};
use super::strands::Strands;
use crate::paint::Painter;
use crate::scene::{Bookmark, Light, OVERHANG};
use crate::shape::{Shape, area};
use crate::{Camera, Detail, Item, Scene};

/// While the zoom changes, glyphs are rasterised at this many sizes for each doubling, and stretched.
const BUCKETS_PER_OCTAVE: f32 = 2.0;
/// How far beyond the viewport items are kept ready, in points.
const MARGIN: f32 = 96.0;
/// After zooming in by this much, what has left the view is dropped.
const ZOOM_BEFORE_CULLING: f32 = 1.5;
const LEAST_GRID_POINTS: f32 = 36.0;
const EVERYWHERE: Rect = Rect { min: Point::new(-(1 << 29), -(1 << 29)), max: Point::new(1 << 29, 1 << 29) };

/// Where a resident item's quads are. Both kinds of tier are listed from the bottom up.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Line(ConstraintId, LineTier),
    /// With whether it lies on another of its kind.
    Solid(Tier, bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineTier {
    Plain,
    Tinted,
    Lit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tier {
    Groups,
    Cards,
    LitCards,
    Notes,
    Selected,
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
    /// The items that touch it are resident. With the zoom at which it was chosen.
    region: Option<(Rect, f32)>,
    last_scale: f32,
    /// Roughly how much of the canvas the scene covers. Measuring it takes a pass over everything.
    extent: Option<f32>,
    residents: FxHashMap<Item, Home>,
    lines: [Strands; LineTier::Lit as usize + 1],
    solids: [[Layer; 2]; Tier::Selected as usize + 1],
    backdrop: Layer,
    grid: Layer,
    labels: Layer,
    /// For what is dimmed, what is lit, and what is meshed anew for each frame; and their atlas.
    bindings: Option<([Binding; 3], u64)>,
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
        self.lines.iter_mut().for_each(|strands| strands.layer.upload(&renderer.device, &renderer.queue));
        for layer in
            self.solids.as_flattened_mut().iter_mut().chain([&mut self.backdrop, &mut self.grid, &mut self.labels])
        {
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
        let ([plain_lines, tinted_lines, lit_lines], [groups, cards, lit_cards, notes, selected]) =
            (&self.lines, &self.solids);
        let stages: [(_, &[&Strands], &[&[Layer]]); 6] = [
            (fresh, &[], &[from_ref(&self.backdrop)]),
            (lit, &[], &[groups]),
            (fresh, &[], &[from_ref(&self.grid)]),
            (dimmed, &[plain_lines, tinted_lines], &[cards]),
            (lit, &[lit_lines], &[lit_cards, notes, selected]),
            (fresh, &[], &[from_ref(&self.labels)]),
        ];
        for (binding, lines, solids) in stages {
            pass.set_bind_group(0, &binding.group, &[]);
            lines.iter().for_each(|strands| strands.layer.draw(pipelines, pass));
            solids.iter().copied().flatten().for_each(|layer| layer.draw(pipelines, pass));
        }
    }

    fn refresh(&mut self, atlas: &mut Atlas, scene: &Scene, camera: &Camera, has_backdrop: bool) {
        let recipe = self.recipe_for(camera, atlas);
        let touched = scene.touched_since(self.bookmark).filter(|_| self.recipe == Some(recipe));
        if touched.is_none() {
            self.lines.iter_mut().for_each(Strands::clear);
            self.solids.as_flattened_mut().iter_mut().for_each(Layer::clear);
            self.residents.clear();
            self.region = None;
            self.extent = None;
        }
        let mut stale: FxHashSet<_> = touched.into_iter().flatten().copied().collect();
        let before = self.region;
        let region = self.follow_camera(scene, camera, &mut stale);
        let mut painter = Painter::new(scene, recipe.detail, recipe.scale / recipe.pixels_per_point, region);
        if recipe.detail == Detail::Columns && self.region != before {
            stale.extend(self.residents.keys().filter(|&&item| painter.crops(item)));
        } else if recipe.detail == Detail::Columns && self.revision != scene.revision() {
            // A line's hops depend on the others. Few are this near, and what stays the same is not meshed again.
            stale.extend(self.residents.keys().filter(|item| matches!(item, Item::Line(_))));
        }
        let mut mesher = Mesher::new(atlas, recipe.scale, recipe.pixels_per_point);
        let near = region.grown(OVERHANG);
        for item in stale {
            match scene.bounds_of(item).is_some_and(|bounds| bounds.touches(near)) {
                true => self.admit(item, scene, recipe.detail, painter.paint(item), &mut mesher),
                false => self.evict(item),
            }
        }
        self.lines.iter_mut().for_each(|strands| strands.flush(&mut mesher));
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
    fn follow_camera(&mut self, scene: &Scene, camera: &Camera, stale: &mut FxHashSet<Item>) -> Rect {
        let visible = camera.visible();
        if let Some((region, zoom)) = self.region
            && region.union(visible) == region
            && camera.zoom < zoom * ZOOM_BEFORE_CULLING
        {
            return region;
        }
        let near = visible.grown((MARGIN / camera.zoom) as i32);
        let measure = || area(scene.picture().bounds().unwrap_or_default()).area();
        let is_overview =
            camera.detail() == Detail::Blocks && area(near).area() >= *self.extent.get_or_insert_with(measure) / 2.0;
        let region = if is_overview { EVERYWHERE } else { near };
        if self.region.replace((region, camera.zoom)).is_some_and(|(before, _)| before == region) {
            return region;
        }
        let wanted: FxHashSet<_> = scene.drawn_in(region).collect();
        let unwanted: Vec<_> = self.residents.keys().copied().filter(|item| !wanted.contains(item)).collect();
        unwanted.into_iter().for_each(|item| self.evict(item));
        stale.extend(wanted.into_iter().filter(|item| !self.residents.contains_key(item)));
        region
    }

    fn admit(&mut self, item: Item, scene: &Scene, detail: Detail, shapes: &[Shape], mesher: &mut Mesher<'_>) {
        // The order of blocks hardly shows, and there are too many to ask.
        let may_cover = detail > Detail::Blocks || matches!(item, Item::Group(_));
        let others = if may_cover { scene.overlapping(item) } else { Vec::new() };
        let lowest = others.into_iter().map(|other| scene.height(other)).min();
        let height = lowest.and_then(|lowest| Some(scene.height(item)).filter(|&own| own > lowest));
        let solid = |tier| Home::Solid(tier, height.is_some());
        let home = match (item, scene.lighting.on(item)) {
            (Item::Line(line), Some(_)) => Home::Line(line, LineTier::Lit),
            (Item::Line(line), None) if scene.tints.lines.contains_key(&line) => Home::Line(line, LineTier::Tinted),
            (Item::Line(line), None) => Home::Line(line, LineTier::Plain),
            (Item::Group(_), _) => solid(Tier::Groups),
            (_, Some(Light::Selected)) => solid(Tier::Selected),
            (Item::Note(_), _) => solid(Tier::Notes),
            (Item::Card(_), Some(_)) => solid(Tier::LitCards),
            (Item::Card(_), None) => solid(Tier::Cards),
        };
        if self.residents.get(&item) != Some(&home) {
            self.evict(item);
            self.residents.insert(item, home);
        }
        match home {
            Home::Line(line, tier) => self.lines[tier as usize].put(line, shapes),
            Home::Solid(tier, lies_on) => {
                self.solids[tier as usize][usize::from(lies_on)].put(item, mesher.mesh(shapes), height)
            }
        }
    }

    fn evict(&mut self, item: Item) {
        match self.residents.remove(&item) {
            Some(Home::Line(line, tier)) => self.lines[tier as usize].remove(line),
            Some(Home::Solid(tier, lies_on)) => self.solids[tier as usize][usize::from(lies_on)].remove(item),
            None => {}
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
