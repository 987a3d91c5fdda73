// The two pipelines of the canvas. `mesh.rs` says what each field of a vertex holds.

struct Uniforms {
    background: vec3<f32>,
    dim: f32,
    origin: vec2<f32>,
    size: vec2<f32>,
    scale: f32,
    stretch: f32,
    padding: vec2<f32>,
}

@group(0) @binding(0) var<uniform> view: Uniforms;
@group(0) @binding(1) var atlas: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

const STAMP = 0u;
const TURN = 1u;
const CORNER = 2u;
const BAND = 3u;
const DASHES = 4u;

fn place(anchor: vec2<f32>, offset: vec2<f32>) -> vec4<f32> {
    let pixel = floor(anchor * view.scale + 0.5) - view.origin + offset;
    return vec4(pixel / view.size * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
}

fn dimmed(colour: vec4<f32>) -> vec3<f32> {
    return mix(colour.rgb, view.background, view.dim);
}

struct Flat {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) colour: vec3<f32>,
}

@vertex
fn flat_vertex(@location(0) anchor: vec2<f32>, @location(1) offset: vec2<i32>, @location(2) colour: vec4<f32>) -> Flat {
    return Flat(place(anchor, vec2<f32>(offset)), dimmed(colour));
}

@fragment
fn flat_fragment(@location(0) @interpolate(flat, either) colour: vec3<f32>) -> @location(0) vec4<f32> {
    return vec4(colour, 1.0);
}

struct Ink {
    @builtin(position) position: vec4<f32>,
    @location(0) local: vec2<f32>,
    // The fourth component is the kind.
    @location(1) @interpolate(flat, either) colour: vec4<f32>,
    // The radius of a ring and half its width, in pixels.
    @location(2) @interpolate(flat, either) ring: vec2<f32>,
}

@vertex
fn ink_vertex(
    @location(0) anchor: vec2<f32>,
    @location(1) offset: vec2<f32>,
    @location(2) local: vec2<f32>,
    @location(3) ring: vec2<f32>,
    @location(4) colour: vec4<f32>,
) -> Ink {
    let kind = u32(colour.a * 255.0 + 0.5);
    let radius = ring.x * view.scale;
    var ink = Ink(place(anchor, offset), local, vec4(dimmed(colour), f32(kind)), ring);
    if kind == STAMP || kind == BAND {
        ink.position = place(anchor, offset * view.stretch);
    } else if kind == TURN {
        ink.local = local + sign(local) * radius;
        ink.ring.x = radius;
    } else if kind == CORNER {
        ink.local = local * radius;
        ink.ring = vec2(0.0, radius);
    }
    return ink;
}

@fragment
fn ink_fragment(ink: Ink) -> @location(0) vec4<f32> {
    let stamped = textureSampleLevel(atlas, bilinear, ink.local, 0.0).r;
    let ringed = saturate(ink.ring.y + 0.5 - abs(length(ink.local) - ink.ring.x));
    let dashed = step(fract(ink.local.x), ink.ring.x);
    let kind = ink.colour.a;
    return vec4(ink.colour.rgb, select(select(ringed, dashed, kind == f32(DASHES)), stamped, kind == f32(STAMP)));
}
