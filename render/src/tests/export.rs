//! SVG, PNG and the minimap.

use std::sync::Arc;

use super::*;
use crate::paint::Painter;
use crate::scene::Part;
use crate::shape::{Shape, Step, Style, area};

const AWKWARD: [&str; 5] = ["<b>&\"x\"</b>", "two\nlines\u{1b}[0m\u{202e}", "注文の明細", "שלום", "ÉTÉ"];

fn awkward() -> Diagram {
    let mut schema = Schema::new(Dialect::Postgres);
    for name in AWKWARD.map(str::to_owned).into_iter().chain(["W".repeat(5000)]) {
        let mut table = Table::new(schema.qualify(&name));
        table.columns.push(Column::new(&name, DataType::new(&name)));
        schema.tables.insert(table);
    }
    arranged(schema)
}

#[test]
fn names_stay_text_in_svg() {
    let svg = scene_of(&awkward()).svg().to_string();
    assert!(svg.contains(">&lt;b&gt;&amp;\"x\"&lt;/b&gt;</text>"));
    assert!(svg.contains("data-table=\"&lt;b&gt;&amp;&quot;x&quot;&lt;/b&gt;\""));
    assert!(svg.contains(">注文の明細</text>") && svg.contains("WWW…</text>") && svg.contains(r"two\nlines"));
    assert!(!svg.contains(['\u{1b}', '\u{202e}']) && !svg.contains("<b>"));
}

#[test]
fn text_stays_inside_its_card() {
    for diagram in [awkward(), arranged(generate_schema(30, 2))] {
        let scene = scene_of(&diagram);
        for (detail, card) in itertools::iproduct!([Detail::Titles, Detail::Columns], scene.picture().sorted_cards()) {
            let mut ends: Vec<(f32, f32)> = Vec::new();
            for shape in Painter::new(&scene, detail, false, card.rect).paint(Part::Item(Item::Card(card.id))) {
                let Shape::Text(text) = shape else { continue };
                let right = text.at.x + text.style.width(&text.text);
                assert!(area(card.rect).contains(text.at) && right <= card.rect.max.x as f32, "{text:?}");
                assert!(ends.iter().all(|&(x, y)| (y - text.at.y).abs() > 4.0 || x <= text.at.x), "{text:?}");
                ends.push((right, text.at.y));
            }
            assert!(!ends.is_empty());
        }
    }
}

#[test]
fn wrapping_loses_nothing_until_it_says_so() {
    let style = Style { font: Font::Sans, size: 14.0, colour: Theme::LIGHT.text };
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let text: String = (0..random.usize(1..60)).filter_map(|_| random.choice(['a', 'W', ' ', '_', 'é'])).collect();
        let (room, most) = (random.u32(20..200) as f32, random.usize(1..6));
        let (lines, is_whole) = style.wrap(&text, room, most);
        assert!(lines.len() <= most && lines.iter().all(|line| style.width(line) <= room + 0.01), "{lines:?}");
        assert!(if is_whole { lines.concat() == text } else { lines.concat().ends_with('…') }, "{lines:?}");
    }
}

#[test]
fn equal_schemas_give_equal_pictures() {
    assert_eq!(scene_of(&arranged(library())).svg().to_string(), scene_of(&arranged(library())).svg().to_string());
}

#[test]
fn one_of_two_crossing_lines_hops() {
    let mut diagram = Diagram::new("test", schema(&["west:", "north:", "east: a>west", "south: b>north"]));
    for (name, x, y) in [("west", 0, 400), ("east", 1200, 376), ("north", 400, 0), ("south", 700, 800)] {
        let placement = Placement { at: Point::new(x, y), pinned: true };
        diagram.sheet.placements.insert(id(&diagram.schema, name), placement);
    }
    let scene = scene_of(&diagram);
    let turns = |has_hops| {
        let mut painter = Painter::new(&scene, Detail::Columns, has_hops, scene.picture().bounds().unwrap());
        let shapes = scene.picture().lines().flat_map(|line| painter.paint(Part::Item(Item::Line(line.id))).to_vec());
        let steps = shapes.flat_map(|shape| if let Shape::Stroke { path, .. } = shape { path } else { Vec::new() });
        steps.filter(|step| matches!(step, Step::Turn { .. })).count()
    };
    assert_eq!(turns(true), turns(false) + 2);
}

#[test]
fn a_bounded_png_keeps_to_its_bound() {
    let image = Image::decode(&scene_of(&arranged(generate_schema(30, 3))).bounded_png(400).unwrap());
    assert!((399..=400).contains(&image.size[0].max(image.size[1])));
    assert!(image.count(Theme::LIGHT.canvas) < image.pixels.len() * 95 / 100);
}

#[test]
fn a_png_past_the_limit_is_refused() {
    let mut diagram = arranged(library());
    let far = Note { text: String::new(), at: Point::new(900_000, 900_000), size: Point::new(90, 90), colour: 0 };
    diagram.sheet.notes.insert(NoteId::random(), Arc::new(far));
    let error = scene_of(&diagram).write_png(Vec::new()).unwrap_err();
    assert!(error.to_string().contains("past the limit"), "{error}");
}

#[test]
fn an_empty_diagram_has_pictures_but_no_minimap() {
    let scene = scene_of(&Diagram::default());
    assert!(scene.svg().to_string().contains(">No tables to show<") && scene.minimap([64, 64]).is_none());
    assert!(Image::decode(&scene.bounded_png(100).unwrap()).count(Theme::LIGHT.canvas) > 0);
}

#[test]
fn the_minimap_shows_each_card_in_its_place() {
    let scene = scene_of(&arranged(library()));
    let minimap = scene.minimap([200, 120]).unwrap();
    assert!(minimap.size[0] <= 200 && minimap.size[1] <= 120);
    let (size, centre) = (minimap.size.map(|length| length as f32), minimap.area.centre());
    let zoom = size[0] / minimap.area.width() as f32;
    let camera = Camera { centre: [centre.x, centre.y].map(f64::from), zoom, size, pixels_per_point: 1.0 };
    let image = Image::new(minimap.size, &minimap.rgba);
    assert!(scene.picture().cards().all(|card| image.at(&camera, card.rect.centre()) == Theme::LIGHT.faint));
    assert_eq!(image.pixels[0], Theme::LIGHT.canvas);
}
