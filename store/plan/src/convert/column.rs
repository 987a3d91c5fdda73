//! Columns: their types, numbering, defaults and checks.

use crowfoot_schema::*;
use crowfoot_sql::quote;
use itertools::Itertools;

use super::Converter;
use super::expression::{Kind, Translator};
use super::types::{self, Portable};

/// What a column of unlimited length gets in a key, on engines that index only short ones.
const KEYED_LENGTH: i64 = 255;
/// MySQL's row holds 65,535 bytes, and a character may take four. The rest is for other columns.
const MYSQL_ROW_CHARACTERS: i64 = 15_000;

impl Converter<'_> {
    pub(super) fn convert_columns(&mut self, table: &Table) {
        let mut columns: Vec<_> = table.columns.iter().map(|column| self.convert_column(table, column)).collect();
        if self.to.is_mysql_family() {
            self.fit_mysql_row(table, &mut columns);
        }
        // Only PostgreSQL numbers more than one column of a table.
        for column in
            columns.iter_mut().filter(|own| own.identity.is_some()).skip(1).filter(|_| self.to != Dialect::Postgres)
        {
            column.identity = None;
        }
        for (before, after) in table.columns.iter().zip(&columns) {
            if self.is_numbered(table, before) && after.identity.is_none() {
                self.lose_in(table, &before.name, format!("{} cannot number this column", self.to));
            }
        }
        self.target.tables.update(table.id, |converted| converted.columns = columns);
    }

    fn convert_column(&mut self, table: &Table, column: &Column) -> Column {
        let mut portable = types::read(&column.data_type, self.source);
        let limits_keys = !matches!(self.to, Dialect::Postgres | Dialect::Sqlite) && self.keyed.contains(&column.id);
        let exact = types::spell(&portable, self.to);
        let is_weaker = match portable {
            Portable::Text(None) | Portable::Unknown if limits_keys => {
                portable = Portable::Text(Some(KEYED_LENGTH));
                true
            }
            Portable::Binary(None) if limits_keys => {
                portable = Portable::Binary(Some(KEYED_LENGTH));
                true
            }
            Portable::Array | Portable::Unknown => !column.data_type.as_str().is_empty(),
            Portable::Timestamp { is_zoned: true, .. } => self.to.is_mysql_family() || self.to == Dialect::Sqlite,
            Portable::Decimal(None) => !exact.sizes().is_empty(),
            Portable::Integer(8) => column.data_type.base().starts_with("bigint unsigned"),
            _ => false,
        };
        let data_type = match &portable {
            Portable::Enum(labels) if self.to == Dialect::Postgres => self.create_enum(table, column, labels),
            _ => types::spell(&portable, self.to),
        };
        if is_weaker {
            self.lose_in(table, &column.name, format!("{} becomes {data_type}", column.data_type));
        }
        let collation = column.collation.as_ref().map(|name| format!("the collation {name}"));
        for aspect in collation.into_iter().chain(column.on_update.as_ref().map(|value| format!("ON UPDATE {value}"))) {
            self.lose_in(table, &column.name, format!("{aspect} is left out"));
        }
        let domain = self.domain(column);
        if domain.is_some_and(|domain| !domain.checks.is_empty()) {
            self.lose_in(table, &column.name, format!("the checks of the domain {} are left out", column.data_type));
        }
        let is_numbered = self.is_numbered(table, column) && self.can_number(table, column, &portable);
        Column {
            id: column.id,
            nullable: column.nullable
                && !is_numbered
                && !table.primary_key().contains(&column.id)
                && self.domain(column).is_none_or(|domain| !domain.not_null),
            identity: is_numbered.then(Box::default),
            comment: column.comment.clone().filter(|_| self.to != Dialect::Sqlite),
            ..Column::new(&column.name, data_type)
        }
    }

    fn domain<'s>(&self, column: &Column) -> Option<&'s Domain>
    where
        Self: 's,
    {
        match &self.source.user_type(&column.data_type)?.kind {
            TypeKind::Domain(domain) => Some(domain),
            _ => None,
        }
    }

    fn is_numbered(&self, table: &Table, column: &Column) -> bool {
        let is_row_id =
            self.from == Dialect::Sqlite && column.data_type.base() == "integer" && table.primary_key() == [column.id];
        is_row_id || column.identity.is_some() || column.default.as_ref().is_some_and(|own| own.starts_with("nextval("))
    }

    fn can_number(&self, table: &Table, column: &Column, portable: &Portable) -> bool {
        let mut keys = table.constraints.iter().filter_map(Constraint::key);
        matches!(portable, Portable::Integer(_))
            && match self.to {
                Dialect::Sqlite => table.primary_key() == [column.id],
                Dialect::MySql | Dialect::MariaDb => keys.any(|key| key.columns.first() == Some(&column.id)),
                Dialect::Postgres | Dialect::SqlServer => true,
            }
    }

    fn create_enum(&mut self, table: &Table, column: &Column, labels: &[Name]) -> DataType {
        let name = self.names.claim(self.to.default_schema(), "", &format!("{}_{}", table.name.name, column.name));
        self.target.types.insert(UserType {
            id: TypeId::random(),
            name: self.target.qualify(&name),
            kind: TypeKind::Enum(labels.iter().map(|label| Label::new(label)).collect()),
            comment: None,
            former_names: Vec::new(),
        });
        DataType::new(&quote::identifier(&name, self.to))
    }

    /// Moves the longest strings out of the row until it fits.
    fn fit_mysql_row(&mut self, table: &Table, columns: &mut [Column]) {
        let length = |column: &Column| {
            column.data_type.sizes().first().copied().filter(|_| column.data_type.base() == "varchar")
        };
        let mut excess = columns.iter().filter_map(length).sum::<i64>() - MYSQL_ROW_CHARACTERS;
        let movable = columns.iter_mut().filter(|column| !self.keyed.contains(&column.id));
        for column in movable.sorted_by_key(|column| std::cmp::Reverse(length(column))) {
            let Some(length) = length(column).filter(|_| excess > 0) else { break };
            excess -= length;
            self.lose_in(table, &column.name, format!("{} becomes text, to fit the row", column.data_type));
            column.data_type = DataType::new("text");
        }
    }

    /// Defaults, generated columns and checks, once every column has its type.
    pub(super) fn convert_expressions(&mut self, table: &Table) {
        let Some(mut converted) = self.target.tables.get(table.id).map(|own| Table::clone(own)) else { return };
        let typed = converted.columns.clone();
        let translator = Translator::new(self.from, self.to, &typed);
        for (column, target) in table.columns.iter().zip(&mut converted.columns) {
            let default = column.default.as_ref().or(self.domain(column).and_then(|domain| domain.default.as_ref()));
            if let Some(default) = default.filter(|_| !self.is_numbered(table, column)) {
                target.default = translator.default(default, &target.data_type);
                if target.default.is_none() && !default.to_lowercase().starts_with("null") {
                    self.lose_in(table, &column.name, format!("the default {default} is left out"));
                }
            }
            if let Some(generated) = &column.generated {
                self.convert_generated(table, generated, target, &translator);
            }
            if let Portable::Enum(labels) = types::read(&column.data_type, self.source)
                && matches!(self.to, Dialect::Sqlite | Dialect::SqlServer)
                && !labels.is_empty()
            {
                let labels = labels.iter().map(|label| quote::literal(label, self.to)).join(", ");
                let expression = format!("{} IN ({labels})", quote::identifier(&column.name, self.to));
                let check = ConstraintKind::Check(Check { expression, columns: vec![column.id] });
                converted.constraints.push(Constraint::new(None, check));
            }
        }
        self.target.tables.insert(converted);
    }

    fn convert_generated(
        &mut self,
        table: &Table,
        generated: &Generated,
        target: &mut Column,
        translator: &Translator<'_>,
    ) {
        // No engine computes one column from a numbered or computed one in every case.
        let is_derived = |column: &&Column| column.generated.is_some() || self.is_numbered(table, column);
        let is_portable = !table.primary_key().contains(&target.id)
            && !table
                .columns
                .iter()
                .filter(is_derived)
                .any(|own| crate::text::mentions(&generated.expression, &own.name, self.from));
        match translator.value(&generated.expression).filter(|_| is_portable) {
            Some((expression, kind)) => {
                if self.from == Dialect::SqlServer {
                    target.data_type = types::spell(&kind.portable(), self.to);
                }
                if kind == Kind::of(&target.data_type) || self.from == Dialect::SqlServer {
                    let stored = generated.stored || self.to == Dialect::Postgres;
                    target.generated = Some(Box::new(Generated { expression, stored }));
                    target.nullable |= self.to == Dialect::MariaDb;
                }
            }
            None => target.nullable = !table.primary_key().contains(&target.id),
        }
        if target.generated.is_none() {
            self.lose_in(table, &target.name, format!("it is no longer computed as {}", generated.expression));
        }
    }
}
