//! A scene as SVG, with text that can be searched and selected.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use html_escape::{encode_double_quoted_attribute, encode_text};

use crate::icon::{ICON_STROKE, Icon};
use crate::paint::Painter;
use crate::scene::Part;
use crate::shape::{DASH, Pen, Shape, Spot, Step, Text, outline};
use crate::text::harmless;
use crate::{Detail, Font, Item, Scene};

/// Each line repeats the hops of the trunk that it shares, so they grow faster than the diagram.
const MOST_LINES_WITH_HOPS: usize = 2500;

/// Scoped by the root's class, so that the picture can sit inside a page.
const STYLE: &str = "\
.crowfoot text{font-family:Inter,'Helvetica Neue',Arial,'Liberation Sans',sans-serif;white-space:pre}\
.crowfoot .s{font-weight:600}\
.crowfoot .m{font-family:'JetBrains Mono',Menlo,Consolas,'DejaVu Sans Mono',monospace;font-variant-ligatures:none}";

impl Scene {
    /// A card's group has `data-table`, and a line's has `data-child` and `data-parent`.
    pub fn svg(&self) -> impl Display {
        fmt::from_fn(|out| self.write_svg(out))
    }

    fn write_svg(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let frame = self.frame();
        let (x, y, width, height) = (frame.min.x, frame.min.y, frame.width(), frame.height());
        let size = format!(r#"width="{width}" height="{height}""#);
        let namespace = "http://www.w3.org/2000/svg";
        writeln!(
            out,
            r#"<svg xmlns="{namespace}" class="crowfoot" {size} viewBox="{x} {y} {width} {height}" fill="none">"#
        )?;
        writeln!(out, "<style>{STYLE}</style>")?;
        writeln!(out, r#"<rect x="{x}" y="{y}" {size} fill="{}"/>"#, self.theme().canvas)?;
        let mut icons = BTreeSet::new();
        let has_hops = self.picture().lines().count() <= MOST_LINES_WITH_HOPS;
        let mut painter = Painter::new(self, Detail::Columns, has_hops, frame);
        // Each relation is an element of its own, which a page can style or hide.
        let lines = self.picture().lines().map(|line| Part::Item(Item::Line(line.id)));
        for part in self.in_drawing_order(self.solids_in(frame).chain(lines)) {
            let Part::Item(item) = part else { continue };
            write!(out, "<g{}>", self.attributes(item))?;
            for shape in painter.paint(part) {
                write_shape(out, shape, &mut icons)?;
            }
            writeln!(out, "</g>")?;
        }
        painter.paint_if_empty(frame).iter().try_for_each(|shape| write_shape(out, shape, &mut icons))?;
        write!(out, "<defs>")?;
        for icon in icons {
            let fill = if icon.is_filled() { "" } else { r#" fill="none""# };
            let pen = format!(r#"stroke-width="{ICON_STROKE}" stroke-linecap="round" stroke-linejoin="round""#);
            write!(out, r#"<path id="icon-{icon:?}" d="{}"{fill} {pen}/>"#, path_data(&icon.path()))?;
        }
        writeln!(out, "</defs>\n</svg>")
    }

    fn attributes(&self, item: Item) -> String {
        let naming = |attribute: &str, table| {
            let title = self.picture().card(table).map_or("", |card| &card.title);
            let name = self.tints.without_remark((table, None), title);
            format!(r#" data-{attribute}="{}""#, encode_double_quoted_attribute(&harmless(name)))
        };
        match item {
            Item::Card(table) => naming("table", table),
            Item::Line(line) => self.picture().line(line).map_or_else(String::new, |line| {
                naming("child", line.child.table) + &naming("parent", line.parent.table)
            }),
            Item::Group(_) | Item::Note(_) => String::new(),
        }
    }
}

fn write_shape(out: &mut Formatter<'_>, shape: &Shape, icons: &mut BTreeSet<Icon>) -> fmt::Result {
    match *shape {
        Shape::Fill { area, radii, colour } => {
            write!(out, r#"<path d="{}" fill="{colour}"/>"#, path_data(&outline(area, radii)))
        }
        Shape::Stroke { ref path, pen } => write!(out, r#"<path d="{}" {}/>"#, path_data(path), stroke(pen)),
        Shape::Ring { centre, radius, inside, pen } => {
            write!(out, r#"<circle cx="{}" cy="{}" r="{radius}" fill="{inside}" {}/>"#, centre.x, centre.y, stroke(pen))
        }
        Shape::Icon { icon, centre, colour } => {
            icons.insert(icon);
            write!(out, r##"<use href="#icon-{icon:?}" {} stroke="{colour}""##, position(centre))?;
            if icon.is_filled() { write!(out, r#" fill="{colour}"/>"#) } else { write!(out, "/>") }
        }
        Shape::Text(ref text) => write_text(out, text),
    }
}

fn write_text(out: &mut Formatter<'_>, Text { text, style, at, is_tight }: &Text) -> fmt::Result {
    let class = match style.font {
        Font::Sans => "",
        Font::Strong => r#" class="s""#,
        Font::Mono => r#" class="m""#,
    };
    write!(out, r#"<text{class} {} font-size="{}" fill="{}""#, position(*at), style.size, style.colour)?;
    if *is_tight {
        write!(out, r#" textLength="{}" lengthAdjust="spacingAndGlyphs""#, short(style.width(text)))?;
    }
    write!(out, ">{}</text>", encode_text(text))
}

/// To a tenth. Most numbers are whole, and those print several times faster as integers.
fn short(number: f32) -> impl Display {
    let tenths = (f64::from(number) * 10.0).round() as i64;
    fmt::from_fn(move |out| if tenths % 10 == 0 { (tenths / 10).fmt(out) } else { (tenths as f64 / 10.0).fmt(out) })
}

fn position(at: Spot) -> impl Display {
    fmt::from_fn(move |out| write!(out, r#"x="{}" y="{}""#, short(at.x), short(at.y)))
}

fn stroke(pen: Pen) -> impl Display {
    fmt::from_fn(move |out| {
        write!(out, r#"stroke="{}" stroke-width="{}""#, pen.colour, pen.width)?;
        if pen.is_dashed { write!(out, r#" stroke-dasharray="{} {}""#, DASH[0], DASH[1] - DASH[0]) } else { Ok(()) }
    })
}

fn path_data(path: &[Step]) -> impl Display {
    fmt::from_fn(move |out| {
        let mut from = Spot::splat(f32::NAN);
        for &step in path {
            let to = step.end();
            let (right, down) = (short(to.x - from.x), short(to.y - from.y));
            match step {
                Step::Move(_) if to == from => Ok(()),
                Step::Move(_) => write!(out, "M{} {}", short(to.x), short(to.y)),
                Step::Line(_) if to.y == from.y => write!(out, "h{right}"),
                Step::Line(_) if to.x == from.x => write!(out, "v{down}"),
                Step::Line(_) => write!(out, "L{} {}", short(to.x), short(to.y)),
                Step::Turn { corner, .. } => {
                    let is_clockwise = u8::from((corner - from).cross(to - corner) > 0.0);
                    write!(
                        out,
                        "a{radius} {radius} 0 0 {is_clockwise} {right} {down}",
                        radius = short((to.x - from.x).abs())
                    )
                }
            }?;
            from = to;
        }
        Ok(())
    })
}
