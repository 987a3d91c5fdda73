//! Tests of whole pictures, and what they share: a small library's schema and a way to read pixels.

mod canvas;
mod export;
mod pointer;
mod preview;

use crowfoot_layout::{Card, Picture, Rows, arrange_import, generate_schema};
use crowfoot_schema::*;

use crate::*;

/// Each table is `name: column column>parent`, and has a primary key `id` first.
fn schema(tables: &[&str]) -> Schema {
    let mut schema = Schema::new(Dialect::Postgres);
    for (name, columns) in tables.iter().map(|table| table.split_once(':').unwrap()) {
        let mut table = Table::new(schema.qualify(name));
        table.columns.push(Column { nullable: false, ..Column::new("id", DataType::new("bigint")) });
        table.constraints.push(Constraint::new(None, ConstraintKind::PrimaryKey(Key::new(vec![table.columns[0].id]))));
        for column in columns.split_whitespace() {
            let (name, parent) = column.split_once('>').unwrap_or((column, ""));
            let column = Column::new(name, DataType::new("text"));
            if let Some(parent) = schema.find_table(parent) {
                let key = ForeignKey::new(vec![column.id], parent.id, parent.primary_key().to_vec());
                table.constraints.push(Constraint::new(None, ConstraintKind::ForeignKey(key)));
            }
            table.columns.push(column);
        }
        schema.tables.insert(table);
    }
    schema
}

fn library() -> Schema {
    schema(&[
        "author: name born",
        "book: author_id>author title isbn",
        "member: email",
        "loan: book_id>book member_id>member due",
        "shelf: room",
    ])
}

fn id(schema: &Schema, name: &str) -> TableId {
    schema.find_table(name).unwrap().id
}

fn arranged(schema: Schema) -> Diagram {
    let mut diagram = Diagram::new("test", schema);
    arrange_import(&mut diagram, &Progress::default()).unwrap();
    diagram
}

fn scene_of(diagram: &Diagram) -> Scene {
    Scene::new(Picture::new(diagram, None, Rows::All), Theme::LIGHT)
}

fn card<'a>(scene: &'a Scene, name: &str) -> &'a Card {
    scene.picture().cards().find(|card| card.title.split(' ').next() == Some(name)).unwrap()
}

#[derive(PartialEq)]
struct Image {
    size: [u32; 2],
    pixels: Vec<Colour>,
}

impl Image {
    fn new(size: [u32; 2], bytes: &[u8]) -> Self {
        let pixels = bytes.chunks(bytes.len() / (size[0] * size[1]) as usize);
        Self { size, pixels: pixels.map(|pixel| Colour(pixel[0], pixel[1], pixel[2])).collect() }
    }

    fn decode(bytes: &[u8]) -> Self {
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        Self::new([frame.width, frame.height], &pixels)
    }

    fn at(&self, camera: &Camera, canvas: Point) -> Colour {
        let [x, y] = camera.screen_from_canvas(canvas).map(|along| (along * camera.pixels_per_point) as usize);
        self.pixels[y * self.size[0] as usize + x]
    }

    fn count(&self, colour: Colour) -> usize {
        self.pixels.iter().filter(|&&pixel| pixel == colour).count()
    }

    /// The share of pixels that plainly differ.
    fn difference(&self, other: &Self) -> f32 {
        assert_eq!(self.size, other.size);
        let differ = |(a, b): &(&Colour, &Colour)| a.0.abs_diff(b.0).max(a.1.abs_diff(b.1)).max(a.2.abs_diff(b.2)) > 40;
        self.pixels.iter().zip(&other.pixels).filter(differ).count() as f32 / self.pixels.len() as f32
    }
}

struct Screen {
    offscreen: Offscreen,
    camera: Camera,
}

impl Screen {
    fn fitting(scene: &Scene, size: [u32; 2]) -> Self {
        let camera = Camera::new(size.map(|length| length as f32), 1.0).fitted(scene.picture().bounds().unwrap());
        Self { offscreen: Offscreen::new(size).unwrap(), camera }
    }

    /// Draws twice, so that the zoom has come to rest.
    fn show(&mut self, canvas: &mut Canvas, scene: &Scene) -> Image {
        for _ in 0..2 {
            self.offscreen.draw(canvas, scene, &self.camera).unwrap();
        }
        Image::new(self.camera.size_in_pixels(), &self.offscreen.pixels().unwrap())
    }

    fn show_afresh(&mut self, scene: &Scene) -> Image {
        self.show(&mut Canvas::default(), scene)
    }
}
