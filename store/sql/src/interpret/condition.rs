//! Answers the questions that guard statements in migrations, as the engine's catalogs would.

use std::sync::Arc;

use crowfoot_schema::*;

use super::find::{default_names, relation_names};
use super::lookup::{Caseless, Question};
use super::{Interpreter, Result};
use crate::statement::{Catalog, CatalogQuery, ColumnChange, Condition, Fact, Statement, TableAction};
use crate::{ErrorKind, postgres};

impl Interpreter {
    /// `None` if the schema does not settle it.
    pub fn answer(&self, condition: &Condition) -> Option<bool> {
        let settled_by = |deciding: bool, conditions: &[Condition]| {
            let answers: Vec<_> = conditions.iter().map(|condition| self.answer(condition)).collect();
            if answers.contains(&Some(deciding)) {
                Some(deciding)
            } else {
                (!answers.contains(&None)).then_some(!deciding)
            }
        };
        match condition {
            Condition::Exists(object) => Some(self.find_object(object).is_some()),
            Condition::Catalog(query) => Some(self.has_row(query, query.catalog)),
            Condition::Noted(name) => self.session.answers.get(name).copied().flatten(),
            Condition::Unknown => None,
            Condition::Not(condition) => self.answer(condition).map(|holds| !holds),
            Condition::All(conditions) => settled_by(false, conditions),
            Condition::Any(conditions) => settled_by(true, conditions),
        }
    }

    /// Applies guarded statements where they can be applied. A guard on an addition is nearly always
    /// there to let a script run twice, so only other changes are warned of.
    pub(super) fn run_on_a_guess(&mut self, body: &[Statement]) -> Result {
        for statement in body {
            match self.atomically(statement) {
                Ok(()) if !only_adds(statement) => self.outcome.warnings.push(
                    ErrorKind::NotUnderstood.because("it was applied, but the schema does not settle its condition"),
                ),
                Err(refusal) if refusal.kind == ErrorKind::NotUnderstood => return Err(refusal),
                _ => {}
            }
        }
        Ok(())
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
            Catalog::Tables => !self.rows(&schema.tables, query, &query.name).is_empty(),
            Catalog::Views => !self.rows(&schema.views, query, &query.name).is_empty(),
            Catalog::Sequences => !self.rows(&schema.sequences, query, &query.name).is_empty(),
            Catalog::Functions => !self.rows(&schema.functions, query, &query.name).is_empty(),
            Catalog::Extensions => !self.rows(&schema.extensions, query, &query.name).is_empty(),
            Catalog::Types => {
                !self.rows(&schema.types, query, &query.name).is_empty() || self.has_row(query, Catalog::Tables)
            }
            Catalog::Namespaces => {
                query.name.as_ref().or(query.schema.as_ref()).is_none_or(|it| self.has_namespace(it))
            }
            Catalog::Triggers => {
                let is_true_of = |fact: &Fact, trigger: &Trigger| match *fact {
                    Fact::TriggerState(state, is_so) => {
                        (trigger.options.get("state").map(String::as_str) == state) == is_so
                    }
                    _ => true,
                };
                let mut triggers = self.rows(&schema.triggers, query, &query.name).into_iter();
                triggers.any(|it| is_owner(Some(it.table)) && query.facts.iter().all(|fact| is_true_of(fact, it)))
            }
            Catalog::Policies => {
                let attachments = self.rows(&schema.attachments, query, &query.name);
                attachments.iter().any(|it| it.kind == AttachmentKind::Policy && is_owner(it.table))
            }
            Catalog::Labels => {
                let types = self.rows(&schema.types, query, &query.owner.as_ref().map(|owner| owner.name.clone()));
                let has_label = |labels: &[Label]| labels.iter().any(|label| is_named(&label.name));
                types.iter().any(|it| matches!(&it.kind, TypeKind::Enum(labels) if has_label(labels)))
            }
            Catalog::Indexes => self.owners(query).iter().any(|table| relation_names(table).any(is_named)),
            Catalog::Columns => {
                self.owners(query).iter().flat_map(|table| &table.columns).any(|column| {
                    is_named(&column.name) && query.facts.iter().all(|fact| self.is_true_of(fact, column))
                })
            }
            Catalog::Constraints => self.owners(query).iter().any(|table| {
                let is_it = |it: &Constraint| {
                    let is_of_kind = |fact: &Fact| *fact == Fact::ConstraintKind(it.kind.noun());
                    let has_name = it.name.as_ref().map_or(query.name.is_none(), is_named);
                    !it.is_virtual() && has_name && query.facts.iter().all(is_of_kind)
                };
                table.constraints.iter().any(is_it) || default_names(table).any(|name| is_named(&name.into()))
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
        let tables = self.rows(&self.schema.tables, query, &wanted).into_iter().map(|table| table.id);
        let ids = tables.chain(self.rows(&self.schema.views, query, &wanted).into_iter().map(|view| view.id));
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
            Fact::ConstraintKind(_) | Fact::TriggerState(..) => false,
        }
    }

    /// The objects of this name, in the schema that the query asks for.
    fn rows<'a, T: Object>(
        &self,
        objects: &'a Objects<T>,
        query: &CatalogQuery,
        name: &Option<Name>,
    ) -> Vec<&'a Arc<T>> {
        let is_placed = |object: &&Arc<T>| {
            query
                .schema
                .as_ref()
                .is_none_or(|wanted| object.name().schema.as_ref().is_some_and(|own| self.same(own, wanted)))
        };
        match name {
            Some(name) => objects.alike(name).filter(|it| self.same(&it.name().name, name)).filter(is_placed).collect(),
            None => objects.iter().filter(is_placed).collect(),
        }
    }
}

fn only_adds(statement: &Statement) -> bool {
    use Statement::*;
    let adds = |action: &TableAction| match action {
        TableAction::AlterColumn { change, .. } => {
            matches!(change, ColumnChange::SetDefault(Some(_)) | ColumnChange::SetNamedDefault { .. })
        }
        other => matches!(
            other,
            TableAction::AddColumn { .. }
                | TableAction::AddConstraint(_)
                | TableAction::AddIndex(_)
                | TableAction::Skipped(_)
        ),
    };
    match statement {
        AlterTable(alter) => alter.actions.iter().all(adds),
        Block { body, .. } => body.iter().all(only_adds),
        other => !matches!(other, Drop(_) | Rename { .. } | SetSchema { .. } | If { .. }),
    }
}
