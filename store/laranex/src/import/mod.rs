//! Reads one connection of a document as a schema.

mod column;
mod expressions;
mod relations;
mod table;

use crowfoot_schema::{Dialect, Namespace, NamespaceId, QualifiedName, Schema, TableId};
use rustc_hash::FxHashMap;

use crate::json::Json;
use crate::{Error, Snapshot, driver};

#[derive(Debug)]
pub struct Imported {
    pub schema: Schema,
    /// The name of the connection that was read.
    pub connection: String,
    /// What was assumed or left out.
    pub notices: Vec<String>,
}

impl Snapshot {
    /// `connection` may be left out if there is only one. `dialect` serves a connection that names
    /// no engine, as one made from ORM code alone does.
    pub fn import(&self, connection: Option<&str>, dialect: Option<Dialect>) -> Result<Imported, Error> {
        let connection = self.pick(connection)?;
        let mut notices = Vec::new();
        let named = Dialect::ALL.into_iter().find(|&dialect| connection["driver"] == driver(dialect));
        let dialect = named.or(dialect).unwrap_or_else(|| {
            // SQLite takes any type's name, but has no schemas.
            let has_schemas = connection["tables"].items().iter().any(|table| !table["schema"].text().is_empty());
            let assumed = if has_schemas { Dialect::Postgres } else { Dialect::Sqlite };
            notices.push(format!("the document names no known engine: read as {assumed}; choose with --dialect"));
            assumed
        });
        let mut importer = Importer { connection, schema: Schema::new(dialect), tables: FxHashMap::default(), notices };
        connection["tables"].items().iter().for_each(|table| importer.add_table(table));
        importer.add_relations(&self.root["relationships"]);
        Ok(Imported { schema: importer.schema, connection: connection.name().to_owned(), notices: importer.notices })
    }

    fn pick(&self, wanted: Option<&str>) -> Result<&Json, Error> {
        let connections = self.root["connections"].items();
        let names = || connections.iter().map(|connection| connection.name().to_owned()).collect();
        match (wanted, connections) {
            (_, []) => Err(Error::NoConnection),
            (None, [only]) => Ok(only),
            (None, _) => Err(Error::SeveralConnections(names())),
            (Some(wanted), _) => {
                let found = connections.iter().find(|connection| connection.name() == wanted);
                found.ok_or_else(|| Error::UnknownConnection { wanted: wanted.to_owned(), names: names() })
            }
        }
    }
}

struct Importer<'a> {
    connection: &'a Json,
    schema: Schema,
    /// By the document's ids.
    tables: FxHashMap<&'a str, TableId>,
    notices: Vec<String>,
}

impl Importer<'_> {
    /// Also declares the schema. On an engine without schemas, a foreign one becomes part of the name.
    fn qualify(&mut self, schema: Option<&str>, name: &str) -> QualifiedName {
        let (schema, default) =
            (schema.filter(|schema| !schema.is_empty()), self.connection["defaultSchema"].as_text());
        let Some(engine_default) = self.schema.dialect.default_schema() else {
            let foreign = schema.filter(|&schema| Some(schema) != default);
            return self.schema.qualify(&foreign.map_or_else(|| name.to_owned(), |schema| format!("{schema}.{name}")));
        };
        let schema = schema.or(default.filter(|schema| !schema.is_empty())).unwrap_or(engine_default);
        let namespace = QualifiedName::new(None, schema);
        if schema != engine_default && self.schema.namespaces.named(&namespace).is_none() {
            self.schema.namespaces.insert(Namespace { id: NamespaceId::random(), name: namespace, comment: None });
        }
        QualifiedName::new(Some(schema), name)
    }
}

fn optional<T: for<'a> From<&'a str>>(text: &Json) -> Option<T> {
    text.as_text().filter(|text| !text.is_empty()).map(T::from)
}
