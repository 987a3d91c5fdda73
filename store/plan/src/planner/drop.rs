//! Drops what goes, dependents first. Nothing is ever dropped with `CASCADE`, so that an object
//! which Crowfoot cannot see stops the migration and is not lost.

use crowfoot_schema::*;
use rustc_hash::FxHashSet;

use super::alteration::Alteration;
use super::order::{Item, in_order};
use super::{Phase, Planner};
use crate::write::{function_keyword, type_keyword, view_keyword};

impl Planner<'_> {
    pub(super) fn drop_all(&mut self) {
        let work = self.work;
        for trigger in work.old.triggers.sorted().into_iter().filter(|own| work.remade_triggers.contains(&own.id)) {
            self.drop_trigger(trigger);
        }
        let mut gone = FxHashSet::default();
        for item in in_order(work.old, |object| work.is_dropped(object), &[]).into_iter().rev() {
            match item {
                Item::View(view) => {
                    self.add(
                        Phase::DropViews,
                        format!("DROP {} {}", view_keyword(view), self.old.qualified(&view.name)),
                    );
                }
                Item::Function(function) => self.drop_function(function),
                Item::Table(table) if !work.new.tables.contains(table.id) => self.drop_table(table, &mut gone),
                Item::Type(user_type) => {
                    let name = self.old.qualified(&self.last_name(&user_type.name));
                    self.add(Phase::DropRest, format!("DROP {} {name}", type_keyword(user_type, self.dialect)));
                }
                Item::Table(_) | Item::Attachment(_) => {}
            }
        }
        self.detach_referred_partitions(&gone);
        for alteration in work.sorted_alterations() {
            self.drop_parts(alteration);
        }
        self.drop_sequences();
        for extension in dropped(&work.diff.extensions) {
            self.add(Phase::DropRest, format!("DROP EXTENSION {}", self.old.name(&extension.name.name)));
        }
        for namespace in dropped(&work.diff.namespaces) {
            self.add(Phase::DropRest, format!("DROP SCHEMA {}", self.old.name(&namespace.name.name)));
        }
        if self.dialect == Dialect::Sqlite {
            self.suspend_foreign_keys();
        }
    }

    fn drop_trigger(&mut self, trigger: &Trigger) {
        if !self.work.is_dropped(Dependency::Table(trigger.table)) || self.dialect == Dialect::Sqlite {
            let name = match self.dialect {
                Dialect::Postgres => {
                    format!("{} ON {}", self.old.name(&trigger.name.name), self.old.relation(trigger.table))
                }
                _ => self.old.qualified(&trigger.name),
            };
            self.add(Phase::DropTriggers, format!("DROP TRIGGER {name}"));
        }
    }

    /// A function goes before the tables that it needs, or else after those that need it.
    fn drop_function(&mut self, function: &Function) {
        let schema = self.old.schema;
        let returned = function.returns.iter().map(|returned| returned.trim_start_matches("SETOF "));
        let mut types = function.arguments.iter().map(DataType::element).chain(returned);
        let needs_table = function.depends_on.iter().any(|needed| needed.table().is_some())
            || types.any(|name| schema.find_table(name).is_some() || schema.find(&schema.views, name).is_some());
        let phase = if needs_table { Phase::DropViews } else { Phase::DropFunctions };
        self.add(phase, format!("DROP {} {}", function_keyword(function), self.old.signature(function)));
    }

    /// `gone` collects the tables dropped so far. A key to one of those closes a cycle.
    fn drop_table(&mut self, table: &Table, gone: &mut FxHashSet<TableId>) {
        for (constraint, _) in table.foreign_keys().filter(|(_, key)| gone.contains(&key.parent)) {
            self.drop_constraint(table, constraint);
        }
        gone.insert(table.id);
        let kind = if table.options.contains_key("server") { "FOREIGN TABLE" } else { "TABLE" };
        self.add_losing(
            Phase::DropTables,
            format!("DROP {kind} {}", self.old.qualified(&table.name)),
            self.table_loss(table),
        );
    }

    /// PostgreSQL keeps a partition that a foreign key to its parent may refer to, until it is detached.
    fn detach_referred_partitions(&mut self, gone: &FxHashSet<TableId>) {
        if gone.is_empty() {
            return;
        }
        let old = self.old.schema;
        let referred: FxHashSet<_> = old.relations().map(|(_, _, key)| key.parent).collect();
        for table in old.tables.sorted().into_iter().filter(|table| gone.contains(&table.id)) {
            let parent = table.partition_of.as_ref().and_then(|partition| old.tables.get(partition.parent));
            if let Some(parent) = parent.filter(|parent| referred.contains(&parent.id) && !gone.contains(&parent.id)) {
                self.alter(Phase::Detach, parent, format!("DETACH PARTITION {}", self.old.qualified(&table.name)));
            }
        }
    }

    fn drop_parts(&mut self, alteration: &Alteration<'_>) {
        let table = alteration.old;
        // What a child table has from its parent goes with the parent's.
        for constraint in alteration.constraints.dropped.iter().filter(|constraint| !constraint.inherited) {
            self.drop_constraint(table, constraint);
        }
        if self.dialect.is_mysql_family() {
            return;
        }
        for index in alteration.indexes.dropped.iter().filter(|index| index.attached_to.is_none()) {
            self.drop_index(&table.name, index);
        }
        if self.work.remade.contains(&Dependency::Table(table.id)) {
            return;
        }
        // A generated column goes before those that it is computed from.
        let mut columns: Vec<_> = alteration.columns.dropped.iter().filter(|column| !column.inherited).collect();
        columns.sort_by_key(|column| column.generated.is_none());
        for column in columns {
            if self.dialect == Dialect::SqlServer {
                self.drop_sqlserver_default(table, column);
            }
            let sql = self.alter_sql(table, &format!("DROP COLUMN {}", self.old.name(&column.name)));
            self.add_losing(Phase::DropColumns, sql, self.column_loss(table, column));
        }
    }

    pub(super) fn drop_index(&mut self, owner: &QualifiedName, index: &Index) {
        let name = match self.dialect {
            Dialect::SqlServer => format!("{} ON {}", self.old.name(&index.name), self.old.qualified(owner)),
            _ => self.old.beside(owner, &index.name),
        };
        self.add(Phase::DropParts, format!("DROP INDEX {name}"));
    }

    fn drop_constraint(&mut self, table: &Table, constraint: &Constraint) {
        let is_foreign = constraint.relation().is_some();
        let phase = if is_foreign { Phase::DropForeignKeys } else { Phase::DropParts };
        let is_mysql = self.dialect.is_mysql_family();
        // A rebuild, or the table's one ALTER, takes care of these.
        if self.dialect == Dialect::Sqlite
            || is_mysql && (constraint.key().is_some() || self.old.column_of(table, constraint).is_some())
        {
            return;
        }
        match &constraint.name {
            Some(name) => {
                let kind = if is_mysql && is_foreign { "FOREIGN KEY" } else { "CONSTRAINT" };
                self.alter(phase, table, format!("DROP {kind} {}", self.old.name(name)));
            }
            None if self.dialect == Dialect::SqlServer => self.drop_unnamed_constraint(phase, table, constraint),
            None => self.warnings.push(format!(
                "the {} on {}({}) has no known name, so the plan does not drop it",
                constraint.kind.noun(),
                self.spoken(&table.name),
                table.column_names(constraint.columns()).join(", "),
            )),
        }
    }

    /// An owned sequence goes with its column unless it is set free first.
    fn drop_sequences(&mut self) {
        let work = self.work;
        for change in &work.diff.sequences {
            let Some(old) = &change.before else { continue };
            let loses_owner =
                old.owned_by.is_some_and(|(table, column)| work.is_dropped(Dependency::Column(table, column)));
            match &change.after {
                Some(new) if old.owned_by.is_some() && old.owned_by != new.owned_by => {
                    self.add(Phase::Detach, format!("ALTER SEQUENCE {} OWNED BY NONE", self.old.qualified(&old.name)));
                }
                None if !loses_owner => {
                    self.add(
                        Phase::DropRest,
                        format!("DROP SEQUENCE {}", self.old.qualified(&self.last_name(&old.name))),
                    );
                }
                _ => {}
            }
        }
    }
}

fn dropped<T>(changes: &[Change<T>]) -> impl Iterator<Item = &T> {
    changes.iter().filter(|change| change.after.is_none()).filter_map(|change| change.before.as_ref())
}
