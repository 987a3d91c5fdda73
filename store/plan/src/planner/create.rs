//! Creates what is new and alters what is kept, each after what it needs.

use crowfoot_schema::*;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::alteration::{Alteration, Parts, same_index};
use super::order::{Item, in_order};
use super::{Phase, Planner};
use crate::meaning::Scope;
use crate::text::names;
use crate::write::{Inline, Subject, Words, function_keyword, sequence_clauses, view_keyword};

/// The objects whose turn has not come yet.
pub type Pending = FxHashSet<Dependency>;

impl<'a> Planner<'a> {
    pub(super) fn create_all(&mut self) {
        let work = self.work;
        self.create_namespaces();
        self.create_sequences();
        let mut changed: Pending = work.alterations.keys().map(|&table| Dependency::Table(table)).collect();
        changed.extend(work.diff.types.iter().filter_map(|own| Some(Dependency::Type(own.latest()?.id))));
        changed.extend(work.diff.functions.iter().filter_map(|own| Some(Dependency::Function(own.latest()?.id))));
        changed.extend(work.diff.views.iter().filter_map(|own| Some(Dependency::Table(own.latest()?.id))));
        let is_wanted = |object| changed.contains(&object) || work.is_created(object);
        let items = in_order(work.new, is_wanted, &self.foundations());
        let mut pending: Pending = items.iter().filter_map(|item| item.object()).collect();
        // A body may name what is created after it, as in pg_dump's scripts.
        if self.dialect == Dialect::Postgres
            && items.len() > 1
            && items.iter().any(|item| matches!(item, Item::Function(_)))
        {
            self.add(Phase::Begin, "SET check_function_bodies = false".to_owned());
        }
        for item in items {
            match item {
                Item::Type(user_type) => self.put_type(user_type),
                Item::Function(function) => self.put_function(function),
                Item::Attachment(attachment) => self.add_attachment(Phase::Create, &attachment.definition),
                Item::View(view) => self.put_view(view),
                Item::Table(table) => match work.alterations.get(&table.id) {
                    Some(alteration) => self.alter_table(alteration, &pending),
                    None => self.create_table(table, &pending),
                },
            }
            item.object().map(|object| pending.remove(&object));
        }
        if self.dialect == Dialect::Postgres {
            self.index_partitioned_tables();
        }
        for trigger in work.new.triggers.sorted() {
            self.put_trigger(trigger);
        }
    }

    fn create_namespaces(&mut self) {
        for change in &self.work.diff.namespaces {
            let Some(new) = &change.after else { continue };
            if change.before.is_none() {
                self.add(Phase::Namespaces, format!("CREATE SCHEMA {}", self.new.name(&new.name.name)));
            }
            let before = change.before.as_ref().filter(|old| old.name == new.name).and_then(|old| old.comment.as_ref());
            let name = QualifiedName::new(None, &new.name.name);
            self.describe(Phase::Namespaces, Subject::new("SCHEMA", &name), before, new.comment.as_ref());
        }
        // The model does not know which extensions need which, but these are the ones that others build on.
        let is_base = |extension: &Extension| {
            ["postgis", "vector", "plperl", "plpython3u"].contains(&extension.name.name.as_str())
        };
        for change in
            self.work.diff.extensions.iter().sorted_by_key(|change| !change.latest().is_some_and(|own| is_base(own)))
        {
            let Some(new) = &change.after else { continue };
            let (name, schema) = (self.new.name(&new.name.name), new.name.schema.as_deref());
            let sql = match change.before {
                Some(_) => {
                    Words::new("ALTER EXTENSION").and(name).with("SET SCHEMA", schema.map(|own| self.new.name(own)))
                }
                None => {
                    let schema = schema.filter(|&schema| schema != "public").map(|schema| self.new.name(schema));
                    Words::new("CREATE EXTENSION IF NOT EXISTS").and(name).with("WITH SCHEMA", schema)
                }
            };
            self.add(Phase::Namespaces, sql.end());
        }
    }

