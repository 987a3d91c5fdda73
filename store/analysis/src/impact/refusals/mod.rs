//! What an engine refuses although the result would be a sound schema, which is why the interpreter
//! lets it through.

mod postgres;

use crowfoot_schema::*;
use crowfoot_sql::statement::*;

use super::evidence::{Note, Test};
use super::model::{Frame, Rows, casts};
use super::phrase::{Phrase, is_among};
use super::walk::Analyser;

impl Analyser<'_> {
    pub fn check_refusals(&mut self, statement: &Statement) {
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
                let table = Table::new(create.name.clone());
                for element in &create.elements {
                    if let TableElement::Column(definition) = element {
                        self.check_column(&table, &definition.column, &self.no_rows(&table));
                    }
                }
            }
            Statement::CreateFunction(create) if create.or_replace && self.dialect == Dialect::Postgres => {
                let returned = |text: &Option<String>| self.type_named(text.as_ref()?).ok().map(|it| it.base());
                let is_it = |it: &&std::sync::Arc<Function>| {
                    it.arguments == create.arguments
                        && it.name.schema.as_deref() == create.name.schema.as_deref().or(Some("public"))
                };
                let old =
                    self.schema().functions.alike(&create.name.name).find(is_it).and_then(|it| returned(&it.returns));
                if old.zip(returned(&create.returns)).is_some_and(|(old, new)| old != new) {
                    let note =
                        Note::failure("42P13", format!("function {} cannot change its return type", create.name));
                    self.report(note.safer("Drop the function first."));
                }
            }
            Statement::Drop(drop) if drop.concurrently && (drop.cascade || drop.objects.len() > 1) => {
                self.report(Note::failure("0A000", "DROP INDEX CONCURRENTLY takes one index, and no CASCADE"));
            }
            Statement::Maintain(work) => work.targets.iter().for_each(|target| self.check_maintenance(work, target)),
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
        if work.kind == MaintenanceKind::RefreshView {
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

    fn check_default(&mut self, table: &Table, column: &Column, default: Phrase, rows: &Rows) {
        let plain = Column { generated: None, identity: None, ..column.clone() };
        if default.has("select") || default.column().is_some_and(|name| rows.columns.contains_key(&name)) {
            return self.refuse(
                table,
                "0A000",
                "a default cannot read columns or tables".into(),
                "Fill the column with UPDATE.",
            );
        }
        self.check_value(table, &plain, default, rows);
        let is_installed = |name: &str| self.schema().extensions.alike(name).next().is_some();
        let is_missing = |name: &Name| {
            name.starts_with("uuid_generate_v")
                && !is_installed("uuid-ossp")
                && self.schema().functions.alike(name).next().is_none()
        };
        if let Some(name) = default.called().find(is_missing).filter(|_| !self.has_lost_track) {
            self.refuse(
                table,
                "42883",
                format!("{name}() does not exist without the extension uuid-ossp"),
                "Use gen_random_uuid().",
            );
        }
    }

    fn check_index(&mut self, table: &Table, index: &IndexDefinition, concurrently: bool) {
        if concurrently && table.partition_by.is_some() {
            let safer = "Create it ON ONLY the parent, then concurrently on each partition, and attach those.";
            self.refuse(
                table,
                "0A000",
                format!("{} is partitioned, so it cannot be indexed concurrently", self.table_words(table)),
                safer,
            );
        }
        let expressions = index.parts.iter().filter_map(|part| match &part.target {
            PartTarget::Expression(expression) => Some(expression),
            PartTarget::Column(_) => None,
        });
        let mutable = expressions
            .chain(&index.predicate)
            .filter(|_| self.dialect == Dialect::Postgres)
            .find_map(|it| self.mutable_part(self.phrase(it), &self.no_rows(table)));
        if let Some(part) = mutable {
            self.refuse(
                table,
                "42P17",
                format!("an index cannot use {part}, which is not immutable"),
                "Index the plain column, or fix the time zone or the configuration in the expression.",
            );
        }
        for part in &index.parts {
            let Some(column) = part.column_name().and_then(|name| table.column_named(name, self.dialect)) else {
                continue;
            };
            let (base, subject) = (column.data_type.base(), self.column_words(table, column));
            let is_scalar = !matches!(column.data_type.family(), TypeFamily::Other | TypeFamily::Json);
            let lacks_class = match (self.dialect, index.method.as_deref()) {
                (Dialect::Postgres, _) if is_among(&base, "json xml") && !column.data_type.is_array() => true,
                (Dialect::Postgres, Some(method @ ("gin" | "gist"))) => {
                    is_scalar && self.schema().extensions.alike(&format!("btree_{method}")).next().is_none()
                }
                _ => false,
            };
            let needs_trigrams = part.operator_class.as_ref().is_some_and(|it| it.contains("trgm"))
                && self.schema().extensions.alike("pg_trgm").next().is_none();
            if ((lacks_class && part.operator_class.is_none()) || needs_trigrams) && !self.has_lost_track {
                self.refuse(
                    table,
                    "42704",
                    format!("{subject} is {base}, for which this kind of index has no operator class"),
                    "Use jsonb, or create the extension that brings the operator class.",
                );
            }
            let is_large = base.ends_with("text") || base.ends_with("blob");
            if self.dialect == Dialect::MySql && is_large && part.prefix.is_none() && index.method.is_none() {
                self.refuse(
                    table,
                    "",
                    format!("{subject} is {base}, so an index needs a prefix length"),
                    "Give one, as in (name(191)).",
                );
            }
        }
    }

    fn check_sqlite_action(&mut self, table: &Table, action: &TableAction) {
        const REBUILD: &str = "Rebuild the table: create a new one, copy the rows, drop the old one and rename.";
        let subject = self.table_words(table);
        match action {
            TableAction::AddColumn { definition: ColumnDefinition { column, constraints, .. }, .. } => {
                let has = |is_it: fn(&Rule) -> bool| constraints.iter().any(|it| is_it(&it.rule));
                if has(|rule| matches!(rule, Rule::PrimaryKey(_) | Rule::Unique(_))) {
                    return self.refuse(
                        table,
                        "",
                        "SQLite cannot add a column that is a key".into(),
                        "Add the column, and then a unique index.",
                    );
                }
                let default = column.default.as_deref().map(|it| self.phrase(it));
                let fault = match default {
                    _ if column.generated.as_ref().is_some_and(|it| it.stored) => "a stored generated column",
                    Some(default)
                        if default.called().next().is_some()
                            || default.has("current_timestamp current_date current_time") =>
                    {
                        "a column whose default is no constant"
                    }
                    Some(_) if has(|rule| matches!(rule, Rule::ForeignKey(_))) && self.enforces_keys() => {
                        "a foreign key column with a default"
                    }
                    _ => return,
                };
                let test = self.any_row(&format!("rows of {subject}"), &self.own_rows(table.id), Frame::PLAIN, None);
                self.report(
                    Note::failure("", format!("SQLite cannot add {fault} to {subject} if it has rows"))
                        .on(table.id)
                        .when(test)
                        .safer(REBUILD),
                );
            }
            TableAction::RenameTo(_) | TableAction::RenameColumn { .. } | TableAction::DropColumn { .. } => {
                self.check_sqlite_bodies(table, action)
            }
            _ => {}
        }
    }

    fn check_mysql_action(&mut self, table: &Table, alter: &AlterTable, action: &TableAction) {
        match action {
            TableAction::AddIndex(index) => self.check_index(table, index, false),
            TableAction::RedefineColumn { name, definition, .. }
                if self.enforces_keys() || self.dialect == Dialect::MariaDb =>
            {
                let Some(column) = table.column_named(name, self.dialect) else { return };
                let new = &definition.column.data_type;
                let is_longer =
                    new.base() == "varchar" && column.data_type.base() == "varchar" && self.dialect == Dialect::MySql;
                let is_dropped = |key: &Constraint| {
                    alter.actions.iter().any(|it| matches!(it, TableAction::DropForeignKey { name, .. } | TableAction::DropConstraint { name, .. } if Some(name) == key.name.as_ref()))
                };
                let own = table
                    .foreign_keys()
                    .map(|(key, _)| key.clone())
                    .filter(|key| key.columns().contains(&column.id) && !is_dropped(key));
                let others = self.interpreter.keys_to(table.id).into_iter().map(|(_, key)| key);
                let mut keys = own.chain(others.filter(|key| {
                    !key.is_virtual() && key.relation().is_some_and(|it| it.parent_columns.contains(&column.id))
                }));
                if let Some(key) = keys.next().filter(|_| *new != column.data_type && !is_longer) {
                    let message = format!(
                        "{} cannot change its type while {} uses it",
                        self.column_words(table, column),
                        super::requirements::words_for(&key)
                    );
                    self.refuse(table, "", message, "Drop the foreign key, change both columns, and add it again.");
                }
            }
            _ => {}
        }
    }
}
