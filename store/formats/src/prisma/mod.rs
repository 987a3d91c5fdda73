//! `schema.prisma`, read as the database that `prisma migrate` would make from it.

mod column;
mod syntax;
#[cfg(test)]
mod tests;

use crowfoot_schema::{Action, DataType, Dialect, Name, QualifiedName};
use crowfoot_sql::statement::{IndexDefinition, KeyDefinition, PartDefinition, Reference, Rule};
use rustc_hash::FxHashMap;
use syntax::{Attribute, Block, Field};

use crate::declared::{Builder, Declared, Relation, column_like};
use crate::tree::{self, Node, SyntaxError, items, value_of};

/// Reads the files of one Prisma schema, each a name and its text. The dialect is the provider's
/// unless one is given.
pub fn read(files: &[(&str, &str)], dialect: Option<Dialect>) -> Result<Declared, SyntaxError> {
    let parsed = files
        .iter()
        .map(|&(file, text)| Ok((file, tree::parse(file, text)?)))
        .collect::<Result<Vec<_>, SyntaxError>>()?;
    let mut strays = Vec::new();
    let blocks: Vec<_> = parsed.iter().flat_map(|(file, lines)| Block::all(file, lines, &mut strays)).collect();
    let of_kind = |kind: &'static str| blocks.iter().filter(move |block| block.kind == kind);
    let source = of_kind("datasource").next();
    let provider = source.map(provider).transpose()?.unwrap_or_default();
    let mut reader = Reader {
        builder: Builder::new(dialect.unwrap_or(provider)),
        models: of_kind("model").map(|model| (model.name, model)).collect(),
        enums: FxHashMap::default(),
        emulates_relations: source
            .and_then(|source| source.setting("relationMode").or(source.setting("referentialIntegrity")))
            == Some("prisma"),
    };
    strays.into_iter().for_each(|place| reader.builder.report(place, "this is not a Prisma block, field or attribute"));
    source.into_iter().for_each(|source| reader.read_extensions(source));
    of_kind("enum").for_each(|block| reader.read_enum(block));
    let views: Vec<_> = of_kind("view").map(|view| view.name).collect();
    of_kind("model").for_each(|model| reader.read_model(model, &views));
    for model in of_kind("model") {
        for field in &model.fields {
            let read = reader.read_relation(model, field);
            reader.builder.or_report(field.place, read);
        }
    }
    Ok(reader.builder.finish())
}

fn provider(source: &Block) -> Result<Dialect, SyntaxError> {
    match source.setting("provider").unwrap_or_default() {
        "postgresql" | "cockroachdb" => Ok(Dialect::Postgres),
        other => other.parse().map_err(|_| SyntaxError {
            file: source.place.file.to_owned(),
            line: source.place.line,
            cause: format!("the provider {other:?} is not a SQL database that Crowfoot knows"),
        }),
    }
}

struct Reader<'a> {
    builder: Builder<'a>,
    models: FxHashMap<&'a str, &'a Block<'a>>,
    enums: FxHashMap<&'a str, (&'a Block<'a>, DataType)>,
    emulates_relations: bool,
}

impl<'a> Reader<'a> {
    fn stored_name(&mut self, block: &Block) -> QualifiedName {
        self.builder.qualify(
            block.place,
            block.attribute("schema").and_then(Attribute::first_text),
            block.stored_name(),
        )
    }

    /// Prisma's own name for a key or an index, cut to the engine's limit before its suffix.
    fn default_name(&self, table: &str, columns: &[Name], suffix: &str) -> Name {
        let limit = self.builder.dialect.longest_name();
        let stem = std::iter::once(table).chain(columns.iter().map(Name::as_str)).collect::<Vec<_>>().join("_");
        format!("{}_{suffix}", &stem[..stem.floor_char_boundary(limit - suffix.len() - 1)]).into()
    }

    fn read_extensions(&mut self, source: &Block) {
        let Some(Node::Square(list)) = source.value("extensions") else { return };
        for (_, item) in items(list) {
            let arguments = if let [_, Node::Round(arguments)] = item { arguments } else { &[][..] };
            let argument = |key| value_of(arguments, key)?.first()?.text();
            if let Some(name) = argument("map").or_else(|| item.first()?.text()) {
                let name = self.builder.qualify(source.place, argument("schema"), name);
                self.builder.create_extension(source.place, name);
            }
        }
    }