    fn create_sequences(&mut self) {
        for change in &self.work.diff.sequences {
            let (old, Some(new)) = (change.before.as_deref(), &change.after) else { continue };
            let name = self.new.qualified(&new.name);
            let clauses = sequence_clauses(old.map(|old| &old.options), &new.options);
            if old.is_none() || !clauses.is_empty() {
                let verb = if old.is_none() { "CREATE" } else { "ALTER" };
                self.add(Phase::Create, Words::new(verb).and("SEQUENCE").and(&name).and(clauses).end());
            }
            if let Some((table, column)) = new.owned_by.filter(|_| old.is_none_or(|old| old.owned_by != new.owned_by)) {
                let column = self.new.column_list(self.new.schema.columns_of(table), &[column]);
                self.add(
                    Phase::Complete,
                    format!("ALTER SEQUENCE {name} OWNED BY {}.{column}", self.new.relation(table)),
                );
            }
            let before = old.and_then(|old| old.comment.as_ref());
            self.describe(Phase::Create, Subject::new("SEQUENCE", &new.name), before, new.comment.as_ref());
        }
    }

    fn put_function(&mut self, new: &Function) {
        let old = self.old.schema.functions.get(new.id).filter(|_| !self.work.is_created(Dependency::Function(new.id)));
        if old.is_none_or(|old| old.definition != new.definition) {
            self.add(Phase::Create, self.new.create_function(new, old.is_some()));
        }
        let signature = self.new.signature(new);
        let subject = Subject::new(function_keyword(new), &new.name).with_signature(&signature);
        self.describe(Phase::Create, subject, old.and_then(|old| old.comment.as_ref()), new.comment.as_ref());
    }

    pub(super) fn view_indexes<'v>(&self, old: &'v View, new: &'v View) -> Parts<'v, Index> {
        let (mut indexes, scope) =
            (Parts::between(&old.indexes, &new.indexes), Scope::new(self.new.schema, &new.columns));
        indexes.remake(|old, new| !same_index(&scope, old, new, self.dialect));
        indexes
    }

    fn put_view(&mut self, new: &View) {
        let old = self.old.schema.views.get(new.id).filter(|_| !self.work.is_created(Dependency::Table(new.id)));
        let indexes = match old {
            Some(old) => self.view_indexes(old, new),
            None => {
                self.add(Phase::Create, self.new.create_view(new));
                Parts::between([], &new.indexes)
            }
        };
        for (index, old) in indexes.dropped.iter().zip(old.into_iter().cycle()) {
            self.drop_index(&old.name, index);
        }
        for index in &indexes.added {
            self.add(Phase::Create, self.new.create_index(&new.name, &new.columns, index));
        }
        let subject = Subject::new(view_keyword(new), &new.name);
        self.describe(Phase::Create, subject, old.and_then(|old| old.comment.as_ref()), new.comment.as_ref());
        let columns = Parts::between(old.iter().flat_map(|old| &old.columns), &new.columns);
        self.describe_parts(Phase::Create, subject, "COLUMN", &columns, |own| (Some(&own.name), &own.comment));
        self.describe_parts(Phase::Create, subject, "INDEX", &indexes, |own| (Some(&own.name), &own.comment));
    }

    fn put_trigger(&mut self, new: &Trigger) {
        let old = self.old.schema.triggers.get(new.id).filter(|_| !self.work.remade_triggers.contains(&new.id));
        if old.is_none() {
            self.add(Phase::Triggers, self.new.create_trigger(new));
        }
        let Some(table) = self.new.schema.name_of(new.table) else { return };
        let state = new.options.get("state");
        if state != old.and_then(|old| old.options.get("state")) {
            let verb = match state.map(String::as_str) {
                Some("disabled") => Words::new("DISABLE"),
                other => Words::new("ENABLE").with("", other.map(str::to_uppercase)),
            };
            let (table, name) = (self.new.qualified(table), self.new.name(&new.name.name));
            self.add(Phase::Triggers, format!("ALTER TABLE {table} {} TRIGGER {name}", verb.end()));
        }
        let subject = Subject::new("TABLE", table).part("TRIGGER", &new.name.name);
        self.describe(Phase::Triggers, subject, old.and_then(|old| old.comment.as_ref()), new.comment.as_ref());
    }

