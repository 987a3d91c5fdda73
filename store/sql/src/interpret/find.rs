//! From names to objects.

use std::sync::Arc;

use crowfoot_schema::*;
use itertools::Itertools;

use super::lookup::{Caseless, Holder, Question};
use super::missing::missing;
use super::{Interpreter, Result, Strictness};
use crate::ErrorKind;
use crate::search::{Search, TEMPORARY};
use crate::statement::ObjectName;

/// Anything that can be dropped, renamed or described.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Namespace(NamespaceId),
    /// The dialect's default schema, which the model never lists.
    DefaultNamespace,
    Extension(ExtensionId),
    Relation(TableId),
    Column(TableId, ColumnId),
    Default(TableId, ColumnId),
    Constraint(TableId, ConstraintId),
    Index(TableId, IndexId),
    Type(TypeId),
    Sequence(SequenceId),
    /// The sequence behind an identity column.
    Identity(TableId, ColumnId),
    Function(FunctionId),
    Trigger(TriggerId),
    Attachment(AttachmentId),
}

/// The names that a table takes up among its schema's relations, besides its own.
pub(super) fn relation_names(table: &Table) -> impl Iterator<Item = &Name> {
    let keys = table.constraints.iter().filter(|constraint| has_index(&constraint.kind)).flat_map(|key| &key.name);
    let identities = table.columns.iter().filter_map(|column| column.identity.as_ref()?.sequence_name.as_ref());
    table.indexes.iter().map(|index| &index.name).chain(keys).chain(identities.map(|sequence| &sequence.name))
}

/// The names of SQL Server's default constraints.
pub(super) fn default_names(table: &Table) -> impl Iterator<Item = &str> {
    table
        .columns
        .iter()
        .filter_map(|column| column.options.get(crate::statement::DEFAULT_NAME_OPTION))
        .map(String::as_str)
}

pub(super) fn has_index(kind: &ConstraintKind) -> bool {
    matches!(kind, ConstraintKind::PrimaryKey(_) | ConstraintKind::Unique(_) | ConstraintKind::Exclusion(_))
}

impl Interpreter {
    /// The table or view that a statement would mean by this name.
    pub fn find_relation(&self, name: &QualifiedName) -> Option<TableId> {
        self.search().relation(name)
    }

    /// For a statement that fails without it. MySQL on Windows and macOS ignores the case of a table's name.
    pub(super) fn find_required_relation(&self, name: &QualifiedName) -> Option<TableId> {
        let may_differ = self.dialect().is_mysql_family() && self.strictness == Strictness::File;
        let alike = || self.schema.tables.alike(&name.name).exactly_one().ok().filter(|_| may_differ);
        self.find_relation(name).or_else(|| alike().map(|table| table.id))
    }

    /// The table or materialized view that has the index of this name.
    pub fn find_index(&self, name: &QualifiedName) -> Option<TableId> {
        match self.find_owned_relation(name)? {
            Target::Index(table, _) | Target::Constraint(table, _) => Some(table),
            _ => None,
        }
    }

    pub fn find_sequence(&self, name: &QualifiedName) -> Option<SequenceId> {
        self.search().find(&self.schema.sequences, name).map(|sequence| sequence.id)
    }

    /// The identity column that has the sequence of this name.
    pub fn find_identity(&self, name: &QualifiedName) -> Option<(TableId, ColumnId)> {
        match self.find_owned_relation(name)? {
            Target::Identity(table, column) => Some((table, column)),
            _ => None,
        }
    }

    pub fn find_type(&self, name: &QualifiedName) -> Option<TypeId> {
        self.search().find(&self.schema.types, name).map(|user_type| user_type.id)
    }

