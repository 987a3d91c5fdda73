//! DBML, the language of dbdiagram.io and dbdocs.

mod relation;
mod table;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeSet;
use std::sync::Arc;

use crowfoot_schema::{DataType, Dialect, Group, GroupId, Name, Note, NoteId, Point, QualifiedName, TableId};
use rustc_hash::{FxHashMap, FxHashSet};
pub use write::write;

use crate::declared::{Builder, Declared, Place};
use crate::tree::{self, Line, Node, SyntaxError, value_of};

const NOTE_SIZE: Point = Point::new(260, 160);
const NOTE_GAP: i32 = 80;

/// Without a dialect, takes the project's `database_type`, or else PostgreSQL.
pub fn read(file: &str, text: &str, dialect: Option<Dialect>) -> Result<Declared, SyntaxError> {
    let lines = tree::parse(file, text)?;
    let elements: Vec<_> = lines.iter().map(Element::of).collect();
    let of_kind = |kind: &'static str| elements.iter().filter(move |element| element.kind == kind);
    let dialect = dialect.or_else(|| of_kind("project").find_map(project_dialect)).unwrap_or_default();
    let mut reader = Reader {
        file,
        builder: Builder::new(dialect),
        enums: FxHashMap::default(),
        aliases: FxHashMap::default(),
        partials: of_kind("tablepartial")
            .filter_map(|partial| Some((partial.heading.first()?.text()?, partial)))
            .collect(),
        references: Vec::new(),
    };
    of_kind("enum").for_each(|element| reader.attempt(element.line, |reader| reader.read_enum(element)));
    of_kind("table").for_each(|element| reader.attempt(element.line, |reader| reader.read_table(element)));
    of_kind("ref").for_each(|element| reader.collect_references(element));
    reader.read_references();
    for element in &elements {
        match element.kind.as_str() {
            "project" | "enum" | "table" | "tablepartial" | "ref" | "tablegroup" | "note" => {}
            // These hold sample rows, or say how dbdiagram.io shows the schema.
            "records" | "dep" | "diagramview" | "metadata" => {}
            "use" | "reuse" => reader.report(element.line, "other files are not imported; join them into one"),
            _ => reader.report(element.line, "this is not a Table, Ref, Enum or any other DBML element"),
        }
    }
    let mut grouped = FxHashSet::default();
    let groups = of_kind("tablegroup").zip((0..=u8::MAX).cycle()).map(|(element, colour)| {
        let mut tables = reader.members(element);
        tables.retain(|&table| grouped.insert(table));
        (GroupId::random(), Arc::new(Group { name: element.name(), colour, tables }))
    });
    let groups = groups.filter(|(_, group)| !group.tables.is_empty()).collect();
    let mut declared = reader.builder.finish();
    declared.sheet.groups = groups;
    declared.sheet.notes =
        of_kind("note").zip(0..).map(|(element, rank)| (NoteId::random(), sticky_note(element, rank))).collect();
    Ok(declared)
}

/// `Kind heading [settings] { body }`.
struct Element<'a> {
    line: usize,
    kind: String,
    heading: &'a [Node<'a>],
    settings: &'a [Node<'a>],
    body: &'a [Line<'a>],
}

impl<'a> Element<'a> {
    fn of(line: &'a Line<'a>) -> Self {
        let (kind, rest) = line.nodes.split_at(1.min(line.nodes.len()));
        let (rest, body) = match rest {
            [rest @ .., Node::Block(body)] => (rest, body.as_slice()),
            _ => (rest, &[][..]),
        };
        let (heading, settings) = split_settings(rest);
        Self { line: line.number, kind: tree::words(kind), heading, settings, body }
    }

    fn name(&self) -> String {
        self.heading.iter().filter_map(Node::text).collect::<Vec<_>>().join(".")
    }

    /// The text of `Note: '...'` or `Note { '...' }`.
    fn as_note(&self) -> Option<&'a str> {
        match (self.kind.as_str(), self.heading, self.body) {
            ("note", [Node::Symbol(':'), text], []) => text.text(),
            ("note", _, [line]) => line.nodes.first()?.text(),
            _ => None,
        }
    }
}

