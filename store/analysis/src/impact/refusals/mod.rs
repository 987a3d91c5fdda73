//! What an engine refuses although the result would be a sound schema, which is why the interpreter
//! lets it through.

mod expressions;
mod extensions;
mod indexes;
mod mysql;
mod objects;
mod postgres;
mod sqlite;

use crowfoot_schema::*;
use crowfoot_sql::phrase::{Phrase, is_among};
use crowfoot_sql::statement::*;

use super::evidence::{Note, Test};
use super::model::{Rows, casts};
use super::walk::Analyser;

const SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"];
/// Values that are written like a column.
const VALUE_KEYWORDS: &str = "user session_user system_user current_role current_schema current_catalog localtime";

impl Analyser<'_> {
    pub fn check_refusals(&mut self, statement: &Statement) {
        if self.dialect == Dialect::Sqlite {
            self.check_sqlite_syntax(statement);
        }
        match statement {
            Statement::AlterTable(alter) => {
                let Some(table) = self.table_named(&alter.table) else { return };
                for action in &alter.actions {
                    match self.dialect {
                        Dialect::Postgres => self.check_postgres_action(&table, alter, action),
                        Dialect::Sqlite => self.check_sqlite_action(&table, action),
                        Dialect::MySql | Dialect::MariaDb => self.check_mysql_action(&table, alter, action),
                        Dialect::SqlServer => {}
                    }
                }
            }
            Statement::CreateIndex(create) => {
                self.table_named(&create.table)
                    .into_iter()
                    .for_each(|table| self.check_index(&table, &create.index, create.concurrently));
            }
            Statement::CreateTable(create) => {
                let columns = create.elements.iter().filter_map(|element| match element {
                    TableElement::Column(definition) => Some(definition.column.clone()),
                    _ => None,
                });
                let table = Table { columns: columns.collect(), ..Table::new(create.name.clone()) };
                let rows = self.no_rows(&table);
                table.columns.iter().for_each(|column| self.check_column(&table, column, &rows));
            }
            Statement::Drop(drop) if drop.concurrently && (drop.cascade || drop.objects.len() > 1) => {
                self.report(Note::failure("0A000", "DROP INDEX CONCURRENTLY takes one index, and no CASCADE"));
            }
            Statement::Maintain(work) => work.targets.iter().for_each(|target| self.check_maintenance(work, target)),
            _ if self.dialect == Dialect::Postgres && !self.has_lost_track => self.check_object(statement),
            _ => {}
        }
    }

    fn refuse(&mut self, table: &Table, sqlstate: &'static str, message: String, safer: &str) {
        self.report(Note::failure(sqlstate, message).on(table.id).safer(safer));
    }

    fn check_maintenance(&mut self, work: &Maintenance, target: &QualifiedName) {
        let found = if work.kind == MaintenanceKind::ReindexIndex {
            self.interpreter.find_index(target)
        } else {
            self.interpreter.find_relation(target)
        };
        let Some(table) = found.and_then(|id| self.interpreter.table(id).ok()) else {
            let is_sure = self.dialect == Dialect::Postgres && !self.has_lost_track && !target.name.starts_with("pg_");
            return self.report(Note::failure("42P01", format!("{target} does not exist")).when(if is_sure {
                Test::Always
            } else {
                Test::Never
            }));
        };
        if work.kind == MaintenanceKind::RefreshView
            && self.schema().views.get(table.id).is_none_or(|it| !it.materialized)
        {
            self.refuse(&table, "42809", format!("{target} is no materialized view"), "Leave the statement out.");
        } else if work.kind == MaintenanceKind::RefreshView {
            self.fill_view(target);
            if work.concurrently && table.unique_column_sets().next().is_none() {
                self.refuse(
                    &table,
                    "55000",
                    format!("{target} has no unique index, so it cannot be refreshed concurrently"),
                    "Create one first.",
                );
            }
        } else if work.kind == MaintenanceKind::Cluster
            && self.statement_text().after("cluster").is_some()
            && !self.statement_text().has("using on")
            && !table.options.contains_key("cluster on")
        {
            self.refuse(
                &table,
                "42704",
                format!("{target} has no index that it was clustered on"),
                "Name the index with USING.",
            );
        }
    }

    /// A value that a statement gives to a column.
    pub fn check_value(&mut self, table: &Table, column: &Column, value: Phrase, rows: &Rows) {
        self.require_valid_constant(table, column, value);
        let subject = self.column_words(table, column);
        let is_fixed = column.generated.is_some()
            || (column.identity.as_ref().is_some_and(|it| it.always) && !self.statement_text().has("overriding"));
        if is_fixed
            && !value.is("default")
            && self.statement_text().after("insert|update").is_some()
            && self.dialect != Dialect::MariaDb
        {
            self.refuse(
                table,
                "428C9",
                format!("{subject} is generated, so it takes no value"),
                "Leave the column out.",
            );
        }
        let from = self
            .type_of(value, rows)
            .filter(|_| self.dialect == Dialect::Postgres && !column.data_type.as_str().is_empty());
        if let Some(from) = from.filter(|from| !casts::is_assignable(self.schema(), from, &column.data_type)) {
            let safer = format!("Cast it: {}::{}.", value.text, column.data_type.abbreviated());
            self.refuse(table, "42804", format!("{subject} is {}, and the value is {from}", column.data_type), &safer);
        }
        self.check_cast(table, value, rows);
    }

    fn check_cast(&mut self, table: &Table, value: Phrase, rows: &Rows) {
        let Some((operand, to)) = value.cast().filter(|_| self.dialect == Dialect::Postgres) else { return };
        let types = self.type_of(operand, rows).zip(self.type_named(to).ok());
        if let Some((from, to)) = types.filter(|(from, to)| !casts::is_castable(self.schema(), from, to)) {
            self.refuse(
                table,
                "42846",
                format!("there is no cast from {from} to {to}"),
                "Cast through text, or say with CASE what each value becomes.",
            );
        }
    }

    fn check_column(&mut self, table: &Table, column: &Column, rows: &Rows) {
        if self.dialect != Dialect::Postgres {
            return;
        }
        self.check_declaration(table, column);
        if let Some(default) = &column.default {
            self.check_default(table, column, self.phrase(default), rows);
        }
        if let Some(part) =
            column.generated.as_ref().and_then(|it| self.mutable_part(self.phrase(&it.expression), rows))
        {
            self.refuse(
                table,
                "42P17",
                format!("a generated column cannot use {part}, which is not immutable"),
                "Use immutable operators, such as ||, or fill a plain column.",
            );
        }
    }

    fn check_declaration(&mut self, table: &Table, column: &Column) {
        let (name, data_type, base) = (&column.name, &column.data_type, column.data_type.base());
        self.require_extension_for(base.rsplit('.').next().unwrap_or_default());
        let is_generated =
            |name: Name| table.column_named(&name, self.dialect).is_some_and(|it| it.generated.is_some());
        let expression = self.phrase(column.generated.as_ref().map_or("", |it| &it.expression));
        let is_sized = !data_type.arguments().is_empty();
        let (sqlstate, fault, safer) = if SYSTEM_COLUMNS.contains(&name.as_str()) {
            ("42701", "has the name of a system column".to_owned(), "Choose another name.")
        } else if is_sized && is_among(&base, "smallint integer bigint text boolean date uuid json jsonb bytea") {
            ("42601", format!("is {base}, which takes no size"), "Leave out the size.")
        } else if base.ends_with("serial") && column.default.is_some() {
            ("42601", "is serial, so it cannot have another default".to_owned(), "Leave out the default.")
        } else if expression.names().any(is_generated) {
            ("42P17", "is generated from another generated column".to_owned(), "Repeat that column's expression.")
        } else {
            return self.check_functions(expression);
        };
        self.refuse(table, sqlstate, format!("{} {fault}", self.column_words(table, column)), safer);
    }

    fn check_default(&mut self, table: &Table, column: &Column, default: Phrase, rows: &Rows) {
        let plain = Column { generated: None, identity: None, ..column.clone() };
        if default.has("select") || default.column().is_some_and(|name| !is_among(&name, VALUE_KEYWORDS)) {
            return self.refuse(
                table,
                "0A000",
                "a default cannot read columns or tables".into(),
                "Fill the column with UPDATE, or put a string in single quotes.",
            );
        }
        self.check_value(table, &plain, default, rows);
        self.check_functions(default);
        let drawn = default.call().filter(|(name, _)| name == "nextval").and_then(|(_, arguments)| {
            let argument = *arguments.first()?;
            self.phrase(&argument.cast().map_or(argument, |(operand, _)| operand).string()?).dotted()
        });
        let is_missing = |name: &QualifiedName| {
            self.interpreter.find_sequence(name).is_none() && self.interpreter.find_identity(name).is_none()
        };
        if let Some(name) = drawn
            .filter(|name| is_missing(name) && !self.has_lost_track && !self.statement_text().has("serial bigserial"))
        {
            self.refuse(table, "42P01", format!("sequence {name} does not exist"), "Create it first.");
        }
    }
}
