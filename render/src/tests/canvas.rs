//! The GPU canvas, judged by the pixels that it draws.

use std::sync::Arc;

use super::*;

const SIZE: [u32; 2] = [1100, 700];

#[test]
fn canvas_and_png_agree() {
    let scene = scene_of(&arranged(library()));
    let mut bytes = Vec::new();
    scene.write_png(&mut bytes).unwrap();
    let exported = Image::decode(&bytes);
    let mut screen = Screen::fitting(&scene, exported.size);
    let bounds = scene.picture().bounds().unwrap();
    let centre = [bounds.min.x + bounds.max.x, bounds.min.y + bounds.max.y].map(|twice| f64::from(twice) / 2.0);
    screen.camera = Camera { centre, zoom: 2.0, ..screen.camera };
    let drawn = screen.show_afresh(&scene);
    assert!(drawn.count(Theme::LIGHT.text) > 500);
    assert!(drawn.difference(&exported) < 0.001, "{}", drawn.difference(&exported));
}

#[test]
fn a_canvas_that_followed_edits_equals_a_new_one() {
    let mut diagram = arranged(generate_schema(40, 1));
    let tables: Vec<_> = scene_of(&diagram).picture().sorted_cards().iter().map(|card| card.id).collect();
    let group = Group { name: "Some".to_owned(), colour: 1, tables: tables[..3].iter().copied().collect() };
    diagram.sheet.groups.insert(GroupId::random(), Arc::new(group));
    let mut scene = scene_of(&diagram);
    let mut screen = Screen::fitting(&scene, [480, 320]);
    let (mut canvas, mut random) = (Canvas::default(), fastrand::Rng::with_seed(7));
    for step in 0..48 {
        let table = tables[random.usize(..tables.len())];
        let rect = scene.bounds_of(Item::Card(table)).unwrap();
        let offset = Point::new(random.i32(-200..200), random.i32(-200..200));
        if step % 4 == 0 {
            screen.camera.zoom = [0.08, 0.3, 0.5, 0.8][random.usize(..4)];
        }
        screen.camera.centre = [rect.min.x, rect.min.y].map(f64::from);
        screen.show(&mut canvas, &scene);
        match random.u8(..6) {
            0 => screen.camera.pan([offset.x as f32, offset.y as f32]),
            1 => scene.drag(&[table], offset),
            2 => scene.set_emphasis(Emphasis { selected: vec![Item::Card(table)], ..Emphasis::default() }),
            3 => scene.set_alerts([((table, None), Alert::Warning)].into_iter().collect()),
            4 => {
                let note = Note { text: format!("Step {step}"), at: offset, size: Point::new(150, 90), colour: 0 };
                diagram.sheet.notes.insert(NoteId::random(), Arc::new(Note { at: rect.max, ..note }));
                scene.update(&diagram);
            }
            _ => {
                let before = diagram.schema.clone();
                diagram
                    .schema
                    .tables
                    .update(table, |table| table.columns.push(Column::new("more", DataType::new("date"))));
                scene.update(&diagram);
                scene.set_tints(Tints::between(&before, &diagram.schema));
            }
        }
        let difference = screen.show(&mut canvas, &scene).difference(&screen.show_afresh(&scene));
        assert!(difference < 0.0002, "step {step} left {difference}");
    }
}

#[test]
fn a_pan_shows_what_a_new_canvas_would() {
    let mut scene = scene_of(&arranged(generate_schema(40, 2)));
    let hub = card(&scene, "projects").clone();
    let mut screen = Screen::fitting(&scene, [501, 333]);
    let (mut canvas, mut random) = (Canvas::default(), fastrand::Rng::with_seed(3));
    for (zoom, pixels_per_point) in [(1.0, 1.0), (0.53, 1.5), (0.3, 1.25), (0.1, 1.0)] {
        let size = [501.0, 333.0].map(|pixels| pixels / pixels_per_point);
        screen.camera = Camera { zoom, pixels_per_point, size, ..screen.camera.showing(hub.rect) };
        for step in 0..24 {
            let direction = if step < 12 { 1.0 } else { -1.0 };
            screen.camera.pan([50.0, 20.0].map(|most| direction * random.f32() * most));
            let selected = (step % 8 > 5).then_some(Item::Card(hub.id)).into_iter().collect();
            scene.set_emphasis(Emphasis { selected, ..Emphasis::default() });
            let difference = screen.show(&mut canvas, &scene).difference(&screen.show_afresh(&scene));
            assert!(difference < 0.0002, "step {step} at {zoom} left {difference}");
        }
    }
}

#[test]
fn a_selection_lights_its_relations_and_dims_the_rest() {
    let mut scene = scene_of(&arranged(library()));
    let (mut screen, mut canvas) = (Screen::fitting(&scene, SIZE), Canvas::default());
    let plain = screen.show(&mut canvas, &scene);
    scene.set_emphasis(Emphasis { selected: vec![Item::Card(card(&scene, "author").id)], ..Emphasis::default() });
    let lit = screen.show(&mut canvas, &scene);
    let changes_at = |at: Point| plain.at(&screen.camera, at) != lit.at(&screen.camera, at);
    let header = |name: &str| Point::new(card(&scene, name).rect.max.x - 20, card(&scene, name).rect.min.y + 18);
    let row = |index: usize| card(&scene, "book").row_rect(index);
    assert!(changes_at(header("shelf")) && !changes_at(header("book")));
    assert!(changes_at(Point::new(row(1).min.x + 6, row(1).centre().y)));
    assert!(!changes_at(Point::new(row(2).min.x + 6, row(2).centre().y)));
    assert!(lit.count(Theme::LIGHT.accent) > plain.count(Theme::LIGHT.accent) + 300);

    scene.set_emphasis(Emphasis::default());
    assert_eq!(screen.show(&mut canvas, &scene).difference(&plain), 0.0);
}

