//! Reads a table with its keys, checks and indexes.

use crowfoot_schema::{
    Check, ColumnId, Constraint, ConstraintKind, Dialect, Index, IndexPart, IndexTarget, Key, Name, Table,
};
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;

use super::{Importer, optional};
use crate::driver;
use crate::json::Json;

impl<'a> Importer<'a> {
    pub(super) fn add_table(&mut self, json: &'a Json) {
        let mut table = Table::new(self.qualify(json["schema"].as_text(), json.name()));
        if self.schema.tables.named(&table.name).is_some() {
            self.notices.push(format!("left out a second table named {}", table.name));
            return;
        }
        table.comment = optional(&json["comment"]).or_else(|| optional(&json["note"]));
        table.columns = json["columns"].items().iter().map(|column| self.column(table.id, column)).collect();
        let reader = Reader { table: &table, json, dialect: self.schema.dialect };
        let from_indexes = reader.free_indexes().filter_map(|index| reader.index_as_constraint(index));
        let constraints = reader.primary_key().into_iter().chain(reader.constraints()).chain(from_indexes).collect();
        (table.constraints, table.indexes) = (constraints, reader.indexes());
        self.remove_broken_expressions(&mut table);
        self.tables.insert(json.id(), table.id);
        self.schema.tables.insert(table);
    }
}

/// `None` if the table lacks one of the columns.
pub(super) fn column_ids(table: &Table, names: &Json) -> Option<Vec<ColumnId>> {
    names.texts().map(|name| column_id(table, name)).collect()
}

fn column_id(table: &Table, name: &str) -> Option<ColumnId> {
    table.columns.iter().find(|column| column.name == name).map(|column| column.id)
}

struct Reader<'a> {
    table: &'a Table,
    json: &'a Json,
    dialect: Dialect,
}

