//! The catalog's rows, indexed, with the id that each visible object is given.

use crowfoot_connection::Row;
use crowfoot_schema::{ColumnId, Dependency, FunctionId, Name, Options, QualifiedName, SequenceId, TableId, TypeId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::queries::Rows;

pub(super) type Oid = u32;

/// An object: the system table that lists it, and its id there.
type Address<'a> = (&'a str, Oid);

/// Rows by the id in one of their columns.
pub(super) struct Grouped<'a>(FxHashMap<Oid, Vec<&'a Row>>);

pub(super) struct Catalog<'a> {
    pub rows: &'a Rows,
    pub namespaces: Grouped<'a>,
    pub relations: Grouped<'a>,
    pub parents: Grouped<'a>,
    pub columns: Grouped<'a>,
    pub defaults: Grouped<'a>,
    pub constraints: Grouped<'a>,
    pub domain_checks: Grouped<'a>,
    pub indexes: Grouped<'a>,
    pub indexes_by_id: Grouped<'a>,
    pub operator_classes: Grouped<'a>,
    pub sequences: Grouped<'a>,
    /// The dependencies that tie a sequence to a column, by table.
    pub owned_sequences: Grouped<'a>,
    collations: Grouped<'a>,
    dependencies: Grouped<'a>,
    of_extensions: FxHashSet<Address<'a>>,
    comments: FxHashMap<(Address<'a>, i16), &'a str>,
    ids: FxHashMap<Address<'a>, Dependency>,
    column_ids: FxHashMap<(Oid, i16), ColumnId>,
}

pub(super) fn oid(row: &Row, column: &str) -> Oid {
    row.number(column).unwrap_or_default()
}

pub(super) fn attnum(row: &Row) -> i16 {
    row.number("attnum").unwrap_or_default()
}

/// The numbers of an array such as `{1,2}`, or of a vector such as `1 2`.
pub(super) fn numbers<T: std::str::FromStr>(row: &Row, column: &str) -> Vec<T> {
    row.text(column).split(['{', '}', ',', ' ']).filter_map(|number| number.parse().ok()).collect()
}

/// A JSON array of text.
pub(super) fn texts(row: &Row, column: &str) -> Vec<String> {
    row.optional(column).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// The storage parameters and the tablespace.
pub(super) fn storage_options(row: &Row) -> Options {
    let mut options = Options::new();
    for (column, prefix) in [("options", ""), ("toast_options", "toast.")] {
        let settings = texts(row, column);
        let pairs = settings.iter().filter_map(|setting| setting.split_once('='));
        options.extend(pairs.map(|(name, value)| ([prefix, name].concat().into(), value.to_owned())));
    }
    set(&mut options, [("tablespace", row.optional("tablespace"))]);
    options
}

/// Sets the options that have a value.
pub(super) fn set<const N: usize>(options: &mut Options, values: [(&str, Option<&str>); N]) {
    options.extend(values.into_iter().filter_map(|(name, value)| Some((name.into(), value?.to_owned()))));
}

/// The value of an option that is only on or off.
pub(super) fn flag(is_on: bool) -> Option<&'static str> {
    is_on.then_some("")
}

impl<'a> Grouped<'a> {
    fn new(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> Self {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        rows.into_iter().for_each(|row| groups.entry(oid(row, column)).or_default().push(row));
        Self(groups)
    }

    pub fn all(&self, key: Oid) -> impl Iterator<Item = &'a Row> {
        self.0.get(&key).into_iter().flatten().copied()
    }

    pub fn one(&self, key: Oid) -> Option<&'a Row> {
        self.all(key).next()
    }
}

impl<'a> Catalog<'a> {
    pub fn new(rows: &'a Rows) -> Self {
        let address = |row: &'a Row| (row.text("catalog"), oid(row, "oid"));
        let (memberships, dependencies): (Vec<_>, Vec<_>) =
            rows.dependencies.iter().partition(|row| row.text("deptype") == "e");
        let ownerships = dependencies.iter().copied().filter(|row| row.text("catalog") == "pg_class");
        let mut catalog = Self {
            rows,
            namespaces: Grouped::new(&rows.namespaces, "oid"),
            relations: Grouped::new(&rows.relations, "oid"),
            parents: Grouped::new(&rows.parents, "child"),
            columns: Grouped::new(&rows.columns, "relation"),
            defaults: Grouped::new(&rows.defaults, "relation"),
            constraints: Grouped::new(&rows.constraints, "relation"),
            domain_checks: Grouped::new(&rows.constraints, "contypid"),
            indexes: Grouped::new(&rows.indexes, "relation"),
            indexes_by_id: Grouped::new(&rows.indexes, "oid"),
            operator_classes: Grouped::new(&rows.operator_classes, "oid"),
            sequences: Grouped::new(&rows.sequences, "oid"),
            owned_sequences: Grouped::new(ownerships, "used"),
            collations: Grouped::new(&rows.collations, "oid"),
            dependencies: Grouped::new(dependencies, "oid"),
            of_extensions: memberships.into_iter().map(address).collect(),
            comments: rows.comments.iter().map(|row| ((address(row), attnum(row)), row.text("description"))).collect(),
            ids: FxHashMap::default(),
            column_ids: rows
                .columns
                .iter()
                .map(|row| ((oid(row, "relation"), attnum(row)), ColumnId::random()))
                .collect(),
        };
        catalog.give_ids();
        catalog
    }