/// Takes the `[settings]` from the end. Empty brackets, or brackets round a number, belong to a type.
fn split_settings<'a>(nodes: &'a [Node<'a>]) -> (&'a [Node<'a>], &'a [Node<'a>]) {
    match nodes {
        [rest @ .., Node::Square(settings)] if tree::words(settings).contains(char::is_alphabetic) => (rest, settings),
        _ => (nodes, &[]),
    }
}

fn text_setting<'a>(settings: &'a [Node<'a>], key: &str) -> Option<&'a str> {
    value_of(settings, key)?.first()?.text()
}

fn project_dialect(project: &Element) -> Option<Dialect> {
    let stated = project.body.iter().find_map(|line| text_setting(&line.nodes, "database_type"))?;
    let stated = stated.to_lowercase().replace(' ', "").replace("mssql", "sqlserver");
    Dialect::ALL.into_iter().find(|dialect| stated.contains(dialect.keyword()))
}

/// Notes stand in a row above the tables.
fn sticky_note(element: &Element, rank: i32) -> Arc<Note> {
    let at = Point::new(rank.saturating_mul(NOTE_SIZE.x + NOTE_GAP), -NOTE_SIZE.y - NOTE_GAP);
    Arc::new(Note { text: element.as_note().unwrap_or_default().to_owned(), at, size: NOTE_SIZE, colour: 0 })
}

struct Reader<'a> {
    file: &'a str,
    builder: Builder<'a>,
    enums: FxHashMap<QualifiedName, DataType>,
    aliases: FxHashMap<&'a str, QualifiedName>,
    partials: FxHashMap<&'a str, &'a Element<'a>>,
    references: Vec<relation::Reference<'a>>,
}

impl<'a> Reader<'a> {
    fn place(&self, line: usize) -> Place<'a> {
        Place { file: self.file, line }
    }

    fn report(&mut self, line: usize, cause: &str) {
        self.builder.report(self.place(line), cause);
    }

    fn attempt(&mut self, line: usize, read: impl FnOnce(&mut Self) -> Result<(), String>) {
        let result = read(self);
        self.builder.or_report(self.place(line), result);
    }

    /// `name` or `schema.name`.
    fn qualified(&mut self, line: usize, nodes: &[Node]) -> Result<QualifiedName, String> {
        let (schema, name) =
            dotted(nodes).ok_or("expected a name, or schema.name; quote one that has spaces or symbols")?;
        Ok(self.builder.qualify(self.place(line), schema, name))
    }

    fn table_name(&mut self, line: usize, nodes: &[Node]) -> Result<QualifiedName, String> {
        match dotted(nodes) {
            Some((None, name)) if let Some(table) = self.aliases.get(name) => Ok(table.clone()),
            _ => self.qualified(line, nodes),
        }
    }

    fn read_enum(&mut self, element: &Element) -> Result<(), String> {
        let name = self.qualified(element.line, element.heading)?;
        let label = |line: &Line| match split_settings(&line.nodes).0 {
            [label] | [label, Node::Symbol(',')] if let Some(label) = label.text() => Ok(Name::from(label)),
            _ => Err(format!("the value on line {} must be one word, or be quoted", line.number)),
        };
        let labels = element.body.iter().map(label).collect::<Result<_, _>>()?;
        let data_type = self.builder.create_enum(self.place(element.line), name.clone(), labels);
        self.enums.insert(name, data_type);
        Ok(())
    }

    fn members(&mut self, group: &Element) -> BTreeSet<TableId> {
        let lines = group.body.iter().filter(|line| Element::of(line).as_note().is_none());
        let member = |line: &Line| {
            let table = self.table_name(line.number, &line.nodes).and_then(|name| {
                Ok(self.builder.table(&name).ok_or_else(|| format!("there is no table {}", name.name))?.id)
            });
            self.builder.or_report(self.place(line.number), table)
        };
        lines.filter_map(member).collect()
    }
}

fn dotted<'n>(nodes: &'n [Node]) -> Option<(Option<&'n str>, &'n str)> {
    match nodes {
        [name] => Some((None, name.text()?)),
        [schema, Node::Symbol('.'), name] => Some((Some(schema.text()?), name.text()?)),
        _ => None,
    }
}