impl Reader<'_> {
    fn index_backing(&self, field: &str, value: &str) -> &Json {
        self.json["indexes"].items().iter().find(|index| index["backs"][field] == value).unwrap_or(&Json::Null)
    }

    fn primary_key(&self) -> Option<Constraint> {
        let index = self.index_backing("kind", "primary_key");
        let key = self.key(&self.json["primaryKey"], index)?;
        let name = own_name(index).filter(|_| !self.dialect.is_mysql_family());
        Some(Constraint::new(name, ConstraintKind::PrimaryKey(key)))
    }

    /// On MySQL a unique index on plain columns and a unique constraint are one thing.
    fn index_as_constraint(&self, index: &Json) -> Option<Constraint> {
        let is_plain = index["unique"].is_true() && !index["partial"].is_true() && self.dialect.is_mysql_family();
        let columns = is_plain.then(|| part_columns(index).cloned().collect())?;
        Some(Constraint::new(own_name(index), ConstraintKind::Unique(self.key(&columns, index)?)))
    }

    fn uniques(&self) -> impl Iterator<Item = &Json> {
        self.json["constraints"].items().iter().filter(|constraint| constraint["kind"] == "unique")
    }

    /// The indexes that stand behind no listed key. A producer may not say what an engine's own index backs.
    fn free_indexes(&self) -> impl Iterator<Item = &Json> {
        self.json["indexes"].items().iter().filter(|index| {
            let may_back = !index["backs"].is_null() || index["unique"].is_true() && own_name(index).is_none();
            let is_behind = |unique: &Json| part_columns(index).eq(unique["columns"].items());
            !(index["backs"]["kind"] == "primary_key" || may_back && self.uniques().any(is_behind))
        })
    }

    fn key(&self, columns: &Json, backing: &Json) -> Option<Key> {
        let mut key = Key::new(column_ids(self.table, columns).filter(|columns| !columns.is_empty())?);
        let index = self.index(backing);
        for (column, part) in index.parts.iter().filter_map(|part| Some((part.column()?, part))) {
            key.descending.extend(part.descending.then_some(column));
            key.prefixes.extend(part.prefix.map(|length| (column, length)));
        }
        Some(Key { included: index.included, ..key })
    }

    fn constraints(&self) -> impl Iterator<Item = Constraint> {
        self.json["constraints"].items().iter().filter_map(|json| {
            let kind = if json["kind"] == "unique" {
                ConstraintKind::Unique(self.key(&json["columns"], self.index_backing("constraint", json.id()))?)
            } else {
                let expression: String = optional(&json["expression"])?;
                ConstraintKind::Check(Check { columns: self.mentioned([expression.as_str()]), expression })
            };
            Some(Constraint::new(own_name(json), kind))
        })
    }

    /// With the unique constraints on an expression, which only an index can be.
    fn indexes(&self) -> Vec<Index> {
        let listed = self.free_indexes().filter(|index| self.index_as_constraint(index).is_none());
        let on_expressions = self.uniques().filter(|unique| {
            unique["columns"].items().is_empty() && self.index_backing("constraint", unique.id()).is_null()
        });
        let implied = on_expressions.map(|unique| {
            let part = IndexPart::new(IndexTarget::Expression(unique["expression"].text().to_owned()));
            let expression_columns = self.mentioned([unique["expression"].text()]);
            Index { unique: true, expression_columns, ..Index::new(unique.name(), vec![part]) }
        });
        let mut indexes =
            listed.map(|index| self.index(index)).chain(implied).filter(|index| !index.parts.is_empty()).collect_vec();
        for (place, index) in indexes.iter_mut().filter(|index| index.name.is_empty()).enumerate() {
            index.name = format!("{}_idx{}", self.table.name.name, place + 1).into();
        }
        indexes
    }

    fn index(&self, json: &Json) -> Index {
        // ORM code states some things for one engine only.
        let setting = |field| match &json["dialectOptions"][driver(self.dialect)][field] {
            for_engine if json[field].is_null() || json[field] == Json::empty_array() => for_engine,
            _ => &json[field],
        };
        let parts = json["parts"].items();
        let expressions = parts.iter().map(|part| part["expression"].text()).chain([setting("predicate").text()]);
        Index {
            unique: json["unique"].is_true(),
            method: optional(setting("method"))
                .map(|method: Name| method.to_lowercase())
                .filter(|method| method != "btree"),
            predicate: optional(setting("predicate")),
            included: column_ids(self.table, setting("included")).unwrap_or_default(),
            expression_columns: self.mentioned(expressions),
            ..Index::new(&own_name(json).unwrap_or_default(), parts.iter().map(|part| self.index_part(part)).collect())
        }
    }

    fn index_part(&self, json: &Json) -> IndexPart {
        let target = match column_id(self.table, json["column"].text()) {
            Some(column) => IndexTarget::Column(column),
            None => IndexTarget::Expression(json["expression"].text().to_owned()),
        };
        let descending = json["order"] == "desc";
        IndexPart {
            target,
            descending,
            nulls_first: json["nulls"].as_text().map(|nulls| nulls == "first").filter(|&first| first != descending),
            operator_class: optional(&json["opclass"]),
            collation: optional(&json["collation"]),
            prefix: json["length"].whole_number().and_then(|length| length.try_into().ok()),
        }
    }

    fn mentioned<'a>(&self, expressions: impl IntoIterator<Item = &'a str>) -> Vec<ColumnId> {
        let words =
            expressions.into_iter().flat_map(|text| tokens(text, self.dialect)).filter_map(|token| token.name());
        words.filter_map(|name| Some(self.table.column_named(&name, self.dialect)?.id)).unique().collect()
    }
}

/// SQLite refuses to be given the names that it makes up itself.
fn own_name(json: &Json) -> Option<Name> {
    optional(&json["name"]).filter(|name: &Name| !name.starts_with("sqlite_autoindex_"))
}

fn part_columns(index: &Json) -> impl Iterator<Item = &Json> {
    index["parts"].items().iter().map(|part| &part["column"])
}
