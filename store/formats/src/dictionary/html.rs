//! The dictionary as one page that needs no other file and no network.

use std::fmt::{self, Display};

use crowfoot_schema::Diagram;
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Cell, Grid, Section, overview, printable, sections};

/// `picture` is the diagram as an `<svg>` element.
pub fn html(diagram: &Diagram, picture: impl Display) -> impl Display {
    let sections = sections(&diagram.schema);
    fmt::from_fn(move |out| {
        write!(
            out,
            include_str!("page.html"),
            title = text(&diagram.properties.name),
            overview = overview(&diagram.schema),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            contents = sections.iter().map(|section| link(&section.title) + "\n").format(""),
            picture = picture,
            sections = sections.iter().map(section).format(""),
        )
    })
}

fn text(plain: &str) -> String {
    html_escape::encode_text(&printable(plain)).into_owned()
}

fn anchor(title: &str) -> String {
    format!("at-{}", utf8_percent_encode(title, NON_ALPHANUMERIC)).replace("%5F", "_").replace('%', "-")
}

fn link(title: &str) -> String {
    format!("<a href=\"#{}\">{}</a>", anchor(title), text(title))
}

fn section(section: &Section) -> String {
    let description = section.description.as_deref().map(|description| format!("<p>{}</p>", text(description)));
    let query = section.query.as_deref().map(|query| format!("<pre>{}</pre>", text(query.trim())));
    let body: String = description.into_iter().chain(section.grids.iter().map(grid)).chain(query).collect();
    format!(
        "<section id=\"{}\"><h2>{} <small>{}</small></h2>\n{body}</section>\n",
        anchor(&section.title),
        text(&section.title),
        section.kind
    )
}

fn grid(grid: &Grid) -> String {
    let headings: String = grid.headings.iter().map(|heading| format!("<th>{heading}</th>")).collect();
    let rows: String =
        grid.rows.iter().map(|row| format!("<tr>{}</tr>\n", row.iter().map(cell).collect::<String>())).collect();
    format!("<table><thead><tr>{headings}</tr></thead><tbody>\n{rows}</tbody></table>\n")
}

fn cell(cell: &Cell) -> String {
    match cell {
        Cell::Text(plain) => format!("<td>{} </td>", text(plain)),
        Cell::Code(code) => format!("<td><code>{}</code> </td>", text(code)),
        Cell::Link(title, columns) => format!("<td>{} ({}) </td>", link(title), text(columns)),
    }
}
