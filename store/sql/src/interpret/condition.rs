//! Answers the questions that guard statements in migrations, as the engine's catalogs would.

use std::sync::Arc;

use crowfoot_schema::*;

use super::Interpreter;
use super::find::relation_names;
use super::lookup::{Caseless, Question};
use crate::postgres;
use crate::statement::{Catalog, CatalogQuery, Condition, Fact};

impl Interpreter {
    pub fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Exists(object) => self.find_object(object).is_some(),
            Condition::Catalog(query) => self.has_row(query, query.catalog),
            Condition::Not(condition) => !self.holds(condition),
            Condition::All(conditions) => conditions.iter().all(|condition| self.holds(condition)),
            Condition::Any(conditions) => conditions.iter().any(|condition| self.holds(condition)),
        }
    }

    fn has_row(&self, query: &CatalogQuery, catalog: Catalog) -> bool {
        let schema = &self.schema;
        let is_named = |name: &Name| query.name.as_ref().is_none_or(|wanted| self.same(wanted, name));
        let is_owner = |table: Option<TableId>| {
            let name = table.and_then(|table| schema.name_of(table));
            query.owner.as_ref().is_none_or(|owner| name.is_some_and(|name| self.is_meant(name, owner)))
        };
        match catalog {
            Catalog::Relations => [Catalog::Tables, Catalog::Views, Catalog::Sequences, Catalog::Indexes]
                .into_iter()
                .any(|catalog| self.has_row(query, catalog)),
            Catalog::Tables => !rows(&schema.tables, query, &query.name).is_empty(),
            Catalog::Views => !rows(&schema.views, query, &query.name).is_empty(),
            Catalog::Sequences => !rows(&schema.sequences, query, &query.name).is_empty(),
            Catalog::Functions => !rows(&schema.functions, query, &query.name).is_empty(),
            Catalog::Extensions => !rows(&schema.extensions, query, &query.name).is_empty(),
            Catalog::Types => {
                !rows(&schema.types, query, &query.name).is_empty() || self.has_row(query, Catalog::Tables)
            }
            Catalog::Namespaces => {
                query.name.as_ref().or(query.schema.as_ref()).is_none_or(|it| self.has_namespace(it))
            }
            Catalog::Triggers => rows(&schema.triggers, query, &query.name).iter().any(|it| is_owner(Some(it.table))),
            Catalog::Policies => {
                let attachments = rows(&schema.attachments, query, &query.name);
                attachments.iter().any(|it| it.kind == AttachmentKind::Policy && is_owner(it.table))
            }
            Catalog::Labels => {
                let types = rows(&schema.types, query, &query.owner.as_ref().map(|owner| owner.name.clone()));
                let has_label = |labels: &[Label]| labels.iter().any(|label| is_named(&label.name));
                types.iter().any(|it| matches!(&it.kind, TypeKind::Enum(labels) if has_label(labels)))
            }
            Catalog::Indexes => self.owners(query).iter().any(|table| relation_names(table).any(is_named)),
            Catalog::Columns => {
                self.owners(query).iter().flat_map(|table| &table.columns).any(|column| {
                    is_named(&column.name) && query.facts.iter().all(|fact| self.is_true_of(fact, column))
                })
            }
            Catalog::Constraints => self.owners(query).iter().flat_map(|table| &table.constraints).any(|it| {
                let is_of_kind = |fact: &Fact| *fact == Fact::ConstraintKind(it.kind.noun());
                !it.is_virtual() && it.name.as_ref().is_some_and(is_named) && query.facts.iter().all(is_of_kind)
            }),
        }
    }

    fn is_meant(&self, name: &QualifiedName, wanted: &QualifiedName) -> bool {
        self.search().is_at(name, wanted.schema.as_deref().or(name.schema.as_deref()), &wanted.name)
    }

    /// The tables in which to look for a column, an index or a constraint.
    fn owners(&self, query: &CatalogQuery) -> Vec<Arc<Table>> {
        let wanted = query.owner.as_ref().map(|owner| owner.name.clone());
        let is_by_name = wanted.is_none() && query.catalog != Catalog::Columns;
        if let Some(name) = query.name.as_deref().filter(|_| is_by_name) {
            let listed = self.schema.namespaces.iter().map(|namespace| Some(namespace.name.name.as_str()));
            let places = listed.chain([self.dialect().default_schema()]);
            let places = places.filter(|&place| query.schema.is_none() || query.schema.as_deref() == place);
            let questions =
                |place| [Question::IndexNamed(place, Caseless(name)), Question::ConstraintNamed(place, Caseless(name))];
            return places.flat_map(questions).flat_map(|question| self.tables_answering(question)).collect();
        }
        let tables = rows(&self.schema.tables, query, &wanted).into_iter().map(|table| table.id);
        let ids = tables.chain(rows(&self.schema.views, query, &wanted).into_iter().map(|view| view.id));
        let is_meant = |table: &Arc<Table>| query.owner.as_ref().is_none_or(|owner| self.is_meant(&table.name, owner));
        ids.filter_map(|id| self.table(id).ok()).filter(is_meant).collect()
    }

    fn is_true_of(&self, fact: &Fact, column: &Column) -> bool {
        let data_type = &column.data_type;
        match fact {
            Fact::Nullable(nullable) => column.nullable == *nullable,
            Fact::Type(name) if name == "ARRAY" => data_type.is_array(),
            Fact::Type(name) if name == "USER-DEFINED" => {
                !data_type.is_array() && !postgres::is_built_in_type(data_type.as_str())
            }
            Fact::Type(name) => {
                !data_type.is_array() && (data_type.base() == *name || postgres::internal_type_name(data_type) == *name)
            }
            Fact::ConstraintKind(_) => false,
        }
    }
}

/// The objects of this name, in the schema that the query asks for.
fn rows<'a, T: Object>(objects: &'a Objects<T>, query: &CatalogQuery, name: &Option<Name>) -> Vec<&'a Arc<T>> {
    let is_placed = |object: &&Arc<T>| query.schema.is_none() || query.schema == object.name().schema;
    match name {
        Some(name) => objects.alike(name).filter(|object| object.name().name == *name).filter(is_placed).collect(),
        None => objects.iter().filter(is_placed).collect(),
    }
}