    pub(super) fn search(&self) -> Search<'_> {
        Search { schema: &self.schema, path: self.session.path() }
    }

    pub(super) fn holders(&self, question: Question) -> Vec<Holder> {
        self.lookup.holders(&self.schema, question)
    }

    /// The tables and views that may answer a question.
    pub(super) fn tables_answering(&self, question: Question) -> impl Iterator<Item = Arc<Table>> {
        self.holders(question).into_iter().filter_map(|holder| match holder {
            Holder::Relation(id) => self.table(id).ok(),
            _ => None,
        })
    }

    pub(super) fn same(&self, left: &str, right: &str) -> bool {
        self.dialect().same_name(left, right)
    }

    /// A name in a message.
    pub(super) fn said(&self, name: &QualifiedName) -> String {
        format!("\"{}\"", name.short(self.dialect()))
    }

    pub(super) fn relation_named(&self, name: &QualifiedName) -> Result<Arc<Table>> {
        self.table(self.find_required_relation(name).ok_or_else(|| self.no_table(name))?)
    }

    /// Whether a relation that the model lacks may be the engine's own, or an extension's.
    pub(super) fn may_be_foreign(&self, name: &QualifiedName) -> bool {
        const EXTENSION_TABLES: [&str; 4] =
            ["spatial_ref_sys", "geometry_columns", "geography_columns", "raster_columns"];
        let is_system = |name: &str| name.starts_with("pg_") || name == "information_schema";
        match &name.schema {
            _ if is_system(&name.name) || EXTENSION_TABLES.contains(&name.name.as_str()) => true,
            Some(schema) if is_system(schema) => true,
            Some(schema) => {
                let is_home = |it: &Arc<Extension>| it.name.schema.as_ref() == Some(schema) && schema != "public";
                self.schema.extensions.iter().any(|it| is_home(it) || !self.has_namespace(schema))
            }
            None => false,
        }
    }

    pub(super) fn expect_tables(&self, names: &[QualifiedName]) -> Result {
        let is_known = |name: &&QualifiedName| self.find_relation(name).is_some() || self.may_be_foreign(name);
        names.iter().find(|name| !is_known(name)).map_or(Ok(()), |name| Err(self.no_table(name)))
    }

    pub(super) fn column_of<'a>(&self, table: &'a Table, name: &str) -> Result<&'a Column> {
        table.column_named(name, self.dialect()).ok_or_else(|| self.no_column(table, name))
    }

    pub(super) fn column_ids(&self, table: &Table, names: &[Name]) -> Result<Vec<ColumnId>> {
        names.iter().map(|name| Ok(self.column_of(table, name)?.id)).collect()
    }

    pub(super) fn constraint_of<'a>(&self, table: &'a Table, name: &str) -> Result<&'a Constraint> {
        let is_it = |it: &&Constraint| it.name.as_ref().is_some_and(|own| self.same(own, name));
        table.constraints.iter().find(is_it).ok_or_else(|| {
            let what = format!("constraint \"{name}\" of {}", self.said(&table.name));
            missing(ErrorKind::UndefinedObject, what, name, table.constraints.iter().flat_map(|it| &it.name))
        })
    }

    /// An index, the key that it stands behind, or an identity's sequence.
    pub(super) fn owned_relation_of(&self, table: &Table, name: &str) -> Option<Target> {
        let is_it = |own: Option<&Name>| own.is_some_and(|own| self.same(own, name));
        let index = table.indexes.iter().find(|index| is_it(Some(&index.name)));
        let key = table.constraints.iter().find(|key| has_index(&key.kind) && is_it(key.name.as_ref()));
        let identity = table.columns.iter().find(|column| {
            is_it(column.identity.as_ref().and_then(|it| it.sequence_name.as_ref()).map(|sequence| &sequence.name))
        });
        (index.map(|index| Target::Index(table.id, index.id)))
            .or(key.map(|key| Target::Constraint(table.id, key.id)))
            .or(identity.map(|column| Target::Identity(table.id, column.id)))
    }

    fn owned_relation_at(&self, place: Option<&str>, name: &str) -> Option<Target> {
        let tables = self.tables_answering(Question::IndexNamed(place, Caseless(name)));
        tables.filter(|it| it.name.schema.as_deref() == place).find_map(|table| self.owned_relation_of(&table, name))
    }

    pub(super) fn find_owned_relation(&self, name: &QualifiedName) -> Option<Target> {
        self.search().places(name).find_map(|place| self.owned_relation_at(place, &name.name))
    }

    /// Whatever has this name among the things that share one set of names with tables.
    pub(super) fn any_relation_at(&self, place: Option<&str>, name: &str) -> Option<Target> {
        let search = self.search();
        (search.relation_at(place, name).map(Target::Relation))
            .or_else(|| search.at(&self.schema.sequences, place, name).map(|it| Target::Sequence(it.id)))
            .or_else(|| self.owned_relation_at(place, name).filter(|_| !self.habits().indexes_per_table))
    }

    pub(super) fn find_any_relation(&self, name: &QualifiedName) -> Option<Target> {
        self.search().places(name).find_map(|place| self.any_relation_at(place, &name.name))
    }

    pub(super) fn has_constraint_at(&self, place: Option<&str>, name: &str) -> bool {
        let mut tables = self.tables_answering(Question::ConstraintNamed(place, Caseless(name)));
        let names = |table: &Table| table.constraints.iter().flat_map(|it| &it.name).any(|own| self.same(own, name));
        tables.any(|table| table.name.schema.as_deref() == place && names(&table))
    }

    /// The tables of a MySQL database that have a foreign key of this name.
    pub fn foreign_keys_named(&self, name: &str) -> Vec<TableId> {
        let has_it = |table: &Arc<Table>| {
            table.foreign_keys().any(|(it, _)| it.name.as_ref().is_some_and(|own| self.same(own, name)))
        };
        self.tables_answering(Question::ConstraintNamed(None, Caseless(name)))
            .filter(has_it)
            .map(|table| table.id)
            .collect()
    }

    pub(super) fn expect_free_relation(&self, name: &QualifiedName) -> Result {
        match self.any_relation_at(name.schema.as_deref(), &name.name) {
            Some(other) => Err(ErrorKind::DuplicateTable.because(format!("{} already exists", self.describe(other)))),
            None => Ok(()),
        }
    }

    /// On PostgreSQL a table is also a type, so the two cannot share a name.
    pub(super) fn expect_free_type(&self, name: &QualifiedName) -> Result {
        let (search, place) = (self.search(), name.schema.as_deref());
        let user_type = search.at(&self.schema.types, place, &name.name).map(|it| Target::Type(it.id));
        match user_type.or_else(|| search.relation_at(place, &name.name).map(Target::Relation)) {
            Some(other) if self.is_postgres() => {
                Err(ErrorKind::DuplicateObject.because(format!("{} already exists", self.describe(other))))
            }
            _ => Ok(()),
        }
    }

    /// No engine takes two types of one name, whatever it allows of a type and a table.
    pub(super) fn expect_new_type(&self, name: &QualifiedName) -> Result {
        match self.search().at(&self.schema.types, name.schema.as_deref(), &name.name) {
            Some(other) => {
                let other = self.describe(Target::Type(other.id));
                Err(ErrorKind::DuplicateObject.because(format!("{other} already exists")))
            }
            None => self.expect_free_type(name),
        }
    }

    fn namespace(&self, name: &str) -> Option<Target> {
        if self.dialect().default_schema().is_some_and(|default| self.search().same(default, name)) {
            return Some(Target::DefaultNamespace);
        }
        let found = self.schema.namespaces.alike(name).find(|it| self.search().same(&it.name.name, name));
        found.map(|namespace| Target::Namespace(namespace.id))
    }

    pub(super) fn has_namespace(&self, name: &str) -> bool {
        self.namespace(name).is_some()
    }

    /// The full name of an object that is about to be created.
    pub(super) fn place(&mut self, name: &QualifiedName, is_temporary: bool) -> Result<QualifiedName> {
        let default = self.dialect().default_schema();
        if is_temporary || name.schema.as_deref() == Some(TEMPORARY) {
            self.session.has_temporaries = true;
            return Ok(QualifiedName::new(Some(TEMPORARY), &name.name));
        }
        let path = self.session.path();
        let on_path = || path.iter().find(|schema| self.has_namespace(schema)).or(path.first());
        let Some(schema) = name.schema.as_ref().or_else(on_path).filter(|_| default.is_some()).cloned() else {
            return Ok(QualifiedName::new(default, &name.name));
        };
        let spelling = match self.namespace(&schema) {
            Some(Target::Namespace(id)) => self.schema.namespaces.get(id).map(|it| it.name.name.as_str()),
            Some(_) => default,
            None if schema == "pg_catalog" => Some(schema.as_str()),
            None => {
                if self.strictness != Strictness::File {
                    return Err(self.no_namespace(&schema));
                }
                self.create_namespace(&schema, true)?;
                Some(schema.as_str())
            }
        };
        Ok(QualifiedName::new(spelling, &name.name))
    }

    /// The triggers, attachments and sequences that may belong to a table.
    pub(super) fn belongings(&self, table: TableId) -> Vec<Holder> {
        self.holders(Question::BelongsTo(table))
    }

    pub fn triggers_of(&self, table: TableId) -> impl Iterator<Item = &Arc<Trigger>> {
        self.belongings(table).into_iter().filter_map(move |holder| match holder {
            Holder::Trigger(id) => self.schema.triggers.get(id).filter(|trigger| trigger.table == table),
            _ => None,
        })
    }

    pub fn attachments_of(&self, table: TableId) -> impl Iterator<Item = &Arc<Attachment>> {
        self.belongings(table).into_iter().filter_map(move |holder| match holder {
            Holder::Attachment(id) => self.schema.attachments.get(id).filter(|it| it.table == Some(table)),
            _ => None,
        })
    }

    pub(super) fn find_object(&self, object: &ObjectName) -> Option<Target> {
        let search = self.search();
        let table = |name| self.table(self.find_relation(name)?).ok();
        match object {
            ObjectName::Namespace(name) => self.namespace(name),
            ObjectName::Extension(name) => self.schema.extensions.alike(name).next().map(|it| Target::Extension(it.id)),
            ObjectName::Table(name) | ObjectName::View(name) => self.find_relation(name).map(Target::Relation),
            ObjectName::Index { name, table: Some(owner) } => self.owned_relation_of(&*table(owner)?, &name.name),
            ObjectName::Index { name, table: None } => self.find_owned_relation(name),
            ObjectName::Sequence(name) => {
                self.find_any_relation(name).filter(|it| matches!(it, Target::Sequence(_) | Target::Identity(..)))
            }
            ObjectName::Type(name) => self.find_type(name).map(Target::Type),
            ObjectName::Function { name, arguments } => {
                let arguments = arguments.as_ref().filter(|_| self.is_postgres()).map(|types| self.signature(types));
                let mut overloads = search.overloads(name).into_iter();
                let found = match arguments {
                    Some(arguments) => overloads.find(|function| function.arguments == arguments),
                    None => overloads.unique_by(|function| function.arguments.clone()).exactly_one().ok(),
                };
                found.map(|function| Target::Function(function.id))
            }
            ObjectName::Trigger { name, table: Some(owner) } => {
                let mut triggers = self.triggers_of(self.find_relation(owner)?);
                triggers.find(|it| self.same(&it.name.name, &name.name)).map(|it| Target::Trigger(it.id))
            }
            ObjectName::Trigger { name, table: None } => {
                search.find(&self.schema.triggers, name).map(|it| Target::Trigger(it.id))
            }
            ObjectName::Column { table: owner, name } => {
                let table = table(owner)?;
                table.column_named(name, self.dialect()).map(|column| Target::Column(table.id, column.id))
            }
            ObjectName::Constraint { table: owner, name } if owner.name.is_empty() => {
                let place = owner.schema.as_deref().or(self.dialect().default_schema());
                let mut tables = self.tables_answering(Question::ConstraintNamed(place, Caseless(name)));
                tables.find_map(|table| Some(Target::Constraint(table.id, self.constraint_of(&table, name).ok()?.id)))
            }
            ObjectName::Constraint { table: owner, name } => {
                let table = table(owner)?;
                self.constraint_of(&table, name).ok().map(|it| Target::Constraint(table.id, it.id))
            }
            ObjectName::Attachment { kind, name, table } => {
                let is_it = |it: &&Arc<Attachment>| it.kind == *kind && self.same(&it.name.name, name);
                let found = match table {
                    Some(owner) => self.attachments_of(self.find_relation(owner)?).find(is_it),
                    None => self.schema.attachments.alike(name).find(is_it),
                };
                found.map(|it| Target::Attachment(it.id))
            }
        }
    }

    /// The object, or `None` where it is missing and `IF EXISTS` excuses that.
    pub(super) fn object(&self, object: &ObjectName, if_exists: bool) -> Result<Option<Target>> {
        match self.find_object(object) {
            None if !if_exists => Err(self.no_object(object)),
            found => Ok(found),
        }
    }
}
