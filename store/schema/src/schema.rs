//! A whole database schema.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Attachment, Column, Constraint, DataType, Dialect, Extension, ForeignKey, Function, Namespace, Object, Objects,
    QualifiedName, Sequence, Table, TableId, Trigger, UserType, View, is_default,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    pub dialect: Dialect,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespaces: Objects<Namespace>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub extensions: Objects<Extension>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub types: Objects<UserType>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sequences: Objects<Sequence>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tables: Objects<Table>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub views: Objects<View>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub functions: Objects<Function>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub triggers: Objects<Trigger>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Objects<Attachment>,
}

/// What a live database's catalog says of a table's size. It is no part of the schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Estimate {
    pub rows: Option<u64>,
    pub bytes: Option<u64>,
    /// The last number given to its serial, identity or `AUTO_INCREMENT` column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_number: Option<u64>,
}

pub type Estimates = FxHashMap<TableId, Estimate>;

impl Schema {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, ..Self::default() }
    }

    /// A name in the dialect's default schema.
    pub fn qualify(&self, name: &str) -> QualifiedName {
        QualifiedName::new(self.dialect.default_schema(), name)
    }

    /// The name of a table or a view.
    pub fn name_of(&self, id: TableId) -> Option<&QualifiedName> {
        let table = self.tables.get(id).map(|table| &table.name);
        table.or_else(|| self.views.get(id).map(|view| &view.name))
    }

    /// The name of a table or a view as people say it; empty if there is no such thing.
    pub fn short_name(&self, id: TableId) -> String {
        self.name_of(id).map(|name| name.short(self.dialect)).unwrap_or_default()
    }

    /// The columns of a table or a view.
    pub fn columns_of(&self, id: TableId) -> &[Column] {
        match (self.tables.get(id), self.views.get(id)) {
            (Some(table), _) => &table.columns,
            (_, Some(view)) => &view.columns,
            _ => &[],
        }
    }

    /// The table that a person or an agent means by `orders` or `sales.orders`.
    pub fn find_table(&self, text: &str) -> Option<&Arc<Table>> {
        self.find(&self.tables, text)
    }

    /// Takes an exact match, then one in the default schema, then the only one of that name in any
    /// schema or letter case.
    pub fn find<'a, T: Object>(&self, objects: &'a Objects<T>, text: &str) -> Option<&'a Arc<T>> {
        let qualified = text.match_indices('.').map(|(dot, _)| (Some(&text[..dot]), &text[dot + 1..]));
        let readings = || std::iter::once((None, text)).chain(qualified.clone());
        let exact = readings().find_map(|(schema, name)| {
            objects.named(&QualifiedName::new(schema.or(self.dialect.default_schema()), name))
        });
        exact.or_else(|| {
            let mut alike = readings().flat_map(|(schema, name)| {
                objects.alike(name).filter(move |object| match (schema, &object.name().schema) {
                    (Some(wanted), Some(actual)) => wanted.eq_ignore_ascii_case(actual),
                    (wanted, _) => wanted.is_none(),
                })
            });
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// The enum, domain or other user type that a column has, itself or as an array.
    pub fn user_type(&self, data_type: &DataType) -> Option<&Arc<UserType>> {
        let parts = unquoted_parts(data_type.element());
        let qualified = match &parts[..] {
            [schema, name] => self.types.named(&QualifiedName::new(Some(schema), name)),
            _ => None,
        };
        qualified.or_else(|| self.types.named(&self.qualify(&parts.join("."))))
    }

    /// Every foreign key and virtual relation with its child table, in no meaningful order.
    pub fn relations(&self) -> impl Iterator<Item = (&Arc<Table>, &Constraint, &ForeignKey)> {
        self.tables.iter().flat_map(|table| table.relations().map(move |(constraint, key)| (table, constraint, key)))
    }

    /// The tables that `table` inherits from or is a partition of, at any remove, nearest first.
    pub fn ancestors<'a>(&'a self, table: &'a Table) -> Vec<&'a Table> {
        let mut line = vec![table];
        let mut visited = 0;
        while let Some(&child) = line.get(visited) {
            visited += 1;
            let parents = child.partition_of.iter().map(|partition| &partition.parent).chain(&child.inherits);
            for parent in parents.filter_map(|&parent| self.tables.get(parent)) {
                if line.iter().all(|known| known.id != parent.id) {
                    line.push(parent);
                }
            }
        }
        line.split_off(1)
    }

    /// The table at the top of a partition's hierarchy, whose card it folds into; else `id` itself.
    pub fn partition_root(&self, id: TableId) -> TableId {
        let parent = |&id: &TableId| Some(self.tables.get(id)?.partition_of.as_ref()?.parent);
        // The bound ends a cycle, which a file edited by hand could hold.
        std::iter::successors(Some(id), parent).take(64).last().unwrap_or(id)
    }
}

/// The parts of a dotted name, each of which may be in double quotes or square brackets.
fn unquoted_parts(text: &str) -> Vec<String> {
    let (mut parts, mut part, mut closer) = (Vec::new(), String::new(), None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (closer, character) {
            (None, '.') => parts.push(std::mem::take(&mut part)),
            (None, '"') => closer = Some('"'),
            (None, '[') => closer = Some(']'),
            (Some(mark), _) if character == mark && characters.next_if_eq(&mark).is_none() => closer = None,
            _ => part.push(character),
        }
    }
    parts.push(part);
    parts
}
