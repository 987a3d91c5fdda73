//! The dictionary as GitHub-flavoured Markdown.

use crowfoot_schema::Diagram;

use super::{Cell, Grid, Section, overview, printable, sections};

pub fn markdown(diagram: &Diagram) -> String {
    let heading = format!("# {}\n\n{}\n", text(&diagram.properties.name), overview(&diagram.schema));
    std::iter::once(heading)
        .chain(sections(&diagram.schema).iter().map(markdown_section))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn markdown_section(section: &Section) -> String {
    let mut paragraphs = vec![format!("## {}", text(&section.title))];
    paragraphs.extend((section.kind != "table").then(|| format!("*{}*", section.kind)));
    paragraphs.extend(section.description.as_deref().map(|description| text(description.trim())));
    paragraphs.extend(section.grids.iter().map(grid));
    paragraphs.extend(section.query.as_deref().map(|query| {
        let fence = fence(query, 3);
        format!("{fence}sql\n{}\n{fence}", printable(query.trim()))
    }));
    paragraphs.join("\n\n") + "\n"
}

fn grid(grid: &Grid) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let head = [
        line(grid.headings.iter().map(|&heading| heading.to_owned()).collect()),
        "|---".repeat(grid.headings.len()) + "|",
    ];
    head.into_iter()
        .chain(grid.rows.iter().map(|row| line(row.iter().map(cell).collect())))
        .collect::<Vec<_>>()
        .join("\n")
}

fn cell(cell: &Cell) -> String {
    match cell {
        Cell::Text(plain) => text(plain),
        Cell::Code(code) if code.is_empty() => String::new(),
        // Renderers disagree on a pipe or a backtick in a code span within a table; plain text is safe.
        Cell::Code(code) if code.contains(['|', '`']) => text(code),
        Cell::Code(code) => format!("`{}`", printable(code).split('\n').map(str::trim).collect::<Vec<_>>().join(" ")),
        Cell::Link(title, columns) => format!("[{}](#{}) ({})", text(title), anchor(title), text(columns)),
    }
}

/// The anchor that GitHub gives to a heading.
fn anchor(title: &str) -> String {
    title
        .to_lowercase()
        .replace(' ', "-")
        .replace(|character: char| !character.is_alphanumeric() && !"_-".contains(character), "")
}

fn fence(code: &str, shortest: usize) -> String {
    let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

fn text(plain: &str) -> String {
    let characters: Vec<_> = printable(plain).chars().collect();
    let is_letter =
        |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|character| character.is_alphanumeric());
    let digits = characters.iter().take_while(|character| character.is_ascii_digit()).count();
    let mut escaped = String::new();
    for (at, &character) in characters.iter().enumerate() {
        match character {
            '\n' => escaped.push_str("<br>"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // Inside a word it cannot start emphasis, and names stay readable as source.
            '_' if is_letter(at.checked_sub(1)) && is_letter(Some(at + 1)) => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', character]),
            '-' | '+' | '.' | ')' if at == digits => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}
