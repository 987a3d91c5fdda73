//! Prisma's blocks, fields and attributes.

use crate::declared::Place;
use crate::tree::{Line, Node, items, value_of};

pub struct Block<'a> {
    pub place: Place<'a>,
    pub kind: &'a str,
    pub name: &'a str,
    pub documentation: Option<String>,
    /// A model's fields, or an enum's values.
    pub fields: Vec<Field<'a>>,
    pub attributes: Vec<Attribute<'a>>,
    settings: Vec<(&'a str, &'a [Node<'a>])>,
}

pub struct Field<'a> {
    pub place: Place<'a>,
    pub name: &'a str,
    pub type_name: &'a str,
    /// The database type in `Unsupported("...")`.
    pub unsupported: Option<&'a str>,
    pub is_list: bool,
    pub is_optional: bool,
    pub documentation: Option<String>,
    pub attributes: Vec<Attribute<'a>>,
}

pub struct Attribute<'a> {
    pub place: Place<'a>,
    /// Without its `@` or `@@`: `id`, `db.VarChar`.
    pub name: String,
    pub arguments: &'a [Node<'a>],
}

impl<'a> Block<'a> {
    /// Lines that are not Prisma go to `strays`.
    pub fn all(file: &'a str, lines: &'a [Line<'a>], strays: &mut Vec<Place<'a>>) -> Vec<Self> {
        let mut blocks = Vec::new();
        for line in lines {
            let place = Place { file, line: line.number };
            let [
                Node::Word(kind @ ("datasource" | "generator" | "model" | "enum" | "view" | "type")),
                Node::Word(name),
                Node::Block(body),
            ] = line.nodes.as_slice()
            else {
                strays.push(place);
                continue;
            };
            let documentation = documentation(line);
            let mut block = Self {
                place,
                kind,
                name,
                documentation,
                fields: Vec::new(),
                attributes: Vec::new(),
                settings: Vec::new(),
            };
            for line in body {
                let place = Place { file, line: line.number };
                match line.nodes.as_slice() {
                    [Node::Word(key), Node::Symbol('='), value @ ..] => block.settings.push((key, value)),
                    nodes @ [Node::Symbol('@'), ..] => block.attributes.extend(attributes(place, nodes)),
                    _ if let Some(field) = Field::of(place, line) => block.fields.push(field),
                    _ => strays.push(place),
                }
            }
            blocks.push(block);
        }
        blocks
    }

    pub fn setting(&self, key: &str) -> Option<&'a str> {
        self.value(key)?.text()
    }

    pub fn value(&self, key: &str) -> Option<&'a Node<'a>> {
        self.settings.iter().find(|(found, _)| *found == key)?.1.first()
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        find(&self.attributes, name)
    }

    pub fn stored_name(&self) -> &'a str {
        mapped(&self.attributes).unwrap_or(self.name)
    }
}

impl<'a> Field<'a> {
    fn of(place: Place<'a>, line: &'a Line<'a>) -> Option<Self> {
        let first_attribute = line.nodes.iter().position(|node| *node == Node::Symbol('@')).unwrap_or(line.nodes.len());
        let (head, tail) = line.nodes.split_at(first_attribute);
        let (name, type_name, rest) = match head {
            [Node::Word(name)] => (name, "", &[][..]),
            [Node::Word(name), Node::Word(type_name), rest @ ..] => (name, *type_name, rest),
            _ => return None,
        };
        let (unsupported, arity) = match rest {
            [Node::Round(inner), arity @ ..] => (inner.first().and_then(Node::text), arity),
            arity => (None, arity),
        };
        let (is_list, is_optional) = match arity {
            [] => (false, false),
            [Node::Square(_)] => (true, false),
            [Node::Symbol('?')] => (false, true),
            _ => return None,
        };
        let (documentation, attributes) = (documentation(line), attributes(place, tail).collect());
        Some(Self { place, name, type_name, unsupported, is_list, is_optional, documentation, attributes })
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        find(&self.attributes, name)
    }

    pub fn stored_name(&self) -> &'a str {
        mapped(&self.attributes).unwrap_or(self.name)
    }

    pub fn relation_name(&self) -> Option<&'a str> {
        self.attribute("relation")?.first_text()
    }
}

impl<'a> Attribute<'a> {
    /// By its name in lower case.
    pub fn argument(&self, key: &str) -> Option<&'a [Node<'a>]> {
        value_of(self.arguments, key)
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.argument(key)?.first()?.text()
    }

    /// The argument that has no name.
    pub fn first(&self) -> Option<&'a [Node<'a>]> {
        items(self.arguments).find(|(key, _)| key.is_none()).map(|(_, value)| value)
    }

    /// The string that stands alone or is called `name`.
    pub fn first_text(&self) -> Option<&'a str> {
        self.first().or(self.argument("name"))?.first()?.text()
    }
}

fn find<'n, 'a>(attributes: &'n [Attribute<'a>], name: &str) -> Option<&'n Attribute<'a>> {
    attributes.iter().find(|attribute| attribute.name == name)
}

fn mapped<'a>(attributes: &[Attribute<'a>]) -> Option<&'a str> {
    find(attributes, "map")?.first_text()
}

fn attributes<'a>(place: Place<'a>, nodes: &'a [Node<'a>]) -> impl Iterator<Item = Attribute<'a>> {
    nodes.split(|node| *node == Node::Symbol('@')).filter(|nodes| !nodes.is_empty()).map(move |nodes| Attribute {
        place,
        name: nodes.iter().filter_map(Node::text).collect::<Vec<_>>().join("."),
        arguments: if let [.., Node::Round(arguments)] = nodes { arguments } else { &[] },
    })
}

/// Comment lines that start with `@` are orders to generators, not descriptions.
fn documentation(line: &Line) -> Option<String> {
    let prose: Vec<_> = line.documentation.iter().copied().filter(|text| !text.starts_with('@')).collect();
    (!prose.is_empty()).then(|| prose.join("\n"))
}