#[test]
fn a_card_hides_the_text_of_the_card_under_it() {
    let mut diagram = arranged(library());
    let (book, shelf) = (id(&diagram.schema, "book"), id(&diagram.schema, "shelf"));
    let under = diagram.sheet.placements[&book].at;
    diagram.sheet.placements[&shelf].at = Point::new(under.x + 2, under.y + 40);
    let scene = scene_of(&diagram);
    let mut screen = Screen::fitting(&scene, SIZE);
    let image = screen.show_afresh(&scene);
    let header = card(&scene, "shelf").rect.min;
    let mut beside_title = itertools::iproduct!(70..150, 4..32).map(|(x, y)| Point::new(header.x + x, header.y + y));
    assert!(beside_title.all(|at| image.at(&screen.camera, at) == Theme::LIGHT.hover));
}

#[test]
fn tints_show_at_every_level_of_detail() {
    let old = arranged(library());
    let mut new = old.clone();
    new.schema.tables.remove(id(&old.schema, "shelf"));
    new.sheet.placements.remove(&id(&old.schema, "shelf"));
    let mut scene = scene_of(&with_dropped(&old, &new));
    scene.set_tints(Tints::between(&old.schema, &new.schema));
    assert_eq!(card(&scene, "shelf").rect, card(&scene_of(&old), "shelf").rect);
    let mut screen = Screen::fitting(&scene, SIZE);
    for (zoom, detail) in [(0.005, Detail::Blocks), (0.3, Detail::Titles), (0.5, Detail::Columns)] {
        screen.camera.zoom = zoom;
        assert_eq!(screen.camera.detail(), detail);
        assert!(screen.show_afresh(&scene).count(Theme::LIGHT.dropped) >= 4, "{detail:?}");
    }
}

#[test]
fn a_canvas_refills_on_a_new_device_and_with_another_scene() {
    let (scene, other) = (scene_of(&arranged(library())), scene_of(&arranged(schema(&["lone:"]))));
    let mut canvas = Canvas::default();
    let before = Screen::fitting(&scene, SIZE).show(&mut canvas, &scene);
    let mut screen = Screen::fitting(&scene, SIZE);
    assert_eq!(screen.show(&mut canvas, &scene).difference(&before), 0.0);
    assert!(screen.show(&mut canvas, &other).difference(&before) > 0.001);
    assert_eq!(screen.show(&mut canvas, &scene).difference(&before), 0.0);
}

#[test]
fn two_canvases_share_a_texture() {
    let diagram = arranged(library());
    let (light, mut dark) = (scene_of(&diagram), scene_of(&diagram));
    dark.set_theme(Theme::DARK);
    let mut screen = Screen::fitting(&light, SIZE);
    let alone = screen.show_afresh(&light);
    // It asks for more room than is left, as during a resize.
    screen.offscreen.draw_at(Some([800, 0]), &mut Canvas::default(), &dark, &screen.camera).unwrap();
    let both = Image::new(SIZE, &screen.offscreen.pixels().unwrap());
    for (before, after) in alone.pixels.chunks(1100).zip(both.pixels.chunks(1100)) {
        assert!(before[..800] == after[..800] && !after[800..].contains(&Theme::LIGHT.canvas));
    }
    assert!(both.count(Theme::DARK.canvas) > 100_000);
}

#[test]
fn the_map_names_its_groups_at_any_zoom() {
    let mut diagram = arranged(library());
    let (group, tables) = (GroupId::random(), diagram.sheet.placements.keys().copied().collect());
    diagram.sheet.groups.insert(group, Arc::new(Group { name: "Lending".to_owned(), colour: 2, tables }));
    let scene = scene_of(&diagram);
    let mut screen = Screen::fitting(&scene, [300, 200]);
    for zoom in [0.03, 0.15] {
        screen.camera.zoom = zoom;
        let lettering = screen.show_afresh(&scene).pixels.iter().filter(|pixel| pixel.1 < 130).count();
        assert!(lettering > 40, "{lettering} at {zoom}");
        assert_eq!(scene.pick(&screen.camera, [150.0, 100.0]), Some(Hit::GroupTitle(group)));
    }
}

#[test]
fn text_survives_the_atlas_filling_up() {
    let scene = scene_of(&arranged(library()));
    let (mut screen, mut canvas) = (Screen::fitting(&scene, [300, 200]), Canvas::default());
    let home = Camera { size: [75.0, 50.0], pixels_per_point: 4.0, ..screen.camera.showing(card(&scene, "book").rect) };
    screen.camera = home;
    let before = screen.show(&mut canvas, &scene);
    for step in 0..30 {
        screen.camera.zoom = 3.0 + step as f32 / 30.0;
        screen.show(&mut canvas, &scene);
    }
    screen.camera = home;
    assert_eq!(screen.show(&mut canvas, &scene).difference(&before), 0.0);
}