    /// Whether the expression calls a function that cannot be created before its table is.
    pub(super) fn must_wait(&self, expression: &str, pending: &Pending) -> bool {
        let functions = &self.new.schema.functions;
        let is_pending = |name: Name| functions.alike(&name).any(|own| pending.contains(&Dependency::Function(own.id)));
        !functions.is_empty() && expression.contains('(') && names(expression, self.dialect).any(is_pending)
    }

    fn can_stand_inside(&self, table: &Table, constraint: &Constraint, pending: &Pending) -> bool {
        let has_key = |columns: &[ColumnId]| {
            table.constraints.iter().filter_map(Constraint::key).any(|key| key.columns == columns)
        };
        match &constraint.kind {
            _ if self.dialect == Dialect::Sqlite => true,
            // Inside CREATE TABLE, the engine would mark it as valid.
            _ if constraint.not_valid && !constraint.inherited => false,
            ConstraintKind::ForeignKey(key) if key.parent == table.id => has_key(&key.parent_columns),
            ConstraintKind::ForeignKey(key) => {
                !pending.contains(&Dependency::Table(key.parent)) && !self.work.alterations.contains_key(&key.parent)
            }
            ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) => {
                !self.must_wait(&check.expression, pending)
            }
            // PostgreSQL would fold a second key on the same columns into the first.
            ConstraintKind::Unique(key) => {
                let first = table.constraints.iter().find(|other| other.key() == Some(key));
                self.dialect != Dialect::Postgres || first == Some(constraint) && table.primary_key() != key.columns
            }
            _ => true,
        }
    }

    fn create_table(&mut self, table: &Table, pending: &Pending) {
        // A partition is made whole and then attached, so that its keys and indexes keep their names.
        let is_own = |inherited: bool| !inherited || table.partition_of.is_some();
        let constraints = table.constraints.iter().filter(|own| !own.is_virtual() && is_own(own.inherited));
        let (inside, later): (Vec<_>, Vec<_>) = constraints.partition(|own| self.can_stand_inside(table, own, pending));
        let mut columns: Vec<_> = table.columns.iter().filter(|column| is_own(column.inherited)).cloned().collect();
        for column in &mut columns {
            if column.default.as_ref().is_some_and(|default| self.must_wait(default, pending)) {
                self.set_default(Phase::Complete, table, column);
                column.default = None;
            }
        }
        let inline = Inline { columns: columns.iter().collect(), constraints: inside };
        self.add(Phase::Create, self.new.create_table(table, &table.name, &inline));
        self.add_constraints(table, &later, pending);
        if !self.dialect.is_mysql_family() {
            self.add_indexes(table, table.indexes.iter(), pending);
        }
        if self.dialect == Dialect::Postgres {
            self.finish_postgres_table(table);
        }
        let real = table.constraints.iter().filter(|constraint| !constraint.is_virtual());
        let (constraints, indexes) = (Parts::between([], real), Parts::between([], &table.indexes));
        self.describe_table(None, table, &Parts::between([], &table.columns), &constraints, &indexes);
    }

    fn alter_table(&mut self, alteration: &Alteration<'_>, pending: &Pending) {
        let Alteration { old, new, columns, constraints, indexes, .. } = alteration;
        match self.dialect {
            Dialect::Postgres => self.alter_postgres_table(alteration, pending),
            Dialect::MySql | Dialect::MariaDb => self.alter_mysql_table(alteration),
            Dialect::Sqlite => self.alter_sqlite_table(alteration, pending),
            Dialect::SqlServer => self.alter_sqlserver_table(alteration, pending),
        }
        self.describe_table(Some(old), new, columns, constraints, indexes);
    }

    pub(super) fn add_constraints(&mut self, table: &Table, constraints: &[&Constraint], pending: &Pending) {
        for constraint in constraints {
            let phase = match &constraint.kind {
                ConstraintKind::ForeignKey(_) => Phase::ForeignKeys,
                ConstraintKind::Check(check) | ConstraintKind::Exclusion(check)
                    if self.must_wait(&check.expression, pending) =>
                {
                    Phase::Complete
                }
                _ => Phase::Create,
            };
            self.alter(phase, table, self.new.add_constraint(table, constraint));
        }
    }

    pub(super) fn add_indexes<'i>(
        &mut self,
        table: &Table,
        indexes: impl Iterator<Item = &'i Index>,
        pending: &Pending,
    ) {
        let mut indexes: Vec<_> = indexes.collect();
        // SQL Server builds every other index on the clustered one, and XML indexes on the primary one.
        indexes.sort_by_key(|index| {
            !index.method.as_ref().is_some_and(|own| own.starts_with("clustered") || own == "primary xml")
        });
        // A partitioned table adopts the first index of a partition that looks like its own, and
        // overlooks the sort order. So the partition's come in the order of the parent's.
        if let Some(parent) =
            table.partition_of.as_ref().and_then(|partition| self.new.schema.tables.get(partition.parent))
        {
            let place =
                |index: &Index| parent.indexes.iter().position(|own| Some(&own.name) == index.attached_to.as_ref());
            indexes.sort_by_cached_key(|index| place(index).unwrap_or(usize::MAX));
        }
        for index in indexes {
            let waits = index.expressions().any(|expression| self.must_wait(expression, pending));
            self.add(
                if waits { Phase::Complete } else { Phase::Create },
                self.new.create_index(&table.name, &table.columns, index),
            );
        }
    }

    pub(super) fn set_default(&mut self, phase: Phase, table: &Table, column: &Column) {
        let name = self.new.name(&column.name);
        let clause = match (self.new.default_value(column), self.new.default_constraint(column)) {
            (_, Some(constraint)) if self.dialect == Dialect::SqlServer => format!("ADD {constraint} FOR {name}"),
            (Some(default), _) => format!("ALTER COLUMN {name} SET DEFAULT {default}"),
            (None, _) => format!("ALTER COLUMN {name} DROP DEFAULT"),
        };
        self.alter(phase, table, clause);
    }

    fn describe_table(
        &mut self,
        old: Option<&Table>,
        new: &Table,
        columns: &Parts<'_, Column>,
        constraints: &Parts<'_, Constraint>,
        indexes: &Parts<'_, Index>,
    ) {
        let subject =
            Subject::new(if new.options.contains_key("server") { "FOREIGN TABLE" } else { "TABLE" }, &new.name);
        self.describe(Phase::Create, subject, old.and_then(|old| old.comment.as_ref()), new.comment.as_ref());
        self.describe_parts(Phase::Create, subject, "COLUMN", columns, |own| (Some(&own.name), &own.comment));
        self.describe_parts(Phase::Triggers, subject, "CONSTRAINT", constraints, |own| {
            (own.name.as_ref(), &own.comment)
        });
        self.describe_parts(Phase::Triggers, subject, "INDEX", indexes, |own| (Some(&own.name), &own.comment));
    }

    pub(super) fn describe_parts<T>(
        &mut self,
        phase: Phase,
        owner: Subject<'_>,
        kind: &str,
        parts: &Parts<'_, T>,
        read: fn(&T) -> (Option<&Name>, &Option<String>),
    ) {
        let kept = parts.kept.iter().map(|&(old, new)| (read(old).1.as_ref(), new));
        for (before, part) in kept.chain(parts.added.iter().map(|&new| (None, new))) {
            if let (Some(name), after) = read(part) {
                self.describe(phase, owner.part(kind, name), before, after.as_ref());
            }
        }
    }
}