    /// Whatever gets no id is left out, and so is every reference to it.
    fn give_ids(&mut self) {
        let rows = self.rows;
        for row in &rows.relations {
            // Privileges on a partition are usually those on its table.
            if self.is_listed("pg_class", row) && self.with_partition_parents(row).any(|row| row.flag("is_visible")) {
                let id = Dependency::Table(TableId::random());
                self.ids.extend([(("pg_class", oid(row, "oid")), id), (("pg_type", oid(row, "reltype")), id)]);
            }
        }
        for row in &rows.types {
            if self.is_listed("pg_type", row) {
                let id = Dependency::Type(TypeId::random());
                self.ids.extend(["oid", "typarray"].map(|column| (("pg_type", oid(row, column)), id)));
            }
        }
        for row in &rows.sequences {
            // An identity column's sequence is part of that column.
            let stands_alone = self
                .sequence_owner(oid(row, "oid"))
                .is_none_or(|owner| owner.text("deptype") == "a" && self.table_id(oid(owner, "used")).is_some());
            if self.is_listed("pg_class", row) && stands_alone {
                self.ids.insert(("pg_class", oid(row, "oid")), Dependency::Sequence(SequenceId::random()));
            }
        }
        for row in &rows.functions {
            if self.is_listed("pg_proc", row) {
                self.ids.insert(("pg_proc", oid(row, "oid")), Dependency::Function(FunctionId::random()));
            }
        }
    }

    /// Whether an object is a user's own, in a schema that the role may use.
    fn is_listed(&self, catalog: &str, row: &Row) -> bool {
        self.namespaces.one(oid(row, "namespace")).is_some_and(|namespace| namespace.flag("is_usable"))
            && !self.is_of_extension(catalog, row)
    }

    pub fn is_of_extension(&self, catalog: &str, row: &Row) -> bool {
        self.of_extensions.contains(&(catalog, oid(row, "oid")))
    }

    /// A table, then each that it is a partition of.
    pub fn with_partition_parents(&self, row: &'a Row) -> impl Iterator<Item = &'a Row> {
        std::iter::successors(Some(row), |row| {
            row.optional("bound")?;
            self.relations.one(oid(self.parents.one(oid(row, "oid"))?, "parent"))
        })
    }

    pub fn sequence_owner(&self, sequence: Oid) -> Option<&'a Row> {
        self.dependencies.all(sequence).find(|row| row.text("catalog") == "pg_class")
    }

    pub fn id(&self, catalog: &str, object: Oid) -> Option<Dependency> {
        self.ids.get(&(catalog, object)).copied()
    }

    pub fn table_id(&self, relation: Oid) -> Option<TableId> {
        self.id("pg_class", relation)?.table()
    }

    pub fn column_id(&self, relation: Oid, number: i16) -> Option<ColumnId> {
        self.column_ids.get(&(relation, number)).copied()
    }

    /// Without system columns, and the zeros that stand for expressions.
    pub fn column_ids(&self, relation: Oid, numbers: &[i16]) -> Vec<ColumnId> {
        numbers.iter().filter_map(|&number| self.column_id(relation, number)).collect()
    }

    pub fn name(&self, row: &Row) -> QualifiedName {
        QualifiedName::new(self.namespaces.one(oid(row, "namespace")).map(|row| row.text("name")), row.text("name"))
    }

    /// `None` for the database's default.
    pub fn collation(&self, collation: Oid) -> Option<Name> {
        Some(self.collations.one(collation)?.text("name").into())
    }

    pub fn comment(&self, catalog: &str, row: &Row) -> Option<String> {
        self.comments.get(&((catalog, oid(row, "oid")), 0)).map(|&text| text.to_owned())
    }

    pub fn column_comment(&self, relation: Oid, number: i16) -> Option<String> {
        self.comments.get(&(("pg_class", relation), number)).map(|&text| text.to_owned())
    }

    /// What an object uses. The use of a column is also a use of its table.
    pub fn depends_on(&self, catalog: &str, row: &Row) -> Vec<Dependency> {
        let uses = self.dependencies.all(oid(row, "oid")).filter(|row| row.text("catalog") == catalog);
        let targets = uses.flat_map(|row| {
            let whole = self.id(row.text("used_catalog"), oid(row, "used"));
            let column = whole.and_then(Dependency::table).zip(self.column_id(oid(row, "used"), attnum(row)));
            [whole, column.map(|(table, column)| Dependency::Column(table, column))]
        });
        targets.flatten().unique().collect()
    }
}
