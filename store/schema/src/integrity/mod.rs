//! Finds dangling references and duplicate names, which two sound sets of edits can produce together.

mod texts;

use std::fmt;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// What holds the reference or the name.
    pub holder: Part,
    /// What it refers to, or clashes with.
    pub other: Part,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    Dangling,
    Duplicate,
    /// Text or a key that something relies on was changed under it.
    Outdated,
    /// Text calls something by a name that it no longer has.
    Misnamed,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

pub fn faults(schema: &Schema) -> Vec<Fault> {
    faults_given(schema, &[])
}

/// Types, schemas and keys are referred to by name or by shape, so only the `relatives` that the
/// schema was merged from can tell that one has gone missing.
pub(crate) fn faults_given(schema: &Schema, relatives: &[&Schema]) -> Vec<Fault> {
    let mut check = Inspection { schema, relatives, faults: Vec::new() };
    for table in schema.tables.sorted() {
        check.references_of(table);
        check.names_in(table);
    }
    check.names();
    check.dependencies();
    if !relatives.is_empty() {
        check.texts();
    }
    check.faults
}

struct Inspection<'a> {
    schema: &'a Schema,
    relatives: &'a [&'a Schema],
    faults: Vec<Fault>,
}

impl Inspection<'_> {
    fn report(&mut self, kind: FaultKind, holder: Part, other: Part) {
        let label = |part: Part| {
            std::iter::once(&self.schema).chain(self.relatives).find_map(|schema| part.label_in_schema(schema))
        };
        let subject = label(holder).unwrap_or_default();
        let message = match (kind, label(other)) {
            (FaultKind::Duplicate, Some(other)) if other == subject => format!("{subject} is there twice"),
            (FaultKind::Duplicate, Some(other)) => format!("{subject} clashes with {other}"),
            (FaultKind::Outdated, Some(other)) => format!("{subject} relies on {other} as it was before"),
            (FaultKind::Misnamed, Some(other)) => format!("{subject} calls {other} by another name"),
            (_, Some(other)) => format!("{subject} needs {other}, which is gone"),
            (_, None) => format!("{subject} refers to something that is not there"),
        };
        self.faults.push(Fault { kind, holder, other, message });
    }

    fn need(&mut self, holder: Part, dependency: Dependency) {
        let schema = self.schema;
        let is_view = |id| std::iter::once(&schema).chain(self.relatives).any(|schema| schema.views.contains(id));
        let missing = match dependency {
            Dependency::Table(id) if schema.name_of(id).is_none() => Part::Table(id),
            Dependency::Column(table, id) if schema.columns_of(table).iter().all(|column| column.id != id) => {
                Part::Column(table, id)
            }
            Dependency::Type(id) if !schema.types.contains(id) => Part::Type(id),
            Dependency::Sequence(id) if !schema.sequences.contains(id) => Part::Sequence(id),
            Dependency::Function(id) if !schema.functions.contains(id) => Part::Function(id),
            _ => return,
        };
        let missing = missing.table().filter(|&id| is_view(id)).map_or(missing, Part::View);
        self.report(FaultKind::Dangling, holder, missing);
    }

    fn need_columns(&mut self, holder: Part, table: TableId, columns: impl IntoIterator<Item = ColumnId>) {
        columns.into_iter().for_each(|column| self.need(holder, Dependency::Column(table, column)));
    }

    fn references_of(&mut self, table: &Table) {
        for parent in table.inherits.iter().copied().chain(table.partition_of.as_ref().map(|of| of.parent)) {
            self.need(Part::Table(table.id), Dependency::Table(parent));
        }
        for constraint in &table.constraints {
            let holder = Part::Constraint(table.id, constraint.id);
            let included = constraint.key().into_iter().flat_map(|key| &key.included);
            self.need_columns(holder, table.id, constraint.columns().iter().chain(included).copied());
            if let Some(key) = constraint.relation() {
                self.need(holder, Dependency::Table(key.parent));
                if self.schema.name_of(key.parent).is_some() {
                    self.need_columns(holder, key.parent, key.parent_columns.iter().copied());
                }
            }
        }
        for index in &table.indexes {
            self.need_columns(Part::Index(table.id, index.id), table.id, index.columns());
        }
        if !self.relatives.is_empty() {
            self.types_and_schema_of(table);
            self.keys_behind(table);
            self.expressions_of(table);
            self.generated_columns_of(table);
        }
    }

    fn types_and_schema_of(&mut self, table: &Table) {
        for column in &table.columns {
            if let Some(lost) = self.relatives.iter().find_map(|schema| schema.user_type(&column.data_type))
                && self.schema.user_type(&column.data_type).is_none()
            {
                self.report(FaultKind::Outdated, Part::Column(table.id, column.id), Part::Type(lost.id));
            }
        }
        let namespace = |schema: &Schema| Some(schema.namespaces.alike(table.name.schema.as_deref()?).next()?.id);
        if let Some(lost) = self.relatives.iter().find_map(|schema| namespace(schema))
            && namespace(self.schema).is_none()
        {
            self.report(FaultKind::Outdated, Part::Table(table.id), Part::Namespace(lost));
        }
    }

    fn keys_behind(&mut self, table: &Table) {
        for (constraint, key) in table.foreign_keys() {
            if self.schema.tables.get(key.parent).is_none_or(|parent| parent.is_unique(&key.parent_columns)) {
                continue;
            }
            let mut earlier = self.relatives.iter().filter_map(|schema| schema.tables.get(key.parent));
            let is_behind = |other: &&Constraint| other.key().is_some() && other.columns() == key.parent_columns;
            if let Some(lost) = earlier.find_map(|parent| parent.constraints.iter().find(is_behind)) {
                let holder = Part::Constraint(table.id, constraint.id);
                self.report(FaultKind::Outdated, holder, Part::Constraint(key.parent, lost.id));
            }
        }
    }

    fn distinct<K: Hash + Eq>(&mut self, items: impl IntoIterator<Item = (K, Part)>) {
        let mut seen = FxHashMap::default();
        for (key, part) in items {
            if let Some(earlier) = seen.insert(key, part) {
                self.report(FaultKind::Duplicate, part.max(earlier), part.min(earlier));
            }
        }
    }

    fn names_in(&mut self, table: &Table) {
        let dialect = self.schema.dialect;
        let fold = |name: &Name| if dialect == Dialect::Postgres { name.clone() } else { name.to_ascii_lowercase() };
        let columns = || table.columns.iter().map(|column| (column, Part::Column(table.id, column.id)));
        self.distinct(columns().map(|(column, part)| (fold(&column.name), part)));
        let constraints = || table.constraints.iter().map(|item| (item, Part::Constraint(table.id, item.id)));
        let indexes = || table.indexes.iter().map(|index| (index, Part::Index(table.id, index.id)));
        // MySQL lets a foreign key and the unique key behind it share a name.
        self.distinct(
            constraints().filter_map(|(item, part)| Some(((item.kind.noun(), fold(item.name.as_ref()?)), part))),
        );
        let primary = constraints().filter(|(item, _)| matches!(item.kind, ConstraintKind::PrimaryKey(_)));
        self.distinct(primary.map(|(_, part)| ((), part)));
        if !has_shared_index_names(dialect) {
            self.distinct(indexes().map(|(index, part)| (fold(&index.name), part)));
        }
        let parts = columns().map(|(_, part)| part).chain(constraints().map(|(_, part)| part));
        self.distinct(parts.chain(indexes().map(|(_, part)| part)).map(|part| (part, part)));
    }

    fn names(&mut self) {
        fn named<T: Object>(objects: &Objects<T>, part: fn(T::Id) -> Part) -> Vec<(&QualifiedName, Part)> {
            objects.iter().map(|object| (object.name(), part(object.id()))).collect()
        }
        let schema = self.schema;
        self.distinct([named(&schema.tables, Part::Table), named(&schema.views, Part::View)].concat());
        self.distinct(named(&schema.namespaces, Part::Namespace));
        self.distinct(named(&schema.extensions, Part::Extension));
        self.distinct(named(&schema.types, Part::Type));
        self.distinct(named(&schema.sequences, Part::Sequence));
        self.distinct(schema.functions.iter().map(|item| ((&item.name, &item.arguments), Part::Function(item.id))));
        self.distinct(schema.triggers.iter().map(|item| ((&item.name, item.table), Part::Trigger(item.id))));
        if has_shared_index_names(schema.dialect) {
            self.distinct(schema.tables.iter().flat_map(|table| {
                table.indexes.iter().map(|index| ((&table.name.schema, &index.name), Part::Index(table.id, index.id)))
            }));
        }
    }

    fn dependencies(&mut self) {
        let schema = self.schema;
        let views = schema.views.iter().map(|view| (Part::View(view.id), &view.depends_on[..], None));
        let functions = schema.functions.iter().map(|item| (Part::Function(item.id), &item.depends_on[..], None));
        let triggers = schema
            .triggers
            .iter()
            .map(|item| (Part::Trigger(item.id), &item.depends_on[..], Some(Dependency::Table(item.table))));
        let attachments = schema
            .attachments
            .iter()
            .map(|item| (Part::Attachment(item.id), &item.depends_on[..], item.table.map(Dependency::Table)));
        let sequences = schema.sequences.iter().map(|item| {
            (Part::Sequence(item.id), &[][..], item.owned_by.map(|(table, column)| Dependency::Column(table, column)))
        });
        for (holder, listed, owner) in views.chain(functions).chain(triggers).chain(attachments).chain(sequences) {
            listed.iter().copied().chain(owner).for_each(|dependency| self.need(holder, dependency));
        }
    }
}

/// Whether an index's name must be unique in its schema, and not just in its table.
fn has_shared_index_names(dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Postgres | Dialect::Sqlite)
}