    fn read_enum(&mut self, block: &'a Block<'a>) {
        let (name, labels) = (self.stored_name(block), block.fields.iter().map(|value| value.stored_name().into()));
        self.enums.insert(block.name, (block, self.builder.create_enum(block.place, name, labels.collect())));
    }

    fn read_model(&mut self, model: &Block, views: &[&str]) {
        let table = self.stored_name(model);
        let mut columns = Vec::new();
        for field in &model.fields {
            if !self.models.contains_key(field.type_name) && !views.contains(&field.type_name) {
                columns.extend(self.builder.or_report(field.place, self.column(field)));
            }
        }
        self.builder.create_table(model.place, &table, columns, model.documentation.clone());
        let on_fields = model
            .fields
            .iter()
            .flat_map(|field| field.attributes.iter().map(move |attribute| (Some(field), attribute)));
        for (field, attribute) in on_fields.chain(model.attributes.iter().map(|attribute| (None, attribute))) {
            if matches!(attribute.name.as_str(), "id" | "unique" | "index" | "fulltext") {
                let parts = match field {
                    Some(field) => Ok(vec![part(field, attribute.arguments)]),
                    None => parts(model, attribute.argument("fields").or(attribute.first())),
                };
                if let Some(parts) = self.builder.or_report(attribute.place, parts) {
                    self.add_key(&table, attribute, parts);
                }
            }
        }
    }

    fn add_key(&mut self, table: &QualifiedName, attribute: &Attribute, parts: Vec<PartDefinition>) {
        let (kind, place, columns) = (attribute.name.as_str(), attribute.place, column_names(&parts));
        // On a key, `name` is for the client; only on an index does it also name the stored object.
        let given = attribute.text("map").or(attribute.text("name").filter(|_| kind == "index")).map(Name::from);
        let name = given.unwrap_or_else(|| match kind {
            "id" => self.default_name(&table.name, &[], "pkey"),
            "unique" => self.default_name(&table.name, &columns, "key"),
            _ => self.default_name(&table.name, &columns, "idx"),
        });
        let key = |parts| KeyDefinition { parts, ..KeyDefinition::default() };
        let names_keys = matches!(self.builder.dialect, Dialect::Postgres | Dialect::SqlServer);
        match kind {
            "id" => self.builder.constrain(place, table, names_keys.then_some(name), Rule::PrimaryKey(key(parts))),
            "unique" if self.builder.dialect == Dialect::SqlServer => {
                self.builder.constrain(place, table, Some(name), Rule::Unique(key(parts)))
            }
            _ => {
                let method = attribute.text("type").or((kind == "fulltext").then_some(kind));
                let method = method.map(Name::from_str_to_lowercase).filter(|method| method != "btree");
                let predicate = attribute
                    .argument("where")
                    .map(|value| raw(value).ok_or("only where: raw(\"...\") is read".to_owned()));
                let predicate = predicate.map(|text| self.builder.expression(text?)).transpose();
                let Some(predicate) = self.builder.or_report(place, predicate) else { return };
                let index = IndexDefinition {
                    name: Some(name),
                    parts,
                    unique: kind == "unique",
                    method,
                    predicate,
                    ..IndexDefinition::default()
                };
                self.builder.index(place, table, index);
            }
        }
    }

    fn read_relation(&mut self, model: &'a Block<'a>, field: &'a Field<'a>) -> Result<(), String> {
        let Some(&other) = self.models.get(field.type_name) else { return Ok(()) };
        let Some(attribute) = field.attribute("relation").filter(|relation| relation.argument("fields").is_some())
        else {
            return self.read_many_to_many(model, field, other);
        };
        let child = self.stored_name(model);
        let columns = column_names(&parts(model, attribute.argument("fields"))?);
        let may_be_null = self.builder.columns(&child, &columns)?.iter().all(|column| column.nullable);
        let on_delete = match self.builder.dialect {
            _ if may_be_null => Action::SetNull,
            Dialect::SqlServer => Action::NoAction,
            _ => Action::Restrict,
        };
        let action = |key, default| match attribute.text(key) {
            Some(word) => Action::from_words(&heck::AsTitleCase(word).to_string())
                .ok_or(format!("{word} is not a referential action")),
            None => Ok(default),
        };
        let name = attribute.text("map").map_or_else(|| self.default_name(&child.name, &columns, "fkey"), Name::from);
        let reference = Reference {
            columns,
            parent: self.stored_name(other),
            parent_columns: column_names(&parts(other, attribute.argument("references"))?),
            on_delete: action("ondelete", on_delete)?,
            on_update: action("onupdate", Action::Cascade)?,
            ..Reference::default()
        };
        self.builder.relate(Relation {
            place: field.place,
            child,
            name: Some(name),
            reference,
            is_virtual: self.emulates_relations,
        });
        Ok(())
    }

