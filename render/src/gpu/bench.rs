//! Times the canvas through the gestures that a person makes.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::time::{Duration, Instant};

use crowfoot_layout::Card;
use crowfoot_schema::Point;
use serde::Serialize;

use crate::{Camera, Canvas, Emphasis, GpuError, Item, Offscreen, Scene};

const SIZE: [u32; 2] = [1920, 1080];
const FRAMES: usize = 120;

#[derive(Debug, Serialize)]
pub struct BenchReport {
    pub adapter: String,
    pub scenes: BTreeMap<&'static str, SceneTimes>,
}

#[derive(Debug, Serialize)]
pub struct SceneTimes {
    pub median_ms: f64,
    pub p95_ms: f64,
    /// The median time before submitting, with the scene's own update.
    pub cpu_ms: f64,
}

/// `drag` moves the table nearest the middle of the diagram. The other near gestures happen at the
/// table with the most relations, which is the worst place for them.
/// The scene is left as it was, but without emphasis.
pub fn bench(scene: &mut Scene) -> Result<BenchReport, GpuError> {
    let picture = scene.picture();
    let diagram = picture.diagram().clone();
    let bounds = picture.bounds().unwrap_or_default();
    let cards = picture.sorted_cards();
    let off_centre = |at: Point| at.x.abs_diff(bounds.centre().x) + at.y.abs_diff(bounds.centre().y);
    let middle = cards.iter().copied().min_by_key(|card| off_centre(card.rect.min)).cloned();
    let hub = cards.iter().copied().max_by_key(|card| picture.lines_of(card.id).count()).cloned();
    let fitted = Camera::new(SIZE.map(|length| length as f32), 1.0).fitted(bounds);
    let close_to =
        |card: &Option<Card>| Camera { zoom: 1.0, ..card.as_ref().map_or(fitted, |card| fitted.showing(card.rect)) };
    let readable = close_to(&hub);

    let round = |share: f32, radius: f32| [(share * TAU).sin() * radius, (1.0 - (share * TAU).cos()) * radius / 2.0];
    let panned = |mut camera: Camera, by: [f32; 2]| {
        camera.pan(by);
        camera
    };
    let zoom = |_: &mut Scene, share: f32| {
        let inwards = 1.0 - (2.0 * share - 1.0).abs();
        let mut camera = fitted;
        let pointer = fitted.screen_from_canvas(readable.visible().centre());
        camera.zoom_about(pointer, (readable.zoom / fitted.zoom).max(2.0).powf(inwards));
        camera
    };
    let drag = |card: &Option<Card>, scene: &mut Scene, share: f32| {
        let dragged: Vec<_> = card.iter().map(|card| card.id).collect();
        let [x, y] = round(share, 300.0);
        scene.set_emphasis(Emphasis {
            selected: dragged.iter().copied().map(Item::Card).collect(),
            ..Emphasis::default()
        });
        scene.drag(&dragged, Point::new(x as i32, y as i32));
        close_to(card)
    };
    let gestures: [(_, &Gesture<'_>); 5] = [
        ("pan_fitted", &|_, share| panned(fitted, round(share, 200.0))),
        ("pan_readable", &|_, share| panned(readable, round(share, 500.0))),
        ("zoom", &zoom),
        ("drag", &|scene, share| drag(&middle, scene, share)),
        ("drag_hub", &|scene, share| drag(&hub, scene, share)),
    ];
    let mut offscreen = Offscreen::new(SIZE)?;
    let timed = gestures.into_iter().map(|(name, gesture)| Ok((name, time(&mut offscreen, scene, gesture)?)));
    let scenes = timed.collect::<Result<_, GpuError>>()?;
    scene.set_emphasis(Emphasis::default());
    scene.update(&diagram);
    Ok(BenchReport { adapter: offscreen.adapter, scenes })
}

/// Changes the scene, and gives the camera, for a share of the gesture from 0 to 1.
type Gesture<'a> = dyn Fn(&mut Scene, f32) -> Camera + 'a;

fn time(offscreen: &mut Offscreen, scene: &mut Scene, gesture: &Gesture<'_>) -> Result<SceneTimes, GpuError> {
    let mut canvas = Canvas::default();
    // The view is on screen before a gesture starts.
    let camera = gesture(scene, 0.0);
    offscreen.draw(&mut canvas, scene, &camera)?;
    let (mut whole, mut before_submit) = (Vec::new(), Vec::new());
    for frame in 1..=FRAMES {
        let start = Instant::now();
        let camera = gesture(scene, frame as f32 / FRAMES as f32);
        let update = start.elapsed();
        let time = offscreen.draw(&mut canvas, scene, &camera)?;
        whole.push(update + time.whole);
        before_submit.push(update + time.before_submit);
    }
    Ok(SceneTimes {
        median_ms: percentile(&mut whole, 50),
        p95_ms: percentile(&mut whole, 95),
        cpu_ms: percentile(&mut before_submit, 50),
    })
}

fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.select_nth_unstable(times.len() * percent / 100).1.as_micros() as f64 / 1000.0
}
