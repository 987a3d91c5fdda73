//! The camera, and what the pointer finds through it.

use crowfoot_layout::Rect;

use super::*;

#[test]
fn zooming_keeps_what_is_under_the_pointer() {
    let (mut camera, mut random) = (Camera::new([800.0, 600.0], 2.0), fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        let under = camera.canvas_from_screen([random.f32() * 800.0, random.f32() * 600.0]);
        let pointer = camera.screen_from_canvas(under);
        camera.zoom_about(pointer, (random.f32() * 4.0 - 2.0).exp());
        assert_eq!(camera.canvas_from_screen(pointer), under);
    }
}

#[test]
fn a_flight_runs_from_the_whole_to_the_top_of_a_tall_card() {
    let whole = Rect::new(Point::new(-500, 0), Point::new(40_000, 9_000));
    let tall = Rect::new(Point::new(30_000, 2_000), Point::new(300, 3_000));
    let start = Camera::new([800.0, 600.0], 1.0).fitted(whole);
    let target = start.showing(tall);
    assert_eq!(start.visible().union(whole), start.visible());
    assert!(target.visible().contains(tall.min) && target.detail() == Detail::Columns);
    assert_eq!(start.flown_towards(target, 0.0).centre, start.centre);
    assert_eq!(start.flown_towards(target, 1.0), target);
    assert!((0..10).all(|tenth| start.flown_towards(target, tenth as f32 / 10.0).visible().touches(tall)));
}

#[test]
fn picking_names_the_part_under_the_pointer() {
    let scene = scene_of(&arranged(library()));
    let mut camera = Camera::new([800.0, 600.0], 1.0);
    let pick = |camera: &Camera, at: Point| scene.pick(camera, camera.screen_from_canvas(at));
    let (book, author) = (card(&scene, "book"), card(&scene, "author"));
    assert_eq!(pick(&camera, Point::new(book.rect.min.x + 9, book.rect.min.y + 9)), Some(Hit::Header(book.id)));
    assert_eq!(pick(&camera, book.row_rect(2).centre()), Some(Hit::Row(book.id, book.rows[2].column)));
    assert_eq!(pick(&camera, Point::new(-9_000, -9_000)), None);

    let line = scene.picture().lines_of(author.id).next().unwrap();
    let along =
        |by: i32| Point::new(line.points[0].x + (line.points[1].x - line.points[0].x).signum() * by, line.points[0].y);
    assert_eq!(pick(&camera, along(8)), Some(Hit::LineEnd { line: line.id, at: book.id, other: author.id }));
    assert_eq!(pick(&camera, along(20)), Some(Hit::Line { line: line.id, segment: 0 }));

    camera.zoom = 0.25;
    assert_eq!(pick(&camera, book.row_rect(2).centre()), Some(Hit::Card(book.id)));
    assert_eq!(scene.items_in(book.rect.grown(-4)), [Item::Card(book.id)]);
}
