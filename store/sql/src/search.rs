//! Finds objects by name as the engine does: along the search path, in the engine's letter case.

use std::sync::Arc;

use crowfoot_schema::{DataType, Dialect, Function, Name, Object, Objects, QualifiedName, Schema, TableId};

use crate::tokens::{Token, tokens};
use crate::{quote, rules};

/// Where temporary objects live, on every engine, until their session ends.
pub(crate) const TEMPORARY: &str = "pg_temp";

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub schema: &'a Schema,
    /// Empty for the dialect's default schema alone, which is what stored text assumes.
    pub path: &'a [Name],
}

impl<'a> Search<'a> {
    pub fn stored(schema: &'a Schema) -> Self {
        Self { schema, path: &[] }
    }

    pub fn same(self, left: &str, right: &str) -> bool {
        let dialect = self.schema.dialect;
        left == right || (rules::of(dialect).habits().tables_ignore_case && dialect.same_name(left, right))
    }

    /// The schemas in which to look for `name`, in order.
    pub fn places(self, name: &'a QualifiedName) -> impl Iterator<Item = Option<&'a str>> {
        let default = self.schema.dialect.default_schema();
        let given = name.schema.as_deref().filter(|&schema| default.is_some() || schema == TEMPORARY);
        let path = self.path.iter().map(|schema| Some(schema.as_str()));
        let searched = [Some(TEMPORARY)].into_iter().chain(path).chain(self.path.is_empty().then_some(default));
        given.map(Some).into_iter().chain(searched.filter(move |_| given.is_none()))
    }

    pub fn is_at(self, name: &QualifiedName, place: Option<&str>, bare: &str) -> bool {
        self.same(&name.name, bare) && self.same(name.schema.as_deref().unwrap_or_default(), place.unwrap_or_default())
    }

    pub fn at<T: Object>(self, objects: &'a Objects<T>, place: Option<&str>, bare: &str) -> Option<&'a Arc<T>> {
        objects.alike_in(place, bare).find(|object| self.is_at(object.name(), place, bare))
    }

    pub fn find<T: Object>(self, objects: &'a Objects<T>, name: &QualifiedName) -> Option<&'a Arc<T>> {
        Search::places(self, name).find_map(|place| self.at(objects, place, &name.name))
    }

    pub fn relation_at(self, place: Option<&str>, bare: &str) -> Option<TableId> {
        let table = self.at(&self.schema.tables, place, bare).map(|table| table.id);
        table.or_else(|| self.at(&self.schema.views, place, bare).map(|view| view.id))
    }

    /// A table or a view.
    pub fn relation(self, name: &QualifiedName) -> Option<TableId> {
        Search::places(self, name).find_map(|place| self.relation_at(place, &name.name))
    }

    /// Every function of this name that the path reaches, nearest first.
    pub fn overloads(self, name: &QualifiedName) -> Vec<&'a Arc<Function>> {
        let at = |place| {
            let alike = self.schema.functions.alike_in(place, &name.name);
            alike.filter(move |function| self.is_at(&function.name, place, &name.name))
        };
        Search::places(self, name).flat_map(at).collect()
    }
}

/// The object that up to three dotted parts name. A database's name in front is dropped.
pub(crate) fn name_of_parts(parts: &[Name]) -> QualifiedName {
    let mut parts = parts.iter().rev().cloned();
    QualifiedName { name: parts.next().unwrap_or_default(), schema: parts.next() }
}

/// The object that text such as `billing."Plan"` names.
pub(crate) fn name_in(text: &str, dialect: Dialect) -> QualifiedName {
    name_of_parts(&leading_name(text, dialect).0)
}

/// The dotted name at the start of `text`, and what follows it.
pub(crate) fn leading_name(text: &str, dialect: Dialect) -> (Vec<Name>, &str) {
    let (mut parts, mut end) = (Vec::new(), 0);
    let mut words = tokens(text, dialect);
    while let Some(word) = words.next() {
        let Some(part) = word.name() else { break };
        parts.push(part);
        end = word.end();
        if !words.next().is_some_and(|next: Token| next.is(".")) {
            break;
        }
    }
    (parts, &text[end..])
}

/// A name as stored text spells it: quoted where needed, and bare in the default schema.
pub(crate) fn spelled(name: &QualifiedName, dialect: Dialect) -> String {
    if name.schema.as_deref() == dialect.default_schema() || name.schema.as_deref() == Some(TEMPORARY) {
        quote::identifier(&name.name, dialect).into_owned()
    } else {
        quote::qualified(name, dialect)
    }
}

/// The name in a type that is no more than a name, with its arguments and brackets: `mood`, `[]`.
pub(crate) fn named_type(data_type: &DataType, dialect: Dialect) -> Option<(QualifiedName, &str)> {
    let (parts, rest) = leading_name(data_type.as_str(), dialect);
    (!parts.is_empty() && !rest.starts_with(' ')).then(|| (name_of_parts(&parts), rest))
}