    /// Two lists that face each other have a hidden table between them, made when the first is read.
    fn read_many_to_many(
        &mut self,
        model: &'a Block<'a>,
        field: &'a Field<'a>,
        other: &'a Block<'a>,
    ) -> Result<(), String> {
        let comes_first_of_two_lists = other.fields.iter().any(|facing| {
            (field.is_list && facing.is_list && facing.type_name == model.name)
                && facing.relation_name() == field.relation_name()
                && (model.name, field.name) < (other.name, facing.name)
        });
        if !comes_first_of_two_lists {
            return Ok(());
        }
        let (place, default) = (field.place, format!("{}To{}", model.name, other.name));
        let link = QualifiedName {
            name: format!("_{}", field.relation_name().unwrap_or(&default)).into(),
            ..self.stored_name(model)
        };
        let mut columns = Vec::new();
        for (side, model) in [("A", model), ("B", other)] {
            let parent = self.stored_name(model);
            let key = self.builder.table(&parent).and_then(|table| table.column(*table.primary_key().first()?));
            let key = key.ok_or_else(|| format!("{} needs an @id to be in a many-to-many relation", model.name))?;
            columns.push(column_like(side, key));
            let (on_delete, on_update) = (Action::Cascade, Action::Cascade);
            let reference = Reference {
                columns: vec![side.into()],
                parent_columns: vec![key.name.clone()],
                parent,
                on_delete,
                on_update,
                ..Reference::default()
            };
            let name = Some(self.default_name(&link.name, &[], &format!("{side}_fkey")));
            self.builder.relate(Relation {
                place,
                child: link.clone(),
                name,
                reference,
                is_virtual: self.emulates_relations,
            });
        }
        self.builder.create_table(place, &link, columns, None);
        let [key_name, unique_name, index_name] =
            ["AB_pkey", "AB_unique", "B_index"].map(|suffix| Some(self.default_name(&link.name, &[], suffix)));
        let both = KeyDefinition::new(["A", "B"]);
        if self.builder.dialect == Dialect::Postgres {
            self.builder.constrain(place, &link, key_name, Rule::PrimaryKey(both));
        } else {
            self.builder.index(
                place,
                &link,
                IndexDefinition { name: unique_name, parts: both.parts, unique: true, ..IndexDefinition::default() },
            );
        }
        self.builder.index(
            place,
            &link,
            IndexDefinition {
                name: index_name,
                parts: vec![PartDefinition::column("B")],
                ..IndexDefinition::default()
            },
        );
        Ok(())
    }
}

/// `[a, b(sort: Desc)]`, or one field without brackets.
fn parts(model: &Block, list: Option<&[Node]>) -> Result<Vec<PartDefinition>, String> {
    let list = match list.ok_or("a list of fields is missing")? {
        [Node::Square(list)] => list,
        single => single,
    };
    let listed = |(_, item): (_, &[Node])| {
        let name = item.first().and_then(Node::text).unwrap_or_default();
        let field = model
            .fields
            .iter()
            .find(|field| field.name == name)
            .ok_or_else(|| format!("{} has no field {name}", model.name))?;
        Ok(part(field, if let [_, Node::Round(arguments)] = item { arguments } else { &[] }))
    };
    items(list).map(listed).collect()
}

fn part(field: &Field, arguments: &[Node]) -> PartDefinition {
    let word = |key| value_of(arguments, key)?.first()?.text();
    let named_class = || word("ops").map(|class| heck::AsSnakeCase(class).to_string().replace("_b_", "b_"));
    PartDefinition {
        descending: word("sort") == Some("Desc"),
        prefix: word("length").and_then(|length| length.parse().ok()),
        operator_class: value_of(arguments, "ops").and_then(raw).map(str::to_owned).or_else(named_class),
        ..PartDefinition::column(field.stored_name())
    }
}

/// The text of `raw("...")`.
fn raw<'n>(value: &'n [Node]) -> Option<&'n str> {
    if let [Node::Word("raw"), Node::Round(inner)] = value { inner.first()?.text() } else { None }
}

fn column_names(parts: &[PartDefinition]) -> Vec<Name> {
    parts.iter().filter_map(PartDefinition::column_name).cloned().collect()
}
